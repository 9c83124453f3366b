"""Applications' histories as rows: records, and for each key a chain of changes.

The methods that take a connection are parts of the caller's transaction. The others are whole ones.
"""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from typedburr.codec.chains import DELETE, SET, Change
from typedburr.errors import InputError
from typedburr.identity import ParentPointer
from typedburr.storage.database import Connection, Row
from typedburr.storage.log import sql
from typedburr.storage.log.tables import Tables
from typedburr.storage.records import (
    BORROWED,
    LARGEST_NUMBER,
    NO_RECORD,
    START,
    App,
    Entry,
    Ids,
    Record,
    Tip,
    pointer_data,
    read_change,
    read_record,
    stored_name,
    to_json,
)
from typedburr.storage.session import BEFORE_THE_FIRST

BORROW = "borrow"
"""The operation of a change whose data is a ``Loan``."""
Chain = list[tuple[str, bytes]]
"""The operations and data of the changes that make a value."""


class Loan(NamedTuple):
    """A value of the parent's, with whose chain that of a child begins."""

    key: str
    revision: int


def now() -> int:
    return time.time_ns() // 1000


def _numbers(sequence_id: int | None) -> tuple[int, int]:
    return (BEFORE_THE_FIRST, LARGEST_NUMBER) if sequence_id is None else (sequence_id, sequence_id)


def _span(app: App, last: Change, after: int) -> Row:
    """The parameters of ``READ_CHAIN``."""
    chain = app.tip.app, to_json(last.key)
    return *chain, last.revision, *chain, after + 1, last.revision, after + 1


class Log(Tables):
    def app_ids(self, partition_key: str | None, most: int = LARGEST_NUMBER) -> list[str]:
        """The last saved comes first."""
        rows = self.select(sql.LIST_APP_IDS, [stored_name(partition_key, "partition_key"), most])
        with self.reading(None):
            return [json.loads(app_id) for (app_id,) in rows]

    def records(self, ids: Ids) -> list[Record]:
        """The oldest comes first."""
        with self.reading(ids.app_id):
            return [read_record(row)[0] for row in self._rows_of(ids, sql.LIST_RECORDS)]

    def changes(
        self, ids: Ids, key: str | None = None, first: int = BORROWED, last: int = LARGEST_NUMBER
    ) -> list[Change]:
        """What the records with these revisions changed, in order; under one key, or all."""
        with self.reading(ids.app_id):
            if key is None:
                rows = self._rows_of(ids, sql.LIST_CHANGES, first, last)
            else:
                rows = self._rows_of(ids, sql.LIST_CHANGES_OF_KEY, first, last, to_json(key))
            return list(map(read_change, rows))

    def delete(self, ids: Ids) -> bool:
        """Remove an application, and its children at any depth. Returns whether it was there."""

        def remove(connection: Connection) -> bool:
            app = self.app(connection, ids, lock=True)
            self.remove_children(connection, ids.stored())
            if app is not None:
                self.remove(connection, app.tip.app)
            return app is not None

        return self.transact(remove, write=True)

    def prune(self, ids: Ids, keep_last: int) -> int:
        """Remove all but the last steps, and what only they needed. Returns how many records."""
        if type(keep_last) is not int or not 1 <= keep_last <= LARGEST_NUMBER:
            remedy = "pass 1 or more, or delete the application"
            raise InputError("keep_last is not a number of steps", key="keep_last", remedy=remedy)

        def remove(connection: Connection) -> int:
            if (app := self.app(connection, ids, lock=True)) is None:
                return 0
            number = app.tip.app
            kept = connection.execute(self.sql(sql.FIRST_KEPT), (number, keep_last - 1)).fetchone()
            if kept is None:
                return 0
            needed = {end.key: end.revision for end in self.ends(connection, number, kept[1])}
            for key, revision in self.loans(connection, app):
                needed[key] = min(needed.get(key, revision), revision)
            for key, revision in needed.items():
                unneeded = number, to_json(key), self._start(connection, number, key, revision)
                connection.execute(self.sql(sql.PRUNE_CHANGES), unneeded)
            connection.execute(self.sql(sql.PRUNE_START), (number, kept[0]))
            return connection.execute(self.sql(sql.PRUNE_RECORDS), (number, kept[0])).rowcount

        with self.reading(ids.app_id):
            return self.transact(remove, write=True)

    def app(self, connection: Connection, ids: Ids, *, lock: bool = False) -> App | None:
        """With ``lock``, once any write that is under way has ended, and before the next."""
        find = self.sql(sql.LOCK_APP if lock else sql.FIND_APP)
        row = connection.execute(find, ids.stored()).fetchone()
        return None if row is None else App.read(row)

    def add_app(
        self,
        connection: Connection,
        ids: Ids,
        forked_from: ParentPointer | None = None,
        spawned_by: ParentPointer | None = None,
    ) -> App:
        """The application's row, locked. If there is none, one without a record is added."""
        parent = ""
        if spawned_by is not None:
            parent = ",".join(Ids(spawned_by.partition_key, spawned_by.app_id).stored())
        origin = to_json(pointer_data(forked_from)), parent, int(bool(parent))
        row = *ids.stored(), *origin, -1, NO_RECORD, BEFORE_THE_FIRST, now()
        while True:  # again, if a row that was in the way is deleted before we have locked it
            connection.execute(self.sql(sql.ADD_APP), row)
            if (app := self.app(connection, ids, lock=True)) is not None:
                return app

    def append(
        self, connection: Connection, app: int, entry: Entry, if_stamped: int | None = None
    ) -> None:
        """Add a record's rows. The caller moves the application's tip."""
        add_record, add_change = sql.ADD_ROWS if if_stamped is None else sql.ADD_ROWS_IF_STAMPED
        whose = (app,) if if_stamped is None else (app, if_stamped)
        connection.execute(self.sql(add_record), (*entry[:4], *whose))
        if entry.changes:
            rows = [(stored_name(each.key, "key"), *each[1:], *whose) for each in entry.changes]
            connection.executemany(self.sql(add_change), rows)

    def set_tip(self, connection: Connection, tip: Tip) -> None:
        connection.execute(self.sql(sql.RESET_TIP), (*tip[1:], tip.app))

    def rewind(self, connection: Connection, tip: Tip) -> None:
        """Remove what has been added since the history ended at ``tip``."""
        later = tip.app, tip.sequence_id, tip.revision
        connection.execute(self.sql(sql.REMOVE_LATER_RECORDS), later)
        connection.execute(self.sql(sql.REMOVE_LATER_CHANGES), (tip.app, tip.revision))
        self.set_tip(connection, tip)

    def remove(self, connection: Connection, app: int) -> None:
        for template in sql.DELETE_APP:
            connection.execute(self.sql(template), (app,))

    def remove_children(self, connection: Connection, names: Sequence[str]) -> None:
        parents = [names]
        while parents:
            find = self.sql(sql.LOCK_CHILDREN)
            for child, *ids in connection.execute(find, (",".join(parents.pop()),)).fetchall():
                self.remove(connection, child)
                parents.append(ids)

    def record(
        self,
        connection: Connection,
        app: int,
        sequence_id: int | None = None,
        revision: int = LARGEST_NUMBER,
    ) -> Row | None:
        """For ``read_record``, the last row that has this number and no later revision."""
        wanted = app, *_numbers(sequence_id), revision
        row: Row | None = connection.execute(self.sql(sql.FIND_RECORD), wanted).fetchone()
        return row

    def record_with_ends(
        self, connection: Connection, ids: Ids, sequence_id: int | None, revision: int
    ) -> tuple[App, Row, list[Change]] | None:
        """``app``, ``record`` and its ``ends``, in one round trip."""
        wanted = *ids.stored(), *_numbers(sequence_id), revision
        records = connection.execute(self.sql(sql.FIND_RECORD_BY_NAME), wanted)
        ends = connection.execute(self.sql(sql.READ_ENDS_BY_NAME), wanted)
        app, row = self.app(connection, ids), records.fetchone()
        changes = list(map(read_change, ends.fetchall()))
        if app is None or app.tip.revision == NO_RECORD:
            return None
        if row is None and self.record(connection, app.tip.app) is None:
            raise ValueError
        return None if row is None or row[1] == START != app.tip.revision else (app, row, changes)

    def ends(self, connection: Connection, app: int, revision: int) -> list[Change]:
        """Each key's last change at a revision."""
        rows = connection.execute(self.sql(sql.READ_ENDS), (app, revision))
        return list(map(read_change, rows.fetchall()))

    def end(self, connection: Connection, app: int, key: str, revision: int) -> Change | None:
        row = connection.execute(self.sql(sql.READ_END), (app, to_json(key), revision)).fetchone()
        return None if row is None else read_change(row)

    def chain(
        self, connection: Connection, app: App, last: Change, after: int = NO_RECORD
    ) -> Chain:
        """What the value is made of as of ``last``, or the part of that ``after`` a revision.

        What it borrows is put in its place.
        """
        if last.operation in (SET, DELETE):
            return [(last.operation, last.data)]
        span = _span(app, last, after)
        chain: Chain = connection.execute(self.sql(sql.READ_CHAIN), span).fetchall()
        if chain[0][0] != BORROW:
            return chain
        loan = Loan(*json.loads(chain[0][1]))
        parent = self.app(connection, Ids(*json.loads(f"[{app.spawned_by}]")))
        lent = parent and self.end(connection, parent.tip.app, *loan)
        if parent is None or lent is None:
            raise ValueError
        return self.chain(connection, parent, lent) + chain[1:]

    def is_intact(self, connection: Connection, app: App, last: Change) -> bool:
        """Whether the chain's rows add up to its checksum. One that borrows never does.

        That is quicker than reading them one by one.
        """
        data = last.data
        if last.operation != SET:
            span = _span(app, last, NO_RECORD)
            [(data,)] = connection.execute(self.sql(sql.JOIN_CHAIN), span).fetchall()
        return crc32(data) == last.checksum

    def loans(self, connection: Connection, app: App) -> list[Loan]:
        """The application's values that its children's chains begin with."""
        rows = connection.execute(self.sql(sql.LIST_LOANS), (",".join(app.names),)).fetchall()
        return [Loan(*json.loads(data)) for (data,) in rows]

    def _start(self, connection: Connection, app: int, key: str, revision: int) -> int:
        span = app, to_json(key), BORROWED, revision
        row = connection.execute(self.sql(sql.FIND_START), span).fetchone()
        if row is None:
            raise ValueError
        return int(row[0])

    def _rows_of(self, ids: Ids, template: str, *parameters: object) -> list[Row]:
        def read(connection: Connection) -> list[Row]:
            if (app := self.app(connection, ids)) is None:
                return []
            return connection.execute(self.sql(template), (app.tip.app, *parameters)).fetchall()

        return self.read(read) or []
