"""The tools of the `task` group: belief, working state, decisions, dialogue and handoffs."""

from typing import Annotated, Any

from pydantic import Field

from brain_graph.adapters.tools.results import Result
from brain_graph.adapters.tools.spec import Arguments, Call, NoArguments, Tool, tool
from brain_graph.kinds.tasks.notes import note_path
from brain_graph.kinds.tasks.task import (
    EndReason,
    Impact,
    StepStatus,
    Task,
    TaskDecision,
    Text,
    Texts,
    as_texts,
)
from brain_graph.language.dates.clock import timestamp
from brain_graph.language.fields import IgnoreCase
from brain_graph.language.packing import how_many_fit, shares
from brain_graph.language.sentences import estimate_tokens

_LISTS_TOKENS = 2400


class TaskArguments(Arguments):
    task_id: str | None = Field(None, description="This thread's task, unless given")


class ProjectFields(Arguments):
    name: str | None = None
    type: str | None = Field(None, description="Such as 'web app' or 'library'")
    tech_stack: Texts | None = None
    structure_summary: str | None = None


class CodebaseFields(Arguments):
    key_files: Texts | None = None
    patterns: Texts | None = None
    conventions: Texts | None = None


class FocusFields(Arguments):
    task_id: str | None = None
    understanding: str | None = None
    blockers: Texts | None = None


class BeliefArguments(Arguments):
    project: ProjectFields | None = Field(None, description="What the project is")
    codebase: CodebaseFields | None = Field(None, description="How its code is written")
    current_focus: FocusFields | None = Field(None, description="What is being worked on")


@tool(NoArguments, "reads")
def brain_belief_load(call: Call, args: NoArguments) -> Result:
    """What is believed about the project, its codebase and the current focus. Read it before
    you start on a task.
    """
    tasks = call.services.tasks
    return {"belief": tasks.belief().model_dump(mode="json"), "warnings": tasks.belief_warnings}


@tool(BeliefArguments, "writes")
def brain_belief_update(call: Call, args: BeliefArguments) -> Result:
    """Record what you have learned about the project. Only the fields that you give change. A
    list replaces the stored one, and an empty text or list clears its field.
    """
    call.services.tasks.update_belief(**args.model_dump(), thread_id=call.thread_id)
    return brain_belief_load.work(call, NoArguments())


class InitArguments(Arguments):
    task_id: str = Field(description="Any text that names the task")
    agent: str = Field(description="Your name or role, such as 'coder'")
    steps: Texts = Field([], description="The plan, in order. Steps are numbered from 1")


@tool(InitArguments, "writes")
def brain_working_init(call: Call, args: InitArguments) -> Result:
    """Begin a task with a plan, or take one up. Unfinished work is never wiped: the result then
    has resumed=true and says where it stands.
    """
    tasks = call.services.tasks
    begun = tasks.begin(args.task_id, args.agent, args.steps, thread_id=call.thread_id)
    result = {"resumed": bool(begun.found), **task_fields(call, begun.task)}
    if begun.found:
        result["summary"] = f"Unfinished work was found and kept. {tasks.describe(begun.found)}"
        planned = {step.description for step in begun.task.steps}
        if unused := [step for step in as_texts(args.steps) if step not in planned]:
            result["steps_not_added"] = unused
            result["summary"] += " To extend its plan, use add_steps of brain_working_update."
    return result


class UpdateArguments(TaskArguments):
    step: int | None = Field(None, description="A step's number, from 1; else the current step")
    status: Annotated[StepStatus | None, IgnoreCase] = Field(
        None, description="Of that step. Completing the current step moves on to the next"
    )
    current_step: int | None = Field(None, description="The number of the step to work on now")
    add_steps: Texts = Field([], description="Steps for the end of the plan")
    files_read: Texts = Field([], description="Paths to add")
    files_modified: Texts = Field([], description="Paths to add")
    key_findings: Texts = Field(
        [], description="Facts that the next agent should not have to dig up"
    )
    notes: Texts = Field([], description="Anything else to remember")


@tool(UpdateArguments, "writes")
def brain_working_update(call: Call, args: UpdateArguments) -> Result:
    """Record progress on a task, after each step: whoever goes on after you knows only this.
    Lists are added to, never replaced.
    """
    tasks = call.services.tasks
    task = tasks.update(**args.model_dump(), thread_id=call.thread_id)
    return {"summary": tasks.describe(task), **_latest_work(task), "warnings": task.warnings}


@tool(TaskArguments, "reads")
def brain_working_load(call: Call, args: TaskArguments) -> Result:
    """Look for unfinished work: its plan, findings, decisions and handoff, and a summary with
    which to ask whether to resume. `working` is null when there is none.
    """
    if task := call.services.tasks.load(args.task_id, thread_id=call.thread_id):
        return task_fields(call, task)
    return {"working": None, "summary": "There is no unfinished work."}


def task_fields(call: Call, task: Task) -> Result:
    tasks = call.services.tasks
    return {
        "summary": tasks.describe(task),
        **_latest_work(task),
        "decisions": [_decision_fields(decision) for decision in tasks.decisions(task)],
        "dialogues": task.dialogues[-3:],
        **_lessons(call, task),
        "vault_path": note_path(task.task_id),
        "warnings": task.warnings,
    }


def _latest_work(task: Task) -> Result:
    """Lists too long for a result lose their oldest items: a cut from the end would hide news."""
    fields: Result = {"working": (working := task.working), "record_id": task.head.id}
    lists = [*working["context"].values(), working["notes"]] if working else []
    rooms = shares([sum(estimate_tokens(t) + 1 for t in texts) for texts in lists], _LISTS_TOKENS)
    kept = [
        min(len(texts), how_many_fit(reversed(texts), room) or 1)
        for texts, room in zip(lists, rooms, strict=True)
    ]
    if omitted := sum(map(len, lists)) - sum(kept):
        for texts, count in zip(lists, kept, strict=True):
            del texts[: len(texts) - count]
        fields["omitted"] = f"{omitted} older items; brain_get of the id {task.head.id} gives all"
    return fields


def _decision_fields(decision: TaskDecision) -> Result:
    record, choice = decision.record, decision.choice
    return {
        "id": choice.number,
        "decision_id": record.id,
        "timestamp": timestamp(record.timestamp),
        "decision": record.decision,
        "rationale": record.reasoning,
        "alternatives": choice.alternatives,
        "impact": choice.impact,
        "status": record.status,
    }


class AlternativeFields(Arguments):
    option: str
    rejected_reason: str = ""


class DecisionArguments(TaskArguments):
    decision: str = Field(description="What was decided")
    rationale: str = Field(description="Why")
    alternatives: list[AlternativeFields | str] = Field([], description="What was turned down")
    impact: Annotated[Impact, IgnoreCase] = Field("medium", description="How much depends on it")


@tool(DecisionArguments, "writes")
def brain_task_decision_log(call: Call, args: DecisionArguments) -> Result:
    """Record a choice made during a task, so that the next agent does not undo it unknowingly.
    It joins the decision history; possible_reversals lists decisions that it may contradict.
    """
    logged = call.services.tasks.log_decision(**args.model_dump(), thread_id=call.thread_id)
    return {
        "task_id": logged.record.task_id,
        "number": logged.choice.number,
        "decision_id": logged.record.id,
        "timestamp": timestamp(logged.record.timestamp),
        "decision": _decision_fields(logged),
        "vault_path": logged.record.vault_path,
        "possible_reversals": call.services.proactive.possible_reversals(logged.record),
    }


class ExchangeFields(Arguments):
    user: str = Field("", description="What the user said")
    agent: str = Field("", description="What you answered")
    outcome: str = Field("", description="What came of it")


class DialogueArguments(TaskArguments):
    summary: str = Field(description="What was discussed and settled")
    key_exchanges: list[ExchangeFields] = Field([], description="The turns that mattered")
    outcomes: Texts = Field([], description="What was achieved")


@tool(DialogueArguments, "writes")
def brain_dialogue_save(call: Call, args: DialogueArguments) -> Result:
    """Add a summary of this session's conversation to the task's history."""
    tasks = call.services.tasks
    return {"dialogue": tasks.save_dialogue(**args.model_dump(), thread_id=call.thread_id)}


class HandoffArguments(TaskArguments):
    to_agent: str = Field(description="Who goes on, such as 'tester'")
    context: str = Field(description="Where things stand, for someone who saw none of it")
    completed: Texts = Field([], description="What is done")
    pending: Texts = Field([], description="What is left")
    notes: Text = Field("", description="Warnings and tips")
    files_to_check: Texts = Field([], description="Where to look first")


@tool(HandoffArguments, "writes")
def brain_handoff_write(call: Call, args: HandoffArguments) -> Result:
    """Leave a task to another agent. Then call brain_session_end with the reason 'handoff'."""
    tasks = call.services.tasks
    return {"handoff": tasks.write_handoff(**args.model_dump(), thread_id=call.thread_id)}


class ReadHandoffArguments(TaskArguments):
    agent: str | None = Field(None, description="Only a handoff that is addressed to this agent")


@tool(ReadHandoffArguments, "reads")
def brain_handoff_read(call: Call, args: ReadHandoffArguments) -> Result:
    """The latest handoff of an unfinished task, or null. Take the task up with
    brain_working_init.
    """
    task = call.services.tasks.handed_over(args.task_id, agent=args.agent, thread_id=call.thread_id)
    if not task or not (line := task.handoff_line(args.agent)):
        return {"handoff": None}
    result = {"task_id": task.task_id, "handoff": line.handoff, "warnings": task.warnings}
    return result | _lessons(call, task)


def _lessons(call: Call, task: Task) -> Result:
    lines = call.services.lessons.of_task(task)
    return {"lessons": [line.text for line in lines]} if lines else {}


class EndArguments(TaskArguments):
    reason: Annotated[EndReason, IgnoreCase] = Field(description="Why the session ends")
    summary: str | None = Field(None, description="What happened; written for you unless given")


@tool(EndArguments, "writes")
def brain_session_end(call: Call, args: EndArguments) -> Result:
    """End your session on a task, saving its state, a summary and what was learned together.
    'completed' clears the working state; 'paused' and 'handoff' keep it for whoever goes on.
    """
    tasks = call.services.tasks
    ending = tasks.end(**args.model_dump(), thread_id=call.thread_id, config=call.config)
    return {
        "task_id": ending.task.task_id,
        "status": ending.task.status,
        "summary": tasks.describe(ending.task),
        "dialogue": ending.dialogue,
        **(ending.usage or {}),
        "warnings": ending.warnings,
    }


TOOLS: list[Tool[Any]] = [
    brain_belief_load,
    brain_belief_update,
    brain_working_init,
    brain_working_update,
    brain_working_load,
    brain_task_decision_log,
    brain_dialogue_save,
    brain_handoff_write,
    brain_handoff_read,
    brain_session_end,
]
