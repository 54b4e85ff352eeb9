"""How the rules for dates combine into a phrase.

A phrase is a head ("March", "다음 주"), with prefixes before it ("end of") and suffixes after it
("금요일"). A head that leaves something open, such as the year, gives each nearby span that it
could mean, and one is chosen only when the whole phrase has been read.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Generic, Literal, NamedTuple, TypeVar

from brain_graph.dates.spans import DateSpan
from brain_graph.errors import InvalidInputError

Prefer = Literal["future", "past"]

YEARS = range(1900, 2201)
_MAX_AFFIXES = 4
# A rule may not stop in the middle of a Latin word or of a number.
_RULE_END = r"(?!(?<=[a-z0-9])[a-z0-9%]|(?<=\d)[.,:]\d)"
# Korean words run together, so a phrase may be followed by a particle but by no other syllable.
_PHRASE_END = re.compile(
    r"(?<![가-힣])|(?![가-힣])|[에엔은는이인입가을를의도만로과와랑나야요였예쯤경께중안내밤라]"
    r"|까지|부터|으로|보다|처럼|동안|정도|즈음|무렵|전|아침|점심|저녁|오전|오후|새벽"
)


class Context(NamedTuple):
    today: date
    prefer: Prefer
    # In running text "two years ago" is a whole year; as an argument it is one day.
    in_prose: bool = False
    # Korean puts the month before the day, which settles "3/4".
    in_korean: bool = False

    def choose(self, spans: Sequence[DateSpan]) -> DateSpan:
        """The nearest on the preferred side of today, from spans in calendar order."""
        if self.prefer == "future":
            return next((span for span in spans if span.last >= self.today), spans[-1])
        return next((span for span in reversed(spans) if span.first <= self.today), spans[0])


class Phrase(NamedTuple):
    """`spans` is empty when the words have the shape of a date but `problem` spoils them."""

    end: int
    spans: Sequence[DateSpan]
    problem: str = ""


# A rule gives nothing when it does not apply, and raises ValueError for a date that cannot be.
Head = Callable[[re.Match[str], Context], Sequence[DateSpan]]
Affix = Callable[[re.Match[str], DateSpan, Context], DateSpan | None]
_Read = TypeVar("_Read", Head, Affix)


@dataclass
class Rule(Generic[_Read]):
    """`pattern` matches lower-case text. One that `settles` needs its span to be chosen first."""

    pattern: str
    read: _Read
    settles: bool = False

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(f"(?:{self.pattern}){_RULE_END}")


@dataclass
class Grammar:
    heads: Sequence[Rule[Head]]
    prefixes: Sequence[Rule[Affix]]
    suffixes: Sequence[Rule[Affix]]

    @property
    def opening(self) -> str:
        """A pattern that matches wherever a phrase could start."""
        patterns = [rule.pattern for rule in self.heads] + [rule.pattern for rule in self.prefixes]
        return "(?:" + re.sub(r"\(\?P<\w+>", "(?:", "|".join(patterns)) + ")" + _RULE_END

    def read(self, text: str, start: int, context: Context, depth: int = 0) -> Phrase | None:
        """The longest phrase that begins at `start`; of equals, the first that is a date."""
        phrases = (
            phrase
            for opening in self._openings(text, start, context, depth)
            for phrase in self._with_suffixes(text, opening, context)
            if _PHRASE_END.match(text, phrase.end)
        )
        return max(phrases, key=lambda phrase: (phrase.end, not phrase.problem), default=None)

    def _openings(self, text: str, start: int, context: Context, depth: int) -> Iterator[Phrase]:
        for head in self.heads:
            if match := head.regex.match(text, start):
                try:
                    if spans := head.read(match, context):
                        yield Phrase(match.end(), spans)
                except (ValueError, OverflowError) as error:
                    yield Phrase(match.end(), (), _describe(error))
        for prefix in self.prefixes if depth < _MAX_AFFIXES else ():
            match = prefix.regex.match(text, start)
            inner = match and self.read(text, match.end(), context, depth + 1)
            if match and inner and (phrase := _apply(prefix, match, inner, context)):
                yield phrase

    def _with_suffixes(self, text: str, phrase: Phrase, context: Context) -> Iterator[Phrase]:
        yield phrase
        for _ in range(_MAX_AFFIXES):
            for suffix in self.suffixes:
                match = suffix.regex.match(text, phrase.end)
                if match and (longer := _apply(suffix, match, phrase, context)):
                    phrase = longer
                    yield phrase
                    break
            else:
                return


def _apply(
    rule: Rule[Affix], match: re.Match[str], phrase: Phrase, context: Context
) -> Phrase | None:
    spans, problem = [], phrase.problem
    for span in [context.choose(phrase.spans)] if rule.settles and phrase.spans else phrase.spans:
        try:
            if changed := rule.read(match, span, context):
                spans.append(changed)
        except (ValueError, OverflowError) as error:
            problem = _describe(error)
    end = max(phrase.end, match.end())
    return Phrase(end, spans) if spans else Phrase(end, (), problem) if problem else None


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, InvalidInputError) else "the calendar has no such day"


def any_of(words: Iterable[str]) -> str:
    """A pattern for one of the words, the longest first."""
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"
