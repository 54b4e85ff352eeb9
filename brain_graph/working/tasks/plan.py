"""Changes a task's plan, and keeps track of the step to work on."""

from collections.abc import Sequence

from brain_graph.errors import InvalidInputError
from brain_graph.text.fields import choose
from brain_graph.working.tasks.models import Line, Step, StepStatus
from brain_graph.working.tasks.writer import Writer


class Plan:
    """Steps are numbered from 1. `current` is None when none is left."""

    def __init__(self, writer: Writer, lines: Sequence[Line], current: int | None) -> None:
        self.current = current
        self._writer = writer
        self._steps = {line.step.id: line.step for line in lines if line.step}
        self._line_ids = {line.step.id: line.id for line in lines if line.step}

    def add(self, descriptions: Sequence[str]) -> None:
        first = max(self._steps, default=0) + 1
        for number, description in enumerate(descriptions, first):
            self._steps[number] = Step(id=number, description=description)
            self._line_ids[number] = self._writer.put(step=self._steps[number]).id
        if self.current not in self._steps:
            self.current = next_step(list(self._steps.values()))

    def mark(self, number: int | None, status: str) -> None:
        """Set the status of a step, by default the current one."""
        word: StepStatus = choose(status, StepStatus, "status")
        step = self._step(self.current if number is None else number, "step")
        if step.status != word:
            step = self._steps[step.id] = step.model_copy(update={"status": word})
            self._writer.put_step(step, self._line_ids[step.id])
        if word == "in_progress":
            self.current = step.id
        elif self.current in (step.id, None):
            self.current = next_step(list(self._steps.values()), step.id)

    def go_to(self, number: int, name: str) -> None:
        self.current = self._step(number, name).id

    def _step(self, number: int | None, name: str) -> Step:
        if number is not None and number in self._steps:
            return self._steps[number]
        if not self._steps:
            raise InvalidInputError("The plan has no steps yet; add some with add_steps")
        if number is None:
            raise InvalidInputError("Every step is completed; name the step whose status changes")
        raise InvalidInputError(
            f"{name} {number} is out of range: the plan has steps 1 to {max(self._steps)}"
        )


def next_step(steps: Sequence[Step], start: int = 1) -> int | None:
    """A step in progress; else the first one left from `start` on; else any that is left."""
    left = (step for step in steps if step.status != "completed")
    best = min(left, key=lambda s: (s.status != "in_progress", s.id < start, s.id), default=None)
    return best.id if best else None
