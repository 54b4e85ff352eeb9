"""Precision, recall and their intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evals.proactive.cases import Case

_Z = 1.96


@dataclass(frozen=True)
class Outcome:
    case: Case
    # For each alert, whether it was the right one.
    alerts: list[bool]

    @property
    def is_hit(self) -> bool:
        return any(self.alerts)

    @property
    def is_missed(self) -> bool:
        return self.case.should_alert and not self.is_hit

    @property
    def false_alarms(self) -> int:
        """A second alert for the same thing is one too."""
        return len(self.alerts) - self.is_hit


@dataclass(frozen=True)
class Score:
    hits: int
    false_alarms: int
    misses: int

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Score":
        return cls(
            sum(outcome.is_hit for outcome in outcomes),
            sum(outcome.false_alarms for outcome in outcomes),
            sum(outcome.is_missed for outcome in outcomes),
        )

    @property
    def precision(self) -> float:
        return self.hits / max(1, self.hits + self.false_alarms)

    @property
    def recall(self) -> float:
        return self.hits / max(1, self.hits + self.misses)

    def __str__(self) -> str:
        f1 = 2 * self.hits / max(1, 2 * self.hits + self.false_alarms + self.misses)
        precision = _share(self.hits, self.hits + self.false_alarms)
        return f"{precision:<28}{_share(self.hits, self.hits + self.misses):<28}{f1:.2f}"


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """The 95% Wilson interval of a share."""
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    spread = successes * (trials - successes) / max(1, trials) + _Z**2 / 4
    margin = _Z * math.sqrt(spread) / (trials + _Z**2)
    return max(0, centre - margin), min(1, centre + margin)


def _share(successes: int, trials: int) -> str:
    low, high = wilson(successes, trials)
    return f"{successes / max(1, trials):.2f} ({successes}/{trials}, {low:.2f}-{high:.2f})"
