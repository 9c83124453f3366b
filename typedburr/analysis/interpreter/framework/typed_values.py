"""Values that are known only by their type, as far as ``**`` of them says what is written."""

import ast
import re
from collections.abc import Iterable

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import NO_PLACE, Interpreter
from typedburr.analysis.interpreter.core.modelling import Behaviour, MethodHandler
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Const,
    Declared,
    Entries,
    Entry,
    Instance,
)
from typedburr.analysis.interpreter.framework import annotations, models
from typedburr.analysis.interpreter.python import containers

_DUMP_OPTIONS = frozenset({"mode", "include", "exclude", "warnings", "round_trip"})
"""Those arguments of ``model_dump`` with which its keys can still be told."""
_SHAPES_ITS_DUMP = re.compile(r"exclude|model_serializer|serialize_by_alias|model_dump")
_CONSTRUCTORS = ("model_validate", "model_validate_json", "model_construct")


def _class_of(interp: Interpreter, value: Value) -> Class | None:
    if type(value) is Instance:
        return value.cls
    if not isinstance(value, Declared):
        return None
    cls = annotations.origin(annotations.evaluate(interp, value.frame, value.annotation))
    return cls if isinstance(cls, Class) else None


def _entries(interp: Interpreter, keys: Iterable[str]) -> Entries:
    """A value of a subtype has further keys."""
    site = interp.frame.site(NO_PLACE)  # so that each is reported at the ``**``
    return Entries(tuple(Entry(key, UNKNOWN, site) for key in keys), UNKNOWN)


def keys_of(interp: Interpreter, cls: Class) -> Entries:
    """The keys that every value of a ``TypedDict`` has."""
    required = []
    for each in cls.own_ancestors[::-1]:
        total = not any(word.arg == "total" for word in each.node.keywords)
        for name, node in each.annotations.items():
            text = ast.unparse(node.annotation)
            if "NotRequired[" not in text and (total or "Required[" in text):
                required.append(name)
    return _entries(interp, required)


def dumped(interp: Interpreter, cls: Class | None, arguments: Arguments) -> Value:
    """What ``model_dump`` gives."""
    model = models.model_of(interp, cls)
    options = {entry.key: entry.value for entry in arguments.keywords}
    if (
        cls is None
        or model is None
        or not (cls.is_model and model.closed and arguments.all_keywords)
    ):
        return UNKNOWN
    if not options.keys() <= _DUMP_OPTIONS or any(map(_shapes_its_dump, cls.own_ancestors)):
        return UNKNOWN
    keys = list(model.fields)
    for option in ("include", "exclude"):
        if option in options:
            items = containers.iterate(interp, options[option])
            named = [each.value for each in items.items if type(each) is Const]
            if not items.is_exact or len(named) < len(items.items):
                return UNKNOWN
            keys = [key for key in keys if (key in named) == (option == "include")]
    return _entries(interp, keys)


def _shapes_its_dump(cls: Class) -> bool:
    return bool(_SHAPES_ITS_DUMP.search(cls.text))


def model_dump(
    interp: Interpreter, receiver: Value, name: str, arguments: Arguments, node: ast.Call
) -> Value | None:
    """Only in an action do the keys matter."""
    if not interp.stack.in_action:
        return None
    cls = _class_of(interp, interp.force(receiver))
    return dumped(interp, cls, arguments) if cls is not None and cls.is_model else None


def construct(
    interp: Interpreter, receiver: Value, name: str, arguments: Arguments, node: ast.Call
) -> Value | None:
    """``Model.model_validate(...)`` and the like."""
    if not (isinstance(receiver, Class) and receiver.is_model):
        return None
    interp.unknown_call(arguments, intact=True)
    return Instance(receiver)


def _spread(interp: Interpreter, value: Declared) -> Entries | None:
    cls = (
        None
        if value in interp.path.touched or not interp.stack.in_action
        else _class_of(interp, value)
    )
    return keys_of(interp, cls) if cls is not None and cls.is_typed_dict else None


def _item(interp: Interpreter, value: Declared, key: Value, node: ast.AST) -> Value:
    return UNKNOWN  # looking at it does not change it


BEHAVIOUR = Behaviour(entries=_spread, item=_item)
METHODS: dict[str, MethodHandler] = {
    "model_dump": model_dump,
    **dict.fromkeys(_CONSTRUCTORS, construct),
}
