"""The tracker's file: the persisters' store, with tables beside it for what only a tracker knows.

Each run is one application of that store, under an id of its own, so an app id can be used again.
Entries reach it by way of spools, which whoever reads it takes in first.
"""

import json
import logging
import os
import weakref
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from typedburr.errors import StorageError, TypedBurrError
from typedburr.identity import ParentPointer
from typedburr.persistence.database import Interruption
from typedburr.persistence.records import to_json
from typedburr.persistence.sqlite import SQLiteDatabase
from typedburr.persistence.store import Store
from typedburr.tracking.intake import Intake, as_id
from typedburr.tracking.notes import Note
from typedburr.tracking.spool import files_in, is_finished, spool_of, spools

logger = logging.getLogger("typedburr")

DEFAULT_STORAGE_DIR = "~/.typedburr"
_PATIENCE = 3.0
"""Seconds to wait for a lock: enough for other trackers, and little for a run to lose."""

_TABLES = (
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, project TEXT NOT NULL, partition_key TEXT NOT NULL,
        app_id TEXT NOT NULL, started REAL NOT NULL, updated REAL NOT NULL,
        status TEXT NOT NULL DEFAULT 'created', steps INTEGER NOT NULL DEFAULT 0,
        seconds REAL NOT NULL DEFAULT 0, under_way TEXT)""",
    "CREATE INDEX runs_by_app ON runs (app_id, project, partition_key)",
    """CREATE TABLE notes (
        run TEXT NOT NULL, revision INTEGER NOT NULL, note TEXT NOT NULL,
        PRIMARY KEY (run, revision)) WITHOUT ROWID""",
    """CREATE TABLE links (
        child TEXT NOT NULL, relation TEXT NOT NULL, parent TEXT, pointer TEXT NOT NULL,
        PRIMARY KEY (child, relation)) WITHOUT ROWID""",
    "CREATE INDEX links_by_parent ON links (parent)",
    "CREATE TABLE graphs (digest TEXT PRIMARY KEY, graph TEXT NOT NULL)",
    "CREATE TABLE spools (name TEXT PRIMARY KEY, taken INTEGER NOT NULL) WITHOUT ROWID",
)
_RUN = """SELECT id, project, partition_key, app_id,
    iif(under_way IS NULL, status, 'unfinished'), steps + (under_way IS NOT NULL),
    seconds, started, updated"""
_LATEST_FIRST = " ORDER BY updated DESC, runs.rowid DESC"
_UPDATED_OR_FORKED = """SELECT 1 FROM notes WHERE run = ?1 AND revision = 1
    UNION SELECT 1 FROM links WHERE child = ?1 AND relation = 'fork'"""


class Names(NamedTuple):
    """What its user calls a run."""

    project: str
    partition_key: str | None
    app_id: str


class Run(NamedTuple):
    id: str
    project: str
    partition_key: str | None
    app_id: str
    status: str
    """That of its last step; ``created`` if it has none."""
    steps: int
    seconds: float
    """Spent in steps."""
    started: float
    updated: float

    @property
    def names(self) -> Names:
        return Names(self.project, self.partition_key, self.app_id)


class Link(NamedTuple):
    relation: str
    """``fork`` or ``child``."""
    pointer: ParentPointer
    run: Run | None
    """The one at the other end, if it was tracked."""


@dataclass
class Health:
    was_locked: bool = False
    """Whether the last write gave up waiting."""
    logged: set[type] = field(default_factory=set)
    """The kinds of error that the user has been told of."""


@lru_cache(maxsize=64)
def _health_of(path: Path) -> Health:
    """One for the process, since a web server may make a tracker for each request."""
    return Health()


class Archive:
    """Reading a folder that holds no record creates nothing."""

    def __init__(self, storage_dir: str | os.PathLike[str]) -> None:
        self.folder = Path(os.path.abspath(os.path.expanduser(storage_dir)))
        self.path = self.folder / "tracking.db"
        database = SQLiteDatabase(self.path, {"timeout": _PATIENCE}, durable=False)
        self.store = Store(database, "tracking", _TABLES)
        self.spool = spool_of(self.folder)
        self._health = _health_of(self.path)
        self._inode: int | None = None

    def send(self, line: bytes) -> None:
        try:
            if self.spool.append(line):
                self.try_to_catch_up()
        except OSError as error:
            self.complain(error)

    def try_to_catch_up(self) -> bool:
        """A lock that we have given up on is not waited for again."""
        try:
            if self._health.was_locked:
                with closing(SQLiteDatabase(self.path, {"timeout": 0}, durable=False)) as probe:
                    probe.transact(lambda connection: None, write=True)
            self._health.was_locked = False
            self._catch_up()
        except (StorageError, OSError) as error:
            self.complain(error)
            self._health.was_locked = isinstance(error, Interruption)
            return False
        return True

    def complain(self, error: Exception) -> None:
        """Log each kind of trouble once. Only our own messages are sure to quote no value."""
        if type(error) not in self._health.logged:
            self._health.logged.add(type(error))
            cause = error if isinstance(error, (TypedBurrError, OSError)) else type(error).__name__
            logger.warning("The run goes on, but its record in %s may not: %s", self.folder, cause)

    def runs(self, **wanted: object) -> list[Run]:
        """Those with the given ``Names``, or some of them. The last to have moved comes first."""
        try:
            self._catch_up()
        except OSError as error:
            raise StorageError(f"{self.folder} cannot be read ({error.strerror})") from error
        tests = " AND ".join([f"{column} = ?" for column in wanted] or ["1"])
        rows = self._select(
            f"{_RUN} FROM runs WHERE {tests}{_LATEST_FIRST}", *map(to_json, wanted.values())
        )
        return list(map(self._run, rows))

    def run(self, run_id: str) -> Run | None:
        rows = self._select(f"{_RUN} FROM runs WHERE id = ?", as_id(run_id))
        return self._run(rows[0]) if rows else None

    def latest(self, names: Names, *, even_new: bool = False) -> Run | None:
        """An application's last run. One that was only built does not hide the one before."""
        runs = self.runs(**names._asdict())
        return next((run for run in runs if even_new or self._has_history(run)), None)

    def find(self, names: Names) -> Run | None:
        """``latest``, or else the run whose own id is given in the place of the app id."""
        run = self.latest(names) or self.run(names.app_id)
        return run if run and (run.project, run.partition_key) == names[:2] else None

    def notes(self, run: Run) -> list[tuple[int | None, Note]]:
        """Each with the revision of its record in the store. A step that is under way has none."""
        rows = self._select(
            """SELECT revision, note FROM notes WHERE run = ?1 UNION ALL
            SELECT NULL, under_way FROM runs WHERE id = ?1 AND under_way IS NOT NULL
            ORDER BY revision NULLS LAST""",
            run.id,
        )
        return [(revision, self.parse(note)) for revision, note in rows]

    def under_way(self, run: Run) -> Note | None:
        [(note,)] = self._select("SELECT under_way FROM runs WHERE id = ?", run.id)
        return self.parse(note) if note else None

    def graph(self, digest: str) -> Note:
        [(graph,)] = self._select("SELECT graph FROM graphs WHERE digest = ?", digest)
        described: Note = self.parse(graph)
        return described

    def parents(self, run: Run) -> list[Link]:
        return self._links("parent", "child", run)

    def children(self, run: Run) -> list[Link]:
        return self._links("child", "parent", run)

    def children_last(self, runs: list[Run]) -> list[Run]:
        """One parallel step may start hundreds of runs, which would hide the one that it is in."""
        spawned = "SELECT child FROM links WHERE relation = 'child' AND parent IS NOT NULL"
        children = {run_id for (run_id,) in self._select(spawned)}
        return sorted(runs, key=lambda run: run.id in children)

    def _catch_up(self) -> None:
        self._follow_file()
        if files := files_in(self.folder):
            finished = list(filter(is_finished, files))
            self.store.transact(lambda c: Intake(self.store, c).take(self.folder), write=True)
            self._follow_file()
            for path in finished:
                with suppress(OSError):  # another may have been first
                    path.unlink()

    def _follow_file(self) -> None:
        """After the folder is cleared, our connection would go on using the removed file."""
        known, self._inode = self._inode, self.path.stat().st_ino if self.path.exists() else None
        if known not in (None, self._inode):
            self.store.close()

    def _has_history(self, run: Run) -> bool:
        return run.status != "created" or bool(self._select(_UPDATED_OR_FORKED, run.id))

    def _links(self, far: str, near: str, run: Run) -> list[Link]:
        joined = f"links LEFT JOIN runs ON id = {far} WHERE {near} = ? ORDER BY started"
        return [
            Link(relation, ParentPointer(*self.parse(pointer)), self._run(row) if row[0] else None)
            for *row, relation, pointer in self._select(
                f"{_RUN}, relation, pointer FROM {joined}", run.id
            )
        ]

    def _select(self, statement: str, *parameters: object) -> list[Any]:
        if not (os.path.exists(self.path) and self.store.exists()):
            return []
        return self.store.transact(
            lambda c: c.execute(statement, parameters).fetchall(), write=False
        )

    def _run(self, row: Sequence[Any]) -> Run:
        return Run._make((row[0], *map(self.parse, row[1:4]), *row[4:]))

    def parse(self, text: str | bytes, **options: Any) -> Any:
        try:
            return json.loads(text, **options)
        except (TypeError, ValueError):
            raise StorageError(f"{self.path} is damaged", remedy="move it away") from None


def _tidy() -> None:
    """Leave the one file, which can be copied, or read where it cannot be written to."""
    for spool in list(spools):
        if spool.close():
            archive = Archive(spool.folder)
            with closing(archive.store):
                archive.try_to_catch_up()


# At exit. Not by atexit, which may come after finalizers are off, and a connection closes by one.
weakref.finalize(Archive, _tidy)
