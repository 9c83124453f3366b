"""What a back end supplies to the store: connections, and the little SQL that differs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeVar

from typedburr.errors import StorageError

T = TypeVar("T")


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...


class Connection(Protocol):
    def execute(self, statement: str, parameters: Sequence[Any] = ..., /) -> Rows: ...
    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> object: ...


class Interruption(StorageError):
    """A failure that may pass. Whether the transaction committed is not known."""


class Database(ABC):
    """Safe to share between threads, to pickle and to fork. It connects when first used."""

    serial: ClassVar[str]
    """The type of a primary key that numbers its rows itself."""
    blob: ClassVar[str]
    clustered: ClassVar[str] = ""
    """What follows the definition of a table whose small rows are found by its primary key."""
    columns: ClassVar[str]
    """Selects the names of the columns of the table whose name is its parameter."""
    end_of_each: ClassVar[str]
    """Joins the change ``c`` that meets ``sql.END``, by searching the index for each key."""
    width: int = 1
    """How many transactions can be under way at once."""
    timeout: float
    """For how many seconds to wait for a lock, or for the database to come back."""
    name: str
    """For messages. It holds no password."""

    @abstractmethod
    def transact(self, work: Callable[[Connection], T], *, write: bool) -> T:
        """Do ``work`` in one transaction. One that only reads sees a single moment."""

    @abstractmethod
    def create(self, work: Callable[[Connection], T]) -> T:
        """Do ``work``, which creates tables, while nobody else does."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the connections. A later use makes new ones."""

    def statement(self, template: str, tables: Mapping[str, str]) -> str:
        """The SQL for a template with ``?`` for parameters and ``{role}`` for a table's name."""
        names = {role: '"' + name.replace('"', '""') + '"' for role, name in tables.items()}
        return template.format(
            **names, serial=self.serial, blob=self.blob, clustered=self.clustered
        )
