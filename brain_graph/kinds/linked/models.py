"""The stored lines of the linked kinds, in the shapes that opencode-plugin-brain also writes."""

import datetime as dt
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, field_validator

from brain_graph.kinds.noted import NotedRecord
from brain_graph.language.dates.clock import Timestamp
from brain_graph.language.dates.parse import parse_written_date
from brain_graph.language.fields import Confidence, IgnoreCase

Relationship = Literal["team", "investor", "advisor", "partner", "customer", "other"]
DecisionStatus = Literal["proposed", "decided", "implemented", "reversed"]
Assessment = Literal["positive", "neutral", "negative"]
CommitmentStatus = Literal["pending", "in_progress", "done", "cancelled"]

_UNDATED_WAIT = dt.timedelta(days=6)
_read_day = lru_cache(maxsize=4096)(parse_written_date)


class PersonFields(BaseModel):
    """A person or company that the user deals with."""

    name: str
    aliases: tuple[str, ...] = ()
    role: str | None = None
    company: str | None = None
    email: str | None = None
    phone: str | None = None
    relationship: Annotated[Relationship, IgnoreCase] = "other"
    notes: str = ""


class Person(NotedRecord, PersonFields):
    kind: ClassVar[str] = "person"

    first_seen: Timestamp
    last_seen: Timestamp
    interaction_count: int = 0
    key_topics: tuple[str, ...] = ()
    merged_into: str | None = None
    # The plugin gives every person a `vault_path`, but writes no note there.
    has_own_note: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    @property
    def at(self) -> dt.datetime:
        return self.last_seen

    @property
    def text(self) -> str:
        relationship = None if self.relationship == "other" else self.relationship
        facts = (*self.names, self.role, self.company, relationship, *self.key_topics)
        return _lines(", ".join(filter(None, facts)), self.email, self.phone, self.notes)

    def _in_search(self, log_path: str) -> dict[str, Any] | None:
        path = (self.has_own_note and self.vault_path) or log_path
        own = {"title": self.name, "aliases": self.aliases, "path": path}
        return None if self.merged_into else own


class Outcome(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)

    date: str
    description: str
    assessment: Annotated[Assessment, IgnoreCase] = "neutral"

    @property
    def day(self) -> dt.date | None:
        return _read_day(self.date)


class DecisionFields(BaseModel):
    """A choice that the user or their team has made."""

    title: str = ""
    decision: str
    reasoning: str = ""
    context: str = ""
    alternatives_considered: tuple[str, ...] = ()
    participants: tuple[str, ...] = ()
    confidence: Confidence = "medium"
    expected_outcome: str | None = None
    status: Annotated[DecisionStatus, IgnoreCase] = "decided"


class Decision(NotedRecord, DecisionFields):
    kind: ClassVar[str] = "decision"

    timestamp: Timestamp
    outcomes: tuple[Outcome, ...] = ()
    supersedes: str | None = None
    superseded_by: str | None = None
    reversed_at: Timestamp | None = None
    status_before_reversal: DecisionStatus | None = None
    # Decisions that looked like a reversal of this one, or the other way round, and are not.
    unrelated_to: tuple[str, ...] = ()
    meeting_id: str | None = None
    task_id: str | None = None

    @property
    def headline(self) -> str:
        """The decision, after its title unless that only repeats its first words."""
        is_repeat = self.decision.startswith(self.title.rstrip("…"))
        return self.decision if is_repeat else f"{self.title}: {self.decision}"

    @property
    def at(self) -> dt.datetime:
        return self.timestamp

    @property
    def text(self) -> str:
        alternatives = "; ".join(self.alternatives_considered)
        return _lines(
            self.decision,
            self.reasoning,
            self.context,
            alternatives and f"Alternatives: {alternatives}",
            self.expected_outcome and f"Expected: {self.expected_outcome}",
            *(f"Outcome ({o.assessment}): {o.description}" for o in self.outcomes),
        )

    def _in_search(self, log_path: str) -> dict[str, Any]:
        return {
            "title": self.title,
            "people": self.participants,
            "superseded_by": self.superseded_by,
        }


class MeetingFields(BaseModel):
    """A meeting that took place."""

    title: str
    participants: tuple[str, ...] = ()
    notes: str = ""


class Meeting(NotedRecord, MeetingFields):
    kind: ClassVar[str] = "meeting"

    timestamp: Timestamp
    decision_ids: tuple[str, ...] = ()
    commitment_ids: tuple[str, ...] = ()
    # Decisions that an adopted note lists and that have no record of their own.
    noted_decisions: tuple[str, ...] = ()
    # Its notes are an imported transcript.
    imported: bool | None = None
    # It is only a part of the user's note, such as a section of a daily note.
    is_part: bool | None = None

    @property
    def is_undated(self) -> bool:
        """From a transcript without a date, so that its timestamp is only when that was saved."""
        return bool(self.is_history and not self.from_note)

    @property
    def at(self) -> dt.datetime:
        return self.timestamp

    @property
    def text(self) -> str:
        return _lines(self.notes or self.title, *self.noted_decisions)

    def _in_search(self, log_path: str) -> dict[str, Any]:
        text = "" if self.from_note else self.text
        return {"title": self.title, "people": self.participants, "text": text}


class CommitmentFields(BaseModel):
    """Something that the user has to do, or that someone promised them."""

    description: str
    assigned_to: str = ""
    # As stored: an ISO date, or words that were not read as one. `due` is the date.
    due_date: str | None = None
    status: Annotated[CommitmentStatus, IgnoreCase] = "pending"


class Commitment(NotedRecord, CommitmentFields):
    kind: ClassVar[str] = "commitment"

    created_at: Timestamp
    completed_at: Timestamp | None = None
    meeting_id: str | None = None
    # As the user's own line gives them: its number from 1, -2 (lowest) to 2, and "every month".
    line: int | None = None
    priority: int | None = None
    recurrence: str | None = None
    # Marked `[>]`; and for a later copy of a line, the commitment that it repeats.
    is_forwarded: bool | None = None
    copy_of: str | None = None
    # The day on which the brief asked whether it is still open.
    asked_on: dt.date | None = None

    @property
    def is_hidden(self) -> bool:
        return bool(self.withdrawn or self.copy_of)

    @field_validator("status", mode="before")
    @classmethod
    def _overdue_is_not_stored(cls, value: object) -> object:
        return "pending" if value == "overdue" else value

    @property
    def at(self) -> dt.datetime:
        return self.created_at

    @property
    def text(self) -> str:
        due = f", due {self.due_date}" if self.due_date else ""
        return f"{self.description} ({self.assigned_to}{due}; {self.status})"

    @property
    def due(self) -> dt.date | None:
        return _read_day(self.due_date) if self.due_date else None

    @property
    def is_from_meeting(self) -> bool:
        """Then it is a line in the meeting's note. The plugin tells so by a source_event_id."""
        return bool(self.meeting_id or (self.model_extra or {}).get("source_event_id"))

    @property
    def note_owner(self) -> str:
        return self.meeting_id or self.id

    @property
    def is_open(self) -> bool:
        return self.status in ("pending", "in_progress")

    def is_overdue(self, today: dt.date) -> bool:
        return self.is_open and (self.due or today) < today and self.origin != "quote"

    def is_in_doubt(self, today: dt.date) -> bool:
        """Whether the fallback took it and its time is up. The fallback sees no completion."""
        last_day = self.due or self.at.date() + _UNDATED_WAIT
        return self.origin == "quote" and self.is_open and last_day < today

    @property
    def urgency(self) -> tuple[bool, dt.date]:
        """A sort key: open ones first, the earliest due among them first."""
        return not self.is_open, self.due or dt.date.max


class Question(NotedRecord):
    """What a note marks as an open question. It is withdrawn once the note settles it."""

    kind: ClassVar[str] = "question"

    asked_at: Timestamp
    question: str
    # Who asked it in a conversation, where that has a name.
    speaker: str | None = None
    settled_at: Timestamp | None = None

    @property
    def at(self) -> dt.datetime:
        return self.asked_at

    @property
    def text(self) -> str:
        return self.question


def _lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))
