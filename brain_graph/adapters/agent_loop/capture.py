"""Stores what was said and done in an agent's run."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any, TypeAlias

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage

from brain_graph.adapters.agent_loop.runs import (
    current_agent,
    current_run,
    current_thread,
    is_delegated,
)
from brain_graph.adapters.tools.groups import is_our_result
from brain_graph.core import Core
from brain_graph.errors import RefusedError
from brain_graph.language.secrets import mask_secrets
from brain_graph.vault.akashic.branches import Run
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import (
    ends_in_private,
    is_from_user,
    is_unique,
    typed_by_user,
    without_memory,
)
from brain_graph.vault.akashic.off_record import on_the_record, without_private
from brain_graph.vault.akashic.tool_calls import (
    changed_arguments,
    describe_call,
    last_lines,
    record_calls,
    tells_of_failure,
)
from brain_graph.vault.akashic.unsaved import OUTAGES, Outbox
from brain_graph.vault.names import digest

MessageFilter: TypeAlias = Callable[[BaseMessage], BaseMessage | None]

_RESULT_CHARS = 4_000
_RETRY_REACH = 40
_SPOKEN = ("human", "ai", "HumanMessageChunk", "AIMessageChunk")


@dataclass(frozen=True)
class Heard:
    """What one step of a run has to store. It needs nothing more of the run, so it can wait."""

    run: Run
    said: list[BaseMessage]
    calls: list[dict[str, Any]]
    replies_only: bool
    opens_turn: bool
    ends_turn: bool

    @classmethod
    def of(
        cls,
        messages: Sequence[BaseMessage],
        keep: MessageFilter | None,
        tools: Collection[str],
        *,
        replies_only: bool,
    ) -> "Heard":
        """The messages that a model was given, and the tool calls that they end with.

        With `replies_only`, the user's words here may not be as a model was given them.
        """
        last = messages[-1]
        return cls(
            current_run(),
            _said(messages, keep, tools),
            list(_latest_calls(messages, keep)),
            replies_only,
            opens_turn=isinstance(last, HumanMessage),
            ends_turn=isinstance(last, AIMessage) and not last.tool_calls,
        )

    def store_or_hold(self, open_core: Callable[[], Core], outbox: Outbox) -> bool:
        """Store this and return True. If the vault is away, leave it in the outbox."""
        reason: object = "earlier turns are still waiting"
        owner, at = outbox.owner(), outbox.now()
        try:
            core = open_core()
            if not outbox.unsaved.has(owner):
                self.store(core, at)
                return True
        except OUTAGES as error:
            reason = error
        outbox.unsaved.hold(owner, self.run.thread_id, lambda: self.store(open_core(), at), reason)
        return False

    def store(self, core: Core, at: datetime) -> None:
        if not core.vault.is_writable:
            raise RefusedError(f"{core.vault.location} is read-only")
        conversations, thread_id = core.conversations, self.run.thread_id
        withheld = conversations.follow(
            _as_first_stored(self.said, core, thread_id),
            self.run,
            core.clock.local(at),
            replies_only=self.replies_only,
            calls=self.calls,
        )
        if not withheld or self.ends_turn:
            conversations.unrecorded.discard(thread_id)
        # A turn that forgets its own request may still have something new to write.
        elif withheld == "private" or self.opens_turn:
            conversations.unrecorded.add(thread_id)


@dataclass(frozen=True)
class Capture:
    """Relates a run's messages and failed tool calls to what one open vault has stored."""

    core: Core
    keep: MessageFilter | None = None
    tools: Collection[str] = ()

    def failure(self, call: ToolCall) -> None:
        """Record a tool call that raised, and so has no result."""
        core, thread_id = self.core, current_thread()
        if core.conversations.is_unrecorded(thread_id):
            return
        for message in _filtered([AIMessage("", tool_calls=[call])], self.keep):
            calls = [_described(each, failed=True) for each in _calls_of(message)]
            record_calls(core.events, core.clock.now(), calls, thread_id)

    def ids_in(self, messages: Sequence[BaseMessage]) -> frozenset[str]:
        """The stored messages that a prompt with `messages` is not to be reminded of."""
        return self.core.conversations.accounted_for(
            _said(messages, self.keep, self.tools), current_run()
        )


def _said(
    messages: Sequence[BaseMessage], keep: MessageFilter | None, tools: Collection[str]
) -> list[BaseMessage]:
    """Pick and filter the messages that are to be stored.

    Tool results are bulky and can be had again, so only those of `tools` are among it.
    """
    said = _filtered(list(_spoken(messages, tools)), keep)
    if tools:
        said = [_as_data(m) if isinstance(m, ToolMessage) else m for m in said]
    if not is_delegated():
        return said
    name = f"task for {current_agent() or 'a subagent'}"
    return [
        AIMessage(typed_by_user(m), id=m.id, name=name) if isinstance(m, HumanMessage) else m
        for m in said
    ]


def _spoken(messages: Sequence[BaseMessage], tools: Collection[str]) -> Iterator[BaseMessage]:
    names: dict[str | None, str] = {}
    for message in messages:
        if message.type in _SPOKEN:
            names |= {call["id"]: call["name"] for call in _calls_of(message)} if tools else {}
            yield message
        elif isinstance(message, ToolMessage):
            name = message.name or names.get(message.tool_call_id)
            if name in tools and not _has_failed(message):
                yield message.model_copy(update={"name": name})


def _as_data(result: ToolMessage) -> ToolMessage:
    """Mask and clip a tool's result.

    Masked before it is cut, since half of a secret is not recognised.
    """
    text = mask_secrets(without_private(result.text[: 4 * _RESULT_CHARS])[0])
    cut = text if len(text) <= _RESULT_CHARS else text[: _RESULT_CHARS - 1] + "…"
    return result.model_copy(update={"content": cut})


def _as_first_stored(said: list[BaseMessage], core: Core, thread_id: str) -> list[BaseMessage]:
    """Give stored tool results their stored text again.

    A result that a middleware has since cleared or shortened is no edit.
    """
    ids = [message.id or "" for message in said if isinstance(message, ToolMessage)]
    log = core.conversations.log_at(thread_path(thread_id))
    # An id such as "1" may come again with another result.
    stored = {m.id: m.content for m in log.many(filter(is_unique, ids))} if ids else {}
    return [m.model_copy(update={"content": stored[m.id]}) if m.id in stored else m for m in said]


def _filtered(messages: list[BaseMessage], keep: MessageFilter | None) -> list[BaseMessage]:
    if keep is None:
        return messages
    kept: list[BaseMessage] = []
    for message in messages:
        # A copy, since a filter that edits in place must not change what the model is sent.
        changed = keep(message.model_copy(deep=True))
        if changed is not None:
            # A filter that builds a message anew does not make it the user's.
            marks = {**message.additional_kwargs, **changed.additional_kwargs}
            changed = changed.model_copy(update={"id": message.id, "additional_kwargs": marks})
        if changed != message and _is_private(message) and not (changed and _is_private(changed)):
            # Whatever the filter made of the request, its reply stays off the record.
            kept.append(HumanMessage("<private></private>"))
        elif changed is not None:
            kept.append(changed)
    return kept


def _is_private(message: BaseMessage) -> bool:
    return on_the_record(typed_by_user(message))[1]


def _latest_calls(
    messages: Sequence[BaseMessage], keep: MessageFilter | None
) -> Iterator[dict[str, Any]]:
    trailing = list(takewhile(lambda m: not isinstance(m, AIMessage), reversed(messages)))
    results = {m.tool_call_id: m for m in trailing if isinstance(m, ToolMessage)}
    if not results or len(trailing) == len(messages):
        return
    if any(map(is_from_user, trailing)) and ends_in_private(messages[: -len(trailing)]):
        return
    for caller in _filtered([messages[-len(trailing) - 1]], keep):
        for call in _calls_of(caller):
            result = results.get(call["id"] or "")
            # Our own tools log what they do by themselves.
            if result and not is_our_result(call["name"], result.text):
                if _has_failed(result):
                    errors = [without_memory(each.text) for each in _filtered([result], keep)]
                    yield _described(call, failed=True, error="".join(errors))
                else:
                    earlier = messages[: -len(trailing) - 1]
                    yield _described(call, failed=False) | _as_retry(call, earlier, keep)


def latest_lookups(messages: Sequence[BaseMessage]) -> list[tuple[ToolCall, str]]:
    """The calls of our own tools whose results the messages end with, each with its result."""
    trailing = list(takewhile(lambda m: isinstance(m, ToolMessage), reversed(messages)))
    results = {m.tool_call_id: m.text for m in trailing if isinstance(m, ToolMessage)}
    calls = _calls_of(messages[-len(trailing) - 1]) if 0 < len(trailing) < len(messages) else []
    answered = ((call, results.get(call["id"] or "", "")) for call in calls)
    return [(call, result) for call, result in answered if is_our_result(call["name"], result)]


def latest_failures(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    """The calls that failed, of those whose results the messages end with."""
    return [call for call in _latest_calls(messages, None) if call["failed"]]


def _as_retry(
    call: ToolCall, earlier: Sequence[BaseMessage], keep: MessageFilter | None
) -> dict[str, str]:
    """The arguments that changed, if the tool's last call failed. A command is logged anyway."""
    results: dict[str | None, ToolMessage] = {}
    described = describe_call(call["name"], call["args"], failed=False)
    for message in reversed(earlier[-_RETRY_REACH:]):
        if isinstance(message, ToolMessage):
            results[message.tool_call_id] = message
        for old in reversed(_calls_of(message)):
            if old["name"] == call["name"] and (result := results.get(old["id"])):
                is_told = described.get("changed") or "command" in described
                if is_told or not (_has_failed(result) and _filtered([message], keep)):
                    return {}
                return {"retried_with": changed_arguments(old["args"], call["args"])}
    return {}


def _calls_of(message: BaseMessage) -> list[ToolCall]:
    return message.tool_calls if isinstance(message, AIMessage) else []


def _described(call: ToolCall, *, failed: bool, error: str = "") -> dict[str, Any]:
    data = describe_call(call["name"], call["args"], failed=failed)
    more = {"error": error and last_lines(error), "agent": current_agent()}
    data |= {name: value for name, value in more.items() if value}
    return {**data, "call_id": digest(call["id"] or "")[:12]}


def _has_failed(result: ToolMessage) -> bool:
    exit_code = result.artifact.get("exit_code") if isinstance(result.artifact, dict) else None
    if result.status == "error" or exit_code is not None:
        return result.status == "error" or bool(exit_code)
    return tells_of_failure(without_memory(result.text))
