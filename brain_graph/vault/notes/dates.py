"""Finds the day that a note is about, from its properties or its name."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache

from brain_graph.language.dates.clock import MONTH_NAMES
from brain_graph.language.dates.parse import parse_written_date
from brain_graph.vault.notes.parsing import Note, note_name, without_links

_MONTHS = {name[:3].lower(): number for number, name in enumerate(MONTH_NAMES, 1)}
# The tokens of Moment.js, in which Obsidian's settings give the name of a daily note.
_TOKEN = re.compile(r"\[[^\]]*\]|YYYY|YY|M{1,4}|Do|DD?|d{1,4}|[gG]{4}|ww?|WW?|Q|.")
_TOKENS = {
    "YYYY": r"(?P<year>\d{4})",
    "YY": r"(?P<year>\d\d)",
    "MM": r"(?P<month>\d\d)",
    "M": r"(?P<month>\d\d?)",
    "DD": r"(?P<day>\d\d)",
    "D": r"(?P<day>\d\d?)",
    "Do": r"(?P<day>\d\d?)(?:st|nd|rd|th|일)",
    **dict.fromkeys(("MMM", "MMMM"), r"(?P<month>[^\W\d]+|\d\d?(?=월))월?"),
    **dict.fromkeys(("d", "dd", "ddd", "dddd", "gggg", "GGGG", "w", "ww", "W", "WW", "Q"), r"\w+"),
}
DATE_IN_NAME = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)"
    r"(?:(?:[-._/]|년 ?)(?=\d\d?\D)|(?=\d{4}(?:\d{4}|\d{6})?(?!\d)))"
    r"(?P<month>\d\d?)(?:[-._/]|월 ?)?(?P<day>\d\d?)일?"
)
# As in "260227_주간회의". Elsewhere six digits may as well begin with the day.
_KOREAN_SHORT_DATE = re.compile(r"(?P<year>[12]\d)(?P<month>\d\d)(?P<day>\d\d)[ _-].*[가-힣]")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?:[-._, ]+(?P<year>20\d\d))?(?![-.:]?\d|[a-z])"
_LOOSE_DATES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<!\d)(?P<month>\d\d?)월 ?(?P<day>\d\d?)일",
        r"^(?P<month>[01]\d)(?P<day>[0-3]\d)(?=[ _-].*[가-힣])",
        # Further on in a name, "3.15" may be a version. "1-1" is a kind of meeting.
        rf"(?:^(?!1-1\b)|(?<=\()|(?<=[ _])(?=\d\d-\d\d))(?P<month>\d\d?)[-._](?P<day>\d\d?){_YEAR}",
        rf"(?<![a-z]){_MONTH}\.?[ _-]?(?P<day>\d\d?)(?:st|nd|rd|th)?{_YEAR}",
        rf"(?<![\w:-])(?P<day>\d\d?)(?:st|nd|rd|th)?[ _-]?{_MONTH}{_YEAR}",
    )
)
# An agenda is written before its meeting.
_PLANNED_AHEAD = timedelta(days=45)
_WEEKDAY = re.compile(r"(?i)(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[월화수목금토일](?:요일)?|\W")


def note_day(path: str, note: Note, daily_formats: Sequence[str]) -> date | None:
    """Return the day in a note's `date` property, else that in its name."""
    return day_in_property(note, "date", "날짜", "일시", "일자") or day_in_name(path, daily_formats)


def day_in_property(note: Note, *keys: str) -> date | None:
    values = (without_links(value) for key in keys for value in note.properties.get(key, ()))
    return next(filter(None, map(day_in_text, values)), None)


def day_in_text(text: str) -> date | None:
    """Return the day that a short text spells out in full, whatever stands around it."""
    return _day(DATE_IN_NAME.search(text)) or parse_written_date(text)


def day_in_name(path: str, daily_formats: Sequence[str]) -> date | None:
    found = filter(None, map(_day, reversed(list(DATE_IN_NAME.finditer(path)))))
    day = daily_note_day(path, daily_formats) or next(found, None)
    return day or _day(_KOREAN_SHORT_DATE.match(note_name(path)))


def daily_note_day(path: str, daily_formats: Sequence[str]) -> date | None:
    """Return the day of a note whose name is nothing but a date."""
    name = note_name(path)
    stem = path[: path.rfind("/") + 1] + name
    # A format may name folders too, which a note loses when it is archived.
    for layout in (*daily_formats, *(each.rpartition("/")[2] for each in daily_formats)):
        if day := _day(_pattern(layout).search(stem)):
            return day
    if match := DATE_IN_NAME.search(name):
        return None if _WEEKDAY.sub("", name.replace(match[0], "")) else _day(match)
    return parse_written_date(name) if re.search(r"(?:19|20)\d\d", name) else None


def day_in_format(text: str, layout: str) -> date | None:
    """Return the day that `text` names in a Moment.js format, with or without its folders."""
    layouts = (layout, layout.rpartition("/")[2])
    days = (_day(_pattern(each).search(text.strip())) for each in layouts)
    return next(filter(None, days), None)


def loose_date(name: str) -> re.Match[str] | None:
    """Find a date such as `02-24`, `Feb 24` or `2월 24일` in a name. A year may follow it."""
    return next(filter(None, (pattern.search(name) for pattern in _LOOSE_DATES)), None)


def loose_day(found: re.Match[str], near: date, year: int | None) -> date | None:
    """Read a `loose_date`: in `year` if that is known, else as the last one up to about `near`.

    Two numbers that read both ways name a day only in Korean, or if one is in the week of `near`.
    """
    parts = found.groupdict()
    month = parts["month"]
    orders = {(_month_number(month), int(parts["day"]))}
    if month.isdigit() and not re.search("[가-힣]", found.string):
        orders |= {(int(parts["day"]), int(month))}
    year = int(parts.get("year") or 0) or year
    years = [year] if year else range(near.year + 1, near.year - 5, -1)
    days = []
    for order in orders:
        valid = filter(None, (_valid(each, *order) for each in years))
        days += [day for day in valid if year or day <= near + _PLANNED_AHEAD][:1]
    days = days if len(days) == 1 else [day for day in days if abs((day - near).days) <= 7]
    return days[0] if len(days) == 1 else None


@lru_cache(maxsize=32)
def _pattern(layout: str) -> re.Pattern[str]:
    parts: list[str] = []
    named: set[str] = set()
    for token in reversed(_TOKEN.findall(layout)):
        part = _TOKENS.get(token) or re.escape(token[1:-1] if token[1:] and "[" in token else token)
        # A folder may repeat the year or the month of the name.
        if group := re.match(r"\(\?P<(\w+)>", part):
            part = part.replace(group[0], "(?:") if group[1] in named else part
            named.add(group[1])
        parts.append(part)
    return re.compile(f"(?:^|/){''.join(reversed(parts))}$", re.IGNORECASE)


def _day(match: re.Match[str] | None) -> date | None:
    if not match or len(parts := match.groupdict()) < 3:
        return None
    year = int(parts["year"])
    return _valid(year + 2000 * (year < 100), _month_number(parts["month"]), int(parts["day"]))


def _month_number(month: str) -> int:
    """Read a month's number or English name. Another word gives 0."""
    return int(month) if month.isdigit() else _MONTHS.get(month[:3].lower(), 0)


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None  # Such as 2025-13-45: a number, and no date.
