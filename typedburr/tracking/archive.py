"""The tracker's file: the persisters' store, with tables beside it for what only a tracker knows.

Each run is one application of that store, under an id of its own, so an app id can be used again.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from typedburr.application.context import ParentPointer
from typedburr.errors import StorageError
from typedburr.persistence.database import Connection
from typedburr.persistence.records import to_json
from typedburr.persistence.sqlite import SQLiteDatabase
from typedburr.persistence.store import Store
from typedburr.tracking.notes import Note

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
)
_RUN = """SELECT id, project, partition_key, app_id,
    iif(under_way IS NULL, status, 'unfinished'), steps + (under_way IS NOT NULL),
    seconds, started, updated"""
_LATEST_FIRST = " ORDER BY updated DESC, runs.rowid DESC"
_ADD_RUN = """INSERT OR IGNORE INTO runs (id, project, partition_key, app_id, started, updated)
    VALUES (?1, ?2, ?3, ?4, ?5, ?5)"""
_ADD_LINK = """INSERT OR IGNORE INTO links VALUES (?1, ?2, (
    SELECT id FROM runs WHERE id != ?1 AND (id = ?3 OR app_id = ?4 AND partition_key = ?5)
    ORDER BY project = ?6 DESC, updated DESC LIMIT 1), ?7)"""
_UPDATED_OR_FORKED = """SELECT 1 FROM notes WHERE run = ?1 AND revision = 1
    UNION SELECT 1 FROM links WHERE child = ?1 AND relation = 'fork'"""
_ADVANCE = """UPDATE runs SET updated = ?, status = coalesce(?, status), steps = steps + ?,
    seconds = seconds + ?, under_way = ? WHERE id = ?"""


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
    """Reading it creates nothing."""

    def __init__(self, storage_dir: str | os.PathLike[str]) -> None:
        self.folder = Path(os.path.abspath(os.path.expanduser(storage_dir)))
        self.path = self.folder / "tracking.db"
        database = SQLiteDatabase(self.path, {"timeout": _PATIENCE}, durable=False)
        self.store = Store(database, "tracking", _TABLES)
        self.health = _health_of(self.path)

    def prepare(self) -> None:
        """Get ready for a write. A lock that we have given up on is not waited for again."""
        if self.health.was_locked:
            with closing(SQLiteDatabase(self.path, {"timeout": 0}, durable=False)) as probe:
                probe.transact(lambda connection: None, write=True)
            self.health.was_locked = False
        if self.store.id is None:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def runs(self, **wanted: object) -> list[Run]:
        """Those with the given ``Names``, or some of them. The last to have moved comes first."""
        tests = " AND ".join([f"{column} = ?" for column in wanted] or ["1"])
        rows = self._select(
            f"{_RUN} FROM runs WHERE {tests}{_LATEST_FIRST}", *map(to_json, wanted.values())
        )
        return list(map(self._run, rows))

    def run(self, run_id: str) -> Run | None:
        rows = self._select(f"{_RUN} FROM runs WHERE id = ?", _as_id(run_id))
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


def add_run(
    connection: Connection, run_id: str, names: Names, parents: Mapping[str, ParentPointer]
) -> None:
    project, *ids = map(to_json, names)
    connection.execute(_ADD_RUN, (run_id, project, *ids, time.time()))
    for relation, parent in parents.items():
        sought = _as_id(parent.app_id), to_json(parent.app_id), to_json(parent.partition_key)
        pointer = to_json([parent.app_id, parent.partition_key, parent.sequence_id])
        connection.execute(_ADD_LINK, (run_id, relation, *sought, project, pointer))


def add_graph(connection: Connection, graph: Note) -> str:
    """Store a graph once, however many runs have it, and give its digest."""
    text = to_json(graph)
    digest = hashlib.sha256(text.encode()).hexdigest()[:32]
    connection.execute("INSERT OR IGNORE INTO graphs VALUES (?, ?)", (digest, text))
    return digest


def add_notes(connection: Connection, run_id: str, notes: Iterable[tuple[int, Note]]) -> None:
    rows = [(run_id, revision, to_json(note)) for revision, note in notes]
    connection.executemany("INSERT INTO notes VALUES (?, ?, ?)", rows)


def advance(
    connection: Connection,
    run_id: str,
    status: str | None,
    steps: Sequence[Note],
    under_way: Note | None,
) -> None:
    seconds = sum(step.get("duration", 0) for step in steps)
    progress = time.time(), status, len(steps), seconds, under_way and to_json(under_way)
    connection.execute(_ADVANCE, (*progress, run_id))


def _as_id(text: object) -> str:
    """Fit to be compared with the ids of runs, whatever it is."""
    return ascii(text)[1:-1]
