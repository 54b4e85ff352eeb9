"""Turns the notes that changed into records. The notes stay the truth, and are never written.

What is already older than 14 days when it is first read goes on record, but into no summary.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from brain_graph.core import Core
from brain_graph.errors import BrainError, VaultError
from brain_graph.kinds import plugin
from brain_graph.kinds.commitments.lines import find_line
from brain_graph.kinds.folder import note_id
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Decision, Meeting
from brain_graph.language.terms import fold
from brain_graph.sources.notes.decisions import (
    decision_record,
    listed_decisions,
    open_questions,
    successions,
)
from brain_graph.sources.notes.matching import Batch, Change, match, store, with_fields
from brain_graph.sources.notes.meetings import participants_of, read_meeting, split_meetings
from brain_graph.sources.notes.note import OwnNote, may_hold_a_record
from brain_graph.sources.notes.outline import Line
from brain_graph.sources.notes.people import NotedPeople
from brain_graph.sources.notes.tasks import NotedTasks
from brain_graph.vault import layout
from brain_graph.vault.notes.edits import checkboxes
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY, as_markdown, is_note
from brain_graph.vault.paths import watched_files


@dataclass(frozen=True)
class ChangedNotes:
    """What a look at the vault found. Unless `is_news`, files may be old that look new."""

    paths: Collection[str]
    edited: Collection[str]
    renamed_from: Mapping[str, str]
    is_news: bool
    # Every path, when all must be read again because the rules for reading have changed.
    everything: Collection[str]


class OwnNotes:
    def __init__(self, core: Core, records: LinkedRecords) -> None:
        self._core = core
        self._records = records
        self._settings = core.settings.notes
        self._is_watched = watched_files(core.settings.watch.patterns)
        self._people = NotedPeople(core, records)
        self._tasks = NotedTasks(core, records, self._people)

    def take_in(self, changed: ChangedNotes) -> None:
        paths, clock = set(changed.paths), self._core.clock
        batch = Batch(paths, (), changed.renamed_from, clock, changed.is_news, changed.edited)
        if not changed.everything:
            # Most writes change only Home.md or the profile's note, which hold no record.
            if any(map(_may_give_records, batch.paths)):
                self._take_in(batch)
            return
        logs = [folder.log for folder in self._records.folders]
        stored = (r for log in logs for r in (*log.all(), *log.from_notes.all()))
        known = {r.vault_path or "" for r in stored if r.from_note and not r.withdrawn}
        unchanged = {*changed.everything, *known}.difference(batch.paths)
        batch = replace(batch, paths={*batch.paths, *unchanged}, read_again=unchanged)
        self._take_in(batch)
        with self._core.vault.transaction():
            self._people.recount(p.name for p in self._records.people.all() if p.from_note)

    def _take_in(self, batch: Batch) -> None:
        """Read people, then the other records, then their links. Each step can be repeated."""
        vault = self._core.vault
        batch = self._with_notes(batch, batch.paths)
        with vault.transaction():
            naming_them = self._people.take_in(batch)
            self._records.refresh_if_changed()
        batch = self._with_notes(batch, naming_them - set(batch.paths))
        held = [n for n in batch.notes if self._settings.meetings and n.kind == "meeting"]
        with vault.transaction():
            self._people.add_named((x, n.path, n.saved_at) for n in held for x in n.attendees)
        with vault.transaction():
            names = self._take_in_records(batch, held)
            self._records.refresh_if_changed()
        with vault.transaction():
            self._people.recount(names)
            self._list_parts(batch)
            self._link_successions(batch)
            self._records.refresh_if_changed()

    def _with_notes(self, batch: Batch, paths: Collection[str]) -> Batch:
        vault, notes, unreadable = self._core.vault, [], set()
        now = self._core.clock.now()
        for path in sorted(filter(self._may_be_read, paths)):
            if not vault.version(path):
                continue
            try:
                # A NUL that a crash or a sync left would hide the box or the date beside it.
                text = as_markdown(path, vault.read_text(path).replace("\0", ""))
            except VaultError:
                raise
            except BrainError as error:
                # Its records stay as they are until it can be read again.
                vault.warn(str(error))
                unreadable.add(path)
                continue
            if may_hold_a_record(path, text):
                saved_at = min(vault.saved_at(path) or now, now)
                is_ours = self._is_ours(path, text)
                held = self._records.meetings.folder.read_from([path])
                since = self._core.clock.day_of(held[0].at if held else saved_at)
                was_edited = path in batch.edited
                note = OwnNote(path, text, vault.obsidian, saved_at, was_edited, is_ours, since)
                notes += split_meetings(note) if self._settings.meetings else [note]
        return replace(
            batch, paths={*batch.paths, *paths} - unreadable, notes=[*batch.notes, *notes]
        )

    def _is_ours(self, path: str, text: str) -> bool:
        """Whether a note shows a record of our making, or did until that was forgotten."""
        if f"\n{RECORD_ID_PROPERTY}:" in text:
            return True
        return "\ntype: " in text and bool(
            self._records.shown_in(path)
            or self._records.meetings.folder.log.is_forgotten(note_id(path))
        )

    def _may_be_read(self, path: str) -> bool:
        is_open = self._is_watched(path) or layout.is_under(path, layout.CEO)
        is_open = is_open and not layout.is_under(path, layout.DEBATES)
        return is_note(path) and is_open and not self._core.vault.obsidian.is_template(path)

    def _take_in_records(self, batch: Batch, held: list[OwnNote]) -> set[str]:
        """Store what the notes say, and return the names of those whose meetings changed."""
        records = self._records
        for note in held:
            stated = note.parsed.first("date") or (note.loose_date and note.loose_date[0])
            if stated and not note.day:
                self._core.vault.warn(
                    f"{note.path}: dated by when it was saved, because {stated!r} names no one day."
                    " Write it as YYYY-MM-DD"
                )
        drafts = [read_meeting(note, batch, self._people) for note in held]
        meetings = match(records.meetings.folder, batch, drafts)
        # A forgotten meeting takes its decisions and action items with it.
        is_forgotten = records.meetings.folder.log.is_forgotten
        kept = [n for n, draft in zip(held, drafts, strict=True) if not is_forgotten(draft.id)]
        at = {id(note): change.after for note, change in zip(kept, meetings, strict=False)}
        forgotten = set(map(id, held)) - at.keys()
        notes = [note for note in batch.notes if id(note) not in forgotten]
        decided = [d for note in notes for d in self._decisions(note, batch, at.get(id(note)))]
        decisions = match(records.decisions.folder, batch, decided, lambda d: fold(d.decision))
        store(records.decisions.folder, decisions)
        owed = [
            commitment
            for note in (notes if self._settings.tasks else ())
            for commitment in self._tasks.read(note, batch, at.get(id(note)), self._our_lines(note))
        ]
        self._tasks.take_in(batch, owed)
        own = [note for note in notes if self._settings.questions and not note.is_ours]
        asked = [question for note in own for question in open_questions(note, batch)]
        questions = match(records.questions, batch, asked, lambda q: fold(q.question))
        now = self._core.clock.now()
        settled = [with_fields(c, settled_at=now) if c.after.withdrawn else c for c in questions]
        store(records.questions, settled)
        store(records.meetings.folder, meetings)
        moved = [
            c for c in meetings if not c.before or _attendance(c.before) != _attendance(c.after)
        ]
        return {name for c in moved for m in (c.before, c.after) if m for name in m.participants}

    def _list_parts(self, batch: Batch) -> None:
        """Have each meeting name its decisions and commitments."""
        records, listed = self._records, []
        for meeting in records.meetings.folder.read_from(batch.paths):
            made, owed = (
                tuple(
                    p.id
                    for p in folder.by_note.find(meeting.vault_path or "")
                    if p.meeting_id == meeting.id
                )
                for folder in (records.decisions.folder, records.commitments.folder)
            )
            ids = {"decision_ids": made, "commitment_ids": owed}
            listed.append(Change(meeting, meeting.model_copy(update=ids)))
        store(records.meetings.folder, listed)

    def _decisions(
        self, note: OwnNote, batch: Batch, meeting: Meeting | None
    ) -> Iterable[Decision]:
        if not self._settings.decisions:
            return ()
        if note.kind == "decision":
            return [decision_record(note, batch, participants_of(note, self._people))]
        if not note.is_ours:
            return listed_decisions(note, batch, meeting)
        shown = self._records.shown_in(note.path)
        if not isinstance(shown, Meeting) or RECORD_ID_PROPERTY in note.parsed.properties:
            return ()
        listed = listed_decisions(note, batch, shown)
        return plugin.unrecorded(listed, shown, self._records.decisions.all(), self._core.clock)

    def _our_lines(self, note: OwnNote) -> Callable[[Line], bool]:
        """Return a test for the lines that show a record of ours, and are not the user's."""
        if not note.is_ours:
            return lambda line: line.anchor.startswith("^com-")
        shown, boxes = self._records.shown_in(note.path), checkboxes(note.text)
        owed = self._records.commitments.folder.by_note.find(note.path)
        numbers = {box.line + 1 for c in owed if not c.from_note and (box := find_line(boxes, c))}
        return lambda line: (
            not shown
            or line.mark is None
            or line.number in numbers
            or "^com-" in f"{line.text} {line.anchor}"
            or line.text in shown.text
        )

    def _link_successions(self, batch: Batch) -> None:
        folder = self._records.decisions.folder
        for note in batch.notes:
            for older, newer in successions(note, folder) if note.kind == "decision" else ():
                if older.superseded_by != newer.id or older.status != "reversed":
                    ended = {"status": "reversed", "reversed_at": newer.timestamp}
                    folder.log.put(older.updated(superseded_by=newer.id, **ended))
                    folder.log.put(newer.updated(supersedes=older.id))


def _attendance(meeting: Meeting) -> tuple[object, ...]:
    return meeting.participants, meeting.timestamp, meeting.withdrawn


def _may_give_records(path: str) -> bool:
    return layout.is_under(path, layout.CEO) or not layout.is_under(path, layout.BRAIN)
