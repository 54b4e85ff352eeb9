"""The index's master copy, in SQLite: files, chunks and vectors.

tantivy and Chroma are filled from here through queues that are written in the same transaction
as the change, so a crash at any point leaves nothing out and either can be rebuilt on its own.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from brain_graph.search.chunking import Chunk
from brain_graph.vault.cache_db import CacheDatabase
from brain_graph.vault.jsonl import Cursor
from brain_graph.vault.paths import Snapshot

# Raise this when the schema, the chunking or the tokenizer changes: the index is then rebuilt.
_VERSION = 1
_SCHEMA = """
CREATE TABLE files (
    path TEXT PRIMARY KEY, signature TEXT, digest TEXT, cursor TEXT, problems TEXT
) WITHOUT ROWID;
CREATE TABLE chunks (
    key INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT, entry TEXT, position INTEGER,
    id TEXT, number INTEGER, kind TEXT, path TEXT, text TEXT, at REAL, title TEXT, labels TEXT,
    grp TEXT, speaker TEXT, people TEXT, tags TEXT, superseded_by TEXT, vector_key TEXT,
    embedding_input TEXT
);
CREATE INDEX chunks_by_entry ON chunks (file, entry);
CREATE INDEX chunks_by_position ON chunks (file, position);
CREATE INDEX chunks_by_id ON chunks (id);
CREATE INDEX chunks_by_vector ON chunks (vector_key);
CREATE INDEX chunks_superseded ON chunks (id) WHERE superseded_by IS NOT NULL;
-- data is NULL until embedded, and empty for text that the model cannot read.
CREATE TABLE vectors (key TEXT PRIMARY KEY, pushed INTEGER DEFAULT 0, data BLOB);
CREATE INDEX vectors_missing ON vectors (key) WHERE data IS NULL;
CREATE INDEX vectors_unpushed ON vectors (key) WHERE pushed = 0 AND length(data) > 0;
CREATE TABLE keyword_queue (key INTEGER PRIMARY KEY);
CREATE TABLE released_vectors (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN
    INSERT OR IGNORE INTO keyword_queue VALUES (new.key);
    INSERT OR IGNORE INTO vectors (key) VALUES (new.vector_key);
END;
CREATE TRIGGER chunk_removed AFTER DELETE ON chunks BEGIN
    INSERT OR IGNORE INTO keyword_queue VALUES (old.key);
    INSERT OR IGNORE INTO released_vectors VALUES (old.vector_key);
END;
"""
_COLUMNS = """
    c.key, c.file, c.position, c.id, c.number, c.kind, c.path, c.text, c.at, c.title, c.labels,
    c.grp, c.speaker, c.people, c.tags, c.vector_key, v.data
"""
IN_LIST = "IN (SELECT value FROM json_each(?))"


class StoredChunk(NamedTuple):
    key: int
    file: str
    position: int
    id: str
    number: int
    kind: str
    path: str
    text: str
    at: float
    title: str
    labels: str
    group: str
    speaker: str
    people: str
    tags: str
    vector_key: str
    vector: bytes | None


class FileState(NamedTuple):
    signature: str
    digest: str = ""
    cursor: Cursor | None = None
    problems: Sequence[str] = ()


class Catalog(CacheDatabase):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "catalog.sqlite", _SCHEMA, _VERSION)

    def signatures(self) -> Snapshot:
        return dict(self.sql.execute("SELECT path, signature FROM files"))

    def file_state(self, path: str) -> FileState | None:
        query = "SELECT signature, digest, cursor, problems FROM files WHERE path = ?"
        if not (row := self.sql.execute(query, (path,)).fetchone()):
            return None
        cursor = json.loads(row[2])
        return FileState(row[0], row[1], cursor and Cursor(*cursor), json.loads(row[3]))

    def set_file_state(self, path: str, state: FileState) -> None:
        row = (path, *state[:2], json.dumps(state.cursor), json.dumps(state.problems))
        self.sql.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", row)

    def problems(self) -> list[str]:
        rows = self.sql.execute("SELECT problems FROM files WHERE problems != '[]'")
        return [problem for (problems,) in rows for problem in json.loads(problems)]

    def remove_file(self, path: str) -> None:
        self.clear_file(path)
        self.sql.execute("DELETE FROM files WHERE path = ?", (path,))

    def clear_file(self, path: str) -> None:
        self.sql.execute("DELETE FROM chunks WHERE file = ?", (path,))

    def replace_entry(self, file: str, entry: str, chunks: Sequence[Chunk]) -> None:
        """Replace the chunks made from one entry of a file, keeping its place if they fit there."""
        query = "DELETE FROM chunks WHERE file = ? AND entry = ? RETURNING position"
        freed = [position for (position,) in self.sql.execute(query, (file, entry))]
        query = "SELECT coalesce(max(position), -1) + 1 FROM chunks WHERE file = ?"
        fits = freed and len(chunks) <= len(freed)
        start = min(freed) if fits else self.sql.execute(query, (file,)).fetchone()[0]
        self.sql.executemany(
            f"INSERT INTO chunks VALUES (NULL{', ?' * 18})",
            ((file, entry, at, *_values(chunk)) for at, chunk in enumerate(chunks, start)),
        )

    def chunks(self, keys: Iterable[int]) -> list[StoredChunk]:
        return self.select(f"c.key {IN_LIST}", json.dumps(list(keys)))

    def chunks_with_vectors(self, vector_keys: Collection[str]) -> list[StoredChunk]:
        return self.select(f"c.vector_key {IN_LIST}", json.dumps(list(vector_keys)))

    def chunks_with_id(self, document_id: str) -> list[StoredChunk]:
        return self.select("c.id = ? ORDER BY c.at DESC, c.file, c.position", document_id)

    def around(self, chunk: StoredChunk, reach: int) -> list[StoredChunk]:
        """The chunks of the same group within `reach` places, `chunk` among them, in order."""
        return self.select(
            "c.file = ? AND c.position BETWEEN ? AND ? AND c.grp = ? ORDER BY c.position",
            chunk.file,
            chunk.position - reach,
            chunk.position + reach,
            chunk.group,
        )

    def successors(self, ids: Iterable[str]) -> dict[str, str]:
        query = (
            f"SELECT id, superseded_by FROM chunks WHERE superseded_by IS NOT NULL AND id {IN_LIST}"
        )
        return dict(self.sql.execute(query, (json.dumps(list(ids)),)))

    def select(self, condition: str, *values: object) -> list[StoredChunk]:
        query = f"SELECT {_COLUMNS} FROM chunks c JOIN vectors v ON v.key = c.vector_key WHERE "
        return list(map(StoredChunk._make, self.sql.execute(query + condition, values)))

    def count(self, rows: str) -> int:
        return int(self.sql.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])


def _values(chunk: Chunk) -> tuple[object, ...]:
    document = chunk.document
    return (
        document.id,
        chunk.number,
        document.kind,
        document.path,
        chunk.text,
        document.at.timestamp(),
        document.title,
        chunk.labels,
        document.group,
        document.speaker,
        "\n".join(document.people),
        " ".join(document.tags),
        document.superseded_by,
        chunk.vector_key,
        chunk.embedding_input,
    )
