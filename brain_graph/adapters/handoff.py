"""The `handoff` graph: a coder records its work and hands over; a tester plans the checks.

Nothing but the task's id passes between the two. The tester knows what the vault tells it.
"""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer
from pydantic import BaseModel, Field

from brain_graph.adapters.task_nodes import TaskNodes, TaskState, Update
from brain_graph.adapters.tools.results import plain
from brain_graph.kinds.tasks.notes import language_of_task, short
from brain_graph.kinds.tasks.task import Task, as_texts
from brain_graph.language.languages import say
from brain_graph.llm.answers import Usage, combine
from brain_graph.llm.runs import thread_of
from brain_graph.services import Services

_TESTER_STEP = "List the checks to run"
_MOST_CHECKS = 20


class Request(BaseModel):
    task_id: str = Field("handoff-example", description="Any text that names the task")
    steps: list[str] = Field(
        ["Add the login form", "Lock an account after five failed logins"],
        description="The steps that the coder has done",
    )
    files: list[str] = Field([], description="The files that the coder changed")
    decision: str = Field("", description="A choice that the coder made")
    rationale: str = Field("", description="Why")
    notes: str = Field("", description="What the tester should watch out for")


class Result(BaseModel):
    status: str = Field("", description="How the task stands at the end")
    handoff: dict[str, Any] | None = Field(None, description="What the coder left for the tester")
    briefing: str = Field("", description="What the tester was told, all of it from the vault")
    checks: list[str] = Field([], description="What the tester would check. None of it is run")
    usage: Usage | None = Field(None, description="Whether a model took part, and its cost")


class State(TaskState, total=False):
    steps: list[str]
    files: list[str]
    decision: str
    rationale: str
    notes: str
    status: str
    handoff: dict[str, Any] | None
    briefing: str
    checks: list[str]
    usage: Usage | None


class Checks(BaseModel):
    checks: list[str]


def build_graph(
    services: Callable[[], Services], checkpointer: Checkpointer = None
) -> CompiledStateGraph[Any, Any, Any, Any]:
    coder = TaskNodes(services, "coder", resume="auto")
    tester = TaskNodes(services, "tester", resume="auto", steps=[_TESTER_STEP])

    def take_request(request: Request) -> Update:
        return {**request.model_dump(), "task": {}}

    def code(state: State, config: RunnableConfig) -> Update:
        _record_work(services(), state, thread_of(config))
        return {}

    def hand_over(state: State, config: RunnableConfig) -> Update:
        task_id, thread_id = state["task"]["task_id"], thread_of(config)
        ending = services().tasks.end(
            "handoff", hand_to="tester", task_id=task_id, thread_id=thread_id, config=config
        )
        return {"handoff": plain(ending.task.handoff), "usage": ending.usage}

    def test(state: State, config: RunnableConfig) -> Update:
        return _plan_checks(services(), state, config)

    def report(state: State) -> Update:
        usages = filter(None, (state.get("usage"), state["task"].get("usage")))
        return {"status": state["task"]["status"], "usage": combine(usages)}

    graph = StateGraph(State, input_schema=Request, output_schema=Result)
    nodes: dict[str, Callable[..., Update]] = {
        "take_request": take_request,
        "coder_look": coder.look,
        "coder_start": coder.start,
        "code": code,
        "hand_over": hand_over,
        "tester_look": tester.look,
        "tester_start": tester.start,
        "test": test,
        "tester_end": tester.end,
        "report": report,
    }
    graph.add_sequence(list(nodes.items()))
    graph.add_edge(START, "take_request")
    graph.add_edge("report", END)
    return graph.compile(checkpointer, name="handoff")


def _record_work(services: Services, state: State, thread_id: str | None) -> None:
    """Only the steps that the request names are completed, should the task have others."""
    tasks, task_id, done = services.tasks, state["task"]["task_id"], as_texts(state["steps"])
    with services.core.vault.transaction():
        planned = {step.description for step in tasks.require(task_id).steps}
        task = tasks.update(
            task_id,
            add_steps=[step for step in done if step not in planned],
            files_modified=state["files"],
            notes=[state["notes"]],
            thread_id=thread_id,
        )
        for step in task.steps_left:
            if step.description in done:
                tasks.update(task_id, step=step.id, status="completed", thread_id=thread_id)
        if state["decision"].strip():
            tasks.log_decision(
                state["decision"], state["rationale"], task_id=task_id, thread_id=thread_id
            )


def _plan_checks(services: Services, state: State, config: RunnableConfig) -> Update:
    tasks, briefing = services.tasks, state["task"]["briefing"]
    task = tasks.require(state["task"]["task_id"])
    answer = services.model.ask(
        "handoff-tester",
        {"task": services.briefings.overview(task)},
        Checks,
        lambda: _quoted_checks(services, task),
        config=config,
        check=_usable,
    )
    own = next(step.id for step in task.steps_left if step.description == _TESTER_STEP)
    checks, thread_id = answer.value.checks, thread_of(config)
    tasks.update(task.task_id, step=own, status="completed", notes=checks, thread_id=thread_id)
    usage = combine(filter(None, (state.get("usage"), answer.usage)))
    return {"briefing": briefing, "checks": checks, "usage": usage}


def _quoted_checks(services: Services, task: Task) -> Checks:
    """One for each step that was done and each decision."""
    label = say(language_of_task(services.core, task), "Check", "확인")
    done = task.handoff.completed if task.handoff else []
    decided = [decision.record.decision for decision in services.tasks.decisions(task)]
    return Checks(checks=[f"{label}: {short(text)}" for text in done + decided][:_MOST_CHECKS])


def _usable(reply: Checks) -> Checks:
    if not (checks := as_texts(reply.checks)):
        raise ValueError("checks must not be empty")
    return Checks(checks=[short(check) for check in checks[:_MOST_CHECKS]])
