"""Connects to PostgreSQL: one pool for each database in a process, and errors that say why.

No error holds a password. A connection relies on no state of its session, and gives up on a silent
server by itself: the server's timeouts stop with its processes, and TCP's never fire while its
kernel answers.
"""

import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, ClassVar, TypeAlias, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout
from psycopg_pool import ConnectionPool, PoolTimeout

from brain_graph.errors import VaultError
from brain_graph.vault.cache.forks import reset_in_child
from brain_graph.vault.storage.postgres.address import read_address
from brain_graph.vault.storage.postgres.schema import migrate

T = TypeVar("T")
Rows: TypeAlias = list[tuple[Any, ...]]

DEFAULT_SECONDS = 10.0
_SLOW_FACTOR = 30
_OUR_TABLE = re.compile(r"brain_(?:vaults|files|rows|vectors|leases)\b")
_POOL_SIZE = 10
_QUICK_SECONDS = 1.0
# A stalled server is tried until nobody has asked for it for this long.
_WATCH_SECONDS = 60
# Where the address does not say otherwise. They find out an idle connection that has died.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}


class NoAnswerError(psycopg.OperationalError):
    """The server was silent for too long, and the connection is closed."""


class Connection(psycopg.Connection[tuple[Any, ...]]):
    timeout = DEFAULT_SECONDS
    # In quotes. Empty until it is known.
    schema = ""

    def execute(
        self, query: Any, params: Any = None, **options: Any
    ) -> psycopg.Cursor[tuple[Any, ...]]:
        """Name our tables with their schema, since a pooler keeps no search path for us."""
        if self.schema:
            schema = self.schema.replace("%", "%%") if params else self.schema
            query = _OUR_TABLE.sub(lambda table: f"{schema}.{table[0]}", query)
        return super().execute(query, params, **options)

    def rows(self, query: str, values: Any, *, is_slow: bool = False, **options: Any) -> Rows:
        """Run a statement, and return its rows if it has any."""
        with self.slowly() if is_slow else nullcontext():
            cursor = self.execute(query, values, **options)
            return cursor.fetchall() if cursor.description is not None else []

    def wait(self, gen: PQGen[T], *arguments: Any, **keywords: Any) -> T:
        """Wait for the server, and close if it stays silent. The driver waits only here."""
        try:
            return super().wait(_until_silent(gen, self.timeout), *arguments, **keywords)
        except NoAnswerError:
            self.pgconn.finish()
            raise

    @contextmanager
    def slowly(self) -> Iterator[None]:
        """Allow more time, for a statement over a whole vault."""
        # A stalled server is still found out in the usual time.
        self.execute("SELECT 1")
        usual, self.timeout = self.timeout, self.timeout * _SLOW_FACTOR
        try:
            yield
        finally:
            self.timeout = usual


def _until_silent(steps: PQGen[T], seconds: float) -> PQGen[T]:
    """Pass on the driver's steps, which it resumes with nothing whenever it heard nothing."""
    try:
        wanted = next(steps)
        while True:
            deadline = time.monotonic() + seconds
            while not (ready := (yield wanted)):
                if time.monotonic() > deadline:
                    raise NoAnswerError(f"no answer within {seconds:g} s")
            wanted = steps.send(ready)
    except StopIteration as end:
        result: T = end.value
        return result


class Database:
    """A pool of connections, shared through `join`, that closes when the last user has left.

    Once the server has been silent for `timeout`, calls fail at once until it answers again.
    """

    _open: ClassVar[dict[tuple[int, str, float], "Database"]] = {}
    _joining: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, url: str, timeout: float) -> None:
        address = self._address = read_address(url)
        self._url = url
        self.timeout = timeout
        self.location, self.identity = address.location, address.identity
        self._options: dict[str, Any] = {
            **_KEEPALIVES,
            "connect_timeout": math.ceil(timeout),
            **address.parameters,
            "autocommit": True,
            "client_encoding": "utf8",
            # Behind a pooler, each transaction may run in another session of the server's.
            "prepare_threshold": None,
        }
        self._schema = ""
        self._users = 0
        self._pool: ConnectionPool[Connection] | None = None
        self._connecting = threading.Lock()
        self._reached_at = -math.inf
        self._was_refused = False
        # There while the server is stalled, and set when that ends.
        self._stall: threading.Event | None = None
        self._asked_at = 0.0

    @classmethod
    def join(cls, url: str, timeout: float) -> "Database":
        # By process too: a forked child must not use its parent's connections.
        key = (os.getpid(), url, timeout)
        with cls._joining:
            database = cls._open[key] = cls._open.get(key) or cls(url, timeout)
            database._users += 1
            return database

    def leave(self) -> None:
        with self._joining:
            self._users -= 1
            if self._users:
                return
            self._open.pop((os.getpid(), self._url, self.timeout), None)
            pool, self._pool = self._pool, None
        if pool:
            pool.close()

    @property
    def is_stalled(self) -> bool:
        return self._stall is not None

    def run(self, work: Callable[[Connection], T]) -> T:
        """Run work that may be done twice: it is, if its connection turns out to be dead."""
        with self.beginning(work) as (_, result):
            return result

    def rows(self, query: str, *values: object, **options: Any) -> Rows:
        """`run` one statement, with the options of `Connection.rows`."""
        return self.run(lambda connection: connection.rows(query, values, **options))

    @contextmanager
    def beginning(self, first: Callable[[Connection], T]) -> Iterator[tuple[Connection, T]]:
        """A connection on which `first` has worked, and its result."""
        self._refuse_if_stalled(grace=min(0.1, self.timeout / 20))
        with self.explaining():
            pool = self._pool or self._reach()
            for is_last in (False, True):
                connection = self._take(pool)
                try:
                    result = first(connection)
                    break
                except BaseException as error:
                    was_dropped = connection.broken and not isinstance(error, NoAnswerError)
                    _give_back(pool, connection)
                    if is_last or not was_dropped:
                        raise
                    # After a restart of the server, the pool's other connections are dead too.
                    pool.drain()
            try:
                yield connection, result
            finally:
                _give_back(pool, connection)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            if isinstance(error, NoAnswerError | ConnectionTimeout):
                self.note_stall()
            # The first line alone: the detail may quote a row.
            cause = str(error).strip().partition("\n")[0]
            if password := self._address.parameters.get("password"):
                cause = cause.replace(password, "***")
            raise VaultError(f"Cannot use the database {self.location}: {cause}") from None

    def note_stall(self) -> None:
        """Have calls fail at once, while a thread waits for the server in their place."""
        with self._joining:
            if self._stall:
                return
            self._asked_at = time.monotonic()
            # The thread joins too, so that the next attempt to open a vault finds this object.
            threading.Thread(target=self._await_server, name="brain-database", daemon=True).start()
            self._stall = threading.Event()
            self._users += 1

    def _await_server(self) -> None:
        while time.monotonic() < self._asked_at + _WATCH_SECONDS:
            try:
                with self._connect() as connection:
                    connection.execute("SELECT 1")
                break
            except (NoAnswerError, ConnectionTimeout):
                continue
            except psycopg.Error:
                # It answers, if only to refuse, and the next caller is told why.
                break
        try:
            if pool := self._pool:
                pool.drain()
        finally:
            with self._joining:
                stall, self._stall = self._stall, None
            if stall:
                stall.set()
            self.leave()

    def _refuse_if_stalled(self, grace: float = 0) -> None:
        """`grace` lets a call through that comes just as the server does."""
        if (stall := self._stall) and not stall.wait(grace):
            self._asked_at = time.monotonic()
            raise VaultError(
                f"Cannot use the database {self.location}: no answer within {self.timeout:g} s,"
                " and none since"
            )

    def _connect(self) -> Connection:
        connection = Connection.connect(**self._options)
        self._configure(connection)
        return connection

    def _configure(self, connection: Connection) -> None:
        connection.timeout, connection.schema = self.timeout, self._schema

    def _reach(self) -> ConnectionPool[Connection]:
        """The pool, once the server has taken a connection. One thread tries at a time."""
        with self._connecting, self.explaining():
            self._refuse_if_stalled()
            if self._pool and time.monotonic() < self._reached_at + _QUICK_SECONDS:
                return self._pool
            self._was_refused = True
            with self._connect() as connection:
                if self._pool is None:
                    connection.schema = ""
                    self._schema = migrate(connection, self.location, self._address.search_path)
            self._was_refused, self._reached_at = False, time.monotonic()
            if self._pool:
                # A pool that has given up on connecting starts again.
                self._pool.check()
            self._pool = self._pool or ConnectionPool(
                connection_class=Connection,
                kwargs=self._options,
                configure=self._configure,
                min_size=1,
                max_size=_POOL_SIZE,
                num_workers=1,
                reconnect_timeout=2,
                open=True,
            )
            return self._pool

    def _take(self, pool: ConnectionPool[Connection]) -> Connection:
        if not self._was_refused:
            with suppress(PoolTimeout):
                return pool.getconn(min(_QUICK_SECONDS, self.timeout))
        # The pool does not say whether it is busy or the server is away. This raises if away.
        return self._reach().getconn(self.timeout)


def _give_back(pool: ConnectionPool[Connection], connection: Connection) -> None:
    """Return a connection to its pool, and undo a transaction that was cut short."""
    if (
        not connection.closed
        and connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE
    ):
        try:
            connection.rollback()
        except psycopg.OperationalError:
            connection.close()
    pool.putconn(connection)


def _unlock(kind: type[Database]) -> None:
    kind._joining = threading.Lock()


reset_in_child(Database, _unlock)
