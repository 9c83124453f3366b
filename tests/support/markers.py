"""Case files, in which a comment marks each line that a checker must report.

``# E: rule`` (or ``# E: rule, other-rule``) is for both checkers. ``# T`` is for an error of
mypy's own, which the linter may report too. Every other line must stay silent.
"""

import re
import textwrap
from pathlib import Path

from typedburr.analysis.settings import DEFAULT_RULES
from typedburr_lint import Linter
from typedburr_lint.files import python_files

CASES = Path(__file__).parent.parent / "cases"
"""Each folder in it is a small project of its own."""

TYPE_ERROR = "T"


def write(folder, files):
    """Write ``{relative path: text}``, dedented, into ``folder``."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
    return folder


def marked(folder):
    """The ``(relative path, line, rule)`` of each marker under ``folder``."""
    found = set()
    for path in python_files([folder]):
        for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), start=1):
            if match := re.search(r"# (?:E: ([\w, -]+)|T)$", line):
                rules = (match[1] or TYPE_ERROR).split(", ")
                found |= {(path.relative_to(folder).as_posix(), number, rule) for rule in rules}
    return found


def lint(folder, rules=DEFAULT_RULES):
    """The linter's diagnostics for everything under ``folder``."""
    linter = Linter()
    return [each for path in python_files([folder]) for each in linter.check(path, rules)]


def assert_lint_matches_markers(folder, rules=DEFAULT_RULES):
    expected = marked(folder)
    optional = {(path, line) for path, line, rule in expected if rule == TYPE_ERROR}
    found = {(d.path.relative_to(folder).as_posix(), d.line, d.rule) for d in lint(folder, rules)}
    found = {each for each in found if each in expected or each[:2] not in optional}
    assert found == {each for each in expected if each[2] != TYPE_ERROR}
