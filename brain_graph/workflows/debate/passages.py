"""Shows a memory as a piece of evidence, and checks that a quote occurs in it."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from brain_graph.core import Core
from brain_graph.kinds.folder import NotedRecord
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, Decision, Outcome, Person
from brain_graph.language.encodings import normalize
from brain_graph.language.sentences import clip, estimate_tokens, fitting_length, one_line
from brain_graph.search.documents import Hit
from brain_graph.vault.akashic.messages import is_unique
from brain_graph.workflows.debate.shapes import Argument, Evidence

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

_QUOTATION_MARKS = "\"'“”‘’"
# A word or two can be found almost anywhere, and would lend a source to any claim.
_MIN_QUOTE_TOKENS = 3


class Passages:
    def __init__(self, core: Core, records: LinkedRecords) -> None:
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
            # Two threads may each have a message "1".
            id=hit.id if is_unique(hit.id) else hit.full_id,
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
        has_note = self._records.folder_of(record).has_note(record)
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


def verified(arguments: Iterable[Argument], evidence: Sequence[Evidence]) -> list[Argument]:
    """Without those whose quote is invented. One that cites but does not quote is unsupported."""
    texts = {item["id"]: LABEL.sub("", item["text"]) for item in evidence}
    kept = []
    for argument in arguments:
        point, quote = argument["point"], LABEL.sub("", argument["quote"] or "")
        source = (argument["source"] or "").strip().removeprefix("[").removesuffix("]")
        if not quote:
            is_general = not source and argument["basis"] != "unsupported"
            kept.append(general(point) if is_general else _unsupported(point))
            continue
        # Where the id is miscopied, the quote still tells the source.
        for key in [source] if source in texts else texts:
            if found := _as_written(quote, texts[key]):
                is_whole_line = found in texts[key].splitlines()
                is_telling = is_whole_line or estimate_tokens(found) >= _MIN_QUOTE_TOKENS
                kept.append(cited(point, key, found) if is_telling else _unsupported(point))
                break
    return kept


def general(point: str) -> Argument:
    return Argument(point=point, source=None, quote=None, basis="general")


def cited(point: str, source: str, quote: str) -> Argument:
    return Argument(point=point, source=source, quote=quote, basis="evidence")


def _unsupported(point: str) -> Argument:
    return Argument(point=point, source=None, quote=None, basis="unsupported")


def _as_written(quote: str, text: str) -> str | None:
    """The source's own spelling of `quote`, whatever its case, spacing and quotation marks."""
    # Of a quote that skips words or lines, every piece must be there, and the longest is kept.
    pieces = [piece for piece in re.split(r"\n|…|\.{3}", quote) if any(map(str.isalnum, piece))]
    found = [_piece_as_written(piece, text) for piece in pieces]
    return max(found, key=len) if found and all(found) else None


def _piece_as_written(piece: str, text: str) -> str:
    if piece in text:
        return piece.strip()
    words = normalize(piece).strip().strip(_QUOTATION_MARKS).strip(". ").split()
    pattern = r"[^\S\n]+".join(map(re.escape, words))
    pattern = re.sub(f"[{_QUOTATION_MARKS}]", f"[{_QUOTATION_MARKS}]", pattern)
    found = re.search(pattern, text, re.IGNORECASE)
    return found[0] if found else ""
