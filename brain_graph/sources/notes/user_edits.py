"""Takes what the user changed in a record's note back into the record.

A record and its note are written together, so wherever they differ the user has made an edit.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, time
from typing import Any

from brain_graph.core import Core
from brain_graph.errors import BrainError, NotFoundError, RefusedError, UnreadableFileError
from brain_graph.kinds.commitments.lines import find_line, read_line, shown_due
from brain_graph.kinds.folder import NotedRecord, content_id, moment_of
from brain_graph.kinds.linked.home import closed_on_home
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, Decision, Meeting, Person, Relationship
from brain_graph.kinds.people.names import name_key
from brain_graph.kinds.people.people import properties as person_properties
from brain_graph.language.dates.parse import parse_written_date
from brain_graph.language.fields import choose, enum_word
from brain_graph.sources.notes.intake import ChangedNotes, OwnNotes
from brain_graph.vault import layout
from brain_graph.vault.akashic.events import day_path
from brain_graph.vault.notes.edits import Checkbox, checkboxes, section
from brain_graph.vault.notes.parsing import (
    RECORD_ID_PROPERTY,
    Note,
    note_name,
    parse_note,
    render_note,
    without_links,
)

_PLUGIN_PLACEHOLDER = "None recorded"

_MARKS_OF_A_RECORD = (f"{RECORD_ID_PROPERTY}:", "type: meeting", "type: decision")


def read_meeting(core: Core, path: str, note: Note) -> Meeting | None:
    """The record for a note, which itself is left as it is. None if it is no dated meeting."""
    day = parse_written_date(note.first("date") or "")
    if note.first("type") != "meeting" or day is None:
        return None
    # The plugin dates its notes in UTC, as the event files are.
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
        noted_decisions=tuple(text for text in decisions if text != _PLUGIN_PLACEHOLDER),
        vault_path=path,
        event_id=event.id if event else None,
    )


class UserEdits:
    def __init__(
        self, core: Core, records: LinkedRecords, take_in_declared: Callable[[str, Note], bool]
    ) -> None:
        """`take_in_declared` follows the note of a declared kind, and says if this is one."""
        self._take_in_declared = take_in_declared
        self._core = core
        self._records = records
        self._own_notes = OwnNotes(core, records)

    def take_in(self, changed: ChangedNotes) -> None:
        """Look at notes that changed. A value that cannot be understood is reported and left."""
        vault, shown_in = self._core.vault, self._records.shown_in
        notes = [path for path in changed.paths if path.endswith(".md")]
        has_news = self._take_in_each(notes)
        if any(not vault.version(path) and shown_in(path) for path in notes):
            # A sync service moves a note by adding a copy first, and deleting the old one later.
            has_news |= self._take_in_each(p for p in vault.files("", ".md") if not shown_in(p))
        if has_news:
            self._records.refresh_home(pages=False)
        self._own_notes.take_in(changed)

    def _take_in_each(self, paths: Iterable[str]) -> bool:
        """Whether any record changed."""
        vault, has_news = self._core.vault, False
        for path in filter(self._may_show_a_record, paths):
            with vault.transaction() as transaction:
                with self._reporting(path):
                    self._take_in(path, vault.read_text(path))
                has_news |= bool(transaction.changes)
        return has_news

    @contextmanager
    def _reporting(self, path: str | None) -> Iterator[None]:
        try:
            yield
        except BrainError as error:
            self._core.vault.warn(f"{path}: an edit was not taken in: {error}")

    def _may_show_a_record(self, path: str) -> bool:
        vault = self._core.vault
        if path == layout.HOME or path.startswith((f"{layout.CEO}/", f"{layout.RECORDS}/")):
            return vault.version(path) is not None
        try:
            head = vault.read_bytes(path)[:8192].replace(b"\0", b"")
        except (NotFoundError, RefusedError, UnreadableFileError):
            return False  # Gone, or named as unreadable by the index.
        return any(mark.encode() in head for mark in _MARKS_OF_A_RECORD)

    def _take_in(self, path: str, text: str) -> None:
        if path == layout.HOME:
            closed = closed_on_home(text)
            for commitment in self._records.commitments.folder.log.many(closed):
                self._records.commitments.update(commitment.id, status=closed[commitment.id])
            return
        note = parse_note(text)
        if self._take_in_declared(path, note):
            return
        record = self._record_of(path, note)
        if isinstance(record, Person):
            self._person(record, note)
        elif isinstance(record, Decision):
            self._decision(record, note)
        elif record:
            boxes = checkboxes(text)
            for commitment in self._records.commitments.folder.by_note.find(path):
                if not commitment.from_note:
                    self._commitment(
                        commitment, boxes, None if isinstance(record, Meeting) else note
                    )

    def _record_of(self, path: str, note: Note) -> NotedRecord | None:
        records = self._records
        if record_id := note.first(RECORD_ID_PROPERTY):
            record = records.find(record_id)
        else:
            record = records.shown_in(path) or self._moved_without_id(note)
        if record is None:
            is_new_meeting = not record_id and layout.is_under(path, layout.MEETINGS)
            meeting = read_meeting(self._core, path, note) if is_new_meeting else None
            return records.meetings.folder.save(meeting) if meeting else None
        if record.from_note:
            return None  # The user's own note has taken this one's place.
        if record.vault_path == path:
            return record
        # While the first note is still there, this one is a copy.
        return None if records.folder_of(record).owns_note(record) else self._move(record, path)

    def _moved_without_id(self, note: Note) -> NotedRecord | None:
        """The plugin's notes carry no id, and are known again by their title and date."""
        records = self._records
        of_kind: dict[str | None, Callable[[], Sequence[Meeting | Decision]]] = {
            "meeting": records.meetings.all,
            "decision": records.decisions.all,
        }
        title, day = note.first("title"), note.first("date")
        same = (
            record
            for record in of_kind.get(note.first("type"), list)()
            if not record.from_note and record.title == title and day in self._days_of(record)
        )
        return next(
            (record for record in same if not records.folder_of(record).has_note(record)), None
        )

    def _days_of(self, record: NotedRecord) -> set[str]:
        """The plugin dates a note in UTC, and a user in their own time zone."""
        return {str(record.at.astimezone(UTC).date()), str(self._core.clock.day_of(record.at))}

    def _move(self, record: NotedRecord, path: str) -> NotedRecord:
        commitments = self._records.commitments.folder
        if isinstance(record, Meeting):
            for commitment in self._records.commitments_of(record):
                commitments.save(commitment.updated(vault_path=path))
        if isinstance(record, Person):
            record = record.updated(has_own_note=True)
        moved: NotedRecord = self._records.folder_of(record).save(record.updated(vault_path=path))
        return moved

    def _person(self, person: Person, note: Note) -> None:
        people = self._records.people
        if person.note_is_behind:
            people.folder.save(person.updated(note_is_behind=None), person_properties(person))
            return
        changes: dict[str, Any] = {}
        for key in ("role", "company", "email", "phone"):
            value = getattr(person, key)
            if key in note.properties and _differs(note.properties[key], [value] if value else []):
                changes[key] = without_links(", ".join(note.properties[key])) or None
        if "aliases" in note.properties and _differs(note.aliases, list(person.aliases)):
            changes["aliases"] = tuple(note.aliases)
        if (name := note.first("name")) and name != person.name:
            changes["name"] = name
            known = (*changes.get("aliases", person.aliases), person.name)
            changes["aliases"] = tuple(alias for alias in dict.fromkeys(known) if alias != name)
        if relationship := note.first("relationship"):
            with self._reporting(person.vault_path):
                changes["relationship"] = choose(relationship, Relationship, "relationship")
        people.change(person, **changes)

    def _decision(self, decision: Decision, note: Note) -> None:
        decisions = self._records.decisions
        if decision.note_is_behind:
            shown = decisions.notes.changing_properties(decision)
            decisions.folder.save(decision.updated(note_is_behind=None), shown)
            return
        status, confidence = note.first("status"), note.first("confidence")
        # The plugin writes "decided" once and never again, whatever becomes of the decision.
        is_stale = status == "decided" and not note.first(RECORD_ID_PROPERTY)
        if status and not is_stale and enum_word(status) != decision.status:
            with self._reporting(decision.vault_path):
                decisions.update(decision.id, status=status)
        if confidence and enum_word(confidence) != decision.confidence:
            decisions.update(decision.id, confidence=confidence)

    def _commitment(self, commitment: Commitment, boxes: list[Checkbox], own: Note | None) -> None:
        commitments = self._records.commitments
        if commitment.note_is_behind:
            # What the note shows is unknown, so every part of it counts as changed.
            other = "done" if commitment.is_open else "pending"
            unknown = commitment.updated(status=other, due_date="?", assigned_to="?")
            commitments.show(unknown, commitment.updated(note_is_behind=None))
            return
        shown: list[tuple[str | None, str | None, str | None]] = []
        if box := find_line(boxes, commitment):
            line = read_line(box, commitment)
            shown.append((line.status, line.due, line.assignee_link))
        if own:
            due = (own.first("due_date") or "") if "due_date" in own.properties else None
            shown.append((own.first("status"), due, own.first("assigned_to")))
        for status, due, link in shown:
            if status and enum_word(status) != commitment.status:
                with self._reporting(commitment.vault_path):
                    commitments.update(commitment.id, status=status)
            assignee = self._records.people.linked_name(link) if link else None
            if assignee and name_key(assignee) != name_key(commitment.assigned_to):
                with self._reporting(commitment.vault_path):
                    commitments.update(commitment.id, assigned_to=assignee)
            if due is not None and due != shown_due(commitment):
                with self._reporting(commitment.vault_path):
                    self._due(commitment, due)

    def _due(self, commitment: Commitment, shown: str) -> None:
        commitments = self._records.commitments
        after = commitments.update(commitment.id, due_date=shown).record
        if after.due_date == commitment.due_date and not parse_written_date(shown):
            # Left in the note, "Friday" would mean another day at the next edit.
            commitments.show(after.updated(due_date=shown), after)


def _differs(shown: list[str], stored: list[str]) -> bool:
    """Not if `stored` only reads back so, as the text "null" reads back as nothing."""
    return shown != stored and shown != parse_note(render_note({"a": stored}, "")).properties["a"]
