"""Write a typed view of State for each model in a file, without importing or running it."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from typedburr.analysis.settings import Settings, SettingsError
from typedburr.cli._streams import emit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="defines the models")
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if the views are stale"
    )


def run(arguments: argparse.Namespace) -> int:
    for path in arguments.files:
        if not path.is_file():
            arguments.refuse(f"{path} is not a file")
        if path.suffix != ".py" or not path.stem.isidentifier():
            arguments.refuse(f"{path} cannot be imported by its name; call it like models.py")
    problems = [problem for path in arguments.files for problem in _problems(path, arguments.check)]
    for problem in problems:
        emit(f"{problem}\n", sys.stderr)
    return 1 if problems else 0


def _problems(path: Path, check: bool) -> Sequence[object]:
    from typedburr_lint.files import absolute
    from typedburr_lint.linter import Job, Linter
    from typedburr_stubs.siblings import NoViews, stale_siblings

    try:
        linter, job = Linter(), Job(path, options=Settings().in_folder(absolute(path).parent))
        if unreadable := linter.examine(job).diagnostics:
            return unreadable
        stale = stale_siblings(path, linter.module(job))
        if check:
            return [f"{each} is stale; run typedburr stubs on {path}" for each in stale]
        for sibling, data in stale.items():
            _write(sibling, data)
    except (NoViews, SettingsError) as reason:
        return [reason]
    except OSError as error:
        return [f"{error.filename or path}: {error.strerror or error}"]
    return []


def _write(path: Path, data: bytes) -> None:
    from typedburr_lint import rewriting

    (rewriting.write if path.exists() else Path.write_bytes)(path, data)
    emit(f"Wrote {path}\n")
