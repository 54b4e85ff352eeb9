"""Shows a model numbered sources, in parts that fit, and checks what it says against them.

The check compares words, language and numbers. It stops translations and plain inventions, but not
a subtle misreading.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from itertools import islice
from typing import Generic, TypeVar

from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.languages import HANGUL, language_of, latin_share
from brain_graph.language.numbers import readings_in
from brain_graph.language.packing import in_groups, pieces
from brain_graph.language.sentences import estimate_tokens, one_line
from brain_graph.language.terms import terms
from brain_graph.workflows.consolidation.items import Item
from brain_graph.workflows.consolidation.summary import Line

_ORIGIN = re.compile(r"^[^:]{1,200}: ")
_HOUR = re.compile(r"(?<!\d)(\d\d?)(?::\d\d| ?(?:[ap]\.?m\b|시|o'clock))", re.IGNORECASE)
_HALF = re.compile(r"\bhal(?:f|ve)|반", re.IGNORECASE)

T = TypeVar("T", Item, Line)

_LABEL = re.compile(r"\bs\d+\b", re.IGNORECASE)
_LABELS_IN_TEXT = re.compile(r"\s*[\[(]s\d+(?:,\s*s\d+)*[\])]", re.IGNORECASE)
_LABEL_TOKENS = 6
_MAX_PIECES = 20


class Page(Generic[T]):
    """Things with their texts, labelled s1, s2 and so on: a model miscopies real ids."""

    def __init__(self, entries: Sequence[tuple[T, str]]) -> None:
        self._entries: dict[str, tuple[T, str]] = {
            f"s{number}": entry for number, entry in enumerate(entries, start=1)
        }

    @property
    def things(self) -> list[T]:
        return list(dict.fromkeys(thing for thing, _ in self._entries.values()))

    @property
    def text(self) -> str:
        return "\n".join(f"[{label}] {text}" for label, (_, text) in self._entries.items())

    def support(self, claim: str, citations: Sequence[str], kept: Sequence[str] = ()) -> list[T]:
        """What `claim` cites on this page; nothing if that cannot be where it comes from."""
        cited = [] if self.fault(claim, citations, kept) else self._cited(citations)
        return list(dict.fromkeys(thing for thing, _ in cited))

    def fault(self, claim: str, citations: Sequence[str], kept: Sequence[str] = ()) -> str | None:
        """Why `claim` cannot come from what it cites, if it cannot. It may keep parts of `kept`."""
        sources = [(text, day_of(thing)) for thing, text in self._cited(citations)]
        sources += [(f"kept: {text}", day) for _, day in sources[:1] for text in kept]
        return fault_in(without_labels(claim), sources)

    def _cited(self, citations: Sequence[str]) -> list[tuple[T, str]]:
        labels = dict.fromkeys(_LABEL.findall(" ".join(citations).lower()))
        return [self._entries[label] for label in labels if label in self._entries]


def pages(things: Iterable[T], show: Callable[[T], str], tokens: int) -> list[Page[T]]:
    """Lay things out on pages of at most `tokens`. One that is too long goes on over the next."""
    entries = (
        (thing, piece)
        for thing in things
        for piece in islice(pieces(one_line(show(thing)), tokens - _LABEL_TOKENS), _MAX_PIECES)
    )
    groups = in_groups(entries, tokens, lambda entry: estimate_tokens(entry[1]) + _LABEL_TOKENS)
    return [Page(group) for group in groups]


def day_of(thing: Item | Line) -> date:
    return thing.day if isinstance(thing, Line) else thing.at.date()


def without_labels(text: str) -> str:
    return one_line(_LABELS_IN_TEXT.sub("", text))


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
    """With the other ways to write its hours and halves."""
    values = {value for _, readings in readings_in(text) for value in readings}
    hours = {int(hour) for hour in _HOUR.findall(text)}
    halves = {30, 50, *(value + 0.5 for value in values)} if _HALF.search(text) else set()
    return values | halves | {day.year} | {(hour + 12) % 24 for hour in hours}


def _without_known_dates(claim: str, sources: Sequence[tuple[str, date]]) -> str:
    """Takes out the dates that a source names in any way, as "tomorrow" does, or was written on."""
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
