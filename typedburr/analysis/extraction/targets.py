"""Which applications a value may be, once it has been through globals, attributes and dicts."""

import ast
from collections.abc import Iterator

from typedburr.analysis.extraction.visiting import all_interpreters
from typedburr.analysis.interpreter.assembly import top_level
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import PlaceFilled
from typedburr.analysis.interpreter.core.values import FreeInput, OneOf, Place, is_none
from typedburr.analysis.interpreter.framework.values import BuiltGraph
from typedburr.analysis.project import Module


def applications_in(interp: Interpreter, value: Value, home: Module) -> list[BuiltGraph]:
    """Empty if it may be one that is not known. ``home`` is the module that is checked."""
    found: list[BuiltGraph] = []
    pending, seen = [value], set[object]()
    while pending:
        value = interp.force(pending.pop())
        if type(value) is OneOf:
            pending += value.values - seen
            for place in value.places - seen:
                pending += _values_in(place, home)
            seen |= value.places | value.values
        elif type(value) is BuiltGraph:
            found.append(value.original)
        elif not is_none(value):
            return []
    return sorted(dict.fromkeys(found), key=lambda each: (each.site.source.module, each.site.line))


def is_parameter(value: Value) -> bool:
    """Whether it is only what a function that is checked by itself assumes of an argument."""
    return type(value) is FreeInput or (
        type(value) is BuiltGraph and type(value.site.node) is ast.arg
    )


def _values_in(place: Place, home: Module) -> Iterator[Value]:
    owner, modules = place.owner, [home]
    if isinstance(owner, Class):
        modules += [each.frame.module for each in owner.own_ancestors]
        if (shared := owner.look_up(str(place.name))) is not None:
            yield shared
    elif isinstance(owner, Module):
        modules.append(owner)
        root = top_level(owner).root
        if place.name in root.names:
            yield root.memory.store.get((root, place.name), UNKNOWN)
    for module in dict.fromkeys(modules):
        yield from (each.value for each in _fills(module) if _may_be_same(each.place, place))


def _fills(module: Module) -> list[PlaceFilled]:
    def collect() -> list[PlaceFilled]:
        return [
            each
            for interp, _ in all_interpreters(module)
            for each in interp.recorder.of_type(PlaceFilled)
            # What __init__ is given is noted where the object is made.
            if getattr(interp.stack.checked, "name", "") != "__init__"
            or not is_parameter(each.value)
        ]

    found: list[PlaceFilled] = module.project.once((module, "fills"), collect, [])
    return found


def _may_be_same(filled: Place, read: Place) -> bool:
    if filled.name != read.name and None not in (filled.name, read.name):
        return False
    a, b = filled.owner, read.owner
    if isinstance(a, Class) and isinstance(b, Class):
        return a in b.ancestors or b in a.ancestors
    return a == b or (a is None and isinstance(b, (Class, Module, str)))
