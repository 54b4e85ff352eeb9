"""`brain.records("task")`: tasks, as far as they fit what every kind offers."""

from datetime import date
from typing import Any

from pydantic import BaseModel, Field

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.kind import Kind, Provenance, Record, Records
from brain_graph.kinds.tasks.models import TaskStatus
from brain_graph.kinds.tasks.task import Task
from brain_graph.kinds.tasks.tasks import Tasks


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
        if until or value.status != "active":
            raise InvalidInputError("A task begins as active, and ends with brain.tasks.end")
        begun = self._tasks.begin(value.task_id, value.agent, value.steps, thread_id=said.thread_id)
        return begun.task.task_id

    def _change(self, record_id: str, fields: dict[str, Any], said: Provenance) -> str:
        old = self.get(record_id).value
        new = self.kind.read(old.model_dump() | fields)
        if new.model_copy(update={"steps": new.steps[: len(old.steps)]}) != old:
            raise InvalidInputError("A task only gains steps here; brain.tasks changes the rest")
        return self._tasks.update(old.task_id, add_steps=new.steps[len(old.steps) :]).task_id

    def _record(self, task: Task) -> Record[TaskFields]:
        steps = [step.description for step in task.steps]
        value = TaskFields(task_id=task.task_id, agent=task.agent, steps=steps, status=task.status)
        text = f"{task.task_id} ({task.status}): {'; '.join(steps)}"
        return Record(task.head.id, "task", task.state.started_at, value, text)
