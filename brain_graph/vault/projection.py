"""Keeps what is derived from a log, or from a vault's files, in step with it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from brain_graph.vault.record_log import R, RecordLog
from brain_graph.vault.storage.protocol import Changes

T = TypeVar("T")


class Projection(Generic[T]):
    """A cursor, a fold and a purge.

    `changes_since` is a log's or the vault's. `fold` takes in what is new. `purge` drops what was
    derived before all is folded anew: at first, after a forget or a rewrite, and after a failure.
    """

    def __init__(
        self,
        changes_since: Callable[[Any], Changes[T]],
        fold: Callable[[Collection[T]], object],
        purge: Callable[[], object] = lambda: None,
    ) -> None:
        self._changes_since, self._fold, self._purge = changes_since, fold, purge
        self.cursor: object = None
        self._lock = threading.RLock()

    @contextmanager
    def current(self) -> Iterator[None]:
        """Catch up, and keep other threads from changing what is derived during the block."""
        while True:
            # Before the lock: reading may wait for a writer, who may need this projection.
            changes = self._changes_since(cursor := self.cursor)
            with self._lock:
                if self.cursor is cursor:
                    self._take_in(changes)
                    yield
                    return

    def catch_up(self) -> None:
        with self.current():
            pass

    def rewind(self) -> None:
        """Have the next use start afresh."""
        with self._lock:
            self.cursor = None

    def _take_in(self, changes: Changes[T]) -> None:
        if changes.cursor == self.cursor:
            return
        try:
            if changes.from_start:
                self._purge()
            self._fold(changes.items)
        except BaseException:
            self.cursor = None
            raise
        self.cursor = changes.cursor


class Lookup(Generic[R]):
    """Finds records by keys of our choosing, and follows the log at the cost of its new lines."""

    def __init__(self, log: RecordLog[R], keys_of: Callable[[R], Iterable[str]]) -> None:
        self._log = log
        self._keys_of = keys_of
        self._ids: dict[str, dict[str, None]] = defaultdict(dict)
        self._keys: dict[str, tuple[str, ...]] = {}
        self._projection = Projection(log.changes_since, self._fold, self._purge)

    def find(self, *keys: str) -> list[R]:
        """The records that have any of the keys."""
        return self._log.many(self.ids(*keys))

    def ids(self, *keys: str) -> list[str]:
        return list({key: None for ids in self.ids_by_key(keys).values() for key in ids})

    def ids_by_key(self, keys: Iterable[str]) -> dict[str, list[str]]:
        staged = self._log.staged()
        with self._projection.current():
            found = {key: list(self._ids.get(key, ())) for key in keys}
        if staged:
            found = {key: [i for i in ids if i not in staged] for key, ids in found.items()}
            for record in staged.values():
                for key in found.keys() & self._keys_of(record):
                    found[key].append(record.id)
        return found

    def _purge(self) -> None:
        self._ids.clear()
        self._keys.clear()

    def _fold(self, records: Iterable[R]) -> None:
        for record in records:
            for key in self._keys.get(record.id, ()):
                del self._ids[key][record.id]
            self._keys[record.id] = tuple(set(self._keys_of(record)))
            for key in self._keys[record.id]:
                self._ids[key][record.id] = None
