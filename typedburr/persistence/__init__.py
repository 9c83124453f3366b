"""Saving applications step by step, and loading them to resume or fork.

``base`` has the classes to derive a persister from. Each built-in one is a back end (``backends``)
with sync or async methods (``persisters``, ``async_persisters``), over ``typedburr.storage``.
"""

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
from typedburr.storage.log.search import Summary
from typedburr.storage.records import Record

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
    "Summary",
]
