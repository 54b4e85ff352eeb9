"""Reads what opencode-plugin-brain left in a vault into our shapes.

Its logs of people, decisions and commitments have our fields, and need no reader. Its summaries are
read with ours, and its settings by `brain import`.
"""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, time
from typing import Any

from brain_graph.core import Core
from brain_graph.kinds.calls import moment_of
from brain_graph.kinds.linked.models import Commitment, Decision, Meeting
from brain_graph.kinds.noted import NotedRecord, content_id
from brain_graph.language.dates.clock import Clock
from brain_graph.language.dates.parse import parse_written_date
from brain_graph.language.terms import fold
from brain_graph.vault import layout
from brain_graph.vault.akashic.events import day_path
from brain_graph.vault.erasure import data_of
from brain_graph.vault.notes.edits import section
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY, Note, note_name, without_links
from brain_graph.vault.rewriting import Needles, needles
from brain_graph.vault.storage.protocol import Row

# The working entries of all its sessions.
SESSION = f"{layout.WORKING}/session.json"
# Its notes state no id, so these words tell one that was moved.
NOTE_MARKS = ("type: meeting", "type: decision")

_NO_DECISIONS = "None recorded"
_ACTION_ITEM = re.compile(r"- \[.\] .*? — ")


def session_rows(text: str) -> list[Row]:
    """Return the entries of session.json as rows of our working log."""
    return [{**row, "id": _entry_id(row)} for row in json.loads(text)["entries"]]


def session_without(session: dict[str, Any], ids: set[str]) -> dict[str, Any]:
    """Return the content of session.json without these entries."""
    return {**session, "entries": [row for row in session["entries"] if _entry_id(row) not in ids]}


def _entry_id(row: Row) -> str:
    return content_id("mem", row["timestamp"], row["content"])


def read_meeting(core: Core, path: str, note: Note) -> Meeting | None:
    """Return the record for a meeting's note, since it keeps no log of them. None for another."""
    day = parse_written_date(note.first("date") or "")
    is_meeting = note.first("type") == "meeting" and layout.is_under(path, layout.MEETINGS)
    if not is_meeting or day is None:
        return None
    # It dates its notes in UTC, as the event files are.
    logged = (
        event
        for event in core.events.in_file(day_path(datetime.combine(day, time(), UTC)))
        if event.type == "meeting.recorded" and event.data.get("vault_path") == path
    )
    event = next(logged, None)
    listed = (section(note.body, "Decisions") or "").splitlines()
    decisions = [line[2:].strip() for line in listed if line.startswith("- ")]
    return Meeting(
        id=content_id("mtg", path),
        timestamp=event.timestamp if event else moment_of(day, core.clock),
        title=note.first("title") or note_name(path),
        participants=tuple(map(without_links, note.properties.get("participants", ()))),
        notes=(section(note.body, "Notes") or "").strip(),
        noted_decisions=tuple(text for text in decisions if text != _NO_DECISIONS),
        vault_path=path,
        event_id=event.id if event else None,
    )


def unrecorded(
    listed: Iterable[Decision], meeting: Meeting, decisions: Iterable[Decision], clock: Clock
) -> list[Decision]:
    """Keep those of the decisions `listed` in a meeting's note to which it gave no record."""
    day = clock.day_of(meeting.at)
    known = {fold(d.decision) for d in decisions if not d.from_note and clock.day_of(d.at) == day}
    return [decision for decision in listed if fold(decision.decision) not in known]


def shown_by(
    note: Note, records: Iterable[Meeting | Decision], clock: Clock
) -> Iterator[Meeting | Decision]:
    """Yield the records with a note's title and date, which is in UTC or the user's time zone."""
    title, day = note.first("title"), note.first("date")
    for record in (each for each in records if not each.from_note and each.title == title):
        if day in (str(record.at.astimezone(UTC).date()), str(clock.day_of(record.at))):
            yield record


def without_stale_status(note: Note) -> Note:
    """Drop the "decided" that it writes once, whatever becomes of the decision."""
    if note.first(RECORD_ID_PROPERTY) or note.first("status") != "decided":
        return note
    return Note({k: v for k, v in note.properties.items() if k != "status"}, note.body)


def wrote_line(note: Note, line: str) -> bool:
    """Whether a line of a record's note is its placeholder, or one of its action items."""
    is_its_note = RECORD_ID_PROPERTY not in note.properties
    return line == f"- {_NO_DECISIONS}" or (is_its_note and bool(_ACTION_ITEM.match(line)))


def event_marks(records: Iterable[NotedRecord]) -> Needles:
    """Return words of which every event that `is_event_of` these records holds one."""
    names = ("event_id", "vault_path", "description", "decision")
    return needles(filter(None, (getattr(r, name, None) for r in records for name in names)))


def is_event_of(records: Iterable[NotedRecord], event: Row) -> bool:
    """Whether an event tells of one of these. Its events give a note or words, and no record id."""
    data = data_of(event)
    return "record_id" not in data and any(
        _tells_of(record, data) or (record.event_id and record.event_id == event.get("id"))
        for record in records
    )


def _tells_of(record: NotedRecord, data: Row) -> bool:
    if isinstance(record, Commitment):
        shown = (data.get("description"), data.get("assigned_to"))
        return shown == (record.description, record.assigned_to)
    if isinstance(record, Decision):
        # Its note may have moved since, so the path is not enough.
        shown = (data.get("title"), data.get("decision"))
        if shown == (record.title, record.decision) or shown[1] == record.id:
            return True
    return (
        isinstance(record, Decision | Meeting)
        and not record.from_note
        and data.get("vault_path", "") == record.vault_path
    )
