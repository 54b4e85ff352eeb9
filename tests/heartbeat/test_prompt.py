"""What the model is shown, through the middleware. Only the chat model is scripted."""

import re
from functools import partial

import pytest
from langchain.agents import create_agent

from tests.support.harness import call, write_note
from tests.support.internals import estimate_tokens
from tests.support.models import scripted

_HOBBIES = (
    "pottery chess rowing birdwatching calligraphy origami fencing knitting archery juggling baking"
    " astronomy gardening sailing quilting bouldering woodwork beekeeping geocaching embroidery"
    " surfing curling skating fishing painting drumming kayaking sculpting bowling weaving"
)
HOBBIES = _HOBBIES.split()


@pytest.fixture
def brain(open_brain):
    return open_brain(embeddings="local", proactive={"enabled": False})


@pytest.fixture
def chat(chat):
    return partial(chat, days=10)


@pytest.fixture
def outgrown(chat):
    """Fills the profile with more than any prompt holds."""

    def fill():
        chat(
            *(t for h in HOBBIES for t in (f"I go to a {h} club in town every other week.", "Nice"))
        )
        chat("ok", days=1)

    return fill


def blocks(brain, *turns):
    """The blocks of memory in the last request of a new thread."""
    model, messages = scripted("Here you are."), []
    agent = create_agent(model, middleware=[brain.middleware(capture=False)])
    for turn in turns:
        config = {"configurable": {"thread_id": f"asking {turns}"}}
        messages = agent.invoke({"messages": [*messages, turn]}, config)["messages"]
    return re.findall(r"<brain-memory>.*?</brain-memory>", model.calls[-1].text, re.DOTALL)


def prompt(brain, *turns):
    return "\n".join(blocks(brain, *turns))


def test_a_constraint_and_an_instruction_stay_when_the_profile_is_outgrown(brain, chat, outgrown):
    chat("need a leg day w/o squats, tore my ACL in Jan", "Try bridges.")
    chat("Always answer me in Portuguese", "Claro.")
    outgrown()
    for turn in ("Give me a HIIT workout", "What is 17 times 23?"):
        opening = blocks(brain, turn)[0]
        assert "tore my ACL" in opening
        assert "Always answer me in Portuguese" in opening
        assert not all(hobby in opening for hobby in HOBBIES)
        assert estimate_tokens(prompt(brain, turn)) <= 800


@pytest.mark.parametrize("before", [(), ("Good morning!",)])
def test_the_rest_of_an_outgrown_profile_is_chosen_by_the_turn(brain, chat, outgrown, before):
    chat("I can take or leave most cuisines but I avoid seafood.", "Noted.")
    outgrown()
    assert "avoid seafood" in prompt(brain, *before, "Which Japanese dishes should I try?")


@pytest.mark.parametrize("before", [(), ("Good morning!",)])
@pytest.mark.parametrize("is_outgrown", [False, True])
def test_a_changed_fact_comes_first_and_the_old_one_never_alone(
    brain, chat, outgrown, before, is_outgrown
):
    chat("I live in Lisbon", "Lovely.")
    chat("finally unpacked in Berlin, any good bakeries?", "Try the market.")
    if is_outgrown:
        outgrown()
    assert re.findall("Berlin|Lisbon", prompt(brain, *before, "Where do I live?"))[0] == "Berlin"


@pytest.mark.parametrize(
    ("old", "new", "order"),
    [
        ("I live in Lisbon", "sorry, Porto now", ["Porto", "Lisbon"]),
        ("나 수원 살아", "이번에 판교로 옮겼어", ["판교", "수원"]),
    ],
)
def test_a_correction_of_the_same_moment_is_first_in_the_next_thread(brain, old, new, order):
    for thread, text in (("z", old), ("a", new)):
        brain.add_messages([("user", text)], thread_id=thread)
        brain.profile()
    assert re.findall("|".join(order), prompt(brain, "hello")) == order


def test_a_fact_that_changes_elsewhere_reaches_a_thread_under_way(brain):
    old = brain.write("fact", "The user lives in Lisbon")
    agent = create_agent(model := scripted("Yes."), middleware=[brain.middleware()])
    config = {"configurable": {"thread_id": "t"}}
    messages = agent.invoke({"messages": ["hello"]}, config)["messages"]
    brain.write("fact", "The user moved to Berlin", replaces=old)
    agent.invoke({"messages": [*messages, "What is 17 times 23?"]}, config)
    assert "moved to Berlin" in model.calls[-1].messages[-1][1]
    assert f"[{old[-8:]}] no longer holds" in model.calls[-1].messages[-1][1]
    assert model.calls[-1].messages[0] == model.calls[0].messages[0]


def test_a_message_behind_a_superseded_fact_is_marked_and_its_echo_left_out(brain, clock):
    said = [("user", "I live in Lisbon"), ("assistant", "Lisbon is a lovely place to live.")]
    brain.add_messages(said, thread_id="t")
    old = brain.write("fact", "The user lives in Lisbon", thread_id="t")
    clock.advance(days=1)
    brain.write("fact", "The user moved to Berlin", replaces=old)
    shown = prompt(brain, "Where do I live?")
    assert "Berlin" in shown
    assert all("superseded by" in line for line in shown.splitlines() if "Lisbon" in line)


def test_an_assistants_invention_does_not_outrank_the_user(brain, chat):
    chat("I'm O negative", "Noted.")
    chat("Remind me of my blood type", "Your blood type is A positive.", "No, that's wrong")
    shown = prompt(brain, "What is my blood type?")
    assert "O negative" in shown
    assert "A positive" not in shown
    asked = prompt(brain, "What did you say my blood type was?")
    assert "assistant (the user said that this was wrong): Your blood type is A pos" in asked


def test_a_line_of_a_role_play_is_recalled_as_one(brain, chat):
    chat("Let's role-play a heist.", "Go on.", "I drive a Bentley.", "Smooth.")
    chat("ok")
    assert "Bentley" not in brain.profile()
    assert "(role-play, a draft or a quotation): I drive a Bentley" in prompt(
        brain, "What do I drive?"
    )


def test_an_assistants_words_rank_below_the_users_unless_they_are_asked_for(brain, chat):
    chat("The kiln needs a 32 amp socket.", "Right.")
    chat("ok", "The kiln needs a 16 amp socket.")
    assert brain.search("Which socket does the kiln need?")[0].speaker == "user"
    assert brain.search("Which socket did you say the kiln needs?")[0].speaker == "assistant"


def test_the_sentence_that_answers_is_shown_wherever_it_stands(brain, chat):
    padding = "The schedule for that part is still being argued over by the committee. " * 12
    items = ("The hall is booked.", "The band is confirmed.", "The caterer is Marchetti & Sons.")
    chat("Notes on the gala.\n" + "\n".join(f"{n}. {padding}{t}" for n, t in enumerate(items, 1)))
    chat("ok")
    assert "The caterer is Marchetti & Sons." in prompt(brain, "Who is the caterer for the gala?")


def test_an_item_of_an_assistants_list_is_found_by_its_number(brain, chat):
    items = (f"{n}. {h.title()}: a calm pastime for slow days." for n, h in enumerate(HOBBIES, 1))
    chat("List some pastimes", "\n".join(items))
    chat("ok")
    assert "27. Kayaking" in prompt(brain, "What was the 27th pastime that you listed?")


MENU = "\n".join(f"{name.title()} platter with rice, herbs and lemon, 14 euros" for name in HOBBIES)


@pytest.mark.parametrize(
    "turns",
    [
        ("Can Inês eat the paella?", "and somewhere else?"),
        ("I am cooking for Inês on Friday", "What should she avoid?"),
        (f"Can Inês eat any of this?\n\n{MENU}",),
        (f"{MENU}\n\nCan Inês eat any of this?",),
    ],
)
def test_a_follow_up_or_a_paste_does_not_lose_the_subject(brain, vault, turns):
    write_note(vault, "Friends.md", "Inês has a severe shellfish allergy.")
    model, messages = scripted("Here you are."), []
    agent = create_agent(model, middleware=[brain.middleware()])
    for turn in turns:
        messages = agent.invoke({"messages": [*messages, turn]})["messages"]
    assert model.calls[-1].text.count("shellfish allergy") == 1


def test_a_hand_built_graphs_follow_up_is_read_against_its_thread(brain, vault):
    write_note(vault, "Friends.md", "Inês has a severe shellfish allergy.")
    brain.add_messages([("user", "Can Inês eat the paella?"), ("assistant", "No.")], thread_id="t")
    assert "shellfish" in brain.heartbeat("and somewhere else?", thread_id="t")


@pytest.mark.parametrize("turn", ["What is the capital of Peru?", "thanks!", "Is it far to Mars?"])
def test_an_unrelated_turn_adds_nothing(brain, outgrown, turn):
    outgrown()
    assert blocks(brain, "Hello", turn) == blocks(brain, "Hello")


def test_the_day_after_a_chat_about_code_holds_no_noise(brain, chat):
    code = "#include <iostream>\nint x;\nint main() {\n  cin >> x;\n  return 0;\n}"
    chat(f"why does this not compile?\n{code}", f"Add a namespace:\n```cpp\n{code}\n```", days=0)
    chat(code, "That reads one number.", "gotta run, thanks", "Bye!", days=1)
    shown = prompt(brain, "hi")
    assert not re.search(r"int x|#include|\d+ (?:messages|conversations?)|gotta run|Bye", shown)
    assert not re.search(r"\[\S{12,}\]", shown)


def test_every_short_id_opens_and_serves_the_other_tools(brain, chat):
    chat("I keep bees", "The hive needs a second super in May.", days=1)
    brain.commitments.track("Order a hive", "Ana", "tomorrow")
    brain.write("decision", "Move the hive to the orchard")
    shown = brain.heartbeat("What did you say about the hive?")
    ids = re.findall(r"^- \[(\S+)\]", shown, re.MULTILINE)
    assert len(ids) >= 4
    assert {len(key) for key in ids} == {8}
    assert all(key in call(brain, "brain_get", type="id", key=key)["content"] for key in ids)
    due = re.search(r"\[(\S+)\] due", shown)[1]
    call(brain, "brain_update_commitment", commitment_id=due, status="done")
    assert brain.commitments.check("done").total == 1
