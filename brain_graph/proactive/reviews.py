"""Decisions whose outcome should be known by now."""

from collections.abc import Iterator
from datetime import UTC, date, timedelta
from functools import lru_cache
from typing import Any

from brain_graph.core import Core
from brain_graph.dates.clock import Timestamp
from brain_graph.dates.mentions import find_dates
from brain_graph.proactive.alert import Alert, alert_id, quoted
from brain_graph.records.decisions import Decisions
from brain_graph.records.models import Decision
from brain_graph.text.language import say
from brain_graph.vault import layout
from brain_graph.vault.record_log import Record, RecordLog

_WAIT = timedelta(days=30)
_WAIT_IF_UNSURE = timedelta(days=14)
# A decision that expects nothing in particular stops being due after this long.
_LAPSES = timedelta(days=90)
_ALERTS_AT_ONCE = 10


class _Memo(Record):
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
