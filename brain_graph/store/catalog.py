"""The store's items in SQLite beside their chunks, so that no process has to read the whole log."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from brain_graph.search.indexing.catalog import IN_LIST, Catalog
from brain_graph.storage.protocol import Row
from brain_graph.store.filters import value_test
from brain_graph.store.item import Namespace, StoredItem
from brain_graph.vault.names import digest
from brain_graph.vault.tombstones import COUNT_KEY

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
            SELECT key, id FROM chunks CROSS JOIN items USING (id)
            WHERE key {IN_LIST} AND {condition}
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
