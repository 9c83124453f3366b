"""The modules that an analysis can see, each parsed and run at most once."""

import ast
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

from typedburr.analysis.facts import Source
from typedburr.analysis.global_names import GlobalNames
from typedburr.analysis.new_syntax import explained

Resolver = Callable[[str], Source | None]
"""Gives the source of one of the user's own modules, and ``None`` for any other name."""

PROGRAM = "<program>"
"""Starts the name of a made-up module, whose text answers a question about the asker's importers.

It is asked for like any other module, so a cached report is out of date when the answer changes.
"""

INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})


def is_own(path: str, module: str, importer: str) -> bool:
    """Whether the analysis of ``importer`` follows code into ``module``, found at ``path``.

    Installed libraries are left alone: a pre-commit hook could not see them, and every host
    has to give the same findings.
    """
    if not path.endswith(".py"):
        return False
    return not _is_installed(path) or module.partition(".")[0] == importer.partition(".")[0]


def installed_package(module: str, path: str) -> str:
    """The importer for ``is_own``: an installed package that is checked is followed into itself."""
    return module.partition(".")[0] if _is_installed(path) else ""


def _is_installed(path: str) -> bool:
    return not INSTALL_FOLDERS.isdisjoint(path.replace("\\", "/").split("/"))


def absolute_name(name: str | None, level: int, importer: str, is_package: bool) -> str:
    """The module that ``from <level dots><name> import`` means in ``importer``."""
    if not level:
        return name or ""
    parts = importer.split(".")
    base = parts[: max(0, len(parts) - level + is_package)]
    return ".".join([*base, name] if name else base)


def parse(source: Source) -> ast.Module:
    return parse_code(source.text, source.path)


def parse_code(code: str | bytes, path: str = "<unknown>") -> ast.Module:
    """Raises ``SyntaxError``, also for code that is nested too deeply for Python."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python itself will warn of a bad escape
        try:
            return ast.parse(code, path)
        except SyntaxError as error:
            raise explained(error) from None
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error) or "too deeply nested") from None


def column_in(line: str, offset: int) -> int:
    """A column of ``ast``'s, which counts bytes, in characters from 0."""
    return len(line.encode()[:offset].decode(errors="ignore"))


class Module:
    def __init__(self, project: "Project", source: Source, tree: ast.Module) -> None:
        self.project = project
        self.source = source
        self.tree = tree
        self.globals = GlobalNames(source.text, tree)
        self.uses: set[str] = set()
        """The other modules that were asked for on its behalf."""
        self.borrows = False
        """Whether it gets values from a module that it does not import, such as a conftest."""

    @cached_property
    def lines(self) -> list[str]:
        return self.source.text.split("\n")

    def absolute(self, name: str | None, level: int) -> str:
        """The module that ``from <level dots><name> import`` means here."""
        return absolute_name(name, level, self.source.module, self.source.is_package)


class Project:
    def __init__(self, resolver: Resolver, parser: Callable[[Source], ast.Module] = parse) -> None:
        self._resolver, self._parser = resolver, parser
        self._sources: dict[str, Source | None] = {}
        self._modules: dict[tuple[str, str, str], Module] = {}
        self._loaded: dict[str, Module | None] = {}
        """By name, those that the analysis has looked into."""
        self.unparsable: set[str] = set()
        """Those of them that have a syntax error."""
        self._memo: dict[object, Any] = {}

    def add(self, source: Source) -> Module:
        """The module for ``source``, which may be one that the resolver does not have.

        Raises ``SyntaxError``.
        """
        key = source.module, source.path, source.text
        if key not in self._modules:
            self._modules[key] = Module(self, source, self._parser(source))
        return self._modules[key]

    def source(self, name: str, asker: Module) -> Source | None:
        """Tells whether a module exists. A report does not rest on the text that this gives."""
        asker.uses.add(name)
        if name not in self._sources:
            self._sources[name] = self._resolver(name) if name else None
        return self._sources[name]

    def updated_keys(self, asker: Module) -> list[str]:
        """Those that other modules of the same program give to ``update_state``."""
        return self._ask_of_program("", asker)

    def setters(self, attribute: str, asker: Module) -> list[Module]:
        """The other modules of the same program that may set an attribute of this name."""
        names = self._ask_of_program(attribute, asker)
        asker.borrows |= bool(names)
        return list(filter(None, (self.module(name, asker) for name in names)))

    def _ask_of_program(self, attribute: str, asker: Module) -> list[str]:
        self._loaded[name := f"{PROGRAM}{attribute} {asker.source.path}"] = None
        return source.text.split() if (source := self.source(name, asker)) else []

    def module(self, name: str, asker: Module) -> Module | None:
        source = self.source(name, asker)
        if name not in self._loaded:
            try:
                self._loaded[name] = self.add(source) if source else None
            except SyntaxError:
                self._loaded[name] = None
                self.unparsable.add(name)
        return self._loaded[name]

    def consulted(self, module: Module) -> dict[str, bool]:
        """Each name that the findings in ``module`` may depend on, and whether on its text."""
        found: dict[str, bool] = {}
        pending = [module]
        while pending:
            for name in pending.pop().uses - found.keys():
                found[name] = name in self._loaded
                if (other := self._loaded.get(name)) is not None:
                    pending.append(other)
        return found

    def once(self, key: object, compute: Callable[[], Any], circular: Any = None) -> Any:
        """``compute()``, remembered under ``key``. If it needs itself, it gets ``circular``."""
        if key not in self._memo:
            self._memo[key] = circular
            try:
                self._memo[key] = compute()
            except RecursionError:
                del self._memo[key]  # it may well succeed from a shallower call
                raise
        return self._memo[key]
