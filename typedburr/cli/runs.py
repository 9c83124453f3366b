"""List the tracked runs, by project."""

import argparse
import json
import sys
from datetime import UTC, datetime

from typedburr.cli._streams import emit
from typedburr.cli._tracked import add_place, archive_of, no_runs, projects_of
from typedburr.errors import StorageError
from typedburr.tracking.archive import Archive
from typedburr.tracking.listing import Child, Filter, Project, child_names, matching
from typedburr.tracking.schema import Run

_ROWS = 20
_HEADINGS = ("RUN", "APP ID", "PARTITION", "STATUS", "STEPS", "TIME", "LAST ACTIVE")
_RIGHT_ALIGNED = ("STEPS", "TIME")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_place(parser)
    parser.add_argument("--json", action="store_true", help="print every run, as a JSON array")
    meaning = f"list every run, not just the latest {_ROWS} of a project"
    parser.add_argument("--all", action="store_true", help=meaning)


def run(arguments: argparse.Namespace) -> int:
    archive = archive_of(arguments)
    try:
        projects = projects_of(archive, arguments.project)
        if arguments.json:
            runs = [each for project in projects for each in _runs(archive, project, None)]
            runs.sort(key=lambda each: (each.updated, each.number), reverse=True)
            emit(json.dumps(list(map(_as_json, runs)), indent=2) + "\n")
        elif not projects:
            print(no_runs(archive), file=sys.stderr)
        else:
            limit = None if arguments.all else _ROWS
            listings = (_listing(archive, each, _runs(archive, each, limit)) for each in projects)
            emit("\n\n".join(listings) + "\n")
    except StorageError as error:
        arguments.refuse(str(error))
    return 0


def _runs(archive: Archive, project: Project, limit: int | None) -> list[Run]:
    """Children come last: one step may start hundreds, which would hide the run that it is in."""
    parents = matching(archive, Filter(project.name), limit)
    children = matching(archive, Filter(project.name, is_child=True), limit)
    return (parents + children)[:limit]


def _as_json(run: Run) -> dict[str, object]:
    totals, times = run.totals, {"started": run.started, "updated": run.updated}
    return {
        "id": run.id,
        **run.names._asdict(),
        "status": run.status,
        "action": run.action,
        "steps": totals.steps,
        "seconds": totals.seconds,
        **totals.usage._asdict(),
        **{name: datetime.fromtimestamp(time, UTC).isoformat() for name, time in times.items()},
    }


def _listing(archive: Archive, project: Project, shown: list[Run]) -> str:
    children = child_names(archive, shown)
    rows = [_cells(run, children.get(run.id)) for run in shown]
    count = project.statuses.total() + project.children
    columns = [
        [(cell.rjust if column[0] in _RIGHT_ALIGNED else cell.ljust)(width) for cell in column]
        for column in zip(_HEADINGS, *rows, strict=True)
        if any(column[1:]) and (width := max(map(len, column)))
    ]
    lines = [f"{_printable(project.name)} ({count:,} run{'s' * (count != 1)})"]
    lines += ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if len(shown) < count:
        lines.append(f"  and {count - len(shown):,} more, which --all lists")
    return "\n".join(lines)


def _cells(run: Run, child: Child | None) -> tuple[str, ...]:
    (_, key, app_id), seconds = run.names, run.totals.seconds
    name = str(app_id) if child is None else f"{child.name} of {child.parent}"
    names = _printable(name), "" if key is None else _printable(str(key))
    took = f"{seconds:,.2f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"
    moment = f"{datetime.fromtimestamp(run.updated):%Y-%m-%d %H:%M:%S}"
    return run.id, *names, run.status, f"{run.totals.steps:,}", took, moment


def _printable(name: str) -> str:
    """An id must not break the table, or speak to the terminal."""
    return name if name.isprintable() else ascii(name)
