"""Running the analysis on files."""

import os
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from typedburr.analysis.check import check_module
from typedburr.analysis.project import Module, Project, installed_package
from typedburr.analysis.suppression import UNUSED_IGNORE
from typedburr_lint import diagnostics, modules
from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.files import absolute
from typedburr_lint.unused import unused_comments


class Checked(NamedTuple):
    diagnostics: list[Diagnostic]
    module: Module | None = None

    def depends_on(self, real_paths: Collection[str]) -> bool:
        """Whether it is one of these files, or the analysis looked into one of them."""
        if self.module is None:
            return False
        sources = self.module.source, *self.module.project.consulted(self.module).values()
        return any(os.path.realpath(each.path) in real_paths for each in sources if each)


class Linter:
    """Checks files without importing or running them. A module is read once for all of them.

    ``contents`` stands in for what is on disk, by real path.
    """

    def __init__(self, contents: Mapping[str, bytes] | None = None) -> None:
        self._contents = {} if contents is None else contents
        self._projects: dict[tuple[object, ...], Project] = {}

    def check(self, path: Path, rules: Collection[str]) -> list[Diagnostic]:
        return self.examine(path, rules).diagnostics

    def examine(self, path: Path, rules: Collection[str], src: tuple[Path, ...] = ()) -> Checked:
        """``src`` has further folders that imports start from."""
        try:
            module = self._module(absolute(path), src)
        except modules.READ_ERRORS as error:
            return Checked([diagnostics.of_error(path, error)])
        found = [diagnostics.of_finding(path, module, each) for each in check_module(module, rules)]
        if UNUSED_IGNORE in rules:
            found += unused_comments(path, module)
        return Checked(sorted(found, key=lambda each: each.start), module)

    def load(self, path: Path) -> bytes:
        data = self._contents.get(os.path.realpath(path)) if self._contents else None
        return path.read_bytes() if data is None else data

    def _module(self, path: Path, src: tuple[Path, ...]) -> Module:
        name, roots = modules.locate(path, self.load)
        source = modules.read(path, name, self.load)
        package, roots = installed_package(source), roots + src
        if (package, roots) not in self._projects:
            resolver = partial(modules.find, roots=roots, importer=package, load=self.load)
            self._projects[package, roots] = Project(resolver)
        return self._projects[package, roots].add(source)
