"""The Akashic record: every event, in one JSONL file for each UTC day."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from pydantic import Field
from ulid import ULID

from brain_graph.language.dates.clock import Clock, Timestamp
from brain_graph.vault import layout
from brain_graph.vault.record_log import LogLine, RecordLog, new_id
from brain_graph.vault.vault import Vault

_NOT_WORDS = ("record_id", "message_ids", "vault_path", "metadata", "id", "call_id", "text_digest")
_FEW_DAYS = timedelta(8)
_DAY_FILE = re.compile(rf"{layout.EVENTS}/(\d{{4}}-\d\d-\d\d)\.jsonl")


class Event(LogLine):
    """One thing that happened.

    `data["record_id"]` names the record that the event is about, when there is one.
    """

    timestamp: Timestamp
    type: str
    source: str = "user"
    priority: int = 50
    data: dict[str, Any] = Field(default_factory=dict)
    session_id: str | None = None


def words_in(data: Any) -> Iterator[str]:
    """The texts in an event's data that a person would read."""
    if isinstance(data, dict):
        yield from (
            text for key, value in data.items() if key not in _NOT_WORDS for text in words_in(value)
        )
    elif isinstance(data, list):
        yield from (text for value in data for text in words_in(value))
    elif isinstance(data, str):
        yield data


def day_path(moment: datetime) -> str:
    """Files go by UTC days, so that a change of time zone moves no event."""
    return f"{layout.EVENTS}/{moment.astimezone(UTC).date().isoformat()}.jsonl"


class EventLog:
    """Records events, and reads them by time or by id."""

    def __init__(self, vault: Vault, clock: Clock) -> None:
        self._vault = vault
        self._clock = clock
        # The latest days are read on every turn.
        self._log_at = lru_cache(maxsize=24)(lambda path: RecordLog(vault, path, Event))

    def record(
        self,
        event_type: str,
        data: dict[str, Any],
        *,
        source: str,
        priority: int = 50,
        at: datetime | None = None,
        thread_id: str | None = None,
    ) -> Event:
        """Log an event, as part of the open transaction if there is one."""
        moment = at or self._clock.now()
        event = Event(
            id=new_id(moment),
            timestamp=moment,
            type=event_type,
            source=source,
            priority=priority,
            data=data,
            session_id=thread_id,
        )
        with self._vault.transaction() as transaction:
            transaction.append(day_path(moment), [event.to_row()])
        return event

    def between(self, start: datetime | None, end: datetime | None) -> list[Event]:
        """Events in time order, both ends included. Only the days in range are read."""
        events = (
            event
            for path in self._paths_between(start, end)
            for event in self.in_file(path)
            if (start is None or start <= event.timestamp)
            and (end is None or event.timestamp <= end)
        )
        return sorted(events, key=lambda event: event.timestamp)

    def newest_first(self, before: datetime | None = None) -> Iterator[Event]:
        """Every event, or those before a moment, reading no more days than the caller takes."""
        for path in self._paths_back_from(before):
            events = sorted(self.in_file(path), key=lambda event: event.timestamp)[::-1]
            yield from (event for event in events if before is None or event.timestamp < before)

    def in_file(self, path: str) -> list[Event]:
        return self._log_at(path).all()

    def problems_in(self, path: str) -> list[str]:
        """A message for each line of a day's file that was skipped."""
        return self._log_at(path).problems

    def get(self, event_id: str) -> Event | None:
        try:
            made = ULID.from_str(event_id).datetime
            # Another writer's id may have been made just before or after midnight.
            paths = [day_path(made + timedelta(days=shift)) for shift in (0, -1, 1)]
        except (ValueError, OverflowError):
            return None
        found = (self._log_at(path).get(event_id) for path in paths)
        return next(filter(None, found), None)

    def _paths_between(self, start: datetime | None, end: datetime | None) -> list[str]:
        """Years of logs are not listed for the sake of a few days."""
        if start and end and end - start <= _FEW_DAYS:
            first, last = start.astimezone(UTC), end.astimezone(UTC)
            days = range((last.date() - first.date()).days + 1)
            return [day_path(first + timedelta(number)) for number in days]
        return [
            path
            for path in self._day_paths()
            if (start is None or day_path(start) <= path) and (end is None or path <= day_path(end))
        ]

    def _paths_back_from(self, end: datetime | None) -> Iterator[str]:
        recent = self._paths_between(end - timedelta(3), end) if end else []
        yield from reversed(recent)
        yield from (path for path in reversed(self._day_paths()) if not recent or path < recent[0])

    def _day_paths(self) -> list[str]:
        self._vault.settle()
        return [path for path in self._vault.files(layout.EVENTS) if _DAY_FILE.fullmatch(path)]
