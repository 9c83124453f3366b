"""Applications' histories in a SQL database: the logic that every back end shares."""

import json
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from typedburr.codec.chains import DELETE, Change, Link, end_of
from typedburr.codec.coding import EXACT, Coding
from typedburr.errors import InputError, StorageError, TypedBurrError
from typedburr.identity import ParentPointer
from typedburr.persistence import sql
from typedburr.persistence.database import Connection, Database, Interruption, T
from typedburr.persistence.records import Record, read_record, stored_name
from typedburr.state import State
from typedburr.state.core import Loaded, make_state
from typedburr.state.typing_system import UNTYPED
from typedburr.wording import quoted

LARGEST_NUMBER = 2**63 - 1
_LONGEST_TABLE_NAME = 50  # PostgreSQL cuts a name to 63 bytes, and ours have suffixes


class Head(NamedTuple):
    """An application's record as a writer needs it, in order to add the next."""

    store_id: str
    app: int
    """The number of the application's row."""
    stamp: int | None
    """Each write replaces it. ``None`` if the record is not the latest."""
    revision: int
    sequence_id: int
    links: Mapping[str, Link]
    deleted: frozenset[str]


@dataclass(frozen=True)
class Snapshot:
    """A record with its state."""

    app_id: str
    record: Record
    state: State[Any]
    forked_from: ParentPointer | None
    head: Head


class Store:
    """The tables whose names start with ``table_name``. A ``Writer`` adds to them.

    ``extra_tables`` are statements that are run when the tables are created.
    """

    def __init__(
        self, database: Database, table_name: str, extra_tables: Sequence[str] = ()
    ) -> None:
        _check_table_name(table_name)
        self.database = database
        self.table_name = table_name
        self.id: str | None = None
        """Tells this store from all others. Known once it has been opened."""
        self._extra_tables = tuple(extra_tables)
        self._statements: dict[str, str] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.database, self.table_name, self._extra_tables)

    def sql(self, template: str) -> str:
        """A statement in the database's dialect; ``{apps}`` and the like name our tables."""
        if template not in self._statements:
            roles = ("apps", "records", "changes")
            tables = {"format": self.table_name} | {r: f"{self.table_name}_{r}" for r in roles}
            self._statements[template] = self.database.statement(template, tables)
        return self._statements[template]

    def exists(self) -> bool:
        """Whether the tables are there. Raises if they are not of a format that we read."""
        store_id = self.id = self.id or self._stored_id()
        return store_id is not None

    def open(self) -> str:
        """Create the tables if need be, and give the store's id."""
        store_id = self.id = (
            self.id
            or self._stored_id()
            or self._patiently(lambda: self.database.create(self._create))
        )
        return store_id

    def close(self) -> None:
        """Let go of the database. A later use checks its format anew."""
        self.id = None
        self.database.close()

    def transact(self, work: Callable[[Connection], T], *, write: bool) -> T:
        """Do ``work`` in one transaction; again, if that is interrupted."""
        if self.id is None:
            self.open()
        return self._patiently(lambda: self.database.transact(work, write=write))

    def load(
        self,
        partition_key: str | None,
        app_id: str | None,
        sequence_id: int | None = None,
        coding: Coding = EXACT,
    ) -> Snapshot | None:
        """The last record with this number, or of all; without an id, of the latest application."""
        span = (-1, LARGEST_NUMBER) if sequence_id is None else (checked_number(sequence_id),) * 2

        def read(connection: Connection) -> tuple[Any, ...] | None:
            if (app := self._find(connection, partition_key, app_id)) is None:
                return None
            find = self.sql(sql.FIND_RECORD)
            latest = connection.execute(find, (app[0], -1, LARGEST_NUMBER)).fetchone()
            if latest is None:
                raise self._damaged(app_id)
            if (row := connection.execute(find, (app[0], *span)).fetchone()) is None:
                return None
            return app, row, self._chains(connection, app[0], row[1]), row[1] == latest[1]

        if (found := self.transact(read, write=False)) is None:
            return None
        with self._reading(app_id):
            return self._snapshot(coding, *found)

    def app_ids(self, partition_key: str | None) -> list[str]:
        """The last saved comes first."""
        rows = self._select(sql.LIST_APPS, stored_name(partition_key, "partition_key"))
        with self._reading(None):
            return [json.loads(row[1]) for row in rows]

    def records(self, partition_key: str | None, app_id: str) -> list[Record]:
        """The oldest comes first."""
        rows = self._rows_of(partition_key, app_id, sql.LIST_RECORDS)
        with self._reading(app_id):
            return [read_record(row)[0] for row in rows]

    def changes(self, partition_key: str | None, app_id: str) -> list[Change]:
        """What the records changed, in order. ``Change.revision`` is ``Record.revision``."""
        rows = self._rows_of(partition_key, app_id, sql.LIST_CHANGES)
        with self._reading(app_id):
            return list(map(_change, rows))

    def delete(self, partition_key: str | None, app_id: str) -> bool:
        """Remove an application. Returns whether there was one."""

        def remove(connection: Connection) -> bool:
            if (app := self.lock(connection, partition_key, app_id)) is not None:
                self.remove(connection, app[0])
            return app is not None

        return self.transact(remove, write=True)

    def prune(self, partition_key: str | None, app_id: str, keep_last: int) -> int:
        """Remove all but the last steps, and what only they needed. Returns how many records."""
        if type(keep_last) is not int or not 1 <= keep_last <= LARGEST_NUMBER:
            remedy = "pass 1 or more, or delete the application"
            raise InputError("keep_last is not a number of steps", key="keep_last", remedy=remedy)

        def remove(connection: Connection) -> int:
            if (locked := self.lock(connection, partition_key, app_id)) is None:
                return 0
            app = locked[0]
            kept = connection.execute(self.sql(sql.FIRST_KEPT), (app, keep_last - 1)).fetchone()
            if kept is None:
                return 0
            starts = connection.execute(self.sql(sql.LIST_STARTS), (app, app, app, kept[1]))
            unneeded = [(app, *start) for start in starts.fetchall() if start[1] is not None]
            connection.executemany(self.sql(sql.PRUNE_CHANGES), unneeded)
            return connection.execute(self.sql(sql.PRUNE_RECORDS), (app, kept[0])).rowcount

        return self.transact(remove, write=True)

    def lock(
        self, connection: Connection, partition_key: str | None, app_id: str
    ) -> tuple[int, int] | None:
        """An application's row number and stamp, once any write that is under way has ended."""
        rows = connection.execute(self.sql(sql.LOCK_APP), names(partition_key, app_id)).fetchall()
        return (rows[0][0], rows[0][1]) if rows else None

    def remove(self, connection: Connection, app: int) -> None:
        for template in sql.DELETE_APP:
            connection.execute(self.sql(template), (app,))

    def _select(self, template: str, *parameters: Any) -> list[Any]:
        statement = self.sql(template)
        return self.transact(lambda c: c.execute(statement, parameters).fetchall(), write=False)

    def _find(self, connection: Connection, partition_key: str | None, app_id: str | None) -> Any:
        ids = names(partition_key, app_id)
        if app_id is None:
            return connection.execute(self.sql(sql.LATEST_APP), ids[:1]).fetchone()
        return connection.execute(self.sql(sql.FIND_APP), ids).fetchone()

    def _rows_of(self, partition_key: str | None, app_id: str, template: str) -> list[Any]:
        def read(connection: Connection) -> list[Any]:
            app = self._find(connection, partition_key, app_id)
            return connection.execute(self.sql(template), (app[0],)).fetchall() if app else []

        return self.transact(read, write=False)

    def _chains(self, connection: Connection, app: int, revision: int) -> list[Any]:
        """Each key's last change, and its whole chain in the two columns that a load needs."""
        ends = self.sql(sql.READ_ENDS + self.database.end_of_each)
        parameters = app, app, app, revision, app, app, revision
        chains = []
        for *last, start in connection.execute(ends, parameters).fetchall():
            key, end, operation, _, _, data = last
            chain = [(operation, data)]
            if start != end:
                span = app, key, start, end
                chain = connection.execute(self.sql(sql.READ_CHAIN), span).fetchall()
            chains.append((last, chain))
        return chains

    def _snapshot(
        self, coding: Coding, app: Any, row: Any, rows: list[Any], is_latest: bool
    ) -> Snapshot:
        number, app_id, forked_from, stamp = app
        record, details = read_record(row)
        chains = sorted(((_change(last), chain) for last, chain in rows), key=lambda c: c[0].place)
        links = {
            last.key: end_of(chain, last, coding)
            for last, chain in chains
            if last.operation != DELETE
        }
        deleted = frozenset(last.key for last, _ in chains).difference(links)
        if len(links) != details.keys:
            raise ValueError
        values = {key: link.value for key, link in links.items()}
        state = make_state(values, UNTYPED, details.state_position, Loaded(values), ())
        stamp = stamp if is_latest else None
        head = Head(self.open(), number, stamp, record.revision, record.sequence_id, links, deleted)
        parent = json.loads(forked_from)
        parent = None if parent is None else ParentPointer(*parent)
        return Snapshot(json.loads(app_id), record, state, parent, head)

    @contextmanager
    def _reading(self, app_id: str | None) -> Iterator[None]:
        """Rows that are not as we write them show up as errors of these kinds."""
        try:
            yield
        except TypedBurrError:
            raise
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise self._damaged(app_id) from None

    def _damaged(self, app_id: str | None) -> StorageError:
        what = "A record" if app_id is None else f"The history of app {quoted(app_id)}"
        return StorageError(
            f"{what} in {self.database.name} is damaged",
            remedy="restore it from a backup, or load an earlier step; it has been left as it is",
        )

    def _stored_id(self) -> str | None:
        return self._patiently(lambda: self.database.transact(self._read_id, write=False))

    def _read_id(self, connection: Connection) -> str | None:
        columns = connection.execute(self.sql(self.database.columns), (self.table_name,)).fetchall()
        if not columns:
            return None
        where = f"The table {quoted(self.table_name)} in {self.database.name}"
        if not any(column[0] == "typedburr_format" for column in columns):
            problem = f"{where} was not made by typedburr, which does not read Burr's tables"
            raise StorageError(problem, remedy="pass another table_name")
        row = connection.execute(self.sql(sql.READ_VERSION)).fetchone()
        if row is None or not isinstance(row[0], int) or row[0] < 1:
            raise self._damaged(None)
        if row[0] > sql.VERSION:
            raise StorageError(
                f"{where} has the newer format version {row[0]}, and we read {sql.VERSION}",
                remedy="upgrade typedburr; the database has been left as it is",
            )
        return str(connection.execute(self.sql(sql.READ_ID)).fetchone()[0])

    def _create(self, connection: Connection) -> str:
        if (store_id := self._read_id(connection)) is None:  # another process may have been first
            store_id = str(uuid.uuid4())
            for template in (*sql.TABLES, *self._extra_tables):
                connection.execute(self.sql(template), ())
            connection.execute(self.sql(sql.ADD_FORMAT), (sql.VERSION, store_id))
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


def names(partition_key: str | None, app_id: str | None) -> tuple[str, str]:
    return stored_name(partition_key, "partition_key"), stored_name(app_id, "app_id")


def checked_number(sequence_id: object) -> int:
    if type(sequence_id) is not int or abs(sequence_id) > LARGEST_NUMBER:
        remedy = "pass the number of a step, as an int"
        raise InputError("sequence_id is not a step's number", key="sequence_id", remedy=remedy)
    return sequence_id


def _change(row: Any) -> Change:
    return Change(_key(row[0]), *row[1:])


@lru_cache(maxsize=1024)
def _key(stored: str) -> str:
    key = json.loads(stored)
    if not isinstance(key, str) or key.startswith("__"):
        raise ValueError
    return key


def _check_table_name(name: object) -> None:
    if not (
        isinstance(name, str)
        and name.isprintable()
        and 0 < len(name.encode()) <= _LONGEST_TABLE_NAME
    ):
        remedy = f"pass 1 to {_LONGEST_TABLE_NAME} bytes of printable text"
        raise InputError("table_name cannot name a table", key="table_name", remedy=remedy)
