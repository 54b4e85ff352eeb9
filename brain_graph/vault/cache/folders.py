"""Finds, marks and removes the folders in which this machine caches vaults.

Those of a database are BASE/postgres-DATABASE/NAME/ID. Beside its index, each has a mark for
whoever has it open, and the version of the log of forgets that it has followed. So any process can
tell, without opening it, whether it may or must go.
"""

import logging
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from brain_graph.vault.cache.lock import Lock
from brain_graph.vault.names import digest

log = logging.getLogger(__name__)

_MARKS, _FOLLOWED, _REMOVED = "open", "followed", "removed-"
_LOCK_SECONDS = 1


@dataclass(frozen=True)
class KnownCaches:
    """Every folder in which this machine's user has cached one vault, under any `index_dir`.

    They hold its text too, and nothing may ever open them again. `usual` are the places that no
    setting chose, and the others are listed in `register`. Where a place holds the caches of many
    vaults, `pattern` finds this vault's in it.
    """

    register: Path
    usual: tuple[Path, ...]
    pattern: str = ""

    def add(self, folder: Path) -> None:
        entry = self.register / digest(str(folder))
        if folder in self.usual or os.path.lexists(entry):
            return
        try:
            self.register.mkdir(parents=True, exist_ok=True)
            entry.write_bytes(os.fsencode(folder))
        except OSError as error:
            # Often the very reason for which `index_dir` was set.
            log.info("Only processes that use the cache %s can clear it: %s", folder, error)

    def all(self) -> list[Path]:
        entries = self.register.iterdir() if os.access(self.register, os.R_OK) else ()
        listed = (Path(os.fsdecode(entry.read_bytes())) for entry in entries)
        known = (*self.usual, *filter(Path.is_absolute, listed))
        if self.pattern:
            return [folder for place in known for folder in place.glob(self.pattern)]
        return [folder for folder in known if os.access(folder, os.F_OK)]


@dataclass(frozen=True)
class CacheFolder:
    """The cache of one vault of a database."""

    path: Path

    @property
    def vault_id(self) -> UUID:
        return UUID(self.path.name)

    def used_at(self) -> int:
        """When it was last opened or closed, in nanoseconds."""
        try:
            return (self.path / _MARKS).stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    def size(self) -> int:
        """The bytes that it takes on the disk."""
        total = 0
        for parent, folders, files in os.walk(self.path):
            for name in (*folders, *files):
                with suppress(FileNotFoundError):
                    found = Path(parent, name).lstat()
                    total += max(found.st_size, 512 * getattr(found, "st_blocks", 0))
        return total

    def followed(self) -> str:
        try:
            return (self.path / _FOLLOWED).read_text("ascii", "replace")
        except FileNotFoundError:
            return ""

    def note_followed(self, version: str) -> None:
        if version != self.followed():
            (self.path / _FOLLOWED).write_text(version, "ascii")

    def mark(self, name: str, seconds: float) -> None:
        """Say that it is open. The mark's time is when that ends, should its process die."""
        (self.path / _MARKS).mkdir(exist_ok=True)
        (mark := self.path / _MARKS / name).touch()
        os.utime(mark, (until := time.time() + seconds, until))

    def unmark(self, name: str) -> None:
        with suppress(FileNotFoundError):
            (self.path / _MARKS / name).unlink()
            # The file system's own time is too coarse to order two in a row.
            os.utime(self.path / _MARKS, ns=(now := time.time_ns(), now))

    def is_open(self) -> bool:
        return any(_is_in_force(mark) for mark in (self.path / _MARKS).glob("*"))


class CacheFolders:
    """The caches under one base folder, of whichever database."""

    def __init__(self, base: Path) -> None:
        self._base = base
        self._lock = Lock(base / "caches.lock")

    def all(self) -> list[CacheFolder]:
        return list(map(CacheFolder, self._base.glob("postgres-*/*/" + "[0-9a-f]" * 32)))

    def enter(self, folder: CacheFolder, name: str, seconds: float) -> None:
        """Make the folder if need be, and mark it as open."""
        # Even without the lock: a turn does not wait for a process that froze while it had it.
        with self._locked():
            (folder.path / "index").mkdir(parents=True, exist_ok=True)
            folder.mark(name, seconds)

    def remove(self, folder: CacheFolder, *, even_if_open: bool = False) -> bool:
        """Delete it, unless it is open. It goes at once, so nobody finds a half of it."""
        removed = self._base / f"postgres-{_REMOVED}{secrets.token_hex(8)}"
        with self._locked() as is_locked:
            if not even_if_open and (not is_locked or folder.is_open()):
                return False
            with suppress(FileNotFoundError):
                folder.path.rename(removed)
                # Its name has the user's id in it.
                if not any(folder.path.parent.iterdir()):
                    folder.path.parent.rmdir()
        _delete(removed)
        return True

    def finish_removals(self) -> None:
        """Delete what a process that was killed has left of a folder."""
        for removed in self._base.glob(f"postgres-{_REMOVED}*"):
            _delete(removed)

    @contextmanager
    def _locked(self) -> Iterator[bool]:
        is_locked = self._lock.acquire(_LOCK_SECONDS)
        try:
            yield is_locked
        finally:
            if is_locked:
                self._lock.release()


def _is_in_force(mark: Path) -> bool:
    try:
        return mark.stat().st_mtime > time.time()
    except FileNotFoundError:
        return False


def _delete(folder: Path) -> None:
    # Another process may be at it too.
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
