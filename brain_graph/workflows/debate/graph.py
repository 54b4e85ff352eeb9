"""The debate graph: gather, frame, research, draft, rebut and attack, judge, write the memo."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer, Overwrite, Send, interrupt

from brain_graph.errors import InvalidInputError
from brain_graph.llm.answers import NO_MODEL, Answer, combine
from brain_graph.llm.runs import thread_of
from brain_graph.vault.record_log import new_id
from brain_graph.workflows.debate import approval, flattery, weighing
from brain_graph.workflows.debate.arguments import supported, verified
from brain_graph.workflows.debate.framing import sides_of
from brain_graph.workflows.debate.roles import Panel, reconcile, role_of
from brain_graph.workflows.debate.shapes import (
    INSUFFICIENT,
    Analysis,
    Case,
    Debate,
    DebateRequest,
    Update,
)
from brain_graph.workflows.debate.state import State, Turn, result_of

if TYPE_CHECKING:
    from brain_graph.workflows.debate.debates import Debates

_NO_EVIDENCE = "there is no evidence to debate"


def build_graph(
    get_debates: Callable[[], "Debates"], checkpointer: Checkpointer = None
) -> CompiledStateGraph[State, None, DebateRequest, Debate]:
    """Compile the graph. This does no I/O: the nodes call `get_debates` as they run."""
    steps = _Steps(get_debates)
    graph = StateGraph(State, input_schema=DebateRequest, output_schema=Debate)
    graph.add_node("read_question", steps.read_question, input_schema=DebateRequest)
    graph.add_node("gather_evidence", steps.gather_evidence)
    graph.add_node("frame_question", steps.frame_question)
    graph.add_node("research", steps.research)
    graph.add_node("advocate", steps.draft)
    graph.add_node("devils_advocate", steps.draft)
    graph.add_node("verify_quotes", steps.verify_quotes)
    graph.add_node("rebut", steps.rebut)
    graph.add_node("blind_spots", steps.blind_spots)
    graph.add_node("judge", steps.judge)
    graph.add_node("conclude", steps.conclude)
    graph.add_node("ask_person", steps.ask_person)
    graph.add_node("write_memo", steps.write_memo)

    graph.add_edge(START, "read_question")
    graph.add_edge("read_question", "gather_evidence")
    graph.add_conditional_edges("gather_evidence", _next, ["frame_question", "conclude"])
    graph.add_edge("frame_question", "research")
    graph.add_conditional_edges("research", _next, ["advocate", "devils_advocate", "conclude"])
    for speaker in ("advocate", "devils_advocate", "rebut", "blind_spots"):
        graph.add_edge(speaker, "verify_quotes")
    graph.add_conditional_edges("verify_quotes", _next, ["rebut", "blind_spots", "judge"])
    graph.add_edge("judge", "conclude")
    graph.add_conditional_edges("conclude", _next, ["ask_person", "write_memo"])
    graph.add_conditional_edges("ask_person", _next, ["gather_evidence", "write_memo"])
    graph.add_edge("write_memo", END)
    return graph.compile(checkpointer, name="debate")


def _next(state: State) -> list[Send | str]:
    return [call for step in state["up_next"] for call in _calls_of(step, state)]


def _calls_of(step: str, state: State) -> list[Send | str]:
    """List the calls of one step, which run at once."""
    frame, cases = state["frame"], state["cases"]
    if step == "draft":
        return [Send(role_of(side, frame), _turn(state, side, [])) for side in sides_of(frame)]
    if step == "rebut":
        return [Send("rebut", _turn(state, case["side"], cases)) for case in cases]
    if step == "judge":
        orders = {"forwards": cases, "reversed": cases[::-1]}
        return [Send("judge", _turn(state, name, heard)) for name, heard in orders.items()]
    return [step]


def _turn(state: State, side: str, cases: list[Case]) -> Turn:
    frame = state["frame"]
    return Turn(
        frame=frame,
        pack=state["pack"],
        side=side,
        cases=cases,
        faults=flattery.describe(state["sent_back_for"], frame["language"]),
        analysis=state["analysis"],
    )


@dataclass(frozen=True)
class _Steps:
    """The nodes. Each makes one model step at most, so that a resumed run repeats none."""

    get_debates: Callable[[], "Debates"]

    def read_question(self, state: DebateRequest) -> Update:
        debates = self.get_debates()
        # A checkpointed thread still holds its last debate.
        return {
            **DebateRequest(question=state.question).model_dump(),
            "debate_id": f"deb-{new_id(debates.core.clock.now())}",
            "scope": state.model_dump(exclude={"question", "context"}),
            "frame": debates.frame(state),
            "supplied": [],
            "accepted": None,
            "usages": Overwrite([]),
        }

    def gather_evidence(self, state: State, config: RunnableConfig) -> Update:
        """Choose the evidence. With nothing that could be any, no model is asked."""
        debates, frame = self.get_debates(), state["frame"]
        pack = debates.gatherer(state["scope"]).pack(frame, state["supplied"])
        has_model = debates.cast.model_for("researcher", config).is_set
        # A record may bear on the question and share no word with it.
        may_find_more = has_model and (pack["near_misses"] or debates.collector.languages())
        fresh = {
            "pack": pack,
            "missing": [],
            "spoken": Overwrite({}),
            "cases": [],
            "analysis": Analysis(risks=[], alternatives=[], blind_spots=[]),
            "hearings": Overwrite({}),
            "thrown_out": Overwrite(0),
            "sent_back_for": [],
        }
        if pack["evidence"] or may_find_more:
            return fresh | {"up_next": ["frame_question"]}
        unasked = Answer(None, "fallback", _NO_EVIDENCE if has_model else NO_MODEL)
        return fresh | {"up_next": ["conclude"], "usages": [unasked.usage]}

    def frame_question(self, state: State, config: RunnableConfig) -> Update:
        frame, usage = self._panel(state, config).restate(state["scope"]["options"])
        update: Update = {"frame": frame, "usages": [usage]}
        if frame != state["frame"]:
            gatherer = self.get_debates().gatherer(state["scope"])
            update["pack"] = gatherer.pack(frame, state["supplied"])
        return update

    def research(self, state: State, config: RunnableConfig) -> Update:
        gatherer, pack = self.get_debates().gatherer(state["scope"]), state["pack"]
        languages = gatherer.collector.languages()
        chosen, asked, usage = self._panel(state, config).research(gatherer.others(pack), languages)
        if chosen or asked.searches:
            pack = gatherer.pack(state["frame"], [*state["supplied"], *chosen], asked.searches)
        up_next = ["draft" if pack["evidence"] else "conclude"]
        return {"pack": pack, "missing": asked.missing, "up_next": up_next, "usages": [usage]}

    def draft(self, state: Turn, config: RunnableConfig) -> Update:
        case, usage = self._panel(state, config).draft(state["side"])
        return {"spoken": {case["side"]: case}, "usages": [usage]}

    def verify_quotes(self, state: State, config: RunnableConfig) -> Update:
        """Check quotes. A side left with nothing keeps its last case, or gets the records'."""
        debates, frame, pack = self.get_debates(), state["frame"], state["pack"]
        if any(state["spoken"][case["side"]]["turn"] == case["turn"] for case in state["cases"]):
            # Only the attack on blind spots has come since.
            return {"up_next": ["judge"]}
        earlier = {case["side"]: case["arguments"] for case in state["cases"]}
        cases: list[Case] = []
        thrown_out = 0
        for side in sides_of(frame):
            case = state["spoken"][side]
            kept = verified(case["arguments"], pack["evidence"])
            thrown_out += len(case["arguments"]) - len(kept)
            if not supported(kept):
                kept = earlier.get(side) or [*weighing.arguments_for(side, frame, pack), *kept]
            cases.append({**case, "arguments": kept})
        faults = state["sent_back_for"]
        if not earlier and debates.cast.model_for("devils_advocate", config).is_set:
            faults = flattery.signs_in_drafts(cases)
        rounds_left = max(debates.core.settings.debate.rounds, bool(faults)) - cases[0]["turn"]
        if rounds_left:
            # The attack is made during the last round, which saves a wait.
            up_next = ["rebut"] if rounds_left > 1 else ["rebut", "blind_spots"]
        else:
            up_next = ["judge" if earlier else "blind_spots"]
        return {
            "cases": cases,
            "thrown_out": thrown_out,
            "sent_back_for": faults,
            "up_next": up_next,
        }

    def rebut(self, state: Turn, config: RunnableConfig) -> Update:
        own = next(case for case in state["cases"] if case["side"] == state["side"])
        others = [case for case in state["cases"] if case is not own]
        case, usage = self._panel(state, config).rebut(own, others, state["faults"])
        return {"spoken": {case["side"]: case}, "usages": [usage]}

    def blind_spots(self, state: State, config: RunnableConfig) -> Update:
        analysis, thrown_out, usage = self._panel(state, config).attack(state["cases"])
        return {"analysis": analysis, "thrown_out": thrown_out, "usages": [usage]}

    def judge(self, state: Turn, config: RunnableConfig) -> Update:
        ruling, usage = self._panel(state, config).hear(state["cases"], state["analysis"])
        return {"hearings": {state["side"]: ruling}, "usages": [usage]}

    def conclude(self, state: State) -> Update:
        frame = state["frame"]
        if hearings := [state["hearings"][order] for order in sorted(state["hearings"])]:
            ruling = reconcile(hearings, frame)
        else:
            ruling = weighing.no_verdict(INSUFFICIENT, frame)
        # The rules cannot flatter: a side is silent only when the records are.
        has_spoken = combine(state["usages"])["mode"] != "fallback"
        signs = flattery.signs_in(state["cases"], ruling) if has_spoken else []
        if signs and ruling["confidence"] == "high":
            ruling = {**ruling, "confidence": "medium"}
        up_next = ["ask_person" if state["scope"]["ask_person"] else "write_memo"]
        return {"signs": signs, "ruling": ruling, "up_next": up_next}

    def ask_person(self, state: State) -> Update:
        core = self.get_debates().core
        debate = result_of(state, core.clock.today())
        shown = {**debate, "how_to_answer": approval.HOW_TO_ANSWER}
        while True:
            try:
                response = approval.read_response(interrupt(shown), debate)
                break
            except InvalidInputError as error:
                shown = {**shown, "error": str(error)}
        if response.action != "add_evidence":
            accepted = response.option if response.action == "accept" else None
            return {"accepted": accepted, "up_next": ["write_memo"]}
        added = approval.remember_evidence(core, state["debate_id"], response.evidence)
        supplied = [item for item in state["supplied"] if item["id"] != added["id"]]
        return {"supplied": [*supplied, added], "up_next": ["gather_evidence"]}

    def write_memo(self, state: State, config: RunnableConfig) -> Update:
        debates, language = self.get_debates(), state["frame"]["language"]
        debate, thread_id = result_of(state, debates.core.clock.today()), thread_of(config)
        with debates.core.vault.transaction():
            if (side := state["accepted"]) and not debates.memos.log.get(debate["debate_id"]):
                debate["decision_id"] = approval.log_choice(
                    debates.records.decisions, debate, side, language, thread_id
                )
            return dict(debates.memos.save_debate(debate, language, thread_id))

    def _panel(self, state: State | Turn, config: RunnableConfig) -> Panel:
        return Panel(state["frame"], state["pack"], self.get_debates().cast, config)
