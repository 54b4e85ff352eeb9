"""The `agent` graph: a chat agent with memory, which quotes that memory when it has no model."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer
from pydantic import Field
from typing_extensions import TypedDict

from brain_graph.akashic.messages import QUOTED_FROM_MEMORY
from brain_graph.heartbeat.memories import quote, relevant_hits
from brain_graph.integrations.middleware import MemoryMiddleware, capture, current_turn
from brain_graph.llm.prompts import load_prompt
from brain_graph.services import Services
from brain_graph.text.language import say
from brain_graph.text.length import clip, one_line
from brain_graph.tools.langchain import langchain_tools


class Conversation(TypedDict):
    messages: Annotated[
        list[AnyMessage],
        Field(description="The conversation so far, the newest last"),
        add_messages,
    ]


def build_graph(
    services: Callable[[], Services], checkpointer: Checkpointer = None
) -> CompiledStateGraph[Any, Any, Any, Any]:
    def choose(state: Conversation) -> Literal["converse", "quote_memory"]:
        return "converse" if services().model.is_set else "quote_memory"

    def converse(state: Conversation, config: RunnableConfig) -> dict[str, Any]:
        return {"messages": _agent(services).invoke(state, config)["messages"]}

    def quote_memory(state: Conversation) -> dict[str, Any]:
        return {"messages": [_quoting_reply(services(), state)]}

    graph = StateGraph(Conversation)
    graph.add_node(converse)
    graph.add_node(quote_memory)
    graph.add_conditional_edges(START, choose)
    graph.add_edge("converse", END)
    graph.add_edge("quote_memory", END)
    return graph.compile(checkpointer, name="agent")


def _agent(services: Callable[[], Services]) -> CompiledStateGraph[Any, Any, Any, Any]:
    opened = services()
    return create_agent(
        opened.model.chat or "",
        tools=langchain_tools(services, ()),
        system_prompt=load_prompt("agent", opened.core.vault),
        middleware=[MemoryMiddleware(services)],
    )


def _quoting_reply(services: Services, state: Conversation) -> AIMessage:
    capture(services, state["messages"])
    turn = current_turn(state["messages"])
    quotes = [f"- {clip(one_line(quote(hit)), 150)}" for hit in relevant_hits(services.core, turn)]
    language = services.core.language_for(turn.query or "")
    if quotes:
        opening = say(
            language,
            "No model is set, so I can only quote what I remember:",
            "모델이 설정되지 않아 기억하고 있는 내용을 그대로 인용합니다:",
        )
    else:
        opening = say(
            language,
            "No model is set, so I can only quote memory. That is saved; nothing related came up.",
            "모델이 없어 기억을 인용만 합니다. 방금 말씀은 저장했고, 관련된 기억은 없습니다.",
        )
    return AIMessage(
        "\n".join([opening, *quotes]), additional_kwargs={"lc_source": QUOTED_FROM_MEMORY}
    )
