"""The candidates of one search as arrays, each chunk beside its neighbours."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from brain_graph.search.embedding.embedder import Vector, as_rows, dot
from brain_graph.search.indexing.catalog import Features
from brain_graph.search.indexing.traits import NUMBERS, Trait, hashed

# One row for each chunk of a pool.
Column: TypeAlias = NDArray[Any]

# How many places before and after a chunk its neighbours stand.
REACH = 3
OFFSETS = np.arange(-REACH, REACH + 1)[:, None]
_LOW_BITS = 0xFFF


class Pool:
    def __init__(self, chunks: Iterable[Features], links: Sequence[tuple[int, int]] = ()) -> None:
        """`links` pairs the key of a chunk with that of one which it links to."""
        # Not by key: a rebuilt index must settle ties alike.
        ordered = sorted(chunks, key=lambda chunk: chunk[1])
        self.keys, numbers, self._terms, self.people, self.tags, self.days, self._vectors = zip(
            *ordered, strict=True
        )
        self._numbers = np.frombuffer(b"".join(numbers), NUMBERS)
        rows = {key: row for row, key in enumerate(self.keys)} if links else {}
        self.links = [(rows[source], rows[target]) for source, target in links]
        groups = self._numbers["group"]
        self._groups = np.cumsum(groups != np.concatenate([groups[:1], groups[:-1]]))

    def __len__(self) -> int:
        return len(self.keys)

    def column(self, name: str) -> Column:
        """One of `NUMBERS`."""
        return self._numbers[name]

    def has(self, trait: Trait) -> Column:
        return np.asarray(self._numbers["traits"] & trait.value > 0)

    def around(self, values: Column) -> Column:
        """Each chunk's value for those from `REACH` places before it in its group to as many after.

        The first axis is the place. It is 0 where the pool has no such chunk.
        """
        padded = np.zeros((len(values) + 1, *values.shape[1:]), values.dtype)
        padded[:-1] = values
        return np.asarray(padded[self._neighbours])

    def before(self, values: Column) -> Column:
        """Each chunk's value for the one just before it."""
        return np.asarray(self.around(values)[REACH - 1])

    def best_in_group(self, values: Column) -> Column:
        best = np.zeros(len(self))
        np.maximum.at(best, self._groups, values)
        return np.asarray(best[self._groups])

    def count(self, terms: Sequence[str]) -> tuple[Column, Column]:
        """How often each chunk holds each term, and how often its labels do."""
        shape = (len(self), len(terms))
        wanted = hashed(terms)
        held = np.frombuffer(b"".join(self._terms), np.uint32)
        # A table of the low bits rules out nearly all the other terms at little cost.
        is_wanted = np.zeros(_LOW_BITS + 1, bool)
        is_wanted[wanted & _LOW_BITS] = True
        places = np.flatnonzero(is_wanted[held & _LOW_BITS])
        equal, columns = np.nonzero(held[places, None] == wanted)
        places = places[equal]
        lengths = self.column("terms")
        ends = lengths.cumsum()
        rows = ends.searchsorted(places, side="right")
        is_label = places - (ends - lengths)[rows] < self.column("label_terms")[rows]
        cells = rows * len(terms) + columns
        return (
            np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape),
            np.bincount(cells[is_label], minlength=shape[0] * shape[1]).reshape(shape),
        )

    def cosines(self, vector: Vector | None) -> Column:
        """NaN where the model has no opinion: no vector yet, or a script that it cannot read."""
        cosines = np.full(len(self), np.nan)
        rows = [row for row, data in enumerate(self._vectors) if data]
        if vector is not None and rows:
            cosines[rows] = dot(as_rows(list(filter(None, self._vectors))), vector)
        return cosines

    @cached_property
    def _neighbours(self) -> Column:
        places = (self._groups << 32) + self.column("position")
        order, wanted = places.argsort(), places + OFFSETS
        rows = order[places[order].searchsorted(wanted) % len(self)]
        return np.where(places[rows] == wanted, rows, len(self))
