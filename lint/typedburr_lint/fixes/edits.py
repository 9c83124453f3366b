"""What a fix does to a file, as plain data."""

from typing import NamedTuple

from typedburr.analysis.project import Module
from typedburr_lint.diagnostics import Position


class AddKey(NamedTuple):
    at: Position
    """The start of a list, tuple or set."""
    key: str
    quote: str


class RemoveItem(NamedTuple):
    at: Position
    """The start of a list, tuple or set."""
    number: int


class Rename(NamedTuple):
    at: Position
    """The start of an identifier, or of a string that has ``old`` in it."""
    old: str
    new: str


class Rebind(NamedTuple):
    at: Position
    """The start of a statement that is only an expression."""
    name: str


class Unsuppress(NamedTuple):
    line: int
    rules: tuple[str, ...]
    """Those that the comment keeps. With none, it goes."""


Edit = AddKey | RemoveItem | Rename | Rebind | Unsuppress


class Fix(NamedTuple):
    title: str
    module: Module
    """The one that is edited, which need not be the one with the finding."""
    edits: tuple[Edit, ...]
    safe: bool
