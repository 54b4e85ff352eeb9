"""Keeps a vector for every chunk: embeds what is missing, and mirrors it into Chroma."""

import json
import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from brain_graph.search.embedding.embedder import Embedder, Vector, as_rows, dot
from brain_graph.search.embedding.outage import Outage
from brain_graph.search.embedding.shared_vectors import is_same_model
from brain_graph.search.indexing.catalog import CHUNKS_BY_KEY, IN_LIST, Catalog
from brain_graph.search.indexing.chroma import ChromaIndex
from brain_graph.search.indexing.held_vectors import HeldVectors
from brain_graph.vault.cache.shortage import raise_if_short

T = TypeVar("T")

log = logging.getLogger(__name__)

_CHROMA_BATCH = 5_000
# Vectors wait in the catalog, where a search reads them, until there are this many. A write to
# embedded Chroma makes every other process reopen it.
_WAITING = 64
_WAITING_IN_BULK = 1_000
REBUILT_AT_ONCE = 1_000
# Fewer are all compared in memory, which is exact, and faster than asking embedded Chroma.
_FEW = 30_000
_SHORTEST_PAUSE_SECONDS = 1
# Of chunks with the very same text, the latest few stand for all.
_COPIES = 10
_UNPUSHED = "vectors WHERE pushed = 0 AND length(data) > 0"


class VectorIndex:
    """Callers hold the index lock, and embed outside it."""

    def __init__(self, catalog: Catalog, chroma: ChromaIndex, embedder: Embedder) -> None:
        self.chroma = chroma
        self.embedder = embedder
        self.outage = Outage("Chroma")
        # Whether a job is filling Chroma, so that a search need not.
        self.is_being_filled: Callable[[], bool] = lambda: False
        # Starts that job.
        self.fill_later: Callable[[], None] = lambda: None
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
        if (highest or 0) < _FEW or self._catalog.get("chroma_token"):
            return (highest or 0) >= _FEW
        return bool(self._catalog.count(f"(SELECT 1 FROM vectors LIMIT 1 OFFSET {_FEW - 1})"))

    def check_server(self) -> None:
        """Call outside the lock: a server that has stalled is then not waited for inside it."""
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
            and not is_same_model(np.frombuffer(stored, np.float32), probe)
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

    def is_quiet(self) -> bool:
        """Whether a search would only read: there is nothing to claim or embed, and no Chroma."""
        if not (self._is_claimed() and self._is_without_chroma()):
            return False
        if self._complete != self._claimed and not self.missing(1):
            self._complete = self._claimed
        return self._complete == self._claimed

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

    def push(self, most: int | None = None) -> bool:
        """Bring Chroma up to date with the catalog, or by `most` vectors. True if more wait."""
        more_wait = self.chroma.can_run and self._surviving(partial(self._push, most))
        if self._is_compared_in_full():
            self.chroma.disconnect()
        return bool(more_wait)

    def push_if_due(self, *, more_to_come: bool) -> None:
        waiting = self._catalog.count("released_vectors")
        if not self._is_compared_in_full():
            waiting += self._catalog.count(_UNPUSHED)
        enough = 1 if self.chroma.url else _WAITING
        if more_to_come:
            # Chroma saves its whole list of ids after each batch, so batches grow with that list.
            (made,) = self._catalog.sql.execute(
                "SELECT max(id) FROM vectors WHERE pushed"
            ).fetchone()
            enough = min(max(_WAITING_IN_BULK, (made or 0) // 50), _CHROMA_BATCH)
        # A search does not wait for the whole of a rebuild.
        most = None if self.chroma.url else max(enough, REBUILT_AT_ONCE)
        if waiting >= enough and not self.is_being_filled() and self.push(most):
            self.fill_later()

    @contextmanager
    def seeking(self, vector: Vector, limit: int) -> Iterator[Callable[[], list[int]]]:
        """Ask Chroma, and give a function that waits for the closest chunks, in order.

        They are only of the newest while Chroma is unavailable.
        """
        asked: list[Future[dict[str, float]]] = []

        def ask() -> None:
            if not self.chroma.is_sound():
                self._refill()
            if self._catalog.get("chroma_token"):
                asked.append(self.chroma.nearest(vector, limit))

        def answer() -> dict[str, float]:
            # After a repair there is none, and Chroma is asked again.
            if not asked:
                ask()
            wait(asked)
            found = asked.pop().result() if asked else {}
            self.outage.end()
            return found

        def closest() -> list[int]:
            from_chroma = self._surviving(answer) if asked else None
            return self._chunks_of(_closest(cosines | (from_chroma or {}), limit))

        sql = self._catalog.sql
        is_filled = not self._is_without_chroma() and self._catalog.get("chroma_token") is not None
        try:
            if self._is_compared_in_full() or not (is_filled or self.chroma.url):
                cosines = self.held.nearest(vector, limit)
                if is_filled and self.chroma.cut_files():
                    self._catalog.forget_chroma()
                    self.push()
            else:
                self.held.release()
                if is_filled:
                    self._surviving(ask)
                # All of them during a rebuild, but only some while a server is away.
                most = _CHROMA_BATCH if self.chroma.url else -1
                own = sql.execute(f"SELECT key, data FROM {_UNPUSHED} LIMIT ?", [most]).fetchall()
                cosines = _cosines(own, vector)
            yield closest
        finally:
            # Chroma must not be in use once the lock is released.
            wait(asked)

    def nearest_among(self, keys: Iterable[int], vector: Vector, limit: int) -> list[int]:
        """Those of these chunks that are closest to `vector`, in order."""
        query = f"SELECT c.key, c.vector_row FROM {CHUNKS_BY_KEY}"
        ids = dict(self._catalog.sql.execute(query, [json.dumps(sorted(keys))]))
        cosines = zip(ids, self.cosines(list(ids.values()), vector).tolist(), strict=True)
        return _closest({key: cosine for key, cosine in cosines if not math.isnan(cosine)}, limit)

    def cosines(self, ids: Sequence[int], vector: Vector) -> NDArray[np.float64]:
        """The cosine of each of these rows of `vectors`, or NaN where it is not embedded."""
        if self.held.is_loaded and self._is_compared_in_full():
            return self.held.cosines(ids, vector)
        query = f"SELECT id, data FROM vectors WHERE id {IN_LIST} AND length(data) > 0"
        known = _cosines(self._catalog.sql.execute(query, [json.dumps(ids)]).fetchall(), vector)
        return np.array([known.get(each, np.nan) for each in ids])

    def _chunks_of(self, vector_keys: list[str]) -> list[int]:
        query = """
            SELECT c.key FROM json_each(?) found CROSS JOIN chunks c ON c.vector_key = found.value
            AND c.key >= coalesce((
                SELECT key FROM chunks WHERE vector_key = found.value
                ORDER BY key DESC LIMIT 1 OFFSET ?
            ), 0)
        """
        rows = self._catalog.sql.execute(query, (json.dumps(vector_keys), _COPIES - 1))
        return [key for (key,) in rows]

    def _is_claimed(self) -> bool:
        return self._claimed == (self._catalog.stamp(), self.embedder.fingerprint is None)

    def _is_without_chroma(self) -> bool:
        """Whether there is no collection, and no need of one."""
        if (stamp := self._catalog.stamp()) != self._without_chroma:
            if self.chroma.url or self._catalog.get("chroma_token") or self.is_large:
                return False
            self._without_chroma = stamp
        return True

    def _is_compared_in_full(self) -> bool:
        """Whether a search compares every vector itself, and leaves Chroma closed."""
        if self._is_without_chroma():
            return True
        return not self.chroma.url and not (self.is_large and self.chroma.can_run)

    def _push(self, most: int | None = None) -> bool:
        sql, size = self._catalog.sql, most or _CHROMA_BATCH
        if not self._is_worth_chroma():
            return False
        unpushed = f"SELECT key, data FROM {_UNPUSHED} LIMIT ?"
        unused = """
            SELECT key, pushed FROM released_vectors CROSS JOIN vectors USING (key)
            WHERE NOT EXISTS (SELECT 1 FROM chunks WHERE vector_key = vectors.key) LIMIT ?
        """
        while True:
            dropped = dict(sql.execute(unused, (_CHROMA_BATCH,)))
            added = {k: v for k, v in sql.execute(unpushed, (size,)) if k not in dropped}
            if not added and not dropped:
                break
            if added or any(dropped.values()):
                if self._catalog.get("chroma_token") is None:
                    self.chroma.start_over()
                elif not self.chroma.is_sound(for_writing=True):
                    self._catalog.forget_chroma()
                    return self._push(most)
                self.chroma.write(added, [key for key, pushed in dropped.items() if pushed])
            with sql:
                sql.execute(f"UPDATE vectors SET pushed = 1 WHERE key {IN_LIST}", _json(added))
                sql.execute(f"DELETE FROM vectors WHERE key {IN_LIST}", _json(dropped))
                if dropped:
                    self._catalog.note_vectors_dropped()
            if most and self._catalog.count(f"(SELECT 1 FROM {_UNPUSHED} LIMIT 1)"):
                return True
        if self._catalog.count("released_vectors"):
            with sql:
                sql.execute("DELETE FROM released_vectors")
        self.outage.end()
        return False

    def _is_worth_chroma(self) -> bool:
        """An embedded collection is kept only for many vectors. Else what is left of one goes."""
        is_filled = self._catalog.get("chroma_token")
        if self.chroma.url or (is_filled and self.is_large):
            return True
        if is_filled:
            self._catalog.forget_chroma()
        self.chroma.discard()
        self._catalog.drop_unused_vectors()
        return self._catalog.count(f"(SELECT 1 FROM {_UNPUSHED} LIMIT {_FEW})") == _FEW

    def _refill(self) -> None:
        """Rebuild Chroma from the catalog's vectors; nothing is embedded again."""
        self._catalog.forget_chroma()
        self._push()

    def _surviving(self, work: Callable[[], T]) -> T | None:
        """A server that fails is waited for. An embedded Chroma that fails is rebuilt."""
        if self.outage.is_waiting:
            return None
        started = time.monotonic()
        try:
            result = work() if self.chroma.url else self._repairing(work)
        except Exception as error:  # noqa: BLE001 - Chroma's errors share no base class
            self.chroma.disconnect()
            self.outage.begin(error, started)
            return None
        return result

    def _repairing(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except Exception as error:  # noqa: BLE001 - Chroma's errors share no base class
            # SQLite words a deleted file as it words a lack of descriptors.
            if self.chroma.has_folder:
                raise_if_short(error, self._catalog.path.parent)
            log.warning("Rebuilding the vector index, which is damaged: %s", error)
        self._refill()
        return work()


def _cosines(rows: Sequence[tuple[T, bytes]], vector: Vector) -> dict[T, float]:
    cosines = dot(as_rows([data for _, data in rows], len(vector)), vector)
    return dict(zip((key for key, _ in rows), cosines.tolist(), strict=True))


def _closest(cosines: dict[T, float], limit: int) -> list[T]:
    return sorted(cosines, key=cosines.__getitem__, reverse=True)[:limit]


def _json(keys: dict[str, T]) -> tuple[str]:
    return (json.dumps(list(keys)),)
