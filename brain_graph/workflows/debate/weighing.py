"""Each role's work without a model: counting the precedents, and quoting the rest.

A precedent is a past decision whose result is explicit, whose subject is clearly the same, and
whose direction is plain. The rules know no synonyms, so a question in other words needs a model.
"""

from collections import Counter
from itertools import groupby

from brain_graph.language.fields import ConfidenceLevel
from brain_graph.language.languages import Language, say
from brain_graph.language.sentences import clip
from brain_graph.language.terms import fold
from brain_graph.workflows.debate.arguments import ALTERNATIVE, cited, quotable
from brain_graph.workflows.debate.evidence import (
    OVERDUE,
    RATINGS,
    ratings_in,
    share_in,
    telling_quote,
)
from brain_graph.workflows.debate.framing import proposals_of, sides_of
from brain_graph.workflows.debate.memos import in_words
from brain_graph.workflows.debate.shapes import (
    INSUFFICIENT,
    NO,
    UNDECIDED,
    YES,
    Analysis,
    Argument,
    Evidence,
    Finding,
    Frame,
    Pack,
    Ruling,
)

MAX_ARGUMENTS = 4
_GAPS = {
    "open": (
        "Ask it as yes or no, or name the options.",
        "찬반을 묻는 질문으로 바꾸거나 선택지를 밝힌다.",
    ),
    "untried": (
        "Nothing on record answers “{what}”. Find out what it would cost, or try it small.",
        "“{what}”에 답할 기록이 없다. 비용을 알아보거나 작게 시험해 본다.",
    ),
    "no outcome": (
        "Record what came of “{title}” ({id}), and rate it positive or negative.",
        "“{title}”({id})의 결과를 기록하고, 긍정적인지 부정적인지 평가한다.",
    ),
    "unrated": (
        "Rate the latest outcome of “{title}” ({id}) as positive or negative.",
        "“{title}”({id})의 최근 결과가 긍정적인지 부정적인지 평가한다.",
    ),
    "read": (
        "Judge for yourself what “{title}” ({id}) means for this: it is the closest record.",
        "가장 가까운 기록인 “{title}”({id})이 이번에 무엇을 뜻하는지 직접 판단한다.",
    ),
}


def arguments_for(side: str, frame: Frame, pack: Pack) -> list[Argument]:
    """The precedents in the pack that speak for `side`, or against its rivals."""
    shown = {item["id"] for item in pack["evidence"]}
    found = _precedents_for(side, frame, pack)
    arguments = [cited(f["point"], f["source"], f["quote"]) for f in found if f["source"] in shown]
    return arguments[:MAX_ARGUMENTS]


def quoted(item: Evidence, query: str, language: Language) -> Argument:
    """A source in its own words, with its ratings and no reading of ours."""
    ratings = (say(language, rating, RATINGS[rating]) for rating, _ in groupby(ratings_in(item)))
    is_reversed = item["about"].startswith("reversed")
    went = " → ".join([*ratings, *[say(language, "reversed", "번복됨")] * is_reversed])
    about = f"{item['date']}, {went}" if went else item["date"]
    return cited(f"{item['title']} ({about})", item["id"], telling_quote(item, query))


def analysis_of(frame: Frame, pack: Pack) -> Analysis:
    """List what is overdue now as risks, and what past decisions turned down as alternatives."""
    language = frame["language"]
    late = say(language, "Overdue", "기한을 넘긴 약속")
    risks = [
        cited(f"{late} ({item['title']})", item["id"], quotable(item["text"]))
        for item in pack["evidence"]
        if item["about"] == OVERDUE
    ]
    earlier = say(language, "Considered before", "전에 검토한 대안")
    options = set(map(fold, frame["options"]))
    alternatives = [
        cited(f"{earlier}: {quote}", item["id"], quote)
        for item in pack["evidence"]
        for line in item["text"].splitlines()
        if line.startswith(ALTERNATIVE)
        and fold(quote := quotable(line.partition(": ")[2])) not in options
    ]
    return Analysis(risks=risks[:3], alternatives=alternatives[:3], blind_spots=[])


def ruling_of(frame: Frame, pack: Pack) -> Ruling:
    """Count the precedents. A side wins with at least twice as many as any other."""
    counts = Counter({side: len(_precedents_for(side, frame, pack)) for side in sides_of(frame)})
    (best, ahead), (_, behind) = counts.most_common(2)
    if not ahead or ahead < 2 * behind:
        return no_verdict(UNDECIDED if ahead else INSUFFICIENT, frame)
    language, decisive = frame["language"], arguments_for(best, frame, pack)[:2]
    uncertainty = say(
        language,
        f"The precedents stand {ahead} to {behind}, and the present case may differ.",
        f"선례는 {ahead} 대 {behind}이며, 이번에는 사정이 다를 수 있다.",
    )
    change = say(
        language,
        "Evidence that things have changed since then.",
        "선례 당시의 조건이 지금은 달라졌다는 근거.",
    )
    # An option that wins only because the others failed has not been shown to work.
    is_shown = best == NO or any(f["supports"] for f in pack["findings"] if f["side"] == best)
    confidence: ConfidenceLevel = "low" if behind or ahead < 2 or not is_shown else "medium"
    reasons = [f"{argument['point']}." for argument in decisive]
    return Ruling(
        verdict=best,
        confidence=confidence,
        uncertainty=uncertainty,
        would_change=[change],
        recommendation=" ".join([f"{in_words(best, language)}.", *reasons, uncertainty]),
        next_steps=[],
    )


def no_verdict(verdict: str, frame: Frame) -> Ruling:
    language = frame["language"]
    why = {
        UNDECIDED: ("Neither case is clearly stronger.", "어느 쪽도 뚜렷이 우세하지 않다."),
        INSUFFICIENT: (
            "No rated outcome or reversal plainly answers this.",
            "이 질문에 분명히 답하는 평가된 결과나 번복 기록이 없다.",
        ),
    }
    return Ruling(
        verdict=verdict,
        confidence="low",
        uncertainty="",
        would_change=[],
        recommendation=f"{in_words(verdict, language)}. {say(language, *why[verdict])}",
        next_steps=[],
    )


def objections_to(verdict: str, frame: Frame, pack: Pack) -> list[Argument]:
    """The best evidence on the losing sides."""
    if verdict not in sides_of(frame):
        return []
    winning = arguments_for(verdict, frame, pack)
    losing = [a for side in sides_of(frame) for a in arguments_for(side, frame, pack)]
    return list({a["source"]: a for a in losing if a not in winning}.values())[:2]


def gaps_in(frame: Frame, pack: Pack) -> list[str]:
    """What to do about each proposal that has no precedent."""
    decisions = [item for item in pack["evidence"] if item["kind"] == "decision"]
    gaps = []
    for side, query, course in proposals_of(frame):
        if any(finding["side"] == side for finding in pack["findings"]):
            continue
        on_it = (d for d in decisions if side == YES or share_in(d["title"] + d["text"], query))
        item = next(on_it, None)
        ratings = ratings_in(item) if item else []
        if not (item and course):
            gap = "untried" if course else "open"
        else:
            gap = (
                "no outcome" if not ratings else "unrated" if ratings[-1] == "not rated" else "read"
            )
        what = clip(query if side == YES else side, 40)
        gaps.append(
            say(frame["language"], *_GAPS[gap]).format_map({"what": what, **dict(item or {})})
        )
    return list(dict.fromkeys(gaps))


def _precedents_for(side: str, frame: Frame, pack: Pack) -> list[Finding]:
    """Find one for each source. That an option failed speaks for its rival, if it has just one."""
    findings = pack["findings"]
    own = [f for f in findings if f["side"] == side and f["supports"]]
    if len(sides_of(frame)) == 2:
        own += [f for f in findings if f["side"] != side and not f["supports"]]

    return list({finding["source"]: finding for finding in own}.values())
