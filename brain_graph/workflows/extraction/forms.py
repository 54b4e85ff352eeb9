"""What the model is asked to fill in for each kind, and the shape of its reply."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from brain_graph.kinds.facts.fallback.reader import FactKind
from brain_graph.kinds.kind import Kind
from brain_graph.kinds.linked.models import Assessment, Relationship
from brain_graph.kinds.schemas import Schema, resolved
from brain_graph.language.fields import IgnoreCase


class _Fact(BaseModel):
    text: str
    type: Annotated[FactKind, IgnoreCase] = "fact"


class _Commitment(BaseModel):
    description: str
    assigned_to: str = ""
    due_date: str | None = None
    status: Annotated[Literal["pending", "done", "cancelled"], IgnoreCase] = "pending"


class _Decision(BaseModel):
    decision: str
    reasoning: str = ""
    alternatives: list[str] = []
    reverses: str = ""
    outcome: str = ""
    assessment: Annotated[Assessment, IgnoreCase] = "neutral"


class _Person(BaseModel):
    name: str
    role: str = ""
    company: str = ""
    relationship: Annotated[Relationship, IgnoreCase] = "other"
    email: str = ""
    phone: str = ""


class _Lesson(BaseModel):
    do: str
    when: str = ""
    cues: list[str] = []
    failed: bool = False


class _Problem(BaseModel):
    subject: str
    solved: bool = False


# Shorter than the kinds' own schemas. The prompt says when to write each.
_SCHEMAS: tuple[type[BaseModel], ...] = (_Fact, _Commitment, _Decision, _Person, _Lesson, _Problem)
FORMS: dict[str, Kind[Any]] = {Kind(schema).name: Kind(schema) for schema in _SCHEMAS}


class _OffRecord(BaseModel):
    """The user asks that what a message tells not be remembered. That message gives no other item.

    Not when they say that they themselves do not remember.
    """

    asked: bool = True


# Offered only for a batch with words that may be such a request.
OFF_RECORD = Kind(_OffRecord)


class Item(BaseModel):
    """One entry of a reply, taken as it comes. `checks` says whether it can be used."""

    kind: str = ""
    source: str = ""
    quote: str = ""
    changes: str = ""
    until: str = ""
    fields: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_any_shape(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return {"fields": {"text": given}}
        rest = {str(key).lower(): value for key, value in given.items()}
        taken = {name: _take(rest, *names) for name, names in _SPELLINGS.items()}
        nested = rest.pop("fields", None)
        fields = {**rest, **nested} if isinstance(nested, Mapping) else rest
        for name in ("until", "changes"):
            taken[name] = taken[name] or (_take(dict(fields), name) if nested else "")
        return taken | {"kind": taken["kind"].lower().replace(" ", "_"), "fields": fields}


_SPELLINGS = {
    "kind": ("kind",),
    "source": ("source", "sources"),
    "quote": ("quote",),
    "changes": ("changes", "replaces"),
    "until": ("until",),
}


def _take(given: dict[str, Any], *names: str) -> str:
    value = next(filter(None, [given.pop(name, None) for name in names]), "")
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value).strip()
    return "" if text.lower() in ("none", "null") else text


def _short_schema(schema: dict[str, Any]) -> None:
    """Pydantic's own would cost each request three times the tokens."""
    properties: dict[str, Any] = {name: {"type": "string"} for name in _SPELLINGS}
    properties["fields"] = {"type": "object", "additionalProperties": True}
    item = {"type": "object", "properties": properties}
    item["required"] = ["kind", "source", "quote", "fields"]
    schema["properties"] = {"records": {"type": "array", "items": item}}


class Records(BaseModel):
    """What the messages add or change."""

    model_config = ConfigDict(json_schema_extra=_short_schema)
    may_be_a_list: ClassVar[bool] = True

    records: list[Any] = Field()

    @model_validator(mode="before")
    @classmethod
    def _from_any_shape(cls, given: Any) -> Any:
        """A bare list, one item alone, and a list for each kind are read too."""
        if isinstance(given, list):
            return {"records": given}
        if not isinstance(given, Mapping):
            return given
        if "records" in given:
            found = given["records"] or []
            return {"records": [found] if isinstance(found, Mapping) else found}
        if "quote" in given:
            return {"records": [given]}
        if not given or not all(isinstance(each, list) for each in given.values()):
            return given
        listed = ((name, each) for name, items in given.items() for each in items)
        return {"records": [{"kind": k, **e} if isinstance(e, Mapping) else e for k, e in listed]}

    @property
    def items(self) -> list[Item]:
        return list(map(Item.model_validate, self.records))


def describe(kind: Kind[Any]) -> str:
    """A kind on one line, such as `order {number, status?: open|shipped}: An order…`."""
    schema = kind.json_schema()
    line = f"{kind.name} {_shape(schema, schema, depth=3)}"
    key = f" `{kind.key}` names it." if kind.key else ""
    return f"{line}: {kind.description}{key}" if kind.description or key else line


def _shape(schema: Schema, whole: Schema, depth: int) -> str:
    """A JSON schema in few tokens. Nothing stands for a plain text."""
    schema = resolved(schema, whole)
    if "enum" in schema or "const" in schema:
        values = schema.get("enum") or [schema["const"]]
        return "|".join(v if isinstance(v, str) else json.dumps(v) for v in values)
    if options := [o for o in schema.get("anyOf", ()) if o.get("type") != "null"]:
        shapes = [_shape(option, whole, depth) for option in options]
        return " or ".join(shape or "text" for shape in shapes) if len(shapes) > 1 else shapes[0]
    if schema.get("type") == "array":
        return f"[{_shape(schema.get('items', {}), whole, depth - 1) if depth else ''}]"
    if "properties" not in schema or not depth:
        return str(schema.get("format") or schema.get("type", "")).replace("string", "")
    fields = []
    for name, field in schema["properties"].items():
        shape, said = _shape(field, whole, depth - 1), field.get("description")
        optional = "" if name in schema.get("required", ()) else "?"
        fields.append(name + optional + (f": {shape}" if shape else "") + f" ({said})" * bool(said))
    return "{" + ", ".join(fields) + "}"
