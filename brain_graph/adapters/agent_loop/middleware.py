"""Gives a `create_agent` agent its memory: captures the conversation and adds to the prompt."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeAlias

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import BaseMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command

from brain_graph.adapters.agent_loop.model_call import Memory, with_opening
from brain_graph.adapters.agent_loop.model_input import Arrivals, ModelInput, watching_the_model
from brain_graph.adapters.agent_loop.pii import screened_result
from brain_graph.adapters.agent_loop.prompting import Prompt
from brain_graph.adapters.agent_loop.runs import inside_a_tool
from brain_graph.adapters.tools.groups import is_our_result
from brain_graph.vault.names import slug

ToolResult: TypeAlias = ToolMessage | Command[Any]


class MemoryMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Stores an agent's conversation, and adds memory to each of its model calls.

    The user's words are stored as the model got them, and a reply once no hook can change it.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._arrivals = Arrivals()

    @property
    def name(self) -> str:
        """Each middleware needs a name of its own, and deepagents has a `MemoryMiddleware`."""
        own = self._memory.name
        return f"BrainMemoryMiddleware[{slug(own)}]" if own else "BrainMemoryMiddleware"

    def before_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        if (owner := self._owner()) is not None:
            self._arrivals.hold(owner, state)

    def before_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        if (owner := self._owner()) is not None:
            self._arrivals.update(owner, state)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        prompt, response = self._prompt(request), None
        with watching_the_model() as seen:
            try:
                return (response := handler(as_request(request, prompt)))
            finally:
                self._note_call(request, prompt, seen, response)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        self._memory.note_replies(_messages_of(request.state))
        try:
            with inside_a_tool(_messages_of(request.state)):
                return _screened(request, handler(request))
        except Exception as error:
            self._note_failure(request, error)
            raise

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        self._dropped(state, ())
        self._memory.note_replies(state["messages"])

    async def abefore_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.before_agent, state, runtime)

    async def abefore_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.before_model, state, runtime)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        prompt, response = await asyncio.to_thread(self._prompt, request), None
        with watching_the_model() as seen:
            try:
                return (response := await handler(as_request(request, prompt)))
            finally:
                await asyncio.to_thread(self._note_call, request, prompt, seen, response)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        await asyncio.to_thread(self._memory.note_replies, _messages_of(request.state))
        try:
            with inside_a_tool(_messages_of(request.state)):
                return _screened(request, await handler(request))
        except Exception as error:
            await asyncio.to_thread(self._note_failure, request, error)
            raise

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _prompt(self, request: ModelRequest[Any]) -> Prompt:
        names = [t.get("name", "") if isinstance(t, dict) else t.name for t in request.tools]
        with self._memory.step() as memory:
            return memory.prompt(request.messages, names, request.state)

    def _note_call(
        self,
        request: ModelRequest[Any],
        prompt: Prompt,
        seen: ModelInput,
        response: ModelResponse[Any] | None,
    ) -> None:
        given = seen.as_given(_messages_of(request.state) or request.messages)
        with self._memory.step() as memory:
            memory.note_input(given, self._dropped(request.state, given))
            if prompt.prefix:
                memory.note_window(request.messages, given)
            memory.note_thinking(prompt, response.result if response else ())

    def _owner(self) -> str | None:
        """Whose vault the run uses, without opening it. None when nothing is captured."""
        outbox = self._memory.outbox
        return outbox.owner() if outbox and self._memory.capture else None

    def _dropped(self, state: AgentState[Any], given: Sequence[BaseMessage]) -> list[BaseMessage]:
        owner = self._owner()
        return [] if owner is None else self._arrivals.take_dropped(owner, state, given)

    def _note_failure(self, request: ToolCallRequest, error: Exception) -> None:
        with self._memory.capturing() as capture:
            # An interrupt or a handoff is raised too, and is no failure.
            if capture and not isinstance(error, GraphBubbleUp):
                capture.failure(request.tool_call)


def as_request(request: ModelRequest[Any], prompt: Prompt) -> ModelRequest[Any]:
    system = with_opening(request.system_message, prompt.opening)
    return request.override(system_message=system, messages=prompt.messages)


def _screened(request: ToolCallRequest, result: ToolResult) -> ToolResult:
    if isinstance(result, ToolMessage) and is_our_result(request.tool_call["name"], result.text):
        return screened_result(result)
    return result


def _messages_of(state: Any) -> Sequence[BaseMessage]:
    return state.get("messages") or () if isinstance(state, Mapping) else ()
