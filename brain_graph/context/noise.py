"""Tells what says nothing, from how it is used: a gateway's header, a goodbye, a repeated run."""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, islice, takewhile

from brain_graph.core import Core
from brain_graph.language.sentences import one_line
from brain_graph.language.topics import content_words, keys_of, subject_keys
from brain_graph.vault.akashic.messages import Message

_PART_END = re.compile(r"(?<=[\n\]])|(?<=[|>:.!?] )")
_LETTERS = re.compile(r"[^\W\d_]+")
# A piece of JSON.
_OF_A_MACHINE = re.compile(r'"\s*:\s*$|[{}]\s*$|^\s*"[^"]*",\s*$')
_LATEST_EVENTS, _LATEST_MESSAGES, _FEWEST_MESSAGES = 30, 10, 3
_FRAME_PARTS, _FRAME_PART_CHARS = 60, 500
_ALIKE = 0.6

_BRIEF_WORDS, _BRIEF_SUBJECTS = 6, 3
_NUMBER_OR_NAME = re.compile(r"\d|[a-z] [A-Z][a-z]")
_LOOK_BACK, _READ_CHARS = 4, 4000

_STAMP = re.compile(r"\[[^\[\]\n]*\d[:-]\d\d[^\[\]\n]*\]|\d+(?::\d\d)+|\d{4}-\d\d-\d\d")
_DIGIT = re.compile(r"\d")
_STAMPED_CHARS = 300
_NO_DIGITS = str.maketrans("", "", string.digits)


class Frame:
    """The header and footer that most of the user's latest messages share."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def strip(self, text: str, mark: str = "") -> str:
        """`text` without them, and with `mark` where they stood."""
        if len(parts := _parts(text)) < 2:
            return text
        head = _framing(parts, self._latest)
        foot = _framing(parts[::-1], [other[::-1] for other in self._latest])
        frame = head | {len(parts) - 1 - place for place in foot}
        # A message that is the same from end to end, such as a scheduled one, is all that there is.
        if len(frame) in (0, len(parts)):
            return text
        runs = groupby(range(len(parts)), frame.__contains__)
        kept = (mark if is_cut else "".join(parts[n] for n in run).strip() for is_cut, run in runs)
        return " ".join(filter(None, kept))

    @cached_property
    def _latest(self) -> list[list[str]]:
        return [_parts(m.content) for m in islice(_said_lately(self._core), _LATEST_MESSAGES)]


def _parts(text: str) -> list[str]:
    return [part for part in _PART_END.split(text) if part.strip()]


def _said_lately(core: Core) -> Iterator[Message]:
    for event in islice(core.events.newest_first(), _LATEST_EVENTS):
        yield from (m for m in core.conversations.of_event(event)[::-1] if m.role == "user")


def _framing(parts: Sequence[str], others: Sequence[Sequence[str]]) -> set[int]:
    """The places of the leading parts that most of `others` have too.

    One that differs in a name or a number, as "Invoice 1001:" does, may be what the text is about.
    """

    def is_usual(place: int, matches: Callable[[str, str], bool]) -> bool:
        # The last part of another is what it says.
        count = sum(matches(parts[place], o[place]) for o in others if place < len(o) - 1)
        return count >= max(_FEWEST_MESSAGES, len(others) / 2)

    places = range(min(len(parts) - 1, _FRAME_PARTS))
    alike = takewhile(lambda place: is_usual(place, _are_alike), places)
    return {n for n in alike if _OF_A_MACHINE.search(parts[n]) or is_usual(n, _are_the_same)}


def _are_alike(one: str, other: str) -> bool:
    if max(len(one), len(other)) > _FRAME_PART_CHARS:
        return False
    own, theirs = _words_of(one), _words_of(other)
    return len(own & theirs) >= _ALIKE * len(own | theirs)


@lru_cache(maxsize=256)
def _words_of(part: str) -> frozenset[str]:
    return frozenset(_LETTERS.findall(_unstamped(part)))


def _unstamped(text: str) -> str:
    return _STAMP.sub("", text) if _DIGIT.search(text) else text


def _are_the_same(one: str, other: str) -> bool:
    return template_of(one, keeps_numbers=True) == template_of(other, keeps_numbers=True)


def is_passing_remark(message: Message, thread: Sequence[Message]) -> bool:
    """Whether a message is a few words that stand apart from their conversation."""
    text = message.content
    is_brief = len(text.split()) <= _BRIEF_WORDS and len(content_words(text)) <= _BRIEF_SUBJECTS
    return is_brief and stands_apart(message, thread)


def stands_apart(message: Message, thread: Sequence[Message]) -> bool:
    """Whether a message has no number, no name and no tie to the messages just before it."""
    text, before = message.content[:_READ_CHARS], said_before(message, thread)[-_LOOK_BACK:]
    is_tied = any(subject_keys(text) & keys_of(other.content[:_READ_CHARS]) for other in before)
    return bool(before) and not (is_tied or _NUMBER_OR_NAME.search(text))


def said_before(message: Message, thread: Sequence[Message]) -> list[Message]:
    return list(takewhile(lambda other: other.id != message.id, thread))


def template_of(text: str, *, keeps_numbers: bool) -> str:
    """The same for two runs of one message, whatever their times."""
    text = _unstamped(text[:_STAMPED_CHARS]) + text[_STAMPED_CHARS:]
    return one_line(text if keeps_numbers else text.translate(_NO_DIGITS)).casefold()
