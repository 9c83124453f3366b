"""How each built-in persister is made. Its sync and async twins share that."""

import copy
import os
import sqlite3
from collections.abc import Mapping
from typing import Any, Self

from typedburr.application.saving import Checkpoint, Save, saving
from typedburr.codec.coding import Coding
from typedburr.errors import InputError
from typedburr.persistence.base import PersistedStateData
from typedburr.persistence.database import Database
from typedburr.persistence.postgres import PostgresDatabase
from typedburr.persistence.sqlite import MEMORY, SQLiteDatabase
from typedburr.persistence.store import Head, Snapshot, Store
from typedburr.persistence.writer import Writer

TABLE_NAME = "burr_state"
Kwargs = Mapping[str, Any] | None


class OnStore:
    """A persister's store, and what its methods do with it apart from waiting."""

    def __init__(self, database: Database, table_name: str, serde_kwargs: Kwargs) -> None:
        self._store = Store(database, table_name)
        self._coding = Coding(serde_kwargs=dict(serde_kwargs or {}))

    @property
    def table_name(self) -> str:
        return self._store.table_name

    def set_serde_kwargs(self, serde_kwargs: Mapping[str, Any]) -> None:
        """Pass these to the functions that are registered with ``typedburr.serde``."""
        self._coding = Coding(serde_kwargs=dict(serde_kwargs))

    def copy(self) -> Self:
        """A persister on the same store. Threads may as well share this one."""
        return copy.copy(self)

    def _load(
        self, partition_key: str | None, app_id: str | None, sequence_id: int | None
    ) -> PersistedStateData | None:
        snapshot = self._store.load(partition_key, app_id, sequence_id, self._coding)
        return None if snapshot is None else checkpoint(partition_key, snapshot)

    def _writer_at_hand(
        self, store_id: str | None, partition_key: str | None, app_id: str
    ) -> Writer | None:
        """The running application's writer, if it can be had without asking the database."""
        save = saving.get()
        if save is None or store_id is None:
            return None
        lineage, key = save.lineage, (store_id, partition_key, app_id)
        if key not in lineage.writers:
            origin = lineage.origin
            if origin is not None and origin.location == key:
                return self._keep(save, key, origin.head)
            if lineage.stored_up_to is None:
                return self._keep(save, key, None)
        writer: Writer | None = lineage.writers.get(key)
        return writer

    def _writer(self, partition_key: str | None, app_id: str) -> Writer:
        """For a call of ``save`` from outside an application, one that goes on from the latest."""
        key = self._store.open(), partition_key, app_id
        if (writer := self._writer_at_hand(key[0], partition_key, app_id)) is not None:
            return writer
        latest = self._store.load(partition_key, app_id, None, self._coding)
        head = None if latest is None else latest.head
        if (save := saving.get()) is None:
            return Writer(self._store, partition_key, app_id, head=head, coding=self._coding)
        # The application got its state elsewhere, and may go on only if that is where we are.
        return self._keep(save, key, head if latest and _goes_on_from(latest, save) else None)

    def _keep(self, save: Save, key: tuple[str, str | None, str], head: Head | None) -> Writer:
        lineage = save.lineage
        writer = lineage.writers[key] = Writer(
            self._store,
            key[1],
            key[2],
            head=head,
            coding=self._coding,
            forked_from=lineage.forked_from,
            known=lineage.known_keys,
            initial=lineage.initial,
            gives_way=True,
        )
        return writer


def _goes_on_from(latest: Snapshot, save: Save) -> bool:
    """A number alone does not tell: a step that completed may have taken a failed one's place."""
    theirs, ours = latest.state._position[1], save.previous._position[1]
    has_missed_a_step = theirs is not None and (ours is None or ours < theirs)
    return latest.head.sequence_id == save.lineage.stored_up_to and not has_missed_a_step


def checkpoint(partition_key: str | None, snapshot: Snapshot) -> PersistedStateData:
    """What a loader returns for a snapshot, so that an application resumes from it exactly."""
    record, head = snapshot.record, snapshot.head
    data: Any = Checkpoint(
        partition_key=partition_key,
        app_id=snapshot.app_id,
        sequence_id=record.sequence_id,
        position=record.position,
        state=snapshot.state,
        created_at=record.created_at,
        status=record.status,
    )
    data.location, data.head = (head.store_id, partition_key, snapshot.app_id), head
    data.deleted, data.forked_from = head.deleted, snapshot.forked_from
    loaded: PersistedStateData = data
    return loaded


class InMemory(OnStore):
    def __init__(self, serde_kwargs: Kwargs = None) -> None:
        super().__init__(SQLiteDatabase(MEMORY), TABLE_NAME, serde_kwargs)


class OnSQLite(OnStore):
    def __init__(
        self,
        db_path: str | os.PathLike[str],
        table_name: str = TABLE_NAME,
        serde_kwargs: Kwargs = None,
        connect_kwargs: Kwargs = None,
        connection: sqlite3.Connection | None = None,
    ) -> None:
        """``connect_kwargs`` go to ``sqlite3.connect``, unless a ``connection`` is given."""
        if not isinstance(db_path, str | os.PathLike):
            remedy = "pass the path of the database's file"
            raise InputError(f"db_path is a {type(db_path).__name__}", key="db_path", remedy=remedy)
        database = SQLiteDatabase(db_path, connect_kwargs, connection=connection)
        super().__init__(database, table_name, serde_kwargs)


class OnPostgres(OnStore):
    def __init__(
        self,
        connection: Any,
        table_name: str = TABLE_NAME,
        serde_kwargs: Kwargs = None,
        *,
        timeout: float = 30.0,
        pool_size: int = 10,
    ) -> None:
        """``connection`` is a connection string, or a psycopg connection to take settings from.

        A call waits up to ``timeout`` seconds for a lock, or for a server that has gone away.
        """
        if hasattr(getattr(connection, "info", None), "dsn"):
            secret = conninfo(password=connection.info.password or None)
            connection = f"{connection.info.dsn} {secret}"
        if not isinstance(connection, str):
            problem = f"PostgreSQL cannot be reached through a {type(connection).__name__}"
            raise InputError(problem, key="connection", remedy="pass a connection string")
        if not (timeout > 0 and pool_size > 0):
            raise InputError("timeout and pool_size are not both positive", remedy="raise them")
        super().__init__(PostgresDatabase(connection, timeout, pool_size), table_name, serde_kwargs)


def conninfo(**settings: object) -> str:
    """A connection string, quoted as libpq asks."""
    texts = {name: str(value) for name, value in settings.items() if value is not None}
    escapes = str.maketrans({"\\": "\\\\", "'": "\\'"})
    return " ".join(f"{name}='{text.translate(escapes)}'" for name, text in texts.items())
