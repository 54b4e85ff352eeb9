"""Reads the tasks' logs, and joins them to search, `brain_get` and forgetting.

Each task has a log of its own, so damage to one spares the rest.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath

from brain_graph.core import Core, Feature, Log
from brain_graph.errors import UnreadableFileError
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.noted import content_id
from brain_graph.kinds.tasks import notes
from brain_graph.kinds.tasks.belief import BELIEF, Change
from brain_graph.kinds.tasks.task import Line, Task, clean_id
from brain_graph.language.encodings import decode
from brain_graph.search.documents import Document, FileSource, LogSource
from brain_graph.search.note_source import NoteReader
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure, data_of
from brain_graph.vault.names import keyed_name
from brain_graph.vault.notes import generated
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.vault.rewriting import needles, stored_rows
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.transaction import Transaction

_LOGS = f"{layout.TASKS}/logs"


def head_id(path: str) -> str:
    """Return the id of the line that holds the state of the task whose log is at `path`."""
    return content_id("task", path)


class TaskLogs:
    """The logs of all tasks in a vault."""

    def __init__(self, core: Core, decisions: Decisions) -> None:
        self.core = core
        self.decisions = decisions
        self._logs: dict[str, RecordLog[Line]] = {}
        # Each task, with the version of its log. Every run of an agent looks at all of them.
        self._read: dict[str, tuple[str, Task]] = {}

    def log_of(self, task_id: str) -> RecordLog[Line]:
        return self._log_at(f"{_LOGS}/{keyed_name(clean_id(task_id))}.jsonl")

    def get(self, task_id: str) -> Task | None:
        self.core.vault.settle()
        return self._task_in(self.log_of(task_id))

    def scan(self) -> tuple[list[Task], list[str]]:
        """Return every task, the latest first, and a message for each log that cannot be read."""
        tasks, unreadable = [], []
        for log in self._every_log():
            try:
                if task := self._task_in(log):
                    tasks.append(task)
            except UnreadableFileError as error:
                self.core.vault.warn(str(error))
                unreadable.append(str(error))
        return sorted(tasks, key=lambda task: task.last_activity, reverse=True), unreadable

    def feature(self) -> Feature:
        """Return what makes the logs, the notes and the belief searchable and forgettable."""
        read_note = NoteReader(self.core.vault, self.core.clock)

        def additions(path: str, text: str) -> list[Document]:
            return read_note(path, added) if (added := notes.users_part(text)) else []

        return Feature(
            logs=[Log(f"{_LOGS}/*.jsonl", Line), Log(BELIEF, Change)],
            sources=[
                LogSource(_is_log, Line, self._documents),
                FileSource(notes.is_note, additions),
            ],
            find=self._find,
            erase=self._erase,
            rebuild=self._rewrite_notes,
        )

    def _log_at(self, path: str) -> RecordLog[Line]:
        if path not in self._logs:
            self._logs.setdefault(path, RecordLog(self.core.vault, path, Line))
        return self._logs[path]

    def _every_log(self) -> Iterator[RecordLog[Line]]:
        self.core.vault.settle()
        return map(self._log_at, self.core.vault.files(_LOGS, ".jsonl"))

    def _task_in(self, log: RecordLog[Line]) -> Task | None:
        path = log.path
        version = None if log.staged() else self.core.vault.storage.version(path)
        if (known := self._read.get(path)) and known[0] == version:
            return known[1]
        self._read.pop(path, None)
        if task := _sound_task(log):
            if version:
                self._read[path] = version, task
            return task
        if not version or log.is_forgotten(head_id(path)):
            return None
        if any(line.state for line in log.all()):
            raise UnreadableFileError(f"{path}: is a copy of a task's log; merge or remove it")
        raise UnreadableFileError(
            f"{path}: is damaged, and holds no readable state of its task. It is left as it is:"
            " mend it, or move it away to begin the task again"
        )

    def _documents(self, path: str, line: Line) -> list[Document]:
        """A step is a hit for its task. A finding, note, dialogue or handoff is one of its own."""
        note, title, at = notes.note_path(line.task_id), notes.short(line.task_id), line.timestamp
        if step := line.step:
            status = notes.status_word(step.status, self.core.language_for(step.description))
            text = f"{step.description} ({status})"
            return [Document(head_id(path), "task", note, text, at, title, group=line.id)]
        texts = {
            "finding": line.finding,
            "task_note": line.note,
            "dialogue": line.dialogue.text if line.dialogue else None,
            "handoff": line.handoff.text if line.handoff else None,
        }
        if line.handoff:
            title += f" ({line.handoff.from_agent} → {line.handoff.to_agent})"
        return [
            Document(line.id, kind, note, text, at, title, group=line.id)
            for kind, text in texts.items()
            if text
        ]

    def _find(self, record_id: str) -> LogLine | None:
        """A whole task, or one line of a task's log."""
        for log in self._every_log():
            if record_id == head_id(log.path) and (task := self._task_in(log)):
                whole = {"task_id": task.task_id, **(task.working or {}), "status": task.status}
                whole |= {"steps": task.steps} if task.is_finished else {}
                return LogLine.model_validate(
                    {"id": record_id, **whole, "dialogues": task.dialogues}
                )
            if line := log.get(record_id):
                return line
        return None

    def _erase(self, erasure: Erasure, transaction: Transaction) -> None:
        """Add the lines that repeat what is forgotten, and remove the tasks that go whole."""
        vault = self.core.vault
        if not (paths := vault.holding(layout.TASKS, needles(erasure.all_ids), ".jsonl")):
            return
        rows = {path: stored_rows(transaction, path) for path in {*paths, BELIEF}}
        whole = [path for path in paths if _is_log(path) and head_id(path) in erasure.ids]
        lines = [row for path in whole for row in rows[path]]
        task_ids = {row["task_id"] for row in lines if "task_id" in row}
        # A decision outlives its task: it is a record of its own.
        erasure.ids |= {str(row.get("id")) for row in lines if "decision" not in row}
        erasure.ids |= {
            str(row.get("id"))
            for row in rows[BELIEF]
            if row.get("field") == "task_id" and str(row.get("value")) in task_ids
        }
        while new := _resting_on(erasure, rows.values()) - erasure.ids:
            erasure.ids |= new
        shown = notes.notes_by_task(vault) if whole else {}
        for path in whole:
            transaction.delete(path)
            task_id = next((str(row["task_id"]) for row in rows[path] if "task_id" in row), "")
            own = f"{layout.TASKS}/{PurePosixPath(path).stem}.md"
            for note in dict.fromkeys([own, *shown.get(head_id(path), ())]):
                if (text := transaction.read(note)) is not None:
                    added = notes.users_part(decode(text), task_id)
                    generated.erase(transaction, note, added, erasure)
        is_theirs = partial(_is_event_of, task_ids)
        for path in vault.holding(layout.EVENTS, holding := needles(task_ids)):
            erasure.ids |= erasure.erase_rows(transaction, path, is_theirs, holding)

    def _rewrite_notes(self, erasure: Erasure) -> None:
        vault = self.core.vault
        paths = vault.holding(_LOGS, erasure.citations(), ".jsonl")
        shown = notes.notes_by_task(vault) if paths else {}
        for path in paths:
            with vault.transaction():
                if task := _sound_task(self._log_at(path)):
                    own = {notes.note_path(task.task_id), *shown.get(task.head.id, ())}
                    for note in filter(vault.exists, own):
                        notes.write_note(self.core, self.decisions, task, note)


def _is_log(path: str) -> bool:
    return layout.is_under(path, _LOGS) and path.endswith(".jsonl")


def _sound_task(log: RecordLog[Line]) -> Task | None:
    """None if the log has lost the task's state, or is a copy under another name."""
    lines = log.all()
    head = next((line for line in lines if line.state), None)
    if head and head.state and head.id == head_id(log.path):
        return Task(head, head.state, lines, log.problems)
    return None


def _resting_on(erasure: Erasure, logs: Iterable[list[Row]]) -> set[str]:
    return {
        str(row["id"])
        for rows in logs
        for row in rows
        if erasure.covers(row.get("sources") or (), row.get("thread_id"))
    }


def _is_event_of(task_ids: set[str], event: Row) -> bool:
    is_tasks = str(event.get("type")).startswith("task.")
    return is_tasks and str(data_of(event).get("task_id")) in task_ids
