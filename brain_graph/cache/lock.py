"""A lock that holds across threads and processes, and dies with its holder."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from weakref import WeakSet

from filelock import lock_descriptor, unlock_descriptor

from brain_graph.cache.forks import reset_in_child
from brain_graph.errors import VaultError

_FORK_WAIT_SECONDS = 30
_POLL_SECONDS = 0.005
_OPENING = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)


class Lock:
    """Re-entrant. The operating system releases it when the process ends, so it never sticks."""

    def __init__(self, path: Path, timeout: float = 120) -> None:
        self._path = path
        self._timeout = timeout
        self._close_guarded: Callable[[], None] = lambda: None
        self._descriptor: int | None = None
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
        self._depth += 1
        held = False
        try:
            held = self._depth > 1 or self._lock_file(time.monotonic() + timeout)
        except OSError as error:
            raise VaultError(f"Cannot write to {self._path.parent}: {error.strerror}") from error
        finally:
            if not held:
                self.release()
        return held

    def release(self) -> None:
        self._depth -= 1
        try:
            if not self._depth and self._descriptor is not None:
                # Closing alone would leave it locked if a fork has copied the descriptor.
                unlock_descriptor(self._descriptor)
        finally:
            if not self._depth:
                self._close_file()
            self._threads.release()

    def __enter__(self) -> None:
        if not self.acquire(self._timeout):
            raise VaultError(f"Another process has held {self._path} for {self._timeout:.0f} s")

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.release()

    def _lock_file(self, deadline: float) -> bool:
        """Not `FileLock`, whose own checks would be a tenth of a search."""
        while True:
            if not self._path.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True)
            descriptor, is_locked = os.open(self._path, _OPENING, 0o666), False
            try:
                is_locked = lock_descriptor(descriptor, blocking=False)
            finally:
                if is_locked:
                    self._descriptor = descriptor
                else:
                    os.close(descriptor)
            if is_locked or time.monotonic() >= deadline:
                return is_locked
            time.sleep(_POLL_SECONDS)

    def _close_file(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    def _start_free(self) -> None:
        self._close_file()
        self._threads = threading.RLock()
        self._depth = 0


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
