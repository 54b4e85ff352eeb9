"""The answer of one model step, and the calls and tokens that steps used."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field

# Pydantic, and so Studio, cannot describe typing's own TypedDict before Python 3.12.
from typing_extensions import TypedDict

T = TypeVar("T")

Mode = Literal["model", "fallback", "mixed"]

NO_MODEL = "no model is set"


class Tokens(TypedDict):
    input: int
    output: int


class Usage(TypedDict):
    """How one step, or many, ran. Plain data: safe in graph state, JSON and tool results."""

    mode: Annotated[Mode, Field(description="Whether the model did all, none or some of it")]
    fallback_reasons: Annotated[list[str], Field(description="Why steps ran without the model")]
    model_calls: Annotated[int, Field(description="Calls made, without a client's own retries")]
    tokens: Annotated[Tokens, Field(description="Tokens used, as the model reports them")]


@dataclass(frozen=True)
class Answer(Generic[T]):
    """`reason` says why the fallback ran. Calls and tokens count failed attempts too."""

    value: T
    mode: Literal["model", "fallback"]
    reason: str | None = None
    calls: int = 0
    tokens: Tokens = field(default_factory=lambda: Tokens(input=0, output=0))
    # A model is set and gave no reply at all, so asking again later may help.
    went_unanswered: bool = False

    @property
    def usage(self) -> Usage:
        return Usage(
            mode=self.mode,
            fallback_reasons=[self.reason] if self.reason else [],
            model_calls=self.calls,
            tokens=self.tokens,
        )


def combine(usages: Iterable[Usage]) -> Usage:
    """The total of some steps or of earlier totals. With none, no model ran: `fallback`."""
    parts = list(usages)
    modes = {part["mode"] for part in parts} or {"fallback"}
    return Usage(
        mode=modes.pop() if len(modes) == 1 else "mixed",
        fallback_reasons=list(dict.fromkeys(r for part in parts for r in part["fallback_reasons"])),
        model_calls=sum(part["model_calls"] for part in parts),
        tokens=Tokens(
            input=sum(part["tokens"]["input"] for part in parts),
            output=sum(part["tokens"]["output"] for part in parts),
        ),
    )
