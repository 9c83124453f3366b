"""The names that files may take from each other, and that therefore have to stay."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from typedburr.analysis.project import parse_code
from typedburr.analysis.reports.files import READ_ERRORS, File, Files
from typedburr_lint.files import absolute
from typedburr_lint.notebooks import code_of

_LIBRARIES = ("burr", "typedburr")


class Borrowed:
    """A file is parsed only if it spells a name that is asked about."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = list(paths)
        self._answers: dict[object, bool] = {}
        self._taken: dict[File, set[str]] = {}

    def __contains__(self, name: object) -> bool:
        if name not in self._answers:
            spelling = (source for source in self._sources if str(name) in source.text)
            self._answers[name] = any(name in self._taken_by(each) for each in spelling)
        return self._answers[name]

    @cached_property
    def _sources(self) -> list[File]:
        files, sources = Files(code_of), []
        for path in self._paths:
            with suppress(*READ_ERRORS):  # porting it says why
                sources.append(files.read(str(absolute(path))))
        return sources

    def _taken_by(self, source: File) -> set[str]:
        if source not in self._taken:
            self._taken[source] = set()
            with suppress(SyntaxError):
                self._taken[source] = _taken(list(ast.walk(parse_code(source.text))))
        return self._taken[source]


def _taken(nodes: list[ast.AST]) -> set[str]:
    """What a module imports from others by name or by a star, or takes as their attribute."""
    names, bound, foreign = set[str](), set[str](), set[str]()
    for node in nodes:
        for each in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
            bound.add(local := each.asname or each.name.partition(".")[0])
            origin = getattr(node, "module", each.name) or ""
            if getattr(node, "level", 0) or origin.partition(".")[0] not in _LIBRARIES:
                foreign.add(local)
                names.add(each.name)
    for node in nodes:
        if isinstance(node, ast.Attribute) and _root(node) in foreign:
            names.add(node.attr)
        elif isinstance(node, ast.Name) and "*" in foreign and node.id not in bound:
            names.add(node.id)
    return names


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute):
        node = node.value
    return getattr(node, "id", "")
