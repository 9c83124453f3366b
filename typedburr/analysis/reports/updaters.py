"""Finds the modules that may call ``update_state`` on another module's application.

All else in a report rests on what a module imports. This rests on what imports the module, and
takes a look at every file, so it is asked only about a finding that it could undo.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from typedburr.analysis.reports.files import READ_ERRORS, File, Files
from typedburr.analysis.updates import keys_given_by

_NOT_OWN = frozenset({"__pycache__", "node_modules", "site-packages", "dist-packages"})
_MOST_FOLDERS = 5_000
"""A file that is in no project has the current folder for a root, and that may be a whole disk."""


Links = Mapping[str, set[str]]


class Updaters:
    def __init__(self, files: Files, roots: Sequence[str]) -> None:
        self._files, self._roots = files, roots

    def keys_given(self, path: str) -> list[str]:
        """Those given by the other modules of any program that has the module at ``path``."""
        others = self._updating - {path}
        if others:
            imported, importers = self._imports
            others &= _reached(_reached({path}, importers), imported)
        keys: set[str] = set()
        for each in others:
            with suppress(SyntaxError):
                keys |= keys_given_by(self._modules[each].tree)
        return sorted(keys)

    @cached_property
    def _updating(self) -> set[str]:
        return {path for path, file in self._modules.items() if "update_state" in file.text}

    @cached_property
    def _imports(self) -> tuple[Links, Links]:
        """By their paths, what each module imports, and what imports it."""
        imported: Links = defaultdict(set)
        importers: Links = defaultdict(set)
        for path, file in self._modules.items():
            for other in self._modules.keys() & self._candidates(file):
                imported[path].add(other)
                importers[other].add(path)
        return imported, importers

    def _candidates(self, file: File) -> Iterator[str]:
        """The files that its imports may mean. A script's start from its own folder."""
        for level, module, members, _ in file.imports:
            here = os.path.normpath(os.path.join(file.path, *[".."] * max(level, 1)))
            for start in [here] if level else {here, *self._roots}:
                base = os.path.join(start, *filter(None, module.split(".")))
                for stem in (base, *(base + os.sep + member for member in members)):
                    yield from (f"{stem}.py", f"{stem}{os.sep}__init__.py")

    @cached_property
    def _modules(self) -> dict[str, File]:
        found = {}
        for folder in islice(self._folders(), _MOST_FOLDERS):
            for name in (each for each in self._files.names_in(folder) if each.endswith(".py")):
                with suppress(*READ_ERRORS):
                    file = self._files.read(os.path.join(folder, name))
                    found[file.path] = file
        return found

    def _folders(self) -> Iterator[str]:
        """Those under the first root, and under the roots around it, nearest first."""
        first = os.path.join(self._roots[0], "")
        folders = [each for each in self._roots if first.startswith(os.path.join(each, ""))]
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


def _reached(start: set[str], links: Links) -> set[str]:
    pending, seen = list(start), set(start)
    for path in pending:  # it grows on the way
        pending += links[path] - seen
        seen |= links[path]
    return seen
