"""Checks that what a model says can come from the texts that it cites.

The check compares words, language and numbers. It stops translations and plain inventions, but not
a subtle misreading.
"""

import re
from collections.abc import Sequence
from datetime import date

from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.languages import HANGUL, language_of, latin_share
from brain_graph.language.numbers import readings_in
from brain_graph.language.terms import terms

_ORIGIN = re.compile(r"^[^:]{1,200}: ")
_HOUR = re.compile(r"(?<!\d)(\d\d?)(?::\d\d| ?(?:[ap]\.?m\b|시|o'clock))", re.IGNORECASE)
_HALF = re.compile(r"\bhal(?:f|ve)|반", re.IGNORECASE)


def fault_in(claim: str, sources: Sequence[tuple[str, date]]) -> str | None:
    """Say why `claim` cannot come from these texts, each given with its day, or return None."""
    if not sources:
        return "it cites no source"
    # Our own "user:" before a text is no evidence for "The user is a pilot".
    bodies = [_ORIGIN.sub("", text) for text, _ in sources]
    if _is_translated(claim, bodies):
        return "it is not in the language of its sources"
    if not set(terms(claim)) & set(terms(" ".join(bodies))):
        return "it shares no word with its sources"
    known = {value for text, day in sources for value in _values_in(text, day)}
    for numeral, values in readings_in(_without_known_dates(claim, sources)):
        # A single digit may be a count of the model's own.
        if numeral[0].isdigit() and len(numeral.lstrip("0")) > 1 and not values & known:
            return f"its sources do not have the number {numeral}"
    return None


def _is_translated(claim: str, bodies: Sequence[str]) -> bool:
    if HANGUL.search(claim):
        return latin_share(claim) < 0.5 and not any(map(HANGUL.search, bodies))
    return all(language_of(body) == "ko" for body in bodies)


def _values_in(text: str, day: date) -> set[float]:
    """Collect the numbers in a text, with the other ways to write its hours and halves."""
    values = {value for _, readings in readings_in(text) for value in readings}
    hours = {int(hour) for hour in _HOUR.findall(text)}
    halves = {30, 50, *(value + 0.5 for value in values)} if _HALF.search(text) else set()
    return values | halves | {day.year} | {(hour + 12) % 24 for hour in hours}


def _without_known_dates(claim: str, sources: Sequence[tuple[str, date]]) -> str:
    """Take out the dates that a source names in any way, as "tomorrow" does, or was written on."""
    if not (mentions := find_dates(claim, sources[0][1])):
        return claim
    spans = [(day, day) for _, day in sources] + [
        (mention.first, mention.last)
        for text, day in sources
        for mentioned in (
            find_dates(text, day, prefer="past"),
            find_dates(text, day, prefer="future"),
        )
        for mention in mentioned
    ]
    # Years are left aside, since either text may omit them. One that is stated is checked below.
    ends = {(day.month, day.day) for span in spans for day in span}
    months, years = {month for month, _ in ends}, {str(day.year) for span in spans for day in span}
    for first, last, start, end in reversed(mentions):
        is_named = (first.month, first.day) in ends if first == last else first.month in months
        if is_named and years.issuperset(re.findall(r"\d{4}", claim[start:end])):
            claim = f"{claim[:start]} {claim[end:]}"
    return claim
