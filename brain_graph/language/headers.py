"""Takes off what a chat gateway puts around each message, such as "[SMS Ana 09:30]".

`without_headers` knows the usual shapes. It needs one sitting alone, so what is stored from it is
the same whenever it is read. `Boilerplate` knows any shape by its repeating, and serves prompts.
"""

import re
import string
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, islice, takewhile

from brain_graph.language.sentences import one_line

# A bracket with a time or a date in it, or labelled blocks of JSON.
_HEADER = re.compile(
    r"\s*(?:\[(?P<sender>[^\[\]\n\d]{0,80}+)(?=[^\[\]\n]{0,120}\d[:-]\d\d)[^\[\]\n]{1,160}\](?!\()"
    r"|(?:[^\n]{1,80}:\n```json\n[^`]{1,2000}```\s*){1,5})\s*(?=\S)"
)
_LINE_OF_A_CHAT = re.compile(r"(?m)^[ \t]*\[[^\[\]\n]{0,120}\d:\d\d")
# These change from message to message, and name nobody.
_TIME_WORDS = re.compile(
    r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b"
    r"|\w+day\b|오[전후]|\W"
)

_PART_END = re.compile(r"(?<=[\n\]])|(?<=[|>:.!?] )")
_LETTERS = re.compile(r"[^\W\d_]+")
# A piece of JSON.
_OF_A_MACHINE = re.compile(r'"\s*:\s*$|[{}]\s*$|^\s*"[^"]*",\s*$')
_LATEST_MESSAGES, _FEWEST_MESSAGES = 10, 3
_FRAME_PARTS, _FRAME_PART_CHARS = 60, 500
_ALIKE = 0.6

_STAMP = re.compile(r"\[[^\[\]\n]*\d[:-]\d\d[^\[\]\n]*\]|\d+(?::\d\d)+|\d{4}-\d\d-\d\d")
_DIGIT = re.compile(r"\d")
_STAMPED_CHARS = 300
_NO_DIGITS = str.maketrans("", "", string.digits)


def without_headers(texts: Sequence[str]) -> list[str]:
    """A sitting's messages without their headers, if most have one and all name one sender.

    Otherwise they may be pasted lines or a group's chat, and stay as they are.
    """
    headers = [_header(text) for text in texts]
    senders = [_TIME_WORDS.sub("", found["sender"] or "") for found in headers if found]
    if len(set(senders)) != 1 or 2 * len(senders) <= len(texts):
        return list(texts)
    return [text[h.end() :] if h else text for text, h in zip(texts, headers, strict=True)]


def _header(text: str) -> re.Match[str] | None:
    found = _HEADER.match(text)
    return None if not found or _LINE_OF_A_CHAT.search(text[found.end() :]) else found


class Boilerplate:
    """The header and footer that most of the user's latest messages share.

    `latest` gives those messages, the newest first. It is called once, if at all.
    """

    def __init__(self, latest: Callable[[], Iterable[str]]) -> None:
        self._read_latest = latest

    def strip(self, text: str, mark: str = "") -> str:
        """`text` without them, and with `mark` where they stood."""
        if len(parts := _parts(text)) < 2 or not self._may_be_framed:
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
    def _may_be_framed(self) -> bool:
        return sum(len(parts) > 1 for parts in self._latest) >= _FEWEST_MESSAGES

    @cached_property
    def _latest(self) -> list[list[str]]:
        return list(map(_parts, islice(self._read_latest(), _LATEST_MESSAGES)))


def _parts(text: str) -> list[str]:
    return [part for part in _PART_END.split(text) if part.strip()]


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


def template_of(text: str, *, keeps_numbers: bool) -> str:
    """The same for two runs of one message, whatever their times."""
    text = _unstamped(text[:_STAMPED_CHARS]) + text[_STAMPED_CHARS:]
    return one_line(text if keeps_numbers else text.translate(_NO_DIGITS)).casefold()
