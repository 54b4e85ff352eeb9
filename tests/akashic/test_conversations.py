import json

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from brain_graph.errors import InvalidInputError
from tests.support.harness import file_bytes


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def test_messages_are_idempotent_by_thread_and_id(brain):
    assert brain.add_messages([user("heron one", id="1")], thread_id="a") == ["1"]
    assert brain.add_messages([user("heron one", id="1")], thread_id="a") == []
    assert brain.add_messages([user("heron two", id="1")], thread_id="b") == ["1"]
    assert sorted(hit.text for hit in brain.search("heron")) == ["heron one", "heron two"]
    assert json.loads(brain.get("id", "1", thread_id="a"))["content"] == "heron one"


def test_a_growing_history_without_ids_is_stored_once(brain, clock):
    history = [user("yes"), ("ai", "Sure?"), user("yes")]
    assert len(brain.add_messages(history, thread_id="t")) == 3
    clock.advance(days=1)
    assert len(brain.add_messages([*history, user("more")], thread_id="t")) == 1


def test_a_lone_message_said_again_on_another_day_is_news(brain, clock):
    counts = []
    for days in (0, 0, 1, 0):
        clock.advance(days=days)
        counts.append(len(brain.add_messages([user("I ran 5 km")], thread_id="t")))
    assert counts == [1, 0, 1, 0]


def test_a_hit_is_one_message_with_its_own_id_date_and_neighbours(brain):
    said = [HumanMessage("Which bird?", id="q", name="Ana"), AIMessage("A heron", id="a")]
    brain.add_messages(said, thread_id="t", at="2024-05-06T07:00:00Z")
    hit = brain.search("heron")[0]
    assert (hit.id, hit.kind, hit.text, hit.at.isoformat()) == (
        "a",
        "message",
        "A heron",
        "2024-05-06T07:00:00+00:00",
    )
    assert hit.context == ("Ana: Which bird?",)


def test_prompts_summaries_and_echoes_of_memory_are_not_captured(brain):
    brain.write("working", "CONTEXT: counting herons")
    said = [
        SystemMessage("Be kind", id="system"),
        HumanMessage("So far: herons", id="s", additional_kwargs={"lc_source": "summarization"}),
        ToolMessage("herons", name="brain_search", tool_call_id="1", id="tool"),
        HumanMessage(brain.heartbeat(), id="echo"),
        AIMessage("", id="empty"),
        AIMessage([{"type": "text", "text": "Kept"}, {"type": "image", "url": "x"}], id="blocks"),
    ]
    assert brain.add_messages(said, thread_id="t") == ["blocks"]


def test_a_key_reaches_no_file(vault, brain):
    key = "sk-" + "a1B2c3D4" * 5
    brain.add_messages([user(f"Use {key} for billing")], thread_id="t")
    assert "[secret masked]" in brain.search("billing")[0].text
    assert not any(key.encode() in data for data in file_bytes(vault, caches=True).values())


def test_a_message_over_the_limit_is_cut_and_marked(brain):
    brain.add_messages([user("가" * 400_000, id="big")], thread_id="t")
    (event,) = brain.recall().events
    text = event.data["messages"][0]["text"]
    assert len(text.encode()) <= 1024 * 1024
    assert text.endswith("[cut: the message was over 1 MB]")


@pytest.mark.parametrize("thread_id", ["../../x", "CON", "스레드", "a" * 5000])
def test_any_text_is_a_safe_thread_id(vault, brain, thread_id):
    brain.add_messages([user("heron")], thread_id=thread_id)
    assert (vault / brain.search("heron")[0].path).parent == vault / "_brain/conversations"


@pytest.mark.parametrize("messages", ["hello", [{"content": "x"}], [user(7)], [None]])
def test_what_is_no_message_is_refused(brain, messages):
    with pytest.raises(InvalidInputError, match="messages"):
        brain.add_messages(messages, thread_id="t")


def test_a_callers_id_that_looks_like_ours_is_stored_once_on_any_day(brain, clock):
    brain.add_messages([user("heron", id="msg-1")], thread_id="a")
    clock.advance(days=1)
    assert brain.add_messages([user("heron", id="msg-1")], thread_id="a") == []
