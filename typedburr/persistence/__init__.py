"""Saving applications step by step, and loading them to resume or fork."""

from typedburr.persistence.async_persisters import (
    AsyncInMemoryPersister,
    AsyncPostgresPersister,
    AsyncSQLitePersister,
)
from typedburr.persistence.base import (
    AsyncBaseStateLoader,
    AsyncBaseStatePersister,
    AsyncBaseStateSaver,
    BaseStateLoader,
    BaseStatePersister,
    BaseStateSaver,
    PersistedStateData,
)
from typedburr.persistence.persisters import InMemoryPersister, PostgresPersister, SQLitePersister
from typedburr.persistence.records import Record

__all__ = [
    "AsyncBaseStateLoader",
    "AsyncBaseStatePersister",
    "AsyncBaseStateSaver",
    "AsyncInMemoryPersister",
    "AsyncPostgresPersister",
    "AsyncSQLitePersister",
    "BaseStateLoader",
    "BaseStatePersister",
    "BaseStateSaver",
    "InMemoryPersister",
    "PersistedStateData",
    "PostgresPersister",
    "Record",
    "SQLitePersister",
]
