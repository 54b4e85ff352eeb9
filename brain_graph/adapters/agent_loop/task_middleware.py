"""The task workflow for `create_agent`: the same nodes, the task tools, and a briefing."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, cast

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime

from brain_graph.adapters.agent_loop.middleware import ToolResult, as_request
from brain_graph.adapters.agent_loop.pii import input_screen
from brain_graph.adapters.agent_loop.prompting import Blocks, Prompt
from brain_graph.adapters.agent_loop.runs import current_thread
from brain_graph.adapters.task_nodes import TaskKeys, TaskNodes, TaskState, Update
from brain_graph.adapters.tools.langchain import langchain_tools
from brain_graph.adapters.tools.tasks import TOOLS, brain_working_init
from brain_graph.context.shown import Addition, History
from brain_graph.kinds.tasks.task import clean_id
from brain_graph.vault.akashic.messages import TASK_TAG
from brain_graph.vault.cache.lock import in_a_hurry
from brain_graph.vault.prompts import load_prompt

_TAKE_A_TASK = {tool.name for tool in TOOLS if "task_id" in tool.arguments.model_fields}


class AgentTaskState(AgentState[Any], TaskKeys, total=False):
    pass


class TaskMiddleware(AgentMiddleware[AgentTaskState, Any]):
    """Begins or resumes a task, briefs the model on it, and ends the session with the run.

    A task that cannot be read stops the run: an agent without it would redo or undo work.
    """

    state_schema = AgentTaskState

    def __init__(self, nodes: TaskNodes) -> None:
        self.tools = langchain_tools(nodes.services, ["task"])
        self._nodes = replace(nodes, skips_small_talk=True)

    @property
    def name(self) -> str:
        """Not the class's, which another package's middleware may well have too."""
        return "BrainTaskMiddleware"

    @in_a_hurry()
    def before_agent(self, state: AgentTaskState, runtime: Runtime[Any]) -> Update:
        return self._nodes.look(cast(TaskState, state))

    @in_a_hurry()
    def before_model(self, state: AgentTaskState, runtime: Runtime[Any]) -> Update | None:
        if "offered" in state["task"]:
            return self._nodes.start(cast(TaskState, state))
        if (task_id := _just_begun(state["messages"])) not in (None, state["task"]["task_id"]):
            # The agent has turned to another task, and the run follows it.
            self.after_agent(state, runtime)
            return {"task": {"task_id": task_id, "status": "active"}}
        return None

    @in_a_hurry()
    def after_agent(self, state: AgentTaskState, runtime: Runtime[Any]) -> Update | None:
        # Small talk starts no task, and another middleware may have ended the run before it.
        has_started = state.get("task", {}).get("status")
        return self._nodes.end(cast(TaskState, state)) if has_started else None

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        blocks, prompt = self._prompt(request)
        response = handler(as_request(request, prompt))
        _note_replies(blocks, prompt, response)
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        return handler(_on_this_task(request))

    async def abefore_agent(self, state: AgentTaskState, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def abefore_model(self, state: AgentTaskState, runtime: Runtime[Any]) -> Update | None:
        return await asyncio.to_thread(self.before_model, state, runtime)

    async def aafter_agent(self, state: AgentTaskState, runtime: Runtime[Any]) -> Update | None:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        blocks, prompt = await asyncio.to_thread(self._prompt, request)
        response = await handler(as_request(request, prompt))
        await asyncio.to_thread(_note_replies, blocks, prompt, response)
        return response

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        return await handler(_on_this_task(request))

    @in_a_hurry()
    def _prompt(self, request: ModelRequest[Any]) -> tuple[Blocks, Prompt]:
        services, screen = self._nodes.services(), input_screen(request.state)
        core, task_id = services.core, cast(TaskState, request.state)["task"]["task_id"]

        def add(history: History) -> Addition:
            if not task_id:
                return Addition(opens=history.is_new)
            return services.briefings.news(services.tasks.require(task_id), history, screen)

        shown = services.shown.of(current_thread())
        blocks = Blocks(
            shown, core.clock, TASK_TAG, self._nodes.agent, follows_tools=True, screen=screen
        )
        prompt = blocks.prompt(request.messages, add)
        opening = "\n\n".join(filter(None, (load_prompt("task-agent", core.vault), prompt.opening)))
        return blocks, replace(prompt, opening=opening)


@in_a_hurry()
def _note_replies(blocks: Blocks, prompt: Prompt, response: ModelResponse[Any]) -> None:
    for reply in response.result:
        blocks.note_reply(prompt, reply)


def _just_begun(messages: Sequence[BaseMessage]) -> str | None:
    """The task that the model's latest tool calls began, if they began one."""
    results = list(takewhile(lambda m: isinstance(m, ToolMessage), reversed(messages)))
    succeeded = {
        result.tool_call_id
        for result in results
        if isinstance(result, ToolMessage) and result.text.startswith('{"success":true')
    }
    caller = messages[-len(results) - 1] if len(messages) > len(results) else None
    for call in reversed(caller.tool_calls if isinstance(caller, AIMessage) else []):
        if call["name"] == brain_working_init.name and call["id"] in succeeded:
            return clean_id(call["args"]["task_id"])
    return None


def _on_this_task(request: ToolCallRequest) -> ToolCallRequest:
    """A call that names no task is for this run's, even when the run has no thread."""
    call = request.tool_call
    task_id = request.state["task"]["task_id"]
    if call["name"] not in _TAKE_A_TASK or call["args"].get("task_id") or not task_id:
        return request
    arguments = {**call["args"], "task_id": task_id}
    return request.override(tool_call={**call, "args": arguments})
