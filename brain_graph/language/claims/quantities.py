"""Finds the amounts, dates and rhythms in a decision, in a form in which equal ones are equal."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import takewhile
from math import inf
from typing import NamedTuple

from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.numbers import ONES, TENS, value_of

_COUNTS = {"a": 1, "an": 1, "once": 1, "twice": 2, "other": 2}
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
_ONES = "|".join(ONES)
_TENS = "|".join(TENS)
_N = rf"(?:{_DIGITS}|\b(?:(?:{_TENS})(?:[- ](?:{_ONES}))?|{_ONES})\b(?!-on-one))"
_KN = rf"(?:{_DIGITS}|(?<![가-힣])(?:한|두|세|네|다섯|여섯|일곱|여덟|열))"
_SCALE = r"(?: ?(?:thousand|million|billion)|mm|[kmb])\b"
_WON = (
    rf"(?:{_DIGITS}|(?<![가-힣])(?=[천백만]{{1,3}} ?원))"
    r"(?:[십백천만억] ?(?:\d[\d,]{0,6}(?=[십백천만억]| ?원))?){1,6}"
)
_UNIT = f"(?:{'|'.join(unit for unit in _DAYS if unit.isascii() and not unit.endswith('ly'))})"
_KUNIT = r"(?:초|분(?!기)|시간|일|주일|주|개월|달|년)"


# Such a date is left to the readers below: it recurs, or it is a length of time.
_NO_CALENDAR_DATE = re.compile(
    r"^\D*(?:day|요일|night|morning|afternoon|evening|spring|summer|autumn|fall|winter|봄|여름|가을"
    r"|겨울|weekend|주말)|\b(?:in|ago|from now|within|later)\b|[후뒤전내안]$|^\D*\d+일$"
    r"|^(?:the )?(?:last|next|past) \w+ (?:week|month|year)s?$",
    re.IGNORECASE,
)
_NAMES_A_YEAR = re.compile(r"20\d\d|year|올해|금년|연내|내년|작년", re.IGNORECASE)


class Quantity(NamedTuple):
    """`value` has one part for each level of detail, such as year, month and day; 0 is unsaid."""

    family: str
    value: tuple[float | str, ...]

    def agrees_with(self, other: "Quantity") -> bool:
        parts = zip(self.value, other.value, strict=False)
        return self.family == other.family and all(a == b or not a or not b for a, b in parts)


Reader = Callable[[re.Match[str]], Quantity]


def find_quantities(text: str, day: date) -> list[tuple[int, int, Quantity]]:
    """Find each quantity with its span. `day` is when the text was written."""
    found = list(_dates(text, day))
    for start, end, _ in found:
        text = _blanked(text, start, end)
    for pattern, read in _COMPILED:
        for match in list(pattern.finditer(text)):
            found.append((*match.span(), read(match)))
            text = _blanked(text, *match.span())
    return sorted(found, key=lambda item: item[0])


def _dates(text: str, day: date) -> Iterator[tuple[int, int, Quantity]]:
    for first, last, start, end in find_dates(text, day, prefer="future"):
        if not _NO_CALENDAR_DATE.search(words := text[start:end]):
            yield start, end, _date_of(first, last, has_year=bool(_NAMES_A_YEAR.search(words)))


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + "\0" * (end - start) + text[end:]


def _number_of(text: str | None) -> float:
    return _COUNTS.get((text or "a").lower()) or value_of(text or "")


def _amount_of(family: str, amount: float) -> Quantity:
    return Quantity(family, (f"{amount:.12g}",))


def _scaled_number_of(match: re.Match[str]) -> float:
    return value_of(match["n"] + (match["scale"] or ""))


def _days_of(match: re.Match[str]) -> float:
    days = _number_of(match.groupdict().get("n")) * _DAYS[match["unit"].lower()]
    # So that 365 days, 12 months and a year are one length.
    return 360 * (days // 365) if days % 365 == 0 else days


def _rhythm_of(match: re.Match[str]) -> Quantity:
    return _amount_of(
        "rhythm", _days_of(match) / (_number_of(match.groupdict().get("times")) or inf)
    )


def _date_of(first: date, last: date, *, has_year: bool) -> Quantity:
    """The year, half, quarter, month and day, as far as `first` and `last` share them."""
    ends = [(d.year, (d.month + 5) // 6, (d.month + 2) // 3, d.month, d.day) for d in (first, last)]
    shared = [one for one, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*ends, strict=True))]
    year, *parts = (*shared, 0, 0, 0, 0, 0)[:5]
    # "14 May" is one date, whether it was written before that day or after it.
    return Quantity("date", (year if has_year else 0, *parts))


def _clock_of(match: re.Match[str]) -> Quantity:
    parts = match.groupdict()
    hour, half = int(parts["hour"]), (parts["half"] or "").lower()
    is_late = hour > 12 or half in ("pm", "오후", "저녁", "밤")
    minute = 30 if parts.get("thirty") else int(parts["minute"] or 0)
    return Quantity("clock", (f"{hour % 12}:{minute}", "pm" if is_late else "am" if half else ""))


def _by_name(family: str) -> Reader:
    return lambda match: Quantity(family, (_SAME.get(match[1].lower(), match[1].lower()),))


def _weekday_of(match: re.Match[str]) -> Quantity:
    day = match[1].lower()
    return Quantity(
        "weekday", (_WEEKDAYS["월화수목금토일".index(day)] if len(day) == 1 else day[:3],)
    )


# The first pattern to match a stretch of text takes it.
_READERS: tuple[tuple[str, Reader], ...] = (
    (
        rf"[$€£₩¥] ?(?P<n>{_DIGITS})(?P<scale>{_SCALE})?",
        lambda m: _amount_of("money", _scaled_number_of(m)),
    ),
    (
        rf"(?P<n>{_N})(?P<scale>{_SCALE})? ?(?:(?:dollars?|euros?|usd|eur|krw|won)\b|원|달러)",
        lambda m: _amount_of("money", _scaled_number_of(m)),
    ),
    (rf"{_WON}(?= ?(?:명|개|건|회))", lambda m: _amount_of("count", _number_of(m[0]))),
    (rf"{_WON}(?:원|달러)?(?<! )", lambda m: _amount_of("money", _number_of(m[0]))),
    (rf"({_N}) ?(?:%|percent\b|퍼센트)", lambda m: _amount_of("percent", _number_of(m[1]))),
    (r"\b(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)\b", _clock_of),
    (r"(?:(?P<half>오전|오후) )?\b(?P<hour>\d\d?):(?P<minute>\d\d)", _clock_of),
    (
        r"(?:(?P<half>오전|오후|아침|저녁|밤|새벽) ?)?(?<!\d)(?P<hour>\d\d?)시(?!간)"
        r"(?: ?(?P<minute>\d\d?)분| ?(?P<thirty>반))?",
        _clock_of,
    ),
    (r"\b(?:every |each )?(mon|tues|wednes|thurs|fri|satur|sun)days?\b", _weekday_of),
    (r"([월화수목금토일])요일", _weekday_of),
    (r"(?:\b(?:every|each) )?\b(morning|afternoon|evening|(?<=at )night)s?\b", _by_name("daypart")),
    (r"(?<![가-힣])(아침|오전|오후|저녁|밤|새벽)(?=[에으로은는 ]|$)", _by_name("daypart")),
    (
        r"(?:\b(?:this|next) )?\b((?-i:spring)|summer|autumn|fall|winter)\b(?! back)",
        _by_name("season"),
    ),
    (r"(?<![가-힣])(?:올 ?)?(봄|여름|가을|겨울)(?=[에으로은는 ]|$)", _by_name("season")),
    (
        rf"\b(?P<times>once|twice|{_N}(?= times| days))"
        rf"(?: times| days)? (?:a|per|each|every) (?P<unit>{_UNIT})\b",
        _rhythm_of,
    ),
    (rf"\b(?:once )?(?:every|each) (?:(?P<n>{_N}|other) )?(?P<unit>{_UNIT})s?\b", _rhythm_of),
    (
        rf"(?:(?P<n>{_KN}|일) ?)?(?P<unit>{_KUNIT}|하루|분기)에 ?(?P<times>{_KN}) ?(?:번|회)",
        _rhythm_of,
    ),
    (
        rf"(?<![가-힣])(?P<unit>주|월|연|하루|매주|매월|분기) ?(?P<times>{_KN}) ?(?:일제|일|회|번)",
        _rhythm_of,
    ),
    (rf"(?:(?P<n>{_KN}) ?)?(?P<unit>{_KUNIT}|분기)(?:마다|별)", _rhythm_of),
    (rf"(?:\bper |/ ?|(?<!for )(?<!in )\ban? (?!second))(?P<unit>{_UNIT})\b(?!-end)", _rhythm_of),
    (
        r"\b(?P<unit>(?:hour|dai|night|(?:bi-?)?week|fortnight|month|quarter|year|annual)ly|annual)\b",
        _rhythm_of,
    ),
    (
        r"(?<![가-힣])(?P<unit>매일|매주|격주|매월|매달|매분기|매년|주간|월간|연간|[월연](?= ))",
        _rhythm_of,
    ),
    (
        rf"(?P<n>{_N}|\ban?(?= (?!second)))[ -]?(?:business |working |more )?"
        rf"(?P<unit>{_UNIT})s?\b(?!-end)",
        lambda m: _amount_of("length", _days_of(m)),
    ),
    (
        rf"(?P<n>{_KN}|일(?=주일)) ?(?P<unit>{_KUNIT})(?:간| 안(?=에))?",
        lambda m: _amount_of("length", _days_of(m)),
    ),
    (r"\bunlimited\b|무제한", lambda m: Quantity("unlimited", ("unlimited",))),
    (
        r"(?:\bv|\bversion |버전 ?)(\d+(?:\.\d+)*)|\b(\d+(?:\.\d+)+)\b",
        lambda m: Quantity("version", tuple((m[1] or m[2]).split("."))),
    ),
    (r"\b\d+(?:[/:]\d+)+", lambda m: Quantity("ratio", (m[0].replace(":", "/"),))),
    (
        rf"({_KN}) ?(?:명|개|건|회|번|곳|대|편|권|장|석|가지)",
        lambda m: _amount_of("count", _number_of(m[1])),
    ),
    (
        rf"(?P<n>{_N})(?P<scale>{_SCALE})?(?!\d|[a-z]\b|st|nd|rd|th|fa)",
        lambda m: _amount_of("count", _scaled_number_of(m)),
    ),
)
# With re.ASCII a word also ends where a Korean particle begins, as in "3pm에".
_COMPILED = [(re.compile(pattern, re.IGNORECASE | re.ASCII), read) for pattern, read in _READERS]
