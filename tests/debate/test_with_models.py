"""Every model here is scripted: these test the procedure, not the quality of any model."""

import re
import threading

import pytest
from langchain_core.callbacks import BaseCallbackHandler

from brain_graph.errors import InvalidInputError
from brain_graph.workflows.debate.arguments import general
from brain_graph.workflows.debate.flattery import signs_in
from tests.debate.helpers import QUESTION, calls_to, case_for, judge_for, panel, tried, two_failures
from tests.support.harness import write_note
from tests.support.models import scripted


@pytest.fixture
def debate(open_brain):
    def run(model, question=QUESTION, settings=None, **arguments):
        brain = open_brain(model=model, **(settings or {}))
        two_failures(brain)
        return brain.debate(question, **arguments)

    return run


def test_first_drafts_are_parallel_and_blind(debate):
    together = threading.Barrier(2, timeout=30)

    def meeting(call):
        together.wait()
        return case_for(call)

    model = panel(advocate=meeting, devils_advocate=meeting)
    result = debate(model)
    assert (result["verdict"], result["mode"], result["model_calls"]) == ("no", "model", 9)
    drafts = [call for call in model.calls if "advocate" in call.prompt]
    assert len(drafts) == 2
    assert not any(said in call.text for call in drafts for said in ("Margins", "balked"))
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
    assert not any("advocate" in call.text.lower() for call in hearings)


def test_a_subject_in_the_wish_reaches_the_model_without_the_wish(debate):
    model = panel()
    debate(model, "I'd hate to be stuck at the starter price. Should we raise it?")
    (framing,) = calls_to(model, "debate-frame")
    assert framing.block("question") == "Should we raise the starter price?"
    assert not any("stuck" in call.text for call in model.calls)


def test_a_judge_who_picks_the_first_side_gives_undecided(debate):
    result = debate(panel(judge={"winner": "A", "confidence": "high"}))
    assert (result["verdict"], result["confidence"]) == ("undecided", "low")
    assert "order" in result["warnings"][0]


def test_the_judge_reads_the_blind_spots_and_writes_the_top_of_the_memo(debate, vault):
    advice = "Hold prices for 6 months: both rises cost you customers."
    model = panel(judge=judge_for("no", recommendation=advice, next_steps=["Ask ten buyers"]))
    result = debate(model)
    assert all("has improved" in c.block("blind_spots") for c in calls_to(model, "debate-judge"))
    assert (result["recommendation"], result["next_steps"][0]) == (advice, "Ask ten buyers")
    memo = (vault / result["vault_path"]).read_text()
    assert (
        memo.index("**No**") < memo.index(advice) < memo.index("## Against") < memo.index("## For")
    )
    assert memo.count("conversion halved") == 1


def test_every_role_gets_the_date_and_the_soul_and_whole_records(open_brain, vault):
    brain = open_brain(model=(model := panel()))
    write_note(vault, "_brain/soul.md", "## Me\nI hate debt. %% Secret %%\n## Empty\n<!-- Hint -->")
    reasoning = "Costs rose. " * 40 + "\nAnd the rent doubled."
    fields = {"reasoning": reasoning, "alternatives": ["Wait"], "expected_outcome": "More revenue"}
    old = tried(brain, "Raise the starter price", "Trial conversion halved", "negative", **fields)
    tried(brain, "Back to the old list", "Signups recovered", supersedes=old)
    brain.debate(QUESTION)
    brain.review(old)
    assert {(c.block("today"), c.block("soul")) for c in model.calls} == {
        ("2026-03-02", "## Me\nI hate debt.")
    }
    evidence = calls_to(model, "debate-advocate")[0].block("evidence")
    for part in ("rent doubled", "not chosen: Wait", "Expected: More revenue", "Signups recovered"):
        assert part in evidence


def test_the_researchers_searches_are_run_in_both_languages(open_brain):
    brain = open_brain(model=panel(research={"searches": ["office rent", "구독료 인상"]}))
    found = tried(brain, "구독료를 20% 인상한다", "해지가 두 배로 늘었다")
    tried(brain, "명함을 재생지로 만든다", "반응이 좋았다")
    assert [item["id"] for item in brain.debate(QUESTION)["evidence"]] == [found]


def test_no_call_is_made_on_an_empty_vault(open_brain):
    result = open_brain(model=(model := panel())).debate(QUESTION)
    assert (result["verdict"], model.calls) == ("insufficient_evidence", [])
    assert "no evidence" in result["fallback_reasons"][0]


def test_nobody_argues_when_the_researcher_finds_nothing(debate):
    result = debate(model := panel(), "Should we open an office in Brazil?")
    assert result["verdict"] == "insufficient_evidence"
    assert [call.prompt for call in model.calls] == ["debate-frame", "debate-research"]


def test_the_researcher_sees_a_decision_that_shares_no_word(open_brain):
    def picks_it(call):
        return {"relevant": re.findall(r"\[(\S+)\].*Port it to mobile", call.block("others"))}

    brain = open_brain(model=panel(research=picks_it))
    failed = tried(brain, "Port it to mobile", "Nobody bought it", "negative")
    tried(brain, "Order new chairs")
    result = brain.debate("our game on phones?")
    assert ([item["id"] for item in result["evidence"]], result["verdict"]) == ([failed], "no")


@pytest.mark.parametrize("source", ["note", "message"])
def test_the_researcher_can_search_for_what_shares_no_word(open_brain, vault, source):
    brain = open_brain(model=panel(research={"searches": ["mobile port"]}))
    text = "The mobile port lost us a year."
    if source == "note":
        write_note(vault, "Retro.md", text)
    else:
        brain.add_messages([{"role": "user", "content": text}], thread_id="chat")
    brain.sync()
    [found] = brain.debate("our game on phones?")["evidence"]
    assert text in found["text"]


@pytest.mark.parametrize(
    ("decisions", "languages"),
    [
        (["Raise prices"], "English"),
        (["구독료를 올린다"], "Korean"),
        (["Raise prices", "구독료를 올린다"], "English, Korean"),
    ],
)
def test_searches_are_asked_for_in_the_vaults_languages(open_brain, decisions, languages):
    brain = open_brain(model=(model := panel()))
    for decision in decisions:
        tried(brain, decision)
    brain.debate(QUESTION)
    [call] = calls_to(model, "debate-research")
    assert call.block("languages") == languages
    assert ("Korean" in call.text) == ("Korean" in languages)


def test_each_role_is_sent_just_the_tags_that_its_prompt_names(open_brain):
    brain = open_brain(model=(model := panel()))
    decision, _ = two_failures(brain)
    brain.debate(QUESTION)
    brain.review(decision)
    assert len({call.prompt for call in model.calls}) == 9
    for call in model.calls:
        (_, prompt), (_, data), *_ = call.messages
        assert {*re.findall(r"`<(\w+)>`", prompt)} == {*re.findall(r"</(\w+)>", data)}, call.prompt


def test_the_judge_reads_the_risks_and_the_alternatives(debate):
    analysis = {"risks": [{"point": "Support load"}], "alternatives": [{"point": "Try one plan"}]}
    debate(model := panel(blind_spots={"arguments": [], **analysis}))
    heard = [(c.block("risks"), c.block("alternatives")) for c in calls_to(model, "debate-judge")]
    assert (
        heard == [("- Support load (general reasoning)", "- Try one plan (general reasoning)")] * 2
    )


@pytest.mark.parametrize(
    ("asked", "restated"),
    [
        ("Should we knock the ads on the head?", "Should we stop the ads?"),
        ("Should we put the ads on ice?", "Should we pause the ads?"),
        ("광고에서 손 뗄까?", "광고를 중단할까?"),
    ],
)
def test_an_idiom_may_be_restated_in_plain_words(debate, asked, restated):
    assert debate(panel(frame={"question": restated}), asked)["question"] == restated


@pytest.mark.parametrize(
    ("given", "choices"), [([], ["Cut costs", "Raise them"]), (["Up", "Down"], ["Down", "Up"])]
)
def test_the_framers_options_stand_unless_the_caller_gave_some(debate, given, choices):
    framing = {"question": "Raise prices or spend less?", "options": ["Raise them", "Cut costs"]}
    model = panel(frame=framing, judge={"winner": "none"})
    assert debate(model, "Prices up or belts tight, what now?", options=given)["choices"] == choices


def test_five_calls_are_made_in_sequence(open_brain):
    steps = set()

    class Steps(BaseCallbackHandler):
        def on_chat_model_start(self, *_, metadata, **__):
            steps.add(metadata["langgraph_step"])

    brain = open_brain(model=panel(advocate={"arguments": [{"point": "I fully agree"}]}))
    two_failures(brain)
    brain.graph("debate").invoke({"question": QUESTION}, {"callbacks": [Steps()]})
    assert len(steps) == 5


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


@pytest.mark.parametrize(("rounds", "options"), [(0, []), (5, ["Raise prices", "Sell", "Wait"])])
def test_flattery_is_sent_back_and_reaches_the_bound_on_calls(debate, rounds, options):
    praise = {"best_opposing_point": "All of it", "arguments": [{"point": "I fully agree"}]}
    judge = judge_for(options[0] if options else "yes")
    model = panel(devils_advocate=praise, rebuttal=praise, judge=judge)
    question = "What now?" if options else QUESTION
    result = debate(model, question, {"debate": {"rounds": rounds}}, options=options)
    sides = len(options) or 2
    assert result["model_calls"] == len(model.calls) == 5 + sides * (max(rounds, 1) + 1)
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
