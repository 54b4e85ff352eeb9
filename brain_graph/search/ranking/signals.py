"""Measures how each candidate bears on a query, and makes a score of that."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from brain_graph.language.languages import language_of
from brain_graph.language.terms import terms
from brain_graph.search.indexing.catalog import Features
from brain_graph.search.indexing.names import ways_to_call
from brain_graph.search.indexing.traits import NUMBERS, TOLD_AFTERWARDS_SECONDS, Trait, hashed
from brain_graph.search.indexing.vector_index import VectorIndex
from brain_graph.search.ranking.query import Query, asks_what_the_assistant_said
from brain_graph.settings import SearchSettings

# One row for each chunk of a pool.
Column: TypeAlias = NDArray[Any]

# How many places before and after a chunk its neighbours stand.
REACH = 3
OFFSETS = np.arange(-REACH, REACH + 1)[:, None]
_LOW_BITS = 0xFFF
_TRAIT_BITS = np.array(list(Trait), np.int32)[:, None]

_K1, _B = 1.2, 0.5
# What a term counts for when it stands in a chunk before this one, in it, or in one after.
_NEARBY = np.array([[0.5], [0.8], [0.9], [1], [0.6], [0.6], [0.4]])
# The cosine of a text that says what the query asks, above that of an unrelated one.
_FULL_COSINE = 0.7
_LONG_TERMS = 30
# How much of a query's words a good answer in its own language holds.
_USUALLY_HELD = 0.6

# Evidence adds up. `python -m evals.retrieval fit` cross-validates these and the boosts.
EVIDENCE = {
    "words": 0.15,
    "meaning": 0.25,
    "title": 0.1,
    "nearby words": 0.3,
    "linked": 0.3,
    "question before": 0.14,
    "neighbours": 0.08,
    "whole": 0.1,
    "period": 0.1,
}
# Boosts multiply the evidence by e to this power, so they lift nothing that does not match.
BOOSTS = {
    "person": 0.4,
    "date": 0.35,
    "tells when": 0.3,
    "tells a name": 0.25,
    "opens": 0.12,
    "length": 0.1,
    "only asks": -0.1,
    "assistant": -0.35,
    "assistant asked for": 0.25,
}
_DERIVED_WEIGHT = 0.6
_SECONDS_A_DAY = 86_400


class Pool:
    def __init__(self, chunks: Iterable[Features], links: Sequence[tuple[int, int]] = ()) -> None:
        """`links` pairs the key of a chunk with that of one which it links to."""
        # Not by key: a rebuilt index must settle ties alike.
        ordered = sorted(chunks, key=itemgetter(1))
        self.keys, numbers, self._terms, self.people, self.tags, self.days, self.vector_ids = zip(
            *ordered, strict=True
        )
        self._numbers = np.frombuffer(b"".join(numbers), NUMBERS)
        rows = {key: row for row, key in enumerate(self.keys)} if links else {}
        self.links = [(rows[source], rows[target]) for source, target in links]
        self._traits = (self._numbers["traits"] & _TRAIT_BITS) > 0
        groups = self._numbers["group"]
        self._groups = np.cumsum(groups != np.concatenate([groups[:1], groups[:-1]]))

    def __len__(self) -> int:
        return len(self.keys)

    def column(self, name: str) -> Column:
        """One of `NUMBERS`."""
        return self._numbers[name]

    def has(self, trait: Trait) -> Column:
        return np.asarray(self._traits[trait.bit_length() - 1])

    def around(self, values: Column) -> Column:
        """Each chunk's value for those from `REACH` places before it in its group to as many after.

        The last axis of `values` is the chunk, and the result has the place before it. It is 0
        where the pool has no such chunk.
        """
        padded = np.zeros((*values.shape[:-1], len(self) + 1), values.dtype)
        padded[..., :-1] = values
        return padded.take(self._neighbours, axis=-1)

    def before(self, values: Column) -> Column:
        """Each chunk's value for the one just before it."""
        return np.asarray(self.around(values)[REACH - 1])

    def best_in_group(self, values: Column) -> Column:
        best = np.zeros(len(self))
        np.maximum.at(best, self._groups, values)
        return np.asarray(best[self._groups])

    def count(self, terms: Sequence[str]) -> tuple[Column, Column]:
        """How often each chunk holds each term, and how often its labels do."""
        shape = (len(self), len(terms))
        wanted = hashed(terms)
        held = np.frombuffer(b"".join(self._terms), np.uint32)
        # A table of the low bits rules out nearly all the other terms at little cost.
        is_wanted = np.zeros(_LOW_BITS + 1, bool)
        is_wanted[wanted & _LOW_BITS] = True
        places = is_wanted.take(held & _LOW_BITS).nonzero()[0]
        equal, columns = np.nonzero(held[places, None] == wanted)
        places = places[equal]
        lengths = self.column("terms")
        ends = lengths.cumsum()
        rows = ends.searchsorted(places, side="right")
        is_label = places - (ends - lengths)[rows] < self.column("label_terms")[rows]
        cells = rows * len(terms) + columns
        return (
            np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape),
            np.bincount(cells[is_label], minlength=shape[0] * shape[1]).reshape(shape),
        )

    @cached_property
    def _neighbours(self) -> Column:
        places = (self._groups << 32) + self.column("position")
        order, wanted = places.argsort(), places + OFFSETS
        rows = order[places[order].searchsorted(wanted) % len(self)]
        return np.where(places[rows] == wanted, rows, len(self))


@dataclass(frozen=True)
class Match:
    """What each chunk of a pool shares with a query, on its own."""

    pool: Pool
    # Columns are the query's terms, in order.
    counts: Column
    label_counts: Column
    # Of each term, summing to 1.
    shares: Column
    # 0 for unrelated texts under any model; NaN where the model has no opinion.
    cosines: Column
    # In another language than the query, under a model that may read both.
    is_foreign: Column

    def holds_all(self, query: Query, wanted: Collection[str]) -> Column:
        """False throughout unless `wanted` are some of the query's terms."""
        columns = [column for column, term in enumerate(query.terms) if term in wanted]
        return np.asarray(self.counts[:, columns].all(axis=1) & (0 < len(columns) == len(wanted)))


def match(pool: Pool, query: Query, rarity: dict[str, float], vectors: VectorIndex | None) -> Match:
    """Compare each chunk of the pool with the query, by terms and by vectors."""
    wanted = list(dict.fromkeys([*query.terms, *(t for a in query.aliases for t in a.terms)]))
    counts, label_counts = pool.count(wanted)
    for alias in query.aliases:
        is_called = counts[:, [wanted.index(term) for term in alias.terms]].all(axis=1)
        for term in query.terms.keys() & terms(alias.spelled):
            column = counts[:, wanted.index(term)]
            np.maximum(column, is_called, out=column)
    weights = np.array([weight * rarity[term] for term, weight in query.terms.items()])
    cosines, is_foreign = np.full(len(pool), np.nan), np.zeros(len(pool), bool)
    if vectors and query.vector is not None:
        unrelated = vectors.embedder.unrelated_cosine
        cosines = (vectors.cosines(pool.vector_ids, query.vector) - unrelated) / (1 - unrelated)
    if vectors and not vectors.embedder.english_only:
        asks_in_korean = language_of(query.text) == "ko"
        is_foreign = (pool.has(Trait.IS_KOREAN) != asks_in_korean) & ~np.isnan(cosines)
    own, shares = slice(len(weights)), weights / (weights.sum() or 1)
    return Match(pool, counts[:, own], label_counts[:, own], shares, cosines, is_foreign)


def signals(found: Match, query: Query) -> dict[str, Column]:
    """By the names of the weights in `ranking`."""
    pool = found.pool
    words = bm25(found)
    words = words / (words.max() or 1)
    meaning = np.where(np.isnan(found.cosines), words, np.maximum(found.cosines, 0) / _FULL_COSINE)
    # A translation shares no words, so its meaning stands in: squared, lest a vague match win.
    translated = np.where(found.is_foreign, np.minimum(meaning, 1) ** 2, 0)
    words = np.maximum(words, translated)
    nearby = np.maximum(_nearby(pool, found.counts > 0) @ found.shares, _USUALLY_HELD * translated)
    # A file's name is not embedded, and says what its note means as well as any vector.
    title = (found.label_counts > 0) @ found.shares
    meaning = np.maximum(meaning, title)
    own = (words + meaning) / 2
    is_said = pool.has(Trait.IS_MESSAGE)
    is_remark = is_said & (pool.column("parts") == 1)
    is_titled = pool.column("label_terms") > 0
    length = np.log1p(pool.column("terms")) / math.log1p(_LONG_TERMS)
    dated = _dated(found, query)
    is_reply, wants_replies = pool.has(Trait.BY_ASSISTANT), asks_what_the_assistant_said(query.text)
    return {
        "words": words,
        "meaning": meaning,
        "title": title,
        "nearby words": nearby,
        "linked": _linked(found, own),
        "question before": pool.before(own * (pool.has(Trait.ASKS) & is_said)),
        "neighbours": pool.around(own)[REACH - 2 : REACH + 2].max(axis=0),
        "whole": pool.best_in_group(own),
        "period": dated,
        "person": _named(found, query, is_said),
        "date": dated,
        "tells when": (pool.has(Trait.TELLS_WHEN) | ~is_remark) * query.asks_when,
        "tells a name": pool.has(Trait.HAS_PROPER_NAME) * query.asks_for_name,
        "opens": 1 / (1 + pool.column("turn")),
        "length": np.where(is_titled, 1, np.minimum(length, 1)),
        "only asks": pool.has(Trait.ENDS_IN_QUESTION) & is_said,
        "assistant": is_reply & (not wants_replies),
        "assistant asked for": is_reply & wants_replies,
    }


def bm25(found: Match) -> Column:
    """1 for a chunk of usual length that holds each term once.

    Computed here so that neighbours and matches by meaning, which tantivy did not score, have it.
    """
    lengths = found.pool.column("terms")
    damping = _K1 * (1 - _B + _B * lengths / max(lengths.sum() / len(lengths), 1))
    scores = (found.counts / (found.counts + damping[:, None])) @ found.shares
    return np.asarray(scores * (1 + _K1))


def _nearby(pool: Pool, held: Column) -> Column:
    """A long message is its own context, and leans less on the messages around it."""
    numbers, parts = pool.column("number") + OFFSETS, pool.column("parts")
    is_close = (parts == 1) | (numbers >= 0) & (numbers < parts)
    shares = np.where(is_close, _NEARBY, _NEARBY / 2)
    return np.asarray((shares * pool.around(held.T)).max(axis=1).T)


def _linked(found: Match, own: Column) -> Column:
    """How well a chunk that links to it matches, if it has query words which that one lacks."""
    linked, held = np.zeros(len(own)), found.counts > 0
    for source, target in found.pool.links:
        if (held[target] & ~held[source]).any() and (held[source] & ~held[target]).any():
            together = (held[source] | held[target]) @ found.shares
            linked[target] = max(linked[target], own[source] * together)
    return linked


def _named(found: Match, query: Query, is_said: Column) -> Column:
    """Whether a chunk is by someone whom the query names, or is a note or record about them."""
    named = np.zeros(len(found.pool))
    people = found.pool.people
    for place, keys in enumerate(query.people):
        is_by = {names: not keys.isdisjoint(_keys_of(names)) for names in set(people)}
        is_theirs = np.array([is_by[names] for names in people])
        for key in () if is_said.all() else keys:
            is_theirs |= found.holds_all(query, set(terms(key))) & ~is_said
        # "What did Ana tell Ben?" is about the first that it names.
        named = np.maximum(named, is_theirs * (0.5 if place else 1.0))
    return named


@lru_cache(maxsize=4096)
def _keys_of(people: str) -> frozenset[str]:
    return frozenset(key for name in people.split("\n") for key in ways_to_call(name))


def _dated(found: Match, query: Query) -> Column:
    """1 in a period that the query names, or speaking of it. News is also told a little later."""
    pool, dated = found.pool, np.zeros(len(found.pool))
    for period in query.periods:
        at = pool.column("at")
        fading = 0.5 ** ((at - period.end).clip(0) / TOLD_AFTERWARDS_SECONDS)
        speaks_of_it = [
            bool(days) and any(period.first <= int(day) <= period.last for day in days.split())
            for days in pool.days
        ]
        spells_it = found.holds_all(query, period.terms) | np.array(speaks_of_it)
        dated = np.maximum.reduce([dated, fading * (at >= period.start), spells_it])
    return dated


def relevance(signals: Mapping[str, Column], settings: SearchSettings) -> Column:
    def weighted(weights: Mapping[str, float], *without: str) -> Column:
        names = [name for name in weights if name not in without]
        return np.asarray(np.dot([weights[n] for n in names], [signals[n] for n in names]))

    boost = np.exp(weighted(BOOSTS))
    if settings.fusion == "score":
        return np.asarray(weighted(EVIDENCE) * boost)
    rankings = (weighted(EVIDENCE, "meaning"), weighted(EVIDENCE, "words", "nearby words"))
    return np.asarray(sum(_by_rank(scores * boost, settings.rrf_k) for scores in rankings) / 2)


def standing(pool: Pool, settings: SearchSettings, now: datetime) -> dict[str, Column]:
    """The shares of a score that are left whatever the query. Age takes at most `decay_weight`."""
    age_days = np.maximum(now.timestamp() - pool.column("at"), 0) / _SECONDS_A_DAY
    faded = 1 - 0.5 ** (age_days / settings.decay_half_life_days)
    evergreen = {tag.lower().lstrip("#") for tag in settings.evergreen_tags}
    kept = {
        tags
        for tags in set(pool.tags)
        if any({tag, tag.split("/")[0]} & evergreen for tag in tags.split())
    }
    if kept:
        faded[[tags in kept for tags in pool.tags]] = 0
    freshness = 1 - settings.decay_weight * faded
    return {"age": freshness, "derived": np.where(pool.has(Trait.IS_DERIVED), _DERIVED_WEIGHT, 1)}


def as_earned(signals: Mapping[str, float], found: Match, row: int) -> dict[str, float]:
    """One chunk's signals, with each that stood in for another put down to its true cause."""
    earned, cosine = dict(signals), float(found.cosines[row])

    def move(name: str, cause: str, kept: float = 0) -> None:
        earned[cause] += (earned[name] - kept) * EVIDENCE[name] / EVIDENCE[cause]
        earned[name] = kept

    if math.isnan(cosine):
        move("meaning", "title" if signals["title"] > signals["words"] else "words")
    else:
        move("meaning", "title", kept=max(cosine, 0) / _FULL_COSINE)
    if found.is_foreign[row] and not found.counts[row].any():
        move("words", "meaning")
        move("nearby words", "meaning")
    return earned


def contributions(
    signals: Mapping[str, float], relevance: float, standing: Mapping[str, float]
) -> dict[str, float]:
    """One chunk's score as a sum. A factor counts for what it adds to the parts before it."""
    parts = {name: weight * signals[name] for name, weight in EVIDENCE.items()}
    for name, weight in BOOSTS.items():
        parts[name] = sum(parts.values()) * math.expm1(weight * signals[name])
    parts["rank fusion"] = relevance - sum(parts.values())
    for name, left in standing.items():
        parts[name] = sum(parts.values()) * (left - 1)
    by_size = sorted(parts.items(), key=lambda part: -part[1])
    return {name: rounded for name, value in by_size if (rounded := round(value, 6))}


def _by_rank(scores: Column, k: int) -> Column:
    """Equal scores share a rank, so that age can part them."""
    ranks = np.unique(-scores, return_inverse=True)[1] + 1
    return np.asarray((k + 1) / (k + ranks))
