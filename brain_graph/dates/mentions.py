"""Finds the dates and periods that running text or a search query mentions."""

import re
from datetime import date
from functools import cache
from typing import NamedTuple

from brain_graph.dates import english_words as words
from brain_graph.dates.grammar import YEARS, Context, Prefer, any_of
from brain_graph.dates.phrases import GRAMMAR, lower_case

_NEARBY_CHARS = 60
# Not inside a word, a price, a version or a longer number.
_START = r"(?<![\w$€£₩¥#])(?<!\d[-.,/:])"
_HANGUL = re.compile("[가-힣]")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_FUTURE = re.compile(
    r"\b(?:will|shall|going to|gonna|plans? to|planning|planned for|scheduled for|due|deadline"
    r"|upcoming)\b|'ll\b|\b(?:by|until) $|예정|마감|기한|겠|[할될볼낼갈올줄] ?(?:게|거|것|계획)"
)

_PREPOSITION = (
    r"\b(?:in|on|of|by|for|from|since|until|till|during|before|after|through|between|around|due):? "
)
_SHORT_WEEKDAY = any_of(name for name in words.WEEKDAYS if not name.endswith("day"))
_COUNTED = (
    r" ?(?:words|users|people|items|rows|lines|steps|units|tokens|pages|times|dollars|usd|won|euros"
    r"|ms|seconds|minutes|hours|days|years|miles|km|px|[kmg]b)\b|[가-힣](?<![에의은는부까])"
)


class Mention(NamedTuple):
    """The days from `first` to `last`, both included, as named by `text[start:end]`."""

    first: date
    last: date
    start: int
    end: int


class _Doubt(NamedTuple):
    """Words that are a date only after `before`, or only when followed by `after`."""

    phrase: str
    before: str = ""
    after: str = ""


_DOUBTS = (
    _Doubt(
        r"\d{4}", r"\b(?:in|since|during|until|by|before|after|from|of|year) ", rf"(?!{_COUNTED})"
    ),
    _Doubt(r"\d{8}|\d{4}\.\d\d?", _PREPOSITION, rf"(?!{_COUNTED})"),
    _Doubt(r"\d{4}\.\d\d?\.\d\d?", r"(?<!version )(?<!release )(?<!build )(?<!버전 )(?<!==)"),
    _Doubt(r"\d\d?/\d\d?", r"\b(?:on|by|due|until|since):? ", r"(?<!24/7)(?! of\b)"),
    _Doubt(r"\d\d?/\d\d?", after="까지|부터"),
    _Doubt(
        r"\d\d?(?:st|nd|rd|th)",
        r"\b(?:on|by|until|since|before|after) the ",
        r"(?! (?!and |at |to |we |i |but |so |or )\w)",
    ),
    _Doubt(any_of(words.MONTHS), _PREPOSITION, r"(?!'s|-\d)"),
    _Doubt(
        any_of(words.SEASONS),
        r"\b(?:in|during|over|since|until|by) (?:the )?",
        r"(?! (?:of|boot)\b)",
    ),
    _Doubt(_SHORT_WEEKDAY, r"\b(?:on|by|until|since|due):? "),
    _Doubt("weekend", r"\b(?:over|on|at|during|for|by) the "),
    _Doubt(
        r"h[1-4]|(?:week |w)\d\d?|\w+ (?:half|quarter)",
        r"\b(?:in|for|by|during) (?:the )?",
        r"(?! of\b| tag)",
    ),
    _Doubt(r"\d\d? ?일", after="에|까지|부터"),
    _Doubt("봄|여름|가을|겨울|금주|내주|차주|이 달|낼|그제|후년", after="에|까지|부터"),
    _Doubt("tmr|eo[dwmqy]|[wmqy]td", _PREPOSITION),
)
# "These 3 may fail" and "we march 20 miles": in lower case, only a preposition makes a date.
_VERB = re.compile(r"(?:\w+\.? )?(?:may|march|mar)(?: \w{1,3}| first| second)?")


def find_dates(text: str, today: date, *, prefer: Prefer | None = None) -> list[Mention]:
    """The mentions in order. An ambiguous or impossible date is left out.

    A missing year or a bare weekday looks back from `today` unless the sentence speaks of the
    future; `prefer` settles them all one way instead.
    """
    lowered = lower_case(text)
    mentions = []
    position = 0
    while opening := _opening().search(lowered, position):
        start = opening.start()
        position = start + 1
        before = _SENTENCE_END.split(lowered[max(0, start - _NEARBY_CHARS) : start])[-1]
        after = _SENTENCE_END.split(lowered[start : start + _NEARBY_CHARS], 1)[0]
        ahead = _FUTURE.search(before) or _FUTURE.search(after)
        context = Context(
            today, prefer or ("future" if ahead else "past"), True, bool(_HANGUL.search(after))
        )
        if not (phrase := GRAMMAR.read(lowered, start, context)):
            continue
        if not _is_meant(text[start : phrase.end], before, lowered, phrase.end):
            continue
        position = phrase.end
        if phrase.spans:
            first, last = context.choose(phrase.spans)
            if first.year in YEARS and last.year in YEARS:
                mentions.append(Mention(first, last, start, phrase.end))
    return mentions


@cache
def _opening() -> re.Pattern[str]:
    return re.compile(rf"{_START}(?=\w){GRAMMAR.opening}")


@cache
def _doubts() -> list[tuple[re.Pattern[str], ...]]:
    return [(re.compile(p), re.compile(rf"(?:{b})\Z"), re.compile(a)) for p, b, a in _DOUBTS]


def _is_meant(written: str, before: str, lowered: str, end: int) -> bool:
    phrase = written.lower()
    if _VERB.fullmatch(phrase) and not re.search("Ma|MA", written) and " " in phrase:
        return bool(re.search(rf"{_PREPOSITION}(?:the )?\Z", before)) or phrase.startswith(
            ("last", "next", "early", "late", "mid")
        )
    verdicts = [
        bool(lead.search(before) and tail.match(lowered, end))
        for doubtful, lead, tail in _doubts()
        if doubtful.fullmatch(phrase)
    ]
    return not verdicts or any(verdicts)
