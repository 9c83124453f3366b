"""Write a tracked run as one HTML page, and open it."""

import argparse
import os
import tempfile
import webbrowser
from pathlib import Path

from typedburr.cli._streams import emit
from typedburr.cli._tracked import add_place, archive_of, no_runs, projects_of
from typedburr.errors import StorageError
from typedburr.tracking.archive import Archive
from typedburr.tracking.listing import Filter, matching
from typedburr.tracking.schema import Run
from typedburr.ui.export import export
from typedburr.ui.page import render
from typedburr.wording import near_match, quoted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = "an app id, or a run's id as `typedburr runs` lists it (default: the latest run)"
    parser.add_argument("name", nargs="?", metavar="RUN", help=meaning)
    add_place(parser)
    meaning = "default: view.html in the tracker's folder if it can be written to, or else here"
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=meaning)
    parser.add_argument("--no-open", action="store_true", help="do not open a browser")


def run(arguments: argparse.Namespace) -> int:
    archive = archive_of(arguments)
    try:
        chosen = _choose(archive, arguments.project, arguments.name)
        page = render(export(archive, chosen))
    except StorageError as error:
        arguments.refuse(str(error))
    folder = archive.place.folder
    folder = folder if folder and os.access(folder, os.W_OK) else Path()
    path = (arguments.output or folder / "view.html").absolute()
    try:
        _write_privately(path, page)
    except OSError as error:
        arguments.refuse(f"{path} cannot be written ({error.strerror}); name a file with --output")
    emit(f"{path}\n")
    if not arguments.no_open:
        webbrowser.open(path.as_uri())
    return 0


def _choose(archive: Archive, project: str | None, name: str | None) -> Run:
    if not (projects := projects_of(archive, project)):
        raise StorageError(no_runs(archive))
    if name is None:
        filters = [
            Filter(each.name, is_child=None if project and not each.statuses else False)
            for each in projects
        ]
        return max(
            (run for each in filters for run in matching(archive, each, 1)),
            key=lambda run: run.updated,
        )
    for each in filter(None, [*archive.runs_of_app(name), archive.run(name)]):
        if project in (None, each.names.project):
            return each
    raise StorageError(
        f"There is no run {quoted(name)} in {archive.place}",
        suggestion=near_match(name, {str(each.names.app_id) for each in archive.runs(limit=1000)}),
        remedy="`typedburr runs` lists them",
    )


def _write_privately(path: Path, page: str) -> None:
    """By way of a new file, since one that is there already may be open to others."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_text(page, "utf-8")
        return
    path = path.resolve()
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".view-")
    try:
        with open(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(page)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise
