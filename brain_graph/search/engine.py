"""Search over one vault: the entry point of this package."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from heapq import merge
from itertools import groupby
from typing import TypeVar

from brain_graph.errors import InvalidInputError, NotFoundError, UnreadableFileError, VaultError
from brain_graph.language.dates.clock import Clock
from brain_graph.language.encodings import normalize
from brain_graph.limits import MAX_LIST_ITEMS, check_query
from brain_graph.search.documents import Hit, Source
from brain_graph.search.embedding.embedder import Embedder, Vector
from brain_graph.search.embedding.languages import suggest_multilingual
from brain_graph.search.indexing.catalog import Catalog, StoredChunk
from brain_graph.search.indexing.chroma import server_of
from brain_graph.search.indexing.index import Index
from brain_graph.search.indexing.ingest import Ingester
from brain_graph.search.indexing.spare import spare_index
from brain_graph.search.ranking.candidates import DEPTHS, Depth, rank
from brain_graph.search.ranking.hits import RERANKED, HitList, Reranker, best_of_each, rerank
from brain_graph.search.ranking.ordering import changes_first, diversify
from brain_graph.search.ranking.query import Query, read_query
from brain_graph.search.ranking.relevance import clearly_relevant
from brain_graph.search.scope import Scope
from brain_graph.settings import Settings
from brain_graph.vault import layout
from brain_graph.vault.akashic.messages import is_unique, with_thread
from brain_graph.vault.cache.shortage import is_out_of_room
from brain_graph.vault.paths import file_and_page, is_paged
from brain_graph.vault.vault import Vault

T = TypeVar("T")

EVERYTHING = Scope()
# How long after new PDF and Word files are seen a search waits for them, and how long opening one
# or asking for the status does. What is recalled for a prompt never waits.
_SEARCH_WAITS_SECONDS, _OPENING_WAITS_SECONDS = 3, 15
_QUOTED_FROM = 100


@dataclass(frozen=True)
class IndexStatus:
    files: int
    chunks: int
    embedding_model: str | None
    waiting_for_vectors: int
    warnings: list[str]


class SearchEngine:
    def __init__(
        self,
        vault: Vault,
        settings: Settings,
        clock: Clock,
        embedder: Embedder | None,
        reranker: Reranker | None = None,
    ) -> None:
        self.index = Index(
            vault, Ingester(vault, clock, Catalog(vault.index_dir)), embedder, server_of(settings)
        )
        self._vault = vault
        self._settings = settings.search
        self._clock = clock
        self._embedder = embedder
        self._reranker = reranker
        self._sources: list[Source] = []
        self._spare: Index | None = None
        # Given a note's path and text from it, adds what has changed without the note changing.
        self.mark_note: Callable[[str, str], str] = lambda path, text: text
        # Given a query and the messages that match, gives the profile's quotes of them as facts.
        self.quotes_in: Callable[[str, list[Hit]], list[Hit]] = lambda query, said: []
        # Gives the test for what has expired, while there is any.
        self.hiding: Callable[[], Callable[[StoredChunk], bool] | None] = lambda: None

    def add_sources(self, *sources: Source) -> None:
        """Make more files searchable. Of two sources that own a file, the earlier reads it."""
        self.index.ingester.add_sources(sources)
        self._sources += sources

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        scope: Scope = EVERYTHING,
        relevant_only: bool = False,
        explain: bool = False,
        deferring: str | None = None,
    ) -> list[Hit]:
        """The best hits, or with `relevant_only` just those that clearly bear on the query.

        Without that, a larger `limit` gives the same hits and then more.
        `deferring` names a file whose latest changes need not be indexed for this search.
        """
        check_query(query)
        if not 1 <= limit <= MAX_LIST_ITEMS:
            raise InvalidInputError(f"limit must be from 1 to {MAX_LIST_ITEMS:,}")
        text, scope = normalize(query), replace(scope, hides=self.hiding())
        wanted = max(limit, RERANKED) if self._reranker else limit
        find = partial(self._find, text, scope, wanted, relevant_only, explain, deferring)
        generation, paged_steps = self.index.generation, self.index.paged_steps
        hits = self._with_index(find)
        may_wait = not relevant_only and "note" in (scope.kinds or ["note"])
        if may_wait and self.index.wait_for_paged(_SEARCH_WAITS_SECONDS, since=paged_steps):
            hits = self._with_index(find)
        if self.index.generation != generation:
            # The index was rebuilt under this search, and had no vectors yet.
            hits = self._with_index(find)
        if self._reranker and hits:
            hits = rerank(self._reranker, text, hits, self._vault.warn)
        if "fact" in scope.kinds and "message" not in scope.kinds and not relevant_only:
            # A quote is indexed only as its message.
            among = replace(scope, kinds=("message",))
            said = self.search(query, limit=_QUOTED_FROM, scope=among, explain=explain)
            hits = list(merge(hits, self.quotes_in(text, said), key=lambda hit: -hit.score))
        return [self._as_shown(hit) if hit.kind == "note" else hit for hit in hits[:limit]]

    def paged_text(self, path: str, page: int | None) -> str:
        """The text of a PDF or Word file with a line before each page, or of one page."""
        self.index.using(lambda: None)
        self.index.wait_for_paged(_OPENING_WAITS_SECONDS)
        catalog = self.index.catalog
        state, chunks = self.index.using(
            lambda: (catalog.file_state(path), catalog.select("file = ? ORDER BY position", path))
        )
        if path in self.index.ingester.paged.waiting:
            raise UnreadableFileError(f"{path}: is still being read; try again in a moment")
        if not chunks:
            unwatched = f"{path}: is not read: it is a conflict copy, or not in watch.patterns"
            raise UnreadableFileError(state.problems[0] if state and state.problems else unwatched)
        pages = [
            (f"[Page {number}]\n" if number else "") + "\n".join(chunk.text for chunk in parts)
            for number, parts in groupby(chunks, lambda chunk: file_and_page(chunk.id)[1])
            if page is None or number in (page, None)
        ]
        if not pages:
            raise NotFoundError(f"{path} has no text on page {page}")
        return "\n\n".join(pages)

    def embed(self, texts: Sequence[str]) -> list[Vector | None]:
        """A unit vector for each text; None where there is no model that can read it."""
        embedder = self._embedder
        readable = [text for text in texts if embedder and embedder.can_read(text)]
        rows = embedder.documents(readable) if embedder and readable else None
        vectors = {} if rows is None else dict(zip(readable, rows, strict=True))
        return [vectors.get(text) for text in texts]

    def chunks_of(self, document_id: str) -> list[StoredChunk]:
        """The indexed chunks with this id, those of the newest document first."""
        chunks = self._chunks_with_id(document_id)
        return [chunk for chunk in chunks if not self._vault.is_hidden(chunk.file)]

    def id_to_show(
        self,
        message_id: str,
        path: str,
        *,
        also_used: Container[str] = (),
        deferring: str | None = None,
    ) -> str:
        """An id that opens this very message: with its thread, if another may have the same.

        `path` is the log of its thread, and `also_used` are ids that are not indexed yet.
        """
        if is_unique(message_id) or not layout.is_under(path, layout.CONVERSATIONS):
            return message_id
        is_shared = (
            # Any thread that counts its messages will come to this number.
            message_id.isdigit()
            or message_id in also_used
            or any(chunk.file != path for chunk in self._chunks_with_id(message_id, deferring))
        )
        return with_thread(message_id, path) if is_shared else message_id

    def status(self) -> IndexStatus:
        catalog, vectors = self.index.catalog, self.index.vectors
        self.index.using(lambda: None)
        self.index.wait_for_paged(_OPENING_WAITS_SECONDS)
        faults = vectors.faults if vectors else []
        return self.index.using(
            lambda: IndexStatus(
                files=catalog.count("files"),
                chunks=catalog.count("chunks"),
                embedding_model=vectors.embedder.name if vectors else None,
                waiting_for_vectors=vectors.count_missing() if vectors else 0,
                warnings=[*catalog.problems(), *faults, *filter(None, [self.index.notice])],
            )
        )

    def advice(self, texts: Iterable[str] | None = None) -> str | None:
        """Suggest a multilingual model if the texts call for one; by default, indexed ones."""
        if not (self._embedder and self._embedder.english_only):
            return None
        return suggest_multilingual(
            self.index.using(self.index.catalog.sample) if texts is None else texts
        )

    def close(self) -> None:
        self.index.close()
        if self._spare:
            self._spare.close()

    def _chunks_with_id(self, key: str, deferring: str | None = None) -> list[StoredChunk]:
        def read(index: Index) -> list[StoredChunk]:
            return index.reading(lambda: index.catalog.chunks_with_id(key), deferring=deferring)

        return self._with_index(read)

    def _as_shown(self, note: Hit) -> Hit:
        if is_paged(note.path):
            return replace(note, page=file_and_page(note.id)[1])
        return replace(note, text=self.mark_note(note.path, note.text))

    def _with_index(self, work: Callable[[Index], T]) -> T:
        """Run `work` on the index, or while the disk is full on a spare one in memory."""
        try:
            result = work(self.index)
        except VaultError as error:
            if not is_out_of_room(error):
                raise
            self._vault.warn(f"Searching by keywords alone. {error}")
            spare = self._spare or spare_index(self._vault, self._clock, self._sources)
            self._spare = spare
            return work(spare)
        self._spare = None
        return result

    def _find(
        self,
        text: str,
        scope: Scope,
        limit: int,
        relevant_only: bool,
        explain: bool,
        deferring: str | None,
        index: Index,
    ) -> list[Hit]:
        embedder = self._embedder if index.vectors else None
        can_embed = embedder and embedder.can_read(text) and embedder.verify()

        def embed(query: Query) -> None:
            query.vector = embedder.query(query.subject) if embedder else None

        return index.searching(
            lambda: read_query(text, index.keywords, index.catalog, self._clock),
            lambda query: self._rank(index, query, scope, limit, relevant_only, explain),
            embed=embed if can_embed else None,
            deferring=deferring,
        )

    def _rank(
        self,
        index: Index,
        query: Query,
        scope: Scope,
        limit: int,
        relevant_only: bool,
        explain: bool,
    ) -> list[Hit]:
        now = self._clock.now()
        found = HitList(index.catalog, scope, self._clock.zone)
        for depth in [Depth.for_limit(limit)] if relevant_only else DEPTHS:
            if (ranked := rank(index, query, scope, depth, self._settings, now)) is None:
                break
            if relevant_only:
                wanted = clearly_relevant(ranked, query, index.keywords.count())
            else:
                wanted = ranked.matching(query)
            rows = ranked.best_first(wanted)
            candidates = (
                candidate
                for candidate in ranked.candidates(rows, index.catalog, explain)
                # A process with other exclusions may share the index.
                if scope.admits(candidate.chunk) and not self._vault.is_hidden(candidate.chunk.file)
            )
            picked = diversify(best_of_each(candidates, found.hits), self._settings.mmr_lambda)
            if not found.hits:
                unrelated = self._embedder.unrelated_cosine if self._embedder else 0.0
                picked = changes_first(picked, query, unrelated)
            found.fill(picked, min(limit, depth.hits))
            if len(found.hits) >= limit or len(rows) < depth.hits:
                break
        return list(found.hits.values())[:limit]
