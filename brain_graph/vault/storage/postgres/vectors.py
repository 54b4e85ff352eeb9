"""A vault's vectors in its database, from which any machine fills its own index."""

from collections.abc import Collection, Mapping
from uuid import UUID

from brain_graph.vault.storage.postgres.connections import Database


class PostgresVectors:
    def __init__(self, database: Database, vault: UUID, is_writable: bool) -> None:
        self._is_writable = is_writable
        self._database = database
        self._vault = vault

    def get(self, model: str, keys: Collection[str]) -> dict[str, bytes]:
        query = (
            "SELECT key, data FROM brain_vectors WHERE vault = %s AND model = %s AND key = ANY(%s)"
        )
        return dict(self._database.rows(query, self._vault, model, list(keys), binary=True))

    def put(self, model: str, vectors: Mapping[str, bytes]) -> None:
        # In order of their keys, so that two machines with the same texts cannot deadlock.
        query = """
            INSERT INTO brain_vectors (vault, model, key, data)
            SELECT %s, %s, * FROM unnest(%s::text[], %b::bytea[]) ORDER BY 3 ON CONFLICT DO NOTHING
        """
        self._execute(query, model, list(vectors), list(vectors.values()))

    def keep_only(self, keys: Collection[str]) -> None:
        query = """
            DELETE FROM brain_vectors v WHERE vault = %s
            AND NOT EXISTS (SELECT FROM unnest(%s::text[]) kept WHERE kept = v.key)
        """
        self._execute(query, list(keys), is_slow=True)

    def drop_model(self, model: str) -> None:
        self._execute(
            "DELETE FROM brain_vectors WHERE vault = %s AND model = %s", model, is_slow=True
        )

    def _execute(self, query: str, *values: object, is_slow: bool = False) -> None:
        """Write, if this role may. A reader keeps what it embeds in its own cache."""
        if self._is_writable:
            self._database.rows(query, self._vault, *values, is_slow=is_slow)
