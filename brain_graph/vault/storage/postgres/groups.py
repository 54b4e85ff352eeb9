"""The vaults of one database, taken together."""

from collections.abc import Collection, Sequence
from uuid import UUID

from brain_graph.vault.storage.postgres.connections import Database
from brain_graph.vault.storage.postgres.listing import file_version


class PostgresVaults:
    def __init__(self, url: str, timeout: float) -> None:
        self._database = Database.join(url, timeout)
        self.identity = self._database.identity

    def read_in_each(self, prefix: str, path: str, besides: Sequence[str]) -> dict[str, bytes]:
        """One file of each vault, by the vault's name, where it holds any but `besides`."""
        query = """
            SELECT name, data FROM brain_vaults JOIN brain_files ON vault = id
            WHERE starts_with(name, %s) AND path = %s
            AND EXISTS (SELECT FROM brain_files WHERE vault = id AND path != ALL(%s))
        """
        return dict(self._database.rows(query, prefix, path, list(besides), is_slow=True))

    def has_name(self, prefix: str, rest: str) -> bool:
        """Whether a vault's name is `prefix` and then a match of the regular expression `rest`."""
        query = """
            SELECT FROM brain_vaults
            WHERE starts_with(name, %s) AND substr(name, length(%s::text) + 1) ~ %s LIMIT 1
        """
        return bool(self._database.rows(query, prefix, prefix, f"^{rest}$"))

    def versions(self, ids: Collection[UUID], path: str) -> dict[UUID, str]:
        """The version of one file in each of these vaults that exists, or "" where it has none."""
        query = """
            SELECT id, f.seq, saved_at FROM brain_vaults
            LEFT JOIN brain_files f ON vault = id AND path = %s WHERE id = ANY(%s)
        """
        rows = self._database.rows(query, path, list(ids))
        return {row[0]: file_version(*row) if row[1] else "" for row in rows}

    def delete(self, name: str) -> bool:
        """Delete a vault with its files, rows and vectors. False if there was none."""
        query = "DELETE FROM brain_vaults WHERE name = %s RETURNING id"
        return bool(self._database.rows(query, name, is_slow=True))

    def close(self) -> None:
        self._database.leave()
