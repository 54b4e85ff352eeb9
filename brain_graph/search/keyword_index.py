"""BM25 over the whole vault, with tantivy fed by our own tokenizer."""

import math
import os
import shutil
from collections.abc import Collection
from pathlib import Path

import tantivy
from tantivy import FieldType, Occur, Query

from brain_graph.search.catalog import Catalog, StoredChunk
from brain_graph.search.scope import Scope, path_prefixes
from brain_graph.text.terms import fold, terms

_BATCH = 20_000
_LABEL_BOOST = 0.5


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_float_field("at", fast=True)
    for name in ("text", "labels"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    for name in ("kind", "path"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    return builder.build()


class KeywordIndex:
    """Callers hold the index lock."""

    def __init__(self, folder: Path, catalog: Catalog) -> None:
        self._folder = folder / "keywords"
        self._catalog = catalog
        self._schema = _schema()
        self._index: tantivy.Index | None = None
        self._token: str | None = None

    def flush(self) -> None:
        """Apply the catalog's queue. Doing so twice is harmless."""
        index = self._open()
        sql = self._catalog.sql
        while keys := [
            k for (k,) in sql.execute("SELECT key FROM keyword_queue LIMIT ?", [_BATCH])
        ]:
            self._catalog.set("keyword_token", os.urandom(8).hex())
            writer = index.writer(heap_size=30_000_000, num_threads=1)
            writer.delete_documents_by_query(Query.term_set_query(self._schema, "key", keys))
            for chunk in self._catalog.chunks(keys):
                writer.add_document(_document(chunk))
            writer.commit()
            writer.wait_merging_threads()
            with sql:
                sql.execute("DELETE FROM keyword_queue WHERE key <= ?", (max(keys),))

    def search(self, wanted: Collection[str], scope: Scope, limit: int) -> dict[int, float]:
        """The BM25 score of the best chunks, by key."""
        clauses = [(Occur.Should, self._term("text", term)) for term in wanted]
        clauses += [
            (Occur.Should, Query.boost_query(self._term("labels", term), _LABEL_BOOST))
            for term in wanted
        ]
        return self._top(Query.boolean_query(clauses), scope, limit)

    def keys_in(self, scope: Scope, limit: int) -> list[int]:
        return list(self._top(Query.all_query(), scope, limit))

    def rarity(self, wanted: Collection[str]) -> dict[str, float]:
        """The inverse document frequency of each term."""
        searcher = self._open().searcher()
        counts = {term: searcher.doc_freq("text", term) for term in wanted}
        total = max(searcher.num_docs, *counts.values(), 1)
        return {term: math.log(1 + (total - n + 0.5) / (n + 0.5)) for term, n in counts.items()}

    def count(self) -> int:
        return self._open().searcher().num_docs

    def close(self) -> None:
        self._index = None

    def _top(self, query: Query, scope: Scope, limit: int) -> dict[int, float]:
        if filters := self._filters(scope):
            query = Query.boolean_query([(Occur.Must, query), *filters])
        searcher = self._open().searcher()
        hits = searcher.search(query, limit, count=False).hits
        keys = searcher.fast_field_values("key", [address for _, address in hits])
        return {int(key): hit[0] for key, hit in zip(keys, hits, strict=True) if key is not None}

    def _filters(self, scope: Scope) -> list[tuple[Occur, Query]]:
        required = []
        if scope.path:
            required.append(self._term("path", fold(scope.path)))
        if scope.kinds:
            required.append(Query.term_set_query(self._schema, "kind", list(scope.kinds)))
        if scope.since or scope.until:
            first = scope.since.timestamp() if scope.since else -math.inf
            last = scope.until.timestamp() if scope.until else math.inf
            required.append(Query.range_query(self._schema, "at", FieldType.Float, first, last))
        return [(Occur.Must, Query.const_score_query(query, 0)) for query in required] + [
            (Occur.MustNot, self._term("kind", kind)) for kind in scope.without_kinds
        ]

    def _term(self, field: str, term: str) -> Query:
        option = "freq" if field in ("text", "labels") else "basic"
        return Query.term_query(self._schema, field, term, index_option=option)

    def _open(self) -> tantivy.Index:
        token = self._catalog.get("keyword_token")
        if token is None or not (self._folder / "meta.json").exists():
            return self._start_over()
        if self._index is None:
            self._index = tantivy.Index(self._schema, str(self._folder))
            self._index.config_reader(reload_policy="manual")
        elif token != self._token:
            self._index.reload()
        self._token = token
        return self._index

    def _start_over(self) -> tantivy.Index:
        if self._folder.exists():
            shutil.rmtree(self._folder)
        self._folder.mkdir(parents=True)
        with self._catalog.sql as sql:
            sql.execute("INSERT OR IGNORE INTO keyword_queue SELECT key FROM chunks")
        tantivy.Index(self._schema, str(self._folder))
        self._catalog.set("keyword_token", os.urandom(8).hex())
        self._index = None
        self.flush()
        return self._open()


def _document(chunk: StoredChunk) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("key", chunk.key)
    document.add_float("at", chunk.at)
    labels = terms(chunk.labels)
    document.add_text(
        "text", " ".join(labels + terms(f"{chunk.people} {chunk.text}") + terms(chunk.speaker))
    )
    document.add_text("labels", " ".join(labels))
    document.add_text("kind", chunk.kind)
    for prefix in path_prefixes(chunk.path):
        document.add_text("path", prefix)
    return document
