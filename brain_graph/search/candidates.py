"""Gathers the chunks worth ranking from both indexes, adds their neighbours, and ranks them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from brain_graph.search import ranking
from brain_graph.search.catalog import StoredChunk
from brain_graph.search.index import Index
from brain_graph.search.pool import Column, Pool
from brain_graph.search.query import Query
from brain_graph.search.scope import Scope
from brain_graph.search.signals import Match, match, signals
from brain_graph.settings import SearchSettings
from brain_graph.text.topics import content_words

_FROM_EACH_INDEX = 30
_WITH_NEIGHBOURS = 16
_REACH = 3
_WITH_LINKS, _LINKS = 5, 40
# A scope with fewer chunks than this is compared in full, which Chroma's top few may all miss.
_EXACT_SCOPE = 2_000
_MIN_COSINE = 0.1


class Candidate(NamedTuple):
    chunk: StoredChunk
    score: float


@dataclass(frozen=True)
class Ranked:
    found: Match
    signals: dict[str, Column]
    scores: Column

    def best_first(self, wanted: Column) -> list[int]:
        """The rows that `wanted` marks. Of two with one score, the later comes first."""
        pool = self.found.pool
        is_said = pool.column("kind") == "message"
        later = np.where(is_said, 1, -1) * pool.column("position")
        order = np.lexsort((-later, -pool.column("at"), -self.scores.round(6)))
        return list(order[wanted[order]].tolist())

    def matching(self, query: Query) -> Column:
        """A chunk must match by itself, or answer a question that does."""
        pool, found = self.found.pool, self.found
        matches = found.counts.any(axis=1) | (found.cosines > _MIN_COSINE)
        answers = pool.beside(matches, -1) * self.signals["question before"] > 0
        if query.periods and not content_words(query.subject):
            # "What happened yesterday?"
            matches |= self.signals["period"] == 1
        return np.asarray(matches | answers)


def rank(
    index: Index,
    query: Query,
    scope: Scope,
    limit: int,
    settings: SearchSettings,
    now: datetime,
) -> Ranked | None:
    """None when neither index has anything."""
    size = max(_FROM_EACH_INDEX, 2 * limit)
    seen = index.catalog.keys_of(*scope.seen) if scope.seen[1] else set()
    votes: Counter[int] = Counter()
    for keys in _rankings(index, query, scope, size + len(seen)):
        unseen = [key for key in keys if key not in seen]
        kept = unseen[:size] if seen else unseen
        votes.update({key: 1_000 // (3 + place) for place, key in enumerate(kept)})
    best = [key for key, _ in votes.most_common(max(_WITH_NEIGHBOURS, limit))]
    links = index.catalog.links_from(best[:_WITH_LINKS], _LINKS)
    pooled = index.catalog.keys_around(best, _REACH).union(votes, (key for _, key in links))
    if not (chunks := index.catalog.chunks(pooled)):
        return None
    embedder = index.vectors.embedder if index.vectors else None
    found = match(Pool(chunks, links), query, index.keywords.rarity(query.terms), embedder)
    measured = signals(found, query)
    scores = ranking.relevance(measured, settings) * ranking.standing(found.pool, settings, now)
    return Ranked(found, measured, scores)


def _rankings(index: Index, query: Query, scope: Scope, size: int) -> Iterator[list[int]]:
    """The keys of the best chunks by words, by each period that is named, and by meaning."""
    wanted = {term: 1.0 for alias in query.aliases for term in alias.terms} | query.terms
    yield index.keywords.search(wanted, scope, size)
    for period in query.periods:
        days, times = range(period.first, period.last + 1), (period.start, period.end)
        yield index.keywords.search_period(wanted, days, times, scope, size // 2)
    if index.vectors and query.vector is not None:
        within = index.keywords.keys_in(scope, _EXACT_SCOPE) if scope.is_narrow else None
        if within is not None and len(within) < _EXACT_SCOPE:
            yield index.vectors.nearest_among(within, query.vector, size)
        else:
            yield index.vectors.nearest(query.vector, 10 * size if within else size)
