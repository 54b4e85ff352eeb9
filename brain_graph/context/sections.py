"""The parts of a heartbeat, how they share a token budget, and how they avoid repeats."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from brain_graph.context.screening import Screen
from brain_graph.kinds.facts.wording import differ_by_a_sign
from brain_graph.language.blocks import escape_tags
from brain_graph.language.ids import short_id
from brain_graph.language.sentences import clip, estimate_tokens, one_line, sentences
from brain_graph.language.topics import says_something, share_held

_MIN_LINE_TOKENS = 25

_CITED = re.compile(r"(?P<head>(?:- )?\[[^\]]+\] (?:[^:]{0,90}: )?)(?P<body>.*)", re.DOTALL)
_SAID_ALREADY = 0.7


@dataclass(frozen=True)
class Line:
    """One line of a prompt. Forgetting any of `sources`, which are whole ids, takes it out."""

    text: str
    sources: tuple[str, ...] = ()
    # The thread of the messages among them, whose ids are unique only there. It is empty when the
    # other sources are enough to forget by, and None when a message may be of any thread.
    thread_id: str | None = None

    def saying(self, text: str) -> "Line":
        """This line with another text."""
        return self if text == self.text else Line(text, self.sources, self.thread_id)


@dataclass(frozen=True)
class Turn:
    """What is known about the model call that a heartbeat is for."""

    query: str | None = None
    thread_id: str | None = None
    agent: str | None = None
    # Messages of this thread that are in the prompt already, or on a branch that was left.
    visible_ids: frozenset[str] = frozenset()
    # The id of the user's message that is being answered.
    question_id: str | None = None
    # The latest messages before that one, oldest first: "user" or "assistant", and the text.
    earlier: tuple[tuple[str, str], ...] = ()
    # What memory has put into this prompt already.
    shown: tuple[Line, ...] = ()
    # The ids of facts that the thread has yet to be told, and must be.
    pressing: frozenset[str] = frozenset()
    screen: Screen = field(default_factory=Screen)
    # The names of the agent's tools, when they are known.
    tools: tuple[str, ...] | None = None
    # Whether the question is another agent's, so that no user will read the answer.
    is_delegated: bool = False
    # Whether no model will get this prompt, so that nothing is started or counted as delivered.
    is_preview: bool = False


@dataclass(frozen=True)
class Section:
    """A titled part of a prompt, its most important line first. Lines are cut at their ends."""

    title: str
    lines: Sequence[Line]
    weight: float = 1.0
    # False for lines that are short already, and are shown whole or not at all.
    cuts: bool = True
    # The order in which the lines that fit are shown, if not that of their importance.
    order: Callable[[Line], tuple[float, ...]] | None = None
    # The first source of each line that gets its room before all others. They lead `lines`.
    vital: frozenset[str] = frozenset()
    # For a list that must not pass for whole: its last line if some are left out, with {} for
    # their number. `most` lines are shown even where there is room for more.
    more: str = ""
    most: int | None = None
    # How many of its first lines this turn needs. The rest are shown only while there is room.
    needed: int = 0
    # True for a sequence, which would have gaps without the lines that the prompt holds elsewhere.
    repeats: bool = False

    @property
    def vital_lines(self) -> list[Line]:
        return [line for line in self.lines if not self.vital.isdisjoint(line.sources[:1])]


Provider: TypeAlias = Callable[[Turn], Sequence[Section]]


def render(sections: Sequence[Section], tokens: int) -> list[Line]:
    """Fit sections into `tokens`: vital lines, then short sections, then the rest by weight."""
    filled = [section for section in sections if section.lines]
    weight = sum(section.weight for section in filled)
    parts: dict[int, list[Line]] = {}
    by_need = sorted(enumerate(filled), key=lambda pair: need_of(pair[1]) / pair[1].weight)
    reserved = {place: vital_need([section]) for place, section in by_need}
    if sum(map(turn_need, filled)) <= tokens:
        reserved = {place: turn_need(section) for place, section in by_need}
    for place, section in by_need:
        own = min(reserved.pop(place), tokens)
        share = min(int(tokens * section.weight / weight), tokens - sum(reserved.values()))
        parts[place] = _fit(section, max(share, own))
        tokens -= cost_of(parts[place])
        weight -= section.weight
    return [line for place in sorted(parts) for line in parts[place]]


def joined(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


def cost_of(lines: Iterable[Line]) -> int:
    """Count the tokens of lines, with their line ends."""
    return sum(estimate_tokens(f"{line.text}\n") for line in lines)


def keeping(sections: Iterable[Section], is_kept: Callable[[Line], bool]) -> list[Section]:
    return [replace(part, lines=list(filter(is_kept, part.lines))) for part in sections]


def screened(sections: Iterable[Section], screen: Screen) -> list[Section]:
    """Redact lines. Do it before they are cut, since half an address is not known as one."""

    def lines(part: Section) -> list[Line]:
        return [line.saying(text) for line in part.lines if (text := screen.line(line.text))]

    return [replace(part, lines=lines(part)) if part.lines else part for part in sections]


def as_bullet(line: Line, chars: int | None = None) -> str:
    """A line as a prompt shows it, with short ids, if it is not cut."""
    text = line.text[:chars]
    for source in line.sources:
        text = text.replace(f"[{source}]", f"[{short_id(source)}]")
    return f"- {escape_tags(one_line(text))}"


def need_of(section: Section) -> int:
    """The tokens that would show all of it."""
    if not (lines := section.lines[: section.most or 100]):
        return 0
    texts = [f"## {section.title}", *(as_bullet(line, 4000) for line in lines)]
    texts += _last_line(section)
    return sum(estimate_tokens(text) + 1 for text in texts)


def vital_need(sections: Iterable[Section]) -> int:
    """The tokens that show every vital line whole."""
    return sum(
        estimate_tokens(text) + 1
        for part in sections
        if (lines := part.vital and part.vital_lines)
        for text in (f"## {part.title}", *map(as_bullet, lines), *_last_line(part))
    )


def turn_need(section: Section) -> int:
    """The tokens that show the lines which are needed or vital."""
    if not (section.needed or section.vital):
        return 0
    needed = replace(section, lines=section.lines[: section.needed])
    return max(need_of(needed), vital_need([section]))


def _last_line(section: Section) -> list[str]:
    """The line that says that some are left out, at its longest, if the section has one."""
    return [f"- {section.more.format(len(section.lines))}"] * bool(section.more)


def _fit(section: Section, tokens: int) -> list[Line]:
    heading = Line(f"## {section.title}")
    left = tokens - cost_of([heading])
    left -= cost_of(map(Line, _last_line(section)))
    kept: list[Line] = []
    for place, line in enumerate(section.lines[: section.most]):
        # One long line may not crowd out all those after it.
        allowance = left if place == len(section.lines) - 1 else max(left // 2, min(left, 60))
        text = as_bullet(line, 8 * max(tokens, 1))
        if not section.cuts:
            if kept and estimate_tokens(text) >= left:
                break
            allowance = left
        if allowance - 1 < min(_MIN_LINE_TOKENS, estimate_tokens(text)):
            break
        kept.append(line.saying(clip(text, allowance - 1)))
        left -= cost_of(kept[-1:])
    kept.sort(key=section.order or (lambda _: ()))
    if section.more and 0 < len(kept) < len(section.lines):
        kept.append(Line(f"- {section.more.format(len(section.lines) - len(kept))}"))
    return [heading, *kept] if kept else []


def without_repeats(sections: Iterable[Section], shown: Sequence[Line]) -> list[Section]:
    """Drop the lines that `shown` has, and the words that it quotes from their source."""
    texts = {line.text for line in shown}

    def fresh(section: Section) -> Section:
        rests = (_rest(line, shown) for line in section.lines if as_bullet(line) not in texts)
        return replace(section, lines=list(filter(None, rests)))

    return [fresh(part) if part.lines and not part.repeats else part for part in sections]


def said_once(lines: Iterable[Line]) -> list[Line]:
    """Keep of each line only what is new, as when a message and its fact are both recalled."""
    kept: list[Line] = []
    for line in dict.fromkeys(lines):
        kept += filter(None, [_rest(line, kept)])
    return kept


def _rest(line: Line, shown: Sequence[Line]) -> Line | None:
    """What a line says that `shown` does not, if anything."""
    sources = set(line.sources)
    akin = [o for o in shown if not sources.isdisjoint(o.sources) and _share_a_source(line, o)]
    if not akin or not (parts := _CITED.fullmatch(escape_tags(one_line(line.text)))):
        return line
    same = (_CITED.fullmatch(other.text) for other in akin)
    body = parts["body"]
    told = [found["body"] for found in same if found and not differ_by_a_sign(body, found["body"])]
    if (
        told
        # A last few words may turn all before them round.
        and all(share_held(part, " ".join(told)) >= _SAID_ALREADY for part in _telling(body))
        and not _adds_a_number(body, told)
    ):
        return None
    for words in told:
        body = body.replace(words, "…")
    if body == parts["body"]:
        return line
    rest = re.sub(r"…(?:[\s,.]*…)+", "…", body)
    return line.saying(parts["head"] + rest) if says_something(rest) else None


def _telling(text: str) -> list[str]:
    return list(filter(says_something, sentences(text))) or [text]


def _share_a_source(one: Line, other: Line) -> bool:
    """A line that only points to its successor does not quote it."""
    if one.thread_id and other.thread_id and one.thread_id != other.thread_id:
        return False
    if "superseded by [" in one.text + other.text:
        return one.sources[:1] == other.sources[:1]
    return one.sources[0] in other.sources or not set(other.sources[:1]).isdisjoint(one.sources)


def _adds_a_number(text: str, told: list[str]) -> bool:
    return not set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", " ".join(told)))
