"""Gathers the chunks worth ranking from the keyword and the vector index."""

from dataclasses import dataclass

from brain_graph.search.embedder import Vector
from brain_graph.search.index import Index
from brain_graph.search.ranking import Candidate
from brain_graph.search.scope import Scope
from brain_graph.text.terms import terms

_POOL = 50
# A scope with fewer chunks than this is compared in full, which Chroma's top few may all miss.
_EXACT_SCOPE = 2_000
_MIN_COSINE = 0.1
_RELEVANT_COSINE = 0.33
_RELEVANT_COVERAGE = 0.3


@dataclass(frozen=True)
class Query:
    text: str
    terms: frozenset[str]
    vector: Vector | None


def gather(index: Index, query: Query, scope: Scope, limit: int) -> list[Candidate]:
    """Every candidate has both scores, whichever index brought it up."""
    pool = max(_POOL, 3 * limit) + len(scope.seen[1])
    if index.vectors:
        index.claim_vectors(index.vectors)
    bm25 = index.keywords.search(query.terms, scope, pool)
    chunks = index.catalog.chunks(bm25)
    vector = query.vector
    if index.vectors and vector is not None:
        keys = index.keywords.keys_in(scope, _EXACT_SCOPE) if scope.is_narrow else None
        if keys is not None and len(keys) < _EXACT_SCOPE:
            chunks += index.catalog.chunks(keys)
        elif (near := index.vectors.nearest(vector, 10 * pool if keys else pool)) is not None:
            chunks += index.catalog.chunks_with_vectors(near)
        else:
            vector = None
    candidates = []
    for chunk in {chunk.key: chunk for chunk in chunks if scope.admits(chunk)}.values():
        candidate = Candidate(chunk, bm25.get(chunk.key, 0.0))
        if vector is not None and (own := candidate.vector) is not None:
            candidate.cosine = float(own @ vector)
        if candidate.bm25 or (candidate.cosine or 0) > _MIN_COSINE:
            candidates.append(candidate)
    return candidates


def clearly_relevant(index: Index, query: Query, ranked: list[Candidate]) -> list[Candidate]:
    """Those that bear on the query, for callers that would rather have nothing than noise."""
    rarity = index.keywords.rarity(query.terms)
    total = sum(rarity.values()) or 1.0

    def bears_on_query(candidate: Candidate) -> bool:
        if (candidate.cosine or 0) >= _RELEVANT_COSINE:
            return True
        if candidate.cosine is not None and candidate.cosine < _RELEVANT_COSINE / 2:
            return False
        shared = query.terms.intersection(terms(f"{candidate.chunk.labels} {candidate.chunk.text}"))
        return sum(rarity[term] for term in shared) / total >= _RELEVANT_COVERAGE

    return list(filter(bears_on_query, ranked))
