"""Alerts about records: commitments that are due, suspected reversals and decisions to review."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, timedelta
from functools import lru_cache
from typing import Any

from brain_graph.core import Core
from brain_graph.kinds.commitments.commitments import stale_among
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.linked.home import stale_line, vault_language
from brain_graph.kinds.linked.models import Commitment, Decision
from brain_graph.language.dates.clock import Timestamp
from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.languages import say
from brain_graph.vault import layout
from brain_graph.vault.notes.parsing import note_name, wikilink
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.workflows.alerts.alert import Alert, AlertKind, alert_id, counted, quoted
from brain_graph.workflows.alerts.reversal.finder import Suspicion

DUE_SOON_DAYS = 3
_DUE_SOON_SCORES = (0.85, 0.8, 0.65, 0.55)
_FRESH_DAYS = 30
_REASONS = {
    "changed": ("it settles the same thing differently", "같은 사안을 다르게 정했습니다"),
    "replaced": ("it replaces what was chosen then", "이전에 정한 것을 대체합니다"),
    "withdrawn": ("it gives up what was decided then", "이전에 정한 것을 거두어들입니다"),
    "revived": ("it does what was ruled out then", "하지 않기로 한 일을 하기로 했습니다"),
    "revisited": ("it answers the same question again", "같은 문제를 다시 결정했습니다"),
}

_WAIT = timedelta(days=30)
_WAIT_IF_UNSURE = timedelta(days=14)
# A decision that expects nothing in particular stops being due after this long.
_LAPSES = timedelta(days=90)
_ALERTS_AT_ONCE = 10


def commitment_alerts(core: Core, commitments: Iterable[Commitment]) -> Iterator[Alert]:
    today = core.clock.today()
    owed = [c for c in commitments if c.is_open and not c.is_in_doubt(today)]
    if stale := stale_among(owed, today):
        yield _stale_alert(core, stale)
    told = {commitment.id for commitment in stale}
    for commitment in owed:
        days_left = (commitment.due - today).days if commitment.due else None
        if days_left is not None and days_left <= DUE_SOON_DAYS and commitment.id not in told:
            yield _commitment_alert(core, commitment, days_left)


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


def _stale_alert(core: Core, stale: list[Commitment]) -> Alert:
    language = vault_language(core) or core.language_for(stale[0].description)
    latest = tuple(commitment.id for commitment in stale[:5])
    return Alert(
        id=alert_id("commitment_overdue", "stale"),
        kind="commitment_overdue",
        subjects=latest,
        message=stale_line(stale, language),
        why_now=say(
            language, "Each has been left for over a month.", "모두 한 달 넘게 그대로입니다."
        ),
        score=0.6,
        sources=latest,
    )


def _commitment_alert(core: Core, commitment: Commitment, days_left: int) -> Alert:
    language = core.language_for(commitment.description)
    due, late = commitment.due, -days_left
    is_mine = commitment.assigned_to in ("", "me", *core.settings.me)
    what = quoted(commitment.description) + ("" if is_mine else f" ({commitment.assigned_to})")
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
    if commitment.origin == "quote":
        why = say(
            language, f"You said so in a chat, for {due}.", f"대화에서 {due}까지로 말했습니다."
        )
    if commitment.from_note:
        path = commitment.vault_path or ""
        place = wikilink(path, note_name(path), commitment.anchor)
        why += say(
            language,
            f" See line {commitment.line} of {place}.",
            f" {place}의 {commitment.line}번째 줄입니다.",
        )
    # A new due date is a new promise, which may slip again.
    identifier = alert_id(kind, f"{commitment.id} {due}")
    return Alert(identifier, kind, (commitment.id,), message, why, score, (commitment.id,))


class _Memo(LogLine):
    """What is needed here of a line in the log of debates and reviews."""

    timestamp: Timestamp
    review: dict[str, Any] | None = None


class Reviews:
    def __init__(self, core: Core, decisions: Decisions) -> None:
        self._core = core
        self._decisions = decisions
        self._memos = RecordLog(core.vault, layout.DEBATE_LOG, _Memo)

    def due(self) -> list[tuple[Decision, date]]:
        """Each with the day on which it fell due, the most pressing first."""
        clock, put_off = self._core.clock, self._put_off()
        today = clock.today()
        # Stored times are in UTC, and comparing thousands of them is faster within one zone.
        lapsed = clock.start_of(today - _LAPSES - _WAIT).astimezone(UTC)
        due = []
        for decision in self._decisions.all():
            is_live = decision.expected_outcome or decision.timestamp >= lapsed
            if is_live and decision.status in ("decided", "implemented") and not decision.outcomes:
                made = clock.day_of(decision.timestamp)
                day = _review_day(decision.expected_outcome, made, decision.confidence)
                if (day := max(day, put_off.get(decision.id, day))) <= today:
                    due.append((decision, day))
        return sorted(due, key=lambda item: (_was_a_bet(item[0]), item[1]), reverse=True)

    def alerts(self) -> Iterator[Alert]:
        return (self._alert(decision, day) for decision, day in self.due()[:_ALERTS_AT_ONCE])

    def _put_off(self) -> dict[object, date]:
        """A review settles a decision, unless it found that it was too early to tell."""
        return {
            memo.review.get("decision_id"): self._core.clock.day_of(memo.timestamp) + _WAIT
            if memo.review.get("verdict") == "too_early"
            else date.max
            for memo in self._memos.all()
            if memo.review
        }

    def _alert(self, decision: Decision, day: date) -> Alert:
        language, clock = self._core.language_for(decision.decision), self._core.clock
        what = f"{quoted(decision.decision)} ({clock.day_of(decision.timestamp)})"
        message = say(language, f"How did {what} turn out?", f"{what} 결정의 결과는 어땠나요?")
        if decision.expected_outcome:
            expected = quoted(decision.expected_outcome)
            message += say(language, f" You expected {expected}.", f" 기대한 결과: {expected}")
        return Alert(
            id=alert_id("decision_review_due", f"{decision.id} {day}"),
            kind="decision_review_due",
            subjects=(decision.id,),
            message=message,
            why_now=say(
                language,
                f"It has been due for review since {day}, and no outcome is recorded.",
                f"{day}부터 돌아볼 때가 되었는데 기록된 결과가 없습니다.",
            ),
            score=0.74 if _was_a_bet(decision) and clock.today() - day <= _LAPSES else 0.45,
            sources=(decision.id,),
        )


def _was_a_bet(decision: Decision) -> bool:
    return bool(decision.expected_outcome) or decision.confidence == "low"


@lru_cache(maxsize=20_000)
def _review_day(expected_outcome: str | None, made: date, confidence: str) -> date:
    """The day after the last date that the expected outcome names, or a fixed wait."""
    named = find_dates(expected_outcome[:1000], made, prefer="future") if expected_outcome else []
    ends = [mention.last + timedelta(1) for mention in named if mention.last > made]
    return max(ends, default=made + (_WAIT_IF_UNSURE if confidence == "low" else _WAIT))
