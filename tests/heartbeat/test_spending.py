"""How much a turn is shown, and what is left out of it."""

import re

import pytest
from langchain.agents import create_agent

from tests.support.internals import estimate_tokens
from tests.support.models import scripted

_CROPS = (
    "kale leeks beets chard okra fennel garlic onions carrots turnips radishes parsnips squash"
    " melons peppers tomatoes spinach celery rhubarb lettuce potatoes pumpkins cabbage endive"
)
CROPS = _CROPS.split()
HEADERS = {
    "brackets": "[Telegram Noor Haddad id:4411 2026-03-{n:02} 09:1{n} UTC] {text}",
    "json": 'Chat info:\n```json\n{{"message_id": "10{n}", "sender": "Noor"}}\n```\n\n{text}',
    "prose": "This message came through the Acme gateway. Plain text only. {text}",
    "footer": "{text}\n--\nSent through the Acme gateway",
}


@pytest.fixture
def brain(open_brain):
    return open_brain(proactive={"enabled": False})


@pytest.fixture
def allotment(chat):
    for crop in CROPS:
        chat(
            f"I planted {crop} on the allotment, between the shed and the old water butt.",
            f"Water the {crop} well.",
            f"My neighbour on the allotment grows {crop} under glass and swears by seaweed.",
        )


def recalled(brain, turn):
    return brain.heartbeat(turn).partition("## Relevant memories")[2]


def test_a_turn_takes_what_it_needs(brain, allotment):
    resting, passing, asking = (
        brain.heartbeat(turn)
        for turn in ("Good morning!", "Off to the allotment.", "What do I grow on my allotment?")
    )
    assert "More is known" in resting
    assert estimate_tokens(resting) <= 500 < estimate_tokens(passing) < estimate_tokens(asking)
    assert estimate_tokens(asking) <= 3000
    assert all(crop in asking for crop in CROPS)
    assert "only the closest" in recalled(brain, "Off to the allotment.")


def test_a_larger_resting_budget_shows_the_whole_profile(open_brain, allotment):
    shown = open_brain(heartbeat={"resting_tokens": 2500}).heartbeat("Good morning!")
    assert all(f"I planted {crop}" in shown for crop in CROPS)
    assert "More is known" not in shown


@pytest.mark.parametrize(
    ("turn", "told"),
    [
        (
            "How did the kitchen go?",
            ["I ordered a kitchen", "mould behind the kitchen wall", "kitchen done, finally!"],
        ),
        ("주방 공사 어떻게 됐지?", ["주방 공사 견적 받았어", "주방 공사 중 누수", "주방 공사 끝"]),
    ],
)
def test_a_timeline_is_whole_and_oldest_first(brain, chat, turn, told):
    for text in told:
        chat(text, days=20)
    shown = recalled(brain, turn)
    assert re.findall("user: (.*)", shown) == told
    assert "only the closest" not in shown


def test_a_timeline_that_is_cut_spans_the_time_and_says_so(open_brain, chat):
    chat("The barn roof leaks.", days=30)
    chat(
        *(t for crop in CROPS for t in (f"Under the barn roof the {crop} are wet.", "Hm.")), days=30
    )
    chat("Slates came for the barn roof.")
    shown = recalled(open_brain(heartbeat={"max_tokens": 500}), "Recap the barn roof for me")
    assert re.findall("leaks|Slates", shown) == ["leaks", "Slates"]
    assert "only the closest" in shown


def test_a_text_to_sum_up_is_no_request_for_a_timeline(brain, chat):
    chat("The kitchen wall has mould.")
    assert "oldest first" not in brain.heartbeat("Summarize this: the kitchen wall was painted.")


@pytest.mark.parametrize("is_last_day", [True, False])
def test_a_short_correction_is_shown_whole(brain, chat, is_last_day):
    chat("our price is 79 a month", "Noted.", days=9)
    chat(correction := "79 is scaring people off in demos. make it 65", "Will do.")
    if not is_last_day:
        chat("The heron nests in March.")
    assert correction in brain.heartbeat("what's our price?")


def test_two_quotes_of_a_short_message_share_a_line_and_end_one_by_one(brain, chat):
    chat(said := "I hate swimming. I live in Lisbon.")
    model = scripted("Yes.")
    agent = create_agent(model, middleware=[brain.middleware()])
    config = {"configurable": {"thread_id": "t"}}
    messages = agent.invoke({"messages": ["hello"]}, config)["messages"]
    ids = re.search(rf"- \[(\S+)\] \[(\S+)\] \S+ user: {said}", model.calls[-1].text)
    brain.write("fact", "The user swims every day", replaces=ids[1])
    agent.invoke({"messages": [*messages, "thanks"]}, config)
    assert re.findall(r"\[(\S+)\] no longer holds", model.calls[-1].text) == [ids[1]]
    assert "I live in Lisbon" in (profile := brain.heartbeat("hello").partition("## Last")[0])
    assert "hate" not in profile


def test_every_cut_in_a_long_message_is_marked(brain, chat):
    padding = "The committee is still arguing over that part of the schedule. " * 9
    chat(f"{padding}The caterer is Marchetti. {padding}")
    chat("The heron nests in March.")
    assert re.search(r": … .*The caterer is Marchetti\..* …\n", recalled(brain, "Which caterer?"))


@pytest.mark.parametrize(
    "goodbye",
    ["cool, heading out", "Bye.", "That makes sense.", "off to bed", "이만 들어가 볼게"],
)
def test_a_goodbye_is_neither_to_be_continued_nor_recalled(brain, chat, goodbye):
    chat("The parser drops trailing commas.", "I fixed the parser.", goodbye, "Until then.")
    for turn in ("hello", goodbye, "Does that make sense? I am heading out."):
        assert "trailing commas" in (shown := brain.heartbeat(turn))
        assert goodbye not in shown


@pytest.mark.parametrize(
    ("before", "said", "turn"),
    [
        ("Hello!", "gate code is sunflower", "open the gate"),
        ("Hello!", "boiler is fixed", "Is the boiler fixed?"),
        ("Which colour for the door?", "teal", "Which colour is the door?"),
    ],
)
def test_a_few_words_that_tell_something_are_recalled(brain, chat, before, said, turn):
    chat("hey", before, said, "Noted.")
    chat("The heron nests in March.")
    assert said in recalled(brain, turn)


@pytest.mark.parametrize("turn", ["[cron 09:30] Check the disk", "How full is my disk?"])
def test_runs_of_one_message_take_three_lines_at_most_with_the_latest(brain, chat, turn):
    for run in range(12):
        chat("[cron 09:30] Check the disk", f"The disk is at {60 + run}%.")
    chat("The heron nests in March.")
    shown = recalled(brain, turn)
    assert 1 <= len(re.findall(r"(?m)^- \[", shown)) <= 3
    assert "more like it" in shown
    assert "71%" in shown


@pytest.mark.parametrize("header", HEADERS.values(), ids=HEADERS)
def test_a_gateways_header_carries_no_weight(brain, chat, header):
    said = [
        "the boiler is serviced by Hanlon",
        "name a cat",
        "lentil soup recipe",
        "the router hums",
    ]
    for n, text in enumerate(said, 1):
        chat(header.format(n=n, text=text), "Okay.")
    unrelated = brain.heartbeat(header.format(n=9, text="what is the capital of Peru?"))
    assert not re.search("Relevant|Telegram|Chat info|Acme", unrelated)
    shown = recalled(brain, header.format(n=9, text="who services the boiler?"))
    assert len(re.findall(r"(?m)^- \[", shown)) == 1
    assert "Hanlon" in shown


def test_a_start_that_names_the_subject_is_no_header(brain, chat):
    for number, crop in enumerate(CROPS[:6], 1001):
        chat(f"Invoice {number}: seeds of {crop}", "Filed.")
    assert "Invoice 1002: seeds of leeks" in recalled(brain, "Invoice 1002: what was it for?")


@pytest.mark.parametrize(
    ("embeddings", "old", "new", "query"),
    [
        ("local", "I live in Lisbon", "I moved to Berlin last month", "Where do I live?"),
        ("local", "I drink coffee every morning", "switched to tea", "What do I drink?"),
        (None, "My favourite player is Kane", "Son is my favourite now", "my favourite player"),
        (None, "나는 수원에 살아", "판교로 이사했어. 이제 수원 안 살아", "나 수원 살아?"),
    ],
)
def test_search_gives_a_change_before_the_old_statement(open_brain, embeddings, old, new, query):
    brain = open_brain(embeddings=embeddings)
    for month, text in enumerate([old, new, "I started pottery"], 1):
        brain.add_messages([("user", text)], thread_id=text, at=f"2025-0{month}-01")
    hits = brain.search(query, explain=True)
    assert [hit.text for hit in hits[:2]] == [new, old]
    assert hits[0].score >= hits[1].score
    assert sum(hits[0].signals.values()) == pytest.approx(hits[0].score, abs=1e-4)


def test_a_change_in_the_world_does_not_outrank_what_the_user_said_of_themselves(open_brain):
    brain = open_brain(embeddings="local")
    for month, text in enumerate([own := "I am allergic to peanuts", "Pollen season started"], 1):
        brain.add_messages([("user", text)], thread_id=text, at=f"2025-0{month}-01")
    assert brain.search("What am I allergic to?")[0].text == own


def test_a_search_about_the_past_keeps_the_old_statement_first(brain, chat):
    chat(old := "My favourite player is Kane")
    chat("Son is my favourite now")
    assert brain.search("Who was my favourite player before?")[0].text == old
