"""Search over one vault: the entry point of this package."""

from collections.abc import Sequence
from dataclasses import dataclass

from brain_graph.dates.clock import Clock
from brain_graph.errors import InvalidInputError
from brain_graph.limits import MAX_LIST_ITEMS, check_query
from brain_graph.search import ranking
from brain_graph.search.candidates import Query, clearly_relevant, gather
from brain_graph.search.catalog import StoredChunk
from brain_graph.search.documents import Hit
from brain_graph.search.embedder import Embedder, Vector
from brain_graph.search.hits import best_of_each, to_hits
from brain_graph.search.index import Index
from brain_graph.search.scope import Scope
from brain_graph.search.sources import Source
from brain_graph.settings import Settings
from brain_graph.text.encodings import normalize
from brain_graph.text.terms import terms
from brain_graph.vault.vault import Vault

EVERYTHING = Scope()


@dataclass(frozen=True)
class IndexStatus:
    files: int
    chunks: int
    embedding_model: str | None
    waiting_for_vectors: int
    warnings: list[str]


class SearchEngine:
    def __init__(
        self, vault: Vault, settings: Settings, clock: Clock, embedder: Embedder | None
    ) -> None:
        self.index = Index(vault, embedder, settings.chroma_url)
        self._vault = vault
        self._settings = settings.search
        self._clock = clock
        self._embedder = embedder

    def add_sources(self, *sources: Source) -> None:
        """Make more files searchable. Of two sources that own a file, the earlier reads it."""
        self.index.ingester.add_sources(sources)

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        scope: Scope = EVERYTHING,
        relevant_only: bool = False,
        deferring: str | None = None,
    ) -> list[Hit]:
        """The best hits, or with `relevant_only` just those that clearly bear on the query.

        `deferring` names a file whose latest changes need not be indexed for this search.
        """
        check_query(query)
        if not 1 <= limit <= MAX_LIST_ITEMS:
            raise InvalidInputError(f"limit must be from 1 to {MAX_LIST_ITEMS:,}")
        text = normalize(query)
        asked = Query(text, frozenset(terms(text)), self._embed_query(text))
        self.index.update(deferring)
        return self.index.using(
            lambda: self._rank(asked, scope, limit, relevant_only), deferring=deferring
        )

    def embed(self, texts: Sequence[str]) -> list[Vector | None]:
        """A unit vector for each text; None where there is no model that can read it."""
        embedder = self._embedder
        readable = [text for text in texts if embedder and embedder.can_read(text)]
        rows = embedder.documents(readable) if embedder and readable else None
        vectors = {} if rows is None else dict(zip(readable, rows, strict=True))
        return [vectors.get(text) for text in texts]

    def chunks_of(self, document_id: str) -> list[StoredChunk]:
        """The indexed chunks with this id, those of the newest document first."""
        chunks = self.index.using(lambda: self.index.catalog.chunks_with_id(document_id))
        return [chunk for chunk in chunks if not self._vault.paths.is_hidden(chunk.file)]

    def status(self) -> IndexStatus:
        catalog, vectors = self.index.catalog, self.index.vectors
        outages = (vectors.embedder.outage.reason, vectors.outage.reason) if vectors else ()
        return self.index.using(
            lambda: IndexStatus(
                files=catalog.count("files"),
                chunks=catalog.count("chunks"),
                embedding_model=vectors.embedder.name if vectors else None,
                waiting_for_vectors=vectors.count_missing() if vectors else 0,
                warnings=[*catalog.problems(), *filter(None, outages)],
            )
        )

    def close(self) -> None:
        self.index.close()

    def _embed_query(self, text: str) -> Vector | None:
        if self._embedder and self._embedder.can_read(text) and self.index.verify_model():
            return self._embedder.query(text)
        return None

    def _rank(self, query: Query, scope: Scope, limit: int, relevant_only: bool) -> list[Hit]:
        # A process with other exclusions may share the index.
        is_hidden = self._vault.paths.is_hidden
        candidates = gather(self.index, query, scope, limit)
        candidates = [found for found in candidates if not is_hidden(found.chunk.file)]
        ranking.score(candidates, self._settings, self._clock.now())
        ranked = best_of_each(candidates)
        if relevant_only:
            ranked = clearly_relevant(self.index, query, ranked[: 2 * limit])
        picked = ranking.diversify(ranked, limit, self._settings.mmr_lambda)
        return to_hits(self.index.catalog, picked, scope, limit, self._clock.zone)
