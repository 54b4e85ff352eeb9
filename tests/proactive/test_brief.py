import json

import pytest

from brain_graph import Brain
from tests.support.harness import call, run_cli


def brief_of(brain):
    return call(brain, "brain_morning_brief")["brief"]


@pytest.mark.parametrize("consolidated", [False, True])
def test_mondays_brief_covers_friday(brain, clock, consolidated):
    clock.advance(days=4)
    call(
        brain,
        "brain_log_meeting",
        title="Investor call",
        participants=["Ana"],
        notes="They liked the demo. Who leads the round?",
        decisions=["Raise a bridge round"],
        action_items=[
            {"task": "Send the deck", "assignee": "Ana", "due_date": "tomorrow"},
            {"task": "Open the data room", "assignee": "Ana", "due_date": "2026-03-10"},
        ],
    )
    clock.advance(days=3)
    if consolidated:
        call(brain, "brain_consolidate", scope="full")
    brief = brief_of(brain)
    assert brief["last_active_day"]["date"] == "2026-03-06"
    assert "Send the deck" in brief["overdue_commitments"][0]["text"]
    assert "data room" in brief["due_commitments"][0]["text"]
    assert "Who leads the round?" in brief["open_questions"][0]["text"]
    assert brain.get("id", brief["open_questions"][0]["id"])
    assert "Friday" in brief["formatted"] and "Raise a bridge round" in brief["formatted"]
    [alert] = [alert for alert in brain.alerts() if alert.kind == "morning_brief"]
    assert "Friday" in alert.message


def test_the_first_day_says_how_to_begin_and_then_what_has_happened(brain):
    assert brief_of(brain)["last_active_day"] is None
    assert "Log a meeting" in brief_of(brain)["formatted"]
    assert call(brain, "brain_proactive_check")["reason"] == "Nothing needs attention"
    made = brain.decisions.log("사무실", "사무실은 판교로 한다").record.id
    brain.decisions.update(made, status="proposed")
    brief = brief_of(brain)
    assert [item["id"] for item in brief["pending_decisions"]] == [made]
    assert "오늘 지금까지" in brief["formatted"]


def test_a_long_list_is_counted_and_fits_in_a_result(brain):
    items = [
        {"task": f"보고서 {n} " * 40, "assignee": "Ana", "due_date": "2026-02-01"}
        for n in range(40)
    ]
    call(
        brain,
        "brain_log_meeting",
        title="Backlog",
        participants=["Ana"],
        notes="n",
        action_items=items,
    )
    result = call(brain, "brain_morning_brief")
    assert "truncated" not in result and "외 35건" in result["brief"]["formatted"]
    assert result["brief"]["totals"]["overdue_commitments"] == 40
    last = call(brain, "brain_proactive_check", offset=38)
    assert (len(last["alerts"]), last["total"]) == (2, 40)


def test_the_commands_show_and_dismiss(vault, monkeypatch):
    monkeypatch.setenv("BRAIN_EMBEDDINGS", "none")
    with Brain(vault) as brain:
        brain.commitments.track("Send the [bold]deck", "Ana", "2020-01-01")
        [alert] = [alert for alert in brain.alerts() if alert.kind == "commitment_overdue"]
    assert "Send the [bold]deck" in run_cli("brief", vault=vault).stdout
    assert alert.id in run_cli("alerts", vault=vault).stdout
    run_cli("alerts", "--dismiss", alert.id, vault=vault)
    left = json.loads(run_cli("alerts", "--json", vault=vault).stdout)["alerts"]
    assert alert.id not in [each["id"] for each in left]


def test_a_day_of_nothing_but_a_written_note_is_covered(brain, clock):
    brain.write("working", "The kiln supplier raised its prices")
    question = brain.write("scratch", "Should we switch suppliers?")
    clock.advance(days=1)
    brief = call(brain, "brain_morning_brief")["brief"]
    assert "raised its prices" in brief["formatted"]
    assert brief["open_questions"] == [{"id": question, "text": "Should we switch suppliers?"}]


def test_home_shows_a_topic_of_three_subjects(brain, vault, clock):
    for said in (
        "Stripe, Zendesk, Okta: broken",
        "Broken again, Okta, Stripe, Zendesk",
        "Still broken, Zendesk, Okta, Stripe",
    ):
        clock.advance(days=1)
        brain.add_messages([{"role": "user", "content": said}], thread_id=said)
    [topic] = [alert for alert in brain.alerts() if alert.kind == "repeated_topic"]
    assert len(topic.subjects) == 3
    brief_of(brain)
    assert topic.message in (vault / "_brain/Home.md").read_text()


@pytest.mark.parametrize("owner", ["Me", "나"])
def test_an_alert_does_not_name_the_user_as_an_owner(brain, owner):
    brain.commitments.track("Send the deck", owner, "tomorrow")
    [alert] = [alert for alert in brain.alerts() if alert.kind == "commitment_due_soon"]
    assert alert.message == "“Send the deck” is due tomorrow."
