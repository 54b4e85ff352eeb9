"""An index in memory, by keywords alone, that answers while the disk has no room for ours."""

import sqlite3

import tantivy

from brain_graph.language.dates.clock import Clock
from brain_graph.search.documents import Source
from brain_graph.search.indexing.catalog import Catalog
from brain_graph.search.indexing.index import Index
from brain_graph.search.indexing.ingest import Ingester
from brain_graph.search.indexing.keyword_index import KeywordIndex
from brain_graph.search.indexing.stemming import LANGUAGES, language_mark
from brain_graph.vault.vault import Vault


def spare_index(vault: Vault, clock: Clock, sources: list[Source]) -> Index:
    """It is filled from the vault at its first use."""
    # Nothing is written there. It keeps a repair away from the real index's files.
    folder = vault.index_dir / "spare"
    ingester = Ingester(vault, clock, _Catalog(folder))
    ingester.add_sources(sources)
    index = Index(vault, ingester, None, None, "spare")
    index.keywords = _Keywords(folder, ingester.catalog)
    return index


class _Catalog(Catalog):
    @property
    def sql(self) -> sqlite3.Connection:
        return self._connection or self.open_in_memory()

    def is_replaced(self) -> bool:
        return False


class _Keywords(KeywordIndex):
    def _open(self, checked: bool = False) -> tantivy.Index:
        if self._index is None:
            self._index = tantivy.Index(self._schema)
            with self._catalog.sql as sql:
                sql.execute("INSERT OR IGNORE INTO keyword_queue SELECT key FROM chunks")
        self._index.reload()
        self.languages = [name for name in LANGUAGES if self.holds(language_mark(name))]
        return self._index
