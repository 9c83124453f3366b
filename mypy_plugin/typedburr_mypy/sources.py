"""The text of the modules that mypy has found.

The analysis parses it again: mypy frees or strips the function bodies of other modules.
"""

import os
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import decode_source
from pathlib import Path

from mypy.nodes import MypyFile
from mypy.options import Options

from typedburr.analysis.facts import Source
from typedburr.analysis.interpreter.imports import is_api
from typedburr.analysis.project import Module, Project, installed_package, is_own
from typedburr.analysis.settings import Settings


class Sources:
    def __init__(self, options: Options, modules: Callable[[], Mapping[str, MypyFile]]) -> None:
        self.modules = modules
        self.in_daemon = options.fine_grained_incremental
        self._shadows = {os.path.abspath(real): used for real, used in options.shadow_file or ()}
        self.settings = Settings()
        self._parsed: set[str] = set()
        self._projects: dict[str, Project] = {}
        self._module_count = 0

    def read(self, module: str, path: str) -> Source | None:
        try:
            data = Path(self._shadows.get(os.path.abspath(path), path)).read_bytes()
            return Source(module, path, decode_source(data))
        except (OSError, SyntaxError, ValueError):
            return None  # mypy reports it

    def own(self, module: str, path: str, importer: str = "") -> Source | None:
        """The source, if it is the user's own code. For a stub it is the code beside it."""
        path = path.removesuffix("i")
        followed = is_own(path, module, importer) and not is_api(module)
        return self.read(module, path) if followed else None

    def note_parsed(self, path: str) -> None:
        """The daemon parses a file a second time only after an edit."""
        if path in self._parsed:
            self._projects.clear()
        self._parsed.add(path)

    def parsed(self, source: Source) -> Module:
        """Raises ``SyntaxError`` for syntax that is newer than the Python that runs mypy."""
        return self._project(installed_package(source)).add(source)

    def imported(self, module: str) -> Module | None:
        """One of the user's own modules, by name."""
        return self._project("").load(module)

    def _project(self, package: str) -> Project:
        if self.in_daemon and self._module_count != len(self.modules()):
            self._module_count = len(self.modules())
            self._projects.clear()  # a file has been added or deleted
        if package not in self._projects:
            self._projects[package] = Project(partial(self._resolve, package))
        return self._projects[package]

    def _resolve(self, package: str, module: str) -> Source | None:
        tree = self.modules().get(module)
        if tree is None:
            return None
        self._parsed.add(tree.path)  # a daemon that started from a cache has not parsed it
        return self.own(module, tree.path, package)
