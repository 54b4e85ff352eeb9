"""Finds the decision to review, what was known then, and what has happened since."""

import re
from datetime import timedelta

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from brain_graph.errors import InvalidInputError, NotFoundError
from brain_graph.kinds.linked.models import Assessment, Decision
from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.languages import Language, say
from brain_graph.language.sentences import clip
from brain_graph.language.terms import fold, terms
from brain_graph.language.topics import content_words
from brain_graph.limits import check_query, require_text
from brain_graph.workflows.debate.arguments import cited, quotable
from brain_graph.workflows.debate.debates import Debates
from brain_graph.workflows.debate.evidence import RATINGS, Found, Period, decision_text, full_ids
from brain_graph.workflows.debate.shapes import Argument, Evidence
from brain_graph.workflows.debate.weighing import quoted

_ID = re.compile(r"dec-\S*|[0-9A-Z]{26}")
_LATEST = re.compile(r"\b(?:last|latest|most recent)\b|마지막|최근", re.IGNORECASE)
_CLEAR_LEAD = 0.25
_NAMED_AT_MOST = 5

_SOURCES_A_PERIOD = 5
_MAX_OUTCOMES = 5


class ReviewRequest(BaseModel):
    decision_id: str = Field(description="Its id, or words: 'the pricing decision last month'")
    include_outcomes: bool = Field(True, description="Read its outcomes")


def decision_named(words: str, debates: Debates) -> Decision:
    """Find the decision with this id, or the one that the words clearly mean. It never guesses."""
    check_query(words := require_text(words, "decision_id"), "decision_id")
    decisions, clock = debates.records.decisions, debates.core.clock
    if decisions.folder.log.get(words) or _ID.fullmatch(words):
        return decisions.get(words)
    if titled := [d for d in decisions.all() if fold(d.title) == fold(words)]:
        return _the_one(titled, words, debates)
    readings = [(words, Period())]
    for first, last, start, end in find_dates(words, clock.today(), prefer="past")[:1]:
        dated = (
            f"{words[:start]} {words[end:]}",
            Period(clock.start_of(first), clock.end_of(last)),
        )
        # In "the Q3 budget" and "Friday deploys", the date is part of the subject.
        named = fold(words[start:end])
        is_subject = any(named in fold(d.headline) for d in decisions.all())
        readings = [*readings, dated] if is_subject else [dated]
    fitting = next(filter(None, (_fitting(*reading, debates) for reading in readings)), [])
    if fitting and _LATEST.search(readings[-1][0]):
        return max(reversed(fitting), key=lambda decision: decision.timestamp)
    return _the_one(fitting, words, debates)


def _fitting(subject: str, period: Period, debates: Debates) -> list[Decision]:
    """The decisions that fit about as well as the best one."""
    if not content_words(subject):
        return debates.records.decisions.history(since=period.since, until=period.until).results

    asked = set(terms(subject))

    def fit(each: Found) -> float:
        # A word in the title counts twice: another decision may only mention the subject.
        texts = (each.decision.title, each.decision.headline) if each.decision else ()
        named = sum(len(asked & set(terms(text))) for text in texts)
        return named / len(asked) + (each.cosine or 0)

    found = [e for e in debates.collector.search(subject, period, ours_too=True) if e.is_related]
    scores = [(fit(each), each.decision) for each in found if each.decision]
    best = max((score for score, _ in scores), default=0)
    return [decision for score, decision in scores if best - score < _CLEAR_LEAD]


def _the_one(fitting: list[Decision], words: str, debates: Debates) -> Decision:
    if not fitting:
        raise NotFoundError(
            f"No decision fits {words[:80]!r}; see `brain decisions` or brain_decision_history"
        )
    if len(fitting) > 1:
        day_of = debates.core.clock.day_of
        named = (f"{d.id} ({d.title}, {day_of(d.timestamp)})" for d in fitting[:_NAMED_AT_MOST])
        raise InvalidInputError(f"Several decisions fit; give one id: {'; '.join(named)}")
    return fitting[0]


class File(TypedDict):
    """What a review is judged from. `made` and `then` hold nothing that was learnt afterwards."""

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


def open_file(debates: Debates, decision: Decision, include_outcomes: bool) -> File:
    """Collect what was known when a decision was made, and what has happened since."""
    core, passages = debates.core, debates.collector.passages
    log = debates.records.decisions.folder.log
    language, subject = core.language_for(decision.headline), clip(decision.headline, 150)
    shown = decision if include_outcomes else decision.updated(outcomes=())
    own, outcomes = passages.of_record(shown), shown.outcomes[-_MAX_OUTCOMES:]
    # What was said in the meeting that made the decision was known then.
    until = decision.timestamp - timedelta(milliseconds=0 if decision.meeting_id else 1)
    day = core.clock.day_of(until)
    before = [passages.of_record(d, day) for d in log.many([decision.supersedes or ""])]
    after = [passages.of_record(d) for d in log.many([decision.superseded_by or ""])]
    linked = [decision.id, *(item["id"] for item in (*before, *after))]
    earlier = _related(debates, subject, Period(until=until), linked)
    skipped = [*linked, decision.meeting_id or "", *(item["id"] for item in earlier)]
    # Nor is the message that made it something that happened since.
    skipped += full_ids(decision.sources, decision.thread_id)
    later = _related(debates, subject, Period(decision.timestamp), skipped)
    reasons = [
        cited(say(language, *label), decision.id, quotable(text))
        for label, text in (
            (("Reasoning", "근거"), decision.reasoning),
            (("Context", "배경"), decision.context),
            *((("Alternative", "대안"), other) for other in decision.alternatives_considered[:3]),
        )
    ]
    replaced = say(language, "It replaced", "대체한 결정")
    for item in before:
        argument = quoted(item, subject, language)
        reasons.append({**argument, "point": f"{replaced}: {argument['point']}"})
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
        soul=debates.soul(),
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


def _related(debates: Debates, subject: str, period: Period, without: list[str]) -> list[Evidence]:
    # An earlier review's lesson is neither what was known nor what happened.
    hits = debates.collector.search(subject, period, without)
    found = [each for each in hits if each.evidence["kind"] != "lesson"]
    return [each.evidence for each in found if each.is_related][:_SOURCES_A_PERIOD]


def _omissions(decision: Decision, language: Language) -> list[str]:
    parts = {
        ("the reasoning", "근거"): decision.reasoning,
        ("the alternatives", "검토한 대안"): decision.alternatives_considered,
        ("the expected outcome", "기대 결과"): decision.expected_outcome,
    }
    missing = ", ".join(say(language, *name) for name, given in parts.items() if not given)
    advice = say(language, "Next time, also record: {}.", "다음에는 함께 기록한다: {}.")
    return [advice.format(missing)] if missing else []
