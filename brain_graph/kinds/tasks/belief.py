"""Keeps what agents believe about their project. Each change is one line of a log."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import Field, JsonValue, model_validator

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError, UnreadableFileError
from brain_graph.kinds.tasks.notes import short
from brain_graph.kinds.tasks.task import Part, Text, Texts, as_texts, validated
from brain_graph.language.dates.clock import Timestamp
from brain_graph.vault import layout
from brain_graph.vault.record_log import LogLine, RecordLog, new_id

BELIEF = f"{layout.TASKS}/belief.jsonl"


class Project(Part):
    name: Text = ""
    type: Text = ""
    tech_stack: Texts = Field(default_factory=list)
    structure_summary: Text = ""


class Codebase(Part):
    key_files: Texts = Field(default_factory=list)
    patterns: Texts = Field(default_factory=list)
    conventions: Texts = Field(default_factory=list)


class Focus(Part):
    task_id: Text | None = None
    understanding: Text = ""
    blockers: Texts = Field(default_factory=list)


SECTIONS: dict[str, type[Part]] = {"project": Project, "codebase": Codebase, "current_focus": Focus}


class Belief(Part):
    """What agents know of their project across tasks."""

    updated_at: Timestamp | None = None
    project: Project = Project()
    codebase: Codebase = Codebase()
    current_focus: Focus = Focus()


class Change(LogLine):
    """Sets one field, or with `adds` puts more items into a list."""

    timestamp: Timestamp
    section: str
    field: str
    value: JsonValue = None
    adds: bool | None = None
    # As in a line of a task's log.
    sources: tuple[str, ...] | None = None
    thread_id: str | None = None

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if self.section not in SECTIONS:
            raise ValueError(f"section must be one of {', '.join(SECTIONS)}")
        return self


class Beliefs:
    """Reads and changes the belief."""

    def __init__(self, core: Core) -> None:
        self.log = RecordLog(core.vault, BELIEF, Change)
        self._core = core

    def load(self) -> Belief:
        changes = self.log.all()
        if not changes and (problems := self.log.problems):
            raise UnreadableFileError(
                f"{problems[0]}, and no other line can be read. The file is left as it is:"
                " mend it, or move it away to begin again"
            )
        fields: dict[str, Any] = {name: {} for name in SECTIONS}
        for change in changes:
            section, value = fields[change.section], change.value
            if change.adds:
                value = [*dict.fromkeys(as_texts(section.get(change.field)) + as_texts(value))]
            section[change.field] = None if value == "" else value
            fields["updated_at"] = change.timestamp
        return Belief.model_validate(fields)

    def update(
        self,
        sections: Mapping[str, Mapping[str, Any] | None],
        task_id: str | None,
        thread_id: str | None,
    ) -> Belief:
        """Set the fields given. None leaves a field as it is; an empty text or list clears it."""
        with self._core.vault.transaction():
            before, now = self.load(), self._core.clock.now()
            for name, given in sections.items():
                for field, value in _checked(name, given or {}).items():
                    if (getattr(getattr(before, name), field) or None) != (value or None):
                        change = _change(now, name, field, value)
                        self.record(change, task_id, thread_id)
            return self.load()

    def learn(
        self,
        field: str,
        items: Sequence[str],
        origin: Mapping[str, Any],
        task_id: str,
        thread_id: str | None,
    ) -> None:
        """Add to one of the codebase's lists what it lacks. `origin` is what that rests on."""
        known = set(getattr(self.load().codebase, field))
        if new := [item for item in dict.fromkeys(items) if item not in known]:
            change = _change(self._core.clock.now(), "codebase", field, new)
            self.record(change.updated(adds=True, **origin), task_id, thread_id)

    def record(self, change: Change, task_id: str | None, thread_id: str | None = None) -> None:
        name = f"{change.section}.{change.field}"
        shown = short(", ".join(as_texts(change.value))) or "—"
        data = {
            "task_id": task_id,
            "record_id": change.id,
            "description": f"{name}: {'+ ' if change.adds else ''}{shown}",
            "field": name,
            "value": change.value,
        }
        self.log.put(change)
        self._core.events.record(
            "task.belief_updated", data, source="cortex", at=change.timestamp, thread_id=thread_id
        )


def _change(at: datetime, section: str, field: str, value: Any) -> Change:
    return Change(id=new_id(at), timestamp=at, section=section, field=field, value=value)


def _checked(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    model = SECTIONS[name]
    section = validated(model, given, name)
    if section.model_extra:
        unknown, known = next(iter(section.model_extra)), ", ".join(model.model_fields)
        raise InvalidInputError(f"{name} has no field {unknown!r}; its fields are {known}")
    return section.model_dump(exclude_unset=True)
