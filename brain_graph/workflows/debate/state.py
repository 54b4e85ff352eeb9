"""The state of a debate, and the result that it amounts to."""

import operator
from datetime import date, timedelta
from typing import Annotated, Any

from typing_extensions import TypedDict

from brain_graph.language.languages import say
from brain_graph.llm.answers import Usage, combine
from brain_graph.workflows.debate import flattery, weighing
from brain_graph.workflows.debate.framing import sides_of
from brain_graph.workflows.debate.memos import leading_side
from brain_graph.workflows.debate.roles import is_split
from brain_graph.workflows.debate.shapes import (
    Analysis,
    Arguments,
    Case,
    Debate,
    Evidence,
    Frame,
    Pack,
    Ruling,
)

_DAYS_TO_CHECKPOINT = {"low": 14, "medium": 30, "high": 60}


class State(Debate, total=False):
    """The request stays out of it but for `scope`: only `frame` ever sees the asker's words."""

    scope: dict[str, Any]
    frame: Frame
    supplied: list[Evidence]
    pack: Pack
    missing: list[str]
    # What each side last said, as it said it and as verified.
    spoken: Annotated[dict[str, Case], operator.or_]
    cases: list[Case]
    analysis: Analysis
    thrown_out: Annotated[int, operator.add]
    hearings: Annotated[dict[str, Ruling], operator.or_]
    ruling: Ruling
    signs: list[flattery.Sign]
    sent_back_for: list[flattery.Sign]
    up_next: list[str]
    accepted: str | None
    usages: Annotated[list[Usage], operator.add]


class Turn(TypedDict):
    """All that one speaker is given. A first draft's `cases` are empty."""

    frame: Frame
    pack: Pack
    side: str
    cases: list[Case]
    faults: list[str]
    analysis: Analysis


def result_of(state: State, today: date) -> Debate:
    frame, pack, ruling = state["frame"], state["pack"], state["ruling"]
    leader = leading_side(ruling["verdict"], frame["options"])
    own = [a for case in state["cases"] if case["side"] == leader for a in case["arguments"]]
    others = [a for case in state["cases"] if case["side"] != leader for a in case["arguments"]]
    opposed = [a for place, a in enumerate(others) if a not in own and a not in others[:place]]
    arguments: Arguments = {"for": own, "against": opposed}
    analysis = state["analysis"]
    dissent = analysis["blind_spots"] or weighing.objections_to(ruling["verdict"], frame, pack)
    cited = {argument["source"] for argument in (*own, *opposed, *analysis["risks"], *dissent)}
    uncited = [item for item in pack["evidence"] if item["id"] not in cited]
    related = [weighing.quoted(item, frame["question"], frame["language"]) for item in uncited]
    missing = state["missing"] or weighing.gaps_in(frame, pack)
    checkpoint = today + timedelta(days=_DAYS_TO_CHECKPOINT[ruling["confidence"]])
    return Debate(
        debate_id=state["debate_id"],
        question=frame["question"],
        choices=frame["options"],
        verdict=ruling["verdict"],
        recommendation=ruling["recommendation"],
        confidence=ruling["confidence"],
        arguments=arguments,
        risks=analysis["risks"],
        alternatives=analysis["alternatives"],
        dissent=dissent,
        related=[argument for argument in related if argument["quote"]],
        would_change=ruling["would_change"],
        next_steps=[*(ruling["next_steps"] or missing), _last_step(state, checkpoint)],
        checkpoint_date=checkpoint.isoformat(),
        warnings=_warnings(state),
        evidence=pack["evidence"],
        decision_id=None,
        vault_path="",
        **combine(state["usages"]),
    )


def _last_step(state: State, checkpoint: date) -> str:
    language = state["frame"]["language"]
    if state["ruling"]["verdict"] in sides_of(state["frame"]):
        return say(
            language,
            f"Log the decision with the outcome that you expect, and review it on {checkpoint}.",
            f"기대하는 결과와 함께 결정을 기록하고, {checkpoint}에 검토한다.",
        )
    return say(
        language,
        f"Add what you learn, and debate it again by {checkpoint}.",
        f"알아낸 것을 기록하고, {checkpoint}까지 다시 토론한다.",
    )


def _warnings(state: State) -> list[str]:
    language = state["frame"]["language"]
    thrown_out, left_out = state["thrown_out"], state["pack"]["left_out"]
    cautions = {
        (
            "The judge's verdict changed with the order of the cases.",
            "주장을 듣는 순서에 따라 판정이 달라졌다.",
        ): is_split([*state["hearings"].values()]),
        (
            f"Arguments thrown out for a quote that is not in its source: {thrown_out}.",
            f"출처에 없는 인용 때문에 제외한 주장: {thrown_out}건.",
        ): thrown_out,
        (
            "The first drafts were sent back for signs of flattery.",
            "아첨의 징후가 있어 첫 주장을 되돌려 보냈다.",
        ): state["sent_back_for"],
        (
            f"Relevant sources beyond max_evidence, not shown: {left_out}.",
            f"max_evidence를 넘어 싣지 않은 관련 출처: {left_out}건.",
        ): left_out,
    }
    holding = [say(language, *wording) for wording, holds in cautions.items() if holds]
    return [*flattery.describe(state["signs"], language), *holding]
