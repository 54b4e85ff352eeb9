"""The task workflow as nodes: look for unfinished work, resume or begin, and end the session."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, dropwhile
from typing import Any, Literal

from langchain_core.messages import convert_to_messages
from langchain_core.runnables import ensure_config
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import interrupt
from typing_extensions import TypedDict

from brain_graph.kinds.tasks.task import (
    EndReason,
    Task,
    agent_name,
    as_texts,
    clean_id,
    of_thread,
    same_agent,
)
from brain_graph.kinds.tasks.tasks import Tasks
from brain_graph.language.fields import choose
from brain_graph.language.languages import say
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.small_talk import is_small_talk
from brain_graph.llm.runs import thread_of
from brain_graph.services import Services
from brain_graph.vault.akashic.messages import is_from_user, typed_by_user
from brain_graph.vault.akashic.off_record import on_the_record
from brain_graph.vault.names import slug

Resume = Literal["ask", "auto", "never"]
Update = dict[str, Any]

_YES = {"yes", "y", "true", "ok", "resume", "continue", "네", "예", "응", "계속"}
_NO = {"no", "n", "false", "new", "afresh", "아니", "아니요", "아니오", "새로"}
_OFFERED = 5
_PERSONAL = re.compile(r"@|://|\d\D*\d\D*\d")


class TaskKeys(TypedDict, total=False):
    # Input: the task to work on, if the caller knows it.
    task_id: str | None
    # Output: `task_id`, `status`, `summary`, and after the start a `briefing` for the prompt.
    task: dict[str, Any]


class TaskState(MessagesState, TaskKeys, total=False):
    """The state that the nodes need. A graph's own state can extend it."""


@dataclass(frozen=True)
class TaskNodes:
    """Graph nodes that begin or resume one agent's task, and end it. See `Brain.task_nodes`.

    Example:
        >>> nodes = brain.task_nodes("coder", task_id="login", steps=["Write it"])
        >>> graph = StateGraph(nodes.State).add_node("work", lambda state: {})
        >>> _ = nodes.around(graph, "work")
        >>> graph.compile().invoke({"messages": []})["task"]["status"]
        'paused'
    """

    services: Callable[[], Services]
    agent: str
    task_id: str | None = None
    steps: Sequence[str] = ()
    resume: Resume = "ask"
    hand_to: str | None = None
    # Not for a hand-built graph, whose own nodes count on having a task.
    skips_small_talk: bool = False

    State = TaskState

    def __post_init__(self) -> None:
        agent_name(self.agent)
        object.__setattr__(self, "resume", choose(self.resume, Resume, "resume"))

    def around(
        self,
        graph: StateGraph[Any, Any, Any, Any],
        first: str,
        last: str | None = None,
        *,
        after: str | None = START,
        then: str | None = END,
    ) -> tuple[str, str]:
        """Add the three nodes around a graph's own, and return the first and last one's names.

        Args:
            first: The node in which the agent's work begins.
            last: The node in which it ends; by default `first`.
            after: The node that leads to ours, as `then` follows them. None adds no edge.
        """
        look, start, end = (f"{slug(self.agent)}_{name}" for name in ("look", "start", "end"))
        for name, node in ((look, self.look), (start, self.start), (end, self.end)):
            graph.add_node(name, node, input_schema=TaskState)
        edges = ((after, look), (look, start), (start, first), (last or first, end), (end, then))
        for source, target in edges:
            if source and target:
                graph.add_edge(source, target)
        return look, end

    def look(self, state: TaskState) -> Update:
        """Find unfinished work. A node of its own, so an answer is to the question that was put."""
        tasks, config = self.services().tasks, ensure_config()
        given = state.get("task_id") or config.get("configurable", {}).get("task_id")
        named = clean_id(wanted) if (wanted := given or self.task_id) else None
        carried = (state.get("task") or {}).get("task_id")
        held = tasks.get(carried) if carried and named in (None, carried) else None
        if held and (named or not held.is_finished):
            return {"task": {"task_id": held.task_id, "offered": [], "is_carried": True}}
        if not named and self._is_chat(state):
            own = of_thread(tasks.unfinished(), thread_of(config))
            if own and not own.waiting_for:
                return {"task": {"task_id": own.task_id, "offered": [], "is_carried": True}}
        found = [tasks.get(named)] if named else self._candidates(tasks)
        offered = [task.task_id for task in found if task and not task.is_finished]
        return {"task": {"task_id": named, "offered": offered, "is_carried": False}}

    def start(self, state: TaskState) -> Update:
        """Resume what `look` found, if that is wanted, or else begin afresh."""
        services, found = self.services(), state["task"]
        tasks, thread_id = services.tasks, thread_of(ensure_config())
        chosen = found["task_id"] if found["is_carried"] else self._choose(found["offered"])
        before = tasks.get(chosen) if chosen else None
        if before and before.is_finished:
            return self._told(before, resumed=False)
        if not (chosen or found["task_id"]) and self._is_chat(state):
            return {"task": {"task_id": None, "status": None, "resumed": False}}
        with services.core.vault.transaction():
            task_id = chosen or found["task_id"] or _new_id(tasks, state, self.agent)
            declined = not chosen and task_id in found["offered"]
            begun = tasks.begin(
                task_id, self.agent, self.steps, afresh=declined, thread_id=thread_id
            )
            task = begun.task
            if begun.found and begun.found.waits_for(self.agent):
                left = {step.description for step in task.steps_left}
                own = [step for step in as_texts(self.steps) if step not in left]
                task = tasks.update(task_id, add_steps=own, thread_id=thread_id)
        return self._told(task, resumed=bool(begun.found))

    def end(self, state: TaskState) -> Update:
        """End the session, unless the agent has: all steps done completes or hands over."""
        tasks, config = self.services().tasks, ensure_config()
        task, thread_id = self._task(state), thread_of(config)
        report = {key: value for key, value in state["task"].items() if key != "briefing"}
        session = task.session_for(thread_id)
        if not task.is_finished and session and session.is_open:
            handoff = task.handoff_line()
            has_written = bool(handoff and handoff.session_id == session.session_id)
            reason = "handoff" if has_written else self._reason(task)
            ending = tasks.end(
                reason,
                hand_to=self.hand_to if reason == "handoff" and not has_written else None,
                messages=self._storable_turn(state, thread_id or ""),
                task_id=task.task_id,
                thread_id=thread_id,
                config=config,
            )
            task, report["usage"] = ending.task, ending.usage
        return {"task": {**report, "status": task.status, "summary": tasks.describe(task)}}

    def briefing(self, state: TaskState) -> str:
        """Describe the task as it stands now, for a prompt."""
        return self.services().briefings.block(self._task(state))

    def _storable_turn(self, state: TaskState, thread_id: str) -> list[dict[str, Any]]:
        """The latest turn, without what it repeats of an earlier one that is not stored."""
        core = self.services().core
        turn, whole = (
            core.conversations.storable(messages, thread_id, core.clock.now())
            for messages in (_latest_turn(state), convert_to_messages(state.get("messages") or []))
        )
        return [said._asdict() for said in whole[-len(turn) :]] if turn else []

    def _is_chat(self, state: TaskState) -> bool:
        request = _request(state)
        return self.skips_small_talk and bool(request) and is_small_talk(request)

    def _task(self, state: TaskState) -> Task:
        return self.services().tasks.require(state["task"]["task_id"])

    def _told(self, task: Task, *, resumed: bool) -> Update:
        services = self.services()
        report = {
            "task_id": task.task_id,
            "status": task.status,
            "resumed": resumed,
            "summary": services.tasks.describe(task),
            "briefing": services.briefings.block(task),
        }
        return {"task": report}

    def _reason(self, task: Task) -> EndReason:
        if task.steps_left:
            return "paused"
        if self.hand_to:
            return "handoff"
        # With no plan, nothing shows that the work is done.
        return "completed" if task.steps else "paused"

    def _candidates(self, tasks: Tasks) -> list[Task]:
        """The thread's task, those handed to this agent, its own, then other agents'."""
        free = [t for t in tasks.unfinished() if t.waits_for(self.agent) or not t.waiting_for]
        own = of_thread(free, thread_of(ensure_config()))

        def distance(task: Task) -> tuple[bool, ...]:
            return (task is not own, not task.waiting_for, not same_agent(task.agent, self.agent))

        ranked = sorted(free, key=distance)
        is_guess = len(ranked) > 1 and all(distance(ranked[0]))
        return [] if is_guess and self.resume == "auto" else ranked[:_OFFERED]

    def _choose(self, offered: list[str]) -> str | None:
        if not offered or self.resume == "never":
            return None
        if self.resume == "auto":
            return offered[0]
        services = self.services()
        summaries = {
            task_id: services.tasks.describe(services.tasks.require(task_id)) for task_id in offered
        }
        summary = summaries[offered[0]]
        ask = say(services.core.language_for(summary), "Resume it?", "이어서 할까요?")
        question = {"question": f"{summary} {ask}", "task_id": offered[0], "tasks": summaries}
        while True:
            answer = interrupt(question)
            answer = answer.get("resume") if isinstance(answer, Mapping) else answer
            word = str(answer).strip().lower().rstrip(".!")
            if isinstance(answer, str) and answer.strip() in offered:
                return answer.strip()
            if word in _YES or word in _NO:
                return offered[0] if word in _YES else None
            question = {**question, "error": "Answer yes, no, or the id of one of the tasks"}


def _latest_turn(state: TaskState) -> list[Any]:
    messages = convert_to_messages(state.get("messages") or [])
    asked = [place for place, message in enumerate(messages) if is_from_user(message)]
    return messages[asked[-1] :] if asked else messages


def _request(state: TaskState) -> str:
    """What the user asked for, as far as it may be stored."""
    return on_the_record(next(map(typed_by_user, _latest_turn(state)), ""))[0]


def _new_id(tasks: Tasks, state: TaskState, agent: str) -> str:
    """Named after the request, and numbered if that name is taken."""
    # A redacting middleware may not have run yet, and a name cannot be redacted afterwards.
    words = [
        word for word in mask_secrets(_request(state)[:1000]).split() if not _PERSONAL.search(word)
    ]
    name = slug(" ".join(dropwhile(is_small_talk, words)) or agent)
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(name for name in names if not tasks.get(name))
