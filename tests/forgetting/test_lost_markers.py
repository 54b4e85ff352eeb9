"""Our part of a note is still ours when its `brain:` comments were deleted or mangled."""

import re
import shutil
from pathlib import Path

import pytest

from tests.forgetting.test_kinds import WORD, traces
from tests.support.harness import call

SECRETS = {"en": f"The {WORD} merger closes in spring", "ko": f"{WORD} 합병은 봄에 마무리한다"}
MINE = "My own thought.\n\n## Notes\n\n- 2026-01-05 lunch with [[Bo]]\n"
DAMAGES = {
    "opening": lambda text: re.sub(r"<!-- brain:\w+ -->\n", "", text),
    "closing": lambda text: re.sub(r"<!-- /brain:\w+ -->\n", "", text),
    "both": lambda text: re.sub(r"<!-- /?brain:\w+ -->\n", "", text),
    "dashes": lambda text: text.replace("<!--", "<!—").replace("-->", "—>"),
    "escaped": lambda text: text.replace("<!--", "&lt;!--").replace("-->", "--&gt;"),
    "saved on Windows": lambda text: re.sub(r"<!-- /.*\n", "", text).replace("\n", " \r\n"),
    "open fence": lambda text: text.replace("<!-- brain:", "```\n<!-- brain:", 1),
}


def only(vault, pattern):
    (path,) = (vault / "_brain").glob(pattern)
    return path


def a_task(brain, vault, secret):
    call(brain, "brain_working_init", task_id="t1", agent="coder", steps=[secret])
    call(brain, "brain_working_update", key_findings=[secret, "Two"])
    note = only(vault, "**/t1*.md")
    return note, re.search(r"brain_id: (\S+)", note.read_text())[1]


def a_finding(brain, vault, secret):
    call(brain, "brain_working_init", task_id="t1", agent="coder", steps=["Look"])
    call(brain, "brain_working_update", key_findings=[secret])
    return only(vault, "**/t1*.md"), brain.search(WORD)[0].id


def a_promise(brain, vault, secret):
    person = brain.people.update("Ana Ruiz", role="Buyer")
    return vault / person.vault_path, brain.commitments.track(secret, "Ana Ruiz").record.id


def home(brain, vault, secret):
    owed = brain.commitments.track(secret, "me", "2026-02-27").record
    call(brain, "brain_morning_brief")
    return vault / "_brain/Home.md", owed.id


def the_brief(brain, vault, secret):
    return vault / "_brain/Brief.md", home(brain, vault, secret)[1]


def a_memo(brain, vault, secret):
    brain.decisions.log("Merger in spring", "Close the merger in spring")
    debate = brain.debate(f"{secret}?")
    return vault / debate["vault_path"], debate["debate_id"]


def a_memos_source(brain, vault, secret):
    source = brain.decisions.log(secret, secret).record
    brain.decisions.update(source.id, outcome=secret, assessment="negative")
    question = (
        "합병은 봄에 마무리할까?" if secret == SECRETS["ko"] else "Close the merger in spring?"
    )
    return vault / brain.debate(question)["vault_path"], source.id


def a_review(brain, vault, secret):
    source = brain.decisions.log(secret, secret, expected_outcome=secret).record
    brain.decisions.update(source.id, outcome=secret, assessment="negative")
    return vault / brain.review(source.id)["vault_path"], source.id


def a_fact(brain, vault, secret):
    fact = brain.write("fact", secret)
    return only(vault, "**/facts.md"), fact


NOTES = [a_task, a_finding, a_promise, home, the_brief, a_memo, a_memos_source, a_review, a_fact]


def damage(note, how):
    assert WORD in note.read_text().lower()
    note.write_bytes(f"{DAMAGES[how](note.read_text())}\n{MINE}".encode())


@pytest.mark.parametrize("how", DAMAGES)
@pytest.mark.parametrize("make", NOTES)
def test_forgetting_takes_our_lines_and_keeps_the_users(open_brain, vault, make, how):
    language = "ko" if how in ("both", "escaped") else "en"
    brain = open_brain(embeddings=None, language=language)
    note, key = make(brain, vault, SECRETS[language])
    damage(note, how)
    kept = brain.forget(key).kept_notes
    assert traces(vault) == []
    if note.exists():
        assert MINE in note.read_text()
    else:
        assert (vault / kept[0]).read_text().lstrip("`\n") == MINE


@pytest.mark.parametrize("how", ["opening", "closing", "both", "dashes"])
def test_a_forgotten_person_leaves_only_the_users_lines(brain, vault, how):
    note, _ = a_promise(brain, vault, SECRETS["en"])
    damage(note, how)
    (kept,) = brain.forget(brain.people.update("Ana Ruiz").id).kept_notes
    # In a record's note, that heading is one of ours.
    assert (vault / kept).read_text() == MINE.replace("## Notes\n\n", "")


@pytest.mark.parametrize("how", ["opening", "closing", "both", "dashes"])
def test_the_next_rewrite_puts_the_markers_back(brain, vault, how):
    note, _ = a_task(brain, vault, SECRETS["en"])
    whole = note.read_text()
    damage(note, how)
    call(brain, "brain_working_update", key_findings=["Three"])
    assert note.read_text() == whole.replace("- Two\n", "- Two\n- Three\n") + f"\n{MINE}"


def test_a_copy_that_an_earlier_version_left_behind_a_lone_marker_goes_too(brain, vault):
    note, key = a_finding(brain, vault, SECRETS["en"])
    ours = re.search(r"(?s)<!-- brain.*", note.read_text())[0]
    damage(note, "closing")
    note.write_text(f"{note.read_text()}\n{ours}")
    brain.forget(key)
    assert traces(vault) == []
    assert MINE in note.read_text()


def test_what_the_user_wrote_among_our_lines_is_kept(brain, vault):
    note, key = a_task(brain, vault, SECRETS["en"])
    text = DAMAGES["both"](note.read_text())
    note.write_text(text.replace("- Two", "Ask Bo.\n\n- Two").replace("## Plan", "Odd.\n## Plan"))
    (kept,) = brain.forget(key).kept_notes
    assert (vault / kept).read_text().split() == ["Odd.", "Ask", "Bo."]


@pytest.mark.parametrize(("make", "mine"), [(a_task, MINE), (a_memo, f"# My view\n\n{MINE}")])
def test_the_users_headings_stay_when_they_deleted_all_of_our_part(brain, vault, make, mine):
    note, key = make(brain, vault, SECRETS["en"])
    note.write_text(re.sub(r"(?s)<!-- brain.*", mine, note.read_text()))
    (kept,) = brain.forget(key).kept_notes
    assert (vault / kept).read_text() == mine


def test_a_tick_on_home_counts_without_a_marker(brain, vault):
    note, key = home(brain, vault, SECRETS["en"])
    note.write_text(DAMAGES["closing"](note.read_text()).replace("- [ ]", "- [x]"))
    brain.sync()
    assert brain.records("commitment").get(key).value.status == "done"


@pytest.mark.parametrize("make", [a_task, a_finding])
def test_a_renamed_or_copied_note_of_a_task_forgets_too(brain, vault, make):
    note, key = make(brain, vault, SECRETS["en"])
    note.with_name("Copy.md").write_text(note.read_text())
    note.rename(note.with_name("Renamed.md"))
    brain.forget(key)
    assert traces(vault) == []


def test_a_tasks_title_goes_though_the_user_wrote_above_it(brain, vault):
    task = brain.tasks.begin(f"{WORD} [[merger]]", "coder", ["Look"]).task
    note = only(vault, "tasks/*.md")
    note.write_text(note.read_text().replace("\n# ", "\n# Mine\n\n# "))
    (kept,) = brain.forget(task.head.id).kept_notes
    assert (vault / kept).read_text() == "# Mine\n"


def test_a_page_that_the_first_release_wrote_is_known_too(open_brain, vault):
    released = Path(__file__).parents[1] / "compatibility/vault-d1ea993"
    shutil.copytree(released, vault, dirs_exist_ok=True)
    note = vault / "_brain/ceo/people/강다온.md"
    note.write_text(DAMAGES["both"](note.read_text()))
    brain = open_brain(embeddings=None)
    (owed,) = (c for c in brain.commitments.all() if "churn figures" in c.description)
    brain.forget(owed.id)
    assert "churn figures" not in note.read_text()
    assert "## 회의" not in note.read_text()


def test_a_memo_that_the_first_release_wrote_is_known_too(open_brain, vault):
    shutil.copytree(Path(__file__).parents[1] / "compatibility/vault-v1", vault, dirs_exist_ok=True)
    (note,) = (path for path in vault.rglob("*.md") if "## Dissent" in path.read_text())
    note.write_text(f"{DAMAGES['both'](note.read_text())}\n{MINE}")
    (kept,) = open_brain(embeddings=None).forget("deb-01KJSJ7S806NPNNPBAF5NXQBM2").kept_notes
    assert (vault / kept).read_text() == MINE
