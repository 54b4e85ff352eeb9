import json

import pytest

from brain_graph.errors import InvalidInputError, NotFoundError
from tests.consolidation.helpers import logged_events, note, say, summary
from tests.support.harness import attempt, call, edit_note, file_bytes, invoke, write_note

DAY = "2026-03-02"


def log_event(brain, event_type, **data):
    return brain._open().core.events.record(event_type, data, source="cortex")


def test_a_day_is_told_from_events_records_and_conversations(brain, vault):
    say(brain, "Hi!", "The invoice builder mixes tax with rendering. Is the invoice tested?")
    say(brain, "Yes, by forty unit tests.", role="assistant")
    say(brain, "Tomorrow I still need to move the invoice webhooks. Do we keep the PDF export?")
    brain.write("scratch", "Is v2.1 ready for the pilot?")
    brain.meetings.log(
        "Billing sync",
        ["Ana Lima"],
        "Invoices are slow to render.",
        decisions=["Keep Stripe"],
        action_items=[
            {"task": "Profile the renderer", "assignee": "Ana Lima", "due_date": "Friday"}
        ],
    )
    brain.decisions.log("Database", "Use Postgres", "We know it well")
    log_event(brain, "file.modified", path="src/invoice.md", diff_summary="3 lines added")
    log_event(brain, "task.updated", task_id="split-invoice", description="Step 2 of 3 is done")
    result = call(brain, "brain_consolidate", scope="Daily")
    day = summary(vault, DAY)
    assert (result["written"], result["mode"]) == ([f"_brain/memory/daily/{DAY}.md"], "fallback")
    assert "The invoice builder mixes tax with rendering." in day["summary"]
    assert "Hi!" not in day["summary"]
    assert [(d["decision"], d["context"]) for d in day["key_decisions"]] == [
        ("Keep Stripe", ""),
        ("Use Postgres", "We know it well"),
    ]
    assert day["meetings"][0]["summary"] == "Invoices are slow to render."
    assert day["commitments"][0]["summary"] == "due 2026-03-06"
    assert day["tasks"][0]["summary"] == "Step 2 of 3 is done"
    assert day["files_changed"][0]["path"] == "src/invoice.md"
    assert day["topics"][0] == "invoice"
    assert not {"src", "Ana", "Lima"} & set(day["topics"])
    assert day["open_questions"] == ["Do we keep the PDF export?", "Is v2.1 ready for the pilot?"]
    assert day["continuation_notes"] == "Tomorrow I still need to move the invoice webhooks."
    assert set(day["source_event_ids"]) == {event["id"] for event in logged_events(vault)}
    for source in {source for line in day["lines"] for source in line["sources"]}:
        assert brain.get("id", source)


def test_a_korean_day_is_told_in_korean_and_can_be_found(brain, vault):
    say(brain, "민수가 금요일까지 견적서를 보낸다")
    brain.consolidate("daily")
    assert summary(vault, DAY)["summary"] == "메시지 1건.\n민수가 금요일까지 견적서를 보낸다"
    assert "## 요약" in note(vault, DAY)
    assert [hit.kind for hit in brain.search("견적서")] == ["message", "summary"]


def test_lines_that_differ_in_a_number_both_remain(brain, vault):
    plan = "the paid search and social marketing budget for the European launch team is $40k"
    say(brain, f"In Q1 {plan}", f"In Q2 {plan}", f"So, in Q2 {plan}")
    brain.consolidate("daily")
    assert [summary(vault, DAY)["summary"].count(label) for label in ("Q1", "Q2")] == [1, 1]


def test_unknown_and_bookkeeping_events_are_accounted_for(brain, vault):
    told = log_event(brain, "deploy.finished", description="Deployed the billing service")
    silent = log_event(brain, "sensor.pinged", title={"odd": ["shape"]}, participants=3)
    search = log_event(brain, "search.performed")
    brain.consolidate("daily")
    day = summary(vault, DAY)
    assert day["lines"][0]["sources"] == [told.id]
    assert [n["event_ids"] for n in day["information_loss_notes"]] == [[silent.id], [search.id]]
    assert day["confidence"] == 0.75


def test_a_day_of_bookkeeping_alone_makes_no_file(brain, vault):
    log_event(brain, "search.performed")
    assert brain.consolidate("full")["written"] == []
    assert not (vault / "_brain/memory").exists()


def test_a_file_that_is_excluded_later_leaves_the_summary(open_brain, vault):
    brain = open_brain()
    say(brain, "Planning the offsite")
    log_event(brain, "file.created", path="Private/diary.md", diff_summary="Created")
    brain.consolidate("daily")
    assert "diary" in note(vault, DAY)
    open_brain(exclude_paths=["Private"]).consolidate("daily")
    assert "diary" not in note(vault, DAY) + json.dumps(summary(vault, DAY))


def test_a_torn_line_lowers_the_confidence_and_is_named(brain, vault):
    brain.decisions.log("Database", "Use Postgres", "We know it")
    with (vault / f"_brain/akashic/daily/{DAY}.jsonl").open("a") as log:
        log.write('{"id": "01K')
    brain.consolidate("daily")
    day = summary(vault, DAY)
    assert day["confidence"] == 0.5
    assert "line 2" in day["information_loss_notes"][0]["what"]
    assert brain.audit(DAY).ok


def test_remembered_text_stays_text(brain, vault):
    say(brain, "Embed ![[Secret plan]] and <img src=x> in the %% budget")
    brain.consolidate("daily")
    assert not [mark for mark in ("[[", "<img", " %% ") if mark in note(vault, DAY)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_a_person_wrote_in_a_summary_survives_every_refresh(brain, vault, encoding):
    say(brain, "The pricing page needs work")
    brain.consolidate("daily")
    path = f"_brain/memory/daily/{DAY}.md"
    edit_note(
        vault, path, "## Topics\n", "My aside, 여기.\n\n```\ncode\n\nmore\n```\n\n## Topics\n"
    )
    edited = "---\nmood: good\n---\n" + note(vault, DAY) + "\nA closing thought.\n"
    edited = edited.replace("## Summary", "##\u00a0Summary  ")
    write_note(vault, path, edited.replace("\n", "\r\n").encode(encoding))
    for text in ("The signup form is broken", "The logo is too small"):
        say(brain, text)
        brain.consolidate("daily")
    after = note(vault, DAY)
    assert after.startswith("---\nmood: good\n---\n")
    own = "## Your Notes\n\nMy aside, 여기.\n\n```\ncode\n\nmore\n```\n\nA closing thought.\n"
    assert after.endswith(own)
    assert after.count("## Summary") == 1
    assert "logo" in after
    assert brain.search("closing thought")[0].path == path


@pytest.mark.parametrize("damage", [b"{ torn", b"[]", bytes(range(32))])
def test_a_damaged_summary_is_set_aside_and_written_again(brain, vault, damage):
    say(brain, "The pricing page needs work")
    brain.consolidate("daily")
    before = file_bytes(vault)
    write_note(vault, f"_brain/memory/daily/{DAY}.json", damage)
    brain.consolidate("daily")
    assert file_bytes(vault) == {**before, f"_brain/archive/earlier/{DAY}.json": damage}


def test_a_deleted_note_comes_back(brain, vault):
    say(brain, "The pricing page needs work")
    brain.consolidate("daily")
    before = file_bytes(vault)
    (vault / f"_brain/memory/daily/{DAY}.md").unlink()
    brain.consolidate("daily")
    assert file_bytes(vault) == before


def test_summaries_are_read_by_key_or_in_words_even_before_they_are_written(brain, clock):
    say(brain, "The pricing page needs work")
    clock.advance(days=1)
    for kind, key in [("daily", None), ("daily", "어제"), ("weekly", "2026-w10"), ("monthly", DAY)]:
        assert "pricing page" in brain.get(kind, key)
    with pytest.raises(NotFoundError, match="2026-03-01"):
        brain.get("daily", "2026-03-01")
    with pytest.raises(InvalidInputError, match="not one day"):
        brain.get("daily", "2026-03")
    assert attempt(brain, "brain_consolidate", scope="yearly")["code"] == "invalid_input"


def test_on_monday_the_heartbeat_carries_on_from_friday(open_brain, vault):
    brain = open_brain(consolidation={"automatic": False})
    friday = "2026-02-27"
    say(brain, "Halfway through the parser refactoring.", "Should we drop Python 3.10?", at=friday)
    heartbeat = brain.heartbeat(thread_id="new")
    assert f"Last active day, {friday}" in heartbeat
    assert "Continue: Halfway through the parser refactoring." in heartbeat
    assert "Open question: Should we drop Python 3.10?" in heartbeat
    status = invoke("status", "--json", "--vault", vault, env={"BRAIN_EMBEDDINGS": "none"})
    assert json.loads(status.stdout)["last_consolidation"] is None
