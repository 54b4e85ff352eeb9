"""Finds chunks by their terms, with tantivy fed the hashed terms that the catalog holds."""

import json
import math
import operator
import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import tantivy
from tantivy import FieldType, Occur, Query

from brain_graph.language.terms import fold
from brain_graph.search.documents import DERIVED_KINDS
from brain_graph.search.indexing.catalog import Catalog, StoredChunk
from brain_graph.search.indexing.names import alias_keys, ways_to_call
from brain_graph.search.indexing.stemming import LANGUAGES, language_mark
from brain_graph.search.indexing.traits import TOLD_AFTERWARDS_SECONDS, hashed
from brain_graph.search.scope import Scope, path_prefixes

_BATCH = 20_000
# A commit costs several searches. In a large index a few new chunks wait in the catalog instead.
_WAITING, _LARGE = 24, 1_000
_EVERYTHING = Scope()
_LANGUAGE_MARKS = frozenset(hashed(map(language_mark, LANGUAGES)).tolist())
_SEGMENT = re.compile(r"[0-9a-f]{32}\.")
_MAX_NAMESAKES = 8
_MAX_PERIOD_DAYS = 100


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_float_field("at", fast=True)
    builder.add_text_field("text", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("derived", tokenizer_name="whitespace", index_option="basic")
    for name in ("kind", "path", "person", "alias", "day"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    return builder.build()


class KeywordIndex:
    """Callers hold the index lock, and call `refresh` after taking it."""

    def __init__(self, folder: Path, catalog: Catalog) -> None:
        self._folder = folder / "keywords"
        self._catalog = catalog
        self._schema = _schema()
        self._index: tantivy.Index | None = None
        self._token: str | None = None
        self._sizes: dict[str, int] = {}
        self._waiting: list[StoredChunk] = []
        # The chunks that were deleted, and that `search` still finds.
        self.deleted: set[int] = set()
        # The catalog's stamp at the last `refresh`.
        self._as_of: object = None
        # Those with a stemmer of their own that some chunk is in.
        self.languages: list[str] = []

    @property
    def is_open(self) -> bool:
        return self._as_of is not None

    def is_current(self) -> bool:
        """Whether nothing was written to the catalog since the last `refresh`."""
        return self._as_of == self._catalog.stamp()

    def is_whole(self) -> bool:
        """Whether no file was cut. Reading a mapped one past its end would kill the process."""
        try:
            return all(os.stat(path).st_size == size for path, size in self._sizes.items())  # noqa: PTH116
        except FileNotFoundError:
            return False

    def refresh(self, *, fully: bool = False, checked: bool = False) -> None:
        """See what other processes wrote, and apply the catalog's queue; twice is harmless.

        `checked` says that the files were found whole a moment ago.
        """
        sql = self._catalog.sql
        if self.is_current() and not fully and (checked or self.is_whole()):
            return
        index, known = self._open(checked), {chunk.key: chunk for chunk in self._waiting}
        self._waiting, self.deleted, self._as_of = [], set(), None
        queued = "SELECT key, key IN (SELECT key FROM chunks) FROM keyword_queue LIMIT ?"
        while exists := dict(sql.execute(queued, [_BATCH])):
            if not fully and len(exists) <= _WAITING and self.count() >= _LARGE:
                new = self._catalog.chunks(exists.keys() - known.keys())
                if all(map(self._can_wait, new)):
                    kept = (chunk for key, chunk in known.items() if exists.get(key))
                    self._waiting = sorted([*kept, *new], key=lambda chunk: chunk.numbers)
                    self.deleted = {key for key in exists if not exists[key]}
                    break
            keys = list(exists)
            index = self._open() if checked else index
            self._catalog.set("keyword_token", os.urandom(8).hex())
            writer = index.writer(heap_size=30_000_000, num_threads=1)
            writer.delete_documents_by_query(Query.term_set_query(self._schema, "key", keys))
            for chunk in self._catalog.chunks(keys):
                writer.add_document(_document(chunk))
            writer.commit()
            writer.wait_merging_threads()
            with sql:
                sql.execute("DELETE FROM keyword_queue WHERE key <= ?", (max(keys),))
            self._open()
        self._as_of = self._catalog.stamp()

    def waiting(self, scope: Scope) -> list[StoredChunk]:
        """The new chunks that `search` does not find yet, which a caller must look at itself."""
        return list(filter(scope.admits, self._waiting))

    def purge(self) -> None:
        """Write anew the segments that hold a deleted chunk, whose terms stay until then."""
        self.refresh(fully=True)
        if any(segment["deletes"] for segment in self._segments()):
            with self._catalog.sql as sql:
                keys = self._keys_beside_deleted()
                sql.executemany("INSERT OR IGNORE INTO keyword_queue VALUES (?)", zip(keys))
            self.refresh(fully=True)
        # tantivy keeps the files that a reader had open.
        self.close()
        in_use = {segment["segment_id"].replace("-", "") for segment in self._segments()}
        for file in self._folder.iterdir():
            if _SEGMENT.match(file.name) and file.name.partition(".")[0] not in in_use:
                file.unlink()
        if any(segment["deletes"] for segment in self._segments()):
            self.discard()
        self.refresh()

    def search(
        self, terms: Mapping[str, float], scope: Scope, limit: int, among: list[int] | None = None
    ) -> list[int]:
        """The keys of the best chunks by BM25, with a weight for each term."""
        query = Query.boolean_query(self._any_of(terms))
        if among is not None:
            allowed = Query.const_score_query(Query.term_set_query(self._schema, "key", among), 0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, allowed)])
        return self._top(query, scope, limit)

    def search_period(
        self,
        terms: Mapping[str, float],
        days: range,
        times: tuple[float, float],
        scope: Scope,
        limit: int,
    ) -> list[int]:
        """The best of the chunks from a period or just after it, or that speak of its days."""
        written = self._between(times[0], times[1] + TOLD_AFTERWARDS_SECONDS)
        spoken_of = self._among("day", map(str, days[:_MAX_PERIOD_DAYS]))
        either = Query.boolean_query([(Occur.Should, written), (Occur.Should, spoken_of)])
        clauses = [(Occur.Must, Query.const_score_query(either, 0)), *self._any_of(terms)]
        return self._top(Query.boolean_query(clauses), scope, limit)

    def keys_in(self, scope: Scope, limit: int) -> list[int]:
        return self._top(Query.all_query(), scope, limit) + [c.key for c in self.waiting(scope)]

    def known_people(self, keys: Iterable[str]) -> set[str]:
        """Those of `keys` that name a speaker or a participant."""
        searcher = self._searcher()
        return {key for key in keys if searcher.doc_freq("person", key)}

    def going_by(self, keys: Collection[str]) -> list[int]:
        """The people and notes that have aliases, and one of `keys` among their names."""
        searcher = self._searcher()
        known = [key for key in keys if searcher.doc_freq("alias", key)]
        return self._top(self._among("alias", known), _EVERYTHING, _MAX_NAMESAKES) if known else []

    def rarity(self, terms: Collection[str], scope: Scope = _EVERYTHING) -> dict[str, float]:
        """The inverse document frequency of each term, among the chunks in `scope`.

        A word is no commoner for being repeated in the summaries of its day, week and month.
        """
        searcher, filters = self._searcher(), self._filters(scope)

        def count(*clauses: Query) -> int:
            query = Query.boolean_query([*((Occur.Must, each) for each in clauses), *filters])
            return int(searcher.search(query, 1).count)  # type: ignore[attr-defined]

        if filters:
            total, counts = count(), [count(self._term(term)) for term in terms]
        else:
            total = searcher.num_docs - sum(searcher.doc_freq("kind", k) for k in DERIVED_KINDS)
            counts = [
                searcher.doc_freq("text", term) - searcher.doc_freq("derived", term)
                for term in map(_spelled, terms)
            ]
        sources = (chunk for chunk in self.waiting(scope) if chunk.kind not in DERIVED_KINDS)
        if waiting := [chunk.terms.hex(" ", 4) for chunk in sources]:
            more = (sum(_spelled(term) in held for held in waiting) for term in terms)
            counts = list(map(operator.add, counts, more))
        total = max(total + len(waiting), *counts, 1)
        rarities = (math.log(1 + (total - n + 0.5) / (n + 0.5)) for n in counts)
        return dict(zip(terms, rarities, strict=True))

    def count_under(self, path: str) -> int:
        """Roughly: deleted chunks count until their segment is merged, and waiting ones do not."""
        return self._searcher().doc_freq("path", path) if path else self.count()

    def holds(self, term: str) -> bool:
        return self._searcher().doc_freq("text", _spelled(term)) > 0

    def count(self) -> int:
        return self._searcher().num_docs

    def fault(self) -> str | None:
        """What is wrong with the index. A damaged file raises an error instead."""
        if self._catalog.get("keyword_token") is None:
            return None
        held = tantivy.Index.open(str(self._folder)).searcher().num_docs
        expected = self._catalog.count("chunks")
        is_right = held == expected or self._catalog.count("keyword_queue")
        return None if is_right else f"it holds {held:,} of {expected:,} chunks"

    def discard(self) -> None:
        """The next `refresh` fills the index again from the catalog."""
        self.close()
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def close(self) -> None:
        self._index, self._waiting, self._as_of = None, [], None

    def _can_wait(self, chunk: StoredChunk) -> bool:
        """Not if it changes how a query is read: a new name, an alias, another language."""
        names = {key for name in chunk.people.splitlines() for key in ways_to_call(name)}
        is_english = _LANGUAGE_MARKS.isdisjoint(chunk.term_set())
        return is_english and not chunk.aliases and self.known_people(names) == names

    def _segments(self) -> list[dict[str, Any]]:
        return list(json.loads((self._folder / "meta.json").read_bytes())["segments"])

    def _keys_beside_deleted(self) -> list[int]:
        """A searcher numbers the segments as `meta.json` lists them."""
        searcher = self._searcher()
        addresses = [
            tantivy.DocAddress(place, row)
            for place, segment in enumerate(self._segments())
            if segment["deletes"]
            for row in range(segment["max_doc"])
        ]
        return [int(key) for key in searcher.fast_field_values("key", addresses) if key is not None]

    def _top(self, query: Query, scope: Scope, limit: int) -> list[int]:
        if filters := self._filters(scope):
            query = Query.boolean_query([(Occur.Must, query), *filters])
        searcher = self._searcher()
        hits = searcher.search(query, limit, count=False).hits
        keys = searcher.fast_field_values("key", [address for _, address in hits])
        return [int(key) for key in keys if key is not None]

    def _filters(self, scope: Scope) -> list[tuple[Occur, Query]]:
        required = []
        if scope.path:
            required.append(self._among("path", [fold(scope.path)]))
        if scope.kinds:
            required.append(self._among("kind", scope.kinds))
        if scope.since or scope.until:
            first = scope.since.timestamp() if scope.since else -math.inf
            required.append(
                self._between(first, scope.until.timestamp() if scope.until else math.inf)
            )
        filters = [(Occur.Must, Query.const_score_query(query, 0)) for query in required]
        if scope.without_kinds:
            filters.append((Occur.MustNot, self._among("kind", scope.without_kinds)))
        return filters

    def _any_of(self, terms: Mapping[str, float]) -> list[tuple[Occur, Query]]:
        return [
            (
                Occur.Should,
                self._term(term) if weight == 1 else Query.boost_query(self._term(term), weight),
            )
            for term, weight in terms.items()
        ]

    def _term(self, term: str) -> Query:
        return Query.term_query(self._schema, "text", _spelled(term), "freq")

    def _among(self, field: str, values: Iterable[str]) -> Query:
        return Query.term_set_query(self._schema, field, list(values))

    def _between(self, first: float, last: float) -> Query:
        return Query.range_query(self._schema, "at", FieldType.Float, first, last)

    def _searcher(self) -> tantivy.Searcher:
        return (self._index or self._open()).searcher()

    def _open(self, checked: bool = False) -> tantivy.Index:
        token = self._catalog.get("keyword_token")
        if self._index is not None and token == self._token and (checked or self.is_whole()):
            return self._index
        if token is None or not (self._folder / "meta.json").exists():
            return self._start_over()
        # Never `reload`, which would go on reading through its map of a file that was cut.
        self._index = None
        index = tantivy.Index(self._schema, str(self._folder))
        index.config_reader(reload_policy="manual")
        with os.scandir(self._folder) as files:
            self._sizes = {f.path: f.stat().st_size for f in files if not f.name.startswith(".")}
        self._index, self._token = index, token
        self.languages = [name for name in LANGUAGES if self.holds(language_mark(name))]
        return index

    def _start_over(self) -> tantivy.Index:
        self.discard()
        self._folder.mkdir(parents=True)
        with self._catalog.sql as sql:
            sql.execute("INSERT OR IGNORE INTO keyword_queue SELECT key FROM chunks")
        tantivy.Index(self._schema, str(self._folder))
        self._catalog.set("keyword_token", os.urandom(8).hex())
        return self._open()


@lru_cache(maxsize=10_000)
def _spelled(term: str) -> str:
    return hashed([term]).tobytes().hex()


def _document(chunk: StoredChunk) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("key", chunk.key)
    document.add_float("at", chunk.at)
    # Labels count twice.
    document.add_text("text", (chunk.terms[: 4 * chunk.label_terms] + chunk.terms).hex(" ", 4))
    if chunk.kind in DERIVED_KINDS:
        document.add_text("derived", chunk.terms.hex(" ", 4))
    aliases = chunk.aliases.splitlines()
    values = {
        "kind": [chunk.kind],
        "path": path_prefixes(chunk.path),
        "person": [key for name in chunk.people.splitlines() for key in ways_to_call(name)],
        "alias": [key for alias in aliases for key in alias_keys(alias, chunk.kind)],
        "day": chunk.days.split(),
    }
    for field, texts in values.items():
        for text in texts:
            document.add_text(field, text)
    return document
