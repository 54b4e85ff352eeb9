"""What a review is asked, and which decision is meant."""

import re

from pydantic import BaseModel, Field

from brain_graph.dates.mentions import find_dates
from brain_graph.debate.parts import Parts
from brain_graph.debate.research.evidence import Found, Period
from brain_graph.errors import InvalidInputError, NotFoundError
from brain_graph.limits import check_query, require_text
from brain_graph.records.models import Decision
from brain_graph.text.terms import fold, terms
from brain_graph.text.topics import content_words

_ID = re.compile(r"dec-\S*|[0-9A-Z]{26}")
_LATEST = re.compile(r"\b(?:last|latest|most recent)\b|마지막|최근", re.IGNORECASE)
_CLEAR_LEAD = 0.25
_NAMED_AT_MOST = 5


class ReviewRequest(BaseModel):
    decision_id: str = Field(description="Its id, or words: 'the pricing decision last month'")
    include_outcomes: bool = Field(True, description="Whether its recorded outcomes are read")


def decision_named(words: str, parts: Parts) -> Decision:
    """The decision with this id, or the one that the words clearly mean. It never guesses."""
    check_query(words := require_text(words, "decision_id"), "decision_id")
    decisions, clock = parts.records.decisions, parts.core.clock
    if decisions.shelf.log.get(words) or _ID.fullmatch(words):
        return decisions.get(words)
    if titled := [d for d in decisions.all() if fold(d.title) == fold(words)]:
        return _the_one(titled, words, parts)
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
    fitting = next(filter(None, (_fitting(*reading, parts) for reading in readings)), [])
    if fitting and _LATEST.search(readings[-1][0]):
        return max(reversed(fitting), key=lambda decision: decision.timestamp)
    return _the_one(fitting, words, parts)


def _fitting(subject: str, period: Period, parts: Parts) -> list[Decision]:
    """The decisions that fit about as well as the best one."""
    if not content_words(subject):
        return parts.records.decisions.history(since=period.since, until=period.until).results

    asked = set(terms(subject))

    def fit(each: Found) -> float:
        # A word in the title counts twice: another decision may only mention the subject.
        texts = (each.decision.title, each.decision.headline) if each.decision else ()
        named = sum(len(asked & set(terms(text))) for text in texts)
        return named / len(asked) + (each.cosine or 0)

    found = [e for e in parts.collector.search(subject, period, ours_too=True) if e.is_related]
    scores = [(fit(each), each.decision) for each in found if each.decision]
    best = max((score for score, _ in scores), default=0)
    return [decision for score, decision in scores if best - score < _CLEAR_LEAD]


def _the_one(fitting: list[Decision], words: str, parts: Parts) -> Decision:
    if not fitting:
        raise NotFoundError(
            f"No decision fits {words[:80]!r}; see `brain decisions` or brain_decision_history"
        )
    if len(fitting) > 1:
        day_of = parts.core.clock.day_of
        named = (f"{d.id} ({d.title}, {day_of(d.timestamp)})" for d in fitting[:_NAMED_AT_MOST])
        raise InvalidInputError(f"Several decisions fit; give one id: {'; '.join(named)}")
    return fitting[0]
