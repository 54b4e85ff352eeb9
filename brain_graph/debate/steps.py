"""The nodes of the debate graph. Each makes one model step at most, so none is ever repeated."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeAlias

from langchain_core.runnables import RunnableConfig
from langgraph.types import Overwrite, interrupt

from brain_graph.debate import approval, judging, sycophancy, weighing
from brain_graph.debate.evidence import Period
from brain_graph.debate.framing import frame_question, proposals_of, sides_of
from brain_graph.debate.pack import pack_of
from brain_graph.debate.quotes import verified
from brain_graph.debate.replies import supported
from brain_graph.debate.requests import DebateRequest
from brain_graph.debate.roles import Panel, restate
from brain_graph.debate.shapes import Case
from brain_graph.debate.state import State, Turn, result_of
from brain_graph.errors import InvalidInputError
from brain_graph.llm.answers import combine
from brain_graph.llm.runs import thread_of
from brain_graph.vault.record_log import new_id

if TYPE_CHECKING:
    from brain_graph.debate.debates import Debates

Update: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Steps:
    get_service: Callable[[], "Debates"]

    def frame(self, state: DebateRequest, config: RunnableConfig) -> Update:
        service = self.get_service()
        language = service.core.language_for(state.question)
        framed = frame_question(state.question, state.options, state.context, language)
        framed, usage = restate(framed, service.cast, config)
        # A checkpointed thread still holds its last debate.
        return {
            **DebateRequest(question=state.question).model_dump(),
            "debate_id": f"deb-{new_id(service.core.clock.now())}",
            "scope": state.model_dump(exclude={"question", "options", "context"}),
            "frame": framed,
            "supplied": [],
            "accepted": None,
            "usages": Overwrite([usage]),
        }

    def gather_evidence(self, state: State) -> Update:
        service, frame, scope = self.get_service(), state["frame"], state["scope"]
        clock, days = service.core.clock, scope["time_range_days"]
        period = Period(clock.start_of(clock.today() - timedelta(days=days)) if days else None)
        readings = service.collector.read(
            proposals_of(frame), frame["language"], period, supplied=state["supplied"]
        )
        readings += service.collector.about_people(scope["participants"], frame["question"])
        return {
            "pack": pack_of(readings, sides_of(frame), scope["max_evidence"]),
            "facts": [],
            "spoken": Overwrite({}),
            "cases": [],
            "thrown_out": 0,
            "sent_back_for": [],
        }

    def research(self, state: State, config: RunnableConfig) -> Update:
        pack, facts, missing, usage = self._panel(state, config).research()
        return {"pack": pack, "facts": facts, "missing": missing, "usages": [usage]}

    def draft(self, state: Turn, config: RunnableConfig) -> Update:
        case, usage = self._panel(state, config).draft(state["side"])
        return {"spoken": {case["side"]: case}, "usages": [usage]}

    def analyst(self, state: Turn, config: RunnableConfig) -> Update:
        recorded = self.get_service().collector.alternatives_in(state["pack"], state["frame"])
        analysis, usage = self._panel(state, config).analyse(recorded)
        return {"analysis": analysis, "usages": [usage]}

    def verify_quotes(self, state: State) -> Update:
        """A side that is left with nothing keeps its last case, or gets what the records say."""
        pack, thrown_out = state["pack"], state["thrown_out"]
        earlier = {case["side"]: case["arguments"] for case in state["cases"]}
        cases: list[Case] = []
        for side in sides_of(state["frame"]):
            case = state["spoken"][side]
            kept = verified(case["arguments"], pack["evidence"])
            thrown_out += len(case["arguments"]) - len(kept)
            if not supported(kept):
                kept = earlier.get(side) or [*weighing.arguments_for(side, pack), *kept]
            cases.append({**case, "arguments": kept})
        is_over = cases[0]["turn"] >= self.get_service().core.settings.debate.rounds
        return {
            "cases": cases,
            "thrown_out": thrown_out,
            "next_turn": "judge" if is_over else "rebut",
        }

    def rebut(self, state: Turn, config: RunnableConfig) -> Update:
        own = next(case for case in state["cases"] if case["side"] == state["side"])
        others = [case for case in state["cases"] if case is not own]
        case, usage = self._panel(state, config).rebut(own, others, state["faults"])
        return {"spoken": {case["side"]: case}, "usages": [usage]}

    def judge(self, state: Turn, config: RunnableConfig) -> Update:
        model = self.get_service().cast.model_for("judge", config)
        ruling, usage = judging.hear(state["frame"], state["pack"], state["cases"], model, config)
        return {"hearings": {state["side"]: ruling}, "usages": [usage]}

    def attack_verdict(self, state: State, config: RunnableConfig) -> Update:
        hearings = [state["hearings"][order] for order in sorted(state["hearings"])]
        ruling = judging.reconcile(hearings, state["pack"])
        dissent, usage = self._panel(state, config).attack(ruling)
        return {"ruling": ruling, "dissent": dissent, "usages": [usage]}

    def check_sycophancy(self, state: State) -> Update:
        signs, ruling = sycophancy.signs_in(state["cases"], state["ruling"]), state["ruling"]
        # Without a model, a second round would only say the same again.
        has_model = combine(state["usages"])["mode"] != "fallback"
        if signs and has_model and not state["sent_back_for"]:
            return {"signs": signs, "sent_back_for": signs, "next_turn": "rebut"}
        if signs and has_model and ruling["confidence"] == "high":
            ruling = {**ruling, "confidence": "medium"}
        next_turn = "ask_person" if state["scope"]["ask_person"] else "write_memo"
        return {"signs": signs, "ruling": ruling, "next_turn": next_turn}

    def ask_person(self, state: State) -> Update:
        core = self.get_service().core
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
            return {"accepted": accepted, "next_turn": "write_memo"}
        added = approval.remember_evidence(core, state["debate_id"], response.evidence)
        supplied = [item for item in state["supplied"] if item["id"] != added["id"]]
        return {"supplied": [*supplied, added], "next_turn": "gather_evidence"}

    def write_memo(self, state: State, config: RunnableConfig) -> Update:
        service, language = self.get_service(), state["frame"]["language"]
        debate, thread_id = result_of(state, service.core.clock.today()), thread_of(config)
        with service.core.vault.transaction():
            if (side := state["accepted"]) and not service.find(debate["debate_id"]):
                debate["decision_id"] = approval.log_choice(
                    service.records.decisions, debate, side, language, thread_id
                )
            return dict(service.memos.save_debate(debate, language, thread_id))

    def _panel(self, state: State | Turn, config: RunnableConfig) -> Panel:
        return Panel(state["frame"], state["pack"], state["facts"], self.get_service().cast, config)
