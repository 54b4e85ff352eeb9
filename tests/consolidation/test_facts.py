"""Every model here is scripted."""

import re
import threading

import pytest
from langchain.agents import create_agent

from tests.consolidation.helpers import faithful_model, finding, say, shown
from tests.support.harness import eventually, fact_texts
from tests.support.models import scripted


def copy_as_facts(call):
    """Takes each message for a fact, and claims that it replaces the first known one."""
    messages = shown(call, "messages").items()
    known = "k1" if "[k1] fact" in call.block("known") else None
    return [finding(text, label, known) for label, text in messages]


@pytest.fixture
def brain(open_brain):
    return open_brain(model=faithful_model(copy_as_facts), consolidation={"automatic": False})


def facts(brain):
    return {fact.text: fact for fact in brain.facts.all(include_superseded=True)}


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


def answering(*replies):
    """A memory model that gives these lists of findings in turn."""
    replies = iter(replies)
    return faithful_model(lambda call: next(replies, []))


def test_the_models_update_is_trusted_without_a_shared_word_and_can_be_undone(open_brain, clock):
    model = answering(
        [finding("The user lives in Lisbon")], [finding("The user moved to Berlin", changes="k1")]
    )
    brain = open_brain(model=model, consolidation={"automatic": False})
    for text in ("I live in Lisbon", "finally unpacked in Berlin, any good bakeries?"):
        say(brain, text)
        brain.consolidate("daily")
        clock.advance(hours=1)
    old, new = facts(brain)["The user lives in Lisbon"], facts(brain)["The user moved to Berlin"]
    assert (fact_texts(brain), old.superseded_by) == ([new.text], new.id)
    shown = brain.heartbeat("Do I still live in Lisbon?", thread_id="later").splitlines()
    assert "Berlin" in next(line for line in shown if "Berlin" in line or "Lisbon" in line)
    assert all("superseded" in line for line in shown if "Lisbon" in line)
    brain.facts.restore(old.id)
    assert fact_texts(brain) == [old.text]


@pytest.mark.parametrize("label", ["k9", "n7", "something else"])
def test_a_replacement_that_names_nothing_it_was_shown_replaces_nothing(open_brain, label):
    brain = open_brain(model=answering([finding("The user lives in Porto", changes=label)]))
    brain.write("fact", "The user likes tea")
    say(brain, "I live in Porto")
    brain.consolidate("daily")
    assert set(fact_texts(brain)) == {"The user likes tea", "The user lives in Porto"}


@pytest.mark.parametrize("label", ["n1", "[N1]", "m1", "The user lives in Lisbon"])
def test_a_fact_replaces_one_of_the_same_batch(open_brain, label):
    both = [
        finding("The user lives in Lisbon"),
        finding("The user is in Porto", "m2", changes=label),
    ]
    brain = open_brain(model=answering(both))
    say(brain, "I live in Lisbon", "sorry, Porto now")
    brain.consolidate("daily")
    assert fact_texts(brain) == ["The user is in Porto"]


def test_a_correction_is_read_soon_after_its_turn_and_no_turn_waits(open_brain):
    released = threading.Event()

    def read(call):
        assert released.wait(60)
        old = "k1" if call.block("known") else "n1"
        said = shown(call, "messages").items()
        return [finding(text, label, old) for label, text in said]

    brain = open_brain(model=faithful_model(read), extraction={"pause_seconds": 0})
    agent = create_agent(scripted("Noted."), middleware=[brain.middleware()])
    for thread, text in (("a", "I live in Lisbon"), ("b", "sorry, Porto now")):
        agent.invoke({"messages": [text]}, {"configurable": {"thread_id": thread}})
    assert fact_texts(brain) == ["sorry, Porto now", "I live in Lisbon"]
    released.set()
    eventually(lambda: fact_texts(brain) == ["sorry, Porto now"])
    assert "Lisbon" not in brain.heartbeat("hello", thread_id="c")


def test_closing_finishes_a_batch_that_is_due(open_brain):
    model = answering([finding("The user keeps bees")])
    with open_brain(model=model, extraction={"batch_messages": 1}) as brain:
        say(brain, "I keep bees")
        brain.heartbeat("hello")
    assert fact_texts(open_brain()) == ["The user keeps bees"]


def test_the_twin_goes_on_quoting_what_the_model_could_not_read(open_brain):
    brain = open_brain(model=scripted("not JSON"))
    say(brain, "I live in Lisbon")
    brain.consolidate("daily")
    assert fact_texts(brain) == ["I live in Lisbon"]


def test_a_fact_that_is_recalled_again_and_again_is_still_one(brain, clock):
    say(brain, "I prefer window seats")
    for turn in range(5):
        brain.consolidate("daily")
        clock.advance(days=1)
        say(brain, f"As I recall ({turn}), you like window seats", role="assistant")
        say(brain, brain.heartbeat("seats"), "I prefer window seats.", thread=f"t{turn}")
    assert len(facts(brain)) == 1
    assert not any(re.search("recall|Last active", text) for text in facts(brain))


def test_a_fact_that_cites_no_message_is_dropped(open_brain):
    invented = [
        finding("Likes tea", "m7"),
        finding("The user is a pilot"),
    ]
    brain = open_brain(model=faithful_model(invented))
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
