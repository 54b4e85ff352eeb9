"""The extraction graph: plan, read batch after batch, fall back, and report."""

import operator
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Protocol

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer, Overwrite

from brain_graph.workflows.extraction.cursor import Ref
from brain_graph.workflows.extraction.report import Extracted, Request, Step, report_of

# Each batch is a step, and a backlog has many.
_MAX_STEPS = 1_000_000


class Steps(Protocol):
    """What the nodes call. `Extractor` is one."""

    def plan(self, scope: str) -> list[list[Ref]]: ...

    def read(self, refs: Sequence[Ref], scope: str, config: RunnableConfig | None) -> Step: ...

    def fall_back(self, scope: str) -> Step: ...

    def should_stop(self) -> bool: ...


class State(Extracted, total=False):
    scope: str
    # Ids alone, so that a checkpoint holds no message that is forgotten later.
    batches: list[list[Ref]]
    steps: Annotated[list[Step], operator.add]


def build_graph(
    get_extractor: Callable[[], Steps], checkpointer: Checkpointer = None
) -> CompiledStateGraph[State, None, Request, Extracted]:
    """Does no I/O: the nodes call `get_extractor` as they run."""

    def plan(state: Request) -> dict[str, Any]:
        # A checkpointed thread still holds the steps of its last run.
        batches = get_extractor().plan(state.scope)
        return {"scope": state.scope, "batches": batches, "steps": Overwrite([])}

    def read_batch(state: State, config: RunnableConfig) -> dict[str, Any]:
        extractor, refs = get_extractor(), state["batches"][len(state["steps"])]
        if extractor.should_stop():
            return {"steps": [Step(stops=True)]}
        return {"steps": [extractor.read(refs, state["scope"], config)]}

    def fall_back(state: State) -> dict[str, Any]:
        return {"steps": [get_extractor().fall_back(state["scope"])]}

    def report(state: State) -> Extracted:
        return report_of(state["steps"], sum(map(len, state["batches"])))

    graph = StateGraph(State, input_schema=Request, output_schema=Extracted)
    for node in (plan, read_batch, fall_back, report):
        graph.add_node(node.__name__, node)
    graph.add_edge(START, "plan")
    for name in ("plan", "read_batch"):
        graph.add_conditional_edges(name, _next, ["read_batch", "fall_back"])
    graph.add_edge("fall_back", "report")
    graph.add_edge("report", END)
    return graph.compile(checkpointer, name="extraction").with_config(recursion_limit=_MAX_STEPS)


def _next(state: State) -> str:
    steps = state["steps"]
    is_over = len(steps) == len(state["batches"]) or any(s.get("stops") for s in steps[-1:])
    return "fall_back" if is_over else "read_batch"
