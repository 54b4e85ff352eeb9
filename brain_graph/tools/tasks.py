"""The tools of the `task` group: here, those for decisions, dialogue, handoff and ending."""

from typing import Annotated, Any

from pydantic import Field

from brain_graph.dates.clock import timestamp
from brain_graph.text.fields import IgnoreCase
from brain_graph.tools import task_state
from brain_graph.tools.results import Result
from brain_graph.tools.spec import Arguments, Call, Tool, tool
from brain_graph.tools.task_state import TaskArguments, decision_fields
from brain_graph.working.tasks.models import EndReason, Impact, Text, Texts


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
        "decision": decision_fields(logged),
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
    return {"task_id": task.task_id, "handoff": line.handoff, "warnings": task.warnings}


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
    *task_state.TOOLS,
    brain_task_decision_log,
    brain_dialogue_save,
    brain_handoff_write,
    brain_handoff_read,
    brain_session_end,
]
