"""What a consolidation is asked, and what it answers."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from brain_graph.language.fields import IgnoreCase
from brain_graph.llm.answers import NO_MODEL, Usage, combine
from brain_graph.workflows.extraction.report import NOTHING_DUE

Scope = Literal["working", "daily", "full"]

SCOPE_HELP = (
    "working: this conversation's working memory. daily: today and the last active day."
    " full: every day, finished week and finished month that is missing or out of date"
)


class Request(BaseModel):
    """What to consolidate."""

    scope: Annotated[Scope, IgnoreCase] = Field("working", description=SCOPE_HELP)
    thread_id: str | None = Field(
        None, description="For the working scope: one conversation. Default: all recent ones"
    )


class Outcome(TypedDict, total=False):
    """What one step did. Plain data, because it is kept in graph state."""

    written: list[str]
    removed: list[str]
    facts: list[str]
    dropped: list[str]
    usage: Usage


class Report(Usage):
    """What was consolidated, and how."""

    scope: Annotated[Scope, Field(description="The scope that ran")]
    written: Annotated[list[str], Field(description="The notes that were written, by vault path")]
    removed: Annotated[list[str], Field(description="Summaries whose sources are gone")]
    facts: Annotated[list[str], Field(description="The ids of new facts")]
    dropped: Annotated[list[str], Field(description="What the model found, and failed a check")]


def model_faults(report: Usage) -> list[str]:
    """List the reasons for a fallback that a user would want to hear of."""
    return [why for why in report["fallback_reasons"] if why not in (NO_MODEL, NOTHING_DUE)]


def report_of(scope: Scope, outcomes: Sequence[Outcome]) -> Report:
    usage = combine(each["usage"] for each in outcomes if "usage" in each)
    if usage["mode"] == "fallback" and not usage["fallback_reasons"]:
        usage["fallback_reasons"] = [NOTHING_DUE]
    return Report(
        scope=scope,
        written=list(dict.fromkeys(p for each in outcomes for p in each.get("written", ()))),
        removed=[path for each in outcomes for path in each.get("removed", ())],
        facts=[fact for each in outcomes for fact in each.get("facts", ())],
        dropped=[line for each in outcomes for line in each.get("dropped", ())],
        **usage,
    )
