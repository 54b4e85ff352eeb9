"""Gathers the chunks worth ranking from both indexes, adds their neighbours, and ranks them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from brain_graph.language.topics import content_words
from brain_graph.llm.deadline import started
from brain_graph.search.indexing.catalog import Catalog, StoredChunk
from brain_graph.search.indexing.index import Index
from brain_graph.search.indexing.traits import Trait, hashed
from brain_graph.search.ranking import signals as ranking
from brain_graph.search.ranking.query import Query
from brain_graph.search.ranking.signals import REACH, Column, Match, Pool, match, signals
from brain_graph.search.scope import Scope
from brain_graph.settings import SearchSettings

_WITH_LINKS, _LINKS = 5, 40
# A scope with fewer chunks than this is compared in full, which Chroma's top few may all miss.
_EXACT_SCOPE = 2_000
_MIN_COSINE = 0.1
_GOOD_SHARE = 0.3
_FIRST_READ = 14


class Depth(NamedTuple):
    """How far a pass looks, and how many hits there are at most once it is done."""

    from_each_index: int
    with_neighbours: int
    hits: int

    @classmethod
    def for_limit(cls, limit: int) -> "Depth":
        return cls(max(DEPTHS[0].from_each_index, 2 * limit), max(16, limit), limit)


# Scores depend on the pool, so a larger limit adds a pass and never changes the hits before.
DEPTHS = (Depth(30, 16, 20), Depth(120, 50, 100), Depth(350, 50, 300), Depth(1_100, 50, 1_000))


class Candidate(NamedTuple):
    chunk: StoredChunk
    score: float
    # Empty unless they were asked for.
    signals: dict[str, float]


@dataclass(frozen=True)
class Ranked:
    found: Match
    signals: dict[str, Column]
    relevance: Column
    standing: dict[str, Column]

    @cached_property
    def scores(self) -> Column:
        return np.asarray(math.prod(self.standing.values(), start=self.relevance))

    def candidates(self, rows: list[int], catalog: Catalog, explain: bool) -> Iterator[Candidate]:
        """The candidates at these rows. Few become hits, so chunks are read as they are needed."""
        keys, start = self.found.pool.keys, 0
        while batch := rows[start : 2 * start + _FIRST_READ]:
            start += len(batch)
            chunks = {chunk.key: chunk for chunk in catalog.chunks([keys[row] for row in batch])}
            for row in batch:
                parts = self._explained(row) if explain else {}
                yield Candidate(chunks[keys[row]], float(self.scores[row]), parts)

    def best_first(self, wanted: Column) -> list[int]:
        """The rows that `wanted` marks. Of two with one score, the later comes first."""
        pool = self.found.pool
        is_said = pool.has(Trait.IS_MESSAGE)
        later = np.where(is_said, 1, -1) * pool.column("position")
        order = np.lexsort((-later, -pool.column("at"), -self.scores.round(6)))
        return list(order[wanted[order]].tolist())

    def matching(self, query: Query) -> Column:
        """Mark the rows that match by themselves, or that answer a question that does."""
        pool, found = self.found.pool, self.found
        matches = found.cosines > _MIN_COSINE
        for terms, needed in query.ways_to_match:
            held = found.counts[:, [term in terms for term in query.terms]] > 0
            matches |= held.sum(axis=1) >= needed
        answers = pool.before(matches) * self.signals["question before"] > 0
        if query.periods and not content_words(query.subject):
            # "What happened yesterday?"
            matches |= self.signals["period"] == 1
        return np.asarray(matches | answers)

    def _explained(self, row: int) -> dict[str, float]:
        def own(columns: dict[str, Column]) -> dict[str, float]:
            return {name: float(column[row]) for name, column in columns.items()}

        relevance = float(self.relevance[row])
        measured = ranking.as_earned(own(self.signals), self.found, row)
        return ranking.contributions(measured, relevance, own(self.standing))


def rank(
    index: Index,
    query: Query,
    scope: Scope,
    depth: Depth,
    settings: SearchSettings,
    now: datetime,
) -> Ranked | None:
    """Score the best chunks of both indexes and their neighbours. None if there are none."""
    catalog, size = index.catalog, depth.from_each_index
    seen = catalog.keys_of(*scope.seen) if scope.seen[1] else set()

    def unseen(keys: list[int]) -> list[int]:
        return [key for key in keys if key not in seen][:size] if seen else keys

    def by_words() -> list[list[int]]:
        return list(_by_words(index, query, scope, size + len(seen)))

    # tantivy can work while Chroma does.
    is_slow = index.vectors and query.vector is not None and index.vectors.uses_chroma()
    words = started(by_words).result if is_slow else by_words
    by_meaning = _by_meaning(index, query, scope, size + len(seen))
    rarity, waiting = index.keywords.rarity(query.terms), index.keywords.waiting(scope)
    rankings = map(unseen, [*words(), by_meaning, _holding_most(waiting, rarity)])
    votes: defaultdict[int, int] = defaultdict(int)
    for keys in rankings:
        for place, key in enumerate(keys):
            votes[key] += 1_000 // (3 + place)
    best = sorted(votes, key=votes.__getitem__, reverse=True)[: depth.with_neighbours]
    links = catalog.links_from(best[:_WITH_LINKS], _LINKS)
    pooled = catalog.keys_around(best, REACH)
    pooled.update(votes, (key for _, key in links), (chunk.key for chunk in waiting))
    if not (chunks := catalog.features(pooled - index.keywords.deleted)):
        return None
    found = match(Pool(chunks, links), query, rarity, index.vectors)
    measured = signals(found, query)
    standing = ranking.standing(found.pool, settings, now)
    return Ranked(found, measured, ranking.relevance(measured, settings), standing)


def _holding_most(chunks: list[StoredChunk], rarity: dict[str, float]) -> list[int]:
    """Of the chunks that tantivy does not have yet, those with a good share of the query."""
    if not chunks or not rarity:
        return []
    wanted, weights = hashed(rarity).tolist(), np.array(list(rarity.values()))
    held = [[term in terms for term in wanted] for terms in (c.term_set() for c in chunks)]
    shares = np.array(held) @ weights / weights.sum()
    return [chunks[row].key for row in np.argsort(-shares) if shares[row] >= _GOOD_SHARE]


def _by_words(index: Index, query: Query, scope: Scope, size: int) -> Iterator[list[int]]:
    """The keys of the best chunks of all, and of each period that is named."""
    wanted = query.sought
    yield index.keywords.search(wanted, scope, size)
    for period in query.periods:
        days, times = range(period.first, period.last + 1), (period.start, period.end)
        yield index.keywords.search_period(wanted, days, times, scope, size // 2)


def _by_meaning(index: Index, query: Query, scope: Scope, size: int) -> list[int]:
    """The keys of the closest chunks."""
    if not index.vectors or query.vector is None:
        return []
    within = index.keywords.keys_in(scope, _EXACT_SCOPE) if scope.is_narrow else None
    if within is not None and len(within) < _EXACT_SCOPE:
        return index.vectors.nearest_among(within, query.vector, size)
    return index.vectors.nearest(query.vector, 10 * size if within else size)
