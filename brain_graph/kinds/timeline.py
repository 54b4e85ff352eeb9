"""Reads what happened on the user's days, for summaries, briefs and alerts alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Generic

from brain_graph.core import Core
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, Decision, Meeting, Question
from brain_graph.kinds.noted import N, NotedRecord
from brain_graph.kinds.working import Entry, WorkingMemory
from brain_graph.language.dates.clock import Clock
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import CONVERSATION_LOGGED
from brain_graph.vault.akashic.events import Event
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.projection import Lookup

# Looking at memory, or being told about it, is not something that happened to the user.
BOOKKEEPING = ("search.", "memory.consolidated", "session.", "alert.", "proactive.", "heartbeat.")
_NOTE_EDITS = ("file.created", "file.modified")


@dataclass(frozen=True)
class Stretch:
    """What happened on some days in a row. Each list is in the order of time."""

    events: list[Event]
    # The events that tell of the user's own notes.
    edits: list[Event]
    meetings: list[Meeting]
    decisions: list[Decision]
    promised: list[Commitment]
    completed: list[Commitment]
    questions: list[Question]
    entries: list[Entry]

    @property
    def talks(self) -> list[Event]:
        return [event for event in self.events if event.type == CONVERSATION_LOGGED]

    @property
    def sources(self) -> list[str]:
        records = (*self.decisions, *self.meetings, *self.completed, *self.promised)
        return list(dict.fromkeys(each.id for each in (*records, *self.edits, *self.talks)))


class Timeline:
    """The events, records and working notes of one vault, by the user's days."""

    def __init__(self, core: Core, records: LinkedRecords, working: WorkingMemory) -> None:
        self.records = records
        self.working = working
        self._core = core
        self._meetings = _ByDay(core.clock, records.meetings.folder)
        self._decisions = _ByDay(core.clock, records.decisions.folder)
        self._promised = _ByDay(core.clock, records.commitments.folder)
        self._completed = _ByDay(core.clock, records.commitments.folder, "completed_at")
        self._questions = _ByDay(core.clock, records.questions)

    def between(self, first: date, last: date) -> Stretch:
        """What happened from the day `first` to the day `last`, both included."""
        clock = self._core.clock
        days = [str(first + timedelta(number)) for number in range((last - first).days + 1)]
        events = self._core.events.between(clock.start_of(first), clock.end_of(last))
        return Stretch(
            events,
            edits=list(filter(self._is_edit, events)),
            meetings=[meeting for meeting in self._meetings.on(days) if not meeting.is_undated],
            decisions=self._decisions.on(days),
            promised=[owed for owed in self._promised.on(days) if not owed.is_history],
            completed=self._completed.on(days),
            questions=self._questions.on(days),
            entries=sorted(self.working.on_days(days), key=lambda e: e.timestamp),
        )

    def possible_days(self) -> set[date]:
        """Every day with activity, and perhaps a neighbour without. Opens no event log."""
        clock, logs = self._core.clock, self._core.vault.files(layout.EVENTS)
        logged = {day for path in logs for day in days_in_log(path, clock)}
        return logged | set(map(clock.day_of, self._moments()))

    def last_active_day(self, before: date) -> date | None:
        """The latest day before `before` on which the user did something, however long ago."""
        start = self._core.clock.start_of(before).astimezone(UTC)
        earlier = self._core.events.newest_first(before=start)
        event = next((event for event in earlier if not event.type.startswith(BOOKKEEPING)), None)
        # What is read from a dated note happened on that day, whenever we saw it.
        moments = [moment for moment in self._moments() if moment < start]
        moments += [event.timestamp] if event else []
        return self._core.clock.day_of(max(moments)) if moments else None

    def said_in(self, talk: Event) -> list[Message]:
        """What people said in a conversation's event. An assistant only repeats them."""
        messages = self._core.conversations.of_event(talk)
        return [message for message in messages if message.role == "user"]

    def _moments(self) -> Iterator[datetime]:
        for folder in self.records.folders:
            if folder is not self.records.people.folder:
                yield from (record.at for record in folder.log.all() if not record.is_history)
        yield from (e.timestamp for e in self.working.all())

    def _is_edit(self, event: Event) -> bool:
        path = event.data.get("path") if event.type in _NOTE_EDITS else None
        if not isinstance(path, str) or layout.is_under(path, layout.BRAIN):
            return False
        return not self._core.vault.is_hidden(path)


class _ByDay(Generic[N]):
    """Finds a folder's records by the day of one of their times."""

    def __init__(self, clock: Clock, folder: RecordFolder[N], field: str = "at") -> None:
        def day_of(record: NotedRecord) -> list[str]:
            return [str(clock.day_of(moment))] if (moment := getattr(record, field)) else []

        self._lookup = Lookup(folder.log, day_of)

    def on(self, days: list[str]) -> list[N]:
        return sorted(self._lookup.find(*days), key=lambda record: record.at)


def days_in_log(path: str, clock: Clock) -> set[date]:
    """The user's days that an event log, which holds one UTC day, overlaps."""
    try:
        day = date.fromisoformat(path.rpartition("/")[2].removesuffix(".jsonl"))
        start = datetime.combine(day, time.min, UTC)
        return {clock.day_of(start + timedelta(hours=hours)) for hours in (0, 12, 23.999)}
    except (ValueError, OverflowError):
        return set()
