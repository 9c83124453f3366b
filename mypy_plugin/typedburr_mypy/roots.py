"""The folders that mypy has found the user's modules in.

It does not show a plugin its search path, which also depends on the command line, so the folders
are told from the modules that it has loaded. It asks whether its cache is fresh before it has
loaded any, so they are kept in that cache for the next run.
"""

import os
from collections.abc import Mapping
from contextlib import suppress

from mypy.nodes import MypyFile

from typedburr.analysis.api import is_api
from typedburr.analysis.project import is_own
from typedburr.analysis.reports.cache import replace_file
from typedburr.analysis.reports.digests import digest
from typedburr.analysis.reports.search import root_of


def is_users(module: str, path: str) -> bool:
    """Not a stub, and not part of a library."""
    return is_own(path, module, "") and not is_api(module)


class Roots:
    def __init__(self, mypy_cache: str | None) -> None:
        self._folder = mypy_cache and os.path.join(mypy_cache, "typedburr_roots")
        self._seen: set[str] = set()
        self.folders = tuple(sorted(self._stored()))

    def learn(self, modules: Mapping[str, MypyFile]) -> None:
        if len(modules) == len(self._seen):
            return
        new = {name: modules[name].path for name in modules.keys() - self._seen}
        self._seen = set(modules)
        own = (name for name, path in new.items() if is_users(name, path))
        roots = {root_of(name, os.path.abspath(new[name])) for name in own}
        for root in roots.difference(self.folders):
            self._store(root)
        self.folders = tuple(sorted(roots.union(self.folders)))

    def _stored(self) -> set[str]:
        found = set()
        with suppress(OSError):
            for entry in os.scandir(self._folder) if self._folder else ():
                with open(entry.path, "rb") as file:
                    data = file.read()
                if digest(data) == entry.name:
                    found.add(os.path.abspath(os.fsdecode(data)))
        return found

    def _store(self, root: str) -> None:
        """A file for each, as workers write at once; relative, as a project may be copied."""
        if self._folder:
            with suppress(OSError, ValueError):  # Windows has no relative path to another drive
                data = os.fsencode(os.path.relpath(root))
                os.makedirs(self._folder, exist_ok=True)
                replace_file(os.path.join(self._folder, digest(data)), data)
