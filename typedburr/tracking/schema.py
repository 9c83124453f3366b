"""The tracker's own tables, beside the log's. docs/tracking.md describes them.

Each run is one application of the log, under an id of its own, so an app id can be used again.
Users' names are stored as JSON, which any database holds, and are indexed by a checksum.
"""

from typing import Any, Literal, NamedTuple
from zlib import crc32

from typedburr.identity import ParentPointer
from typedburr.storage.database import Connection
from typedburr.storage.log import Log
from typedburr.storage.records import to_json

_USAGE = """input_tokens BIGINT NOT NULL DEFAULT 0, output_tokens BIGINT NOT NULL DEFAULT 0,
    cost DOUBLE PRECISION NOT NULL DEFAULT 0"""
_TABLES = (
    """CREATE TABLE {T_runs} (
        number {serial}, id TEXT NOT NULL UNIQUE, project_sum BIGINT NOT NULL,
        app_sum BIGINT NOT NULL, partition_sum BIGINT NOT NULL, project TEXT NOT NULL,
        partition_key TEXT NOT NULL, app_id TEXT NOT NULL,
        started DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL,
        status TEXT NOT NULL DEFAULT 'halted', action TEXT NOT NULL DEFAULT 'null',
        entries BIGINT NOT NULL DEFAULT 0, steps BIGINT NOT NULL DEFAULT 0,
        failures BIGINT NOT NULL DEFAULT 0, seconds DOUBLE PRECISION NOT NULL DEFAULT 0, """
    + _USAGE
    + """, visited TEXT NOT NULL DEFAULT '[]', worker TEXT NOT NULL DEFAULT '',
        seen BIGINT NOT NULL DEFAULT 0, is_child INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX {T_runs_by_project} ON {T_runs} (project_sum, updated)",
    "CREATE INDEX {T_runs_by_app} ON {T_runs} (app_sum, partition_sum)",
    "CREATE INDEX {T_runs_running} ON {T_runs} (worker) WHERE status = 'running'",
    """CREATE TABLE {T_entries} (
        run BIGINT NOT NULL, number BIGINT NOT NULL, revision BIGINT NOT NULL, status TEXT NOT NULL,
        title TEXT NOT NULL, sequence_id BIGINT, prior TEXT NOT NULL,
        started DOUBLE PRECISION NOT NULL, seconds DOUBLE PRECISION, retries BIGINT NOT NULL,
        graph TEXT, note TEXT NOT NULL, PRIMARY KEY (run, number))""",
    """CREATE TABLE {T_links} (
        run BIGINT NOT NULL, relation TEXT NOT NULL, pointer TEXT NOT NULL, place BIGINT,
        parent BIGINT, entry BIGINT, PRIMARY KEY (run, relation)) {clustered}""",
    "CREATE INDEX {T_links_by_parent} ON {T_links} (parent, entry, place, run)",
    "CREATE TABLE {T_graphs} (digest TEXT PRIMARY KEY, graph TEXT NOT NULL)",
)

Note = dict[str, Any]
"""JSON data. Times within a step are in seconds from its start."""
Relation = Literal["fork", "child"]
EntryStatus = Literal["event", "waiting", "running", "completed", "failed", "unfinished"]
"""A step whose process died stays ``running``. One that was cancelled is ``unfinished``."""


class Names(NamedTuple):
    """What its user calls a run."""

    project: str
    partition_key: str | None
    app_id: str


class Usage(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    def plus(self, other: "Usage") -> "Usage":
        return Usage(self[0] + other[0], self[1] + other[1], self[2] + other[2])


class Totals(NamedTuple):
    """What a run's entries add up to, without its children."""

    entries: int = 0
    steps: int = 0
    failures: int = 0
    seconds: float = 0.0
    usage: Usage = Usage()
    visited: tuple[str, ...] = ()
    """The actions that have run, sorted."""

    def plus(self, entry: "Entry", usage: Usage) -> "Totals":
        is_new = entry.is_step and entry.title not in self.visited
        return Totals(
            self.entries + 1,
            self.steps + entry.is_step,
            self.failures + (entry.status == "failed"),
            self.seconds + (entry.seconds or 0),
            self.usage.plus(usage),
            tuple(sorted([*self.visited, entry.title])) if is_new else self.visited,
        )


class Run(NamedTuple):
    number: int
    id: str
    names: Names
    started: float
    updated: float
    status: str
    """As for a persister's ``find``."""
    action: str | None
    """The one that is running or has failed, or else the next."""
    totals: Totals


class Entry(NamedTuple):
    """A step, a wait, or an event such as ``update_state``; without its note."""

    status: EntryStatus
    title: str
    """The action, unless it is an event."""
    sequence_id: int | None
    """The step's, or that of the last step before it."""
    prior: str | None
    started: float
    seconds: float | None = None
    retries: int = 0
    graph: str | None = None
    """The digest of the graph from here on, where an application was built."""

    @property
    def is_step(self) -> bool:
        return self.status == "running" or self.seconds is not None


class Origin(NamedTuple):
    """Where a run comes from, as its application knows it."""

    relation: Relation
    pointer: ParentPointer
    place: int | None = None
    """A child's index among its step's children."""


def create(log: Log, connection: Connection) -> None:
    for template in _TABLES:
        connection.execute(log.sql(template), ())


def checksum(name: object) -> int:
    return crc32(to_json(name).encode())


def entry_address(run_id: str, entry: int | str) -> str:
    """Stands for an app id where one entry of one run is meant, whatever is recorded later."""
    return f"{run_id}@{entry}"


def read_address(app_id: object) -> tuple[str, int | None]:
    """The id of a run, if ``app_id`` is one or an entry's address, and the number of that entry."""
    run_id, _, entry = ascii(app_id)[1:-1].partition("@")
    if entry and not (entry.isdecimal() and len(entry) < 18):
        return "", None
    return run_id, int(entry) if entry else None
