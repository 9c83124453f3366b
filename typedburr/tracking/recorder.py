"""Turns what happens to one application into the entries of a run."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from typedburr.actions import Action
from typedburr.application.saving import BEFORE_THE_FIRST
from typedburr.codec.coding import Coding
from typedburr.errors import SerializationError, StorageError
from typedburr.identity import ParentPointer
from typedburr.persistence.records import to_json
from typedburr.persistence.store import Snapshot
from typedburr.state import State
from typedburr.tracking.archive import Archive, Names
from typedburr.tracking.journal import Journal, event
from typedburr.tracking.masking import Mask
from typedburr.tracking.notes import AS_BEFORE, Note, StepNote

_WORTH_SHARING = 100
"""The characters of JSON above which a repeated input is stored once."""


class Recorder:
    def __init__(
        self,
        archive: Archive,
        names: Names,
        coding: Coding,
        graph: Note | None,
        parents: Mapping[str, ParentPointer],
        state: State[Any],
    ) -> None:
        self.names = names
        self.state = state
        """The application's, which tells it from another with the same id."""
        self.step: StepNote | None = None
        self._resumed: Note | None = None
        """Added with the next entry: an application that is only looked at leaves no mark."""
        self._archive = archive
        self._coding = coding
        self._is_copy = graph is None
        """Whether the application was built elsewhere, so that its run has begun already."""
        self._forked_from = parents.get("fork")
        self._inputs: dict[str, str] = {}
        self._has_parent = bool(parents)
        self._new_journal = partial(Journal, archive, names, coding, graph, parents)
        self._journal: Journal | None = None

    def start(self, sequence_id: int | None) -> None:
        """Go on with the run that the application was resumed from, or else begin a new one."""
        self._archive.spool.check()
        may_resume = sequence_id is not None or self._is_copy
        # A parent's run, which may be in another process's spool, must be there to be linked to.
        if (may_resume or self._has_parent) and self._archive.try_to_catch_up():
            with suppress(StorageError, SerializationError):
                if may_resume and self._resume(sequence_id):
                    return
        title = "initial state" if sequence_id is None else f"state after step {sequence_id}"
        self._begin_run(event(title, sequence_id))

    def begin(self, action: Action, sequence_id: int, inputs: Mapping[str, Any]) -> None:
        mask = Mask(self._coding, _readable(action, self.state))
        step = StepNote(action.name, sequence_id, self.state._position[0], mask)
        if journal := self._ready(step):
            if inputs:
                step.take(self._taken(action, inputs, mask))
            journal.begin(step)
            self.step = step
            step.start_clock()

    def end(self, state: State[Any], result: Any, exception: BaseException | None) -> None:
        step, self.step = self.step, None
        previous, self.state = self.state, state
        journal, self._journal = self._journal, None  # dropped unless it gets this step
        if step is not None and journal is not None:
            journal.end(step, step.end(state, result, exception), state, previous)
            self._journal = journal

    def update(self, sequence_id: int | None, state: State[Any]) -> None:
        try:
            if journal := self._ready(None):
                journal.update(event("update_state", sequence_id), state, self.state)
        finally:
            self.state = state

    def _ready(self, upcoming: StepNote | None) -> Journal | None:
        """The journal for the next entry, if there is room for one."""
        resumed, self._resumed = self._resumed, None
        if self._journal is None or not self._journal.can_go_on():
            self._begin_run(event("steps were lost", self.state._position[1]))
        elif resumed is not None:
            self._journal.open(resumed, self.state, upcoming)
        return self._journal

    def _begin_run(self, opening: Note) -> None:
        self._journal, self._inputs = None, {}
        if not self._archive.spool.is_full():
            self._journal = self._new_journal()
            self._journal.open(opening, self.state)

    def _resume(self, sequence_id: int | None) -> bool:
        if (run := self._archive.latest(self.names, even_new=self._is_copy)) is None:
            return False
        latest = self._archive.store.load(None, run.id, None, self._coding)
        if latest is None or not self._follows(latest, sequence_id):
            return False
        resumed = event("resumed", sequence_id)
        if (interrupted := self._archive.under_way(run)) is not None:
            resumed["interrupted"] = interrupted
        self._journal = self._new_journal(run.id, latest.head)
        self._resumed = resumed
        return True

    def _follows(self, latest: Snapshot, sequence_id: int | None) -> bool:
        """A step that did not complete may be given its number again."""
        reached = latest.record.sequence_id - (latest.record.status == "failed")
        number = BEFORE_THE_FIRST if sequence_id is None else sequence_id
        return reached <= number and self._forked_from in (None, latest.forked_from)

    def _taken(self, action: Action, inputs: Mapping[str, Any], mask: Mask) -> Note:
        """Those of a call's inputs that the action takes."""
        accepts = action._parameters_().accepts
        taken = mask.arguments({name: value for name, value in inputs.items() if accepts(name)})
        for name, data in taken.items():
            text = to_json(data)
            if len(text) > _WORTH_SHARING and self._inputs.get(name) == text:
                taken[name] = AS_BEFORE
            self._inputs[name] = text
        return taken


def _readable(action: Action, state: State[Any]) -> Iterator[Any]:
    yield from map(state._values.get, action._declaration_()[0])
