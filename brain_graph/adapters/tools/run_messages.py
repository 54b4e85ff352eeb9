"""The messages of the run that calls a tool, each part with who it is from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from brain_graph.errors import RefusedError
from brain_graph.kinds.facts.support import Spoken
from brain_graph.llm.runs import runs_inside_a_tool_node
from brain_graph.vault.akashic.messages import is_from_user, typed_by_user, without_memory
from brain_graph.vault.akashic.off_record import Unsaid, on_the_record

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage
    from langchain_core.runnables import RunnableConfig

# How LangGraph lets any node read the graph's state.
_READ_STATE = "__pregel_read"
_NO_TEXT = ("type", "id", "base64", "mime_type", "encrypted_content")


def run_so_far(runtime: Any, config: "RunnableConfig | None") -> list[Spoken]:
    """Return the parts of the calling run's messages; none outside a graph.

    `runtime` is what a `ToolNode` injects; a node of one's own has none. Earlier calls that write
    to memory are left out: a refused text must not vouch for itself.
    """
    if not config:
        return []
    messages = _messages_in(getattr(runtime, "state", None))
    if not messages and (read := config.get("configurable", {}).get(_READ_STATE)):
        messages = _messages_in(read(["messages"], False))
    elif not messages and runtime is None and "langgraph_node" in config.get("metadata", {}):
        raise RefusedError("The run's messages cannot be read in this version of LangGraph")
    own = {c["id"] for m in messages for c in getattr(m, "tool_calls", ()) if _is_a_write(c)}
    is_agents = runs_inside_a_tool_node(config)
    return [part for m in messages for part in _parts(m, own, is_agents) if part.text.strip()]


def refuse_what_is_off_the_record(arguments: Mapping[str, Any], run: Sequence[Spoken]) -> None:
    """Raise if a tool's arguments repeat what the user said off the record in an earlier turn."""
    unsaid = Unsaid()
    for text in (part.text for part in run if part.by == "user"):
        rest, is_private = on_the_record(text)
        unsaid.hear(rest)
        unsaid.withhold(text if is_private else "")
    if words := unsaid.words_in(_text_in(arguments)):
        listed = ", ".join(sorted(words))
        raise RefusedError(f"The user said this only off the record, so leave it out: {listed}")


def _is_a_write(call: Mapping[str, Any]) -> bool:
    """Whether a tool call is to `brain_write`, under any prefix."""
    return bool(call["name"].endswith("_write") and {"type", "content"} <= call["args"].keys())


def _messages_in(state: Any) -> "list[BaseMessage]":
    """Find a state's messages: under `messages`, or else in any of its lists."""
    # The command and MCP run without LangChain.
    from langchain_core.messages import BaseMessage, convert_to_messages

    fields = state if isinstance(state, Mapping) else getattr(state, "__dict__", {"": state})
    if isinstance(given := fields.get("messages"), list):
        # A state of one's own may keep anything under that name.
        with suppress(ValueError, NotImplementedError):
            return convert_to_messages(given)
    lists = (value for value in fields.values() if isinstance(value, list))
    return [item for value in lists for item in value if isinstance(item, BaseMessage)]


def _parts(message: "BaseMessage", own_calls: set[str], is_agents: bool) -> Iterator[Spoken]:
    if message.type == "system" or getattr(message, "tool_call_id", None) in own_calls:
        return
    is_assistant = hasattr(message, "tool_calls") or getattr(message, "role", "") == "assistant"
    if is_user := is_from_user(message) and not is_agents:
        yield Spoken("user", typed_by_user(message))
    for block in message.content_blocks:
        if block["type"] == "text":
            if not is_user:
                by: Literal["assistant", "outside"] = "assistant" if is_assistant else "outside"
                yield Spoken(by, without_memory(block["text"]))
        elif block["type"] == "tool_call":
            if block["id"] not in own_calls:
                yield Spoken("assistant", _text_in(block["args"]))
        elif block["type"] != "reasoning":
            # An attachment, or the result of a tool that the provider ran.
            yield Spoken("outside", _text_in(block))


def _text_in(value: object) -> str:
    if isinstance(value, Mapping):
        return "\n".join(_text_in(inner) for key, inner in value.items() if key not in _NO_TEXT)
    if isinstance(value, list):
        return "\n".join(map(_text_in, value))
    return value if isinstance(value, str) else ""
