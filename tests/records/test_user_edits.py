import json
import shutil

import pytest
from pydantic import BaseModel

from tests.support.harness import call, edit_note, file_bytes, write_note

HOME = "_brain/Home.md"


@pytest.fixture
def meeting(brain):
    items = [{"task": "Send the deck", "assignee": "Ana", "due_date": "2026-03-05"}]
    saved = brain.meetings.log(
        "Kickoff", ["Ana", "Ben"], "Notes", decisions=["Ship in May"], action_items=items
    )
    brain.sync()
    return saved.record


def owed(brain):
    brain.sync()
    return call(brain, "brain_check_commitments")["results"][0]


def test_ticking_and_unticking_a_box(vault, brain, meeting):
    for old, new, status in (
        ("[ ]", "[X]", "done"),
        ("[X]", "[ ]", "pending"),
        ("[ ]", "[-]", "cancelled"),
    ):
        edit_note(vault, meeting.vault_path, old, new)
        assert owed(brain)["status"] == status
    assert "Send the deck" not in (vault / HOME).read_text()


def test_a_tick_made_while_nothing_ran_is_known_even_without_the_index(
    vault, brain, open_brain, meeting
):
    brain.close()
    edit_note(vault, meeting.vault_path, "[ ]", "[x]")
    shutil.rmtree(vault / "_brain/index")
    assert open_brain().commitments.check("done").total == 1


def test_a_tick_on_the_home_note(vault, brain, meeting):
    write_note(vault, HOME, "My own plans\n" + (vault / HOME).read_text().replace("[ ]", "[x]"))
    assert owed(brain)["status"] == "done"
    assert "- [x] Send the deck" in (vault / meeting.vault_path).read_text()
    home = (vault / HOME).read_text()
    assert home.startswith("My own plans\n")
    assert "Ship in May" in home
    assert "Kickoff" in home


def test_an_edited_due_date_and_assignee(vault, brain, meeting):
    edit_note(
        vault, meeting.vault_path, "ana|Ana]] (due: 2026-03-05)", "ben|Ben]] (due: 다음 주 금요일)"
    )
    assert (owed(brain)["due_date"], owed(brain)["assigned_to"]) == ("2026-03-13", "Ben")
    assert "(due: 2026-03-13)" in (vault / meeting.vault_path).read_text()


def test_the_properties_of_a_commitments_own_note(vault, brain):
    path = brain.commitments.track("Renew lease", "Ana", "2026-03-05").record.vault_path
    edit_note(
        vault, path, "status: pending\ndue_date: 2026-03-05", "status: Done\ndue_date: 2026.4.1"
    )
    assert (owed(brain)["status"], owed(brain)["due_date"]) == ("done", "2026-04-01")
    assert "- [x] Renew lease" in (vault / path).read_text()
    assert "(due: 2026-04-01)" in (vault / path).read_text()


def test_an_edited_role_company_and_alias(vault, brain, meeting):
    path = brain.people.find("Ana").vault_path
    edit_note(
        vault,
        path,
        "aliases: []\nrole:\ncompany:",
        "aliases: [아나]\nrole: Head of: R&D\ncompany: Larkspool",
    )
    edited = (vault / path).read_text()
    brain.sync()
    ana = brain.people.find("아나")
    assert (ana.name, ana.role, ana.company) == ("Ana", "Head of: R&D", "Larkspool")
    assert (vault / path).read_text() == edited


def test_an_edited_decision_status(vault, brain, meeting):
    (decision,) = brain.decisions.all()
    edit_note(vault, decision.vault_path, "status: decided", "status: Implemented")
    brain.sync()
    assert brain.decisions.get(decision.id).status == "implemented"


def test_an_edit_that_makes_no_sense_is_named_and_changes_nothing(vault, brain, meeting):
    (decision,) = brain.decisions.all()
    edit_note(vault, decision.vault_path, "status: decided", "status: perhaps")
    edit_note(vault, meeting.vault_path, "2026-03-05", "someday")
    before = file_bytes(vault)
    warnings = "\n".join(brain.sync().warnings)
    assert decision.vault_path in warnings
    assert meeting.vault_path in warnings
    assert file_bytes(vault) == before


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_our_update_changes_one_character_of_what_the_user_saved(
    vault, brain, meeting, encoding, end
):
    text = (
        (vault / meeting.vault_path).read_text().replace("---\n\n", "mine:   [1,2] # keep\n---\n\n")
    )
    text = (text.replace(" ^com", " (waiting on légal) ^com") + "\nMy thoughts  \n").replace(
        "\n", end
    )
    write_note(vault, meeting.vault_path, text.encode(encoding))
    brain.commitments.update(meeting.commitment_ids[0], status="done")
    assert (vault / meeting.vault_path).read_bytes() == text.replace("[ ]", "[x]").encode(encoding)


def test_a_tick_not_yet_noticed_outlives_our_update(vault, brain, meeting):
    commitments = brain.commitments
    edit_note(vault, meeting.vault_path, "[ ]", "[x]")
    commitments.update(meeting.commitment_ids[0], due_date="2026-04-01")
    assert (owed(brain)["status"], owed(brain)["due_date"]) == ("done", "2026-04-01")


def test_a_moved_note_keeps_its_record_and_a_copy_takes_nothing(vault, brain, meeting):
    text = (vault / meeting.vault_path).read_text()
    (vault / meeting.vault_path).unlink()
    write_note(vault, "Work/Kick off.md", text + "\nA heron flew past.\n")
    brain.sync()
    write_note(vault, "Work/Copy.md", text.replace("[ ]", "[-]"))
    assert owed(brain)["status"] == "pending"
    brain.commitments.update(meeting.commitment_ids[0], status="done")
    assert "- [x] Send" in (vault / "Work/Kick off.md").read_text()
    assert [(hit.id, hit.path) for hit in brain.search("heron")] == [
        (meeting.id, "Work/Kick off.md")
    ]
    assert "[[Work/Kick off|Kickoff]]" in (vault / HOME).read_text()


def test_a_note_that_comes_back_does_not_undo_what_happened_meanwhile(
    vault, brain, meeting, tmp_path
):
    (vault / meeting.vault_path).rename(tmp_path / "away.md")
    brain.commitments.update(meeting.commitment_ids[0], status="done", assigned_to="Ben")
    (tmp_path / "away.md").rename(vault / "back.md")
    for _ in range(2):
        assert (owed(brain)["status"], owed(brain)["assigned_to"]) == ("done", "Ben")
    assert "- [x] Send" in (vault / "back.md").read_text()


def test_our_own_notes_are_never_taken_for_edits(vault, brain, meeting):
    odd = "A — [[b|c]] (due: now) ^x `y` <!-- z"
    brain.commitments.track(odd, "Cy [QA] | lead")
    brain.people.update("Dee", role="null", company="  a\nb ", aliases=["D, Jr."], notes=odd)
    brain.decisions.log(odd, odd)
    before = file_bytes(vault)
    assert brain.sync().warnings == []
    assert file_bytes(vault) == before


@pytest.mark.parametrize("link", ["[[ben-ito]]", "[[_brain/ceo/people/ben-ito]]", "[[Ben Ito]]"])
def test_an_assignee_linked_as_obsidian_completes_it(vault, brain, meeting, link):
    brain.people.update("Ben Ito")
    edit_note(vault, meeting.vault_path, "— [[_brain/ceo/people/ana|Ana]]", f"— {link}")
    assert owed(brain)["assigned_to"] == "Ben Ito"
    assert len(brain.people.all()) == 3


@pytest.mark.parametrize(
    "due", ["(due: 2026-03-05) 📅 {}", "📅 {}", "[due:: {}]", "(due:: {}) ⏳ 2026-03-03"]
)
def test_a_due_date_as_the_tasks_and_dataview_plugins_write_it(vault, brain, meeting, due):
    edit_note(vault, meeting.vault_path, "(due: 2026-03-05)", due.format("2026-03-09"))
    assert owed(brain)["due_date"] == "2026-03-09"
    brain.commitments.update(meeting.commitment_ids[0], due_date="2026-04-01")
    line = due.replace("2026-03-05", "2026-04-01").format("2026-04-01")
    assert f"Ana]] {line} ^com" in (vault / meeting.vault_path).read_text()
    assert owed(brain)["due_date"] == "2026-04-01"


def test_a_date_in_the_tasks_own_words_is_not_its_due_date(brain):
    brain.commitments.track("Book the 📅 2026-05-01 room [due:: 2026-06-01]", "Ana")
    assert owed(brain)["due_date"] is None


def test_a_due_date_in_words_does_not_drift(vault, brain, clock, meeting):
    edit_note(vault, meeting.vault_path, "2026-03-05", "Thursday")
    brain.sync()
    clock.advance(days=7)
    edit_note(vault, meeting.vault_path, "[ ]", "[/]")
    assert owed(brain)["due_date"] == "2026-03-05"


def test_one_bad_value_holds_back_no_other_edit(vault, brain, meeting):
    ana, (decision,) = brain.people.find("Ana"), brain.decisions.all()
    edited = 'company: "[[Larkspool]]"\nrelationship: friend'
    edit_note(vault, ana.vault_path, "company:\nrelationship: other", edited)
    edit_note(vault, decision.vault_path, "decided\nconfidence: medium", "hm\nconfidence: 높음")
    assert len(brain.sync().warnings) == 2
    assert brain.people.find("Ana").company == "Larkspool"
    assert brain.decisions.get(decision.id).confidence == "high"


@pytest.mark.parametrize(
    ("word", "status"), [("완료", "done"), ("Completed", "done"), ("canceled", "cancelled")]
)
def test_a_status_in_other_words(vault, brain, word, status):
    path = brain.commitments.track("Renew lease", "Ana").record.vault_path
    edit_note(vault, path, "status: pending", f"status: {word}")
    assert owed(brain)["status"] == status


def test_a_box_struck_out_on_the_home_note(vault, brain, meeting):
    edit_note(vault, HOME, "[ ]", "[-]")
    assert owed(brain)["status"] == "cancelled"


@pytest.mark.parametrize("line", ["## Heron plans", "- [ ] Ask Bo — herons", "- [[Heron]]"])
def test_an_addition_that_looks_like_ours_is_searchable_and_kept(vault, brain, meeting, line):
    write_note(vault, meeting.vault_path, (vault / meeting.vault_path).read_text() + f"\n{line}\n")
    brain.sync()
    assert [hit.id for hit in brain.search("heron")] == [meeting.id]
    (kept,) = brain.forget(meeting.id).kept_notes
    assert (vault / kept).read_text() == line + "\n"


@pytest.mark.parametrize(
    ("old", "new", "remark"),
    [
        ("Send the deck", "Send the deck once the heron signs", "once the heron signs"),
        ("Send the deck", "Mail the heron", "Mail the heron"),
        ("2026-03-05)", "2026-03-05) heron is late", "heron is late"),
    ],
)
def test_words_added_to_a_commitments_line_are_searchable(vault, brain, meeting, old, new, remark):
    edit_note(vault, meeting.vault_path, old, new)
    brain.sync()
    assert [(hit.id, hit.text) for hit in brain.search("heron")] == [(meeting.id, remark)]


def test_a_note_that_takes_anothers_path_is_not_changed_for_it(vault, brain):
    first, second = (brain.decisions.log(title, title).record for title in ("Tea", "Coffee"))
    (vault / second.vault_path).replace(vault / first.vault_path)
    brain.sync()
    brain.decisions.update(first.id, status="reversed")
    brain.sync()
    assert brain.decisions.get(second.id).status == "decided"
    brain.forget(first.id)
    assert "# Coffee" in (vault / first.vault_path).read_text()


def test_one_task_for_two_people_in_a_note_of_the_plugins(vault, brain):
    path = "_brain/ceo/meetings/sync.md"
    owed_by = {"Ana": "2026-03-05", "Ben": "2026-03-09"}
    lines = "".join(f"- [ ] Read it — {name} (due: {due})\n" for name, due in owed_by.items())
    write_note(vault, path, f"---\ntype: meeting\ndate: 2026-03-01\n---\n{lines}")
    shared = {"created_at": "2026-03-01T10:00:00Z", "description": "Read it", "vault_path": path}
    rows = [
        {"id": n, "assigned_to": n, "due_date": due, "source_event_id": "m", **shared}
        for n, due in owed_by.items()
    ]
    write_note(
        vault,
        "_brain/ceo/commitments/commitments.jsonl",
        "".join(f"{json.dumps(row)}\n" for row in rows),
    )
    edit_note(vault, path, "[ ]", "[x]")
    brain.sync()
    assert [(c.status, c.due_date) for c in brain.commitments.all()] == [
        ("done", "2026-03-05"),
        ("pending", "2026-03-09"),
    ]


def test_a_note_moved_as_sync_services_do_it_keeps_its_record(vault, brain, meeting):
    write_note(vault, "Work/Kickoff.md", (vault / meeting.vault_path).read_text())
    brain.sync()
    (vault / meeting.vault_path).unlink()
    brain.sync()
    assert brain.meetings.get(meeting.id).vault_path == "Work/Kickoff.md"
    assert [
        hit.id
        for hit in brain.search("Kickoff")
        if hit.path == "Work/Kickoff.md" and hit.kind != "commitment"
    ] == [meeting.id]


def test_a_property_that_the_user_adds_is_searchable(vault, brain, meeting):
    ana = brain.people.find("Ana")
    edit_note(vault, ana.vault_path, "role:", "city: Valparaiso\nrole:")
    brain.sync()
    assert [hit.id for hit in brain.search("Valparaiso")] == [ana.id]


def test_an_edit_made_while_the_note_was_away_counts_beside_our_change(
    vault, brain, meeting, tmp_path
):
    paths = {"ana.md": brain.people.find("Ana").vault_path, "kickoff.md": meeting.vault_path}
    edit_note(vault, paths["ana.md"], "company:", "company: Larkspool")
    edit_note(vault, paths["kickoff.md"], "[ ]", "[x]")
    people, commitments = brain.people, brain.commitments
    for name, path in paths.items():
        (vault / path).rename(tmp_path / name)
    people.update("Ana", role="CFO")
    commitments.update(meeting.commitment_ids[0], due_date="2026-04-01")
    for name in paths:
        (tmp_path / name).rename(vault / name)
    for _ in range(2):
        assert (owed(brain)["status"], owed(brain)["due_date"]) == ("done", "2026-04-01")
        assert (people.find("Ana").role, people.find("Ana").company) == ("CFO", "Larkspool")
    assert "role: CFO\ncompany: Larkspool" in (vault / "ana.md").read_text()


def test_a_note_that_comes_back_to_a_log_with_no_older_version_takes_its_values(
    vault, brain, meeting, tmp_path
):
    (vault / meeting.vault_path).rename(tmp_path / "away.md")
    brain.commitments.update(meeting.commitment_ids[0], status="done")
    log = vault / "_brain/ceo/commitments/commitments.jsonl"
    log.write_text(log.read_text().splitlines(keepends=True)[-1])
    (tmp_path / "away.md").rename(vault / meeting.vault_path)
    assert owed(brain)["status"] == "done"
    assert "- [x] Send" in (vault / meeting.vault_path).read_text()


def test_the_users_comments_are_not_searched_and_outlive_the_record(vault, brain):
    decision = brain.decisions.log("Database", "Use MySQL").record
    edit_note(vault, decision.vault_path, "Use MySQL", "Use MySQL %% a heron %%\n\n<!-- herons -->")
    brain.sync()
    assert brain.search("heron") == []
    (kept,) = brain.forget(decision.id).kept_notes
    assert (vault / kept).read_text() == "%% a heron %%\n\n<!-- herons -->\n"


def test_a_declared_records_note_is_reconciled_like_a_built_in_ones(vault, open_brain):
    class Order(BaseModel):
        status: str

    brain = open_brain(kinds=[Order])
    order = brain.records("order").add({"status": "packed"})
    (note,) = (vault / "_brain/records/order").glob("*.md")
    moved = "_brain/records/order/Mine.md"
    write_note(vault, moved, note.read_text().replace("status: packed", "status: lost\nvia: heron"))
    brain.sync()
    note.unlink()
    brain.sync()
    assert brain.records("order").get(order.id).value.status == "lost"
    assert [hit.id for hit in brain.search("heron")] == [order.id]
    (kept,) = brain.forget(order.id).kept_notes
    assert (vault / kept).read_text() == "via: heron\n"


def test_a_damaged_note_on_a_person_holds_back_no_record_that_names_them(vault, brain, meeting):
    path = brain.people.find("Ana").vault_path
    write_note(vault, path, bytes(range(32)))
    brain.commitments.track("Renew lease", "Ana")
    assert brain.commitments.check(person="Ana").total == 2
    assert (vault / path).read_bytes() == bytes(range(32))


@pytest.mark.parametrize(("old", "new"), [("\n", " \n"), ("Ship in", "Ship\xa0in")])
def test_a_line_of_ours_with_other_spacing_is_forgotten_with_its_record(
    vault, brain, meeting, old, new
):
    (decision,) = brain.decisions.all()
    for path in (meeting.vault_path, decision.vault_path):
        write_note(vault, path, (vault / path).read_text().replace(old, new))
    assert not brain.forget(meeting.id).kept_notes


def test_a_task_with_no_break_spaces_is_ticked_in_its_note(vault, open_brain):
    write_note(vault, "Plan.md", "-\xa0[\xa0]\xa0Pay\xa0the\xa0VAT (due: 2026-03-05)\n")
    brain = open_brain(embeddings=None, notes={"patch_tasks": True})
    assert brain.commitments.update(owed(brain)["id"], status="done").warnings == []
    assert (vault / "Plan.md").read_text() == "-\xa0[x]\xa0Pay\xa0the\xa0VAT (due: 2026-03-05)\n"


@pytest.mark.parametrize(
    "line",
    [
        "- [ ] \x1b[31mPay the VAT\x1b[0m (due: 2026-03-05)",
        "\x1b[32m- [ ] Pay the VAT (due: 2026-03-05)\x1b[0m",
        "- \x1b[1m[ ]\x1b[0m Pay the VAT (due: \x1b[31m2026-03-05\x1b[0m)",
    ],
)
def test_a_task_with_colour_codes_is_patched_in_its_note(vault, open_brain, line):
    write_note(vault, "Plan.md", f"{line}\n")
    brain = open_brain(embeddings=None, notes={"patch_tasks": True})
    changed = brain.commitments.update(owed(brain)["id"], status="done", due_date="2026-04-01")
    assert changed.warnings == []
    assert (vault / "Plan.md").read_text() == "- [x] Pay the VAT (due: 2026-04-01)\n"
