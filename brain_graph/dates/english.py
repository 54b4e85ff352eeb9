"""Dates as people say them in English."""

from datetime import date
from re import Match

from brain_graph.dates import english_words as words
from brain_graph.dates import meanings
from brain_graph.dates.grammar import Affix, Context, Head, Rule, any_of
from brain_graph.dates.numeric import YEAR
from brain_graph.dates.spans import (
    DateSpan,
    Unit,
    day_in,
    one_day,
    part_of,
    period_of,
    shift,
    week_in,
    weekday_from,
    weekday_in,
)

_MONTH = rf"(?P<month>{any_of(words.MONTHS)})"
_WEEKDAY = rf"(?P<weekday>{any_of(words.WEEKDAYS)})"
_SEASON = rf"(?P<season>{any_of(words.SEASONS)})"
_PERIOD = rf"(?P<unit>{any_of(words.PERIODS)})"
_STEP = rf"(?P<step>{any_of(words.STEPS)})"
_EDGE = rf"(?P<edge>{any_of(words.EDGES)})"
_NTH = rf"\d\d?(?:st|nd|rd|th)|{any_of(words.ORDINALS)}"
_DAY = rf"(?P<day>{_NTH}|\d\d?)"
_COUNT = rf"(?P<count>\d{{1,5}}|{any_of(words.NUMBERS | words.VAGUE_NUMBERS)})"
_UNIT = rf"(?P<unit>{any_of(words.UNITS)})s?"
_LENGTH = rf"{_COUNT}[ -]?{_UNIT}"
_YEAR = rf"(?P<year>{YEAR}|'\d\d|(?:last|this|next) year)"
_OF_YEAR = rf"(?:\.?,? ?(?:of |in )?{_YEAR})?"
_QUARTER = r"(?P<kind>[qh])(?P<number>[1-4])"


def _year(match: Match[str], context: Context) -> int | None:
    if not (year := match.groupdict().get("year")):
        return None
    if year.endswith("year"):
        return context.today.year + words.STEPS[year.split()[0]]
    return meanings.full_year(year.lstrip("'"))


def _nth(word: str) -> int:
    return (
        -1 if word in ("last", "final") else words.ORDINALS.get(word) or int(word.rstrip("stndrh"))
    )


def _length(match: Match[str], context: Context) -> tuple[int, Unit] | None:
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
    month, day = words.MONTHS[match["month"]], _nth(match["day"])
    return meanings.days_named(_year(match, context), month, day, context)


def _day_number(match: Match[str], context: Context) -> list[DateSpan]:
    return meanings.days_numbered(_nth(match["day"]), context)


def _month_or_season(match: Match[str], context: Context) -> list[DateSpan]:
    name = match.groupdict().get("month") or match["season"]
    month, count = (words.MONTHS[name], 1) if name in words.MONTHS else (words.SEASONS[name], 3)
    if step := match.groupdict().get("step"):
        return [meanings.months_from_today(words.STEPS[step], month, count, context)]
    return meanings.months_named(_year(match, context), month, count, context)


def _quarter_or_half(match: Match[str], context: Context) -> list[DateSpan]:
    size = 3 if match["kind"].startswith("q") else 6
    month = (_nth(match["number"]) - 1) * size + 1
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


def _weekend(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, "weekend", offset) for offset in (-1, 0)]


def _edge_of_this(match: Match[str], context: Context) -> list[DateSpan]:
    unit = words.UNITS.get(match["unit"]) or words.INITIALS[match["unit"]]
    part = words.EDGES[match.groupdict().get("edge") or "end"]
    offsets = (0,) if part == "late" else (0, 1)
    return [meanings.edge_of(period_of(context.today, unit, n), part, context) for n in offsets]


def _to_date(match: Match[str], context: Context) -> list[DateSpan]:
    return [DateSpan(period_of(context.today, words.INITIALS[match[0][0]]).first, context.today)]


def _counted(step: int) -> Head:
    def read(match: Match[str], context: Context) -> list[DateSpan]:
        length = _length(match, context)
        return [meanings.counted(step * length[0], length[1], context)] if length else []

    return read


def _stretch(step: int) -> Head:
    def read(match: Match[str], context: Context) -> list[DateSpan]:
        length = _length(match, context)
        return [meanings.stretch(step * length[0], length[1], context)] if length else []

    return read


def _bare_length(match: Match[str], context: Context) -> list[DateSpan]:
    if context.in_prose:
        return []
    sign = match["sign"] or ("+" if context.prefer == "future" else "-")
    return _counted(1 if sign == "+" else -1)(match, context)


def _next_workday(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, "workday", words.STEPS[match["step"]])]


def _edge(match: Match[str], span: DateSpan, context: Context) -> DateSpan:
    return meanings.edge_of(span, words.EDGES[match.groupdict().get("edge") or "end"], context)


def _part(match: Match[str], span: DateSpan, context: Context) -> DateSpan:
    if match["part"] == "mid" and span.is_month and not context.in_prose:
        return meanings.edge_of(span, "mid", context)
    return part_of(span, words.PARTS[match["part"]])


def _nth_in(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    number, what = _nth(match["number"]), match["what"] or "day"
    if span.days < 7:
        return None
    if what in words.WEEKDAYS:
        return weekday_in(span, words.WEEKDAYS[what], number)
    if what == "week":
        return week_in(span, number)
    if what == "weekend":
        return period_of(weekday_in(span, 5, number).first, "weekend")
    if what == "day":
        return day_in(span, number)
    outside = shift(span.last, 1, "day") if number < 0 else shift(span.first, -1, "day")
    return one_day(shift(outside, number, "workday"))


def _on_weekday(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return meanings.on_weekday(span, words.WEEKDAYS[match["weekday"]], context)


def _week_of(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return period_of(span.first, words.PERIODS[match["unit"]]) if span.days == 1 else None


def _offset(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    step, day = (-1, span.first) if match["way"] in ("before", "ago") else (1, span.last)
    if weekday := match.groupdict().get("weekday"):
        return one_day(weekday_from(day, words.WEEKDAYS[weekday], step))
    if not (length := _length(match, context)):
        return None
    whole = length[1] if not match["count"] else "day"
    return period_of(shift(day, step * length[0], length[1]), whole)


HEADS: list[Rule[Head]] = [
    Rule(rf"(?P<name>{any_of(words.DAYS)})", _named_day),
    Rule(rf"(?P<name>{any_of(words.HOLIDAYS)}){_OF_YEAR}", _holiday),
    Rule(rf"{_MONTH}\.? ?(?:the )?{_DAY}{_OF_YEAR}", _month_and_day),
    Rule(rf"{_DAY}\.? ?(?:of )?{_MONTH}{_OF_YEAR}", _month_and_day),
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
    Rule(rf"(?:(?P<step>{any_of(words.STEPS)}|(?:this )?(?:up)?coming) )?{_WEEKDAY}", _weekday),
    Rule(rf"{_STEP} {_PERIOD}", _period),
    Rule(rf"{_PERIOD} (?:after next|before last)", _period_but_one),
    Rule(r"weekend", _weekend),
    Rule(r"(?P<step>next|last|previous) (?:business|working) day", _next_workday),
    Rule(rf"{_EDGE}[ -]of[ -](?:the )?(?P<unit>day|week|month|quarter|year)", _edge_of_this),
    Rule(r"(?P<unit>month|quarter|year)(?:'s)?[ -]end", _edge_of_this),
    Rule(r"eo(?P<unit>[dwmqy])", _edge_of_this),
    Rule(r"[wmqy]td|(?:week|month|quarter|year)[ -]to[ -]date", _to_date),
    Rule(rf"{_LENGTH} (?:ago|back)", _counted(-1)),
    Rule(rf"in (?:about |around )?{_LENGTH}(?:(?:'s?)? time)?", _counted(1)),
    Rule(rf"{_LENGTH} from now", _counted(1)),
    Rule(rf"(?:past|the last) (?:{_COUNT} )?{_UNIT}(?<!weekend)(?! of)", _stretch(-1)),
    Rule(rf"(?:last|previous) {_LENGTH}(?! of)", _stretch(-1)),
    Rule(rf"(?:within|next|coming) {_LENGTH}", _stretch(1)),
    Rule(
        rf"(?P<sign>[+-])?{_COUNT} ?(?P<unit>{any_of(words.UNITS)}|(?<=\d)[dwy])s?(?: later)?(?!.)",
        _bare_length,
    ),
]
PREFIXES: list[Rule[Affix]] = [
    Rule(rf"{_EDGE}[ -]of[ -](?:the )?", _edge),
    Rule(r"end[ -]", _edge),
    Rule(rf"(?P<part>{any_of(words.PARTS)})(?: in)?[ -]", _part),
    Rule(
        rf"(?P<number>{_NTH}|last|final) (?:(?P<what>(?:business |working )?day|week(?:end)?"
        rf"|{any_of(words.WEEKDAYS)}) )?(?:of|in) ",
        _nth_in,
    ),
    Rule(rf"{_WEEKDAY}\.?,? (?:of |the )?", _on_weekday, settles=True),
    Rule(r"(?P<unit>week|weekend) (?:of|starting|beginning|ending) (?:the )?", _week_of),
    Rule(rf"(?:{_COUNT} )?{_UNIT} (?P<way>before|after|from) (?:the )?", _offset, settles=True),
    Rule(rf"{_WEEKDAY} (?P<way>before|after) (?:the )?", _offset, settles=True),
]
SUFFIXES: list[Rule[Affix]] = [
    Rule(rf" ?\({_WEEKDAY}\.?\)", _on_weekday, settles=True),
]
