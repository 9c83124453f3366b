"""A set of tables in a database: their names, their format's version, and transactions on them."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Self

from typedburr.errors import InputError, StorageError, TypedBurrError
from typedburr.storage.database import Connection, Database, Gate, Interruption, Row, T, identifier
from typedburr.storage.log import schema
from typedburr.storage.log.upgrade import link_children
from typedburr.storage.session import verifying
from typedburr.wording import quoted

_LONGEST_TABLE_NAME = 50  # PostgreSQL cuts a name to 63 bytes, and ours have suffixes


@dataclass(frozen=True)
class Extension:
    """Further tables, which are made and upgraded in the same transaction as the log's."""

    create: Callable[[Any, Connection], object]
    upgrade: Callable[[Any, Connection], object]
    """From version 1. Both are called with the log, once its own tables are ready."""


class Tables:
    """Those whose names start with ``table_name``. Only a write creates or upgrades them."""

    def __init__(
        self, database: Database, table_name: str, extension: Extension | None = None
    ) -> None:
        _check_table_name(table_name)
        self.database = database
        self.table_name = table_name
        self.id = ""
        """Tells this store from all others. Known once its tables have been seen."""
        self.version = 0
        """Of the format; 0 until the tables have been seen."""
        self._extension = extension

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.database, self.table_name, self._extension)

    def sql(self, template: str) -> str:
        """A statement for the database, from one with ``?`` for parameters and names in braces.

        Those are the ``Database.dialect``, the log's ``{apps}``, ``{records}`` and ``{changes}``,
        and ``{T_name}`` for the table or index ``name`` with the table name before it.
        """
        return _statement(type(self.database), self.table_name, self.version == 1, template)

    def exists(self) -> bool:
        """Whether the tables are there. Raises if they are not of a format that we read."""
        if not self.version:
            self._patiently(lambda: self.database.transact(self._read_format, write=False))
        return bool(self.version)

    def open(self) -> None:
        """Create or upgrade the tables if need be."""
        if not (self.exists() and self.version == schema.VERSION) and self._may_write():
            store_id = self._patiently(lambda: self.database.create(self._create))
            self.id, self.version = store_id, schema.VERSION

    def close(self) -> None:
        """Let go of the database. A later use checks its format anew."""
        self.version = 0
        self.database.close()

    def transact(
        self,
        work: Callable[[Connection], T],
        *,
        write: bool,
        durable: bool = True,
        gate: Gate | None = None,
    ) -> T:
        """Do ``work`` in one transaction; again, if that is interrupted."""
        if write and not self._may_write():
            remedy = "let the factory only put the builder together"
            raise StorageError("`typedburr verify` lets nothing be written", remedy=remedy)
        if self.version != schema.VERSION and (write or not self.exists()):
            self.open()

        def checked(connection: Connection) -> T:
            if self.version != schema.VERSION:  # another process may have upgraded it
                self._read_format(connection)
            outcome = work(connection)
            if gate is not None:
                gate()
            return outcome

        attempt = partial(self.database.transact, checked, write=write, durable=durable)
        if self.version == 1:
            with suppress(StorageError):  # on PostgreSQL, an upgrade can overtake a reader
                return attempt()
        return self._patiently(attempt)

    def read(self, work: Callable[[Connection], T]) -> T | None:
        """``None`` if there are no tables."""
        return self.transact(work, write=False) if self.exists() else None

    def select(self, template: str, parameters: Row = ()) -> list[Row]:
        """The rows of one query; none if there are no tables."""
        return self.read(lambda c: c.execute(self.sql(template), parameters).fetchall()) or []

    @contextmanager
    def reading(self, app_id: str | None) -> Iterator[None]:
        """Rows that are not as we write them show up as errors of these kinds."""
        try:
            yield
        except TypedBurrError:
            raise
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise self.damaged(app_id) from None

    def damaged(self, app_id: str | None) -> StorageError:
        what = "A record" if app_id is None else f"The history of app {quoted(str(app_id))}"
        return StorageError(
            f"{what} in {self.database.name} is damaged",
            remedy="restore it from a backup, or load an earlier step; it has been left as it is",
        )

    def _may_write(self) -> bool:
        return not verifying.get() or self.database.is_in_memory

    def _read_format(self, connection: Connection) -> None:
        self.id, version = self._stored_format(connection)
        self.version = version and max(version, self.version)  # a thread may have upgraded it since

    def _stored_format(self, connection: Connection) -> tuple[str, int]:
        columns = connection.execute(self.sql("{columns}"), (self.table_name,)).fetchall()
        if not columns:
            return "", 0
        where = f"The table {quoted(self.table_name)} in {self.database.name}"
        if not any(column[0] == "typedburr_format" for column in columns):
            raise StorageError(
                f"{where} was not made by typedburr, which does not read Burr's tables",
                remedy="pass another table_name; `typedburr import-burr --target-table NAME` "
                "copies Burr's applications to it",
            )
        row = connection.execute(self.sql(schema.READ_FORMAT)).fetchone()
        if row is None or not isinstance(row[0], int) or row[0] < 1:
            raise self.damaged(None)
        if row[0] > schema.VERSION:
            raise StorageError(
                f"{where} has the newer format version {row[0]}, and we read {schema.VERSION}",
                remedy="upgrade typedburr; the database has been left as it is",
            )
        return str(row[-1]), row[0]

    def _create(self, connection: Connection) -> str:
        store_id, version = self._stored_format(connection)  # another process may have been first
        if version < schema.VERSION:
            upgraded = type(self)(self.database, self.table_name)  # as other threads cannot see it
            for template in schema.UPGRADE_FROM_1 if version else schema.CREATE:
                connection.execute(upgraded.sql(template), ())
            if version:
                link_children(connection, upgraded.sql)
            else:
                store_id = os.urandom(16).hex()
                connection.execute(self.sql(schema.ADD_FORMAT), (schema.VERSION, store_id))
            if (extension := self._extension) is not None:
                (extension.upgrade if version else extension.create)(upgraded, connection)
        return store_id

    def _patiently(self, attempt: Callable[[], T]) -> T:
        deadline, pause = time.monotonic() + self.database.timeout, 0.0
        while True:
            try:
                return attempt()
            except Interruption:
                if time.monotonic() + pause >= deadline:
                    raise
            time.sleep(pause)
            pause = min(2 * pause + 0.001, 0.25)


@lru_cache(maxsize=2048)
def _statement(kind: type[Database], prefix: str, is_version_1: bool, template: str) -> str:
    class Names:
        def __getitem__(self, name: str) -> str:
            if name in kind.dialect:
                return kind.dialect[name].format_map(self)
            if name == "apps" and is_version_1:
                return schema.APPS_OF_VERSION_1.format_map(self)
            return identifier(prefix if name == "format" else f"{prefix}_{name.removeprefix('T_')}")

    return kind.statement(template.format_map(Names()))


def _check_table_name(name: object) -> None:
    if not (
        isinstance(name, str)
        and name.isprintable()
        and 0 < len(name.encode()) <= _LONGEST_TABLE_NAME
    ):
        remedy = f"pass 1 to {_LONGEST_TABLE_NAME} bytes of printable text"
        raise InputError("table_name cannot name a table", key="table_name", remedy=remedy)
