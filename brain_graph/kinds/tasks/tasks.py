"""Task memory: every method that the tools, the workflow and the command call.

Without a `task_id`, a method takes the thread's task, else the only active one.
"""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.tasks import feature, importing, sessions
from brain_graph.kinds.tasks.belief import Belief, Beliefs
from brain_graph.kinds.tasks.ending import (
    Draft,
    Ending,
    Recap,
    end_session,
    session_messages,
    sum_up,
)
from brain_graph.kinds.tasks.logs import TaskLogs, of_thread
from brain_graph.kinds.tasks.models import (
    Alternative,
    Dialogue,
    EndReason,
    Handoff,
    as_texts,
    validated,
)
from brain_graph.kinds.tasks.notes import describe
from brain_graph.kinds.tasks.task import Task, TaskDecision
from brain_graph.kinds.tasks.writer import Plan, changed
from brain_graph.language.fields import choose
from brain_graph.language.secrets import mask_secrets
from brain_graph.limits import check_limits, require_text
from brain_graph.llm.model import Model
from brain_graph.vault.akashic.messages import MessageLike
from brain_graph.vault.record_log import LogLine

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

Fields = Mapping[str, Any]


class Tasks:
    """Keeps agents' plans, progress and handoffs, so that work can resume. This is `brain.tasks`.

    Where `task_id` is optional, it defaults to the task under way. `thread_id` is the conversation
    that does the work, and tells apart tasks that are under way at once.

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
        self._decisions = decisions
        self._logs = TaskLogs(core.vault)
        self._beliefs = Beliefs(core)
        self._sessions = sessions.Sessions(core, decisions, self._logs)
        feature.register(core, decisions, self._logs)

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
        return [task for task in self.all() if not task.is_finished]

    def get(self, task_id: str) -> Task | None:
        """Return one task, or None."""
        return self._logs.get(task_id)

    def require(self, task_id: str) -> Task:
        return self._logs.require(task_id)

    def of_thread(self, thread_id: str | None) -> Task | None:
        return of_thread(self.all(), thread_id) if thread_id else None

    def load(self, task_id: str | None = None, *, thread_id: str | None = None) -> Task | None:
        """Return the task named, which must exist; else the unfinished one to resume, if any."""
        return self._logs.choose(task_id, thread_id, unfinished=True)

    def describe(self, task: Task) -> str:
        """Where a task stands, for asking whether to resume it."""
        return describe(self._core, task)

    def begin(
        self,
        task_id: str,
        agent: str,
        steps: Sequence[str] = (),
        *,
        afresh: bool = False,
        thread_id: str | None = None,
    ) -> sessions.Begun:
        """Begin a task, or take up its unfinished work, whose plan then stays as it is.

        Args:
            task_id: A name of your choice.
            agent: Who works on it.
            steps: The plan.
            afresh: Set unfinished work aside instead. It stays in the log and in search.
        """
        check_limits(steps, "steps")
        with self._core.vault.transaction():
            return self._sessions.begin(task_id, agent, as_texts(steps), afresh, thread_id)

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
        with self._sessions.working_on(task_id, thread_id) as (task, writer):
            plan = Plan(writer, task.current_lines, task.state.current_step)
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
        options = [validated(Alternative, given, "alternatives") for given in alternatives]
        with self._sessions.adding_to(task_id, thread_id) as (_, writer):
            return writer.add_decision(
                require_text(decision, "decision"), rationale, options, impact
            )

    def decisions(self, task: Task) -> list[TaskDecision]:
        choices = {line.id: line.decision for line in task.lines if line.decision}
        records = self._decisions.folder.log.many(choices)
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
        with self._sessions.adding_to(task_id, thread_id) as (task, writer):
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
        with self._sessions.adding_to(task_id, thread_id) as (task, writer):
            sessions.require_unfinished(task)
            fields = {
                "from_agent": writer.agent,
                "to_agent": sessions.agent_name(to_agent, "to_agent"),
                "timestamp": writer.at,
                "context": require_text(context, "context"),
                "completed": completed,
                "pending": pending,
                "notes": notes,
                "files_to_check": files_to_check,
            }
            writer.add_handoff(handoff := validated(Handoff, fields, "handoff"))
            return handoff

    def handed_over(
        self, task_id: str | None = None, *, agent: str | None = None, thread_id: str | None = None
    ) -> Task | None:
        """The task that has a handoff to read: with `agent`, one that is addressed to it."""
        return self._logs.handed_over(task_id, agent, thread_id)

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
        task = self._logs.resolve(task_id, thread_id)
        session = task.session_for(thread_id)
        check_limits(summary, "summary")
        given = next(iter(as_texts(summary)), None)
        saved = sessions.dialogue_of(task, session)
        says_nothing_new = saved and given in (None, saved.summary)
        if says_nothing_new and not hand_to and sessions.has_ended(task, session, why):
            return Ending(task, saved, warnings=task.warnings)
        sessions.require_unfinished(task)
        if says_nothing_new:
            recap = None
        elif given:
            recap = Recap(Draft(summary=given))
        else:
            said = session_messages(self._core, session, thread_id, messages)
            recap = sum_up(self._core, self._model, task, session, said, config)
        with self._sessions.working_on(task.task_id, thread_id) as (task, writer):
            return end_session(writer, self._beliefs, task, why, recap, hand_to)

    def import_raven(self, folder: str | os.PathLike[str]) -> importing.RavenReport:
        """Take in a `.raven/state/` folder. What was imported before is passed over."""
        return importing.RavenImport(self._core, self._sessions, self._logs, self._beliefs)(folder)

    def find(self, record_id: str) -> LogLine | None:
        """A change of the belief, a line of a task's log, or a whole task."""
        return self._beliefs.log.get(record_id) or self._logs.find(record_id)
