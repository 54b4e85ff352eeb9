"""Serves the tools and the heartbeat over the Model Context Protocol, by stdio or HTTP."""

import asyncio
import hmac
import ipaddress
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeAlias

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from brain_graph.adapters.tools.groups import GROUPS, tools_in
from brain_graph.adapters.tools.spec import Tool
from brain_graph.context.sections import Turn
from brain_graph.errors import BrainError, InvalidInputError, SettingsError
from brain_graph.services import Services
from brain_graph.vault.prompts import load_prompt

Context: TypeAlias = ServerRequestContext[Any]

_ABOUT_HEARTBEAT = "Who the user is, what is due and what was decided lately"
_RESOURCE = types.Resource(
    name="heartbeat", uri="brain://heartbeat", description=_ABOUT_HEARTBEAT, mime_type="text/plain"
)
_PROMPT = types.Prompt(
    name="heartbeat",
    description=_ABOUT_HEARTBEAT,
    arguments=[
        types.PromptArgument(
            name="query", description="Add the memories that bear on this", required=False
        )
    ],
)
_DEBATE = types.Prompt(
    name="debate",
    description="Argue a decision from the user's own records",
    arguments=[
        types.PromptArgument(name="question", description="The decision to be made", required=True),
        types.PromptArgument(name="options", description="Choices, with commas", required=False),
        types.PromptArgument(name="context", description="Present facts", required=False),
    ],
)

TOKEN_VARIABLE = "BRAIN_MCP_TOKEN"
_MIN_TOKEN_CHARS = 16
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def build_server(
    services: Callable[[], Services], groups: Sequence[str] = (), thread_id: str | None = None
) -> Server[Any]:
    """A server with the tools of `groups`, or of all. MCP has no threads: all calls share one."""
    opened = services()
    kinds = opened.kinds
    declared = [each.kind for each in kinds if kinds.is_developers(each.kind.name)]
    handlers = _Handlers(services, tools_in(groups or list(GROUPS), declared), thread_id)
    return Server(
        "brain",
        version=version("brain-graph"),
        instructions=load_prompt("mcp", opened.core.vault),
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )


async def serve_stdio(server: Server[Any]) -> None:
    """Serve on standard input and output, until the host closes the input."""
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


class _Handlers:
    def __init__(
        self, services: Callable[[], Services], tools: Sequence[Tool[Any]], thread_id: str | None
    ) -> None:
        self._services = services
        self._tools = {tool.name: tool for tool in tools}
        self._thread_id = thread_id

    async def list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_described, self._tools.values())))

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if not (tool := self._tools.get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name!r}")
        given = params.arguments or {}
        result = await asyncio.to_thread(tool.run, self._services, given, self._thread_id)
        return types.CallToolResult(
            content=[types.TextContent(text=result)], is_error=not json.loads(result)["success"]
        )

    async def list_resources(self, context: Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[_RESOURCE])

    async def list_resource_templates(
        self, context: Context, params: object
    ) -> types.ListResourceTemplatesResult:
        """List none. Hosts ask this of any server that has resources."""
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != _RESOURCE.uri:
            raise MCPError(types.INVALID_PARAMS, f"There is no resource {params.uri!r}")
        text = await asyncio.to_thread(self._heartbeat, None)
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, mime_type="text/plain", text=text)]
        )

    async def list_prompts(self, context: Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_PROMPT, _DEBATE])

    async def get_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        given = params.arguments or {}
        if params.name == _PROMPT.name:
            text = await asyncio.to_thread(self._heartbeat, given.get("query"))
        elif params.name == _DEBATE.name:
            text = await asyncio.to_thread(self._debate, given)
        else:
            raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name!r}")
        return types.GetPromptResult(
            messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))]
        )

    def _debate(self, given: dict[str, str]) -> str:
        asked = (given.get(name, "") for name in ("question", "options", "context"))
        try:
            return self._services().debates.prompt_for_host(*asked)
        except BrainError as error:
            is_theirs = isinstance(error, InvalidInputError)
            code = types.INVALID_PARAMS if is_theirs else types.INTERNAL_ERROR
            raise MCPError(code, str(error)) from error

    def _heartbeat(self, query: str | None) -> str:
        try:
            text = self._services().heartbeat(Turn(query, self._thread_id))
        except BrainError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        return text or "Long-term memory has nothing to add."


def _described(tool: Tool[Any]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.arguments.model_json_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads",
            destructive_hint=tool.effect == "destroys",
            open_world_hint=False,
        ),
    )


@dataclass(frozen=True)
class Access:
    """The address to bind, other names by which clients call it, and the token they must send."""

    host: str = "127.0.0.1"
    other_names: Sequence[str] = ()
    token: str | None = None

    def __post_init__(self) -> None:
        if self.token is None and not all(map(_is_loopback, (self.host, *self.other_names))):
            raise SettingsError(
                f"Serving beyond this machine needs a bearer token: set {TOKEN_VARIABLE}"
            )
        if self.token is not None and len(self.token) < _MIN_TOKEN_CHARS:
            raise SettingsError(f"{TOKEN_VARIABLE} must have {_MIN_TOKEN_CHARS} characters or more")


def http_app(server: Server[Any], access: Access) -> ASGIApp:
    """Make the app for streamable HTTP at /mcp. Checking Host and Origin keeps web pages out."""
    names = map(in_url, (*_LOOPBACK, access.host, *access.other_names))
    hosts = [name + port for name in names for port in ("", ":*")]
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    app = server.streamable_http_app(
        # With no sessions to lose, clients carry on across a restart.
        stateless_http=True,
        transport_security=TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins),
    )
    return app if access.token is None else _requiring_token(app, access.token)


def in_url(host: str) -> str:
    """Write a host as a URL has it, with an IPv6 address in brackets."""
    return f"[{host}]" if host.count(":") > 1 and not host.startswith("[") else host


def _requiring_token(app: ASGIApp, token: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _bears(Headers(scope=scope), token):
            await app(scope, receive, send)
        else:
            challenge = {"WWW-Authenticate": "Bearer"}
            refusal = PlainTextResponse("A valid bearer token is needed", 401, challenge)
            await refusal(scope, receive, send)

    return guarded


def _bears(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    is_same = hmac.compare_digest(given.strip().encode("latin-1"), token.encode())
    return is_same and scheme.lower() == "bearer"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
