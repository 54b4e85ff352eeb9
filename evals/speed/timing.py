"""Times several things turn by turn, so that a busy moment slows them all alike."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")


class Timing(NamedTuple):
    """In milliseconds."""

    median: float
    p95: float


@dataclass(frozen=True)
class Cost:
    """In milliseconds. The processor time is that of every thread."""

    processor: float = 0
    wall: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.processor + other.processor, self.wall + other.wall)

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(self.processor - other.processor, self.wall - other.wall)


class Figure(NamedTuple):
    measure: str
    value: float
    # The most that `value` may be; or the least, with `at_least`. None where there is no target.
    target: float | None
    detail: str
    at_least: bool = False

    @property
    def is_met(self) -> bool:
        if self.target is None:
            return True
        return self.value >= self.target if self.at_least else self.value <= self.target


def compared(measure: str, one: Cost, other: Cost, target: float | None) -> Figure:
    """The ratio of the processor times, with that of the wall times beside it."""
    detail = (
        f"{one.processor:,.1f} / {other.processor:,.1f} ms;"
        f" wall {one.wall / other.wall:.2f}, {one.wall:,.1f} / {other.wall:,.1f} ms"
    )
    return Figure(measure, one.processor / other.processor, target, detail)


def report(figures: Iterable[Figure]) -> int:
    """Print each figure beside its target. Returns 1 if one is missed."""
    all_met = True
    for figure in figures:
        sign = "≥" if figure.at_least else "≤"
        target = f"{sign} {figure.target}" if figure.target else ""
        verdict = "" if figure.is_met else "  MISSED"
        line = f"{figure.measure:<46}{figure.value:>8.2f}  {target:<8}{figure.detail}{verdict}"
        print(line, flush=True)
        all_met &= figure.is_met
    return 0 if all_met else 1


def cost_of(work: Callable[[], object], server_seconds: Callable[[], float] = float) -> Cost:
    """`server_seconds` gives the processor time so far of another process, which is added."""
    served, used, started = server_seconds(), time.process_time(), time.perf_counter()
    work()
    wall, used = time.perf_counter() - started, time.process_time() - used
    return Cost(1000 * (used + server_seconds() - served), 1000 * wall)


def median_of(costs: Sequence[Cost]) -> Cost:
    return Cost(median(cost.processor for cost in costs), median(cost.wall for cost in costs))


def processor_milliseconds(work: Callable[[], object]) -> float:
    return cost_of(work).processor


def milliseconds(work: Callable[[], object]) -> float:
    return cost_of(work).wall


def costs_in_turns(
    work: Mapping[str, Callable[[T], object]],
    inputs: Iterable[T],
    server_seconds: Callable[[], float] = float,
) -> dict[str, Cost]:
    """The median of each, after five inputs to warm up."""
    costs = _taking_turns(work, inputs, server_seconds)
    return {name: median_of(all_[5:]) for name, all_ in costs.items()}


def in_turns(
    work: Mapping[str, Callable[[T], object]], inputs: Iterable[T], warm_up: int = 5
) -> dict[str, Timing]:
    walls = {name: [c.wall for c in all_] for name, all_ in _taking_turns(work, inputs).items()}
    return {name: Timing(*np.percentile(all_[warm_up:], [50, 95])) for name, all_ in walls.items()}


def _taking_turns(
    work: Mapping[str, Callable[[T], object]],
    inputs: Iterable[T],
    server_seconds: Callable[[], float] = float,
) -> dict[str, list[Cost]]:
    """The order changes with each input, so that none always finds the caches warmed by another."""
    costs: dict[str, list[Cost]] = {name: [] for name in work}
    names = list(work)
    for given in inputs:
        names = [*names[1:], names[0]]
        for name in names:
            costs[name].append(cost_of(partial(work[name], given), server_seconds))
    return costs
