"""A developer's own kinds: declaring, storing, editing, and changing the class."""

import json
import unicodedata
from datetime import date, datetime
from typing import Literal

import pytest
from langchain.agents import create_agent
from pydantic import BaseModel, ConfigDict, Field, create_model

from brain_graph import Brain, Kind
from brain_graph.errors import InvalidInputError, NotFoundError, SettingsError
from tests.extraction.helpers import hear, item, listener
from tests.records.orders import KETTLE, ORDERS, Item, Order
from tests.support.harness import edit_note, file_bytes, run_cli
from tests.support.models import scripted, use

NOTE = "_brain/records/order/a-17.md"


def test_a_record_is_read_found_shown_and_superseded_by_its_key(reopen, clock):
    brain = reopen(ORDERS)
    orders = brain.records("order")
    placed = orders.add(KETTLE)
    assert (placed.value, placed.at, placed.origin) == (KETTLE, clock(), "agent")
    assert orders.add(KETTLE) == placed == orders.get(placed.id[-8:])

    clock.advance(days=1)
    shipped = orders.add({**KETTLE.model_dump(), "status": "shipped", "arrives": date(2026, 3, 9)})
    other = orders.add({"number": "B-2", "status": "placed"})

    assert orders.all() == [shipped, other]
    assert [r.superseded_by for r in orders.all(include_superseded=True)] == [
        shipped.id,
        None,
        None,
    ]
    hits = brain.search("copper kettle", kind="order")
    assert [(h.id, h.superseded_by) for h in hits] == [(shipped.id, None), (placed.id, shipped.id)]
    assert json.loads(brain.get("id", shipped.id))["value"]["arrives"] == "2026-03-09"
    prompt = brain.heartbeat("Has my copper kettle left yet?")
    assert "order: number: A-17; status: shipped; items: (name: copper kettle" in prompt
    assert "B-2" not in prompt


def test_an_update_keeps_the_id_and_reaches_the_record_in_force(reopen):
    orders = reopen(ORDERS).records("order")
    placed = orders.add(KETTLE)
    shipped = orders.add(KETTLE.model_copy(update={"status": "shipped"}))

    changed = orders.update(placed.id, gift=True)
    assert (changed.id, changed.value.status, changed.value.gift) == (shipped.id, "shipped", True)

    other = orders.add({"number": "A-71", "status": "lost"})
    assert [orders.update(other.id, number="A-17")] == orders.all()


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ({"number": "1"}, "status"),
        ({"number": "1", "status": "eaten"}, "status"),
        ({"number": "1", "status": "lost", "colour": "red"}, "colour"),
        ({"number": "x" * 2_000_000, "status": "lost"}, "1 MB"),
        ({"number": object(), "status": "lost"}, "JSON"),
        ("A-17", "Order"),
    ],
)
def test_a_bad_value_is_refused_by_name(open_brain, value, named):
    orders = open_brain(kinds=[ORDERS]).records("order")
    with pytest.raises(InvalidInputError, match=named):
        orders.add(value)
    assert orders.all() == []


def wide(name, fields):
    return create_model(name, **{f"f{n}": (str, "") for n in range(fields)})


@pytest.mark.parametrize(
    ("kinds", "named"),
    [
        (lambda: [dict], "pydantic"),
        (lambda: Order, "list"),
        (lambda: [Order, Order], "already"),
        (lambda: [wide("Person", 1)], "name="),
        (lambda: [Kind(Order, key="id")], "number"),
        (lambda: [Kind(Order, name="../up")], "cannot name"),
        (lambda: [wide("Wide", 51)], "50 fields"),
        (lambda: [wide(f"Kind{n}", 1) for n in range(51)], "50"),
    ],
)
def test_a_bad_declaration_is_refused_at_once(kinds, named):
    with pytest.raises(SettingsError, match=named):
        Brain(kinds=kinds())


def test_a_vault_holds_fifty_kinds_whoever_declares_them(open_brain):
    brain = open_brain(kinds=[Kind(Item, name=f"k{n}") for n in range(50)])
    for n in range(50):
        brain.records(f"k{n}").add({"name": "x"})
    with pytest.raises(InvalidInputError, match="50 kinds"):
        open_brain(kinds=[Item]).records("item").add({"name": "x"})


def test_a_vault_opened_without_the_class_searches_shows_and_forgets(reopen):
    orders = reopen(ORDERS).records("order")
    orders.add(KETTLE)
    shipped = orders.add(KETTLE.model_copy(update={"status": "shipped"}))
    kept = orders.add({"number": "B-2", "status": "placed", "arrives": "2026-03-09"})

    plain = reopen()
    assert plain.search("kettle", kind="orders")[0].id == shipped.id
    assert plain.records("order").get(kept.id).value.arrives == date(2026, 3, 9)
    with pytest.raises(InvalidInputError, match="status"):
        plain.records("order").update(kept.id, status="eaten")
    plain.forget(shipped.id)

    assert orders.all(include_superseded=True) == [kept]
    assert b"kettle" not in reopen.stored()
    with pytest.raises(NotFoundError):
        orders.get(shipped.id)


def test_the_command_lists_and_exports_them(open_brain, vault, tmp_path):
    placed = open_brain(kinds=[ORDERS]).records("order").add(KETTLE)
    assert "A-17" in run_cli("records", "order", vault=vault).stdout
    run_cli("export", tmp_path / "out.jsonl", vault=vault)

    (tmp_path / "new").mkdir()
    restored = open_brain(tmp_path / "new", kinds=[ORDERS])
    restored.import_file(tmp_path / "out.jsonl")
    assert restored.records("order").all() == [placed]


def test_a_schema_that_gains_or_loses_a_field_reads_its_old_records(reopen):
    placed = reopen(ORDERS).records("order").add(KETTLE)

    class Later(BaseModel):
        model_config = ConfigDict(extra="forbid")
        number: str
        carrier: str = "post"

    later = reopen(Kind(Later, name="order", key="number")).records("order")
    assert [r.value for r in later.all()] == [Later(number="A-17")]
    later.update(placed.id, carrier="bike")
    assert reopen(ORDERS).records("order").get(placed.id).value == KETTLE


def test_a_record_that_no_longer_fits_is_named_kept_and_can_be_mended(reopen):
    placed = reopen(ORDERS).records("order").add(KETTLE)
    brain = reopen(create_model("Order", number=(str, ...), total=(float, ...)))
    orders = brain.records("order")

    assert orders.all() == []
    assert [w for w in brain.sync().warnings if placed.id in w and "total" in w]
    with pytest.raises(InvalidInputError, match=placed.id):
        orders.get(placed.id)
    assert brain.search("kettle")[0].id == placed.id
    assert orders.update(placed.id, total=30).value.total == 30


def test_edits_to_the_note_change_the_record_and_the_users_lines_outlive_it(open_brain, vault):
    brain = open_brain(kinds=[ORDERS])
    orders = brain.records("order")
    placed = orders.add(KETTLE)
    edit_note(vault, NOTE, "status: placed", "status: shipped")
    edit_note(vault, NOTE, "arrives:", "arrives: 2026-03-09")
    edit_note(vault, NOTE, '"count": 1', '"count": 2')
    edit_note(vault, NOTE, f"{placed.id}\n---\n", f"{placed.id}\n---\nLeave it with the porter.\n")
    open_brain().sync()
    assert orders.get(placed.id).value == Order(
        number="A-17",
        status="shipped",
        items=[Item(name="copper kettle", count=2)],
        arrives=date(2026, 3, 9),
    )

    edit_note(vault, NOTE, "status: shipped", "status: eaten")
    assert [w for w in brain.sync().warnings if NOTE in w and "status" in w]
    lost = orders.add({"number": "A-17", "status": "lost"})
    assert brain.sync().warnings == []
    assert orders.all() == [lost]
    assert [hit.id for hit in brain.search("porter")] == [lost.id]

    [kept] = brain.forget(lost.id).kept_notes
    assert (vault / kept).read_text() == "Leave it with the porter.\n"
    assert not (vault / NOTE).exists()


def test_a_moved_note_is_followed(open_brain, vault):
    brain = open_brain(kinds=[ORDERS])
    placed = brain.records("order").add(KETTLE)
    (vault / NOTE).rename(vault / "Kettle.md")
    brain.sync()
    brain.records("order").update(placed.id, status="lost")
    assert "status: lost" in (vault / "Kettle.md").read_text()


def test_odd_fields_and_texts_come_back_as_they_were(open_brain, vault):
    class Ticket(BaseModel):
        model_config = ConfigDict(strict=True)
        id: int
        type: str
        subject: str = Field(alias="Subject")
        opened: date

    text = "1.10: [[환불]] <% run %>\n---\nno"
    ticket = Ticket(id=7, type="meeting", Subject=text, opened=date(2026, 3, 1))
    brain = open_brain(kinds=[Kind(Ticket, key="id")])
    added = brain.records("ticket").add(ticket)
    assert brain.sync().warnings == []
    assert brain.records("ticket").all() == [added]
    assert added.value == ticket
    assert "<%" not in (vault / "_brain/records/ticket/7.md").read_text()
    assert brain.search("환불")[0].id == added.id


def test_secrets_are_masked(open_brain, vault):
    key = "sk-ant-api03-" + "Zq7x" * 12
    added = open_brain(kinds=[Item]).records("item").add({"name": f"key {key}"})
    assert "masked" in added.value.name
    assert not [data for data in file_bytes(vault).values() if b"Zq7x" in data]


def test_a_class_that_nests_itself_works_with_and_without_the_class(open_brain, vault):
    class Topic(BaseModel):
        name: str
        parts: list["Topic"] = []

    brain = open_brain(kinds=[Topic])
    added = brain.records("topic").add({"name": "glaze", "parts": [{"name": "celadon"}]})
    edit_note(vault, "_brain/records/topic/glaze.md", "name: glaze", "name: glazes")
    assert brain.sync().warnings == []
    plain = open_brain()
    assert [hit.id for hit in plain.search("celadon")] == [added.id]
    assert plain.records("topic").get(added.id).value.name == "glazes"


def test_a_field_named_id_can_be_updated(open_brain):
    tickets = open_brain(kinds=[create_model("Ticket", id=int, state=str)]).records("ticket")
    added = tickets.add({"id": 7, "state": "open"})
    assert tickets.update(added.id, id=8).value.id == 8
    assert tickets.update(id=added.id, state="shut").value.model_dump() == {
        "id": 8,
        "state": "shut",
    }


def test_a_nested_class_that_forbids_extras_may_lose_a_field(open_brain):
    open_brain(kinds=[Order]).records("order").add(KETTLE)
    item = create_model("Item", name=str, __config__=ConfigDict(extra="forbid"))
    orders = open_brain(kinds=[create_model("Order", items=list[item])]).records("order")
    assert [record.value.items for record in orders.all()] == [[item(name="copper kettle")]]
    with pytest.raises(InvalidInputError, match="count"):
        orders.add({"items": [{"name": "lid", "count": 2}]})


def test_a_key_is_one_in_either_unicode_form_and_for_a_model_in_any_case(open_brain):
    brain = open_brain(kinds=[ORDERS])
    orders, [save] = brain.records("order"), brain.tools("core")[-1:]
    for number in ("주문 1", unicodedata.normalize("NFD", " 주문  1"), "aB3", "Ab3"):
        orders.add({"number": number, "status": "placed"})
    orders.add(KETTLE)
    assert len(orders.all()) == 4
    save.invoke({"number": "a-17", "status": "shipped"})
    save.invoke({"number": "Ab3", "status": "lost"})
    assert [(r.value.number, r.value.status) for r in orders.all()[1:]] == [
        ("aB3", "placed"),
        ("A-17", "shipped"),
        ("Ab3", "lost"),
    ]


def test_a_kind_that_gains_a_key_keeps_one_record_under_it(open_brain):
    for status in ("placed", "shipped"):
        open_brain(kinds=[Order]).records("order").add({"number": "A-17", "status": status})
    orders = open_brain(kinds=[ORDERS]).records("order")
    assert [orders.add({"number": "A-17", "status": "lost"})] == orders.all()


@pytest.mark.parametrize("days", [1, -1])
def test_of_an_imported_record_and_ours_the_newer_holds(open_brain, vault, tmp_path, clock, days):
    ours = open_brain(kinds=[ORDERS]).records("order").add(KETTLE)
    clock.advance(days=days)
    other = open_brain(tmp_path / "other", kinds=[ORDERS])
    theirs = other.records("order").add({"number": "A-17", "status": "shipped"})
    other.export(tmp_path / "out.jsonl")

    newer = theirs if days > 0 else ours
    for _ in range(2):
        (plain := open_brain()).import_file(tmp_path / "out.jsonl")
        assert [record.id for record in plain.records("order").all()] == [newer.id]
        assert {hit.superseded_by for hit in plain.search("A-17")} == {None, newer.id}
        assert f"status: {newer.value.status}" in (vault / NOTE).read_text()


def test_a_field_may_have_a_name_that_tools_use_otherwise(open_brain):
    fields = {"runtime": 94, "decision_id": 12, "to": "Ana", "until": "late"}
    brain = open_brain(kinds=[create_model("Film", **{n: type(v) for n, v in fields.items()})])
    model = scripted(
        use("brain_save_film", runtime_=94, decision_id=12, to="Ana", until="late"), "Ok"
    )
    create_agent(model, brain.tools("core")).invoke({"messages": "Note the film"})
    assert [record.value.model_dump() for record in brain.records("film").all()] == [fields]


def test_decomposed_text_is_not_taken_for_an_edit_of_the_note(open_brain):
    brain = open_brain(kinds=[Item])
    added = brain.records("item").add({"name": unicodedata.normalize("NFD", "견적서.pdf")})
    brain.sync()
    assert brain.records("item").all() == [added]


@pytest.mark.parametrize("number", [float("nan"), float("inf")])
def test_a_number_that_json_lacks_is_refused(open_brain, number):
    schema = create_model("Reading", level=float)
    readings = (brain := open_brain(kinds=[schema])).records("reading")
    for value in ({"level": number}, schema(level=number)):
        with pytest.raises(InvalidInputError, match="NaN"):
            readings.add(value)
    assert brain.search("reading") == []


def test_fields_that_differ_only_in_case_keep_their_own_values(open_brain):
    brain = open_brain(kinds=[create_model("Wheel", r=int, R=int)])
    added = brain.records("wheel").add({"r": 1, "R": 9})
    brain.records("wheel").update(added.id, r=2)
    brain.sync()
    assert brain.records("wheel").get(added.id).value.model_dump() == {"r": 2, "R": 9}


class Ticket(BaseModel):
    """A support ticket."""

    number: str
    state: Literal["open", "in_progress"] = "open"
    severity: Literal[1, 2, 3] = 3
    tags: list[Literal["billing", "login"]] | None = None
    items: list[Item] = []
    opened: datetime | None = None
    until: str = ""


def test_a_models_spelling_of_a_field_is_read_as_meant(open_brain):
    given = {"state": "In Progress", "severity": "2", "tags": "Login", "items": {"name": 501}}
    found = item("ticket", "ticket 4412", number=4412, **given)
    found["fields"]["until"] = "they call back"
    brain = open_brain(model=listener(found), kinds=[Ticket])
    hear(brain, "ticket 4412 is about my 501, and stays open until they call back")
    [ticket] = brain.records("ticket").all()
    meant = {"state": "in_progress", "severity": 2, "tags": ["login"], "items": [{"name": "501"}]}
    assert ticket.value == Ticket(number="4412", until="they call back", **meant)


def test_properties_are_read_as_people_type_them_and_obsidian_saves_them(open_brain, vault):
    brain = open_brain(kinds=[Ticket], timezone="Asia/Seoul")
    brain.records("ticket").add({"number": "7", "opened": "2026-03-01T03:00:00Z"})
    for old, new in [
        ("state: open", "state: In progress"),
        ("severity: 3", "severity: 1"),
        ("tags:", "tags:\n  - Billing"),
        ("'2026-03-01T03:00:00Z'", "2026-03-02T09:30"),
    ]:
        edit_note(vault, "_brain/records/ticket/7.md", old, new)
    assert brain.sync().warnings == []
    meant = {"state": "in_progress", "severity": 1, "tags": ["billing"]}
    ticket = Ticket(number="7", opened="2026-03-02T00:30:00Z", **meant)
    assert [record.value for record in brain.records("ticket").all()] == [ticket]
