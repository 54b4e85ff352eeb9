"""The page in a real Chromium, used as a person would."""

import threading

from tests.extraction.helpers import hear, item, listener
from tests.support.harness import file_bytes, write_note
from tests.support.models import scripted
from tests.ui.helpers import listened

SCREENS = (
    *("Today", "Agenda", "Noticed", "Profile", "Threads"),
    *("Search", "Decisions", "People", "Records", "Usage"),
)
MARKUP = '<img src=x onerror="document.title=1"><b>{{ 7*7 }}</b>'


def go(page, name, role="link"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def press(page, name):
    go(page, name, "button")


def shown(page, selector="main"):
    return page.locator(selector).first.inner_text()


def search(page, words):
    go(page, "Search")
    page.get_by_label("Search for").fill(words)
    press(page, "Search")


def test_alerts_are_snoozed_and_dismissed_and_commitments_ticked(brain, visit, clock):
    owed = brain.commitments.track("Pay the rent", "me", "2026-02-20").record
    page = visit(brain)
    assert "Pay the rent" in shown(page, ".brief")
    press(page, "Snooze a day")
    assert "Snoozed until Tuesday 3 March" in shown(page)
    assert "Nothing needs attention" in shown(page)
    clock.advance(days=1)
    page.reload()
    assert "overdue" in shown(page, ".alert")
    press(page, "Dismiss")
    clock.advance(days=1)
    assert owed.id not in str([a.subjects for a in brain.alerts(include_dismissed=False)])
    go(page, "Pay the rent", "checkbox")
    assert brain.commitments.get(owed.id).status == "done"
    go(page, "Done")
    go(page, "Pay the rent", "checkbox")
    assert brain.commitments.get(owed.id).is_open


def test_a_fact_is_traced_corrected_restored_and_forgotten(brain, visit, vault):
    brain.add_messages([("user", "I live in Lisbon.")], thread_id="mon")
    page = visit(brain)
    go(page, "Profile")
    page.locator(".fact a.source").click()
    assert "I live in Lisbon." in shown(page, "#found")
    go(page, "Profile")
    go(page, "Correct")
    page.get_by_label("What is true instead").fill("부산에 산다")
    press(page, "Save")
    assert [fact.text for fact in brain.facts.all()] == ["부산에 산다"]
    assert "Lisbon" in shown(page, ".history")
    press(page, "Restore")
    assert [fact.text for fact in brain.facts.all()] == ["I live in Lisbon."]
    go(page, "No longer true")
    go(page, "Forget: 부산에 산다")
    assert "부산에 산다" in shown(page, ".rows")
    assert len(brain.facts.all(include_superseded=True)) == 2
    press(page, "Forget for good")
    assert [fact.text for fact in brain.facts.all()] == ["I live in Lisbon."]
    assert "부산".encode() not in b"".join(file_bytes(vault).values())


def test_an_action_keeps_the_place_offers_the_note_and_is_undone(brain, visit, vault):
    tasks = (f"- [/] Chore {n:02} 📅 2026-04-{n:02}" for n in range(1, 21))
    write_note(vault, "Money.md", "\n".join(tasks))
    written = (vault / "Money.md").read_text()
    page = visit(brain, viewport={"width": 360, "height": 500})
    go(page, "Next")
    go(page, "Chore 19", "checkbox")
    in_its_place = page.get_by_role("checkbox", name="Chore 20").bounding_box()
    assert 0 < in_its_place["y"] < page.locator(".toast").bounding_box()["y"] < 500
    assert (vault / "Money.md").read_text() == written
    press(page, "Tick it in Money too")
    assert "- [x] Chore 19" in (vault / "Money.md").read_text()
    press(page, "Undo")
    assert (vault / "Money.md").read_text() == written
    assert {each.status for each in brain.commitments.all()} == {"in_progress"}
    assert 0 < page.get_by_role("checkbox", name="Chore 19").bounding_box()["y"] < 500


def test_what_a_model_wrote_is_corrected_restored_and_forgotten(open_brain, backend, visit):
    brain = listened(open_brain, **backend)
    page = visit(brain)
    go(page, "Noticed")
    go(page, "Correct: Lunch")
    page.get_by_label("Amount").fill("21.5")
    press(page, "Save")
    assert (shown(page, "h1"), brain.tally("food").totals) == ("Noticed lately", {"USD": 21.5})
    press(page, "Undo")
    assert brain.tally("food").totals == {"USD": 12}
    press(page, "Dismiss: Does not eat shellfish")
    assert brain.facts.all() == []
    go(page, "Profile")
    go(page, "No longer true")
    press(page, "Restore")
    assert [fact.text for fact in brain.facts.all()] == ["Does not eat shellfish"]
    go(page, "Noticed")
    press(page, "Dismiss: A-17")
    assert brain.records("order").all() == []
    go(page, "Dismiss by forgetting: Go with Pixelworks")
    assert "Go with Pixelworks for the site" in shown(page, ".going")
    assert "we're going with Pixelworks" in shown(page, ".staying")
    press(page, "Forget for good")
    assert (shown(page, "h1"), brain.decisions.all()) == ("Noticed lately", [])
    page.go_back()
    assert shown(page, "h1") == "Already forgotten"


def test_a_debate_shows_its_roles_as_they_finish(open_brain, visit):
    may_judge = threading.Event()

    def reply(call):
        assert call.prompt != "debate-judge" or may_judge.wait(120)
        return ""

    brain = open_brain(model=scripted(reply), consolidation={"automatic": False})
    old = brain.decisions.log("Offer a discount", "Offer a discount", date="2025-06-02").record
    brain.decisions.update(old.id, outcome="Most left", assessment="negative")
    page = visit(brain)
    go(page, "Decisions")
    page.get_by_label("A question to debate").fill("Should we offer a discount?")
    try:
        press(page, "Start a debate")
        page.get_by_role("heading", name="Devil’s advocate").wait_for(timeout=120_000)
        assert page.get_by_role("heading", name="Judge").count() == 0
    finally:
        may_judge.set()
    page.get_by_role("link", name="Open the memo").click(timeout=120_000)
    page.get_by_text("Most left").first.wait_for()
    assert shown(page, ".verdict h2") == "Verdict: no"


def test_a_turn_stands_beside_its_prompt_and_can_be_forgotten(backend, open_brain, visit):
    brain = open_brain(**backend)
    brain.add_messages([("user", "The kiln arrives on 14 April.")], thread_id="mon", at="yesterday")
    model = brain.with_memory(chat := scripted("In April.", "Noted."))
    said, config = [("user", "When does the kiln arrive?")], {"configurable": {"thread_id": "a/b?"}}
    said += [model.invoke(said, config), ("user", "I was diagnosed with asthma")]
    model.invoke(said, config)
    page = visit(brain)
    go(page, "Threads")
    go(page, "When does the kiln arrive?")
    assert page.locator(".block pre").first.text_content() == chat.calls[0].messages[0][1]
    assert f"{brain.turns('a/b?')[0].blocks[0].tokens} tokens" in shown(page, ".block")
    go(page, "Forget the message: I was diagnosed")
    assert all(text in shown(page, ".rows") for text in ("asthma", "Noted."))
    go(page, "Keep it")
    go(page, "Forget the message: I was diagnosed")
    press(page, "Forget for good")
    assert "asthma" not in shown(page)
    go(page, "Forget this thread")
    assert "2 messages" in shown(page)
    press(page, "Forget for good")
    assert [thread.id for thread in brain.threads()] == ["mon"]


def test_search_filters_explains_and_previews(open_brain, visit):
    brain = open_brain(language="en")
    for thread, text in (
        ("a", "The kiln is electric."),
        ("b", "부산 공방은 예약금 기능을 원한다."),
    ):
        brain.add_messages([{"role": "user", "content": text, "id": "1"}], thread_id=thread)
    brain.decisions.log("Buy a kiln", "Buy a kiln", date="2025-01-10")
    page = visit(brain)
    search(page, "kiln")
    assert page.locator(".hit").count() == 2
    best = brain.search("kiln", explain=True)[0]
    assert f"{best.score:.2f}\nHas your words\n+" in shown(page, ".signals")
    assert page.locator(".signals rect").first.bounding_box()["width"] > 20
    page.get_by_label("Kind").select_option("decision")
    press(page, "Search")
    assert [("Buy a kiln" in hit) for hit in page.locator(".hit").all_inner_texts()] == [True]
    page.get_by_label("Since").fill("sometime")
    press(page, "Search")
    assert "sometime" in shown(page, "[role=alert]")
    for words in ("electric", "예약금"):
        search(page, words)
        page.locator(".hit a.source").first.click()
        assert words in shown(page, "#found")
    page.go_back()
    go(page, "What a turn would be shown")
    blocks = page.locator(".block pre").all_text_contents()
    assert blocks == [block.text for block in brain.preview("예약금")] != []


def test_the_timeline_and_the_graph(brain, visit):
    old = brain.decisions.log("Offer a discount", "Offer a discount", date="2025-06-02").record
    brain.decisions.update(old.id, outcome="Most left", assessment="negative")
    brain.decisions.log("Full price", "Charge the full price", supersedes=old.id)
    brain.review(old.id)
    brain.debate("Should we offer a discount?")
    brain.meetings.log("Check-in", ["Noor Halvane", "강다온"], "Prices")
    page = visit(brain)
    go(page, "Decisions")
    debate, newer, older = page.locator(".timeline > li").all_inner_texts()
    assert "Should we offer a discount?" in debate
    assert "Supersedes\nOffer a discount" in newer
    assert all(text in older for text in ("Most left", "Review", "Superseded by\nFull price"))
    go(page, "Already reversed")
    assert "Most left" in shown(page)
    go(page, "People")
    go(page, "Noor Halvane")
    assert page.locator(".graph line").count() == 1
    page.locator(".graph a[aria-label=강다온] circle").click()
    assert shown(page, "#person") == "강다온"


def test_an_empty_memory_says_what_to_do_and_is_reached_by_keyboard(brain, visit):
    page = visit(brain)
    for place, screen in enumerate(SCREENS):
        page.goto(page.get_by_role("link", name="brain-graph").evaluate("link => link.href"))
        for _ in range(place + 3):
            page.keyboard.press("Tab")
        assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert shown(page, "h1").startswith(screen)
        assert page.locator(".empty p").first.is_visible()


def test_on_a_dark_phone_text_stays_text_and_nothing_overflows(open_brain, visit):
    model = listener(item("happening", "fired", text=f"Fired {MARKUP}"))
    brain = open_brain(model=model, consolidation={"automatic": False}, language="en")
    hear(brain, f"I fired {MARKUP}", at="yesterday")
    text = f"{MARKUP} kiln {'x' * 120} {'가마' * 40}"
    brain.write("fact", text)
    brain.write("happening", text, amount=3, unit=MARKUP)
    brain.commitments.track(text, "me", "2026-03-09")
    brain.with_memory(scripted(text)).invoke(text, {"configurable": {"thread_id": text}})
    late = [{"task": text, "assignee": MARKUP, "due_date": "2026-02-27"}]
    brain.meetings.log(text, [MARKUP, "Ana"], text, decisions=[text], action_items=late)
    page = visit(brain, viewport={"width": 360, "height": 700}, color_scheme="dark")

    def check():
        assert MARKUP[:20] in page.locator("main").text_content()
        assert page.locator("main img, b:text-is('{{ 7*7 }}')").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    for screen in SCREENS[:-1]:
        search(page, "kiln") if screen == "Search" else go(page, screen)
        check()
    walks = ("People", MARKUP[:8], "Profile", "kiln", "Correct", "Threads", "kiln", "Forget this")
    for name in walks:
        go(page, name)
        check()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 23, 22)"
