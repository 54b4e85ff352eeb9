"""Tells a date in running text from words that only look like one: "may", "2000", "3/4", "봄"."""

import re
from functools import cache
from typing import NamedTuple

from brain_graph.dates import english_words as words
from brain_graph.dates.grammar import any_of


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
_LEAD_CHARS = 20


def is_a_date(text: str, lowered: str, start: int, end: int) -> bool:
    """Whether the phrase at these offsets means one particular date or period."""
    lead_start = max(0, start - _LEAD_CHARS)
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
