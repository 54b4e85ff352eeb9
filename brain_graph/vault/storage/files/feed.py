"""Tells every process which files were written, by us or by another program."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from brain_graph.errors import VaultError
from brain_graph.language.encodings import normalize
from brain_graph.vault.storage.protocol import Changes

_MAX_BYTES = 4 * 1024 * 1024
_HEADER_BYTES = 17

_READS = ("opened", "closed_no_write")


def announce(feed: Path, paths: Iterable[str]) -> None:
    """Add paths to the feed. Needs the writer lock; the feed is disposable, so no fsync."""
    try:
        if not feed.exists() or not _HEADER_BYTES <= feed.stat().st_size <= _MAX_BYTES:
            restart(feed)
        with feed.open("ab") as file:
            # The leading line end parts this entry from one that a crash tore.
            file.write(b"\n" + json.dumps(list(paths)).encode() + b"\n")
    except OSError:
        # The write itself succeeded. Starting over frees room, and tells the readers as much.
        restart(feed)


def restart(feed: Path) -> None:
    """Empty the feed. Its new header makes every reader look at everything."""
    feed.write_bytes(os.urandom(8).hex().encode() + b"\n")


def changes_since(feed: Path, cursor: tuple[bytes, int] | None) -> Changes[str]:
    """The paths announced since a cursor, which is the feed's header and an offset."""
    try:
        with feed.open("rb", buffering=0) as file:
            header = file.read(_HEADER_BYTES)
            if cursor is None or header != cursor[0]:
                return Changes((), (header, file.seek(0, os.SEEK_END)), from_start=True)
            file.seek(cursor[1])
            entries, line_end, _ = file.read().rpartition(b"\n")
    except FileNotFoundError:
        return Changes((), (b"", 0), from_start=cursor != (b"", 0))
    after = header, cursor[1] + len(entries) + len(line_end)
    try:
        paths = {path for entry in entries.splitlines() if entry for path in json.loads(entry)}
    except ValueError:
        return Changes((), after, from_start=True)
    return Changes(paths, after)


class Listener(FileSystemEventHandler):
    """Watches a folder, and calls `on_change` when a wanted file may have been edited."""

    def __init__(
        self, root: Path, is_wanted: Callable[[str], bool], on_change: Callable[[], None]
    ) -> None:
        self._root = root
        self._is_wanted = is_wanted
        self._on_change = on_change
        self._observer = Observer()
        self._observer.schedule(self, str(root), recursive=True)
        try:
            self._observer.start()
        except OSError as error:
            raise VaultError(f"Cannot watch {root}: {error}") from error

    def stop(self) -> None:
        self._observer.stop()
        self._observer.join()

    def dispatch(self, event: FileSystemEvent) -> None:
        if event.event_type in _READS or (event.is_directory and event.event_type == "modified"):
            return
        files = (Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path)
        paths = (
            normalize(file.relative_to(self._root).as_posix()) + "/" * event.is_directory
            for file in files
            if file.is_relative_to(self._root)
        )
        if type(event).__name__ == "EventsLostEvent" or any(map(self._is_wanted, paths)):
            self._on_change()
