"""Measures how each candidate bears on a query. Every signal runs from 0 to about 1."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from brain_graph.search.embedding.embedder import Embedder
from brain_graph.search.indexing.names import ways_to_call
from brain_graph.search.indexing.traits import TOLD_AFTERWARDS_SECONDS, Trait
from brain_graph.search.ranking.pool import OFFSETS, REACH, Column, Pool
from brain_graph.search.ranking.query import Query, asks_what_the_assistant_said
from brain_graph.text.language import language_of
from brain_graph.text.terms import terms

_K1, _B = 1.2, 0.5
# What a term counts for when it stands in a chunk before this one, in it, or in one after.
_NEARBY = np.array([[0.5], [0.8], [0.9], [1], [0.6], [0.6], [0.4]])
# The cosine of a text that says what the query asks, above that of an unrelated one.
_FULL_COSINE = 0.7
_LONG_TERMS = 30
# How much of a query's words a good answer in its own language holds.
_USUALLY_HELD = 0.6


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


def match(pool: Pool, query: Query, rarity: dict[str, float], embedder: Embedder | None) -> Match:
    wanted = list(dict.fromkeys([*query.terms, *(t for a in query.aliases for t in a.terms)]))
    counts, label_counts = pool.count(wanted)
    for alias in query.aliases:
        is_called = counts[:, [wanted.index(term) for term in alias.terms]].all(axis=1)
        for term in query.terms.keys() & terms(alias.spelled):
            column = counts[:, wanted.index(term)]
            np.maximum(column, is_called, out=column)
    weights = np.array([weight * rarity[term] for term, weight in query.terms.items()])
    unrelated = embedder.unrelated_cosine if embedder else 0.0
    cosines = (pool.cosines(query.vector) - unrelated) / (1 - unrelated)
    is_foreign = np.zeros(len(pool), bool)
    if embedder and not embedder.english_only:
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
    return np.asarray((shares[..., None] * pool.around(held)).max(axis=0))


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
