"""Belief, decisions, dialogue, handoff and the end of a session."""

import pytest

from brain_graph.errors import InvalidInputError
from tests.support.harness import attempt, call, edit_note, file_bytes
from tests.support.models import scripted

TALK = [
    {"role": "user", "content": "Add login. Handlers always return problem details.", "id": "m1"},
    {"role": "assistant", "content": "The schema is written.", "id": "m2"},
]


def work(brain):
    brain.add_messages(TALK, thread_id="t")
    brain.tasks.begin("auth", "coder", ["Write the schema", "Test it"], thread_id="t")
    brain.tasks.update(
        status="completed", files_modified=["auth.py"], key_findings=["Quokka tokens expire hourly"]
    )
    return brain


def everything(vault):
    return b"".join(file_bytes(vault).values()).decode()


def test_belief_merges_by_field_and_events_keep_earlier_values(brain):
    assert call(brain, "brain_belief_load")["belief"]["project"]["tech_stack"] == []
    call(brain, "brain_belief_update", project={"name": "Kiln", "tech_stack": ["Flask"]})
    call(brain, "brain_belief_update", current_focus={"blockers": ["No key"], "task_id": "auth"})
    call(brain, "brain_belief_update", project={"tech_stack": ["Django"], "name": None})
    belief = call(brain, "brain_belief_update", current_focus={"blockers": []})["belief"]
    assert (belief["project"]["name"], belief["project"]["tech_stack"]) == ("Kiln", ["Django"])
    assert belief["current_focus"] == {"task_id": "auth", "understanding": "", "blockers": []}
    assert [event.data["value"] for event in brain.recall("Flask").events] == [["Flask"]]


def test_a_misspelt_belief_field_changes_nothing(brain):
    with pytest.raises(InvalidInputError, match="no field 'pattern'"):
        brain.tasks.update_belief(project={"name": "Kiln"}, codebase={"pattern": ["x"]})
    assert brain.tasks.belief().project.name == ""


def test_a_ruined_belief_is_named_and_left_as_it_is(brain, vault):
    brain.tasks.update_belief(project={"name": "Kiln"})
    (file := vault / "_brain/tasks/belief.jsonl").write_text("{oops")
    assert "belief.jsonl" in attempt(brain, "brain_belief_load")["error"]
    assert not attempt(brain, "brain_belief_update", project={"name": "x"})["success"]
    assert file.read_text() == "{oops"


def test_decisions_are_numbered_in_their_task_and_join_the_history(brain, clock):
    work(brain).tasks.begin("docs", "writer")
    first = {
        "task_id": "auth",
        "decision": "Host on Heroku",
        "rationale": "It is quick",
        "alternatives": [{"option": "A VPS", "rejected_reason": "upkeep"}],
        "impact": "HIGH",
    }
    logged = [call(brain, "brain_task_decision_log", **first) for _ in range(2)]
    assert [result["number"] for result in logged] == [1, 1]
    assert logged[0]["decision"]["alternatives"] == first["alternatives"]
    clock.advance(days=1)
    other = {"task_id": "docs", "decision": "Host everything on Fly.io", "rationale": "Cheaper"}
    later = call(brain, "brain_task_decision_log", **other)
    assert later["number"] == 1
    assert [found["decision_id"] for found in later["possible_reversals"]] == [
        logged[0]["decision_id"]
    ]
    (found,) = call(brain, "brain_decision_history", query="Heroku")["results"]
    assert (found["task_id"], found["alternatives"]) == ("auth", ["A VPS (upkeep)"])


def test_a_handoff_reaches_the_agent_that_it_names(brain):
    work(brain).tasks.begin("docs", "writer", thread_id="w")
    handoff = {"to_agent": "Tester", "context": "Schema is in", "pending": ["Try expiry"]}
    call(brain, "brain_handoff_write", thread_id="t", **handoff)
    assert call(brain, "brain_session_end", thread_id="t", reason="handoff")["status"] == "handoff"
    read = call(brain, "brain_handoff_read", agent="tester")
    assert (read["task_id"], read["handoff"]["from_agent"]) == ("auth", "coder")
    assert call(brain, "brain_handoff_read", agent="reviewer")["handoff"] is None
    assert "Pending: Try expiry" in brain.heartbeat(agent="tester")
    assert "Try expiry" not in brain.heartbeat(agent="reviewer")
    assert "Try expiry" not in brain.heartbeat(thread_id="w")
    assert brain.tasks.update("auth", thread_id="new").agent == "Tester"
    assert "Now at step 2 (pending): Test it" in brain.heartbeat(thread_id="new")
    call(brain, "brain_session_end", thread_id="new", reason="completed")
    assert call(brain, "brain_handoff_read", agent="tester")["handoff"] is None


def test_ending_for_a_handoff_that_is_not_written_pauses_and_says_so(brain):
    ended = call(work(brain), "brain_session_end", reason="handoff")
    assert ended["status"] == "paused"
    assert "brain_handoff_write" in ended["warnings"][0]


def test_without_a_model_the_summary_quotes_and_counts(brain, clock):
    work(brain)
    clock.advance(minutes=5)
    ended = call(brain, "brain_session_end", reason="paused", thread_id="t")
    dialogue = ended["dialogue"]
    assert ended["mode"] == "fallback"
    assert dialogue["summary"] == (
        f"Asked: “{TALK[0]['content']}” 1 of 2 steps done. Last reply: “{TALK[1]['content']}”"
    )
    assert (dialogue["started_at"][11:16], dialogue["ended_at"][11:16]) == ("10:00", "10:05")
    assert "Quokka tokens expire hourly" in dialogue["outcomes"]
    belief = brain.tasks.belief()
    assert (belief.codebase.key_files, belief.current_focus.task_id) == (["auth.py"], "auth")
    call(brain, "brain_session_end", reason="paused", thread_id="t")
    assert len(brain.tasks.require("auth").dialogues) == 1
    assert brain.tasks.end("completed").warnings == ["Steps left undone: 2"]
    assert brain.tasks.belief().current_focus.task_id is None


def test_a_model_teaches_only_what_the_session_said(open_brain):
    reply = {
        "summary": "The login schema is written.",
        "conventions": ["Handlers return problem details", "Deploy on Fridays with Jenkins"],
    }
    brain = work(open_brain(model=scripted(reply)))
    ending = brain.tasks.end("paused", thread_id="t")
    assert (ending.usage["mode"], ending.dialogue.summary) == ("model", reply["summary"])
    assert brain.tasks.belief().codebase.conventions == ["Handlers return problem details"]


@pytest.mark.parametrize("reply", ["", {"summary": "Bananas ripen."}, RuntimeError("down")])
def test_a_failing_model_gives_way_to_quotes(open_brain, reply):
    ending = work(open_brain(model=scripted(reply))).tasks.end("paused", thread_id="t")
    assert ending.usage["mode"] == "fallback"
    assert ending.dialogue.summary.startswith("Asked: “Add login.")


def test_an_end_that_fails_midway_stores_nothing(brain, vault):
    work(brain)
    (vault / "_brain/tasks/belief.jsonl").write_text("{oops")
    before = file_bytes(vault)
    assert not attempt(brain, "brain_session_end", reason="completed", summary="Done")["success"]
    assert file_bytes(vault) == before
    assert brain.tasks.require("auth").status == "active"


def test_the_daily_summary_reports_progress(brain, clock):
    work(brain).tasks.end("paused", summary="Stopped for lunch")
    call(brain, "brain_consolidate", scope="daily")
    summary = brain.get("daily")
    assert "auth" in summary
    assert "1 of 2 steps done" in summary


WRITES = {
    "finding": lambda tasks: tasks.update(key_findings=["Zanzibar limits"]),
    "task_note": lambda tasks: tasks.update(notes=["Zanzibar limits"]),
    "dialogue": lambda tasks: tasks.save_dialogue("Zanzibar limits"),
    "handoff": lambda tasks: tasks.write_handoff("tester", "Zanzibar limits"),
}


@pytest.mark.parametrize("kind", WRITES)
def test_what_is_searchable_can_be_opened_and_forgotten(brain, vault, kind):
    WRITES[kind](work(brain).tasks)
    (hit,) = brain.search("Zanzibar")
    assert hit.kind == kind
    assert (vault / hit.path).exists()
    assert "Zanzibar limits" in brain.get("id", hit.id)
    brain.tasks.end("handoff", hand_to="tester", thread_id="t")
    brain.forget(hit.id)
    assert "Zanzibar" not in everything(vault)
    assert brain.search("Zanzibar") == []
    assert brain.tasks.require("auth").key_findings == ["Quokka tokens expire hourly"]


def test_a_forgotten_message_leaves_the_summary_and_handoff_that_quoted_it(brain, vault):
    work(brain).tasks.end("handoff", hand_to="tester", thread_id="t")
    assert (
        len({path.split("/")[1] for path, b in file_bytes(vault).items() if b"Add login" in b}) > 1
    )
    brain.forget("m1")
    assert "Add login" not in everything(vault)


def test_a_whole_task_can_be_forgotten(brain, vault):
    work(brain).tasks.end("paused")
    brain.forget(brain.tasks.require("auth").head.id)
    assert brain.tasks.all() == []
    assert "Quokka" not in everything(vault)
    assert "auth" not in everything(vault / "_brain/tasks") + everything(vault / "_brain/akashic")


def test_the_users_lines_outlive_a_forgotten_task_without_its_name(brain, vault):
    path = call(work(brain), "brain_working_load")["vault_path"]
    edit_note(vault, path, "# auth\n", "# auth\n\nAsk Odile.\n")
    forgotten = brain.forget(brain.records("task").get("auth").id)
    assert list(forgotten.deleted_notes) == [path]
    assert [(vault / kept).read_text() for kept in forgotten.kept_notes] == ["Ask Odile.\n"]
    assert [name for name in file_bytes(vault) if "auth" in name] == []


def test_a_forgotten_decision_leaves_its_task(brain, vault):
    tasks = work(brain).tasks
    logged = tasks.log_decision("Use Zanzibar", "It scales", alternatives=["Zanzibar Lite"])
    call(brain, "brain_forget", id=logged.record.id)
    assert "zanzibar" not in everything(vault).lower()
    assert tasks.decisions(tasks.require("auth")) == []


@pytest.mark.parametrize("given", [None, TALK])
def test_forgetting_another_threads_message_of_the_same_id_spares_the_summary(open_brain, given):
    reply = {"summary": "Login is written.", "conventions": ["Handlers return problem details"]}
    brain = work(open_brain(model=scripted(reply)))
    brain.tasks.end("handoff", hand_to="tester", thread_id="t", messages=given)
    brain.add_messages([{**TALK[0], "content": "The kiln is late."}], thread_id="other")

    brain.forget("m1", thread_id="other")
    assert brain.tasks.read_handoff().context == reply["summary"]
    assert brain.tasks.belief().codebase.conventions == reply["conventions"]

    brain.forget("m1", thread_id="t")
    assert (brain.tasks.require("auth").dialogues, brain.tasks.read_handoff()) == ([], None)
    assert brain.tasks.belief().codebase.conventions == []


def test_one_text_is_not_taken_for_a_list_of_alternatives(brain):
    with pytest.raises(InvalidInputError, match="alternatives"):
        work(brain).tasks.log_decision("Use Redis", "It is quick", alternatives="Memcached")


def test_a_task_is_found_by_its_steps_shown_and_forgotten(brain, vault):
    record = brain.records("task").add(
        {"task_id": "jam", "agent": "cook", "steps": ["Peel quinces", "Boil quinces"]}
    )
    brain.tasks.update(status="completed")
    [hit] = brain.search("peel quinces", kind="task")
    assert (hit.id, hit.kind, hit.text) == (record.id, "task", "Peel quinces (completed)")
    brain.tasks.end("completed", summary="Done")
    assert "Peel quinces" in brain.get("id", hit.id)
    brain.forget(hit.id)
    assert brain.search("quinces") == []
    assert b"quinces" not in b"".join(file_bytes(vault, caches=True).values())


def test_a_tasks_record_takes_a_status_an_agent_and_more_steps(brain):
    tasks = brain.records("task")
    tasks.add({"task_id": "jam", "agent": "cook", "steps": ["Peel"]})
    added = tasks.add({"task_id": "jam", "agent": "cook", "steps": ["Boil"], "status": "paused"})
    assert (added.value.steps, added.value.status) == (["Peel", "Boil"], "paused")
    for change in (
        {"status": "active"},
        {"agent": "packer", "steps": ["Peel", "Boil", "Pot"]},
        {"status": "completed"},
    ):
        assert tasks.update(added.id, **change).value.model_dump(include=set(change)) == change
    for change in ({"status": "handoff"}, {"steps": []}, {"task_id": "pie"}, {"agent": "cook"}):
        with pytest.raises(InvalidInputError):
            tasks.update(added.id, **change)
    assert brain.tasks.require("jam").status == "completed"
