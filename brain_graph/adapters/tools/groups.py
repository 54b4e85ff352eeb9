"""Which tools are in which group."""

from collections.abc import Sequence
from typing import Any, Literal

from brain_graph.adapters.tools import memory, records, tasks, workflows
from brain_graph.adapters.tools.records import SAVE, saving_tool
from brain_graph.adapters.tools.spec import Tool
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.kind import Kind

ToolGroup = Literal["core", "memory", "ceo", "proactive", "debate", "task"]

GROUPS: dict[str, list[Tool[Any]]] = {
    "core": [
        memory.brain_search,
        memory.brain_get,
        memory.brain_write,
        memory.brain_tally,
        records.brain_update_commitment,
        memory.brain_forget,
    ],
    "memory": [
        memory.brain_search,
        memory.brain_get,
        memory.brain_write,
        memory.brain_recall,
        memory.brain_tally,
        workflows.brain_consolidate,
        memory.brain_forget,
    ],
    "ceo": [
        records.brain_log_meeting,
        records.brain_log_decision,
        records.brain_update_decision,
        records.brain_decision_history,
        records.brain_people_lookup,
        records.brain_update_person,
        records.brain_relationship_map,
        records.brain_track_commitment,
        records.brain_update_commitment,
        records.brain_check_commitments,
    ],
    "proactive": [
        workflows.brain_proactive_check,
        workflows.brain_morning_brief,
        workflows.brain_proactive_feedback,
    ],
    "debate": [workflows.brain_debate, workflows.brain_review_decision],
    "task": tasks.TOOLS,
}
DEFAULT_GROUPS = ("memory", "ceo", "proactive", "debate")


def is_our_result(tool_name: str, result: str) -> bool:
    """Whether one of our tools, under any prefix, gave this result."""
    endings = tuple(t.name.removeprefix("brain") for tools in GROUPS.values() for t in tools)
    is_named_so = tool_name.endswith(endings) or SAVE.removeprefix("brain") in tool_name
    return is_named_so and result.startswith('{"success":')


def tools_in(groups: Sequence[str], kinds: Sequence[Kind[Any]] = ()) -> list[Tool[Any]]:
    """The tools of some groups. "core" and "memory" have one more for each of `kinds`."""
    names = dict.fromkeys(group.lower() for group in groups or DEFAULT_GROUPS)
    if unknown := [name for name in names if name not in GROUPS]:
        raise InvalidInputError(f"There is no tool group {unknown[0]!r}; use {', '.join(GROUPS)}")
    tools = {tool.name: tool for name in names for tool in GROUPS[name]}
    return [*tools.values(), *map(saving_tool, kinds if "brain_write" in tools else ())]
