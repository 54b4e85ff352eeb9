"""A lock that holds across threads and processes, and dies with its holder."""

import threading
from pathlib import Path
from types import TracebackType

from filelock import FileLock, Timeout

from brain_graph.errors import VaultError


class Lock:
    """Re-entrant. The operating system releases it when the process ends, so it never sticks."""

    def __init__(self, path: Path, timeout: float = 120) -> None:
        self._path = path
        self._timeout = timeout
        self._threads = threading.RLock()
        self._processes = FileLock(path, thread_local=False)

    def acquire(self, timeout: float) -> bool:
        """Whether the lock was had within `timeout` seconds."""
        if not self._threads.acquire(timeout=timeout):
            return False
        held = False
        try:
            self._processes.acquire(timeout=timeout, poll_interval=0.005)
            held = True
        except Timeout:
            return False
        except OSError as error:
            raise VaultError(f"Cannot write to {self._path.parent}: {error.strerror}") from error
        finally:
            if not held:
                self._threads.release()
        return True

    def release(self) -> None:
        self._processes.release()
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
