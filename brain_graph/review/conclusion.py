"""A review's verdict follows the results. Its quality says whether skill or luck brought them."""

from brain_graph.debate.shapes import Quality, Result, Review, ReviewVerdict
from brain_graph.llm.answers import Usage
from brain_graph.review.case_file import File
from brain_graph.review.judging import Process, Results
from brain_graph.text.language import say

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
