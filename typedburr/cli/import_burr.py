"""Copy the applications that Burr has stored into a store of typedburr's."""

import argparse
import os
import re
from collections.abc import Iterable
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

from typedburr.cli._burr_sources import BurrTable, Found, in_folder
from typedburr.cli._streams import emit
from typedburr.cli._tally import Tally, counted
from typedburr.errors import (
    ConflictError,
    InputError,
    SerializationError,
    StorageError,
    TypedBurrError,
)
from typedburr.persistence.backends import TABLE_NAME
from typedburr.storage.database import Database
from typedburr.storage.database.postgres import PostgresDatabase
from typedburr.storage.database.sqlite import SQLiteDatabase
from typedburr.storage.importing import copy
from typedburr.storage.log import Log
from typedburr.storage.store import Store

_CONNECTION_STRING = re.compile(r"postgres(ql)?://|(.* )?(host|hostaddr|dbname|service)\s*=")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="Burr's SQLite file, PostgreSQL connection string, or tracker folder; it is only read",
    )
    parser.add_argument(
        "target", metavar="TARGET", help="a SQLite file, or a PostgreSQL connection string"
    )
    for side in "source", "target":
        parser.add_argument(
            f"--{side}-table", metavar="NAME", default=TABLE_NAME, help=f"default: {TABLE_NAME}"
        )
    parser.add_argument(
        "--keep-empty-partition",
        action="store_true",
        help='for code that passes partition_key="", which Burr\'s SQLite files store like None',
    )


def run(arguments: argparse.Namespace) -> int:
    tally = Tally()
    try:
        with ExitStack() as stack:
            source = _source(arguments, stack)
            target = stack.enter_context(closing(_target(arguments)))
            target.log.open()
            summary = _copy_all(source, target, tally)
    except (TypedBurrError, OSError) as error:
        tally.report()
        again = " What was copied is whole, and another run goes on from there." * bool(tally.seen)
        arguments.refuse(f"{error}{again}")
    tally.report()
    emit(summary + "\n")
    return 1 if tally.failed else 0


def _copy_all(source: Iterable[Found], target: Store, tally: Tally) -> str:
    apps = steps = 0
    for name, read in source:
        cause = None
        try:
            if (history := read()) is not None:
                copied = copy(history, target)
                apps, steps = apps + bool(copied.steps), steps + copied.steps
                for error in list(copied.unreadable.values())[:1]:
                    cause = f"copied, but without earlier steps that cannot be read: {error}"
        except (SerializationError, ConflictError, InputError, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            cause = f"not copied: {reason}"
        tally.add(name, cause)
    problems = f", {tally.failed:,} with problems" if tally.failed else ""
    return f"Copied {counted(steps, 'step')} of {counted(apps)}; {tally.seen:,} found{problems}."


def _source(arguments: argparse.Namespace, stack: ExitStack) -> Iterable[Found]:
    place = os.path.expanduser(arguments.source)
    database: Database
    if os.path.isdir(place):
        found = in_folder(Path(place).resolve())
        if (first := next(found, None)) is None:
            raise StorageError(f"{place} has no log.jsonl of Burr's tracker, at any depth")
        return chain([first], found)
    if os.path.isfile(place):
        database = SQLiteDatabase(place, read_only=True)
    elif _CONNECTION_STRING.match(place):
        database = PostgresDatabase(place, pool_size=1)
    else:
        remedy = "pass a SQLite file, a folder, or postgresql://user@host/database"
        raise StorageError(f"There is no {_without_a_password(place)}", remedy=remedy)
    stack.callback(database.close)
    keeps = arguments.keep_empty_partition
    return BurrTable(database, arguments.source_table, keeps_empty_partition=keeps)


def _target(arguments: argparse.Namespace) -> Store:
    """Commits do not wait for the disk, as an import that is cut short can be run again."""
    place, source = os.path.expanduser(arguments.target), os.path.expanduser(arguments.source)
    database: Database
    if _CONNECTION_STRING.match(place):
        database = PostgresDatabase(place, pool_size=1, durable=False)
    elif "://" in place or os.path.isdir(place):
        problem = f"{_without_a_password(place)} cannot be the target"
        raise StorageError(problem, remedy="pass a SQLite file, or postgresql://user@host/database")
    elif os.path.exists(place) and os.path.exists(source) and os.path.samefile(source, place):
        raise StorageError(
            "The target is the source, which is never changed", remedy="name a new file"
        )
    else:
        database = SQLiteDatabase(place, durable=False)
    return Store(Log(database, arguments.target_table))


def _without_a_password(place: str) -> str:
    return re.sub(r"(?<=://).*(?=@)|(?<=password=).*", "...", place)
