"""Places in the source, and the names and literals that are written there."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True, eq=False)
class Source:
    """One module's text, with ``\\n`` for line ends."""

    module: str
    path: str
    text: str

    @property
    def is_package(self) -> bool:
        return self.path.endswith("__init__.py")


class Site(NamedTuple):
    source: Source
    node: Any
    """Any ``ast`` node that has a position."""
    origin: "Site | None" = None
    """For the use of a constant that is written somewhere else, where that is."""

    @property
    def line(self) -> int:
        line: int = self.node.lineno
        return line

    @property
    def last_line(self) -> int:
        """Of a definition, only the first line counts."""
        if isinstance(self.node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            return self.line
        last: int = self.node.end_lineno
        return last

    def within(self, outer: "Site") -> "Site":
        """This site if it is on the lines of ``outer``, or else that: a constant's use."""
        if self.node is outer.node:
            return self
        inside = self.source is outer.source and outer.line <= self.line <= outer.last_line
        return self if inside else self.used_at(outer)

    def used_at(self, use: "Site") -> "Site":
        """``use``, with this as the place where its constant is written."""
        return self if self.node is use.node else Site(use.source, use.node, self.origin or self)

    def __str__(self) -> str:
        """By the module's name, which is the same for every host."""
        suffix = "/__init__.py" if self.source.is_package else ".py"
        return f"{self.source.module.replace('.', '/')}{suffix}:{self.line}"


class Name(NamedTuple):
    """A key or a name, and where it is written. Those of live objects have no site."""

    text: str
    site: Site | None = None


def names(texts: Iterable[str]) -> tuple[Name, ...]:
    return tuple([Name(text) for text in texts])


class Gap(NamedTuple):
    """Where the analysis lost a trail, and why."""

    site: Site
    reason: str


class Literal(NamedTuple):
    value: object
    """In a list or a dict, ``...`` stands for an item that is no literal."""
    site: Site
    enum: str | None = None
    """The qualified name of the enum, if this is one of its members."""
