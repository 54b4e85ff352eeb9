"""Agendas, totals and what is known of someone. The clock starts on Monday 2 March 2026."""

import re
from datetime import date
from decimal import Decimal
from zlib import crc32

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware

from brain_graph.errors import AmbiguousError, InvalidInputError
from tests.extraction.helpers import item, listener, tell
from tests.support.harness import call, file_bytes
from tests.support.models import scripted


@pytest.fixture
def either(open_either):
    return open_either()


def section(prompt, title):
    found = re.search(rf"^## {title}.*?(?=^## |^</brain)", prompt, re.MULTILINE | re.DOTALL)
    return found[0] if found else ""


def spend(brain, text, amount, unit="USD", **more):
    return brain.write("happening", text, amount=amount, unit=unit, **more)


def say(brain, *texts):
    return [tell(brain, text, thread=str(crc32(text.encode()))) for text in texts]


def asker(brain, *middleware):
    """Asks in one thread, and gives the whole of the latest request."""
    model, messages = scripted(lambda call: "Noted."), []
    agent = create_agent(model, middleware=[*middleware, brain.middleware()])

    def ask(text):
        config = {"configurable": {"thread_id": "asking"}}
        messages[:] = agent.invoke({"messages": [*messages, ("user", text)]}, config)["messages"]
        return model.calls[-1].text

    return ask


def test_a_tally_is_exact_for_each_unit_and_leaves_out_plans(either):
    rows = [spend(either, "Lunch", 0.1, "$"), spend(either, "Coffee", 0.2, "dollars")]
    rows.append(spend(either, "Groceries", 30, "€"))
    spend(either, "Dinner", 80, date="2026-03-06")
    spend(either, "Taxi", 15)
    spend(either, "Lunch", 9, date="2026-02-10")

    found = either.tally("food", since="2026-03-01")

    assert (found.count, found.totals) == (3, {"USD": Decimal("0.3"), "EUR": 30})
    assert {row.id for row in found.rows} == set(rows) and found.is_whole
    assert [row.text for row in found.planned + found.others] == ["Dinner", "Taxi"]
    assert either.tally("lunch in February").totals == {"USD": 9}
    assert either.tally("coffee and taxis").totals == {"USD": Decimal("15.2")}
    assert either.tally("rent").count == 0
    result = call(either, "brain_tally", query="식비", since="this week")
    assert result["totals"] == {"USD": "0.30", "EUR": "30"} and len(result["rows"]) == 3


def test_a_unit_a_verb_or_nothing_at_all_says_what_to_count(brain):
    spend(brain, "Ran by the river", 5, "km")
    spend(brain, "Morning run", 7.5, "kilometres")
    spend(brain, "Cycled to work", 20, "km")
    spend(brain, "Walked", 6200, "steps")
    spend(brain, "Salary", 3000)
    spend(brain, "Haircut", 25)
    brain.write("happening", "Went to the gym")

    assert brain.tally("How many km did I run?").totals == {"km": Decimal("12.5")}
    assert brain.tally("How many steps have I taken?").totals == {"steps": 6200}
    assert brain.tally("How much did I spend?").totals == {"USD": 25}
    assert brain.tally("How many times did I go to the gym?").count == 1
    with pytest.raises(InvalidInputError):
        brain.tally("food", since="2026-03-05", until="2025-01-01")


def test_the_models_category_decides_and_unread_messages_are_owned_up_to(open_brain):
    model = listener(
        item("happening", "pho", text="Pho", amount=14, unit="$", category="food, lunch"),
        item("happening", "dog food", text="Dog food", amount=40, unit="$", category="pets"),
    )
    brain = open_brain(model=model, consolidation={"automatic": False})
    say(brain, "had pho, $14", "dog food was $40")
    brain.extract()
    assert (brain.tally("food").totals, brain.tally("food").is_whole) == ({"USD": 14}, True)
    assert "May not be all" not in brain.heartbeat("What did I spend on food?")

    say(brain, "coffee was $3.50")

    found = brain.tally("food")
    assert (found.totals, found.is_whole) == ({"USD": 14}, False)
    shown = section(brain.heartbeat("What did I spend on food?"), "Totals")
    assert "Together 2, total 17.50 USD" in shown and "May not be all" in shown


def test_nineteen_purchases_give_their_total_and_a_cut_list_says_so(open_brain):
    brain, things = open_brain(heartbeat={"max_tokens": 600}), ["lunch", "a coffee", "groceries"]
    say(brain, *(f"I just spent ${n}.25 on {things[n % 3]} today" for n in range(1, 20)))
    say(brain, "I paid $30 for a taxi", "My food budget is $300", "I'll spend $9 on lunch tomorrow")

    prompt = brain.heartbeat("What did I spend on food?")

    assert "19 quoted from messages, total 194.75 USD" in prompt
    listed = section(prompt, "Matching")
    more = re.search(r"…and (\d+) more\. brain_tally", listed)
    assert listed.count("- [") + int(more[1]) == 21
    assert call(brain, "brain_tally", query="food")["totals_with_quotes"] == {"USD": "194.75"}


@pytest.mark.parametrize(
    ("said", "question", "total"),
    [
        (["coffee $4, lunch $12", "Got a coffee. It was 3,50 €"], "How much did I spend on coffee?",
         "total 4 USD and 3.50 EUR"),
        (["Lunch: $14\nTaxi: $9", "My sister paid $50 for lunch", "Bo paid $7 for lunch"],
         "How much did lunch cost me?", "total 14 USD. 2 more with no amount added"),
        (["점심에 9천원 썼어", "커피 4,500원", "마트에서 장보는데 3만 2천 원 나왔어",
          "택시비 만원 냈어"], "이번 주 식비 얼마 썼어?", "total 45500 KRW"),
        (["오늘 6,200보 걸었어", "오늘 저녁에 또 3천 걸음 걸었다"],
         "오늘 총 몇 걸음 걸었지?", "total 9200 steps"),
    ],
)  # fmt: skip
def test_amounts_are_added_as_people_type_them(brain, said, question, total):
    say(brain, *said)
    assert total in section(brain.heartbeat(question), "Totals")


def test_an_amount_that_the_agent_recorded_is_not_added_again_from_its_message(brain):
    tell(brain, "lunch was $12 and the coffee $3")
    call(
        brain, "brain_write", thread_id="t", type="happening", content="Lunch", amount=12, unit="$"
    )
    assert call(brain, "brain_tally", query="food")["totals_with_quotes"] == {"USD": "15"}


def test_the_tool_pages_a_long_list_and_its_total_stays_whole(brain):
    tell_all = [("user", f"I spent ${n} on lunch") for n in range(1, 201)]
    brain.add_messages(tell_all, thread_id="t")
    first = call(brain, "brain_tally", query="lunch")
    rest = call(brain, "brain_tally", query="lunch", offset=len(first["quotes"]))
    assert first["totals_with_quotes"] == {"USD": "20100"} and "truncated" not in first
    assert f"{200 - len(first['quotes'])} more rows" in first["next"]
    assert rest["quotes"][0]["amount"] == f"{len(first['quotes']) + 1} USD"


@pytest.mark.parametrize(
    "turn",
    ["How many moons has Jupiter?", "How much rice should I cook?", "I left my list at home",
     "What is left of Pompeii?", "Who is Napoleon?", "서울 인구는 얼마야?"],
)  # fmt: skip
def test_other_turns_get_none_of_it(brain, turn):
    spend(brain, "Rice", 3)
    brain.write("commitment", "Call Bo", due_date="2026-06-01")
    assert not re.search("## (Totals|Matching|Open items|About)", brain.heartbeat(turn))


@pytest.mark.parametrize("question", ["What is left?", "what's on my list", "남은 할 일 뭐야?"])
def test_open_items_are_listed_and_no_closed_one(either, question):
    either.write("commitment", "Renew the passport", due_date="2026-09-01")
    either.commitments.update(either.write("commitment", "Pay the VAT"), status="done")
    say(either, "I need to fix the garden gate", "I have to return the library books")
    say(either, "자동차 보험 갱신해야 돼", "세탁소에서 코트 찾아야 해", "세탁소 가서 코트 찾았어")
    say(either, "I already returned the library books", "I haven't fixed the garden gate yet")

    listed = section(either.heartbeat(question), "Open items")

    assert all(word in listed for word in ("passport", "garden gate", "보험"))
    assert not re.search("VAT|library|코트", listed)


@pytest.mark.parametrize("question", ["what did I promise Dana?", "민수한테 뭐 약속했지?"])
def test_promises_to_one_person(brain, question):
    brain.write("commitment", "Send Dana the deck, 민수에게도")
    brain.write("commitment", "Call Bo")
    brain.commitments.update(brain.write("commitment", "Dana, 민수: the invoice"), status="done")

    prompt = brain.heartbeat(question)

    assert section(prompt, "Open items").count("\n- ") == 1
    assert "deck" in section(prompt, "Open items")
    assert "done: Dana, 민수: the invoice" in prompt


def test_what_a_thread_saw_as_open_is_taken_back(brain):
    key, ask = brain.write("commitment", "Renew the passport", due_date="2026-09-01"), asker(brain)
    assert "passport" in section(ask("What is left?"), "Open items")
    brain.commitments.update(key, status="cancelled")
    assert "cancelled: Renew the passport" in ask("And what is left now?")


@pytest.mark.parametrize(
    ("said", "question"),
    [
        ("the piano tuner comes on Thursday", "What's on tomorrow?"),
        ("booked the dentist for Thursday", "am I free on thursday"),
        ("목요일에 피아노 조율사 와", "내일 일정 뭐야?"),
    ],
)
def test_a_day_has_its_plans_and_no_others(brain, clock, said, question):
    say(brain, said, "the plumber comes on Friday", "lovely weather today")
    brain.write("happening", "Flight to Oslo", date="2026-03-05")
    brain.write("commitment", "Pay the rent", due_date="2026-03-05")
    clock.advance(days=2)

    listed = section(brain.heartbeat(question), "On Thursday 2026-03-05")

    assert said in listed and "Oslo" in listed and "rent" in listed
    assert listed.count("\n- ") == 3


def test_a_plan_that_was_called_off_is_not_on(brain, clock):
    say(brain, "the piano tuner comes on Thursday")
    clock.advance(days=1)
    say(brain, "the piano tuner cancelled")
    prompt = brain.heartbeat("What's on Thursday?")
    assert not section(prompt, "On ") and "cancelled" in section(prompt, "Done, dropped")


@pytest.mark.parametrize("question", ["What did I do last Tuesday?", "지난 화요일에 뭐 했지?"])
def test_last_tuesday_is_that_day(brain, clock, question):
    brain.write("happening", "Pottery class", date="2026-03-02")
    brain.write("happening", "Kayak trip", date="2026-03-24")
    tell(brain, "I painted the fence yesterday", at="2026-03-25")
    clock.advance(days=29)
    listed = section(brain.heartbeat(question), "On Tuesday 2026-03-24")
    assert "Kayak" in listed and "fence" in listed and "Pottery" not in listed


def know_dana(brain):
    brain.people.update("Dana Cho", role="Buyer", company="Pixelworks")
    brain.meetings.log("Kickoff", ["Dana Cho"], "We met.", date="2026-02-20")
    brain.decisions.log("Vendor", "Go with Pixelworks, as Dana advised")
    brain.write("commitment", "Send Dana the deck")
    brain.write("commitment", "Call Danang office")
    return brain.write("fact", "Dana is allergic to sesame"), spend(brain, "Lunch with Dana", 31)


def test_about_gathers_everything_with_its_source(either):
    know_dana(either)
    said = tell(either, "Long day. Dana seemed unhappy with the price", at="2026-02-25")

    about = either.about("dana")

    assert about.name == "Dana Cho" and "sesame" in about.facts[-1].text
    assert [len(about.decisions), len(about.open_items)] == [1, 1]
    assert [(e.date, e.kind) for e in about.timeline] == [
        (date(2026, 2, 20), "meeting"),
        (date(2026, 2, 25), "message"),
        (date(2026, 3, 2), "happening"),
    ]
    assert about.timeline[1].sources == (said,)
    text = call(either, "brain_get", type="about", key="Dana")["content"]
    assert all(either.get("id", key) for key in re.findall(r"^- \[(.*?)\]", text, re.MULTILINE))
    assert "Dana Cho" in either.about("Pixelworks").text
    assert "Nothing is known" in str(either.about("Zed"))
    short = section(either.heartbeat("What do you know about Dana?"), "About Dana")
    assert all(word in short for word in ("Buyer", "deck", "Pixelworks", "Kickoff"))


def test_about_in_korean_and_for_a_name_that_two_have(brain):
    brain.people.update("김민수", role="대표")
    brain.write("commitment", "민수님께 견적서 보내기")
    brain.write("commitment", "민수기 독후감 쓰기")
    listed = section(brain.heartbeat("민수에 대해 알려줘"), "About 민수")
    assert "견적서" in listed and "독후감" not in listed
    brain.people.update("박민수")
    with pytest.raises(AmbiguousError):
        brain.about("민수")


def test_their_note_stays_current_and_follows_forgetting(brain, vault):
    fact, lunch = know_dana(brain)
    note = vault / brain.people.find("Dana").vault_path
    assert all(word in note.read_text() for word in ("sesame", "Lunch", "deck", "Kickoff"))

    newer = brain.write("fact", "Dana is allergic to walnuts", replaces=fact)
    assert "walnuts" in note.read_text() and "sesame" not in note.read_text()

    brain.forget(newer)
    brain.forget(lunch)
    assert not re.search(b"walnuts|Lunch with", b"".join(file_bytes(vault, caches=True).values()))


def test_forgetting_a_row_takes_it_and_its_total_out_of_an_open_thread(brain, vault):
    first, _ = say(brain, "I spent $41.17 on lunch", "I spent $3 on coffee")
    ask = asker(brain)
    assert "44.17 USD" in ask("What did I spend on food?")
    brain.forget(first)
    assert not re.search(r"4[14]\.17", ask("thanks"))
    assert not re.search(rb"\$41\.17|44\.17 USD", b"".join(file_bytes(vault, caches=True).values()))


def test_the_agents_redaction_applies(brain):
    say(brain, "I need to email bo@example.com the lease", "I paid bo@example.com $9 for lunch")
    ask = asker(brain, PIIMiddleware("email"))
    ask("What is left?")
    prompt = ask("What did I spend on food?")
    assert "lease" in prompt and "9 USD" in prompt and "example.com" not in prompt


def test_a_company_and_a_project_get_a_note_that_stays_current(brain, vault):
    know_dana(brain)
    brain.write("commitment", "Chase Pixelworks for the logo")
    assert all(w in (vault / "_brain/about/pixelworks.md").read_text() for w in ("logo", "Buyer"))

    first, note = brain.write("fact", "Project Kestrel ships in May"), vault / "_brain/about"
    brain.about("Kestrel")
    brain.about("Zed")
    second = brain.write("commitment", "Book the Kestrel demo")
    assert all(word in (note / "kestrel.md").read_text() for word in ("May", "demo"))

    brain.forget(first)
    assert "May" not in (note / "kestrel.md").read_text()
    brain.forget(second)
    assert [path.name for path in note.iterdir()] == ["pixelworks.md"]


def test_about_with_no_records_has_what_was_said_and_promised(brain):
    say(brain, "I told Bo I'd review his draft", "Bo seemed tired", "I need to pay Bo the rent")
    say(brain, "paid Bo the rent")
    assert [e.text for e in brain.about("Bo").open_items] == ["I told Bo I'd review his draft"]
    assert "tired" in section(brain.heartbeat("what's the latest on Bo?"), "About Bo")


def test_what_only_looks_like_spending_is_not_added(brain):
    say(brain, "sushi tonight was $42 and the cab $11", "sorry, the sushi was actually $48")
    say(brain, "got a $20 refund for the cold pizza", "my rent is $1,800 a month")
    say(brain, "Dana said their budget is $12,000", "내일 저녁 7시에 동창회 있어")
    assert "total 59 USD" in section(brain.heartbeat("how much have i spent"), "Totals")
    assert "동창회" not in section(brain.heartbeat("이번 주 식비 얼마야?"), "Matching")
    say(brain, "ran 5k", "ran 2.5 km", "walked 10k steps", "I've walked 90,000 steps since May")
    assert "total 7.5 km" in brain.heartbeat("how far did I run?")
    assert "total 10000 steps" in brain.heartbeat("how many steps did I take?")


def test_what_only_looks_like_a_to_do_or_a_plan_is_not_listed(brain):
    say(brain, "I need to make it funny", "Well, I have to run now, nice chatting", "ugh monday.")
    say(brain, "I gotta call the landlord about the leak", "called the landlord", "I need to vote")
    say(brain, "It's late, so I should head off.", "I actually need to schedule a dentist visit")
    say(brain, "I've finished scheduling the dentist visit")
    assert section(brain.heartbeat("What is left?"), "Open items").count("\n- ") == 1
    assert not section(brain.heartbeat("what do I have next week?"), "On ")


@pytest.mark.parametrize("question", ["Can you suggest a film?", "영화 하나 추천해 줘"])
def test_a_recommendation_gets_the_tastes_that_the_profile_has_no_room_for(brain, clock, question):
    say(brain, "I just realised how much I love Kurosawa", "공포물은 진짜 싫어해")
    clock.advance(days=3)
    brain.add_messages([("user", f"I own a boat named B{n}x") for n in range(40)], thread_id="t")
    assert all(word in brain.heartbeat(question) for word in ("Kurosawa", "공포물"))


def test_a_forgotten_or_done_promise_does_not_come_back_as_a_quote(brain):
    say(brain, "i'll get Dana the deck by friday", "remind me on the 30th to pay the clinic")
    say(brain, "I need to renew my passport")
    brain.extract()
    deck, clinic = sorted(brain.commitments.all(), key=lambda owed: owed.due)
    brain.forget(clinic.id)
    brain.commitments.update(deck.id, status="done")
    listed = section(brain.heartbeat("what's left?"), "Open items")
    assert "passport" in listed and not re.search("deck|clinic", listed)


@pytest.mark.parametrize(
    "question", ["Which week did I spend the most on food?", "어느 주에 식비를 제일 많이 썼어?"]
)
def test_a_question_that_compares_weeks_gets_the_sum_of_each(brain, question):
    spend(brain, "Lunch", 9, date="2026-02-17")
    spend(brain, "Dinner", 30, date="2026-02-24")
    tell(brain, "I spent $4 on a coffee that I did not want", at="2026-02-25")
    sums = "By week from Monday: 2026-02-23: 2, total 34 USD; 2026-02-16: 1, total 9 USD."
    assert sums in section(brain.heartbeat(question), "Totals")


def test_a_refund_is_taken_off_by_its_sign_and_never_added(brain):
    spend(brain, "Lunch", 30)
    spend(brain, "Refund for the lunch", -6)
    spend(brain, "Headphones, non-refundable", 80)
    spend(brain, "Refund for the headphones", 25)
    assert brain.tally("food").totals == {"USD": 24}
    assert brain.tally("headphones").totals == {"USD": 80}
    assert brain.tally("headphones refund").totals == {"USD": 25}
    assert brain.tally("refunds").totals == {"USD": 31}
    prompt = brain.heartbeat("how much did I spend on headphones?")
    assert "1 refunds were not taken off" in prompt
    assert "25 USD" in section(prompt, "Not counted")
    assert "total 24 USD" in brain.heartbeat("먹는 데 얼마 썼어?")


def test_where_someone_was_on_a_day_is_an_agenda(brain, clock):
    say(brain, "went to the pottery fair today")
    clock.advance(days=7)
    assert "pottery" in section(brain.heartbeat("where was I last Monday?"), "On Monday")


def test_other_ways_to_ask_for_a_total(brain):
    spend(brain, "Taxi", 20)
    spend(brain, "택시", 1.2, "만원")
    spend(brain, "Gym", 40, "cad")
    assert brain.tally("everything").totals == {"USD": 20, "KRW": 12000, "CAD": 40}
    for question, total in {
        "how much money went to taxis?": "total 20 USD",
        "how much did I spend on taxis? I should cut down": "total 20 USD",
        "add up my taxi rides": "For “taxi”: 1 on record, total 20 USD",
        "택시 몇 번 불렀어?": "total 12000 KRW",
    }.items():
        assert total in section(brain.heartbeat(question), "Totals"), question
    assert "## Totals" not in brain.heartbeat("how many taxis are in London?")


def test_a_question_with_no_other_subject_is_about_its_day_or_what_is_undone(brain):
    brain.write("happening", "Piano tuner", date="2026-03-03")
    brain.write("commitment", "Pay the VAT")
    for question in ("how's tomorrow?", "what's tomorrow looking like", "내일 바빠?"):
        assert "Piano" in section(brain.heartbeat(question), "On Tuesday"), question
    for question in ("what haven't I done yet?", "did I forget anything?", "todo list"):
        assert "VAT" in section(brain.heartbeat(question), "Open items"), question
    assert "## On " not in brain.heartbeat("will the bakery have rye tomorrow?")
    assert "## Open" not in brain.heartbeat("what do I still need for the pancakes?")
