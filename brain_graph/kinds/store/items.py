"""Reads, writes and searches the items of one vault's store."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from brain_graph.core import Core, Feature, Log
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.store.catalog import ItemCatalog, ItemIngester, Selection, path_of
from brain_graph.kinds.store.item import (
    ITEMS_LOG,
    Namespace,
    StoredItem,
    as_json,
    item_id,
    keep_only,
)
from brain_graph.language.encodings import normalize
from brain_graph.limits import MAX_QUERY_CHARS, check_limits
from brain_graph.search.indexing.chroma import server_of
from brain_graph.search.indexing.index import Index
from brain_graph.search.ranking.query import Query, plain_query
from brain_graph.search.ranking.signals import Pool, bm25, match
from brain_graph.search.scope import Scope
from brain_graph.vault.cache.database import CacheDatabase
from brain_graph.vault.erasure import Erasure

_KEYWORD_SHARE = 0.4
# A selection of no more chunks than this is scored whole.
_FEW = 64
_FIRST_PASS, _DEEPER = 32, 8
# Comparing so many vectors from the catalog takes as long as asking Chroma.
_COMPARED = 1_000

_COMPACT_SIZE = "compact_size"
_SMALL_BYTES = 1024 * 1024
# A renewal is a write to disk, which a read spares itself while this little of the life is used.
_UNRENEWED_SHARE = 0.01


class Ranking:
    """Orders a selection of items for one query. Callers hold the index lock."""

    def __init__(
        self, index: Index, catalog: ItemCatalog, query: Query, selection: Selection
    ) -> None:
        self._index, self._catalog, self._query, self._selection = index, catalog, query, selection
        path = path_of(selection.prefix)
        self._in_namespace, self._in_all = index.keywords.count_under(path), index.keywords.count()
        # Without a filter tantivy skips most of what cannot be among the best.
        is_all = self._in_namespace >= self._in_all >= _COMPARED
        self._scope = Scope(path=None if is_all else path or None)

    def best_first(self) -> Iterator[tuple[str, float]]:
        """Each searchable item's id, with a score from 0 to 1.

        Each pass looks deeper and adds to those before, so pages never overlap. The last takes in
        the whole selection, so weak matches come last and are not left out.
        """
        seen: set[str] = set()
        size, lowest, is_last = _FIRST_PASS, 1.0, False
        while not is_last:
            if is_last := not self._catalog.has_more_chunks(self._selection, max(size, _FEW)):
                scored = self._scored(self._selected)
            else:
                scored = self._best(size)[: size // 2]
            for key, score in scored:
                if key not in seen:
                    seen.add(key)
                    lowest = min(lowest, score)
                    yield key, lowest
            size *= _DEEPER

    @cached_property
    def _selected(self) -> dict[int, str]:
        """The item of every selected chunk."""
        return self._catalog.item_ids(self._selection)

    def _best(self, size: int) -> list[tuple[str, float]]:
        """Score the best by words and by meaning. Where few of the closest are selected, the
        selected vectors are compared instead.
        """
        vectors, vector = self._index.vectors, self._query.vector
        if vectors is None or vector is None:
            return self._scored(self._by_words(size))
        # Chroma holds every namespace, and is asked for as many more as this one is smaller.
        wanted = math.ceil(size * self._in_all / max(min(self._in_namespace, self._in_all), 1))
        is_worth_asking = self._in_namespace > max(_COMPARED, 4 * wanted)
        keys = vectors.nearest(vector, wanted) if is_worth_asking else []
        found = self._catalog.item_ids(self._selection, keys)
        by_meaning = {key: found[key] for key in islice(filter(found.get, keys), 2 * size)}
        if len(by_meaning) < size // 2:
            keys = vectors.nearest_among(self._selected, vector, size)
            by_meaning = {key: self._selected[key] for key in keys}
        return self._scored(self._by_words(size) | by_meaning)

    def _by_words(self, size: int) -> dict[int, str]:
        """The items of the best chunks by keywords; asked again if few of them are selected."""
        keywords, sought = self._index.keywords, self._query.sought
        best = keywords.search(sought, self._scope, size)
        found = self._catalog.item_ids(self._selection, best)
        if len(best) == size and len(found) < size // 2:
            best = keywords.search(sought, self._scope, size, list(self._selected))
            found = {key: self._selected[key] for key in best}
        waiting = [chunk.key for chunk in keywords.waiting(self._scope)]
        return found | (self._catalog.item_ids(self._selection, waiting) if waiting else {})

    def _scored(self, ids: dict[int, str]) -> list[tuple[str, float]]:
        """Score the items of these chunks, by the best keyword score and the best cosine of each.

        `ids` has the item of each chunk.
        """
        if not ids:
            return []
        pool = Pool(self._catalog.features(ids.keys()))
        rarity = self._index.keywords.rarity(self._query.terms, self._scope)
        found = match(pool, self._query, rarity, self._index.vectors)
        # Measured against the whole query, so that one stray word does not outvote meaning.
        words = bm25(found)
        words = pool.best_in_group(words / max(words.max(), 1))
        has_opinion = pool.best_in_group(1.0 * ~np.isnan(found.cosines)) > 0
        sense = pool.best_in_group(np.fmax(found.cosines, 0))
        scores = np.where(has_opinion, _KEYWORD_SHARE * words + (1 - _KEYWORD_SHARE) * sense, words)
        # Of two items with one score, the one that was written first comes first.
        order = np.lexsort((pool.column("position"), -scores)).tolist()
        return list({ids[pool.keys[row]]: float(scores[row]) for row in order}.items())


@dataclass(frozen=True)
class Write:
    """An item to put, or with no value, to delete."""

    namespace: Namespace
    key: str
    value: Mapping[str, Any] | None
    texts: tuple[str, ...] | None = None
    ttl_minutes: float | None = None


class Items:
    """The store's items. They have their own index, so no search or prompt shows them unasked."""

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
        return self._index.reading(lambda: self._catalog.item(item_id(namespace, key), now))

    def listed(
        self, prefix: Namespace, wanted: Mapping[str, Any] | None, offset: int, limit: int
    ) -> list[StoredItem]:
        """The items in `prefix` and below that pass a filter, by namespace and oldest first."""
        selection = Selection(prefix, wanted, self._core.clock.now())
        return self._index.reading(lambda: self._catalog.listed(selection, offset, limit))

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

        def page(query: Query) -> list[tuple[StoredItem, float]]:
            query.vector = vector
            best = islice(
                Ranking(index, catalog, query, selection).best_first(), offset, offset + limit
            )
            return [
                (item, score) for id, score in best if (item := catalog.item(id, selection.now))
            ]

        return index.searching(lambda: plain_query(text, index.keywords), page)

    def namespaces(self) -> list[Namespace]:
        """Those that hold an item."""
        return self._index.reading(lambda: self._catalog.namespaces(self._core.clock.now()))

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
            size = keep_only(self._core.vault, live)
        self._index.using(lambda: catalog.set(_COMPACT_SIZE, str(size)))
        return len(stored - live)

    def _append(self, make_lines: Callable[[], list[StoredItem]]) -> None:
        # Catching up may take long, and comes first so that other writers need not wait for it.
        compact_size = self._index.reading(lambda: int(self._catalog.get(_COMPACT_SIZE) or 0))
        with self._core.vault.transaction() as transaction:
            rows = self._index.using(lambda: list(map(self._catalog.row_of, make_lines())))
            transaction.append(ITEMS_LOG, rows)
        # Each time the log has doubled, so that the cost for one write stays constant.
        if self._core.vault.size(ITEMS_LOG) > max(_SMALL_BYTES, 2 * compact_size):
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


def register(core: Core, items: Items) -> None:
    def purge(erasure: Erasure) -> None:
        if core.vault.is_writable and any(key.startswith("item-") for key in erasure.ids):
            items.sweep()

    core.features.register(
        Feature(logs=[Log(ITEMS_LOG, StoredItem)], purge=purge, close=items.close)
    )
