"""Adds memory to a request so that, within a thread, each request begins with the one before.

Providers cache an exact prefix, and Claude refuses a thinking block once anything before it has
changed. So what was added to a message is stored, and is added again word for word, until a turn
opens afresh and all the blocks before it go at once.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage

from brain_graph.context.screening import Screen
from brain_graph.context.sections import Line, joined
from brain_graph.context.shown import Addition, History, Shown, ShownLog, question_key, tokens_of
from brain_graph.language.blocks import data_block
from brain_graph.language.dates.clock import Clock
from brain_graph.language.secrets import mask_secrets
from brain_graph.vault.akashic.messages import without_memory
from brain_graph.vault.akashic.off_record import on_the_record
from brain_graph.vault.names import digest

M = TypeVar("M", bound=BaseMessage)

# Before the first message: where a request with no user's message has its opening.
_START = -1


@dataclass(frozen=True)
class Prompt:
    """The messages of a request with memory added.

    `opening` goes after the system prompt. `prefix` is a digest of all that was added.
    """

    opening: str
    messages: list[AnyMessage]
    prefix: str = ""


@dataclass(frozen=True)
class Blocks:
    """One memory's blocks in one thread. `owner` tells them from others in the same log."""

    log: ShownLog
    clock: Clock
    tag: str
    owner: str
    # Whether news may also follow a tool's result, and not only the user's message.
    follows_tools: bool = False
    screen: Screen = field(default_factory=Screen)
    # Whether a row holds something that has expired, and is not erased yet.
    has_expired: Callable[[Shown], bool] = lambda row: False

    def prompt(
        self,
        messages: Sequence[AnyMessage],
        add: Callable[[History], Addition],
        beside_result: Callable[[History], Addition] | None = None,
    ) -> Prompt:
        """Add each turn's stored block to the messages, and make the newest turn's.

        `add` is called only when the newest turn has no block yet.

        `beside_result` is called likewise when the messages end with a tool's result. Its lines
        follow that result, and never open the thread afresh.
        """
        anchors = self._anchors(messages)
        rows = self._rows(messages, anchors)
        if not all(map(self._may_be_sent, rows.values())):
            rows = {}
        newest, last = max(anchors), len(messages) - 1
        if beside_result:
            anchors |= replace(self, follows_tools=True)._anchors(messages)
            rows = self._with_results(rows, messages, anchors)
        asked = next((m.text for m in reversed(messages) if isinstance(m, HumanMessage)), "")
        if newest not in rows:
            message = messages[newest] if newest != _START else None
            addition = add(_history(rows, self._start(messages)))
            if addition.opens:
                rows = {}
            rows[newest] = self._store(anchors[newest], message, asked, addition)
        ends_in_result = last >= 0 and isinstance(messages[last], ToolMessage)
        if beside_result and ends_in_result and last not in rows:
            addition = beside_result(_history(rows, self._start(messages)))
            if self._may_be_sent(
                row := self._store(anchors[last], messages[last], asked, addition)
            ):
                rows[last] = row
        opening = self._text(line for row in rows.values() for line in row.opening)
        extended, prefixes = list(messages), {}
        prefix = digest(self.owner, opening)
        for place, message in enumerate(messages):
            prefixes[place] = prefix
            text = self._text(rows[place].lines) if place in rows else ""
            if text:
                extended[place] = with_text(message, text)
            if text or isinstance(message, HumanMessage):
                prefix = digest(prefix, anchors[place], text)
        return Prompt(opening, self._with_valid_thinking(extended, prefixes), prefix)

    def note_reply(self, prompt: Prompt, reply: BaseMessage) -> None:
        """Record what the reply's thinking is bound to."""
        if key := _thinking_key(reply, prompt.prefix):
            self.log.put(Shown(id=key, anchor=prompt.prefix, at=self.clock.now()))

    def note_window(self, sent: Sequence[BaseMessage], given: Sequence[BaseMessage]) -> None:
        """Record how much of the history reached the model, past the middleware after ours."""
        ids = {message.id for message in given}
        asked = [message.id for message in reversed(sent) if message.type == "human"]
        kept, known = len(list(takewhile(ids.__contains__, asked))), self._window()
        window = kept if kept < len(asked) else None
        # A history that is shorter than the window says nothing about it.
        if kept and window != known and (window or kept > (known or 0)):
            key = self._window_key
            self.log.put(Shown(id=key, anchor=key, at=self.clock.now(), window=window))

    @property
    def _window_key(self) -> str:
        return digest(self.tag, self.owner, "\0window")

    def _window(self) -> int | None:
        rows = self.log.at([self._window_key])[self._window_key]
        return rows[-1].window if rows else None

    def _start(self, messages: Sequence[AnyMessage]) -> int:
        """The first place that will reach the model, if the window stays as wide as it was."""
        if not (window := self._window()):
            return 0
        asked = [place for place, message in enumerate(messages) if message.type == "human"]
        return asked[-window] if len(asked) > window else 0

    def _anchors(self, messages: Sequence[AnyMessage]) -> dict[int, str]:
        """Make a key for each message that can carry a block.

        By words, not ids: without a checkpointer, each run gives the messages new ids.
        """
        anchors, said = {}, digest(self.tag, self.owner)
        for place, message in enumerate(messages):
            if isinstance(message, HumanMessage):
                anchors[place] = said = digest(said, _storable(message.text))
            elif isinstance(message, ToolMessage) and self.follows_tools:
                anchors[place] = digest(said, message.tool_call_id, str(place))
        return anchors or {_START: said}

    def _rows(self, messages: Sequence[AnyMessage], anchors: dict[int, str]) -> dict[int, Shown]:
        """The row of each place, from the latest opening on."""
        stored, newest = self.log.at(anchors.values()), max(anchors)
        is_answered = any(isinstance(m, AIMessage) for m in messages[newest + 1 :])
        rows = {}
        for place, anchor in reversed(anchors.items()):
            message_id = messages[place].id if place != _START else None
            own = [row for row in stored[anchor] if row.message_id == message_id]
            if place == newest and not is_answered:
                # The same words in another message, or on another day, are a new turn.
                own = [row for row in own if self.clock.day_of(row.at) == self.clock.today()]
            else:
                own = own or stored[anchor]
            if own:
                rows[place] = own[-1]
                if own[-1].opens:
                    break
        return dict(reversed(rows.items()))

    def _with_results(
        self, rows: dict[int, Shown], messages: Sequence[AnyMessage], anchors: dict[int, str]
    ) -> dict[int, Shown]:
        """`rows`, and those of the tools' results since the first of them."""
        since = min(rows, default=len(messages))
        places = [p for p in anchors if p > since and isinstance(messages[p], ToolMessage)]
        stored = self.log.at(anchors[place] for place in places) if places else {}
        found = {p: row for p in places for row in stored[anchors[p]] if self._may_be_sent(row)}
        return dict(sorted((rows | found).items()))

    def _may_be_sent(self, row: Shown) -> bool:
        """Not if it is outdated, or was redacted by other rules than the agent has now."""
        return row.screen == self.screen.key and not (row.is_outdated or self.has_expired(row))

    def _store(
        self, anchor: str, message: BaseMessage | None, question: str, addition: Addition
    ) -> Shown:
        message_id = message.id if message else None
        opening, lines = tuple(addition.opening), tuple(addition.lines)
        row = Shown(
            id=digest(anchor, message_id or ""),
            anchor=anchor,
            at=self.clock.now(),
            message_id=message_id,
            opening=opening if message else opening + lines,
            lines=lines if message else (),
            keys=tuple(sorted(addition.keys)),
            tag=self.tag,
            question=question_key(_storable(question)),
            opens=addition.opens or None,
            screen=self.screen.key,
        )
        # A turn that adds nothing is stored too, or a tool's write would change it afterwards.
        if opening or lines or not isinstance(message, ToolMessage):
            self.log.put(row)
        return row

    def _with_valid_thinking(
        self, messages: list[AnyMessage], prefixes: Mapping[int, str]
    ) -> list[AnyMessage]:
        """Thinking stays only after the very blocks that it was written to."""
        keys = {p: key for p, m in enumerate(messages) if (key := _thinking_key(m, prefixes[p]))}
        if not keys:
            return messages
        valid = {row.id for rows in self.log.at(prefixes[p] for p in keys).values() for row in rows}
        return [
            without_thinking(message) if place in keys and keys[place] not in valid else message
            for place, message in enumerate(messages)
        ]

    def _text(self, lines: Iterable[Line]) -> str:
        text = joined(lines)
        return data_block(self.tag, text) if text else ""


def with_text(message: M, text: str) -> M:
    """A copy with `text` after its content, whose own blocks stay as they are."""
    content = message.content
    longer = (
        f"{content}\n\n{text}"
        if isinstance(content, str)
        else [*content, {"type": "text", "text": text}]
    )
    return message.model_copy(update={"content": longer})


def without_thinking(message: M) -> M:
    if not any(_signatures(message)):
        return message
    content = [part for part in message.content if not _signature(part)]
    return message.model_copy(update={"content": content})


@lru_cache(maxsize=4096)
def _storable(question: str) -> str:
    """Without what may not be stored: a guess of that could be tested against its digest."""
    return mask_secrets(on_the_record(without_memory(question))[0])


def _history(rows: Mapping[int, Shown], start: int) -> History:
    """An opening stays when its message is trimmed away, and a turn's block goes with it."""
    lines: list[Line] = []
    keys: set[str] = set()
    for place, row in rows.items():
        lines += (*row.opening, *(row.lines if place >= start else ()))
        keys.update(row.keys if place >= start or row.opening else ())
    tokens = sum(tokens_of(row.opening, row.lines) for row in rows.values())
    return History(lines, keys, not rows, tokens, start)


def _thinking_key(message: BaseMessage, prefix: str) -> str | None:
    signatures = list(_signatures(message))
    return digest(prefix, *signatures) if signatures else None


def _signatures(message: BaseMessage) -> Iterator[str]:
    if isinstance(message, AIMessage) and isinstance(message.content, list):
        yield from filter(None, map(_signature, message.content))


def _signature(part: Any) -> str | None:
    """Of Claude's thinking, as ChatAnthropic, Bedrock and LangChain's standard blocks hold it."""
    match part:
        case (
            {"type": "thinking", "signature": str(signature)}
            | {"type": "redacted_thinking", "data": str(signature)}
            | {"type": "reasoning", "extras": {"signature": str(signature)}}
            | {"type": "reasoning_content", "reasoning_content": {"signature": str(signature)}}
            | {
                "type": "non_standard",
                "value": {"type": "redacted_thinking", "data": str(signature)},
            }
        ):
            return signature
    return None
