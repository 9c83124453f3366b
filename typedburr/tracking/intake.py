"""Moves the lines of spools into the archive's tables, each line once, whoever does it."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from typedburr.persistence import sql
from typedburr.persistence.database import Connection
from typedburr.persistence.records import to_json
from typedburr.persistence.store import Store, names
from typedburr.tracking.lines import Batch, batches
from typedburr.tracking.spool import files_in

_ROWS_AT_ONCE = 50
_ADD_RUN = """INSERT OR IGNORE INTO runs (id, project, partition_key, app_id, started, updated)
    VALUES (?1, ?2, ?3, ?4, ?5, ?5)"""
_ADD_LINK = """INSERT OR IGNORE INTO links VALUES (?1, ?2, (
    SELECT id FROM runs WHERE id != ?1 AND (id = ?3 OR app_id = ?4 AND partition_key = ?5)
    ORDER BY project = ?6 DESC, updated DESC LIMIT 1), ?7)"""
_ADVANCE = """UPDATE runs SET updated = ?, status = coalesce(?, status), steps = steps + ?,
    seconds = seconds + ?, under_way = ? WHERE id = ?"""
_NEXT_REVISION = "SELECT coalesce(max(revision) + 1, 0) FROM notes WHERE run = ?"
_COPY_NOTES = """INSERT INTO notes
    SELECT ?1, revision, note FROM notes WHERE run = ?2 AND revision < ?3"""
_COPY_RUN = """INSERT INTO runs SELECT ?1, project, partition_key, app_id, ?3, ?3, status, (
        SELECT count(coalesce(json_extract(note, '$.action'), json_extract(note, '$.interrupted')))
        FROM notes WHERE run = ?1
    ), (SELECT total(json_extract(note, '$.duration')) FROM notes WHERE run = ?1), NULL
    FROM runs WHERE id = ?2"""
_COPY_HISTORY = (
    """INSERT INTO {records} SELECT ?, sequence_id, revision, saved_at, details
    FROM {records} WHERE app = ? AND revision < ?""",
    """INSERT INTO {changes} SELECT ?, key, revision, operation, place, checksum, data
    FROM {changes} WHERE app = ? AND revision < ?""",
)


class Intake:
    """The work of one transaction."""

    def __init__(self, store: Store, connection: Connection) -> None:
        self._sql = store.sql
        self._execute, self._executemany = connection.execute, connection.executemany

    def take(self, folder: Path) -> None:
        taken = dict(self._execute("SELECT name, taken FROM spools").fetchall())
        for path in files_in(folder):
            start = taken.pop(path.name, 0)
            if lines := _whole_lines(path, start):
                for journal, batch in batches(lines).items():
                    run_id, _, spare_id = journal.decode(errors="replace").partition(" ")
                    self._add(run_id, spare_id, batch)
                reached = path.name, start + len(lines)
                self._execute("INSERT OR REPLACE INTO spools VALUES (?, ?)", reached)
        self._executemany("DELETE FROM spools WHERE name = ?", [(name,) for name in taken])

    def _add(self, run_id: str, spare_id: str, batch: Batch) -> None:
        for run_names, parents, graph in batch.introductions:
            if batch.revision == 0:
                self._add_run(run_id, run_names, parents, batch.started)
            if graph is not None:
                self._execute("INSERT OR IGNORE INTO graphs VALUES (?, ?)", graph)
        if (app := self._app(spare_id)) is not None:
            run_id = spare_id
        elif (app := self._app(run_id)) is None:
            return
        (expected,) = self._execute(_NEXT_REVISION, (run_id,)).fetchone()
        if batch.revision < expected and run_id != spare_id:
            app, run_id = self._branch(app, run_id, spare_id, batch), spare_id
        elif batch.revision != expected:  # what it builds on is gone
            return
        self._insert(self._sql("{records}"), app, batch.records)
        self._insert(self._sql("{changes}"), app, batch.changes)
        self._insert("notes", run_id, batch.notes)
        under_way = batch.under_way and batch.under_way.decode(errors="replace")
        progress = batch.updated / 1e6, batch.status, batch.steps, batch.seconds, under_way
        self._execute(_ADVANCE, (*progress, run_id))

    def _insert(self, table: str, owner: object, rows: Sequence[tuple[Any, ...]]) -> None:
        """Rows that start with ``owner``. Many to a statement take half the time of one each."""
        start = 0
        for size in _ROWS_AT_ONCE, 1:
            if starts := range(start, len(rows) - size + 1, size):
                marks = ", ".join([f"(?1{', ?' * len(rows[0])})"] * size)
                groups = [(owner, *chain(*rows[at : at + size])) for at in starts]
                self._executemany(f"INSERT INTO {table} VALUES {marks}", groups)
                start = starts[-1] + size

    def _add_run(
        self, run_id: str, run_names: list[Any], parents: dict[str, list[Any]], moment: int
    ) -> None:
        project, *ids = map(to_json, run_names)
        self._execute(_ADD_RUN, (run_id, project, *ids, moment / 1e6))
        self._add_app(run_id, parents.get("fork"), moment)
        for relation, pointer in parents.items():
            app_id, partition_key, _ = pointer
            sought = as_id(app_id), to_json(app_id), to_json(partition_key)
            self._execute(_ADD_LINK, (run_id, relation, *sought, project, to_json(pointer)))

    def _branch(self, app: int, run_id: str, new_id: str, batch: Batch) -> int | None:
        """Two applications went on from one place. The later gets a copy of the run up to there."""
        self._add_app(new_id, None, batch.started)
        copy = self._app(new_id)
        for template in _COPY_HISTORY:
            self._execute(self._sql(template), (copy, app, batch.revision))
        self._execute(_COPY_NOTES, (new_id, run_id, batch.revision))
        self._execute(_COPY_RUN, (new_id, run_id, batch.started / 1e6))
        return copy

    def _add_app(self, run_id: str, forked_from: list[Any] | None, moment: int) -> None:
        row = *names(None, run_id), to_json(forked_from), 0, moment
        self._execute(self._sql(sql.ADD_APP), row).fetchall()

    def _app(self, run_id: str) -> int | None:
        row = self._execute(self._sql(sql.FIND_APP), names(None, run_id)).fetchone()
        return None if row is None else int(row[0])


def _whole_lines(path: Path, start: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(start)
            data = file.read()
    except FileNotFoundError:  # whoever took the last of it has removed it
        return b""
    return data[: data.rfind(b"\n") + 1]


def as_id(text: object) -> str:
    """Fit to be compared with the ids of runs, whatever it is."""
    return ascii(text)[1:-1]
