"""How each built-in persister is made. Its sync and async twins share that."""

import copy
import os
import sqlite3
from collections.abc import Mapping
from typing import Any, Self

from typedburr.codec.coding import Coding
from typedburr.errors import InputError
from typedburr.persistence.base import PersistedStateData
from typedburr.storage.built_in import BuiltIn
from typedburr.storage.database import Database
from typedburr.storage.database.postgres import PostgresDatabase
from typedburr.storage.database.sqlite import MEMORY, SQLiteDatabase
from typedburr.storage.log import Log
from typedburr.storage.records import Ids
from typedburr.storage.store import DEFAULT_LEASE, Store

TABLE_NAME = "burr_state"
Kwargs = Mapping[str, Any] | None
_LONGEST_LEASE = 1e9


class OnStore(BuiltIn):
    """A persister's store, and the methods that never wait for it."""

    def __init__(
        self, database: Database, table_name: str, serde_kwargs: Kwargs, lease: float
    ) -> None:
        if not (isinstance(lease, int | float) and 0 < lease <= _LONGEST_LEASE):
            remedy = "pass a positive number of seconds"
            raise InputError("lease is not a length of time", key="lease", remedy=remedy)
        coding = Coding(serde_kwargs=dict(serde_kwargs or {}))
        shares_values = not isinstance(self, InMemory)  # which nobody else can open
        self.backing_store = Store(Log(database, table_name), coding, lease, shares_values)

    @property
    def table_name(self) -> str:
        return self.backing_store.log.table_name

    @property
    def lease(self) -> float:
        """Seconds after which the claim of a silent worker on another machine is taken over."""
        return self.backing_store.lease

    @property
    def serde_kwargs(self) -> Mapping[str, Any]:
        """Passed to the functions that are registered with ``typedburr.serde``."""
        return self.backing_store.coding.serde_kwargs

    @serde_kwargs.setter
    def serde_kwargs(self, serde_kwargs: Kwargs) -> None:
        coding = Coding(serde_kwargs=dict(serde_kwargs or {}))
        old = self.backing_store
        self.backing_store = Store(old.log, coding, old.lease, old.shares_values)

    def set_serde_kwargs(self, serde_kwargs: Mapping[str, Any]) -> None:
        self.serde_kwargs = serde_kwargs

    def copy(self) -> Self:
        """A persister on the same store. Threads may as well share this one."""
        return copy.copy(self)

    def _load(
        self, partition_key: str | None, app_id: str | None, sequence_id: int | None
    ) -> PersistedStateData | None:
        store = self.backing_store
        if app_id is None:
            app_id = next(iter(store.log.app_ids(partition_key, most=1)), None)
        snapshot = None if app_id is None else store.load(Ids(partition_key, app_id), sequence_id)
        return None if snapshot is None else snapshot.persisted()


class InMemory(OnStore):
    def __init__(self, serde_kwargs: Kwargs = None, *, lease: float = DEFAULT_LEASE) -> None:
        super().__init__(SQLiteDatabase(MEMORY), TABLE_NAME, serde_kwargs, lease)


class OnSQLite(OnStore):
    def __init__(
        self,
        db_path: str | os.PathLike[str],
        table_name: str = TABLE_NAME,
        serde_kwargs: Kwargs = None,
        connect_kwargs: Kwargs = None,
        connection: sqlite3.Connection | None = None,
        *,
        lease: float = DEFAULT_LEASE,
    ) -> None:
        """``connect_kwargs`` go to ``sqlite3.connect``, unless a ``connection`` is given."""
        remedy = "pass the path of the database's file, and the persister connects by itself"
        if not isinstance(db_path, str | os.PathLike):
            problem = f"db_path is {_described(db_path)}, not a path"
            raise InputError(problem, key="db_path", remedy=remedy)
        if not isinstance(connection, sqlite3.Connection | None):
            problem = f"connection is {_described(connection)}, not one of sqlite3's"
            raise InputError(problem, key="connection", remedy=remedy)
        database = SQLiteDatabase(db_path, connect_kwargs, connection=connection)
        super().__init__(database, table_name, serde_kwargs, lease)
        self.db_path = db_path


class OnPostgres(OnStore):
    def __init__(
        self,
        connection: Any,
        table_name: str = TABLE_NAME,
        serde_kwargs: Kwargs = None,
        *,
        timeout: float = 30.0,
        pool_size: int = 10,
        lease: float = DEFAULT_LEASE,
    ) -> None:
        """``connection`` is a connection string, or a psycopg connection to take settings from.

        A call waits up to ``timeout`` seconds for a lock, or for a server that does not answer.
        """
        if hasattr(getattr(connection, "info", None), "dsn"):
            secret = conninfo(password=connection.info.password or None)
            connection = f"{connection.info.dsn} {secret}"
        if not isinstance(connection, str):
            problem = f"PostgreSQL cannot be reached through {_described(connection)}"
            raise InputError(problem, key="connection", remedy="pass a connection string")
        if not (timeout > 0 and pool_size > 0):
            raise InputError("timeout and pool_size are not both positive", remedy="raise them")
        database = PostgresDatabase(connection, timeout, pool_size)
        super().__init__(database, table_name, serde_kwargs, lease)


def _described(value: object) -> str:
    """Burr's persisters take other libraries' connections, whose classes have the same name."""
    package, name = type(value).__module__.partition(".")[0], type(value).__name__
    return f"a {name}" if package == "builtins" else f"a {name} of {package}"


def conninfo(**settings: object) -> str:
    """A connection string, quoted as libpq asks."""
    texts = {name: str(value) for name, value in settings.items() if value is not None}
    escapes = str.maketrans({"\\": "\\\\", "'": "\\'"})
    return " ".join(f"{name}='{text.translate(escapes)}'" for name, text in texts.items())
