"""Write a tracked run as one HTML page, and open it."""

import argparse
import os
import tempfile
import webbrowser
from pathlib import Path

from typedburr.cli._streams import emit
from typedburr.cli._tracked import add_place, no_runs, runs_of
from typedburr.errors import StorageError
from typedburr.tracking.archive import Archive, Run
from typedburr.tracking.report import report
from typedburr.tracking.viewer import render
from typedburr.wording import near_match, quoted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = "an app id, or a run's id as `typedburr runs` lists it (default: the latest run)"
    parser.add_argument("name", nargs="?", metavar="RUN", help=meaning)
    add_place(parser)
    meaning = "default: a file in the tracker's folder"
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=meaning)
    parser.add_argument("--no-open", action="store_true", help="do not open a browser")


def run(arguments: argparse.Namespace) -> int:
    archive = Archive(arguments.storage_dir)
    try:
        chosen = _choose(archive, runs_of(archive, arguments.project), arguments.name)
        page = render(report(archive, chosen))
    except StorageError as error:
        arguments.refuse(str(error))
    path = (arguments.output or archive.folder / "view.html").absolute()
    try:
        _write_privately(path, page)
    except OSError as error:
        arguments.refuse(f"{path} cannot be written ({error.strerror}); name a file with --output")
    emit(f"{path}\n")
    if not arguments.no_open:
        webbrowser.open(path.as_uri())
    return 0


def _choose(archive: Archive, runs: list[Run], name: str | None) -> Run:
    if not runs:
        raise StorageError(no_runs(archive))
    if name is None:
        return archive.children_last(runs)[0]
    for each in runs:
        if name in (each.id, each.app_id):
            return each
    raise StorageError(
        f"There is no run {quoted(name)} in {archive.folder}",
        suggestion=near_match(name, {each.app_id for each in runs[:1000]}),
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
