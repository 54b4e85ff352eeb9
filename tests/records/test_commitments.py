from datetime import UTC, datetime

from tests.support.harness import attempt, call


def track(brain, description="Send the deck", **more):
    return call(
        brain,
        "brain_track_commitment",
        **{"description": description, "assigned_to": "Ana", **more},
    )


def listed(brain, **filters):
    return [
        row["description"] for row in call(brain, "brain_check_commitments", **filters)["results"]
    ]


def test_it_is_overdue_once_its_day_has_ended_where_the_user_is(open_brain, clock):
    brain = open_brain(timezone="Asia/Seoul")
    owed = track(brain, due_date="내일까지")
    clock.now = datetime(2026, 3, 3, 14, 59, tzinfo=UTC)
    assert listed(brain, overdue_only=True) == []
    clock.advance(minutes=1)
    assert listed(brain, status="Overdue") == ["Send the deck"]
    call(brain, "brain_update_commitment", commitment_id=owed["commitment_id"], status="cancelled")
    assert listed(brain, overdue_only=True) == []


def test_a_whole_life_shows_in_the_note_and_the_events(vault, brain):
    owed = track(brain)
    note = vault / owed["vault_path"]
    for changes in (
        {"status": "In Progress"},
        {"due_date": "15 March", "assigned_to": "Ben"},
        {"status": "done"},
    ):
        call(brain, "brain_update_commitment", commitment_id=owed["id"], **changes)
    assert (
        "- [x] Send the deck — [[_brain/ceo/people/ben|Ben]] (due: 2026-03-15) ^"
        in note.read_text()
    )
    assert "status: done\ndue_date: 2026-03-15\n" in note.read_text()
    assert brain.commitments.get(owed["id"]).completed_at
    brain.sync()
    kinds = [event.type.removeprefix("commitment.") for event in brain.recall().events]
    assert kinds == ["created", "updated", "updated", "completed"]
    assert (
        call(brain, "brain_update_commitment", commitment_id=owed["id"], due_date="none")[
            "due_date"
        ]
        is None
    )


def test_a_retry_is_one_commitment_but_a_finished_one_can_be_promised_again(brain):
    first = track(brain)["id"]
    assert track(brain)["id"] == first
    brain.commitments.update(first, status="done")
    assert track(brain)["id"] != first


def test_the_most_urgent_come_first_with_a_summary(brain):
    track(brain, "undated")
    track(brain, "later", due_date="2026-04-01", assigned_to="Ben")
    track(brain, "late", due_date="2026-02-01")
    brain.commitments.update(track(brain, "finished", due_date="2026-01-01")["id"], status="done")
    assert listed(brain) == ["late", "later", "undated", "finished"]
    assert listed(brain, person="ben") == ["later"]
    summary = call(brain, "brain_check_commitments", limit=1)["summary"]
    assert summary == {
        "pending": 3,
        "in_progress": 0,
        "done": 1,
        "cancelled": 0,
        "overdue": 1,
        "total": 4,
    }


def test_an_unclear_date_or_id_is_refused(brain):
    unclear = attempt(
        brain, "brain_track_commitment", description="x", assigned_to="Ana", due_date="03/04/2026"
    )
    assert (unclear["code"], listed(brain)) == ("invalid_input", [])
    assert (
        attempt(brain, "brain_update_commitment", commitment_id="x", status="done")["code"]
        == "not_found"
    )
