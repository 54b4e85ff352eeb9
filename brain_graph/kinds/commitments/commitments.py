"""Commitments: who owes what, by when, and how it ended."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import count
from typing import Any, Literal

from brain_graph.core import Core
from brain_graph.errors import BrainError, InvalidInputError
from brain_graph.kinds.calls import DateLike, Page, Saved, moment_of
from brain_graph.kinds.commitments.lines import MARKS, patch_line, render_line
from brain_graph.kinds.commitments.task_text import patch_own_line
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.linked.models import Commitment, CommitmentStatus
from brain_graph.kinds.noted import content_id
from brain_graph.kinds.people.names import keys_in
from brain_graph.kinds.people.people import People
from brain_graph.language.dates.parse import parse_date
from brain_graph.language.fields import choose
from brain_graph.language.languages import Language
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import one_line
from brain_graph.limits import require_text
from brain_graph.vault import layout
from brain_graph.vault.notes import markdown
from brain_graph.vault.notes.edits import edit_note
from brain_graph.vault.projection import Lookup

StatusFilter = Literal["pending", "in_progress", "done", "cancelled", "overdue", "open"]

_STALE_AFTER = timedelta(days=30)
_FEW = 3


def stale_among(commitments: Iterable[Commitment], today: date) -> list[Commitment]:
    """List those from notes or old history that were left open long ago, the latest first.

    They are spoken of together, unless they are so few that each can have its own line.
    """
    old = [c for c in commitments if is_left_over(c, today)]
    return sorted(old, key=lambda c: c.due or c.at.date(), reverse=True) if len(old) > _FEW else []


def is_left_over(commitment: Commitment, today: date) -> bool:
    is_unattended = commitment.from_note or commitment.is_history
    return bool(is_unattended) and commitment.is_open and is_long_ago(commitment, today)


def is_long_ago(commitment: Commitment, today: date) -> bool:
    return (commitment.due or commitment.at.date() + _STALE_AFTER) < today - _STALE_AFTER


@dataclass(frozen=True)
class CommitmentPage(Page[Commitment]):
    """A page of commitments. `summary` counts the person's, or everyone's, by status."""

    summary: dict[str, int]


class Commitments:
    """Tracks who owes what by when. This is `brain.commitments`.

    Example:
        >>> deck = brain.commitments.track("Send the deck", "Ana", "tomorrow").record
        >>> brain.commitments.check("open", person="Ana").total
        1
        >>> brain.commitments.update(deck.id, status="done").record.status
        'done'
    """

    def __init__(self, core: Core, people: People, on_change: Callable[[], None]) -> None:
        self.folder = RecordFolder(
            core, layout.COMMITMENTS, Commitment, self._properties, self._patch_line
        )
        self._by_person = Lookup(self.folder.log, lambda owed: keys_in(owed.assigned_to))
        self._core = core
        self._people = people
        self._on_change = on_change

    def get(self, commitment_id: str) -> Commitment:
        """Return one commitment, or raise NotFoundError."""
        return self.folder.require(commitment_id)

    def all(self) -> list[Commitment]:
        """List every commitment, open or not."""
        return self.folder.log.all()

    def track(
        self,
        description: str,
        assigned_to: str,
        due_date: DateLike | None = None,
        *,
        date: DateLike | None = None,
        thread_id: str | None = None,
    ) -> Saved[Commitment]:
        """Record a commitment with a note of its own. A retry finds it while it is open.

        Args:
            description: What is to be done.
            assigned_to: Who does it; "me" for the user.
            due_date: A date, or words such as "next Friday", which are read against `date`.
            date: When it was made; by default now.
            thread_id: The conversation in which it was made.
        """
        now = moment_of(date, self._core.clock)
        description = one_line(mask_secrets(require_text(description, "description")))
        require_text(assigned_to, "assigned_to")
        due = self.read_due(due_date, now.date())
        with self._core.vault.transaction():
            introduced = self._people.introduce([assigned_to], now)
            assignee = introduced.names[assigned_to]
            ids = (content_id("com", description, assignee, due, now.date(), n) for n in count())
            record_id = next(
                i for i in ids if (old := self.folder.log.get(i)) is None or old.is_open
            )
            record = self.folder.log.get(record_id)
            if record is None:
                draft = Commitment(
                    id=record_id,
                    created_at=now,
                    description=description,
                    assigned_to=assignee,
                    due_date=due,
                    vault_path=self.folder.new_path(description, now.date()),
                )
                record = self.announce(draft, thread_id)
                properties = {"title": description, "date": now.date(), **self._properties(record)}
                self.folder.add(
                    record, properties, markdown.body(description, {}, self.line(record))
                )
                self._on_change()
        return Saved(record, introduced.warnings)

    def update(
        self,
        commitment_id: str,
        *,
        status: str | None = None,
        due_date: DateLike | None = None,
        assigned_to: str | None = None,
        date: DateLike | None = None,
        by_hand: bool = True,
    ) -> Saved[Commitment]:
        """Change a commitment.

        One that was read from the user's own note is changed there only with `notes.patch_tasks`.

        Args:
            status: "pending", "in_progress", "done" or "cancelled".
            due_date: A date, or words such as "next Friday". "" takes the date away.
            assigned_to: Who does it from now on.
            date: When it changed; by default now.
            by_hand: False for a change that was only noticed. It is never written to their note.
        """
        now = moment_of(date, self._core.clock)
        changes: dict[str, Any] = {}
        if status:
            changes["status"] = choose(status, CommitmentStatus, "status")
        if due_date is not None:
            changes["due_date"] = self.read_due(due_date, now.date())
        with self._core.vault.transaction():
            before = self.get(commitment_id)
            introduced = self._people.introduce([assigned_to] if assigned_to else [], now)
            changes["assigned_to"] = introduced.names.get(assigned_to or "", before.assigned_to)
            after = before.updated(**changes)
            if after != before:
                if after.status != before.status:
                    after = after.updated(completed_at=now if after.status == "done" else None)
                after = after.updated(changed_at=now)
                self.log_change(before, after, now)
                introduced.warnings += self._patch_own_note(before, after) if by_hand else []
                after = self.folder.change(before, after)
                self._on_change()
        return Saved(after, introduced.warnings)

    def tick_in_note(self, commitment_id: str) -> None:
        """Give the box in the user's own note the commitment's status, whatever the settings.

        Raises:
            RefusedError: The line has moved, or the task recurs.
        """
        with self._core.vault.transaction() as transaction:
            now, today = self.get(commitment_id), self._core.clock.today()
            if not (now.from_note and now.vault_path):
                raise InvalidInputError(f"{commitment_id} is not from one of your own notes")
            was = now.updated(status="done" if now.is_open else "pending")
            edit_note(transaction, now.vault_path, lambda t: patch_own_line(t, was, now, today))

    def check(
        self,
        status: str | None = None,
        *,
        person: str | None = None,
        overdue_only: bool = False,
        limit: int = 50,
    ) -> CommitmentPage:
        """List commitments: open ones first, the earliest due first, and stale after current.

        Args:
            status: One that `update` takes, or "open" or "overdue".
            person: Only those assigned to this person.
            overdue_only: Only those that are open and past their date.
            limit: The most to return.
        """
        today = self._core.clock.today()
        wanted: str | None = choose(status, StatusFilter, "status") if status else None
        found = (
            self._by_person.find(*sorted(self._people.keys_for(person))) if person else self.all()
        )
        stale = {item.id: place for place, item in enumerate(stale_among(found, today), 1)}
        overdue = [item for item in found if item.is_overdue(today)]
        counts = Counter(item.status for item in found)
        summary = {str(name): counts[name] for name in MARKS}
        summary |= {"overdue": len(overdue), "total": len(found)}
        if overdue_only or wanted == "overdue":
            found = overdue
        if wanted == "open":
            found = [item for item in found if item.is_open]
        elif wanted in MARKS:
            found = [item for item in found if item.status == wanted]
        first = heapq.nsmallest(
            limit,
            found,
            key=lambda c: (not c.is_open, stale.get(c.id, 0), c.is_in_doubt(today), c.urgency),
        )
        return CommitmentPage(first, len(found), summary)

    def read_due(self, due: DateLike | None, said_on: date) -> str | None:
        """Return a due date in ISO form, or None for none. Words count from `said_on`."""
        if isinstance(due, datetime):
            return self._core.clock.day_of(due).isoformat()
        if isinstance(due, date):
            return due.isoformat()
        if not due or due.strip().lower() in ("", "none"):
            return None
        return parse_date(due, said_on).isoformat()

    def announce(self, draft: Commitment, thread_id: str | None) -> Commitment:
        """Log the event of a new commitment, and return the record that cites it."""
        event = self._core.events.record(
            "commitment.created",
            _event_data(draft),
            source="ceo",
            at=draft.created_at,
            thread_id=thread_id,
        )
        return draft.updated(event_id=event.id)

    def line(self, commitment: Commitment, language: Language | None = None) -> str:
        """Write a commitment as a checkbox. One from the user's note links to its line there."""
        language = language or self._core.language_for(commitment.description)
        if not commitment.from_note:
            return render_line(commitment, self._people.link(commitment.assigned_to), language)
        is_mine = self._people.is_me(commitment.assigned_to)
        owner = "" if is_mine else self._people.link(commitment.assigned_to)
        return render_line(
            commitment, owner, language, self.folder.link(commitment, commitment.description)
        )

    def _properties(self, commitment: Commitment) -> dict[str, Any]:
        """Return the properties of a commitment's own note. One from a meeting has no such note."""
        if commitment.is_from_meeting:
            return {}
        return {
            "status": commitment.status,
            "due_date": commitment.due,
            "assigned_to": self._people.link(commitment.assigned_to),
        }

    def _patch_line(self, before: Commitment | None, after: Commitment, text: str) -> str:
        if before is None:
            # What the line shows is unknown, so every part of it counts as changed.
            other = "done" if after.is_open else "pending"
            before = after.updated(status=other, due_date="?", assigned_to="?")
        return patch_line(text, before, after, self._people.link(after.assigned_to))

    def _patch_own_note(self, before: Commitment, after: Commitment) -> list[str]:
        """Write a change into the user's own line if allowed, and warn if it still differs."""
        if not before.from_note:
            return []
        path, today = before.vault_path or "", self._core.clock.today()
        reason = "notes.patch_tasks is off"
        if self._core.settings.notes.patch_tasks:
            try:
                with self._core.vault.transaction() as transaction:
                    edit_note(transaction, path, lambda t: patch_own_line(t, before, after, today))
            except BrainError as error:
                reason = str(error)
            else:
                if after.assigned_to == before.assigned_to:
                    return []
                reason = "only its box and its due date are patched"
        return [f"The change is kept here, and not in line {before.line} of {path}: {reason}"]

    def log_change(
        self, before: Commitment | None, after: Commitment, at: datetime | None = None
    ) -> None:
        """Log the event of a changed commitment. A completion is dated when it was done."""
        is_completion = after.status == "done" != (before and before.status)
        event_type = "commitment.completed" if is_completion else "commitment.updated"
        data = {**_event_data(after), "status": after.status}
        # With its path, the event is hidden if the user's note is excluded later.
        data |= {"path": after.vault_path} if after.from_note else {}
        priority, at = (55, after.completed_at) if is_completion else (40, at)
        self._core.events.record(event_type, data, source="ceo", priority=priority, at=at)


def _event_data(commitment: Commitment) -> dict[str, Any]:
    shown = {"description", "assigned_to", "due_date"}
    return {"record_id": commitment.id, **commitment.model_dump(include=shown, exclude_none=True)}
