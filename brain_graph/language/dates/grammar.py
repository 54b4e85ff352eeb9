"""The rules for dates that English and Korean share, and how rules combine into a phrase.

A phrase is a head ("March", "다음 주"), with prefixes before it ("end of") and suffixes after it
("금요일"). A head that leaves something open, such as the year, gives each nearby span that it
could mean, and one is chosen only when the whole phrase has been read.
"""

import re
from calendar import monthrange
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from re import Match
from typing import Generic, Literal, NamedTuple, TypeVar

from brain_graph.errors import InvalidInputError
from brain_graph.language.dates.clock import WEEKDAY_NAMES
from brain_graph.language.dates.spans import (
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

Prefer = Literal["future", "past"]

YEARS = range(1900, 2201)
_MAX_AFFIXES = 4
# A rule may not stop in the middle of a Latin word or of a number.
_RULE_END = r"(?!(?<=[a-z0-9])[a-z0-9%]|(?<=\d)[.,:]\d)"
# Korean words run together, so a phrase may be followed by a particle but by no other syllable.
_PHRASE_END = re.compile(
    r"(?<![가-힣])|(?![가-힣])|[에엔은는이인입가을를의도만로과와랑나야요였예쯤경께중안내밤라]"
    r"|까지|부터|으로|보다|처럼|동안|정도|즈음|무렵|전|아침|점심|저녁|오전|오후|새벽"
)

# Seasons are the northern ones, as their first months.
SPRING, SUMMER, AUTUMN, WINTER = 3, 6, 9, 12

YEAR = r"(?:19|2[0-2])\d\d"
_CLOCK = r"(?:[01]\d|2[0-3])(?::?[0-5]\d){0,2}"
_TIME = rf"(?:t{_CLOCK}(?:[.,]\d{{1,9}})?(?:z|[+-]{_CLOCK})?)?"


class Context(NamedTuple):
    today: date
    prefer: Prefer
    # In running text "two years ago" is a whole year; as an argument it is one day.
    in_prose: bool = False
    # Korean puts the month before the day, which settles "3/4".
    in_korean: bool = False

    def choose(self, spans: Sequence[DateSpan]) -> DateSpan:
        """The nearest on the preferred side of today, from spans in calendar order."""
        if self.prefer == "future":
            return next((span for span in spans if span.last >= self.today), spans[-1])
        return next((span for span in reversed(spans) if span.first <= self.today), spans[0])


class Phrase(NamedTuple):
    """`spans` is empty when the words have the shape of a date but `problem` spoils them."""

    end: int
    spans: Sequence[DateSpan]
    problem: str = ""


# A rule gives nothing when it does not apply, and raises ValueError for a date that cannot be.
Head = Callable[[re.Match[str], Context], Sequence[DateSpan]]
Affix = Callable[[re.Match[str], DateSpan, Context], DateSpan | None]
_Read = TypeVar("_Read", Head, Affix)


@dataclass
class Rule(Generic[_Read]):
    """`pattern` matches lower-case text. One that `settles` needs its span to be chosen first."""

    pattern: str
    read: _Read
    settles: bool = False

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(f"(?:{self.pattern}){_RULE_END}")


@dataclass
class Grammar:
    heads: Sequence[Rule[Head]]
    prefixes: Sequence[Rule[Affix]]
    suffixes: Sequence[Rule[Affix]]

    @property
    def opening(self) -> str:
        """A pattern that matches wherever a phrase could start."""
        patterns = [rule.pattern for rule in self.heads] + [rule.pattern for rule in self.prefixes]
        return "(?:" + re.sub(r"\(\?P<\w+>", "(?:", "|".join(patterns)) + ")" + _RULE_END

    def read(self, text: str, start: int, context: Context, depth: int = 0) -> Phrase | None:
        """The longest phrase that begins at `start`; of equals, the first that is a date."""
        phrases = (
            phrase
            for opening in self._openings(text, start, context, depth)
            for phrase in self._with_suffixes(text, opening, context)
            if _PHRASE_END.match(text, phrase.end)
        )
        return max(phrases, key=lambda phrase: (phrase.end, not phrase.problem), default=None)

    def _openings(self, text: str, start: int, context: Context, depth: int) -> Iterator[Phrase]:
        for head in self.heads:
            if match := head.regex.match(text, start):
                try:
                    if spans := head.read(match, context):
                        yield Phrase(match.end(), spans)
                except (ValueError, OverflowError) as error:
                    yield Phrase(match.end(), (), _describe(error))
        for prefix in self.prefixes if depth < _MAX_AFFIXES else ():
            match = prefix.regex.match(text, start)
            inner = match and self.read(text, match.end(), context, depth + 1)
            if match and inner and (phrase := _apply(prefix, match, inner, context)):
                yield phrase

    def _with_suffixes(self, text: str, phrase: Phrase, context: Context) -> Iterator[Phrase]:
        yield phrase
        for _ in range(_MAX_AFFIXES):
            for suffix in self.suffixes:
                match = suffix.regex.match(text, phrase.end)
                if match and (longer := _apply(suffix, match, phrase, context)):
                    phrase = longer
                    yield phrase
                    break
            else:
                return


def _apply(
    rule: Rule[Affix], match: re.Match[str], phrase: Phrase, context: Context
) -> Phrase | None:
    spans, problem = [], phrase.problem
    for span in [context.choose(phrase.spans)] if rule.settles and phrase.spans else phrase.spans:
        try:
            if changed := rule.read(match, span, context):
                spans.append(changed)
        except (ValueError, OverflowError) as error:
            problem = _describe(error)
    end = max(phrase.end, match.end())
    return Phrase(end, spans) if spans else Phrase(end, (), problem) if problem else None


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, InvalidInputError) else "the calendar has no such day"


def any_of(words: Iterable[str]) -> str:
    """A pattern for one of the words, the longest first."""
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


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
