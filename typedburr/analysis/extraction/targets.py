"""Which applications a value may be, once it has been through globals, attributes and dicts."""

import ast
from collections.abc import Iterator

from typedburr.analysis.extraction.visiting import all_interpreters
from typedburr.analysis.interpreter.assembly import top_level
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import PlaceFilled
from typedburr.analysis.interpreter.core.values import (
    Entries,
    FreeInput,
    OneOf,
    Place,
    is_none,
    parts_of,
)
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
                pending += _values_in(interp, place, home)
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


def _values_in(interp: Interpreter, place: Place, home: Module) -> Iterator[Value]:
    owner = place.owner
    if isinstance(owner, Class) and (shared := owner.look_up(str(place.name))) is not None:
        yield shared
    elif isinstance(owner, Module) and place.name in (root := top_level(owner).root).names:
        yield root.memory.store.get((root, place.name), UNKNOWN)
    elif isinstance(owner, Place):  # what the dict in that place starts with
        for start in map(interp.force, _values_in(interp, owner, home)):
            yield from parts_of(start) if type(start) is Entries else [start]
    modules = dict.fromkeys([home, *_modules_of(place)])
    fills = [
        each for module in modules for each in _fills(module) if _may_be_same(each.place, place)
    ]
    # A parameter stands for its arguments, where calls that give them have been followed.
    supplied = {each.statement for each in fills if not is_parameter(each.value)}
    yield from (e.value for e in fills if not (is_parameter(e.value) and e.statement in supplied))


def _modules_of(place: Place) -> list[Module]:
    owner = place.owner
    if isinstance(owner, Class):
        return [each.frame.module for each in owner.own_ancestors]
    if isinstance(owner, Place):
        return _modules_of(owner)
    return [owner] if isinstance(owner, Module) else []


def _fills(module: Module) -> list[PlaceFilled]:
    def collect() -> list[PlaceFilled]:
        interpreters = (interp for interp, _ in all_interpreters(module))
        return [each for interp in interpreters for each in interp.recorder.of_type(PlaceFilled)]

    found: list[PlaceFilled] = module.project.once((module, "fills"), collect, [])
    return found


def _may_be_same(filled: Place, read: Place) -> bool:
    if filled.name != read.name and None not in (filled.name, read.name):
        return False
    a, b = filled.owner, read.owner
    if isinstance(a, Class) and isinstance(b, Class):
        return a in b.ancestors or b in a.ancestors
    if isinstance(a, Place) and isinstance(b, Place):
        return _may_be_same(a, b)
    return a == b or (a is None and isinstance(b, (Class, Module, str)))
