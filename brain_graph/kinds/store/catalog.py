"""Keeps the store's items in SQLite beside their chunks, and selects them by filter."""

import json
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from brain_graph.errors import InvalidInputError
from brain_graph.kinds.store.item import ITEMS_LOG, Namespace, StoredItem, leaves
from brain_graph.language.dates.clock import Clock
from brain_graph.language.encodings import normalize
from brain_graph.language.languages import latin_share
from brain_graph.limits import check_limits
from brain_graph.search.documents import Document, LogSource
from brain_graph.search.indexing.catalog import CHUNKS_BY_KEY, Catalog
from brain_graph.search.indexing.chunking import Chunk, split
from brain_graph.search.indexing.ingest import Ingester
from brain_graph.vault.names import digest
from brain_graph.vault.record_log import COUNT_KEY
from brain_graph.vault.storage.protocol import Reading, Row
from brain_graph.vault.vault import Vault

Test: TypeAlias = Callable[[Any], bool]

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}

_SCHEMA = """
CREATE TABLE IF NOT EXISTS namespaces (place INTEGER PRIMARY KEY, path TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS items (
    id TEXT UNIQUE, place INTEGER, number INTEGER, expires REAL, line TEXT
);
CREATE INDEX IF NOT EXISTS items_in_order ON items (place, number, expires, id);
CREATE INDEX IF NOT EXISTS items_by_number ON items (number);
CREATE TABLE IF NOT EXISTS forgotten (id TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID;
"""
_HOLDS_DELETED = "holds_deleted"

# Past this, the rest of a long item is found by its keywords alone.
_EMBEDDED_CHUNKS = 32
_FIELDS_OF_A_FILE = {"content", "encoding", "created_at", "modified_at"}


def value_test(wanted: Mapping[str, Any]) -> Test:
    """A test for values that have the fields of `wanted`. Other fields do not matter."""
    check_limits(wanted, "filter")
    return _fields_test(wanted)


def _fields_test(wanted: Mapping[str, Any]) -> Test:
    tests = [(name, _test(inner)) for name, inner in wanted.items()]
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(name)) for name, test in tests)
    )


def _test(wanted: Any) -> Test:
    if isinstance(wanted, Mapping):
        if not any(str(name).startswith("$") for name in wanted):
            return _fields_test(wanted)
        conditions = [_operator_test(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in conditions)
    if isinstance(wanted, list | tuple):
        tests = [_test(inner) for inner in wanted]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(test(inner) for test, inner in zip(tests, value, strict=True))
        )
    return _operator_test("$eq", wanted)


def _operator_test(name: str, operand: Any) -> Test:
    if name in _EQUALITIES:
        return lambda value: bool(_EQUALITIES[name](value, operand))
    if name not in _ORDERINGS:
        known = ", ".join([*_EQUALITIES, *_ORDERINGS])
        raise InvalidInputError(f"Unsupported operator {name!r} in the filter; use {known}")
    compare = _ORDERINGS[name]
    if (bound := _number(operand)) is not None:
        return lambda value: (number := _number(value)) is not None and compare(number, bound)
    if isinstance(operand, str):
        return lambda value: isinstance(value, str) and compare(value, operand)
    raise InvalidInputError(f"{name} in the filter needs a number or a text, such as an ISO date")


def _number(value: Any) -> float | None:
    if isinstance(value, int | float):
        return value
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


@dataclass(frozen=True)
class Selection:
    """The items in a namespace and below that pass a filter and have not expired."""

    prefix: Namespace
    wanted: Mapping[str, Any] | None
    now: datetime


def path_of(namespace: Namespace) -> str:
    """As a path that the keyword index can filter by, whatever the labels hold."""
    return "/".join(digest(json.dumps(label)) for label in namespace)


def as_line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class ItemCatalog(Catalog):
    """Callers hold the index lock."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, _SCHEMA)

    def _upgrade_from(self, version: int) -> str | None:
        # An item that is already here would get no new chunks.
        upgrade = super()._upgrade_from(version)
        return upgrade and f"{upgrade} DELETE FROM items;"

    def line_of(self, item_id: str) -> str | None:
        rows = self.sql.execute("SELECT line FROM items WHERE id = ?", (item_id,))
        return next((line for (line,) in rows), None)

    def item(self, item_id: str, now: datetime) -> StoredItem | None:
        query = "SELECT line FROM items WHERE id = ? AND expires > ?"
        rows = self.sql.execute(query, (item_id, now.timestamp()))
        return next((_item(line) for (line,) in rows), None)

    def listed(self, selection: Selection, offset: int, limit: int) -> list[StoredItem]:
        """By namespace, and oldest first."""
        condition, values = self._where(selection)
        query = f"SELECT line FROM items WHERE {condition} ORDER BY place, number LIMIT ? OFFSET ?"
        return [_item(line) for (line,) in self.sql.execute(query, (*values, limit, offset))]

    def has_more_chunks(self, selection: Selection, count: int) -> bool:
        condition, values = self._where(selection)
        query = f"""
            SELECT 1 FROM items CROSS JOIN chunks USING (id) WHERE {condition} LIMIT 1 OFFSET ?
        """
        return bool(self.sql.execute(query, (*values, count)).fetchall())

    def item_ids(self, selection: Selection, among: list[int] | None = None) -> dict[int, str]:
        """The id of the item of each selected chunk, by key; with `among`, of those keys alone."""
        condition, values = self._where(selection)
        if among is None:
            query = f"SELECT key, id FROM items CROSS JOIN chunks USING (id) WHERE {condition}"
            return dict(self.sql.execute(query, values))
        query = f"""
            SELECT c.key, items.id FROM {CHUNKS_BY_KEY} CROSS JOIN items ON items.id = c.id
            WHERE {condition}
        """
        return dict(self.sql.execute(query, (json.dumps(among), *values)))

    def namespaces(self, now: datetime) -> list[Namespace]:
        """Those that hold an item."""
        query = """
            SELECT (SELECT line FROM items WHERE place = n.place AND expires > ?) FROM namespaces n
        """
        rows = self.sql.execute(query, (now.timestamp(),))
        return [tuple(json.loads(line)["namespace"]) for (line,) in rows if line]

    def ids(self, live_at: datetime | None = None) -> set[str]:
        after = live_at.timestamp() if live_at else -math.inf
        return {id for (id,) in self.sql.execute("SELECT id FROM items WHERE expires > ?", [after])}

    def last_number(self) -> int:
        return int(self.sql.execute("SELECT coalesce(max(number), 0) FROM items").fetchone()[0])

    def note_forgotten(self, rows: Iterable[Row]) -> None:
        counts = ((row.get("id"), row.get(COUNT_KEY)) for row in rows)
        self.sql.executemany(
            "INSERT INTO forgotten VALUES (?1, ?2)"
            " ON CONFLICT (id) DO UPDATE SET times = max(times, ?2)",
            ((str(item_id), times) for item_id, times in counts if isinstance(times, int)),
        )

    def row_of(self, item: StoredItem) -> Row:
        """With how often its key was forgotten, without which a tombstone would hide it."""
        found = self.sql.execute("SELECT times FROM forgotten WHERE id = ?", (item.id,)).fetchone()
        return item.to_row() | ({COUNT_KEY: found[0]} if found else {})

    def put(self, item: StoredItem, line: str) -> None:
        path = path_of(item.namespace) + "/"
        self.sql.execute("INSERT OR IGNORE INTO namespaces (path) VALUES (?)", (path,))
        self.sql.execute(
            "INSERT INTO items SELECT ?, place, ?, ?, ? FROM namespaces WHERE path = ?",
            (item.id, item.number, item.expires, line, path),
        )

    def remove(self, item_id: str) -> None:
        if self.sql.execute("DELETE FROM items WHERE id = ?", (item_id,)).rowcount:
            self.sql.execute("INSERT OR IGNORE INTO meta VALUES (?, 1)", (_HOLDS_DELETED,))

    @property
    def holds_deleted(self) -> bool:
        """Whether a value has been deleted or overwritten since the last purge."""
        return self.get(_HOLDS_DELETED) is not None

    def clear_file(self, path: str) -> None:
        super().clear_file(path)
        for item_id in self.ids():
            self.remove(item_id)

    def purge(self) -> None:
        with self.sql as sql:
            sql.execute("DELETE FROM namespaces WHERE place NOT IN (SELECT place FROM items)")
        super().purge()
        self.unset(_HOLDS_DELETED)

    def _where(self, selection: Selection) -> tuple[str, list[object]]:
        conditions: list[str] = ["expires > ?"]
        values: list[object] = [selection.now.timestamp()]
        if path := path_of(selection.prefix):
            conditions.append("place IN (SELECT place FROM namespaces WHERE path BETWEEN ? AND ?)")
            values += [f"{path}/", f"{path}/~"]
        if selection.wanted:
            # Most lines are ruled out by their text, before Python parses them.
            for text in _required_texts(selection.wanted):
                conditions.append("instr(line, ?)")
                values.append(text)
            test = value_test(selection.wanted)
            self.sql.create_function("passes", 1, lambda line: test(json.loads(line)["value"]))
            conditions.append("passes(line)")
        return " AND ".join(conditions), values


def _required_texts(wanted: Mapping[str, Any]) -> Iterator[str]:
    for name, value in list(wanted.items())[:10]:
        if isinstance(value, str) and isinstance(name, str) and (name + value).isprintable():
            yield f"{as_line(name)}: {as_line(value)}"


def _item(line: str) -> StoredItem:
    return StoredItem.model_validate_json(line)


class ItemIngester(Ingester):
    catalog: ItemCatalog

    def __init__(self, vault: Vault, clock: Clock, catalog: ItemCatalog) -> None:
        super().__init__(vault, clock, catalog)
        self.add_sources([LogSource(ITEMS_LOG.__eq__, StoredItem, _documents)])

    def _follow(self) -> None:
        """With one file to follow, its version says all."""
        state, self.is_lost = self.catalog.file_state(ITEMS_LOG), False
        if self._vault.version(ITEMS_LOG) != (state and state.signature):
            self._pending.add(ITEMS_LOG)

    def _store_records(
        self, path: str, source: LogSource[Any], records: dict[str, Any], reading: Reading
    ) -> None:
        """Store the items. Those that a rewritten log holds as they were are not indexed again."""
        self.catalog.note_forgotten(row for _, row in reading.rows)
        gone = self.catalog.ids() - records.keys() if reading.from_start else ()
        for item_id, item in (records | dict.fromkeys(gone)).items():
            self._take_in(item_id, item if item and item.value is not None else None)

    def _take_in(self, item_id: str, item: StoredItem | None) -> None:
        catalog, line = self.catalog, item and as_line(item.model_dump(mode="json"))
        if line == (known := catalog.line_of(item_id)):
            return
        catalog.remove(item_id)
        if item and line:
            catalog.put(item, line)
            # Renewing its time to live changes none of an item's chunks.
            if known and item.read_at and _is_same_text(item, known):
                return
        catalog.replace_entry(ITEMS_LOG, item_id, _chunks(item) if item else [], self._clock)


def _is_same_text(item: StoredItem, line: str) -> bool:
    other = StoredItem.model_validate_json(line)
    return (other.value, other.texts) == (item.value, item.texts)


def _chunks(item: StoredItem) -> list[Chunk]:
    chunks = (chunk for document in _documents(ITEMS_LOG, item) for chunk in split(document))
    return [
        *islice(chunks, _EMBEDDED_CHUNKS),
        *(replace(chunk, is_embedded=False) for chunk in chunks),
    ]


def _documents(path: str, item: StoredItem) -> Iterator[Document]:
    for text in [_whole(item)] if item.texts is None else item.texts:
        yield Document(item.id, "item", path_of(item.namespace), normalize(text), item.updated_at)


def _whole(item: StoredItem) -> str:
    value = item.value or {}
    if {"content", "encoding"} <= value.keys() <= _FIELDS_OF_A_FILE:
        # As deepagents keeps a file: its key is its path, and bytes are not words.
        return f"{item.key}\n{'' if value['encoding'] == 'base64' else value['content']}"
    fields = list(leaves(item.value))
    named = "\n".join(f"{name.replace('_', ' ')}: {text}" for name, text in fields)
    bare = "\n".join(text for _, text in fields)
    # English field names must not make Korean values pass for English.
    return bare if latin_share(bare) < 0.6 <= latin_share(named) and not bare.isascii() else named
