"""Fits things into a budget of tokens: takes what fits, groups, shares out room, or cuts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, takewhile
from typing import TypeVar

from brain_graph.language.sentences import estimate_tokens, fitting_length

T = TypeVar("T")


def how_many_fit(texts: Iterable[str], tokens: int, *, each: int = 1) -> int:
    """Count the texts, from the first on, that fit whole. Each costs `each` tokens more."""
    totals = accumulate(estimate_tokens(text) + each for text in texts)
    return sum(1 for _ in takewhile(lambda total: total <= tokens, totals))


def in_groups(
    things: Iterable[T],
    tokens: int,
    cost: Callable[[T], int],
    is_closed: Callable[[list[T], T], bool] = lambda group, thing: False,
) -> Iterator[list[T]]:
    """Split things, in their order, into groups that each fit. One that is too large stands alone.

    `is_closed` tells whether a group refuses the next thing for a reason other than its size.
    """
    group: list[T] = []
    room = tokens
    for thing in things:
        needed = cost(thing)
        if group and (needed > room or is_closed(group, thing)):
            yield group
            group, room = [], tokens
        group.append(thing)
        room -= needed
    if group:
        yield group


def shares(needs: Sequence[int], tokens: int) -> list[int]:
    """Share out tokens: small needs are met in full, and the others split what is left evenly."""
    given = list(needs)
    for done, place in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        given[place] = min(needs[place], max(tokens, 0) // (len(needs) - done))
        tokens -= given[place]
    return given


def pieces(text: str, tokens: int, cost: Callable[[str], int] = estimate_tokens) -> Iterator[str]:
    """Cut a text at a line, else a sentence, else a word, into pieces that add up to it."""
    start = 0
    while start < len(text):
        window = text[start : start + 4 * max(tokens, 1)]
        length = max(fitting_length(window, tokens, cost), 1)
        if start + length < len(text):
            cuts = (window.rfind(mark, length // 2, length) + 1 for mark in ("\n", ". ", " "))
            length = next(filter(None, cuts), length)
        yield window[:length]
        start += length
