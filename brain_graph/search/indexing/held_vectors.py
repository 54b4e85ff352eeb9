"""Keeps every vector of the catalog in memory, and finds those closest to a query."""

import json
from collections.abc import Sequence

import numpy as np
import simsimd
from numpy.typing import NDArray

from brain_graph.search.embedding.embedder import Vector, as_rows, dot
from brain_graph.search.indexing.catalog import IN_LIST, Catalog

_NEWS = f"""
    SELECT id, key, data FROM vectors WHERE id {IN_LIST}
    UNION ALL SELECT id, key, data FROM vectors WHERE id > ?
"""
# Rounding moves a cosine by about 0.2 times the sum of the two steps. This is ten times as much.
_ROUNDING_MARGIN = 2


class HeldVectors:
    """Reads only new rows, until any process drops a vector. Callers hold the index lock.

    A scan is bound by the speed of memory, so it reads a copy that is rounded to one byte a
    number. What comes close to the best is then compared exactly.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.release()

    @property
    def is_loaded(self) -> bool:
        return bool(self._keys)

    def nearest(self, vector: Vector, limit: int) -> dict[str, float]:
        """The cosines, by key, of the `limit` closest vectors and perhaps a few more."""
        self._catch_up()
        if not (count := len(self._keys)):
            return {}
        (rounded,), (step,) = _rounded(vector[None])
        rough = np.asarray(simsimd.dot(self._rounded[:count], rounded, out_dtype="float32"))
        rough = rough * self._steps[:count]
        least = np.partition(rough, -limit)[-limit] if count > limit else -np.inf
        rows = np.flatnonzero(rough >= least - _ROUNDING_MARGIN * (self._longest_step / step + 1))
        cosines = dot(self._exact[rows], vector).tolist()
        return dict(zip(map(self._keys.__getitem__, rows.tolist()), cosines, strict=True))

    def cosines(self, ids: Sequence[int], vector: Vector) -> NDArray[np.float64]:
        """The cosine of each of these rows of `vectors`, or NaN where it is not embedded."""
        self._catch_up()
        rows = np.array([self._rows.get(each, -1) for each in ids], int)
        cosines = np.full(len(ids), np.nan)
        if (is_held := rows >= 0).any():
            cosines[is_held] = dot(self._exact[rows[is_held]], vector)
        return cosines

    def release(self) -> None:
        self._stamp: object = None
        self._as_of: object = None
        self._keys: list[str] = []
        # Where in the arrays each of the catalog's ids is.
        self._rows: dict[int, int] = {}
        self._exact: Vector = np.empty((0, 0), np.float32)
        self._rounded: NDArray[np.int8] = np.empty((0, 0), np.int8)
        self._steps: Vector = np.empty(0, np.float32)
        self._longest_step = 0.0
        # The highest id that was read, and those up to it that were not embedded yet.
        self._last, self._awaited = 0, list[int]()

    def _catch_up(self) -> None:
        sql = self._catalog.sql
        if (stamp := self._catalog.stamp()) == self._stamp:
            return
        if (as_of := (sql, self._catalog.vectors_dropped)) != self._as_of:
            self.release()
        # If this is interrupted, the next call starts afresh.
        self._as_of = None
        news = sql.execute(_NEWS, (json.dumps(self._awaited), self._last)).fetchall()
        self._last = max([self._last, *(number for number, _, _ in news)])
        self._awaited = [number for number, _, data in news if data is None]
        if made := [row for row in news if row[2]]:
            self._append(*zip(*made, strict=True))
        self._as_of, self._stamp = as_of, stamp

    def _append(self, ids: Sequence[int], keys: Sequence[str], data: Sequence[bytes]) -> None:
        exact = as_rows(data)
        start, end = len(self._keys), len(self._keys) + len(exact)
        if end > len(self._exact):
            shape = (end + end // 8, exact.shape[1])
            self._exact = np.resize(self._exact, shape)
            self._rounded = np.resize(self._rounded, shape)
            self._steps = np.resize(self._steps, shape[0])
        self._exact[start:end] = exact
        self._rounded[start:end], self._steps[start:end] = _rounded(exact)
        self._longest_step = max(self._longest_step, float(self._steps[start:end].max()))
        self._rows.update(zip(ids, range(start, end), strict=True))
        self._keys += keys


def _rounded(rows: Vector) -> tuple[NDArray[np.int8], Vector]:
    """Each row as whole numbers of a step, and the size of each row's step."""
    steps = np.abs(rows).max(axis=1) / 127
    scaled = rows / steps[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), steps
