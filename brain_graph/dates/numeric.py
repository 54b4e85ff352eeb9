"""Dates that are written in digits."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from re import Match

from brain_graph.dates.grammar import Context, Head, Rule
from brain_graph.dates.meanings import days_named, full_year
from brain_graph.dates.spans import DateSpan, months, one_day, period_of
from brain_graph.errors import InvalidInputError

YEAR = r"(?:19|2[0-2])\d\d"
_CLOCK = r"(?:[01]\d|2[0-3])(?::?[0-5]\d){0,2}"
_TIME = rf"(?:t{_CLOCK}(?:[.,]\d{{1,9}})?(?:z|[+-]{_CLOCK})?)?"


def _year_first(match: Match[str], context: Context) -> list[DateSpan]:
    return [one_day(date(int(match["year"]), int(match["month"]), int(match["day"])))]


def _year_last(match: Match[str], context: Context) -> list[DateSpan]:
    one, two, three = match["one"], match["two"], match["three"]
    if context.in_prose and len(three) == 2 and "/" not in match[0]:
        return []
    orders = [(three, one, two), (three, two, one)]
    if len(three) == len(one) == 2:
        orders = [(one, two, three)] if context.in_korean else [*orders, (one, two, three)]
    return _only_reading([(full_year(y), int(m), int(d)) for y, m, d in orders], context)


def _without_year(match: Match[str], context: Context) -> list[DateSpan]:
    one, two = int(match["one"]), int(match["two"])
    if "/" not in match[0] and (context.in_prose or not context.in_korean):
        return []
    month_first = context.in_korean and one <= 12
    return _only_reading([(None, one, two), (None, two, one)][: 1 if month_first else 2], context)


def _only_reading(
    orders: Sequence[tuple[int | None, int, int]], context: Context
) -> list[DateSpan]:
    readings = {}
    for order in orders:
        with suppress(ValueError):  # An order that gives no date is no rival to the others.
            spans = days_named(*order, context)
            readings[context.choose(spans).first] = spans
    if len(readings) > 1:
        raise InvalidInputError(f"it is ambiguous: {' or '.join(map(str, sorted(readings)))}")
    if not readings:
        raise ValueError("no such day")
    return readings.popitem()[1]


def _month(match: Match[str], context: Context) -> list[DateSpan]:
    return [months(int(match["year"]), int(match["month"]))]


def _week(match: Match[str], context: Context) -> list[DateSpan]:
    day = date.fromisocalendar(int(match["year"]), int(match["week"]), int(match["day"] or 1))
    return [period_of(day, "day" if match["day"] else "week")]


def _year(match: Match[str], context: Context) -> list[DateSpan]:
    return [months(int(match[0]), 1, 12)]


HEADS: list[Rule[Head]] = [
    Rule(
        rf"(?P<year>\d{{4}})(?:[-/_]|\. ?)(?P<month>\d\d?)(?:[-/_]|\. ?)(?P<day>\d\d?){_TIME}",
        _year_first,
    ),
    Rule(
        rf"(?P<year>{YEAR})(?P<month>[01]\d)(?P<day>[0-3]\d)(?:(?=\d{{4}}){_CLOCK}|{_TIME})",
        _year_first,
    ),
    Rule(
        r"(?P<one>\d\d?)(?:[-/]|\. ?)(?P<two>\d\d?)(?:[-/]|\. ?)(?P<three>\d{4}|\d\d)", _year_last
    ),
    Rule(r"(?P<one>\d\d?)(?:[-/]|\. ?)(?P<two>\d\d?)(?![-/]\d)", _without_year),
    Rule(rf"(?P<year>{YEAR})(?:[-/]|\. ?)(?P<month>\d\d?)(?![-/]\d)", _month),
    Rule(rf"(?P<month>\d\d?)/(?P<year>{YEAR})", _month),
    Rule(rf"(?P<year>{YEAR})[- ]?w(?P<week>\d\d?)(?:-(?P<day>[1-7]))?", _week),
    Rule(rf"{YEAR}(?![-/]\d)", _year),
]
