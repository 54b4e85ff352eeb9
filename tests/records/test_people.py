import unicodedata

import pytest

from tests.support.harness import attempt, call, edit_note


def meet(brain, *names, **more):
    title = f"Meeting {len(brain.meetings.all())}"
    return call(
        brain, "brain_log_meeting", title=title, participants=list(names), notes="x", **more
    )


def found(brain, **filters):
    return [row["name"] for row in call(brain, "brain_people_lookup", **filters)["results"]]


@pytest.mark.parametrize(
    "name",
    [
        "김민수님",
        "김민수 씨",
        "김민수 대표님",
        "김민수팀장",
        "김민수 부대표님",
        "김민수 수석연구원",
        "김 민수",
        "minsu kim",
        "Kim Minsu",
        "Mr. Min-su Kim",
        "민수님",
        "김 대표님",
        unicodedata.normalize("NFD", "김민수"),
    ],
)
def test_one_person_under_many_names(brain, name):
    call(brain, "brain_update_person", name="김민수", role="대표", aliases=["Minsu Kim"])
    assert meet(brain, name)["participants"] == ["김민수"]
    assert [(person.name, person.interaction_count) for person in brain.people.all()] == [
        ("김민수", 1)
    ]


@pytest.mark.parametrize("name", ["김민서", "박민수", "김 이사", "Minsu Park"])
def test_a_similar_name_is_someone_else(brain, name):
    call(brain, "brain_update_person", name="김민수", role="대표", aliases=["Minsu Kim"])
    meet(brain, name)
    assert found(brain, name=name) == [name]
    assert len(brain.people.all()) == 2


def test_a_name_that_fits_two_is_reported_and_never_guessed(brain):
    meet(brain, "Alex Kim", "Alex Park")
    refused = attempt(brain, "brain_update_person", name="alex", role="CTO")
    assert (refused["code"], refused["candidates"]) == ("ambiguous", ["Alex Kim", "Alex Park"])
    assert "Alex Kim or Alex Park" in meet(brain, "Alex")["warnings"][0]
    assert [person.interaction_count for person in brain.people.all()] == [1, 1]
    assert found(brain, name="Alex") == ["Alex Kim", "Alex Park"]


def test_a_short_name_means_the_one_who_is_in_the_room(brain):
    meet(brain, "Alex Kim", "Alex Park")
    result = meet(brain, "Alex Park", action_items=[{"task": "Call", "assignee": "Alex"}])
    assert (result["commitments"][0]["assigned_to"], result["warnings"]) == ("Alex Park", [])


def test_lookup_by_role_company_and_relationship(brain):
    brain.people.update("Ana", role="CTO", company="Fernhollow Capital", relationship="Investor")
    brain.people.update("Ben", role="Director", company="Larkspool")
    assert found(brain, role="cto") == found(brain, company="fernhollow") == ["Ana"]
    assert found(brain, relationship="INVESTOR") == ["Ana"]
    assert found(brain, role="cto", company="Larkspool") == []


def test_a_back_dated_meeting_does_not_move_last_seen(brain):
    meet(brain, "Ana")
    meet(brain, "Ana", date="2025-01-01")
    (ana,) = call(brain, "brain_people_lookup")["results"]
    assert (ana["first_seen"], ana["last_seen"], ana["interaction_count"]) == (
        "2025-01-01",
        "2026-03-02",
        2,
    )


def test_merging_keeps_everything_of_both(vault, brain):
    meet(brain, "김민수", "Ana")
    meet(
        brain,
        "Minsu Kim",
        "Ana",
        decisions=["Ship"],
        action_items=[{"task": "Call", "assignee": "Minsu Kim"}],
    )
    brain.people.update("Minsu Kim", role="CTO", notes="Likes tea")

    merged = call(brain, "brain_update_person", name="김민수", merge_with="Minsu Kim")

    assert (merged["aliases"], merged["role"], merged["interaction_count"]) == (
        ["Minsu Kim"],
        "CTO",
        2,
    )
    assert "Likes tea" in (vault / merged["vault_path"]).read_text()
    brain.sync()
    assert found(brain, name="minsu kim") == ["김민수"]
    assert (
        brain.commitments.check(person="김민수").total
        == brain.decisions.history(person="김민수").total
        == 1
    )
    assert [edge.weight for edge in brain.relationship_map("Ana").edges] == [3]
    assert [hit.title for hit in brain.search("tea")] == ["김민수"]


def test_the_map_counts_shared_meetings_and_decisions_to_a_depth(brain):
    odd = 'Cy "]-->x[<b>'
    meet(brain, "Ana", "Ben")
    meet(brain, "Ben", odd)
    brain.decisions.log("A", "B", participants=["Ana", "Ben"])
    near, far = (call(brain, "brain_relationship_map", person_name="ana", depth=n) for n in (1, 2))
    assert near["edges"] == [
        {"source": "Ana", "target": "Ben", "meetings": 1, "decisions": 1, "weight": 2}
    ]
    assert [(node["name"], node["depth"]) for node in far["nodes"]] == [
        ("Ana", 0),
        ("Ben", 1),
        (odd, 2),
    ]
    assert far["mermaid"].count('"') == 6
    assert "<" not in far["mermaid"]
    assert attempt(brain, "brain_relationship_map", person_name="Zed")["code"] == "not_found"


@pytest.mark.parametrize(("name", "other"), [("김민수", "Minsu Kim"), ("Minsu Kim", "김민수")])
def test_two_records_can_be_merged_after_one_got_the_others_name_as_an_alias(brain, name, other):
    meet(brain, "김민수", "Minsu Kim")
    brain.people.update("김민수", aliases=["Minsu Kim"])
    merged = brain.people.update(name, merge_with=other)
    assert (merged.names, brain.people.all()) == ((name, other), [merged])


def test_an_id_tells_apart_two_who_have_one_name(vault, brain):
    meet(brain, "Ana", "Anna")
    first, second = brain.people.find("Ana"), brain.people.find("Anna")
    edit_note(vault, second.vault_path, "name: Anna", "name: Ana")
    brain.sync()
    assert first.id in attempt(brain, "brain_update_person", name="Ana", role="CTO")["error"]
    assert brain.people.update(first.id, merge_with=second.id).names == ("Ana", "Anna")


def test_a_blank_clears_a_role_only_on_its_own(brain):
    brain.people.update("Ana", role="CTO")
    assert call(brain, "brain_update_person", name="Ana", role="", notes="Tea")["role"] == "CTO"
    assert call(brain, "brain_update_person", name="Ana", role="")["role"] is None


def test_a_crowded_map_keeps_the_strongest_ties_and_everyone_connected(brain):
    crowd = [f"Guest {letter}{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    meet(brain, "Ana", *crowd)
    meet(brain, "Ana", crowd[-1])
    found = brain.relationship_map("Ana", depth=2)
    assert (len(found.nodes), len(found.edges), found.omitted) == (25, 60, 2 + 25 * 12 - 60)
    assert (found.edges[0].target, found.edges[0].weight) == (crowd[-1], 2)
    assert sum(edge.source == "Ana" for edge in found.edges) == 24


def test_a_remark_after_a_name_makes_a_new_person_only_if_it_does_not_fit(brain):
    brain.people.update("Ana Lopez", role="CTO", company="Acme")
    names = ["Ana Lopez (CTO, Acme)", "Ana Lopez (Beta)", "Ben Ito (Beta)", "Ben Ito"]
    assert meet(brain, *names)["participants"] == ["Ana Lopez", *names[1:3]]


def test_a_task_for_two_is_listed_for_each_and_makes_no_third_person(brain):
    meet(brain, "Ana", "Ben", action_items=[{"task": "Call", "assignee": "Ana and Ben"}])
    assert [brain.commitments.check(person=p.name).total for p in brain.people.all()] == [1, 1]
