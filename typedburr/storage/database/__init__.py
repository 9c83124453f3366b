"""What a back end supplies to the log: transactions, and the little SQL that differs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeVar

from typedburr.errors import StorageError

T = TypeVar("T")
Row = Sequence[Any]
Gate = Callable[[], None]
"""To be called just before a commit. It raises if nobody waits for that any longer."""
IS_LAST_CHANGE = """c.app = keys.app AND c.key = keys.key AND c.revision = (SELECT max(revision)
    FROM {changes} WHERE app = keys.app AND key = keys.key AND revision <= keys.revision)"""
"""Whether the change ``c`` is its key's last at a revision. Each back end joins it its own way."""


class Rows(Protocol):
    """Looking at one costs a round trip. Its ``rowcount`` may be read after the transaction."""

    @property
    def rowcount(self) -> int: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...


class Connection(Protocol):
    def execute(self, statement: str, parameters: Row = ..., /) -> Rows: ...
    def executemany(self, statement: str, rows: Iterable[Row], /) -> object: ...


class Interruption(StorageError):
    """A failure that may pass. Whether the transaction committed is not known."""


class Database(ABC):
    """Safe to share between threads, to pickle and to fork. It connects when first used."""

    dialect: ClassVar[Mapping[str, str]]
    """The SQL for these names in a template:

    - ``serial``, the type of a primary key that numbers its rows itself, and ``blob``;
    - ``clustered``, which ends the definition of a table that is searched by its primary key;
    - ``now``, the database's clock in microseconds since 1970;
    - ``for_update``, which ends a ``SELECT`` whose rows no other writer may touch meanwhile;
    - ``columns``, a query for the column names of the table that its parameter names;
    - ``joined_data``, the aggregate that puts the values of the column ``data`` end to end;
    - ``last_change``, the change ``c`` that meets ``IS_LAST_CHANGE``, found by the index.
    """
    width: int = 1
    """How many transactions can be under way at once."""
    is_in_memory: bool = False
    timeout: float
    """For how many seconds to wait for a lock, or for the database to come back."""
    name: str
    """For messages. It holds no password."""

    @abstractmethod
    def transact(self, work: Callable[[Connection], T], *, write: bool, durable: bool = True) -> T:
        """Do ``work`` in one transaction. One that only reads sees a single moment.

        Without ``durable``, the commit may be lost if every worker that uses the database dies
        with it, as on SQLite when the power fails.
        """

    @abstractmethod
    def create(self, work: Callable[[Connection], T]) -> T:
        """Do ``work``, which creates or alters tables, while nobody else does."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the connections. A later use makes new ones."""

    def for_the_background(self) -> "Database":
        """The same database, for a thread that works while the user's code is running."""
        return self

    @staticmethod
    def statement(sql: str) -> str:
        """``sql``, in which each ``?`` outside double quotes is a parameter, for the driver."""
        return sql


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
