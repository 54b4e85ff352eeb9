"""A memory as a piece of evidence: all of it, with each part labelled."""

import re
from datetime import date

from brain_graph.core import Core
from brain_graph.debate.shapes import Evidence
from brain_graph.records.models import Commitment, Decision, NotedRecord, Outcome, Person
from brain_graph.records.records import Records
from brain_graph.search.documents import Hit
from brain_graph.text.length import clip, fitting_length, one_line

OVERDUE = "overdue"
ALTERNATIVE = "Alternative, not chosen"
_RATING = re.compile(r"^Outcome \([^()\n]*, ([a-z ]+)\): ", re.MULTILINE)
RATINGS = {"positive": "긍정적", "negative": "부정적", "not rated": "평가 없음"}
# Our own words at the start of a line, which no quote may hold.
LABEL = re.compile(
    rf"^(?:Decided|Proposed|Expected|Reasoning|Context|{ALTERNATIVE}"
    r"|Outcome \([^()\n]*\)): ",
    re.MULTILINE,
)
_MARKUP = re.compile(r"^(?:[-*+>]\s+(?:\[.\]\s+)?|\d+[.)]\s+)+")
_QUOTE_TOKENS = 90
_PASSAGE_TOKENS = 1000
_TITLE_TOKENS = 30


class Passages:
    def __init__(self, core: Core, records: Records) -> None:
        self._core = core
        self._records = records

    def of_hit(self, hit: Hit, by: date | None = None) -> Evidence:
        """With `by`, a decision is shown as it stood on that day."""
        record = self._records.find(hit.id) if hit.kind != "message" else None
        if record:
            item = self.of_record(record, by)
            # Of a long meeting, the part that was found.
            is_cut = item["text"] != record.text and record.kind == "meeting"
            return {**item, "text": hit.text} if is_cut else item
        return Evidence(
            id=hit.id,
            kind=hit.kind,
            date=self._core.clock.day_of(hit.at).isoformat(),
            title=clip(one_line(hit.title or hit.speaker or hit.kind), _TITLE_TOKENS),
            about="",
            text=clip(hit.text, _PASSAGE_TOKENS),
            path=hit.path if hit.kind == "note" else "",
        )

    def of_record(self, record: NotedRecord, by: date | None = None) -> Evidence:
        title, about, text = getattr(record, "title", ""), "", record.text
        if isinstance(record, Decision):
            about, text = self._status(record, by), decision_text(record, by)
        elif isinstance(record, Commitment):
            is_overdue = record.is_overdue(by or self._core.clock.today())
            about, text = OVERDUE if is_overdue else record.status, record.description
            title = record.assigned_to
        elif isinstance(record, Person):
            about = ", ".join(filter(None, [record.role, record.company]))
            title, text = record.name, record.notes or record.name
        has_note = self._records.shelf_of(record).has_note(record)
        return Evidence(
            id=record.id,
            kind=record.kind,
            date=self._core.clock.day_of(record.at).isoformat(),
            title=clip(one_line(title), _TITLE_TOKENS),
            about=about,
            text=clip(text, _PASSAGE_TOKENS),
            path=record.vault_path or "" if has_note else "",
        )

    def _status(self, decision: Decision, by: date | None) -> str:
        if decision.status != "reversed":
            return decision.status
        day = self._core.clock.day_of(decision.reversed_at) if decision.reversed_at else None
        if by and (not day or day >= by):
            return "decided"
        return f"reversed on {day}" if day else "reversed"


def outcomes_of(decision: Decision, by: date | None = None) -> list[Outcome]:
    return [o for o in decision.outcomes if not by or (o.day or date.max) <= by]


def decision_text(decision: Decision, by: date | None = None) -> str:
    """What came of it stands before the reasons, the latest first, so that a cut spares it."""
    parts = [
        ("Proposed" if decision.status == "proposed" else "Decided", decision.decision),
        *(
            (f"Outcome ({o.date}, {o.assessment.replace('neutral', 'not rated')})", o.description)
            for o in reversed(outcomes_of(decision, by))
        ),
        ("Expected", decision.expected_outcome or ""),
        ("Reasoning", decision.reasoning),
        ("Context", decision.context),
        *((ALTERNATIVE, other) for other in decision.alternatives_considered),
    ]
    half = _PASSAGE_TOKENS // 2
    return "\n".join(f"{label}: {clip(text, half)}" for label, text in parts if text.strip())


def ratings_in(item: Evidence) -> list[str]:
    """Those of a decision's outcomes, the earliest first."""
    found = _RATING.findall(item["text"]) if item["kind"] == "decision" else []
    return [rating for rating in reversed(found) if rating in RATINGS]


def quotable(text: str, tokens: int = _QUOTE_TOKENS) -> str:
    """The start of `text`, short and on one line, with not a letter changed."""
    line = _MARKUP.sub("", text.strip().partition("\n")[0]).strip()
    if (length := fitting_length(line, tokens)) == len(line):
        return line
    return line[:length].rpartition(" ")[0] or line[:length]
