"""Writes a change to a commitment into the user's own line, when `notes.patch_tasks` allows it."""

import re
from datetime import date

from brain_graph.errors import RefusedError
from brain_graph.kinds.commitments.lines import MARKS
from brain_graph.kinds.commitments.task_text import read_task, with_due
from brain_graph.kinds.linked.models import Commitment
from brain_graph.vault.notes.edits import checkboxes, set_checkbox
from brain_graph.vault.notes.parsing import plain

_DONE_ON = re.compile(r" ?(?:✅ ?\d{4}-\d\d-\d\d|\[completion:: ?\d{4}-\d\d-\d\d\])")
_BOARD_DATE = re.compile(r"(?<![@\s])\{[^{}]*\d\}|(?<!@)@(?:\{|\[\[)(?!\d{4}-\d\d-\d\d)[^{}\]]*\d")


def patch_own_line(text: str, before: Commitment, after: Commitment, today: date) -> str:
    """Change the box and the due date. RefusedError says why the line must stay as it is."""
    words = set(re.findall(r"\w+", before.description))
    box = next((box for box in checkboxes(text) if box.line + 1 == before.line), None)
    if box is None or not words <= set(re.findall(r"\w+", plain(box.text))):
        raise RefusedError("its checkbox is not where it was")
    if before.recurrence and before.is_open and not after.is_open:
        raise RefusedError("only a tick in Obsidian adds the next occurrence")
    label, mark = box.text, None
    if after.due_date != before.due_date:
        if _BOARD_DATE.search(label):
            raise RefusedError("its date is in the board's own format")
        label = with_due(label, read_task(label, today), after.due_date)
    if after.status != before.status:
        label, mark = _DONE_ON.sub("", label), MARKS[after.status]
        if after.status == "done" and re.search("[📅⏳🛫]", label):
            label += f" ✅ {today}"
        elif after.status == "done" and "[due::" in label:
            label += f" [completion:: {today}]"
    return set_checkbox(text, box, mark=mark, label=label)
