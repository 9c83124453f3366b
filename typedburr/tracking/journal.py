"""One run's entries on their way into the archive."""

import secrets
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from typedburr.application.context import ParentPointer
from typedburr.application.saving import AT_THE_ENTRYPOINT, BEFORE_THE_FIRST
from typedburr.errors import ConflictError
from typedburr.persistence import sql
from typedburr.persistence.database import Connection
from typedburr.persistence.records import Status
from typedburr.persistence.store import Head
from typedburr.persistence.writer import Entry, Writer
from typedburr.state import State
from typedburr.state.codec import Coding
from typedburr.tracking import archive
from typedburr.tracking.archive import Archive, Names
from typedburr.tracking.notes import Note

_MOST_WAITING = 1000
"""More entries than this are not kept for an archive that cannot be written to."""


class _Waiting(NamedTuple):
    entry: Entry
    previous: State[Any] | None
    note: Note


class Journal:
    """Encodes each entry as it is added, and writes any number of them in one transaction."""

    def __init__(
        self,
        to: Archive,
        names: Names,
        coding: Coding,
        graph: Note | None,
        parents: Mapping[str, ParentPointer],
    ) -> None:
        self._archive = to
        self._names = names
        self._coding = coding
        self._graph = graph
        self._parents = parents
        self._waiting: list[_Waiting] = []
        self._written: Note | None = None
        self.under_way: Note | None = None
        """The step that has begun and not ended."""
        self.go_on(secrets.token_hex(8), None)

    @property
    def is_behind(self) -> bool:
        return bool(self._waiting) or self.under_way is not self._written

    def go_on(self, run_id: str, head: Head | None) -> None:
        """Write to this run, after ``head``."""
        self._run_id = run_id
        self._last_number = BEFORE_THE_FIRST if head is None else head.sequence_id
        self._writer = Writer(
            self._archive.store,
            None,
            run_id,
            head=head,
            coding=self._coding,
            forked_from=self._parents.get("fork"),
        )

    def open(self, note: Note, state: State[Any], upcoming: Note | None = None) -> None:
        """Add an entry that says where things stand, whatever came before.

        It is filed under the ``upcoming`` step, so that a fork from the last one is not affected.
        """
        self._append(note, state, None, upcoming or note)

    def add(self, note: Note, state: State[Any], previous: State[Any]) -> None:
        if len(self._waiting) >= _MOST_WAITING:
            self.go_on(self._run_id, self._waiting[0].entry.base)
            self._waiting = []
            self.open(event("steps were lost", previous._position[1]), previous)
        self._append(note, state, previous, note)

    def write(self) -> None:
        try:
            self._send()
        except ConflictError:  # two applications went on from one place, and each keeps its record
            waiting, self._waiting = self._waiting, []
            self.go_on(secrets.token_hex(8), None)
            if (start := waiting[0].previous) is not None:
                self.open(event("went its own way", start._position[1]), start)
            for entry, previous, note in waiting:
                self._append(note, entry.state, previous, note)
            self._send()

    def _append(
        self, note: Note, state: State[Any], previous: State[Any] | None, filed_as: Note
    ) -> None:
        number = filed_as["sequence_id"]
        is_new = number is not None and number > self._last_number
        number = number if is_new else self._last_number
        position = filed_as.get("action") or state._position[0] or AT_THE_ENTRYPOINT
        status: Status = "completed" if filed_as["status"] in ("completed", "event") else "failed"
        revised = not (is_new and "action" in note)
        entry = self._writer.encode(number, position, status, state, previous, revised)
        self._writer.accept(entry, entry.head.app)
        self._waiting.append(_Waiting(entry, previous, note))
        self._last_number = number

    def _send(self) -> None:
        if not self._waiting:
            self._archive.store.transact(self._advance, write=True)
        else:
            first, last = self._waiting[0].entry, self._waiting[-1].entry
            changes = [change for each in self._waiting for change in each.entry.changes]
            app = self._writer.send(last._replace(base=first.base, changes=changes), self._insert)
            self._writer.accept(last, app)
        self._waiting, self._written = [], self.under_way

    def _insert(self, connection: Connection, app: int, _revision: int) -> None:
        """What the writer leaves to us: the records before the last, and our own tables."""
        entries, now = [each.entry for each in self._waiting], time.time_ns() // 1000
        records = [(app, e.head.sequence_id, e.head.revision, now, e.details) for e in entries[:-1]]
        connection.executemany(self._archive.store.sql(sql.ADD_RECORD), records)
        if entries[0].head.revision == 0:
            archive.add_run(connection, self._run_id, self._names, self._parents)
        notes = []
        for entry, previous, note in self._waiting:
            if previous is None and self._graph is not None:
                note = note | {"graph": archive.add_graph(connection, self._graph)}
            notes.append((entry.head.revision, note))
        archive.add_notes(connection, self._run_id, notes)
        self._advance(connection)

    def _advance(self, connection: Connection) -> None:
        noted = (each.note.get("interrupted", each.note) for each in self._waiting)
        steps = [note for note in noted if "action" in note]
        status = steps[-1]["status"] if steps else None
        archive.advance(connection, self._run_id, status, steps, self.under_way)


def event(title: str, sequence_id: int | None) -> Note:
    """The note of an entry that is no step."""
    return {"title": title, "sequence_id": sequence_id, "status": "event", "started": time.time()}
