"""Keeps a vector for every chunk, mirrors them into Chroma, and finds the closest.

The catalog holds the vectors. Chroma is filled from it when there are many, or when a server is
named. Fewer are compared in memory, which is exact, and faster than asking embedded Chroma.
"""

import json
import logging
import math
import time
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from brain_graph.search.embedding.embedder import Embedder, Vector, as_rows, dot, is_same_model
from brain_graph.search.embedding.outage import Outage
from brain_graph.search.indexing.catalog import CHUNKS_BY_KEY, IN_LIST, Catalog
from brain_graph.search.indexing.chroma import ChromaIndex
from brain_graph.search.indexing.held_vectors import HeldVectors
from brain_graph.vault.cache.shortage import raise_if_short

T = TypeVar("T")

log = logging.getLogger(__name__)

# So many vectors are worth an embedded Chroma.
_FEW = 30_000
_CHROMA_BATCH = 5_000
# Vectors wait in the catalog, where a search reads them, until there are this many. A write to
# embedded Chroma makes every other process reopen it.
_WAITING = 64
_WAITING_IN_BULK = 1_000
REBUILT_AT_ONCE = 1_000
_SHORTEST_PAUSE_SECONDS = 1
# Of chunks with the very same text, the latest few stand for all.
_COPIES = 10
_UNPUSHED = "vectors WHERE pushed = 0 AND length(data) > 0"


class VectorIndex:
    """The vectors of one catalog. Callers hold the index lock, and embed outside it."""

    def __init__(self, catalog: Catalog, chroma: ChromaIndex, embedder: Embedder) -> None:
        self.chroma = chroma
        self.embedder = embedder
        self.outage = Outage("Chroma")
        self.held = HeldVectors(catalog)
        self._catalog = catalog
        # The states of the catalog in which each of these was last found to be so.
        self._claimed: object = None
        self._complete: object = None
        self._without_chroma: object = None

    @property
    def faults(self) -> list[str]:
        faults = (self.embedder.outage.reason, self.embedder.rejection, self.outage.reason)
        return list(filter(None, faults))

    @property
    def is_large(self) -> bool:
        """Whether there are enough vectors for embedded Chroma."""
        (highest,) = self._catalog.sql.execute("SELECT max(id) FROM vectors").fetchone()
        # Counting takes as long as comparing, so it is spared where it can be.
        return (highest or 0) >= _FEW and (self.chroma.is_filled or self._has(_FEW, "vectors"))

    def uses_chroma(self) -> bool:
        """Whether searches ask Chroma. Otherwise they compare every vector, and leave it closed."""
        if self._is_without_chroma():
            return False
        return bool(self.chroma.url) or (self.is_large and self.chroma.can_run)

    def is_quiet(self) -> bool:
        """Whether a search would only read: there is nothing to claim or embed, and no Chroma."""
        if not (self._is_claimed() and self._is_without_chroma()):
            return False
        if self._complete != self._claimed and not self.missing(1):
            self._complete = self._claimed
        return self._complete == self._claimed

    def check_server(self) -> None:
        """Ping Chroma's server outside the lock, so that a stalled one is not waited for in it."""
        if self.chroma.url and not self.outage.is_waiting:
            started = time.monotonic()
            try:
                self.chroma.ping()
            except Exception as error:  # noqa: BLE001 - Chroma's errors share no base class
                self.outage.begin(error, started, at_least=_SHORTEST_PAUSE_SECONDS)

    def claim(self) -> None:
        """Drop another model's vectors. Call before using any: processes may differ in model."""
        catalog, probe = self._catalog, self.embedder.fingerprint
        if self._is_claimed():
            return
        stored = bytes.fromhex(catalog.get("probe") or "")
        is_other = catalog.get("model") != self.embedder.name or (
            probe is not None
            and stored not in (b"", probe.tobytes())
            and not is_same_model(stored, probe)
        )
        if is_other:
            with catalog.sql as sql:
                sql.execute("UPDATE vectors SET data = NULL, pushed = 0")
                sql.execute("DELETE FROM meta WHERE key IN ('probe', 'chroma_token')")
                catalog.note_vectors_dropped()
            catalog.set("model", self.embedder.name)
        if probe is not None and (is_other or not stored):
            catalog.set("probe", probe.tobytes().hex())
        self._claimed = catalog.stamp(), probe is None

    def missing(self, limit: int) -> dict[str, str]:
        """Texts that have no vector yet, by vector key."""
        query = """
            SELECT key, (SELECT embedding_input FROM chunks WHERE vector_key = v.key) AS text
            FROM vectors v WHERE data IS NULL AND text IS NOT NULL ORDER BY id LIMIT ?
        """
        return dict(self._catalog.sql.execute(query, (limit,)))

    def count_missing(self) -> int:
        in_use = "EXISTS (SELECT 1 FROM chunks WHERE vector_key = v.key)"
        return self._catalog.count(f"vectors v WHERE data IS NULL AND {in_use}")

    def store(self, vectors: dict[str, bytes]) -> None:
        with self._catalog.sql as sql:
            rows = ((data, key) for key, data in vectors.items())
            sql.executemany("UPDATE vectors SET data = ? WHERE key = ? AND data IS NULL", rows)

    def nearest(self, vector: Vector, limit: int) -> list[int]:
        """The keys of the closest chunks, in order; only of the newest while Chroma is away."""
        chroma = self.chroma
        if self.uses_chroma() and (chroma.url or chroma.is_filled):
            self.held.release()
            asked = self._surviving(partial(self._ask, vector, limit)) if chroma.is_filled else None
            # All of them during a rebuild, but only some while a server is away.
            waiting = self._unpushed(_CHROMA_BATCH if chroma.url else -1)
            cosines = _cosines(waiting, vector) | (asked or {})
        else:
            cosines = self.held.nearest(vector, limit)
            if not self._is_without_chroma() and chroma.is_filled and chroma.cut_files():
                chroma.forget()
                self.push()
        query = """
            SELECT c.key FROM json_each(?) found CROSS JOIN chunks c ON c.vector_key = found.value
            AND c.key >= coalesce((
                SELECT key FROM chunks WHERE vector_key = found.value
                ORDER BY key DESC LIMIT 1 OFFSET ?
            ), 0)
        """
        values = (json.dumps(_closest(cosines, limit)), _COPIES - 1)
        return [key for (key,) in self._catalog.sql.execute(query, values)]

    def nearest_among(self, keys: Collection[int], vector: Vector, limit: int) -> list[int]:
        """Those of these chunks that are closest to `vector`, in order."""
        query = f"SELECT c.key, c.vector_row FROM {CHUNKS_BY_KEY}"
        ids = dict(self._catalog.sql.execute(query, [json.dumps(sorted(keys))]))
        cosines = zip(ids, self.cosines(list(ids.values()), vector).tolist(), strict=True)
        return _closest({key: cosine for key, cosine in cosines if not math.isnan(cosine)}, limit)

    def cosines(self, ids: Sequence[int], vector: Vector) -> NDArray[np.float64]:
        """The cosine of each of these rows of `vectors`, or NaN where it is not embedded."""
        if self.held.is_loaded and not self.uses_chroma():
            return self.held.cosines(ids, vector)
        query = f"SELECT id, data FROM vectors WHERE id {IN_LIST} AND length(data) > 0"
        known = _cosines(dict(self._catalog.sql.execute(query, [json.dumps(ids)])), vector)
        return np.array([known.get(each, np.nan) for each in ids])

    def push(self, most: int | None = None) -> bool:
        """Bring Chroma up to date with the catalog, or by `most` vectors. True if more wait."""
        more_wait = self.chroma.can_run and self._surviving(partial(self._push, most))
        if not self.uses_chroma():
            self.chroma.disconnect()
        return bool(more_wait)

    def push_if_due(self, *, more_to_come: bool) -> bool:
        """Push one batch if enough vectors were added or released. True if more wait."""
        waiting = self._catalog.count("released_vectors")
        if self.uses_chroma():
            waiting += self._catalog.count(_UNPUSHED)
        enough = 1 if self.chroma.url else _WAITING
        if waiting and more_to_come:
            # Chroma saves its whole list of ids after each batch, so batches grow with that list.
            query = "SELECT max(id) FROM vectors WHERE pushed"
            (made,) = self._catalog.sql.execute(query).fetchone()
            enough = min(max(_WAITING_IN_BULK, (made or 0) // 50), _CHROMA_BATCH)
        # A search does not wait for the whole of a rebuild.
        most = None if self.chroma.url else max(enough, REBUILT_AT_ONCE)
        return waiting >= enough and self.push(most)

    def _is_claimed(self) -> bool:
        return self._claimed == (self._catalog.stamp(), self.embedder.fingerprint is None)

    def _is_without_chroma(self) -> bool:
        """Whether there is no collection, and no need of one."""
        if (stamp := self._catalog.stamp()) != self._without_chroma:
            if self.chroma.url or self.chroma.is_filled or self.is_large:
                return False
            self._without_chroma = stamp
        return True

    def _has(self, count: int, rows: str) -> bool:
        return bool(self._catalog.count(f"(SELECT 1 FROM {rows} LIMIT 1 OFFSET {count - 1})"))

    def _unpushed(self, limit: int) -> dict[str, bytes]:
        query = f"SELECT key, data FROM {_UNPUSHED} LIMIT ?"
        return dict(self._catalog.sql.execute(query, [limit]))

    def _ask(self, vector: Vector, limit: int) -> dict[str, float]:
        if not self.chroma.is_sound():
            self._refill()
        found = self.chroma.nearest(vector, limit) if self.chroma.is_filled else {}
        self.outage.end()
        return found

    def _push(self, most: int | None = None) -> bool:
        catalog, chroma = self._catalog, self.chroma
        if not chroma.url and not (chroma.is_filled and self.is_large):
            # An embedded collection is kept only for many vectors. Else what is left of one goes.
            if chroma.is_filled:
                chroma.forget()
            chroma.discard()
            catalog.drop_unused_vectors()
            if not self._has(_FEW, _UNPUSHED):
                return False
        unused = chroma.unused()
        is_written_to = chroma.is_filled and (unused or self._has(1, _UNPUSHED))
        if is_written_to and not chroma.is_sound(for_writing=True):
            chroma.forget()
            return self._push(most)
        if unused:
            chroma.write({}, unused)
        catalog.drop_unused_vectors()
        while added := self._unpushed(most or _CHROMA_BATCH):
            if not chroma.is_filled:
                chroma.start_over()
            chroma.write(added, [])
            with catalog.sql as sql:
                sql.executemany("UPDATE vectors SET pushed = 1 WHERE key = ?", zip(added))
            if most and self._has(1, _UNPUSHED):
                return True
        self.outage.end()
        return False

    def _refill(self) -> None:
        """Rebuild Chroma from the catalog's vectors; nothing is embedded again."""
        self.chroma.forget()
        self._push()

    def _surviving(self, work: Callable[[], T]) -> T | None:
        """Run work on Chroma. A server that fails is waited for, and an embedded one is rebuilt."""
        if self.outage.is_waiting:
            return None
        started = time.monotonic()
        try:
            return work() if self.chroma.url else self._repairing(work)
        except Exception as error:  # noqa: BLE001 - Chroma's errors share no base class
            self.chroma.disconnect()
            self.outage.begin(error, started)
            return None

    def _repairing(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except Exception as error:  # noqa: BLE001 - Chroma's errors share no base class
            # SQLite words a deleted file as it words a lack of descriptors.
            if self.chroma.folder.exists():
                raise_if_short(error, self._catalog.path.parent)
            log.warning("Rebuilding the vector index, which is damaged: %s", error)
        self._refill()
        return work()


def _cosines(vectors: dict[T, bytes], vector: Vector) -> dict[T, float]:
    cosines = dot(as_rows(list(vectors.values()), len(vector)), vector)
    return dict(zip(vectors, cosines.tolist(), strict=True))


def _closest(cosines: dict[T, float], limit: int) -> list[T]:
    return sorted(cosines, key=cosines.__getitem__, reverse=True)[:limit]
