import json

from langchain_core.messages import AIMessage

from brain_graph import Brains
from tests.extraction.helpers import hear, item, listener, readings, tell
from tests.support.harness import file_bytes, invoke
from tests.support.internals import wait_for
from tests.support.models import scripted

BY_HAND = {"consolidation": {"automatic": False}}
BEES = item("fact", "I keep bees", text="The user keeps bees")


def cost(calls):
    return {"model_calls": calls, "tokens": {"input": 11 * calls, "output": 7 * calls}}


def test_calls_and_tokens_are_kept_by_purpose_and_day(open_brain, backend, clock):
    brain = open_brain(model=(model := listener(BEES)), **BY_HAND, **backend)
    hear(brain, "I keep bees")
    clock.advance(days=31)
    summaries = brain.consolidate("daily")["model_calls"]
    brain.close()

    assert len(model.calls) == 1 + summaries > 1
    assert open_brain(**backend).usage() == cost(1 + summaries) | {
        "purposes": {"extraction": cost(1), "consolidation": cost(summaries)},
        "days": {"2026-03-02": cost(1), "2026-04-02": cost(summaries)},
    }
    assert list(brain.usage(since="yesterday")["purposes"]) == ["consolidation"]


def test_all_users_of_a_brains_and_the_command(tmp_path):
    with Brains(tmp_path, model=listener(BEES), embeddings=None, **BY_HAND) as brains:
        for user, text in (("ana", "I keep bees"), ("ana", "and wasps"), ("bo", "I keep bees")):
            hear(brains.for_user(user), text)
        used = brains.usage()
    assert (used["model_calls"], used["users"]) == (3, {"ana": cost(2), "bo": cost(1)})
    assert json.loads(invoke("usage", "--root", tmp_path, "--json").stdout) == used
    shown = invoke("usage", "--vault", brains.vault_of("ana"), env={"BRAIN_EMBEDDINGS": "none"})
    assert "extraction 2 22 14" in " ".join(shown.stdout.split())
    logs = [data for name, data in file_bytes(tmp_path).items() if "/usage/" in name]
    assert len(logs) == 2
    assert b"bees" not in b"".join(logs)


def test_past_the_cap_work_waits_for_the_next_day(open_brain, backend, clock):
    options = {"daily_tokens": 18, "extraction": {"pause_seconds": 0}, **backend}
    hear(open_brain(model=listener(), **BY_HAND, **options), "good morning")
    brain = open_brain(model=(model := listener(BEES)), **options)
    tell(brain, "I keep bees")

    report = brain.extract()
    assert (report["unread"], "daily_tokens" in report["fallback_reasons"][0]) == (1, True)
    assert "bees" in brain.heartbeat("What do I keep?")
    assert brain.consolidate("daily")["mode"] == "fallback"
    assert model.calls == []

    clock.advance(days=1)
    brain = open_brain(model=model, **options | {"daily_tokens": 1000})
    brain.heartbeat("hello")
    for job in ("extraction", "consolidation"):
        wait_for(brain, job)
    assert [fact.text for fact in brain.facts.all()] == ["The user keeps bees"]
    assert "consolidation-day" in [call.prompt for call in model.calls]


def test_the_cap_lets_a_step_mend_its_reply(open_brain):
    brain = open_brain(model=scripted("no JSON", {"records": []}), daily_tokens=1, **BY_HAND)
    tell(brain, "I keep bees")
    assert brain.extract()["mode"] == "model"


def test_the_cap_holds_for_a_model_that_reports_no_tokens(open_brain):
    model = scripted(AIMessage('{"records": []}'))
    brain = open_brain(model=model, daily_tokens=100, **BY_HAND)
    hear(brain, "I keep bees")
    hear(brain, "I keep wasps")
    assert (len(readings(model)), brain.usage()["tokens"]["input"]) == (1, 0)
