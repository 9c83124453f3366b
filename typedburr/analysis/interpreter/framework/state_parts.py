"""Values that came out of the state, and changes made to them in place."""

import ast
from dataclasses import replace

from typedburr.analysis.facts import UNKNOWN_SHAPE, Shape
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.modelling import Behaviour
from typedburr.analysis.interpreter.core.values import Arguments, Entries, Function, Items
from typedburr.analysis.interpreter.framework import models, typed_values
from typedburr.analysis.interpreter.framework.events import MayWrite, Mutation, Write, access_to
from typedburr.analysis.interpreter.framework.values import StatePart
from typedburr.analysis.interpreter.python import containers

_CONTAINERS = ("list", "deque", "dict", "set")
_RECORDS = ("model", "dataclass")
_IMMUTABLE = ("str", "int", "float", "bool", "bytes", "none", "choice")

# For each method that changes a builtin container: the numbers of positional arguments it takes.
_MUTATORS = {
    **dict.fromkeys(("append", "extend", "remove", "add", "discard"), (1,)),
    **dict.fromkeys(("clear", "reverse", "sort", "popitem"), (0,)),
    **dict.fromkeys(
        ("difference_update", "intersection_update", "symmetric_difference_update"), (1,)
    ),
    **dict.fromkeys(("appendleft", "extendleft"), (1,)),
    "popleft": (0,),
    "rotate": (0, 1),
    "move_to_end": (1, 2),
    "insert": (2,),
    "update": (0, 1),
    "pop": (0, 1, 2),
    "setdefault": (1, 2),
}
_GIVE_A_RESULT = ("pop", "popitem", "popleft", "setdefault")
_TABLE_INDEXERS = ("loc", "iloc", "at", "iat")
_SELECTIONS = (ast.List, ast.Compare)
"""Subscripts that no builtin container takes: they make a new table or array."""
_HARMLESS = ("count", "index", "keys", "model_dump", "model_dump_json")


def value_of(key: str, editable: bool, shape: Shape) -> Value:
    """Only what can be changed in place is worth following."""
    shape = _without_none(shape)
    immutable = all(part.kind in _IMMUTABLE for part in shape.parts or (shape,))
    if shape.kind in _IMMUTABLE or (shape.kind == "union" and immutable):
        return UNKNOWN
    return StatePart(key, editable, shape)


def _without_none(shape: Shape) -> Shape:
    members = [part for part in shape.parts if part.kind != "none"]
    return members[0] if shape.kind == "union" and len(members) == 1 else shape


def _part(value: StatePart, shape: Shape) -> Value:
    by_reference = value.shape.kind == "other"
    return value_of(value.key, value.editable, value.shape if by_reference else shape)


def item(value: StatePart, *, iterating: bool = False) -> Value:
    kind, parts = value.shape.kind, value.shape.parts
    if kind == "set" or (kind == "dict" and iterating):
        return UNKNOWN
    return _part(value, parts[0] if parts and kind != "union" else UNKNOWN_SHAPE)


def _attribute(interp: Interpreter, value: StatePart, name: str, node: ast.AST) -> Value:
    model = value.shape.model() if value.shape.model and value.shape.kind in _RECORDS else None
    if model is not None and name in model.fields:
        return _part(value, model.shape(name))
    # A property may give a new object, and a private attribute is not frozen.
    if model or name.startswith("_") or name in _TABLE_INDEXERS:
        return value.opaque()
    return _part(value, UNKNOWN_SHAPE)


def _own_method(interp: Interpreter, value: StatePart, name: str) -> Function | None:
    """A method that the user has given to the model that ``value`` is."""
    cls = models.class_of(interp, value.shape)
    function = cls and cls.look_up(name)
    if type(function) is Function and function.kind == "function":
        return replace(function, receiver=value)
    return None


def shallow_copy(interp: Interpreter, value: StatePart) -> Value:
    if value.shape.kind == "dict":
        return Entries(rest=item(value))
    if value.shape.kind in ("list", "deque", "tuple", "set", "unknown"):
        return Items("list", rest=item(value))
    interp.escape(value)
    return UNKNOWN


def edit(interp: Interpreter, value: StatePart, node: ast.AST, *, certain: bool = True) -> None:
    """``value`` is changed in place. Unless ``certain``, it may be an object that allows that."""
    if value.editable:
        interp.record(MayWrite(value.key or None))
    if value.shape.kind == "other" or interp.path.is_quiet:
        return
    if not value.editable:
        interp.record(Mutation(access_to(interp, value.key, "changes", node), certain))
    else:
        interp.record(Write(access_to(interp, value.key, "edits", node)))


def _subscript(interp: Interpreter, value: StatePart, index: Value, node: ast.AST) -> Value:
    if isinstance(getattr(node, "slice", None), _SELECTIONS):
        return value.opaque()
    return shallow_copy(interp, value) if index is containers.SLICE else item(value)


def _set_attribute(
    interp: Interpreter, value: StatePart, name: str, new: Value, node: ast.AST
) -> None:
    if name.startswith("_"):
        interp.escape(value)
    else:
        edit(interp, value, node, certain=value.shape.kind in _RECORDS)
    interp.escape(new)


def _annotate(interp: Interpreter, value: StatePart, annotation: ast.expr) -> Value:
    """The annotation may show it to be an object that a State holds by reference."""
    if value.shape.kind != "unknown":
        return value
    return value_of(value.key, value.editable, models.shape_of(interp, interp.frame, annotation))


def _is_instance(interp: Interpreter, value: StatePart, kind: str) -> Value:
    is_news = kind in _CONTAINERS and value.shape.kind == "unknown"
    return replace(value, shape=Shape(kind)) if is_news else value


def _entries(interp: Interpreter, value: StatePart) -> Entries:
    rest = item(value)
    cls = models.class_of(interp, value.shape)
    keys = typed_values.keys_of(interp, cls) if cls is not None and cls.is_typed_dict else None
    return Entries(rest=rest) if keys is None else replace(keys, rest=rest)


def _escape(interp: Interpreter, value: StatePart, intact: bool) -> None:
    if value.editable and not intact:
        interp.record(MayWrite(value.key or None))


def _augment(interp: Interpreter, value: StatePart, operand: Value, node: ast.AugAssign) -> Value:
    """``name += operand`` changes a container, but makes a new value of any other type."""
    kind = value.shape.kind
    if kind == "unknown" and isinstance(node.op, ast.Add):
        in_place = type(operand) is Items and operand.kind == "list"
    elif kind == "unknown":
        in_place = type(operand) is Entries
    else:
        in_place = kind in _CONTAINERS
    if in_place:
        edit(interp, value, node)
    return value if in_place else UNKNOWN


def method(
    interp: Interpreter, value: StatePart, name: str, arguments: Arguments, node: ast.AST
) -> Value:
    if (own := _own_method(interp, value, name)) is not None:
        return interp.call(own, arguments, node)
    kind, dropped = value.shape.kind, node in interp.dropped
    for argument in arguments.values():
        interp.escape(argument)
    if name in _MUTATORS and (
        kind in _CONTAINERS or _looks_builtin(kind, name, arguments, dropped)
    ):
        edit(interp, value, node)
    elif name == "copy" and not arguments.keywords:
        return shallow_copy(interp, value)
    elif name == "get" and kind in ("dict", "unknown"):
        return item(value)
    elif name in ("values", "items") and kind in ("dict", "unknown"):
        pair = Items("tuple", (UNKNOWN, item(value)))
        return Items("list", rest=pair if name == "items" else item(value), depth=2)
    elif name == "model_dump" and kind == "model":
        return typed_values.dumped(interp, models.class_of(interp, value.shape), arguments)
    elif name not in _HARMLESS:
        interp.escape(value)
    return UNKNOWN


def _looks_builtin(kind: str, name: str, arguments: Arguments, dropped: bool) -> bool:
    """Whether a call on a value of unknown type is used just as the builtin method would be."""
    keywords_fit = not arguments.keywords or name in ("update", "sort")
    result_fits = dropped or name in _GIVE_A_RESULT
    arity_fits = len(arguments.positional) in _MUTATORS[name]
    return kind == "unknown" and name != "rotate" and keywords_fit and result_fits and arity_fits


BEHAVIOUR = Behaviour(
    attribute=_attribute,
    set_attribute=_set_attribute,
    item=_subscript,
    set_item=lambda interp, value, index, node: edit(interp, value, node),
    iterate=lambda interp, value: Items("list", rest=item(value, iterating=True)),
    entries=_entries,
    is_instance=_is_instance,
    method=method,
    augment=_augment,
    annotate=_annotate,
    copy=lambda interp, value, deep, node: UNKNOWN if deep else shallow_copy(interp, value),
    escape=_escape,
)
