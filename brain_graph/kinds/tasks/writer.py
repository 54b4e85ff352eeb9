"""Adds lines to one task's log, and changes its plan. Everything here needs a transaction."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from brain_graph.errors import InvalidInputError
from brain_graph.kinds.decisions.decisions import title_for
from brain_graph.kinds.tasks.logs import TaskLogs, head_id
from brain_graph.kinds.tasks.notes import language_of_task, progress, short, step_line, write_note
from brain_graph.kinds.tasks.task import (
    Choice,
    Dialogue,
    Handoff,
    Line,
    Session,
    State,
    Step,
    StepStatus,
    Task,
    TaskDecision,
    clean_id,
    same_agent,
    validated,
)
from brain_graph.language.fields import choose
from brain_graph.language.languages import say
from brain_graph.vault.record_log import new_id

_TICK = timedelta(milliseconds=1)


class Writer:
    """Writes to one task in the name of a thread's session, whether or not that has ended.

    `before` is the task as it was found. `at`, `agent`, `session_id` and `round` are stamped on
    each line.
    """

    def __init__(self, logs: TaskLogs, task_id: str, thread_id: str | None = None) -> None:
        self._logs = logs
        self.core = logs.core
        self.task_id = clean_id(task_id)
        self.thread_id = thread_id
        self.log = logs.log_of(task_id)
        self.before = task = logs.get(task_id)
        self.at = self.core.clock.now()
        speaker = task and (task.session_for(thread_id) or task.head)
        self.agent = speaker.agent if speaker else ""
        self.session_id = speaker.session_id if speaker else None
        self.round = task.head.round if task else 1

    def begin(self, agent: str, steps: Sequence[str], found: Task | None) -> Task:
        """Take up the unfinished work that was `found`, or else begin a new round."""
        self.agent = agent
        self.round += bool(self.before and not found)
        session = (found and self._go_on(found)) or self.open_session()
        state = found.state if found else State(status="active", started_at=self.at)
        plan = Plan(self, found)
        plan.add([] if found and found.steps else steps)
        task = self.save(changed(state, status="active", current_step=plan.current))
        language, who = language_of_task(self.core, task), short(agent)
        if found:
            what, told = "resumed", say(language, f"Resumed by {who}", f"재개 ({who})")
        else:
            what, told = "started", say(language, f"Started by {who}", f"시작 ({who})")
        self.tell(what, session, f"{told}: {progress(task, language)}")
        return task

    def open_session(self) -> Line:
        self.session_id = new_id(self.at)
        session = Session(thread_id=self.thread_id, order=self._next_order())
        return self.put(self.session_id, session=session)

    def _go_on(self, task: Task) -> Line | None:
        """Make the agent's open session in this thread the thread's latest, if it has one."""
        line = task.session_in(self.thread_id)
        if not (line and line.session and line.is_open and line.round == self.round):
            return None
        if not same_agent(line.agent, self.agent) or task.waits_for(self.agent):
            return None
        latest = line.session.model_copy(update={"order": self._next_order()})
        self.log.put(line.updated(session=latest))
        self.session_id = line.session_id
        return line

    def _next_order(self) -> int:
        tasks = self._logs.scan()[0] if self.thread_id else []
        return 1 + max((task.order_in(self.thread_id) for task in tasks), default=0)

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
        """Log an event. It quotes its own line alone, so forgetting the line leaves no copy."""
        data = {"task_id": self.task_id, "record_id": line.id, "description": description}
        self.core.events.record(
            f"task.{what}", data, source="cortex", at=self.at, thread_id=self.thread_id
        )

    def add_finding(self, text: str, line_id: str | None = None) -> None:
        label = say(self.core.language_for(text), "Found", "발견")
        self.tell("finding_added", self.put(line_id, finding=text), f"{label}: {short(text)}")

    def add_note(self, text: str, line_id: str | None = None) -> None:
        label = say(self.core.language_for(text), "Note", "메모")
        self.tell("note_added", self.put(line_id, note=text), f"{label}: {short(text)}")

    def add_files(self, read: Sequence[str], modified: Sequence[str]) -> None:
        """Add the paths that the task does not list yet."""
        lines = [line for line in self.log.all() if line.round == self.round]
        for field, paths in (("files_read", read), ("files_modified", modified)):
            known = {path for line in lines for path in getattr(line, field) or ()}
            if new := tuple(path for path in dict.fromkeys(paths) if path not in known):
                self.put(None, **{field: new})

    def add_decision(
        self, decision: str, rationale: str, alternatives: Sequence[object], impact: str
    ) -> TaskDecision:
        numbers = (line.decision.number for line in self.log.all() if line.decision)
        fields = {"number": max(numbers, default=0) + 1, "alternatives": alternatives}
        choice = validated(Choice, {**fields, "impact": impact}, "decision")
        record = self._logs.decisions.log(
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

    def add_dialogue(self, dialogue: Dialogue, line_id: str | None = None, **origin: Any) -> Line:
        line = self.put(line_id, dialogue=dialogue, **origin)
        self.tell("dialogue_saved", line, short(dialogue.summary))
        return line

    def add_handoff(
        self, fields: dict[str, Any], line_id: str | None = None, sources: Sequence[str] = ()
    ) -> Handoff:
        ours = {"from_agent": self.agent, "timestamp": self.at}
        handoff = validated(Handoff, ours | fields, "handoff")
        line = self.put(line_id, handoff=handoff, sources=tuple(sources) or None)
        said = f"{handoff.from_agent} → {handoff.to_agent}: {handoff.context}"
        self.tell("handoff_written", line, short(said))
        return handoff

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
        task = self._logs.get(self.task_id)
        assert task, "a task's state is saved before its note is written"
        write_note(self.core, self._logs.decisions, task)
        return task


def changed(state: State, **changes: Any) -> State:
    return State.model_validate({**state.model_dump(), "imported": None, **changes})


class Plan:
    """Changes a task's steps, which are numbered from 1. `current` is None when none is left."""

    def __init__(self, writer: Writer, task: Task | None) -> None:
        lines = task.current_lines if task else []
        self.current = task.state.current_step if task else None
        self._writer = writer
        self._steps = {line.step.id: line.step for line in lines if line.step}
        self._line_ids = {line.step.id: line.id for line in lines if line.step}

    def add(self, descriptions: Sequence[str]) -> None:
        first = max(self._steps, default=0) + 1
        for number, description in enumerate(descriptions, first):
            self._steps[number] = Step(id=number, description=description)
            self._line_ids[number] = self._writer.put(step=self._steps[number]).id
        if self.current not in self._steps:
            self.current = next_step(list(self._steps.values()))

    def mark(self, number: int | None, status: str) -> None:
        """Set the status of a step, by default the current one."""
        word: StepStatus = choose(status, StepStatus, "status")
        step = self._step(self.current if number is None else number, "step")
        if step.status != word:
            step = self._steps[step.id] = step.model_copy(update={"status": word})
            line = self._writer.put(self._line_ids[step.id], step=step)
            language = self._writer.core.language_for(step.description)
            self._writer.tell("step_updated", line, step_line(step, language))
        if word == "in_progress":
            self.current = step.id
        elif self.current in (step.id, None):
            self.current = next_step(list(self._steps.values()), step.id)

    def go_to(self, number: int, name: str) -> None:
        self.current = self._step(number, name).id

    def _step(self, number: int | None, name: str) -> Step:
        if number is not None and number in self._steps:
            return self._steps[number]
        if not self._steps:
            raise InvalidInputError("The plan has no steps yet; add some with add_steps")
        if number is None:
            raise InvalidInputError("Every step is completed; name the step whose status changes")
        raise InvalidInputError(
            f"{name} {number} is out of range: the plan has steps 1 to {max(self._steps)}"
        )


def next_step(steps: Sequence[Step], start: int = 1) -> int | None:
    """A step in progress; else the first one left from `start` on; else any that is left."""
    left = (step for step in steps if step.status != "completed")
    best = min(left, key=lambda s: (s.status != "in_progress", s.id < start, s.id), default=None)
    return best.id if best else None
