"""PostgreSQL as the log's database, through psycopg."""

import os
import random
import re
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from typedburr.errors import InputError, MissingExtraError, StorageError
from typedburr.storage.database import IS_LAST_CHANGE, Connection, Database, Interruption, T

if TYPE_CHECKING:
    import psycopg

    from typedburr.storage.database.pipeline import Pipeline

_CREATION_LOCK = 0x7479706564  # "typed"
_UNAVAILABLE = ("08", "25P03", "40", "55", "57")
"""SQLSTATEs for a lost connection, our own pause, a deadlock, a lock's timeout and a shutdown."""
_GRACE = 0.25
"""Seconds past the timeout in which a server can still say that it waited for a lock."""


@dataclass
class _Slot:
    """A place in the pool. Unlike a connection that is taken out, Ctrl-C cannot lose one."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    connection: "Pipeline | None" = None


class PostgresDatabase(Database):
    """Without ``durable``, a commit does not wait for the server's disk."""

    dialect = MappingProxyType(
        {
            "serial": "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
            "blob": "BYTEA",
            "clustered": "",
            "now": "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
            "for_update": "FOR UPDATE",
            "columns": "SELECT attname::text FROM pg_attribute "
            "WHERE attrelid = to_regclass(quote_ident(?))",
            "joined_data": "string_agg(data, '')",
            # The offset keeps the planner from making a plain join of it, which reads every row.
            "last_change": "LATERAL (SELECT * FROM {changes} c WHERE "
            + IS_LAST_CHANGE
            + " OFFSET 0) c",
        }
    )

    def __init__(
        self, conninfo: str, timeout: float = 30.0, pool_size: int = 10, durable: bool = True
    ) -> None:
        self._settings = settings = _parsed(conninfo)
        self._arguments = conninfo, timeout, pool_size, durable
        self.timeout, self.width = timeout, pool_size
        place = [str(settings[part]) for part in ("host", "port") if part in settings]
        self.name = f"{':'.join(place)}/{settings.get('dbname', '')}"
        settings.setdefault("connect_timeout", max(2, int(timeout)))
        settings.setdefault("client_encoding", "utf8")  # in SQL_ASCII, text would arrive as bytes
        self._setup = _setup(timeout, durable)
        self._reached = False
        self._pools: dict[int, list[_Slot]] = {}
        """By process: a forked child leaves its parent's connections alone."""
        weakref.finalize(self, _close, self._pools)

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, self._arguments

    @staticmethod
    def statement(sql: str) -> str:
        numbers = count(1)
        return re.sub(r'"[^"]*"|\?', lambda at: f"${next(numbers)}" if at[0] == "?" else at[0], sql)

    def transact(self, work: Callable[[Connection], T], *, write: bool, durable: bool = True) -> T:
        # Workers outlive this server's crash, so every commit is as durable as the others.
        return self._transact(work, write, self.timeout + _GRACE)

    def create(self, work: Callable[[Connection], T]) -> T:
        def alone(connection: Connection) -> T:
            connection.execute("SELECT pg_advisory_xact_lock($1)", (_CREATION_LOCK,))
            return work(connection)

        return self._transact(alone, True, None)  # a large store's upgrade takes long

    def close(self) -> None:
        for slot in self._pools.get(os.getpid(), ()):
            with slot.lock:
                _disconnect(slot)

    def _transact(self, work: Callable[[Connection], T], write: bool, patience: float | None) -> T:
        import psycopg

        slot, deadline = self._slot(), time.monotonic() + self.timeout
        try:
            with slot.lock:
                if time.monotonic() > deadline:
                    raise psycopg.OperationalError("no connection came free in time")
                return self._ready(slot).transact(work, self._setup, patience, write=write)
        except psycopg.Error as error:
            failure = self._failure(error)
        raise failure  # outside the handler: the server's details may quote a row

    def _slot(self) -> _Slot:
        process = os.getpid()
        pool = self._pools.get(process) or self._pools.setdefault(
            process, [_Slot() for _ in range(self.width)]
        )
        free = next((slot for slot in pool if not slot.lock.locked()), None)
        return free or pool[_chance.randrange(self.width)]

    def _ready(self, slot: _Slot) -> "Pipeline":
        from typedburr.storage.database.pipeline import Pipeline  # which needs psycopg

        if slot.connection is None or not slot.connection.is_idle():
            _disconnect(slot)
            slot.connection = Pipeline(self._settings)
            self._reached = True
        return slot.connection

    def _failure(self, error: "psycopg.Error") -> StorageError:
        import psycopg

        reason = str(error).partition("\n")[0]
        problem = f"The PostgreSQL database {self.name} cannot be used ({reason})"
        if not self._reached:
            return StorageError(problem, remedy="check the server, and the connection's settings")
        lost = error.sqlstate is None and isinstance(error, psycopg.OperationalError)
        if lost or (error.sqlstate or "").startswith(_UNAVAILABLE):
            return Interruption(problem, remedy="run the step again once the server is back")
        return StorageError(problem)


_chance = random.SystemRandom()  # which leaves the user's seeded generator alone


def _setup(timeout: float, durable: bool) -> str:
    """Settings for one transaction, as a pooler between us and the server would lose others.

    A worker that is paused in a transaction loses its locks. Every statement is written for an
    index, whatever the statistics of a young table say.
    """
    limits = "lock_timeout", "idle_in_transaction_session_timeout"
    off = ["enable_seqscan", "enable_bitmapscan", "enable_sort", "jit"]
    off += [] if durable else ["synchronous_commit"]
    settings = dict.fromkeys(limits, str(max(1, int(timeout * 1000)))) | dict.fromkeys(off, "off")
    return ", ".join(f"set_config('{name}', '{value}', true)" for name, value in settings.items())


def _parsed(conninfo: str) -> dict[str, Any]:
    try:
        import psycopg
    except ImportError as error:
        remedy = 'install the extra: pip install "typedburr[postgres]"'
        raise MissingExtraError("PostgreSQL needs psycopg", remedy=remedy) from error
    with suppress(psycopg.Error):  # whose message may quote the password
        return dict(psycopg.conninfo.conninfo_to_dict(conninfo))
    remedy = 'pass "postgresql://user:password@host/database", or "host=... dbname=..."'
    raise InputError("The connection string is malformed", key="connection", remedy=remedy)


def _disconnect(slot: _Slot) -> None:
    connection, slot.connection = slot.connection, None
    if connection is not None:
        connection.close()


def _close(pools: dict[int, list[_Slot]]) -> None:
    for slot in pools.get(os.getpid(), ()):
        if not slot.lock.locked():  # at exit, a daemon thread may still be using it
            _disconnect(slot)


@lru_cache(maxsize=8)
def _shared(conninfo: str, timeout: float, pool_size: int, durable: bool) -> PostgresDatabase:
    """A worker that is sent the same persister again and again keeps one pool for it."""
    return PostgresDatabase(conninfo, timeout, pool_size, durable)
