"""Shows, in text quoted from a user's note, what became of its tasks elsewhere."""

import re
from collections.abc import Iterator

from brain_graph.core import Core
from brain_graph.errors import BrainError
from brain_graph.kinds.commitments.commitments import Commitments
from brain_graph.kinds.commitments.lines import MARKS
from brain_graph.kinds.linked.models import Commitment
from brain_graph.kinds.noted import content_id
from brain_graph.language.terms import fold
from brain_graph.sources.notes.matching import is_as_written
from brain_graph.vault.notes.parsing import as_markdown, line_start, plain, without_comments


class TaskMarks:
    """Marks the lines of tasks that were changed on the page, by a tool or in a copy."""

    def __init__(self, core: Core, commitments: Commitments) -> None:
        self._core = core
        self._folder = commitments.folder

    def __call__(self, path: str, text: str) -> str:
        """Give each such line in `text`, from the note at `path`, its present status and date."""
        if not (changed := list(self._changed_in(path))):
            return text
        vault = self._core.vault
        try:
            lines = as_markdown(path, vault.read_text(path).replace("\0", "")).split("\n")
        except BrainError as error:
            vault.warn(str(error))
            return text
        news = {_line_of(written, lines): (now, words) for written, now, words in changed}
        news.pop("", None)
        return "\n".join(
            _marked(line, *found) if (found := news.get(line.strip())) else line
            for line in text.replace("\0", "").split("\n")
        )

    def _changed_in(self, path: str) -> Iterator[tuple[Commitment, Commitment, str]]:
        """Yield each line's record, the record that holds its state, and how they differ."""
        for written in self._folder.read_from([path]):
            now = self._folder.log.from_notes.get(written.copy_of or written.id)
            if now is None:
                continue
            parts = []
            if not is_as_written(written, "status", now.status):
                day = now.completed_at and self._core.clock.day_of(now.completed_at)
                parts.append(f"done on {day}" if day else now.status.replace("_", " "))
            # The key is made of the line's words and its date.
            key = content_id("com", fold(written.description), now.due_date)
            if now.is_open and key != written.note_key:
                parts.append(f"now due {now.due_date}" if now.due_date else "no longer dated")
            if parts:
                yield written, now, ", ".join(parts)


def _line_of(task: Commitment, lines: list[str]) -> str:
    """Find the line at the task's number; if that has moved, the shortest that holds its words."""
    wanted, place = _words(task.description), (task.line or 1) - 1
    for near in (lines[place : place + 1], lines):
        if fitting := [line for line in near if wanted <= _words(plain(line))]:
            return without_comments(min(fitting, key=len)).strip()
    return ""


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _marked(line: str, task: Commitment, news: str) -> str:
    """Put the news before the line's words, since a prompt may cut their end."""
    start = line_start(line)
    head, words = line[: start.end], line[start.end :]
    if start.mark is not None:
        head = f"{head.partition('[')[0]}[{MARKS[task.status]}] "
    elif words.startswith("|"):
        head, words = f"{head}| ", words[1:].lstrip()
    return f"{head}({news}) {words}"
