"""The built-in persisters."""

import os
from collections.abc import Mapping
from typing import Any, Self

from typedburr.application.saving import circumstances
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
from typedburr.persistence.records import Record, Status
from typedburr.state import State


class StorePersister(OnStore, BaseStatePersister):
    """The methods of every built-in persister. Threads and applications may share one."""

    def initialize(self) -> None:
        """Create the tables now. Otherwise the first use does."""
        self._store.open()

    def is_initialized(self) -> bool:
        return self._store.exists()

    def save(
        self,
        partition_key: str | None,
        app_id: str,
        sequence_id: int,
        position: str,
        state: State[Any],
        status: Status,
        **kwargs: Any,
    ) -> None:
        """Add a record. Its number has to be above the latest's, or else it is a conflict."""
        previous, revised = circumstances()
        writer = self._writer(partition_key, app_id)
        writer.write(sequence_id, position, status, state, previous, revised=revised)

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
        return self._store.app_ids(partition_key)

    def history(self, partition_key: str | None, app_id: str) -> list[Record]:
        """An application's records, the oldest first, without their states."""
        return self._store.records(partition_key, app_id)

    def delete(self, partition_key: str | None, app_id: str) -> bool:
        """Remove an application, but not its forks. Returns whether there was one."""
        return self._store.delete(partition_key, app_id)

    def prune(self, partition_key: str | None, app_id: str, keep_last: int) -> int:
        """Remove all but an application's last steps. Returns how many records went."""
        return self._store.prune(partition_key, app_id, keep_last)

    def cleanup(self) -> None:
        """Close the connections. A later call opens new ones."""
        self._store.close()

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
    ) -> Self:
        return cls(db_path, table_name, serde_kwargs, connect_kwargs)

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
    ) -> Self:
        settings = conninfo(dbname=db_name, user=user, password=password, host=host, port=port)
        return cls(settings, table_name)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls.from_values(**config)
