"""The async twins of the built-in persisters. They read and write the same stores."""

import os
from collections.abc import Generator, Mapping
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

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
from typedburr.persistence.base import AsyncBaseStatePersister, PersistedStateData
from typedburr.persistence.records import Record, Status
from typedburr.persistence.threads import Threads
from typedburr.state import State


class AsyncStorePersister(OnStore, AsyncBaseStatePersister):
    """``StorePersister``, with each method to be awaited. It is tied to no one event loop."""

    @cached_property
    def _threads(self) -> Threads:
        return Threads(self._store.database.width)

    async def initialize(self) -> None:
        await self._threads.start(self._store.open)

    async def is_initialized(self) -> bool:
        return self._store.id is not None or await self._threads.start(self._store.exists)

    async def save(
        self,
        partition_key: str | None,
        app_id: str,
        sequence_id: int,
        position: str,
        state: State[Any],
        status: Status,
        **kwargs: Any,
    ) -> None:
        writer = self._writer_at_hand(self._store.id, partition_key, app_id)
        writer = writer or await self._threads.start(self._writer, partition_key, app_id)
        # Encoded here and now, before another task can change an object held by reference.
        entry = writer.encode(sequence_id, position, status, state, *circumstances())
        await self._threads.commit(writer, entry)

    async def load(
        self,
        partition_key: str | None,
        app_id: str | None,
        sequence_id: int | None = None,
        **kwargs: Any,
    ) -> PersistedStateData | None:
        return await self._threads.start(self._load, partition_key, app_id, sequence_id)

    async def list_app_ids(self, partition_key: str | None = None, **kwargs: Any) -> list[str]:
        return await self._threads.start(self._store.app_ids, partition_key)

    async def history(self, partition_key: str | None, app_id: str) -> list[Record]:
        return await self._threads.start(self._store.records, partition_key, app_id)

    async def delete(self, partition_key: str | None, app_id: str) -> bool:
        return await self._threads.start(self._store.delete, partition_key, app_id)

    async def prune(self, partition_key: str | None, app_id: str, keep_last: int) -> int:
        return await self._threads.start(self._store.prune, partition_key, app_id, keep_last)

    async def cleanup(self) -> None:
        await self._threads.start(self._store.close)
        self._threads.close()

    async def close(self) -> None:
        """Another name for ``cleanup``."""
        await self.cleanup()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.cleanup()


PersisterT = TypeVar("PersisterT", bound=AsyncStorePersister)


class Opening(Generic[PersisterT]):
    """Await it for the persister, or use it in ``async with``."""

    def __init__(self, persister: PersisterT) -> None:
        self._persister = persister

    def __await__(self) -> Generator[Any, None, PersisterT]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> PersisterT:
        return self._persister

    async def __aexit__(self, *exception: object) -> None:
        await self._persister.cleanup()


class AsyncInMemoryPersister(InMemory, AsyncStorePersister):
    """``InMemoryPersister``, for ``abuild``."""


class AsyncSQLitePersister(OnSQLite, AsyncStorePersister):
    """``SQLitePersister``, for ``abuild``."""

    @classmethod
    def from_values(
        cls,
        db_path: str | os.PathLike[str],
        table_name: str = TABLE_NAME,
        serde_kwargs: Kwargs = None,
        connect_kwargs: Kwargs = None,
    ) -> Opening[Self]:
        return Opening(cls(db_path, table_name, serde_kwargs, connect_kwargs))

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Opening[Self]:
        return cls.from_values(**config)


class AsyncPostgresPersister(OnPostgres, AsyncStorePersister):
    """``PostgresPersister``, for ``abuild``."""

    @classmethod
    def from_values(
        cls,
        db_name: str,
        user: str,
        password: str,
        host: str,
        port: int,
        table_name: str = TABLE_NAME,
        use_pool: bool = True,
    ) -> Opening[Self]:
        """Without ``use_pool`` there is one connection, at which calls take turns."""
        settings = conninfo(dbname=db_name, user=user, password=password, host=host, port=port)
        return Opening(
            cls(settings, table_name) if use_pool else cls(settings, table_name, pool_size=1)
        )

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Opening[Self]:
        return cls.from_values(**config)
