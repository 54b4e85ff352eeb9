"""Counts what the memory model is used for, by purpose and day, and holds it to a daily cap."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from typing import NotRequired

from typing_extensions import TypedDict

from brain_graph.errors import BrainError
from brain_graph.language.dates.clock import Clock
from brain_graph.language.dates.parse import parse_range
from brain_graph.llm.answers import Tokens
from brain_graph.vault import layout
from brain_graph.vault.record_log import LogLine, RecordLog, new_id
from brain_graph.vault.vault import Vault


class Use(LogLine):
    """One step of the model. It holds no remembered text."""

    day: date
    purpose: str
    model_calls: int
    input: int
    output: int
    # For the cap alone, where a model reports no tokens.
    estimated: int | None = None


class Cost(TypedDict):
    """Requests to the memory model, and their tokens as it reported them."""

    model_calls: int
    tokens: Tokens


class Costs(Cost):
    """A total, and the same by purpose, by day and, for all users of a `Brains`, by user."""

    purposes: dict[str, Cost]
    days: dict[str, Cost]
    users: NotRequired[dict[str, Cost]]


class UsageLog:
    """Stores each step of the memory model, and refuses more past the daily cap."""

    def __init__(self, vault: Vault, clock: Clock, daily_tokens: int | None) -> None:
        self._vault = vault
        self._clock = clock
        self._cap = daily_tokens
        self._log_at = lru_cache(maxsize=1)(lambda path: RecordLog(vault, path, Use))
        # What could not be written still counts towards the cap in this process.
        self._unsaved: list[Use] = []

    def note(self, purpose: str, calls: int, tokens: Tokens, estimated: int) -> None:
        """Store a step. If that fails, its answer is still good."""
        today = self._clock.today()
        use = Use(
            id=new_id(self._clock.now()),
            day=today,
            purpose=purpose,
            model_calls=calls,
            estimated=None if tokens["input"] or tokens["output"] else estimated or None,
            **tokens,
        )
        try:
            # A vault that was deleted during the call is not made again.
            if self._vault.exists(layout.FORMAT):
                self._log_at(_month_path(today)).put(use)
        except (BrainError, OSError) as error:
            self._unsaved = [*(each for each in self._unsaved if each.day == today), use]
            self._vault.warn(f"The model's usage is not saved: {error}")

    def refusal(self) -> str | None:
        """Why no step may begin today, if none may."""
        if self._cap is None:
            return None
        today = self._clock.today()
        uses = (*self._log_at(_month_path(today)).all(), *self._unsaved)
        spent = sum(u.input + u.output + (u.estimated or 0) for u in uses if u.day == today)
        if spent < self._cap:
            return None
        return f"today's {self._cap:,} tokens (daily_tokens) are used up"

    def since(self, since: str | date | None) -> Iterator[Use]:
        """The steps from a day on, or all of them."""
        start, _ = parse_range(since, None, self._clock)
        first = self._clock.day_of(start) if start else date.min
        for path in self._vault.files(layout.USAGE, ".jsonl"):
            if path >= _month_path(first):
                yield from (u for u in RecordLog(self._vault, path, Use).all() if u.day >= first)


def costs_of(uses: Iterable[Use], into: Costs | None = None) -> Costs:
    """Add up steps, from nothing or on top of earlier `Costs`."""
    costs = into or Costs(model_calls=0, tokens=Tokens(input=0, output=0), purposes={}, days={})
    for use in uses:
        purpose = costs["purposes"].setdefault(use.purpose, _nothing())
        for cost in (costs, purpose, costs["days"].setdefault(str(use.day), _nothing())):
            cost["model_calls"] += use.model_calls
            cost["tokens"]["input"] += use.input
            cost["tokens"]["output"] += use.output
    costs["days"] = dict(sorted(costs["days"].items()))
    return costs


def _nothing() -> Cost:
    return Cost(model_calls=0, tokens=Tokens(input=0, output=0))


def _month_path(day: date) -> str:
    return f"{layout.USAGE}/{day.isoformat()[:7]}.jsonl"
