"""Orders the selected items by how well they answer a query, through the search index."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from itertools import islice

import numpy as np

from brain_graph.search.indexing.catalog import Features
from brain_graph.search.indexing.index import Index
from brain_graph.search.ranking.pool import Pool
from brain_graph.search.ranking.query import Query
from brain_graph.search.ranking.signals import bm25, match
from brain_graph.search.scope import Scope
from brain_graph.store.catalog import ItemCatalog, Selection, path_of

_KEYWORD_SHARE = 0.4
# A selection of no more chunks than this is scored whole.
_FEW = 64
_FIRST_PASS, _DEEPER = 32, 8
# Comparing so many vectors from the catalog takes as long as asking Chroma.
_COMPARED = 1_000


class Ranking:
    """One query's. Callers hold the index lock."""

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
                scored = self._scored(self._selected, [], self._rarity())
            else:
                scored = self._best(size)[: size // 2]
            for item_id, score in scored:
                if item_id not in seen:
                    seen.add(item_id)
                    lowest = min(lowest, score)
                    yield item_id, lowest
            size *= _DEEPER

    @cached_property
    def _selected(self) -> dict[int, str]:
        """The item of every selected chunk."""
        return self._catalog.item_ids(self._selection)

    def _rarity(self) -> dict[str, float]:
        return self._index.keywords.rarity(self._query.terms, self._scope)

    def _best(self, size: int) -> list[tuple[str, float]]:
        """Where few of Chroma's best are selected, the selected vectors are compared instead."""
        vectors, vector = self._index.vectors, self._query.vector
        if vectors is None or vector is None:
            return self._scored(self._by_words(size), [], self._rarity())
        # Chroma holds every namespace, and is asked for as many more as this one is smaller.
        wanted = math.ceil(size * self._in_all / max(min(self._in_namespace, self._in_all), 1))
        is_worth_asking = self._in_namespace > max(_COMPARED, 4 * wanted)
        with vectors.seeking(vector, wanted) if is_worth_asking else nullcontext(list) as closest:
            rarity, by_words = self._rarity(), self._by_words(size)
            read = self._catalog.features(by_words)
            keys = closest()
        found = self._catalog.item_ids(self._selection, keys)
        by_meaning = {key: found[key] for key in islice(filter(found.get, keys), 2 * size)}
        if len(by_meaning) < size // 2:
            keys = vectors.nearest_among(self._selected, vector, size)
            by_meaning = {key: self._selected[key] for key in keys}
        return self._scored(by_words | by_meaning, read, rarity)

    def _by_words(self, size: int) -> dict[int, str]:
        """Where most of tantivy's best are not selected, it is asked again among those that are."""
        keywords, sought = self._index.keywords, self._query.sought
        best = keywords.search(sought, self._scope, size)
        found = self._catalog.item_ids(self._selection, best)
        if len(best) == size and len(found) < size // 2:
            best = keywords.search(sought, self._scope, size, list(self._selected))
            found = {key: self._selected[key] for key in best}
        waiting = [chunk.key for chunk in keywords.waiting(self._scope)]
        return found | (self._catalog.item_ids(self._selection, waiting) if waiting else {})

    def _scored(
        self, ids: dict[int, str], read: list[Features], rarity: dict[str, float]
    ) -> list[tuple[str, float]]:
        """An item has the best keyword score and the best cosine among its chunks.

        `ids` has the item of each chunk to score, and `read` those that are at hand already.
        """
        if not ids:
            return []
        pool = Pool(read + self._catalog.features(ids.keys() - {chunk[0] for chunk in read}))
        vectors = self._index.vectors
        found = match(pool, self._query, rarity, vectors.embedder if vectors else None)
        # Measured against the whole query, so that one stray word does not outvote meaning.
        words = bm25(found)
        words = pool.best_in_group(words / max(words.max(), 1))
        has_opinion = pool.best_in_group(1.0 * ~np.isnan(found.cosines)) > 0
        sense = pool.best_in_group(np.fmax(found.cosines, 0))
        scores = np.where(has_opinion, _KEYWORD_SHARE * words + (1 - _KEYWORD_SHARE) * sense, words)
        # Of two items with one score, the one that was written first comes first.
        order = np.lexsort((pool.column("position"), -scores)).tolist()
        return list({ids[pool.keys[row]]: float(scores[row]) for row in order}.items())
