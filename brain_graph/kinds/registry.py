"""Lists the kinds of one vault: built in, declared by the developer, or known only to the vault.

A new built-in kind is one file with a pydantic class, whose docstring and field descriptions tell a
model when to write it, and one line in `BUILT_IN`. To give it behaviour of its own, subclass
`DeclaredRecords` in that file, as `happening.py` does.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

from brain_graph.core import Core, Feature, Log
from brain_graph.errors import InvalidInputError, NotFoundError, SettingsError
from brain_graph.kinds.declared import ID_PREFIX, Declared, DeclaredRecords
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.happening import Happening, Happenings
from brain_graph.kinds.kind import Kind, Records
from brain_graph.kinds.lessons.lesson import Lesson, Lessons
from brain_graph.kinds.schemas import resolved, with_fields_on_top
from brain_graph.kinds.searching import documents_of
from brain_graph.limits import MAX_KINDS
from brain_graph.search.documents import KINDS, Document, FileSource, LogSource
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY, parse_note
from brain_graph.vault.record_log import AS_IT_IS, LogLine, RecordLog
from brain_graph.vault.transaction import Transaction

BUILT_IN: dict[Kind[Any], type[DeclaredRecords[Any]]] = {
    Kind(Happening): Happenings,
    Kind(Lesson): Lessons,
}
# Their lines have shapes of their own, so each brings its `Records`. See `Kinds.add`.
_STORED_OTHERWISE = ("fact", "commitment", "decision", "person", "meeting", "task")

D = TypeVar("D", bound=DeclaredRecords[Any])

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "null": None}
_FORMATS = {"date": date, "date-time": datetime}


class StoredKind(LogLine):
    """A declaration as the vault keeps it, under the kind's name."""

    masks_secrets = False

    json_schema: dict[str, Any]
    key: str | None = None
    always: bool = False


class Kinds:
    """Finds a kind by its name, and joins declared kinds to search, `brain_get` and forgetting."""

    def __init__(self, core: Core, given: Sequence[Kind[Any]]) -> None:
        self._core = core
        self._given = {kind.name: kind for kind in given}
        self._log = RecordLog(core.vault, layout.KINDS, StoredKind)
        self._built_in: dict[str, Records[Any]] = {
            kind.name: records(core, kind) for kind, records in BUILT_IN.items()
        }
        self._opened: dict[str, tuple[StoredKind | None, DeclaredRecords[Any]]] = {}
        self._lock = threading.Lock()
        core.features.register(
            Feature(
                logs=[Log(layout.KINDS, StoredKind), Log(f"{layout.RECORDS}/*/*.jsonl", Declared)],
                sources=[
                    LogSource(_is_log, Declared, documents_of),
                    FileSource(_is_note, self._read_note),
                ],
                search_kinds=lambda: [records.kind.name for records in self.declared()],
                find=self._shown,
                erase=self._erase,
            )
        )

    def add(self, *built_in: Records[Any]) -> None:
        """Take in built-in kinds that do their own storing, searching and forgetting."""
        self._built_in = {records.kind.name: records for records in built_in} | self._built_in

    def of(self, records: type[D]) -> D:
        """The one instance of a class in `BUILT_IN`."""
        return next(each for each in self._built_in.values() if isinstance(each, records))

    def __getitem__(self, name: str) -> Records[Any]:
        known = {records.kind.name: records for records in self}
        if name not in known:
            raise NotFoundError(f"There is no kind {name!r}; the kinds are {', '.join(known)}")
        return known[name]

    def __iter__(self) -> Iterator[Records[Any]]:
        return iter([*self._built_in.values(), *self._developers()])

    def declared(self) -> list[DeclaredRecords[Any]]:
        """The kinds that are stored under `_brain/records/`."""
        return [records for records in self if isinstance(records, DeclaredRecords)]

    def folders(self) -> dict[str, RecordFolder[Any]]:
        """The folder of each kind by its name. Facts and tasks have none."""
        return {r.kind.name: folder for r in self if (folder := getattr(r, "folder", None))}

    def is_developers(self, name: str) -> bool:
        return name not in self._built_in and (name in self._given or bool(self._log.get(name)))

    def _keep(self, kind: Kind[Any]) -> None:
        """Store a developer's declaration, for whoever opens the vault without the class."""
        if kind is not self._given.get(kind.name):
            return
        stored = StoredKind(
            id=kind.name, json_schema=kind.json_schema(), key=kind.key, always=kind.always
        )
        if (known := self._log.get(kind.name)) is None and len(self._log.all()) >= MAX_KINDS:
            raise InvalidInputError(f"{kind.name} would be over a vault's {MAX_KINDS} kinds")
        if known != stored:
            self._log.put(stored)

    def declared_line(self, record_id: str) -> tuple[DeclaredRecords[Any], Declared] | None:
        """Find a record of a declared kind, and return the kind's records and its line."""
        kinds = self.declared() if record_id.startswith(ID_PREFIX) else ()
        return next(((k, line) for k in kinds if (line := k.folder.log.get(record_id))), None)

    def keep_newest(self) -> None:
        """Let the newest record under each key supersede the others, as after an import."""
        for records in self.declared():
            records.keep_newest()

    def misfits(self) -> list[str]:
        """A message for each record that its schema no longer reads."""
        return [problem for records in self.declared() for problem in records.misfits()]

    def _developers(self) -> list[DeclaredRecords[Any]]:
        taken = self._given.keys() | self._built_in.keys()
        stored = {kind.id: kind for kind in self._log.all() if kind.id not in taken}
        with self._lock:
            for name in (*self._given, *stored):
                if name not in self._opened or self._opened[name][0] != stored.get(name):
                    kind = self._given.get(name) or _without_its_class(stored[name])
                    records = DeclaredRecords(self._core, kind, self._keep)
                    self._opened[name] = stored.get(name), records
            return [self._opened[name][1] for name in (*self._given, *stored)]

    def _shown(self, record_id: str) -> BaseModel | None:
        if (found := self.declared_line(record_id)) is None:
            return None
        fields = {"kind": found[0].kind.name, **found[1].to_row()}
        return LogLine.model_validate(fields, context=AS_IT_IS)

    def _read_note(self, path: str, text: str) -> list[Document]:
        """The user's own lines, as a part of the record. Its properties are in the log."""
        found = self.declared_line(parse_note(text).first(RECORD_ID_PROPERTY) or "")
        if not found or not (added := found[0].users_part(found[1], text, comments=False)):
            return []
        own = found[1].documents(found[0].folder.log.path)
        return [replace(document, text=added, path=found[1].vault_path or path) for document in own]

    def _erase(self, erasure: Erasure, transaction: Transaction) -> None:
        for records in self.declared():
            records.erase(erasure, transaction)


def check_kind_names(names: Iterable[str], declared: Iterable[Kind[Any]], setting: str) -> None:
    """Raise for a name that is neither a built-in kind's nor one of the `declared`."""
    known = [*_STORED_OTHERWISE, *(kind.name for kind in (*BUILT_IN, *declared))]
    if unknown := [name for name in names if name not in known]:
        raise SettingsError(
            f"{setting}: there is no kind {unknown[0]!r}; the kinds are {', '.join(known)}"
        )


def declared_kinds(given: Iterable[Kind[Any] | type[BaseModel]]) -> tuple[Kind[Any], ...]:
    """Check a developer's `kinds`, and return each as a `Kind`."""
    if isinstance(given, str | type | Kind) or not isinstance(given, Iterable):
        raise SettingsError("kinds must be a list of pydantic classes or Kinds")
    if len(listed := list(given)) > MAX_KINDS:
        raise SettingsError(f"kinds is over the limit of {MAX_KINDS}")
    taken = {*KINDS, "question", *_STORED_OTHERWISE, *(kind.name for kind in BUILT_IN)}
    kinds: dict[str, Kind[Any]] = {}
    for kind in (each if isinstance(each, Kind) else Kind(each) for each in listed):
        if kind.name in taken or kind.name in kinds:
            raise SettingsError(
                f"There is a kind named {kind.name} already:"
                f" use Kind({kind.schema.__name__}, name=...)"
            )
        kind.json_schema()
        kinds[kind.name] = kind
    return tuple(kinds.values())


def _is_log(path: str) -> bool:
    name = path.removeprefix(f"{layout.RECORDS}/").partition("/")[0]
    return path == f"{layout.RECORDS}/{name}/{name}.jsonl"


def _is_note(path: str) -> bool:
    return layout.is_under(path, layout.RECORDS) and path.endswith(".md")


def _without_its_class(stored: StoredKind) -> Kind[Any]:
    """A kind whose class is made from its JSON schema. Nested values stay plain dicts."""
    schema = with_fields_on_top(stored.json_schema)
    required = schema.get("required", ())
    fields: dict[str, Any] = {
        name: (
            _type_of(field, schema),
            Field(
                ... if name in required else field.get("default"),
                description=field.get("description"),
            ),
        )
        for name, field in schema["properties"].items()
    }
    model = create_model(
        schema.get("title", stored.id),
        __doc__=schema.get("description"),
        __config__=ConfigDict(protected_namespaces=()),
        **fields,
    )
    return Kind(model, name=stored.id, key=stored.key, always=stored.always)


def _type_of(field: dict[str, Any], schema: dict[str, Any]) -> Any:
    field = resolved(field, schema)
    if "enum" in field:
        return Literal[tuple(field["enum"])]
    if len(shapes := field.get("anyOf", ())) == 2 and shapes[1] == {"type": "null"}:
        return _type_of(shapes[0], schema) | None
    if field.get("type") == "array":
        return list[str] if field.get("items") == {"type": "string"} else list[Any]
    if field.get("type") == "object":
        return dict[str, Any]
    return _FORMATS.get(field.get("format", "")) or _TYPES.get(field.get("type", ""), Any)
