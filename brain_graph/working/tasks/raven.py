"""Reads the files of a `.raven/state/` folder, in the shapes that agents really write."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from brain_graph.errors import InvalidInputError, NotFoundError, UnreadableFileError
from brain_graph.limits import MAX_FILE_BYTES
from brain_graph.text.encodings import decode
from brain_graph.text.fields import enum_word
from brain_graph.working.tasks.models import (
    Alternative,
    Filled,
    Impact,
    Part,
    Step,
    StepStatus,
    Text,
    Texts,
)
from brain_graph.working.tasks.plan import next_step

_DONE = ("done", "complete")


def _status(value: object) -> object:
    return "completed" if enum_word(value) in _DONE else enum_word(value) or "pending"


class RavenStep(Part):
    id: Text = ""
    description: Text = Field(
        "", validation_alias=AliasChoices("description", "title", "name", "step", "task", "text")
    )
    status: Annotated[StepStatus, BeforeValidator(_status)] = "pending"

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"description": given} if isinstance(given, str) else given


class RavenPlan(Part):
    steps: list[RavenStep] = Field(default_factory=list)
    current_step: Text = ""

    @property
    def numbered(self) -> list[Step]:
        return [
            # A blank step keeps its place, so that the others keep their numbers.
            Step(id=number, description=step.description or "—", status=step.status)
            for number, step in enumerate(self.steps, 1)
        ]

    @property
    def current(self) -> int | None:
        """Some count steps from 0 and some from 1, so a step in progress outranks the number."""
        ids = [step.id or str(number) for number, step in enumerate(self.steps, 1)]
        start = ids.index(self.current_step) + 1 if self.current_step in ids else 1
        return next_step(self.numbered, start)


class RavenContext(Part):
    files_read: Texts = Field(default_factory=list)
    files_modified: Texts = Field(default_factory=list)
    key_findings: Texts = Field(default_factory=list)


class RavenWorking(Part):
    session_id: Text = ""
    agent: Text = ""
    task_id: Text = ""
    started_at: Text = ""
    last_activity: Text = ""
    plan: RavenPlan = RavenPlan()
    context: RavenContext = RavenContext()
    notes: Texts = Field(default_factory=list)
    handoff: dict[str, Any] = Field(default_factory=dict)


class RavenDecision(Part):
    timestamp: Text = ""
    decision: Filled
    rationale: Text = Field("", validation_alias=AliasChoices("rationale", "reasoning"))
    alternatives: list[Alternative] = Field(default_factory=list)
    impact: Annotated[Impact, BeforeValidator(lambda word: enum_word(word) or "medium")] = "medium"


def state_folder(folder: str | os.PathLike[str]) -> Path | None:
    """The state folder, given itself, `.raven` or the project that holds that."""
    given = Path(folder).expanduser()
    for place in (given / ".raven" / "state", given / "state", given):
        parts = ("memory/belief.json", "memory/working.json", "memory/decisions", "dialogue")
        if any((place / part).exists() for part in parts):
            return place
    return None


def require_state_folder(folder: str | os.PathLike[str]) -> Path:
    if found := state_folder(folder):
        return found
    raise NotFoundError(f"{folder} is no .raven/state folder: it has no memory/ or dialogue/ files")


def read_json(file: Path) -> Any:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise UnreadableFileError("it is over the limit of 10 MB")
        return json.loads(decode(file.read_bytes()))
    except OSError as error:
        raise UnreadableFileError(f"cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UnreadableFileError(f"is not valid JSON: {error}") from error


def entries_in(content: Any, *usual_keys: str) -> list[Any]:
    """The list that a file is, or that its object holds."""
    if isinstance(content, Mapping):
        lists = {key: value for key, value in content.items() if isinstance(value, list)}
        usual = [lists[key] for key in usual_keys if key in lists]
        if len(found := usual or list(lists.values())) == 1:
            content = found[0]
    if not isinstance(content, list):
        raise InvalidInputError("must be a list, or an object that holds one list")
    return content
