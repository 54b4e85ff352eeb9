"""What each role's model is asked to reply, and how data is shown to it."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import BaseModel

from brain_graph.debate.shapes import Argument, Evidence, Quality, Result
from brain_graph.text.fields import Confidence, IgnoreCase
from brain_graph.text.length import clip, estimate_tokens, one_line

_POINT_TOKENS = 100


class Point(BaseModel):
    point: str
    source: str | None = None
    quote: str | None = None


class Framing(BaseModel):
    question: str
    options: list[str] = []


class Research(BaseModel):
    facts: list[Point]
    missing: list[str] = []


class Draft(BaseModel):
    arguments: list[Point]


class Rebuttal(BaseModel):
    best_opposing_point: str
    arguments: list[Point]


class RisksAndAlternatives(BaseModel):
    risks: list[Point]
    alternatives: list[Point]


class Judgement(BaseModel):
    winner: str
    confidence: Confidence = "medium"
    decisive: list[str] = []
    uncertainty: str = ""
    would_change: list[str] = []


class QualityReview(BaseModel):
    quality: Annotated[Quality, IgnoreCase]
    lessons: list[str] = []


class ResultsReview(BaseModel):
    result: Annotated[Result, IgnoreCase]
    actual: list[Point]
    lessons: list[str] = []


def unverified(points: Iterable[Point], limit: int) -> list[Argument]:
    """A turn is capped, so that no side wins by length."""
    return [
        Argument(
            point=brief(point.point),
            source=point.source or None,
            quote=(point.quote or "").strip() or None,
            basis="general",
        )
        for point in points
        if point.point.strip()
    ][:limit]


def as_points(arguments: Iterable[Argument]) -> list[Point]:
    return [Point(point=a["point"], source=a["source"], quote=a["quote"]) for a in arguments]


def brief(text: str) -> str:
    return clip(one_line(text), _POINT_TOKENS)


def briefs(texts: Iterable[str]) -> list[str]:
    return [brief(text) for text in texts if text.strip()][:3]


def shown_evidence(evidence: Sequence[Evidence], tokens: int) -> str:
    """As many of the items, which come best first, as fit."""
    blocks: list[str] = []
    for item in evidence:
        about = ", ".join(filter(None, [item["kind"], item["date"], item["title"], item["about"]]))
        block = f"[{item['id']}] ({about})\n{item['text']}"
        tokens -= estimate_tokens(block)
        if tokens < 0 and blocks:
            break
        blocks.append(block)
    return "\n\n".join(blocks) or "(none)"


def shown_argument(argument: Argument) -> str:
    if argument["quote"]:
        return '{point} (verified quote from [{source}]: "{quote}")'.format_map(argument)
    return f"{argument['point']} (general reasoning)"


def shown_arguments(arguments: Iterable[Argument]) -> str:
    return "\n".join(f"- {shown_argument(a)}" for a in supported(arguments)) or "(none)"


def supported(arguments: Iterable[Argument]) -> list[Argument]:
    return [argument for argument in arguments if argument["basis"] != "unsupported"]
