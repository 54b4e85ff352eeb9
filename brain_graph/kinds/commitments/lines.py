"""Writes, reads and patches a commitment's line: `- [ ] task — [[person]] (due: DAY) ^id`."""

import re
from functools import partial

from brain_graph.kinds.linked.models import Commitment, CommitmentStatus
from brain_graph.language.encodings import normalize
from brain_graph.language.languages import Language, say
from brain_graph.vault.notes.edits import Checkbox, checkboxes, line_at, replace_line, set_checkbox
from brain_graph.vault.notes.markdown import inline
from brain_graph.vault.notes.parsing import as_typed, without_links

MARKS: dict[CommitmentStatus, str] = {
    "pending": " ",
    "in_progress": "/",
    "done": "x",
    "cancelled": "-",
}

# Ours, Dataview's and the Tasks plugin's.
_DUES = re.compile(
    r" ?[(\[](?:due|기한)::? ?(?P<date>(?:[^()\[\]]|\[[^()\[\]]*+\])*+)[)\]]"
    r"| ?[📅📆🗓]\ufe0f? ?(?P<day>\d{4}-\d\d-\d\d)",
    re.IGNORECASE,
)
_ASSIGNEE = re.compile(r" — (\[\[[^\[\]]+\]\])")


def render_line(
    commitment: Commitment, assignee_link: str, language: Language, link: str = ""
) -> str:
    """Write a commitment's line. A `link` to the user's own line stands in for its words."""
    owner = f" — {assignee_link}" if assignee_link else ""
    due = _due_part(commitment, say(language, "due", "기한"))
    task = link or _shown_task(commitment)
    return f"- [{MARKS[commitment.status]}] {task}{owner}{due} ^{commitment.id}"


def find_line(boxes: list[Checkbox], commitment: Commitment) -> Checkbox | None:
    """Find a commitment's line by its block id, or by its words if it has no id."""
    by_id = (
        box for box in boxes if box.block_id == commitment.id or f"^{commitment.id}" in box.text
    )
    start = as_typed(f"{normalize(commitment.description)} — ")
    by_words = (
        box
        for words in (start + commitment.assigned_to, start)
        for box in boxes
        if not box.block_id and without_links(box.text).startswith(without_links(words))
    )
    return next(by_id, None) or next(by_words, None)


def read_line(box: Checkbox, commitment: Commitment) -> dict[str, list[str]]:
    """Return what a line says now, as a note's properties. An assignee must be a link."""
    status = next((name for name, mark in MARKS.items() if mark == box.mark.lower()), None)
    # On a line that we did not write, an empty box only says "not done".
    if status == "pending" and commitment.status != "done" and not box.block_id:
        status = None
    dues = [(due["day"] or due["date"]).strip() for due in _DUES.finditer(box.text)] or [""]
    # Of two dates on one line, the user has edited the one that differs.
    due = next((due for due in reversed(dues) if due != shown_due(commitment)), dues[0])
    return {
        "status": [status] if status else [],
        "due_date": [due],
        "assigned_to": _ASSIGNEE.findall(box.text),
    }


def remark_on(box: Checkbox, commitment: Commitment) -> str:
    """Return the words that the user has added to the line, or put in the place of its task."""
    rest = box.text.replace(_shown_task(commitment), "", 1).replace(f"^{commitment.id}", "")
    rest = _DUES.sub("", _ASSIGNEE.sub("", rest, count=1))
    rest = rest.replace(f" — {inline(commitment.assigned_to)}", "", 1).strip(" —-")
    return rest if any(map(str.isalpha, rest)) else ""


def shown_due(commitment: Commitment) -> str:
    return inline(commitment.due_date or "").replace("(", "[").replace(")", "]")


def patch_line(text: str, before: Commitment, after: Commitment, assignee_link: str) -> str:
    """Change just the parts of the line that differ between `before` and `after`."""
    if (box := find_line(checkboxes(text), before)) is None:
        return text
    if after.status != before.status and box.mark.lower() != MARKS[after.status]:
        text = set_checkbox(text, box, mark=MARKS[after.status])
    line = line_at(text, box.line)
    words, caret, block_id = line.partition(f" ^{before.id}")
    if after.assigned_to != before.assigned_to:
        shown = _ASSIGNEE.search(words)
        old = shown[0] if shown else f" — {inline(before.assigned_to)}"
        new = f" — {assignee_link}"
        words = words.replace(old, new, 1) if shown or before.assigned_to else words.rstrip() + new
    if after.due_date != before.due_date:
        words, found = _DUES.subn(partial(_with_due, shown_due(after)), words)
        words = words if found else words.rstrip() + _due_part(after, "due")
    return replace_line(text, box.line, words + caret + block_id)


def _shown_task(commitment: Commitment) -> str:
    """Escape a task's words, so that no date in them is read back as its due date."""
    return _DUES.sub(lambda due: re.sub("[:📅📆🗓]", "", due[0]), inline(commitment.description))


def _with_due(due: str, old: re.Match[str]) -> str:
    start, end = old.span("day" if old["day"] else "date")
    return old.string[old.start() : start] + due + old.string[end : old.end()] if due else ""


def _due_part(commitment: Commitment, word: str) -> str:
    return f" ({word}: {shown_due(commitment)})" if commitment.due_date else ""
