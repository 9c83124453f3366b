"""Which applications a value may be, once it has been through globals, attributes and dicts."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from typedburr.analysis.extraction.effects import follow
from typedburr.analysis.extraction.visiting import all_interpreters
from typedburr.analysis.interpreter.assembly import top_level
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import NO_PLACE, Interpreter
from typedburr.analysis.interpreter.core.recorder import PlaceFilled
from typedburr.analysis.interpreter.core.values import (
    ANY_ARGUMENTS,
    CALL,
    ENTER,
    Applied,
    Declared,
    Entries,
    FreeInput,
    Function,
    Instance,
    Items,
    OneOf,
    Place,
    Reached,
    is_none,
    parts_of,
)
from typedburr.analysis.interpreter.framework import annotations
from typedburr.analysis.interpreter.framework.values import BuiltGraph
from typedburr.analysis.project import Module
from typedburr.analysis.walking import last_name

_WRAPPERS = ("typing.Annotated", "typing.Optional", "typing.Union")
_FIELD_MAKERS = ("field", "Field", "PrivateAttr")


def applications_in(interp: Interpreter, value: Value, home: Module) -> list[BuiltGraph]:
    """Empty if it may be one that is not known. ``home`` is the module that is checked."""
    options = _options(interp, value, home)
    found = [each.original for each in options if type(each) is BuiltGraph]
    if len(found) < len(options):
        return []
    return sorted(dict.fromkeys(found), key=lambda each: (each.site.source.module, each.site.line))


def _options(interp: Interpreter, value: Value, home: Module) -> list[Value]:
    """All that ``value`` may be, other than ``None``."""
    found: list[Value] = []
    pending, seen = [first := interp.force(value)], set[object]()
    while pending:
        value = interp.force(pending.pop())
        if type(value) is OneOf:
            pending += value.values - seen
            for place in value.places - seen:
                pending += _values_in(interp, place, home)
            seen |= value.places | value.values
        elif type(value) is Reached:
            found += interp.project.once(
                (value, home), partial(_ends, interp, value, home), [UNKNOWN]
            )
        elif isinstance(value, Declared):
            found.append(_instance(interp, value))
        elif not is_none(value):
            found.append(value)
    if isinstance(first, (OneOf, Reached)) and first.declared and (not found or UNKNOWN in found):
        return [_instance(interp, first.declared)]
    return found


def _ends(interp: Interpreter, value: Reached, home: Module) -> list[Value]:
    interp = interp.apart(interp.root)
    options = _options(interp, value.start, home)
    for step in value.steps:
        ends = (_after(interp, each, step) for each in dict.fromkeys(options))
        options = [option for each in ends for option in _options(interp, each, home)]
    return options


def _after(interp: Interpreter, value: Value, step: str) -> Value:
    if step == CALL:
        return interp.call(value, ANY_ARGUMENTS, NO_PLACE, follow=True)
    if step != ENTER:
        return interp.attribute(value, step, NO_PLACE)
    if type(value) is Instance:
        method = "__enter__" if value.cls.look_up("__enter__") else "__aenter__"
        return _after(interp, _after(interp, value, method), CALL)
    # Under @contextmanager, a generator gives what it yields.
    return interp.join.all(value.perhaps) if type(value) is Items else UNKNOWN


def _instance(interp: Interpreter, value: Declared) -> Value:
    """Any instance of the user's class that its annotation names."""
    kind = annotations.evaluate(interp, value.frame, value.annotation)
    while type(kind) is Applied and annotations.library_name(kind) in _WRAPPERS:
        is_annotated = annotations.library_name(kind) == "typing.Annotated"
        parts = [
            each for each in kind.arguments[: 1 if is_annotated else None] if not is_none(each)
        ]
        kind = annotations.resolve(interp, value.frame, parts[0]) if len(parts) == 1 else UNKNOWN
    cls = annotations.origin(kind)
    return Instance(cls) if isinstance(cls, Class) and not cls.is_abstract else UNKNOWN


def is_parameter(value: Value) -> bool:
    """Whether it is only what a function that is checked by itself assumes of an argument."""
    return type(value) is FreeInput or (
        type(value) is BuiltGraph and type(value.site.node) is ast.arg
    )


def _values_in(interp: Interpreter, place: Place, home: Module) -> Iterator[Value]:
    owner = place.owner
    if isinstance(owner, Class):
        yield from _in_class(owner, str(place.name))
    elif isinstance(owner, Module) and place.name in (root := top_level(owner).root).names:
        yield root.memory.store.get((root, place.name), UNKNOWN)
    elif isinstance(owner, Place):  # what the dict in that place starts with
        for start in map(interp.force, _values_in(interp, owner, home)):
            yield from parts_of(start) if type(start) is Entries else [start]
    fills = _fills_of(place, dict.fromkeys([home, *_modules_of(place)]))
    is_unset = all(is_none(each.value) for each in fills)
    if is_unset and (fills or isinstance(owner, (str, Module))):  # start-up code may set it
        fills += _fills_of(place, home.project.setters(str(place.name), home))
    if isinstance(owner, Class) and not fills:  # its constructor may be given anything of that type
        fields = ((each, each.annotations.get(str(place.name))) for each in owner.own_ancestors)
        yield from (Declared(each.frame, node.annotation) for each, node in fields if node)
    # A parameter stands for its arguments, where calls that give them have been followed.
    supplied = {each.statement for each in fills if not is_parameter(each.value)}
    yield from (e.value for e in fills if not (is_parameter(e.value) and e.statement in supplied))


def _in_class(cls: Class, name: str) -> Iterator[Value]:
    """The attribute's default, and what inherited methods make of it with the class's overrides."""
    for each in cls.own_ancestors:
        maker = getattr(getattr(each.annotations.get(name), "value", None), "func", None)
        if (shared := each.own(name)) is not None and last_name(maker) not in _FIELD_MAKERS:
            yield shared
        for method in map(each.own, each.setters.get(name, ()) if each is not cls else ()):
            if type(method) is Function:
                interp = follow(replace(method, receiver=Instance(cls)), {})[0]
                fills = interp.recorder.of_type(PlaceFilled)
                yield from (
                    e.value for e in fills if e.place.name == name and not is_parameter(e.value)
                )


def _modules_of(place: Place) -> list[Module]:
    owner = place.owner
    if isinstance(owner, Class):
        return [each.frame.module for each in owner.own_ancestors]
    if isinstance(owner, Place):
        return _modules_of(owner)
    return [owner] if isinstance(owner, Module) else []


def _fills_of(place: Place, modules: Iterable[Module]) -> list[PlaceFilled]:
    return [each for one in modules for each in _fills(one) if _may_be_same(each.place, place)]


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
