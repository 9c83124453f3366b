"""Scopes, and what a name means in one."""

import ast
import builtins
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from typedburr.analysis.api import API_NAMES
from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.joins import opened
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Builder,
    Const,
    Entries,
    External,
    FreeInput,
    Held,
    Items,
    Lazy,
    ModelValue,
    ModuleRef,
    Mutable,
    StateValue,
    Value,
)
from typedburr.analysis.project import Module
from typedburr.analysis.walking import names_in

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.classes import Class
    from typedburr.analysis.interpreter.run import Run

Store = dict[Any, Any]
"""Variables by ``(frame, name)``, changed objects by their identity, and the two sets below."""

ALWAYS_READ = "always read"
"""Holds the keys that the path has certainly read."""

DOUBTED = "doubted"
"""Holds the tests that the path took a doubted branch of, each with its outcome."""

LAST_YIELD = "<last yield>"
"""A variable that no code can name."""

_BUILTINS = {name: External(f"builtins.{name}") for name in vars(builtins)}


class Frame:
    """One activation of a module, a class body, a function or a comprehension."""

    __slots__ = (
        "callbacks",
        "captured",
        "exits",
        "kind",
        "last_yield",
        "module",
        "names",
        "outcomes",
        "outer_names",
        "owner",
        "parent",
        "receiver",
        "run",
        "stars",
        "yields",
    )

    def __init__(self, run: "Run", module: Module, kind: str, parent: "Frame | None") -> None:
        self.run = run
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

    def site(self, node: ast.AST) -> Site:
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


def look_up(run: "Run", name: str) -> Value:
    frame: Frame | None = run.frame
    while frame is not None:
        if name in frame.names:
            hidden = frame.kind == "module" and run.loops and _is_bound_later(run, name)
            return UNKNOWN if hidden else variable(run, frame, name)
        if frame.stars and (value := from_star(run, frame, name)) is not None:
            return value
        frame = frame.enclosing()
    return _BUILTINS.get(name, UNKNOWN)


def _is_bound_later(run: "Run", name: str) -> bool:
    """Whether ``name`` is a local variable, which a loop uses before the line that binds it."""
    if not run.stack:
        return False
    function = run.stack[-1].node

    def bound() -> set[str]:
        return {each.id for each in names_in(function) if type(each.ctx) is ast.Store}

    return name in run.project.once((function, "locals"), bound)


def variable(run: "Run", frame: Frame, name: str) -> Value:
    """A variable of ``frame`` as ``run`` sees it, which may be long after that frame ended."""
    value: Value = frame.run.store.get((frame, name), UNKNOWN)
    if frame.kind == "module" and name in frame.module.globals.rebound:
        return UNKNOWN
    if frame.run is not run:
        value = _from_outside(frame, frame.run.current(value))
    if type(value) is Const:
        shared = frame.kind in ("module", "class") or frame.run is not run
        return replace(value, settable=True) if shared else value
    if frame.kind == "module" and (type(value) is Lazy or isinstance(value, Mutable)):
        if frame.module.globals.changed_in_function(name):
            return opened(run.force(value))
    return value


def _from_outside(frame: Frame, value: Value) -> Value:
    """What holds for a variable of another run at any time."""
    if isinstance(value, (StateValue, ModelValue, Held, FreeInput)):
        return UNKNOWN
    # An empty container is there to be filled, unless it is a class's `reads = []`.
    empty_list = type(value) is Items and value == Items(value.kind)
    registry = value == Entries() or (empty_list and frame.kind != "class")
    return opened(value) if registry or type(value) is Builder else value


def from_star(run: "Run", frame: Frame, name: str) -> Value | None:
    from typedburr.analysis.interpreter.imports import module_attribute

    for module in reversed(frame.stars):
        if type(module) is External and module.in_api and name in API_NAMES:
            return External(f"api.{name}", in_api=True)
        if type(module) is ModuleRef and not name.startswith("_"):
            find = partial(module_attribute, run, module, name)
            value: Value | None = frame.module.project.once((module.name, name), find)
            if value is not None:
                return value
    return None
