"""Dates as people say them in English."""

from datetime import date
from re import Match

from brain_graph.language.dates import grammar
from brain_graph.language.dates.clock import MONTH_NAMES, WEEKDAY_NAMES
from brain_graph.language.dates.grammar import (
    AUTUMN,
    SPRING,
    SUMMER,
    WINTER,
    YEAR,
    Affix,
    Context,
    Head,
    Rule,
    any_of,
)
from brain_graph.language.dates.spans import (
    SATURDAY,
    DateSpan,
    Part,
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
from brain_graph.language.numbers import ONES

_ORDINAL_NAMES = """
first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
"""
_UNTIL = r"(?P<until>\d\d?(?:st|nd|rd|th)?)"
_YEAR = rf"(?P<year>{YEAR}|'\d\d|(?:last|this|next) year)"
_OF_YEAR = rf"(?:\.?,? ?(?:of |in )?{_YEAR})?"
_QUARTER = r"(?P<kind>[qh])(?P<number>[1-4])"


def _numbered(names: str) -> dict[str, int]:
    return {name: number for number, name in enumerate(names.split(), start=1)}


MONTHS = _numbered(" ".join(MONTH_NAMES).lower())
MONTHS |= {name[:3]: number for name, number in MONTHS.items()} | {"sept": 9}
WEEKDAYS = {name.lower(): number for number, name in enumerate(WEEKDAY_NAMES)}
WEEKDAYS |= {name[:3]: number for name, number in WEEKDAYS.items()}
WEEKDAYS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
SEASONS = {"spring": SPRING, "summer": SUMMER, "autumn": AUTUMN, "fall": AUTUMN, "winter": WINTER}
NUMBERS = _numbered(" ".join(ONES)) | {
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "sixty": 60,
    "ninety": 90,
}
NUMBERS |= {f"twenty-{name}": 20 + number for name, number in NUMBERS.items() if number < 10}
NUMBERS |= {"a": 1, "an": 1, "a couple": 2, "a couple of": 2, "couple of": 2, "couple": 2}
# Too vague for a due date, but near enough to search by.
VAGUE_NUMBERS = {"a few": 3, "few": 3, "several": 4}
ORDINALS = _numbered(_ORDINAL_NAMES)
ORDINALS |= {f"twenty-{name}": 20 + number for name, number in ORDINALS.items() if number < 10}
ORDINALS |= {"thirtieth": 30, "thirty-first": 31}
STEPS = {"last": -1, "previous": -1, "this past": -1, "this": 0, "current": 0, "next": 1}
DAYS = {
    "day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "tommorow": 1,
    "tomorow": 1,
    "tmrw": 1,
    "tmr": 1,
    "day after tomorrow": 2,
}
HOLIDAYS = {
    "new year's day": (1, 1),
    "valentine's day": (2, 14),
    "halloween": (10, 31),
    "christmas eve": (12, 24),
    "christmas day": (12, 25),
    "christmas": (12, 25),
    "new year's eve": (12, 31),
}
PERIODS: dict[str, Unit] = {
    "week": "week",
    "wk": "week",
    "weekend": "weekend",
    "month": "month",
    "mo": "month",
    "quarter": "quarter",
    "year": "year",
    "yr": "year",
}
UNITS: dict[str, Unit] = PERIODS | {
    "day": "day",
    "business day": "workday",
    "working day": "workday",
    "workday": "workday",
    "weekday": "workday",
    "fortnight": "week",
    "half a year": "half",
}
INITIALS: dict[str, Unit] = {"d": "day", "w": "week", "m": "month", "q": "quarter", "y": "year"}
EDGES: dict[str, Part] = {
    "start": "early",
    "beginning": "early",
    "middle": "mid",
    "end": "late",
    "close": "late",
}
PARTS: dict[str, Part] = {"early": "early", "mid": "mid", "late": "late"}
# Every phrase holds a digit or a word that starts with one of these.
CUES = {name[:3] for name in MONTHS | WEEKDAYS} | {name.split()[-1] for name in DAYS | UNITS}
CUES |= {
    *SEASONS,
    *(name.split("'")[0] for name in HOLIDAYS),
    "half",
    "eo",
    "wtd",
    "mtd",
    "qtd",
    "ytd",
}

_MONTH = rf"(?P<month>{any_of(MONTHS)})"
WEEKDAY = rf"(?P<weekday>{any_of(WEEKDAYS)})"
_SEASON = rf"(?P<season>{any_of(SEASONS)})"
_PERIOD = rf"(?P<unit>{any_of(PERIODS)})"
_STEP = rf"(?P<step>{any_of(STEPS)})"
EDGE = rf"(?P<edge>{any_of(EDGES)})"
NTH = rf"\d\d?(?:st|nd|rd|th)|{any_of(ORDINALS)}"
_DAY = rf"(?P<day>{NTH}|\d\d?)"
COUNT = rf"(?P<count>\d{{1,5}}|{any_of(NUMBERS | VAGUE_NUMBERS)})"
UNIT = rf"(?P<unit>{any_of(UNITS)})s?"
_LENGTH = rf"{COUNT}[ -]?{UNIT}"


def _year(match: Match[str], context: Context) -> int | None:
    if not (year := match.groupdict().get("year")):
        return None
    if year.endswith("year"):
        return context.today.year + STEPS[year.split()[0]]
    return grammar.full_year(year.lstrip("'"))


def _ordinal(word: str) -> int:
    return -1 if word in ("last", "final") else ORDINALS.get(word) or int(word.rstrip("stndrh"))


def _length_of(match: Match[str], context: Context) -> tuple[int, Unit] | None:
    word = match["count"] or "one"
    if word in VAGUE_NUMBERS and not context.in_prose:
        return None
    count = int(word) if word.isdigit() else NUMBERS.get(word) or VAGUE_NUMBERS[word]
    unit = UNITS.get(match["unit"]) or INITIALS[match["unit"]]
    return count * (2 if match["unit"] == "fortnight" else 1), unit


def _named_day(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, "day", DAYS[match["name"]])]


def _holiday(match: Match[str], context: Context) -> list[DateSpan]:
    return grammar.days_named(_year(match, context), *HOLIDAYS[match["name"]], context)


def _month_and_day(match: Match[str], context: Context) -> list[DateSpan]:
    month, day = MONTHS[match["month"]], _ordinal(match["day"])
    return grammar.days_named(_year(match, context), month, day, context)


def _run_of_days(match: Match[str], context: Context) -> list[DateSpan]:
    extra = _ordinal(match["until"]) - _ordinal(match["day"])
    firsts = [span.first for span in _month_and_day(match, context)] if extra > 0 else []
    return [DateSpan(first, first.replace(day=first.day + extra)) for first in firsts]


def _day_number(match: Match[str], context: Context) -> list[DateSpan]:
    return grammar.days_numbered(_ordinal(match["day"]), context)


def _month_or_season(match: Match[str], context: Context) -> list[DateSpan]:
    name = match.groupdict().get("month") or match["season"]
    month, count = (MONTHS[name], 1) if name in MONTHS else (SEASONS[name], 3)
    if step := match.groupdict().get("step"):
        return [grammar.months_from_today(STEPS[step], month, count, context)]
    return grammar.months_named(_year(match, context), month, count, context)


def _quarter_or_half(match: Match[str], context: Context) -> list[DateSpan]:
    size = 3 if match["kind"].startswith("q") else 6
    month = (_ordinal(match["number"]) - 1) * size + 1
    return grammar.months_named(_year(match, context), month, size, context)


def _week_number(match: Match[str], context: Context) -> list[DateSpan]:
    year = _year(match, context) or context.today.isocalendar().year
    return [period_of(date.fromisocalendar(year, int(match["week"]), 1), "week")]


def _weekday(match: Match[str], context: Context) -> list[DateSpan]:
    weekday, step = WEEKDAYS[match["weekday"]], match["step"]
    if step in STEPS:
        return [grammar.weekday_from_today(STEPS[step], weekday, context)]
    return [grammar.bare_weekday(weekday, context._replace(prefer="future") if step else context)]


def _period(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, PERIODS[match["unit"]], STEPS[match["step"]])]


def _period_but_one(match: Match[str], context: Context) -> list[DateSpan]:
    offset = 2 if match[0].endswith("next") else -2
    return [period_of(context.today, PERIODS[match["unit"]], offset)]


def _edge_of_this(match: Match[str], context: Context) -> list[DateSpan]:
    unit = UNITS.get(match["unit"]) or INITIALS[match["unit"]]
    part = EDGES[match.groupdict().get("edge") or "end"]
    offsets = (0,) if part == "late" else (0, 1)
    return [grammar.edge_of(period_of(context.today, unit, n), part, context) for n in offsets]


def _to_date(match: Match[str], context: Context) -> list[DateSpan]:
    return [DateSpan(period_of(context.today, INITIALS[match[0][0]]).first, context.today)]


def _counted(step: int) -> Head:
    def read(match: Match[str], context: Context) -> list[DateSpan]:
        length = _length_of(match, context)
        return [grammar.counted(step * length[0], length[1], context)] if length else []

    return read


def _stretch(step: int) -> Head:
    def read(match: Match[str], context: Context) -> list[DateSpan]:
        length = _length_of(match, context)
        return [grammar.stretch(step * length[0], length[1], context)] if length else []

    return read


def _bare_length(match: Match[str], context: Context) -> list[DateSpan]:
    if context.in_prose:
        return []
    sign = match["sign"] or ("+" if context.prefer == "future" else "-")
    return list(_counted(-1 if sign == "-" else 1)(match, context))


def _this_period(match: Match[str], context: Context) -> list[DateSpan]:
    """What "the month" means in "the last Friday of the month", and nowhere else."""
    follows_of = match.string.endswith(" of the ", 0, match.start() + len("the "))
    return [period_of(context.today, PERIODS[match["unit"]])] if follows_of else []


def _weekday_after_next(match: Match[str], context: Context) -> list[DateSpan]:
    return [weekday_in(period_of(context.today, "week", 2), WEEKDAYS[match["weekday"]])]


def _next_workday(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, "workday", STEPS[match["step"]])]


HEADS: list[Rule[Head]] = [
    Rule(rf"(?P<name>{any_of(DAYS)})", _named_day),
    Rule(rf"(?P<name>{any_of(HOLIDAYS)}){_OF_YEAR}", _holiday),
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
    Rule(rf"(?:(?P<step>{any_of(STEPS)}|(?:this )?(?:up)?coming) )?{WEEKDAY}", _weekday),
    Rule(rf"{_STEP} {_PERIOD}", _period),
    Rule(rf"{_PERIOD} (?:after next|before last)", _period_but_one),
    Rule(rf"{WEEKDAY} after next", _weekday_after_next),
    Rule(rf"the {_PERIOD}", _this_period),
    Rule(r"weekend", grammar.weekend),
    Rule(r"(?:in|within) (?P<hours>\d{2,3}) ?(?:hours|hrs|h)", grammar.whole_days),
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
        rf"(?P<unit>{any_of(UNITS)}|(?<=\d)[dwy])s?(?: later)?(?!.)",
        _bare_length,
    ),
]


def _edge(match: Match[str], span: DateSpan, context: Context) -> DateSpan:
    return grammar.edge_of(span, EDGES[match.groupdict().get("edge") or "end"], context)


def _part(match: Match[str], span: DateSpan, context: Context) -> DateSpan:
    if match["part"] == "mid" and (span.is_month or span.is_week) and not context.in_prose:
        return grammar.edge_of(span, "mid", context)
    return part_of(span, PARTS[match["part"]])


def _nth_in(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    number, what = _ordinal(match["number"]), match["what"] or "day"
    if span.days < 7:
        return None
    if what in WEEKDAYS:
        return weekday_in(span, WEEKDAYS[what], number)
    if what == "week":
        return week_in(span, number)
    if what == "weekend":
        return period_of(weekday_in(span, SATURDAY, number).first, "weekend")
    if what == "day":
        return day_in(span, number)
    outside = shift(span.last, 1, "day") if number < 0 else shift(span.first, -1, "day")
    return one_day(shift(outside, number, "workday"))


def _on_weekday(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return grammar.on_weekday(span, WEEKDAYS[match["weekday"]], context)


def _weekday_after(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    """In running text, a weekday after a date is more often the next item of a list."""
    return None if context.in_prose and span.days == 1 else _on_weekday(match, span, context)


def _week_of(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return period_of(span.first, PERIODS[match["unit"]]) if span.days == 1 else None


def _offset(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    step, day = (-1, span.first) if match["way"] == "before" else (1, span.last)
    if weekday := match.groupdict().get("weekday"):
        return one_day(weekday_from(day, WEEKDAYS[weekday], step))
    if not (length := _length_of(match, context)):
        return None
    whole = length[1] if not match["count"] else "day"
    return period_of(shift(day, step * length[0], length[1]), whole)


PREFIXES: list[Rule[Affix]] = [
    Rule(rf"{EDGE}[ -]of[ -](?:the )?", _edge),
    Rule(r"end[ -]", _edge),
    Rule(rf"(?P<part>{any_of(PARTS)})(?: in)?[ -]", _part),
    Rule(
        rf"(?P<number>{NTH}|last|final) (?:(?P<what>(?:business |working )?day|week(?:end)?"
        rf"|{any_of(WEEKDAYS)}) )?(?:of|in) ",
        _nth_in,
    ),
    Rule(rf"{WEEKDAY}\.?,? (?:of |the )?", _on_weekday, settles=True),
    Rule(r"(?P<unit>week|weekend) (?:of|starting|beginning|ending) (?:the )?", _week_of),
    Rule(rf"(?:{COUNT} )?{UNIT} (?P<way>before|after|from) (?:the )?", _offset, settles=True),
    Rule(rf"{COUNT} (?P<unit>week|fortnight)s? (?P<way>on) (?=\w+day)", _offset, settles=True),
    Rule(rf"{WEEKDAY} (?P<way>before|after) (?:the )?", _offset, settles=True),
]
SUFFIXES: list[Rule[Affix]] = [
    Rule(rf",? (?:on )?{WEEKDAY}", _weekday_after, settles=True),
    Rule(rf" ?\({WEEKDAY}\.?\)", _on_weekday, settles=True),
]
