"""SQLite as the log's database."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

from typedburr.errors import StorageError
from typedburr.storage.database import IS_LAST_CHANGE, Connection, Database, Interruption, T

MEMORY = ":memory:"
_DAMAGED = "restore it from a backup, or use another path; it has been left as it is"
_REMEDIES = {
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_NOTADB": _DAMAGED,
    "SQLITE_FULL": "free some space, then run the step again",
    "SQLITE_CANTOPEN": "check that its folder exists, and may be written to",
    "SQLITE_READONLY": "to save, copy it to a folder that may be written to",
}
_OWN_CONNECTION = "let the persister make its own connection"
_PLAIN: dict[str, Any] = {"row_factory": None, "text_factory": str}
"""How our statements need a connection to be set up."""


class SQLiteDatabase(Database):
    """One connection, which threads take turns at: SQLite has one writer anyway.

    Without ``durable``, a commit survives the process but perhaps not a loss of power. A file is
    opened ``read_only`` also if it or its folder may not be written to.
    """

    dialect = MappingProxyType(
        {
            "serial": "INTEGER PRIMARY KEY",
            "blob": "BLOB",
            "clustered": "WITHOUT ROWID",
            "now": "CAST((julianday('now') - 2440587.5) * 86400000000 AS INTEGER)",
            "for_update": "",  # a writer has the whole file
            "columns": "SELECT name FROM pragma_table_info(?)",
            "joined_data": "CAST(group_concat(data, '') AS BLOB)",
            "last_change": "{changes} c WHERE " + IS_LAST_CHANGE,
        }
    )

    def __init__(
        self,
        path: str | os.PathLike[str],
        connect_kwargs: Mapping[str, Any] | None = None,
        durable: bool = True,
        connection: sqlite3.Connection | None = None,
        *,
        read_only: bool = False,
    ) -> None:
        self._options: dict[str, Any] = dict(connect_kwargs or {})
        self._options.update(check_same_thread=False, isolation_level=None)
        self._options.pop("autocommit", None)
        path = os.fspath(path)
        self.is_in_memory = path in (MEMORY, "") or path.startswith("file::memory:")
        self.is_in_memory |= bool(self._options.get("uri")) and "mode=memory" in path
        self._is_path = not (self.is_in_memory or self._options.get("uri"))
        self.name = os.path.abspath(path) if self._is_path else path
        self.timeout = self._options.setdefault("timeout", 30.0)
        self._durable, self._read_only = durable, read_only
        self._borrowed = connection
        self._borrowed_file: str | None = None
        """Where a connection that was given leads, once it has been used. Empty for memory."""
        self._connection: sqlite3.Connection | None = None
        self._synchronous: str | None = None
        self._has_begun = False
        """Whether an open transaction is ours. Ctrl-C can leave one behind."""
        self._closer: Callable[[], object] = lambda: None
        self._lock = threading.RLock()
        with _opening:
            _databases[self] = self._lock

    def __reduce__(self) -> tuple[Any, ...]:
        if self.is_in_memory:
            raise StorageError(
                "A persister that is in memory cannot be copied or sent to another process",
                remedy="use SQLitePersister with a file, or PostgresPersister",
            )
        reopen = partial(SQLiteDatabase, read_only=self._read_only)
        return reopen, (self.name, self._options, self._durable)

    def transact(self, work: Callable[[Connection], T], *, write: bool, durable: bool = True) -> T:
        def in_transaction(connection: sqlite3.Connection) -> T:
            if write and connection is self._connection:
                self._sync(connection, "FULL" if durable and self._durable else "NORMAL")
            self._has_begun = True
            try:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                outcome = work(connection)
                connection.execute("COMMIT")
                return outcome
            finally:
                self._roll_back(connection)

        return self._use(in_transaction)

    def create(self, work: Callable[[Connection], T]) -> T:
        def set_up(connection: sqlite3.Connection) -> None:
            connection.execute("PRAGMA page_size = 2048")  # a step logs a few pages whole
            connection.execute("PRAGMA journal_mode = WAL").fetchall()

        self._use(set_up)
        return self.transact(work, write=True)

    def close(self) -> None:
        """A database in memory would be lost, and a connection that was given is its owner's."""
        with self._lock:
            if not self.is_in_memory:
                self._connection = None
                self._closer()

    def for_the_background(self) -> Database:
        """A connection that was given may be bound to its thread, or in use by an action."""
        if not self._borrowed_file:
            return self
        return SQLiteDatabase(self._borrowed_file, {"timeout": self.timeout})

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            try:
                if self._borrowed is not None:
                    return self._use_borrowed(self._borrowed, work)
                if self._connection is None and self._may_only_read():
                    with closing(self._connect_to_read()) as connection:
                        return work(connection)
                connection = self._connection or self._connect()
                if self._has_begun:
                    self._roll_back(connection)
                return work(connection)
            except (sqlite3.Error, OSError) as error:
                raise self._failure(error) from error

    def _use_borrowed(
        self, connection: sqlite3.Connection, work: Callable[[sqlite3.Connection], T]
    ) -> T:
        """Its owner's settings are put aside, and put back afterwards."""
        if self._has_begun:
            self._roll_back(connection)
        ours = _PLAIN
        if getattr(connection, "autocommit", None) is False:  # always in a transaction
            ours = {**_PLAIN, "autocommit": True}
        elif connection.in_transaction:
            remedy = f"commit it first, or {_OWN_CONNECTION}"
            raise StorageError("The connection is in a transaction", remedy=remedy)
        theirs = {name: getattr(connection, name) for name in ours}
        try:
            for name, value in ours.items():
                setattr(connection, name, value)
            if self._borrowed_file is None:
                self._borrowed_file = connection.execute("PRAGMA database_list").fetchall()[0][2]
            return work(connection)
        finally:
            for name, value in theirs.items():
                setattr(connection, name, value)

    def _roll_back(self, connection: sqlite3.Connection) -> None:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        self._has_begun = False

    def _sync(self, connection: sqlite3.Connection, level: str) -> None:
        if level != self._synchronous:
            self._synchronous = None
            connection.execute(f"PRAGMA synchronous = {level}")
            self._synchronous = level

    def _connect(self) -> sqlite3.Connection:
        if self._is_path:
            # Closing any descriptor of a file drops the process's locks on it, hence one at a time.
            with _creating, suppress(FileExistsError):
                os.close(os.open(self.name, os.O_CREAT | os.O_EXCL, 0o600))
            self._check_size()
        connection: sqlite3.Connection = sqlite3.connect(self.name, **self._options)
        self._closer = weakref.finalize(self, _close_in_turn, connection, self._lock)
        for name, value in _PLAIN.items():  # a factory may have set others
            setattr(connection, name, value)
        self._synchronous, self._connection = None, connection
        return connection

    def _may_only_read(self) -> bool:
        if not self._is_path:
            return False
        return self._read_only or (os.path.exists(self.name) and not self._may_write())

    def _may_write(self) -> bool:
        folder = os.path.dirname(os.path.realpath(self.name))
        return os.access(self.name, os.W_OK) and os.access(folder, os.W_OK)

    def _connect_to_read(self) -> sqlite3.Connection:
        """For one transaction, as the file's owner may start or stop writing to it at any time.

        To read, SQLite wants to create a write-ahead log and its index beside the file.
        """
        self._check_size()
        path = os.path.realpath(self.name)
        query, has_no_index = "mode=ro", False
        if self._may_write():
            query = "mode=rw"  # so that it may remove those two again
        elif not os.path.exists(path + "-wal"):
            query += "&immutable=1"
        elif has_no_index := not os.path.exists(path + "-shm"):
            query += "&vfs=" + ("win32-none" if os.name == "nt" else "unix-none")
        options: dict[str, Any] = self._options | {"uri": True}
        connection: sqlite3.Connection = sqlite3.connect(
            f"{Path(path).as_uri()}?{query}", **options
        )
        if has_no_index:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the index in memory
        connection.execute("PRAGMA query_only = ON")
        return connection

    def _check_size(self) -> None:
        """Refuse a file that ends in the middle of a page."""
        if os.path.isfile(self.name) and os.path.getsize(self.name) % 512:
            if not os.path.exists(self.name + "-wal"):  # from which SQLite would complete it
                problem = f"{self.name} is damaged, or is not a SQLite database"
                raise StorageError(problem, remedy=_DAMAGED)

    def _failure(self, error: Exception) -> StorageError:
        code = "_".join((getattr(error, "sqlite_errorname", None) or "").split("_")[:2])
        remedy = _REMEDIES.get("SQLITE_CANTOPEN" if isinstance(error, OSError) else code)
        if "same thread" in str(error):
            remedy = f"connect with check_same_thread=False, or {_OWN_CONNECTION}"
        state = "is damaged" if remedy is _DAMAGED else "cannot be used"
        kind = Interruption if code == "SQLITE_BUSY" else StorageError
        return kind(f"The SQLite database {self.name} {state} ({error})", remedy=remedy)


def _close_in_turn(connection: sqlite3.Connection, lock: "threading.RLock") -> None:
    """At exit a daemon thread may be in a statement, and closing under it crashes the process."""
    with lock:
        connection.close()


_databases: "weakref.WeakKeyDictionary[SQLiteDatabase, threading.RLock]" = (
    weakref.WeakKeyDictionary()
)
_opening = threading.RLock()
_creating = threading.Lock()
_locked_for_a_fork: "list[threading.RLock]" = []


def _before_fork() -> None:
    """A child that inherits an open SQLite file believes that it has locks which it has not."""
    _opening.acquire()
    for database, lock in list(_databases.items()):
        lock.acquire()
        _locked_for_a_fork.append(lock)
        database.close()


def _after_fork() -> None:
    while _locked_for_a_fork:
        _locked_for_a_fork.pop().release()
    _opening.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
