"""An alert: something that holds now and that the user may want to hear of."""

from dataclasses import dataclass
from typing import Any, Literal

from brain_graph.language.sentences import clip, one_line
from brain_graph.vault.names import digest

AlertKind = Literal[
    "commitment_overdue",
    "commitment_due_soon",
    "decision_reversal",
    "repeated_topic",
    "decision_review_due",
    "morning_brief",
    "weekly_review",
]

_QUOTE_TOKENS = 50


@dataclass(frozen=True)
class Alert:
    """Something that holds now and that the user may want to hear of.

    Attributes:
        id: The same for as long as the alert is about the same thing. It holds no text.
        kind: Which pattern was found, such as "commitment_overdue".
        subjects: The ids of its records, or its topic.
        message: What to tell the user.
        why_now: Why it is raised now.
        score: From 0 to 1: how much it is worth an interruption.
        sources: Ids that `brain_get` resolves.
    """

    id: str
    kind: AlertKind
    subjects: tuple[str, ...]
    message: str
    why_now: str
    score: float
    sources: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "subjects": list(self.subjects), "sources": list(self.sources)}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Alert":
        lists = {name: tuple(fields[name]) for name in ("subjects", "sources")}
        return cls(**{**fields, **lists})


def alert_id(kind: AlertKind, *facets: str) -> str:
    """Make an alert's id. Alerts that share a facet, such as a topic's word, count as one."""
    return f"{kind}:" + "-".join(digest(kind, facet)[:10] for facet in facets)


def facets_of(identifier: str) -> list[str]:
    return identifier.partition(":")[2].split("-")


def quoted(text: str) -> str:
    line = one_line(text[:1000])
    # No character costs more than a token, and measuring hundreds of short texts adds up.
    return f"“{line if len(line) <= _QUOTE_TOKENS else clip(line, _QUOTE_TOKENS)}”"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
