"""Answers "what happened between these dates", optionally about a subject."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from brain_graph.language.dates.clock import Clock
from brain_graph.language.dates.parse import parse_range
from brain_graph.language.terms import bm25_scores, terms
from brain_graph.limits import check_query
from brain_graph.vault.akashic.conversations import Conversations
from brain_graph.vault.akashic.events import Event, EventLog, words_in
from brain_graph.vault.vault import Vault

_DEFAULT_REACH = timedelta(days=7)


@dataclass(frozen=True)
class Recollection:
    """Events in time order, how many matched in all, and the range as it was understood."""

    events: list[Event]
    total: int
    since: datetime
    until: datetime | None


class Recall:
    """Finds the events between two dates, ranked by a query's words."""

    def __init__(
        self, vault: Vault, clock: Clock, events: EventLog, conversations: Conversations
    ) -> None:
        self._vault = vault
        self._clock = clock
        self._events = events
        self._conversations = conversations

    def __call__(
        self,
        query: str | None = None,
        *,
        since: str | date | None = None,
        until: str | date | None = None,
        limit: int = 20,
        offset: int = 0,
    ) -> Recollection:
        """The best matches for `query`, or without one the latest events."""
        check_query(query or "")
        first, last = parse_range(since, until, self._clock)
        if first is None:
            reach = self._clock.now() - _DEFAULT_REACH
            first = self._clock.start_of(
                (reach if not last or last > reach else last - _DEFAULT_REACH).date()
            )
        events = [
            self.spelled_out(e) for e in self._events.between(first, last) if self.may_show(e)
        ]
        scores = [1.0] * len(events)
        if query and query.strip():
            scores = bm25_scores(query, [_terms_of(event) for event in events])
        ranked = sorted(
            ((score, place) for place, score in enumerate(scores) if score), reverse=True
        )
        places = sorted(place for _, place in ranked[offset : offset + limit])
        return Recollection([events[place] for place in places], len(ranked), first, last)

    def spelled_out(self, event: Event) -> Event:
        """A conversation's event with its messages in place of their ids."""
        if not (messages := self._conversations.of_event(event)):
            return event
        said = [{"id": m.id, "speaker": m.speaker, "text": m.content} for m in messages]
        return event.model_copy(update={"data": {"messages": said}})

    def may_show(self, event: Event) -> bool:
        """Not if it is about a file that has been excluded since."""
        return not is_about_excluded(self._vault, event.data)


def is_about_excluded(vault: Vault, fields: Mapping[str, Any]) -> bool:
    """Whether an event's data, or a record, came from a file that is now excluded."""
    paths = map(fields.get, ("path", "old_path", "vault_path"))
    return any(isinstance(path, str) and vault.is_hidden(path) for path in paths)


def _terms_of(event: Event) -> list[str]:
    return terms(" ".join([event.type, *words_in(event.data)]))
