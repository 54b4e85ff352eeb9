"""The value of a quantity, in a form in which equal ones compare equal."""

import re
from collections.abc import Callable
from math import inf
from typing import NamedTuple

NUMBER_WORDS = """
one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen
"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {
    **{word: value for value, word in enumerate(NUMBER_WORDS.split(), start=1)},
    **{word: 10 * value for value, word in enumerate(TENS.split(), start=2)},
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
DAYS = {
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


class Quantity(NamedTuple):
    """`value` has one part for each level of detail, such as year, month and day; 0 is unsaid."""

    family: str
    value: tuple[float | str, ...]

    def agrees_with(self, other: "Quantity") -> bool:
        parts = zip(self.value, other.value, strict=False)
        return self.family == other.family and all(a == b or not a or not b for a, b in parts)


Reader = Callable[[re.Match[str]], Quantity]


def number_of(text: str | None) -> float:
    parts = (text or "1").lower().replace("-", " ").split()
    return sum(_NUMBERS.get(part) or float(part.replace(",", "")) for part in parts)


def amount_of(family: str, amount: float) -> Quantity:
    return Quantity(family, (f"{amount:.12g}",))


def scaled_number_of(match: re.Match[str]) -> float:
    return number_of(match["n"]) * _SCALES.get((match["scale"] or "").strip().lower(), 1)


def korean_number_of(text: str) -> float:
    total = group = digits = 0.0
    for part in re.findall(r"[\d,.]+|[십백천만억]", text):
        if part in "만억":
            total += (group + digits or 1) * (1e4 if part == "만" else 1e8)
            group = digits = 0
        elif part in "십백천":
            group, digits = group + (digits or 1) * 10 ** ("십백천".index(part) + 1), 0
        else:
            digits = number_of(part)
    return total + group + digits


def days_of(match: re.Match[str]) -> float:
    days = number_of(match.groupdict().get("n")) * DAYS[match["unit"].lower()]
    # So that 365 days, 12 months and a year are one length.
    return 360 * (days // 365) if days % 365 == 0 else days


def rhythm_of(match: re.Match[str]) -> Quantity:
    return amount_of("rhythm", days_of(match) / (number_of(match.groupdict().get("times")) or inf))


def date_of(
    year: object = 0, half: int = 0, quarter: int = 0, month: int = 0, day: object = 0
) -> Quantity:
    quarter = quarter or (month + 2) // 3
    digits = [int(re.sub(r"\D", "", str(part or 0))) for part in (year, day)]
    return Quantity("date", (digits[0], half or (quarter + 1) // 2, quarter, month, digits[1]))


def calendar_date_of(match: re.Match[str]) -> Quantity:
    month = match["month"].lower()
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    return date_of(match["year"], month=number, day=match["day"])


def clock_of(match: re.Match[str]) -> Quantity:
    parts = match.groupdict()
    hour, half = int(parts["hour"]), (parts["half"] or "").lower()
    is_late = hour > 12 or half in ("pm", "오후", "저녁", "밤")
    minute = 30 if parts.get("thirty") else int(parts["minute"] or 0)
    return Quantity("clock", (f"{hour % 12}:{minute}", "pm" if is_late else "am" if half else ""))


def by_name(family: str) -> Reader:
    return lambda match: Quantity(family, (_SAME.get(match[1].lower(), match[1].lower()),))


def weekday_of(match: re.Match[str]) -> Quantity:
    day = match[1].lower()
    return Quantity(
        "weekday", (_WEEKDAYS["월화수목금토일".index(day)] if len(day) == 1 else day[:3],)
    )
