"""Dates as people say them in Korean, from the largest unit down to the smallest."""

from collections.abc import Callable
from functools import partial
from re import Match

from brain_graph.dates import korean_words as words
from brain_graph.dates import meanings
from brain_graph.dates.grammar import Affix, Context, Head, Rule, any_of
from brain_graph.dates.spans import (
    DateSpan,
    Unit,
    day_in,
    one_day,
    part_of,
    period_of,
    shift,
    week_in,
    weekday_in,
)

_YEAR = rf"(?P<year>(?:\d{{4}}|'?\d\d) ?년|{any_of(words.YEARS)})도?"
_STEP = rf"(?P<step>{any_of(words.STEPS)})"
_COMING = r"(?P<coming>(?:다가|돌아)?오는)"
_MONTHS = rf"(?:(?P<month>\d\d?) ?월(?: ?달)?|(?P<name>{any_of(words.PARTS_OF_YEAR)}))"
_WEEKDAY = rf"(?P<weekday>[{words.WEEKDAYS}])(?:요일|욜)(?: ?날)?"
_DAY = r"(?P<day>\d\d?) ?일(?:날|자)?"
_NTH = rf"(?P<nth>{any_of(words.ORDINALS)}|[1-5](?:째|번째)?)"
_LENGTH = (
    rf"(?!이 [일주달])(?:(?P<count>\d{{1,5}}|{any_of(words.NUMBERS)}) ?"
    rf"(?P<unit>{any_of(words.UNITS)})"
    rf"|(?P<days>{any_of(words.DAY_COUNTS)})|반 ?년)"
)
_WAY = r"(?:쯤| ?정도)? ?(?P<way>전|후|뒤|(?<!\d일 )이후|이내|내|안(?!내))"


def _year(match: Match[str], context: Context) -> int | None:
    if not (year := match["year"]):
        return None
    if year in words.YEARS:
        return context.today.year + words.YEARS[year]
    return meanings.full_year(year.strip("' 년"))


def _length(match: Match[str]) -> tuple[int, Unit]:
    if match["days"]:
        return words.DAY_COUNTS[match["days"]], "day"
    if not match["count"]:
        return 6, "month"
    return words.NUMBERS.get(match["count"]) or int(match["count"]), words.UNITS[match["unit"]]


def _toward(
    match: Match[str], nearby: Callable[[Context], list[DateSpan]], context: Context
) -> list[DateSpan]:
    """The nearby days, or the one that a leading 지난, 지지난 or 오는 picks."""
    if not (match["step"] or match["coming"]):
        return nearby(context)
    if not (step := words.STEPS.get(match["step"], 1)):
        return [min(nearby(context), key=lambda span: abs(span.first - context.today))]
    day = context.today
    for _ in range(abs(step)):
        spans = nearby(context._replace(today=day))
        if step > 0:
            day = Context(shift(day, 1, "day"), "future").choose(spans).first
        else:
            day = Context(shift(day, -1, "day"), "past").choose(spans).first
    return [one_day(day)]


def _named_day(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, "day", words.DAYS[match[0]])]


def _whole_year(match: Match[str], context: Context) -> list[DateSpan]:
    # "10년" alone is a length of time far more often than a year.
    if sum(map(str.isdigit, match[0])) == 2 and "도" not in match[0]:
        return []
    return meanings.months_named(_year(match, context), 1, 12, context)


def _month_and_day(match: Match[str], context: Context) -> list[DateSpan]:
    named = (_year(match, context), int(match["month"]), int(match["day"]))
    return _toward(match, partial(meanings.days_named, *named), context)


def _day_number(match: Match[str], context: Context) -> list[DateSpan]:
    return _toward(match, partial(meanings.days_numbered, int(match["day"])), context)


def _months(match: Match[str], context: Context) -> list[DateSpan]:
    month, count = words.PARTS_OF_YEAR.get(match["name"]) or (int(match["month"]), 1)
    if match["step"] or match["coming"]:
        return [
            meanings.months_from_today(words.STEPS.get(match["step"], 1), month, count, context)
        ]
    return meanings.months_named(_year(match, context), month, count, context)


def _period(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, words.PERIODS[match["unit"]], words.STEPS[match["step"]])]


def _short_period(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, *words.SHORT_PERIODS[match[0]])]


def _end_of_this(match: Match[str], context: Context) -> list[DateSpan]:
    unit: Unit = "year" if match[0][0] in "연년" else "quarter" if match[0][0] == "분" else "month"
    return [meanings.edge_of(period_of(context.today, unit), "late", context)]


def _start_of_this(match: Match[str], context: Context) -> list[DateSpan]:
    unit: Unit = "month" if match[0][0] == "월" else "year"
    return [part_of(period_of(context.today, unit, offset), "early") for offset in (0, 1)]


def _rest_of_year(match: Match[str], context: Context) -> list[DateSpan]:
    return [DateSpan(context.today, period_of(context.today, "year").last)]


def _weekday(match: Match[str], context: Context) -> list[DateSpan]:
    weekday = words.WEEKDAYS.index(match["weekday"])
    if not match["step"]:
        coming = context._replace(prefer="future")
        return [meanings.bare_weekday(weekday, coming if match["coming"] else context)]
    step = words.STEPS[match["step"]]
    day = meanings.weekday_from_today(step, weekday, context)
    return [one_day(shift(day.first, -1, "week")) if step == -2 else day]


def _counted(match: Match[str], context: Context) -> list[DateSpan]:
    count, unit = _length(match)
    if unit == "year" and count >= 1000:  # "2025년 이후" names a year.
        return []
    if match["way"] in ("이내", "내", "안"):
        return [meanings.stretch(count, unit, context)]
    return [meanings.counted(-count if match["way"] == "전" else count, unit, context)]


def _workdays(match: Match[str], context: Context) -> list[DateSpan]:
    return [meanings.counted(int(match["count"]), "workday", context)]


def _weekday_weeks_away(match: Match[str], context: Context) -> list[DateSpan]:
    weeks = words.NUMBERS.get(match["count"]) or int(match["count"])
    week = period_of(context.today, "week", -weeks if match["way"] == "전" else weeks)
    return [weekday_in(week, words.WEEKDAYS.index(match["weekday"]))]


def _stretch(match: Match[str], context: Context) -> list[DateSpan]:
    count, unit = _length(match)
    if unit == "year" and count >= 1000:
        return []
    return [meanings.stretch(-count if match["way"] in ("최근", "지난") else count, unit, context)]


def _bare_length(match: Match[str], context: Context) -> list[DateSpan]:
    count, unit = _length(match)
    if context.in_prose:
        return []
    return [meanings.counted(count if context.prefer == "future" else -count, unit, context)]


def _day_of_month(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return day_in(span, int(match["day"])) if span.is_month else None


def _end(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    if span.days < 7:
        return None
    if match[0].endswith("말"):
        return (
            period_of(span.last, "weekend")
            if span.is_week
            else meanings.edge_of(span, "late", context)
        )
    return day_in(span, 1 if "첫" in match[0] else -1)


def _weekend_of(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return period_of(span.last, "weekend") if span.is_week else None


def _part(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return part_of(span, words.PARTS[match["part"]]) if span.days >= 7 else None


def _nth(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    if span.days < 28:
        return None
    number = words.ORDINALS.get(match["nth"]) or int(match["nth"][0])
    if match["weekday"]:
        return weekday_in(span, words.WEEKDAYS.index(match["weekday"]), number)
    return week_in(span, number)


def _on_weekday(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    if context.in_prose and span.days == 1 and match[0].strip() in words.WEEKDAYS:
        return None
    return meanings.on_weekday(span, words.WEEKDAYS.index(match["weekday"]), context)


def _offset(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    count, unit = _length(match)
    if span.days > 1:
        return None
    return one_day(shift(span.first, -count if match["way"] == "전" else count, unit))


_WHICH = rf"(?:(?:{_YEAR}|{_STEP}|{_COMING}) ?)?"
HEADS: list[Rule[Head]] = [
    Rule(any_of(words.DAYS), _named_day),
    Rule(_YEAR, _whole_year),
    Rule(rf"{_WHICH}(?P<month>\d\d?) ?월 ?{_DAY}", _month_and_day),
    Rule(rf"{_WHICH}{_MONTHS}", _months),
    Rule(rf"(?:(?:{_STEP}|{_COMING}) ?)?{_DAY}", _day_number),
    Rule(rf"(?:(?:{_STEP}|{_COMING}) ?)?{_WEEKDAY}", _weekday),
    Rule(rf"{_STEP} ?(?P<unit>{any_of(words.PERIODS)})", _period),
    Rule(any_of(words.SHORT_PERIODS), _short_period),
    Rule("주말", meanings.weekend),
    Rule("(?:월|분기|연|년) ?말일?|말일", _end_of_this),
    Rule("[월연]초", _start_of_this),
    Rule("연내", _rest_of_year),
    Rule(rf"{_LENGTH}{_WAY}", _counted),
    Rule(r"영업일 ?(?:기준)? ?(?P<count>\d{1,3}) ?일(?: ?(?:후|뒤|이내|내|안))?", _workdays),
    Rule(r"(?P<hours>\d{2,3}) ?시간 ?(?:후|뒤|이내|내|안)", meanings.whole_days),
    Rule(
        rf"(?P<count>\d\d?|{any_of(words.NUMBERS)}) ?주일?{_WAY} ?{_WEEKDAY}", _weekday_weeks_away
    ),
    Rule(rf"(?P<way>최근|지난|향후|앞으로) ?{_LENGTH}(?:간| ?동안)?", _stretch),
    Rule(rf"{_LENGTH}(?<![\d]일)(?<!년)$", _bare_length),
]
SUFFIXES: list[Rule[Affix]] = [
    Rule(rf"(?:로?부터)? ?{_LENGTH} ?(?P<way>전(?!까지|에)|후|뒤)", _offset, settles=True),
    Rule(rf" ?{_DAY}", _day_of_month),
    Rule(r" ?(?:말일|[연월]?말|마지막 ?날|첫 ?날)", _end),
    Rule(r" ?주말", _weekend_of),
    Rule(rf" ?(?P<part>{any_of(words.PARTS)})(?<!초(?=[안과입중]))", _part),
    Rule(rf" ?{_NTH} ?(?:주(?:차|째)? ?)?{_WEEKDAY}", _nth),
    Rule(rf" ?{_NTH} ?주(?:차|째)?(?P<weekday>)", _nth),
    Rule(rf"\.?,? ?{_WEEKDAY}", _on_weekday, settles=True),
    Rule(rf"\.? ?\((?P<weekday>[{words.WEEKDAYS}])(?:요일)?\)", _on_weekday, settles=True),
    Rule(rf"\.? ?(?P<weekday>[{words.WEEKDAYS}])(?=$|까지)", _on_weekday, settles=True),
]
