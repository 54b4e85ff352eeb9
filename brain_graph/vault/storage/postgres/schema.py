"""The tables, which make and upgrade themselves in the first schema of the search path."""

import logging
from typing import NamedTuple

from psycopg import Connection, sql
from psycopg.errors import InsufficientPrivilege, ReadOnlySqlTransaction

from brain_graph.errors import VaultError

log = logging.getLogger(__name__)

_TABLES = [f"brain_{name}" for name in ("schema", "vaults", "files", "rows", "vectors", "leases")]

# Only ever add to this list: a database runs those that it has not run yet.
_MIGRATIONS = [
    """
    CREATE TABLE brain_vaults (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        name text NOT NULL UNIQUE,
        -- Counts commits. `deleted_at` is the last one that deleted a file.
        seq bigint NOT NULL DEFAULT 0,
        deleted_at bigint NOT NULL DEFAULT 0,
        -- A random number for each of the latest commits, for a writer that heard no answer.
        receipts bigint[] NOT NULL DEFAULT '{}'
    );
    CREATE TABLE brain_files (
        vault uuid REFERENCES brain_vaults ON DELETE CASCADE,
        path text COLLATE "C",
        -- The commits that last changed it, and that last wrote it whole.
        seq bigint NOT NULL,
        written_at bigint NOT NULL,
        size bigint NOT NULL,
        saved_at timestamptz NOT NULL DEFAULT now(),
        -- NULL for a log, whose lines are in brain_rows.
        data bytea,
        PRIMARY KEY (vault, path)
    );
    CREATE INDEX brain_files_by_seq ON brain_files (vault, seq);
    CREATE TABLE brain_rows (
        vault uuid,
        path text COLLATE "C",
        number bigint,
        line text NOT NULL,
        PRIMARY KEY (vault, path, number),
        FOREIGN KEY (vault, path) REFERENCES brain_files ON DELETE CASCADE
    );
    CREATE TABLE brain_vectors (
        vault uuid REFERENCES brain_vaults ON DELETE CASCADE,
        key text COLLATE "C",
        model text COLLATE "C",
        data bytea NOT NULL,
        PRIMARY KEY (vault, key, model)
    );
    """,
    """
    CREATE TABLE brain_leases (
        vault uuid REFERENCES brain_vaults ON DELETE CASCADE,
        name text COLLATE "C",
        holder text NOT NULL,
        expires_at timestamptz NOT NULL,
        PRIMARY KEY (vault, name)
    );
    """,
]

# The entries of the search path in order, with what `$user` and quotes stand for.
_PATH = """
    SELECT schema, entry = '$user', schema = ANY(current_schemas(false)), EXISTS (
        SELECT FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = schema AND relname = 'brain_schema'
    )
    FROM regexp_matches(current_setting('search_path'), '"((?:[^"]|"")+)"|([^\\s,"]+)', 'g')
        WITH ORDINALITY AS found (parts, place),
    coalesce(replace(parts[1], '""', '"'), lower(parts[2] COLLATE "C")) AS entry,
    CAST(CASE entry WHEN '$user' THEN current_user ELSE entry END AS name) AS schema
    WHERE NOT starts_with(entry, 'pg_') ORDER BY place
"""
_OUR_TABLES = """
    FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = current_schema AND relname = ANY(%s)
"""
_GRANTEES = f"""
    SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM (SELECT relacl, relowner {_OUR_TABLES}) AS tables, aclexplode(relacl)
    WHERE grantee != relowner ORDER BY 1
"""


class _Schema(NamedTuple):
    name: str
    is_the_roles_own: bool
    is_usable: bool
    has_tables: bool


def migrate(connection: Connection, location: str, search_path: str | None) -> str:
    """Make or upgrade the tables, and return their schema's name in quotes.

    Up to date, it only reads: the application's role then needs no right to create tables.
    """
    with connection.transaction():
        # NULL is the role's default, whatever a pooler's last client has left in this session.
        connection.execute("SELECT set_config('search_path', %s, true)", [search_path])
        schema = _our_schema(connection, location)
    try:
        if _version(connection, schema, location) < len(_MIGRATIONS):
            with connection.transaction():
                _upgrade(connection, schema, location)
    except (InsufficientPrivilege, ReadOnlySqlTransaction) as error:
        raise VaultError(
            f"Cannot use the tables in the schema {schema} of {location}:"
            f" {error.diag.message_primary}. Their owner makes or upgrades them by opening a vault,"
            f" and can then let this role in: GRANT SELECT, INSERT, UPDATE, DELETE"
            f" ON {', '.join(_TABLES)} TO {connection.info.user}"
        ) from None
    return sql.Identifier(schema).as_string(connection)


def _our_schema(connection: Connection, location: str) -> str:
    """The first of the path. `$user` counts only if that hides no tables of the next."""
    path = [_Schema(*row) for row in connection.execute(_PATH)]
    path = [schema for schema in path if schema.is_usable or not schema.is_the_roles_own]
    if not path or not path[0].is_usable:
        raise VaultError(
            f"The first schema of the search path{f', {path[0].name},' if path else ''} does not"
            f" exist in {location}, or this role may not use it; create it, or change the path"
        )
    first, holding = path[0], next((s for s in path if s.has_tables and s.is_usable), path[0])
    # A role's own schema enters the default path by being created, which nobody meant as a move.
    if first.is_the_roles_own and holding in path[:2]:
        return holding.name
    if holding is not first:
        log.warning(
            "New tables are made in the schema %s of %s. Those in %s are not used; to use them,"
            " put that schema first in the search path",
            *(first.name, location, holding.name),
        )
    return first.name


def _upgrade(connection: Connection, schema: str, location: str) -> None:
    connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
    connection.execute(sql.SQL("SET LOCAL search_path = {}").format(sql.Identifier(schema)))
    connection.execute("SET LOCAL idle_in_transaction_session_timeout = '30s'")
    # Replicas start together.
    connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('brain_schema', 0))")
    if (found := _version(connection, schema, location)) == len(_MIGRATIONS):
        return
    connection.execute("CREATE TABLE IF NOT EXISTS brain_schema (version integer PRIMARY KEY)")
    for version in range(found, len(_MIGRATIONS)):
        connection.execute(_MIGRATIONS[version])
        connection.execute("INSERT INTO brain_schema VALUES (%s)", [version + 1])
    if found < 2:
        _keep_to_the_owner(connection, warn=found > 0)


def _keep_to_the_owner(connection: Connection, *, warn: bool) -> None:
    """Default privileges, as on Supabase, open every new table to other roles.

    A grant does not say whether it was meant, so all go. Later ones are left alone.
    """
    # An administrator may be the one who upgrades.
    query = f"SELECT relowner::regrole::text {_OUR_TABLES}"
    [(owner,)] = connection.execute(query, [["brain_vaults"]])
    connection.execute(f"ALTER TABLE brain_leases OWNER TO {owner}")
    if roles := ", ".join(role for (role,) in connection.execute(_GRANTEES, [_TABLES])):
        connection.execute(f"REVOKE ALL ON {', '.join(_TABLES)} FROM {roles} CASCADE")
        if warn:
            log.warning("The upgrade took the memory's tables from the roles %s", roles)


def _version(connection: Connection, schema: str, location: str) -> int:
    # From the catalog itself: a lookup by name may not yet see what another replica has made.
    exists = "SELECT FROM pg_tables WHERE schemaname = %s AND tablename = 'brain_schema'"
    if not connection.execute(exists, [schema]).rowcount:
        return 0
    query = sql.SQL("SELECT coalesce(max(version), 0) FROM {}.brain_schema")
    version: int = connection.execute(query.format(sql.Identifier(schema))).fetchall()[0][0]
    if version > len(_MIGRATIONS):
        raise VaultError(
            f"The tables in {location} have version {version}, and this brain-graph knows"
            f" {len(_MIGRATIONS)}; upgrade it"
        )
    return version
