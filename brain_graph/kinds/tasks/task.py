"""Defines a task: the lines of its log, and the `Task` that they add up to.

Each line holds one thing, such as a step or a finding, so a log grows only by what is new.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from brain_graph.errors import InvalidInputError, describe_invalid
from brain_graph.kinds.linked.models import Decision
from brain_graph.language.dates.clock import Timestamp, timestamp
from brain_graph.language.encodings import normalize
from brain_graph.language.fields import IgnoreCase
from brain_graph.language.terms import fold
from brain_graph.limits import check_limits, require_name, require_text
from brain_graph.vault.record_log import LogLine

StepStatus = Literal["pending", "in_progress", "completed"]
EndReason = Literal["completed", "paused", "handoff"]
# A task is "closed" when only its history was imported, with no work going on.
TaskStatus = Literal["active", "paused", "handoff", "completed", "closed"]
Impact = Literal["low", "medium", "high"]

M = TypeVar("M", bound=BaseModel)


def as_texts(value: object) -> list[str]:
    """A list of texts from one text, a list, or an object such as `{path: purpose}`."""
    if isinstance(value, Mapping):
        value = [f"{key}: {_as_text(item)}" for key, item in value.items()]
    items = value if isinstance(value, list | tuple) else [value]
    return [text for item in items if (text := _as_text(item))]


def _as_text(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(as_texts(value))
    if isinstance(value, list | tuple):
        return "\n".join(as_texts(value))
    if value is None or isinstance(value, str):
        return normalize(value or "").strip()
    return json.dumps(value, default=str)


Text = Annotated[str, BeforeValidator(_as_text)]
Filled = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]
Texts = Annotated[list[str], BeforeValidator(as_texts)]


def validated(model: type[M], fields: Any, name: str) -> M:
    check_limits(fields, name)
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise InvalidInputError(f"{name}: {describe_invalid(error)}") from error


def clean_id(task_id: str) -> str:
    return normalize(require_text(str(task_id), "task_id"))


def agent_name(name: str, argument: str = "agent") -> str:
    return normalize(require_name(name, argument))


def same_agent(one: str | None, other: str | None) -> bool:
    return bool(one and other and fold(one).strip() == fold(other).strip())


class Part(BaseModel):
    """A value within a line. Nulls count as absent, and unknown fields are kept."""

    model_config = ConfigDict(extra="allow", frozen=True)
    # The field that is meant when a text is given in place of an object.
    main_field: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _as_fields(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            return {name: value for name, value in given.items() if value is not None}
        return {cls.main_field: given} if cls.main_field and isinstance(given, str) else given


class State(Part):
    status: TaskStatus
    started_at: Timestamp
    current_step: int | None = None
    # Whether an import wrote this state, in which case a later import may replace it.
    imported: bool | None = None


class Session(Part):
    """One agent's spell of work on a task."""

    thread_id: str | None = None
    # Of a thread's sessions, the one with the highest order names the thread's task.
    order: int = 0
    ended_at: Timestamp | None = None
    reason: EndReason | None = None


class Step(Part):
    """One step of a plan. Its `id` is its number, from 1."""

    id: int = Field(ge=1)
    description: Filled
    status: Annotated[StepStatus, IgnoreCase] = "pending"


class Alternative(Part):
    main_field = "option"

    option: Filled
    rejected_reason: Text = ""

    @property
    def text(self) -> str:
        return f"{self.option} ({self.rejected_reason})" if self.rejected_reason else self.option


class Choice(Part):
    """What a task adds to the decision record that has the same id as its line."""

    number: int
    alternatives: list[Alternative] = Field(default_factory=list)
    impact: Annotated[Impact, IgnoreCase] = "medium"


class Exchange(Part):
    """One turn of a session that mattered."""

    main_field = "outcome"

    user: Text = ""
    agent: Text = ""
    outcome: Text = ""


class Dialogue(Part):
    """The summary of one session."""

    session_id: Text = ""
    started_at: Timestamp
    ended_at: Timestamp
    summary: Filled
    key_exchanges: list[Exchange] = Field(default_factory=list)
    outcomes: Texts = Field(default_factory=list)

    @property
    def text(self) -> str:
        said = [part for e in self.key_exchanges for part in (e.user, e.agent, e.outcome)]
        return "\n".join(dict.fromkeys(filter(None, (self.summary, *self.outcomes, *said))))


class Handoff(Part):
    """What one agent leaves for the next."""

    from_agent: Text = ""
    to_agent: Filled
    timestamp: Timestamp
    context: Text = ""
    completed: Texts = Field(default_factory=list)
    pending: Texts = Field(default_factory=list)
    notes: Text = ""
    files_to_check: Texts = Field(default_factory=list)

    @property
    def details(self) -> dict[str, str]:
        """What it says beside its context, the most needed first."""
        parts = {
            "Pending": "; ".join(self.pending),
            "Notes": self.notes,
            "Files to check": ", ".join(self.files_to_check),
            "Completed": "; ".join(self.completed),
        }
        return {label: text for label, text in parts.items() if text}

    @property
    def text(self) -> str:
        details = (f"{label}: {text}" for label, text in self.details.items())
        return "\n".join(filter(None, (self.context, *details)))


class Line(LogLine):
    """One of the fields from `state` on is set. States, sessions and steps are put again."""

    task_id: str
    timestamp: Timestamp
    agent: str = ""
    session_id: str | None = None
    # A task that is begun again starts a new round, with an empty working state.
    round: int = 1
    # The messages and lines whose text this one repeats. It is forgotten with any of them.
    sources: tuple[str, ...] | None = None
    # The thread of those messages, if it is known.
    thread_id: str | None = None

    state: State | None = None
    session: Session | None = None
    step: Step | None = None
    finding: str | None = None
    note: str | None = None
    files_read: tuple[str, ...] | None = None
    files_modified: tuple[str, ...] | None = None
    decision: Choice | None = None
    dialogue: Dialogue | None = None
    handoff: Handoff | None = None

    @property
    def is_open(self) -> bool:
        """Whether it is a session that has not ended."""
        return bool(self.session and not self.session.ended_at)


@dataclass(frozen=True)
class TaskDecision:
    """A decision record, with its number, alternatives and impact within a task."""

    record: Decision
    choice: Choice


@dataclass(frozen=True, repr=False)
class Task:
    """A task as it stands: its plan, findings, files, sessions and handoff.

    `head` is the line that holds `state`. `warnings` names lines that could not be read.
    """

    head: Line
    state: State
    lines: Sequence[Line]
    warnings: list[str]

    def __repr__(self) -> str:
        return f"Task({self.task_id!r}, {self.status}, step {self.state.current_step})"

    @property
    def task_id(self) -> str:
        return self.head.task_id

    @property
    def agent(self) -> str:
        """Who last worked on it."""
        return self.head.agent

    @property
    def status(self) -> TaskStatus:
        return self.state.status

    @property
    def last_activity(self) -> datetime:
        return self.head.timestamp

    @property
    def is_finished(self) -> bool:
        return self.status in ("completed", "closed")

    @cached_property
    def current_lines(self) -> list[Line]:
        """The lines since the task was last begun afresh."""
        return [line for line in self.lines if line.round == self.head.round]

    @cached_property
    def steps(self) -> list[Step]:
        return sorted((line.step for line in self.current_lines if line.step), key=lambda s: s.id)

    @property
    def current_step(self) -> Step | None:
        return next((step for step in self.steps if step.id == self.state.current_step), None)

    @property
    def steps_left(self) -> list[Step]:
        return [step for step in self.steps if step.status != "completed"]

    @property
    def steps_done(self) -> list[Step]:
        return [step for step in self.steps if step.status == "completed"]

    @cached_property
    def key_findings(self) -> list[str]:
        return [line.finding for line in self.current_lines if line.finding]

    @property
    def notes(self) -> list[str]:
        return [line.note for line in self.current_lines if line.note]

    @property
    def files_read(self) -> list[str]:
        return [path for line in self.current_lines for path in line.files_read or ()]

    @property
    def files_modified(self) -> list[str]:
        return [path for line in self.current_lines for path in line.files_modified or ()]

    @property
    def dialogues(self) -> list[Dialogue]:
        return [line.dialogue for line in self.lines if line.dialogue]

    @cached_property
    def sessions(self) -> list[Line]:
        return [line for line in self.lines if line.session]

    @property
    def handoff(self) -> Handoff | None:
        """The latest handoff, until the task is finished."""
        return line.handoff if (line := self.handoff_line()) else None

    @cached_property
    def waiting_for(self) -> str | None:
        """The agent whom the latest handoff names, until that agent takes the task up."""
        if not (line := self.handoff_line()) or not line.handoff:
            return None
        later = self.current_lines[self.current_lines.index(line) :]
        is_taken = any(o.session and same_agent(o.agent, line.handoff.to_agent) for o in later)
        return None if is_taken else line.handoff.to_agent

    def waits_for(self, agent: str) -> bool:
        return same_agent(self.waiting_for, agent)

    def handoff_line(self, to_agent: str | None = None) -> Line | None:
        for line in () if self.is_finished else reversed(self.current_lines):
            if line.handoff and (not to_agent or same_agent(line.handoff.to_agent, to_agent)):
                return line
        return None

    def session_in(self, thread_id: str | None) -> Line | None:
        """The thread's latest session on this task."""
        own = (s for s in reversed(self.sessions) if s.session and s.session.thread_id == thread_id)
        return next(own, None)

    def session_for(self, thread_id: str | None) -> Line | None:
        """The session that a caller speaks for: its thread's, else the last to have written."""
        own = self.session_in(thread_id) if thread_id else None
        if own and own.round == self.head.round:
            return own
        return next((s for s in self.sessions if s.session_id == self.head.session_id), None)

    def order_in(self, thread_id: str | None) -> int:
        line = self.session_in(thread_id) if thread_id else None
        return line.session.order if line and line.session else 0

    @property
    def working(self) -> dict[str, Any] | None:
        """The working state in the shape that the tools give; None once the task is finished."""
        if self.is_finished:
            return None
        return {
            "session_id": self.head.session_id,
            "agent": self.agent,
            "task_id": self.task_id,
            "status": self.status,
            "started_at": timestamp(self.state.started_at),
            "last_activity": timestamp(self.last_activity),
            "plan": {"steps": self.steps, "current_step": self.state.current_step},
            "context": {
                "files_read": self.files_read,
                "files_modified": self.files_modified,
                "key_findings": list(self.key_findings),
            },
            "notes": self.notes,
            "handoff": self.handoff,
        }


def of_thread(tasks: Iterable[Task], thread_id: str | None) -> Task | None:
    """Return the task that the thread took up last."""
    own = [task for task in tasks if task.order_in(thread_id)]
    return max(own, key=lambda task: task.order_in(thread_id), default=None)
