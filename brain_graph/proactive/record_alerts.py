"""Alerts about records: late commitments, suspected reversals and decisions to look back on."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import lru_cache

from brain_graph.core import Core
from brain_graph.dates.mentions import find_dates
from brain_graph.proactive.alert import Alert, AlertKind, alert_id, counted, quoted
from brain_graph.proactive.reversal.finder import Suspicion
from brain_graph.records.models import Commitment, Decision
from brain_graph.text.language import say

DUE_SOON_DAYS = 3
_DUE_SOON_SCORES = (0.85, 0.8, 0.65, 0.55)
_REVIEW_AFTER_DAYS = {"low": 14, "medium": 30, "high": 30}
# A decision that expects nothing in particular stops being due for review after this long.
_REVIEW_LAPSES_DAYS = 90
_REVIEWS_AT_ONCE = 10
_FRESH_DAYS = 30
_REASONS = {
    "changed": ("it settles the same thing differently", "같은 사안을 다르게 정했습니다"),
    "replaced": ("it replaces what was chosen then", "이전에 정한 것을 대체합니다"),
    "withdrawn": ("it gives up what was decided then", "이전에 정한 것을 거두어들입니다"),
    "revived": ("it does what was ruled out then", "하지 않기로 한 일을 하기로 했습니다"),
    "revisited": ("it answers the same question again", "같은 문제를 다시 결정했습니다"),
}


def commitment_alerts(core: Core, commitments: Iterable[Commitment]) -> Iterator[Alert]:
    today = core.clock.today()
    for commitment in commitments:
        if commitment.is_open and commitment.due and (commitment.due - today).days <= DUE_SOON_DAYS:
            yield _commitment_alert(core, commitment, (commitment.due - today).days)


def reversal_alert(core: Core, suspicion: Suspicion) -> Alert:
    older, newer = suspicion.older, suspicion.newer
    language = core.language_for(newer.decision)
    then, now = (core.clock.day_of(decision.timestamp) for decision in (older, newer))
    before, after = quoted(older.decision), quoted(newer.decision)
    if suspicion.quotes:
        first, second = map(quoted, suspicion.quotes)
        why = say(language, f"{second} clashes with {first}", f"{first} ↔ {second}")
    else:
        why = say(language, *_REASONS.get(suspicion.reason, _REASONS["changed"]))
    score = 0.7 if suspicion.reason == "revisited" else 0.9
    return Alert(
        id=alert_id("decision_reversal", f"{older.id} {newer.id}"),
        kind="decision_reversal",
        subjects=(older.id, newer.id),
        message=say(
            language,
            f"{after} ({now}) may reverse {before} ({then}). Does it supersede it?",
            f"{after}({now}) 결정이 {before}({then}) 결정과 어긋나 보입니다. 대체할까요?",
        ),
        why_now=say(
            language,
            f"Both are in force since the decision of {now}, and {why}.",
            f"{now}부터 두 결정이 모두 유효한 상태입니다: {why}.",
        ),
        score=score if (core.clock.today() - now).days <= _FRESH_DAYS else 0.5,
        sources=(older.id, newer.id),
    )


def reviews_due(core: Core, decisions: Iterable[Decision]) -> list[tuple[Decision, date]]:
    """Decisions in force whose outcome should be known by now, the most pressing first."""
    today = core.clock.today()
    lapsed = core.clock.start_of(today - timedelta(_REVIEW_LAPSES_DAYS + 30))
    due = []
    for decision in decisions:
        is_unexamined = decision.status in ("decided", "implemented") and not decision.outcomes
        if is_unexamined and (decision.expected_outcome or decision.timestamp >= lapsed):
            made = core.clock.day_of(decision.timestamp)
            day = _review_day(decision.expected_outcome, made, decision.confidence)
            if day <= today:
                due.append((decision, day))
    due.sort(key=lambda item: (_was_a_bet(item[0]), item[1]), reverse=True)
    return due


def review_alerts(core: Core, due: list[tuple[Decision, date]]) -> Iterator[Alert]:
    for decision, day in due[:_REVIEWS_AT_ONCE]:
        language = core.language_for(decision.decision)
        made, text = core.clock.day_of(decision.timestamp), quoted(decision.decision)
        message = say(
            language,
            f"How did {text} ({made}) turn out?",
            f"{text}({made}) 결정의 결과는 어땠나요?",
        )
        if decision.expected_outcome:
            expected = quoted(decision.expected_outcome)
            message += say(language, f" You expected {expected}.", f" 기대한 결과: {expected}")
        is_fresh = (core.clock.today() - day).days <= _REVIEW_LAPSES_DAYS
        yield Alert(
            id=alert_id("decision_review_due", decision.id),
            kind="decision_review_due",
            subjects=(decision.id,),
            message=message,
            why_now=say(
                language,
                f"It has been due for review since {day}, and no outcome is recorded.",
                f"{day}부터 돌아볼 때가 되었는데 기록된 결과가 없습니다.",
            ),
            score=0.74 if _was_a_bet(decision) and is_fresh else 0.45,
            sources=(decision.id,),
        )


def _was_a_bet(decision: Decision) -> bool:
    return bool(decision.expected_outcome) or decision.confidence == "low"


@lru_cache(maxsize=20_000)
def _review_day(expected_outcome: str | None, made: date, confidence: str) -> date:
    """The day after the last date that the expected outcome names, or a fixed wait."""
    named = find_dates(expected_outcome[:1000], made, prefer="future") if expected_outcome else []
    ends = [mention.last + timedelta(1) for mention in named if mention.last > made]
    return max(ends, default=made + timedelta(_REVIEW_AFTER_DAYS[confidence]))


def _commitment_alert(core: Core, commitment: Commitment, days_left: int) -> Alert:
    language = core.language_for(commitment.description)
    due, late = commitment.due, -days_left
    what = quoted(commitment.description) + (
        f" ({commitment.assigned_to})" if commitment.assigned_to else ""
    )
    kind: AlertKind = "commitment_overdue" if late > 0 else "commitment_due_soon"
    if late > 0:
        message = say(
            language,
            f"{what} is {counted(late, 'day')} overdue.",
            f"{what}의 기한이 {late}일 지났습니다.",
        )
        why = say(
            language,
            f"It was due on {due} and is still open.",
            f"기한은 {due}이었고 아직 끝나지 않았습니다.",
        )
        score = 0.95 - 0.005 * min(late, _FRESH_DAYS)
    else:
        near = {0: ("today", "오늘"), 1: ("tomorrow", "내일")}
        when = say(language, *near.get(days_left, (f"in {days_left} days", f"{days_left}일 뒤")))
        message = say(language, f"{what} is due {when}.", f"{what}의 기한이 {when}입니다.")
        why = say(
            language,
            f"It is due on {due} and is still open.",
            f"기한은 {due}이고 아직 끝나지 않았습니다.",
        )
        score = _DUE_SOON_SCORES[days_left]
    # A new due date is a new promise, which may slip again.
    identifier = alert_id(kind, f"{commitment.id} {due}")
    return Alert(identifier, kind, (commitment.id,), message, why, score, (commitment.id,))
