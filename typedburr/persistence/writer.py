"""Adds one application's records to a store, for as long as nobody else does."""

import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import Any

from typedburr.application.saving import BEFORE_THE_FIRST
from typedburr.codec import chains
from typedburr.codec.chains import Change, Link
from typedburr.codec.coding import EXACT, Coding
from typedburr.errors import ConflictError, InputError, StorageError
from typedburr.identity import ParentPointer
from typedburr.persistence import sql, stamps
from typedburr.persistence.database import Connection
from typedburr.persistence.records import (
    Status,
    is_position,
    read_record,
    stored_details,
    stored_name,
    to_json,
)
from typedburr.persistence.store import LARGEST_NUMBER, Head, Store, checked_number, names
from typedburr.state import AppendFields, DeleteField, ExtendFields, State
from typedburr.wording import quoted

LastWord = Callable[[], object]
"""Called at the end of a record's transaction, which it may undo by raising."""

_NOTHING = Head("", 0, 0, -1, -1, {}, frozenset())


@dataclass(slots=True)
class Entry:
    """A record that has been encoded, and is yet to be written."""

    base: Head
    """What it follows."""
    head: Head
    """As it will be."""
    details: str
    changes: list[Change]
    state: State[Any]
    idle: bool
    """Whether it only says that a step failed, and gives way to another writer's change."""


class Writer:
    """Goes on from ``head``, or without one starts a history. Use it from one thread at a time.

    ``known`` are keys that the application has had: one that a state lacks was deleted.
    ``initial`` is the State that it was built with, which shows whether it has been updated since.
    With ``gives_way``, its idle records are removed if they stand in another writer's way.
    """

    def __init__(
        self,
        store: Store,
        partition_key: str | None,
        app_id: str,
        *,
        head: Head | None = None,
        coding: Coding = EXACT,
        forked_from: ParentPointer | None = None,
        known: Iterable[str] = (),
        initial: State[Any] | None = None,
        gives_way: bool = False,
    ) -> None:
        self._store = store
        self._ids = partition_key, app_id
        self._names = names(partition_key, app_id)
        self._head = head or _NOTHING
        self._coding = coding
        self._forked_from = forked_from
        self._known = frozenset(known)
        self._saved = initial
        self._gives_way = gives_way
        self._doubts: list[tuple[int | None, Head]] = []
        """The stamps of entries that were sent and not accepted, each with what it followed."""

    def write(
        self,
        sequence_id: int,
        position: str,
        status: Status,
        state: State[Any],
        previous: State[Any] | None = None,
        *,
        revised: bool = False,
    ) -> None:
        """Store a record. ``previous`` is the State that ``state.deltas`` were applied to."""
        entry = self.encode(sequence_id, position, status, state, previous, revised)
        self.doubt(entry)
        try:
            self.accept(entry, self.send(entry))
        except (KeyboardInterrupt, SystemExit):
            with suppress(StorageError):
                self.withdraw()
            raise

    def encode(
        self,
        sequence_id: int,
        position: str,
        status: Status,
        state: State[Any],
        previous: State[Any] | None,
        revised: bool,
    ) -> Entry:
        """The part of ``write`` that looks at the values, and does not wait for the database."""
        _check_record(self._ids[1], sequence_id, position, status, state)
        head = self._head
        if head is not _NOTHING and sequence_id < head.sequence_id + (not revised):
            raise self._conflict(f"already has step {head.sequence_id}")
        revision = head.revision + 1
        links, changes = self._changed(state, previous, revision)
        deleted = head.deleted
        if gone := self._gone(state, previous):
            changes += [chains.deletion(key, revision) for key in sorted(gone)]
        if gone or deleted:
            deleted = deleted.union(gone).difference(links)
        idle = status == "failed" and self._gives_way and self._has_no_news(state, changes)
        stamp = stamps.fresh()
        if idle:
            stamp = stamps.idle_after(None if head is _NOTHING else head.stamp)
        elsewhere = () if state._position == (position, sequence_id) else state._position
        details = stored_details(position, status, revised, len(links), *elsewhere)
        after = Head(head.store_id, head.app, stamp, revision, sequence_id, links, deleted)
        return Entry(head, after, details, changes, state, idle)

    def doubt(self, entry: Entry) -> None:
        """Unless it is accepted, ``entry`` is taken out again, should it reach the store."""
        self._doubts = [*self._doubts, (entry.head.stamp, entry.base)]

    def send(self, entry: Entry, last_word: LastWord | None = None) -> int:
        """The part of ``write`` that waits. Returns the application's row number."""
        return self._store.transact(lambda c: self._insert(c, entry, last_word), write=True)

    def accept(self, entry: Entry, app: int) -> None:
        head = entry.head
        self._head = head if head.app == app else head._replace(app=app)
        self._saved, self._known, self._doubts = entry.state, frozenset(), []

    def withdraw(self) -> None:
        """Take out an entry that is in doubt now, rather than with the next one."""
        self._store.transact(self._take_back, write=True)

    def _conflict(self, fact: str) -> ConflictError:
        partition_key, app_id = self._ids
        where = "" if partition_key is None else f" of partition {quoted(str(partition_key))}"
        return ConflictError(
            f"The app {quoted(app_id)}{where} {fact}, so this record was not saved",
            remedy="go on from its latest step by building with initialize_from(), or fork it "
            "under a new app id with fork_from_app_id",
        )

    def _has_no_news(self, state: State[Any], changes: list[Change]) -> bool:
        """A first record sets every key, though only to what the application was built with."""
        if self._saved is None:
            return not changes and self._head is not _NOTHING
        return _is_as(state, self._saved) and (not changes or self._head is _NOTHING)

    def _changed(
        self, state: State[Any], previous: State[Any] | None, revision: int
    ) -> tuple[dict[str, Link], list[Change]]:
        old, coding = self._head.links, self._coding
        written, replaced = self._touched(state, previous)
        links, changes = {}, []
        place = None
        for key, value in state._values.items():
            link, change = old.get(key), None
            if link is None:
                place = max((e.place for e in old.values()), default=-1) if place is None else place
                place += 1
                change, link = chains.start(key, value, place, revision, coding)
            elif link.value is not value or key in written:
                added_to = key in written and key not in replaced
                grew = added_to and previous is not None and previous.get(key) is link.value
                change, link = chains.advance(key, link, value, revision, coding, appended=grew)
            links[key] = link
            if change is not None:
                changes.append(change)
        return links, changes

    def _touched(
        self, state: State[Any], previous: State[Any] | None
    ) -> tuple[Collection[str], Collection[str]]:
        """The keys that may have been written since the last record, and those not just grown."""
        if previous is None or (self._saved is not None and not _is_as(previous, self._saved)):
            return state._values, state._values
        written: set[str] = set()
        replaced: set[str] = set()
        for kind, operands in () if _is_as(state, previous) else state._changes:
            written.update(operands)
            if kind is not AppendFields and kind is not ExtendFields:
                replaced.update(operands)
        return written, replaced

    def _gone(self, state: State[Any], previous: State[Any] | None) -> set[str]:
        keys = {*self._head.links, *self._known}
        if self._saved is None and previous is not None:
            keys.update(previous._values)
        for kind, operands in state._changes:
            if kind is DeleteField:
                keys.update(operands)
        return keys.difference(state._values, self._head.deleted)

    def _insert(self, connection: Connection, entry: Entry, last_word: LastWord | None) -> int:
        store, head, now = self._store, entry.head, time.time_ns() // 1000
        if (app := self._claim(connection, entry, now)) is None:
            found = store.lock(connection, *self._ids)
            if found is not None and _has_arrived(entry, found[1]):
                return found[0]  # an earlier try did commit, and only its answer was lost
            self._take_back(connection)
            if not entry.idle:
                self._remove_idle_records(connection, entry.base)
            if (app := self._claim(connection, entry, now)) is None:
                raise self._conflict(_obstacle(entry.base, exists=found is not None))
        record = app, head.sequence_id, head.revision, now, entry.details
        connection.execute(store.sql(sql.ADD_RECORD), record)
        rows = [(app, _stored_key(change.key), *change[1:]) for change in entry.changes]
        connection.executemany(store.sql(sql.ADD_CHANGE), rows)
        if last_word is not None:
            last_word()
        return app

    def _claim(self, connection: Connection, entry: Entry, now: int) -> int | None:
        """Put our stamp on the application, unless another has been put there since our last."""
        base, stamp = entry.base, entry.head.stamp
        if base is _NOTHING:
            parent = to_json(self._forked_from and astuple(self._forked_from))
            row = *self._names, parent, stamp, now
            added = connection.execute(self._store.sql(sql.ADD_APP), row).fetchall()
            return added[0][0] if added else None
        claim = stamp, now, base.app, base.stamp
        claimed = connection.execute(self._store.sql(sql.CLAIM_APP), claim).rowcount
        return base.app if claimed else None

    def _take_back(self, connection: Connection) -> None:
        """Undo the latest record, if it is one of ours that the application never moved on to."""
        store = self._store
        app, stamp = store.lock(connection, *self._ids) or (0, 0)
        base = dict(self._doubts).get(stamp)
        if base is _NOTHING:
            store.remove(connection, app)
        elif base is not None:
            kept = app, base.sequence_id, base.sequence_id
            if connection.execute(store.sql(sql.FIND_RECORD), kept).fetchone():  # or else pruned
                for template in sql.TAKE_BACK:
                    connection.execute(store.sql(template), (app, base.revision))
                self._restore_stamp(connection, base, stamp)

    def _remove_idle_records(self, connection: Connection, base: Head) -> None:
        """Go back to ``base``, if all that others have added since is that their steps failed."""
        app, stamp = self._store.lock(connection, *self._ids) or (0, 0)
        if base is _NOTHING:
            if stamps.has_no_state(stamp) and self._starts_like(connection, app):
                self._store.remove(connection, app)
        elif app == base.app and stamps.same_state(stamp, base.stamp):
            later = app, base.sequence_id, base.revision
            connection.execute(self._store.sql(sql.REMOVE_LATER_RECORDS), later)
            self._restore_stamp(connection, base, stamp)

    def _starts_like(self, connection: Connection, app: int) -> bool:
        """A fork's first record has a state that came from somewhere, though its step failed."""
        span = app, BEFORE_THE_FIRST, LARGEST_NUMBER
        row = connection.execute(self._store.sql(sql.FIND_RECORD), span).fetchone()
        ours = None if self._saved is None else self._saved._position[1]
        return read_record(row)[1].state_position[1] == ours

    def _restore_stamp(self, connection: Connection, base: Head, stamp: int) -> None:
        restored = base.stamp, time.time_ns() // 1000, base.app, stamp
        connection.execute(self._store.sql(sql.CLAIM_APP), restored)


def _is_as(state: State[Any], other: State[Any]) -> bool:
    """A persister may be handed a twin of the application's State, which names the deleted keys."""
    return state._values is other._values and state._position == other._position


def _has_arrived(entry: Entry, stamp: int) -> bool:
    return stamp == entry.head.stamp if entry.idle else stamps.same_state(stamp, entry.head.stamp)


def _obstacle(base: Head, *, exists: bool) -> str:
    if not exists:
        return "has been deleted"
    if base is _NOTHING:
        return "has a history already, which this application did not resume"
    if base.stamp is None:
        return f"has steps after step {base.sequence_id}"
    return "has been moved on by another writer"


def _check_record(
    app_id: object, sequence_id: object, position: object, status: object, state: object
) -> None:
    """What ``load`` would take for damage must not get in."""
    if checked_number(sequence_id) < BEFORE_THE_FIRST:
        raise InputError("sequence_id is negative", key="sequence_id", remedy="count from 0")
    for name, value in ("app_id", app_id), ("position", position), ("status", status):
        if not isinstance(value, str):
            raise InputError(
                f"{name} is a {type(value).__name__}", key=name, remedy="pass a string"
            )
    if not isinstance(state, State):
        raise InputError(f"state is a {type(state).__name__}", key="state", remedy="pass a State")
    if not is_position(*state._position):
        remedy = "give __PRIOR_STEP an action's name, and __SEQUENCE_ID an int"
        raise InputError("The state's position is malformed", key="state", remedy=remedy)


@lru_cache(maxsize=1024)
def _stored_key(key: str) -> str:
    return stored_name(key, "key")
