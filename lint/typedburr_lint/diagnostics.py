"""What the linter reports: the analysis's findings, and a few things of its own."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from typedburr.analysis.facts import Finding
from typedburr.analysis.project import Module, column_in
from typedburr.analysis.suppression import UNUSED_IGNORE
from typedburr.wording import advice

if TYPE_CHECKING:
    from typedburr_lint.fixes.edits import Fix

OWN_RULES = {
    UNUSED_IGNORE: "A `# typedburr: ignore` comment that suppresses nothing. Off by default.",
    "syntax-error": "A file that Python cannot decode or parse.",
    "unreadable-file": "A file or folder that cannot be read.",
}
"""The summaries of what only the linter reports."""


class Position(NamedTuple):
    line: int
    column: int
    """In characters, from 1."""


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
    finding: Finding | None = None
    fix: "Fix | None" = None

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
        return f"{self.path}:{self.line}:{self.column}: {self.rule} {self.message}"


def position(module: Module, line: int, offset: int) -> Position:
    """``offset`` is a column of ``ast``'s, which counts bytes."""
    return Position(line, column_in(module.lines[line - 1], offset) + 1)


def of_finding(path: Path, module: Module, finding: Finding) -> Diagnostic:
    site = finding.site
    assert site is not None
    text = module.lines[site.line - 1]
    start, end = (
        position(module, site.line, site.node.col_offset),
        Position(site.line, len(text) + 1),
    )
    if site.last_line == site.node.end_lineno:
        end = position(module, site.last_line, site.node.end_col_offset)
    ending = advice(finding.suggestion, finding.remedy)
    return Diagnostic(path, start, end, finding.rule, finding.problem, ending, text, finding)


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
