"""What the phrases that English and Korean have in common mean."""

from calendar import monthrange
from collections.abc import Iterable
from datetime import date
from re import Match

from brain_graph.dates.grammar import Context
from brain_graph.dates.spans import (
    FRIDAY,
    DateSpan,
    Part,
    Unit,
    between,
    months,
    one_day,
    part_of,
    period_of,
    shift,
    weekday_from,
    weekday_in,
)
from brain_graph.errors import InvalidInputError

# Seasons are the northern ones, as their first months.
SPRING, SUMMER, AUTUMN, WINTER = 3, 6, 9, 12
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def full_year(digits: str) -> int:
    """Two digits are a year from 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year < 69 else 1900)


def days_named(year: int | None, month: int, day: int, context: Context) -> list[DateSpan]:
    if year is not None:
        return [one_day(date(year, month, day))]
    reach = 8 if (month, day) == (2, 29) else 1
    years = range(context.today.year - reach, context.today.year + reach + 1)
    return _existing(((year, month) for year in years), day)


def days_numbered(day: int, context: Context) -> list[DateSpan]:
    """The day of that number in each nearby month."""
    nearby = (shift(context.today, offset, "month") for offset in range(-2, 3))
    return _existing(((month.year, month.month) for month in nearby), day)


def months_named(year: int | None, month: int, count: int, context: Context) -> list[DateSpan]:
    """A month, season, quarter or half, of `year` or else of each nearby year."""
    this_year = context.today.year
    years = range(this_year - 2, this_year + 2) if year is None else [year]
    return [months(year, month, count) for year in years]


def months_from_today(step: int, month: int, count: int, context: Context) -> DateSpan:
    """Last (-1), this (0) or next (1) March or summer. -2 and 2 go a year further."""
    today = context.today
    spans = months_named(None, month, count, context)
    if step < 0:
        last = [span for span in spans if span.last < today][-1]
        return months(last.first.year + step + 1, month, count)
    if step > 0:
        coming = next(span for span in spans if span.first > today)
        return months(coming.first.year + step - 1, month, count)
    running = (span for span in spans if span.first <= today <= span.last)
    return next(running, months(today.year, month, count))


def bare_weekday(weekday: int, context: Context) -> DateSpan:
    """On a Friday, "by Friday" is a week away, but "we met on Friday" is today."""
    if context.prefer == "future":
        return one_day(weekday_from(context.today, weekday, 1))
    return one_day(weekday_from(shift(context.today, 1, "day"), weekday, -1))


def weekday_from_today(step: int, weekday: int, context: Context) -> DateSpan:
    """Last Friday is the latest one; next Friday is in next week; this Friday is in this one."""
    if step < 0:
        return one_day(weekday_from(context.today, weekday, -1))
    day = weekday_in(period_of(context.today, "week", step), weekday)
    gone = day.first < context.today and context.prefer == "future"
    return bare_weekday(weekday, context) if gone else day


def on_weekday(span: DateSpan, weekday: int, context: Context) -> DateSpan | None:
    """That day of a week. Beside a date, the weekday must agree with it."""
    if span.is_week:
        return weekday_in(span, weekday)
    if span.days > 1:
        return None
    if span.first.weekday() != weekday and not context.in_prose:
        actual = WEEKDAY_NAMES[span.first.weekday()]
        raise InvalidInputError(f"{span.first} is a {actual}, not a {WEEKDAY_NAMES[weekday]}")
    return span


def counted(count: int, unit: Unit, context: Context) -> DateSpan:
    """The day that is `count` units from today."""
    if context.in_prose and count < 0 and unit != "half":
        return period_of(context.today, unit, count)
    if unit == "weekend":
        return period_of(context.today, unit, count)
    return one_day(shift(context.today, count, unit))


def weekend(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, "weekend", offset) for offset in (-1, 0)]


def whole_days(match: Match[str], context: Context) -> list[DateSpan]:
    """Only whole days: any other number of hours depends on the time, which we are not told."""
    hours = int(match["hours"])
    return [] if hours % 24 else [period_of(context.today, "day", hours // 24)]


def stretch(count: int, unit: Unit, context: Context) -> DateSpan:
    """Every day from today to the one that is `count` units from it."""
    return between(context.today, shift(context.today, count, unit))


def edge_of(span: DateSpan, part: Part, context: Context) -> DateSpan:
    """The start, middle or end of a span. The end of a week is its Friday, until that has gone."""
    if context.in_prose and span.days > 7:
        return part_of(span, part)
    if part == "early":
        return one_day(span.first)
    if span.is_week:
        day = weekday_in(span, FRIDAY if part == "late" else 2)
        gone = part == "late" and day.first < context.today <= span.last
        return one_day(span.last) if gone else day
    middle = 14 if span.is_month else (span.days - 1) // 2
    return one_day(span.last if part == "late" else shift(span.first, middle, "day"))


def _existing(year_months: Iterable[tuple[int, int]], day: int) -> list[DateSpan]:
    days = [date(*month, day) for month in year_months if day <= monthrange(*month)[1]]
    if not days:
        raise ValueError("no such day")
    return [one_day(day) for day in days]
