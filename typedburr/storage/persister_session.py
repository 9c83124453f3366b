"""The session that serves every persister: a built-in one directly, any other by its methods."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from typedburr.drivers import Routine, Wait
from typedburr.errors import ConflictError, StorageError
from typedburr.identity import ParentPointer
from typedburr.state import DeleteField, State
from typedburr.state.access import changes_of, position_of, values_of
from typedburr.storage.adapter import Adapter, call, cannot_wait
from typedburr.storage.built_in import BuiltIn, is_async, store_behind
from typedburr.storage.database import Interruption
from typedburr.storage.encoder import touched
from typedburr.storage.envelope import Delivery, Envelope, Sender, Source
from typedburr.storage.log.claims import Claim
from typedburr.storage.records import Ids
from typedburr.storage.session import (
    AT_THE_ENTRYPOINT,
    BEFORE_THE_FIRST,
    AppStatus,
    Beginning,
    Checkpoint,
    Commit,
    Progress,
)
from typedburr.storage.store import Head, Store
from typedburr.storage.writer import Hints, Writer, random_number
from typedburr.wording import quoted


class PersisterSession:
    """A ``Session``. Only a built-in saver, or a subclass of one, has claims."""

    _beginning: Beginning
    _saved: State[Any]
    """What was last saved; at first, what the application was built with."""
    _deleted: frozenset[str]

    def __init__(
        self, loader: object, saver: object, ids: tuple[str | None, str], *, may_block: bool = False
    ) -> None:
        """Either persister may be ``None``.

        A caller that is on no event loop's thread, as a sync child is, ``may_block``: it can then
        use the store of a built-in async persister without waiting.
        """
        self._loader = None if loader is None else Adapter(loader)
        self._saver = self._loader if saver is loader else None if saver is None else Adapter(saver)
        self._ids = Ids(*ids)
        self._sender = Sender(random_number())
        self._process = os.getpid()
        self._loaded: tuple[Source | None, Head | None] = None, None
        self._writer: Writer | None = None
        self._claim: Claim | None = None
        self._may_block = may_block
        self._is_ready = False
        self.has_claim = False
        self.can_claim = isinstance(saver, BuiltIn)
        self.is_async = self._needs_waiting(saver, "save")
        built_in = [each for each in (saver, loader) if isinstance(each, BuiltIn)]
        self.serde_kwargs = built_in[0].backing_store.coding.serde_kwargs if built_in else {}

    def __getstate__(self) -> dict[str, Any]:
        """A copy is another writer, which goes on from the same record."""
        sender, store = self._sender._replace(has_saved=False), self._store()
        if store and self._writer and (head := self._writer.head):
            sender = sender._replace(source=Source(store.log.id, *self._ids, head.tip.stamp))
        elif self._sender.has_saved:  # a user's own ``save`` has not told us the stamp
            sender = sender._replace(source=None)
        unshared = {"_loaded": (None, None), "_writer": None, "_claim": None, "has_claim": False}
        return vars(self) | unshared | {"_sender": sender}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._sender, self._process = self._sender._replace(writer=random_number()), os.getpid()

    def _notice_a_fork(self) -> None:
        """Or each forked process would take the others' records for its own, and replace them."""
        if self._process != os.getpid():
            self.__setstate__(self.__getstate__())

    def load(self, wanted: ParentPointer, *, can_wait: bool) -> Routine[Checkpoint | None]:
        assert self._loader is not None
        loader = self._loader
        yield from self._make_ready(can_wait)
        if (store := store_behind(loader.persister, "load")) is None:
            if (found := (yield from loader.load(wanted, can_wait=can_wait))) is None:
                return None
            self._loaded = found[1], None
            return found[0]
        load = partial(store.load, Ids(wanted.partition_key, wanted.app_id), wanted.sequence_id)
        if (snapshot := (yield from call(loader.threads(can_wait), load))) is None:
            return None
        self._loaded = snapshot.source, snapshot.head
        return snapshot.checkpoint()

    def begin(self, beginning: Beginning, *, can_wait: bool) -> Routine[None]:
        (source, head), self._loaded = self._loaded, (None, None)
        self._beginning, self._saved, self._deleted = beginning, beginning.state, beginning.deleted
        self._sender = self._sender._replace(
            source=None if beginning.stored_up_to is None else source,
            stored_up_to=beginning.stored_up_to,
            last_completed=position_of(beginning.state)[1],
            spawned_by=beginning.spawned_by,
            asked=beginning.progress.asked,
        )
        yield from self._make_ready(can_wait)
        if self._saver is None or (store := self._store()) is None:
            return
        if beginning.is_new_fork:
            yield from call(self._saver.threads(can_wait), partial(_check_unused, store, self._ids))
        elif head and source and source[:3] == (store.log.id, *self._ids):
            self._writer = Writer(store, self._ids, head=head, number=self._sender.writer)

    def claim(self, state: State[Any], progress: Progress, *, can_wait: bool) -> Routine[str]:
        self._notice_a_fork()
        incarnation = progress.incarnation
        if self._saver is None or (store := self._store()) is None:
            return incarnation
        self._abandon("halted")  # one that Ctrl-C kept us from knowing of
        threads = self._saver.threads(can_wait)
        is_direct = store_behind(self._saver.persister, "save") is not None
        try:
            writer = yield from self._writer_for(store, state if is_direct else None, can_wait)
            claim = self._claim = Claim(store.log, self._ids, store.lease, self)
            if is_direct and writer.head is None:
                hints = self._hints(state, state)._replace(is_start=True)
                start = self._start(state, progress)
                encoded = writer.prepare(start, hints)
                yield from writer.deliver(encoded, claim.holder, claim, threads)
                self._note_saved(start, hints)
                assert writer.head is not None
                incarnation = writer.head.progress.incarnation
            elif threads is None:
                incarnation = writer.claim(claim, progress)
            else:
                take = partial(writer.claim, claim, progress)
                incarnation = yield Wait(threads.transact(take, lambda: None))
        except BaseException:
            self._abandon("halted")
            raise
        self.has_claim = True
        return incarnation

    def commit(self, commit: Commit, *, can_wait: bool) -> Routine[None]:
        assert self._saver is not None
        self._notice_a_fork()
        hints = self._hints(commit.state, commit.previous)
        claim = self._claim if self.has_claim else None
        holder = "" if claim is None else claim.holder
        try:
            if (store := store_behind(self._saver.persister, "save")) is None:
                self._writer = None
                state = self._in_an_envelope(commit, hints, holder)
                yield from self._saver.save(self._ids, commit, state, can_wait=can_wait)
                if self._loader is not None and commit.sequence_id != self._sender.stored_up_to:
                    yield from self._loader.check_kept(self._ids, commit, can_wait=can_wait)
            else:
                writer = yield from self._writer_for(store, commit.state, can_wait)
                encoded = writer.prepare(commit, hints)
                yield from writer.deliver(encoded, holder, claim, self._saver.threads(can_wait))
        except BaseException as error:
            if isinstance(error, Interruption) or (can_wait and not isinstance(error, Exception)):
                self._abandon("failed")  # rather than wait for the database once more
            raise
        self._note_saved(commit, hints)
        if commit.progress.status != "running":
            if store is None:  # a subclass may have saved elsewhere, or not at all
                yield from self.release(commit.progress.status, can_wait=can_wait)
            elif claim is not None:
                self.has_claim, self._claim = False, None
                claim.forget()

    def release(self, status: AppStatus, *, can_wait: bool) -> Routine[None]:
        self._notice_a_fork()
        claim = self._claim
        self._abandon(status)
        if claim is not None and self._saver is not None:
            with suppress(StorageError):  # it is tried again in the background
                yield from call(self._saver.threads(can_wait), partial(claim.release, status))

    def _needs_waiting(self, persister: object, method: str) -> bool:
        is_direct = store_behind(persister, method) is not None
        return is_async(persister, method) and not (is_direct and self._may_block)

    def _make_ready(self, can_wait: bool) -> Routine[None]:
        if self._is_ready:
            return
        for adapter, method in (self._loader, "load"), (self._saver, "save"):
            if adapter is not None:
                if not can_wait and self._needs_waiting(adapter.persister, method):
                    raise cannot_wait(adapter.persister)
                yield from adapter.make_ready(can_wait=can_wait)
        self._is_ready = True

    def _store(self) -> Store | None:
        saver = self._saver and self._saver.persister
        return saver.backing_store if isinstance(saver, BuiltIn) else None

    def _abandon(self, status: AppStatus) -> None:
        self.has_claim = False
        if self._claim is not None:
            self._claim.abandon(status)
            self._claim = None

    def _writer_for(
        self, store: Store, state: State[Any] | None, can_wait: bool
    ) -> Routine[Writer]:
        """Without a ``state`` to store, it only claims for a subclass, and is not kept."""
        if (writer := self._writer) is None:
            assert self._saver is not None
            forked_from = self._beginning.forked_from
            join = partial(Writer.joining, store, self._ids, self._sender, forked_from, state)
            writer = yield from call(self._saver.threads(can_wait), join)
            self._writer = None if state is None else writer
        return writer

    def _start(self, state: State[Any], progress: Progress) -> Commit:
        """The record of what an application starts from."""
        beginning = self._beginning
        number = beginning.stored_up_to
        if beginning.is_new_fork and beginning.forked_from is not None:
            number = beginning.forked_from.sequence_id
        number = BEFORE_THE_FIRST if number is None else number
        position = position_of(state)[0] or AT_THE_ENTRYPOINT
        running = replace(progress, status="running")
        return Commit(number, position, "completed", state, state, True, running)

    def _hints(self, state: State[Any], previous: State[Any]) -> Hints:
        values, saved, deleted = values_of(state), values_of(self._saved), self._deleted
        wiped = [keys for kind, keys in changes_of(state) if kind is DeleteField]
        if wiped or deleted or saved.keys() != values.keys():
            deleted = deleted.union(saved, *wiped).difference(values)
        is_pristine = not self._sender.has_saved and values is saved
        if values_of(previous) is not saved:  # an update has not been saved
            return Hints(deleted, None, (), is_pristine)
        return Hints(deleted, *touched(state, previous), is_pristine)

    def _in_an_envelope(self, commit: Commit, hints: Hints, holder: str) -> State[Any]:
        written = None if hints.written is None else sorted(hints.written)
        delivery = Delivery(self._sender, commit.is_update, hints.is_pristine, written, holder)
        envelope = Envelope(commit.progress, self._beginning.forked_from, delivery=delivery)
        return envelope.around(commit.state, hints.deleted)

    def _note_saved(self, commit: Commit, hints: Hints) -> None:
        old, place = self._sender, (commit.sequence_id, position_of(commit.state)[1])
        asked = commit.progress.asked if commit.progress.waits else ""
        self._sender = Sender(old.writer, old.source, *place, True, old.spawned_by, asked)
        self._saved, self._deleted = commit.state, hints.deleted


def _check_unused(store: Store, ids: Ids) -> None:
    """Refuse to fork into an id that has steps, before an action has had its effects."""
    if any(record.status == "completed" for record in store.log.records(ids)):
        raise ConflictError(
            f"The app {quoted(ids.app_id)} has a history already, so it cannot be a new fork",
            remedy="resume it without the fork_from_ arguments, or pass another app id",
        )
