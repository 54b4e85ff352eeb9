"""`brain.records` for the built-in kinds."""

from datetime import date

import pytest

from brain_graph.errors import InvalidInputError, NotFoundError


@pytest.mark.parametrize(
    ("name", "value", "change"),
    [
        ("commitment", {"description": "Send the deck"}, {"description": "Send the budget"}),
        (
            "decision",
            {"decision": "Send the deck"},
            {"title": "Post", "decision": "Send the budget"},
        ),
        ("meeting", {"title": "Sync", "notes": "On the deck"}, {"notes": "On the budget"}),
        ("person", {"name": "Ilse Marrow", "role": "deck hand"}, {"role": "budget lead"}),
        ("fact", {"text": "The user has a deck"}, {"text": "The user has a budget"}),
    ],
)
def test_a_built_in_kind_is_written_and_read_the_same_way(brain, vault, name, value, change):
    records = brain.records(name)
    added = records.add(value)
    assert isinstance(added.value, records.kind.schema)
    assert (added.kind, added.origin, added.superseded_by) == (name, "agent", None)

    changed = records.update(added.id, **change)
    assert brain.sync().warnings == []
    assert records.all() == [changed]
    assert {key: getattr(changed.value, key) for key in change} == change
    assert brain.search("budget", kind=name)[0].id == changed.id
    if path := getattr(changed.value, "vault_path", None):
        note = (vault / path).read_text()
        assert "budget" in note
        assert "deck" not in note


def test_built_in_records_are_those_of_their_own_calls(brain):
    owed = brain.commitments.track("Pay the rent", "me", "Friday").record
    done = brain.records("commitment").update(owed.id, status="done", due_date=date(2026, 3, 9))
    assert done.value == brain.commitments.get(owed.id)
    assert (done.value.status, done.value.due) == ("done", date(2026, 3, 9))

    old = brain.decisions.log("Launch", "Launch in May").record
    new = brain.decisions.log("Launch", "Launch in June", supersedes=old.id).record
    assert [record.id for record in brain.records("decision").all()] == [new.id]

    brain.records("task").add({"task_id": "port", "agent": "coder", "steps": ["Read"]})
    brain.records("task").update("port", steps=["Read", "Write"])
    brain.tasks.update("port", key_findings=["The parser is slow"])
    assert [step.description for step in brain.tasks.get("port").steps] == ["Read", "Write"]
    assert brain.search("parser", kind="task")

    with pytest.raises(NotFoundError, match="commitment"):
        brain.records("promise")


def test_an_update_neither_blanks_a_decision_nor_gives_a_person_anothers_name(brain):
    decided = brain.records("decision").add({"decision": "Launch in May"})
    with pytest.raises(InvalidInputError, match="decision"):
        brain.records("decision").update(decided.id, decision=" ")
    people = brain.records("person")
    dana, bo = people.add({"name": "Dana Kim"}), people.add({"name": "Bo Li"})
    with pytest.raises(InvalidInputError, match="merge_with"):
        people.update(bo.id, name="dana kim")
    assert people.update(dana.id, name="DANA KIM").value.name == "DANA KIM"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("fact", {"text": "Lives in Oban"}),
        ("commitment", {"description": "Send the deck", "due_date": "2026-03-06"}),
        ("decision", {"decision": "Launch in June"}),
        ("person", {"name": "Ilse Marrow", "role": "CFO"}),
        ("meeting", {"title": "Check-in", "notes": "Churn"}),
    ],
)
def test_a_built_in_records_value_can_be_added_to_another_vault(open_brain, tmp_path, name, value):
    record = open_brain().records(name).add(value)
    assert open_brain(root=tmp_path / "other").records(name).add(record.value).text == record.text


def test_an_end_is_refused_where_nothing_would_honour_it(brain):
    with pytest.raises(InvalidInputError, match="commitment has no until"):
        brain.records("commitment").add({"description": "Send the deck"}, until="Friday")
    assert brain.commitments.all() == []
