"""A task as the lines of its log add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from brain_graph.kinds.linked.models import Decision
from brain_graph.kinds.tasks.models import (
    Choice,
    Dialogue,
    Handoff,
    Line,
    State,
    Step,
    TaskStatus,
    same_agent,
)
from brain_graph.language.dates.clock import timestamp


@dataclass(frozen=True)
class TaskDecision:
    """A decision record, with its number, alternatives and impact within a task."""

    record: Decision
    choice: Choice


@dataclass(frozen=True, repr=False)
class Task:
    """`head` is the line that holds `state`. `warnings` names lines that could not be read."""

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


def task_of(lines: Sequence[Line], warnings: list[str]) -> Task | None:
    found = (Task(line, line.state, lines, warnings) for line in lines if line.state)
    return next(found, None)


def is_open(session: Line | None) -> bool:
    return bool(session and session.session and not session.session.ended_at)
