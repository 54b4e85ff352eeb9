"""One vault as a folder. Processes share it through a file lock, a journal and a change feed."""

import errno
import os
import stat
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from brain_graph.errors import VaultError
from brain_graph.vault.cache.lock import Lock
from brain_graph.vault.storage.files import feed, journal, tree
from brain_graph.vault.storage.files.leases import FileLeases
from brain_graph.vault.storage.jsonl import as_utf8, read_rows, version_of
from brain_graph.vault.storage.protocol import (
    Change,
    Changes,
    Entry,
    IsHidden,
    Leases,
    Reading,
    SharedVectors,
    Snapshot,
)

_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)


class FileStorage:
    """The `Storage` of a vault that is a folder."""

    is_edited_outside = True
    vectors: SharedVectors | None = None
    # A frozen writer may be in the middle of its commit, so its lock is never taken from it.
    renew_writer_lock: Callable[[], None] | None = None

    def __init__(self, root: Path, locks: Path) -> None:
        """`locks` is the folder for what the processes of this machine share."""
        self.location = str(root)
        self._root = root
        self._feed = locks / "changes"
        self._journal = root / journal.PATH
        self._ours = self._journal.parent
        self._lock = Lock(locks / "write.lock")
        self.leases: Leases = FileLeases(locks, self._lock)
        self._local = threading.local()
        self._is_there = False

    @property
    def is_writable(self) -> bool:
        return os.access(self._ours, os.W_OK) or is_writable(self._root)

    def refresh(self) -> bool:
        was_there, self._is_there = self._is_there, self._ours.is_dir()
        self.settle()
        return self._is_there or not was_there

    def settle(self) -> None:
        if (
            os.access(self._journal, os.F_OK)
            and not getattr(self._local, "writes", False)
            and self.is_writable
        ):
            with self.writing():
                pass

    @contextmanager
    def writing(self) -> Iterator[list[Change]]:
        with self._lock:
            unfinished = None
            try:
                if recovered := journal.recover(self._root):
                    feed.announce(self._feed, recovered)
            except OSError as error:
                # As on a full disk. What is there may be read, and nothing may be changed.
                unfinished = error
            changes: list[Change] = []
            self._local.writes = True
            try:
                yield changes
            finally:
                self._local.writes = False
            if changes:
                with self._explaining_disk_errors():
                    if unfinished:
                        raise unfinished
                    journal.commit(self._root, list(map(self._safe_to_append, changes)))
                    feed.announce(self._feed, (change.path for change in changes))

    def entry(self, path: str) -> Entry | None:
        if not (found := self._stat(path)):
            return None
        return Entry(version_of(found), found.st_size, datetime.fromtimestamp(found.st_mtime, UTC))

    def version(self, path: str) -> str | None:
        return version_of(found) if (found := self._stat(path)) else None

    def read(self, path: str) -> bytes | None:
        try:
            return self._file(path).read_bytes()
        except FileNotFoundError:
            return None

    def rows(self, path: str, after: str | None = None) -> Reading:
        return read_rows(self._file(path), after)

    def paths(self, folder: str, is_hidden: IsHidden) -> list[str]:
        return [path for path, _ in tree.walk(self._root, folder, is_hidden, [])]

    def snapshot(self, folder: str, is_hidden: IsHidden, problems: list[str]) -> Snapshot:
        found = {}
        for path, entry in tree.walk(self._root, folder, is_hidden, problems):
            try:
                # On Windows a listing has no inode, so its version would match no other.
                listed = entry.stat()
                found[path] = version_of(listed if listed.st_ino else Path(entry.path).stat())
            except FileNotFoundError:
                continue  # Deleted since its folder was listed.
        return found

    def holding(self, paths: Sequence[str], needles: Collection[bytes]) -> list[str]:
        def holds(path: str) -> bool:
            try:
                # Unbuffered and without pathlib, which halves the cost for a small file.
                with open(tree.locate(self._root, path), "rb", buffering=0) as file:  # noqa: PTH123
                    return any(map(as_utf8(file.readall()).__contains__, needles))
            except FileNotFoundError:
                return False

        return list(filter(holds, paths))

    def link_target(self, path: str) -> str | None:
        return tree.link_target(self._root, path)

    def changes_since(self, cursor: tuple[bytes, int] | None) -> Changes[str]:
        return feed.changes_since(self._feed, cursor)

    def announce(self, paths: Iterable[str]) -> None:
        with self._lock, self._explaining_disk_errors():
            feed.announce(self._feed, paths)

    def clear_announcements(self) -> None:
        with self._lock, self._explaining_disk_errors():
            feed.restart(self._feed)

    def watch(self, is_wanted: IsHidden, on_change: Callable[[], None]) -> Callable[[], None]:
        from brain_graph.vault.storage.files.feed import Listener

        return Listener(self._root, is_wanted, on_change).stop

    def close(self) -> None:
        """No file stays open between calls."""

    def _file(self, path: str) -> Path:
        return Path(tree.locate(self._root, path))

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            found = os.stat(tree.locate(self._root, path))  # noqa: PTH116
        except OSError as error:
            if error.errno in _ABSENT:
                return None
            raise
        return found if stat.S_ISREG(found.st_mode) else None

    def _safe_to_append(self, change: Change) -> Change:
        """Appending UTF-8 to a log that was saved as UTF-16 would ruin both, so it is converted."""
        if change.action != "append" or not (file := self._file(change.path)).exists():
            return change
        with file.open("rb") as stream:
            head = stream.read(64)
        if as_utf8(head) == head:
            return change
        stored = as_utf8(file.read_bytes()).rstrip(b"\n")
        return Change("write", change.path, stored + b"\n" + change.data)

    @contextmanager
    def _explaining_disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kept = ". The change is kept, and is finished once writing works again"
            raise VaultError(
                f"Cannot write to the vault {self._root}: {error.strerror}"
                + (kept if self._journal.exists() else "")
            ) from error


def is_writable(root: Path) -> bool:
    ours = (root / journal.PATH).parent
    return os.access(next(p for p in (ours, *ours.parents) if p.exists()), os.W_OK)
