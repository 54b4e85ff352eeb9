"""Every model here is scripted."""

import re

import pytest

from tests.consolidation.helpers import consolidator, faithful_model, say, shown


def copy_as_facts(call):
    """Takes each message for a fact, and claims that it replaces the first known one."""
    messages = shown(call, "messages").items()
    return {"facts": [{"text": t, "sources": [label], "replaces": "k1"} for label, t in messages]}


@pytest.fixture
def brain(open_brain):
    return open_brain(model=faithful_model(copy_as_facts))


def facts(brain):
    return {fact.text: fact for fact in consolidator(brain).facts.log.all()}


@pytest.mark.parametrize("in_order", [True, False])
def test_a_changed_fact_supersedes_the_old_one_which_is_kept(brain, vault, in_order):
    said = [("Our office is in Lisbon", "2026-02-02"), ("Our office is in Porto", "2026-02-20")]
    for text, day in said if in_order else said[::-1]:
        [message_id] = say(brain, text, at=day)
        [fact_id] = brain.consolidate("full")["facts"]
        assert message_id in brain.get("id", fact_id)
    old, new = (facts(brain)[text] for text, _ in said)
    assert (old.superseded_by, new.superseded_by) == (new.id, None)
    assert "~~Our office is in Lisbon~~" in (vault / "_brain/memory/facts.md").read_text()
    [hit] = [hit for hit in brain.search("Lisbon") if hit.id == old.id]
    assert (hit.kind, hit.superseded_by) == ("fact", new.id)


@pytest.mark.parametrize(
    "texts",
    [
        ("Q1 budget is $40k", "Q2 budget is $40k"),
        ("1분기 예산은 4천만 원이다", "2분기 예산은 4천만 원이다"),
        ("The user likes tea", "The user works at Acme"),
    ],
)
def test_facts_about_different_things_both_remain_whatever_the_model_says(brain, texts):
    for text in texts:
        say(brain, text)
        brain.consolidate("daily")
    assert [fact.superseded_by for fact in facts(brain).values()] == [None, None]


def test_a_fact_that_is_recalled_again_and_again_is_still_one(brain, clock):
    say(brain, "I prefer window seats")
    for turn in range(5):
        brain.consolidate("daily")
        clock.advance(days=1)
        say(brain, f"As I recall ({turn}), you like window seats", role="assistant")
        say(brain, brain.heartbeat("seats"), "I prefer window seats.", thread=f"t{turn}")
    assert len(consolidator(brain).facts.log.all()) == 1
    assert not any(re.search("recall|Last active", text) for text in facts(brain))


def test_a_fact_that_cites_no_message_is_dropped(open_brain):
    invented = [
        {"text": "Likes tea", "sources": ["s7"]},
        {"text": "The user is a pilot", "sources": ["s1"]},
    ]
    brain = open_brain(model=faithful_model({"facts": invented}))
    say(brain, "I like tea")
    assert brain.consolidate("daily")["facts"] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_fact_is_forgotten_however_its_log_was_saved(brain, vault, encoding):
    texts = ["The user likes tea", "Our office is in Lisbon", "Dana works at Acme"]
    ids = say(brain, *texts, at="2026-02-02")
    brain.consolidate("full")
    log = vault / "_brain/memory/facts.jsonl"
    log.write_bytes(log.read_text().encode(encoding))
    brain.forget(ids[1])
    assert set(facts(brain)) == {texts[0], texts[2]}
    assert b"Lisbon" not in log.read_bytes().replace(b"\0", b"")
    assert brain.sync().warnings == []
