"""Burr's ``save`` and ``load``, from both sides: calling a persister's, and serving a store's."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from inspect import isawaitable
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from typedburr.codec.coding import deferring
from typedburr.drivers import Routine, T, Wait
from typedburr.errors import HookError, InputError, StorageError, add_note
from typedburr.identity import ParentPointer
from typedburr.state import State
from typedburr.state.access import deleted_keys_of, position_of
from typedburr.storage.built_in import BuiltIn, is_async, store_behind
from typedburr.storage.envelope import Envelope, Source
from typedburr.storage.log.appender import conflict
from typedburr.storage.records import Ids, checked_number, is_position
from typedburr.storage.session import BEFORE_THE_FIRST, Checkpoint, Commit, Progress, RecordStatus
from typedburr.storage.store import Store
from typedburr.storage.writer import Hints, Writer, random_number
from typedburr.wording import kind_in_words, quoted

if TYPE_CHECKING:
    from typedburr.storage.threads import Threads

_RECORD = {"state": State, "sequence_id": int, "position": str, "status": str}
_THREAD_BOUND = (
    "Under an async call, typedburr calls a sync persister on a thread of its own, one call at a "
    "time: connect with check_same_thread=False"
)
_keep_progress: WeakSet[type] = WeakSet()


def call(threads: "Threads | None", work: Callable[[], T]) -> Routine[T]:
    """Do ``work`` here and now, or on one of the ``threads``."""
    outcome: T = work() if threads is None else (yield Wait(threads.run(work)))
    return outcome


class Adapter:
    """A persister, sync or async, as routines."""

    def __init__(self, persister: object) -> None:
        self.persister = persister
        self._threads: Threads | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Adapter, (self.persister,)

    def threads(self, can_wait: bool) -> "Threads | None":
        """A persister of the user's own gets one, as it may not expect two calls at once."""
        if not can_wait:
            return None
        if isinstance(self.persister, BuiltIn):
            return self.persister.backing_store.threads
        from typedburr.storage.threads import thread_of  # which loads asyncio

        self._threads = self._threads or thread_of(self.persister)
        return self._threads

    def make_ready(self, *, can_wait: bool) -> Routine[None]:
        """Initialize a persister that says it needs it."""
        persister = self.persister
        if (store := store_behind(persister, "is_initialized")) is not None:
            if store.log.version or (yield from call(self.threads(can_wait), store.log.exists)):
                return
            if store_behind(persister, "initialize") is not None:
                return  # the first write creates the tables
        if getattr(persister, "is_initialized", None) is not None:
            with suppress(NotImplementedError):
                if not (yield from self._call("is_initialized", can_wait=can_wait)):
                    yield from self._call("initialize", can_wait=can_wait)

    def load(
        self, wanted: ParentPointer, *, can_wait: bool
    ) -> Routine[tuple[Checkpoint, Source | None] | None]:
        place = wanted.partition_key, wanted.app_id, wanted.sequence_id
        if (record := (yield from self._call("load", *place, can_wait=can_wait))) is None:
            return None
        for name, kind in _RECORD.items():
            if not (isinstance(record, Mapping) and isinstance(record.get(name), kind)):
                raise StorageError(
                    f"{type(self.persister).__name__}.load() gave no valid {quoted(name)}",
                    remedy="return a PersistedStateData, or None if nothing is stored",
                )
        state = record["state"]
        envelope = Envelope.of(state) or Envelope()
        checkpoint = Checkpoint(
            record["sequence_id"],
            record["position"],
            record["status"],
            state,
            deleted_keys_of(state),
            envelope.progress,
            envelope.forked_from,
            envelope.edited,
        )
        return checkpoint, envelope.source

    def save(self, ids: Ids, commit: Commit, state: State[Any], *, can_wait: bool) -> Routine[None]:
        arguments = *ids, commit.sequence_id, commit.position, state, commit.status
        yield from self._call("save", *arguments, can_wait=can_wait)

    def check_kept(self, ids: Ids, commit: Commit, *, can_wait: bool) -> Routine[None]:
        """Once for each class of loader, see that a saved version or request comes back."""
        cls, saved = type(self.persister), commit.progress
        is_trusted = cls in _keep_progress or store_behind(self.persister, "load") is not None
        if is_trusted or not (saved.version or saved.asked):
            return
        with deferring():
            own = ParentPointer(ids.app_id, ids.partition_key, None)
            found = yield from self.load(own, can_wait=can_wait)
        if found is None:
            return
        if found[0].progress.version or found[0].progress.asked:
            _keep_progress.add(cls)
        elif found[0].sequence_id == commit.sequence_id:
            loss = "the open request, so a later build could not answer it"
            if saved.version:
                loss = "the state's version, so each load would migrate it again"
            raise StorageError(
                f"{cls.__name__} loses {loss}",
                remedy="store all of state.serialize(), and load it with State.deserialize()",
            )

    def _call(self, method: str, *arguments: object, can_wait: bool) -> Routine[Any]:
        work = partial(getattr(self.persister, method), *arguments)
        if is_async(self.persister, method):
            if not can_wait:
                raise cannot_wait(self.persister)
            outcome = work()
        elif (threads := self.threads(can_wait)) is None:
            return work()
        else:
            try:
                outcome = yield Wait(threads.finish(work))
            except Exception as error:
                if type(error).__module__ == "sqlite3" and "same thread" in str(error):
                    add_note(error, _THREAD_BOUND)
                raise
        return (yield Wait(outcome)) if isawaitable(outcome) else outcome


def cannot_wait(persister: object) -> HookError:
    problem = f"build() cannot wait for the async {type(persister).__name__}"
    return HookError(problem, remedy="use abuild(), or a sync persister")


def serve_save(
    store: Store,
    threads: "Threads | None",
    ids: Ids,
    sequence_id: int,
    position: str,
    state: State[Any],
    status: RecordStatus,
) -> Routine[None]:
    """A built-in persister's ``save``: for an application, by way of a wrapper, or by hand."""
    _check_record(ids, sequence_id, position, status, state)
    envelope = Envelope.of(state)
    hints, holder, is_update = Hints(deleted_keys_of(state)), "", False
    if envelope is not None and (delivery := envelope.delivery) is not None:
        join = partial(Writer.joining, store, ids, delivery.sender, envelope.forked_from, state)
        writer = yield from call(threads, join)
        hints = hints._replace(written=delivery.written, is_pristine=delivery.is_pristine)
        progress, holder, is_update = envelope.progress, delivery.holder, delivery.is_update
        # One record may be in the way: the last, if the application never heard that it was saved.
        highest = sequence_id + is_update
        if writer.head and writer.head.progress.status == "failed":
            highest = writer.head.tip.sequence_id
    else:
        latest = yield from call(threads, partial(store.load, ids, for_a_diff=True))
        writer = Writer(store, ids, head=latest.head if latest else None)
        writer.is_in_step = False
        progress = _of_a_save_by_hand(envelope, latest.progress if latest else None, status)
        highest = sequence_id - 1
    if writer.head and writer.head.tip.sequence_id > highest:
        raise conflict(ids, f"already has step {writer.head.tip.sequence_id}")
    commit = Commit(sequence_id, position, status, state, state, is_update, progress)
    yield from writer.deliver(writer.prepare(commit, hints), holder, None, threads)


def _of_a_save_by_hand(
    envelope: Envelope | None, stored: Progress | None, status: RecordStatus
) -> Progress:
    """Nothing is taken as decided or answered, as the position and values may be anything."""
    known = envelope.progress if envelope else stored or Progress()
    return replace(
        stored or Progress(incarnation=f"{random_number():x}"),
        status="failed" if status == "failed" else "halted",
        next_action=None,
        version=known.version,
        waits={},
    )


def _check_record(
    ids: Ids, sequence_id: object, position: object, status: object, state: object
) -> None:
    """What ``load`` would take for damage must not get in."""
    ids.stored()
    if checked_number(sequence_id) < BEFORE_THE_FIRST:
        raise InputError("sequence_id is negative", key="sequence_id", remedy="count from 0")
    for name, value in ("app_id", ids.app_id), ("position", position), ("status", status):
        if not isinstance(value, str):
            problem = f"{name} is {kind_in_words(value)}"
            raise InputError(problem, key=name, remedy="pass a string")
    if not isinstance(state, State):
        raise InputError(f"state is {kind_in_words(state)}", key="state", remedy="pass a State")
    if not is_position(*position_of(state)):
        remedy = "give __PRIOR_STEP an action's name, and __SEQUENCE_ID an int"
        raise InputError("The state's position is malformed", key="state", remedy=remedy)
