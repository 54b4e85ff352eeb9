"""Asks a chat model for a validated answer, and gives the step's fallback when that fails."""

import json
import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from pydantic import BaseModel

from brain_graph.errors import SettingsError
from brain_graph.language.blocks import data_block
from brain_graph.language.sentences import clip, estimate_tokens
from brain_graph.llm.answers import NO_MODEL, Answer, Tokens
from brain_graph.llm.replies import Failure, Reply, S, classify, parse_reply
from brain_graph.llm.runs import Tracing
from brain_graph.settings import Settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import RunnableConfig

log = logging.getLogger(__name__)

_REST_AFTER_REFUSAL_SECONDS = 3600
_REST_AFTER_SILENCE_SECONDS = 60
_SILENT_STEPS_BEFORE_REST = 3
_ECHO_TOKENS = 300
_SMALLEST_CONTEXT = 256
# A step's purpose is the first word of its prompt's name, but for these.
_PURPOSES = {"reversal": "alerts", "handoff": "task"}


class Account(Protocol):
    """Where steps are counted. `UsageLog` is one."""

    def note(self, purpose: str, calls: int, tokens: Tokens, estimated: int) -> None: ...

    def refusal(self) -> str | None: ...


class _GaveUpError(Exception):
    """The step takes its fallback; the message says why."""


@dataclass
class _Step:
    name: str
    schema: type[BaseModel]
    config: "RunnableConfig | None"
    messages: list[tuple[str, str]] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    calls: int = 0

    @property
    def tokens(self) -> Tokens:
        return Tokens(
            input=sum(reply.input_tokens for reply in self.replies),
            output=sum(reply.output_tokens for reply in self.replies),
        )

    def answer(self, value: S, reason: str | None = None) -> Answer[S]:
        went_unanswered = bool(self.messages) and not self.replies
        return Answer(
            value,
            "fallback" if reason else "model",
            reason,
            self.calls,
            self.tokens,
            went_unanswered,
        )


class Model:
    """A chat model, or none. Safe to share between threads; nothing is loaded until first use."""

    def __init__(
        self,
        chat: "BaseChatModel | str | None",
        settings: Settings,
        prompt: Callable[[str], str],
        warn: Callable[[str], None],
        account: Account | None = None,
        tracing: Tracing | None = None,
    ) -> None:
        """`prompt` gives the text of a prompt by its name, and `warn` reports a problem."""
        self._chat = settings.model if chat is None else chat
        if isinstance(self._chat, str) and self._chat.strip().lower() in ("", "none"):
            self._chat = None
        self._settings = settings
        self._prompt = prompt
        self._warn = warn
        self._lock = threading.Lock()
        self._account = account
        self._tracing = tracing or Tracing()
        name = (self._chat, settings.model_base_url)
        self._identity = name if isinstance(self._chat, str) else self._chat
        self._silent_steps = 0
        self._rest = (0.0, "")

    @property
    def is_set(self) -> bool:
        return self._chat is not None

    @property
    def chat(self) -> "BaseChatModel | None":
        """The LangChain model itself. SettingsError if its name cannot be used."""
        with self._lock:
            if isinstance(self._chat, str):
                from brain_graph.llm.chats import open_chat

                self._chat = open_chat(self._chat, self._settings)
            return self._chat

    @property
    def problem(self) -> str | None:
        """Why the model is not being called just now, if it is not."""
        return self._resting() or (self._account.refusal() if self._account else None)

    def _resting(self) -> str | None:
        until, reason = self._rest
        return reason if time.monotonic() < until else None

    @property
    def data_tokens(self) -> int:
        """How much data one step may hold, leaving room for the prompt, reply and a repair."""
        return self._settings.model_context_tokens // 2

    def ask(
        self,
        prompt_name: str,
        data: Mapping[str, str],
        schema: type[S],
        fallback: Callable[[], S],
        *,
        config: "RunnableConfig | None" = None,
        check: Callable[[S], S] | None = None,
        guidance: str = "",
    ) -> Answer[S]:
        """Ask the model for a `schema`. A fault of the model never raises: the fallback answers.

        Args:
            prompt_name: The NAME of prompts/NAME.md.
            data: Each item reaches the model as a `<key>` block.
            schema: What the reply must be.
            fallback: Gives the answer when there is no model, or no usable reply.
            config: That of the run which the call belongs to.
            check: Returns the part of a reply to keep, or raises ValueError with a reason, which
                the model gets one chance to mend.
            guidance: Follows the prompt, and is no data.
        """
        step = _Step(prompt_name, schema, config)
        if not self.is_set:
            return step.answer(fallback(), NO_MODEL)
        shape = json.dumps(schema.model_json_schema(), ensure_ascii=False, separators=(",", ":"))
        task = f"{self._prompt(prompt_name)}\n\n{guidance}".rstrip()
        step.messages += [
            ("system", f"{task}\n\n{self._prompt('reply-format')}\n{shape}"),
            ("human", "\n\n".join(data_block(tag, text) for tag, text in data.items())),
        ]
        try:
            # Not again before a repair: a step that was cut short would pass for a bad reply.
            if problem := self.problem:
                raise _GaveUpError(problem)
            return step.answer(self._usable_reply(step, schema, check))
        except _GaveUpError as reason:
            log.info("%s took its fallback: %s", prompt_name, reason)
            return step.answer(fallback(), str(reason))
        finally:
            self._count(step)

    def _count(self, step: _Step) -> None:
        if not (self._account and step.calls):
            return
        word = step.name.partition("-")[0]
        sent = sum(estimate_tokens(text) for _, text in step.messages)
        estimated = sum(sent + estimate_tokens(reply.text) for reply in step.replies)
        self._account.note(_PURPOSES.get(word, word), step.calls, step.tokens, estimated)

    def _usable_reply(self, step: _Step, schema: type[S], check: Callable[[S], S] | None) -> S:
        while True:
            step.replies.append(reply := self._reply(step))
            try:
                value = parse_reply(reply, schema)
                return check(value) if check else value
            except ValueError as problem:
                if len(step.replies) > 1:
                    raise _GaveUpError(f"the model's reply was unusable: {problem}") from problem
                repair = f"{self._prompt('reply-repair')}\n\n{data_block('reason', str(problem))}"
                step.messages += [("ai", clip(reply.text, _ECHO_TOKENS) or "…"), ("human", repair)]

    def _reply(self, step: _Step) -> Reply:
        """Call the model once, unless it is resting. Retries are its client's."""
        if problem := self._resting():
            raise _GaveUpError(problem)
        outcome = self._call(step)
        if isinstance(outcome, Failure):
            self._rest_if_needed(outcome)
            raise _GaveUpError(self._resting() or outcome.reason)
        self._silent_steps = 0
        self._warn_if_prompt_was_cut(step, outcome)
        return outcome

    def _call(self, step: _Step) -> Reply | Failure:
        from brain_graph.llm import chats

        timeout = self._settings.model_timeout_seconds
        try:
            chat = self.chat
        except SettingsError as error:
            return Failure("refused", str(error))
        if chat is None:
            raise _GaveUpError(NO_MODEL)
        chat = chats.unstreamed(chat)
        is_plain = any(self._is(other) for other in tuple(chats.without_schemas))
        native = None if is_plain else chats.held_to(chat, step.schema)
        for runnable in [native, chat] if native else [chat]:
            step.calls += 1
            try:
                with self._tracing.internal(step.config) as config:
                    reply = chats.send(runnable, step.messages, step.name, config, timeout)
            except Exception as error:  # noqa: BLE001 - a provider may raise anything
                # A server that rejects a schema may still follow the one in the prompt.
                if (failure := classify(error)).kind != "bad_request":
                    break
            else:
                if native and runnable is not native:
                    chats.without_schemas.append(self._identity)
                return reply
        return failure

    def _is(self, other: object) -> bool:
        """Two chat models with equal fields may still be two servers."""
        return other == self._identity if isinstance(other, tuple) else other is self._identity

    def _warn_if_prompt_was_cut(self, step: _Step, reply: Reply) -> None:
        """Ollama drops what does not fit its context, and says so only in its own log."""
        # Tokenizers make a token of about four letters, and rarely of five.
        fewest = sum(len(text) for _, text in step.messages) / 5.5
        if _SMALLEST_CONTEXT <= reply.input_tokens < fewest:
            self._warn(
                "The model's server read only part of a prompt, so it was probably cut short:"
                " raise the server's context (OLLAMA_CONTEXT_LENGTH) or lower model_context_tokens"
            )

    def _rest_if_needed(self, failure: Failure) -> None:
        """Spare later steps a call that is sure to fail, or a wait for one."""
        seconds = failure.retry_after or 0
        if failure.kind == "refused":
            seconds = _REST_AFTER_REFUSAL_SECONDS
        elif failure.kind in ("timeout", "unreachable"):
            self._silent_steps += 1
            if self._silent_steps >= _SILENT_STEPS_BEFORE_REST:
                seconds = _REST_AFTER_SILENCE_SECONDS
        if seconds:
            reason = f"stopped calling the model: {failure.reason}"
            self._rest = (time.monotonic() + seconds, reason)
            self._warn(reason)
