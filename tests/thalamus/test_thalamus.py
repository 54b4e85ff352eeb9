import os
import shutil
from datetime import UTC, datetime

import pytest

from tests.support.harness import eventually, write_note


def logged(brain):
    events = brain.recall(since="2000-01-01", limit=100).events
    return [(event.type, event.data["path"]) for event in events if event.type.startswith("file.")]


@pytest.fixture
def watching(vault, open_brain):
    write_note(vault, "notes/a.md", "heron")
    brain = open_brain(watch={"debounce_ms": 300})
    brain.watch()
    return brain


def test_a_first_scan_is_no_activity_nor_is_a_lost_index(vault, open_brain):
    write_note(vault, "old.md", "heron")
    with open_brain() as brain:
        assert brain.sync().added == 1
    shutil.rmtree(vault / "_brain/index")
    assert open_brain().search("heron")
    assert logged(open_brain()) == []


def test_changes_made_while_nothing_ran_are_picked_up_once(vault, open_brain):
    for name in ("edited", "moved", "gone", "touched"):
        write_note(vault, f"{name}.md", f"About {name}\n")
    open_brain().sync()
    write_note(vault, "edited.md", "About edited\nBudget is 40k\n")
    write_note(vault, "new.md", "Fresh")
    (vault / "moved.md").rename(vault / "there.md")
    (vault / "gone.md").unlink()
    os.utime(vault / "touched.md", (1, 1))

    open_brain().sync()

    events = {e.type: e.data for e in open_brain().recall().events}
    assert len(logged(open_brain())) == 4
    assert events["file.modified"]["diff_summary"] == "1 line added: Budget is 40k"
    assert (events["file.renamed"]["old_path"], events["file.renamed"]["path"]) == (
        "moved.md",
        "there.md",
    )
    assert (events["file.created"]["path"], events["file.deleted"]["path"]) == ("new.md", "gone.md")


def test_a_change_is_dated_when_it_was_saved(vault, brain, clock):
    brain.sync()
    saved = datetime(2026, 3, 4, 9, tzinfo=UTC)
    os.utime(write_note(vault, "a.md", "x"), (saved.timestamp(),) * 2)
    clock.advance(days=5)
    brain.sync()
    assert brain.recall().events[0].timestamp == saved


def test_other_exclusions_are_no_activity(vault, open_brain):
    write_note(vault, "Private/a.md", "heron")
    for exclude in ([], ["Private"], []):
        open_brain(exclude_paths=exclude).sync()
    assert logged(open_brain()) == []


def test_an_open_brain_notices_a_new_note_without_a_watcher(vault, brain):
    brain.sync()
    write_note(vault, "a.md", "heron")
    assert eventually(lambda: brain.search("heron"))[0].path == "a.md"


def test_a_burst_of_saves_is_one_event(vault, open_brain):
    brain = open_brain(watch={"debounce_ms": 1500})
    brain.watch()
    for number in range(10):
        write_note(vault, "a.md", f"draft{number}")
    eventually(lambda: brain.search("draft9"))
    assert eventually(lambda: logged(brain)) == [("file.created", "a.md")]


@pytest.mark.parametrize("moves_away_first", [False, True])
def test_an_atomic_save_is_a_change_and_no_deletion(vault, watching, moves_away_first):
    temporary = write_note(vault, "notes/a.md.tmp", "egret")
    if moves_away_first:
        (vault / "notes/a.md").rename(vault / "notes/a.md~")
    temporary.rename(vault / "notes/a.md")
    assert eventually(lambda: logged(watching)) == [("file.modified", "notes/a.md")]
    assert [hit.text for hit in watching.search("egret heron")] == ["egret"]


def test_a_folder_moved_out_of_the_vault_leaves_the_index(vault, watching, tmp_path):
    (vault / "notes").rename(tmp_path / "away")
    assert eventually(lambda: logged(watching)) == [("file.deleted", "notes/a.md")]
    assert watching.search("heron") == []


def test_listed_source_files_are_watched_and_auth_code_matters_most(vault, open_brain):
    brain = open_brain(watch={"patterns": ["**/*.py"]})
    brain.sync()
    paths = ["src/auth/login.py", "src/colours.py", "tests/test_colours.py"]
    for path in [*paths, "tests/auth/test_login.py", "ignored.md"]:
        write_note(vault, path, f"def check():\n    return {len(path) % 2}\n")
    brain.sync()
    priority = {event.data["path"]: event.priority for event in brain.recall().events}
    assert priority[paths[0]] > priority[paths[1]] > priority[paths[2]]
    assert priority[paths[0]] > priority["tests/auth/test_login.py"]
    assert "ignored.md" not in priority


def test_importance_grows_with_the_change(vault, brain):
    afters = ["one  two\n\n", "one two\nthree", "one two\n" + "a new sentence\n" * 500]
    paths = ["a.md", "b.md", "c.md"]
    for texts in (["one two"] * 3, afters):
        for path, text in zip(paths, texts, strict=True):
            write_note(vault, path, text)
        brain.sync()
    events = brain.recall(since="2000-01-01").events
    priority = {e.data["path"]: e.priority for e in events if e.type == "file.modified"}
    spacing, small, large = (priority[path] for path in paths)
    assert 0 <= spacing < small < large <= 100


@pytest.mark.parametrize("name", ["Plan.md", "Plan.markdown"])
def test_a_comment_in_a_note_reaches_no_event(vault, open_brain, name):
    brain = open_brain(embeddings=None, watch={"patterns": ["**/*.md", "**/*.markdown"]})
    brain.sync()
    write_note(vault, name, "Buy a kiln. %% heron %%")
    brain.sync()
    (event,) = brain.recall().events
    assert event.data["content_snippet"] == "Buy a kiln."
