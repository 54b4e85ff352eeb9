"""Amounts, dates and rhythms in a decision, in a form in which equal ones compare equal."""

import re
from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple

_NUMBER_WORDS = """
one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
"""
_NUMBERS = {
    **{word: value for value, word in enumerate(_NUMBER_WORDS.split(), start=1)},
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "sixty": 60,
    "ninety": 90,
    "한": 1,
    "두": 2,
    "세": 3,
    "네": 4,
    "다섯": 5,
    "여섯": 6,
    "일곱": 7,
    "여덟": 8,
    "열": 10,
    "a": 1,
    "an": 1,
    "once": 1,
    "twice": 2,
    "other": 2,
    "일": 1,
}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mm": 1e6, "million": 1e6, "b": 1e9, "billion": 1e9}
_DAYS = {
    **dict.fromkeys(("ms", "millisecond"), 1 / 86_400_000),
    **dict.fromkeys(("second", "sec", "초"), 1 / 86_400),
    **dict.fromkeys(("minute", "min", "분"), 1 / 1440),
    **dict.fromkeys(("hour", "hr", "hourly", "시간"), 1 / 24),
    **dict.fromkeys(("day", "night", "daily", "nightly", "일", "하루", "매일"), 1),
    **dict.fromkeys(("week", "weekly", "주", "주일", "매주", "주간"), 7),
    **dict.fromkeys(("fortnight", "biweekly", "bi-weekly", "fortnightly", "격주"), 14),
    **dict.fromkeys(("month", "mo", "monthly", "개월", "달", "월", "매월", "매달", "월간"), 30),
    **dict.fromkeys(("quarter", "quarterly", "분기", "매분기"), 90),
    **dict.fromkeys(
        ("year", "yr", "yearly", "annual", "annually", "년", "연", "매년", "연간"), 360
    ),
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SAME = {
    "봄": "spring",
    "여름": "summer",
    "가을": "autumn",
    "fall": "autumn",
    "겨울": "winter",
    "아침": "morning",
    "오전": "morning",
    "오후": "afternoon",
    "저녁": "evening",
    "밤": "evening",
    "night": "evening",
}

_DIGITS = r"(?<![a-z\d.])\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,6})?"
_N = rf"(?:{_DIGITS}|\b(?:{'|'.join(_NUMBER_WORDS.split())}|(?:twen|thir|for|fif|six|nine)ty)\b)"
_KN = rf"(?:{_DIGITS}|(?<![가-힣])(?:한|두|세|네|다섯|여섯|일곱|여덟|열))"
_SCALE = r"(?: ?(?:thousand|million|billion)|mm|[kmb])\b"
_WON = (
    rf"(?:{_DIGITS}|(?<![가-힣])(?=[천백만]{{1,3}} ?원))"
    r"(?:[십백천만억] ?(?:\d[\d,]{0,6}(?=[십백천만억]| ?원))?){1,6}"
)
_UNIT = f"(?:{'|'.join(unit for unit in _DAYS if unit.isascii() and not unit.endswith('ly'))})"
_KUNIT = r"(?:초|분(?!기)|시간|일|주일|주|개월|달|년)"
_MONTH = (
    r"\b(?:january|february|march|april|june|july|august|september|october|november|december"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|(?-i:May)|(?:(?<=in |to )|(?<=\d ))may)\b"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"


class Quantity(NamedTuple):
    """`value` has one part for each level of detail, such as year, month and day; 0 is unsaid."""

    family: str
    value: tuple[float | str, ...]

    def agrees_with(self, other: "Quantity") -> bool:
        parts = zip(self.value, other.value, strict=False)
        return self.family == other.family and all(a == b or not a or not b for a, b in parts)


def find_quantities(text: str, year: int) -> list[tuple[int, int, Quantity]]:
    """Each quantity with its span. `year` is the year in which the text was written."""
    found: list[tuple[int, int, Quantity]] = []
    for pattern, read in _patterns(year):
        for match in list(pattern.finditer(text)):
            start, end = match.span()
            found.append((start, end, read(match)))
            text = text[:start] + "\0" * (end - start) + text[end:]
    return sorted(found, key=lambda item: item[0])


def _number(text: str | None) -> float:
    text = (text or "1").strip().lower()
    return _NUMBERS.get(text) or float(text.replace(",", ""))


def _amount(family: str, amount: float) -> Quantity:
    return Quantity(family, (f"{amount:.12g}",))


def _scaled(match: re.Match[str]) -> float:
    return _number(match["n"]) * _SCALES.get((match["scale"] or "").strip().lower(), 1)


def _korean_number(text: str) -> float:
    total = group = digits = 0.0
    for part in re.findall(r"[\d,.]+|[십백천만억]", text):
        if part in "만억":
            total += (group + digits or 1) * (1e4 if part == "만" else 1e8)
            group = digits = 0
        elif part in "십백천":
            group, digits = group + (digits or 1) * 10 ** ("십백천".index(part) + 1), 0
        else:
            digits = _number(part)
    return total + group + digits


def _days(match: re.Match[str]) -> float:
    days = _number(match.groupdict().get("n")) * _DAYS[match["unit"].lower()]
    # So that 365 days, 12 months and a year are one length.
    return 360 * (days // 365) if days % 365 == 0 else days


def _rhythm(match: re.Match[str]) -> Quantity:
    return _amount("rhythm", _days(match) / (_number(match.groupdict().get("times")) or inf))


def _date(
    year: object = 0, half: int = 0, quarter: int = 0, month: int = 0, day: object = 0
) -> Quantity:
    quarter = quarter or (month + 2) // 3
    digits = [int(re.sub(r"\D", "", str(part or 0))) for part in (year, day)]
    return Quantity("date", (digits[0], half or (quarter + 1) // 2, quarter, month, digits[1]))


def _calendar_date(match: re.Match[str]) -> Quantity:
    month = match["month"].lower()
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    return _date(match["year"], month=number, day=match["day"])


def _clock(match: re.Match[str]) -> Quantity:
    parts = match.groupdict()
    hour, half = int(parts["hour"]), (parts["half"] or "").lower()
    is_late = hour > 12 or half in ("pm", "오후", "저녁", "밤")
    minute = 30 if parts.get("thirty") else int(parts["minute"] or 0)
    return Quantity("clock", (f"{hour % 12}:{minute}", "pm" if is_late else "am" if half else ""))


def _named(family: str) -> "_Reader":
    return lambda match: Quantity(family, (_SAME.get(match[1].lower(), match[1].lower()),))


def _weekday(match: re.Match[str]) -> Quantity:
    day = match[1].lower()
    return Quantity(
        "weekday", (_WEEKDAYS["월화수목금토일".index(day)] if len(day) == 1 else day[:3],)
    )


_Reader = Callable[[re.Match[str]], Quantity]
_YEAR = r"(?:,? (?P<year>20\d\d))?"
_KYEAR = r"(?:(?P<year>20\d\d)년 ?)?"
# The first pattern to match a stretch of text takes it.
_READERS: tuple[tuple[str, _Reader], ...] = (
    (r"(?P<year>20\d\d)[-./](?P<month>\d\d?)[-./](?P<day>\d\d?)", _calendar_date),
    (r"\b[a-z]{2}-[a-z]+-\d\b", lambda m: Quantity("region", (m[0].lower(),))),
    (rf"[$€£₩¥] ?(?P<n>{_DIGITS})(?P<scale>{_SCALE})?", lambda m: _amount("money", _scaled(m))),
    (
        rf"(?P<n>{_N})(?P<scale>{_SCALE})? ?(?:(?:dollars?|euros?|usd|eur|krw|won)\b|원|달러)",
        lambda m: _amount("money", _scaled(m)),
    ),
    (rf"{_WON}(?= ?(?:명|개|건|회))", lambda m: _amount("count", _korean_number(m[0]))),
    (rf"{_WON}(?:원|달러)?(?<! )", lambda m: _amount("money", _korean_number(m[0]))),
    (rf"({_N}) ?(?:%|percent\b|퍼센트)", lambda m: _amount("percent", _number(m[1]))),
    (rf"\b(?P<day>{_DAY}) (?:of )?(?P<month>{_MONTH}){_YEAR}", _calendar_date),
    (
        rf"(?:\b(?:the )?(?:end of|early|late|mid)[ -])?"
        rf"(?P<month>{_MONTH})(?: (?P<day>{_DAY}))?{_YEAR}",
        _calendar_date,
    ),
    (
        rf"{_KYEAR}(?<!\d)(?P<month>\d\d?)월(?: ?(?P<day>\d\d?)일| ?(?:말|초|중순|중))?",
        _calendar_date,
    ),
    (rf"(?:(20\d\d) )?\bq([1-4])(?!\d){_YEAR}", lambda m: _date(m[1] or m[3], quarter=int(m[2]))),
    (rf"{_KYEAR}([1-4]) ?분기", lambda m: _date(m[1], quarter=int(m[2]))),
    (
        r"\b(first|second|third|fourth) quarter\b",
        lambda m: _date(quarter=("fi", "se", "th", "fo").index(m[1][:2].lower()) + 1),
    ),
    (r"\bh([12])\b|([상하])반기", lambda m: _date(half=1 if (m[1] or m[2]) in "1상" else 2)),
    (r"(?:\bfy ?|(?<![\w.]))(20[2-4]\d)(?:년도?|\b)", lambda m: _date(m[1])),
    (r"\b(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)\b", _clock),
    (r"(?:(?P<half>오전|오후) )?\b(?P<hour>\d\d?):(?P<minute>\d\d)", _clock),
    (
        r"(?:(?P<half>오전|오후|아침|저녁|밤|새벽) ?)?(?<!\d)(?P<hour>\d\d?)시(?!간)"
        r"(?: ?(?P<minute>\d\d?)분| ?(?P<thirty>반))?",
        _clock,
    ),
    (r"\b(?:every |each )?(mon|tues|wednes|thurs|fri|satur|sun)days?\b", _weekday),
    (r"([월화수목금토일])요일", _weekday),
    (r"(?:\b(?:every|each) )?\b(morning|afternoon|evening|(?<=at )night)s?\b", _named("daypart")),
    (r"(?<![가-힣])(아침|오전|오후|저녁|밤|새벽)(?=[에으로은는 ]|$)", _named("daypart")),
    (
        r"(?:\b(?:this|next) )?\b((?-i:spring)|summer|autumn|fall|winter)\b(?! back)",
        _named("season"),
    ),
    (r"(?<![가-힣])(봄|여름|가을|겨울)(?=[에으로은는 ]|$)", _named("season")),
    (
        r"\b(?:this|next) (?:week|month|quarter|sprint)\b",
        lambda m: Quantity("soon", (m[0].lower(),)),
    ),
    (r"(?:이번|다음) ?(?:주|달|분기)(?!말)", lambda m: Quantity("soon", (m[0].replace(" ", ""),))),
    (
        rf"\b(?P<times>once|twice|{_N}(?= times| days))"
        rf"(?: times| days)? (?:a|per|each|every) (?P<unit>{_UNIT})\b",
        _rhythm,
    ),
    (rf"\b(?:once )?(?:every|each) (?:(?P<n>{_N}|other) )?(?P<unit>{_UNIT})s?\b", _rhythm),
    (
        rf"(?:(?P<n>{_KN}|일) ?)?(?P<unit>{_KUNIT}|하루|분기)에 ?(?P<times>{_KN}) ?(?:번|회)",
        _rhythm,
    ),
    (
        rf"(?<![가-힣])(?P<unit>주|월|연|하루|매주|매월|분기) ?(?P<times>{_KN}) ?(?:일제|일|회|번)",
        _rhythm,
    ),
    (rf"(?:(?P<n>{_KN}) ?)?(?P<unit>{_KUNIT}|분기)(?:마다|별)", _rhythm),
    (rf"(?:\bper |/ ?|(?<!for )(?<!in )\ban? (?!second))(?P<unit>{_UNIT})\b(?!-end)", _rhythm),
    (
        r"\b(?P<unit>(?:hour|dai|night|(?:bi-?)?week|fortnight|month|quarter|year|annual)ly|annual)\b",
        _rhythm,
    ),
    (
        r"(?<![가-힣])(?P<unit>매일|매주|격주|매월|매달|매분기|매년|주간|월간|연간|[월연](?= ))",
        _rhythm,
    ),
    (
        rf"(?P<n>{_N}|\ban?(?= (?!second)))[ -]?(?:business |working |more )?"
        rf"(?P<unit>{_UNIT})s?\b(?!-end)",
        lambda m: _amount("length", _days(m)),
    ),
    (
        rf"(?P<n>{_KN}|일(?=주일)) ?(?P<unit>{_KUNIT})(?:간| 안(?=에))?",
        lambda m: _amount("length", _days(m)),
    ),
    (r"\bunlimited\b|무제한", lambda m: Quantity("unlimited", ("unlimited",))),
    (
        r"(?:\bv|\bversion |버전 ?)(\d+(?:\.\d+)*)|\b(\d+(?:\.\d+)+)\b",
        lambda m: Quantity("version", tuple((m[1] or m[2]).split("."))),
    ),
    (r"\b\d+(?:[/:]\d+)+", lambda m: Quantity("ratio", (m[0].replace(":", "/"),))),
    (
        rf"({_KN}) ?(?:명|개|건|회|번|곳|대|편|권|장|석|가지)",
        lambda m: _amount("count", _number(m[1])),
    ),
    (
        rf"(?P<n>{_N})(?P<scale>{_SCALE})?(?!\d|[a-z]\b|st|nd|rd|th|fa)",
        lambda m: _amount("count", _scaled(m)),
    ),
)
_COMPILED = [(re.compile(pattern, re.IGNORECASE), read) for pattern, read in _READERS]
_RELATIVE_YEAR = re.compile(r"\b(?:this|(next)) year\b|올해|금년|연내|(내년)도?", re.IGNORECASE)


def _patterns(year: int) -> Iterator[tuple[re.Pattern[str], _Reader]]:
    yield _RELATIVE_YEAR, lambda match: _date(year + bool(match[1] or match[2]))
    yield from _COMPILED
