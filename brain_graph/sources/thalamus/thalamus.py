"""Keeps the event log and the index in step with the files, with or without a watcher."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from brain_graph.core import Core, Feature
from brain_graph.errors import VaultError
from brain_graph.search.indexing.index import Progress, no_progress
from brain_graph.sources.notes.intake import ChangedNotes
from brain_graph.sources.thalamus.file_changes import FileChange
from brain_graph.sources.thalamus.scanner import Scanner
from brain_graph.vault.cache.shortage import is_out_of_room
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.sync_services import OffloadedError

_JOB = "watch"
# A file that is saved without a pause is still looked at after this many debounce periods.
_MAX_POSTPONEMENTS = 10


@dataclass(frozen=True)
class SyncReport:
    """Files added, updated and removed by this sync, texts embedded, and the index's totals."""

    added: int
    updated: int
    removed: int
    embedded: int
    files: int
    chunks: int
    waiting_for_vectors: int
    warnings: list[str]


class Thalamus:
    def __init__(self, core: Core, on_notes_changed: Callable[[ChangedNotes], None]) -> None:
        self._core = core
        self.scanner = Scanner(core, on_notes_changed)
        self._stop_watching: Callable[[], None] | None = None
        self._starting = threading.Lock()
        core.features.register(Feature(purge=self._purge, close=self.close))

    def keep_fresh(self, *, in_a_turn: bool) -> None:
        """Notice edits made outside, as often as that is cheap. A watcher does so by itself."""
        if self._stop_watching is None and self._core.vault.storage.is_edited_outside:
            try:
                self.scanner.look_if_due(in_a_turn=in_a_turn)
            except VaultError as error:
                if not (is_out_of_room(error) or isinstance(error, OffloadedError)):
                    raise
                self._core.vault.warn(f"Edits to notes are not logged for now. {error}")

    def sync(self, progress: Progress = no_progress) -> SyncReport:
        """Take in every change to the files, and wait until the index has it."""
        core = self._core
        problems = core.vault.visibility.idle_exclusions(only_mistakes=True)
        core.vault.settle()
        snapshot = core.vault.snapshot(problems)
        with core.vault.collecting_warnings(problems):
            self.scanner.compare(snapshot, retrying=True)
        outcomes = core.search.index.sync(snapshot, progress)
        status = core.search.status()
        return SyncReport(
            added=outcomes["added"],
            updated=outcomes["updated"],
            removed=outcomes["removed"],
            embedded=outcomes["embedded"],
            files=status.files,
            chunks=status.chunks,
            waiting_for_vectors=status.waiting_for_vectors,
            warnings=list(dict.fromkeys(problems + status.warnings)),
        )

    def watch(self, on_change: Callable[[FileChange], None] | None = None) -> None:
        """Follow the files in the background, and tell `on_change` of each change."""
        vault, delay = self._core.vault, self._core.settings.watch.debounce_ms / 1000

        def take_in() -> None:
            for change in self.scanner.look():
                if on_change:
                    on_change(change)
            self._core.search.index.update()

        def hint() -> None:
            """Events are only hints. What really changed is found by comparing with the disk."""
            longest = _MAX_POSTPONEMENTS * delay
            if not vault.jobs.submit(_JOB, take_in, delay=delay, max_delay=longest, finish=True):
                # Nothing else looks at the files now, so the hint must not be lost.
                take_in()

        with self._starting:
            if self._stop_watching is None:
                self._stop_watching = vault.watch(self.scanner.tracks, hint)
                take_in()

    def close(self) -> None:
        if self._stop_watching:
            self._stop_watching()
            self._core.vault.jobs.stop(_JOB)
            self._stop_watching = None
        self.scanner.close()

    def _purge(self, erasure: Erasure) -> None:
        if erasure.names_files:
            self.scanner.purge()
