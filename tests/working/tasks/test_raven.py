import json

import pytest

from brain_graph.errors import InvalidInputError
from tests.support.harness import call, file_bytes, run_cli, write_note

WORKING = {
    "session_id": "s-1",
    "agent": "coder",
    "task_id": "auth",
    "started_at": "2026-02-10T09:00:00Z",
    "last_activity": "2026-02-10T11:30:00Z",
    "plan": {
        "steps": [
            {"id": 1, "description": "Write the schema", "status": "completed"},
            {"id": 2, "description": "엔드포인트 추가", "status": "in_progress"},
            {"id": 3, "description": "Test it", "status": "pending"},
        ],
        "current_step": 2,
    },
    "context": {"files_read": ["a.py"], "files_modified": [], "key_findings": ["Tokens expire"]},
    "notes": "Mind the cache",
    "handoff": {"from_agent": "coder", "to_agent": "tester", "context": "Half done"},
}
DECISION = {
    "id": 1,
    "timestamp": "2026-02-10T10:00:00Z",
    "decision": "Use JWT",
    "rationale": "No session store",
    "alternatives": [{"option": "Cookies", "rejected_reason": "CSRF"}],
    "impact": "high",
}
DIALOGUE = {"session_id": "s-0", "started_at": "2026-02-09T09:00:00Z", "summary": "Agreed on scope"}
FILES = {
    "memory/belief.json": {
        "updated_at": "2026-02-10T11:00:00Z",
        "project": {"name": "Kiln", "tech_stack": ["Python"], "owner": "Odile"},
        "codebase": {"key_files": {"app.py": "entry point"}},
        "current_focus": {"task_id": None},
    },
    "memory/working.json": WORKING,
    "memory/decisions/auth.json": {"task_id": "auth", "decisions": [DECISION]},
    "memory/decisions/old.json": [{"decision": "Drop Python 2", "rationale": None}],
    "dialogue/auth.json": {"sessions": [DIALOGUE]},
}


@pytest.fixture
def raven(tmp_path):
    def write(changes=(), encoding="utf-8"):
        for path, content in {**FILES, **dict(changes)}.items():
            text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
            write_note(tmp_path / "project/.raven/state", path, text.encode(encoding))
        return tmp_path / "project"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_a_state_folder_is_taken_in_whole(brain, raven, encoding):
    report = brain.import_file(raven(encoding=encoding))
    assert report.problems == []
    loaded = call(brain, "brain_working_load")
    working = loaded["working"]
    for key in ("session_id", "agent", "task_id", "plan", "context"):
        assert working[key] == WORKING[key]
    assert working["last_activity"].startswith("2026-02-10T11:30")
    assert (working["notes"], working["handoff"]["to_agent"]) == (["Mind the cache"], "tester")
    assert loaded["decisions"][0]["alternatives"] == DECISION["alternatives"]
    assert loaded["decisions"][0]["timestamp"].startswith("2026-02-10T10:00")
    assert loaded["dialogues"][0]["summary"] == "Agreed on scope"
    belief = brain.tasks.belief()
    assert (belief.project.owner, belief.codebase.key_files) == ("Odile", ["app.py: entry point"])
    assert brain.tasks.require("old").status == "closed"


def test_a_second_import_writes_nothing(brain, raven, vault, clock):
    first = brain.import_file(raven())
    before = file_bytes(vault)
    clock.advance(days=2)
    second = brain.import_file(raven() / ".raven/state")
    assert file_bytes(vault) == before
    assert second.restored == 0
    assert second.already_there == first.restored == 11


def test_a_second_import_undoes_no_work_done_since(brain, raven):
    brain.import_file(raven())
    brain.tasks.update(status="completed")
    brain.tasks.update_belief(project={"name": "Larkspool"})
    brain.import_file(raven())
    assert brain.tasks.require("auth").current_step.id == 3
    assert brain.tasks.belief().project.name == "Larkspool"
    brain.tasks.end("completed")
    brain.tasks.begin("auth", "coder")
    brain.import_file(raven())
    assert brain.tasks.require("auth").files_read == []


def test_progress_made_in_the_folder_comes_with_the_next_import(brain, raven):
    brain.import_file(raven())
    steps = [{**step, "status": "done"} for step in WORKING["plan"]["steps"][:2]] + ["Test it"]
    moved = {**WORKING, "plan": {"steps": steps, "current_step": 3}}
    brain.import_file(raven({"memory/working.json": moved}))
    task = brain.tasks.require("auth")
    assert (task.current_step.id, len(task.steps), task.key_findings) == (3, 3, ["Tokens expire"])


def test_a_step_in_progress_outranks_a_number_counted_from_zero(brain, raven):
    from_zero = {**WORKING, "plan": {**WORKING["plan"], "current_step": 1}}
    brain.import_file(raven({"memory/working.json": from_zero}))
    assert brain.tasks.require("auth").current_step.id == 2


def test_a_blank_step_keeps_its_place(brain, raven):
    blank = {**WORKING, "plan": {"steps": [{"description": None}, "Test it"], "current_step": 2}}
    assert brain.import_file(raven({"memory/working.json": blank})).problems == []
    assert brain.tasks.require("auth").current_step.description == "Test it"


def test_a_null_session_means_that_nothing_is_active(brain, raven):
    brain.import_file(raven({"memory/working.json": {**WORKING, "session_id": None}}))
    assert call(brain, "brain_working_load")["working"] is None
    assert brain.search("tokens expire")[0].kind == "finding"


@pytest.mark.parametrize("session", [{}, {"session_id": None}])
def test_a_plan_is_kept_without_a_session(brain, raven, session):
    working = {key: value for key, value in WORKING.items() if key != "session_id"} | session
    assert brain.import_file(raven({"memory/working.json": working})).problems == []
    assert len(brain.tasks.require(WORKING["task_id"]).steps) == len(WORKING["plan"]["steps"])


def test_an_unreadable_file_fails_the_command(vault, raven):
    next((folder := raven(FILES)).rglob("working.json")).write_text("{torn")
    done = run_cli("import", folder, vault=vault, check=False)
    assert (done.returncode, "working.json" in done.stderr + done.stdout) == (1, True)


def test_bad_files_and_entries_are_named_and_the_rest_comes_in(vault, raven):
    undated = {**DECISION, "decision": "Use bcrypt", "timestamp": "03/04/2026"}
    changes = {
        "memory/belief.json": '{"project": ',
        "dialogue/auth.json": {"a": [], "b": []},
        "memory/decisions/auth.json": [{"rationale": "no decision"}, undated, DECISION],
    }
    done = run_cli("import", raven(changes), "--json", vault=vault, check=False)
    report = json.loads(done.stdout)
    assert [problem.split("state/")[1].split(": ")[:2] for problem in report["problems"]] == [
        ["memory/belief.json", "is not valid JSON"],
        ["memory/decisions/auth.json", "entry 1 was left out"],
        ["memory/decisions/auth.json", "entry 2 was left out"],
        ["dialogue/auth.json", "must be a list, or an object that holds one list"],
    ]
    assert (report["added"]["decisions"], report["added"]["working_states"]) == (2, 1)


def test_the_vaults_own_plan_is_never_replaced(brain, raven):
    brain.tasks.begin("auth", "coder", ["Ours"])
    (problem,) = brain.import_file(raven()).problems
    assert "its own work" in problem
    assert [step.description for step in brain.tasks.require("auth").steps] == ["Ours"]
    assert brain.tasks.read_handoff() is None
    assert brain.search("tokens expire")[0].kind == "finding"


def test_what_was_forgotten_is_not_imported_again(brain, raven):
    brain.import_file(raven())
    ids = {brain.search(query)[0].id for query in ("tokens expire", "agreed scope")}
    for key in ids:
        brain.forget(key)
    assert brain.import_file(raven()).restored == 0


def test_another_folder_is_refused(brain, tmp_path):
    with pytest.raises(InvalidInputError, match="holds no"):
        brain.import_file(tmp_path)


def test_transcripts_in_a_folder_named_dialogue_are_no_state(brain, tmp_path):
    captions = "WEBVTT\n\n00:00:01.000 --> 00:00:04.000\n<v Ana>We will ship in May\n"
    write_note(tmp_path, "calls/dialogue/2026-03-02 call.vtt", captions)
    assert brain.import_file(tmp_path / "calls").meetings == 1


def test_an_empty_state_folder_is_refused(brain, tmp_path):
    (tmp_path / ".raven/state/dialogue").mkdir(parents=True)
    with pytest.raises(InvalidInputError, match="holds no task"):
        brain.import_file(tmp_path / ".raven")
