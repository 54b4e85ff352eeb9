"""The index of one vault, kept in step with its files and safe to share between processes."""

import logging
import shutil
import sqlite3
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

from brain_graph.errors import BrainError, VaultError
from brain_graph.search.catalog import Catalog
from brain_graph.search.chroma import ChromaIndex
from brain_graph.search.embedder import Embedder, Vector
from brain_graph.search.ingest import Ingester
from brain_graph.search.keyword_index import KeywordIndex
from brain_graph.search.vector_index import PROBE_TEXT, VectorIndex
from brain_graph.vault.names import digest
from brain_graph.vault.paths import Snapshot
from brain_graph.vault.vault import Vault

T = TypeVar("T")
# Called with the name of a stage, the work done and the work in all.
Progress: TypeAlias = Callable[[str, int, int], None]

log = logging.getLogger(__name__)

_FILES_PER_COMMIT = 500
_TEXTS_PER_BATCH = 64
_PUSH_EVERY = 512
# A search embeds this much before it answers. More is left to the background.
_INLINE_TEXTS = 2_000
_INLINE_CHARS = 250_000


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""


class Index:
    def __init__(self, vault: Vault, embedder: Embedder | None, chroma_url: str | None) -> None:
        folder = vault.index_dir
        self.catalog = Catalog(folder)
        self.ingester = Ingester(vault, self.catalog)
        self.keywords = KeywordIndex(folder, self.catalog)
        self._chroma = ChromaIndex(
            folder, self.catalog, chroma_url, f"brain-{digest(str(vault.root))}"
        )
        self.vectors = VectorIndex(self.catalog, self._chroma, embedder) if embedder else None
        self._vault = vault
        self._lock = vault.lock("index")
        self._changes = vault.change_reader()
        self._pending: set[str] = set()
        self._probe: Vector | None = None
        self._embedding = threading.Lock()
        self._background: threading.Thread | None = None
        self._closing = threading.Event()

    def using(self, work: Callable[[], T], *, deferring: str | None = None) -> T:
        """Run `work` under the lock on an index that has every acknowledged write.

        Changes to the file `deferring` wait for a later call. A damaged index is rebuilt.
        """

        def caught_up() -> T:
            self._catch_up(deferring)
            return work()

        self._vault.settle()
        return self._repairing(caught_up)

    def sync(self, snapshot: Snapshot, progress: Progress = no_progress) -> Counter[str]:
        """Index whatever differs from `snapshot`, vectors included, and count the outcomes."""
        outcomes: Counter[str] = Counter()
        paths = self._repairing(lambda: self.ingester.differing(snapshot))
        for start in range(0, len(paths), _FILES_PER_COMMIT):
            batch = paths[start : start + _FILES_PER_COMMIT]
            outcomes += self._repairing(partial(self._ingest, batch))
            progress("Reading files", start + len(batch), len(paths))
        if self.vectors:
            self.vectors.embedder.outage.retry_now()
            self.vectors.outage.retry_now()
            outcomes["embedded"] = self._embed_all(self.vectors, progress)
        return outcomes

    def update(self, deferring: str | None = None) -> None:
        """Take in what was written. A large backlog is embedded while keywords answer."""
        vectors = self.vectors
        is_busy = self._background is not None and self._background.is_alive()
        if not vectors or is_busy or vectors.embedder.outage.is_waiting:
            self.using(lambda: None, deferring=deferring)
            return
        missing = self.using(lambda: self._missing(vectors, _INLINE_TEXTS + 1), deferring=deferring)
        if len(missing) > _INLINE_TEXTS or sum(map(len, missing.values())) > _INLINE_CHARS:
            self._background = threading.Thread(target=self._embed_in_background, daemon=True)
            self._background.start()
        elif missing:
            self._embed_all(vectors, no_progress, deferring)

    def verify_model(self) -> bool:
        """Whether the embedder works. Its first answer is kept, to recognise its vectors by."""
        if self.vectors and self._probe is None:
            self._probe = self.vectors.embedder.query(PROBE_TEXT)
        return self._probe is not None

    def claim_vectors(self, vectors: VectorIndex) -> None:
        """Call before reading or storing vectors: another process may use another model."""
        vectors.claim(self._probe)

    def discard(self) -> None:
        """Delete the index. The next use rebuilds it from the files."""
        with self._lock:
            if self._chroma.url and self.vectors:
                self._chroma.discard()
            self._wipe()

    def close(self) -> None:
        self._closing.set()
        if self._background:
            self._background.join()
        with self._lock:
            self._chroma.close()
            self.keywords.close()
            self.catalog.close()

    def _repairing(self, work: Callable[[], T]) -> T:
        with self._lock:
            if self.catalog.drop_if_replaced():
                self.keywords.close()
                self._changes.rewind()
            try:
                return work()
            except BaseException as error:
                self._changes.rewind()
                if not _is_damage(error):
                    raise
                # Room on the disk does not come from deleting the index and building it again.
                if not _is_disk_full(error):
                    log.warning("Rebuilding the index, which is damaged: %s", error)
                    self._wipe()
            try:
                return work()
            except (sqlite3.Error, OSError, ValueError) as error:
                folder = self._vault.index_dir
                raise VaultError(f"Cannot write the index in {folder}: {error}") from error

    def _catch_up(self, deferring: str | None) -> None:
        written = self._changes.poll()
        if written is None:
            self._pending.update(self.ingester.differing(self._vault.paths.snapshot([])))
        else:
            self._pending.update(filter(self.ingester.source_of, written))
        if due := self._pending - {deferring or ""}:
            self._ingest(sorted(due))
            self._pending -= due
        self.keywords.flush()

    def _ingest(self, paths: Sequence[str]) -> Counter[str]:
        with self.catalog.sql:
            outcomes: Counter[str] = Counter(map(self.ingester.ingest, paths))
        self.keywords.flush()
        return outcomes

    def _missing(self, vectors: VectorIndex, limit: int) -> dict[str, str]:
        self.claim_vectors(vectors)
        if not (missing := vectors.missing(limit)):
            vectors.push()
        return missing

    def _embed_all(
        self, vectors: VectorIndex, progress: Progress, deferring: str | None = None
    ) -> int:
        def locked(work: Callable[[], T]) -> T:
            return self.using(work, deferring=deferring)

        done = 0
        with self._embedding:
            while not self._closing.is_set():
                batch = locked(lambda: self._missing(vectors, _TEXTS_PER_BATCH))
                if not batch:
                    break
                if (made := self._embed(vectors.embedder, batch)) is None:
                    locked(vectors.push)
                    break
                done += len(made)
                left = locked(partial(self._store, vectors, made, done))
                progress("Embedding", done, done + left)
        return done

    def _embed(self, embedder: Embedder, batch: dict[str, str]) -> dict[str, bytes] | None:
        made = dict.fromkeys(batch, b"")
        if readable := {key: text for key, text in batch.items() if embedder.can_read(text)}:
            rows = embedder.documents(list(readable.values())) if self.verify_model() else None
            if rows is None:
                return None
            made.update(zip(readable, (row.tobytes() for row in rows), strict=True))
        return made

    def _store(self, vectors: VectorIndex, made: dict[str, bytes], done: int) -> int:
        self.claim_vectors(vectors)
        vectors.store(made)
        if done % _PUSH_EVERY == 0:
            vectors.push()
        return self.catalog.count("vectors WHERE data IS NULL")

    def _embed_in_background(self) -> None:
        try:
            if self.vectors:
                self._embed_all(self.vectors, no_progress)
        except BrainError as error:
            self._vault.warn(f"Embedding stopped, and goes on at the next search: {error}")

    def _wipe(self) -> None:
        self._chroma.disconnect()
        self.keywords.close()
        self.catalog.delete()
        for name in ("keywords", "vectors"):
            if (folder := self._vault.index_dir / name).exists():
                shutil.rmtree(folder)
        self._changes.rewind()


def _is_damage(error: BaseException) -> bool:
    """tantivy reports a bad file as a plain ValueError, or panics."""
    if isinstance(error, BrainError):
        return False
    is_panic = type(error).__name__ == "PanicException"
    return is_panic or isinstance(error, sqlite3.DatabaseError | OSError | ValueError)


def _is_disk_full(error: BaseException) -> bool:
    return any(words in str(error) for words in ("disk is full", "No space left"))
