"""PostgreSQL as the store's database, through a pool of psycopg's."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from typedburr.errors import InputError, MissingExtraError, StorageError
from typedburr.persistence.database import Connection, Database, Interruption, Rows, T
from typedburr.persistence.sql import END

if TYPE_CHECKING:
    import psycopg
    from psycopg_pool import ConnectionPool

_CREATION_LOCK = 0x7479706564  # "typed"
_UNAVAILABLE = ("08", "40", "55", "57")
"""The classes of SQLSTATE for a lost connection, a deadlock, a lock's timeout and a shutdown."""


class _Session:
    def __init__(self, connection: "psycopg.Connection[Any]") -> None:
        self._connection = connection

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> Rows:
        return self._connection.execute(statement, parameters, binary=True)

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> None:
        self._connection.cursor().executemany(statement, rows)


class PostgresDatabase(Database):
    serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
    blob = "BYTEA"
    columns = """SELECT attname::text FROM pg_attribute
        WHERE attrelid = to_regclass(quote_ident(?))"""
    # The offset keeps the planner from making a plain join of it, which reads every change.
    end_of_each = "LATERAL (SELECT * FROM {changes} c WHERE " + END + " OFFSET 0) c"
    _pool: "ConnectionPool[Any] | None"
    _lock: threading.Lock

    def __init__(self, conninfo: str, timeout: float, pool_size: int) -> None:
        self._settings = settings = _parsed(conninfo)
        self._conninfo, self.timeout, self.width = conninfo, timeout, pool_size
        place = [str(settings[part]) for part in ("host", "port") if part in settings]
        self.name = f"{':'.join(place)}/{settings.get('dbname', '')}"
        # Without these, a server that has silently gone is waited for much longer.
        settings.setdefault("connect_timeout", max(2, int(timeout)))
        settings.setdefault("tcp_user_timeout", int(timeout * 1000))
        settings.setdefault("keepalives_idle", max(1, int(timeout)))
        self._setup = _setup(timeout)
        self._reached = False
        self._closer: Callable[[], object] = lambda: None
        self._forget_pool()
        _databases.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, (self._conninfo, self.timeout, self.width)

    def statement(self, template: str, tables: Mapping[str, str]) -> str:
        escaped = {role: name.replace("%", "%%") for role, name in tables.items()}
        return super().statement(template.replace("?", "%s"), escaped)

    def transact(self, work: Callable[[Connection], T], *, write: bool) -> T:
        import psycopg

        level = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
        try:
            with self._open_pool().connection() as connection:  # which commits or rolls back
                connection.execute(f"BEGIN ISOLATION LEVEL {level}; {self._setup}", prepare=False)
                outcome = work(_Session(connection))
                connection.commit()  # on leaving, a connection that has closed is passed over
                return outcome
        except psycopg.Error as error:
            failure = self._failure(error)
        raise failure  # outside the handler: the server's details may quote a row

    def create(self, work: Callable[[Connection], T]) -> T:
        def alone(connection: Connection) -> T:
            connection.execute("SELECT pg_advisory_xact_lock(%s)", (_CREATION_LOCK,))
            return work(connection)

        return self.transact(alone, write=True)

    def close(self) -> None:
        with self._lock:
            self._pool = None
            self._closer()

    def _forget_pool(self) -> None:
        self._pool = None
        self._lock = threading.Lock()

    def _open_pool(self) -> "ConnectionPool[Any]":
        import psycopg
        from psycopg_pool import ConnectionPool

        with self._lock:
            if not self._reached:  # a pool would only say that it had timed out
                psycopg.connect(**self._settings).close()
                self._reached = True
            if self._pool is None:
                self._pool = ConnectionPool(
                    kwargs={**self._settings, "autocommit": True},
                    min_size=0,
                    max_size=self.width,
                    timeout=self.timeout,
                    max_idle=60,
                    reconnect_timeout=min(self.timeout, 5),  # so its waits never grow long
                    num_workers=1,
                    open=True,
                )
                self._closer = weakref.finalize(self, _close, self._pool, os.getpid())
            return self._pool

    def _failure(self, error: "psycopg.Error") -> StorageError:
        import psycopg

        reason = error.diag.message_primary or str(error).partition("\n")[0]
        problem = f"The PostgreSQL database {self.name} cannot be used ({reason})"
        if not self._reached:
            return StorageError(problem, remedy="check the server, and the connection's settings")
        lost = error.sqlstate is None and isinstance(error, psycopg.OperationalError)
        if lost or (error.sqlstate or "").startswith(_UNAVAILABLE):
            return Interruption(problem, remedy="run the step again once the server is back")
        return StorageError(problem)


def _setup(timeout: float) -> str:
    """Settings for one transaction, as a pooler between us and the server would lose others.

    Every statement is written for an index, whatever the statistics of a young table say.
    """
    off = "enable_seqscan", "enable_bitmapscan", "enable_sort", "jit"
    settings = {"lock_timeout": max(1, int(timeout * 1000))} | dict.fromkeys(off, "off")
    return "; ".join(f"SET LOCAL {name} = {value}" for name, value in settings.items())


def _parsed(conninfo: str) -> dict[str, Any]:
    try:
        import psycopg
        import psycopg_pool  # noqa: F401
    except ImportError as error:
        remedy = 'install the extra: pip install "typedburr[postgres]"'
        raise MissingExtraError("PostgreSQL needs psycopg and its pool", remedy=remedy) from error
    with suppress(psycopg.Error):  # whose message may quote the password
        return dict(psycopg.conninfo.conninfo_to_dict(conninfo))
    remedy = 'pass "postgresql://user:password@host/database", or "host=... dbname=..."'
    raise InputError("The connection string is malformed", key="connection", remedy=remedy)


def _close(pool: "ConnectionPool[Any]", owner: int) -> None:
    """A forked child leaves its parent's connections alone."""
    if os.getpid() == owner:
        with suppress(RuntimeError):  # the garbage collector may run on the pool's own thread
            pool.close()


@lru_cache(maxsize=8)
def _shared(conninfo: str, timeout: float, pool_size: int) -> PostgresDatabase:
    """A worker that is sent the same persister again and again keeps one pool for it."""
    return PostgresDatabase(conninfo, timeout, pool_size)


_databases: weakref.WeakSet[PostgresDatabase] = weakref.WeakSet()


def _after_fork() -> None:
    for database in _databases:
        database._forget_pool()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
