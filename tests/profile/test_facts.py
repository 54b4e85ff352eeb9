"""Facts through the public API, with no chat model."""

import json
from uuid import uuid4

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from brain_graph.errors import InvalidInputError, NotFoundError
from tests.support.harness import attempt, call, fact_texts, file_bytes, run_cli
from tests.support.models import scripted


def tell(brain, text, thread="t", **fields):
    [key] = brain.add_messages([{"role": "user", "content": text, **fields}], thread_id=thread)
    return key


def test_a_written_fact_replaces_another_which_stays_as_history(brain, clock):
    old = brain.write("fact", "The user lives in Lisbon")
    clock.advance(days=30)
    new = brain.write("fact", "The user moved to Berlin", replaces=old)
    assert fact_texts(brain) == ["The user moved to Berlin"]
    assert [(f.id, f.superseded_by) for f in brain.facts.all(True)] == [(new, None), (old, new)]
    assert f"2026-04-01: The user moved to Berlin ^[{new[-8:]}]" in brain.profile()
    assert "Lisbon" not in brain.profile()
    assert call(brain, "brain_get", type="profile")["content"] == brain.profile()
    assert [hit.id for hit in brain.search("Lisbon", kind="fact")] == [new, old]


def test_writing_a_fact_again_gives_the_same_one_and_still_replaces(brain):
    old = brain.write("fact", "The user lives in Lisbon")
    first = call(brain, "brain_write", type="fact", content="The user moved to Berlin")
    assert [fact["id"] for fact in first["may_replace"]] == [old]
    again = call(
        brain, "brain_write", type="Fact", content="the user moved to Berlin.", replaces=[old]
    )
    assert (again["id"], again["may_replace"]) == (first["id"], [])
    assert fact_texts(brain) == ["The user moved to Berlin"]


def test_what_a_fact_may_replace_is_found_by_meaning(open_brain):
    brain = open_brain(embeddings="local")
    for text in ("The user lives in Lisbon", "The user plays the oboe", "The user has a beagle"):
        brain.write("fact", text)
    result = call(brain, "brain_write", type="fact", content="The user moved to Berlin")
    assert result["may_replace"][0]["text"] == "The user lives in Lisbon"


def test_a_bad_replacement_stores_nothing(brain):
    with pytest.raises(NotFoundError, match="nothing1"):
        brain.write("fact", "The user moved to Berlin", replaces="nothing1")
    with pytest.raises(InvalidInputError, match="only for the type fact"):
        brain.write("working", "A note", replaces="x")
    assert attempt(brain, "brain_write", type="fact", content=" ")["code"] == "invalid_input"
    assert fact_texts(brain) == []


def test_an_agents_fact_stands_for_the_quote_and_cites_its_message(brain):
    said = tell(brain, "I live in Lisbon. I can't eat sesame.")
    old = brain.write("fact", "The user lives in Lisbon", thread_id="t")
    assert fact_texts(brain) == ["The user lives in Lisbon", "I can't eat sesame."]
    assert brain.facts.all()[0].sources == (said,)
    brain.write("fact", "The user moved to Berlin", replaces=old)
    assert fact_texts(brain) == ["The user moved to Berlin", "I can't eat sesame."]


@pytest.mark.parametrize("named_by", ["short id", "message", "text"])
def test_a_quote_can_be_replaced(brain, named_by):
    said = tell(brain, "I live in Lisbon")
    [quote] = brain.facts.all()
    key = {"short id": f"[{quote.id[-8:]}]", "message": said, "text": quote.text}[named_by]
    brain.write("fact", "The user moved to Berlin", replaces=key)
    assert fact_texts(brain) == ["The user moved to Berlin"]
    assert brain.facts.restore(quote.id).text in fact_texts(brain)


def test_a_secret_in_a_fact_is_masked(brain, vault):
    key = "sk-ant-api03-" + "a1B2" * 10
    brain.write("fact", f"The user's key is {key}")
    assert not any(key.encode() in data for data in file_bytes(vault, caches=True).values())


def test_quotes_follow_an_edit_and_come_only_from_the_user(brain):
    tell(brain, "I work at gate 14", id=(edited := str(uuid4())))
    brain.add_messages([("assistant", "I live in a data centre")], thread_id="t")
    assert fact_texts(brain) == ["I work at gate 14"]
    tell(brain, "I work at gate 41", id=edited)
    assert fact_texts(brain) == ["I work at gate 41"]


def test_talk_about_code_is_not_taken_for_the_users_life(open_brain):
    brain = open_brain(embeddings="local")
    tell(brain, "What is wrong here?\n```\nlayout.addWidget(label)\n```")
    tell(brain, "I cannot limit the size of the widgets. I place them in a scroll area.")
    tell(brain, "Make the errors stand out without red, I have a visual impairment.")
    assert fact_texts(brain) == [
        "Make the errors stand out without red, I have a visual impairment."
    ]


def test_where_several_people_speak_none_is_taken_for_the_user(brain):
    tell(brain, "I live in Lisbon", name="Ana")
    assert fact_texts(brain) == ["I live in Lisbon"]
    tell(brain, "I live in Oslo", name="Ben")
    assert fact_texts(brain) == []


@pytest.mark.parametrize("target", ["message", "quote", "fact"])
def test_forgetting_leaves_no_byte(open_brain, vault, target):
    brain = open_brain(embeddings="local")
    tell(brain, "I play the oboe", thread="other")
    if target == "fact":
        old = brain.write("fact", "The user lives in Lisbon")
        key = brain.write("fact", "The user moved to Zanzibar", replaces=old)[-8:]
    else:
        said = tell(brain, "I moved to Zanzibar")
        key = said if target == "message" else brain.facts.all()[0].id
    assert "Zanzibar" in brain.heartbeat("hello")
    brain.forget(key)
    assert [p for p, data in file_bytes(vault, caches=True).items() if b"Zanzibar" in data] == []
    assert not any(fact.superseded_by for fact in brain.facts.all(True))
    assert "I play the oboe" in fact_texts(brain)


def test_forgetting_a_fact_names_the_message_that_stated_it(brain):
    said = tell(brain, "I live in Lisbon")
    key = brain.write("fact", "The user lives in Lisbon", thread_id="t")
    assert brain.forget(key).still_mentioned_in == [said]


def test_quoting_can_be_turned_off(open_brain):
    brain = open_brain(consolidation={"quotes": False})
    tell(brain, "I live in Lisbon")
    brain.write("fact", "The office is in Leeds")
    assert fact_texts(brain) == ["The office is in Leeds"]


def test_a_branch_that_was_left_takes_its_facts_with_it(brain):
    saver = InMemorySaver()
    agent = create_agent(scripted("Noted."), middleware=[brain.middleware()], checkpointer=saver)
    config = {"configurable": {"thread_id": "t"}}
    agent.invoke({"messages": "hello"}, config)
    opening = agent.get_state(config).config
    agent.invoke({"messages": "I live in Lisbon. I play the oboe."}, config)
    brain.write("fact", "The user lives in Lisbon", thread_id="t")
    assert len(fact_texts(brain)) == 2
    agent.invoke({"messages": "I live in Lyon"}, opening)
    assert fact_texts(brain) == ["I live in Lyon"]


def test_two_machines_share_one_profile(open_brain, database_url, tmp_path):
    one, other = (
        open_brain("acme", database_url=database_url, index_dir=tmp_path / name) for name in "ab"
    )
    tell(one, "I live in Lisbon")
    other.write("fact", "The user moved to Berlin", replaces=other.facts.all()[0].id)
    assert fact_texts(one) == ["The user moved to Berlin"]


@pytest.mark.parametrize("damage", [b"", b"not a database" * 100])
def test_its_cache_may_be_lost(open_brain, vault, damage):
    with open_brain() as brain:
        tell(brain, "I live in Lisbon")
        before = brain.facts.all()
    (vault / "_brain/index/profile.sqlite").write_bytes(damage)
    assert open_brain().facts.all() == before


def test_threads_are_listed_latest_first(brain, clock):
    brain.add_messages([("user", "Plan the trip"), ("assistant", "Where to?")], thread_id="여행/1")
    clock.advance(hours=1)
    tell(brain, "Fix the build", thread="work")
    listed = [(thread.id, thread.title, thread.messages) for thread in brain.threads()]
    assert listed == [("work", "Fix the build", 1), ("여행/1", "Plan the trip", 2)]


def test_search_keeps_to_the_kinds_asked_for(brain, vault):
    (vault / "Kiln.md").write_text("The kiln is electric")
    tell(brain, "When does the kiln arrive?")
    brain.write("fact", "The user owns a kiln")
    assert [hit.kind for hit in brain.search("kiln", kind="Notes")] == ["note"]
    assert {hit.kind for hit in brain.search("kiln", kind=["fact", "note"])} == {"fact", "note"}
    assert len(call(brain, "brain_search", query="kiln", kind="message")["results"]) == 1
    with pytest.raises(InvalidInputError, match="kind must be one of"):
        brain.search("kiln", kind="mesage")


def test_the_commands(brain, vault, monkeypatch):
    monkeypatch.setenv("BRAIN_EMBEDDINGS", "none")
    tell(brain, "I play the oboe")
    old = brain.write("fact", "The user lives in Lisbon")
    run_cli("write", "fact", "The user moved to Berlin", "--replaces", old, vault=vault)
    assert "Lisbon (superseded by" in " ".join(
        run_cli("facts", "--all", vault=vault).stdout.split()
    )
    run_cli("facts", "restore", old[-8:], vault=vault)
    assert "lives in Lisbon" in run_cli("profile", vault=vault).stdout
    assert json.loads(run_cli("threads", "--json", vault=vault).stdout)[0]["id"] == "t"
    assert "Nothing found" in run_cli("search", "oboe", "--kind", "note", vault=vault).stdout
