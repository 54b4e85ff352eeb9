"""Splits what is unread into batches, and lays one out as the model sees it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from brain_graph.core import Core
from brain_graph.kinds.facts.facts import Place
from brain_graph.kinds.facts.forgetting import without_muted
from brain_graph.language.dates.clock import named_day
from brain_graph.language.packing import in_groups
from brain_graph.language.sentences import estimate_tokens, fitting_length, one_line
from brain_graph.vault.akashic.messages import Message
from brain_graph.workflows.extraction.cursor import Source

# In characters: the start and the end that are kept of a long text. Questions come at the end.
_KEPT = {"user": (1800, 600), "tool": (4000, 0), "transcript": (4000, 0), "context": (100, 160)}
_CONTEXT_TOKENS = 50
_WORD = re.compile(r"[^\W_]+")
_GAP = re.compile(r"…|\.{3}")


@dataclass(frozen=True)
class Line:
    """A source as it was shown."""

    source: Source
    day: date
    text: str
    # What was shown of its conversation before it, the nearest first.
    context: tuple[str, ...]
    # Who it is from, where that is not simply the user.
    speaker: str | None

    def find(self, quote: str) -> str | None:
        """The quoted words as the source has them, whatever the case and the punctuation."""
        pieces = [words for piece in _GAP.split(quote) if (words := _WORD.findall(piece))]
        if not pieces:
            # A thumbs-up is an answer too.
            return quote.strip() if quote.strip() and quote.strip() == self.text else None
        patterns = [r"[\W_]*".join(map(re.escape, words)) for words in pieces]
        if not all(re.search(rf"(?<![a-z]){p}", self.text, re.IGNORECASE) for p in patterns):
            return None
        # From the start of a word, which is where muting looks for it.
        found = re.search(rf"(?<!\w)\w{{0,30}}?{max(patterns, key=len)}", self.source.text, re.I)
        return found[0] if found else one_line(quote)


class Batch:
    """Sources labelled m1, m2 and so on, since a model miscopies real ids."""

    def __init__(
        self, core: Core, sources: Sequence[Source], muted: Mapping[Place, Sequence[str]]
    ) -> None:
        self.lines: dict[str, Line] = {}
        self._core = core
        self._muted = muted
        self._shown: list[str] = []
        self._numbers: dict[str, int] = {}
        for _, sitting in groupby(sources, lambda s: (_holder(s), core.clock.day_of(s.at))):
            self._add(list(sitting))
        self.text = "\n".join(self._shown)

    def _add(self, sitting: Sequence[Source]) -> None:
        first = sitting[0]
        day = self._core.clock.day_of(first.at)
        number = self._numbers.setdefault(_holder(first), len(self._numbers) + 1)
        is_meeting = first.role == "transcript"
        what = f"Meeting “{one_line(first.name or '')}”" if is_meeting else f"Conversation {number}"
        self._shown.append(f"# {what}, {named_day(day)}")
        thread = self._core.conversations.thread(first.thread_id) if first.thread_id else []
        said = [message for message in thread if message.role in ("user", "assistant")]
        places = {message.id: place for place, message in enumerate(said)}
        names = {message.name for message in said if message.role == "user"} - {None}
        is_named = self._core.settings.shared or len(names) > 1
        context: list[str] = []
        reached = 0
        for source in sitting:
            if (place := places.get(source.id)) is not None:
                for message in self._before(said, place, reached):
                    context.append(text := _shortened(message.content, "context"))
                    self._shown.append(f"{_who(message.role, message.name)}: {text}")
                reached = place + 1
            muted = self._muted.get((source.thread_id, source.id), ())
            text = _shortened(without_muted(source.text, muted), source.role)
            speaker = source.name if is_named and source.role == "user" else None
            label = f"m{len(self.lines) + 1}"
            self.lines[label] = Line(source, day, text, tuple(reversed(context)), speaker)
            who = _who(source.role, None if is_meeting else source.name)
            self._shown.append(f"[{label}] {who}: {text}")
            context.append(text)

    def _before(self, said: Sequence[Message], place: int, reached: int) -> list[Message]:
        """The exchange that a message answers, as far as it is not shown yet."""
        asked = next((n for n in reversed(range(place)) if said[n].role == "user"), -1)
        if asked >= 0 and (said[asked].thread_id, said[asked].id) in self._muted:
            # The reply may repeat what was forgotten.
            return []
        return [said[n] for n in sorted({asked, place - 1}) if n >= reached]


def in_batches(sources: Iterable[Source], messages: int, tokens: int) -> Iterator[list[Source]]:
    """In the order of time, each of at most so many user's messages and tokens.

    Small conversations share a batch. A transcript shares none.
    """

    def is_closed(batch: list[Source], source: Source) -> bool:
        is_full = source.role == "user" and sum(each.role == "user" for each in batch) >= messages
        return is_full or _meeting(batch[-1]) != _meeting(source)

    return in_groups(sources, tokens, tokens_of, is_closed)


def tokens_of(source: Source) -> int:
    """About what a source adds to a request."""
    context = _CONTEXT_TOKENS if source.role == "user" else 5
    return estimate_tokens(_shortened(source.text, source.role)) + context


def is_cut(source: Source) -> bool:
    return len(source.text) > sum(_KEPT[source.role])


def _holder(source: Source) -> str:
    return source.thread_id or source.ref[0]


def _meeting(source: Source) -> str | None:
    return source.ref[0] if source.role == "transcript" else None


def _who(role: str, name: str | None) -> str:
    return f"{role} {one_line(name)}" if name and role != "assistant" else role


def _shortened(text: str, role: str) -> str:
    """On one line, so that no text can pass for another message."""
    head, tail = _KEPT[role]
    if role == "context":
        # A Korean character is a token, and says as much as several letters.
        head = fitting_length(text, head // 4)
        tail = fitting_length(text[::-1], tail // 4)
    if len(text) > head + tail:
        text = f"{text[:head]} […] {text[len(text) - tail :]}"
    return " ⏎ ".join(filter(None, map(one_line, text.splitlines())))
