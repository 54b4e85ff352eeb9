"""Days, ISO weeks and calendar months, and where their summaries are kept."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, Self

from brain_graph.dates.parse import parse_period
from brain_graph.errors import InvalidInputError
from brain_graph.vault import layout

PeriodType = Literal["daily", "weekly", "monthly"]

FOLDERS: dict[PeriodType, str] = {
    "daily": layout.DAILY,
    "weekly": layout.WEEKLY,
    "monthly": layout.MONTHLY,
}

_KEY = re.compile(r"(\d{4})(?:-?W(\d\d?)|[-./](\d\d?)(?:[-./](\d\d?))?)", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Period:
    first: date
    type: PeriodType

    @classmethod
    def around(cls, day: date, period_type: PeriodType = "daily") -> Self:
        days_in = {"daily": 0, "weekly": day.weekday(), "monthly": day.day - 1}[period_type]
        return cls(day - timedelta(days_in), period_type)

    @classmethod
    def from_key(cls, key: str) -> Self | None:
        """`2026-02-16`, `2026-W08` or `2026-02`; None for anything else."""
        if not (match := _KEY.fullmatch(key.strip())):
            return None
        year, week, month, day = match.groups()
        if not date.min.year < int(year) < date.max.year:
            return None
        try:
            if week:
                return cls(date.fromisocalendar(int(year), int(week), 1), "weekly")
            return cls(date(int(year), int(month), int(day or 1)), "daily" if day else "monthly")
        except ValueError:
            return None

    @classmethod
    def from_path(cls, path: str) -> Self | None:
        """The period whose JSON or Markdown summary is at `path`."""
        period = cls.from_key(path.rpartition("/")[2].partition(".")[0])
        return period if period and path in (period.json_path, period.note_path) else None

    @property
    def key(self) -> str:
        if self.type == "weekly":
            year, week, _ = self.first.isocalendar()
            return f"{year:04}-W{week:02}"
        return self.first.isoformat()[: 10 if self.type == "daily" else 7]

    @property
    def days(self) -> list[date]:
        in_month = calendar.monthrange(self.first.year, self.first.month)[1]
        length = {"daily": 1, "weekly": 7, "monthly": in_month}[self.type]
        return [self.first + timedelta(offset) for offset in range(length)]

    @property
    def last(self) -> date:
        return self.days[-1]

    @property
    def json_path(self) -> str:
        return f"{FOLDERS[self.type]}/{self.key}.json"

    @property
    def note_path(self) -> str:
        return f"{FOLDERS[self.type]}/{self.key}.md"


def read_period(text: str, today: date, period_type: PeriodType | None = None) -> Period:
    """A key, or words such as "last week". With `period_type`, a day stands for its period."""
    if named := Period.from_key(text):
        first, last = named.first, named.last
    else:
        span = parse_period(text, today)
        first, last = span.first, span.last
    for period in periods_around(first):
        if period.type == (period_type or period.type) and last <= period.last:
            return period
    wanted = {"daily": "day", "weekly": "week", "monthly": "month", None: "day, week or month"}
    raise InvalidInputError(
        f"{text!r} is not one {wanted[period_type]}; write it like 2026-02-16, 2026-W08 or 2026-02"
    )


def periods_around(day: date) -> list[Period]:
    """The day itself, its week and its month."""
    return [Period.around(day, period_type) for period_type in FOLDERS]
