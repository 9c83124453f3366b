"""Which modules can get hold of something of our API or Burr's. No other has any findings.

That goes by names. In a large project most modules import one that imports the API, but few take
a name from it that is made from the API.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from typedburr.analysis.api import is_api
from typedburr.analysis.project import absolute_name
from typedburr.analysis.reports.files import File
from typedburr.analysis.reports.imports import Import
from typedburr.analysis.reports.mentions import Mentions, made_from
from typedburr.analysis.reports.search import SearchPath

_ALL = "*"
_TEST = re.compile(r"def test\w*\(([^)]*)")
_ATTRIBUTE = re.compile(r"\.\s*(\w+)")


class _Route(NamedTuple):
    """A way by which something comes into a module."""

    source: str
    member: str | None
    """``None`` if the whole of ``source`` is imported."""
    aliases: tuple[str, ...]
    """Those in the same import statement."""

    @property
    def word(self) -> str:
        return self.member or self.source.rpartition(".")[2]


class Relevance:
    """``mentions`` gives those of a module's file, and may raise ``SyntaxError``.

    Each folder of scripts or tests has a search of its own. So that the project's packages are not
    gone through again for each, ``common`` answers for the modules that its search finds too.
    """

    def __init__(
        self, search: SearchPath, mentions: Callable[[File], Mentions], common: "Relevance | None"
    ) -> None:
        self._search, self._mentions, self._common = search, mentions, common
        self._from_api: dict[str, set[str]] = {}
        """For each module that is settled, its names that are made from the API."""
        self._routes: dict[tuple[str, File], list[_Route]] = {}
        self._attributes: dict[File, set[str]] = {}

    def holds_for(self, module: str, file: File) -> bool:
        sources = [route.source for route in self._routes_into(module, file)]
        if any(map(is_api, sources)):
            return True
        self._settle(sources)
        return any(self._taken(module, file))

    def names_in(self, module: str, path: str) -> set[str] | None:
        """Those made from the API. ``None`` if ``module`` is another file here than ``path``."""
        if path != self._search.path_of(module):
            return None
        self._settle([module])
        return self._from_api[module]

    def _settle(self, modules: list[str]) -> None:
        """These and all that they import, at once, as imports may form cycles."""
        files: dict[str, File] = {}
        importers: dict[str, set[str]] = defaultdict(set)
        while modules:
            if (module := modules.pop()) not in self._from_api:
                self._from_api[module] = set()
                if is_api(module) or (path := self._search.path_of(module)) is None:
                    continue
                if self._common and (names := self._common.names_in(module, path)) is not None:
                    self._from_api[module] = names
                elif file := self._search.file_of(module):
                    files[module] = file
                    for route in self._routes_into(module, file):
                        importers[route.source].add(module)
                        modules.append(route.source)
        pending = set(files)
        while pending:
            module = pending.pop()
            if new := self._names_from_api(module, files[module]) - self._from_api[module]:
                self._from_api[module] |= new
                pending |= importers[module]

    def _names_from_api(self, module: str, file: File) -> set[str]:
        """With those of the modules that it imports whole, if they have any such names."""
        names = set(self._taken(module, file))
        try:
            names = made_from(names, self._mentions(file)) if names else names
        except SyntaxError:
            return {_ALL}
        for route in self._routes_into(module, file):
            if route.member is None and self._from_api[route.source]:
                names.update([route.word, *route.aliases])
        return {_ALL} if "__getattr__" in names else names

    def _taken(self, module: str, file: File) -> Iterator[str]:
        """Its words for what it takes of the API: ``step``, or ``.step`` for ``steps.step``."""
        for route in self._routes_into(module, file):
            names = {_ALL} if is_api(route.source) else self._from_api[route.source]
            if _ALL in names or route.member in names or (names and route.member == _ALL):
                yield route.word
            elif names and route.member is None:
                if file not in self._attributes:
                    self._attributes[file] = set(_ATTRIBUTE.findall(file.normal_text))
                yield from (f".{name}" for name in names & self._attributes[file])

    def _routes_into(self, importer: str, file: File) -> list[_Route]:
        if (importer, file) not in self._routes:
            self._routes[importer, file] = list(self._find_routes(importer, file))
        return self._routes[importer, file]

    def _find_routes(self, importer: str, file: File) -> Iterator[_Route]:
        is_package = file.path.endswith("__init__.py")
        for level, name, members, aliases in (*file.imports, *_fixtures(importer, file)):
            source = absolute_name(name, level, importer, is_package)
            is_parent = self._search.may_be_package(source)
            if is_parent or is_api(source) or self._search.path_of(source):
                yield from (_Route(source, member, aliases) for member in members or [None])
            if is_parent:
                yield from (_Route(f"{source}.{m}".lstrip("."), None, aliases) for m in members)


def _fixtures(module: str, file: File) -> Iterator[Import]:
    """A test's parameters are as good as imported from each ``conftest.py`` above it."""
    if names := tuple(set(re.findall(r"\w+", " ".join(_TEST.findall(file.text))))):
        yield from (Import(up + 1, "conftest", names) for up in range(module.count(".") + 1))
