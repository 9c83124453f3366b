"""Finds the modules that may call ``update_state`` on another module's application.

All else in a report rests on what a module imports. This rests on what imports the module, and
takes a look at every file, so it is asked only about a finding that it could undo.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice

from typedburr.analysis.reports.files import READ_ERRORS, File, Files
from typedburr.analysis.updates import updates_in

_NOT_OWN = frozenset({"__pycache__", "node_modules", "site-packages", "dist-packages"})
_MOST_FOLDERS = 5_000
"""A file that is in no project has the current folder for a root, and that may be a whole disk."""


class Updaters:
    def __init__(self, files: Files, roots: Iterable[str]) -> None:
        self._files, self._roots = files, roots

    def keys_given(self, module: str, path: str | None) -> list[str]:
        """Those given by the other modules of any program that has ``module``, at ``path``."""
        others = [each for each in self._updating if each.path != path]
        if not others:
            return []
        imported, importers = self._imports
        together = _reached(_reached([module.rpartition(".")[2]], importers), imported)
        keys: set[str] = set()
        for file in others:
            with suppress(SyntaxError):
                keys.update(*updates_in(file.tree).values() if _name(file) in together else ())
        return sorted(keys)

    @cached_property
    def _updating(self) -> list[File]:
        return [each for each in self._modules if "update_state" in each.text]

    @cached_property
    def _imports(self) -> tuple[Mapping[str, set[str]], Mapping[str, set[str]]]:
        """What each module imports, and what imports it. A module goes by its last name alone."""
        imported: dict[str, set[str]] = defaultdict(set)
        importers: dict[str, set[str]] = defaultdict(set)
        names = set(map(_name, self._modules))
        for file in self._modules:
            words = (word for i in file.imports for word in (*i.module.split("."), *i.members))
            for name in names.intersection(words):
                imported[_name(file)].add(name)
                importers[name].add(_name(file))
        return imported, importers

    @cached_property
    def _modules(self) -> list[File]:
        found = []
        for folder in islice(self._folders(), _MOST_FOLDERS):
            for name in (each for each in self._files.names_in(folder) if each.endswith(".py")):
                with suppress(*READ_ERRORS):
                    found.append(self._files.read(os.path.join(folder, name)))
        return found

    def _folders(self) -> Iterator[str]:
        """Nearest first."""
        folders = list(self._roots)
        seen = set(folders)
        for folder in folders:  # it grows on the way
            names = self._files.names_in(folder)
            if "pyvenv.cfg" not in names:
                yield folder
                own = (name for name in sorted(names - _NOT_OWN) if "." not in name)
                paths = (os.path.join(folder, name) for name in own)
                inner = [each for each in paths if each not in seen and _is_folder(each)]
                folders += inner
                seen.update(inner)


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _name(file: File) -> str:
    folder, name = os.path.split(file.path.removesuffix(".py"))
    return os.path.basename(folder) if name == "__init__" else name


def _reached(start: Iterable[str], links: Mapping[str, set[str]]) -> set[str]:
    pending, seen = list(start), set(start)
    for name in pending:  # it grows on the way
        pending += links[name] - seen
        seen |= links[name]
    return seen
