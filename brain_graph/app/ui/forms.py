"""Makes the form that corrects a record from its kind's declaration, and reads it back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from brain_graph.app.ui.things import Thing
from brain_graph.app.ui.views import Asked
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.declared import Declared, in_words
from brain_graph.kinds.kind import Kind, Record
from brain_graph.kinds.schemas import shapes_of

_ONE_LINE_CHARS = 70


@dataclass(frozen=True)
class Field:
    """An input. `shape` is text, choice, date, number, integer, boolean, lines or json."""

    name: str
    shape: str
    hint: str
    choices: tuple[Any, ...]
    default: Any
    is_required: bool
    may_be_null: bool

    def typed(self, value: Any) -> str:
        """A value as its input holds it."""
        if value is None or (self.shape == "boolean" and not value):
            return ""
        if self.shape == "lines":
            # A record may be from before its field was a list.
            return "\n".join(map(in_words, value if isinstance(value, list) else [value]))
        if self.shape == "json":
            return json.dumps(value, ensure_ascii=False, indent=1)
        return (
            "yes" if value is True else f"{value:.15g}" if isinstance(value, float) else str(value)
        )

    def is_long(self, value: Any) -> bool:
        text = self.typed(value)
        return self.shape in ("lines", "json") or "\n" in text or len(text) > _ONE_LINE_CHARS

    def read(self, text: str) -> Any:
        """Turn typed text into a value. The schema checks it, and makes numbers and dates."""
        if self.shape == "boolean":
            return bool(text)
        if not text and self.may_be_null:
            return None
        if self.shape == "lines":
            return [line.strip() for line in text.split("\n") if line.strip()]
        if self.shape == "json":
            try:
                return json.loads(text)
            except ValueError as error:
                raise InvalidInputError(f"{self.name}: is not JSON: {error}") from error
        return next((choice for choice in self.choices if str(choice) == text), text)


@lru_cache(maxsize=64)
def fields_of(kind: Kind[Any]) -> dict[str, Field]:
    schema = kind.json_schema()
    fields = {}
    for name, declared in schema["properties"].items():
        shapes = shapes_of(declared, schema)
        given = [shape for shape in shapes if shape.get("type") != "null"]
        fields[name] = Field(
            name,
            _shape(given[0]) if len(given) == 1 else "json",
            declared.get("description", ""),
            tuple(given[0].get("enum", ())) if len(given) == 1 else (),
            declared.get("default"),
            is_required=name in schema.get("required", ()),
            may_be_null=given != shapes,
        )
    return fields


def values_of(line: Any, kind: Kind[Any]) -> dict[str, Any]:
    """A stored line's declared fields, as JSON holds them."""
    if isinstance(line, Declared):
        return {name: line.value.get(name, f.default) for name, f in fields_of(kind).items()}
    value = line.value if isinstance(line, Record) else line
    dumped = value.model_dump(mode="json", include=set(kind.schema.model_fields))
    return {name: dumped[name] for name in fields_of(kind)}


def changes_in(form: Asked, thing: Thing, kind: Kind[Any]) -> dict[str, Any]:
    """The fields that the form has, and that are not as they were shown."""
    values: Mapping[str, Any] = values_of(thing.line, kind)
    changes = {}
    for name, field in fields_of(kind).items():
        if (text := form.get(f"f.{name}")) is not None:
            text = text.replace("\r\n", "\n").strip()
            if text != field.typed(values[name]).strip():
                changes[name] = field.read(text)
    return changes


def _shape(declared: dict[str, Any]) -> str:
    if "enum" in declared:
        return "choice"
    if (kind := declared.get("type")) == "string":
        return "date" if declared.get("format") == "date" else "text"
    if kind == "array":
        return "lines" if declared.get("items") == {"type": "string"} else "json"
    return kind if kind in ("number", "integer", "boolean") else "json"
