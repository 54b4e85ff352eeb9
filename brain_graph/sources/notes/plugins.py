"""Reads tasks as Obsidian's Tasks and Kanban plugins do, by the vault's settings for them."""

import json
import re
from dataclasses import replace
from datetime import date

from brain_graph.kinds.commitments.task_text import TaskText, read_task
from brain_graph.sources.notes.outline import DONE, Line
from brain_graph.vault.notes.dates import day_in_format, day_in_text
from brain_graph.vault.notes.parsing import Note, note_name
from brain_graph.vault.obsidian import KanbanSettings, TasksSettings

# As in Tasks, a mark that it does not know is a task still to do.
_MARKS = {"x": "DONE", "X": "DONE", "/": "IN_PROGRESS", "-": "CANCELLED"}
_DATE_IN_NAME = re.compile(r"\d{4}-\d\d-\d\d|\d{8}")
_HAS_START = re.compile(r"🛫|\bstart::")

_OWN_SETTINGS = re.compile(r"%% kanban:settings\s+```\w*\s+(\{.*\})")
# Kanban writes a rule only above the archive, whose heading is in the user's language.
_ARCHIVE = re.compile(r"(?m)^\*\*\*[ \t]*\n\s*^#")
# Likewise "**Complete**", at the top of a list that completes its cards.
_COMPLETES = re.compile(r"\*\*[^*]+\*\*")
_BREAK = re.compile(r"(?i)<br ?/?>")
_ARCHIVED_AT = re.compile(r"^\d{4}-\d\d-\d\d \d\d:\d\d ")


def status_type(line: Line, settings: TasksSettings) -> str:
    """Return a box's type in Tasks, such as TODO, IN_PROGRESS, DONE, CANCELLED or NON_TASK."""
    mark = line.mark or ""
    return dict(settings.statuses).get(mark) or _MARKS.get(mark, "TODO")


def is_task(line: Line, settings: TasksSettings) -> bool:
    """Whether a line is a box that passes the global filter of Tasks.

    Tasks looks for its filter anywhere in a line, so `#task/home` passes `#task`.
    A date in Kanban's or Reminder's notation is that plugin's to show, whatever the filter.
    """
    is_claimed = settings.global_filter in line.text or re.search(r"(?:@\{|\(@)\d{4}-", line.text)
    return bool(line.mark is not None and is_claimed) and status_type(line, settings) != "NON_TASK"


def read_box(text: str, path: str, written_on: date | None, settings: TasksSettings) -> TaskText:
    """Read a task without the filter's word. One with no date of its own may take its note's."""
    words = "|".join(map(re.escape, filter(None, (settings.global_filter, "#task", "#todo"))))
    task = read_task(re.sub(rf"(?<!\S)(?:{words})(?!\S)", "", text), written_on)
    if task.due_words or _HAS_START.search(text) or not (day := _scheduled(path, settings)):
        return task
    return replace(task, due=day, has_date=True)


def _scheduled(path: str, settings: TasksSettings) -> date | None:
    folders = tuple(f"{folder}/" for folder in settings.dated_folders)
    if not settings.dates_by_name or not path.startswith(folders or ""):
        return None
    name = note_name(path)
    day = day_in_format(name, settings.name_format) if settings.name_format else None
    found = _DATE_IN_NAME.search(name)
    return day or (day_in_text(found[0]) if found else None)


def is_board(note: Note) -> bool:
    return "kanban-plugin" in note.properties


def read_cards(text: str, note: Note, lines: list[Line], plugin: KanbanSettings) -> list[Line]:
    """Rewrite a board's cards as plain tasks: dated `@{YYYY-MM-DD}`, and ticked by their list.

    A card that was archived without a tick is left out: it is neither done nor still to do.
    """
    stated = {key: values[0] for key, values in note.properties.items() if values}
    settings = plugin.overridden(stated).overridden(_own_settings(text))
    archive = _ARCHIVE.search(text)
    archived_from = text.count("\n", 0, archive.end()) if archive else len(text)
    finished = {x.heading for x in lines if not x.indent and _COMPLETES.fullmatch(x.text)}
    cards = []
    for line in lines:
        if line.mark is not None:
            is_done = line.mark == " " and (line.heading in finished or DONE.match(line.heading))
            words = _with_plain_date(line, settings)
            line = replace(line, text=words, mark="x" if is_done else line.mark)
        if line.number <= archived_from:
            cards.append(line)
        elif line.mark not in (" ", "/"):
            cards.append(replace(line, text=_ARCHIVED_AT.sub("", line.text)))
    return cards


def _own_settings(text: str) -> dict[str, object]:
    found = _OWN_SETTINGS.search(text)
    try:
        settings: dict[str, object] = json.loads(found[1]) if found else {}
    except (ValueError, RecursionError):
        return {}  # A date that the other settings do not fit is kept as words.
    return settings


def _with_plain_date(card: Line, settings: KanbanSettings) -> str:
    """Return a card's words and its date, which may be on any line, in braces or as a link."""
    time = re.compile(rf"{re.escape(settings.time_trigger)}\{{[^{{}}]*\}}")
    date = re.compile(
        re.escape(settings.date_trigger)
        + r"(?:\{([^{}]+)\}|\[\[(?:[^\[\]|]+\|)?([^\[\]|]+)\]\]|\[([^\[\]]+)\]\([^()]*\))"
    )
    below = (child.text for child in card.children if child.mark is None)
    words, *more = (time.sub("", _BREAK.sub(" ", part)) for part in (card.text, *below))
    for found in (found for part in (words, *more) for found in date.finditer(part)):
        written = found[found.lastindex or 0]
        day = day_in_format(written, settings.date_format) or day_in_text(written)
        # "@[[Ana]]" names a person.
        if day or found[1] or re.fullmatch(r"[\d./-]+", written):
            due = f"@{{{day}}}" if day else f"[due:: {written}]"
            return f"{words.replace(found[0], '', 1).strip()} {due}"
    return words
