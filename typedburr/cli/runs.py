"""List the tracked runs, by project."""

import argparse
import json
import sys
from collections import defaultdict
from datetime import UTC, datetime

from typedburr.cli._streams import emit
from typedburr.cli._tracked import add_place, no_runs, runs_of
from typedburr.errors import StorageError
from typedburr.tracking.archive import Archive, Run

_ROWS = 20
_HEADINGS = ("RUN", "APP ID", "PARTITION", "STATUS", "STEPS", "TIME", "LAST ACTIVE")
_RIGHT_ALIGNED = ("STEPS", "TIME")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_place(parser)
    parser.add_argument("--json", action="store_true", help="print every run, as a JSON array")
    meaning = f"list every run, not just the latest {_ROWS} of a project"
    parser.add_argument("--all", action="store_true", help=meaning)


def run(arguments: argparse.Namespace) -> int:
    archive = Archive(arguments.storage_dir)
    try:
        runs = runs_of(archive, arguments.project)
        runs = runs if arguments.json else archive.children_last(runs)
    except StorageError as error:
        arguments.refuse(str(error))
    if arguments.json:
        emit(json.dumps(list(map(_as_json, runs)), indent=2) + "\n")
    elif not runs:
        print(no_runs(archive), file=sys.stderr)
    else:
        projects = defaultdict(list)
        for each in runs:
            projects[each.project].append(each)
        listings = (_listing(own, None if arguments.all else _ROWS) for own in projects.values())
        emit("\n\n".join(listings) + "\n")
    return 0


def _as_json(run: Run) -> dict[str, object]:
    times = {
        name: datetime.fromtimestamp(getattr(run, name), UTC) for name in ("started", "updated")
    }
    return run._asdict() | {name: moment.isoformat() for name, moment in times.items()}


def _listing(runs: list[Run], limit: int | None) -> str:
    shown = runs[:limit]
    columns = [
        [(cell.rjust if column[0] in _RIGHT_ALIGNED else cell.ljust)(width) for cell in column]
        for column in zip(_HEADINGS, *map(_cells, shown), strict=True)
        if any(column[1:]) and (width := max(map(len, column)))
    ]
    lines = [f"{_printable(runs[0].project)} ({len(runs):,} run{'s' * (len(runs) != 1)})"]
    lines += ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if len(shown) < len(runs):
        lines.append(f"  and {len(runs) - len(shown):,} more, which --all lists")
    return "\n".join(lines)


def _cells(run: Run) -> tuple[str, ...]:
    partition = "" if run.partition_key is None else _printable(str(run.partition_key))
    seconds = f"{run.seconds:,.2f} s" if run.seconds >= 1 else f"{1000 * run.seconds:.1f} ms"
    moment = f"{datetime.fromtimestamp(run.updated):%Y-%m-%d %H:%M:%S}"
    return run.id, _printable(run.app_id), partition, run.status, f"{run.steps:,}", seconds, moment


def _printable(name: str) -> str:
    """An id must not break the table, or speak to the terminal."""
    return name if name.isprintable() else ascii(name)
