"""A turn does not wait for many unindexed notes, nor a search for a commit after each write."""

import os

import pytest

from brain_graph.search.indexing import index, ingest
from brain_graph.sources.thalamus import scanner
from tests.search.test_index import index_of
from tests.support.harness import call, eventually, write_note
from tests.support.searching import ids, paths, say


@pytest.fixture
def many_notes(vault, monkeypatch):
    monkeypatch.setattr(ingest, "_INLINE_NOTES", 10)
    monkeypatch.setattr(ingest, "_NOTES_A_STEP", 4)
    for number in range(30):
        note = write_note(vault, f"{number}.md", f"Parcel PK-{number}")
        os.utime(note, (1e9 + number, 1e9 + number))


def test_the_newest_notes_answer_first_and_a_restart_goes_on(open_brain, many_notes, monkeypatch):
    with monkeypatch.context() as patches, open_brain() as brain:
        patches.setattr(index, "_PAUSE_FOR_A_TURN", 600)
        say(brain, "The parcel came")
        assert sorted(ids(brain, "parcel")) == ["26.md", "27.md", "28.md", "29.md", "t0"]
        assert "still being indexed" in call(brain, "brain_search", query="parcel")["note"]
        assert "still being indexed" in brain.heartbeat("Where is my parcel?")
    brain = open_brain()
    assert len(ids(brain, "parcel", limit=50)) >= 9
    eventually(lambda: not index_of(brain).notice)
    assert len(ids(brain, "parcel", limit=50)) == 31
    assert "note" not in call(brain, "brain_search", query="parcel")


def test_sync_waits_for_all_of_them(brain, many_notes, monkeypatch):
    monkeypatch.setattr(index, "_PAUSE_FOR_A_TURN", 600)
    assert "0.md" not in paths(brain, "PK-0")
    assert brain.sync().warnings == []
    assert paths(brain, "PK-0")[0] == "0.md"


def test_chunks_that_wait_for_a_commit_are_found_from_any_process(open_brain, vault):
    brain, other = open_brain(), open_brain()
    say(brain, *(f"Parcel PK-{number}" for number in range(1_000)), at="2020-01-01")
    brain.sync()
    commit = (vault / "_brain/index/keywords/meta.json").read_bytes()
    say(brain, "Which parcel held the kiln?", "The blue one", thread="new")
    for each in (brain, other):
        assert ids(each, "parcel kiln")[:2] == ["new0", "new1"]
        assert ids(each, "kiln", since="2021-01-01", kind="message")[0] == "new0"
        assert ids(each, "kiln", kind="note") == []
    assert (vault / "_brain/index/keywords/meta.json").read_bytes() == commit
    say(brain, "Ana> I play the cello", thread="named")
    assert "person" in other.search("What does Ana play?", explain=True)[0].signals


def test_a_turn_leaves_the_first_look_to_the_worker_and_other_calls_wait_for_it(
    open_brain, vault, many_notes, monkeypatch
):
    monkeypatch.setattr(scanner, "_READ_IN_A_TURN", 10)
    monkeypatch.setattr(scanner, "_PAUSE_FOR_THE_TURN", 600)
    write_note(vault, "Chores.md", "- [ ] Descale the kettle 📅 2026-03-02")
    brain = open_brain()
    assert "PK-29" in brain.heartbeat("Where is parcel PK-29?")
    assert not list(vault.rglob("from-notes.jsonl"))
    assert "Descale the kettle" in str(brain.commitments.all())
    assert "Descale the kettle" in brain.heartbeat("Hello")


def test_a_first_look_that_a_turn_has_left_is_finished_by_close(
    open_brain, vault, many_notes, monkeypatch
):
    monkeypatch.setattr(scanner, "_READ_IN_A_TURN", 10)
    write_note(vault, "Chores.md", "- [ ] Descale the kettle 📅 2026-03-02")
    with open_brain() as brain:
        brain.heartbeat("Hello")
    assert "Descale the kettle" in open_brain().heartbeat("Hello")
