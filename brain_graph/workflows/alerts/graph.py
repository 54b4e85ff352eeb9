"""The proactive graph: detect, verify, score, gate, deliver."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer
from pydantic import BaseModel, Field

from brain_graph.llm.answers import Usage, combine
from brain_graph.workflows.alerts.alert import Alert

if TYPE_CHECKING:
    from brain_graph.workflows.alerts.engine import Proactive

Update = dict[str, Any]


class Request(BaseModel):
    asked: bool = Field(
        True,
        description="On: every alert that is not dismissed or snoozed. "
        "Off: at most one, within quiet hours and the daily budget, and never again.",
    )
    include_dismissed: bool = Field(
        False, description="When asked: also those that are dismissed or snoozed"
    )
    wait: bool = Field(
        True, description="Off, as in an agent's turn: wait for no model and no search index"
    )
    without: list[str] = Field([], description="Kinds of alert to leave out")
    preview: bool = Field(False, description="When not asked: do not record it as raised")


class Result(BaseModel):
    alerts: list[dict[str, Any]] = Field([], description="The alerts, the highest score first")
    reason: str | None = Field(None, description="Why there are none")
    usage: Usage | None = Field(None, description="Whether a model checked reversals, and its cost")


class State(Request, Result):
    @property
    def found(self) -> list[Alert]:
        return [Alert.from_dict(fields) for fields in self.alerts]


def build_graph(
    get_engine: Callable[[], "Proactive"], checkpointer: Checkpointer = None
) -> CompiledStateGraph[State, None, Request, Result]:
    """Compile the graph. This does no I/O: the nodes call `get_engine` as they run."""

    def detect(state: Request) -> Update:
        return _holding(
            get_engine().detect(wait=state.wait), reason=None, usage=None, **dict(state)
        )

    def verify(state: State, config: RunnableConfig) -> Update:
        alerts, usages = get_engine().verify(state.found, config)
        return _holding(alerts, usage=combine(usages))

    def score(state: State) -> Update:
        return _holding(get_engine().score([a for a in state.found if a.kind not in state.without]))

    def gate(state: State) -> Update:
        if state.asked and state.include_dismissed and state.alerts:
            return {}
        passed = get_engine().gate(state.found, asked=state.asked)
        return _holding(passed.alerts, reason=passed.reason)

    def deliver(state: State) -> Update:
        # An answer to a question costs none of the budget.
        if state.asked or state.preview:
            return {}
        delivered = get_engine().deliver(state.found)
        return _holding(delivered.alerts, reason=delivered.reason)

    graph = StateGraph(State, input_schema=Request, output_schema=Result)
    for step in (detect, verify, score, gate, deliver):
        graph.add_node(step)
    graph.add_edge(START, "detect")
    graph.add_conditional_edges("detect", _after_detect, ["verify", "score"])
    graph.add_edge("verify", "score")
    graph.add_edge("score", "gate")
    graph.add_conditional_edges("gate", _after_gate, ["deliver", END])
    graph.add_edge("deliver", END)
    return graph.compile(checkpointer, name="proactive")


def _after_detect(state: State) -> str:
    return "verify" if state.wait else "score"


def _after_gate(state: State) -> str:
    return "deliver" if state.alerts else END


def _holding(alerts: list[Alert], **others: object) -> Update:
    return {"alerts": [alert.to_dict() for alert in alerts], **others}
