"""Hands dateparser the few spellings that our rules miss and that it cannot get wrong.

Left to itself it reads "may be" and "12" as dates, so it sees only text of a known shape.
"""

import re
from datetime import date, datetime, time

from brain_graph.dates import english_words as words

_TOKEN = re.compile(r"\d+|[^\W\d]+")
_FILLERS = {"st", "nd", "rd", "th", "of", "the", "day", "in"}
_LENGTH = r"\d{1,3} (?:day|week|month|year)s?"
_LENGTHS = rf"{_LENGTH}(?:,? (?:and )?{_LENGTH}){{1,3}}"
_COMPOUND = re.compile(rf"in {_LENGTHS}|{_LENGTHS} ago")


def read_unusual(text: str, today: date) -> date | None:
    """Reads "in 1 month and 2 days" or "2026, March / 15". `text` is in lower case."""
    if not _COMPOUND.fullmatch(text) and not _is_day_month_and_year(text):
        return None
    import dateparser

    settings = {"RELATIVE_BASE": datetime.combine(today, time.min), "STRICT_PARSING": True}
    moment: datetime | None = dateparser.parse(text, languages=["en", "ko"], settings=settings)
    return moment.date() if moment else None


def _is_day_month_and_year(text: str) -> bool:
    """With a named month and a four-digit year, the order cannot matter."""
    tokens = [token for token in _TOKEN.findall(text) if token not in _FILLERS]
    days = [token for token in tokens if token.isascii() and token.isdigit() and len(token) <= 2]
    years = [token for token in tokens if re.fullmatch("[12][0-9]{3}", token)]
    months = [token for token in tokens if token in words.MONTHS]
    return len(tokens) == 3 and len(days) == len(years) == len(months) == 1
