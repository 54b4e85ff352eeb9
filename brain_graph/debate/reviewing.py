"""Reviews a decision. How it was made and how it turned out are judged apart."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from brain_graph.core import Core
from brain_graph.debate import replies
from brain_graph.debate.evidence import Collector, Period
from brain_graph.debate.findings import how_it_went, lean_of, quotable
from brain_graph.debate.pack import pack_of
from brain_graph.debate.quotes import cited, verified
from brain_graph.debate.relevance import Proposal
from brain_graph.debate.shapes import YES, Argument, Evidence, Pack, Quality, Result
from brain_graph.debate.stance import read_act
from brain_graph.debate.weighing import TELLING, as_argument
from brain_graph.llm.answers import Usage
from brain_graph.llm.model import Model
from brain_graph.records.models import Decision
from brain_graph.records.records import Records
from brain_graph.text.language import Language, say
from brain_graph.text.length import clip

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

_SOURCES_A_PERIOD = 5
_MAX_OUTCOMES = 5
# What is said elsewhere counts for less than an outcome recorded on the decision itself.
_ELSEWHERE = 0.7
_CLEAR_WARNING = 0.6
_ONE_SIDED = 0.55


class File(TypedDict):
    """All that a review reads. `then` and `made` hold nothing that was learnt afterwards."""

    decision_id: str
    title: str
    language: Language
    made: str
    expected: str | None
    own: Evidence
    reasons: list[Argument]
    omissions: list[str]
    then: Pack
    since: Pack
    outcomes: list[Argument]
    # How the recorded outcomes went, from -1 to 1; None when there are none.
    lean: float | None
    is_reversed: bool


class Process(TypedDict):
    quality: Quality
    lessons: list[str]


class Results(TypedDict):
    result: Result
    actual: list[Argument]
    lessons: list[str]


def open_file(
    core: Core, records: Records, collector: Collector, decision_id: str, include_outcomes: bool
) -> File:
    decision = records.decisions.get(decision_id)
    language = core.language_for(decision.headline)
    text = clip(decision.headline, 150)
    proposals = [Proposal(YES, text, read_act(text))]
    # What was said in the meeting that made the decision was known then.
    before = Period(
        until=decision.timestamp
        if decision.meeting_id
        else decision.timestamp - timedelta(milliseconds=1)
    )
    earlier = collector.read(proposals, language, before, without=[decision.id])
    later = collector.read(
        proposals,
        language,
        Period(decision.timestamp),
        without=[decision.id, decision.meeting_id or ""],
    )
    then = pack_of(earlier, [YES], _SOURCES_A_PERIOD)
    since = pack_of(later, [YES], _SOURCES_A_PERIOD)
    outcomes = decision.outcomes[-_MAX_OUTCOMES:] if include_outcomes else ()
    told = [
        cited(f"{o.date} ({_assessed(lean_of(o), language)})", decision.id, quotable(o.description))
        for o in outcomes
    ]
    reasons = [
        cited(say(language, *label), decision.id, quotable(text))
        for label, text in (
            (("Reasoning", "근거"), decision.reasoning),
            (("Context", "배경"), decision.context),
            *((("Alternative", "대안"), other) for other in decision.alternatives_considered[:3]),
        )
        if quotable(text)
    ]
    own = collector.evidence_of(decision)
    own["text"] = "\n".join([own["text"], *(str(a["quote"]) for a in (*reasons, *told))])
    own["about"] = own["about"] if include_outcomes else decision.status
    if successor := records.decisions.shelf.log.get(decision.superseded_by or ""):
        item = collector.evidence_of(successor)
        quote = quotable(successor.reasoning or successor.decision)
        item["text"] = "\n".join(dict.fromkeys([item["text"], quote]))
        since["evidence"] = [item, *(e for e in since["evidence"] if e["id"] != item["id"])]
        since["findings"] = [f for f in since["findings"] if f["source"] != item["id"]]
        told.append(
            cited(say(language, "It was replaced", "다른 결정으로 대체되었다"), item["id"], quote)
        )
    sign, weight, _ = how_it_went(outcomes)
    return File(
        decision_id=decision.id,
        title=own["title"],
        language=language,
        made=_as_made(decision),
        expected=clip(decision.expected_outcome, 200) if decision.expected_outcome else None,
        own=own,
        reasons=reasons,
        omissions=_omissions(decision, language),
        then=then,
        since=since,
        outcomes=told,
        lean=sign * weight if outcomes else None,
        is_reversed=decision.status == "reversed",
    )


def judge_process(file: File, model: Model, config: "RunnableConfig") -> tuple[Process, Usage]:
    def from_the_record() -> replies.QualityReview:
        warned = -sum(file["then"]["weights"][YES]) >= _CLEAR_WARNING
        warnings = [f for f in file["then"]["findings"] if f["weight"] < 0][:1] if warned else []
        lessons = [
            say(
                file["language"], "There was a warning on record: ", "이미 경고가 기록되어 있었다: "
            )
            + f["point"]
            for f in warnings
        ]
        quality: Quality = (
            "unsound" if warned else "thin" if len(file["omissions"]) > 1 else "sound"
        )
        return replies.QualityReview(quality=quality, lessons=[*lessons, *file["omissions"]])

    def had_warnings(reply: replies.QualityReview) -> replies.QualityReview:
        if reply.quality == "unsound" and not file["then"]["evidence"]:
            raise ValueError("unsound needs a warning on record, and there was none")
        return reply

    known = replies.shown_evidence(file["then"]["evidence"], model.data_tokens // 2)
    answer = model.ask(
        "review-quality",
        {"decision": file["made"], "known_then": known},
        replies.QualityReview,
        from_the_record,
        config=config,
        check=had_warnings,
    )
    lessons = replies.briefs(answer.value.lessons)
    return Process(quality=answer.value.quality, lessons=lessons), answer.usage


def judge_results(file: File, model: Model, config: "RunnableConfig") -> tuple[Results, Usage]:
    evidence = [file["own"], *file["since"]["evidence"]]
    telling = [f for f in file["since"]["findings"] if abs(f["weight"]) > TELLING]
    recorded = [*file["outcomes"], *map(as_argument, telling)]
    result = _result(file["lean"], [f["weight"] for f in telling])

    def rests_on_what_followed(reply: replies.ResultsReview) -> replies.ResultsReview:
        if reply.result == "unknown" and file["lean"]:
            raise ValueError("the result is not unknown: an outcome has been recorded")
        if reply.result != "unknown" and not happened(reply):
            raise ValueError("a result needs an exact quote of something that happened afterwards")
        return reply

    def happened(reply: replies.ResultsReview) -> list[Argument]:
        since = "\n".join(
            str(a["quote"]) for a in file["outcomes"] if a["source"] == file["decision_id"]
        )
        sources: list[Evidence] = [{**file["own"], "text": since}, *evidence[1:]]
        return [a for a in verified(replies.unverified(reply.actual, 4), sources) if a["quote"]]

    answer = model.ask(
        "review-results",
        {
            "decision": file["made"],
            "evidence": replies.shown_evidence(evidence, model.data_tokens // 2),
        },
        replies.ResultsReview,
        lambda: replies.ResultsReview(
            result=result, actual=[], lessons=_gap(file, result, recorded)
        ),
        config=config,
        check=rests_on_what_followed,
    )
    reply = answer.value
    actual = happened(reply) or recorded
    return Results(
        result=reply.result, actual=actual, lessons=replies.briefs(reply.lessons)
    ), answer.usage


def _result(lean: float | None, elsewhere: Sequence[float]) -> Result:
    if lean is None and not elsewhere:
        return "unknown"
    # Outcomes that cancel out still weigh as one outcome, so that they read as mixed.
    own = 0.0 if lean is None else max(abs(lean), 0.8)
    others = min(sum(map(abs, elsewhere)) * _ELSEWHERE, 1.0)
    direction = sum(elsewhere) / sum(map(abs, elsewhere)) if elsewhere else 0.0
    share = ((lean or 0.0) + direction * others) / (own + others)
    return "mixed" if abs(share) < _ONE_SIDED else "good" if share > 0 else "bad"


def _gap(file: File, result: Result, recorded: Sequence[Argument]) -> list[str]:
    language = file["language"]
    if result == "unknown":
        return [
            say(
                language,
                "Record an outcome, then review it again.",
                "결과를 기록한 뒤 다시 검토한다.",
            )
        ]
    own = [a for a in recorded if a["source"] == file["decision_id"]]
    latest = clip(str((own[-1] if own else recorded[0])["quote"]), 40)
    expected = clip(file["expected"] or "", 40)
    if not expected:
        return [say(language, f"What came of it: “{latest}”", f"실제 결과: “{latest}”")]
    return [
        say(
            language,
            f"Expected “{expected}”; got “{latest}”",
            f"기대: “{expected}”, 실제: “{latest}”",
        )
    ]


def _omissions(decision: Decision, language: Language) -> list[str]:
    missing = {
        ("No reasoning was recorded.", "결정의 근거가 기록되지 않았다."): decision.reasoning,
        ("No alternative was weighed.", "검토한 대안이 없다."): decision.alternatives_considered,
        (
            "No expected outcome was set.",
            "기대 결과를 정해 두지 않았다.",
        ): decision.expected_outcome,
    }
    return [say(language, *wording) for wording, given in missing.items() if not given]


def _as_made(decision: Decision) -> str:
    as_made = decision.updated(outcomes=()).text
    return clip(f"{decision.title} (confidence: {decision.confidence})\n{as_made}", 800)


def _assessed(lean: float, language: Language) -> str:
    if not lean:
        return say(language, "neutral", "중립")
    return say(language, "positive", "긍정적") if lean > 0 else say(language, "negative", "부정적")
