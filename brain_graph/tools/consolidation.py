"""The tool that consolidates."""

from typing import Annotated, Any

from pydantic import Field

from brain_graph.consolidation.report import SCOPE_HELP, Scope
from brain_graph.text.fields import IgnoreCase
from brain_graph.tools.results import Result
from brain_graph.tools.spec import Arguments, Call, Tool, tool


class ConsolidateArguments(Arguments):
    scope: Annotated[Scope, IgnoreCase] = Field("working", description=SCOPE_HELP)


@tool(ConsolidateArguments, "writes")
def brain_consolidate(call: Call, args: ConsolidateArguments) -> Result:
    """Write summaries of what happened, each citing its sources. Finished days are summarised
    without it, so use it only when asked to, or to save this conversation's state before a break.
    Read the result with brain_get.
    """
    report = call.services.consolidator.run(args.scope, call.thread_id, call.config)
    return {**report, "total_written": len(report["written"])}


TOOLS: list[Tool[Any]] = [brain_consolidate]
