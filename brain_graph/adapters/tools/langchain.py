"""Our tools as LangChain tools, with schemas that take few tokens."""

import asyncio
import json
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg
from pydantic import BaseModel, PrivateAttr

from brain_graph.adapters.tools.groups import tools_in
from brain_graph.adapters.tools.spec import Tool
from brain_graph.kinds.kind import Kind
from brain_graph.llm.runs import thread_of
from brain_graph.services import Services
from brain_graph.vault.cache.lock import in_a_hurry

# The tool checks these itself, and its error says what is allowed.
_UNSAID = ("title", "default", "minimum", "maximum", "pattern", "additionalProperties")

_Injected = Annotated[Any, InjectedToolArg]


@cache
def shown_to_model(tool: Tool[Any]) -> type[BaseModel]:
    """The tool's arguments with a shorter JSON schema, under its name."""
    arguments, name, description = tool.arguments, tool.name, tool.description

    def model_json_schema(cls: type[BaseModel], *args: Any, **options: Any) -> dict[str, Any]:
        whole = json.dumps(arguments.model_json_schema(*args, **options))
        schema = _shortened(json.loads(tool.renamed(whole)))
        return {**schema, "title": name, "description": description}

    members = {"__doc__": description, "model_json_schema": classmethod(model_json_schema)}
    return type(name, (arguments,), members)


def _shortened(schema: dict[str, Any]) -> dict[str, Any]:
    short = {key: value for key, value in schema.items() if key not in _UNSAID}
    if schema.get("default") is True:
        short["default"] = True
    for key in short.keys() & {"properties", "$defs"}:
        short[key] = {name: _shortened(field) for name, field in short[key].items()}
    if "items" in short:
        short["items"] = _shortened(short["items"])
    if "anyOf" in short:
        short["anyOf"] = list(map(_shortened, short["anyOf"]))
        # In strict mode a model fills in every argument: a text with "", and others with null.
        if short["anyOf"] == [{"type": "string"}, {"type": "null"}]:
            short |= short.pop("anyOf")[0]
    return short


class BrainTool(BaseTool):
    _tool: Tool[Any] = PrivateAttr()
    _services: Callable[[], Services] = PrivateAttr()

    def __init__(self, tool: Tool[Any], services: Callable[[], Services]) -> None:
        super().__init__(name=tool.name, description=tool.description, args_schema=tool.arguments)
        self._tool = tool
        self._services = services

    @property
    def tool_call_schema(self) -> type[BaseModel]:
        return shown_to_model(self._tool)

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[str, ...], dict[str, Any]]:
        # LangChain would raise on bad arguments. Ours are checked later, to answer in JSON.
        if not isinstance(tool_input, dict):
            tool_input = dict.fromkeys(list(self._tool.arguments.model_fields)[:1], tool_input)
        given = dict(tool_input)
        return (), {"runtime": given.pop("runtime", None), "given": given}

    @property
    def func(self) -> Callable[..., str] | None:
        """Where `ToolNode` looks for what to inject. Only writing needs to see the run."""
        return self._run if self._tool.effect == "writes" else None

    def _run(self, given: dict[str, Any], config: RunnableConfig, runtime: _Injected = None) -> str:
        with in_a_hurry():
            return self._tool.run(self._services, given, thread_of(config), config, runtime)

    async def _arun(
        self, given: dict[str, Any], config: RunnableConfig, runtime: _Injected = None
    ) -> str:
        return await asyncio.to_thread(self._run, given, config, runtime)


def langchain_tools(
    services: Callable[[], Services],
    groups: Sequence[str],
    prefix: str = "brain",
    kinds: Sequence[Kind[Any]] = (),
    to_write: Callable[[], Services] | None = None,
) -> list[BaseTool]:
    """Make the tools of some groups. Those that write use `to_write` in place of `services`."""
    for_effect = {"writes": to_write or services}
    tools = (tool.with_prefix(prefix) for tool in tools_in(groups, kinds))
    return [BrainTool(tool, for_effect.get(tool.effect, services)) for tool in tools]
