"""Reads a vault's Obsidian settings: excluded files, templates, daily notes, tasks."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from brain_graph.errors import UnreadableFileError
from brain_graph.language.encodings import decode, normalize
from brain_graph.vault.cache.shortage import is_shortage
from brain_graph.vault.storage.protocol import Storage

_APP = ".obsidian/app.json"
_DAILY = ".obsidian/daily-notes.json"
_TEMPLATES = ".obsidian/templates.json"
_TURNED_ON = ".obsidian/community-plugins.json"
_PLUGINS = ("periodic-notes", "templater-obsidian", "obsidian-tasks-plugin", "obsidian-kanban")
_PERIODIC, _TEMPLATER, _TASKS, _KANBAN = (f".obsidian/plugins/{p}/data.json" for p in _PLUGINS)
FILES = (_APP, _DAILY, _TEMPLATES, _TURNED_ON, _PERIODIC, _TEMPLATER, _TASKS, _KANBAN)

_ISO = "YYYY-MM-DD"
# Vaults are often shared without their settings, so the usual names count too.
_TEMPLATE_NAME = re.compile(
    r"(?:^|/)[\W\d_]*(?:(?:\w+ )?templates?|templater|템플릿|양식)\W*/"
    r"|(?:^|/)[\W\d_]*template\.md$|[ ._-]template\.md$|템플릿\.md$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TasksSettings:
    """The Tasks plugin's settings. `statuses` pair a box's mark with its type."""

    global_filter: str = ""
    statuses: tuple[tuple[str, str], ...] = ()
    # Whether the date in a note's name schedules its tasks, in which folders, and in what format.
    dates_by_name: bool = False
    dated_folders: tuple[str, ...] = ()
    name_format: str = ""


@dataclass(frozen=True)
class KanbanSettings:
    date_trigger: str = "@"
    time_trigger: str = "@@"
    date_format: str = _ISO

    def overridden(self, settings: Mapping[str, Any]) -> "KanbanSettings":
        """Return a copy with what the plugin's file, or one board, states."""
        stated = {name: _text(settings, name.replace("_", "-")) for name in vars(self)}
        return replace(self, **{name: value for name, value in stated.items() if value})


@dataclass(frozen=True)
class ObsidianSettings:
    """A vault's settings. Of `daily_formats`, in Moment.js notation, the first to fit counts."""

    ignore_filters: tuple[str, ...] = ()
    templates: tuple[str, ...] = ()
    daily_formats: tuple[str, ...] = ()
    tasks: TasksSettings = TasksSettings()
    kanban: KanbanSettings = KanbanSettings()
    problems: tuple[str, ...] = ()

    def excludes(self, path: str) -> bool:
        """Whether "Excluded files" covers a path. A folder's path ends in a slash."""
        # A pattern that fits a folder's name need not fit every file in it.
        patterns = self._prefixes if path.endswith("/") else self._filters
        return any(pattern.search(path) for pattern in patterns)

    def is_template(self, path: str) -> bool:
        lower = path.lower()
        named = (lower == f"{name}.md" or lower.startswith(f"{name}/") for name in self.templates)
        return any(named) or bool(_TEMPLATE_NAME.search(path))

    @cached_property
    def _filters(self) -> list[re.Pattern[str]]:
        return [_compiled(text) for text in self.ignore_filters]

    @cached_property
    def _prefixes(self) -> list[re.Pattern[str]]:
        return [_compiled(text) for text in self.ignore_filters if not _is_regex(text)]


def read_settings(storage: Storage, before: ObsidianSettings) -> ObsidianSettings:
    """Read the settings. A file or filter that cannot be read is only named in `problems`."""
    problems: list[str] = []
    read = {path: _read(storage, path, problems) for path in FILES}
    app, daily, templates, periodic, templater, tasks, kanban = (
        _part(read, path) for path in FILES if path != _TURNED_ON
    )

    def is_on(plugin: str) -> bool:
        """A plugin that is turned off leaves its settings behind."""
        return not isinstance(read[_TURNED_ON], list) or plugin in read[_TURNED_ON]

    # A file that is caught half written must not uncover what was excluded.
    is_torn = any(problem.startswith(_APP) for problem in problems)
    calendars = _calendars(periodic)
    periods = [_part(calendar, name) for calendar in calendars for name in calendar]
    places = [
        _text(templates, "folder"),
        _text(templater, "templates_folder"),
        *(_text(each, "template") or _text(each, "templatePath") for each in (daily, *periods)),
    ]
    days = [_part(c, "day") or _part(c, "daily") for c in calendars if is_on("periodic-notes")]
    days = [day for day in days if day.get("enabled", bool(day.get("format")))]
    board_format = _text(daily, "format") or _text(templates, "dateFormat") or _ISO
    return ObsidianSettings(
        ignore_filters=before.ignore_filters if is_torn else tuple(_valid_filters(app, problems)),
        templates=tuple(filter(None, (p.strip("/").lower().removesuffix(".md") for p in places))),
        daily_formats=_daily_formats([*days, daily]),
        tasks=_tasks(tasks, is_on=is_on("obsidian-tasks-plugin")),
        kanban=KanbanSettings(date_format=board_format).overridden(kanban),
        problems=tuple(problems),
    )


def _calendars(periodic: dict[str, Any]) -> list[dict[str, Any]]:
    """List the calendar sets of Periodic Notes, the active one first. Before 1.0 it had one."""
    sets = [each for each in _list(periodic, "calendarSets") if isinstance(each, dict)]
    sets.sort(key=lambda each: each.get("id") != periodic.get("activeCalendarSet"))
    return sets or [periodic]


def _daily_formats(makers: list[dict[str, Any]]) -> tuple[str, ...]:
    """List the daily notes' formats. Of several, each goes first for its own folder."""
    stated = [(_text(m, "folder").strip("/"), f) for m in makers if (f := _text(m, "format"))]
    placed = [f"[{folder}]/{layout}" for folder, layout in stated if folder and "]" not in folder]
    return (*(placed if len(stated) > 1 else ()), *(layout for _, layout in stated))


def _tasks(tasks: dict[str, Any], *, is_on: bool) -> TasksSettings:
    """Read the Tasks plugin's settings. If it is off, only its statuses still count."""
    groups = _part(tasks, "statusSettings")
    statuses = tuple(
        (_text(status, "symbol") or " ", _text(status, "type"))
        for status in (*_list(groups, "coreStatuses"), *_list(groups, "customStatuses"))
        if isinstance(status, dict) and status.get("symbol")
    )
    if not is_on:
        return TasksSettings(statuses=statuses)
    folders = (normalize(str(name)).strip("/ ") for name in _list(tasks, "filenameAsDateFolders"))
    return TasksSettings(
        global_filter=_text(tasks, "globalFilter"),
        statuses=statuses,
        dates_by_name=tasks.get("useFilenameAsScheduledDate") is True,
        dated_folders=tuple(filter(None, folders)),
        name_format=_text(tasks, "filenameAsScheduledDateFormat"),
    )


def _is_regex(text: str) -> bool:
    return len(text) > 2 and text[0] == text[-1] == "/"


def _compiled(text: str) -> re.Pattern[str]:
    """Compile a filter as Obsidian does: `/…/` is a pattern, and all else the start of a path."""
    return re.compile(text[1:-1] if _is_regex(text) else "^" + re.escape(text), re.IGNORECASE)


def _valid_filters(app: dict[str, Any], problems: list[str]) -> Iterator[str]:
    for entry in _list(app, "userIgnoreFilters"):
        if isinstance(entry, str) and (text := normalize(entry).strip()):
            try:
                _compiled(text)
            except re.error as error:
                problems.append(f"{_APP}: the filter {text} hides nothing: {error}")
            else:
                yield text


def _read(storage: Storage, path: str, problems: list[str]) -> Any:
    try:
        return json.loads(decode(storage.read(path) or b"").strip() or "{}")
    except NotADirectoryError:
        return {}
    except (OSError, ValueError, RecursionError, UnreadableFileError) as error:
        if is_shortage(error):
            raise
        problems.append(f"{path}: its settings are not applied, because it cannot be read: {error}")
        return {}


def _part(settings: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := settings.get(key), dict) else {}


def _list(settings: dict[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := settings.get(key), list) else []


def _text(settings: Mapping[str, Any], key: str) -> str:
    return normalize(value).strip() if isinstance(value := settings.get(key), str) else ""
