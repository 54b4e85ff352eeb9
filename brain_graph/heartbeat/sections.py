"""The parts of a heartbeat, and how they share a token budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from brain_graph.text.blocks import escape_tags
from brain_graph.text.length import clip, estimate_tokens, one_line

_MIN_LINE_TOKENS = 25


@dataclass(frozen=True)
class Turn:
    """What is known about the model call that a heartbeat is for."""

    query: str | None = None
    thread_id: str | None = None
    agent: str | None = None
    # Messages that are in the prompt already.
    visible_ids: frozenset[str] = frozenset()
    # The id of the user's message that is being answered.
    question_id: str | None = None


@dataclass(frozen=True)
class Section:
    """Lines go from most to least important, each with its id and date first: ends are cut."""

    title: str
    lines: Sequence[str]
    weight: float = 1.0


Provider: TypeAlias = Callable[[Turn], Sequence[Section]]


def render(sections: Sequence[Section], tokens: int) -> str:
    """Short sections take what they need, and the others share the rest by weight."""
    filled = [section for section in sections if section.lines]
    weight = sum(section.weight for section in filled)
    texts: dict[int, str] = {}
    by_need = sorted(enumerate(filled), key=lambda pair: _need(pair[1]) / pair[1].weight)
    for place, section in by_need:
        texts[place] = _fit(section, int(tokens * section.weight / weight))
        tokens -= estimate_tokens(texts[place])
        weight -= section.weight
    return "".join(texts[place] for place in sorted(texts))


def _need(section: Section) -> int:
    return sum(estimate_tokens(line[:4000]) + 2 for line in section.lines[:100])


def _fit(section: Section, tokens: int) -> str:
    heading = f"## {section.title}\n"
    left = tokens - estimate_tokens(heading)
    kept = []
    for place, line in enumerate(section.lines):
        # One long line may not crowd out all those after it.
        allowance = left if place == len(section.lines) - 1 else max(left // 2, min(left, 60))
        text = f"- {escape_tags(one_line(line[: 8 * max(tokens, 1)]))}"
        if allowance - 1 < min(_MIN_LINE_TOKENS, estimate_tokens(text)):
            break
        kept.append(clip(text, allowance - 1) + "\n")
        left -= estimate_tokens(kept[-1])
    return heading + "".join(kept) if kept else ""
