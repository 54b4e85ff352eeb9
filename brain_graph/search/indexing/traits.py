"""What ranking needs to know about a text, worked out once when it is indexed."""

import re
import zlib
from collections.abc import Iterable
from datetime import date
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.languages import language_of
from brain_graph.language.terms import terms
from brain_graph.search.indexing.stemming import foreign_terms

# News is often told some days after it happened.
TOLD_AFTERWARDS_SECONDS = 7 * 86_400
# A year or a season says too little about when something happened.
_LONGEST_MENTION_DAYS = 31
_MAX_MENTIONS = 8
_YEAR = re.compile(r"\d년|\b(?:1\d|20)\d\d\b")
_ENDS_IN_QUESTION = re.compile(r"[?？]\W*(?:\[[^\[\]]*\]\s*)?$")
# A capital inside a sentence, but not in someone who is spoken to: "Thanks, Ana!", "Hey Ana,".
_PROPER_NAME = re.compile(r"\b[a-z]+ [\"“']?[A-Z][a-z]|[\"“][A-Z]")
_GREETING = re.compile(r"\b(?:hey|hi|hello|thanks|you|wow|congrats|bye) [A-Z]")


class Trait(IntFlag):
    ASKS = 1
    ENDS_IN_QUESTION = 2
    TELLS_WHEN = 4
    HAS_PROPER_NAME = 8
    IS_KOREAN = 16
    BY_ASSISTANT = 32
    IS_MESSAGE = 64
    IS_DERIVED = 128


# A chunk's numbers are stored packed, so that those of hundreds become columns in one step.
NUMBERS = np.dtype(
    [
        # The same for the chunks of one note, record, or day of a conversation.
        ("group", "<i8"),
        ("at", "<f8"),
        ("position", "<i4"),
        # Its place since the note began, or since the last pause in the conversation.
        ("turn", "<i4"),
        ("number", "<i4"),
        ("parts", "<i4"),
        ("terms", "<i4"),
        ("label_terms", "<i4"),
        ("traits", "<i4"),
    ]
)


def read_traits(text: str, written_on: date) -> tuple[Trait, set[int]]:
    """A text's traits, and the ordinals of the days that it speaks of, such as "yesterday"."""
    mentions = find_dates(text, written_on)
    holds = {
        Trait.ASKS: "?" in text or "？" in text,
        Trait.ENDS_IN_QUESTION: _ENDS_IN_QUESTION.search(text[-300:]),
        Trait.TELLS_WHEN: mentions or _YEAR.search(text),
        Trait.HAS_PROPER_NAME: _PROPER_NAME.search(_GREETING.sub("", text)),
        Trait.IS_KOREAN: language_of(text) == "ko",
    }
    days = {
        day
        for mention in mentions[:_MAX_MENTIONS]
        if (mention.last - mention.first).days < _LONGEST_MENTION_DAYS
        for day in range(mention.first.toordinal(), mention.last.toordinal() + 1)
    }
    return Trait(sum(trait for trait, found in holds.items() if found)), days


def indexed_terms(labels: str, people: str, text: str) -> tuple[list[str], list[str]]:
    """The terms of a chunk's labels, and those of its people and its text."""
    body = terms(text)
    named = [term for term in terms(people) if term not in body]
    return terms(labels), named + body + foreign_terms(f"{labels} {text}")


def hashed(terms: Iterable[str]) -> NDArray[np.uint32]:
    """Terms as numbers, so that hundreds of chunks are matched against a query in one step."""
    return np.array([zlib.crc32(term.encode()) for term in terms], np.uint32)
