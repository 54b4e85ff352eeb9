"""Finds the alerts about commitments, reversals, decisions to review, and the time of day."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, timedelta
from functools import lru_cache
from typing import Any

from brain_graph.core import Core
from brain_graph.kinds.commitments.commitments import stale_among
from brain_graph.kinds.linked.home import stale_line, vault_language
from brain_graph.kinds.linked.models import Commitment, Decision
from brain_graph.kinds.timeline import Stretch, Timeline
from brain_graph.language.dates.clock import Timestamp, named_day
from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.languages import Language, say
from brain_graph.vault import layout
from brain_graph.vault.notes.parsing import note_name, wikilink
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.workflows.alerts.alert import Alert, AlertKind, alert_id, counted, quoted
from brain_graph.workflows.alerts.reversal.finder import Suspicion

DUE_SOON_DAYS = 3
# The one alert for all the tasks that were left open long ago.
STALE_ID = alert_id("commitment_overdue", "stale")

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

_NOON = 12
_FRIDAY = 4
_MAX_SOURCES = 5


class _Memo(LogLine):
    """What is needed here of a line in the log of debates and reviews."""

    timestamp: Timestamp
    review: dict[str, Any] | None = None


class Detectors:
    """Makes alerts from the vault's records and the clock, by rule."""

    def __init__(self, core: Core, timeline: Timeline) -> None:
        self._core = core
        self._timeline = timeline
        self._records = timeline.records
        self._memos = RecordLog(core.vault, layout.DEBATE_LOG, _Memo)

    def alerts(self, suspicions: Sequence[Suspicion]) -> list[Alert]:
        """Find all that hold now. `suspicions` are the possible reversals, the oldest first."""
        now = self._core.clock.now()
        owed = [commitment for commitment in self._records.commitments.all() if commitment.is_open]
        stale = stale_among((c for c in owed if not c.is_in_doubt(now.date())), now.date())
        told = {commitment.id for commitment in stale}
        return [
            *([self._stale(stale)] if stale else ()),
            *self.due_commitments(c for c in owed if c.id not in told),
            *map(self.reversal, reversed(suspicions)),
            *(self._review(*due) for due in self.due_reviews()[:_ALERTS_AT_ONCE]),
            *(self._morning_brief() if now.hour < _NOON else ()),
            *(self._weekly_review() if now.weekday() == _FRIDAY else ()),
        ]

    def due_commitments(
        self, commitments: Iterable[Commitment], language: Language | None = None
    ) -> Iterator[Alert]:
        """Alert for each that is overdue or due soon, by default in its own language."""
        today = self._core.clock.today()
        for owed in commitments:
            is_owed = owed.is_open and not owed.is_in_doubt(today)
            if is_owed and (due := owed.due) and (left := (due - today).days) <= DUE_SOON_DAYS:
                yield self._commitment(
                    owed, left, language or self._core.language_for(owed.description)
                )

    def reversal(self, suspicion: Suspicion) -> Alert:
        older, newer = suspicion.older, suspicion.newer
        language = self._core.language_for(newer.decision)
        then, now = (self._core.clock.day_of(decision.timestamp) for decision in (older, newer))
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
            score=score if (self._core.clock.today() - now).days <= _FRESH_DAYS else 0.5,
            sources=(older.id, newer.id),
        )

    def due_reviews(self) -> list[tuple[Decision, date]]:
        """List decisions to review, each with the day it fell due, the most pressing first."""
        clock, put_off = self._core.clock, self._put_off()
        today = clock.today()
        # Stored times are in UTC, and comparing thousands of them is faster within one zone.
        lapsed = clock.start_of(today - _LAPSES - _WAIT).astimezone(UTC)
        due = []
        for decision in self._records.decisions.all():
            is_live = decision.expected_outcome or decision.timestamp >= lapsed
            if is_live and decision.status in ("decided", "implemented") and not decision.outcomes:
                made = clock.day_of(decision.timestamp)
                day = _review_day(decision.expected_outcome, made, decision.confidence)
                if (day := max(day, put_off.get(decision.id, day))) <= today:
                    due.append((decision, day))
        return sorted(due, key=lambda item: (_was_a_bet(item[0]), item[1]), reverse=True)

    def _stale(self, stale: list[Commitment]) -> Alert:
        language = vault_language(self._core) or self._core.language_for(stale[0].description)
        latest = tuple(commitment.id for commitment in stale[:5])
        return Alert(
            id=STALE_ID,
            kind="commitment_overdue",
            subjects=latest,
            message=stale_line(stale, language),
            why_now=say(
                language, "Each has been left for over a month.", "모두 한 달 넘게 그대로입니다."
            ),
            score=0.6,
            sources=latest,
        )

    def _commitment(self, commitment: Commitment, days_left: int, language: Language) -> Alert:
        due, late = commitment.due, -days_left
        is_mine = not commitment.assigned_to or self._records.people.is_me(commitment.assigned_to)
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
            when = say(
                language, *near.get(days_left, (f"in {days_left} days", f"{days_left}일 뒤"))
            )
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

    def _put_off(self) -> dict[object, date]:
        """Find until when each review settles its decision: for good, unless it was too early."""
        return {
            memo.review.get("decision_id"): self._core.clock.day_of(memo.timestamp) + _WAIT
            if memo.review.get("verdict") == "too_early"
            else date.max
            for memo in self._memos.all()
            if memo.review
        }

    def _review(self, decision: Decision, day: date) -> Alert:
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

    def _morning_brief(self) -> Iterator[Alert]:
        today = self._core.clock.today()
        if (day := self._timeline.last_active_day(before=today)) is None:
            return
        activity = self._timeline.between(day, day)
        if not activity.sources:
            return
        language = self._language(activity)
        last, what = named_day(day, language), _tally(activity, language)
        yield Alert(
            id=alert_id("morning_brief", str(today)),
            kind="morning_brief",
            subjects=(str(today),),
            message=say(
                language,
                f"Your morning brief is ready. {last}: {what}.",
                f"아침 브리핑이 준비되었습니다. {last}: {what}.",
            ),
            why_now=say(language, "A new day has begun.", "새 하루가 시작되었습니다."),
            score=0.73,
            sources=tuple(activity.sources[:_MAX_SOURCES]),
        )

    def _weekly_review(self) -> Iterator[Alert]:
        today = self._core.clock.today()
        week = self._timeline.between(today - timedelta(_FRIDAY), today)
        if not week.sources:
            return
        language = self._language(week)
        key, what = today.strftime("%G-W%V"), _tally(week, language)
        message = say(
            language, f"Time to review the week: {what}.", f"한 주를 돌아볼 때입니다: {what}."
        )
        if latest := ", ".join(quoted(decision.title) for decision in week.decisions[-3:]):
            message += say(language, f" Decided: {latest}.", f" 결정: {latest}.")
        yield Alert(
            id=alert_id("weekly_review", key),
            kind="weekly_review",
            subjects=(key,),
            message=message,
            why_now=say(language, "It is Friday.", "오늘은 금요일입니다."),
            # Unasked, it waits for the afternoon, when the week is nearly over.
            score=0.74 if self._core.clock.now().hour >= _NOON else 0.5,
            sources=tuple(week.sources[:_MAX_SOURCES]),
        )

    def _language(self, activity: Stretch) -> Language:
        texts = [each.title for each in activity.meetings[-5:]]
        texts += [decision.title for decision in activity.decisions[-5:]]
        texts += [commitment.description for commitment in activity.promised[-5:]]
        texts += [str(edit.data.get("content_snippet", "")) for edit in activity.edits[-5:]]
        texts += [
            m.content[:200] for talk in activity.talks[-5:] for m in self._timeline.said_in(talk)
        ]
        return vault_language(self._core) or self._core.language_for(" ".join(texts))


def _was_a_bet(decision: Decision) -> bool:
    return bool(decision.expected_outcome) or decision.confidence == "low"


@lru_cache(maxsize=20_000)
def _review_day(expected_outcome: str | None, made: date, confidence: str) -> date:
    """The day after the last date that the expected outcome names, or a fixed wait."""
    named = find_dates(expected_outcome[:1000], made, prefer="future") if expected_outcome else []
    ends = [mention.last + timedelta(1) for mention in named if mention.last > made]
    return max(ends, default=made + (_WAIT_IF_UNSURE if confidence == "low" else _WAIT))


def _tally(activity: Stretch, language: Language) -> str:
    counts = (
        (len(activity.meetings), "meeting", "회의"),
        (len(activity.decisions), "decision", "결정"),
        (len(activity.promised), "new commitment", "새 약속"),
        (len(activity.completed), "finished commitment", "끝낸 약속"),
        (len({edit.data["path"] for edit in activity.edits}), "edited note", "고친 노트"),
        (len({talk.session_id for talk in activity.talks}), "conversation", "대화"),
    )
    return ", ".join(say(language, counted(n, en), f"{ko} {n}건") for n, en, ko in counts if n)
