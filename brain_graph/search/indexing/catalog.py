"""The index's master copy, in SQLite: files, chunks and vectors.

tantivy and Chroma are filled from here through queues that are written in the same transaction
as the change, so a crash at any point leaves nothing out and either can be rebuilt on its own.
"""

import json
import os
import sqlite3
from collections.abc import Collection, Sequence, Set
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from brain_graph.language.dates.clock import Clock
from brain_graph.search.documents import DERIVED_KINDS
from brain_graph.search.indexing.chunking import CHUNK_TOKENS, Chunk
from brain_graph.search.indexing.traits import NUMBERS, Trait, hashed, indexed_terms, read_traits
from brain_graph.vault.cache.database import CacheDatabase
from brain_graph.vault.names import digest as digest_of
from brain_graph.vault.notes.parsing import resolve_link
from brain_graph.vault.storage.protocol import Snapshot

# Raise this when the schema, the chunking or the tokenizer changes: the index is then rebuilt.
_VERSION = 12
_SCHEMA = """
CREATE TABLE files (
    path TEXT PRIMARY KEY, signature TEXT, digest TEXT, cursor TEXT, problems TEXT
) WITHOUT ROWID;
CREATE TABLE chunks (
    key INTEGER PRIMARY KEY AUTOINCREMENT, vector_row INTEGER, numbers BLOB, terms BLOB,
    people TEXT, tags TEXT, days TEXT, file TEXT, entry TEXT, digest TEXT, position INTEGER,
    turn INTEGER, id TEXT, number INTEGER, parts INTEGER, kind TEXT, path TEXT, at REAL,
    title TEXT, grp TEXT, speaker TEXT, aliases TEXT, label_terms INTEGER, superseded_by TEXT,
    links TEXT, link_name TEXT, vector_key TEXT, text TEXT, embedding_input TEXT
);
CREATE INDEX files_with_problems ON files (path) WHERE problems != '[]';
CREATE INDEX chunks_by_entry ON chunks (file, entry);
CREATE INDEX chunks_by_position ON chunks (file, position);
CREATE INDEX chunks_by_id ON chunks (id);
CREATE INDEX chunks_by_vector ON chunks (vector_key);
CREATE INDEX chunks_superseded ON chunks (id) WHERE superseded_by IS NOT NULL;
CREATE INDEX chunks_by_link_name ON chunks (link_name) WHERE link_name IS NOT NULL;
-- data is NULL until embedded, and empty for text that the model cannot read.
CREATE TABLE IF NOT EXISTS vectors (
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, pushed INTEGER DEFAULT 0, data BLOB
);
CREATE INDEX vectors_missing ON vectors (id) WHERE data IS NULL;
CREATE INDEX IF NOT EXISTS vectors_unpushed ON vectors (key)
WHERE pushed = 0 AND length(data) > 0;
CREATE INDEX IF NOT EXISTS vectors_pushed ON vectors (id) WHERE pushed;
CREATE TABLE keyword_queue (key INTEGER PRIMARY KEY);
CREATE TABLE released_vectors (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN
    INSERT OR IGNORE INTO keyword_queue VALUES (new.key);
END;
CREATE TRIGGER chunk_removed AFTER DELETE ON chunks BEGIN
    INSERT OR IGNORE INTO keyword_queue VALUES (old.key);
    INSERT OR IGNORE INTO released_vectors VALUES (old.vector_key);
END;
"""
# Since this version only the chunks have changed, so an upgrade keeps the vectors.
_SAME_VECTORS_SINCE = 5
_UPGRADE = f"""
DROP TABLE files; DROP TABLE chunks; DROP TABLE keyword_queue; DROP TABLE released_vectors;
DROP INDEX vectors_missing;
{_SCHEMA}
INSERT INTO released_vectors SELECT key FROM vectors;
DELETE FROM meta WHERE key = 'keyword_token';
INSERT OR REPLACE INTO meta VALUES ('chroma_holds_deleted', 1);
"""
_COLUMNS = """
    c.key, c.file, c.position, c.id, c.number, c.parts, c.kind, c.path, c.text, c.at, c.title,
    c.grp, c.speaker, c.people, c.aliases, c.terms, c.label_terms, c.days, c.numbers,
    c.vector_key, v.data
"""
_VECTORS = "CROSS JOIN vectors v ON v.rowid = c.vector_row"
_SAMPLE = 500
_CACHE_KB = 32_000
# About 500 bytes each.
_KEPT_FEATURES = 20_000
_PAUSE_SECONDS = 30 * 60
IN_LIST = "IN (SELECT value FROM json_each(?))"
# For distinct keys. Unlike `IN_LIST`, it builds no temporary table.
CHUNKS_BY_KEY = "json_each(?) wanted CROSS JOIN chunks c ON c.key = wanted.value"


class StoredChunk(NamedTuple):
    key: int
    file: str
    position: int
    id: str
    number: int
    parts: int
    kind: str
    path: str
    text: str
    at: float
    title: str
    group: str
    speaker: str
    # Names, one a line.
    people: str
    aliases: str
    # Hashed, with those of the labels first.
    terms: bytes
    label_terms: int
    # The ordinals of the days that the text speaks of.
    days: str
    numbers: bytes
    vector_key: str
    vector: bytes | None

    def term_set(self, *, with_labels: bool = True) -> set[int]:
        return set(memoryview(self.terms).cast("I")[0 if with_labels else self.label_terms :])


# What ranking reads of a chunk: its key, `NUMBERS`, terms, people, tags, days and vector's id.
Features: TypeAlias = tuple[int, bytes, bytes, str, str, str, int]


class FileState(NamedTuple):
    signature: str
    digest: str = ""
    cursor: str | None = None
    problems: Sequence[str] = ()


class Catalog(CacheDatabase):
    def __init__(self, folder: Path, more_schema: str = "") -> None:
        super().__init__(folder / "catalog.sqlite", _SCHEMA + more_schema, _VERSION)
        self._features: dict[int, Features] = {}

    def close(self) -> None:
        # Another file would use the same keys for other chunks.
        self._features = {}
        super().close()

    def _connect(self) -> sqlite3.Connection:
        sql = super()._connect()
        sql.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
        return sql

    def _upgrade_from(self, version: int) -> str | None:
        return _UPGRADE if _SAME_VECTORS_SINCE <= version < _VERSION else None

    def sample(self) -> list[str]:
        """The text of some messages and notes, from all through the index."""
        query = """
            WITH RECURSIVE steps(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM steps WHERE n < ?1)
            SELECT text FROM chunks WHERE kind IN ('note', 'message') AND key IN (
                SELECT (SELECT min(key) FROM chunks
                    WHERE key >= n * (SELECT max(key) FROM chunks) / ?1) FROM steps
            )
        """
        return [text for (text,) in self.sql.execute(query, [_SAMPLE])]

    def signatures(self) -> Snapshot:
        return dict(self.sql.execute("SELECT path, signature FROM files"))

    def file_state(self, path: str) -> FileState | None:
        query = "SELECT signature, digest, cursor, problems FROM files WHERE path = ?"
        if not (row := self.sql.execute(query, (path,)).fetchone()):
            return None
        return FileState(row[0], row[1], row[2], json.loads(row[3]))

    def set_file_state(self, path: str, state: FileState) -> None:
        row = (path, *state[:3], json.dumps(state.problems))
        self.sql.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", row)

    def problems(self) -> list[str]:
        rows = self.sql.execute("SELECT problems FROM files WHERE problems != '[]'")
        return [problem for (problems,) in rows for problem in json.loads(problems)]

    def remove_file(self, path: str) -> None:
        self.clear_file(path)
        self.sql.execute("DELETE FROM files WHERE path = ?", (path,))

    def clear_file(self, path: str) -> None:
        self.sql.execute("DELETE FROM chunks WHERE file = ?", (path,))

    def entries(self, file: str) -> dict[str, str]:
        """The digest that each entry of a file was stored with, in their order."""
        query = "SELECT entry, digest FROM chunks WHERE file = ? ORDER BY position"
        return dict(self.sql.execute(query, (file,)))

    def replace_entry(
        self, file: str, entry: str, chunks: Sequence[Chunk], clock: Clock, digest: str = ""
    ) -> None:
        """Replace the chunks made from one entry of a file, keeping its place if they fit there."""
        query = "DELETE FROM chunks WHERE file = ? AND entry = ? RETURNING position"
        freed = [position for (position,) in self.sql.execute(query, (file, entry))]
        query = "SELECT coalesce(max(position), -1) + 1 FROM chunks WHERE file = ?"
        fits = freed and len(chunks) <= len(freed)
        start = min(freed) if fits else self.sql.execute(query, (file,)).fetchone()[0]
        for position, chunk in enumerate(chunks, start):
            turn = self._turn(file, position, chunk)
            row = _row(chunk, clock, file, entry, digest, position, turn)
            self.sql.execute("INSERT OR IGNORE INTO vectors (key) VALUES (?)", [chunk.vector_key])
            self.sql.execute(
                "INSERT INTO chunks VALUES"
                f" (NULL, (SELECT id FROM vectors WHERE key = ?){', ?' * len(row)})",
                (chunk.vector_key, *row),
            )

    def chunks(self, keys: Collection[int]) -> list[StoredChunk]:
        query = f"SELECT {_COLUMNS} FROM {CHUNKS_BY_KEY} {_VECTORS}"
        rows = self.sql.execute(query, [_as_json(keys)]) if keys else ()
        return list(map(StoredChunk._make, rows))

    def features(self, keys: Set[int]) -> list[Features]:
        """What ranking reads of chunks that exist. It never changes, so the latest are kept."""
        kept = self._features
        if len(kept) > _KEPT_FEATURES:
            kept.clear()
        if unknown := [key for key in keys if key not in kept]:
            columns = "c.key, c.numbers, c.terms, c.people, c.tags, c.days, c.vector_row"
            rows = self.sql.execute(f"SELECT {columns} FROM {CHUNKS_BY_KEY}", [_as_json(unknown)])
            kept.update((row[0], row) for row in rows)
        return list(filter(None, map(kept.get, keys)))

    def keys_around(self, keys: Sequence[int], reach: int) -> set[int]:
        """The chunks within `reach` places of any of `keys` in its file."""
        query = f"""
            SELECT json_group_array(near.key) FROM {CHUNKS_BY_KEY} CROSS JOIN chunks near
            ON near.file = c.file AND near.position BETWEEN c.position - ?2 AND c.position + ?2
        """
        return set(json.loads(self.sql.execute(query, (_as_json(keys), reach)).fetchone()[0]))

    def chunks_with_id(self, document_id: str) -> list[StoredChunk]:
        return self.select("c.id = ? ORDER BY c.at DESC, c.file, c.position", document_id)

    def ids_ending_in(self, end: str) -> list[str]:
        query = "SELECT DISTINCT id FROM chunks WHERE substr(id, -length(?1)) = ?1"
        return [found for (found,) in self.sql.execute(query, (end,))]

    def keys_of(self, file: str, ids: Collection[str]) -> set[int]:
        query = f"SELECT key FROM chunks WHERE file = ? AND +id {IN_LIST}"
        return {key for (key,) in self.sql.execute(query, (file, json.dumps(list(ids))))}

    def links_from(self, keys: Sequence[int], limit: int) -> list[tuple[int, int]]:
        """Pairs of a chunk among `keys`, in their order, and a chunk that it links to."""
        query = f"""
            SELECT c.key, c.path, link.key, target.key, target.path
            FROM {CHUNKS_BY_KEY} CROSS JOIN json_each(c.links) link
            CROSS JOIN chunks target ON target.link_name = link.value
        """
        named: dict[tuple[int, str, str], list[tuple[int, str]]] = {}
        for key, source, link, *target in self.sql.execute(query, [str(list(keys))]):
            named.setdefault((key, source, link), []).append((target[0], target[1]))
        pairs: list[tuple[int, int]] = []
        for (key, source, link), targets in named.items():
            meant = resolve_link(link, source, {path for _, path in targets})
            pairs += [(key, target) for target, path in targets if path == meant != source]
        return list(dict.fromkeys(pairs))[:limit]

    def read_again_if_changed(self, rules: str) -> None:
        """Have the next sync read every note again, when the `rules` for reading them are new."""
        if (self.get("note_rules") or "") != rules:
            with self.sql as sql:
                sql.execute("UPDATE files SET signature = '', digest = '' WHERE path LIKE '%.md'")
            self.set("note_rules", rules)

    @property
    def chunk_tokens(self) -> int:
        return int(self.get("chunk_tokens") or CHUNK_TOKENS)

    def cut_chunks_to(self, tokens: int) -> None:
        """Have every file read again if its chunks are of another size. The vectors stay."""
        if tokens != self.chunk_tokens:
            self.sql.execute("DELETE FROM chunks")
            self.sql.execute("DELETE FROM files")
            self.set("chunk_tokens", str(tokens))

    def said_around(
        self, keys: Sequence[int], most_parts: int
    ) -> dict[int, dict[int, tuple[str, str]]]:
        """The speaker and the text, by position, of each chunk's message and the chunks beside it.

        Of a message with over `most_parts`, only the parts next to the chunk are read.
        """
        query = f"""
            SELECT c.key, near.position, near.speaker, near.text
            FROM {CHUNKS_BY_KEY} CROSS JOIN chunks near ON near.file = c.file
            AND near.position BETWEEN c.position - c.number - 1 AND c.position - c.number + c.parts
            WHERE near.grp = c.grp AND (
                c.parts <= ?2 OR abs(near.position - c.position) <= 1
                OR near.position - c.position + c.number IN (-1, c.parts)
            )
        """
        said: dict[int, dict[int, tuple[str, str]]] = {key: {} for key in keys}
        for key, position, speaker, text in self.sql.execute(query, (_as_json(keys), most_parts)):
            said[key][position] = speaker, text
        return said

    def successor(self, document_id: str) -> str | None:
        query = "SELECT superseded_by FROM chunks WHERE superseded_by IS NOT NULL AND id = ?"
        return next((found for (found,) in self.sql.execute(query, (document_id,))), None)

    def select(self, condition: str, *values: object) -> list[StoredChunk]:
        query = f"SELECT {_COLUMNS} FROM chunks c {_VECTORS} WHERE {condition}"
        return list(map(StoredChunk._make, self.sql.execute(query, values)))

    def count(self, rows: str) -> int:
        return int(self.sql.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    def fault(self) -> str | None:
        """What is wrong with the file, which is read afresh."""
        self.close()
        (verdict,) = self.sql.execute("PRAGMA quick_check(1)").fetchone()
        return None if verdict == "ok" else " ".join(verdict.split())

    def drop_unused_vectors(self) -> None:
        """Delete the vectors that no chunk has any more. Chroma must not hold them."""
        with self.sql as sql:
            dropped = sql.execute("""
                DELETE FROM vectors WHERE key IN (SELECT key FROM released_vectors)
                AND NOT EXISTS (SELECT 1 FROM chunks WHERE vector_key = vectors.key)
            """)
            sql.execute("DELETE FROM released_vectors")
            if dropped.rowcount:
                self.note_vectors_dropped()

    @property
    def vectors_dropped(self) -> str | None:
        """A text that changes whenever a stored vector is deleted."""
        return self.get("vectors_dropped")

    def note_vectors_dropped(self) -> None:
        """Call last in the transaction that deletes them."""
        self.set("vectors_dropped", os.urandom(8).hex())

    def vector_keys(self) -> list[str]:
        return [key for (key,) in self.sql.execute("SELECT key FROM vectors")]

    def _turn(self, file: str, position: int, chunk: Chunk) -> int:
        document = chunk.document
        query = """
            SELECT turn + 1 FROM chunks
            WHERE file = ? AND position = ? AND grp = ? AND grp != '' AND abs(at - ?) < ?
        """
        values = (file, position - 1, document.group, document.at.timestamp(), _PAUSE_SECONDS)
        return next((turn for (turn,) in self.sql.execute(query, values)), 0)


def _as_json(keys: Collection[int]) -> str:
    """In order, in which SQLite finds them fastest."""
    return str(sorted(keys))


def _row(
    chunk: Chunk, clock: Clock, file: str, entry: str, digest: str, position: int, turn: int
) -> tuple[object, ...]:
    """The columns of `chunks` from `numbers` on."""
    document, people, at = chunk.document, "\n".join(chunk.people), chunk.document.at.timestamp()
    labels, body = indexed_terms(chunk.labels, people, chunk.text)
    traits, days = read_traits(chunk.text, clock.day_of(document.at))
    traits |= (
        Trait.BY_ASSISTANT * document.by_assistant
        | Trait.IS_MESSAGE * (document.kind == "message")
        | Trait.IS_DERIVED * (document.kind in DERIVED_KINDS)
    )
    group = int(digest_of(file, document.group or document.id)[:15], 16)
    sizes = (chunk.number, chunk.parts, len(labels) + len(body), len(labels))
    names = (document.title, *document.aliases) if document.aliases and not chunk.number else ()
    return (
        np.array((group, at, position, turn, *sizes, traits), NUMBERS).tobytes(),
        hashed(labels + body).tobytes(),
        people,
        " ".join(document.tags),
        " ".join(map(str, sorted(days))),
        *(file, entry, digest, position, turn),
        *(document.id, chunk.number, chunk.parts, document.kind, document.path, at),
        *(document.title, document.group, document.speaker, "\n".join(names), len(labels)),
        document.superseded_by,
        json.dumps(chunk.links),
        chunk.link_name,
        chunk.vector_key,
        chunk.text,
        chunk.embedding_input,
    )
