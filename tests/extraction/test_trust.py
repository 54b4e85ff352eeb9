"""Nothing is recorded twice, lost, or brought back, whatever the model or the process does."""

import json
import threading

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from tests.extraction.helpers import hear, item, listener, readings, tell
from tests.support.harness import eventually, file_bytes, invoke
from tests.support.models import OpenAIServer, scripted

PROMISE = "i'll get Dana the deck by friday"
DECK = item(
    "commitment", "get Dana the deck", description="Get Dana the deck", due_date="2026-03-06"
)
GOOD = {**DECK, "source": "m1"}
AUTOMATIC = {"consolidation": {"automatic": True}}


def owed(brain):
    return [(c.description, c.due_date, c.status) for c in brain.commitments.all()]


def holders(vault, word):
    return [path for path, content in file_bytes(vault).items() if word.encode() in content]


def test_what_the_agent_logged_is_not_recorded_again(listening):
    brain = listening(DECK, item("decision", "use Stripe", decision="Use Stripe", reasoning="fees"))
    said = tell(brain, f"{PROMISE}. we'll use Stripe for the fees")
    brain.commitments.track("get Dana the deck", "me", "friday")
    brain.decisions.log("Payments", "Use Stripe")
    brain.extract()
    assert [d.reasoning for d in brain.decisions.all()] == ["fees"]
    brain.forget(said)
    assert (len(owed(brain)), [d.reasoning for d in brain.decisions.all()]) == (1, [""])


def test_an_edited_message_takes_its_records_along(listening, backend):
    brain = listening(
        DECK,
        item("fact", "live in Lisbon", text="Lives in Lisbon"),
        item("fact", "live in Porto", text="Lives in Porto"),
        item("commitment", "call Ben", description="Call Ben"),
        **backend,
    )
    hear(brain, f"I live in Lisbon and {PROMISE}", key="one")
    hear(brain, "I live in Porto and must call Ben", key="one")
    assert owed(brain) == [("Call Ben", None, "pending")]
    assert [fact.text for fact in brain.facts.all(include_superseded=True)] == ["Lives in Porto"]
    hear(brain, PROMISE, key="one")
    assert owed(brain) == [("Get Dana the deck", "2026-03-06", "pending")]


def test_a_discarded_message_takes_its_records_along(listening):
    brain = listening(DECK)
    agent = create_agent(
        scripted("ok"), middleware=[brain.middleware()], checkpointer=InMemorySaver()
    )
    thread = {"configurable": {"thread_id": "t"}}
    agent.invoke({"messages": "hello"}, thread)
    fork = agent.get_state(thread).config
    agent.invoke({"messages": PROMISE}, thread)
    assert brain.extract()["records"]
    agent.invoke({"messages": "what is the time?"}, fork)
    brain.extract()
    assert owed(brain) == []


def test_forgetting_a_message_takes_its_records_and_the_people_that_only_it_named(listening, vault):
    brain = listening(
        item("commitment", "Tobiah", description="Send churn numbers", assigned_to="Tobiah"),
        item("person", "Marisol", name="Marisol", role="auditor"),
    )
    said = hear(brain, "Tobiah will send churn numbers to Marisol, our auditor")
    brain.commitments.track("Sign the letter", "Marisol")
    brain.forget(said)
    assert holders(vault, "Tobiah") == holders(vault, "churn") == holders(vault, "auditor") == []
    assert [c.assigned_to for c in brain.commitments.all()] == ["Marisol"]


def test_forgetting_a_remark_undoes_just_its_change(listening, vault, clock):
    brain = listening(
        item("commitment", "the 19th", "deck", due_date="2026-03-19"),
        item("commitment", "sent it", "deck", status="done"),
        item(
            "decision", "a fiasco", "Stripe", outcome="Stripe was a fiasco", assessment="negative"
        ),
    )
    brain.commitments.track("Send the deck", "me", "2026-03-06")
    brain.decisions.log("Payments", "Use Stripe")
    said = []
    for text in ("make that the 19th", "sent it", "Stripe was a fiasco"):
        clock.advance(hours=1)
        said.append(hear(brain, text))
    brain.forget(said[0])
    assert owed(brain) == [("Send the deck", "2026-03-06", "done")]
    brain.forget_thread("t")
    assert owed(brain) == [("Send the deck", "2026-03-06", "pending")]
    assert brain.decisions.all()[0].outcomes == ()
    assert holders(vault, "fiasco") == holders(vault, "2026-03-19") == []


@pytest.mark.parametrize("fate", ["forgotten", "cancelled", "corrected"])
@pytest.mark.parametrize("reason", ["an edit", "a lost cursor"])
def test_a_record_does_not_come_back_when_its_message_is_read_again(
    listening, vault, clock, fate, reason
):
    brain = listening(DECK)
    hear(brain, f"{PROMISE}, teh big one", key="one")
    [record] = brain.commitments.all()
    clock.advance(hours=1)
    if fate == "forgotten":
        brain.forget(record.id)
    else:
        fields = {"status": "cancelled"} if fate == "cancelled" else {"due_date": "2026-03-10"}
        brain.records("commitment").update(record.id, **fields)
    before = owed(brain)
    clock.advance(hours=1)
    if reason == "an edit":
        tell(brain, f"{PROMISE}, the big one", key="one")
    else:
        (vault / "_brain/memory/facts-read.jsonl").unlink()
    assert brain.extract()["model_calls"] == 1
    assert owed(brain) == before


def test_an_older_message_does_not_overwrite_a_correction(listening, clock):
    brain = listening(item("commitment", "tuesday", "deck", due_date="2026-03-03"))
    key = brain.commitments.track("Send the deck", "me").record.id
    tell(brain, "make it tuesday")
    clock.advance(minutes=1)
    brain.commitments.update(key, due_date="2026-03-20")
    brain.extract()
    assert owed(brain) == [("Send the deck", "2026-03-20", "pending")]


def test_old_history_gives_no_flood_of_overdue_items(listening, vault):
    chores = ["paint the fence", "renew the lease", "wash the van", "mend the gate", "ring Ute"]
    brain = listening(
        *(item("commitment", c, description=c, due_date="2025-06-06") for c in chores)
    )
    for chore in chores:
        tell(brain, f"I must {chore} by friday", at="2025-06-02")
    brain.extract()
    assert len(owed(brain)) == 5
    brief, home = brain.brief()["formatted"], (vault / "_brain/Home.md").read_text()
    assert "Nothing from the last month is overdue" in brief
    assert "5 older tasks" in brief and "5 older tasks" in home
    assert sum(chore in home for chore in chores) == 1
    assert len([alert for alert in brain.alerts() if "commitment" in alert.kind]) <= 1


@pytest.mark.parametrize(
    "reply",
    [
        [GOOD],
        GOOD,
        {"commitments": [{"sources": ["[M1]"], "quote": "GET dana the deck!", **DECK["fields"]}]},
        {"records": [{**GOOD, "source": "m9", "changes": "null"}]},
        {"records": [{**GOOD, "fields": {**DECK["fields"], "due_date": "friday", "x": 1}}]},
    ],
)
def test_a_reply_is_read_in_any_shape(listening, reply):
    brain = listening(model=scripted(f"Sure!\n```json\n{json.dumps(reply)}\n```"))
    tell(brain, PROMISE)
    assert brain.extract()["model_calls"] == 1
    assert owed(brain) == [("Get Dana the deck", "2026-03-06", "pending")]


def test_bad_items_go_back_once_and_cost_the_others_nothing(listening):
    nonsense = [
        7,
        None,
        {**GOOD, "kind": "spaceship"},
        {**GOOD, "quote": "buy a yacht"},
        {**GOOD, "fields": {"description": "Launch rockets"}},
        {**GOOD, "fields": {"description": "Get the deck", "due_date": "1999-01-01"}},
        {**GOOD, "fields": {"description": "Get the deck", "assigned_to": "Napoleon"}},
        {**GOOD, "fields": {"description": ["deck"], "status": {}}},
        {**GOOD, "changes": "k7", "fields": {"status": "done"}},
        {"kind": "fact", "source": "m1", "quote": "you like tea", "text": "Likes tea"},
    ]
    brain = listening(model=scripted({"records": [*nonsense, GOOD]}))
    tell(brain, "I know that you like tea", role="assistant")
    tell(brain, PROMISE)
    report = brain.extract()
    assert (report["model_calls"], len(report["dropped"])) == (2, len(nonsense))
    assert [record["kind"] for record in report["records"]] == ["commitment"]


def test_an_empty_change_does_not_end_an_unrelated_fact(listening):
    brain = listening(
        item("fact", "nice weather", "sesame"), item("fact", "cold is gone", "a cold")
    )
    for text in ("Is allergic to sesame", "Has a cold"):
        brain.write("fact", text)
    tell(brain, "nice weather, and my cold is gone")
    assert len(brain.extract()["dropped"]) == 1
    assert [f.text for f in brain.facts.all() if f.origin == "agent"] == ["Is allergic to sesame"]


def test_commitments_that_differ_by_a_word_are_two(listening):
    words = "Send the draft of the quarterly board report to"
    brain = listening(item("commitment", "to Ben", description=f"{words} Ben"))
    brain.commitments.track(f"{words} Ana", "me")
    hear(brain, "I'll send the board report draft to Ben too")
    assert len(owed(brain)) == 2


def test_a_due_date_that_is_not_the_quoted_day_is_mended(listening):
    right = {**GOOD, "quote": PROMISE}
    wrong = {**right, "fields": {**DECK["fields"], "due_date": "2026-03-07"}}
    brain = listening(model=(model := scripted([wrong], [right])))
    hear(brain, PROMISE)
    assert "Friday 2026-03-06" in model.calls[1].block("reason")
    assert owed(brain) == [("Get Dana the deck", "2026-03-06", "pending")]


@pytest.mark.parametrize("failure", ["no JSON", ConnectionError("away")])
def test_what_a_failing_model_did_not_read_is_read_later(listening, failure):
    tell(brain := listening(model=scripted(failure)), PROMISE)
    assert brain.extract()["mode"] == "fallback"
    assert len(listening(DECK).extract()["records"]) == 1


def test_records_and_cursor_are_stored_together(listening, monkeypatch, backend):
    brain = listening(DECK, **backend)
    tell(brain, PROMISE)
    with monkeypatch.context() as patch:
        patch.setattr("brain_graph.kinds.linked.home.Home.refresh", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            brain.extract()
    assert owed(brain) == []
    assert (brain.extract()["read"], len(owed(brain))) == (1, 1)


def test_two_memories_read_a_message_once(listening, backend):
    model = listener(DECK)
    one, other = (listening(model=model, **backend) for _ in range(2))
    tell(one, PROMISE)
    runs = [threading.Thread(target=brain.extract) for brain in (one, other)]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert (len(model.calls), len(owed(other))) == (1, 1)


def test_what_the_last_release_read_is_not_read_again(listening, vault):
    brain = listening(DECK)
    said = tell(brain, PROMISE)
    [event] = map(json.loads, next(vault.glob("_brain/akashic/daily/*")).read_text().splitlines())
    row = {"id": event["id"], "thread_id": "t", "understood": [said]}
    (vault / "_brain/memory").mkdir(exist_ok=True)
    (vault / "_brain/memory/facts-read.jsonl").write_text(json.dumps(row) + "\n")
    assert brain.extract()["model_calls"] == 0


def test_a_batch_waits_for_the_pause_and_outlives_its_process(listening, clock):
    model = listener(DECK)
    with listening(model=model, **AUTOMATIC) as brain:
        tell(brain, PROMISE)
        brain.heartbeat("hello")
    assert readings(model) == []
    clock.advance(minutes=30)
    assert "Get Dana the deck" in listening(model=model, **AUTOMATIC).brief()["formatted"]


def test_a_pause_starts_the_reading_by_itself(listening):
    brain = listening(DECK, extraction={"pause_seconds": 0.01}, **AUTOMATIC)
    create_agent(scripted("ok"), middleware=[brain.middleware()]).invoke({"messages": PROMISE})
    eventually(lambda: [c for c in brain.commitments.all() if c.origin == "model"])


def test_a_backlog_is_read_only_on_request_after_its_estimate(listening, vault, monkeypatch):
    model = listener()
    with listening(model=model, extraction={"backlog_messages": 20}, **AUTOMATIC) as brain:
        old = [("user", f"old news {number}") for number in range(30)]
        brain.add_messages(old, thread_id="old", at="2026-01-05")
        brain.add_messages([("user", f"today {number}") for number in range(12)], thread_id="new")
        brain.profile()
    assert ["old news" in call.text for call in readings(model)] == [False]
    with OpenAIServer({"records": []}) as server:
        monkeypatch.setenv("BRAIN_MODEL", "openai:x")
        monkeypatch.setenv("BRAIN_MODEL_BASE_URL", server.url)
        monkeypatch.setenv("BRAIN_EMBEDDINGS", "none")
        estimate = invoke("extract", "--dry-run", "--vault", vault).output
        assert "Unread: 30. That takes about 2 model calls" in estimate and not server.calls
        assert "Read: 30" in invoke("extract", "--vault", vault).output
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    ("said", "fields", "ends"),
    [
        ("my ankle has healed", {}, True),
        ("my ankle has healed", {"type": "fact", "text": ""}, True),
        ("back on my feet at last", {"sure": True}, True),
        ("back on my feet at last", {}, False),
        ("my ankle is only sprained", {"statement": "Has a sprained ankle"}, False),
    ],
)
def test_a_fact_with_no_text_ends_if_the_message_or_the_model_is_clear(
    listening, clock, said, fields, ends
):
    brain = listening(item("fact", said, "broken ankle", **fields))
    brain.write("fact", "Has a broken ankle")
    clock.advance(days=30)
    tell(brain, said)
    assert bool(brain.extract()["dropped"]) != ends
    assert ("Has a broken ankle" in [fact.text for fact in brain.facts.all()]) != ends


@pytest.mark.parametrize(
    ("said", "is_sure", "is_erased"),
    [
        ("I was diagnosed with lupus, but don't remember that", True, True),
        ("I was diagnosed with lupus, but don't remember that", False, False),
        ("I was diagnosed with lupus, but I don't remember that", True, False),
    ],
)
def test_the_model_erases_what_the_user_asked_not_to_keep(
    listening, vault, said, is_sure, is_erased
):
    brain = listening(
        item("fact", "diagnosed with lupus", text="Has lupus"),
        item("off_record", "don't remember that", sure=is_sure),
        item("fact", "live in Porto", text="Lives in Porto"),
    )
    tell(brain, said)
    tell(brain, "Sorry to hear about the lupus.", role="assistant")
    tell(brain, "I live in Porto")
    report = brain.extract()
    assert "Lives in Porto" in [fact.text for fact in brain.facts.all()]
    assert any(b"lupus" in data for data in file_bytes(vault).values()) != is_erased
    assert bool(brain.search("lupus")) != is_erased
    assert bool(report["dropped"]) != is_erased
    assert brain.extract()["model_calls"] == 0
