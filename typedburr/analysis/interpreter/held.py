"""Values that came out of the state, and changes made to them in place."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.facts import UNKNOWN_SHAPE, Shape
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Arguments,
    Entries,
    Function,
    Held,
    Items,
    Value,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_CONTAINERS = ("list", "dict", "set")
_IMMUTABLE = ("str", "int", "float", "bool", "bytes", "none", "choice")

# For each method that changes a builtin container: the numbers of positional arguments it takes.
_MUTATORS = {
    **dict.fromkeys(("append", "extend", "remove", "add", "discard"), (1,)),
    **dict.fromkeys(("clear", "reverse", "sort", "popitem"), (0,)),
    **dict.fromkeys(
        ("difference_update", "intersection_update", "symmetric_difference_update"), (1,)
    ),
    "insert": (2,),
    "update": (0, 1),
    "pop": (0, 1, 2),
    "setdefault": (1, 2),
}
_GIVE_A_RESULT = ("pop", "popitem", "setdefault")
_TABLE_INDEXERS = ("loc", "iloc", "at", "iat")
_HARMLESS = ("count", "index", "keys", "model_dump", "model_dump_json")


def value_of(key: str, editable: bool, shape: Shape) -> Value:
    """Only what can be changed in place is worth following."""
    shape = _without_none(shape)
    immutable = all(part.kind in _IMMUTABLE for part in shape.parts or (shape,))
    if shape.kind in _IMMUTABLE or (shape.kind == "union" and immutable):
        return UNKNOWN
    return Held(key, editable, shape)


def opaque(value: Held) -> Held:
    """``value`` as an object that may allow being changed, so that no change is reported."""
    return replace(value, shape=Shape("other"))


def _without_none(shape: Shape) -> Shape:
    members = [part for part in shape.parts if part.kind != "none"]
    return members[0] if shape.kind == "union" and len(members) == 1 else shape


def _part(value: Held, shape: Shape) -> Value:
    by_reference = value.shape.kind == "other"
    return value_of(value.key, value.editable, value.shape if by_reference else shape)


def item(value: Held, *, iterating: bool = False) -> Value:
    kind, parts = value.shape.kind, value.shape.parts
    if kind == "set" or (kind == "dict" and iterating):
        return UNKNOWN
    return _part(value, parts[0] if parts and kind != "union" else UNKNOWN_SHAPE)


def attribute(value: Held, name: str) -> Value:
    model = value.shape.model and value.shape.model()
    if model is not None and name in model.fields:
        return _part(value, model.shape(name))
    # A property may give a new object, and a private attribute is not frozen.
    if model or name.startswith("_") or name in _TABLE_INDEXERS:
        return opaque(value)
    return _part(value, UNKNOWN_SHAPE)


def own_method(run: "Run", value: Held, name: str) -> Function | None:
    """A method that the user has given to the model that ``value`` is."""
    model = value.shape.model and value.shape.model()
    cls = model and run.project.once((model, "class"), lambda: None)
    function = cls and cls.look_up(name)
    if type(function) is Function and function.kind == "function":
        return replace(function, receiver=value)
    return None


def shallow_copy(run: "Run", value: Held) -> Value:
    if value.shape.kind == "dict":
        return Entries(rest=item(value))
    if value.shape.kind in ("list", "tuple", "set", "unknown"):
        return Items("list", rest=item(value))
    run.escape(value)
    return UNKNOWN


def edit(run: "Run", value: Held, node: ast.AST, *, certain: bool = True) -> None:
    """``value`` is changed in place. Unless ``certain``, it may be an object that allows that."""
    if value.editable:
        run.record("may write", value.key)
    if value.shape.kind == "other" or run.is_quiet:
        return
    if not value.editable:
        run.record("mutation" if certain else "edit", run.access(value.key, "changes", node))
    else:
        run.record("write", run.access(value.key, "edits", node))


def store(run: "Run", value: Held, node: ast.AST, *, by_attribute: bool) -> None:
    if by_attribute and getattr(node, "attr", "").startswith("_"):
        run.escape(value)
    else:
        edit(run, value, node, certain=not by_attribute or value.shape.kind == "model")


def augment(run: "Run", value: Held, operand: Value, node: ast.AugAssign) -> bool:
    """``name += operand``. Says whether that changes the value, rather than making a new one."""
    kind = value.shape.kind
    if kind == "unknown" and isinstance(node.op, ast.Add):
        in_place = type(operand) is Items and operand.kind == "list"
    elif kind == "unknown":
        in_place = type(operand) is Entries
    else:
        in_place = kind in _CONTAINERS
    if in_place:
        edit(run, value, node)
    return in_place


def method(run: "Run", value: Held, name: str, given: Arguments, node: ast.AST) -> Value:
    kind, dropped = value.shape.kind, node in run.dropped
    for argument in given.values():
        run.escape(argument)
    if name in _MUTATORS and (kind in _CONTAINERS or _looks_builtin(kind, name, given, dropped)):
        edit(run, value, node)
    elif name == "copy" and not given.keywords:
        return shallow_copy(run, value)
    elif name == "get" and kind in ("dict", "unknown"):
        return item(value)
    elif name in ("values", "items") and kind in ("dict", "unknown"):
        pair = Items("tuple", (UNKNOWN, item(value)))
        return Items("list", rest=pair if name == "items" else item(value), depth=2)
    elif name not in _HARMLESS:
        run.escape(value)
    return UNKNOWN


def _looks_builtin(kind: str, name: str, given: Arguments, dropped: bool) -> bool:
    """Whether a call on a value of unknown type is used just as the builtin method would be."""
    keywords_fit = not given.keywords or name in ("update", "sort")
    result_fits = dropped or name in _GIVE_A_RESULT
    arity_fits = len(given.positional) in _MUTATORS[name]
    return kind == "unknown" and keywords_fit and result_fits and arity_fits
