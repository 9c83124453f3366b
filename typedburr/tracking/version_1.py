"""Upgrades a folder of format version 1, in the transaction that upgrades its log.

That version had the tables below, and wrote to them by way of spool files. A spool's line has
fields parted by tabs: its kind; the id of a run, and a spare one; a revision; a time; and the rest.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from typedburr.codec.forms import KIND
from typedburr.identity import ParentPointer
from typedburr.storage.database import Connection
from typedburr.storage.log import Log
from typedburr.storage.records import Ids, Tip, read_pointer, to_json
from typedburr.tracking import rows
from typedburr.tracking.schema import Entry, Names, Note, Origin, Totals, Usage

_TABLES = {
    "runs": "id PRIMARY KEY, project, partition_key, app_id, started, updated, under_way",
    "notes": "run, revision, note, PRIMARY KEY (run, revision)",
    "links": "child, relation, pointer, PRIMARY KEY (child, relation)",
    "graphs": "digest PRIMARY KEY, graph",
    "spools": "name, taken",
}
_ID_OF_A_CHILD = re.compile(r"[0-9a-f]{24}-(\d{1,9})-[0-9a-f]{24}")
"""Of a parallel action's, with its index."""
_ADD_RUN = "INSERT OR IGNORE INTO runs (id, project, partition_key, app_id, started, updated) "
_COPY_HISTORY = (
    """INSERT INTO {records} SELECT ?, sequence_id, revision, saved_at, details
    FROM {records} WHERE app = ? AND revision < ?""",
    """INSERT INTO {changes} SELECT ?, key, revision, operation, place, checksum, data
    FROM {changes} WHERE app = ? AND revision < ?""",
)


def spools_in(folder: Path) -> list[Path]:
    """Those of each writer are in the order that it wrote them."""
    return sorted(folder.glob("tracking.spool-*"))


def remove_spools(folder: Path) -> None:
    """Once the upgrade has been committed."""
    for path in spools_in(folder):
        with suppress(OSError):  # another may have been first
            path.unlink()


def upgrade(folder: Path, log: Log, connection: Connection) -> None:
    has_tables = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone()
    if not (has_tables or spools_in(folder)):
        return
    for name, columns in _TABLES.items():
        connection.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
    old = _OldTables(log, connection)
    taken = dict(connection.execute("SELECT name, taken FROM spools").fetchall())
    for path in spools_in(folder):
        for line in path.read_bytes()[taken.get(path.name, 0) :].split(b"\n")[:-1]:
            with suppress(ValueError):  # garbled by a loss of power: its run ends there
                old.take_in(*line.split(b"\t"))
    with log.reading(None):
        old.convert()
    for name in _TABLES:
        connection.execute(f"DROP TABLE {name}")


class _OldTables:
    def __init__(self, log: Log, connection: Connection) -> None:
        self._log, self._connection, self._execute = log, connection, connection.execute

    def take_in(self, *fields: bytes) -> None:
        kind, ids, number, moment, text, *rest = fields
        run_id, spare_id = ids.decode().split(" ")
        revision, seconds = int(number), int(moment) / 1e6
        if kind == b"run":
            self._introduce(run_id if revision == 0 else None, seconds, *json.loads(text))
        if self._next_revision(spare_id):
            run_id = spare_id
        elif 0 < revision < self._next_revision(run_id):
            self._branch(run_id, spare_id, revision, seconds)
            run_id = spare_id
        app = self._log.app(self._connection, Ids(None, run_id))
        if app is None or revision != self._next_revision(run_id):
            return
        if kind == b"record":
            self._add_record(app.tip.app, revision, int(moment), rest)
            self._execute("INSERT INTO notes VALUES (?, ?, ?)", (run_id, revision, text.decode()))
        under_way = text.decode() if kind == b"begin" else None
        moved = seconds, under_way, run_id
        self._execute("UPDATE runs SET updated = ?, under_way = ? WHERE id = ?", moved)

    def convert(self) -> None:
        """The oldest first, so that a run's parent is there to be linked to."""
        log, connection = self._log, self._connection
        self._execute(log.sql("INSERT INTO {T_graphs} SELECT digest, graph FROM graphs"))
        runs = self._execute(f"SELECT {_TABLES['runs']} FROM runs".replace(" PRIMARY KEY", ""))
        for run_id, *stored, started, updated, under_way in sorted(runs.fetchall(), key=_start):
            names, totals = Names(*map(json.loads, stored)), Totals()
            run = rows.add_run(log, connection, run_id, names, started)
            origins = self._origins(run_id, names.app_id)
            rows.add_links(log, connection, run, names.project, started, origins)
            status, action = "halted", None
            for revision, entry, note in self._entries(run_id, under_way):
                rows.put_entry(
                    log, connection, (run, totals.entries, revision), entry, to_json(note)
                )
                totals = totals.plus(entry, Usage())
                if entry.status == "completed":
                    status, action = "halted", None
                elif entry.is_step:
                    status, action = "running" if entry.seconds is None else "failed", entry.title
            rows.move_run(log, connection, (run, run_id, 0), (updated, status, action, ""), totals)
            self._set_tip(run_id)

    def _next_revision(self, run_id: str) -> int:
        find = "SELECT coalesce(max(revision) + 1, 0) FROM notes WHERE run = ?"
        return int(self._execute(find, (run_id,)).fetchone()[0])

    def _introduce(
        self, run_id: str | None, started: float, names: Any, pointers: Any, graph: Any
    ) -> None:
        if graph is not None:
            self._execute("INSERT OR IGNORE INTO graphs VALUES (?, ?)", graph)
        if run_id is not None:
            row = run_id, *map(to_json, names), started, started
            self._execute(_ADD_RUN + "VALUES (?, ?, ?, ?, ?, ?)", row)
            forked_from = read_pointer(pointers.get("fork"))
            self._log.add_app(self._connection, Ids(None, run_id), forked_from)
            links = [(run_id, relation, to_json(each)) for relation, each in pointers.items()]
            add = "INSERT OR IGNORE INTO links (child, relation, pointer) VALUES (?, ?, ?)"
            self._connection.executemany(add, links)

    def _add_record(self, app: int, revision: int, moment: int, fields: list[bytes]) -> None:
        _, _, sequence_id, details, *rest = fields
        changes = [
            (app, key.decode(), revision, operation.decode(), int(place), int(checksum), data)
            for key, operation, place, checksum, data in zip(*[iter(rest)] * 5, strict=True)
        ]
        record = app, int(sequence_id), revision, moment, details.decode()
        self._execute(self._log.sql("INSERT INTO {records} VALUES (?, ?, ?, ?, ?)"), record)
        add = self._log.sql("INSERT INTO {changes} VALUES (?, ?, ?, ?, ?, ?, ?)")
        self._connection.executemany(add, changes)

    def _branch(self, run_id: str, new_id: str, revision: int, started: float) -> None:
        """Two applications went on from one place. The later gets a copy of the run up to there."""
        old, new = (self._log.add_app(self._connection, Ids(None, id)) for id in (run_id, new_id))
        for template in _COPY_HISTORY:
            self._execute(self._log.sql(template), (new.tip.app, old.tip.app, revision))
        copy = (
            "INSERT INTO notes SELECT ?, revision, note FROM notes WHERE run = ? AND revision < ?"
        )
        self._execute(copy, (new_id, run_id, revision))
        copy = _ADD_RUN + "SELECT ?, project, partition_key, app_id, ?, ? FROM runs WHERE id = ?"
        self._execute(copy, (new_id, started, started, run_id))

    def _origins(self, run_id: str, app_id: str) -> list[Origin]:
        place = int(found[1]) if (found := _ID_OF_A_CHILD.fullmatch(str(app_id))) else None
        links = self._execute("SELECT relation, pointer FROM links WHERE child = ?", (run_id,))
        return [
            Origin(each, ParentPointer(*json.loads(text)), place if each == "child" else None)
            for each, text in links.fetchall()
        ]

    def _entries(self, run_id: str, under_way: str | None) -> Iterator[tuple[int, Entry, Note]]:
        """Each with the revision of the state after it."""
        find = "SELECT revision, note FROM notes WHERE run = ? ORDER BY revision"
        notes: list[tuple[int, Note]] = []
        for revision, text in self._execute(find, (run_id,)).fetchall():
            note = json.loads(text)
            if "interrupted" in note:
                notes.append((revision - 1, note.pop("interrupted")))
            notes.append((revision, note))
        if under_way is not None and notes:
            notes.append((notes[-1][0], json.loads(under_way)))
        given_at: dict[str, int] = {}
        for number, (revision, note) in enumerate(notes):
            for name, data in note.get("inputs", {}).items():
                if data == {KIND: "again"}:
                    data["value"] = given_at[name]
                else:
                    given_at[name] = number
            yield revision, _entry(note), note

    def _set_tip(self, run_id: str) -> None:
        app = self._log.add_app(self._connection, Ids(None, run_id)).tip.app
        if (record := self._log.record(self._connection, app)) is not None:
            self._log.set_tip(self._connection, Tip(app, 0, record[1], record[0]))


def _start(run: Any) -> float:
    return float(run[4])


def _entry(note: Note) -> Entry:
    """Takes out of the note what now has a column."""
    title, status = note.pop("action", None) or note.pop("title"), note.pop("status")
    seconds, sequence_id = note.pop("duration", None), note.pop("sequence_id")
    return Entry(
        "running" if status == "unfinished" and seconds is None else status,
        title,
        None if (status, title) == ("event", "resumed") else sequence_id,
        note.pop("prior", None),
        note.pop("started"),
        seconds,
        len(note.get("retries", ())),
        note.pop("graph", None),
    )
