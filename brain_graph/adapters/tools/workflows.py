"""The tools that consolidate, give alerts and the brief, debate and review."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from brain_graph.adapters.tools.results import Result
from brain_graph.adapters.tools.spec import Arguments, Call, Limit, NoArguments, Offset, tool
from brain_graph.language.fields import IgnoreCase
from brain_graph.language.sentences import estimate_tokens
from brain_graph.limits import MAX_RESULT_TOKENS
from brain_graph.workflows.alerts.alert import AlertKind
from brain_graph.workflows.alerts.delivery import Reaction
from brain_graph.workflows.consolidation.report import Scope
from brain_graph.workflows.debate.memos import verdict_word
from brain_graph.workflows.debate.shapes import Debate, Question, Review
from brain_graph.workflows.review.case_file import ReviewRequest

NotNeeded = Annotated[str | None, Field(description="Unused")]

_ONLY_QUOTES = "Sources are cut to their quoted lines; brain_get with type 'id' gives them whole."


class ConsolidateArguments(Arguments):
    scope: Annotated[Scope, IgnoreCase] = Field(
        "working", description="working: this thread; daily: today; full: all"
    )


@tool(ConsolidateArguments, "writes")
def brain_consolidate(call: Call, args: ConsolidateArguments) -> Result:
    """Write summaries now, for brain_get. Use it only when asked, or before a break."""
    report = call.services.consolidator.run(args.scope, call.thread_id, call.config)
    return {**report, "total_written": len(report["written"])}


class CheckArguments(Arguments):
    limit: Limit = 25
    offset: Offset = 0
    session_id: NotNeeded = None
    current_hour: int | None = Field(None, ge=0, le=24, description="Unused")


@tool(CheckArguments, "reads")
def brain_proactive_check(call: Call, args: CheckArguments) -> Result:
    """List what needs attention: late commitments, conflicting decisions, recurring problems and
    reviews due.
    """
    check = call.services.proactive.check(call.config)
    page = check.alerts[args.offset : args.offset + args.limit]
    result = {"alerts": [alert.to_dict() for alert in page], "total": len(check.alerts)}
    return result if page else {**result, "reason": check.reason or "offset is past the last alert"}


@tool(NoArguments, "reads")
def brain_morning_brief(call: Call, args: NoArguments) -> Result:
    """Brief the user on the last active day and what is due. Show `formatted`."""
    return {"brief": call.services.proactive.brief()}


class FeedbackArguments(Arguments):
    trigger_subtype: Annotated[AlertKind, IgnoreCase]
    reaction: Annotated[Reaction, IgnoreCase]
    alert_id: str | None = Field(None, description="To dismiss it for good")
    snooze_until: str | None = Field(None, description="A day")
    trigger_type: NotNeeded = None
    session_id: NotNeeded = None


@tool(FeedbackArguments, "writes")
def brain_proactive_feedback(call: Call, args: FeedbackArguments) -> Result:
    """Record how the user took an alert. Dismissals make its kind rarer."""
    result = call.services.proactive.feedback(
        args.trigger_subtype, args.reaction, alert_id=args.alert_id, snooze_until=args.snooze_until
    )
    return {name: value for name, value in vars(result).items() if value is not None}


class DebateArguments(Arguments, Question):
    pass


@tool(DebateArguments, "writes")
def brain_debate(call: Call, args: DebateArguments) -> Result:
    """Before a big decision, get the case for and against from the user's own history. Pass on the
    verdict and the case against as they are, whatever the user hopes.
    """
    return _lean(call.services.debates.debate(**args.model_dump(), config=call.config))


class ReviewArguments(Arguments, ReviewRequest):
    pass


@tool(ReviewArguments, "writes")
def brain_review_decision(call: Call, args: ReviewArguments) -> Result:
    """Review a past decision against what has happened since."""
    review = call.services.reviewer.review(**args.model_dump(), config=call.config)
    return _lean(review) | (
        {"already_reversed": True} if verdict_word(review) == "reversed" else {}
    )


def _lean(result: Debate | Review) -> Result:
    """Drop the evidence's paths, and where room is short all but its quoted lines."""
    is_short = estimate_tokens(str(result)) > MAX_RESULT_TOKENS
    quotes = list(_quotes_in(result))
    evidence = []
    for item in result["evidence"]:
        quoted = [line for line in item["text"].splitlines() if any(q in line for q in quotes)]
        shown = {**item, "text": "\n".join(quoted)} if is_short and quoted else item
        evidence.append({key: value for key, value in shown.items() if value and key != "path"})
    return {**result, "evidence": evidence} | ({"truncated": _ONLY_QUOTES} if is_short else {})


def _quotes_in(value: object) -> Iterator[str]:
    if isinstance(value, dict) and value.get("quote"):
        yield value["quote"]
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _quotes_in(part)
