"""Finds decisions by words, person and date, and tells which were in force on a day."""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache

from brain_graph.kinds.calls import DateLike, Page, between, newest
from brain_graph.kinds.linked.models import Decision
from brain_graph.kinds.people.names import name_key
from brain_graph.kinds.people.people import People
from brain_graph.language.dates.clock import Clock
from brain_graph.language.dates.parse import parse_moment
from brain_graph.language.terms import bm25_scores, terms
from brain_graph.language.topics import content_words
from brain_graph.limits import check_query
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import RecordLog

# BM25 is built for each call, so it ranks only this many: those that share the rarest words.
_RANKED = 300
_DECIDING = re.compile("decid|decision|결정", re.IGNORECASE)


class DecisionHistory:
    """Searches past decisions. This is `brain.decisions.history`."""

    def __init__(self, clock: Clock, log: RecordLog[Decision], people: People) -> None:
        self.by_person = Lookup(log, lambda decision: map(name_key, decision.participants))
        self._clock = clock
        self._log = log
        self._people = people
        self._by_term = Lookup(log, _terms_of)

    def __call__(
        self,
        query: str | None = None,
        *,
        topic: str | None = None,
        person: str | None = None,
        since: DateLike | None = None,
        until: DateLike | None = None,
        as_of: DateLike | None = None,
        limit: int = 20,
    ) -> Page[Decision]:
        """Find decisions: the most relevant first for a `query` or topic, else the newest first.

        Args:
            topic: Words that every result must hold.
            person: Only those in which this person took part.
            since: The first day, and `until` the last, as dates or in words.
            as_of: Only those that were in force on this day.
            limit: The most to return.
        """
        words = f"{query or ''} {topic or ''}".strip()
        check_query(words)
        found = self.by_person.find(*self._people.keys_for(person)) if person else self._log.all()
        found = between(found, since, until, self._clock) if since or until else found
        if as_of:
            moment = parse_moment(as_of, self._clock, edge="end")
            found = [decision for decision in found if self._was_in_force(decision, moment)]
        # What replaced a match is the answer on that date, whatever words it uses.
        holders_of = self._holders_and_successors if as_of else self._by_term.ids
        for term in _telling_terms(topic or ""):
            holders = set(holders_of(term))
            found = [decision for decision in found if decision.id in holders]
        if words:
            page = self._by_relevance(words, found, limit, holders_of)
            # "What did we decide?" names no subject, and so asks for the newest.
            if page.total or any(content_words(words)) or not _DECIDING.search(words):
                return page
        return newest(found, limit)

    def _was_in_force(self, decision: Decision, moment: datetime) -> bool:
        if decision.timestamp > moment or decision.status == "proposed":
            return False
        if decision.status != "reversed":
            return True
        if decision.reversed_at:
            return decision.reversed_at > moment
        # With no date of reversal on record, the last outcome is the best sign of it.
        days = [day for outcome in decision.outcomes if (day := outcome.day)]
        return self._clock.day_of(moment) <= max(
            days, default=self._clock.day_of(decision.timestamp)
        )

    def succession(self, decision: Decision) -> Iterator[Decision]:
        """Yield the decision, then what superseded it, and so on."""
        seen = set()
        current: Decision | None = decision
        while current and current.id not in seen:
            seen.add(current.id)
            yield current
            current = self._log.get(current.superseded_by) if current.superseded_by else None

    def _holders_and_successors(self, term: str) -> list[str]:
        holders = self._by_term.find(term)
        later = (each for one in holders if one.superseded_by for each in self.succession(one))
        return list({decision.id: None for decision in (*holders, *later)})

    def _by_relevance(
        self, words: str, found: list[Decision], limit: int, holders_of: Callable[[str], list[str]]
    ) -> Page[Decision]:
        allowed = {decision.id: decision for decision in found}
        overlap: Counter[str] = Counter()
        for term in _telling_terms(words):
            holders = holders_of(term)
            for decision_id in holders:
                overlap[decision_id] += len(allowed) // len(holders) + 1
        matches = [decision for decision in reversed(found) if decision.id in overlap]
        best = heapq.nlargest(max(_RANKED, limit), matches, key=lambda d: overlap[d.id])
        scores = bm25_scores(words, [_terms_of(decision) for decision in best])
        ranked = sorted(
            zip(scores, best, strict=True), key=lambda p: (p[0], p[1].timestamp), reverse=True
        )
        ordered = {
            later.id: later
            for _, decision in ranked[:limit]
            for later in reversed(list(self.succession(decision)))
            if later.id in allowed
        }
        unmatched_successors = sum(decision_id not in overlap for decision_id in ordered)
        return Page(list(ordered.values())[:limit], len(matches) + unmatched_successors)


def _telling_terms(text: str) -> set[str]:
    """Return the terms of the words that carry meaning, without filler or Korean particles."""
    found = set(terms(" ".join(word.surface for word in content_words(text)))) & set(terms(text))
    found = found or set(terms(text))
    return {term for term in found if len(term) > 1} or found


def _terms_of(decision: Decision) -> list[str]:
    parts = (
        decision.title,
        decision.decision,
        decision.reasoning,
        decision.context,
        *decision.alternatives_considered,
        *decision.participants,
        *(outcome.description for outcome in decision.outcomes),
    )
    return _cached_terms("\n".join(parts))


_cached_terms = lru_cache(maxsize=20_000)(terms)
