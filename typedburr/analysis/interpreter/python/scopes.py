"""What a name means: in a function, in a class body, or as an attribute of a module."""

import ast
import builtins
from dataclasses import replace
from functools import partial

from typedburr.analysis.api import API_NAMES
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.joins import contents
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Const,
    Entries,
    External,
    Instance,
    Items,
    Lazy,
    ModuleRef,
    Mutable,
    Place,
)
from typedburr.analysis.interpreter.python import places
from typedburr.analysis.walking import names_in

_BUILTINS = {name: External(f"builtins.{name}") for name in vars(builtins)}


def look_up(interp: Interpreter, name: str) -> Value:
    frame: Frame | None = interp.frame
    while frame is not None:
        if name in frame.names:
            hidden = frame.kind == "module" and interp.path.loops and _is_bound_later(interp, name)
            return UNKNOWN if hidden else variable(interp, frame, name)
        if frame.kind == "module" and name in frame.module.globals.rebound:
            return variable(interp, frame, name)  # only a function sets it
        if frame.stars and (value := from_star(interp, frame, name)) is not None:
            return value
        frame = frame.enclosing()
    return _BUILTINS.get(name, UNKNOWN)


def _is_bound_later(interp: Interpreter, name: str) -> bool:
    """Whether ``name`` is a local variable, which a loop uses before the line that binds it."""
    if not interp.stack.functions:
        return False
    function = interp.stack.functions[-1].node

    def bound() -> set[str]:
        return {each.id for each in names_in(function) if type(each.ctx) is ast.Store}

    return name in interp.project.once((function, "locals"), bound)


def variable(interp: Interpreter, frame: Frame, name: str) -> Value:
    """A variable of ``frame`` as ``interp`` sees it, which may be long after that frame ended."""
    value: Value = frame.memory.store.get((frame, name), UNKNOWN)
    if frame.kind == "module" and name in frame.module.globals.rebound:
        return interp.filled(Place(frame.module, name))
    if type(value) is Instance and _may_have_changed(frame, name, value):
        interp.path.touched.add(value)
    if frame.memory is not interp.path:
        value = _from_outside(frame, contents(value, frame.memory.store))
    if type(value) is Const:
        shared = frame.kind in ("module", "class") or frame.memory is not interp.path
        return replace(value, settable=True) if shared else value
    if frame.kind == "module" and (type(value) is Lazy or isinstance(value, Mutable)):
        if frame.module.globals.changed_in_function(name):
            places.note_contents(interp, value := interp.force(value))
            return value.after_unknown_code()
    return value


def _may_have_changed(frame: Frame, name: str, instance: Instance) -> bool:
    if instance in frame.memory.touched:
        return True
    may_be_settings = instance.cls.is_dataclass  # which any module may load at start-up
    return frame.kind == "module" and (
        may_be_settings or frame.module.globals.changed_in_function(name)
    )


def _from_outside(frame: Frame, value: Value) -> Value:
    """What holds for a variable of another interpreter at any time."""
    # An empty container is there to be filled, unless it is a class's `reads = []`.
    empty_list = type(value) is Items and value == Items(value.kind)
    registry = value == Entries() or (empty_list and frame.kind != "class")
    return value.after_unknown_code() if registry else value.from_outside()


def from_star(interp: Interpreter, frame: Frame, name: str) -> Value | None:
    for module in reversed(frame.stars):
        if type(module) is External and module.in_api and name in API_NAMES:
            return External(f"api.{name}", in_api=True)
        if type(module) is ModuleRef and not name.startswith("_"):
            find = partial(module_attribute, interp, module, name)
            value: Value | None = frame.module.project.once((module.name, name), find)
            if value is not None:
                return value
    return None


def module_attribute(interp: Interpreter, reference: ModuleRef, name: str) -> Value | None:
    """A global of one of the user's modules, or a module inside it; ``None`` if it has none."""
    project, importer = interp.project, reference.importer
    module = project.module(reference.name, importer)
    if module is not None:
        frame = interp.top_level(module).root
        is_global = name in frame.names or name in module.globals.rebound
        value = variable(interp, frame, name) if is_global else None
        if value is None and frame.stars:
            value = from_star(interp, frame, name)
        # `from . import x` in a package refers to the submodule, not to itself.
        if value is not None and not (type(value) is Lazy and value.base == reference):
            return value
    inner = f"{reference.name}.{name}".lstrip(".")
    if module is None or project.source(inner, importer):
        return ModuleRef(inner, importer)
    return None
