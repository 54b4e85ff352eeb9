"""BM25 over a small set that is built for one call."""

import math
from collections.abc import Sequence

from brain_graph.text.terms import terms


def bm25_scores(query: str, documents: Sequence[Sequence[str]]) -> list[float]:
    """One score for each list of `terms`; 0 when it shares no term with the query."""
    from rank_bm25 import BM25Okapi

    wanted = set(terms(query))
    # A Korean word's first syllable alone would match unrelated words.
    wanted = {term for term in wanted if len(term) > 1 or term in query.split()}
    # Other terms only add length, and folding them into one keeps the model small.
    corpus = [[term if term in wanted else "" for term in document] for document in documents]
    if not any(corpus):
        return [0.0] * len(documents)
    model = BM25Okapi(corpus)
    # Okapi's own weight vanishes for a term in half the set, which small sets often have.
    for term in wanted:
        holders = sum(term in counts for counts in model.doc_freqs)
        model.idf[term] = math.log(1 + (len(corpus) - holders + 0.5) / (holders + 0.5))
    return [float(score) for score in model.get_scores(sorted(wanted))]
