import pytest

from brain_graph.errors import InvalidInputError
from tests.support.harness import attempt, call


def log(brain, title, decision, **more):
    arguments = {"title": title, "decision": decision, "reasoning": "Because", **more}
    return call(brain, "brain_log_decision", **arguments)["decision_id"]


def history(brain, **filters):
    return [row["decision"] for row in call(brain, "brain_decision_history", **filters)["results"]]


@pytest.fixture
def launch(brain):
    may = log(brain, "Launch date", "Launch on 1 May", date="2026-01-10")
    return may, log(brain, "Schedule change", "Moved to 1 June", date="2026-02-10", supersedes=may)


def test_superseding_keeps_both_and_links_their_notes(vault, brain, launch):
    may, june = map(brain.decisions.get, launch)
    assert (may.status, may.superseded_by, june.supersedes) == ("reversed", june.id, may.id)
    assert "status: reversed" in (vault / may.vault_path).read_text()
    assert june.vault_path[:-3] in (vault / may.vault_path).read_text()
    assert may.vault_path[:-3] in (vault / june.vault_path).read_text()


def test_the_successor_comes_first_even_when_only_the_old_words_match(brain, launch):
    hits = call(brain, "brain_search", query="When is the launch?")["results"]
    assert [(hit["id"], hit.get("superseded_by")) for hit in hits] == [(launch[1], None), launch]
    assert history(brain, query="launch") == ["Moved to 1 June", "Launch on 1 May"]


@pytest.mark.parametrize("way", ["status", "supersedes", "unrelated_to"])
def test_superseding_can_be_undone(vault, brain, launch, way):
    may, june = launch
    target, value = {
        "status": (may, "Decided"),
        "supersedes": (june, "none"),
        "unrelated_to": (june, may),
    }[way]
    call(brain, "brain_update_decision", decision_id=target, **{way: value})
    old, new = map(brain.decisions.get, launch)
    assert (old.status, old.superseded_by, new.supersedes) == ("decided", None, None)
    assert (
        "supersede"
        not in (vault / old.vault_path).read_text() + (vault / new.vault_path).read_text()
    )
    assert brain.search("launch")[0].superseded_by is None


@pytest.mark.parametrize(
    ("day", "in_force"),
    [
        ("2026-01-09", []),
        ("2026-01-10", ["Launch on 1 May"]),
        ("2026-02-09", ["Launch on 1 May"]),
        ("2026-02-10", ["Moved to 1 June"]),
        ("1 March", ["Moved to 1 June"]),
    ],
)
def test_what_was_in_force_on_a_day(brain, launch, day, in_force):
    assert history(brain, as_of=day) == in_force


def test_the_later_dated_decision_is_current_whichever_is_logged_first(brain):
    june = log(brain, "Host", "Use Fly", date="2025-06-01")
    january = log(brain, "Host", "Use Heroku", date="2025-01-01", supersedes=june)
    assert history(brain) == ["Use Fly", "Use Heroku"]
    assert history(brain, as_of="today") == ["Use Fly"]
    with pytest.raises(InvalidInputError, match="dated before"):
        brain.decisions.update(january, supersedes=june)


def test_no_decision_supersedes_itself_or_its_successor(brain):
    first = log(brain, "A", "One")
    second = log(brain, "A", "Two", supersedes=first)
    for other in (first, second):
        assert not attempt(brain, "brain_update_decision", decision_id=first, supersedes=other)[
            "success"
        ]
    assert history(brain, as_of="today") == ["Two"]


def test_an_unknown_id_stores_nothing(brain):
    result = attempt(
        brain, "brain_log_decision", title="A", decision="B", reasoning="", supersedes="nope"
    )
    assert (result["code"], history(brain)) == ("not_found", [])


def test_outcomes_are_dated_kept_in_order_and_searchable(vault, brain, clock):
    decision_id = log(brain, "Price", "Charge 49 USD")
    for outcome, assessment in (
        ("Conversion halved", "Negative"),
        ("Revenue held", None),
        ("Revenue held", None),
    ):
        result = call(
            brain,
            "brain_update_decision",
            decision_id=decision_id,
            outcome=outcome,
            assessment=assessment,
        )
    assert [(o["date"], o["assessment"]) for o in result["outcomes"]] == [
        ("2026-03-02", "negative"),
        ("2026-03-02", "neutral"),
    ]
    assert (
        "- 2026-03-02 (negative): Conversion halved\n- 2026"
        in (vault / result["vault_path"]).read_text()
    )
    assert [hit.id for hit in brain.search("conversion")] == [decision_id]


def test_history_ranks_and_filters(brain):
    log(
        brain,
        "Pricing",
        "Raise pricing for the starter plan",
        participants=["Ana Lopez"],
        date="2026-01-05",
    )
    log(
        brain,
        "Hiring",
        "Hire once pricing is settled and the round has closed",
        participants=["김민수"],
    )
    log(brain, "요금제", "요금제 가격을 내린다", participants=["김민수"], date="2026-02-05")
    assert [text[:5] for text in history(brain, query="What did we decide about pricing?")] == [
        "Raise",
        "Hire ",
    ]
    assert history(brain, topic="starter pricing") == ["Raise pricing for the starter plan"]
    assert history(brain, topic="가격은") == ["요금제 가격을 내린다"]
    assert history(brain, person="김민수님", until="2026-02-28") == ["요금제 가격을 내린다"]
    assert history(brain, person="ana", since="2026-01-06") == history(brain, query="zebra") == []
    assert call(brain, "brain_decision_history", limit=1)["total"] == 3


def test_a_retry_is_one_decision(brain):
    assert log(brain, "A", "One") == log(brain, "A", "One")
    assert brain.recall().total == 1


def test_a_blank_that_a_model_fills_in_undoes_no_superseding(brain):
    old = brain.decisions.log("Launch", "In May").record
    new = brain.decisions.log("Launch", "In June", supersedes=old.id).record
    call(brain, "brain_update_decision", decision_id=new.id, outcome="On time", supersedes="")
    assert brain.decisions.get(old.id).superseded_by == new.id


def test_a_decision_reversed_by_hand_ends_when_its_successor_began(brain):
    old = brain.decisions.log("Launch", "In May", date="2026-01-05").record
    brain.decisions.update(old.id, status="reversed")
    new = brain.decisions.log("Launch", "In June", supersedes=old.id, date="2026-02-01").record
    assert brain.decisions.history(as_of="2026-02-10").results == [new]
    (warning,) = brain.decisions.log("Launch", "In July", supersedes=old.id).warnings
    assert new.id in warning


def test_what_is_in_force_is_found_by_the_words_of_what_it_replaced(brain):
    old = brain.decisions.log("Hosting", "Host on Heroku", date="2026-01-05").record
    new = brain.decisions.log("Move", "Use Fly.io", supersedes=old.id, date="2026-02-05").record
    for about in ({"query": "hosting"}, {"topic": "hosting"}):
        assert brain.decisions.history(**about, as_of="2026-03-01").results == [new]
        assert [d.id for d in brain.decisions.history(**about, as_of="2026-01-20").results] == [
            old.id
        ]


def test_a_question_without_a_subject_gives_the_newest(brain):
    brain.decisions.log("Hosting", "Host on Heroku")
    assert brain.decisions.history("What did we decide?").total == 1
    assert brain.decisions.history("What did we decide about herons?").total == 0
    assert brain.decisions.history("2031").total == 0
