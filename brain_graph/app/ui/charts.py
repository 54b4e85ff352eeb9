"""Adds up dated amounts, and lays them out as bars."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from brain_graph.app.ui.labels import Labels
from brain_graph.language import amounts

_FEWEST_DAYS, _MOST_DAYS, _MOST_WEEKS, _MOST_MONTHS = 14, 45, 30, 36


@dataclass(frozen=True)
class Bar:
    """One bar, with its place and size in percent of the chart."""

    label: str
    amount: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    """Bars that add up to `total`. `step` is the day, week, month or year of each."""

    total: str
    step: str
    bars: list[Bar]
    first: str
    last: str
    highest: str


def chart_of(dated: Sequence[tuple[date, Decimal]], unit: str, say: Labels) -> Chart:
    first, last = min(day for day, _ in dated), max(day for day, _ in dated)
    step, starts = _steps(first, last)
    sums: dict[date, Decimal] = defaultdict(Decimal)
    for day, amount in dated:
        sums[_start(day, step)] += amount
    top, bottom = max(*sums.values(), Decimal()), min(*sums.values(), Decimal())
    scale, room = 100 / float(top - bottom or 1), 100 / len(starts)

    def label(day: date) -> str:
        return str(day.year) if step == "year" else (say.month if step == "month" else say.day)(day)

    bars = [
        Bar(
            label(start),
            written(total, unit),
            round(room * (place + 0.12), 2),
            round(float(top - max(total, Decimal())) * scale, 2),
            round(room * 0.76, 2),
            round(abs(float(total)) * scale, 2),
        )
        for place, start in enumerate(starts)
        if (total := sums.get(start))
    ]
    whole, highest = written(sum(sums.values(), Decimal()), unit), written(max(sums.values()), unit)
    return Chart(whole, step, bars, label(starts[0]), label(starts[-1]), highest)


def written(amount: Decimal, unit: str) -> str:
    figure = Decimal(amounts.written(amount, unit).split()[0])
    return f"{figure:,f} {unit}".strip()


def largest_first(named: Iterable[tuple[str, Decimal]], unit: str) -> list[tuple[str, str]]:
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for name, amount in named:
        sums[name] += amount
    return [(name, written(sums[name], unit)) for name in sorted(sums, key=lambda n: -sums[n])]


def _steps(first: date, last: date) -> tuple[str, list[date]]:
    days = (last - first).days + 1
    if days <= _MOST_DAYS:
        shown = min(max(days, _FEWEST_DAYS), last.toordinal())
        return "day", [last - timedelta(back) for back in reversed(range(shown))]
    if days <= 7 * _MOST_WEEKS:
        monday = _start(first, "week")
        return "week", [
            monday + timedelta(ahead) for ahead in range(0, (last - monday).days + 1, 7)
        ]
    months = range(12 * first.year + first.month - 1, 12 * last.year + last.month)
    if len(months) <= _MOST_MONTHS:
        return "month", [date(month // 12, month % 12 + 1, 1) for month in months]
    return "year", [date(year, 1, 1) for year in range(first.year, last.year + 1)]


def _start(day: date, step: str) -> date:
    if step in ("month", "year"):
        return date(day.year, day.month if step == "month" else 1, 1)
    return day - timedelta(day.weekday()) if step == "week" else day
