import pytest

from tests.debate.helpers import calls_to, tried
from tests.support.harness import attempt, call
from tests.support.models import by_prompt, scripted

CAREFUL = {"reasoning": "Costs rose", "alternatives": ["Wait"], "expected_outcome": "More revenue"}


@pytest.mark.parametrize(
    ("assessments", "verdict"),
    [
        ([], "too_early"),
        (["positive"], "keep"),
        (["negative"], "reverse"),
        (["positive", "negative"], "revise"),
    ],
)
def test_the_verdict_follows_the_outcomes_and_the_quality_does_not(
    brain, vault, assessments, verdict
):
    decision = tried(brain, "Raise the starter price", **CAREFUL)
    for assessment in assessments:
        brain.decisions.update(decision, outcome=f"A {assessment} quarter", assessment=assessment)
    result = call(brain, "brain_review_decision", decision_id=decision)
    assert (result["verdict"], result["quality"], result["expected"]) == (
        verdict,
        "sound",
        "More revenue",
    )
    assert [a["quote"] for a in result["actual"]] == [f"A {each} quarter" for each in assessments]
    note = (vault / brain.decisions.get(decision).vault_path).read_text()
    assert f"[[{result['vault_path'].removesuffix('.md')}|" in note


def test_success_against_a_warning_is_luck(brain, clock):
    warning = tried(brain, "Raise the team price", "Churn doubled", "negative")
    clock.advance(days=30)
    decision = tried(brain, "Raise the starter price", "Revenue grew", "positive")
    result = brain.review(decision)
    assert (result["verdict"], result["quality"]) == ("keep", "unsound")
    assert [a["source"] for a in result["known_then"]] == [warning]
    assert "luck" in result["luck"]


def test_only_what_is_dated_since_counts_as_a_result(brain):
    brain.meetings.log("Before", [], "The podcast ads worked well.", date="2026-01-02")
    decision = tried(brain, "Run podcast ads", "Great", "positive", date="2026-01-10")
    assert brain.review(decision, include_outcomes=False)["verdict"] == "too_early"
    later = brain.meetings.log(
        "After", [], "The podcast ads were a waste.", date="2026-02-10"
    ).record
    result = brain.review(decision, include_outcomes=False)
    assert (result["verdict"], [a["source"] for a in result["actual"]]) == ("reverse", [later.id])


def test_a_replaced_decision_names_its_successor(brain):
    old = tried(brain, "Host on Heroku", date="2026-01-10")
    new = tried(brain, "Use Fly.io", reasoning="The bill tripled", supersedes=old)
    result = brain.review(old)
    assert (result["verdict"], result["actual"][0]["source"]) == ("reverse", new)


def test_a_model_judges_the_process_blind_and_cannot_invent_a_result(open_brain):
    invented = {"result": "good", "actual": [{"point": "It went well", "quote": "Revenue soared"}]}
    model = scripted(by_prompt({"review-quality": {"quality": "Thin"}, "review-results": invented}))
    brain = open_brain(model=model)
    result = brain.review(tried(brain, "Raise the starter price", "Churn doubled", "negative"))
    assert "Churn" not in calls_to(model, "review-quality")[0].text
    assert (result["verdict"], result["quality"], result["mode"]) == ("reverse", "thin", "mixed")


def test_an_unknown_decision_is_not_found(brain):
    assert attempt(brain, "brain_review_decision", decision_id="dec-0")["code"] == "not_found"


def test_a_model_cannot_overlook_an_outcome_or_imagine_a_warning(open_brain):
    unknown = {"result": "unknown", "actual": []}
    replies = {"review-quality": {"quality": "unsound"}, "review-results": unknown}
    brain = open_brain(model=scripted(by_prompt(replies)))
    result = brain.review(tried(brain, "Raise the starter price", "Churn doubled", "negative"))
    assert (result["verdict"], result["quality"]) == ("reverse", "thin")


def test_a_thread_whose_id_is_zero_is_a_thread(brain):
    decision = tried(brain, "Raise the starter price", "Churn doubled", "negative")
    brain.graph("review").invoke({"decision_id": decision}, {"configurable": {"thread_id": 0}})
    assert "0" in [event.session_id for event in brain.recall().events]
