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


def test_a_killed_plan_and_its_rollback_are_reviewed_as_the_record_has_them(brain, clock):
    plan = tried(brain, "Offer a free plan", "2,000 signups", "positive", **CAREFUL)
    clock.advance(days=30)
    reasons = {**CAREFUL, "reasoning": "Free users swamped support"}
    killed = tried(
        brain, "Kill the free plan", "Sales doubled", "positive", supersedes=plan, **reasons
    )
    first, second = brain.review(plan), brain.review(killed)
    assert (first["verdict"], first["result"]) == ("reverse", "mixed")
    assert (second["verdict"], second["quality"], second["lessons"]) == ("keep", "sound", [])
    assert not any(word in first["luck"] + second["luck"] for word in ("earned", "luck", "warn"))


def test_what_was_said_since_is_quoted_and_decides_nothing(brain):
    brain.meetings.log("Before", [], "The podcast ads worked well.", date="2026-01-02")
    decision = tried(brain, "Run podcast ads", "Great", "positive", date="2026-01-10")
    later = brain.meetings.log("After", [], "The podcast ads were a waste.", date="2026-02-10")
    result = brain.review(decision, include_outcomes=False)
    assert result["verdict"] == "too_early"
    assert [a["source"] for a in result["actual"]] == [later.record.id]


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("the pricing decision last month", "Raise the starter price"),
        ("the latest pricing decision", "Raise the starter price"),
        ("team price", "Lower the team price"),
        ("the Q3 budget", "Set the Q3 budget at 40k"),
        ("지난달 채용 결정", "디자이너를 채용한다"),
        ("the pricing decision", "invalid_input"),
        ("the pricing decision last week", "not_found"),
        ("the office in Brazil", "not_found"),
    ],
)
def test_words_name_a_decision_unless_they_fit_several_or_none(brain, words, meant):
    tried(brain, "Lower the team price", date="2025-11-03")
    tried(brain, "Set the Q3 budget at 40k", date="2025-05-03")
    tried(brain, "Raise the starter price", date="2026-02-10")
    tried(brain, "디자이너를 채용한다", date="2026-02-11")
    result = attempt(brain, "brain_review_decision", decision_id=words)
    assert result.get("title", result.get("code")) == meant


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


def test_words_mean_the_decision_whose_title_has_them_and_its_memo_says_how_it_went(brain, vault):
    first = brain.decisions.log("List on Zoomeats", "The full menu", date="2025-01-05").record
    brain.decisions.update(first.id, outcome="Lost money on each order", assessment="negative")
    brain.decisions.log("Pickup only", "Leave Zoomeats", supersedes=first.id)
    review = brain.review("the Zoomeats thing")
    assert review["decision_id"] == first.id
    assert "Already reversed. It went badly." in (vault / review["vault_path"]).read_text()
