"""Reads commitments from the user's notes: checkboxes with a date, and a meeting's action items."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

from brain_graph.core import Core
from brain_graph.kinds.commitments.commitments import Commitments
from brain_graph.kinds.commitments.task_text import TaskText, split_owner
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, CommitmentStatus, Meeting
from brain_graph.kinds.noted import content_id
from brain_graph.kinds.people.names import name_key, names_in, short_keys
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.terms import fold
from brain_graph.sources.notes.matching import (
    Batch,
    Change,
    drafted,
    edited_fields,
    is_as_written,
    match,
    merged,
    store,
)
from brain_graph.sources.notes.note import OwnNote
from brain_graph.sources.notes.outline import DONE, Line
from brain_graph.sources.notes.people import NotedPeople
from brain_graph.sources.notes.plugins import is_task, read_box, status_type
from brain_graph.vault.notes.dates import daily_note_day
from brain_graph.vault.notes.parsing import plain
from brain_graph.vault.projection import Lookup

_STATUSES: dict[str, CommitmentStatus] = {
    "DONE": "done",
    "IN_PROGRESS": "in_progress",
    "CANCELLED": "cancelled",
}
_COLUMNS = {
    "owner": r"owner|who|assign\w*(?: to)?|responsible|담당자?",
    "due": r"due(?: date)?|deadline|(?:by )?when|기한|마감일?|일정",
    "status": r"status|done|상태|완료",
}
# A long weekend may lie between two daily notes.
_ROLLS_OVER = timedelta(days=4, hours=12)
_WRITTEN_AGAIN = timedelta(days=14)
_LATEST_COPIES = 20
# In `as_written`: the day that a task has from its note's name.
_DATED_BY_NAME = "dated_by_name"
_FOLLOWED = ("description", "assigned_to", "status", "priority", "recurrence", "meeting_id")


class NotedTasks:
    def __init__(self, core: Core, records: LinkedRecords, people: NotedPeople) -> None:
        self._core = core
        self._people = people
        self._directory = records.people
        self._commitments: Commitments = records.commitments
        self._by_words = Lookup(self._commitments.folder.log.from_notes, lambda c: [_words(c)])

    def read(
        self, note: OwnNote, batch: Batch, meeting: Meeting | None, is_ours: Callable[[Line], bool]
    ) -> Iterator[Commitment]:
        """Draft a note's commitments, except on the lines that `is_ours`."""
        actions = {line.number for line in note.under("actions") if note.kind == "meeting"}
        settings = note.obsidian.tasks
        for line in note.lines:
            is_listed = bool(line.is_item or line.label or line.cells) and not line.is_detail
            is_action = line.number in actions and is_listed and not self._is_group(line, note)
            kind = status_type(line, settings)
            if not (is_action or is_task(line, settings)) or kind == "NON_TASK" or is_ours(line):
                continue
            # What is added to a note of no one day was written when we saw it appear.
            seen_on = self._core.clock.day_of(note.saved_at) if note.was_edited else note.created
            text, is_done = _text_of(line)
            # The plugin schedules only what it takes for a task.
            rules = settings if is_task(line, settings) else replace(settings, dates_by_name=False)
            task = read_box(text, note.path, line.day or note.day or seen_on, rules)
            if any(map(str.isalnum, task.description)) and (task.has_date or is_action):
                status = _STATUSES.get(kind, "done" if is_done else "pending")
                yield self._draft(note, batch, meeting, line, task, status)

    def take_in(self, batch: Batch, drafts: Sequence[Commitment]) -> None:
        """Store the drafts in the place of what their notes said before, and log the news."""
        folder = self._commitments.folder
        in_order = sorted(drafts, key=lambda draft: draft.created_at)

        def merge(before: Commitment, draft: Commitment) -> Commitment:
            return self._merged(before, draft, is_news=draft.vault_path not in batch.read_again)

        changes = self._joining_copies(match(folder, batch, in_order, _words, merge))
        for change in changes if batch.is_news else ():
            if change.after.vault_path not in batch.read_again:
                self._log(change)
        store(folder, [change for change in changes if not _has_only_shifted(change)])

    def _draft(
        self,
        note: OwnNote,
        batch: Batch,
        meeting: Meeting | None,
        line: Line,
        task: TaskText,
        status: CommitmentStatus,
    ) -> Commitment:
        owner, description = self._owner(task, line, note, meeting)
        description = mask_secrets(plain(description))
        due = task.due.isoformat() if task.due else plain(task.due_words) or None
        day, clock = task.created or line.day or note.day, self._core.clock
        at = min(batch.moment(note, day), clock.now())
        done_on = task.completed or day or task.due
        commitment = Commitment(
            id=content_id("com", fold(description), due),
            created_at=at,
            description=description,
            assigned_to=owner,
            due_date=due,
            status=status,
            completed_at=min(batch.moment(note, done_on), clock.now())
            if status == "done"
            else None,
            priority=task.priority,
            recurrence=task.recurrence,
            is_forwarded=line.mark == ">" or None,
            meeting_id=meeting.id if meeting else None,
            vault_path=note.path,
            line=line.number,
            anchor=line.anchor or None,
            is_history=batch.is_history(at, day) or None,
        )
        # By its words, so that "by Friday" keeps its day when the line moves to a later note.
        stated = {"due_date": task.due_words, "created_at": day, "completed_at": task.completed}
        stated[_DATED_BY_NAME] = None if task.due_words else task.due
        return drafted(commitment, (*_FOLLOWED, "is_forwarded"), **stated)

    def _owner(
        self, task: TaskText, line: Line, note: OwnNote, meeting: Meeting | None
    ) -> tuple[str, str]:
        """Return who does a task, by default the user, and the task without their name."""
        among = meeting.participants if meeting else ()
        present = {key for name in among for key in (name_key(name), *short_keys(name, None))}

        def is_person(name: str) -> bool:
            is_me = self._directory.is_me(plain(name))
            is_known = self._people.identify(name, note.path, among)
            is_named = note.kind == "meeting" and name.startswith(("@", "[["))
            return bool(is_me or is_known or is_named or name_key(plain(name)) in present)

        who, description = task.owner, task.description
        if not who:
            who, description = split_owner(description, is_person)
        if not who and meeting:
            above = (x.text.strip("*:") for x in note.lines if any(c is line for c in x.children))
            who = next(filter(is_person, (*above, line.heading)), "")
        names = (self._people.name_of(name, note.path, among) for name in names_in(who))
        # What stands in the user's own daily note is theirs, even under a meeting.
        nobody = "" if note.kind == "meeting" and not note.part else self._directory.my_name
        return ", ".join(dict.fromkeys(names)) or nobody, description

    def _is_group(self, line: Line, note: OwnNote) -> bool:
        """Whether an item only names the person whose tasks stand beneath it."""
        if not line.children or line.mark is not None:
            return False
        if is_group := bool(self._people.identify(line.text.strip("*:"), note.path)):
            for child in line.children:
                child.is_detail = False
        return is_group

    def _merged(self, before: Commitment, draft: Commitment, *, is_news: bool) -> Commitment:
        edited, after = edited_fields(before, draft), merged(before, draft)
        if before.vault_path != draft.vault_path:
            after = after.model_copy(update={"created_at": min(before.at, draft.at)})
        elif "created_at" in edited:
            edited.add("due_date")
        if edited & {"due_date", _DATED_BY_NAME}:
            after = after.model_copy(update={"due_date": draft.due_date, "status": draft.status})
        is_stated = "completed_at" in (draft.as_written or {}) or (not is_news and before.is_open)
        return self._with_completion(before, after, draft.completed_at if is_stated else None)

    def _with_completion(
        self, before: Commitment, after: Commitment, stated: datetime | None
    ) -> Commitment:
        done_at = stated or before.completed_at or self._core.clock.now()
        return after.updated(completed_at=done_at if after.status == "done" else None)

    def _joining_copies(self, changes: list[Change[Commitment]]) -> list[Change[Commitment]]:
        """Make one task of a line and its copies in later days' notes.

        The first line stays the record, and takes what is ticked or rescheduled in a copy.
        """
        families: dict[str, dict[str, Commitment]] = {}
        before = {change.after.id: change.before for change in changes}
        for record in self._by_words.find(*{_words(change.after) for change in changes}):
            before.setdefault(record.id, record)
            families.setdefault(_words(record), {})[record.id] = record
        for change in changes:
            if change.before:
                families.get(_words(change.before), {}).pop(change.after.id, None)
            families.setdefault(_words(change.after), {})[change.after.id] = change.after
        for change in changes:
            self._join(change, families[_words(change.after)])
        joined = {key: record for family in families.values() for key, record in family.items()}
        return [Change(before[key], record) for key, record in joined.items()]

    def _join(self, change: Change[Commitment], family: dict[str, Commitment]) -> None:
        before, task = change.before, family[change.after.id]
        if task.withdrawn:
            # The earliest copy carries on in its place.
            copies = [c for c in family.values() if c.copy_of == task.id and not c.withdrawn]
            for copy in copies:
                heir = {"copy_of": None, "due_date": task.due_date, "status": task.status}
                family[copy.id] = copy.updated(
                    **heir if copy is copies[0] else {"copy_of": copies[0].id}
                )
            return
        first = family.get(task.copy_of or "") if before else self._original_of(task, family)
        if first is None or first.withdrawn:
            family[task.id] = task.model_copy(update={"copy_of": None})
            return
        family[task.id] = task.model_copy(update={"copy_of": first.id})
        edited = edited_fields(before or first, task)
        taken = {name: getattr(task, name) for name in edited & {"due_date", "status"}}
        if not before and (_DATED_BY_NAME in edited or self._is_written_anew(task, family)):
            taken["due_date"] = task.due_date
        if not before and task.status == "pending":
            taken.pop("status", None)
        stated = first.completed_at or task.completed_at
        family[first.id] = self._with_completion(first, first.updated(**taken), stated)

    def _original_of(self, task: Commitment, family: dict[str, Commitment]) -> Commitment | None:
        day = self._day_of(task)
        # A habit has a line in every daily note, and only the last few can be its original.
        earlier = [other for other in family.values() if other.created_at <= task.created_at]
        for other in reversed(earlier[-_LATEST_COPIES:]):
            first = family.get(other.copy_of or "", other)
            is_rival = other.vault_path != task.vault_path and other.assigned_to == task.assigned_to
            if not is_rival or first.is_hidden or first.id == task.id:
                continue
            then = self._day_of(other)
            if (day or then) and task.due and task.due == first.due:
                return first
            paths = {task.vault_path or "", other.vault_path or ""}
            if task.due == first.due and paths & set(map(self._core.vault.lookalike_of, paths)):
                return first
            is_next = day and then and timedelta() < day - then <= _WRITTEN_AGAIN
            is_rolled = is_next and "due_date" not in edited_fields(other, task)
            if first.is_open and (is_rolled or other.is_forwarded or (day and not first.due_date)):
                return first
        return None

    def _is_written_anew(self, task: Commitment, family: dict[str, Commitment]) -> bool:
        """Whether a copy comes so long after the last that its "by Friday" means a new day."""
        earlier = [other.at for other in family.values() if other.at < task.at]
        return bool(task.due and earlier) and task.at - max(earlier) > _ROLLS_OVER

    def _day_of(self, task: Commitment) -> date | None:
        return daily_note_day(task.vault_path or "", self._core.vault.obsidian.daily_formats)

    def _log(self, change: Change[Commitment]) -> None:
        before, after = change.before, change.after
        if after.is_hidden or (before is None and (after.is_open or after.is_history)):
            return
        if before is None or (before.status, before.due_date) != (after.status, after.due_date):
            self._commitments.log_change(before, after)


def _text_of(line: Line) -> tuple[str, bool]:
    """Word a line or a table's row as a checkbox, and say whether it is marked as done."""
    if not line.cells:
        return line.text, bool(DONE.match(line.text))
    parts: dict[str, list[str]] = {}
    for header, cell in line.cells.items():
        name = next((n for n, fits in _COLUMNS.items() if re.fullmatch(fits, fold(header))), "task")
        parts.setdefault(name, []).extend([cell] if cell.strip("- ") and not cell.isdigit() else [])
    fields = [f"[{name}:: {cell}]" for name in ("owner", "due") for cell in parts.get(name, ())]
    is_done = any(map(DONE.match, parts.get("status", ())))
    return " ".join([*parts.get("task", [])[:1], *fields]), is_done


def _words(task: Commitment) -> str:
    return fold(task.description)


def _has_only_shifted(change: Change[Commitment]) -> bool:
    """Whether a ticked line has only moved, which is not worth a row in the log."""
    before, after = change.before, change.after
    is_ticked = not after.is_open and is_as_written(after, "status", after.status)
    return bool(before and is_ticked and before.updated(line=after.line) == after)
