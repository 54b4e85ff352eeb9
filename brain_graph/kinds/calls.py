"""What the built-in kinds' calls share: the dates that they take and the results that they give."""

import heapq
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Generic, TypeVar

from brain_graph.kinds.noted import N
from brain_graph.language.dates.clock import Clock
from brain_graph.language.dates.parse import parse_moment, parse_range

DateLike = str | date | datetime

T = TypeVar("T")


def moment_of(when: DateLike | None, clock: Clock) -> datetime:
    """When something happened. Another day with no time is its noon, safely inside it."""
    if when is None or (isinstance(when, str) and not when.strip()):
        return clock.now()
    moment = clock.local(parse_moment(when, clock))
    if isinstance(when, datetime) or moment != clock.start_of(moment.date()):
        return moment
    return clock.now() if moment.date() == clock.today() else moment + timedelta(hours=12)


@dataclass(frozen=True)
class Page(Generic[T]):
    """The first `limit` matches, and how many there are in all."""

    results: list[T]
    total: int


def between(
    records: list[N], since: DateLike | None, until: DateLike | None, clock: Clock
) -> list[N]:
    """Keep the records from the day `since` to the day `until`, as dates or in words."""
    first, last = parse_range(since, until, clock)
    return [each for each in records if (first or each.at) <= each.at <= (last or each.at)]


def newest(records: list[N], limit: int) -> Page[N]:
    """Return the newest records. Of two with one time, the later logged comes first."""
    return Page(heapq.nlargest(limit, records[::-1], key=lambda record: record.at), len(records))


@dataclass(frozen=True)
class Saved(Generic[T]):
    """A stored record, with what its author should know about how it was understood."""

    record: T
    warnings: list[str]
