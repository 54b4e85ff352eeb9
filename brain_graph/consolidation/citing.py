"""Shows a model numbered sources, in parts that fit, and checks what it says about them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from brain_graph.text.language import language_of
from brain_graph.text.length import estimate_tokens, fitting_length, one_line
from brain_graph.text.terms import terms

T = TypeVar("T")

_LABEL = re.compile(r"\bs\d+\b", re.IGNORECASE)
_LABELS_IN_TEXT = re.compile(r"\s*[\[(]s\d+(?:,\s*s\d+)*[\])]", re.IGNORECASE)
_ORIGIN = re.compile(r"^[^:]{1,200}: ")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_LABEL_TOKENS = 6
_MAX_PIECES = 20


class Page(Generic[T]):
    """Things with their texts, labelled s1, s2 and so on: a model miscopies real ids."""

    def __init__(self, entries: Sequence[tuple[T, str]]) -> None:
        self._entries = {f"s{number}": entry for number, entry in enumerate(entries, start=1)}

    @property
    def things(self) -> list[T]:
        return list(dict.fromkeys(thing for thing, _ in self._entries.values()))

    @property
    def text(self) -> str:
        return "\n".join(f"[{label}] {text}" for label, (_, text) in self._entries.items())

    def support(self, claim: str, citations: Iterable[str]) -> list[T]:
        """What `claim` cites on this page; nothing if that cannot be where it comes from."""
        labels = dict.fromkeys(_LABEL.findall(" ".join(citations).lower()))
        cited = [self._entries[label] for label in labels if label in self._entries]
        is_grounded = _is_grounded(without_labels(claim), [text for _, text in cited])
        return list(dict.fromkeys(thing for thing, _ in cited)) if is_grounded else []


def pages(things: Iterable[T], show: Callable[[T], str], tokens: int) -> list[Page[T]]:
    """Pages of at most `tokens`. A thing too long for one page goes on over the next."""
    filled: list[list[tuple[T, str]]] = []
    room = 0
    for thing in things:
        for piece in _pieces(one_line(show(thing)), tokens - _LABEL_TOKENS):
            if (cost := estimate_tokens(piece) + _LABEL_TOKENS) > room:
                filled.append([])
                room = tokens
            filled[-1].append((thing, piece))
            room -= cost
    return [Page(entries) for entries in filled]


def without_labels(text: str) -> str:
    return one_line(_LABELS_IN_TEXT.sub("", text))


def _pieces(text: str, tokens: int) -> Iterator[str]:
    for _ in range(_MAX_PIECES):
        if not text:
            return
        length = fitting_length(text, tokens)
        yield text[:length]
        text = text[length:]


def _is_grounded(claim: str, sources: Sequence[str]) -> bool:
    """A cheap guard against invention and translation, not a proof."""
    # Our own "user:" before a text is no evidence for "The user is a pilot".
    bodies = [_ORIGIN.sub("", source) for source in sources]
    joined = " ".join(sources)
    return (
        bool(set(terms(claim)) & set(terms(" ".join(bodies))))
        and language_of(claim) in set(map(language_of, bodies))
        and {number for number in _numbers(claim) if len(number) > 1} <= _numbers(joined)
    )


def _numbers(text: str) -> set[str]:
    return {number.replace(",", "").lstrip("0") for number in _NUMBER.findall(text)}
