"""This process's copy of a vault's list of files, so that a turn's many checks cost no query."""

import threading
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from brain_graph.vault.storage.postgres.connections import Connection
from brain_graph.vault.storage.protocol import Changes

# One statement, so that the files are those of the very commit that it names. All are listed if
# the commit that we know is not among the latest: a backup may have been restored since.
_NEWS = """
    SELECT v.seq, v.receipts[1], whole, f.path, f.seq, f.written_at, f.size, f.saved_at
    FROM brain_vaults v CROSS JOIN LATERAL (
        SELECT v.deleted_at > %(seq)s OR %(receipt)s::bigint <> ALL(v.receipts) AS whole
    ) listing LEFT JOIN brain_files f
    ON f.vault = v.id AND f.seq > CASE WHEN whole THEN 0 ELSE %(seq)s END
    WHERE v.id = %(vault)s
"""


def file_version(vault: UUID, seq: int, saved_at: datetime) -> str:
    """With the time, since commits are numbered a second time after a backup is restored."""
    return f"{vault.hex[:8]}:{seq}:{saved_at.timestamp()}"


class Listed(NamedTuple):
    seq: int
    written_at: int
    size: int
    saved_at: datetime


class State(NamedTuple):
    """The files as of the commit `seq`. It is replaced, never changed."""

    seq: int
    receipt: int
    files: Mapping[str, Listed]


class Listing:
    def __init__(self, vault: UUID) -> None:
        self.state = State(0, 0, {})
        self._vault = vault
        self._lock = threading.Lock()

    def refresh(self, connection: Connection) -> bool:
        """False when the vault is gone."""
        before = self.state
        known = {"vault": self._vault, "seq": before.seq, "receipt": before.receipt}
        rows = connection.execute(_NEWS, known).fetchall()
        if not rows:
            return False
        seq, receipt, is_whole = rows[0][:3]
        if seq < before.seq:
            # The database was restored from a backup, and what we know of it is from its future.
            return False
        if seq > before.seq or (seq and receipt != before.receipt):
            kept = {} if is_whole else before.files
            files = {**kept, **{row[3]: Listed(*row[4:]) for row in rows if row[3]}}
            with self._lock:
                if seq > self.state.seq or self.state is before:
                    self.state = State(seq, receipt or 0, files)
        return True

    def changes_since(self, before: State | None) -> Changes[str]:
        now = self.state
        if before is None or before is now:
            return Changes((), now, from_start=before is None)
        written = {path for path, file in now.files.items() if before.files.get(path) != file}
        return Changes(written | (before.files.keys() - now.files.keys()), now)
