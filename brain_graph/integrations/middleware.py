"""Gives a `create_agent` agent its memory: captures the conversation and injects the heartbeat."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import ensure_config
from langgraph.runtime import Runtime

from brain_graph.akashic.messages import SUMMARIZATION, text_of
from brain_graph.errors import NoUserError
from brain_graph.heartbeat.sections import Turn
from brain_graph.llm.runs import thread_of
from brain_graph.services import Services
from brain_graph.working.threads import DEFAULT_THREAD

log = logging.getLogger(__name__)


class MemoryMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Messages are captured as soon as they exist, so no summariser can drop one first.

    A memory fault is logged, and the agent goes on without it. Only a missing user stops it.
    """

    def __init__(self, services: Callable[[], Services]) -> None:
        self._services = services

    def before_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        self._capture(state)

    def after_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        self._capture(state)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._with_heartbeat(request))

    async def abefore_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self._capture, state)

    async def aafter_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self._capture, state)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._with_heartbeat, request))

    def _capture(self, state: AgentState[Any]) -> None:
        with _logging_faults("The conversation could not be saved, and is tried again next step"):
            capture(self._services(), state["messages"])

    def _with_heartbeat(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        turn = current_turn(request.messages)
        is_compacted = any(map(_is_summary, request.messages))
        heartbeat = ""
        with _logging_faults("The thread's working memory could not be refreshed"):
            consolidator = self._services().consolidator
            consolidator.on_turn(current_thread(), turn.visible_ids if is_compacted else None)
        with _logging_faults("The model is called without memory, which could not be read"):
            heartbeat = self._services().fresh().heartbeat(turn)
        return with_system_text(request, heartbeat) if heartbeat else request


def current_thread() -> str:
    return thread_of(ensure_config()) or DEFAULT_THREAD


def current_turn(messages: Sequence[BaseMessage]) -> Turn:
    asked = (m for m in reversed(messages) if isinstance(m, HumanMessage) and not _is_summary(m))
    question = next(asked, HumanMessage(""))
    agent = ensure_config().get("metadata", {}).get("lc_agent_name")
    visible = frozenset(message.id for message in messages if message.id)
    return Turn(text_of(question.content), current_thread(), agent, visible, question.id)


def capture(services: Services, messages: Sequence[BaseMessage]) -> None:
    """Store what the user and the agent said. Tool results are bulky and can be had again."""
    thread_id, conversations = current_thread(), services.core.conversations
    known = {message.id for message in conversations.thread(thread_id)}
    said = [m for m in messages if isinstance(m, HumanMessage | AIMessage) and m.id not in known]
    if said:
        conversations.add(said, thread_id=thread_id)


def with_system_text(request: ModelRequest[Any], text: str) -> ModelRequest[Any]:
    """The request with `text` after its system prompt, whose own blocks stay as they are."""
    system = request.system_message
    if system is None:
        return request.override(system_message=SystemMessage(text))
    content = system.content
    longer = (
        f"{content}\n\n{text}"
        if isinstance(content, str)
        else [*content, {"type": "text", "text": text}]
    )
    return request.override(system_message=system.model_copy(update={"content": longer}))


@contextmanager
def _logging_faults(consequence: str) -> Iterator[None]:
    try:
        yield
    except NoUserError:
        raise
    except Exception:
        log.exception("%s", consequence)


def _is_summary(message: BaseMessage) -> bool:
    return message.additional_kwargs.get("lc_source") == SUMMARIZATION
