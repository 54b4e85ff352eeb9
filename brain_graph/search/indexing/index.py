"""The index of one vault, kept in step with its files and safe to share between processes."""

import logging
import math
import shutil
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from brain_graph.errors import BrainError, VaultError
from brain_graph.limits import require_id
from brain_graph.search.embedding.embedder import FINGERPRINT, Embedder
from brain_graph.search.indexing.backlog import Backlog, IndexJob, Progress, no_progress
from brain_graph.search.indexing.chroma import ChromaIndex, Server
from brain_graph.search.indexing.ingest import Ingester
from brain_graph.search.indexing.keyword_index import KeywordIndex
from brain_graph.search.indexing.vector_index import REBUILT_AT_ONCE, VectorIndex
from brain_graph.vault.cache.shortage import raise_if_short
from brain_graph.vault.names import digest
from brain_graph.vault.storage.protocol import Snapshot
from brain_graph.vault.vault import Vault

__all__ = ["Index", "Progress", "no_progress"]

T = TypeVar("T")
Q = TypeVar("Q")

log = logging.getLogger(__name__)

_FILES_PER_COMMIT = 500
_STILL_READING = "Older notes are still being indexed, and cannot be found yet."
_STILL_READING_PAGED = "Some PDF or Word files are still being read, and cannot be found yet."
# Between steps the lock is left free, and for longer when a turn has asked for it.
_PAUSE_SECONDS, _PAUSE_FOR_A_TURN = 0.01, 0.3
# Several in a row then share one rebuild of Chroma.
_PAUSE_FOR_MORE_FORGETS = 2


class Index:
    def __init__(
        self,
        vault: Vault,
        ingester: Ingester,
        embedder: Embedder | None,
        server: Server | None,
        name: str = "",
    ) -> None:
        """`name` tells the store's index from that of the memory."""
        self.ingester, self.catalog = ingester, ingester.catalog
        folder = self._folder = self.catalog.path.parent
        self.keywords = KeywordIndex(folder, self.catalog)
        collection = f"brain-{digest(vault.location)}" + (name and f"-{name}")
        self._chroma = ChromaIndex(folder, self.catalog, server, collection)
        # The other indexes of the vault, which are purged, checked and discarded with this one.
        self.others: list[Index] = []
        self._background = IndexJob(vault, f"indexing {name}")
        self._rebuilding = IndexJob(vault, f"rebuilding {name}")
        self._paged, self._reading_paged = ingester.paged, IndexJob(vault, f"paged files {name}")
        self._paged_since, self.paged_steps = -math.inf, 0
        if embedder:
            ingester.model_tokens = embedder.max_tokens
            embedder.shared = vault.storage.vectors
        self.vectors = VectorIndex(self.catalog, self._chroma, embedder) if embedder else None
        self._backlog = self.vectors and Backlog(
            self.vectors, self._background, self._rebuilding, self._rebuild_chroma
        )
        # Goes up whenever the catalog is lost, and the vectors with it.
        self.generation = 0
        self._vault = vault
        self._lock = vault.lock(name or "index")
        self._lock.close_before_fork(self._disconnect)
        self._was_asked_for = False

    @property
    def notice(self) -> str | None:
        """What to tell whoever searches while notes are still being read."""
        if self.ingester.unread:
            return _STILL_READING
        return _STILL_READING_PAGED if self._paged.waiting else None

    def using(self, work: Callable[[], T], *, deferring: str | None = None) -> T:
        """Run `work` under the lock on an index that has every acknowledged write.

        Changes to the file `deferring` wait for a later call. A damaged index is rebuilt.
        """

        def caught_up() -> T:
            self._catch_up(deferring)
            return work()

        self._vault.settle()
        self._was_asked_for = not self._background.is_this_thread
        result = self._repairing(caught_up)
        if self.ingester.unread and not self._background.is_busy:
            self._vault.warn(f"{self.notice} `brain sync` waits for them.")
            self._background.start(self._read_on)
        if self._paged.waiting and not self._reading_paged.is_busy:
            self._paged_since = time.monotonic()
            self._reading_paged.start(self._read_paged)
        return result

    def reading(self, work: Callable[[], T], *, deferring: str | None = None) -> T:
        """`using`, for work that only reads. If nothing has changed it waits for no process."""
        self._vault.settle()
        done = self._unlocked(work, lambda: self._is_current(deferring))
        return done[0] if done else self.using(work, deferring=deferring)

    def wait_for_paged(self, seconds: float, since: int = 0) -> bool:
        """Wait for new PDF and Word files and their vectors, until so long after they were seen.

        True if more has been read than when `paged_steps` was `since`.
        """
        while (self._reading_paged.is_busy or self._background.is_busy) and (
            time.monotonic() < self._paged_since + seconds
        ):
            time.sleep(_PAUSE_SECONDS)
        return self.paged_steps != since

    def sync(self, snapshot: Snapshot, progress: Progress = no_progress) -> Counter[str]:
        """Index whatever differs from `snapshot`, vectors included, and count the outcomes."""
        outcomes: Counter[str] = Counter()
        self._reading_paged.stop()
        if self.vectors and self.vectors.embedder.max_tokens() is None:
            # The model's files say how long a chunk may be.
            self.vectors.embedder.verify()
        paths = self._repairing(lambda: self.ingester.differing(snapshot))
        paths += self._repairing(lambda: list(self.ingester.unread.keys() - set(paths)))
        for start in range(0, len(paths), _FILES_PER_COMMIT):
            batch = paths[start : start + _FILES_PER_COMMIT]
            outcomes += self._repairing(partial(self._ingest, batch))
            progress("Reading files", start + len(batch), len(paths))
        total = len(self._paged.waiting)
        while self._paged.waiting:
            self._paged.read_next(self._repairing, self.keywords.refresh)
            progress("Reading PDF and Word files", total - len(self._paged.waiting), total)
        self._repairing(partial(self.keywords.refresh, fully=True))
        if (vectors := self.vectors) and self._backlog:
            vectors.embedder.outage.retry_now()
            vectors.outage.retry_now()
            vectors.check_server()
            vectors.embedder.verify_if_unnamed()
            outcomes["embedded"] = self._backlog.embed_all(self.using, progress)
            self.using(vectors.push)
        return outcomes

    def embed(self) -> None:
        """Take in what was written, and wait for its vectors."""
        if self._backlog:
            self._backlog.embed_all(self.using, no_progress)

    def update(self) -> None:
        """Take in what was written. A large backlog is embedded while keywords answer."""
        self.searching(lambda: None, lambda _: None)

    def searching(
        self,
        read: Callable[[], Q],
        rank: Callable[[Q], T],
        *,
        embed: Callable[[Q], None] | None = None,
        deferring: str | None = None,
    ) -> T:
        """`read` a query and `rank` for it, on an index that has every acknowledged write.

        In between, the lock is left free to `embed` the query and the new chunks, unless those are
        too many to wait for. While nothing changes, a search waits for no other process.
        """
        backlog, vectors = self._backlog, self.vectors

        def is_quiet() -> bool:
            return self.keywords.is_current() and (not vectors or vectors.is_quiet())

        def begin(due: dict[str, str]) -> tuple[Q, dict[str, str], list[T]]:
            query = read()
            return query, due, [] if due or embed else [rank(query)]

        def begin_locked() -> tuple[Q, dict[str, str], list[T]]:
            with self._own_vectors():
                return begin(backlog.due() if backlog and not self.ingester.unread else {})

        def finish_locked() -> T:
            if self.ingester.is_lost:
                # The index has been discarded meanwhile.
                self._catch_up(deferring)
            if backlog and made:
                backlog.store(made)
            self.keywords.refresh(checked=True)
            with self._own_vectors():
                return rank(query)

        if vectors:
            vectors.check_server()
        self._vault.settle()
        begun = self._unlocked(
            lambda: begin({}), lambda: self._is_current(deferring) and is_quiet()
        )
        query, due, done = begun[0] if begun else self.using(begin_locked, deferring=deferring)
        if done:
            return done[0]
        made = backlog.take_on(due, partial(self.using, deferring=deferring)) if backlog else {}
        if embed:
            embed(query)
        done = [] if made else self._unlocked(partial(rank, query), is_quiet)
        return done[0] if done else self._repairing(finish_locked)

    def discard(self) -> None:
        """Delete the index. The next use rebuilds it from the files."""
        for other in self._others_on_disk():
            other.discard()
        with self._lock:
            self._discard_chroma()
            self._wipe()

    def purge(self) -> None:
        """Leave no byte of deleted chunks in any file of the index. Nothing is embedded again."""
        indexes = [self, *self._others_on_disk()]
        for index in indexes:
            index.using(index._purge)
        if shared := self._vault.storage.vectors:
            in_use = (key for index in indexes for key in index.using(index.catalog.vector_keys))
            shared.keep_only([FINGERPRINT, *in_use])

    def drift(self) -> list[str]:
        """A line for each part of the index that is damaged or out of step. Nothing is repaired."""
        others = [fault for other in self._others_on_disk() for fault in other.drift()]
        with self._lock:
            if not self.catalog.path.exists():
                return others
            if fault := _fault_of("The catalog", self.catalog.fault):
                return [fault, *others]
            faults = (
                _fault_of("The keyword index", self.keywords.fault),
                _fault_of("The vector index", self._chroma.fault),
            )
            return [*filter(None, faults), *others]

    def close(self) -> None:
        self._reading_paged.stop()
        self._background.stop()
        self._rebuilding.stop()
        with self._lock:
            self._disconnect()

    @contextmanager
    def _own_vectors(self) -> Iterator[None]:
        """Read the catalog under the lock, once the vectors in it are this model's."""
        with self.catalog.reading():
            if self.vectors:
                self.vectors.claim()
            yield

    def _unlocked(self, work: Callable[[], T], is_safe: Callable[[], bool]) -> list[T]:
        """The result of reading without the file lock; empty if that takes the lock after all.

        SQLite shows the catalog as of one moment, and tantivy's files never change once written.
        """
        with self._lock.among_threads() as is_held:
            if (
                not (is_held and self.keywords.is_open)
                or self.ingester.unread
                or self._paged.waiting
            ):
                return []
            try:
                with self.catalog.reading():
                    return [work()] if is_safe() else []
            except BaseException as error:
                if not _is_damage(error):
                    raise
                # Under the lock it is met again, and repaired.
                return []

    def _is_current(self, deferring: str | None) -> bool:
        """Whether catching up would change nothing."""
        is_behind = self.ingester.is_behind(deferring) or self.catalog.is_replaced()
        return not is_behind and self.keywords.is_current() and self.keywords.is_whole()

    def _others_on_disk(self) -> list["Index"]:
        return [other for other in self.others if other._folder.exists()]

    def _purge(self) -> None:
        self._ingest(list(self.ingester.unread))
        self.keywords.purge()
        if not (is_clean := self._chroma.holds_nothing_deleted()):
            self._discard_chroma()
            self._chroma.forget()
        self.catalog.drop_unused_vectors()
        self.catalog.purge()
        if self.vectors and self._chroma.url:
            self.vectors.push()
        elif not is_clean and self.vectors and self.vectors.is_large:
            self._rebuilding.start(self._rebuild_chroma, _PAUSE_FOR_MORE_FORGETS)

    def _rebuild_chroma(self) -> None:
        """One step of filling Chroma again. Searches compare the vectors that still wait."""
        if self.vectors and self._repairing(partial(self.vectors.push, REBUILT_AT_ONCE)):
            self._rebuilding.start(self._rebuild_chroma, _PAUSE_FOR_A_TURN)

    def _disconnect(self) -> None:
        if self.vectors:
            self.vectors.held.release()
        self._chroma.close()
        self.keywords.close()
        self.catalog.close()

    def _repairing(self, work: Callable[[], T]) -> T:
        """Run `work` under the lock. On damage, rebuild the keywords; failing that, everything."""
        with self._lock:
            if self.catalog.drop_if_replaced():
                self.keywords.close()
                self.ingester.lose_track()
            unwritable = f"Cannot write the index in {self._vault.index_dir}"
            repairs = [self.keywords.discard, self._wipe]
            while True:
                try:
                    return work()
                except BaseException as error:
                    self.ingester.lose_track()
                    if isinstance(error, UnicodeEncodeError):
                        # What was asked for is at fault, and the index is sound.
                        require_id(error.object, "The text")
                    if not _is_damage(error):
                        raise
                    raise_if_short(error, self._vault.index_dir)
                    if not repairs:
                        raise VaultError(f"{unwritable}: {error}") from error
                    log.warning("Rebuilding the index, which is damaged: %s", str(error)[:200])
                    if isinstance(error, sqlite3.DatabaseError):
                        del repairs[:-1]
                try:
                    repairs.pop(0)()
                except OSError as error:
                    raise VaultError(f"{unwritable}: {error}") from error

    def _catch_up(self, deferring: str | None) -> None:
        self.ingester.catch_up(deferring)
        self.keywords.refresh()

    def _read_on(self) -> None:
        if not self.ingester.unread:
            self.embed()
        elif self._was_asked_for:
            self._was_asked_for = False
            self._background.start(self._read_on, _PAUSE_FOR_A_TURN)
        else:
            self.using(lambda: self._ingest(self.ingester.next_step()))
            self._background.start(self._read_on, _PAUSE_SECONDS)

    def _read_paged(self) -> None:
        def after_step() -> None:
            self.keywords.refresh()
            self.paged_steps += 1
            if self._backlog:
                # Before the lock is free, or a turn would embed the new pages itself.
                self._background.start(self._read_on)

        self._paged.read_next(self._repairing, after_step, self._reading_paged.should_stop)
        if self._paged.waiting:
            self._reading_paged.start(self._read_paged)

    def _ingest(self, paths: Sequence[str]) -> Counter[str]:
        outcomes = self.ingester.read(paths)
        self.keywords.refresh()
        return outcomes

    def _discard_chroma(self) -> None:
        try:
            self._chroma.discard()
        except Exception as error:
            if not self._chroma.url:
                raise
            self._chroma.disconnect()
            self._vault.warn(f"Old vectors stay on the Chroma server until it is back: {error}")

    def _wipe(self) -> None:
        self.generation += 1
        self._chroma.disconnect()
        self.keywords.discard()
        self.catalog.delete()
        if self._chroma.folder.exists():
            shutil.rmtree(self._chroma.folder)
        self.ingester.lose_track()


def _fault_of(part: str, check: Callable[[], str | None]) -> str | None:
    try:
        fault = check()
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # noqa: BLE001 - tantivy's panics are no Exception
        fault = str(error).partition("\n")[0][:200]
    return fault and f"{part} is not sound: {fault}"


def _is_damage(error: BaseException) -> bool:
    """Whether a bad file may be the cause. tantivy then raises a plain ValueError, or panics."""
    if isinstance(error, BrainError):
        return False
    is_panic = type(error).__name__ == "PanicException"
    return is_panic or isinstance(error, sqlite3.DatabaseError | OSError | ValueError)
