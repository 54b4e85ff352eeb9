"""Keeps the user's sentences about amounts, days, duties and deeds, for where records lack."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from brain_graph.kinds.facts.fallback.promises import REMARKS_KEPT, duty_in
from brain_graph.kinds.facts.fallback.reader import tells_of_the_past
from brain_graph.language.amounts import amounts_in
from brain_graph.language.dates.mentions import Mention, find_dates
from brain_graph.language.dates.phrases import CUE
from brain_graph.language.patterns import pattern
from brain_graph.language.sentences import sentences as split
from brain_graph.language.small_talk import is_small_talk
from brain_graph.language.topics import content_words

_LONGEST = 400
_ENTRY = re.compile(r"(?:- )?\w+(?: \w+){0,3}: ?\S*\d\S*(?: \S+){0,2}\s*")
_DAY_WORD = re.compile(CUE)
_QUESTION = pattern(
    r"^\W*(?:what|how|where|which|who|why|when|is|are|am|do|does|(?:did|have) (?:i|you|we)|can"
    r"|could|would|should)(?:'s)?\b(?!\Wt)|^[^,\d]*\?$|얼마(?!전| 전)|(?<![가-힣])(?:몇|뭐|뭘|언제)"
)
_DID = pattern(
    r"\b(?:paid|cost|hit|ran|ate|drank|sent|met|saw|swam|rode|drove|slept|wrote|read|sold|won)\b"
    r"|[썼샀냈갔왔탔봤줬뒀쳤됐]"
)
ENDS = pattern(
    r"\b(?:done|finished|completed|no longer|already|cancell?ed|called off|(?:took|taken) care"
    r"|(?:is|'s) off|remove|scratch|never ?mind|don't (?:need|have) to)\b|끝[냈났남]|완료|취소"
    r"|다 했|안 해도|필요 ?없"
)


class Remark(NamedTuple):
    """One of the user's own sentences, in a message that the memory model has not read."""

    text: str
    at: datetime
    message_id: str
    thread_id: str
    speaker: str | None


# A thread is read again from its start after each new message.
@lru_cache(maxsize=4096)
def remarks_in(sentences: tuple[str, ...]) -> tuple[str, ...]:
    """Those of a message's own sentences that an agenda or a total may need."""
    return tuple(_remarks(sentences))


def _remarks(sentences: Sequence[str]) -> Iterator[str]:
    for place, text in enumerate(sentences):
        if len(text) > _LONGEST or (_QUESTION.search(text) and not duty_in(text)):
            continue
        if re.search(r"\d|[십백천만] ?원", text):
            # "Got lunch. It was $12."
            yield f"{sentences[place - 1]} {text}" if _leans_back(sentences, place) else text
        elif is_deed(text) or ENDS.search(text) or duty_in(text) or _DAY_WORD.search(text.lower()):
            yield text


def entries_in(text: str) -> tuple[str, ...]:
    """The lines of a message such as "Lunch: $14", whose colon brings no one else's words."""
    lines = tuple(text.strip().splitlines()) if len(text) <= _LONGEST else ()
    return lines if all(_ENTRY.fullmatch(line) and amounts_in(line) for line in lines) else ()


@lru_cache(maxsize=4096)
def may_tell(text: str) -> bool:
    """Whether a model could draw a happening from a message."""
    told = (s for s in split(text[:2_000]) if not _QUESTION.search(s) or re.search(r"\d", s))
    return any(not is_small_talk(sentence) for sentence in told)


def is_deed(text: str) -> bool:
    """Whether it tells of something that has happened."""
    return tells_of_the_past(text) or bool(_DID.search(text))


@lru_cache(maxsize=REMARKS_KEPT)
def days_in(text: str, said_on: date) -> list[Mention]:
    """The days that a sentence names. A bare weekday is the next, unless it tells of a deed."""
    coming = find_dates(text, said_on, prefer="future")
    is_booked = any(text[: found.start].endswith((" for ", " to ")) for found in coming)
    return find_dates(text, said_on) if coming and is_deed(text) and not is_booked else coming


def _leans_back(sentences: Sequence[str], place: int) -> bool:
    before, text = sentences[place - 1], sentences[place]
    has_no_subject = re.match(r"(?i)(?:it|that|they)\b", text) or not content_words(text)
    return bool(
        place and has_no_subject and len(before) < _LONGEST and not re.search(r"\d", before)
    )
