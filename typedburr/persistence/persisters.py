"""The built-in persisters."""

import os
from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import chain
from typing import Any, Self

from typedburr import drivers
from typedburr.persistence.backends import (
    TABLE_NAME,
    InMemory,
    Kwargs,
    OnPostgres,
    OnSQLite,
    OnStore,
    conninfo,
)
from typedburr.persistence.base import BaseStatePersister, PersistedStateData
from typedburr.state import State
from typedburr.storage.adapter import serve_save
from typedburr.storage.built_in import stock
from typedburr.storage.log.search import Search, Summary, Unnamed
from typedburr.storage.records import Ids, Record
from typedburr.storage.session import AppStatus, RecordStatus
from typedburr.storage.store import DEFAULT_LEASE


class StorePersister(OnStore, BaseStatePersister):
    """The methods of every built-in persister. Threads and applications may share one."""

    @stock
    def initialize(self) -> None:
        """Create or upgrade the tables now. Otherwise the first save does."""
        self.backing_store.log.open()

    @stock
    def is_initialized(self) -> bool:
        return self.backing_store.log.exists()

    @stock
    def save(
        self,
        partition_key: str | None,
        app_id: str,
        sequence_id: int,
        position: str,
        state: State[Any],
        status: RecordStatus,
        **kwargs: Any,
    ) -> None:
        """Add a record. Its number has to be above the latest's, or else it is a conflict."""
        record = Ids(partition_key, app_id), sequence_id, position, state, status
        drivers.finish(serve_save(self.backing_store, None, *record))

    @stock
    def load(
        self,
        partition_key: str | None,
        app_id: str | None,
        sequence_id: int | None = None,
        **kwargs: Any,
    ) -> PersistedStateData | None:
        """The last record with this number, or of all; without an id, of the latest application."""
        return self._load(partition_key, app_id, sequence_id)

    def list_app_ids(self, partition_key: str | None = None, **kwargs: Any) -> list[str]:
        """The partition's applications, the last saved first."""
        return self.backing_store.log.app_ids(partition_key)

    def find(
        self,
        partition_key: str | Unnamed | None = Unnamed.ANY,
        status: AppStatus | None = None,
        next_action: str | None = None,
        older_than: timedelta | None = None,
        children: bool = False,
    ) -> Iterator[Summary]:
        """A summary of each application that matches, read as it is asked for.

        Without ``partition_key`` all partitions are searched. ``older_than`` is the time since the
        last save. With ``children``, those of other applications are included.
        """
        wanted = partition_key, status, next_action, older_than, children
        return chain.from_iterable(Search(self.backing_store.log, *wanted).pages())

    def history(self, partition_key: str | None, app_id: str) -> list[Record]:
        """An application's records, the oldest first, without their states."""
        return self.backing_store.log.records(Ids(partition_key, app_id))

    def delete(self, partition_key: str | None, app_id: str) -> bool:
        """Remove an application and its children, but no fork. Returns whether there was one."""
        return self.backing_store.log.delete(Ids(partition_key, app_id))

    def prune(self, partition_key: str | None, app_id: str, keep_last: int) -> int:
        """Remove all but an application's last steps. Returns how many records went."""
        return self.backing_store.log.prune(Ids(partition_key, app_id), keep_last)

    def cleanup(self) -> None:
        """Close the connections. A later call opens new ones."""
        self.backing_store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup()


class InMemoryPersister(InMemory, StorePersister):
    """For tests. It stores and refuses what the others do, for as long as it exists."""


class SQLitePersister(OnSQLite, StorePersister):
    """In one file, for the threads and processes of one machine."""

    @classmethod
    def from_values(
        cls,
        db_path: str | os.PathLike[str],
        table_name: str = TABLE_NAME,
        serde_kwargs: Kwargs = None,
        connect_kwargs: Kwargs = None,
        *,
        lease: float = DEFAULT_LEASE,
    ) -> Self:
        return cls(db_path, table_name, serde_kwargs, connect_kwargs, lease=lease)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls.from_values(**config)


class PostgresPersister(OnPostgres, StorePersister):
    """For many machines. Needs the ``postgres`` extra."""

    @classmethod
    def from_values(
        cls,
        db_name: str,
        user: str,
        password: str,
        host: str,
        port: int,
        table_name: str = TABLE_NAME,
        *,
        lease: float = DEFAULT_LEASE,
    ) -> Self:
        settings = conninfo(dbname=db_name, user=user, password=password, host=host, port=port)
        return cls(settings, table_name, lease=lease)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls.from_values(**config)
