"""An open vault: reading its files, and changing them under the writer lock."""

import json
import logging
import threading
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any

from brain_graph.errors import NotFoundError, RefusedError, UnreadableFileError, VaultError
from brain_graph.language.encodings import decode
from brain_graph.limits import MAX_FILE_BYTES
from brain_graph.settings import Settings
from brain_graph.vault import layout, scaffold
from brain_graph.vault.cache.folders import KnownCaches
from brain_graph.vault.cache.keeper import OpenCache
from brain_graph.vault.cache.lock import Lock
from brain_graph.vault.cache.shortage import is_shortage
from brain_graph.vault.leases import Lease, keeping_the_writer_lock
from brain_graph.vault.obsidian import ObsidianSettings
from brain_graph.vault.paths import Visibility
from brain_graph.vault.storage.protocol import Change, Changes, Reading, Snapshot, Storage
from brain_graph.vault.sync_services import (
    OFFLOADED,
    SyncedFiles,
    is_merged_by_doctor,
    is_offloaded,
    offloaded_warning,
    placeholder_for,
    require_downloaded,
)
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.worker import Jobs

log = logging.getLogger(__name__)

_MERGE_RULES = b"""\
# Git keeps both sides' lines. Logs are read so, and these notes are written again from the logs.
*.jsonl merge=union
/Home.md merge=union
/Brief.md merge=union
/memory/facts.md merge=union
"""


class Vault:
    """Reads and writes a vault's visible files, on either back end."""

    def __init__(
        self,
        storage: Storage,
        settings: Settings,
        index_dir: Path,
        locks: Path,
        caches: KnownCaches,
        folder: Path | None = None,
    ) -> None:
        """Add the starter files if it is new.

        `index_dir` and `locks` are this machine's. `folder` is the vault's own, if it has one.
        """
        self.storage = storage
        self.location = storage.location
        self.folder = folder
        self.index_dir = index_dir
        self.caches = caches
        # Only for a database's vault, whose cache may be evicted once it is closed.
        self.open_cache: OpenCache | None = None
        self.prompts_dir = settings.prompts_dir
        inside = folder and index_dir.is_relative_to(folder) and index_dir.relative_to(folder)
        self.visibility = Visibility(
            storage, settings, [inside.as_posix()] if inside else [], folder
        )
        self.is_hidden = self.visibility.is_hidden
        self._synced = SyncedFiles(storage)
        self.jobs = Jobs()
        self._leases: dict[str, Lease] = {}
        self._locks = locks
        self._local = threading.local()
        self._warnings: Counter[str] = Counter()
        if scaffold.read_format_version(storage) is None and self.is_writable:
            self._add_starter_files()
        self.settle()
        if folder and self.is_writable:
            self._add_merge_rules()
        for warning in self.visibility.idle_exclusions():
            log.warning("%s", warning)

    @property
    def is_writable(self) -> bool:
        return self.storage.is_writable

    @property
    def open_transaction(self) -> Transaction | None:
        """The transaction that this thread is inside, if any."""
        return getattr(self._local, "transaction", None)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Hold the writer lock, and on leaving make all the changes durably, or none.

        A transaction inside another joins it. Do not search or call a model inside one.
        """
        if self.open_transaction:
            yield self.open_transaction
            return
        with keeping_the_writer_lock(self.storage), self.storage.writing() as changes:
            for lease in list(self._leases.values()):
                lease.confirm()
            transaction = self._local.transaction = Transaction(self.storage, self.visibility)
            try:
                yield transaction
                for work in transaction.before_commit.values():
                    work()
            finally:
                self._local.transaction = None
            require_downloaded(self.storage, (change.path for change in transaction.changes))
            changes += transaction.changes

    def reading(self) -> AbstractContextManager[Transaction]:
        """The files as of one moment: writers wait. A read-only vault has none to hold off."""
        if self.is_writable:
            return self.transaction()
        return nullcontext(Transaction(self.storage, self.visibility))

    def settle(self) -> None:
        """Wait for a commit in progress, or finish one that a crash cut short."""
        self.storage.settle()

    def lock(self, name: str) -> Lock:
        """For one of this machine's caches, which its processes share."""
        return Lock(self._locks / f"{name}.lock")

    def lease(self, name: str) -> Lease:
        """For work that only one process may do at a time, on any machine."""
        return self._leases.setdefault(name, Lease(self.storage, name))

    def changes_since(self, cursor: object) -> Changes[str]:
        """The paths that any process has written since a cursor. See `Projection`."""
        return self.storage.changes_since(cursor)

    def logs_since(self, folder: str, cursor: object) -> Changes[str]:
        """Like `changes_since`, for the logs under `folder`. From the start, it gives them all."""
        changes = self.changes_since(cursor)
        paths = self.files(folder) if changes.from_start else changes.items
        logs = [path for path in paths if layout.is_under(path, folder) and path.endswith(".jsonl")]
        return Changes(logs, changes.cursor, changes.from_start)

    def announce(self, paths: Iterable[str]) -> None:
        """Tell the projections of every process about files that someone else wrote."""
        self.storage.announce(paths)

    def clear_announcements(self) -> None:
        """Erase the file names that projections were told of. Each then looks at everything."""
        self.storage.clear_announcements()

    def watch(
        self, tracks: Callable[[str], bool], on_change: Callable[[], None]
    ) -> Callable[[], None]:
        """Call `on_change` when a tracked file may have been edited. Returns what stops it."""

        def is_wanted(path: str) -> bool:
            path = placeholder_for(path) or path
            return not self.is_hidden(path) and (path.endswith("/") or tracks(path))

        return self.storage.watch(is_wanted, on_change)

    def exists(self, path: str) -> bool:
        return self.storage.version(self.visibility.checked(path)) is not None

    def version(self, path: str) -> str | None:
        """A text that changes whenever the file does. None when it is gone or excluded.

        A note's conflict copy is as good as excluded, and one that iCloud took is `OFFLOADED`.
        """
        try:
            version = self.storage.version(path := self.visibility.checked(path))
        except RefusedError:
            return None
        if version is None:
            return OFFLOADED if self._is_offloaded(path) else None
        return version if is_merged_by_doctor(path) or not self.original_of(path) else None

    def original_of(self, path: str) -> str | None:
        """The file of which this one is a sync service's conflict copy, if it is one."""
        return self._synced.original_of(path)

    def lookalike_of(self, path: str) -> str | None:
        """The note of which this one may be a conflict copy. Both are read."""
        return self._synced.lookalike_of(path)

    def size(self, path: str) -> int:
        """In bytes; 0 when it is gone."""
        entry = self.storage.entry(self.visibility.checked(path))
        return entry.size if entry else 0

    def saved_at(self, path: str) -> datetime | None:
        """When the file was last saved. None when it is gone."""
        entry = self.storage.entry(self.visibility.checked(path))
        return entry and entry.saved_at

    @property
    def obsidian(self) -> ObsidianSettings:
        """As they were at the last look at the files."""
        return self.visibility.obsidian

    def skipped(self) -> list[str]:
        """A line for each link, folder and Obsidian setting that could not be followed."""
        problems: list[str] = []
        for path in self.snapshot(problems):
            if original := self.lookalike_of(path):
                problems.append(f"{path}: may be a conflict copy of {original}; both are read")
        return problems

    def snapshot(
        self, problems: list[str], *, folder: str = "", skip: Container[str] = ()
    ) -> Snapshot:
        """The version of every visible file, but for the folders in `skip`.

        What is passed over joins `problems`.
        """
        self.visibility.follow_obsidian()
        problems += self.obsidian.problems
        if folder:
            return self.storage.snapshot(folder, self._leaving_out(skip), problems)
        is_left_out = self._leaving_out(skip)

        def naming_placeholders(path: str) -> bool:
            if not is_left_out(path):
                return False
            if (offloaded := placeholder_for(path)) and not is_left_out(offloaded):
                problems.append(offloaded_warning(offloaded))
            return True

        found = self.storage.snapshot("", naming_placeholders, problems)
        for path in list(filter(self._synced.original_of, found)):
            said = f"{path}: is a conflict copy of {self.original_of(path)}"
            if is_merged_by_doctor(path):
                problems.append(f"{said}; `brain doctor --fix` merges the two")
            else:
                problems.append(f"{said}, and is not read; compare the two and delete one")
                del found[path]
        return found

    def files(self, folder: str, suffix: str = "") -> list[str]:
        """The sorted paths of the files under `folder` whose names end in `suffix`."""
        paths = self.storage.paths(self.visibility.checked(folder), self.is_hidden)
        return sorted(path for path in paths if path.endswith(suffix))

    def holding(
        self,
        folder: str,
        needles: Collection[bytes],
        suffix: str | tuple[str, ...] = "",
        *,
        skip: Container[str] = (),
    ) -> list[str]:
        """Those of `files` that hold any of the needles, but for the folders in `skip`."""
        if not needles:
            return []
        paths = self.storage.paths(folder, self._leaving_out(skip))
        return self.storage.holding(sorted(p for p in paths if p.endswith(suffix)), needles)

    def own_notes(self) -> list[str]:
        """The sorted paths of the user's Markdown files. Our own folder is not walked."""
        ours = f"{layout.BRAIN}/"
        paths = self.storage.paths("", lambda path: path.startswith(ours) or self.is_hidden(path))
        return sorted(path for path in paths if path.endswith(".md") and not self.original_of(path))

    def rows(self, path: str, after: str | None = None) -> Reading:
        """What was appended to a log after a cursor, or all of it if it was rewritten since."""
        return self.storage.rows(self.visibility.checked(path), after)

    def read_bytes(self, path: str, limit: float = MAX_FILE_BYTES) -> bytes:
        """`limit` is in bytes. A file of ours may be read whatever its size."""
        try:
            entry = self.storage.entry(checked := self.visibility.checked(path))
            if entry and entry.size > limit:
                most = f"{limit / 1024**2:.0f} MB"
                raise UnreadableFileError(f"{path}: cannot be read: it is over the limit of {most}")
            data = self.storage.read(checked) if entry else None
        except OSError as error:
            if is_shortage(error):
                raise
            raise UnreadableFileError(f"{path}: cannot be read: {error.strerror}") from error
        if data is None and self._is_offloaded(checked):
            raise UnreadableFileError(offloaded_warning(path))
        if data is None:
            raise NotFoundError(f"There is no file {path} in the vault")
        return data

    def read_text(self, path: str) -> str:
        """A text file in any common encoding, in NFC and with `\\n` line ends."""
        data = self.read_bytes(path)
        try:
            return decode(data)
        except UnreadableFileError as error:
            raise UnreadableFileError(f"{path}: cannot be read: {error}") from error

    def read_json(self, path: str) -> Any:
        try:
            return json.loads(self.read_text(path))
        except (ValueError, RecursionError) as error:
            raise UnreadableFileError(f"{path}: is not valid JSON: {error}") from error

    def warn(self, message: str) -> None:
        """Report, once, a problem that does not stop the work."""
        self._warnings[message] += 1
        if self._warnings[message] == 1:
            log.warning("%s", message)

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)

    @contextmanager
    def collecting_warnings(self, into: list[str]) -> Iterator[None]:
        """Add to `into` the problems met inside the block, even those reported before."""
        before = self._warnings.copy()
        yield
        into += self._warnings.copy() - before

    def _is_offloaded(self, path: str) -> bool:
        """Only the user's files: ours are read as missing, named, and never written."""
        return not layout.is_under(path, layout.BRAIN) and is_offloaded(self.storage, path)

    def _leaving_out(self, folders: Container[str]) -> Callable[[str], bool]:
        def is_left_out(path: str) -> bool:
            return self.is_hidden(path) or (path[-1] == "/" and path[:-1] in folders)

        return is_left_out if folders else self.is_hidden

    def _add_starter_files(self) -> None:
        """Past the transaction, which refuses dot-files."""
        self.visibility.checked(layout.BRAIN)
        files = {path: text.encode() for path, text in scaffold.STARTER_FILES.items()}
        if self.folder:
            files[layout.GITIGNORE] = scaffold.GITIGNORE
        with self.storage.writing() as changes:
            require_downloaded(self.storage, files)
            missing = (path for path in files if self.storage.version(path) is None)
            changes += [Change("write", path, files[path]) for path in missing]

    def _add_merge_rules(self) -> None:
        """Also to a vault that exists. A file that is there is the user's to change."""
        if self.storage.version(layout.GITATTRIBUTES) is None:
            try:
                with self.storage.writing() as changes:
                    changes.append(Change("write", layout.GITATTRIBUTES, _MERGE_RULES))
            except VaultError as error:
                self.warn(f"{layout.GITATTRIBUTES} was not added: {error}")
