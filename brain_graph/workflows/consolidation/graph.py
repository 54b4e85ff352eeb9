"""The consolidation graph: extract, plan, then days, then weeks and months."""

import operator
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer, Overwrite, Send
from typing_extensions import TypedDict

from brain_graph.workflows.consolidation.background import Unattended
from brain_graph.workflows.consolidation.report import Outcome, Report, Request, report_of
from brain_graph.workflows.consolidation.summarizer import Plan, period_of

if TYPE_CHECKING:
    from brain_graph.workflows.consolidation.consolidator import Consolidator

MAX_CONCURRENCY = 4


class State(Report, total=False):
    thread_id: str | None
    plan: Plan
    outcomes: Annotated[list[Outcome], operator.add]


class Job(TypedDict):
    period: str


def build_graph(
    get_consolidator: Callable[[], "Consolidator"], checkpointer: Checkpointer = None
) -> CompiledStateGraph[State, None, Request, Report]:
    """Compile the graph. This does no I/O: the nodes call `get_consolidator` as they run."""

    def extract(state: Request, config: RunnableConfig) -> dict[str, Any]:
        # First, since what it finds belongs in the summaries.
        is_asked = state.scope != "working" and not _unattended(config)
        found = [get_consolidator().extract(state.scope, config)] if is_asked else []
        # A checkpointed thread still holds the outcomes of its last run.
        return {"scope": state.scope, "thread_id": state.thread_id, "outcomes": Overwrite(found)}

    def plan(state: State, config: RunnableConfig) -> dict[str, Any]:
        run = _unattended(config)
        return {"plan": run.plan if run else get_consolidator().summarizer.plan(state["scope"])}

    def refresh_working(state: State, config: RunnableConfig) -> dict[str, Any]:
        return {"outcomes": get_consolidator().snapshots.update(state.get("thread_id"), config)}

    def summarize(state: Job, config: RunnableConfig) -> dict[str, Any]:
        update = partial(get_consolidator().summarizer.update, period_of(state["period"]), config)
        run = _unattended(config)
        return {"outcomes": [run.attempt(state["period"], update) if run else update()]}

    def report(state: State, config: RunnableConfig) -> Report:
        if state["scope"] != "working" and not _unattended(config):
            get_consolidator().background.clear_error()
        return report_of(state["scope"], state["outcomes"])

    graph = StateGraph(State, input_schema=Request, output_schema=Report)
    graph.add_node(extract)
    graph.add_node(plan)
    graph.add_node(refresh_working)
    graph.add_node("summarize_day", summarize)
    graph.add_node("gather_days", lambda state: {})
    graph.add_node("summarize_week_or_month", summarize)
    graph.add_node(report)
    graph.add_edge(START, "extract")
    graph.add_edge("extract", "plan")
    graph.add_conditional_edges("plan", _days, ["refresh_working", "summarize_day", "gather_days"])
    graph.add_edge("refresh_working", "report")
    graph.add_edge("summarize_day", "gather_days")
    graph.add_conditional_edges("gather_days", _rollups, ["summarize_week_or_month", "report"])
    graph.add_edge("summarize_week_or_month", "report")
    graph.add_edge("report", END)
    compiled = graph.compile(checkpointer, name="consolidation")
    return compiled.with_config(max_concurrency=MAX_CONCURRENCY)


def _unattended(config: RunnableConfig) -> Unattended | None:
    run = config.get("configurable", {}).get("unattended")
    return run if isinstance(run, Unattended) else None


def _days(state: State) -> list[Send] | str:
    if state["scope"] == "working":
        return "refresh_working"
    return [Send("summarize_day", Job(period=k)) for k in state["plan"]["days"]] or "gather_days"


def _rollups(state: State) -> list[Send] | str:
    keys = state["plan"]["rollups"]
    return [Send("summarize_week_or_month", Job(period=key)) for key in keys] or "report"
