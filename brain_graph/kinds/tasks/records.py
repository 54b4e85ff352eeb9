"""`brain.records("task")`: tasks, as far as they fit what every kind offers."""

from datetime import date
from typing import Any

from pydantic import BaseModel, Field

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.kind import Kind, Provenance, Record, Records
from brain_graph.kinds.tasks.task import Task, TaskStatus, as_texts
from brain_graph.kinds.tasks.tasks import Tasks, require_unfinished
from brain_graph.language.secrets import masked


class TaskFields(BaseModel):
    """A piece of work that an agent can resume or hand over."""

    task_id: str
    agent: str = Field(description="Who last worked on it")
    steps: list[str] = Field(default_factory=list)
    status: TaskStatus = "active"


class TaskRecords(Records[TaskFields]):
    """A task also goes by its name. Its progress and handoffs are written through `brain.tasks`."""

    def __init__(self, core: Core, tasks: Tasks) -> None:
        super().__init__(core, Kind(TaskFields, name="task", key="task_id"))
        self._tasks = tasks

    def _every(self) -> list[Record[TaskFields]]:
        return list(map(self._record, self._tasks.all()[::-1]))

    def _find(self, record_id: str) -> Record[TaskFields] | None:
        return next((r for r in self._every() if record_id in (r.id, r.value.task_id)), None)

    def _write(self, value: TaskFields, said: Provenance, until: date | None) -> str:
        """Unfinished work under the same name is kept, and gains the steps that it lacks."""
        if until:
            raise InvalidInputError("A task has no until; it ends by its status")
        _check_status(value.status)
        tasks, thread_id = self._tasks, said.thread_id
        with self._core.vault.transaction():
            task = tasks.begin(value.task_id, value.agent, value.steps, thread_id=thread_id).task
            planned = {step.description for step in task.steps}
            if more := [step for step in masked(as_texts(value.steps)) if step not in planned]:
                tasks.update(task.task_id, add_steps=more, thread_id=thread_id)
        if value.status != "active":
            tasks.end(value.status, task_id=task.task_id, thread_id=thread_id)
        return task.head.id

    def _change(self, record_id: str, fields: dict[str, Any], said: Provenance) -> str:
        old = (record := self.get(record_id)).value
        if (new := self.kind.read(old.model_dump() | fields)) == old:
            return record.id
        if new.task_id != old.task_id or new.steps[: len(old.steps)] != old.steps:
            raise InvalidInputError("A task keeps its task_id and its steps; it may gain steps")
        tasks, more = self._tasks, new.steps[len(old.steps) :]
        if "status" in fields:
            _check_status(new.status)
        if new.status != "active" and (more or new.agent != old.agent):
            require_unfinished(tasks.require(old.task_id))
        with self._core.vault.transaction():
            if new.agent != old.agent or new.status == "active" != old.status:
                tasks.begin(old.task_id, new.agent, old.steps, thread_id=said.thread_id)
            if more:
                tasks.update(old.task_id, add_steps=more, thread_id=said.thread_id)
        if "status" in fields and new.status != "active":
            tasks.end(new.status, task_id=old.task_id, thread_id=said.thread_id)
        return record.id

    def _record(self, task: Task) -> Record[TaskFields]:
        steps = [step.description for step in task.steps]
        value = TaskFields(task_id=task.task_id, agent=task.agent, steps=steps, status=task.status)
        text = f"{task.task_id} ({task.status}): {'; '.join(steps)}"
        return Record(task.head.id, "task", task.state.started_at, value, text)


def _check_status(status: TaskStatus) -> None:
    if status not in ("active", "paused", "completed"):
        raise InvalidInputError(
            "status must be active, paused or completed; brain.tasks.end hands a task over"
        )
