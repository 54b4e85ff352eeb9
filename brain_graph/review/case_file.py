"""All that a review reads: the decision, what was known then, and what has happened since."""

from datetime import timedelta

from typing_extensions import TypedDict

from brain_graph.debate.parts import Parts
from brain_graph.debate.research.evidence import Period
from brain_graph.debate.research.passages import RATINGS, decision_text, quotable
from brain_graph.debate.research.quotes import cited
from brain_graph.debate.shapes import Argument, Evidence
from brain_graph.debate.speakers.weighing import quoted
from brain_graph.records.models import Assessment, Decision
from brain_graph.text.language import Language, say
from brain_graph.text.length import clip

_SOURCES_A_PERIOD = 5
_MAX_OUTCOMES = 5


class File(TypedDict):
    """`made` and `then` hold nothing that was learnt afterwards."""

    decision_id: str
    title: str
    language: Language
    today: str
    soul: str
    made: str
    expected: str | None
    own: Evidence
    then: list[Evidence]
    since: list[Evidence]
    known_then: list[Argument]
    omissions: list[str]
    # Its outcomes and what replaced it, and then what was only said about it.
    outcomes: list[Argument]
    mentions: list[Argument]
    ratings: list[Assessment]
    is_reversed: bool
    is_explained: bool


def open_file(parts: Parts, decision: Decision, include_outcomes: bool) -> File:
    core, passages, log = parts.core, parts.collector.passages, parts.records.decisions.shelf.log
    language, subject = core.language_for(decision.headline), clip(decision.headline, 150)
    shown = decision if include_outcomes else decision.updated(outcomes=())
    own, outcomes = passages.of_record(shown), shown.outcomes[-_MAX_OUTCOMES:]
    # What was said in the meeting that made the decision was known then.
    until = decision.timestamp - timedelta(milliseconds=0 if decision.meeting_id else 1)
    day = core.clock.day_of(until)
    before = [passages.of_record(d, day) for d in log.many([decision.supersedes or ""])]
    after = [passages.of_record(d) for d in log.many([decision.superseded_by or ""])]
    linked = [decision.id, *(item["id"] for item in (*before, *after))]
    earlier = _related(parts, subject, Period(until=until), linked)
    skipped = [*linked, decision.meeting_id or "", *(item["id"] for item in earlier)]
    later = _related(parts, subject, Period(decision.timestamp), skipped)
    reasons = [
        cited(say(language, *label), decision.id, quotable(text))
        for label, text in (
            (("Reasoning", "근거"), decision.reasoning),
            (("Context", "배경"), decision.context),
            *((("Alternative", "대안"), other) for other in decision.alternatives_considered[:3]),
        )
    ]
    replaced = say(language, "It replaced", "대체한 결정")
    reasons += [_labelled(replaced, quoted(item, subject, language)) for item in before]
    reasons += [quoted(item, subject, language) for item in earlier]
    told = []
    for outcome in outcomes:
        rating = outcome.assessment.replace("neutral", "not rated")
        point = f"{outcome.date} ({say(language, rating, RATINGS[rating])})"
        told.append(cited(point, decision.id, quotable(outcome.description)))
    for successor in log.many(item["id"] for item in after):
        point = say(language, "It was replaced by “{}”", "“{}” 결정으로 대체되었다")
        quote = quotable(successor.reasoning or successor.decision)
        told.append(cited(point.format(clip(successor.title, 30)), successor.id, quote))
    heading = f"{decision.title} ({own['date']}, confidence: {decision.confidence})"
    return File(
        decision_id=decision.id,
        title=own["title"],
        language=language,
        today=core.clock.today().isoformat(),
        soul=parts.soul(),
        made=clip(f"{heading}\n{decision_text(decision.updated(outcomes=()))}", 1000),
        expected=clip(decision.expected_outcome, 200) if decision.expected_outcome else None,
        own=own,
        then=[*before, *earlier],
        since=[*after, *later],
        known_then=[argument for argument in reasons if argument["quote"]],
        omissions=_omissions(decision, language),
        outcomes=told,
        mentions=[a for item in later if (a := quoted(item, subject, language))["quote"]],
        ratings=[outcome.assessment for outcome in outcomes],
        is_reversed=decision.status == "reversed",
        is_explained=bool(
            decision.reasoning and (decision.alternatives_considered or decision.expected_outcome)
        ),
    )


def _related(parts: Parts, subject: str, period: Period, without: list[str]) -> list[Evidence]:
    found = parts.collector.search(subject, period, without)
    return [each.evidence for each in found if each.is_related][:_SOURCES_A_PERIOD]


def _labelled(label: str, argument: Argument) -> Argument:
    return {**argument, "point": f"{label}: {argument['point']}"}


def _omissions(decision: Decision, language: Language) -> list[str]:
    parts = {
        ("the reasoning", "근거"): decision.reasoning,
        ("the alternatives", "검토한 대안"): decision.alternatives_considered,
        ("the expected outcome", "기대 결과"): decision.expected_outcome,
    }
    missing = ", ".join(say(language, *name) for name, given in parts.items() if not given)
    advice = say(language, "Next time, also record: {}.", "다음에는 함께 기록한다: {}.")
    return [advice.format(missing)] if missing else []
