"""Embeds the chunks that have no vector yet, outside the index lock."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

from brain_graph.errors import BrainError
from brain_graph.search.indexing.vector_index import VectorIndex
from brain_graph.vault.vault import Vault

T = TypeVar("T")
# Called with the name of a stage, the work done and the work in all.
Progress: TypeAlias = Callable[[str, int, int], None]

_TEXTS_PER_BATCH = 64
# A search embeds this much before it answers. More is left to the background.
_INLINE_TEXTS = 2_000
_INLINE_CHARS = 250_000
_PATIENCE_SECONDS = 1
# After this long, another vault's backlog has its turn.
_STEP_SECONDS = 1
_GRACE_SECONDS = 1


class Locked(Protocol):
    """Runs work under the index lock."""

    def __call__(self, work: Callable[[], T], /) -> T: ...


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""


class IndexJob:
    """One index's job on the worker. It goes in short steps, each of which stores its work."""

    def __init__(self, vault: Vault, name: str) -> None:
        self._vault = vault
        self._name = name

    @property
    def is_busy(self) -> bool:
        return self._vault.jobs.is_busy(self._name)

    @property
    def is_this_thread(self) -> bool:
        return self._vault.jobs.is_this_thread(self._name)

    def should_stop(self) -> bool:
        """Whether the vault has been closing for a moment, in which short runs get somewhere."""
        return self._vault.jobs.should_stop(self._name, _GRACE_SECONDS)

    def start(self, step: Callable[[], object], delay: float = 0) -> None:
        def run() -> None:
            try:
                step()
            except BrainError as error:
                self._vault.warn(f"Indexing stopped, and goes on at the next search: {error}")

        self._vault.jobs.submit(self._name, run, lane="indexing", delay=delay)

    def stop(self) -> None:
        self._vault.jobs.stop(self._name)


class Backlog:
    def __init__(
        self,
        vectors: VectorIndex,
        background: IndexJob,
        pushing: IndexJob,
        push_on: Callable[[], None],
    ) -> None:
        """`pushing` is the job that fills Chroma, and `push_on` is its step."""
        self._vectors = vectors
        self._pushing, self._push_on = pushing, push_on
        self._embedding = threading.Lock()
        self._background = background
        # What `take_on` made last, which another thread may be about to ask for too.
        self._latest: dict[str, bytes] = {}

    def due(self) -> dict[str, str]:
        """The texts to embed before a search; none while that is under way. Needs the lock."""
        if self._background.is_busy or self._vectors.embedder.outage.is_waiting:
            return {}
        return self._next_batch(_INLINE_TEXTS + 1)

    def take_on(self, due: dict[str, str], locked: Locked) -> dict[str, bytes]:
        """Embed a little at once, and a lot in the background while keywords answer.

        The vectors of a single batch are returned, to `store` when the caller next has the lock.
        """
        embedder = self._vectors.embedder
        # Another thread may be waiting for a server. A turn does not wait long behind it.
        patience = -1 if embedder.timeout is None else _PATIENCE_SECONDS
        readable = filter(embedder.can_read, due.values())
        if len(due) > _INLINE_TEXTS or sum(map(len, readable)) > _INLINE_CHARS:
            self._background.start(partial(self.embed_all, locked, no_progress))
        elif len(due) > _TEXTS_PER_BATCH:
            self.embed_all(locked, no_progress, patience)
        elif due and self._embedding.acquire(timeout=patience):
            try:
                made = self._embed({k: text for k, text in due.items() if k not in self._latest})
                self._latest = {k: v for k, v in self._latest.items() if k in due} | (made or {})
                return self._latest
            finally:
                self._embedding.release()
        return {}

    def embed_all(self, locked: Locked, progress: Progress, patience: float = -1) -> int:
        """Embed every text that waits, and count them. Each batch is stored as it is made."""
        done = total = 0
        step_ends = time.monotonic() + _STEP_SECONDS
        if not self._embedding.acquire(timeout=patience):
            return 0
        try:
            batch = locked(partial(self._next_batch, _TEXTS_PER_BATCH))
            while batch and (made := self._embed(batch)):
                batch = locked(partial(self.store, made))
                done += len(made)
                if batch and done >= total:
                    total = done + locked(self._vectors.count_missing)
                progress("Embedding", done, total if batch else done)
                if batch and self._background.is_this_thread and time.monotonic() > step_ends:
                    self._background.start(partial(self.embed_all, locked, progress))
                    break
        finally:
            self._embedding.release()
        return done

    def store(self, made: dict[str, bytes]) -> dict[str, str]:
        """Store vectors, and return the next texts to embed. Needs the lock."""
        self._vectors.claim()
        self._vectors.store(made)
        return self._next_batch(_TEXTS_PER_BATCH)

    def _next_batch(self, limit: int) -> dict[str, str]:
        self._vectors.claim()
        missing = self._vectors.missing(limit)
        if not self._pushing.is_busy and self._vectors.push_if_due(more_to_come=bool(missing)):
            self._pushing.start(self._push_on)
        return missing

    def _embed(self, batch: dict[str, str]) -> dict[str, bytes] | None:
        embedder = self._vectors.embedder
        made = dict.fromkeys(batch, b"")
        if readable := {key: text for key, text in batch.items() if embedder.can_read(text)}:
            rows = embedder.lasting(list(readable.values()))
            if rows is None:
                return None
            made.update(
                zip(readable, (row.tobytes() if row.any() else b"" for row in rows), strict=True)
            )
        return made
