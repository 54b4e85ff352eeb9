"""One memory's part in a model call, for the middleware and for a hand-built graph."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any
from uuid import uuid4

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    convert_to_messages,
)
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from brain_graph.adapters.agent_loop.capture import (
    Capture,
    Heard,
    MessageFilter,
    latest_failures,
    latest_lookups,
)
from brain_graph.adapters.agent_loop.pii import input_screen
from brain_graph.adapters.agent_loop.prompting import Blocks, Prompt, with_text, without_thinking
from brain_graph.adapters.agent_loop.runs import current_agent, current_thread, is_delegated
from brain_graph.context.forgetting import holding_expired
from brain_graph.context.sections import Turn
from brain_graph.context.shown import Addition, History
from brain_graph.context.turns import lookup_row
from brain_graph.errors import InvalidInputError, NoUserError
from brain_graph.llm.runs import recalling
from brain_graph.services import Services
from brain_graph.vault.akashic.messages import (
    HEARTBEAT_TAG,
    SUMMARIZATION,
    is_from_user,
    read_said,
    typed_by_user,
    without_memory,
)
from brain_graph.vault.akashic.off_record import takes_back
from brain_graph.vault.akashic.unsaved import Outbox
from brain_graph.vault.cache.lock import in_a_hurry

log = logging.getLogger(__name__)

_EARLIER_MESSAGES = 6
_NOT_SAVED = "The conversation could not be saved"


@dataclass(frozen=True)
class Memory:
    """Adds memory to a model call, and stores what was said in it.

    A fault is logged, and the call goes on without memory. Only a missing user stops it.
    """

    services: Callable[[], Services]
    capture: bool | MessageFilter = True
    inject: bool = True
    name: str | None = None
    # Where turns wait while the vault is away. Without one, that is a fault like any other.
    outbox: Outbox | None = None
    capture_tools: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.capture, bool) or callable(self.capture)):
            raise InvalidInputError("capture must be True, False or a function of a message")
        tools = self.capture_tools
        if not isinstance(tools, list | tuple | set) or not all(isinstance(t, str) for t in tools):
            raise InvalidInputError("capture_tools must be a list of the names of tools")
        if self.name is not None and not (isinstance(self.name, str) and self.name.strip()):
            raise InvalidInputError("name must be a text that is not empty")

    @contextmanager
    def step(self) -> Iterator["Memory"]:
        """This memory for one hook, in which the vault is resolved once."""
        resolve, is_over = cache(self.services), False
        try:
            # A turn that waits in the outbox comes back later, and must resolve it anew.
            yield replace(self, services=lambda: self.services() if is_over else resolve())
        finally:
            is_over = True
            resolve.cache_clear()

    def prompt(
        self, messages: Sequence[AnyMessage], tools: Sequence[str] | None, state: Mapping[str, Any]
    ) -> Prompt:
        """`messages` with what memory adds. `tools` are the names of the agent's tools."""
        if not self.inject:
            # A user who may not use this memory is refused before the model is called.
            with logging_faults("The vault could not be opened"):
                if self.capture:
                    self.services()
            return Prompt("", list(messages))
        with logging_faults("The model is called without memory, which could not be read"):
            services, screen = self.services(), input_screen(state)

            def add(history: History) -> Addition:
                with logging_faults("The latest edits to notes may not be recalled yet"):
                    services.notice_edits()
                turn = replace(self.turn(messages[history.start :], tools), screen=screen)
                with recalling(turn.query, self.name) as shown:
                    added = services.heartbeat.add(turn, history, self.name)
                    shown += ((line.text, line.sources) for line in (*added.opening, *added.lines))
                return added

            def beside_result(history: History) -> Addition:
                with logging_faults("What mended this failure before is left out"):
                    if failures := latest_failures(messages):
                        services.learner.catch_up()
                        return services.lessons.beside(failures, current_agent(), history, screen)
                return Addition()

            has_expired = holding_expired(services.retention)
            blocks = replace(self._blocks(services), screen=screen, has_expired=has_expired)
            return blocks.prompt(messages, add, beside_result)
        # The thinking so far was written after blocks that are now missing.
        return Prompt("", list(map(without_thinking, messages)))

    def turn(self, messages: Sequence[BaseMessage], tools: Sequence[str] | None = None) -> Turn:
        """Describe the model call for the heartbeat: its question, thread and earlier words."""
        backwards = range(len(messages) - 1, -1, -1)
        last = next((n for n in backwards if is_from_user(messages[n])), None)
        if last is None:
            # A summary stands in for the question only when it has swallowed it.
            question = next(filter(_is_summary, reversed(messages)), HumanMessage(""))
            query = without_memory(question.text)
        else:
            question, query = messages[last], typed_by_user(messages[last])
        earlier = (
            ("assistant", m.text) if isinstance(m, AIMessage) else ("user", typed_by_user(m))
            for m in reversed(messages[: last or 0])
        )
        return Turn(
            query,
            current_thread(),
            current_agent(),
            self._capture().ids_in(messages),
            question.id,
            earlier=tuple(islice((said for said in earlier if said[1]), _EARLIER_MESSAGES))[::-1],
            tools=None if tools is None else tuple(tools),
            is_delegated=is_delegated(),
        )

    def note_input(self, given: Sequence[BaseMessage], dropped: Sequence[BaseMessage] = ()) -> None:
        """Store what a model was given, after the older messages that it was not."""
        with logging_faults(_NOT_SAVED):
            if not (given and self._store([*dropped, *given], replies_only=False)):
                return
            self._forget_what_is_taken_back(given)
            if given[-1].type == "tool":
                self._note_lookups(given)
                self.services().learner.catch_up()
            kept = self._capture().ids_in(given) if any(map(_is_summary, given)) else None
            self.services().consolidator.on_turn(current_thread(), kept)

    def note_window(self, sent: Sequence[BaseMessage], given: Sequence[BaseMessage]) -> None:
        with logging_faults("What is trimmed from the history may not be recalled again"):
            self._blocks(self.services()).note_window(sent, given)

    def note_thinking(self, prompt: Prompt, replies: Sequence[BaseMessage]) -> None:
        with logging_faults("The reply's thinking is left out of later requests"):
            for reply in replies if prompt.prefix else ():
                self._blocks(self.services()).note_reply(prompt, reply)

    def note_replies(self, messages: Sequence[BaseMessage]) -> None:
        with logging_faults(_NOT_SAVED):
            self._store(messages, replies_only=True)

    @contextmanager
    def capturing(self) -> Iterator[Capture | None]:
        """Open the vault for storing, and log what fails in the block.

        None when nothing is to be captured, or the vault cannot be opened.
        """
        capture = None
        with logging_faults("The vault could not be opened"):
            capture = self._capture() if self.capture else None
        with logging_faults(_NOT_SAVED):
            yield capture

    def around(
        self, model: Runnable[Any, Any], tools: Sequence[str] | None = None
    ) -> Runnable[Any, Any]:
        """`model` as a runnable that takes the same messages, and remembers."""

        def before(given: Any) -> tuple[list[AnyMessage], Prompt, list[BaseMessage]]:
            system, said = _split(given)
            with self.step() as memory:
                prompt = memory.prompt(said, tools, {})
                memory.note_input(said)
            system = with_opening(system, prompt.opening)
            return said, prompt, [*([system] if system else []), *prompt.messages]

        def after(said: list[AnyMessage], prompt: Prompt, reply: Any) -> Any:
            if isinstance(reply, AIMessage):
                with self.step() as memory:
                    memory.note_thinking(prompt, [reply])
                    memory.note_replies([*said, reply])
            return reply

        def call(given: Any, config: RunnableConfig) -> Any:
            said, prompt, request = before(given)
            return after(said, prompt, model.invoke(request, config))

        async def acall(given: Any, config: RunnableConfig) -> Any:
            said, prompt, request = await asyncio.to_thread(before, given)
            reply = await model.ainvoke(request, config)
            return await asyncio.to_thread(after, said, prompt, reply)

        return RunnableLambda(call, acall, name="with_memory")

    @property
    def _keep(self) -> MessageFilter | None:
        return self.capture if callable(self.capture) else None

    def _capture(self) -> Capture:
        return Capture(self.services().core, self._keep, self.capture_tools)

    def _store(self, messages: Sequence[BaseMessage], *, replies_only: bool) -> bool:
        """Whether the messages were stored just now."""
        if not (self.capture and messages):
            return False
        heard = Heard.of(messages, self._keep, self.capture_tools, replies_only=replies_only)
        if self.outbox:
            return heard.store_or_hold(lambda: self.services().core, self.outbox)
        core = self.services().core
        heard.store(core, core.clock.now())
        return True

    def _note_lookups(self, given: Sequence[BaseMessage]) -> None:
        core, thread_id = self.services().core, current_thread()
        if not (calls := latest_lookups(given)) or core.conversations.is_unrecorded(thread_id):
            return
        said = core.conversations.thread(thread_id)
        stored = {message.content for message in said if message.role == "user"}
        typed = [text for message in given if (text := typed_by_user(message))]
        # A query may repeat words that were private, masked, filtered out or forgotten.
        quotes = not self._keep and stored.issuperset(typed)
        for call, result in calls:
            if row := lookup_row(call, result, said, core.clock.now(), quotes=quotes):
                self.services().shown.of(thread_id).put(row)

    def _forget_what_is_taken_back(self, given: Sequence[BaseMessage]) -> None:
        """After "don't remember what I just said", the user's message before it goes."""
        if not takes_back(typed_by_user(given[-1])):
            return
        before = next(filter(is_from_user, reversed(given[:-1])), None)
        services, thread_id = self.services(), current_thread()
        conversations = services.core.conversations
        words = {said.content for said in read_said([before] if before else [], thread_id)[0]}
        stored = [message for message in conversations.thread(thread_id) if message.role == "user"]
        if last := next((m for m in reversed(stored) if m.content in words), None):
            services.forget(last.id, thread_id=thread_id)

    def _blocks(self, services: Services) -> Blocks:
        owner = f"{self.name or ''}/{current_agent() or ''}"
        shown = services.shown.of(current_thread())
        return Blocks(shown, services.core.clock, HEARTBEAT_TAG, owner)


def with_opening(system: SystemMessage | None, opening: str) -> SystemMessage | None:
    if not opening:
        return system
    return with_text(system, opening) if system else SystemMessage(opening)


@contextmanager
def logging_faults(consequence: str) -> Iterator[None]:
    """Log what the block raises, with its `consequence`, and wait only briefly for locks."""
    try:
        with in_a_hurry():
            yield
    except NoUserError:
        raise
    except Exception:
        log.exception("%s", consequence)


def _split(given: Any) -> tuple[SystemMessage | None, list[AnyMessage]]:
    """The leading system message, and the others, each with an id."""
    listed = given.to_messages() if isinstance(given, PromptValue) else given
    messages: list[Any] = convert_to_messages([listed] if isinstance(listed, str) else listed)
    system = messages.pop(0) if messages and isinstance(messages[0], SystemMessage) else None
    return system, [m if m.id else m.model_copy(update={"id": str(uuid4())}) for m in messages]


def _is_summary(message: BaseMessage) -> bool:
    return message.additional_kwargs.get("lc_source") == SUMMARIZATION
