"""What the rest of a program does to a module's applications.

A program is a module that imports this one, with all that it imports. Finding those takes a look at
every file of the project, so it is done only where the module's own imports leave a question open.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from typedburr.analysis.project import INSTALL_FOLDERS
from typedburr.analysis.reports.files import READ_ERRORS, File, Files
from typedburr.analysis.updates import keys_given_by

_NOT_OWN = INSTALL_FOLDERS | {"__pycache__", "node_modules"}
_MOST_FOLDERS = 5_000
"""A file that is in no project has the current folder for a root, and that may be a whole disk."""


Links = Mapping[str, set[str]]


class Programs:
    def __init__(self, files: Files, roots: Sequence[str]) -> None:
        self._files, self._roots = files, roots

    def updated_keys(self, path: str) -> set[str]:
        keys: set[str] = set()
        for each in self._others(path, "update_state"):
            with suppress(SyntaxError):
                keys |= keys_given_by(self._modules[each].tree)
        return keys

    def setters(self, attribute: str, path: str) -> list[str]:
        """The paths of those that assign to it, or have it as a key of a dict."""
        name = re.escape(attribute)
        setting = re.compile(rf"""\.{name}\s*[:=]|["']{name}["']""")
        others = sorted(self._others(path, attribute))
        return [each for each in others if setting.search(self._modules[each].text)]

    def _others(self, path: str, word: str) -> set[str]:
        """The modules with ``word`` that are in one program with the module at ``path``."""
        others = {each for each, file in self._modules.items() if word in file.text} - {path}
        if not others:
            return others
        imported, importers = self._imports
        return others & _reached(_reached({path}, importers), imported)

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
            here = file.path.rsplit(os.sep, max(level, 1))[0]
            top, tail = module.partition(".")[0], module and os.sep + module.replace(".", os.sep)
            for start in [here] if level else {here, *self._roots}:
                if level or not self._files.names_in(start).isdisjoint((top, f"{top}.py")):
                    base = start.rstrip(os.sep) + tail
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
