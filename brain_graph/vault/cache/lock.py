"""A lock across threads and processes, and how long to wait for a holder that may be frozen."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import TracebackType
from weakref import WeakSet

from filelock import FileLock, Timeout

from brain_graph.errors import VaultError
from brain_graph.vault.cache.forks import reset_in_child

BRIEF_SECONDS = 10.0
_GLANCE_SECONDS = 0.05
# After a wait in vain, the holder is taken to be stuck for this long, or until it lets go.
_STUCK_SECONDS = 60

_in_a_hurry: ContextVar[bool] = ContextVar("brain_graph_in_a_hurry", default=False)

_FORK_WAIT_SECONDS = 30
_POLL_SECONDS = 0.005


@contextmanager
def in_a_hurry() -> Iterator[None]:
    """For work that had better fail than wait, such as memory's part in a turn."""
    token = _in_a_hurry.set(True)
    try:
        yield
    finally:
        _in_a_hurry.reset(token)


class Patience:
    """For one lock: `longest` seconds, or `brief` for a caller in a hurry."""

    def __init__(self, longest: float, brief: float | None = None) -> None:
        self._longest = longest
        self._brief = min(brief or BRIEF_SECONDS, longest)
        self._stuck_until = 0.0

    def seconds(self) -> float:
        if not _in_a_hurry.get():
            return self._longest
        return _GLANCE_SECONDS if time.monotonic() < self._stuck_until else self._brief

    def note(self, *, got_it: bool) -> None:
        self._stuck_until = 0.0 if got_it else time.monotonic() + _STUCK_SECONDS


class Lock:
    """A re-entrant `FileLock` for which threads queue, and that a forked process can use."""

    def __init__(self, path: Path, timeout: float = 120) -> None:
        self._path = path
        self._patience = Patience(timeout)
        self._close_guarded: Callable[[], None] = lambda: None
        self._start_free()
        reset_in_child(self, Lock._start_free)

    def close_before_fork(self, close: Callable[[], None]) -> None:
        """Have a fork wait for this lock and call `close`. SQLite must not be open across one."""
        self._close_guarded = close
        _guarding.add(self)

    def acquire(self, timeout: float) -> bool:
        """Whether the lock was had within `timeout` seconds."""
        if not self._threads.acquire(timeout=timeout):
            return False
        with ExitStack() as on_failure:
            on_failure.callback(self._threads.release)
            try:
                self._file.acquire(timeout=timeout)
            except Timeout:
                return False
            except OSError as error:
                folder = self._path.parent
                raise VaultError(f"Cannot write to {folder}: {error.strerror}") from error
            on_failure.pop_all()
        return True

    @contextmanager
    def among_threads(self) -> Iterator[bool]:
        """Keep out this process's other threads alone. Yields False if one of them has the lock."""
        is_held = self._threads.acquire(blocking=False)
        try:
            yield is_held
        finally:
            if is_held:
                self._threads.release()

    def release(self) -> None:
        try:
            self._file.release()
        finally:
            self._threads.release()

    def __enter__(self) -> None:
        self._patience.note(got_it=(got_it := self.acquire(self._patience.seconds())))
        if not got_it:
            raise VaultError(f"Another process or thread has held {self._path} for too long")

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.release()

    def _start_free(self) -> None:
        self._threads = threading.RLock()
        # Without `preserve_lock_file` it may fall back to a lock that outlives its holder.
        self._file = FileLock(
            self._path, thread_local=False, poll_interval=_POLL_SECONDS, preserve_lock_file=True
        )


_guarding: WeakSet[Lock] = WeakSet()
_forking = threading.local()


def _before_fork() -> None:
    deadline = time.monotonic() + _FORK_WAIT_SECONDS
    _forking.held = []
    # The index's come last, because a scan may be waiting for one.
    for lock in sorted(_guarding, key=lambda lock: lock._path.stem == "index"):
        if lock._threads.acquire(timeout=max(0, deadline - time.monotonic())):
            _forking.held.append(lock._threads)
            lock._close_guarded()


def _after_fork_in_parent() -> None:
    while _forking.held:
        _forking.held.pop().release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent)
