"""Write a typed view of State for each model in a file, without importing or running it."""

import argparse
import sys
from functools import partial
from pathlib import Path

from typedburr.analysis.project import Module, Project, installed_package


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
        print(problem, file=sys.stderr)
    return 1 if problems else 0


def _problems(path: Path, check: bool) -> list[str]:
    from typedburr_stubs.siblings import NoViews, stale_siblings

    try:
        stale = stale_siblings(path, _module(path))
        if check:
            return [f"{each} is stale; run typedburr stubs on {path}" for each in stale]
        for sibling, data in stale.items():
            _write(sibling, data)
    except NoViews as reason:
        return [str(reason)]
    except OSError as error:
        return [f"{error.filename or path}: {error.strerror or error}"]
    except SyntaxError as error:
        return [f"{path}:{error.lineno or 1}:{error.offset or 1}: syntax-error {error.msg}"]
    except (ValueError, LookupError) as error:  # its bytes are not in its encoding
        return [f"{path}:1:1: syntax-error {error}"]
    return []


def _module(path: Path) -> Module:
    from typedburr_lint import modules

    name, roots = modules.locate(path)
    source = modules.read(path, name)
    resolver = partial(modules.find, roots=roots, importer=installed_package(source))
    return Project(resolver).add(source)


def _write(path: Path, data: bytes) -> None:
    from typedburr_lint import rewriting

    (rewriting.write if path.exists() else Path.write_bytes)(path, data)
    print(f"Wrote {path}")
