"""The profile's note, edited as a person does in Obsidian."""

import re

import pytest

from tests.support.harness import edit_note, write_note

NOTE = "_brain/memory/facts.md"


@pytest.fixture
def brain(brain, clock):
    brain.add_messages([("user", "I live in Lisbon"), ("user", "I play the oboe")], thread_id="t")
    brain.write("fact", "The user drives a Saab", replaces=brain.write("fact", "The user cycles"))
    clock.advance(hours=1)
    return brain


def current(brain):
    return {fact.text: fact.kind for fact in brain.facts.all()}


def line_with(vault, words):
    return re.search(rf"^.*{words}.*\n", (vault / NOTE).read_text(), re.MULTILINE)[0]


def test_it_lists_what_holds_and_what_held(brain, vault):
    note = (vault / NOTE).read_text()
    assert re.search(r"- 2026-03-02: I live in Lisbon \^\[\w{8}, \w{8}\]", note)
    assert "~~The user cycles~~" in note.partition("## History")[2]
    cited = re.search(r"Lisbon \^\[(\w+), (\w+)\]", note).groups()
    assert all("I live in Lisbon" in brain.get("id", key) for key in cited)


@pytest.mark.parametrize(("old", "new"), [("Lisbon", "Porto"), ("Saab", "Volvo")])
def test_a_changed_line_replaces_its_fact(brain, vault, open_brain, old, new):
    edit_note(vault, NOTE, old, new)
    shown = brain.heartbeat("hello")
    assert new in shown
    assert old not in shown
    assert len(current(open_brain())) == 3
    assert old in (vault / NOTE).read_text().partition("## History")[2]


@pytest.mark.parametrize("way", ["deleted", "struck"])
def test_a_deleted_line_stays_gone_and_so_does_its_message(brain, vault, way):
    line = line_with(vault, "Lisbon")
    edit_note(vault, NOTE, line, "" if way == "deleted" else f"- ~~{line[2:-1]}~~\n")
    brain.add_messages([("user", "I have a beagle")], thread_id="t")
    assert "Lisbon" not in brain.heartbeat("Where do I live?")
    assert "Lisbon" not in (vault / NOTE).read_text()
    assert "I have a beagle" in current(brain)


def test_an_added_line_counts_under_its_heading(brain, vault):
    edit_note(vault, NOTE, "## History", "## Constraints\n* No stairs\n\n## History")
    assert current(brain)["No stairs"] == current(brain)["No stairs"] == "constraint"
    assert (vault / NOTE).read_text().count("No stairs") == 1


def test_a_line_below_the_list_counts_while_it_stands_and_is_not_moved(brain, vault):
    write_note(vault, NOTE, (vault / NOTE).read_text() + "\n- Left-handed %% private %%\n")
    assert "Left-handed" in current(brain)
    assert (vault / NOTE).read_text().count("Left-handed") == 1
    edit_note(vault, NOTE, "- Left-handed", "")
    assert "Left-handed" not in current(brain)


def test_moving_a_line_changes_its_kind_or_restores_it(brain, vault):
    lines = line_with(vault, "oboe"), line_with(vault, "cycles")
    for line in lines:
        edit_note(vault, NOTE, line, "")
    edit_note(vault, NOTE, "## History", f"## Preferences\n{''.join(lines)}\n## History")
    assert current(brain)["I play the oboe"] == current(brain)["The user cycles"] == "preference"


def test_a_copy_that_is_saved_late_undoes_nothing(brain, vault):
    stale = (vault / NOTE).read_text()
    brain.write("fact", "The user sold the car", replaces="The user drives a Saab")
    expected = current(brain)
    write_note(vault, NOTE, stale)
    assert current(brain) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_another_editors_way_of_saving_is_no_edit(brain, vault, encoding):
    before = brain.facts.all(True)
    write_note(vault, NOTE, (vault / NOTE).read_text().replace("\n", "\r\n").encode(encoding))
    assert brain.facts.all(True) == before


@pytest.mark.parametrize("loss", ["file", "marker"])
def test_a_lost_note_or_marker_loses_no_fact(brain, vault, loss):
    before = brain.facts.all(True)
    if loss == "file":
        (vault / NOTE).unlink()
    else:
        edit_note(vault, NOTE, "<!-- /brain:facts -->", "")
    assert brain.facts.all(True) == before
    assert (vault / NOTE).read_text().count("Lisbon") == 1


@pytest.mark.parametrize("marker", ["<!-- brain:facts -->", "<!-- /brain:facts -->"])
def test_an_edit_counts_though_a_marker_was_deleted_with_it(brain, vault, marker):
    before = {fact.text for fact in brain.facts.all()}
    edit_note(vault, NOTE, marker, "")
    edit_note(vault, NOTE, "Lisbon", "Faro")
    assert {fact.text for fact in brain.facts.all()} == {
        text.replace("Lisbon", "Faro") for text in before
    }


def test_no_break_spaces_in_our_lines_are_no_edit(brain, vault):
    before = brain.facts.all(True)
    lines = (vault / NOTE).read_text().split("\n")
    pasted = (x.replace(" ", "\xa0") if x.startswith(("## ", "- ")) else x for x in lines)
    (vault / NOTE).write_text("\n".join(pasted))
    assert brain.facts.all(True) == before


def test_markup_in_a_fact_stays_text_and_is_no_edit(brain, vault):
    text = "Likes [[Links]], <% tags %>, %% marks %%, <!-- these -->, ~~that~~ and ^[notes] & more"
    key = brain.write("fact", text)
    brain.write("fact", "The user has a beagle")
    assert [fact.id for fact in brain.facts.all() if fact.text == text] == [key]
    assert not re.search(r"(?<!\\)\[\[|<%|%%|<!-- these", line_with(vault, "Likes"))
