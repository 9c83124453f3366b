"""Copies a history that was kept elsewhere into a store, all of it or none."""

from collections.abc import Callable, Iterable, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from typedburr.codec.coding import Coding
from typedburr.errors import ConflictError, SerializationError
from typedburr.identity import ParentPointer
from typedburr.state import State
from typedburr.storage.database import Connection
from typedburr.storage.records import Ids, iso_time
from typedburr.storage.session import Commit, Progress, RecordStatus
from typedburr.storage.store import Store
from typedburr.storage.writer import Hints, Writer

_IMPORTER = 1
"""The writer of every imported record, by which a later import knows that it may go on."""
_INCARNATION = "imported"


class Step(NamedTuple):
    sequence_id: int
    position: str
    status: RecordStatus
    saved_at: int
    """In microseconds since 1970."""
    state: Callable[[], State[Any]]
    """Raises ``SerializationError`` if the step's state cannot be read."""


class History(NamedTuple):
    ids: Ids
    last: int
    """The highest number of a step."""
    steps: Callable[[int | None], Iterable[Step]]
    """Reads those after a number, or all, the oldest first."""
    forked_from: ParentPointer | None = None
    spawned_by: ParentPointer | None = None


class Copied(NamedTuple):
    steps: int
    unreadable: Mapping[int, SerializationError]
    """The earlier steps that were left out, by number."""


def copy(history: History, store: Store) -> Copied:
    """Add the steps that the store lacks. If the last one cannot be read, nothing is added."""
    latest = None
    # Its row alone is read at first, as what an application has stored may need its classes.
    app = store.log.read(lambda connection: store.log.app(connection, history.ids))
    if app is not None:
        if app.standing.incarnation != _INCARNATION:
            raise _in_the_way("has another application of that id")
        # Once an application has gone on in the store, all of the source has to be there.
        has_gone_on = app.writer != _IMPORTER
        shared = history.last if has_gone_on else min(history.last, app.tip.sequence_id)
        if not _has(store, history, shared):
            raise _in_the_way("has an import of that id whose steps differ from these")
        if shared == history.last:
            return Copied(0, {})
        latest = store.load(history.ids, coding=Coding(defer=True))

    def add_all(connection: Connection) -> Copied:
        head = latest.head if latest else None
        parents = {"forked_from": history.forked_from, "spawned_by": history.spawned_by}
        writer = Writer(store, history.ids, head=head, number=_IMPORTER, **parents)
        count, unreadable = 0, {}
        for step in history.steps(head.tip.sequence_id if head else None):
            try:
                _add(connection, writer, step)
                count += 1
            except SerializationError as error:
                if step.sequence_id >= history.last:
                    raise
                unreadable[step.sequence_id] = error
        return Copied(count, unreadable)

    try:
        return store.log.transact(add_all, write=True)
    finally:
        store.forget()  # no application is read twice


def _add(connection: Connection, writer: Writer, step: Step) -> None:
    state = step.state()
    is_repeat = writer.head is not None and writer.head.tip.sequence_id == step.sequence_id
    progress = Progress("failed" if step.status == "failed" else "halted", None, 0, _INCARNATION)
    commit = Commit(step.sequence_id, step.position, step.status, state, state, is_repeat, progress)
    encoded = writer.prepare(commit, Hints(), saved_at=step.saved_at)
    writer.accept(encoded, writer.add(connection, encoded))


def _has(store: Store, history: History, number: int) -> bool:
    """Whether the source's step ``number`` is one that was imported, or has been pruned since."""
    records = store.log.records(history.ids)
    if number < records[0].sequence_id:
        return True
    stored = {(each.position, each.created_at) for each in records if each.sequence_id == number}
    steps = takewhile(lambda step: step.sequence_id == number, history.steps(number - 1))
    return any((step.position, iso_time(step.saved_at)) in stored for step in steps)


def _in_the_way(fact: str) -> ConflictError:
    return ConflictError(f"The target {fact}", remedy="delete it there to import it anew")
