"""The debate graph: frame, gather, argue, verify, judge, check, and write the memo."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer, Send

from brain_graph.debate.framing import sides_of
from brain_graph.debate.requests import DebateRequest
from brain_graph.debate.roles import role_of
from brain_graph.debate.shapes import Case, Debate
from brain_graph.debate.state import State, Turn
from brain_graph.debate.steps import Steps
from brain_graph.debate.sycophancy import describe

if TYPE_CHECKING:
    from brain_graph.debate.debates import Debates

SPEAKERS = ["advocate", "devils_advocate", "analyst"]


def build_graph(
    get_service: Callable[[], "Debates"], checkpointer: Checkpointer = None
) -> CompiledStateGraph[State, None, DebateRequest, Debate]:
    """Does no I/O: the nodes call `get_service` as they run."""
    steps = Steps(get_service)
    graph = StateGraph(State, input_schema=DebateRequest, output_schema=Debate)
    graph.add_node("frame_question", steps.frame, input_schema=DebateRequest)
    graph.add_node("gather_evidence", steps.gather_evidence)
    graph.add_node("research", steps.research)
    graph.add_node("advocate", steps.draft)
    graph.add_node("devils_advocate", steps.draft)
    graph.add_node("analyst", steps.analyst)
    graph.add_node("verify_quotes", steps.verify_quotes)
    graph.add_node("rebut", steps.rebut)
    graph.add_node("judge", steps.judge)
    graph.add_node("attack_verdict", steps.attack_verdict)
    graph.add_node("check_sycophancy", steps.check_sycophancy)
    graph.add_node("ask_person", steps.ask_person)
    graph.add_node("write_memo", steps.write_memo)

    graph.add_edge(START, "frame_question")
    graph.add_edge("frame_question", "gather_evidence")
    graph.add_edge("gather_evidence", "research")
    graph.add_conditional_edges("research", _first_drafts, SPEAKERS)
    for speaker in (*SPEAKERS, "rebut"):
        graph.add_edge(speaker, "verify_quotes")
    graph.add_conditional_edges("verify_quotes", _next_turn, ["rebut", "judge"])
    graph.add_edge("judge", "attack_verdict")
    graph.add_edge("attack_verdict", "check_sycophancy")
    graph.add_conditional_edges(
        "check_sycophancy", _next_turn, ["rebut", "ask_person", "write_memo"]
    )
    graph.add_conditional_edges("ask_person", _next_turn, ["gather_evidence", "write_memo"])
    graph.add_edge("write_memo", END)
    return graph.compile(checkpointer, name="debate")


def _first_drafts(state: State) -> list[Send]:
    frame = state["frame"]
    drafts = [Send(role_of(side, frame), _turn(state, side, [])) for side in sides_of(frame)]
    return [*drafts, Send("analyst", _turn(state, "", []))]


def _next_turn(state: State) -> list[Send] | str:
    cases = state["cases"]
    if state["next_turn"] == "rebut":
        return [Send("rebut", _turn(state, case["side"], cases)) for case in cases]
    if state["next_turn"] == "judge":
        orders = {"forwards": cases, "reversed": cases[::-1]}
        return [Send("judge", _turn(state, name, heard)) for name, heard in orders.items()]
    return state["next_turn"]


def _turn(state: State, side: str, cases: list[Case]) -> Turn:
    frame = state["frame"]
    faults = describe(state["sent_back_for"], frame["language"])
    return Turn(
        frame=frame, pack=state["pack"], facts=state["facts"], side=side, cases=cases, faults=faults
    )
