"""Takes what the user changed in a record's note back into the record.

A record and its note are written together, so wherever they differ the user has made an edit.
Moves, copies and notes that were away are handled alike for every kind, in `_take_in`.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from brain_graph.core import Core
from brain_graph.errors import BrainError, NotFoundError, RefusedError, UnreadableFileError
from brain_graph.kinds import plugin
from brain_graph.kinds.commitments.lines import find_line, read_line, shown_due
from brain_graph.kinds.declared import Declared
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.linked.home import closed_on_home
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, Decision, Meeting, Person, Relationship
from brain_graph.kinds.noted import NotedRecord
from brain_graph.kinds.people.names import name_key
from brain_graph.kinds.registry import Kinds
from brain_graph.language.dates.parse import parse_written_date
from brain_graph.language.fields import choose, enum_word
from brain_graph.sources.notes.intake import ChangedNotes, OwnNotes
from brain_graph.vault import layout
from brain_graph.vault.notes.edits import Checkbox, checkboxes
from brain_graph.vault.notes.generated import Edits, edited_properties
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY, Note, parse_note, without_links

_MARKS_OF_A_RECORD = (f"{RECORD_ID_PROPERTY}:", *plugin.NOTE_MARKS)


class UserEdits:
    def __init__(self, core: Core, records: LinkedRecords, kinds: Kinds) -> None:
        self._core = core
        self._records = records
        self._kinds = kinds
        self._own_notes = OwnNotes(core, records)

    def take_in(self, changed: ChangedNotes) -> None:
        """Look at notes that changed. A value that cannot be understood is reported and left."""
        vault = self._core.vault
        notes = [path for path in changed.paths if path.endswith(".md")]
        has_news = self._take_in_each(notes)
        if any(not vault.version(path) and self._is_a_records(path) for path in notes):
            # A sync service moves a note by adding a copy first, and deleting the old one later.
            others = (path for path in vault.files("", ".md") if not self._is_a_records(path))
            has_news |= self._take_in_each(others)
        if has_news:
            self._records.refresh_home(pages=False)
        self._own_notes.take_in(changed)

    def _is_a_records(self, path: str) -> bool:
        declared = (records.folder.by_note.ids(path) for records in self._kinds.declared())
        return bool(self._records.shown_in(path)) or any(declared)

    def _take_in_each(self, paths: Iterable[str]) -> bool:
        """Return whether any record changed."""
        vault, has_news = self._core.vault, False
        for path in filter(self._may_show_a_record, paths):
            with vault.transaction() as transaction:
                with self._reporting(path):
                    self._take_in(path, vault.read_text(path))
                has_news |= bool(transaction.changes)
        return has_news

    def _may_show_a_record(self, path: str) -> bool:
        vault = self._core.vault
        if path == layout.HOME or path.startswith((f"{layout.CEO}/", f"{layout.RECORDS}/")):
            return vault.version(path) is not None
        try:
            head = vault.read_bytes(path)[:8192].replace(b"\0", b"")
        except (NotFoundError, RefusedError, UnreadableFileError):
            return False  # Gone, or named as unreadable by the index.
        return any(mark.encode() in head for mark in _MARKS_OF_A_RECORD)

    @contextmanager
    def _reporting(self, path: str | None) -> Iterator[None]:
        try:
            yield
        except BrainError as error:
            self._core.vault.warn(f"{path}: an edit was not taken in: {error}")

    def _take_in(self, path: str, text: str) -> None:
        if path == layout.HOME:
            closed = closed_on_home(text)
            for commitment in self._records.commitments.folder.log.many(closed):
                self._records.commitments.update(commitment.id, status=closed[commitment.id])
            return
        note = plugin.without_stale_status(parse_note(text))
        declared = self._kinds.declared_line(note.first(RECORD_ID_PROPERTY) or "")
        record = declared[1] if declared else self._built_in_record(path, note)
        # A note of the user's own may have taken this one's place.
        if record is None or record.from_note:
            return
        folder: RecordFolder[Any] = (
            declared[0].folder if declared else self._records.folder_of(record)
        )
        if record.vault_path != path:
            # While the first note is still there, this one is a copy.
            if folder.owns_note(record) or (isinstance(record, Declared) and record.superseded_by):
                return
            record = self._moved(folder, record, path)
        # A meeting's note shows nothing of it that changes, only its commitments.
        written = record if isinstance(record, Meeting) else folder.catch_up(record)
        edits = edited_properties(folder.properties(written), note) if written else {}
        if declared:
            declared[0].take_in(record.id, edits)
        elif written:
            self._apply(written, edits, note, text)

    def _apply(self, written: NotedRecord, edits: Edits, note: Note, text: str) -> None:
        if isinstance(written, Person):
            self._person(self._records.people.folder.require(written.id), edits, note)
        elif isinstance(written, Decision):
            self._decision(written, edits)
        elif isinstance(written, Commitment):
            self._line(written, checkboxes(text))
            self._commitment(written, edits)
        else:
            owed, boxes = self._records.commitments.folder, checkboxes(text)
            for commitment in owed.by_note.find(written.vault_path or ""):
                if not commitment.from_note and (shown := owed.catch_up(commitment)):
                    self._line(shown, boxes)

    def _built_in_record(self, path: str, note: Note) -> NotedRecord | None:
        records = self._records
        if record_id := note.first(RECORD_ID_PROPERTY):
            return records.find(record_id)
        if record := records.shown_in(path):
            return record
        of_kind = (s for s in records.folders if s.model in (Meeting, Decision))
        for folder in (folder for folder in of_kind if folder.model.kind == note.first("type")):
            for moved in plugin.shown_by(note, folder.log.all(), self._core.clock):
                if not folder.has_note(moved):
                    return moved
        meeting = plugin.read_meeting(self._core, path, note)
        return meeting and records.meetings.folder.save(meeting)

    def _moved(self, folder: RecordFolder[Any], record: NotedRecord, path: str) -> NotedRecord:
        if isinstance(record, Meeting):
            for commitment in self._records.commitments_of(record):
                self._records.commitments.folder.save(commitment.updated(vault_path=path))
        if isinstance(record, Person):
            record = record.updated(has_own_note=True)
        moved: NotedRecord = folder.save(record.updated(vault_path=path))
        return moved

    def _person(self, person: Person, edits: Edits, note: Note) -> None:
        changes: dict[str, Any] = {
            key: without_links(", ".join(edits[key])) or None
            for key in ("role", "company", "email", "phone")
            if key in edits
        }
        if "aliases" in edits or note.properties.keys() >= {"alias", "aliases"}:
            changes["aliases"] = tuple(note.aliases)
        for name in edits.get("name", [])[:1]:
            known = dict.fromkeys((*changes.get("aliases", person.aliases), person.name))
            changes |= {"name": name, "aliases": tuple(alias for alias in known if alias != name)}
        for relationship in edits.get("relationship", [])[:1]:
            with self._reporting(person.vault_path):
                changes["relationship"] = choose(relationship, Relationship, "relationship")
        self._records.people.change(person, **changes)

    def _decision(self, written: Decision, edits: Edits) -> None:
        for key in ("status", "confidence"):
            if edits.get(key) and enum_word(edits[key][0]) != getattr(written, key):
                with self._reporting(written.vault_path):
                    self._records.decisions.update(written.id, **{key: edits[key][0]})

    def _line(self, written: Commitment, boxes: list[Checkbox]) -> None:
        if box := find_line(boxes, written):
            self._commitment(written, read_line(box, written))

    def _commitment(self, written: Commitment, shown: Edits) -> None:
        commitments, path = self._records.commitments, written.vault_path
        for status in shown.get("status", [])[:1]:
            if enum_word(status) != written.status:
                with self._reporting(path):
                    commitments.update(written.id, status=status)
        for name in map(self._records.people.linked_name, shown.get("assigned_to", [])[:1]):
            if name and name_key(name) != name_key(written.assigned_to):
                with self._reporting(path):
                    commitments.update(written.id, assigned_to=name)
        if "due_date" in shown and (due := "".join(shown["due_date"][:1])) != shown_due(written):
            with self._reporting(path):
                before = commitments.get(written.id)
                after = commitments.update(written.id, due_date=due).record
                if after.due_date == before.due_date and not parse_written_date(due):
                    # Left in the note, "Friday" would mean another day at the next edit.
                    commitments.folder.change(after.updated(due_date=due), after)
