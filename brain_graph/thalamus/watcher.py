"""Watches the vault, and calls back once a burst of changes has settled."""

import logging
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from brain_graph.errors import VaultError
from brain_graph.text.encodings import normalize
from brain_graph.vault.vault import Vault

log = logging.getLogger(__name__)

_READS = ("opened", "closed_no_write")
# A file that is saved without a pause is still looked at after this many debounce periods.
_MAX_POSTPONEMENTS = 10


class Watcher(FileSystemEventHandler):
    """Events are only hints. What really changed is found by comparing with the disk."""

    def __init__(
        self,
        vault: Vault,
        tracks: Callable[[str], bool],
        on_settled: Callable[[], object],
        debounce_seconds: float,
    ) -> None:
        self._vault = vault
        self._tracks = tracks
        self._on_settled = on_settled
        self._debounce = debounce_seconds
        self._last_hint = 0.0
        self._hinted = threading.Event()
        self._stopping = threading.Event()
        self._observer = Observer()
        self._worker = threading.Thread(target=self._run, name="brain-watcher", daemon=True)

    def start(self) -> None:
        self._observer.schedule(self, str(self._vault.root), recursive=True)
        try:
            self._observer.start()
        except OSError as error:
            raise VaultError(f"Cannot watch {self._vault.root}: {error}") from error
        self._worker.start()

    def stop(self) -> None:
        self._observer.stop()
        self._observer.join()
        self._stopping.set()
        self._hinted.set()
        self._worker.join()

    def dispatch(self, event: FileSystemEvent) -> None:
        if event.event_type in _READS or (event.is_directory and event.event_type == "modified"):
            return
        paths = (os.fsdecode(path) for path in (event.src_path, event.dest_path) if path)
        is_loss = type(event).__name__ == "EventsLostEvent"
        if is_loss or any(self._matters(path, event.is_directory) for path in paths):
            self._last_hint = time.monotonic()
            self._hinted.set()

    def _matters(self, absolute: str, is_folder: bool) -> bool:
        if not Path(absolute).is_relative_to(self._vault.root):
            return False
        path = normalize(Path(absolute).relative_to(self._vault.root).as_posix())
        if is_folder:
            return not self._vault.paths.is_hidden(path + "/")
        return not self._vault.paths.is_hidden(path) and self._tracks(path)

    def _run(self) -> None:
        while self._hinted.wait() and not self._stopping.is_set():
            deadline = time.monotonic() + _MAX_POSTPONEMENTS * self._debounce
            while (pause := min(self._last_hint + self._debounce, deadline) - time.monotonic()) > 0:
                if self._stopping.wait(pause):
                    break
            self._hinted.clear()
            try:
                self._on_settled()
            except Exception:
                log.exception("The watcher could not take in a change; it tries again at the next")
            if self._stopping.is_set():
                return
