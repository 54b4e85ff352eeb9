"""A `Kind` declares records, a `Record` is one, and `Records` reads and writes those of a kind."""

import inspect
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, PydanticUserError, ValidationError
from pydantic.alias_generators import to_snake
from pydantic_core import PydanticSerializationError, to_jsonable_python

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError, NotFoundError, SettingsError, describe_invalid
from brain_graph.kinds.schemas import respelled, shapes_of, with_fields_on_top
from brain_graph.language.dates.parse import parse_date
from brain_graph.language.ids import may_be_short, whole_id
from brain_graph.limits import MAX_FIELDS, check_limits, require_text
from brain_graph.vault.names import slug
from brain_graph.vault.record_log import LogLine

V = TypeVar("V", bound=BaseModel)

Origin = Literal["agent", "model", "quote", "note", "aside"]

_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")


@dataclass(frozen=True, init=False)
class Kind(Generic[V]):
    """A kind of record. Search, the prompt, notes, export and forgetting follow from it.

    Args:
        schema: A pydantic class. Its docstring tells a model when to write such a record.
        name: By default the class's, in snake case. It is also a `kind` of `search`.
        key: A field that names the thing. A record with the same key supersedes the earlier one.
        always: Put the kind's current records in every thread's opening.

    Example:
        >>> class Order(BaseModel):
        ...     '''An order that the customer placed or asked about.'''
        ...     number: str
        ...     status: str
        >>> Kind(Order, key="number").name
        'order'
    """

    schema: type[V]
    name: str
    key: str | None
    always: bool

    def __init__(
        self,
        schema: type[V],
        *,
        name: str | None = None,
        key: str | None = None,
        always: bool = False,
    ) -> None:
        if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
            raise SettingsError(f"A kind is a pydantic class or a Kind, not {schema!r}")
        name = to_snake(schema.__name__).strip("_") if name is None else name
        # It names a folder and a tool.
        if not _NAME.fullmatch(str(name)) or slug(name) != name.replace("_", "-"):
            raise SettingsError(
                f"{name!r} cannot name a kind: give Kind a name of up to 40 lower-case letters"
                " and digits, with _ between words"
            )
        if not 1 <= len(schema.model_fields) <= MAX_FIELDS:
            raise SettingsError(f"The kind {name} must have from 1 to {MAX_FIELDS} fields")
        if key is not None and key not in schema.model_fields:
            fields = ", ".join(schema.model_fields)
            raise SettingsError(f"The key of {name} must be one of {fields}, not {key!r}")
        vars(self).update(schema=schema, name=name, key=key, always=always)

    @property
    def description(self) -> str:
        """The class's own docstring, on one line."""
        return " ".join(inspect.cleandoc(self.schema.__doc__ or "").split())

    def json_schema(self) -> dict[str, Any]:
        try:
            return with_fields_on_top(self.schema.model_json_schema(by_alias=False))
        except PydanticUserError as error:
            reason = error.message.splitlines()[0]
            raise SettingsError(f"The kind {self.name} cannot be stored: {reason}") from error

    def read(self, fields: Mapping[str, Any], *, is_new: bool = False) -> V:
        """The value that fields make. Unless it `is_new`, any that the schema lost are ignored."""
        read = partial(self.schema.model_validate_json, json.dumps(fields), by_name=True)
        try:
            try:
                return read()
            except ValidationError as error:
                if is_new or not any(e["type"] == "extra_forbidden" for e in error.errors()):
                    raise
                return read(extra="ignore")
        except ValidationError as error:
            raise InvalidInputError(f"{self.name}: {describe_invalid(error)}") from error

    def fields_of(self, value: BaseModel | Mapping[str, Any]) -> dict[str, Any]:
        """A value, or some of its fields, as JSON holds them. An unknown field is refused."""
        known = self.schema.model_fields
        try:
            if isinstance(value, self.schema):
                # The value of a built-in kind's record is its stored line, which has more fields.
                own = set(known) if isinstance(value, LogLine) else None
                fields = value.model_dump(mode="json", include=own, by_alias=False, round_trip=True)
            elif isinstance(value, Mapping):
                names = {field.alias: name for name, field in known.items()}
                given = to_jsonable_python(dict(value), by_alias=False, round_trip=True)
                fields = {names.get(name, name): each for name, each in given.items()}
                self._refuse_unknown(fields)
            else:
                wanted = f"a {self.schema.__name__} or a dict of its fields"
                raise InvalidInputError(f"value must be {wanted}, not {type(value).__name__}")
        except (PydanticSerializationError, UnicodeError) as error:
            raise InvalidInputError(f"{self.name}: cannot be stored as JSON: {error}") from error
        check_limits(fields, self.name)
        try:
            json.dumps(fields, allow_nan=False)
        except ValueError as error:
            raise InvalidInputError(f"{self.name}: NaN and infinity cannot be stored") from error
        return fields

    def shapes(self, name: str) -> list[dict[str, Any]]:
        """The JSON schemas of which a field's value must fit one."""
        schema = self.json_schema()
        return shapes_of(schema["properties"].get(name, {}), schema)

    def as_meant(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Respell the fields that a model or a person gave, where only one reading fits the schema.

        A number may stand for its text, "In Progress" for `in_progress`, and one item for a list.
        """
        schema = self.json_schema()
        known = schema["properties"]
        return {name: respelled(each, known.get(name, {}), schema) for name, each in fields.items()}

    def _refuse_unknown(self, fields: Iterable[str]) -> None:
        known = self.schema.model_fields
        unknown = [name for name in fields if name not in known]
        if unknown and self.schema.model_config.get("extra") != "allow":
            raise InvalidInputError(
                f"{self.name} has no field {unknown[0]!r}; its fields are {', '.join(known)}"
            )


@dataclass(frozen=True)
class Record(Generic[V]):
    """One record of any kind.

    Attributes:
        id: What `brain.get`, `brain.forget` and the tools take.
        kind: The name of its kind.
        at: When it was said or written.
        value: An instance of the kind's schema.
        text: The value in plain words, as search and the prompt show it.
        sources: The ids of the messages that state it, which are in the thread `thread_id`.
        origin: Who worded it: "agent" for a tool or a call, "model" for the memory model,
            "quote" for the user's own sentence, and "note" or "aside" for a line of a note.
        until: The last day on which it holds, if it holds only for a while.
        superseded_by: The id of the record that took its place.
        quote: The words of its first source from which the memory model drew it.
    """

    id: str
    kind: str
    at: datetime
    value: V
    text: str
    sources: tuple[str, ...] = ()
    thread_id: str | None = None
    origin: Origin = "agent"
    until: date | None = None
    superseded_by: str | None = None
    quote: str | None = None

    def holds_on(self, day: date) -> bool:
        """Whether it is neither superseded nor past its end."""
        return not self.superseded_by and day <= (self.until or day)


@dataclass(frozen=True)
class Provenance:
    """Where a write comes from. Without `at`, it is now."""

    origin: Origin = "agent"
    at: datetime | None = None
    sources: tuple[str, ...] = ()
    thread_id: str | None = None
    quote: str | None = None


class Records(ABC, Generic[V]):
    """The records of one kind.

    Example:
        >>> orders = brain.records("order")
        >>> placed = orders.add(Order(number="A-17", status="placed"))
        >>> orders.update(placed.id, status="shipped").value.status
        'shipped'
    """

    def __init__(self, core: Core, kind: Kind[V]) -> None:
        self._core = core
        self.kind = kind

    def all(self, include_superseded: bool = False) -> list[Record[V]]:
        """The records that hold today, the oldest first.

        Args:
            include_superseded: Also those that were replaced or have ended.
        """
        today = self._core.clock.today()
        kept = (r for r in self._every() if include_superseded or self._holds(r, today))
        return sorted(kept, key=lambda record: record.at)

    def get(self, id: str) -> Record[V]:
        """One record, current or not.

        Args:
            id: Whole, or as short as a prompt shows it.

        Raises:
            NotFoundError: No record of this kind has the id.
        """
        if (record := self._find(self._whole_id(id))) is None:
            raise NotFoundError(f"There is no {self.kind.name} with the id {id!r}")
        return record

    def add(self, value: V | Mapping[str, Any], *, until: str | date | None = None) -> Record[V]:
        """Store a record, and return it. It supersedes the one with the same key.

        Args:
            value: An instance of the kind's schema, or a dict of its fields.
            until: The last day on which it holds, if it holds only for a while.
        """
        return self.write(self.kind.fields_of(value), Provenance(), until)

    def update(self, id: str | None = None, /, **fields: Any) -> Record[V]:
        """Change some fields of a record, and return it.

        Args:
            id: The record's. If that was superseded, the one in force is changed.
            fields: The new values. All other fields stay. One may itself be named `id`.
        """
        record_id = fields.pop("id", "") if id is None else id
        return self.change(record_id, fields, Provenance())

    def write(
        self, value: V | Mapping[str, Any], said: Provenance, until: str | date | None = None
    ) -> Record[V]:
        """As `add`, for a value whose origin and sources are known."""
        if not isinstance(value, self.kind.schema):
            value = self.kind.read(self.kind.fields_of(value), is_new=True)
        if isinstance(until, str):
            day = self._core.clock.day_of(said.at or self._core.clock.now())
            until = parse_date(until, day)
        return self.get(self._write(value, said, until and date(*until.timetuple()[:3])))

    def change(self, id: str, fields: Mapping[str, Any], said: Provenance) -> Record[V]:
        """As `update`, for a change whose origin and sources are known."""
        return self.get(self._change(self._whole_id(id), self.kind.fields_of(fields), said))

    @abstractmethod
    def _every(self) -> list[Record[V]]:
        """All records, superseded ones too."""

    @abstractmethod
    def _find(self, record_id: str) -> Record[V] | None: ...

    @abstractmethod
    def _write(self, value: V, said: Provenance, until: date | None) -> str:
        """Store a valid value, and return its record's id."""

    @abstractmethod
    def _change(self, record_id: str, fields: dict[str, Any], said: Provenance) -> str:
        """Change known fields, and return the id of the record that then holds them."""

    def _holds(self, record: Record[V], today: date) -> bool:
        return record.holds_on(today)

    def _ids(self) -> list[str]:
        return [record.id for record in self._every()]

    def _whole_id(self, key: str) -> str:
        if not isinstance(key, str):
            raise InvalidInputError(f"id must be a text, not {type(key).__name__}")
        key = require_text(key, "id").strip("[]")
        return (may_be_short(key) and whole_id(key, self._ids())) or key
