"""One vault in a database. Its row is its writer lock, so commits have one order."""

import math
import secrets
import threading
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

import psycopg
from psycopg.errors import LockNotAvailable

from brain_graph.errors import VaultError
from brain_graph.vault.cache.lock import Patience
from brain_graph.vault.storage.jsonl import as_utf8, read_lines
from brain_graph.vault.storage.postgres.connections import (
    DEFAULT_SECONDS,
    Connection,
    Database,
    NoAnswerError,
    Rows,
)
from brain_graph.vault.storage.postgres.leases import PostgresLeases
from brain_graph.vault.storage.postgres.listing import Listed, Listing, State, file_version
from brain_graph.vault.storage.postgres.vectors import PostgresVectors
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

T = TypeVar("T")

# Every call into the memory refreshes the listing. Long work inside one does so this often.
_STALE_SECONDS = 1.0
_WAIT_SECONDS = 120
_OUTCOME_SECONDS = 15
_RECEIPTS = 100
# What a frozen process holds is freed after this many timeouts.
_TIMEOUTS_A_LEASE = 3
_BATCH_BYTES = 1_000_000

# The server ends the transaction of a client that neither speaks nor listens. It would not do so
# in the middle of a pipeline, so none is used.
_BEGIN = """
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = {wait};
    SET LOCAL idle_in_transaction_session_timeout = {term};
    SET LOCAL tcp_user_timeout = {term};
    SELECT seq FROM brain_vaults WHERE id = '{vault}' FOR NO KEY UPDATE;
    SET LOCAL lock_timeout = 0
"""
_DELETE = "DELETE FROM brain_files WHERE vault = %s AND path = ANY(%s)"
_WRITE = f"""
    WITH files AS (
        INSERT INTO brain_files AS f (vault, seq, written_at, path, size, data)
        SELECT %(vault)s, %(seq)s::bigint, %(seq)s::bigint, *
        FROM unnest(%(paths)s::text[], %(sizes)s::bigint[], %(data)b::bytea[])
        ON CONFLICT (vault, path) DO UPDATE
        SET seq = excluded.seq, size = f.size + excluded.size, saved_at = now()
    ), ends AS MATERIALIZED (
        SELECT file, new.path, (
            SELECT coalesce(max(number), 0) FROM brain_rows r
            WHERE vault = %(vault)s AND r.path = new.path
        ) AS last FROM unnest(%(paths)s::text[]) WITH ORDINALITY AS new (path, file)
    ), lines AS (
        INSERT INTO brain_rows SELECT %(vault)s, path, last + place, line
        FROM unnest(%(files)s::bigint[], %(places)s::bigint[], %(lines)s::text[])
        AS new (file, place, line) JOIN ends USING (file)
    )
    UPDATE brain_vaults SET seq = %(seq)s, deleted_at = greatest(deleted_at, %(deleted_at)s),
    receipts = (%(receipt)s::bigint || array_remove(receipts, %(receipt)s::bigint))[1:{_RECEIPTS}]
    WHERE id = %(vault)s
"""
_READ = """
    SELECT f.seq, f.written_at, f.data, r.number, r.line, f.saved_at
    FROM brain_files f LEFT JOIN brain_rows r ON (r.vault, r.path) = (f.vault, f.path)
    AND r.number >= CASE WHEN f.written_at = %(written_at)s THEN %(number)s ELSE 0 END
    WHERE f.vault = %(vault)s AND f.path = %(path)s ORDER BY r.number
"""
_HOLDING = """
    SELECT path FROM brain_files WHERE vault = %(vault)s AND path = ANY(%(paths)s)
    AND EXISTS (SELECT FROM unnest(%(bytes)s::bytea[]) needle WHERE position(needle IN data) > 0)
    UNION SELECT path FROM brain_rows WHERE vault = %(vault)s AND path = ANY(%(paths)s)
    AND EXISTS (SELECT FROM unnest(%(texts)s::text[]) needle WHERE strpos(line, needle) > 0)
"""


class PostgresStorage:
    is_edited_outside = False

    def __init__(
        self, url: str, name: str, *, create: bool = True, timeout: float = DEFAULT_SECONDS
    ) -> None:
        self._database = database = Database.join(url, timeout)
        self.database = database.identity
        self.location = f"{name} in {database.location}"
        try:
            found = database.run(lambda connection: _find(connection, name, create))
            if found is None:
                raise VaultError(f"There is no vault {self.location}; create it with `brain init`")
            self.id, self._is_writable = found
            self._listing = Listing(self.id)
            self._version = partial(file_version, self.id)
            self._local = threading.local()
            self.refresh()
        except BaseException:
            database.leave()
            raise
        self.vectors: SharedVectors | None = PostgresVectors(database, self.id, self._is_writable)
        self._writer = threading.Lock()
        self._is_closed = False
        term = max(1, _TIMEOUTS_A_LEASE * timeout)
        self.leases: Leases = PostgresLeases(self._rows, self.id, term)
        self.renew_writer_lock: Callable[[], None] | None = self._show_life
        self._patience = Patience(max(_WAIT_SECONDS, 2 * term), brief=timeout)
        self._in_transaction: Connection | None = None
        self._showing_life = threading.Lock()

    @property
    def is_writable(self) -> bool:
        return self._is_writable

    def refresh(self) -> bool:
        self._refreshed_at = time.monotonic()
        return self._run(self._listing.refresh)

    def settle(self) -> None:
        """A commit is never seen half done here."""

    @contextmanager
    def writing(self) -> Iterator[list[Change]]:
        seconds = self._patience.seconds()
        deadline = time.monotonic() + seconds
        # Threads wait here, and not each with a connection of the pool.
        if self._writer.acquire(timeout=seconds):
            try:
                while (left := deadline - time.monotonic()) > 0:
                    with self._database.beginning(partial(self._begin, left)) as (connection, last):
                        if last is None:
                            continue
                        self._patience.note(got_it=True)
                        receipt = secrets.randbits(63)
                        with self._holding(connection):
                            yield (changes := list[Change]())
                            was_heard = self._commit(connection, changes, last + 1, receipt)
                    if changes and not was_heard:
                        self._require_committed(last + 1, receipt)
                    return
            finally:
                self._writer.release()
        self._patience.note(got_it=False)
        raise VaultError(f"Another writer has held {self.location} for too long")

    def entry(self, path: str) -> Entry | None:
        file = self._files().get(path)
        return file and Entry(self._version(file.seq, file.saved_at), file.size, file.saved_at)

    def version(self, path: str) -> str | None:
        return self._version(file.seq, file.saved_at) if (file := self._files().get(path)) else None

    def read(self, path: str) -> bytes | None:
        if not (rows := self._select(path)):
            return None
        data: bytes | None = rows[0][2]
        return "".join(f"{row[4]}\n" for row in rows if row[3]).encode() if data is None else data

    def rows(self, path: str, after: str | None = None) -> Reading:
        """Read a log after a cursor, whose checksum tells if a restored backup lacks its line."""
        vault, _, place = (after or "").partition("/")
        is_ours = vault == self.id.hex and place.count(":") == 2
        written_at, number, checksum = map(int, place.split(":")) if is_ours else (0, 0, 0)
        if not (rows := self._select(path, written_at, number)):
            return Reading()
        seq, now_written_at, data = rows[0][:3]
        from_start = now_written_at != written_at
        start = 0 if from_start else number
        lines = [row[4].encode() for row in rows if row[3]] if data is None else data.splitlines()
        last = zlib.crc32(lines[-1]) if lines else 0
        if start and (data is not None or not lines or zlib.crc32(lines.pop(0)) != checksum):
            return self.rows(path)
        reading = read_lines(lines, start + 1)
        reading.cursor = f"{self.id.hex}/{now_written_at}:{start + len(lines)}:{last}"
        reading.version, reading.from_start = self._version(seq, rows[0][5]), from_start
        return reading

    def paths(self, folder: str, is_hidden: IsHidden) -> list[str]:
        return list(self.snapshot(folder, is_hidden, []))

    def snapshot(self, folder: str, is_hidden: IsHidden, problems: list[str]) -> Snapshot:
        prefix = f"{folder}/" if folder else ""
        return {
            path: self._version(file.seq, file.saved_at)
            for path, file in self._files().items()
            if path.startswith(prefix) and not is_hidden(path)
        }

    def holding(self, paths: Sequence[str], needles: Collection[bytes]) -> list[str]:
        texts = [needle.decode() for needle in needles]
        values = {"vault": self.id, "paths": list(paths), "bytes": list(needles), "texts": texts}
        found = self._rows(_HOLDING, values, is_slow=True)
        return list(filter({path for (path,) in found}.__contains__, paths))

    def link_target(self, path: str) -> str | None:
        return None

    def changes_since(self, cursor: State | None) -> Changes[str]:
        return self._listing.changes_since(cursor)

    def announce(self, paths: Iterable[str]) -> None:
        """Every change is a commit, which readers see by themselves."""

    def clear_announcements(self) -> None:
        """No name outlives its file here."""

    def watch(self, is_wanted: IsHidden, on_change: Callable[[], None]) -> Callable[[], None]:
        return lambda: None

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._database.leave()

    def _files(self) -> Mapping[str, Listed]:
        if time.monotonic() - self._refreshed_at > _STALE_SECONDS:
            self.refresh()
        return self._listing.state.files

    def _run(self, work: Callable[[Connection], T]) -> T:
        """Run work; in a transaction on its connection, so that a writer needs no second one."""
        if (connection := getattr(self._local, "connection", None)) is None:
            return self._database.run(work)
        with self._database.explaining():
            return work(connection)

    def _rows(self, query: str, values: dict[str, Any], *, is_slow: bool = False) -> Rows:
        return self._run(lambda connection: connection.rows(query, values, is_slow=is_slow))

    def _select(self, path: str, written_at: int = 0, number: int = 0) -> Rows:
        if path not in self._files():
            return []
        values = {"vault": self.id, "path": path, "written_at": written_at, "number": number}
        return self._rows(_READ, values)

    @contextmanager
    def _holding(self, connection: Connection) -> Iterator[None]:
        self._local.connection = self._in_transaction = connection
        try:
            yield
        finally:
            with self._showing_life:
                self._local.connection = self._in_transaction = None

    def _show_life(self) -> None:
        with self._showing_life, self._database.explaining():
            if connection := self._in_transaction:
                connection.execute("SELECT 1")

    def _begin(self, seconds: float, connection: Connection) -> int | None:
        """Lock the vault, and return the number of its last commit. None if it stays locked."""
        # In parts, so that a server that makes us wait is not taken for a stalled one.
        wait = math.ceil(1000 * min(seconds, connection.timeout / 2))
        begin = _BEGIN.format(vault=self.id, wait=wait, term=int(1000 * self.leases.seconds))
        try:
            cursor = connection.execute(begin)
        except LockNotAvailable:
            return None
        while cursor.description is None and cursor.nextset():
            continue
        locked = cursor.fetchone()
        if not locked or (
            locked[0] != self._listing.state.seq and not self._listing.refresh(connection)
        ):
            raise VaultError(f"The vault {self.location} was deleted or restored; open it again")
        return int(locked[0])

    def _commit(
        self, connection: Connection, changes: Sequence[Change], seq: int, receipt: int
    ) -> bool:
        """False when the connection dropped before the server's answer to the commit."""
        for batch in _batches(changes):
            self._apply(connection, batch, seq, receipt)
        try:
            connection.commit()
            if changes:
                self._listing.refresh(connection)
        except psycopg.OperationalError as error:
            if not connection.broken:
                raise
            if isinstance(error, NoAnswerError):
                self._database.note_stall()
            return False
        return True

    def _apply(
        self, connection: Connection, changes: Sequence[Change], seq: int, receipt: int
    ) -> None:
        kept = [change for change in changes if change.action != "delete"]
        logs = {
            file: _lines(change.data)
            for file, change in enumerate(kept, start=1)
            if change.action == "append" or _is_log(change.path)
        }
        values = {
            "vault": self.id,
            "seq": seq,
            "deleted_at": seq if len(kept) < len(changes) else 0,
            "receipt": receipt,
            "paths": [change.path for change in kept],
            "sizes": [len(change.data) for change in kept],
            "data": [None if file in logs else c.data for file, c in enumerate(kept, start=1)],
            "files": [file for file, lines in logs.items() for _ in lines],
            "places": [place + 1 for lines in logs.values() for place in range(len(lines))],
            "lines": [line for lines in logs.values() for line in lines],
        }
        replaced = [change.path for change in changes if change.action != "append"]
        stored = self._listing.state.files
        size = sum(len(c.data) for c in kept) + sum(stored[p].size for p in replaced if p in stored)
        with connection.slowly() if size > _BATCH_BYTES else nullcontext():
            if replaced:
                connection.execute(_DELETE, [self.id, replaced])
            connection.execute(_WRITE, values)

    def _require_committed(self, seq: int, receipt: int) -> None:
        """Ask the server when it is back, so that the caller neither loses nor repeats a write."""
        # The row's lock waits for our own commit, should that still be under way.
        query = "SELECT seq, %s = ANY(receipts) FROM brain_vaults WHERE id = %s FOR SHARE"
        dropped = f"The connection to {self.location} dropped during a write"
        deadline = time.monotonic() + _OUTCOME_SECONDS
        while True:
            try:
                rows = self._database.rows(query, receipt, self.id)
                break
            except VaultError as error:
                if time.monotonic() > deadline or self._database.is_stalled:
                    raise VaultError(f"{dropped}, which may have been saved. {error}") from None
                time.sleep(0.1)
        latest, is_saved = rows[0] if rows else (0, False)
        if not is_saved:
            is_known = latest - seq < _RECEIPTS
            raise VaultError(f"{dropped}, which {'was not' if is_known else 'may have been'} saved")
        self._refreshed_at = -_STALE_SECONDS


def _find(connection: Connection, name: str, create: bool) -> tuple[UUID, bool] | None:
    """The vault's id, and whether we may write: not on a standby, nor as a role that only reads."""
    query = """
        SELECT id, current_setting('transaction_read_only') = 'off'
        AND has_table_privilege(%s, 'INSERT') FROM brain_vaults WHERE name = %s
    """
    values = [f"{connection.schema}.brain_rows", name]
    if not (found := connection.execute(query, values).fetchone()) and create:
        connection.execute(
            "INSERT INTO brain_vaults (name) VALUES (%s) ON CONFLICT DO NOTHING", [name]
        )
        found = connection.execute(query, values).fetchone()
    return (found[0], found[1]) if found else None


def _batches(changes: Sequence[Change]) -> Iterator[list[Change]]:
    """What one statement can write: each path once, and not too many bytes."""
    batch: dict[str, Change] = {}
    size = 0
    for change in changes:
        if change.path in batch or size > _BATCH_BYTES:
            yield list(batch.values())
            batch, size = {}, 0
        batch[change.path] = change
        size += len(change.data)
    if batch:
        yield list(batch.values())


def _lines(data: bytes) -> list[str]:
    # Only a damaged line can hold what a text column cannot.
    lines = as_utf8(data).replace(b"\0", b"?").splitlines()
    return [line.decode(errors="replace") for line in lines]


def _is_log(path: str) -> bool:
    return path.startswith("_brain/") and path.endswith(".jsonl")
