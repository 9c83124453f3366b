"""Which run an application's entries go to: the one that it was resumed from, or a new one."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from typedburr.codec.coding import Coding
from typedburr.errors import SerializationError, StorageError
from typedburr.identity import ParentPointer
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.masking import Mask
from typedburr.state import State
from typedburr.state.access import position_of
from typedburr.storage.records import Ids
from typedburr.storage.session import AT_THE_ENTRYPOINT, BEFORE_THE_FIRST, Commit, Progress
from typedburr.tracking.archive import Archive
from typedburr.tracking.graphs import describe
from typedburr.tracking.journal import Journal, Standing
from typedburr.tracking.outbox import Outbox
from typedburr.tracking.schema import Entry, Names, Origin, Run


class CurrentRun:
    """Throughout, ``number`` is that of the last step before ``state``, if there was one."""

    def __init__(
        self, outbox: Outbox, coding: Coding, project: str, application: ApplicationInfo, mask: Mask
    ) -> None:
        self.journal: Journal | None = None
        self.progress: Progress | None = None
        """As last heard. A copy of an application has heard none at first."""
        self._outbox, self._coding, self._mask = outbox, coding, mask
        self._application = application
        self._names = Names(project, application.partition_key, application.app_id)

    def start(self, state: State[Any], number: int | None, progress: Progress) -> None:
        """An application that goes on with a run leaves no mark until it does something."""
        self.progress = progress
        self._outbox.notice_removal()
        if self._run_to_go_on_with(number, is_moving=False) is None:
            self._begin(state, number)

    def add(self, state: State[Any], number: int | None, add: Callable[[Journal], object]) -> None:
        """``add`` an entry that follows ``state``: to a new run, if the journal cannot take it."""
        journal = self.journal or self._resume(state, number)
        if journal.is_broken:
            journal = self._begin(state, number, "steps were lost")
        add(journal)
        if journal.is_broken and not self._outbox.is_full:  # another has gone on from here
            ours = ParentPointer(journal.run_id, self._names.partition_key, number)
            add(self._begin(state, number, parted_from=ours))

    def _begin(
        self,
        state: State[Any],
        number: int | None,
        title: str = "",
        parted_from: ParentPointer | None = None,
    ) -> Journal:
        application = self._application
        forked_from, path = parted_from or application.forked_from, application.path
        origins = [Origin("fork", forked_from)] if forked_from else []
        if application.spawned_by is not None:
            origins.append(Origin("child", application.spawned_by, path[-1][1] if path else None))
        title = title or ("initial state" if number is None else f"state after step {number}")
        journal = Journal(self._outbox, self._names, origins, self._coding, self._mask)
        return self._open(journal, title, state, number)

    def _resume(self, state: State[Any], number: int | None) -> Journal:
        run, latest = self._run_to_go_on_with(number), None
        if run is not None:
            with suppress(StorageError, SerializationError):
                latest = self._outbox.store.load(
                    Ids(None, run.id), coding=self._coding, for_a_diff=True
                )
        if run is None or latest is None:
            return self._begin(state, number)
        self.progress = self.progress or latest.progress
        journal = Journal(self._outbox, self._names, (), self._coding, self._mask)
        journal.go_on(run, latest)
        return self._open(journal, "resumed", state, number)

    def _run_to_go_on_with(self, number: int | None, *, is_moving: bool = True) -> Run | None:
        """Until the application moves, a run of its own will do even if another worker is ahead."""
        if self._outbox.is_behind:
            return None
        with suppress(StorageError, OSError):  # the first write will complain of it
            archive = Archive(self._outbox.place, self._outbox.open())
            run = archive.latest(self._names, even_new=self.progress is None)
            if run and self._continues(archive, run, number, is_moving):
                return run
            if self.progress is not None:  # or else ``run`` is that one already
                run = archive.latest(self._names, even_new=True)
            if run and run.totals.entries == 1 and self._can_take_over(archive, run, number):
                return run
        return None

    def _continues(self, archive: Archive, run: Run, number: int | None, is_moving: bool) -> bool:
        reached, forked_from, incarnation = archive.reached(run)
        is_ours = self._application.forked_from in (None, forked_from)
        if number is None and self.progress is not None:  # it may be new, or have waited
            is_ours &= self.progress.incarnation == incarnation
        is_past = reached > (BEFORE_THE_FIRST if number is None else number)
        return is_ours and not (is_moving and (is_past or run.status == "running"))

    def _can_take_over(self, archive: Archive, unused: Run, number: int | None) -> bool:
        """A server that builds an application only to show it must not leave a run each time."""
        if self._application.forked_from or self._application.spawned_by or archive.origins(unused):
            return False
        last = BEFORE_THE_FIRST if number is None else number
        return archive.reached(unused).sequence_id == last

    def _open(self, journal: Journal, title: str, state: State[Any], number: int | None) -> Journal:
        """Add an entry that says where things stand, whatever came before."""
        self.journal, is_new = journal, not journal.totals.entries
        progress, prior = self.progress or Progress(), position_of(state)[0]
        graph = describe(self._application.graph, state.typing_system.state_type())
        step = BEFORE_THE_FIRST if number is None else number
        # What a resumption overrides is no part of the step before it, which a fork may ask for.
        entry = Entry(
            "event", title, step if is_new else None, prior, time.time(), graph=graph.digest
        )
        commit = Commit(step, prior or AT_THE_ENTRYPOINT, "completed", state, state, True, progress)
        status = progress.status if is_new else journal.standing.status
        status = "halted" if status in ("running", "crashed") else status
        journal.add(entry, {}, Standing(status, progress.next_action), commit, graph)
        return journal
