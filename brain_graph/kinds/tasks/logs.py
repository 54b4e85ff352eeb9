"""Finds and reads the tasks' logs. Each task has its own, so damage to one spares the rest."""

from collections.abc import Sequence

from brain_graph.errors import AmbiguousError, NotFoundError, UnreadableFileError
from brain_graph.kinds.folder import content_id
from brain_graph.kinds.tasks.models import Line
from brain_graph.kinds.tasks.task import Task, task_of
from brain_graph.language.encodings import normalize
from brain_graph.language.sentences import clip
from brain_graph.limits import require_text
from brain_graph.vault import layout
from brain_graph.vault.names import keyed_name
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.vault.vault import Vault

LOGS = f"{layout.TASKS}/logs"

_NAMED_IN_ERRORS = 20


def clean_id(task_id: str) -> str:
    return normalize(require_text(str(task_id), "task_id"))


def log_path(task_id: str) -> str:
    return f"{LOGS}/{keyed_name(task_id)}.jsonl"


def is_log(path: str) -> bool:
    return layout.is_under(path, LOGS) and path.endswith(".jsonl")


def head_id(path: str) -> str:
    """The id of the line that holds the state of the task whose log is at `path`."""
    return content_id("task", path)


class TaskLogs:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._logs: dict[str, RecordLog[Line]] = {}
        self._read: dict[str, tuple[object, Task]] = {}

    def at(self, path: str) -> RecordLog[Line]:
        if path not in self._logs:
            self._logs.setdefault(path, RecordLog(self._vault, path, Line))
        return self._logs[path]

    def paths(self) -> list[str]:
        self._vault.settle()
        return self._vault.files(LOGS, ".jsonl")

    def get(self, task_id: str) -> Task | None:
        return self._task_at(log_path(clean_id(task_id)))

    def require(self, task_id: str) -> Task:
        if task := self.get(task_id):
            return task
        raise _not_found(f"There is no task {clip(task_id, 50)!r}", self.scan()[0])

    def find(self, record_id: str) -> LogLine | None:
        for path in self.paths():
            if record_id == head_id(path) and (task := self._task_at(path)):
                whole = {"task_id": task.task_id, **(task.working or {}), "status": task.status}
                return LogLine.model_validate(
                    {"id": record_id, **whole, "dialogues": task.dialogues}
                )
            if line := self.at(path).get(record_id):
                return line
        return None

    def scan(self) -> tuple[list[Task], list[str]]:
        """Every task, the latest first, and a message for each log that cannot be read."""
        tasks, unreadable = [], []
        for path in self.paths():
            try:
                if task := self._task_at(path):
                    tasks.append(task)
            except UnreadableFileError as error:
                self._vault.warn(str(error))
                unreadable.append(str(error))
        return sorted(tasks, key=lambda task: task.last_activity, reverse=True), unreadable

    def choose(
        self, task_id: str | None, thread_id: str | None, *, unfinished: bool = False
    ) -> Task | None:
        """The task named, else the thread's, else the only active one."""
        if task_id and str(task_id).strip():
            return self.require(task_id)
        tasks, unreadable = self.scan()
        own = of_thread(tasks, thread_id)
        if own and not (unfinished and own.is_finished):
            return own
        if unreadable:
            # The task that is meant may be the one that cannot be read.
            raise UnreadableFileError(f"{unreadable[0]}. For another task, give its task_id")
        left = [task for task in tasks if not task.is_finished]
        return only_one([task for task in left if task.status == "active"] or left)

    def resolve(self, task_id: str | None, thread_id: str | None) -> Task:
        if task := self.choose(task_id, thread_id):
            return task
        raise _not_found("No task is active", [])

    def handed_over(
        self, task_id: str | None, agent: str | None, thread_id: str | None
    ) -> Task | None:
        if agent and not task_id:
            handed = [task for task in self.scan()[0] if task.handoff_line(agent)]
            waiting = [task for task in handed if task.waits_for(agent)]
            return of_thread(handed, thread_id) or only_one(waiting or handed)
        task = self.choose(task_id, thread_id, unfinished=True)
        return task if task and task.handoff_line(agent) else None

    def _task_at(self, path: str) -> Task | None:
        log = self.at(path)
        before, task = self._read.get(path, (None, None))
        mark, is_staged, problems = log.cursor, bool(log.staged()), log.problems
        if task and mark == before and task.warnings == problems and not is_staged:
            return task
        task = task_of(log.all(), problems)
        if task and task.head.id == head_id(path):
            if not is_staged:
                self._read[path] = (mark, task)
            return task
        if not self._vault.exists(path) or log.is_forgotten(head_id(path)):
            return None
        if task:
            raise UnreadableFileError(f"{path}: is a copy of a task's log; merge or remove it")
        raise UnreadableFileError(
            f"{path}: is damaged, and holds no readable state of its task. It is left as it is:"
            " mend it, or move it away to begin the task again"
        )


def of_thread(tasks: Sequence[Task], thread_id: str | None) -> Task | None:
    """The task that the thread took up last."""
    own = [task for task in tasks if task.order_in(thread_id)]
    return max(own, key=lambda task: task.order_in(thread_id), default=None)


def only_one(tasks: Sequence[Task]) -> Task | None:
    if len(tasks) > 1:
        raise AmbiguousError(
            f"Several tasks are unfinished; give one as task_id: {_names(tasks)}",
            candidates=[task.task_id for task in tasks],
        )
    return tasks[0] if tasks else None


def _not_found(problem: str, tasks: Sequence[Task]) -> NotFoundError:
    left = [task for task in tasks if not task.is_finished]
    known = f" Unfinished tasks: {_names(left)}." if left else ""
    return NotFoundError(f"{problem}.{known} brain_working_init begins one")


def _names(tasks: Sequence[Task]) -> str:
    return ", ".join(repr(clip(task.task_id, 50)) for task in tasks[:_NAMED_IN_ERRORS])
