"""Reads the user's latest daily notes for the brief: their text, and what they left undone."""

from collections.abc import Iterator
from datetime import date, timedelta

from brain_graph.core import Core
from brain_graph.errors import BrainError
from brain_graph.language.secrets import mask_secrets
from brain_graph.sources.notes.outline import Line, outline
from brain_graph.sources.notes.plugins import is_task, read_box, status_type
from brain_graph.vault.notes.dates import daily_note_day
from brain_graph.vault.notes.parsing import parse_note, plain

_LOOK_BACK = timedelta(days=7)


class DailyNotes:
    """The daily notes of the last week, as they stand now."""

    def __init__(self, core: Core) -> None:
        self._vault = vault = core.vault
        today = core.clock.today()
        paths = vault.own_notes()
        # Whatever the format, the name of a recent note has the year's last digits in it.
        years = {f"{day:%y}" for day in (today, today - _LOOK_BACK)}
        likely = (path for path in paths if any(year in path for year in years))
        dated = ((daily_note_day(p, vault.obsidian.daily_formats), p) for p in likely)
        recent = sorted((d, p) for d, p in dated if d and today - _LOOK_BACK <= d <= today)
        self._notes = [(day, path, self._lines(path)) for day, path in recent]
        templates = filter(vault.obsidian.is_template, paths)
        self._habits = {plain(line.text) for path in templates for line in self._lines(path)}

    def texts(self) -> list[str]:
        """List what the user wrote in them, without their template's lines."""
        written = (plain(line.text) for _, _, lines in self._notes for line in lines)
        return [text for text in written if text not in self._habits]

    def left_undone(self) -> list[tuple[str, str]]:
        """List the path and the words of each open box with no date, the latest day's first."""
        latest: dict[str, tuple[date, str, Line]] = {}
        for day, path, line, text in self._boxes():
            latest[text] = day, path, line
        left = [(day, path, text) for text, (day, path, x) in latest.items() if self._is_open(x)]
        return [(path, text) for _, path, text in sorted(left, key=lambda row: -row[0].toordinal())]

    def has_box(self, text: str) -> bool:
        return any(text == words for *_, words in self._boxes())

    def _is_open(self, line: Line) -> bool:
        """Whether a box is still to do. An unknown mark, such as `[i]` or `[>]`, is not."""
        settings = self._vault.obsidian.tasks
        is_known = line.mark in (" ", "/", *dict(settings.statuses)) and line.mark != ">"
        return is_known and status_type(line, settings) in ("TODO", "IN_PROGRESS")

    def _boxes(self) -> Iterator[tuple[date, str, Line, str]]:
        settings = self._vault.obsidian.tasks
        for day, path, lines in self._notes:
            for line in lines:
                if is_task(line, settings) and line.role not in ("decisions", "open_questions"):
                    task = read_box(line.text, path, day, settings)
                    if not task.has_date and plain(line.text) not in self._habits:
                        yield day, path, line, mask_secrets(plain(task.description))

    def _lines(self, path: str) -> list[Line]:
        try:
            text = self._vault.read_text(path)
        except BrainError as error:
            self._vault.warn(str(error))
            return []
        return outline(text, parse_note(text))
