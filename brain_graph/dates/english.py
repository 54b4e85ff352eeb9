"""Dates as people say them in English."""

from datetime import date
from re import Match

from brain_graph.dates import english_words as words
from brain_graph.dates import meanings
from brain_graph.dates.grammar import Context, Head, Rule, any_of
from brain_graph.dates.numeric import YEAR
from brain_graph.dates.spans import (
    DateSpan,
    Unit,
    period_of,
    weekday_in,
)

_MONTH = rf"(?P<month>{any_of(words.MONTHS)})"
WEEKDAY = rf"(?P<weekday>{any_of(words.WEEKDAYS)})"
_SEASON = rf"(?P<season>{any_of(words.SEASONS)})"
_PERIOD = rf"(?P<unit>{any_of(words.PERIODS)})"
_STEP = rf"(?P<step>{any_of(words.STEPS)})"
EDGE = rf"(?P<edge>{any_of(words.EDGES)})"
NTH = rf"\d\d?(?:st|nd|rd|th)|{any_of(words.ORDINALS)}"
_DAY = rf"(?P<day>{NTH}|\d\d?)"
_UNTIL = r"(?P<until>\d\d?(?:st|nd|rd|th)?)"
COUNT = rf"(?P<count>\d{{1,5}}|{any_of(words.NUMBERS | words.VAGUE_NUMBERS)})"
UNIT = rf"(?P<unit>{any_of(words.UNITS)})s?"
_LENGTH = rf"{COUNT}[ -]?{UNIT}"
_YEAR = rf"(?P<year>{YEAR}|'\d\d|(?:last|this|next) year)"
_OF_YEAR = rf"(?:\.?,? ?(?:of |in )?{_YEAR})?"
_QUARTER = r"(?P<kind>[qh])(?P<number>[1-4])"


def _year(match: Match[str], context: Context) -> int | None:
    if not (year := match.groupdict().get("year")):
        return None
    if year.endswith("year"):
        return context.today.year + words.STEPS[year.split()[0]]
    return meanings.full_year(year.lstrip("'"))


def ordinal(word: str) -> int:
    return (
        -1 if word in ("last", "final") else words.ORDINALS.get(word) or int(word.rstrip("stndrh"))
    )


def length_of(match: Match[str], context: Context) -> tuple[int, Unit] | None:
    word = match["count"] or "one"
    if word in words.VAGUE_NUMBERS and not context.in_prose:
        return None
    count = int(word) if word.isdigit() else words.NUMBERS.get(word) or words.VAGUE_NUMBERS[word]
    unit = words.UNITS.get(match["unit"]) or words.INITIALS[match["unit"]]
    return count * (2 if match["unit"] == "fortnight" else 1), unit


def _named_day(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, "day", words.DAYS[match["name"]])]


def _holiday(match: Match[str], context: Context) -> list[DateSpan]:
    return meanings.days_named(_year(match, context), *words.HOLIDAYS[match["name"]], context)


def _month_and_day(match: Match[str], context: Context) -> list[DateSpan]:
    month, day = words.MONTHS[match["month"]], ordinal(match["day"])
    return meanings.days_named(_year(match, context), month, day, context)


def _run_of_days(match: Match[str], context: Context) -> list[DateSpan]:
    extra = ordinal(match["until"]) - ordinal(match["day"])
    firsts = [span.first for span in _month_and_day(match, context)] if extra > 0 else []
    return [DateSpan(first, first.replace(day=first.day + extra)) for first in firsts]


def _day_number(match: Match[str], context: Context) -> list[DateSpan]:
    return meanings.days_numbered(ordinal(match["day"]), context)


def _month_or_season(match: Match[str], context: Context) -> list[DateSpan]:
    name = match.groupdict().get("month") or match["season"]
    month, count = (words.MONTHS[name], 1) if name in words.MONTHS else (words.SEASONS[name], 3)
    if step := match.groupdict().get("step"):
        return [meanings.months_from_today(words.STEPS[step], month, count, context)]
    return meanings.months_named(_year(match, context), month, count, context)


def _quarter_or_half(match: Match[str], context: Context) -> list[DateSpan]:
    size = 3 if match["kind"].startswith("q") else 6
    month = (ordinal(match["number"]) - 1) * size + 1
    return meanings.months_named(_year(match, context), month, size, context)


def _week_number(match: Match[str], context: Context) -> list[DateSpan]:
    year = _year(match, context) or context.today.isocalendar().year
    return [period_of(date.fromisocalendar(year, int(match["week"]), 1), "week")]


def _weekday(match: Match[str], context: Context) -> list[DateSpan]:
    weekday, step = words.WEEKDAYS[match["weekday"]], match["step"]
    if step in words.STEPS:
        return [meanings.weekday_from_today(words.STEPS[step], weekday, context)]
    return [meanings.bare_weekday(weekday, context._replace(prefer="future") if step else context)]


def _period(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, words.PERIODS[match["unit"]], words.STEPS[match["step"]])]


def _period_but_one(match: Match[str], context: Context) -> list[DateSpan]:
    offset = 2 if match[0].endswith("next") else -2
    return [period_of(context.today, words.PERIODS[match["unit"]], offset)]


def _edge_of_this(match: Match[str], context: Context) -> list[DateSpan]:
    unit = words.UNITS.get(match["unit"]) or words.INITIALS[match["unit"]]
    part = words.EDGES[match.groupdict().get("edge") or "end"]
    offsets = (0,) if part == "late" else (0, 1)
    return [meanings.edge_of(period_of(context.today, unit, n), part, context) for n in offsets]


def _to_date(match: Match[str], context: Context) -> list[DateSpan]:
    return [DateSpan(period_of(context.today, words.INITIALS[match[0][0]]).first, context.today)]


def _counted(step: int) -> Head:
    def read(match: Match[str], context: Context) -> list[DateSpan]:
        length = length_of(match, context)
        return [meanings.counted(step * length[0], length[1], context)] if length else []

    return read


def _stretch(step: int) -> Head:
    def read(match: Match[str], context: Context) -> list[DateSpan]:
        length = length_of(match, context)
        return [meanings.stretch(step * length[0], length[1], context)] if length else []

    return read


def _bare_length(match: Match[str], context: Context) -> list[DateSpan]:
    if context.in_prose:
        return []
    sign = match["sign"] or ("+" if context.prefer == "future" else "-")
    return list(_counted(-1 if sign == "-" else 1)(match, context))


def _this_period(match: Match[str], context: Context) -> list[DateSpan]:
    """What "the month" means in "the last Friday of the month", and nowhere else."""
    follows_of = match.string.endswith(" of the ", 0, match.start() + len("the "))
    return [period_of(context.today, words.PERIODS[match["unit"]])] if follows_of else []


def _weekday_after_next(match: Match[str], context: Context) -> list[DateSpan]:
    return [weekday_in(period_of(context.today, "week", 2), words.WEEKDAYS[match["weekday"]])]


def _next_workday(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, "workday", words.STEPS[match["step"]])]


HEADS: list[Rule[Head]] = [
    Rule(rf"(?P<name>{any_of(words.DAYS)})", _named_day),
    Rule(rf"(?P<name>{any_of(words.HOLIDAYS)}){_OF_YEAR}", _holiday),
    Rule(rf"{_MONTH}\.? ?(?:the )?{_DAY}{_OF_YEAR}", _month_and_day),
    Rule(rf"{_DAY}\.? ?(?:of )?{_MONTH}{_OF_YEAR}", _month_and_day),
    Rule(rf"{_MONTH}\.? {_DAY}[-–]{_UNTIL}{_OF_YEAR}", _run_of_days),
    Rule(rf"{_DAY}(?:[-–]| to | and ){_UNTIL} (?:of )?{_MONTH}{_OF_YEAR}", _run_of_days),
    Rule(rf"(?P<day>\d\d?) {_MONTH} (?P<year>\d\d)\Z", _month_and_day),
    Rule(rf"(?P<day>\d\d?)[-/]{_MONTH}(?:[-/](?P<year>{YEAR}|\d\d))?", _month_and_day),
    Rule(rf"{_MONTH}[-/](?P<day>\d\d?)[-/](?P<year>{YEAR})", _month_and_day),
    Rule(rf"(?P<year>{YEAR})[-/ ]{_MONTH}[-/ ]{_DAY}", _month_and_day),
    Rule(r"(?P<day>\d\d?(?:st|nd|rd|th))", _day_number),
    Rule(rf"(?:{_MONTH}|{_SEASON}){_OF_YEAR}", _month_or_season),
    Rule(rf"{_STEP} (?:{_MONTH}|{_SEASON})", _month_or_season),
    Rule(rf"{_QUARTER}(?:[-/]|,? (?:of )?)?{_YEAR}?(?<![-/, ])(?<! of)", _quarter_or_half),
    Rule(rf"(?P<year>{YEAR})[- ]?{_QUARTER}", _quarter_or_half),
    Rule(
        rf"(?P<number>first|second|third|fourth|1st|2nd|3rd|4th) (?P<kind>quarter|half)"
        rf"(?:,? (?:of )?{_YEAR}| of the year)?",
        _quarter_or_half,
    ),
    Rule(rf"(?:week |w)(?P<week>\d\d?){_OF_YEAR}", _week_number),
    Rule(rf"(?:(?P<step>{any_of(words.STEPS)}|(?:this )?(?:up)?coming) )?{WEEKDAY}", _weekday),
    Rule(rf"{_STEP} {_PERIOD}", _period),
    Rule(rf"{_PERIOD} (?:after next|before last)", _period_but_one),
    Rule(rf"{WEEKDAY} after next", _weekday_after_next),
    Rule(rf"the {_PERIOD}", _this_period),
    Rule(r"weekend", meanings.weekend),
    Rule(r"(?:in|within) (?P<hours>\d{2,3}) ?(?:hours|hrs|h)", meanings.whole_days),
    Rule(r"(?P<step>next|last|previous) (?:business|working) day", _next_workday),
    Rule(rf"{EDGE}[ -]of[ -](?:the )?(?P<unit>day|week|month|quarter|year)", _edge_of_this),
    Rule(r"(?P<unit>month|quarter|year)(?:'s)?[ -]end", _edge_of_this),
    Rule(r"eo(?P<unit>[dwmqy])", _edge_of_this),
    Rule(r"[wmqy]td|(?:week|month|quarter|year)[ -]to[ -]date", _to_date),
    Rule(rf"{_LENGTH} (?:ago|back)", _counted(-1)),
    Rule(rf"in (?:about |around )?(?:{COUNT}[ -]?|(?=half)){UNIT}(?:(?:'s?)? time)?", _counted(1)),
    Rule(rf"{_LENGTH} from now", _counted(1)),
    Rule(rf"(?:past|the last) (?:{COUNT} )?{UNIT}(?<!weekend)(?! of)", _stretch(-1)),
    Rule(rf"(?:last|previous) {_LENGTH}(?! of)", _stretch(-1)),
    Rule(rf"(?:within|next|coming) {_LENGTH}", _stretch(1)),
    Rule(
        rf"(?P<sign>[+-]|after )?{COUNT} ?"
        rf"(?P<unit>{any_of(words.UNITS)}|(?<=\d)[dwy])s?(?: later)?(?!.)",
        _bare_length,
    ),
]
