"""Scopes, and the memory that holds their variables."""

import ast
from typing import TYPE_CHECKING, Any

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.project import Module

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.core.classes import Class

Store = dict[Any, Any]
"""Variables by ``(frame, name)``, and changed objects by their identity."""

LAST_YIELD = "<last yield>"
"""A variable that no code can name."""


class Memory:
    """The variables and objects of one interpreter. Others read it long after that has ended."""

    __slots__ = ("assigned", "created", "first_uses", "store", "touched")

    def __init__(self, store: Store) -> None:
        self.store = store
        self.touched: set[Value] = set()
        """Objects, and results that may be one, that are perhaps no longer as they were made."""
        self.created: set[Value] = set()
        """Tracked objects, and results that may be one, that are new here."""
        self.first_uses: dict[Value, object] = {}
        """Where each of those was first used, which a later pass of a loop comes to again."""
        self.assigned: set[str] = set()
        """The names of the attributes that were set on the user's objects and classes."""

    def is_fresh(self, value: Value) -> bool:
        """Whether ``value`` was made here, and nothing has used it since."""
        return value in self.created and value not in self.touched


class Frame:
    """One activation of a module, a class body, a function or a comprehension."""

    __slots__ = (
        "callbacks",
        "captured",
        "exits",
        "kind",
        "last_yield",
        "memory",
        "module",
        "names",
        "outcomes",
        "outer_names",
        "owner",
        "parent",
        "receiver",
        "stars",
        "yields",
    )

    def __init__(self, memory: Memory, module: Module, kind: str, parent: "Frame | None") -> None:
        self.memory = memory
        self.module = module
        self.kind = kind
        self.parent = parent
        self.names: set[str] = set()
        self.outer_names: set[str] = set()
        """Names declared ``global`` or ``nonlocal``."""
        self.stars: list[Value] = []
        """The modules of ``from ... import *``."""
        self.captured = False
        """Whether a function or a class was defined here, and so may use its variables later."""
        self.callbacks: list[Value] = []
        """Functions defined here that a decorator may call at any time."""
        self.owner: Class | None = None
        """The class whose body this is."""
        self.receiver: Value | None = None
        self.outcomes: list[Value] = []
        """What each path returns."""
        self.yields: dict[object, list[Value]] = {}
        """What each ``yield`` gave."""
        self.last_yield: Value = UNKNOWN
        """As constants, the ``yield`` expressions that may be the last to run."""
        self.exits: list[Store] = []
        """The stores at its ``return`` statements."""

    def site(self, node: ast.AST | None) -> Site:
        return Site(self.module.source, node)

    def outside_comprehensions(self) -> "Frame":
        frame = self
        while frame.kind == "comprehension" and frame.parent is not None:
            frame = frame.parent
        return frame

    def enclosing(self) -> "Frame | None":
        """The next scope to look in. A class body is none for the functions in it."""
        frame = self.parent
        while frame is not None and frame.kind == "class":
            frame = frame.parent
        return frame
