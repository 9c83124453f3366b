"""Stores one application's commits in a built-in store.

Each takes three moves: ``prepare`` encodes the values and waits for nothing, ``deliver`` sends the
rows, from another thread if the caller is async, and ``accept`` makes the record count.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from typedburr.codec.chains import SET, Change, Link
from typedburr.codec.registry import registry
from typedburr.drivers import Routine, Wait
from typedburr.errors import ConflictError, SerializationError, StorageError
from typedburr.identity import ParentPointer
from typedburr.state import State
from typedburr.state.access import position_of, values_of
from typedburr.storage.database import Connection, Gate, Rows
from typedburr.storage.encoder import Stored, encode
from typedburr.storage.envelope import Sender
from typedburr.storage.log import BORROW, Loan, now
from typedburr.storage.log.appender import Addition, Appender, Receipt, conflict
from typedburr.storage.log.claims import Claim
from typedburr.storage.records import (
    BORROWED,
    START,
    Details,
    Entry,
    Ids,
    StoredStanding,
    Tip,
    to_json,
)
from typedburr.storage.session import Commit, Progress
from typedburr.storage.store import Head, Snapshot, Store

if TYPE_CHECKING:
    from typedburr.storage.threads import Threads

_WORTH_BORROWING = 512
"""Bytes. A child stores a smaller value of its parent's again."""


class Hints(NamedTuple):
    """What the application knows of a commit, beyond its State."""

    deleted: frozenset[str] = frozenset()
    written: Collection[str] | None = None
    """The keys that were written since the last record, if that is known."""
    appended: Collection[str] = ()
    """Those of them that ``Commit.previous`` had too, and that were only added to."""
    is_pristine: bool = False
    """Whether the State is still the one that the application was built with."""
    is_start: bool = False
    """Whether it is what a first claim stores."""


class EncodedRecord(NamedTuple):
    """A record that has been encoded, and is yet to be sent."""

    addition: Addition
    stored: Stored
    progress: Progress
    loans: list[Change]
    """The last changes of the parent's values that it builds on."""


def random_number() -> int:
    return int.from_bytes(os.urandom(8)) >> 1 or 1


class Writer:
    """Goes on from ``head``, or without one starts a history. Use it from one thread at a time."""

    def __init__(
        self,
        store: Store,
        ids: Ids,
        *,
        head: Head | None = None,
        forked_from: ParentPointer | None = None,
        spawned_by: ParentPointer | None = None,
        number: int | None = None,
    ) -> None:
        self._store = store
        self._ids = ids
        self.head = head
        self._appender = Appender(
            store.log, ids, number or random_number(), forked_from, spawned_by
        )
        self._lendable: dict[str, tuple[Change, Link]] = {}
        self.is_in_step = True
        """Whether the head is known to be what the application last loaded or saved."""

    @classmethod
    def joining(
        cls,
        store: Store,
        ids: Ids,
        sender: Sender,
        forked_from: ParentPointer | None,
        state: State[Any] | None,
    ) -> "Writer":
        """One for an application whose head is not at hand, and that is to store ``state``.

        Without a state it will only claim, for a subclass that may be saving under other ids.
        """
        writer = cls(
            store, ids, forked_from=forked_from, spawned_by=sender.spawned_by, number=sender.writer
        )
        if sender.has_saved or sender.stored_up_to is not None:
            latest = store.load(ids, for_a_diff=True)
            if latest is not None or state is not None:
                writer._join(sender, latest)
        if writer.head is None and state is not None and (parent := sender.spawned_by) is not None:
            writer._look_for_loans(Ids(parent.partition_key, parent.app_id), state)
        return writer

    def prepare(self, commit: Commit, hints: Hints, saved_at: int = 0) -> EncodedRecord:
        head, progress = self.head, commit.progress
        revision = START if hints.is_start else 0 if head is None else head.tip.revision + 1
        stored, changes, loans = self._encode(commit, hints, revision)
        after = head and head.tip
        latest_allowed = commit.sequence_id - (not commit.is_update)
        if after is not None and after.sequence_id > latest_allowed:
            after = after._replace(sequence_id=latest_allowed)  # those above did not count
        details = Details(
            position=commit.position,
            status=commit.status,
            revised=commit.is_update,
            keys=len(stored.links),
            state_position=position_of(commit.state),
            next_action=progress.next_action,
            version=progress.version,
            waits=progress.waits,
        ).stored(commit.sequence_id)
        entry = Entry(commit.sequence_id, revision, saved_at or now(), details, changes)
        addition = Addition(after, entry, self._stamp(commit, hints, changes), _standing(progress))
        return EncodedRecord(addition, stored, progress, loans)

    def deliver(
        self, encoded: EncodedRecord, holder: str, claim: Claim | None, threads: "Threads | None"
    ) -> Routine[None]:
        """Send and ``accept`` it. After Ctrl-C or a cancellation the record is not stored."""
        if threads is not None:
            sending = threads.transact(partial(self._send, encoded, holder, claim), self._withdraw)
            self.accept(encoded, (yield Wait(sending)))
            return
        before = self.head
        try:
            self.accept(encoded, self._send(encoded, holder, claim))
        except (KeyboardInterrupt, SystemExit):
            self.head = before
            self._withdraw()
            raise

    def add(
        self,
        connection: Connection,
        encoded: EncodedRecord,
        holder: str = "",
        claim: Claim | None = None,
    ) -> Receipt:
        """Send it as a part of the caller's transaction."""
        if encoded.loans:
            self._check_loans(connection, encoded.loans)
        return self._appender.append(connection, encoded.addition, holder, claim)

    def accept(self, encoded: EncodedRecord, receipt: Receipt) -> None:
        progress = encoded.progress
        if receipt.incarnation != progress.incarnation:
            progress = replace(progress, incarnation=receipt.incarnation)
        self.head = Head(receipt.tip, encoded.stored, progress)
        self.is_in_step, self._lendable = True, {}
        self._store.remember(self._ids, encoded.addition.entry.changes, encoded.stored.links)

    def claim(self, claim: Claim, progress: Progress, gate: Gate | None = None) -> str:
        """Returns the incarnation that is on record."""
        wanted = self.head and self.head.tip, claim, _standing(progress)
        log, take = self._store.log, self._appender.claim
        return log.transact(lambda c: take(c, *wanted), write=True, durable=False, gate=gate)

    def _send(
        self, encoded: EncodedRecord, holder: str, claim: Claim | None, gate: Gate | None = None
    ) -> Receipt:
        after, entry, stamp, standing = addition = encoded.addition
        log = self._store.log

        def try_append(connection: Connection) -> Rows:
            moved = self._appender.try_append(connection, addition, holder)
            if gate is not None and moved.rowcount:  # only a gate has to know before the commit
                gate()
            return moved

        if after is not None and stamp != after.stamp:
            if log.transact(try_append, write=True).rowcount:
                tip = Tip(after.app, stamp, entry.revision, entry.sequence_id)
                return Receipt(tip, standing.incarnation)
        return log.transact(lambda c: self.add(c, encoded, holder, claim), write=True, gate=gate)

    def _withdraw(self) -> None:
        """Take out a record that was sent and not accepted now, rather than with the next one."""
        head = self.head
        place = head and head.tip, head and head.progress.next_action
        with suppress(StorageError, ConflictError):
            self._store.log.transact(lambda c: self._appender.withdraw(c, *place), write=True)

    def _join(self, sender: Sender, latest: Snapshot | None) -> None:
        source = sender.source
        if source is not None and source[:3] != (self._store.log.id, *self._ids):
            source = None
        if latest is None:
            if source is not None or sender.has_saved:
                raise conflict(self._ids, "has been deleted")
        elif latest.writer == sender.writer or latest.source == source:
            self.head = latest.head
            self.is_in_step = latest.record.sequence_id == sender.stored_up_to
        elif source is not None or sender.has_saved:
            raise conflict(self._ids, "has been moved on by another writer")
        elif _goes_on_from(latest, sender):
            self.head, self.is_in_step = latest.head, False

    def _stamp(self, commit: Commit, hints: Hints, changes: list[Change]) -> int:
        """A record that only says that a step began or failed stands in no other writer's way."""
        progress, has_failed = commit.progress, commit.status == "failed"
        if self.head is None:
            is_blank = hints.is_pristine and (hints.is_start or has_failed) and not progress.waits
            return -random_number() if is_blank else random_number()
        lasting = attrgetter("version", "waits", "work")
        if has_failed and not changes and self.is_in_step:
            if lasting(progress) == lasting(self.head.progress):
                return self.head.tip.stamp
        return random_number()

    def _encode(
        self, commit: Commit, hints: Hints, revision: int
    ) -> tuple[Stored, list[Change], list[Change]]:
        head, values, coding = self.head, values_of(commit.state), self._store.coding
        if head is None:
            return self._encode_first(values, hints.deleted, revision)
        old, deleted = head.stored, hints.deleted
        if commit.progress.version == head.progress.version:
            deleted = deleted.union(old.deleted, old.links.keys() - values.keys())
        else:  # a migration may have removed keys, and edited what is held by reference
            hints = hints._replace(written=None, appended=())
        before = values_of(commit.previous)
        appended = [
            k for k in hints.appended if k in old.links and old.links[k].value is before.get(k)
        ]
        written = hints.written if self.is_in_step else None
        stored, changes = encode(
            old, values, coding, revision, written=written, appended=appended, deleted=deleted
        )
        return stored, changes, []

    def _encode_first(
        self, values: dict[str, Any], deleted: frozenset[str], revision: int
    ) -> tuple[Stored, list[Change], list[Change]]:
        lendable = {key: each for key, each in self._lendable.items() if key in values}
        lent = Stored({key: link for key, (_, link) in lendable.items()}, frozenset())
        stored, changes = encode(lent, values, self._store.coding, revision, deleted=deleted)
        if not lendable:
            return stored, changes, []
        loans = []
        for key in lendable.keys() - {each.key for each in changes if each.operation == SET}:
            loans.append(last := lendable[key][0])
            loan = to_json(Loan(last.key, last.revision)).encode()
            changes.append(Change(key, BORROWED, BORROW, 0, last.checksum, loan))
        places = {key: place for place, key in enumerate(values)}  # not the parent's order
        links = {key: link._replace(place=places[key]) for key, link in stored.links.items()}
        changes = [each._replace(place=places.get(each.key, 0)) for each in changes]
        return Stored(links, stored.deleted), changes, loans

    def _look_for_loans(self, parent: Ids, state: State[Any]) -> None:
        values = {
            key: value
            for key, value in values_of(state).items()
            if not isinstance(value, int | float | None) and key not in registry.fields
        }
        with suppress(SerializationError):  # the parent's classes may be unknown here
            found = self._store.lendable(parent, values) if values else {}
            self._lendable = {
                key: (last, link)
                for key, (last, link) in found.items()
                if link.size >= _WORTH_BORROWING and last.key not in registry.fields
            }

    def _check_loans(self, connection: Connection, loans: list[Change]) -> None:
        """The lock keeps the parent from being pruned or deleted before it can see our loans."""
        log, pointer = self._store.log, self._appender.spawned_by
        assert pointer is not None
        parent = log.app(connection, Ids(pointer.partition_key, pointer.app_id), lock=True)
        for lent in loans:
            if parent is None or log.end(connection, parent.tip.app, *lent[:2]) != lent:
                self._lendable = {}
                raise conflict(self._ids, "has a parent that was deleted or pruned meanwhile")


def _standing(progress: Progress) -> StoredStanding:
    return StoredStanding(
        progress.status, progress.next_action, progress.incarnation, progress.work
    )


def _goes_on_from(latest: Snapshot, sender: Sender) -> bool:
    """For an application that got its state elsewhere.

    A number alone does not tell: a step that completed may have taken a failed one's place.
    """
    theirs, ours = position_of(latest.state)[1], sender.last_completed
    has_missed_a_step = theirs is not None and (ours is None or ours < theirs)
    is_level = (latest.record.sequence_id, latest.progress.asked) == (
        sender.stored_up_to,
        sender.asked,
    )
    return is_level and not has_missed_a_step
