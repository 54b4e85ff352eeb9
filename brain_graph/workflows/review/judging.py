"""Judges how a decision was made and how it turned out, apart, and draws the verdict."""

from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel
from typing_extensions import TypedDict

from brain_graph.language.fields import IgnoreCase
from brain_graph.language.languages import say
from brain_graph.llm.answers import Usage
from brain_graph.llm.model import Model
from brain_graph.workflows.debate.arguments import (
    Point,
    briefs,
    unverified,
    verified,
    with_evidence,
)
from brain_graph.workflows.debate.shapes import Argument, Quality, Result, Review, ReviewVerdict
from brain_graph.workflows.review.case_file import File

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig


_MAX_HAPPENINGS = 4

_VERDICTS: dict[Result, ReviewVerdict] = {
    "good": "keep",
    "mixed": "revise",
    "bad": "reverse",
    "unknown": "too_early",
}
_QUALITIES: dict[Quality, tuple[str, str]] = {
    "sound": ("It was soundly made on what was known.", "당시 알던 것에 비추어 타당한 결정이었다."),
    "thin": (
        "Too little is on record to tell how well it was made.",
        "잘 내린 결정인지 가리기에는 기록이 적다.",
    ),
    "unsound": ("It was made against warnings.", "경고가 있었는데도 내린 결정이었다."),
}
_ON_RECORD = (
    "Its reasons are on record, with an alternative or an expected outcome.",
    "결정의 근거와 함께 대안이나 기대 결과가 기록되어 있다.",
)
_LUCK: dict[tuple[Quality, Result], tuple[str, str]] = {
    ("sound", "good"): ("The good result was earned.", "좋은 결과는 그 덕분이다."),
    ("sound", "bad"): (
        "The bad result points to bad luck, or to something not known then.",
        "나쁜 결과는 불운이나 당시 몰랐던 사정 탓으로 보인다.",
    ),
    ("thin", "good"): ("The good result may be luck.", "좋은 결과는 운이었을 수 있다."),
    ("thin", "bad"): (
        "Bad luck cannot be told from a bad choice.",
        "불운인지 잘못된 선택인지 가릴 수 없다.",
    ),
    ("unsound", "good"): ("The good result looks like luck.", "좋은 결과는 운으로 보인다."),
    ("unsound", "bad"): ("The bad result could be foreseen.", "나쁜 결과는 예견할 수 있었다."),
}


class QualityReview(BaseModel):
    quality: Annotated[Quality, IgnoreCase]
    lessons: list[str] = []


class ResultsReview(BaseModel):
    result: Annotated[Result, IgnoreCase]
    actual: list[Point]
    lessons: list[str] = []


class Process(TypedDict):
    quality: Quality
    lessons: list[str]


class Results(TypedDict):
    result: Result
    actual: list[Argument]
    lessons: list[str]


def judge_process(file: File, model: Model, config: "RunnableConfig") -> tuple[Process, Usage]:
    """Judge how the decision was made, from what was known then alone."""

    def had_warnings(reply: QualityReview) -> QualityReview:
        if reply.quality == "unsound" and not (file["then"] or file["known_then"] or file["soul"]):
            raise ValueError("unsound needs a warning on record, and there was none")
        return reply

    quality: Quality = "sound" if file["is_explained"] else "thin"
    answer = model.ask(
        "review-quality",
        with_evidence(_briefing(file), "known_then", file["then"], model.data_tokens),
        QualityReview,
        lambda: QualityReview(quality=quality, lessons=file["omissions"]),
        config=config,
        check=had_warnings,
    )
    lessons = briefs(answer.value.lessons)
    return Process(quality=answer.value.quality, lessons=lessons), answer.usage


def judge_results(
    file: File, model: Model, config: "RunnableConfig"
) -> tuple[Results, Usage | None]:
    """Judge how it turned out. The model is not asked when nothing has happened since."""
    evidence, recorded = [file["own"], *file["since"]], _by_the_ratings(file)
    if not (file["ratings"] or file["since"]):
        return recorded, None

    def happened(reply: ResultsReview) -> list[Argument]:
        said = unverified(reply.actual, _MAX_HAPPENINGS)
        return [argument for argument in verified(said, evidence) if argument["quote"]]

    def rests_on_what_followed(reply: ResultsReview) -> ResultsReview:
        if reply.result == "unknown" and recorded["result"] in ("good", "bad"):
            raise ValueError("the result is not unknown: a rated outcome is on record")
        is_later = (a["source"] != file["decision_id"] or file["ratings"] for a in happened(reply))
        if reply.result != "unknown" and not any(is_later):
            raise ValueError("a result needs an exact quote of something that happened afterwards")
        return reply

    answer = model.ask(
        "review-results",
        with_evidence(_briefing(file), "evidence", evidence, model.data_tokens),
        ResultsReview,
        lambda: ResultsReview(result="unknown", actual=[]),
        config=config,
        check=rests_on_what_followed,
    )
    if answer.mode == "fallback":
        return recorded, answer.usage
    reply = answer.value
    actual = happened(reply) or file["outcomes"]
    lessons = briefs(reply.lessons)
    return Results(result=reply.result, actual=actual, lessons=lessons), answer.usage


def _by_the_ratings(file: File) -> Results:
    """Only a rating gives a result. An unrated latest outcome may overturn those before it."""
    ratings, language = file["ratings"], file["language"]
    rated = set(ratings) - {"neutral"}
    result: Result = "good" if rated == {"positive"} else "bad"
    lessons = []
    if not ratings or ratings[-1] == "neutral":
        result = "unknown"
        rate = (
            "Rate its latest outcome as positive or negative, then review it again.",
            "최근 결과가 긍정적인지 부정적인지 평가한 뒤 다시 검토한다.",
        )
        record = ("Record an outcome, then review it again.", "결과를 기록한 뒤 다시 검토한다.")
        lessons.append(say(language, *(rate if ratings else record)))
    elif len(rated) > 1 or (result == "good" and file["is_reversed"]):
        result = "mixed"
    return Results(result=result, actual=[*file["outcomes"], *file["mentions"]], lessons=lessons)


def _briefing(file: File) -> dict[str, str]:
    return {"today": file["today"], "soul": file["soul"], "decision": file["made"]}


def conclude(
    review_id: str, file: File, process: Process, results: Results, usage: Usage
) -> Review:
    sources = [file["own"], *file["since"], *file["then"]]
    evidence = {item["id"]: item for item in sources}
    return Review(
        review_id=review_id,
        decision_id=file["decision_id"],
        title=file["title"],
        verdict="reverse" if file["is_reversed"] else _VERDICTS[results["result"]],
        expected=file["expected"],
        actual=results["actual"],
        known_then=file["known_then"],
        quality=process["quality"],
        result=results["result"],
        luck=_luck(file, process["quality"], results["result"], usage),
        lessons=[*results["lessons"], *process["lessons"]],
        evidence=list(evidence.values()),
        vault_path="",
        **usage,
    )


def _luck(file: File, quality: Quality, result: Result, usage: Usage) -> str:
    if usage["mode"] != "model":
        # Rules can see what was written down, but not whether it was wise.
        return say(file["language"], *(_ON_RECORD if quality == "sound" else _QUALITIES[quality]))
    luck = None if file["is_reversed"] and result == "good" else _LUCK.get((quality, result))
    said = filter(None, [_QUALITIES[quality], luck])
    return " ".join(say(file["language"], *wording) for wording in said)
