"""The items of one vault: the entry point of this package."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from brain_graph.cache.database import CacheDatabase
from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.limits import MAX_QUERY_CHARS, check_limits
from brain_graph.search.indexing.chroma_clients import server_of
from brain_graph.search.indexing.index import Index
from brain_graph.search.ranking.query import plain_query
from brain_graph.store import compaction
from brain_graph.store.catalog import ItemCatalog, Selection
from brain_graph.store.ingest import ItemIngester
from brain_graph.store.item import ITEMS_LOG, Namespace, StoredItem, as_json, item_id
from brain_graph.store.matching import Ranking
from brain_graph.text.encodings import normalize

_COMPACT_SIZE = "compact_size"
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
    """Indexed apart from the memory, so no search or heartbeat shows a namespace unasked."""

    def __init__(self, core: Core) -> None:
        self._core = core
        vault, memory = core.vault, core.search.index
        self._embedder = memory.vectors.embedder if memory.vectors else None
        self._catalog = ItemCatalog(vault.index_dir / "store")
        ingester = ItemIngester(vault, core.clock, self._catalog)
        self._index = Index(vault, ingester, self._embedder, server_of(core.settings), "store")
        memory.others.append(self._index)

    def get(self, namespace: Namespace, key: str) -> StoredItem | None:
        now = self._core.clock.now()
        return self._index.using(lambda: self._catalog.item(item_id(namespace, key), now))

    def listed(
        self, prefix: Namespace, wanted: Mapping[str, Any] | None, offset: int, limit: int
    ) -> list[StoredItem]:
        """The items in `prefix` and below that pass a filter, by namespace and oldest first."""
        selection = Selection(prefix, wanted, self._core.clock.now())
        return self._index.using(lambda: self._catalog.listed(selection, offset, limit))

    def ranked(
        self,
        text: str,
        prefix: Namespace,
        wanted: Mapping[str, Any] | None,
        offset: int,
        limit: int,
    ) -> list[tuple[StoredItem, float]]:
        """The searchable ones among those, best first, with scores from 0 to 1."""
        index, catalog, embedder = self._index, self._catalog, self._embedder
        selection = Selection(prefix, wanted, self._core.clock.now())
        # A memory manager asks with a whole conversation, whose end matters most.
        text = normalize(text[-MAX_QUERY_CHARS:])
        vector = embedder.query(text) if embedder and embedder.can_read(text) else None

        def page() -> list[tuple[StoredItem, float]]:
            query = plain_query(text, index.keywords)
            query.vector = vector
            best = islice(
                Ranking(index, catalog, query, selection).best_first(), offset, offset + limit
            )
            return [
                (item, score) for id, score in best if (item := catalog.item(id, selection.now))
            ]

        return index.searching(page)

    def namespaces(self) -> list[Namespace]:
        """Those that hold an item."""
        return self._index.using(lambda: self._catalog.namespaces(self._core.clock.now()))

    def write(self, writes: Iterable[Write]) -> None:
        """Make all of the changes, or none."""
        checked = [(write, _checked_value(write)) for write in writes]
        if not checked:
            return
        now = self._core.clock.now()

        def lines() -> list[StoredItem]:
            numbered = enumerate(checked, start=self._catalog.last_number() + 1)
            made = (self._line(write, value, number, now) for number, (write, value) in numbered)
            return list(filter(None, made))

        self._append(lines)
        self._index.embed()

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
        # Read again under the lock: someone may have changed or deleted one meanwhile.
        self._append(
            lambda: [
                item.updated(read_at=now) for key in due if (item := self._catalog.item(key, now))
            ]
        )

    def sweep(self) -> int:
        """Erase from disk what is expired, deleted or overwritten; count the expired items."""
        vault = self._core.vault
        # A release kept the items' vectors here.
        CacheDatabase(vault.index_dir / "store.sqlite", "", 1).delete()
        if not vault.exists(ITEMS_LOG) and not self._catalog.path.exists():
            return 0
        expired = self._compact()
        if self._index.using(lambda: self._catalog.holds_deleted):
            self._core.search.index.purge()
        return expired

    def close(self) -> None:
        self._index.close()

    def _compact(self) -> int:
        catalog, now = self._catalog, self._core.clock.now()
        with self._core.vault.transaction():
            stored, live = self._index.using(lambda: (catalog.ids(), catalog.ids(now)))
            size = compaction.keep_only(self._core.vault, live)
        self._index.using(lambda: catalog.set(_COMPACT_SIZE, str(size)))
        return len(stored - live)

    def _append(self, make_lines: Callable[[], list[StoredItem]]) -> None:
        # Catching up may take long, and comes first so that other writers need not wait for it.
        compact_size = self._index.using(lambda: int(self._catalog.get(_COMPACT_SIZE) or 0))
        with self._core.vault.transaction() as transaction:
            rows = self._index.using(lambda: list(map(self._catalog.row_of, make_lines())))
            transaction.append(ITEMS_LOG, rows)
        if compaction.is_due(self._core.vault, compact_size):
            self._compact()

    def _line(
        self, write: Write, value: dict[str, Any] | None, number: int, now: datetime
    ) -> StoredItem | None:
        record_id = item_id(write.namespace, write.key)
        before = self._catalog.item(record_id, now)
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


def _checked_value(write: Write) -> dict[str, Any] | None:
    names = [*write.namespace, write.key]
    check_limits(names, "An item's namespace and key")
    if any(name.encode(errors="replace").decode() != name for name in names):
        raise InvalidInputError("An item's namespace and key must be valid Unicode")
    ttl = write.ttl_minutes
    if ttl is not None and not (isinstance(ttl, int | float) and 0 <= ttl < math.inf):
        raise InvalidInputError(f"ttl must be a number of minutes or None, not {ttl!r}")
    return None if write.value is None else as_json(write.value)
