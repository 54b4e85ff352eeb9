"""Finds out what a chat model was really given, and which messages were dropped on the way."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.tracers.context import register_configure_hook

from brain_graph.adapters.agent_loop.pii import input_screen
from brain_graph.adapters.agent_loop.runs import current_thread
from brain_graph.context.screening import BLOCKED, Screen

# PIIMiddleware's state, which has a key for each of its instances that has run.
_PII_STATE = "pii_input_fingerprints"
_HELD_RUNS = 64


class ModelInput(BaseCallbackHandler):
    """Sees the messages of each model call, after every middleware has had its say."""

    run_inline = True

    def __init__(self) -> None:
        self._calls: list[list[BaseMessage]] = []

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], **_: Any
    ) -> None:
        self._calls += map(_without_system, messages)

    def as_given(self, conversation: Sequence[BaseMessage]) -> list[BaseMessage]:
        """The conversation's messages in the form that the model got; none if it was not called.

        What a middleware added of its own, such as a reminder, is left out.
        """
        said = _without_system(conversation)
        ids = {message.id for message in said}
        # A middleware may ask other models too, before or after.
        ours = [call for call in self._calls if any(message.id in ids for message in call)]
        given = (ours or self._calls or [[]])[-1]
        missing = ids - {message.id for message in given}
        found = []
        for back, message in enumerate(reversed(given), start=1):
            if message.id in ids:
                found.append(message)
            elif back <= len(said) and (back == 1 or len(given) == len(said)):
                # One that was built anew, without its id, is known by its place.
                original = said[-back]
                if original.id in missing and original.type == message.type:
                    found.append(message.model_copy(update={"id": original.id}))
        return found[::-1]


_watching: ContextVar[ModelInput | None] = ContextVar("brain_graph_model_input", default=None)
register_configure_hook(_watching, inheritable=False)


@contextmanager
def watching_the_model() -> Iterator[ModelInput]:
    """Several memories of one agent share a watcher, since LangChain takes one for each hook."""
    token = _watching.set(watcher := _watching.get() or ModelInput())
    try:
        yield watcher
    finally:
        _watching.reset(token)


def _without_system(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    return [message for message in messages if not isinstance(message, SystemMessage)]


class _Held(NamedTuple):
    message: BaseMessage
    redacted_by: frozenset[str] = frozenset()


class Arrivals:
    """Holds the messages that a run began with, since a summariser may drop some before any call.

    They may be unredacted, so they are not put in the graph's state, which is streamed and saved.
    """

    def __init__(self) -> None:
        self._runs: dict[object, dict[str | None, _Held]] = {}
        self._lock = threading.Lock()

    def hold(self, owner: str, state: Mapping[str, Any]) -> None:
        with self._lock:
            self._runs[_run_key(owner, state)] = {m.id: _Held(m) for m in state["messages"]}
            if len(self._runs) > _HELD_RUNS:
                del self._runs[next(iter(self._runs))]

    def update(self, owner: str, state: Mapping[str, Any]) -> None:
        """Take each message as the middleware listed before ours has left it."""
        with self._lock:
            if (held := self._runs.get(_run_key(owner, state))) is not None:
                by = _redactors(state)
                held.update((m.id, _Held(m, by)) for m in state["messages"] if m.id in held)

    def take_dropped(
        self, owner: str, state: Mapping[str, Any], given: Sequence[BaseMessage]
    ) -> list[BaseMessage]:
        """Those before the first that the model got, as every PIIMiddleware would leave them."""
        with self._lock:
            held = self._runs.pop(_run_key(owner, state), {})
        kept = {message.id for message in given}
        first = next((place for place, key in enumerate(held) if key in kept), 0)
        dropped = list(held.values())[:first]
        if all(_redactors(state) <= each.redacted_by for each in dropped):
            return [each.message for each in dropped]
        screen = input_screen(state)
        contents = ((each.message, _redacted(screen, each.message.content)) for each in dropped)
        return [
            message.model_copy(update={"content": content})
            for message, content in contents
            if BLOCKED not in json.dumps(content, ensure_ascii=False, default=str)
        ]


def _redacted(screen: Screen, content: Any) -> Any:
    if isinstance(content, list):
        return [_redacted(screen, part) for part in content]
    if isinstance(content, Mapping) and "text" in content:
        return {**content, "text": _redacted(screen, content["text"])}
    return screen.redacted(content) if isinstance(content, str) else content


def _redactors(state: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(state.get(_PII_STATE) or ())


def _run_key(owner: str, state: Mapping[str, Any]) -> object:
    """A summariser keeps the newest message. Its id may be the caller's, and so not unique."""
    return (
        owner,
        current_thread(),
        *(message.id for message in state["messages"][-1:]),
    )
