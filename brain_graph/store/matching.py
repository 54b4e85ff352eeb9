"""Orders the selected items by how well they answer a query, through the search index."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cache, partial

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


def best_first(
    index: Index, catalog: ItemCatalog, query: Query, selection: Selection
) -> Iterator[tuple[str, float]]:
    """Each searchable item's id, with a score from 0 to 1. Callers hold the index lock.

    Each pass looks deeper and adds to those before, so pages never overlap. The last takes in
    the whole selection, so weak matches come last and are not left out.
    """
    path = path_of(selection.prefix)
    # Without a filter tantivy skips most of what cannot be among the best.
    scope = Scope(path=None if not path or index.keywords.is_all_under(path) else path)
    rarity = cache(partial(index.keywords.rarity, query.terms, scope))
    seen: set[str] = set()
    size, lowest, is_last = _FIRST_PASS, 1.0, False
    while not is_last:
        if is_last := not catalog.has_more_chunks(selection, max(size, _FEW)):
            ids = catalog.item_ids(selection)
            chunks = catalog.features(ids)
        else:
            ids, chunks = _candidates(index, catalog, query, selection, scope, size, rarity)
        scored = _scored(index, query, rarity(), ids, chunks) if chunks else []
        for item_id, score in scored[: None if is_last else size // 2]:
            if item_id not in seen:
                seen.add(item_id)
                lowest = min(lowest, score)
                yield item_id, lowest
        size *= _DEEPER


def _candidates(
    index: Index,
    catalog: ItemCatalog,
    query: Query,
    selection: Selection,
    scope: Scope,
    size: int,
    meanwhile: Callable[[], object],
) -> tuple[dict[int, str], list[Features]]:
    """Where most of an index's best are not selected, it is asked again among those that are."""
    vectors, vector = index.vectors, query.vector
    every = cache(partial(catalog.item_ids, selection))
    asking = vectors.seeking(vector, size) if vectors and vector is not None else nullcontext(list)
    with asking as closest:
        meanwhile()
        found = index.keywords.search(query.sought, scope, size)
        by_words = catalog.item_ids(selection, found)
        if len(found) == size and len(by_words) < size // 2:
            found = index.keywords.search(query.sought, scope, size, list(every()))
            by_words = {key: every()[key] for key in found}
        if waiting := [chunk.key for chunk in index.keywords.waiting(scope)]:
            by_words |= catalog.item_ids(selection, waiting)
        chunks = catalog.features(by_words)
        by_meaning = catalog.item_ids(selection, closest())
    if vectors and vector is not None and len(by_meaning) < size // 2:
        by_meaning = {key: every()[key] for key in vectors.nearest_among(every(), vector, size)}
    return by_words | by_meaning, chunks + catalog.features(by_meaning.keys() - by_words.keys())


def _scored(
    index: Index,
    query: Query,
    rarity: dict[str, float],
    ids: dict[int, str],
    chunks: list[Features],
) -> list[tuple[str, float]]:
    """An item has the best keyword score and the best cosine among its chunks."""
    pool = Pool(chunks)
    found = match(pool, query, rarity, index.vectors.embedder if index.vectors else None)
    # Measured against the whole query, so that one stray word in common does not outvote meaning.
    words = bm25(found)
    words = pool.best_in_group(words / max(words.max(), 1))
    has_opinion = pool.best_in_group(1.0 * ~np.isnan(found.cosines)) > 0
    sense = pool.best_in_group(np.fmax(found.cosines, 0))
    scores = np.where(has_opinion, _KEYWORD_SHARE * words + (1 - _KEYWORD_SHARE) * sense, words)
    # Of two items with one score, the one that was written first comes first.
    order = np.lexsort((pool.column("position"), -scores)).tolist()
    return list({ids[pool.keys[row]]: float(scores[row]) for row in order}.items())
