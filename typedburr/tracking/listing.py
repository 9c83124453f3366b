"""Many runs at once: the totals of projects, and the runs that match a filter."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from typedburr.storage.records import to_json
from typedburr.tracking.archive import Archive, is_alive, read_usage
from typedburr.tracking.schema import Run, Usage, checksum

_OF_PROJECT = "project_sum = ? AND project = ?"
_STATUS = """CASE WHEN status = 'running' AND ? NOT LIKE '%|' || worker || '|%'
    THEN 'crashed' ELSE status END"""
"""Its parameter has the workers that are alive."""
_CHILDREN = """SELECT l.run, e.title, l.place, p.id, p.app_id,
    EXISTS (SELECT 1 FROM {T_links} WHERE run = p.number AND place IS NOT NULL)
    FROM {T_links} l JOIN {T_runs} p ON p.number = l.parent
    JOIN {T_entries} e ON e.run = l.parent AND e.number = l.entry WHERE l.place IS NOT NULL"""
_AT_ONCE = 500


@dataclass
class Project:
    name: str
    statuses: Counter[str] = field(default_factory=Counter)
    """Of the runs that are no other's children."""
    children: int = 0
    usage: Usage = field(default_factory=Usage)
    updated: float = 0.0


@dataclass(frozen=True)
class Filter:
    project: str
    status: str | None = None
    at: str | None = None
    """The action that is running, has failed or is next."""
    ran: str | None = None
    """An action that has run at any time."""
    name: str | None = None
    """A part of the app id or of the partition key, or the run's id."""
    since: float | None = None
    until: float | None = None
    """These two bound the time at which the run last moved."""
    is_child: bool | None = False
    """``None`` for both kinds."""
    after: tuple[float, int] | None = None
    """The ``updated`` and ``number`` of the last run on the page before."""


class Child(NamedTuple):
    """What to call the child of a parallel action or a sub-graph, whose app id is a digest."""

    name: str
    """The action and the child's index, as in ``research[0]``."""
    parent: str
    """Its app id, or the id of its run if it is such a child too."""


def projects(archive: Archive, name: str | None = None) -> list[Project]:
    """All, or one. The last to have moved comes first."""
    wanted = () if name is None else (checksum(name), to_json(name))
    rows = archive.select(
        f"""SELECT project, is_child, {_STATUS}, count(*), max(updated), sum(input_tokens),
        sum(output_tokens), sum(cost) FROM {{T_runs}} {"WHERE " + _OF_PROJECT if wanted else ""}
        GROUP BY 1, 2, 3""",
        _living_workers(archive),
        *wanted,
    )
    found: dict[str, Project] = {}
    for stored, is_child, status, count, updated, *usage in rows:
        project = found.setdefault(stored, Project(archive.parse(stored)))
        project.updated = max(project.updated, updated)
        project.usage = project.usage.plus(read_usage(usage))
        if is_child:
            project.children += count
        else:
            project.statuses[status] += count
    return sorted(found.values(), key=lambda project: -project.updated)


def actions_of(archive: Archive, project: str) -> list[str]:
    select = f"SELECT DISTINCT visited, action FROM {{T_runs}} WHERE {_OF_PROJECT}"
    rows = archive.select(select, checksum(project), to_json(project))
    names = {name for ran, at in rows for name in (*archive.parse(ran), archive.parse(at))}
    return sorted(names - {None})


def matching(archive: Archive, wanted: Filter, limit: int | None) -> list[Run]:
    tests: dict[str, tuple[object, ...]] = {}
    tests[_OF_PROJECT] = checksum(wanted.project), to_json(wanted.project)
    if wanted.is_child is not None:
        tests["is_child = ?"] = (int(wanted.is_child),)
    if wanted.status is not None:
        tests[f"{_STATUS} = ?"] = _living_workers(archive), to_json(wanted.status)[1:-1]
    if wanted.at is not None:
        tests["action = ?"] = (to_json(wanted.at),)
    if wanted.ran is not None:
        tests["replace(visited, ?, '') <> visited"] = (to_json(wanted.ran),)
    if wanted.name:
        part = to_json(wanted.name.strip())[1:-1].lower()
        names = "lower(app_id || nullif(partition_key, 'null'))", "lower(app_id)"
        text = "coalesce({}, {})".format(*names)
        tests[f"(id = ? OR replace({text}, ?, '') <> {text})"] = part, part
    if wanted.since is not None:
        tests["updated >= ?"] = (wanted.since,)
    if wanted.until is not None:
        tests["updated <= ?"] = (wanted.until,)
    if wanted.after is not None:
        tests["updated <= ? AND (updated, number) < (?, ?)"] = wanted.after[0], *wanted.after
    parameters = [each for values in tests.values() for each in values]
    return archive.runs(" AND ".join(tests), *parameters, limit=limit)


def child_names(archive: Archive, runs: Sequence[Run]) -> dict[str, Child]:
    """By the run's id, for those of them that are such children."""
    found = {}
    for start in range(0, len(runs), _AT_ONCE):
        ids = {run.number: run.id for run in runs[start : start + _AT_ONCE]}
        select = f"{_CHILDREN} AND l.run IN ({', '.join('?' * len(ids))})"
        for number, action, place, parent_id, app_id, is_nested in archive.select(select, *ids):
            parent = parent_id if is_nested else str(archive.parse(app_id))
            found[ids[number]] = Child(f"{archive.parse(action)}[{place}]", parent)
    return found


def _living_workers(archive: Archive) -> str:
    select = "SELECT worker, {now} - max(seen) FROM {T_runs} WHERE status = 'running' GROUP BY 1"
    living = [worker for worker, silence in archive.select(select) if is_alive(worker, silence)]
    return "".join(f"|{worker}" for worker in living) + "|"
