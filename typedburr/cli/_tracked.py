"""What the commands that read a tracker's record share."""

import argparse

from typedburr.errors import StorageError, TypedBurrError
from typedburr.tracking import listing
from typedburr.tracking.archive import Archive
from typedburr.tracking.place import DEFAULT_STORAGE_DIR, Place
from typedburr.wording import listed, near_match, quoted


def add_storage_dir(parser: argparse.ArgumentParser) -> None:
    meaning = "the tracker's folder or PostgreSQL URL (default: %(default)s)"
    parser.add_argument(
        "--storage-dir", default=DEFAULT_STORAGE_DIR, metavar="FOLDER", help=meaning
    )


def add_place(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-p", "--project", help="default: all of them")
    add_storage_dir(parser)


def archive_of(arguments: argparse.Namespace) -> Archive:
    """Refuses a record that cannot be read."""
    try:
        archive = Archive(Place.of(arguments.storage_dir))
        archive.log.exists()
    except TypedBurrError as error:
        arguments.refuse(str(error))
    return archive


def projects_of(archive: Archive, name: str | None) -> list[listing.Project]:
    """All, or the one that is named. The last to have moved comes first."""
    if (found := listing.projects(archive, name)) or name is None:
        return found
    names = sorted(project.name for project in listing.projects(archive))
    raise StorageError(
        f"There is no project {quoted(name)} in {archive.place}",
        suggestion=near_match(name, names),
        remedy=f"the projects are {listed(names)}" if names else None,
    )


def no_runs(archive: Archive) -> str:
    return f"There are no runs in {archive.place}: build with with_tracker(), or pass --storage-dir"
