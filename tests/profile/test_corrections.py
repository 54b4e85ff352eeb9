"""A correction always takes, and a forgotten fact leaves nothing in its place."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent

from tests.consolidation.helpers import faithful_model, finding, shown
from tests.support.harness import call, edit_note, eventually, fact_texts, run_cli
from tests.support.models import scripted
from tests.ui.test_serving import client_of

NOTE = "_brain/memory/facts.md"
SIGNS = [("O+", "O-"), ("$500", "€500"), ("C", "C++"), ("-5", "5"), ("1.5", "15"), ("O+형", "O-형")]
BY_HAND = {"automatic": False}


def tell(brain, text, thread="t", **options):
    return brain.add_messages([("user", text)], thread_id=thread, **options)[0]


def line_with(vault, words):
    return re.search(rf"^.*{words}.*\n", (vault / NOTE).read_text(), re.MULTILINE)[0]


def replying(*replies):
    replies = iter(replies)
    return faithful_model(lambda call: next(replies, []))


@pytest.mark.parametrize(("old", "new"), SIGNS)
def test_a_sign_makes_another_fact(brain, vault, old, new):
    key = brain.write("fact", f"The value is {old}.")
    assert brain.write("fact", f"the value is {old}") == key
    assert brain.write("fact", f"The value is {new}.", replaces=key) != key
    assert fact_texts(brain) == [f"The value is {new}."]
    edit_note(vault, NOTE, f"is {new}.", f"is {old}.")
    assert fact_texts(brain) == [f"The value is {old}."]


def test_the_page_corrects_a_sign_and_a_second_tab_wins(brain):
    old, client = brain.write("fact", "Blood type O+"), client_of(brain)

    def correct(text):
        return client.post(f"/correct?id={old}&token=key", data={"f.text": text}).text

    assert "Nothing was changed" in correct("Blood type O+")
    assert "Corrected" in correct("Blood type O-")
    assert "Corrected" in correct("Blood type A-")
    assert fact_texts(brain) == ["Blood type A-"]


def test_a_message_id_that_two_threads_use_names_the_fact_of_the_one_shown(brain):
    for thread, text in (("a", "I live in Lisbon"), ("b", "I play the oboe")):
        brain.add_messages([{"role": "user", "content": text, "id": "1"}], thread_id=thread)
    [hit] = call(brain, "brain_search", query="Lisbon")["results"]
    brain.write("fact", "The user moved to Berlin", replaces=hit["id"])
    assert set(fact_texts(brain)) == {"The user moved to Berlin", "I play the oboe"}


def test_a_correction_of_spelling_alone_takes(brain, vault):
    key = brain.write("fact", "The user's name is Mcdonald")
    assert brain.write("fact", "The user's name is McDonald", replaces=key) == key
    assert fact_texts(brain) == ["The user's name is McDonald"]
    edit_note(vault, NOTE, "McDonald", "MCDONALD")
    assert fact_texts(brain) == ["The user's name is MCDONALD"]


def test_a_message_is_not_marked_for_a_fact_with_another_sign(brain, clock):
    tell(brain, "My blood type is O+", "a")
    old = brain.write("fact", "The user's blood type is O+", thread_id="a")
    clock.advance(hours=1)
    tell(brain, "My blood type is O-", "b")
    brain.write("fact", "The user's blood type is O-", replaces=old, thread_id="b")
    assert fact_texts(brain) == ["The user's blood type is O-"]
    lines = brain.heartbeat("What is my blood type?", thread_id="c").splitlines()
    assert all("superseded" in line for line in lines if "O+" in line)
    assert [line for line in lines if "O-" in line and "superseded" not in line]


@pytest.mark.parametrize(
    "way", ["corrected", "forgotten", "agent's corrected", "agent's forgotten"]
)
def test_what_was_said_twice_ends_everywhere_and_may_be_said_again(open_either, way):
    brain = open_either()
    tell(brain, "I'm a strict vegetarian", "a")
    tell(brain, "I am a strict vegetarian. I play the oboe.", "b")
    tell(brain, "i'm a strict vegetarian!", "c")
    if "agent" in way:
        brain.write("fact", "The user is a strict vegetarian", thread_id="a")
    [key] = [fact.id for fact in brain.facts.all() if "vegetarian" in fact.text]
    if "corrected" in way:
        brain.write("fact", "The user eats fish", replaces=key)
    else:
        brain.forget(key)
    assert set(fact_texts(brain)) - {"The user eats fish"} == {"I play the oboe."}
    lines = brain.heartbeat("Am I a strict vegetarian?", thread_id="d").splitlines()
    assert all(
        "corrected" in way and "superseded" in line for line in lines if "vegetarian" in line
    )
    tell(brain, "I'm a strict vegetarian", "e")
    assert "I'm a strict vegetarian" in fact_texts(brain)


def test_a_deleted_line_ends_in_every_thread_also_one_imported_later(brain, vault):
    for thread in "ab":
        tell(brain, "저는 채식주의자예요", thread)
    brain.sync()
    edit_note(vault, NOTE, line_with(vault, "채식"), "")
    assert fact_texts(brain) == []
    tell(brain, "저는 채식주의자입니다", "old", at="2025-01-01")
    assert fact_texts(brain) == []


@pytest.mark.parametrize("origin", ["quote", "agent"])
def test_of_two_corrections_the_later_holds_and_restoring_ends_it(open_either, origin):
    one, other = open_either(), open_either()
    tell(one, "I live in Lisbon") if origin == "quote" else one.write("fact", "Lives in Lisbon")
    [old] = one.facts.all()
    one.write("fact", "The user lives in Porto", replaces=old.id)
    call(other, "brain_write", type="fact", content="The user lives in Faro", replaces=old.id[-8:])
    assert fact_texts(one) == ["The user lives in Faro"]
    one.facts.restore(old.id)
    assert fact_texts(other) == [old.text]


def test_corrections_at_the_same_moment_leave_one_fact(open_either):
    brains = [open_either() for _ in range(3)]
    old = brains[0].write("fact", "The user's desk is number 0")

    def correct(number):
        brains[number % 3].write("fact", f"The user's desk is number {number}", replaces=old)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(correct, range(1, 7)))
    assert (len(fact_texts(brains[0])), len(brains[0].facts.all(True))) == (1, 7)


def test_an_edit_of_a_note_that_was_left_open_replaces_the_latest_fact(brain, vault):
    old = brain.write("fact", "The user lives in Lisbon")
    stale = (vault / NOTE).read_text()
    brain.write("fact", "The user lives in Porto", replaces=old)
    (vault / NOTE).write_text(stale.replace("Lisbon", "Faro"))
    assert fact_texts(brain) == ["The user lives in Faro"]
    line = line_with(vault, "Porto")
    edit_note(vault, NOTE, line, "")
    edit_note(vault, NOTE, "## History", f"{line}\n## History")
    assert fact_texts(brain) == ["The user lives in Porto"]


def test_the_models_update_keeps_a_detail_of_the_fact_that_it_replaces(open_brain):
    night = "The user takes 20 mg of lisinopril at night"
    brain = open_brain(model=replying([finding(night, changes="k1")]), consolidation=BY_HAND)
    brain.write("fact", "The user takes 20 mg of lisinopril in the morning")
    tell(brain, "doctor says take it at night")
    assert brain.consolidate("daily")["dropped"] == []
    assert fact_texts(brain) == [night]


@pytest.mark.parametrize("dose", [25, 40])
def test_a_finding_that_fails_a_check_goes_back_and_is_then_reported(open_brain, caplog, dose):
    first = [finding("The user takes 40 mg"), finding("The user keeps bees", "m2")]
    model = replying(first, [finding(f"The user takes {dose} mg")])
    brain = open_brain(model=model, consolidation=BY_HAND | {"quotes": False})
    brain.add_messages([("user", "I take 25 mg"), ("user", "I keep bees")], thread_id="t")
    report = brain.consolidate("daily")
    assert any("do not have the number 40" in call.text for call in model.calls)
    assert set(fact_texts(brain)) == {
        "The user keeps bees",
        *["The user takes 25 mg"] * (dose == 25),
    }
    assert ("40 mg" in str(report["dropped"])) == ("number 40" in caplog.text) == (dose == 40)


def test_the_model_does_not_bring_back_what_was_corrected_before_it_read(open_brain):
    model = replying([finding("The user lives in Lisbon")])
    brain = open_brain(model=model, consolidation=BY_HAND)
    tell(brain, "I live in Lisbon")
    brain.write("fact", "The user moved to Berlin", replaces=brain.facts.all()[0].id)
    brain.consolidate("daily")
    assert fact_texts(brain) == ["The user moved to Berlin"]


@pytest.mark.parametrize("target", ["fact", "message", "thread", "first thread"])
def test_forgetting_revives_nothing(open_either, target):
    brain = open_either()
    for thread in "ab":
        tell(brain, "I live in Lisbon", thread)
    said = tell(brain, "I moved to Berlin", "c")
    new = brain.write(
        "fact", "The user moved to Berlin", replaces="I live in Lisbon", thread_id="c"
    )
    if "thread" in target:
        brain.forget_thread("c" if target == "thread" else "b")
    else:
        brain.forget(new if target == "fact" else said)
    assert fact_texts(brain) == ["The user moved to Berlin"] * (target == "first thread")
    assert "Lisbon" not in brain.heartbeat("Do I live in Lisbon?", thread_id="d")


@pytest.mark.parametrize(
    "said",
    [
        "I have bipolar disorder. I can't eat sesame. The retreat is in Room 12.",
        "The retreat is in Room 12. I have bipolar disorder and I can't eat sesame.",
    ],
)
def test_a_forgotten_facts_message_is_not_used_in_its_place(open_either, clock, said):
    model = replying()
    brain = open_either(model=model, consolidation=BY_HAND)
    brain.add_messages([("user", said), ("assistant", "Bipolar disorder, noted.")], thread_id="t")
    brain.forget(brain.write("fact", "The user has bipolar disorder", thread_id="t"))
    assert [text for text in fact_texts(brain) if "sesame" in text] == fact_texts(brain) != []
    clock.advance(days=1)
    prompt = brain.heartbeat(
        "Which room is the retreat in, given my bipolar disorder?", thread_id="u"
    )
    assert "bipolar" not in prompt.lower()
    assert "Room 12" in prompt
    brain.consolidate("full")
    [read] = [shown(c, "messages")["m1"] for c in model.calls if c.prompt == "extraction"]
    assert "sesame" in read
    assert "bipolar" not in read


def test_a_thread_that_was_shown_the_message_loses_it_and_the_mute_is_exported(
    brain, open_brain, tmp_path
):
    tell(brain, "I have bipolar disorder")
    agent = create_agent(scripted("Noted."), middleware=[brain.middleware()])
    agent.invoke({"messages": ["Tell me about bipolar"]}, {"configurable": {"thread_id": "u"}})
    assert "I have bipolar" in str(brain.turns("u"))
    brain.forget(brain.write("fact", "The user has bipolar disorder", thread_id="t"))
    assert "I have bipolar" not in str(brain.turns("u"))
    run_cli("export", tmp_path / "all.jsonl", vault=tmp_path / "vault")
    (copy := open_brain(tmp_path / "copy")).import_file(tmp_path / "all.jsonl")
    assert len(copy.threads()) == 2
    assert fact_texts(copy) == []


def test_the_other_half_of_a_sentence_survives(brain):
    tell(brain, "I have bipolar disorder and I keep bees")
    brain.forget(brain.write("fact", "The user has bipolar disorder", thread_id="t"))
    assert fact_texts(brain) == ["I keep bees"]


def test_a_forgotten_fact_in_another_language_is_not_quoted_either(brain):
    tell(brain, "저는 땅콩 알레르기가 있어요")
    brain.forget(brain.write("fact", "The user is allergic to peanuts", thread_id="t"))
    assert fact_texts(brain) == []
    assert "땅콩" not in brain.heartbeat("땅콩 알레르기", thread_id="u")


def test_a_prompt_leaves_the_note_alone_and_closing_writes_it(brain, vault):
    brain.write("fact", "The user cycles")
    before = (vault / NOTE).read_text()
    tell(brain, "I play the oboe")
    assert "oboe" in brain.heartbeat("hello", thread_id="u")
    assert (vault / NOTE).read_text() == before
    tell(brain, "I keep bees")
    brain.close()
    assert all(word in (vault / NOTE).read_text() for word in ("oboe", "bees"))


def test_a_long_note_follows_soon_and_an_edit_meanwhile_counts(brain, vault):
    brain.write("fact", "The user cycles")
    lines = "".join(f"- Shelf {number} is full\n" for number in range(120))
    edit_note(vault, NOTE, "<!-- listed", f"{lines}<!-- listed")
    brain.write("fact", "The user plays the oboe")
    edit_note(vault, NOTE, "cycles", "rows")
    assert "rows" in brain.heartbeat("Who rows?")
    brain.write("fact", "The user keeps bees")
    eventually(lambda: "bees" in (vault / NOTE).read_text())
    assert len(fact_texts(brain)) == 123
