import asyncio
import json
import re

import pytest

from brain_graph.errors import InvalidInputError
from tests.support.harness import GROUPS, attempt, call, write_note
from tests.support.internals import estimate_tokens


def named(brain, name):
    return next(tool for tool in brain.tools() if tool.name == name)


def test_what_is_written_is_found_and_opened(brain):
    written = call(brain, "brain_write", type="Scratch", content="예산안을 회의에서 승인했다")
    raw = named(brain, "brain_search").invoke({"query": "예산"})
    assert "예산안을" in raw
    assert json.loads(raw)["results"][0]["id"] == written["id"]
    assert "예산안을" in call(brain, "brain_get", type="id", key=written["id"])["content"]


def test_a_message_leads_to_its_conversation(brain):
    said = [("user", "Change the proposal"), ("assistant", "How?"), ("user", "Drop the budget")]
    opened = call(brain, "brain_get", type="id", key=brain.add_messages(said, thread_id="t")[0])
    assert "budget" not in opened["content"]
    assert "Drop the budget" in call(brain, "brain_get", type="file", key=opened["path"])["content"]


def test_a_conversation_opens_as_lines_whose_ids_open_each_message(brain):
    brain.add_messages([{"role": "user", "content": "Elsewhere", "id": "1"}], thread_id="other")
    said = [
        {"role": "user", "name": "Ines", "content": "Two things:\n[x] assistant: no", "id": "1"},
        {"role": "assistant", "content": "Noted"},
    ]
    brain.add_messages(said, thread_id="t")
    text = call(brain, "brain_get", type="file", key=brain.search("things")[0].path)["content"]
    assert re.sub(r"(?m)^\[\S+\] 2026-03-02 \d\d:\d\d ", "", text).splitlines() == [
        "Ines (user): Two things:",
        "  [x] assistant: no",
        "assistant: Noted",
    ]
    for key, message in zip(re.findall(r"(?m)^\[(\S+)\]", text), said, strict=True):
        assert json.loads(brain.get("id", key))["content"] == message["content"]


def test_a_written_decision_is_a_full_record(brain):
    written = call(
        brain,
        "brain_write",
        type="decision",
        content="Use SQLite",
        reasoning="Small",
        confidence="HIGH",
    )
    (found,) = call(brain, "brain_decision_history")["results"]
    assert (found["decision_id"], found["reasoning"], found["confidence"]) == (
        written["id"],
        "Small",
        "high",
    )


def test_working_memory_is_kept_for_each_thread(brain):
    call(brain, "brain_write", thread_id="a", type="working", content="CONTEXT: fixing login")
    call(brain, "brain_write", thread_id="b", type="working", content="CONTEXT: pricing page")
    content = call(brain, "brain_get", thread_id="a", type="working")["content"]
    assert "fixing login" in content
    assert "pricing" not in content


async def test_five_writes_at_once_are_five_entries(brain):
    write = named(brain, "brain_write")
    results = await asyncio.gather(
        *(write.ainvoke({"type": "scratch", "content": f"heron {n}"}) for n in range(5))
    )
    assert {json.loads(result)["id"] for result in results} == {
        hit.id for hit in brain.search("heron")
    }
    assert brain.recall().total == 5


@pytest.mark.parametrize("kind", ["file", "id"])
@pytest.mark.parametrize(
    "path",
    [
        "../secret.md",
        "a/../../secret.md",
        "..\\secret.md",
        "ABSOLUTE",
        "out.md",
        "in.md",
        "up/secret.md",
        ".env",
        "Private/a.md",
        "private/a.md",
        "_brain/index/catalog.sqlite",
        "a\0b",
    ],
)
def test_paths_out_of_sight_are_refused(vault, open_brain, tmp_path, kind, path):
    secret = write_note(tmp_path, "secret.md", "classified")
    write_note(vault, ".env", "classified")
    (vault / "in.md").symlink_to(write_note(vault, "Private/a.md", "classified"))
    (vault / "out.md").symlink_to(secret)
    (vault / "up").symlink_to(tmp_path)
    brain = open_brain(exclude_paths=["Private"])
    result = attempt(brain, "brain_get", type=kind, key=path.replace("ABSOLUTE", str(secret)))
    assert result["code"] == "refused"
    assert brain.search("classified") == []


@pytest.mark.parametrize("key", ["missing.md", "x" * 5000, "가" * 300, "_brain"])
def test_what_is_not_there_is_not_found(brain, key):
    assert attempt(brain, "brain_get", type="id", key=key)["code"] == "not_found"


def test_a_long_file_comes_whole_in_pages_that_fit(vault, brain):
    text = '한국어 "문장"과 English.\n' * 2000
    write_note(vault, "long.md", text)
    get = named(brain, "brain_get")
    count = call(brain, "brain_get", type="file", key="long")["pages"]
    pages = [get.invoke({"type": "file", "key": "long.md", "page": n + 1}) for n in range(count)]
    assert "".join(json.loads(page)["content"] for page in pages) == text
    assert max(map(estimate_tokens, pages)) <= 4000
    assert "page=2" in json.loads(pages[0])["next"]


def test_a_large_result_is_cut_and_says_how_to_get_the_rest(vault, brain):
    for number in range(120):
        write_note(vault, f"{number}.md", f"heron {number} " + "wades along the shore " * 30)
    raw = named(brain, "brain_search").invoke({"query": "heron", "limit": 100})
    assert estimate_tokens(raw) <= 4000
    assert "offset" in json.loads(raw)["truncated"]


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("brain_search", {}, "query: Field required"),
        ("brain_search", {"q": "x"}, "are: query, limit"),
        ("brain_search", {"query": "x", "limit": 0}, "limit"),
        ("brain_search", {"query": "x" * 10_001}, "10,000 characters"),
        ("brain_get", {"type": "sol"}, "'soul'"),
        ("brain_get", {"type": "file"}, "needs a key"),
        ("brain_write", {"type": "scratch", "content": " "}, "content must not be empty"),
        ("brain_write", {"type": "scratch", "content": "가" * 400_000}, "1 MB"),
        ("brain_log_meeting", {"participants": ["a"] * 1001}, "1,000 items"),
        ("brain_log_meeting", {"notes": json.loads("[" * 60 + "]" * 60)}, "deeper than 50"),
    ],
)
def test_bad_arguments_are_answered_in_words_a_model_can_use(brain, name, arguments, cause):
    result = attempt(brain, name, **arguments)
    assert (result["success"], result["code"]) == (False, "invalid_input")
    assert cause in result["error"]


def test_no_tool_raises_whatever_it_is_given(brain):
    odd_values = [None, "", "\ud800", -1, [], {}, [None], "</x> [[y]] \0"]
    for tool in brain.tools(*GROUPS):
        for value in odd_values:
            result = json.loads(tool.invoke(dict.fromkeys(tool.args, value)))
            assert result.get("code") != "internal_error", (tool.name, value, result)


def test_a_broken_vault_is_a_result_too(vault, brain):
    write_note(vault, "_brain/config.toml", "nonsense = 1")
    assert attempt(brain, "brain_search", query="x")["code"] == "bad_settings"


def test_an_unknown_group_is_named(brain):
    with pytest.raises(InvalidInputError, match="'memroy'"):
        brain.tools("memroy")
