"""The items of one vault: the entry point of this package."""

import math
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.limits import check_limits
from brain_graph.store.compaction import Compactor
from brain_graph.store.filters import value_test
from brain_graph.store.item import ITEMS_LOG, Namespace, StoredItem, as_json, item_id
from brain_graph.store.ranking import Ranker
from brain_graph.vault.record_log import RecordLog

# A renewal is a write to disk, which a read spares itself while this little of the life is used.
_UNRENEWED_SHARE = 0.01


@dataclass(frozen=True)
class Write:
    """An item to put, or with no value, to delete."""

    namespace: Namespace
    key: str
    value: Mapping[str, Any] | None
    texts: tuple[str, ...] | None = None
    ttl_minutes: float | None = None


class Items:
    """They have an index of their own, so no search or heartbeat shows a namespace unasked."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._log = RecordLog(core.vault, ITEMS_LOG, StoredItem)
        self._compactor = Compactor(core.vault)
        self._ranker = Ranker(core)
        self._by_namespace: dict[Namespace, dict[str, StoredItem]] = {}
        self._last_number = 0
        self._mark: tuple[int, int] | None = None
        self._lock = threading.Lock()

    def get(self, namespace: Namespace, key: str) -> StoredItem | None:
        return self._live(item_id(namespace, key), self._core.clock.now())

    def under(self, prefix: Namespace, wanted: Mapping[str, Any] | None = None) -> list[StoredItem]:
        """The items in `prefix` and below that pass a filter, by namespace and oldest first."""
        now, test = self._core.clock.now(), value_test(wanted) if wanted else None
        return [
            item
            for items in self._groups(prefix).values()
            for item in items
            if item.is_live(now) and (not test or test(item.value))
        ]

    def namespaces(self) -> list[Namespace]:
        """Those that hold an item."""
        now, groups = self._core.clock.now(), self._groups(())
        return [name for name, items in groups.items() if any(i.is_live(now) for i in items)]

    def rank(self, query: str, items: Sequence[StoredItem]) -> list[tuple[StoredItem, float]]:
        """The searchable ones among `items`, best first, with scores from 0 to 1."""
        return self._ranker.rank(query, items)

    def write(self, writes: Iterable[Write]) -> None:
        """Make all of the changes, or none."""
        checked = [(write, _checked_value(write)) for write in writes]
        if not checked:
            return
        now = self._core.clock.now()
        with self._core.vault.transaction():
            self._follow_log()
            lines = [
                line
                for number, (write, value) in enumerate(checked, start=self._last_number + 1)
                if (line := self._line(write, value, number, now))
            ]
            self._log.put(*lines)
        self._ranker.take_in(lines)
        if self._compactor.is_due():
            self.sweep()

    def renew(self, items: Iterable[StoredItem]) -> None:
        """Start the time to live of these items again."""
        now = self._core.clock.now()
        due = [
            item.id
            for item in items
            if item.ttl_minutes
            and (now - item.touched_at) / timedelta(minutes=1) > _UNRENEWED_SHARE * item.ttl_minutes
        ]
        if not due or not self._core.vault.is_writable:
            return
        with self._core.vault.transaction():
            # Read again under the lock: someone may have changed or deleted one meanwhile.
            current = (item for key in due if (item := self._live(key, now)))
            self._log.put(*(item.updated(read_at=now) for item in current))
        if self._compactor.is_due():
            self.sweep()

    def sweep(self) -> int:
        """Erase from disk what is expired, deleted or overwritten; count the expired items."""
        now = self._core.clock.now()
        with self._core.vault.transaction():
            lines = self._log.all()
            live = {item.id for item in lines if item.is_live(now)}
            self._compactor.keep_only(live)
        self._ranker.keep_only(live)
        return sum(item.value is not None for item in lines) - len(live)

    def close(self) -> None:
        self._ranker.close()

    def _live(self, record_id: str, now: datetime) -> StoredItem | None:
        item = self._log.get(record_id)
        return item if item and item.is_live(now) else None

    def _line(
        self, write: Write, value: dict[str, Any] | None, number: int, now: datetime
    ) -> StoredItem | None:
        record_id = item_id(write.namespace, write.key)
        before = self._live(record_id, now)
        if value is None and before is None:
            return None
        return StoredItem(
            **(before and before.model_extra) or {},
            id=record_id,
            namespace=write.namespace,
            key=write.key,
            value=value,
            number=before.number if before else number,
            created_at=before.created_at if before else now,
            updated_at=now,
            texts=write.texts,
            ttl_minutes=write.ttl_minutes,
        )

    def _groups(self, prefix: Namespace) -> dict[Namespace, list[StoredItem]]:
        self._follow_log()
        with self._lock:
            return {
                namespace: list(items.values())
                for namespace, items in self._by_namespace.items()
                if namespace[: len(prefix)] == prefix
            }

    def _follow_log(self) -> None:
        # Reading the log may wait for the writer lock, so it happens outside our own.
        changed, mark = self._log.changes_since(self._mark)
        lines = self._log.stored() if changed is None else changed
        with self._lock:
            if self._mark is not None and mark <= self._mark:
                return
            self._mark = mark
            if changed is None:
                self._by_namespace = {}
            for line in lines:
                self._by_namespace.setdefault(line.namespace, {})
            for line in sorted(lines, key=lambda line: line.number):
                items = self._by_namespace[line.namespace]
                if line.key in items and items[line.key].number != line.number:
                    del items[line.key]
                items[line.key] = line
                self._last_number = max(self._last_number, line.number)


def _checked_value(write: Write) -> dict[str, Any] | None:
    names = [*write.namespace, write.key]
    check_limits(names, "An item's namespace and key")
    if any(name.encode(errors="replace").decode() != name for name in names):
        raise InvalidInputError("An item's namespace and key must be valid Unicode")
    ttl = write.ttl_minutes
    if ttl is not None and not (isinstance(ttl, int | float) and 0 <= ttl < math.inf):
        raise InvalidInputError(f"ttl must be a number of minutes or None, not {ttl!r}")
    return None if write.value is None else as_json(write.value)
