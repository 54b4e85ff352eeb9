"""Orders items by how well they answer a query, by keywords and by meaning.

Every candidate is scored, and only among the candidates. So a filter never starves a page, pages
never overlap, and what other namespaces hold has no effect on a score.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brain_graph.core import Core
from brain_graph.limits import MAX_QUERY_CHARS
from brain_graph.search.chunking import split
from brain_graph.search.documents import Document
from brain_graph.search.embedder import Vector
from brain_graph.store.item import StoredItem, leaves
from brain_graph.store.vectors import ItemVectors
from brain_graph.text.encodings import normalize
from brain_graph.text.terms import terms

_KEYWORD_SHARE = 0.4
_SATURATION, _LENGTH_PENALTY = 1.2, 0.5
# Past this, the rest of a long item is found by its keywords alone.
_EMBEDDED_PASSAGES = 32
_EMBEDDED_CHARS = 32_000


@dataclass
class _Analysis:
    item: StoredItem
    counts: Counter[str]
    passages: list[str]
    vectors: Vector | None = None

    @cached_property
    def length(self) -> int:
        return self.counts.total()


class Ranker:
    def __init__(self, core: Core) -> None:
        index = core.search.index.vectors
        self._vectors = ItemVectors(core.vault, index.embedder) if index else None
        self._analyses: dict[str, _Analysis] = {}

    def rank(self, query: str, items: Sequence[StoredItem]) -> list[tuple[StoredItem, float]]:
        # A memory manager asks with a whole conversation, whose end matters most.
        query = normalize(query[-MAX_QUERY_CHARS:])
        analyses = [self._analysis(item) for item in items if item.texts != ()]
        if not analyses:
            return []
        words = _keyword_scores(query, analyses)
        sense = self._cosines(query, analyses)
        fused = _KEYWORD_SHARE * words + (1 - _KEYWORD_SHARE) * sense
        scores = np.where(np.isnan(sense), words, fused)
        order = np.argsort(-scores, kind="stable").tolist()
        scores = scores.clip(0, 1)
        return [(analyses[place].item, float(scores[place])) for place in order]

    def take_in(self, lines: Sequence[StoredItem]) -> None:
        """Embed what was just written, and let go of what was deleted or taken out of search."""
        gone = {line.id for line in lines if line.value is None or line.texts == ()}
        for record_id in gone:
            self._analyses.pop(record_id, None)
        if self._vectors:
            self._vectors.drop(gone)
            self._embed(self._vectors, [self._analysis(i) for i in lines if i.id not in gone])

    def keep_only(self, ids: Collection[str]) -> None:
        self._analyses = {key: kept for key, kept in self._analyses.copy().items() if key in ids}
        if self._vectors:
            self._vectors.keep_only(ids)

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()

    def _cosines(self, query: str, analyses: Sequence[_Analysis]) -> Vector:
        """Of each item's closest passage: 0 if unrelated, NaN if the model has no opinion."""
        cosines = np.full(len(analyses), np.nan, np.float32)
        if not self._vectors or not self._vectors.embedder.can_read(query):
            return cosines
        self._embed(self._vectors, analyses)
        rows = {i: own.vectors for i, own in enumerate(analyses) if own.vectors is not None}
        if rows and (asked := self._vectors.embedder.query(query)) is not None:
            starts = np.cumsum([0, *map(len, rows.values())])[:-1]
            passages = np.concatenate(list(rows.values()))
            unrelated = self._vectors.embedder.unrelated_cosine
            closest = np.maximum.reduceat(passages @ asked, starts)
            cosines[list(rows)] = (closest - unrelated) / (1 - unrelated)
        return cosines

    def _embed(self, vectors: ItemVectors, analyses: Sequence[_Analysis]) -> None:
        waiting = {own.item.id: own for own in analyses if own.passages and own.vectors is None}
        for key, rows in vectors.of({key: own.passages for key, own in waiting.items()}).items():
            waiting[key].vectors = rows

    def _analysis(self, item: StoredItem) -> _Analysis:
        known = self._analyses.get(item.id)
        if known is None or (known.item is not item and known.item != item):
            known = self._analyses[item.id] = self._analyse(item)
        known.item = item
        return known

    def _analyse(self, item: StoredItem) -> _Analysis:
        if item.texts is not None:
            texts = [normalize(text) for text in item.texts]
            return _Analysis(item, Counter(terms("\n".join(texts))), self._passages(item, texts))
        fields = list(leaves(item.value))
        named = normalize("\n".join(f"{name.replace('_', ' ')}: {text}" for name, text in fields))
        bare = normalize("\n".join(text for _, text in fields))
        # English field names must not make Korean values pass for English.
        is_readable = self._vectors and self._vectors.embedder.can_read(bare)
        passages = self._passages(item, [named] if is_readable else [])
        return _Analysis(item, Counter(terms(named)), passages)

    def _passages(self, item: StoredItem, texts: Sequence[str]) -> list[str]:
        if not self._vectors:
            return []
        passages = (
            chunk.text
            for text in texts[:_EMBEDDED_PASSAGES]
            for chunk in split(
                Document(item.id, "item", "", text[:_EMBEDDED_CHARS], item.updated_at)
            )
        )
        return list(filter(self._vectors.embedder.can_read, passages))[:_EMBEDDED_PASSAGES]


def _keyword_scores(query: str, analyses: Sequence[_Analysis]) -> Vector:
    """BM25 from 0 to 1, on the counts that we keep: rank-bm25 would count anew for each query."""
    lengths = np.array([analysis.length for analysis in analyses])
    damping = _SATURATION * (1 + _LENGTH_PENALTY * (lengths / (lengths.mean() or 1) - 1))
    scores, whole_query = np.zeros(len(analyses), np.float32), 0.0
    for term in sorted(set(terms(query))):
        counts = np.array([analysis.counts.get(term, 0) for analysis in analyses])
        holders = np.count_nonzero(counts)
        rarity = np.log(1 + (len(analyses) - holders + 0.5) / (holders + 0.5))
        scores += rarity * counts * (_SATURATION + 1) / (counts + damping)
        whole_query += rarity
    # Measured against the whole query, so that one stray word in common does not outvote meaning.
    return scores / (max(float(scores.max()), whole_query) or 1)
