"""Every kind on the page, actions that can be undone, whole lists, and Korean labels."""

import re
from datetime import date
from pathlib import Path

from pydantic import create_model

from brain_graph.app import ui
from brain_graph.app.ui.labels import korean
from brain_graph.app.ui.searching import REASONS
from brain_graph.search.ranking.signals import BOOSTS, EVIDENCE
from tests.extraction.helpers import hear, item, tell
from tests.support.harness import file_bytes, write_note
from tests.ui.helpers import Reader, listened

TITLES = r'class="text strong plain">(.*?)</p>'


def test_a_dismissal_is_undone_with_what_it_taught(brain):
    brain.commitments.track("Pay the rent", "me", "2026-02-20")
    before, page = brain.alerts(), Reader(brain)
    page.open("/")
    assert "Nothing needs attention" in page.press("Dismiss")
    assert brain.alerts() != before
    assert "is 10 days overdue" in page.press("Undo")
    assert brain.alerts() == before
    page.press("Snooze a week")
    page.follow("Put away")
    page.press("Bring back")
    assert brain.alerts(include_dismissed=False) == before


def test_a_reversal_is_answered_and_that_is_undone(brain):
    old = brain.decisions.log("Price", "Charge 49 USD for the plan", date="2026-02-01").record
    new = brain.decisions.log("Price", "Charge 29 USD for the plan").record
    page = Reader(brain)
    page.open("/")
    page.press("Yes, it replaces it")
    assert brain.decisions.get(old.id).superseded_by == new.id
    assert "may reverse" in page.press("Undo")


def test_a_fact_ends_and_each_step_is_undone_until_a_forget(brain):
    tell(brain, "I live in Lisbon.")
    page = Reader(brain)

    def holding():
        return [fact.text for fact in brain.facts.all()]

    page.open("/profile", q="live")
    page.press("No longer true")
    assert (holding(), page.response.url.params["q"]) == ([], "live")
    page.press("Undo")
    page.follow("Correct")
    page.press("Save", **{"f.text": "I live in Oban."})
    page.press("Restore")
    assert holding() == ["I live in Lisbon."]
    page.press("Undo")
    assert holding() == ["I live in Oban."]
    page.press("No longer true")
    with_its_notice = page.response.url
    brain.write("fact", "I live by the sea.")
    page.open("/profile", show="past")
    page.follow("Forget")
    page.press("Forget for good")
    assert "Undo" not in page.client.get(with_its_notice).text


def test_a_note_that_cannot_be_ticked_says_why_in_place(brain, vault):
    write_note(vault, "Bills.md", text := "- [ ] Pay rent 🔁 every month 📅 2026-03-05\n")
    page = Reader(brain)
    page.open("/agenda")
    page.press("Done: Pay rent")
    assert "only a tick in Obsidian" in page.press("Tick it in Bills too")
    assert (page.response.url.path, (vault / "Bills.md").read_text()) == ("/agenda", text)


def test_a_noticed_record_of_any_declared_kind_is_dismissed_and_stays_forgettable(
    open_brain, vault
):
    page = Reader(brain := listened(open_brain))
    [order] = brain.records("order").all()
    page.open("/noticed")
    assert [entry.kind for entry in brain.about("Lunch").timeline] == ["happening"]
    page.press("Dismiss: Lunch")
    assert brain.tally("food").count == 0
    assert [entry.kind for entry in brain.about("Lunch").timeline] == ["message"]
    assert "To check · 3" in page.press("Dismiss: A-17")
    assert brain.records("order").all() == brain.search("A-17", kind="order") == []
    assert "status: shipped" not in brain.heartbeat("Where is A-17?")
    assert "To check · 4" in page.press("Undo")
    assert brain.records("order").all() == [order]
    assert brain.search("A-17", kind="order")[0].id == order.id

    page.press("Dismiss: A-17")
    assert "A-17" in page.open("/records", kind="order", show="past")
    brain.forget(order.sources[0], thread_id=order.thread_id)
    assert b"A-17" not in b"".join(file_bytes(vault, caches=True).values())


def test_a_declared_record_ends_and_is_restored_behind_a_newer_one(open_brain, clock):
    page = Reader(brain := listened(open_brain))
    [order] = (orders := brain.records("order")).all()
    page.open("/source", id=order.id)
    assert "no longer in force" in page.press("No longer true")
    page.press("Restore")
    assert orders.all() == [order]

    page.press("No longer true")
    clock.advance(hours=1)
    newer = orders.add({"number": "A-17", "status": "lost"})
    page.press("Restore")
    assert (orders.all(), orders.get(order.id).superseded_by) == ([newer], newer.id)


def test_what_was_noticed_is_confirmed_or_dismissed(open_brain, clock, vault):
    done = item("commitment", "Dana has it now", about="Dana the deck", status="done", sure=True)
    page = Reader(brain := listened(open_brain, done))
    brain.write("commitment", "Written by hand")
    assert "To check · 5" in page.open("/noticed")
    page.press("Confirm: Lunch")
    assert "Lunch" not in page.part(TITLES)
    assert "Lunch" in Reader(open_brain()).open("/noticed", show="confirmed")
    page.press("Dismiss: Get Dana the deck")
    assert brain.commitments.all()[0].status == "cancelled"
    assert "Get Dana the deck" in page.press("Undo")
    clock.advance(hours=1)
    hear(brain, "Dana has it now")
    assert "status pending → done Dana has it now" in page.open("/noticed")
    assert "To check · 3" in page.press("Dismiss: Get Dana the deck")
    assert brain.commitments.all()[0].is_open
    assert "pending → done" in page.press("Undo")
    assert not brain.commitments.all()[0].is_open
    [lunch] = brain.records("happening").all()
    brain.forget(lunch.sources[0])
    assert lunch.id not in (vault / "_brain/memory/confirmed.jsonl").read_text()
    clock.advance(days=15)
    assert "To check · 0" in page.open("/noticed")


def test_a_developers_kind_is_corrected_without_its_class(open_brain):
    [order] = listened(open_brain).records("order").all()
    page = Reader(brain := open_brain())
    assert "A-17 2 Mar 2026 status shipped" in page.open("/records")
    assert "message my order A-17 has shipped" in page.follow("A-17")
    assert "As the shop reports it" in page.follow("Correct")
    typed = {"f.number": "A-17", "f.amount": "40", "f.items": "cones\r\nshelf"}
    assert "Items cones shelf" in page.press("Save", **typed)
    assert "40 EUR 1 record" in Reader(brain).open("/records")
    page.press("Undo")
    assert brain.records("order").get(order.id).value.model_dump() == order.value.model_dump()
    refused = page.client.post(f"/correct?id={order.id}&token=key", data={"f.amount": "much"})
    assert (refused.status_code, "amount" in refused.text) == (400, True)


def test_a_record_from_before_its_class_changed_is_listed_and_repaired(open_brain):
    before = create_model("Bill", paid=(str, ...), tags=(int, ...), amount=(float, ...))
    after = create_model("Bill", paid=(date, ...), tags=(list[str], ...), amount=(float, ...))
    old = open_brain(kinds=[before]).records("bill").add({"paid": "soon", "tags": 7, "amount": 5})
    page = Reader(brain := open_brain(kinds=[after]))
    assert "5 1 record" in page.open("/records")
    page.follow("soon")
    page.follow("Correct")
    page.press("Save", **{"f.paid": "2026-03-01", "f.tags": "rent"})
    assert brain.records("bill").get(old.id).value.tags == ["rent"]


def test_a_developers_field_named_retired_ends_no_record(open_brain):
    brain = open_brain(kinds=[create_model("Pilot", name=(str, ...), retired=(bool, False))])
    brain.records("pilot").add({"name": "Odile", "retired": True})
    assert "Odile" in Reader(brain).open("/records")


def test_totals_keep_units_income_and_plans_apart(brain):
    for text, amount, unit, day, category in (
        ("Latte", 0.1, "$", "2026-01-05", "food, coffee"),
        ("Lunch", 0.2, "USD", "2026-03-01", "food"),
        ("Taxi", 1200, "USD", "2026-03-01", "transport"),
        ("Pay", 3000, "USD", "2026-02-27", "income, salary"),
        ("Hotel", 500, "USD", "2026-03-20", "travel"),
        ("Run", 5, "km", "2026-03-02", None),
    ):
        fields = {"text": text, "amount": amount, "unit": unit, "date": day, "category": category}
        brain.records("happening").add(fields)
    page, totals = Reader(brain), r"<figcaption>(.*?)</figcaption>"
    assert "transport 1,200 USD food 0.30 USD" in page.open("/records", kind="happening")
    assert page.part(totals) == [
        "1,200.30 USD 3 records",
        "5 km 1 record",
        "3,000 USD income · 1 record",
    ]
    assert page.part("<title>(.*?)</title>")[:2] == [
        "5 Jan 2026: 0.10 USD",
        "23 Feb 2026: 1,200.20 USD",
    ]
    page.open("/records", kind="happening", q="food")
    page.follow("7 days")
    assert page.part(totals) == ["0.20 USD 1 record"]


def test_the_agenda_lessons_a_company_and_usage(open_brain):
    brain = listened(open_brain)
    brain.write("happening", "Kiln delivery", date="2026-03-04")
    tell(brain, "the piano tuner comes on Thursday")
    brain.write("lesson", "Squash the commits first", when="merging a branch")
    page = Reader(brain)
    days = "4 March Kiln delivery .* 5 March the piano tuner .* 6 March Get Dana the deck"
    assert re.search(days, page.open("/agenda"))
    assert "when merging a branch" in page.open("/records", kind="lesson")
    page.open("/people", q="Pixelworks")
    assert "Go with Pixelworks for the site" in page.follow("All that is known of")
    assert "Extraction 1 11 7" in page.open("/usage")


def test_a_list_of_the_brief_leads_to_all_the_rest(brain, vault):
    write_note(vault, "Jobs.md", "\n".join(f"- [ ] Job {n:02} 📅 2026-02-27" for n in range(27)))
    page = Reader(brain)
    page.open("/")
    text = page.follow("and 22 more") + page.follow("Next")
    assert len(set(re.findall(r"Job \d\d", text))) == 27


def test_a_korean_vault_has_korean_labels_on_every_screen(brain):
    tell(brain, "나는 땅콩 알레르기가 있어.")
    owed = [{"task": "견적 내기", "assignee": "강다온", "due_date": "내일"}]
    met = brain.meetings.log(
        "주간 회의", ["강다온"], "논의", decisions=["출시한다"], action_items=owed
    )
    brain.write("happening", "점심", amount=12000, unit="원")
    page = Reader(brain)
    screens = ("profile", "", "agenda", "noticed", "threads", "decisions", "records", "usage")
    texts = [page.open(f"/{screen}") for screen in screens]
    texts += [page.open("/search", q="땅콩"), page.open("/people", id="강다온")]
    texts += (page.open(path, id=met.record.decision_ids[0]) for path in ("/correct", "/forget"))
    assert set(re.findall(r"[A-Za-z]{2,}", " ".join(texts))) <= {"KRW", "id", "git"}
    assert '<html lang="ko">' in page.response.text


def test_every_label_and_signal_has_its_words():
    folder, call = Path(ui.__file__).parent, r"""(?:\b_|say)\(\s*(?:"((?:[^"\\]|\\.)*)"|'(.*?)')"""
    files = [*folder.glob("*.py"), *folder.glob("templates/*")]
    found = (re.findall(call, file.read_text()) for file in files)
    labels = {"".join(each).replace("\\", "") for pairs in found for each in pairs}
    assert len(labels) > 200 and {*labels, *REASONS.values()} - korean().keys() == set()
    assert all(label.count("{}") == own.count("{}") for label, own in korean().items())
    assert {*EVIDENCE, *BOOSTS} <= REASONS.keys()
