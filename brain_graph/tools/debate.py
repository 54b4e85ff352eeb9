"""The tools that debate a question and review a decision."""

from typing import Any

from brain_graph.debate.requests import Question, ReviewRequest
from brain_graph.debate.shapes import Debate, Review
from brain_graph.tools.results import Result
from brain_graph.tools.spec import Arguments, Call, Tool, tool


class DebateArguments(Arguments, Question):
    pass


@tool(DebateArguments, "writes")
def brain_debate(call: Call, args: DebateArguments) -> Result:
    """Before a big decision, get the case for and against it from the user's own history, with
    checked quotes, a verdict and a saved memo. What the user hopes to hear plays no part: pass on
    the verdict and the case against as they are, and argue further from `evidence`.
    """
    return _lean(call.services.debates.debate(**args.model_dump(), config=call.config))


class ReviewArguments(Arguments, ReviewRequest):
    pass


@tool(ReviewArguments, "writes")
def brain_review_decision(call: Call, args: ReviewArguments) -> Result:
    """Review a past decision: what was known and expected then against what has happened since,
    with its quality kept apart from luck. The verdict is keep, revise, reverse or too_early.
    """
    return _lean(call.services.debates.review(**args.model_dump(), config=call.config))


def _lean(result: Debate | Review) -> Result:
    """An id is enough to open a source, and the room is better spent on its text."""
    evidence = [
        {key: value for key, value in item.items() if value and key != "path"}
        for item in result["evidence"]
    ]
    return {**result, "evidence": evidence}


TOOLS: list[Tool[Any]] = [brain_debate, brain_review_decision]
