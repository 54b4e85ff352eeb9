"""Dates as people say them in Korean, from the largest unit down to the smallest."""

from collections.abc import Callable
from functools import partial
from re import Match

from brain_graph.language.dates import grammar
from brain_graph.language.dates.grammar import (
    AUTUMN,
    SPRING,
    SUMMER,
    WINTER,
    Affix,
    Context,
    Head,
    Rule,
    any_of,
)
from brain_graph.language.dates.spans import (
    DateSpan,
    Part,
    Unit,
    day_in,
    one_day,
    part_of,
    period_of,
    shift,
    week_in,
    weekday_in,
)

WEEKDAYS = "월화수목금토일"
DAYS = {"그끄저께": -3, "그끄제": -3, "그저께": -2, "그제": -2, "엊그제": -2, "엊그저께": -2}
DAYS |= {
    "어제": -1,
    "어저께": -1,
    "어젯밤": -1,
    "지난밤": -1,
    "간밤": -1,
    "작일": -1,
    "오늘": 0,
    "금일": 0,
}
DAYS |= {
    "내일": 1,
    "낼": 1,
    "명일": 1,
    "익일": 1,
    "모레": 2,
    "내일모레": 2,
    "내일 모레": 2,
    "낼모레": 2,
    "글피": 3,
}
YEARS = {"재작년": -2, "작년": -1, "지난해": -1, "지난 해": -1, "올해": 0, "금년": 0, "이번 해": 0}
YEARS |= {"내년": 1, "명년": 1, "다음 해": 1, "다음해": 1, "내후년": 2, "후년": 2}
STEPS = {"지지난": -2, "저저번": -2, "지난": -1, "저번": -1, "이번": 0, "요번": 0, "올": 0}
STEPS |= {"다음": 1, "담": 1, "다다음": 2}
PERIODS: dict[str, Unit] = {"주": "week", "주말": "weekend", "달": "month", "분기": "quarter"}
SHORT_PERIODS: dict[str, tuple[Unit, int]] = {
    "금주": ("week", 0),
    "차주": ("week", 1),
    "내주": ("week", 1),
    "전월": ("month", -1),
    "이달": ("month", 0),
    "이 달": ("month", 0),
    "금월": ("month", 0),
    "당월": ("month", 0),
    "내달": ("month", 1),
    "익월": ("month", 1),
}
# The first month and the number of months.
PARTS_OF_YEAR = {"봄": (SPRING, 3), "여름": (SUMMER, 3), "가을": (AUTUMN, 3), "겨울": (WINTER, 3)}
PARTS_OF_YEAR |= {"상반기": (1, 6), "하반기": (7, 6)}
PARTS_OF_YEAR |= {
    f"{n}{name}": (3 * n - 2, 3) for n in (1, 2, 3, 4) for name in ("분기", "/4분기", "사분기")
}
PARTS: dict[str, Part] = {"초": "early", "초순": "early", "상순": "early", "초반": "early"}
PARTS |= {"중순": "mid", "중반": "mid", "하순": "late", "후반": "late"}
DAY_COUNTS = {
    "하루": 1,
    "이틀": 2,
    "사흘": 3,
    "나흘": 4,
    "닷새": 5,
    "엿새": 6,
    "이레": 7,
    "여드레": 8,
}
DAY_COUNTS |= {"아흐레": 9, "열흘": 10, "보름": 15}
NUMBERS = {"한": 1, "두": 2, "세": 3, "석": 3, "네": 4, "넉": 4, "다섯": 5, "여섯": 6, "일곱": 7}
NUMBERS |= {"여덟": 8, "아홉": 9, "열": 10, "열한": 11, "열두": 12}
NUMBERS |= {digit: number for number, digit in enumerate("일이삼사오육칠팔구십", start=1)}
UNITS: dict[str, Unit] = {"일": "day", "영업일": "workday", "주": "week", "주일": "week"}
UNITS |= {"달": "month", "개월": "month", "년": "year"}
ORDINALS = {"첫": 1, "첫째": 1, "첫 번째": 1, "둘째": 2, "두 번째": 2, "셋째": 3, "세 번째": 3}
ORDINALS |= {"넷째": 4, "네 번째": 4, "다섯째": 5, "마지막": -1}

# Every phrase holds one of these or a digit.
CUES = {
    *DAYS,
    *YEARS,
    *PARTS_OF_YEAR,
    *DAY_COUNTS,
    *"일욜주달월년",
    "분기",
    "연말",
    "연초",
    "연내",
    "연 말",
}

_COMING = r"(?P<coming>(?:다가|돌아)?오는)"
_WEEKDAY = rf"(?P<weekday>[{WEEKDAYS}])(?:요일|욜)(?: ?날)?"
_DAY = r"(?P<day>\d\d?) ?일(?:날|자)?"
_WAY = r"(?:쯤| ?정도)? ?(?P<way>전|후|뒤|(?<!\d일 )이후|이내|내|안(?!내))"
_YEAR = rf"(?P<year>(?:\d{{4}}|'?\d\d) ?년|{any_of(YEARS)})도?"
_STEP = rf"(?P<step>{any_of(STEPS)})"
_MONTHS = rf"(?:(?P<month>\d\d?) ?월(?: ?달)?|(?P<name>{any_of(PARTS_OF_YEAR)}))"
_NTH = rf"(?P<nth>{any_of(ORDINALS)}|[1-5](?:째|번째)?)"
_LENGTH = (
    rf"(?!이 [일주달])(?:(?P<count>\d{{1,5}}|{any_of(NUMBERS)}) ?"
    rf"(?P<unit>{any_of(UNITS)})"
    rf"|(?P<days>{any_of(DAY_COUNTS)})|반 ?년)"
)


def _year(match: Match[str], context: Context) -> int | None:
    if not (year := match["year"]):
        return None
    if year in YEARS:
        return context.today.year + YEARS[year]
    return grammar.full_year(year.strip("' 년"))


def _length(match: Match[str]) -> tuple[int, Unit]:
    if match["days"]:
        return DAY_COUNTS[match["days"]], "day"
    if not match["count"]:
        return 6, "month"
    return NUMBERS.get(match["count"]) or int(match["count"]), UNITS[match["unit"]]


def _toward(
    match: Match[str], nearby: Callable[[Context], list[DateSpan]], context: Context
) -> list[DateSpan]:
    """The nearby days, or the one that a leading 지난, 지지난 or 오는 picks."""
    if not (match["step"] or match["coming"]):
        return nearby(context)
    if not (step := STEPS.get(match["step"], 1)):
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
    return [period_of(context.today, "day", DAYS[match[0]])]


def _whole_year(match: Match[str], context: Context) -> list[DateSpan]:
    # "10년" alone is a length of time far more often than a year.
    if sum(map(str.isdigit, match[0])) == 2 and "도" not in match[0]:
        return []
    return grammar.months_named(_year(match, context), 1, 12, context)


def _month_and_day(match: Match[str], context: Context) -> list[DateSpan]:
    named = (_year(match, context), int(match["month"]), int(match["day"]))
    return _toward(match, partial(grammar.days_named, *named), context)


def _day_number(match: Match[str], context: Context) -> list[DateSpan]:
    return _toward(match, partial(grammar.days_numbered, int(match["day"])), context)


def _months(match: Match[str], context: Context) -> list[DateSpan]:
    month, count = PARTS_OF_YEAR.get(match["name"]) or (int(match["month"]), 1)
    if match["step"] or match["coming"]:
        return [grammar.months_from_today(STEPS.get(match["step"], 1), month, count, context)]
    return grammar.months_named(_year(match, context), month, count, context)


def _period(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, PERIODS[match["unit"]], STEPS[match["step"]])]


def _short_period(match: Match[str], context: Context) -> list[DateSpan]:
    return [period_of(context.today, *SHORT_PERIODS[match[0]])]


def _end_of_this(match: Match[str], context: Context) -> list[DateSpan]:
    unit: Unit = "year" if match[0][0] in "연년" else "quarter" if match[0][0] == "분" else "month"
    return [grammar.edge_of(period_of(context.today, unit), "late", context)]


def _start_of_this(match: Match[str], context: Context) -> list[DateSpan]:
    unit: Unit = "month" if match[0][0] == "월" else "year"
    return [part_of(period_of(context.today, unit, offset), "early") for offset in (0, 1)]


def _rest_of_year(match: Match[str], context: Context) -> list[DateSpan]:
    return [DateSpan(context.today, period_of(context.today, "year").last)]


def _weekday(match: Match[str], context: Context) -> list[DateSpan]:
    weekday = WEEKDAYS.index(match["weekday"])
    if not match["step"]:
        coming = context._replace(prefer="future")
        return [grammar.bare_weekday(weekday, coming if match["coming"] else context)]
    step = STEPS[match["step"]]
    day = grammar.weekday_from_today(step, weekday, context)
    return [one_day(shift(day.first, -1, "week")) if step == -2 else day]


def _counted(match: Match[str], context: Context) -> list[DateSpan]:
    count, unit = _length(match)
    if unit == "year" and count >= 1000:  # "2025년 이후" names a year.
        return []
    if match["way"] in ("이내", "내", "안"):
        return [grammar.stretch(count, unit, context)]
    return [grammar.counted(-count if match["way"] == "전" else count, unit, context)]


def _workdays(match: Match[str], context: Context) -> list[DateSpan]:
    return [grammar.counted(int(match["count"]), "workday", context)]


def _weekday_weeks_away(match: Match[str], context: Context) -> list[DateSpan]:
    weeks = NUMBERS.get(match["count"]) or int(match["count"])
    week = period_of(context.today, "week", -weeks if match["way"] == "전" else weeks)
    return [weekday_in(week, WEEKDAYS.index(match["weekday"]))]


def _stretch(match: Match[str], context: Context) -> list[DateSpan]:
    count, unit = _length(match)
    if unit == "year" and count >= 1000:
        return []
    return [grammar.stretch(-count if match["way"] in ("최근", "지난") else count, unit, context)]


def _bare_length(match: Match[str], context: Context) -> list[DateSpan]:
    count, unit = _length(match)
    if context.in_prose:
        return []
    return [grammar.counted(count if context.prefer == "future" else -count, unit, context)]


def _day_of_month(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return day_in(span, int(match["day"])) if span.is_month else None


def _end(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    if span.days < 7:
        return None
    if match[0].endswith("말"):
        return (
            period_of(span.last, "weekend")
            if span.is_week
            else grammar.edge_of(span, "late", context)
        )
    return day_in(span, 1 if "첫" in match[0] else -1)


def _weekend_of(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return period_of(span.last, "weekend") if span.is_week else None


def _part(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return part_of(span, PARTS[match["part"]]) if span.days >= 7 else None


def _nth(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    if span.days < 28:
        return None
    number = ORDINALS.get(match["nth"]) or int(match["nth"][0])
    if match["weekday"]:
        return weekday_in(span, WEEKDAYS.index(match["weekday"]), number)
    return week_in(span, number)


def _on_weekday(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    if context.in_prose and span.days == 1 and match[0].strip() in WEEKDAYS:
        return None
    return grammar.on_weekday(span, WEEKDAYS.index(match["weekday"]), context)


def _offset(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    count, unit = _length(match)
    if span.days > 1:
        return None
    return one_day(shift(span.first, -count if match["way"] == "전" else count, unit))


_WHICH = rf"(?:(?:{_YEAR}|{_STEP}|{_COMING}) ?)?"
HEADS: list[Rule[Head]] = [
    Rule(any_of(DAYS), _named_day),
    Rule(_YEAR, _whole_year),
    Rule(rf"{_WHICH}(?P<month>\d\d?) ?월 ?{_DAY}", _month_and_day),
    Rule(rf"{_WHICH}{_MONTHS}", _months),
    Rule(rf"(?:(?:{_STEP}|{_COMING}) ?)?{_DAY}", _day_number),
    Rule(rf"(?:(?:{_STEP}|{_COMING}) ?)?{_WEEKDAY}", _weekday),
    Rule(rf"{_STEP} ?(?P<unit>{any_of(PERIODS)})", _period),
    Rule(any_of(SHORT_PERIODS), _short_period),
    Rule("주말", grammar.weekend),
    Rule("(?:월|분기|연|년) ?말일?|말일", _end_of_this),
    Rule("[월연]초", _start_of_this),
    Rule("연내", _rest_of_year),
    Rule(rf"{_LENGTH}{_WAY}", _counted),
    Rule(r"영업일 ?(?:기준)? ?(?P<count>\d{1,3}) ?일(?: ?(?:후|뒤|이내|내|안))?", _workdays),
    Rule(r"(?P<hours>\d{2,3}) ?시간 ?(?:후|뒤|이내|내|안)", grammar.whole_days),
    Rule(rf"(?P<count>\d\d?|{any_of(NUMBERS)}) ?주일?{_WAY} ?{_WEEKDAY}", _weekday_weeks_away),
    Rule(rf"(?P<way>최근|지난|향후|앞으로) ?{_LENGTH}(?:간| ?동안)?", _stretch),
    Rule(rf"{_LENGTH}(?<![\d]일)(?<!년)$", _bare_length),
]
SUFFIXES: list[Rule[Affix]] = [
    Rule(rf"(?:로?부터)? ?{_LENGTH} ?(?P<way>전(?!까지|에)|후|뒤)", _offset, settles=True),
    Rule(rf" ?{_DAY}", _day_of_month),
    Rule(r" ?(?:말일|[연월]?말|마지막 ?날|첫 ?날)", _end),
    Rule(r" ?주말", _weekend_of),
    Rule(rf" ?(?P<part>{any_of(PARTS)})(?<!초(?=[안과입중]))", _part),
    Rule(rf" ?{_NTH} ?(?:주(?:차|째)? ?)?{_WEEKDAY}", _nth),
    Rule(rf" ?{_NTH} ?주(?:차|째)?(?P<weekday>)", _nth),
    Rule(rf"\.?,? ?{_WEEKDAY}", _on_weekday, settles=True),
    Rule(rf"\.? ?\((?P<weekday>[{WEEKDAYS}])(?:요일)?\)", _on_weekday, settles=True),
    Rule(rf"\.? ?(?P<weekday>[{WEEKDAYS}])(?=$|까지)", _on_weekday, settles=True),
]
