"""Scopes, and what a name means in one."""

import ast
import builtins
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.joins import opened
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Builder,
    Const,
    Entries,
    External,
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

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.classes import Class
    from typedburr.analysis.interpreter.run import Run

Store = dict[Any, Any]
"""Variables by ``(frame, name)``, changed objects by their identity, and ``ALWAYS_READ``."""

ALWAYS_READ = "always read"
"""Holds the keys that the path has certainly read."""

_BUILTINS = {name: External(f"builtins.{name}") for name in vars(builtins)}


class Frame:
    """One activation of a module, a class body, a function or a comprehension."""

    __slots__ = (
        "captured",
        "exits",
        "kind",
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
        self.owner: Class | None = None
        """The class whose body this is."""
        self.receiver: Value | None = None
        self.outcomes: list[Value] = []
        self.yields: list[Value] | None = None
        self.exits: list[Store] = []

    def site(self, node: ast.AST) -> Site:
        return Site(self.module.source, node)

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
            return variable(run, frame, name)
        if frame.stars and (value := from_star(run, frame, name)) is not None:
            return value
        frame = frame.enclosing()
    return _BUILTINS.get(name, UNKNOWN)


def variable(run: "Run", frame: Frame, name: str) -> Value:
    """A variable of ``frame`` as ``run`` sees it, which may be long after that frame ended."""
    value = frame.run.store.get((frame, name), UNKNOWN)
    if frame.kind == "module" and name in frame.module.globals.rebound:
        return UNKNOWN
    if frame.run is not run:
        value = _from_outside(frame.run.current(value))
    if type(value) is Const:
        shared = frame.kind in ("module", "class") or frame.run is not run
        return replace(value, settable=True) if shared else value
    if frame.kind == "module" and (type(value) is Lazy or isinstance(value, Mutable)):
        if frame.module.globals.changed_in_function(name):
            return opened(run.force(value))
    return value


def _from_outside(value: Value) -> Value:
    """What holds for a variable of another run at any time."""
    if isinstance(value, (StateValue, ModelValue, Held)):
        return UNKNOWN
    registry = value == Entries() or (type(value) is Items and value == Items(value.kind))
    return opened(value) if registry or type(value) is Builder else value


def from_star(run: "Run", frame: Frame, name: str) -> Value | None:
    from typedburr.analysis.interpreter.imports import API_NAMES, module_attribute

    for module in reversed(frame.stars):
        if type(module) is External and module.in_api and name in API_NAMES:
            return External(f"api.{name}", in_api=True)
        if type(module) is ModuleRef and not name.startswith("_"):
            value = frame.module.project.once(
                (module.name, name), lambda m=module: module_attribute(run, m, name)
            )
            if value is not None:
                return value  # type: ignore[no-any-return]
    return None
