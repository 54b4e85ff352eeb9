"""Adds lines to one task's log, each with its event. Everything here needs a transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from brain_graph.core import Core
from brain_graph.records.decisions import Decisions, title_for
from brain_graph.text.language import say
from brain_graph.vault.record_log import RecordLog, new_id
from brain_graph.working.tasks.logs import head_id
from brain_graph.working.tasks.models import (
    Alternative,
    Choice,
    Dialogue,
    Handoff,
    Line,
    Session,
    State,
    Step,
    validated,
)
from brain_graph.working.tasks.notes import write_note
from brain_graph.working.tasks.task import Task, TaskDecision, task_of
from brain_graph.working.tasks.wording import short, step_line

_TICK = timedelta(milliseconds=1)


@dataclass
class Writer:
    """The fields from `task_id` on are stamped on each line."""

    core: Core
    decisions: Decisions
    log: RecordLog[Line]
    task_id: str
    at: datetime
    agent: str = ""
    session_id: str | None = None
    round: int = 1
    thread_id: str | None = None

    def put(self, line_id: str | None = None, **content: Any) -> Line:
        line = Line(
            id=line_id or new_id(self.at),
            task_id=self.task_id,
            timestamp=self.at,
            agent=self.agent,
            session_id=self.session_id,
            round=self.round,
            **content,
        )
        self.log.put(line)
        return line

    def tell(self, what: str, line: Line, description: str) -> None:
        """An event quotes its own line alone, so that forgetting the line leaves no copy."""
        data = {"task_id": self.task_id, "record_id": line.id, "description": description}
        self.core.events.record(
            f"task.{what}", data, source="cortex", at=self.at, thread_id=self.thread_id
        )

    def open_session(self, order: int) -> Line:
        self.session_id = new_id(self.at)
        return self.put(self.session_id, session=Session(thread_id=self.thread_id, order=order))

    def put_step(self, step: Step, line_id: str) -> None:
        line = self.put(line_id, step=step)
        language = self.core.language_for(step.description)
        self.tell("step_updated", line, step_line(step, language))

    def add_finding(self, text: str, line_id: str | None = None) -> None:
        label = say(self.core.language_for(text), "Found", "발견")
        self.tell("finding_added", self.put(line_id, finding=text), f"{label}: {short(text)}")

    def add_note(self, text: str, line_id: str | None = None) -> None:
        label = say(self.core.language_for(text), "Note", "메모")
        self.tell("note_added", self.put(line_id, note=text), f"{label}: {short(text)}")

    def add_files(self, read: Sequence[str], modified: Sequence[str]) -> None:
        """Only those that the task does not list yet."""
        lines = [line for line in self.log.all() if line.round == self.round]
        for field, paths in (("files_read", read), ("files_modified", modified)):
            known = {path for line in lines for path in getattr(line, field) or ()}
            if new := tuple(path for path in dict.fromkeys(paths) if path not in known):
                self.put(None, **{field: new})

    def add_decision(
        self, decision: str, rationale: str, alternatives: Sequence[Alternative], impact: str
    ) -> TaskDecision:
        numbers = (line.decision.number for line in self.log.all() if line.decision)
        fields = {"number": max(numbers, default=0) + 1, "alternatives": list(alternatives)}
        choice = validated(Choice, {**fields, "impact": impact}, "decision")
        record = self.decisions.log(
            title_for(decision),
            decision,
            rationale,
            alternatives=[alternative.text for alternative in choice.alternatives],
            date=self.at,
            thread_id=self.thread_id,
            task_id=self.task_id,
        ).record
        line = self.log.get(record.id) or self.put(record.id, decision=choice)
        return TaskDecision(record, line.decision or choice)

    def add_dialogue(
        self, dialogue: Dialogue, line_id: str | None = None, sources: Sequence[str] = ()
    ) -> Line:
        line = self.put(line_id, dialogue=dialogue, sources=tuple(sources) or None)
        self.tell("dialogue_saved", line, short(dialogue.summary))
        return line

    def add_handoff(
        self, handoff: Handoff, line_id: str | None = None, sources: Sequence[str] = ()
    ) -> None:
        line = self.put(line_id, handoff=handoff, sources=tuple(sources) or None)
        said = f"{handoff.from_agent} → {handoff.to_agent}: {handoff.context}"
        self.tell("handoff_written", line, short(said))

    def save(self, state: State) -> Task:
        """Store the task's state, move its last activity on, and write its note."""
        before = self.log.get(head_id(self.log.path))
        at = self.at
        if before and not state.imported:
            self.at = max(at, before.timestamp + _TICK)
        self.put(head_id(self.log.path), state=state)
        self.at = at
        return self.show()

    def show(self) -> Task:
        """Bring the note up to date with the log."""
        task = task_of(self.log.all(), self.log.problems)
        assert task, "a task's state is saved before its note is written"
        write_note(self.core, self.decisions, task)
        return task


def changed(state: State, **changes: Any) -> State:
    return State.model_validate({**state.model_dump(), "imported": None, **changes})
