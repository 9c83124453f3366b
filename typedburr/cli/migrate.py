"""Rewrite Apache Burr code in place for typedburr, and list what cannot be ported."""

import argparse
import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from typedburr.analysis.settings import SettingsError
from typedburr.cli._streams import emit

if TYPE_CHECKING:
    from typedburr_lint.migrate.project import Ported


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    parser.add_argument("--diff", action="store_true", help="print a patch, and change nothing")


def run(arguments: argparse.Namespace) -> int:
    from typedburr_lint.files import python_files
    from typedburr_lint.migrate.project import Porter

    for path in arguments.paths:
        if not path.exists():
            arguments.refuse(f"{path} does not exist")
    try:
        paths = list(python_files(arguments.paths))
    except SettingsError as error:
        arguments.refuse(str(error))
    porter = Porter(paths)
    outcomes = []
    gc.disable()  # a tree would be walked over and over as it grows; collect between files instead
    try:
        for path in paths:
            outcomes.append(_deliver(path, porter.port(path), diff=arguments.diff))
            gc.collect(0)
    finally:
        gc.enable()
    changed, left = sum(each[0] for each in outcomes), sum(each[1] for each in outcomes)
    done = f"{'Would port' if arguments.diff else 'Ported'} {changed} file{'s' * (changed != 1)}."
    rest = f" {left} left to do by hand." if left else ""
    emit(f"{done}{rest}\n", sys.stderr)
    return 1 if left or (changed and arguments.diff) else 0


def _deliver(path: Path, ported: "Ported", *, diff: bool) -> tuple[bool, int]:
    """Whether the file changes, and how many things in it are left to the user."""
    from typedburr_lint import diffs, rewriting
    from typedburr_lint.migrate.project import not_ported

    old, new, left, notes = ported
    try:
        if new != old and diff:
            emit(diffs.unified_diff(path, old, new))
        elif new != old:
            rewriting.write(path, new)
    except OSError as error:
        new, left, notes = old, [not_ported(path, error)], []
    emit("".join(f"{line}\n" for line in (*left, *notes)), sys.stderr if diff else sys.stdout)
    return new != old, len(left)
