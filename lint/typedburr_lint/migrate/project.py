"""Ports the modules and notebooks of a project, which may take names from each other."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from typedburr.analysis.reports.data import Position
from typedburr.analysis.reports.files import READ_ERRORS
from typedburr_lint import diagnostics, notebooks
from typedburr_lint.linter import Job, Linter
from typedburr_lint.migrate import Borrowed, migrate

_BURR = re.compile(r"\b(?:burr|apache.burr)\b")


class Ported(NamedTuple):
    old: bytes
    new: bytes
    left: list[str]
    """A line for each thing that the user has to do."""
    notes: list[str]


class Porter:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._borrowed = Borrowed(paths)
        self._linter = Linter()

    def port(self, path: Path) -> Ported:
        """Writes nothing. A file that cannot be ported is left as it is, with the reason."""
        try:
            return self._ported(path)
        except notebooks.OtherLanguageError:
            return Ported(b"", b"", [], [])
        except (OSError, SyntaxError, ValueError) as error:
            return Ported(b"", b"", [not_ported(path, error)], [])

    def _ported(self, path: Path) -> Ported:
        old = path.read_bytes()
        notebook = notebooks.Notebook(old) if notebooks.is_notebook(path) else None
        try:
            new, leftovers, cautions = migrate(
                notebook.cells.code.encode() if notebook else old,
                is_package=path.name == "__init__.py",
                borrowed=self._borrowed,
                is_related=self._is_related(path),
            )
        except SyntaxError as error:
            return Ported(old, old, [not_ported(path, error, notebook)], [])
        notes = [f"{path}: note: {caution}" for caution in cautions]
        if notebook is not None:
            notebook = notebooks.Notebook(new := notebook.with_code(new.decode()))
            notes += [
                f"{path}:cell {cell}: note: a magic names Burr, and was left as it is"
                for cell, text in notebook.cells.magics().items()
                if _BURR.search(text)
            ]
        left = [f"{_place(path, notebook, e.line, e.column)}: {e.message}" for e in leftovers]
        return Ported(old, new, left, notes)

    def _is_related(self, path: Path) -> bool:
        with suppress(*READ_ERRORS):
            return self._linter.open(Job(path)).is_relevant
        return False


def not_ported(path: Path, error: Exception, notebook: notebooks.Notebook | None = None) -> str:
    reason = diagnostics.of_error(path, error)
    return f"{_place(path, notebook, *reason.start)}: not ported: {reason.problem}"


def _place(path: Path, notebook: notebooks.Notebook | None, line: int, column: int) -> str:
    cell, line = notebook.cells.place(line) if notebook else (None, line)
    return diagnostics.place(path, cell, Position(line, column))
