"""SQLite as the store's database."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from typedburr.errors import StorageError
from typedburr.persistence.database import Connection, Database, Interruption, T
from typedburr.persistence.sql import END

MEMORY = ":memory:"
_DAMAGED = "restore it from a backup, or use another path; it has been left as it is"
_REMEDIES = {
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_NOTADB": _DAMAGED,
    "SQLITE_FULL": "free some space, then run the step again",
    "SQLITE_CANTOPEN": "check that its folder exists, and may be written to",
}


class SQLiteDatabase(Database):
    """One connection, which threads take turns at: SQLite has one writer anyway.

    Without ``durable``, a commit survives the process but perhaps not a loss of power.
    """

    serial = "INTEGER PRIMARY KEY"
    blob = "BLOB"
    clustered = "WITHOUT ROWID"
    columns = "SELECT name FROM pragma_table_info(?)"
    end_of_each = "{changes} c WHERE " + END

    def __init__(
        self,
        path: str | os.PathLike[str],
        connect_kwargs: Mapping[str, Any] | None = None,
        durable: bool = True,
        connection: sqlite3.Connection | None = None,
    ) -> None:
        self._options: dict[str, Any] = dict(connect_kwargs or {})
        self._options.update(check_same_thread=False, isolation_level=None)
        path = os.fspath(path)
        self._in_memory = path in (MEMORY, "") or path.startswith("file::memory:")
        self._in_memory |= bool(self._options.get("uri")) and "mode=memory" in path
        self._is_path = not (self._in_memory or self._options.get("uri"))
        self.name = os.path.abspath(path) if self._is_path else path
        self.timeout = self._options.setdefault("timeout", 30.0)
        self._durable = durable
        self._given = self._connection = connection
        self._closer: Callable[[], object] = lambda: None
        self._lock = threading.RLock()
        with _opening:
            _databases.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._in_memory:
            raise StorageError(
                "A persister that is in memory cannot be copied or sent to another process",
                remedy="use SQLitePersister with a file, or PostgresPersister",
            )
        return type(self), (self.name, self._options, self._durable)

    def transact(self, work: Callable[[Connection], T], *, write: bool) -> T:
        with self._lock:
            try:
                connection = self._connection or self._connect()
                if connection.in_transaction:
                    remedy = "commit it first, or let the persister make its own connection"
                    raise StorageError("The connection is in a transaction", remedy=remedy)
                try:
                    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    outcome = work(connection)
                    connection.execute("COMMIT")
                except BaseException:
                    connection.rollback()
                    raise
                return outcome
            except (sqlite3.Error, OSError) as error:
                raise self._failure(error) from error

    def create(self, work: Callable[[Connection], T]) -> T:
        with self._lock:
            try:
                connection = self._connection or self._connect()
                connection.execute("PRAGMA page_size = 2048")  # a step logs a few pages whole
                connection.execute("PRAGMA journal_mode = WAL")
            except (sqlite3.Error, OSError) as error:
                raise self._failure(error) from error
            return self.transact(work, write=True)

    def close(self) -> None:
        """A database in memory would be lost, and a connection that was given is its owner's."""
        with self._lock:
            if not self._in_memory and self._given is None:
                self._connection = None
                self._closer()

    def _connect(self) -> sqlite3.Connection:
        if self._is_path:
            self._prepare_file()
        connection: sqlite3.Connection = sqlite3.connect(self.name, **self._options)
        self._closer = weakref.finalize(self, connection.close)
        try:
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
        except BaseException:
            self._closer()
            raise
        self._connection = connection
        return connection

    def _prepare_file(self) -> None:
        """Make a new file private, and refuse an old one that ends in the middle of a page."""
        # Closing any descriptor of a file drops the process's locks on it, hence one at a time.
        with _creating, suppress(FileExistsError):
            os.close(os.open(self.name, os.O_CREAT | os.O_EXCL, 0o600))
        if os.path.isfile(self.name) and os.path.getsize(self.name) % 512:
            if not os.path.exists(self.name + "-wal"):  # from which SQLite would complete it
                problem = f"{self.name} is damaged, or is not a SQLite database"
                raise StorageError(problem, remedy=_DAMAGED)

    def _failure(self, error: Exception) -> StorageError:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        remedy = _REMEDIES.get("SQLITE_CANTOPEN" if isinstance(error, OSError) else code)
        state = "is damaged" if remedy is _DAMAGED else "cannot be used"
        kind = Interruption if code == "SQLITE_BUSY" else StorageError
        return kind(f"The SQLite database {self.name} {state} ({error})", remedy=remedy)


_databases: weakref.WeakSet[SQLiteDatabase] = weakref.WeakSet()
_opening = threading.RLock()
_creating = threading.Lock()
_held: list[SQLiteDatabase] = []


def _before_fork() -> None:
    """A child that inherits an open SQLite file believes that it has locks which it has not."""
    _opening.acquire()
    for database in list(_databases):
        database._lock.acquire()
        _held.append(database)
        database.close()


def _after_fork() -> None:
    while _held:
        _held.pop()._lock.release()
    _opening.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
