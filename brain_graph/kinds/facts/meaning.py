"""What the embedding model makes of a sentence about someone's life, and the cache of that."""

import json
import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from brain_graph.errors import VaultError
from brain_graph.search.embedding.embedder import Embedder, Vector, dot
from brain_graph.vault.cache.database import CacheDatabase
from brain_graph.vault.cache.shortage import is_out_of_room
from brain_graph.vault.names import digest

T = TypeVar("T")

# Raise this when the schema or the fallback's grammar changes: every conversation is read again.
_VERSION = 15
_SCHEMA = """
CREATE TABLE threads (path TEXT PRIMARY KEY, signature TEXT, reading TEXT) WITHOUT ROWID;
CREATE TABLE vectors (key TEXT PRIMARY KEY, data BLOB);
"""
_IN_LIST = "IN (SELECT value FROM json_each(?))"

# A fact that is close to one of these is a matter of health or safety, and so a constraint.
_ANCHORS = (
    "I have a food allergy or an intolerance.",
    "I have a chronic illness or a medical condition.",
    "I have an injury and pain, and had surgery.",
    "I take prescription medication.",
    "I am pregnant.",
    "I am sober and do not drink alcohol.",
    "I follow a strict diet for ethical or religious reasons.",
    "I have a disability or an impairment.",
    "I have a phobia and get panic attacks.",
)


class ProfileCache(CacheDatabase):
    """Keeps each thread's quotes and each fact's vector on disk. Needs the profile's lock."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "profile.sqlite", _SCHEMA, _VERSION)

    def repairing(self, work: Callable[[], T]) -> T:
        """On a full disk, `work` runs without a file."""
        try:
            return super().repairing(work)
        except VaultError as error:
            if not (isinstance(error.__cause__, sqlite3.Error) and is_out_of_room(error)):
                raise
        self.open_in_memory()
        try:
            return work()
        finally:
            self.close()

    def thread(self, path: str, signature: str) -> list[Any] | None:
        query = "SELECT reading FROM threads WHERE path = ? AND signature = ?"
        row = self.sql.execute(query, (path, signature)).fetchone()
        return list(json.loads(row[0])) if row else None

    def set_thread(self, path: str, signature: str, reading: list[Any]) -> None:
        with self.sql as sql:
            row = (path, signature, json.dumps(reading))
            sql.execute("INSERT OR REPLACE INTO threads VALUES (?, ?, ?)", row)

    def vectors(self, keys: Collection[str]) -> dict[str, bytes]:
        query = f"SELECT key, data FROM vectors WHERE key {_IN_LIST}"
        return dict(self.sql.execute(query, [json.dumps(list(keys))]))

    def set_vectors(self, vectors: Mapping[str, bytes]) -> None:
        with self.sql as sql:
            sql.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())

    def keep_only(self, paths: Collection[str], keys: Collection[str]) -> None:
        """Leave no byte of other conversations and vectors."""
        with self.sql as sql:
            sql.execute(f"DELETE FROM threads WHERE path NOT {_IN_LIST}", [json.dumps(list(paths))])
            sql.execute(f"DELETE FROM vectors WHERE key NOT {_IN_LIST}", [json.dumps(list(keys))])
        self.purge()


class Sense(NamedTuple):
    """A text's vector, and its cosine with matters of safety, made 0 for unrelated texts."""

    safety: float
    row: Vector
    # What the product of two unrelated rows comes to.
    floor: float

    def likeness(self, rows: Vector) -> Vector:
        """The cosine with each, made 0 for unrelated texts."""
        return dot(rows, self.row) - self.floor


class Meaning:
    """Embeds facts and queries, and says how near each is to a matter of safety."""

    def __init__(self, embedder: Embedder | None, cache: ProfileCache) -> None:
        self._embedder = embedder
        self._cache = cache
        self._anchors: Vector | None = None
        self._senses: dict[str, Sense] = {}
        # Whether the last call of `of_facts` left some for later.
        self.is_behind = False
        self._asked = lru_cache(maxsize=16)(self._ask)

    def of_facts(self, texts: Sequence[str], most: int | None) -> dict[str, Sense]:
        """Vectors are kept on disk, and at most `most` are made. Needs the profile's lock."""
        embedder, before = self._embedder, self._senses
        distinct = dict.fromkeys(texts)
        readable = [t for t in distinct if t in before or embedder.can_read(t)] if embedder else []
        known = self._of(readable, most)
        self._senses, self.is_behind = known, len(known) < len(readable)
        return known

    def of_fact(self, text: str) -> Sense | None:
        """Of one that is about to be stored. Needs the profile's lock."""
        if not self._embedder or not self._embedder.can_read(text):
            return None
        return self._of([text], None).get(text)

    def of_query(self, text: str) -> Sense | None:
        """None when the model cannot read it, or has read no fact."""
        embedder = self._embedder
        if not embedder or self._anchors is None or not embedder.can_read(text):
            return None
        if (sense := self._asked(text)) is None:
            self._asked.cache_clear()
        return sense

    def keys(self) -> list[str]:
        """Those of the vectors that are in use."""
        return list(map(self._key, (*_ANCHORS, *self._senses))) if self._senses else []

    def _of(self, texts: list[str], most: int | None) -> dict[str, Sense]:
        embedder = self._embedder
        known = {text: self._senses[text] for text in texts if text in self._senses}
        if embedder and len(known) < len(texts) and embedder.verify():
            missing = [text for text in texts if text not in known]
            vectors = self._vectors(embedder, [*_ANCHORS, *missing], most and most + len(_ANCHORS))
            if all(anchor in vectors for anchor in _ANCHORS):
                self._anchors = np.array([vectors[anchor] for anchor in _ANCHORS])
                known |= {text: self._sense(vectors[text]) for text in missing if text in vectors}
        return known

    def _ask(self, text: str) -> Sense | None:
        vector = self._embedder.query(text) if self._embedder else None
        return None if vector is None else self._sense(vector)

    def _vectors(self, embedder: Embedder, texts: list[str], most: int | None) -> dict[str, Vector]:
        keys = {text: self._key(text) for text in texts}
        stored = self._cache.vectors(keys.values())
        missing = [text for text, key in keys.items() if key not in stored][:most]
        if missing and (rows := embedder.lasting(missing)) is not None:
            made = {keys[text]: row.tobytes() for text, row in zip(missing, rows, strict=True)}
            self._cache.set_vectors(made)
            stored |= made
        return {
            t: np.frombuffer(stored[key], np.float32) for t, key in keys.items() if key in stored
        }

    def _key(self, text: str) -> str:
        """Two models may go by one name, but they do not give the same vectors."""
        assert self._embedder and self._embedder.fingerprint is not None
        probe = self._embedder.fingerprint
        return digest(self._embedder.name, f"{probe.size} {np.abs(probe).argmax()}", text)

    def _sense(self, vector: Vector) -> Sense:
        assert self._embedder and self._anchors is not None
        unrelated = self._embedder.unrelated_cosine
        safety = (float(dot(self._anchors, vector).max()) - unrelated) / (1 - unrelated)
        return Sense(safety, vector / (1 - unrelated) ** 0.5, unrelated / (1 - unrelated))
