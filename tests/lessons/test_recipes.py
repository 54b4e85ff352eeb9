"""The recipes of docs/coding-agent.md, with the real deepagents and anthropic."""

import json

import httpx2
from anthropic import Anthropic
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool
from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend, LocalShellBackend, StoreBackend

from tests.lessons.helpers import lessons
from tests.support.models import scripted, use

NOTE = "Releases are cut from the quokka branch."


def test_a_deep_agent_learns_from_its_shell_and_its_files_are_searchable(brain, clock, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "check.sh").write_text('[ -n "$MODE" ] || { echo "MODE is not set" >&2; exit 3; }')
    files = StoreBackend(namespace=lambda runtime: ("files",))

    def work(thread_id, *replies):
        agent = create_deep_agent(
            model := scripted(*replies, "Done."),
            backend=CompositeBackend(LocalShellBackend(project), {"/memories/": files}),
            store=brain.store(),
            middleware=[brain.middleware()],
        )
        agent.invoke({"messages": "Check the build"}, {"configurable": {"thread_id": thread_id}})
        return [call.text for call in model.calls]

    fails, works = "/bin/sh check.sh", "MODE=ci /bin/sh check.sh"
    notes = {"shipping": NOTE, "style": "Indent with tabs."}
    written = (
        use("write_file", file_path=f"/memories/{n}.md", content=t) for n, t in notes.items()
    )
    work("first", use("execute", command=fails), use("execute", command=works), *written)
    assert [(lesson.tried, lesson.worked) for lesson in lessons(brain)] == [(fails, works)]
    clock.advance(weeks=2)
    opening, after_failing = work("second", use("execute", command=fails))
    assert works in opening
    assert works in after_failing.rpartition("[stderr] MODE is not set")[2]

    def found(query):
        return [item.key for item in brain.store().search(("files",), query=query) if item.score]

    assert found("which branch do we release from") == found("shipping") == ["/shipping.md"]
    assert found("utf-8 encoding") == []


def test_what_anthropics_memory_tool_writes_is_recalled(brain, vault):
    path, requests = "/memories/releases.md", []
    commands = [
        {"command": "create", "path": path, "file_text": NOTE},
        {"command": "str_replace", "path": path, "old_str": "quokka", "new_str": "wombat"},
        {"command": "view", "path": "/memories/../_brain"},
    ]

    def answer(request):
        requests.append(json.loads(request.content))
        given = commands[len(requests) - 1 :][:1]
        uses = [{"type": "tool_use", "id": "u", "name": "memory", "input": c} for c in given]
        content = uses or [{"type": "text", "text": "Noted."}]
        stop = "tool_use" if uses else "end_turn"
        return httpx2.Response(
            200, json={"role": "assistant", "content": content, "stop_reason": stop, "usage": {}}
        )

    client = Anthropic(
        api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(answer))
    )
    client.beta.messages.tool_runner(
        model="stand-in",
        max_tokens=1000,
        tools=[BetaLocalFilesystemMemoryTool(base_path=str(vault))],
        messages=[{"role": "user", "content": "Remember how we release"}],
    ).until_done()
    assert requests[-1]["messages"][-1]["content"][0]["is_error"]
    brain.sync()
    assert [hit.path for hit in brain.search("release branch")] == ["memories/releases.md"]
    assert "wombat branch" in brain.heartbeat("Which branch do we release from?")
