"""The async twins of the built-in persisters. They read and write the same stores."""

import os
from collections.abc import AsyncIterator, Callable, Generator, Mapping
from datetime import timedelta
from functools import partial
from typing import Any, Generic, Self, TypeVar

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
from typedburr.persistence.base import AsyncBaseStatePersister, PersistedStateData
from typedburr.state import State
from typedburr.storage.adapter import serve_save
from typedburr.storage.built_in import stock
from typedburr.storage.log.search import Search, Summary, Unnamed
from typedburr.storage.records import Ids, Record
from typedburr.storage.session import AppStatus, RecordStatus
from typedburr.storage.store import DEFAULT_LEASE

T = TypeVar("T")


class AsyncStorePersister(OnStore, AsyncBaseStatePersister):
    """``StorePersister``, with each method to be awaited. It is tied to no one event loop."""

    @stock
    async def initialize(self) -> None:
        await self._wait_for(self.backing_store.log.open)

    @stock
    async def is_initialized(self) -> bool:
        return bool(self.backing_store.log.version) or await self._wait_for(
            self.backing_store.log.exists
        )

    @stock
    async def save(
        self,
        partition_key: str | None,
        app_id: str,
        sequence_id: int,
        position: str,
        state: State[Any],
        status: RecordStatus,
        **kwargs: Any,
    ) -> None:
        record = Ids(partition_key, app_id), sequence_id, position, state, status
        await drivers.advance(serve_save(self.backing_store, self.backing_store.threads, *record))

    @stock
    async def load(
        self,
        partition_key: str | None,
        app_id: str | None,
        sequence_id: int | None = None,
        **kwargs: Any,
    ) -> PersistedStateData | None:
        return await self._wait_for(self._load, partition_key, app_id, sequence_id)

    async def list_app_ids(self, partition_key: str | None = None, **kwargs: Any) -> list[str]:
        return await self._wait_for(self.backing_store.log.app_ids, partition_key)

    def find(
        self,
        partition_key: str | Unnamed | None = Unnamed.ANY,
        status: AppStatus | None = None,
        next_action: str | None = None,
        older_than: timedelta | None = None,
        children: bool = False,
    ) -> AsyncIterator[Summary]:
        """For ``async for``."""
        wanted = partition_key, status, next_action, older_than, children
        pages = Search(self.backing_store.log, *wanted).pages()

        async def summaries() -> AsyncIterator[Summary]:
            while (page := await self._wait_for(next, pages, None)) is not None:
                for summary in page:
                    yield summary

        return summaries()

    async def history(self, partition_key: str | None, app_id: str) -> list[Record]:
        return await self._wait_for(self.backing_store.log.records, Ids(partition_key, app_id))

    async def delete(self, partition_key: str | None, app_id: str) -> bool:
        return await self._wait_for(self.backing_store.log.delete, Ids(partition_key, app_id))

    async def prune(self, partition_key: str | None, app_id: str, keep_last: int) -> int:
        return await self._wait_for(
            self.backing_store.log.prune, Ids(partition_key, app_id), keep_last
        )

    async def cleanup(self) -> None:
        await self._wait_for(self.backing_store.close)
        self.backing_store.threads.close()

    async def close(self) -> None:
        """Another name for ``cleanup``."""
        await self.cleanup()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.cleanup()

    async def _wait_for(self, function: Callable[..., T], *arguments: object) -> T:
        return await self.backing_store.threads.run(partial(function, *arguments))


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
        *,
        lease: float = DEFAULT_LEASE,
    ) -> Opening[Self]:
        return Opening(cls(db_path, table_name, serde_kwargs, connect_kwargs, lease=lease))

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
        *,
        lease: float = DEFAULT_LEASE,
    ) -> Opening[Self]:
        """Without ``use_pool`` there is one connection, at which calls take turns."""
        settings = conninfo(dbname=db_name, user=user, password=password, host=host, port=port)
        return Opening(cls(settings, table_name, pool_size=10 if use_pool else 1, lease=lease))

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Opening[Self]:
        return cls.from_values(**config)
