"""SQLite files under the index folder. They are caches: any may be deleted at any time."""

import logging
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from brain_graph.errors import VaultError
from brain_graph.vault.cache.shortage import raise_if_short

T = TypeVar("T")

log = logging.getLogger(__name__)


class CacheDatabase:
    """Opens on first use, and again when its file was replaced. Callers hold a `Lock` around it."""

    def __init__(self, path: Path, schema: str, version: int) -> None:
        self.path = path
        self._schema = schema + "CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;"
        self._version = version
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        # Inside `reading`, where no other process's commit can be seen.
        self._data_version: int | None = None

    @property
    def sql(self) -> sqlite3.Connection:
        if self._connection is None:
            try:
                self._connection = self._connect()
            except BaseException:
                # Half opened, it may have no tables yet, which would later pass for damage.
                self.close()
                raise
            self._inode = self.path.stat().st_ino
        return self._connection

    def open_in_memory(self) -> sqlite3.Connection:
        """Use an empty database that needs no disk, until `close`."""
        self.close()
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        self._connection.executescript(self._schema)
        return self._connection

    def is_replaced(self) -> bool:
        """Whether the file that is open is no longer the one on disk."""
        try:
            return self._connection is not None and self.path.stat().st_ino != self._inode
        except (FileNotFoundError, NotADirectoryError):
            return True

    def drop_if_replaced(self) -> bool:
        """Close the file if it was replaced, and say whether it was."""
        if is_replaced := self.is_replaced():
            self.close()
        return is_replaced

    def repairing(self, work: Callable[[], T]) -> T:
        """Run `work`, and if the file is damaged run it again on an empty one."""
        self.drop_if_replaced()
        try:
            return work()
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise_if_short(error, self.path.parent)
            log.warning("Starting %s afresh, which is damaged: %s", self.path.name, error)
            self.delete()
        try:
            return work()
        except sqlite3.DatabaseError as error:
            raise VaultError(f"Cannot write {self.path}: {error}") from error

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Read as of one moment. A write, which needs the `Lock`, may end the transaction."""
        with self.sql as sql:
            if not sql.in_transaction:
                sql.execute("BEGIN")
            (self._data_version,) = sql.execute("PRAGMA data_version").fetchone()
            try:
                yield
            finally:
                self._data_version = None

    def stamp(self) -> object:
        """A value that changes whenever any process writes to the database."""
        sql = self.sql
        version = self._data_version or sql.execute("PRAGMA data_version").fetchone()[0]
        return sql, sql.total_changes, version

    def get(self, key: str) -> str | None:
        row = self.sql.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    def set(self, key: str, value: str) -> None:
        with self.sql as sql:
            sql.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def unset(self, key: str) -> None:
        with self.sql as sql:
            sql.execute("DELETE FROM meta WHERE key = ?", (key,))

    def purge(self) -> None:
        """Leave no trace in the files of rows that were deleted."""
        # `secure_delete` is not enough: when SQLite moves rows between pages, old copies stay.
        self.sql.execute("VACUUM")
        is_blocked, _, _ = self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_blocked:
            raise VaultError(f"Cannot erase from {self.path} while another process reads it")

    def delete(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            self.path.with_name(self.path.name + suffix).unlink(missing_ok=True)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _upgrade_from(self, version: int) -> str | None:
        """The statements that bring another version up to date. With none, it is deleted."""
        return None

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        sql = self._connection = sqlite3.connect(self.path, check_same_thread=False, timeout=60)
        (version,) = sql.execute("PRAGMA user_version").fetchone()
        if upgrade := self._upgrade_from(version):
            sql.executescript(f"BEGIN; {upgrade} PRAGMA user_version = {self._version}; COMMIT;")
        elif version != self._version:
            self.delete()
            sql = self._connection = sqlite3.connect(self.path, check_same_thread=False, timeout=60)
            sql.execute("PRAGMA journal_mode = WAL")
            sql.executescript(
                f"BEGIN; {self._schema} PRAGMA user_version = {self._version}; COMMIT;"
            )
        sql.execute("PRAGMA synchronous = NORMAL")
        sql.execute("PRAGMA secure_delete = ON")
        return sql
