"""Reads a record's runs and entries, and only reads."""

import json
import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from typedburr.errors import StorageError
from typedburr.identity import ParentPointer
from typedburr.storage.database import Connection, Row
from typedburr.storage.database.sqlite import MEMORY, SQLiteDatabase
from typedburr.storage.log import Log
from typedburr.storage.log.schema import VERSION
from typedburr.storage.log.workers import liveness
from typedburr.storage.records import LARGEST_NUMBER, Ids, read_pointer, read_record, to_json
from typedburr.tracking import version_1
from typedburr.tracking.outbox import LEASE
from typedburr.tracking.place import FILE, Place
from typedburr.tracking.schema import Entry, Names, Note, Run, Totals, Usage, checksum, read_address

_RUN = """r.number, id, project, partition_key, app_id, started, updated, status, worker,
    {now} - seen, action, entries, steps, failures, seconds, input_tokens, output_tokens, cost,
    visited"""
_ENTRY = "number, revision, status, title, sequence_id, prior, started, seconds, retries, graph"
_HAS_HISTORY = """(entries > 1 OR EXISTS (
    SELECT 1 FROM {T_links} WHERE run = r.number AND relation = 'fork'))"""
_FAMILY = """WITH RECURSIVE family (run) AS (
        SELECT run FROM {T_links} WHERE parent = ? AND entry BETWEEN ? AND ? AND relation = 'child'
        UNION ALL
        SELECT l.run FROM family JOIN {T_links} l ON l.parent = family.run AND relation = 'child')
    SELECT sum(input_tokens), sum(output_tokens), sum(cost)
    FROM family JOIN {T_runs} ON number = run"""


class Link(NamedTuple):
    relation: str
    pointer: ParentPointer
    place: int | None
    entry: int | None
    """The parent's."""
    run: Run | None
    """The one at the other end, if it was tracked here."""


class Numbered(NamedTuple):
    number: int
    revision: int
    """Of the log's record that has the state after the entry."""
    entry: Entry


class Reached(NamedTuple):
    """What tells whether an application that has been built goes on with a run."""

    sequence_id: int
    """Of the last step whose number cannot be given again."""
    forked_from: ParentPointer | None
    incarnation: str


class Archive:
    """Threads may share one. ``log`` is a connection to use, whose tables are up to date."""

    def __init__(self, place: Place, log: Log | None = None) -> None:
        self.place = place
        self._log = log or place.log(read_only=True)
        self._copy: tuple[object, Log] | None = None
        self._copying = threading.Lock()

    @property
    def log(self) -> Log:
        """A folder of an older format is read through an upgraded copy, until it is written to."""
        log, folder = self._log, self.place.folder
        if folder is None or (log.version == VERSION and (folder / FILE).exists()):
            return log
        log.close()
        if (folder / FILE).exists() and log.exists() and log.version == VERSION:
            return log
        if not (log.version or version_1.spools_in(folder)):
            return Log(SQLiteDatabase(MEMORY), "nothing")  # so that looking creates no file
        with self._copying:
            return self._upgraded_copy(folder)

    def select(self, template: str, *parameters: object) -> list[Row]:
        log = self.log
        return log.read(lambda c: c.execute(log.sql(template), parameters).fetchall()) or []

    def runs(
        self, conditions: str = "1 = 1", *parameters: object, limit: int | None = None
    ) -> list[Run]:
        """The last to have moved comes first."""
        order = " ORDER BY updated DESC, number DESC LIMIT ?"
        select = f"SELECT {_RUN} FROM {{T_runs}} r WHERE {conditions}{order}"
        return list(map(self._run, self.select(select, *parameters, limit or LARGEST_NUMBER)))

    def run(self, run_id: object) -> Run | None:
        """By its own id, or by the address of one of its entries."""
        return next(iter(self.runs("id = ?", read_address(run_id)[0])), None)

    def runs_of_app(self, app_id: object) -> list[Run]:
        return self.runs("app_sum = ? AND app_id = ?", checksum(app_id), to_json(app_id))

    def latest(self, names: Names, *, even_new: bool = False) -> Run | None:
        """An application's last run. One that was only built does not hide the one before."""
        wanted = (
            "app_sum = ? AND partition_sum = ? AND (project, partition_key, app_id) = (?, ?, ?)"
        )
        wanted += "" if even_new else f" AND {_HAS_HISTORY}"
        sums = checksum(names.app_id), checksum(names.partition_key)
        found = self.runs(wanted, *sums, *map(to_json, names), limit=1)
        return next(iter(found), None)

    def find(self, names: Names) -> Run | None:
        """``latest``, or else the run that is named by its id in the place of the app id."""
        run = self.latest(names) or self.run(names.app_id)
        return run if run and run.names[:2] == names[:2] else None

    def reached(self, run: Run) -> Reached:
        log = self.log

        def read(connection: Connection) -> Reached:
            app = log.app(connection, Ids(None, run.id))
            if app is None or (row := log.record(connection, app.tip.app)) is None:
                raise ValueError
            record = read_record(row)[0]
            number = record.sequence_id - (record.status == "failed")
            forked_from = read_pointer(json.loads(app.forked_from))
            return Reached(number, forked_from, app.standing.incarnation)

        with log.reading(run.names.app_id):
            return log.transact(read, write=False)

    def entries(self, run: Run, start: int = 0, stop: int = LARGEST_NUMBER) -> list[Numbered]:
        return self._entries("number >= ? AND number < ? ORDER BY number", run, start, stop)

    def last_entry(self, run: Run, sequence_id: int, *, of_a_step: bool) -> Numbered | None:
        """With ``of_a_step``, the step with that number; else the last record that is under it."""
        kind = "status <> 'event'" if of_a_step else "status <> 'running'"
        wanted = f"sequence_id = ? AND {kind} ORDER BY number DESC LIMIT 1"
        return next(iter(self._entries(wanted, run, sequence_id)), None)

    def notes(self, run: Run, start: int, stop: int) -> list[str]:
        """As JSON text, which ``parse`` reads."""
        select = "SELECT note FROM {T_entries} WHERE run = ? AND number >= ? AND number < ?"
        return [row[0] for row in self.select(f"{select} ORDER BY number", run.number, start, stop)]

    def note(self, run: Run, number: int) -> Note:
        return dict(*map(self.parse, self.notes(run, number, number + 1)))

    def graph(self, digest: str) -> Note | None:
        rows = self.select("SELECT graph FROM {T_graphs} WHERE digest = ?", digest)
        return self.parse(rows[0][0]) if rows else None

    def graph_at(self, run: Run, number: int) -> Note | None:
        wanted = "number <= ? AND graph IS NOT NULL ORDER BY number DESC LIMIT 1"
        return next(
            (self.graph(e.entry.graph or "") for e in self._entries(wanted, run, number)), None
        )

    def origins(self, run: Run) -> list[Link]:
        return self._links("parent", "run = ? ORDER BY relation", run.number)

    def relatives(self, run: Run, entry: int, start: int, stop: int) -> list[Link]:
        """The children of one entry in their order, and then its forks."""
        wanted = "parent = ? AND entry = ? ORDER BY relation, place, run LIMIT ? OFFSET ?"
        return self._links("run", wanted, run.number, entry, max(0, stop - start), start)

    def count_relatives(self, run: Run) -> dict[int, int]:
        """By entry."""
        select = "SELECT entry, count(*) FROM {T_links} WHERE parent = ? GROUP BY entry"
        return {row[0]: row[1] for row in self.select(select, run.number)}

    def usage_of_children(self, runs: Sequence[Run], entry: int | None = None) -> list[Usage]:
        """For each run, that of its children at any depth; of all its entries, or of one."""
        log, span = self.log, (0, LARGEST_NUMBER) if entry is None else (entry, entry)

        def read(connection: Connection) -> list[Row]:
            select = log.sql(_FAMILY)
            return [connection.execute(select, (run.number, *span)).fetchone() for run in runs]

        return list(map(read_usage, log.read(read) or ()))

    def parse(self, text: str | bytes) -> Any:
        try:
            return json.loads(text)
        except (TypeError, ValueError):
            raise self._log.damaged(None) from None

    def _entries(self, conditions: str, run: Run, *parameters: object) -> list[Numbered]:
        select = f"SELECT {_ENTRY} FROM {{T_entries}} WHERE run = ? AND {conditions}"
        rows = self.select(select, run.number, *parameters)
        with self._log.reading(run.names.app_id):
            return [
                Numbered(number, revision, Entry(status, _name(title), step, _name(prior), *rest))
                for number, revision, status, title, step, prior, *rest in rows
            ]

    def _links(self, far: str, conditions: str, *parameters: object) -> list[Link]:
        joined = f"{{T_links}} LEFT JOIN {{T_runs}} r ON r.number = {far} WHERE {conditions}"
        rows = self.select(
            f"SELECT relation, pointer, place, entry, {_RUN} FROM {joined}", *parameters
        )
        return [
            Link(
                relation,
                ParentPointer(*self.parse(pointer)),
                place,
                entry,
                run[0] and self._run(run),
            )
            for relation, pointer, place, entry, *run in rows
        ]

    def _run(self, row: Row) -> Run:
        number, run_id, *names, started, updated, status, worker, silence, action = row[:11]
        if status == "running" and not is_alive(worker, silence):
            status = "crashed"
        totals = Totals._make((*row[11:15], read_usage(row[15:18]), tuple(self.parse(row[18]))))
        named = Names(*map(self.parse, names))
        return Run(number, run_id, named, started, updated, status, self.parse(action), totals)

    def _upgraded_copy(self, folder: Path) -> Log:
        try:
            files = [folder / FILE, folder / f"{FILE}-wal", *version_1.spools_in(folder)]
            stamps = {path: path.stat().st_mtime_ns for path in files if path.exists()}
            if self._copy is None or self._copy[0] != stamps:
                temporary = tempfile.mkdtemp(prefix="typedburr-")
                log = Place.of(temporary).log()
                weakref.finalize(log, shutil.rmtree, temporary, ignore_errors=True)
                for path in stamps:
                    shutil.copyfile(path, Path(temporary, path.name))
                log.open()
                self._copy = stamps, log
        except OSError as error:
            raise StorageError(f"{folder} cannot be read ({error.strerror})") from error
        return self._copy[1]


def is_alive(worker: str, silence: int) -> bool:
    """``silence`` is the microseconds since its last sign of life."""
    known = liveness(worker)
    return known == "alive" or (known == "unknown" and bool(worker) and silence < 1e6 * LEASE)


def read_usage(row: Row) -> Usage:
    return Usage(int(row[0] or 0), int(row[1] or 0), float(row[2] or 0))


_name = lru_cache(maxsize=1024)(json.loads)
