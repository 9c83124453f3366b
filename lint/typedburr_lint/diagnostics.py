"""What the linter reports: the analysis's findings, and a few things of its own."""

import re
from pathlib import Path
from typing import NamedTuple

from typedburr.analysis.reports.data import PlacedFinding, Position
from typedburr.analysis.suppression import UNUSED_IGNORE
from typedburr_lint.cells import Cells
from typedburr_lint.fixes.edits import Fix

OWN_RULES = {
    UNUSED_IGNORE: "A `# typedburr: ignore` comment that suppresses nothing. Off by default.",
    "syntax-error": "A file that Python cannot decode or parse.",
    "unreadable-file": "A file or folder that cannot be read.",
}
"""The summaries of what only the linter reports."""


class Diagnostic(NamedTuple):
    path: Path
    start: Position
    end: Position
    """Just past the last character."""
    rule: str
    problem: str
    advice: str = ""
    """The end of the message, after a semicolon."""
    source_line: str = ""
    finding: PlacedFinding | None = None
    fix: Fix | None = None
    cell: int | None = None
    """In a notebook, counted from 1 among cells of all kinds. Lines then count from its top."""

    @property
    def line(self) -> int:
        return self.start.line

    @property
    def column(self) -> int:
        return self.start.column

    @property
    def message(self) -> str:
        return self.problem + self.advice

    def __str__(self) -> str:
        return f"{place(self.path, self.cell, self.start)}: {self.rule} {self.message}"


def place(path: Path, cell: int | None, at: Position) -> str:
    return f"{path}:{f'cell {cell}:' if cell else ''}{at.line}:{at.column}"


def in_cell(diagnostic: Diagnostic, cells: Cells, module: str) -> Diagnostic:
    """With the lines of a notebook's code, also those in its message, as lines of its cells."""
    (cell, line), (_, end_line) = cells.place(diagnostic.line), cells.place(diagnostic.end.line)
    mention = rf"(?<=at ){re.escape(module.replace('.', '/'))}\.py:(\d+)"

    def as_cell(match: re.Match[str]) -> str:
        return "cell {}, line {}".format(*cells.place(int(match[1])))

    return diagnostic._replace(
        cell=cell,
        start=diagnostic.start._replace(line=line),
        end=diagnostic.end._replace(line=end_line),
        problem=re.sub(mention, as_cell, diagnostic.problem),
    )


def of_finding(path: Path, lines: list[str], finding: PlacedFinding, fix: Fix | None) -> Diagnostic:
    (start, end), rule, problem, advice, *_ = finding
    return Diagnostic(path, start, end, rule, problem, advice, lines[start.line - 1], finding, fix)


def of_error(path: Path, error: Exception) -> Diagnostic:
    """For a file that could not be read, decoded or parsed."""
    start, rule, problem, text = Position(1, 1), "syntax-error", str(error), ""
    if isinstance(error, OSError):
        rule, problem = "unreadable-file", error.strerror or problem
    elif isinstance(error, SyntaxError):
        start = Position(error.lineno or 1, max(error.offset or 1, 1))
        problem, text = error.msg, (error.text or "").partition("\n")[0]
    elif isinstance(error, UnicodeDecodeError):
        start = Position(error.object.count(b"\n", 0, error.start) + 1, 1)
    return Diagnostic(path, start, start, rule, problem, source_line=text)
