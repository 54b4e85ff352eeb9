"""Finds the dates and periods that running text or a search query mentions."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from brain_graph.language.dates import english as words
from brain_graph.language.dates.grammar import YEARS, Context, Prefer, any_of
from brain_graph.language.dates.phrases import CUE, GRAMMAR, lower_case
from brain_graph.language.dates.spans import DateSpan
from brain_graph.language.languages import HANGUL
from brain_graph.language.sentences import sentences

_NEARBY_CHARS = 60
# The most that a phrase has before its first cue, as in "beginning of the previous week".
_LEAD_CHARS = 40
# Not inside a word, a price, a version or a longer number.
_WORD_START = re.compile(r"(?<![\w$€£₩¥#])(?<!\d[-.,/:])\w")
_CUE = re.compile(CUE)
_FUTURE = re.compile(
    r"\b(?:will|shall|going to|gonna|plans? to|planning|planned for|scheduled for|due|deadline"
    r"|upcoming)\b|'ll\b|\b(?:by|until) $|예정|마감|기한|겠|[할될볼낼갈올줄] ?(?:게|거|것|계획)"
    r"|까지(?!.*[었았했였됐냈])"
)
_RANGE_LINK = re.compile(r" ?(?:[-–~]|and|to|through|until|부터|에서) ?(?:the )?")
_JAMO = re.compile("[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?")
_CHARACTER = re.compile(f"{_JAMO.pattern}|.", re.DOTALL)


class _Doubt(NamedTuple):
    """A phrase that is a date only between `before` and `after`, or as another doubt allows."""

    phrase: str
    before: str = ""
    after: str = ""


_PREPOSITION = (
    r"\b(?:in|on|of|by|for|from|to|since|until|till|during|before|after|through|between|around"
    r"|due|dated?):? "
)
_ON = r"\b(?:on|by|due|until|since):? "
_PARTICLE = "에|까지|부터"
_UNCOUNTED = (
    r"(?! ?(?:words|users|people|items|rows|lines|steps|units|tokens|pages|times|dollars|usd|won"
    r"|euros|ms|seconds|minutes|hours|days|years|miles|km|px|[kmg]b)\b|[원명개건자번])"
)
_CLAUSE_ENDS = r"(?! (?!(?:and|at|to|we|i|but|so|or|when|with)\b)\w)"
_ALSO_NAMES = ("march", "april", "may", "june", "august")
_MONTH = any_of(name for name in words.MONTHS if len(name) > 4 or name in ("may", "june", "july"))
_SHORT_WEEKDAY = any_of(name for name in words.WEEKDAYS if not name.endswith("day"))
_VERB = "(?-i:may|march|mar)"

_DOUBTS = (
    _Doubt(r"\d{4}", r"\b(?:in|since|during|until|before|after|between|year|as of) ", _UNCOUNTED),
    _Doubt(r"20[1-4]\d", rf"(?:{_PREPOSITION}|\b(?:the|our) )", _UNCOUNTED),
    _Doubt(r"\d{8}|\d{12}|\d{14}|\d{4}\. ?\d\d?", r"\b(?:on|in|since|until|dated?):? ", _UNCOUNTED),
    _Doubt(r"\d{4}\.\d\d?\.\d\d?", r"(?<!version )(?<!release )(?<!build )(?<!버전 )(?<![=>]=)"),
    _Doubt(r"\d\d?/\d\d?", _ON, r"(?<!24/7)(?! of\b)"),
    _Doubt(r"\d\d?/\d\d?", after="까지|부터"),
    _Doubt(r"\d\d?(?:st|nd|rd|th)", rf"{_ON}the ", _CLAUSE_ENDS),
    _Doubt(_MONTH, rf"{_PREPOSITION}(?<!to )", r"(?!'s)"),
    _Doubt(f"(?-i:{any_of(map(str.title, _ALSO_NAMES))})", r"\b(?:the|our|to) ", r"(?<!august)"),
    _Doubt(any_of(name for name in words.MONTHS if len(name) > 3 and name not in _ALSO_NAMES)),
    _Doubt(any_of(words.MONTHS), r"\b(?:in|by|since|until|during) ", r"(?!'s|-\d)"),
    _Doubt(rf"\w+\.? {_VERB}|{_VERB} \w{{1,3}}", rf"{_PREPOSITION}(?<!of )(?<!to )(?:the )?"),
    _Doubt(rf"\w+\.? {_VERB}|{_VERB} \w{{1,3}}", after=_CLAUSE_ENDS),
    _Doubt(rf"{_MONTH} (?:first|second)", _PREPOSITION),
    _Doubt(any_of(words.SEASONS), r"\b(?:in|during|over|since|until|by) (?:the )?", "(?! boot)"),
    _Doubt(_SHORT_WEEKDAY, _ON),
    _Doubt("weekend", r"\b(?:over|on|at|during|for|by) the "),
    _Doubt(r"(?:last|next) (?:week(?:end)?|month|quarter|year|night|\w+day)", after=r"(?! of\b)"),
    _Doubt(
        r"h[1-4]|(?:week |w)\d\d?|(?:first|second|third|fourth|\d\w\w) (?:half|quarter)",
        r"\b(?:in|for|by|during) (?:the )?",
        r"(?! of\b| tag)",
    ),
    _Doubt(r"\d\d? ?일|봄|여름|가을|겨울|금주|내주|차주|이 달|낼|그제|후년", after=_PARTICLE),
    _Doubt("tmr|eo[dwmqy]|[wmqy]td", _PREPOSITION),
)
_RECURRING = re.compile(r"(?:\b(?:every|each)(?: other)? |(?:매[주달월년]|격주) ?)\Z")
_CUE_CHARS = 20


class Mention(NamedTuple):
    """The days from `first` to `last`, both included, as named by `text[start:end]`."""

    first: date
    last: date
    start: int
    end: int


class _Found(NamedTuple):
    """`is_open` when the words leave the year, or the month, to be chosen."""

    span: DateSpan
    start: int
    end: int
    is_open: bool


def without_dates(text: str, dates: Sequence[Mention]) -> str:
    """Cut out the dates that were found in `text`, with the Korean particles attached to them."""
    for found in reversed(dates):
        text = text[: found.start] + re.sub("^[가-힣]+", "", text[found.end :])
    return text


def find_dates(text: str, today: date, *, prefer: Prefer | None = None) -> list[Mention]:
    """The mentions in order. An ambiguous or impossible date is left out.

    A missing year or a bare weekday looks back from `today` unless the sentence speaks of the
    future; `prefer` settles them all one way instead. "Between X and Y" is one mention.
    """
    text, offsets = _composed(text)
    lowered = lower_case(text)
    found: list[_Found] = []
    for current in _scan(text, lowered, today, prefer):
        if found and _RANGE_LINK.fullmatch(lowered, found[-1].end, current.start):
            found[-1:] = _as_range(lowered, found[-1], current)
        else:
            found.append(current)
    return [
        Mention(*span, offsets[start], offsets[end])
        for span, start, end, _ in found
        if span.first.year in YEARS and span.last.year in YEARS
    ]


def _scan(text: str, lowered: str, today: date, prefer: Prefer | None) -> Iterator[_Found]:
    position = 0
    for start in _starts(lowered):
        if start < position:
            continue
        context = _context(lowered, start, today, prefer)
        phrase = GRAMMAR.read(lowered, start, context)
        if phrase and _is_a_date(text, lowered, start, phrase.end):
            position = phrase.end
            if phrase.spans:
                yield _Found(context.choose(phrase.spans), start, position, len(phrase.spans) > 1)


def _is_a_date(text: str, lowered: str, start: int, end: int) -> bool:
    """Whether the phrase at these offsets means one particular date or period."""
    lead_start = max(0, start - _CUE_CHARS)
    doubts = [doubt for doubt in _compiled() if doubt[0].fullmatch(text, start, end)]
    allowed = not doubts or any(
        after.match(lowered, end) and before.search(lowered, lead_start, start)
        for _, before, after in doubts
    )
    return allowed and not _RECURRING.search(lowered, lead_start, start)


@cache
def _compiled() -> list[tuple[re.Pattern[str], ...]]:
    return [
        (re.compile(phrase, re.IGNORECASE), re.compile(rf"(?:{before})\Z"), re.compile(after))
        for phrase, before, after in _DOUBTS
    ]


def _starts(lowered: str) -> Iterator[int]:
    """Where a phrase may begin. Only the text around a cue is searched."""
    position = 0
    for cue in _CUE.finditer(lowered):
        position = max(position, cue.start() - _LEAD_CHARS)
        for word in _WORD_START.finditer(lowered, position, cue.start() + 1):
            if _opening().match(lowered, word.start()):
                yield word.start()
        position = cue.start() + 1


@cache
def _opening() -> re.Pattern[str]:
    return re.compile(GRAMMAR.opening)


def _context(lowered: str, start: int, today: date, prefer: Prefer | None) -> Context:
    after = sentences(lowered[start : start + _NEARBY_CHARS])[0]
    if not prefer:
        # With the date's first letter, so that the last sentence is the date's own.
        before = sentences(lowered[max(0, start - _NEARBY_CHARS) : start + 1])[-1][:-1]
        prefer = "future" if _FUTURE.search(before) or _FUTURE.search(after) else "past"
    return Context(today, prefer, in_prose=True, in_korean=bool(HANGUL.search(after)))


def _as_range(lowered: str, one: _Found, other: _Found) -> list[_Found]:
    """The end of a range that names its year lends it to the other: "3 May to 9 May 2019"."""
    if one.is_open and not other.is_open:
        one = _read_from(lowered, one, other.span, "past")
    elif other.is_open and not one.is_open:
        other = _read_from(lowered, other, one.span, "future")
    if lowered.endswith("between ", 0, one.start) and one.span.first <= other.span.last:
        return [_Found(DateSpan(one.span.first, other.span.last), one.start, other.end, False)]
    return [one, other]


def _read_from(lowered: str, found: _Found, anchor: DateSpan, prefer: Prefer) -> _Found:
    context = _context(lowered, found.start, anchor.first, prefer)
    phrase = GRAMMAR.read(lowered, found.start, context)
    if not phrase or not phrase.spans:
        return found
    span = context.choose(phrase.spans)
    # "Moved from 1 June to 1 May 2026" is not a range of eleven months.
    nearest = min(phrase.spans, key=lambda other: abs(other.first - anchor.first))
    return found._replace(span=span if span.days > 1 else nearest)


def _composed(text: str) -> tuple[str, Sequence[int]]:
    """`text` with decomposed Hangul put together, and where each character of that came from."""
    if text.isascii() or not _JAMO.search(text):
        return text, range(len(text) + 1)
    offsets = [character.start() for character in _CHARACTER.finditer(text)]
    composed = _JAMO.sub(lambda syllable: unicodedata.normalize("NFC", syllable[0]), text)
    return composed, [*offsets, len(text)]
