"""One run's entries, encoded for the store and sent to the archive."""

import hashlib
import secrets
import time
from collections.abc import Mapping
from typing import Any

from typedburr.application.saving import AT_THE_ENTRYPOINT, BEFORE_THE_FIRST
from typedburr.codec.coding import Coding
from typedburr.identity import ParentPointer
from typedburr.persistence.records import Status, to_json
from typedburr.persistence.store import Head
from typedburr.persistence.writer import Writer
from typedburr.state import State
from typedburr.tracking import lines
from typedburr.tracking.archive import Archive, Names
from typedburr.tracking.notes import Note, Noted, StepNote


class Journal:
    """Goes on with a run after its head, or without one begins a run."""

    def __init__(
        self,
        archive: Archive,
        names: Names,
        coding: Coding,
        graph: Note | None,
        parents: Mapping[str, ParentPointer],
        run_id: str | None = None,
        head: Head | None = None,
    ) -> None:
        self._archive = archive
        self._about = names, parents
        self._graph = graph
        run_id = run_id or secrets.token_hex(8)
        # The second is the id of its own run, should another journal go on from the same place.
        self._id = f"{run_id} {secrets.token_hex(8)}".encode()
        self._writer = Writer(archive.store, None, run_id, head=head, coding=coding)
        self._revision = 0 if head is None else head.revision + 1
        self._last_number = BEFORE_THE_FIRST if head is None else head.sequence_id
        self._losses = archive.spool.losses
        self._has_gap = False

    def can_go_on(self) -> bool:
        """Not once an entry is missing, since each builds on those before it."""
        spool = self._archive.spool
        self._has_gap = self._has_gap or self._losses != spool.losses or spool.is_full()
        return not self._has_gap

    def open(self, note: Note, state: State[Any], upcoming: StepNote | None = None) -> None:
        """Add an entry that says where things stand, whatever came before.

        It is filed under the ``upcoming`` step, so that a fork from the last one is not affected.
        """
        graph = None
        if self._graph is not None:
            text = to_json(self._graph)
            graph = hashlib.sha256(text.encode()).hexdigest()[:32], text
            note = note | {"graph": graph[0]}
        self._archive.send(lines.introduction(self._id, self._revision, *self._about, graph))
        noted = to_json(note), "unfinished" if "interrupted" in note else "", "0"
        if upcoming is None:
            self._add(noted, note["sequence_id"], None, "completed", state, None)
        else:
            self._add(noted, upcoming.sequence_id, upcoming.action, "failed", state, None)

    def begin(self, step: StepNote) -> None:
        self._archive.send(lines.beginning(self._id, self._revision, step.unfinished()))

    def end(self, step: StepNote, noted: Noted, state: State[Any], previous: State[Any]) -> None:
        status: Status = "completed" if noted[1] == "completed" else "failed"
        self._add(noted, step.sequence_id, step.action, status, state, previous)

    def update(self, note: Note, state: State[Any], previous: State[Any]) -> None:
        self._add((to_json(note), "", "0"), note["sequence_id"], None, "completed", state, previous)

    def _add(
        self,
        noted: Noted,
        number: int | None,
        action: str | None,
        status: Status,
        state: State[Any],
        previous: State[Any] | None,
    ) -> None:
        self._has_gap = True  # for good, if what follows is interrupted
        revised = True
        if number is not None and number > self._last_number:
            self._last_number, revised = number, action is None or previous is None
        position = action or state._position[0] or AT_THE_ENTRYPOINT
        entry = self._writer.encode(self._last_number, position, status, state, previous, revised)
        self._writer.accept(entry, entry.head.app)
        self._revision += 1
        self._archive.send(lines.record(self._id, entry, noted))
        self._has_gap = False


def event(title: str, sequence_id: int | None) -> Note:
    """The note of an entry that is no step."""
    return {"title": title, "sequence_id": sequence_id, "status": "event", "started": time.time()}
