"""Running the analysis on files."""

import os
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from typedburr.analysis.check import check_module
from typedburr.analysis.facts import Finding, Source
from typedburr.analysis.project import Module, Project, installed_package
from typedburr_lint import modules


class Diagnostic(NamedTuple):
    path: Path
    line: int
    column: int
    """In characters, from 1."""
    rule: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.rule} {self.message}"


class Linter:
    """Checks files without importing or running them. A module is read once for all of them."""

    def __init__(self) -> None:
        self._projects: dict[tuple[object, ...], Project] = {}

    def check(self, path: Path, rules: Collection[str]) -> list[Diagnostic]:
        try:
            name, roots = modules.locate(path)
            source = modules.read(Path(os.path.abspath(path)), name)
            module = self._project(source, roots).add(source)
        except OSError as error:
            return [Diagnostic(path, 1, 1, "unreadable-file", error.strerror or str(error))]
        except SyntaxError as error:
            return [
                Diagnostic(path, error.lineno or 1, error.offset or 1, "syntax-error", error.msg)
            ]
        except (ValueError, LookupError) as error:
            return [Diagnostic(path, 1, 1, "syntax-error", str(error))]
        return [_diagnostic(path, module, finding) for finding in check_module(module, rules)]

    def _project(self, source: Source, roots: tuple[Path, ...]) -> Project:
        package = installed_package(source)
        if (package, roots) not in self._projects:
            resolver = partial(modules.find, roots=roots, importer=package)
            self._projects[package, roots] = Project(resolver)
        return self._projects[package, roots]


def _diagnostic(path: Path, module: Module, finding: Finding) -> Diagnostic:
    assert finding.site is not None
    line, column = module.start_of(finding.site)
    return Diagnostic(path, line, column + 1, finding.rule, finding.message)
