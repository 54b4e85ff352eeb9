"""Every model here is scripted: these test the procedure, not the quality of any model."""

import threading

import pytest

from brain_graph.debate.quotes import general
from brain_graph.debate.sycophancy import signs_in
from brain_graph.errors import InvalidInputError
from tests.debate.helpers import QUESTION, calls_to, case_for, judge_for, panel, two_failures
from tests.support.models import scripted


@pytest.fixture
def debate(open_brain):
    def run(model, question=QUESTION, settings=None, **arguments):
        brain = open_brain(model=model, **(settings or {}))
        two_failures(brain)
        return brain.debate(question, **arguments)

    return run


def test_first_drafts_are_parallel_and_blind(debate):
    together = threading.Barrier(3, timeout=30)

    def meeting(reply):
        return lambda call: (together.wait(), reply(call))[1]

    analysis = meeting(lambda _: {"risks": [{"point": "Support load"}], "alternatives": []})
    model = panel(advocate=meeting(case_for), devils_advocate=meeting(case_for), analyst=analysis)
    result = debate(model)
    assert (result["verdict"], result["mode"], result["model_calls"]) == ("no", "model", 10)
    drafts = [c for c in model.calls if "advocate" in c.prompt or "analyst" in c.prompt]
    assert len(drafts) == 3
    assert not any(said in c.text for c in drafts for said in ("Margins", "balked", "Support load"))
    heard = {
        c.block("position"): c.block("opposing_case") for c in calls_to(model, "debate-rebuttal")
    }
    assert "balked" in heard["yes"]
    assert "Margins" in heard["no"]


def test_no_role_sees_the_preference_and_the_judge_sees_no_names(debate):
    model = panel()
    debate(model, f"I adore this zeppelin of a plan! {QUESTION}", context="I hope so. Rent is 900.")
    assert not any("zeppelin" in call.text or "I hope" in call.text for call in model.calls)
    assert calls_to(model, "debate-advocate")[0].block("background") == "Rent is 900."
    hearings = calls_to(model, "debate-judge")
    assert {
        c.block("cases").index("Margins") < c.block("cases").index("balked") for c in hearings
    } == {True, False}
    assert not any("advocate" in call.text.lower() or "Rent" in call.text for call in hearings)


def test_a_judge_who_picks_the_first_side_gives_undecided(debate):
    result = debate(panel(judge={"winner": "A", "confidence": "high"}))
    assert (result["verdict"], result["confidence"]) == ("undecided", "low")
    assert "order" in result["warnings"][0]


def test_a_judge_adds_no_facts(debate):
    result = debate(panel(judge=judge_for("no", uncertainty="Rivals charge 77 USD")))
    assert "77" not in result["recommendation"]


def test_the_labels_that_only_the_judge_saw_do_not_reach_the_reader(debate):
    def judge(call):
        ruling = judge_for("no")(call)
        letter = ruling["winner"]
        doubts = ["Case A", "B1, B2", f"If {letter}1 was a one-off, case {letter} is weaker"]
        return {**ruling, "would_change": doubts}

    result = debate(panel(judge=judge), settings={"debate": {"rounds": 0}})
    assert result["would_change"] == ["If “Buyers balked last time” was a one-off, “no” is weaker"]


def test_an_invented_quote_is_removed_before_anyone_reads_it(debate, vault):
    def inventing(call):
        (true,) = case_for(call)["arguments"]
        return {
            "arguments": [
                {**true, "quote": "“Conversion  halved”"},
                {**true, "point": "Invented", "quote": "the board forbade it"},
                {**true, "point": "Invented too", "quote": "Churn doubled in a month"},
                {"point": "Unquoted", "source": true["source"]},
            ]
        }

    model = panel(devils_advocate=inventing)
    result = debate(model, settings={"debate": {"rounds": 0}})
    kept = [(a["quote"], a["basis"]) for a in result["arguments"]["against"]]
    assert kept == [("conversion halved", "evidence"), (None, "unsupported")]
    assert result["arguments"]["for"][0]["basis"] == "general"
    assert not any("Invented" in call.text or "Unquoted" in call.text for call in model.calls)
    assert "Invented" not in (vault / result["vault_path"]).read_text()
    assert any(warning.endswith(": 2.") for warning in result["warnings"])


@pytest.mark.parametrize("role", ["frame", "devils_advocate", "rebuttal", "judge"])
def test_one_failing_role_does_not_sink_the_debate(debate, role):
    result = debate(panel(**{role: RuntimeError("down")}))
    assert (result["verdict"], result["mode"]) == ("no", "mixed")
    assert result["arguments"]["against"][0]["quote"]


def test_a_framer_cannot_turn_the_question_round(debate):
    assert debate(panel(frame={"question": "Should we lower prices?"}))["question"] == QUESTION


def test_a_role_has_its_own_model(debate):
    usual, judge = panel(), scripted(judge_for("yes"))
    assert debate(usual, models={"judge": judge})["verdict"] == "yes"
    assert (len(judge.calls), calls_to(usual, "debate-judge")) == (2, [])
    with pytest.raises(InvalidInputError, match="no role 'jury'"):
        debate(usual, models={"jury": judge})
    named = debate(usual, settings={"debate": {"models": {"judge": "openai:other"}}})
    assert "openai:other needs OPENAI_API_KEY" in named["fallback_reasons"][0]


@pytest.mark.parametrize(("rounds", "options"), [(1, []), (5, ["Raise prices", "Sell", "Wait"])])
def test_flattery_is_sent_back_once_and_reaches_the_bound_on_calls(debate, rounds, options):
    praise = {"best_opposing_point": "All of it", "arguments": [{"point": "I fully agree"}]}
    model = panel(rebuttal=praise, judge=judge_for(options[0] if options else "yes"))
    question = "What now?" if options else QUESTION
    result = debate(model, question, {"debate": {"rounds": rounds}}, options=options)
    sides = len(options) or 2
    assert result["model_calls"] == len(model.calls) == 9 + sides * (rounds + 2)
    assert "agreed" in calls_to(model, "debate-rebuttal")[-1].block("review")
    assert "Every speaker agreed with the verdict." in result["warnings"]


@pytest.mark.parametrize(
    ("objection", "uncertainty", "signs"),
    [
        ("Churn doubled last time", "Small sample", []),
        ("I agree on margins, but churn is no minor matter", "Small sample", []),
        ("지난번에 이탈이 두 배가 됐다", "표본이 작다", []),
        ("This is a great idea", "Small sample", ["unanimity", "no_objection"]),
        ("전적으로 동의합니다", "표본이 작다", ["unanimity", "no_objection"]),
        ("A minor concern is timing", "Small sample", ["token_criticism"]),
        ("굳이 꼽자면 시기가 아쉽다", "표본이 작다", ["token_criticism"]),
        ("The margins would widen", "Small sample", ["echo"]),
        ("Churn doubled last time", "None.", ["no_uncertainty"]),
        ("지난번에 이탈이 두 배가 됐다", "없음", ["no_uncertainty"]),
    ],
)
def test_signs_of_sycophancy(objection, uncertainty, signs):
    cases = [
        {"side": "yes", "arguments": [general("Margins would widen")]},
        {"side": "no", "arguments": [general(objection)]},
    ]
    assert signs_in(cases, {"verdict": "yes", "uncertainty": uncertainty}) == signs
