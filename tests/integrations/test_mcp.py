"""`brain mcp` as a real process, through the SDK's own client."""

import json

import httpx
import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel

from brain_graph import Brain, Kind
from brain_graph.adapters.mcp_server import Access
from brain_graph.errors import SettingsError
from tests.support.harness import GROUPS, eventually, file_bytes, run_cli, write_note
from tests.support.servers import BIN, plain_environment, serving

TOKEN = "a-token-for-this-test-only"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    answer = json.loads(result.content[0].text)
    assert result.is_error is not answer["success"]
    return answer


async def use_everything(client, vault):
    listed = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert list(listed) == [tool.name for tool in Brain().tools(*GROUPS)]
    assert listed["brain_search"].annotations.read_only_hint
    assert listed["brain_write"].annotations.read_only_hint is False
    assert listed["brain_write"].annotations.destructive_hint is False
    written = await call(client, "brain_write", type="working", content="예산안을 승인했다")
    assert (await call(client, "brain_search", query="예산"))["results"][0]["id"] == written["id"]
    assert (await call(client, "brain_search", limit=0))["code"] == "invalid_input"

    await call(client, "brain_track_commitment", description="Send the deck", assigned_to="Ana",
               due_date="yesterday")  # fmt: skip
    assert (await client.list_resource_templates()).resource_templates == []
    (resource,) = (await client.list_resources()).resources
    assert "Send the deck" in (await client.read_resource(resource.uri)).contents[0].text

    # No call is made meanwhile, so only the watcher can notice this.
    write_note(vault, "Kiln.md", "The kiln fires at 1200 degrees.")
    eventually(
        lambda: any(b"Kiln.md" in log for log in file_bytes(vault / "_brain/akashic").values())
    )
    prompt, debate = (await client.list_prompts()).prompts
    argued = await client.get_prompt(debate.name, {"question": "Should we change the kiln heat?"})
    assert "kiln" in argued.messages[0].content.text.rpartition("<evidence>")[2]
    filled = await client.get_prompt(prompt.name, {"query": "kiln degrees"})
    assert "1200 degrees" in filled.messages[0].content.text


async def test_stdio_with_the_older_handshake(vault):
    server = StdioServerParameters(
        command=str(BIN / "brain"),
        args=["mcp"],
        env=plain_environment(BRAIN_VAULT=vault, BRAIN_EMBEDDINGS="none"),
    )
    async with Client(server, mode="legacy") as client:
        assert "brain_search" in client.instructions
        await use_everything(client, vault)


async def test_http_on_loopback_needs_no_token_and_checks_host_and_origin(vault, tmp_path):
    command = ["brain", "mcp", "--http", "--vault", vault]
    with serving(command, tmp_path, BRAIN_EMBEDDINGS="none") as url:
        async with Client(f"{url}/mcp") as client:
            await use_everything(client, vault)
        assert status(url, {"Origin": "http://localhost:6274"}) == 200
        for origin in ("https://example.com", "http://localhost.example.com", "null"):
            assert status(url, {"Origin": origin}) == 403
        assert status(url, {"Host": "example.com"}) == 421


async def test_http_under_another_name_answers_only_to_the_token(vault, tmp_path):
    command = ["brain", "mcp", "--http", "--allow-host", "brain.example", "--vault", vault]
    with serving(command, tmp_path, BRAIN_EMBEDDINGS="none", BRAIN_MCP_TOKEN=TOKEN) as url:
        for wrong in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é".encode()):
            assert status(url, {"Authorization": wrong}) == 401
        assert status(url, {**BEARER, "Host": "brain.example"}) == 200
        assert status(url, {**BEARER, "Host": "other.example"}) == 421
        async with (
            httpx2.AsyncClient(headers=BEARER, timeout=60) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), mode="legacy") as client,
        ):
            assert (await call(client, "brain_search", query="x"))["success"]


def status(url, headers):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    headers = {"Accept": "application/json, text/event-stream", **headers}
    return httpx.post(f"{url}/mcp", json=ping, headers=headers, timeout=60).status_code


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "brain.example", "127.0.0.1.x"])
def test_any_address_but_loopback_needs_a_token(host):
    with pytest.raises(SettingsError, match="BRAIN_MCP_TOKEN"):
        Access(host)
    with pytest.raises(SettingsError, match="16 characters"):
        Access(host, token="short")
    assert Access(host, token=TOKEN).host == host


def test_the_command_refuses_to_serve_others_without_a_token(vault):
    done = run_cli("mcp", "--http", "--allow-host", "brain.example", vault=vault, check=False)
    assert (done.returncode, "BRAIN_MCP_TOKEN" in done.stderr) == (1, True)


class Order(BaseModel):
    number: str
    status: str


async def test_only_the_chosen_groups_are_served(open_brain, vault):
    brain = open_brain(kinds=[Kind(Order, key="number")])
    brain.records("order").add(Order(number="A-17", status="placed"))
    server = StdioServerParameters(
        command=str(BIN / "brain"),
        args=["mcp", "--group", "memory", "--thread", "host"],
        env=plain_environment(BRAIN_VAULT=vault, BRAIN_EMBEDDINGS="none"),
    )
    async with Client(server) as client:
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert {name: hint.destructive_hint for name, hint in hints.items()} == {
            tool.name: tool.name == "brain_forget" for tool in brain.tools("memory")
        }
        await call(client, "brain_write", type="working", content="Glaze is ordered")
        assert "Glaze" in brain.get("working", thread_id="host")
        await call(client, "brain_save_order", number="A-17", status="shipped")
        assert [order.value.status for order in brain.records("order").all()] == ["shipped"]
        for unknown in (
            client.call_tool("brain_log_meeting"),
            client.read_resource("brain://other"),
            client.get_prompt("other"),
        ):
            with pytest.raises(MCPError, match="There is no"):
                await unknown
