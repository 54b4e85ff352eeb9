"""`brain.tasks`: the methods that the task tools, the workflow and the command call."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from brain_graph.core import Core
from brain_graph.errors import AmbiguousError, InvalidInputError, NotFoundError, UnreadableFileError
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.tasks.belief import Belief, Beliefs
from brain_graph.kinds.tasks.ending import (
    Draft,
    Ending,
    Recap,
    end_session,
    session_messages,
    sum_up,
)
from brain_graph.kinds.tasks.logs import TaskLogs
from brain_graph.kinds.tasks.notes import describe, short
from brain_graph.kinds.tasks.task import (
    Dialogue,
    EndReason,
    Handoff,
    Task,
    TaskDecision,
    agent_name,
    as_texts,
    of_thread,
    validated,
)
from brain_graph.kinds.tasks.writer import Plan, Writer, changed
from brain_graph.language.fields import choose
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import clip
from brain_graph.limits import check_limits, require_text
from brain_graph.llm.model import Model
from brain_graph.vault.akashic.messages import MessageLike

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

Fields = Mapping[str, Any]

_NAMED_IN_ERRORS = 20


@dataclass(frozen=True)
class Begun:
    """The result of `begin`. `found` is the unfinished work that was taken up, as it was."""

    task: Task
    found: Task | None


class Tasks:
    """Keeps agents' plans, progress and handoffs, so that work can resume. This is `brain.tasks`.

    `thread_id` is the conversation that does the work. Without a `task_id`, a method takes that
    thread's task, else the only active one.

    Example:
        >>> _ = brain.tasks.begin("login", "coder", ["Write it", "Test it"])
        >>> _ = brain.tasks.update(status="completed")
        >>> _ = brain.tasks.end("handoff", summary="It is written.", hand_to="tester")
        >>> brain.tasks.read_handoff(agent="tester").from_agent
        'coder'
    """

    def __init__(self, core: Core, model: Model, decisions: Decisions) -> None:
        self._core = core
        self._model = model
        self._logs = TaskLogs(core, decisions)
        self._beliefs = Beliefs(core)
        core.features.register(self._logs.feature())

    def belief(self) -> Belief:
        """Return what the agents believe about the project, its code and the current focus."""
        return self._beliefs.load()

    @property
    def belief_warnings(self) -> list[str]:
        """The lines of the belief's log that could not be read."""
        return self._beliefs.log.problems

    def update_belief(
        self,
        *,
        project: Fields | None = None,
        codebase: Fields | None = None,
        current_focus: Fields | None = None,
        thread_id: str | None = None,
    ) -> Belief:
        """Change the fields given for each section of the belief. An empty text or list clears."""
        sections = {"project": project, "codebase": codebase, "current_focus": current_focus}
        own = self.of_thread(thread_id)
        return self._beliefs.update(sections, own.task_id if own else None, thread_id)

    def all(self) -> list[Task]:
        """List the tasks, the latest first. An unreadable log is left out, with a warning."""
        return self._logs.scan()[0]

    def unfinished(self) -> list[Task]:
        """List the tasks that can be resumed, the latest first."""
        return [task for task in self.all() if not task.is_finished]

    def get(self, task_id: str) -> Task | None:
        """Return one task, or None."""
        return self._logs.get(task_id)

    def require(self, task_id: str) -> Task:
        """Return one task, or raise `NotFoundError`."""
        if task := self.get(task_id):
            return task
        known = f" Unfinished tasks: {_names(left)}." if (left := self.unfinished()) else ""
        raise NotFoundError(
            f"There is no task {clip(task_id, 50)!r}.{known} brain_working_init begins one"
        )

    def of_thread(self, thread_id: str | None) -> Task | None:
        """Return the task that a thread took up last, or None."""
        return of_thread(self.all(), thread_id) if thread_id else None

    def load(self, task_id: str | None = None, *, thread_id: str | None = None) -> Task | None:
        """Return the task named, which must exist; else the unfinished one to resume, if any."""
        return self._choose(task_id, thread_id, unfinished=True)

    def describe(self, task: Task) -> str:
        """Say where a task stands, for asking whether to resume it."""
        return describe(self._core, task)

    def begin(
        self,
        task_id: str,
        agent: str,
        steps: Sequence[str] = (),
        *,
        afresh: bool = False,
        thread_id: str | None = None,
    ) -> Begun:
        """Begin a task, or take up its unfinished work, whose plan then stays as it is.

        Args:
            task_id: A name of your choice.
            agent: Who works on it.
            steps: The plan.
            afresh: Set unfinished work aside instead. It stays in the log and in search.
        """
        check_limits(steps, "steps")
        with self._core.vault.transaction():
            writer = Writer(self._logs, task_id, thread_id)
            is_kept = writer.before and not writer.before.is_finished and not afresh
            found = writer.before if is_kept else None
            return Begun(writer.begin(agent_name(agent), as_texts(steps), found), found)

    def update(
        self,
        task_id: str | None = None,
        *,
        step: int | None = None,
        status: str | None = None,
        current_step: int | None = None,
        add_steps: Sequence[str] = (),
        files_read: Sequence[str] = (),
        files_modified: Sequence[str] = (),
        key_findings: Sequence[str] = (),
        notes: Sequence[str] = (),
        thread_id: str | None = None,
    ) -> Task:
        """Record progress. The lists are added to what the task holds.

        Args:
            step: The number of the step that `status` is for; by default the current one.
            status: "pending", "in_progress" or "completed".
            current_step: The number of the step to go on with.
            add_steps: More steps for the end of the plan.
        """
        check_limits([add_steps, files_read, files_modified, key_findings, notes], "update")
        with self._working_on(task_id, thread_id) as (task, writer):
            plan = Plan(writer, task)
            plan.add(as_texts(add_steps))
            if status:
                plan.mark(step, status)
            elif step is not None:
                plan.go_to(step, "step")
            if current_step is not None:
                plan.go_to(current_step, "current_step")
            writer.add_files(as_texts(files_read), as_texts(files_modified))
            for finding in dict.fromkeys(map(mask_secrets, as_texts(key_findings))):
                if finding not in task.key_findings:
                    writer.add_finding(finding)
            for note in as_texts(notes):
                writer.add_note(note)
            return writer.save(changed(task.state, status="active", current_step=plan.current))

    def log_decision(
        self,
        decision: str,
        rationale: str,
        *,
        alternatives: Sequence[Fields | str] = (),
        impact: str = "medium",
        task_id: str | None = None,
        thread_id: str | None = None,
    ) -> TaskDecision:
        """Record a decision and its `rationale`, numbered from 1 within the task.

        Args:
            alternatives: What else was considered.
            impact: "low", "medium" or "high".
        """
        with self._adding_to(task_id, thread_id) as (_, writer):
            return writer.add_decision(
                require_text(decision, "decision"), rationale, alternatives, impact
            )

    def decisions(self, task: Task) -> list[TaskDecision]:
        """List the decisions that were logged in a task."""
        choices = {line.id: line.decision for line in task.lines if line.decision}
        records = self._logs.decisions.folder.log.many(choices)
        return [TaskDecision(record, choices[record.id]) for record in records]

    def save_dialogue(
        self,
        summary: str,
        *,
        key_exchanges: Sequence[Fields] = (),
        outcomes: Sequence[str] = (),
        task_id: str | None = None,
        thread_id: str | None = None,
    ) -> Dialogue:
        """Store a summary of this session's conversation.

        Args:
            key_exchanges: Dicts of what the `user` said and the `agent` answered.
            outcomes: What came of it.
        """
        with self._adding_to(task_id, thread_id) as (task, writer):
            session = task.session_for(thread_id)
            fields = {
                "session_id": writer.session_id,
                "started_at": session.timestamp if session else writer.at,
                "ended_at": writer.at,
                "summary": require_text(summary, "summary"),
                "key_exchanges": key_exchanges,
                "outcomes": outcomes,
            }
            writer.add_dialogue(dialogue := validated(Dialogue, fields, "dialogue"))
            return dialogue

    def write_handoff(
        self,
        to_agent: str,
        context: str,
        *,
        completed: Sequence[str] = (),
        pending: Sequence[str] = (),
        notes: str = "",
        files_to_check: Sequence[str] = (),
        task_id: str | None = None,
        thread_id: str | None = None,
    ) -> Handoff:
        """Leave a handoff for `to_agent`.

        Args:
            context: What the next agent needs to know first; `notes` has the rest.
            completed: What is done, as `pending` is what is not.
            files_to_check: The paths to read first.
        """
        with self._adding_to(task_id, thread_id) as (task, writer):
            require_unfinished(task)
            fields = {
                "to_agent": agent_name(to_agent, "to_agent"),
                "context": require_text(context, "context"),
                "completed": completed,
                "pending": pending,
                "notes": notes,
                "files_to_check": files_to_check,
            }
            return writer.add_handoff(fields)

    def handed_over(
        self, task_id: str | None = None, *, agent: str | None = None, thread_id: str | None = None
    ) -> Task | None:
        """Return the task that has a handoff to read: with `agent`, one addressed to it."""
        if agent and not task_id:
            handed = [task for task in self.all() if task.handoff_line(agent)]
            waiting = [task for task in handed if task.waits_for(agent)]
            return of_thread(handed, thread_id) or _only_one(waiting or handed)
        task = self.load(task_id, thread_id=thread_id)
        return task if task and task.handoff_line(agent) else None

    def read_handoff(
        self, task_id: str | None = None, *, agent: str | None = None, thread_id: str | None = None
    ) -> Handoff | None:
        """Return a task's latest handoff, or None. With `agent`, one that is addressed to it."""
        task = self.handed_over(task_id, agent=agent, thread_id=thread_id)
        line = task.handoff_line(agent) if task else None
        return line.handoff if line else None

    def end(
        self,
        reason: str,
        *,
        summary: str | None = None,
        hand_to: str | None = None,
        messages: Sequence[MessageLike] | None = None,
        task_id: str | None = None,
        thread_id: str | None = None,
        config: "RunnableConfig | None" = None,
    ) -> Ending:
        """End a session. Its state, summary, learned beliefs and handoff are saved all or none.

        Args:
            reason: "completed", "paused" or "handoff".
            summary: Without it, one is written from `messages`.
            hand_to: The agent for whom a handoff is written from the summary and the plan.
            messages: By default the thread's captured ones.
            config: The run's config, for the model call that writes the summary.
        """
        why: EndReason = choose(reason, EndReason, "reason")
        if hand_to and why != "handoff":
            raise InvalidInputError("hand_to needs the reason handoff")
        task = self._resolve(task_id, thread_id)
        session = task.session_for(thread_id)
        check_limits(summary, "summary")
        given = next(iter(as_texts(summary)), None)
        own = [d for d in task.dialogues if session and d.session_id == session.session_id]
        saved = own[-1] if own else None
        says_nothing_new = saved and given in (None, saved.summary)
        has_ended = session and session.session and session.session.reason == task.status == why
        if says_nothing_new and has_ended and not hand_to:
            return Ending(task, saved, warnings=task.warnings)
        require_unfinished(task)
        if says_nothing_new:
            recap = None
        elif given:
            recap = Recap(Draft(summary=given))
        else:
            said = session_messages(self._core, session, thread_id, messages)
            recap = sum_up(self._core, self._model, task, session, said, config)
        with self._working_on(task.task_id, thread_id) as (task, writer):
            return end_session(writer, self._beliefs, task, why, recap, hand_to)

    def _choose(
        self, task_id: str | None, thread_id: str | None, *, unfinished: bool = False
    ) -> Task | None:
        """The task named, else the thread's, else the only active one."""
        if task_id and str(task_id).strip():
            return self.require(task_id)
        tasks, unreadable = self._logs.scan()
        own = of_thread(tasks, thread_id)
        if own and not (unfinished and own.is_finished):
            return own
        if unreadable:
            # The task that is meant may be the one that cannot be read.
            raise UnreadableFileError(f"{unreadable[0]}. For another task, give its task_id")
        left = [task for task in tasks if not task.is_finished]
        return _only_one([task for task in left if task.status == "active"] or left)

    def _resolve(self, task_id: str | None, thread_id: str | None) -> Task:
        if task := self._choose(task_id, thread_id):
            return task
        raise NotFoundError("No task is active. brain_working_init begins one")

    @contextmanager
    def _working_on(self, task_id: str | None, thread: str | None) -> Iterator[tuple[Task, Writer]]:
        """A transaction on an unfinished task. Work after a session's end opens the next one."""
        with self._core.vault.transaction():
            task = require_unfinished(self._resolve(task_id, thread))
            writer, session = Writer(self._logs, task.task_id, thread), task.session_for(thread)
            if not (session and session.is_open):
                # A new thread that goes on after a handoff is the agent whom it names.
                if task.waiting_for and not task.session_in(thread):
                    writer.agent = task.waiting_for
                writer.open_session()
            yield task, writer

    @contextmanager
    def _adding_to(self, task_id: str | None, thread: str | None) -> Iterator[tuple[Task, Writer]]:
        """A transaction that adds to a task's history, and leaves its status as it is."""
        with self._core.vault.transaction():
            task = self._resolve(task_id, thread)
            yield task, (writer := Writer(self._logs, task.task_id, thread))
            writer.save(changed(task.state))


def require_unfinished(task: Task) -> Task:
    if task.is_finished:
        raise InvalidInputError(
            f"The task {short(task.task_id)!r} is {task.status} and has no working state."
            " Begin it again with brain_working_init, or give another task_id"
        )
    return task


def _only_one(tasks: Sequence[Task]) -> Task | None:
    if len(tasks) > 1:
        raise AmbiguousError(
            f"Several tasks are unfinished; give one as task_id: {_names(tasks)}",
            candidates=[task.task_id for task in tasks],
        )
    return tasks[0] if tasks else None


def _names(tasks: Sequence[Task]) -> str:
    return ", ".join(repr(clip(task.task_id, 50)) for task in tasks[:_NAMED_IN_ERRORS])
