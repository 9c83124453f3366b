"""A file's name as a module, and the files of the modules that it imports."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from typedburr.analysis.facts import Source
from typedburr.analysis.project import PROGRAM, Project, is_own
from typedburr.analysis.reports.files import READ_ERRORS, File, Files
from typedburr.analysis.reports.program import Programs

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_LIBRARIES = sys.stdlib_module_names | {"pydantic", "typing_extensions"}
"""A module in a package that imports one of these does not mean a neighbour of that name."""


class Location(NamedTuple):
    module: str
    roots: tuple[str, ...]
    """The folders that its imports start from."""
    common_roots: tuple[str, ...]
    """Those of them that every file of its project has."""


def project_of(folder: str) -> str:
    """The root of the project that has ``folder``, or else the current folder."""
    while not any(os.path.exists(os.path.join(folder, name)) for name in _PROJECT_FILES):
        if folder == (folder := os.path.dirname(folder)):
            return os.getcwd()
    return folder


def root_of(module: str, path: str) -> str:
    """The folder from which the file at ``path`` has the name ``module``."""
    is_package = os.path.basename(path).startswith("__init__.")
    for _ in range(module.count(".") + 1 + is_package):
        path = os.path.dirname(path)
    return path


def locate(file: File, files: Files, project: str, further: tuple[str, ...]) -> Location:
    """``further`` has the folders that the settings or the host add to the usual ones."""
    root = folder = os.path.dirname(file.path)
    while "__init__.py" in files.names_in(root) and root != os.path.dirname(root):
        root = os.path.dirname(root)
    usual = [os.path.join(project, "src"), project]
    roots = [root, *usual, *further]
    if root == folder and any(each.level for each in file.imports):
        # It is in a package all the same: a namespace package, with no __init__.py.
        around = (each for each in usual if folder.startswith(os.path.join(each, "")))
        root = next(around, os.path.dirname(root))
        roots.insert(0, root)
    parts = os.path.splitext(file.path[len(root) :].lstrip(os.sep))[0].split(os.sep)
    if root != folder and _is_script(file, parts, files.names_in(folder)):
        roots.append(folder)
    name = ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
    return Location(name, tuple(dict.fromkeys(roots)), tuple(dict.fromkeys([*usual, *further])))


def _is_script(file: File, parts: list[str], neighbours: frozenset[str]) -> bool:
    """Whether a file in a package imports its neighbours as only a script can, by bare names."""
    tops = {"" if each.level else each.module.partition(".")[0] for each in file.imports}
    if "" in tops or parts[0] in tops:
        return False
    return any(f"{top}.py" in neighbours for top in tops - _LIBRARIES - {parts[-1]})


class SearchPath:
    """The user's own modules under some roots.

    ``package`` is the installed package that is being checked, if one is.
    """

    def __init__(self, files: Files, roots: tuple[str, ...], package: str) -> None:
        self._files, self.roots, self._package = files, roots, package
        self._paths: dict[str, str | None] = {}
        self._programs = Programs(files, roots)
        self.project = Project(self._source, lambda source: files.read(source.path).tree)

    def path_of(self, module: str) -> str | None:
        if module not in self._paths:
            found = self._candidates(module)
            own = (each for each in found if is_own(each, module, self._package))
            self._paths[module] = next(own, None) if module else None
        return self._paths[module]

    def _candidates(self, module: str) -> Iterator[str]:
        names_in = self._files.names_in
        *packages, name = parts = module.lstrip(".").split(".")
        for root in self.roots:
            if packages and parts[0] not in names_in(root):
                continue
            folder = os.path.join(root, *packages)
            if name in names_in(folder) and "__init__.py" in names_in(os.path.join(folder, name)):
                yield os.path.join(folder, name, "__init__.py")
            if f"{name}.py" in names_in(folder):
                yield os.path.join(folder, f"{name}.py")

    def file_of(self, module: str) -> File | None:
        """One that cannot be read counts as missing. It is reported if it is checked itself."""
        if module.startswith(PROGRAM):
            words = self._about_program(*module.removeprefix(PROGRAM).split(" ", 1))
            return File(PROGRAM, b"", " ".join(sorted(words))) if words else None
        if (path := self.path_of(module)) is not None:
            with suppress(*READ_ERRORS):
                return self._files.read(path)
        return None

    def _about_program(self, attribute: str, path: str) -> set[str]:
        """The names of the modules that set ``attribute``; with none, the keys that are updated."""
        if not attribute:
            return self._programs.updated_keys(path)
        names = (
            (os.path.relpath(each, root).removesuffix(".py").replace(os.sep, "."), each)
            for each in self._programs.setters(attribute, path)
            for root in self.roots
            if each.startswith(os.path.join(root, ""))
        )
        plain = ((name.removesuffix(".__init__"), each) for name, each in names)
        return set({each: name for name, each in plain if self.path_of(name) == each}.values())

    def _source(self, module: str) -> Source | None:
        file = self.file_of(module)
        return Source(module, file.path, file.text) if file else None

    def may_be_package(self, module: str) -> bool:
        """A namespace package has no file, so any folder at its top will do."""
        if (path := self.path_of(module)) is not None:
            return path.endswith("__init__.py")
        top = module.partition(".")[0]
        return not top or any(top in self._files.names_in(root) for root in self.roots)
