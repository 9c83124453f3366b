"""What the commands that read a tracker's folder share."""

import argparse

from typedburr.errors import StorageError
from typedburr.tracking.archive import DEFAULT_STORAGE_DIR, Archive, Run
from typedburr.wording import listed, near_match, quoted


def add_place(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-p", "--project", help="default: all of them")
    parser.add_argument(
        "--storage-dir",
        default=DEFAULT_STORAGE_DIR,
        metavar="FOLDER",
        help="the tracker's (default: %(default)s)",
    )


def runs_of(archive: Archive, project: str | None) -> list[Run]:
    """The last to have moved comes first."""
    if project is None:
        return archive.runs()
    if runs := archive.runs(project=project):
        return runs
    projects = sorted({run.project for run in archive.runs()})
    raise StorageError(
        f"There is no project {quoted(project)} in {archive.folder}",
        suggestion=near_match(project, projects),
        remedy=f"the projects are {listed(projects)}" if projects else None,
    )


def no_runs(archive: Archive) -> str:
    return (
        f"There are no runs in {archive.folder}: build with with_tracker(), or pass --storage-dir"
    )
