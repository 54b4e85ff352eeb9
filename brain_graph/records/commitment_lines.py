"""A commitment as one checkbox line: `- [ ] task — [[person]] (due: 2026-03-05) ^id`."""

import re
from dataclasses import dataclass

from brain_graph.records.models import Commitment, CommitmentStatus
from brain_graph.text.encodings import normalize
from brain_graph.text.language import Language, say
from brain_graph.vault.markdown import inline
from brain_graph.vault.note_edits import Checkbox, checkboxes, replace_line, set_checkbox
from brain_graph.vault.notes import without_links

MARKS: dict[CommitmentStatus, str] = {
    "pending": " ",
    "in_progress": "/",
    "done": "x",
    "cancelled": "-",
}

_DUE = re.compile(r" ?\((?P<word>due|기한): ?(?P<date>[^()]*)\)", re.IGNORECASE)
_ASSIGNEE = re.compile(r" — (\[\[[^\[\]]+\]\])")


@dataclass(frozen=True)
class ShownCommitment:
    """What a line says now. The assignee is known only when it is a link."""

    status: CommitmentStatus | None
    due: str
    assignee: str | None


def render_line(commitment: Commitment, assignee_link: str, language: Language) -> str:
    owner = f" — {assignee_link}" if assignee_link else ""
    task = _DUE.sub(lambda match: match[0].replace(":", ""), inline(commitment.description))
    due = _due_part(commitment, say(language, "due", "기한"))
    return f"- [{MARKS[commitment.status]}] {task}{owner}{due} ^{commitment.id}"


def find_line(boxes: list[Checkbox], commitment: Commitment) -> Checkbox | None:
    """By block id; a line that the plugin wrote has none, and is found by its words."""
    by_id = (
        box for box in boxes if box.block_id == commitment.id or f"^{commitment.id}" in box.text
    )
    start = f"{commitment.description} — "
    by_words = (box for box in boxes if not box.block_id and normalize(box.text).startswith(start))
    return next(by_id, None) or next(by_words, None)


def read_line(box: Checkbox, commitment: Commitment) -> ShownCommitment:
    status = next((name for name, mark in MARKS.items() if mark == box.mark.lower()), None)
    # An empty box only says "not done": the plugin and Obsidian show other states with it too.
    if status == "pending" and commitment.status != "done" and not box.block_id:
        status = None
    due, assignee = _DUE.search(box.text), _ASSIGNEE.search(box.text)
    return ShownCommitment(
        status, due["date"].strip() if due else "", without_links(assignee[1]) if assignee else None
    )


def shown_due(commitment: Commitment) -> str:
    return inline(commitment.due_date or "").replace("(", "[").replace(")", "]")


def patch_line(text: str, before: Commitment, after: Commitment, assignee_link: str) -> str:
    """Change just the parts of the line that differ between `before` and `after`."""
    if (box := find_line(checkboxes(text), before)) is None:
        return text
    if after.status != before.status and box.mark.lower() != MARKS[after.status]:
        text = set_checkbox(text, box, mark=MARKS[after.status])
    line = text.split("\n")[box.line].rstrip("\r")
    words, caret, block_id = line.partition(f" ^{before.id}")
    if after.assigned_to != before.assigned_to:
        shown = _ASSIGNEE.search(words)
        words = words.replace(
            shown[0] if shown else f" — {before.assigned_to}", f" — {assignee_link}", 1
        )
    if after.due_date != before.due_date:
        old = _DUE.search(words)
        new = _due_part(after, old["word"] if old else "due")
        words = words.replace(old[0], new, 1) if old else words.rstrip() + new
    return replace_line(text, box.line, words + caret + block_id)


def _due_part(commitment: Commitment, word: str) -> str:
    return f" ({word}: {shown_due(commitment)})" if commitment.due_date else ""
