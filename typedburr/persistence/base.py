"""The classes to derive a persister of your own from."""

from abc import ABC, abstractmethod
from typing import Any, TypedDict

from typedburr.state import State
from typedburr.storage.session import RecordStatus


class PersistedStateData(TypedDict):
    """A record, as ``load`` returns it."""

    partition_key: str | None
    app_id: str
    sequence_id: int
    position: str
    state: State[Any]
    created_at: str
    status: str


class BaseStateLoader(ABC):
    """What ``initialize_from`` takes."""

    @abstractmethod
    def load(
        self, partition_key: Any, app_id: str | None, sequence_id: int | None = None, **kwargs: Any
    ) -> PersistedStateData | None:
        """The last record saved with this number, or of all; ``None`` if there is none."""

    @abstractmethod
    def list_app_ids(self, partition_key: Any, **kwargs: Any) -> list[str]:
        """The applications of a partition."""

    def is_async(self) -> bool:
        return False


class AsyncBaseStateLoader(ABC):
    """``BaseStateLoader``, for ``abuild``."""

    @abstractmethod
    async def load(
        self, partition_key: Any, app_id: str | None, sequence_id: int | None = None, **kwargs: Any
    ) -> PersistedStateData | None: ...

    @abstractmethod
    async def list_app_ids(self, partition_key: Any, **kwargs: Any) -> list[str]: ...

    def is_async(self) -> bool:
        return True


class BaseStateSaver(ABC):
    """What ``with_state_persister`` takes."""

    def initialize(self) -> None:  # noqa: B027
        """Get ready to save. ``build`` calls this if ``is_initialized`` is false."""

    def is_initialized(self) -> bool:
        return True

    @abstractmethod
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
        """Store a record durably, or raise.

        ``update_state`` saves under the last step's number again, and the later record counts.
        """

    def is_async(self) -> bool:
        return False


class AsyncBaseStateSaver(ABC):
    """``BaseStateSaver``, for ``abuild``."""

    async def initialize(self) -> None: ...  # noqa: B027

    async def is_initialized(self) -> bool:
        return True

    @abstractmethod
    async def save(
        self,
        partition_key: str | None,
        app_id: str,
        sequence_id: int,
        position: str,
        state: State[Any],
        status: RecordStatus,
        **kwargs: Any,
    ) -> None: ...

    def is_async(self) -> bool:
        return True


class BaseStatePersister(BaseStateLoader, BaseStateSaver):
    """Both loads and saves."""


class AsyncBaseStatePersister(AsyncBaseStateLoader, AsyncBaseStateSaver):
    """Both loads and saves."""
