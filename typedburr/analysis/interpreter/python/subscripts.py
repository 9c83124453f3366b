"""Loading, storing and deleting ``owner[index]``."""

import ast
from contextlib import suppress
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import Applied, Entries, External, Items, Lazy
from typedburr.analysis.interpreter.python import containers, dicts, lists, places


def load(interp: Interpreter, owner: Value, index: Value, node: ast.AST) -> Value:
    """``owner[index]``."""
    is_import = type(owner) is Lazy and owner.arguments is None
    owner = interp.force(owner) if is_import else interp.current(owner)
    if (modelled := interp.behaviour(owner).item) and (
        item := modelled(interp, owner, index, node)
    ):
        return item
    place = places.of_entry(interp, owner, index)
    if type(owner) is Entries and (
        (value := dicts.look_up(interp, owner, index)) is not UNKNOWN or not place
    ):
        return value
    if place is not None:
        return interp.filled(place)
    if type(owner) is Items and owner.is_exact and (part := _spelt_out_slice(node)):
        return lists.copied(replace(owner, items=owner.items[part]))
    if type(owner) is Items:
        return lists.look_up(interp, owner, index)
    if isinstance(owner, (External, Applied)) or (isinstance(owner, Class) and not owner.members):
        if type(index) is Items and index.kind == "tuple":
            return containers.applied(owner, index.items)
        return containers.applied(owner, (index,))
    interp.escape(owner)
    return UNKNOWN


def _spelt_out_slice(node: ast.AST) -> slice | None:
    index = getattr(node, "slice", None)
    if type(index) is ast.Slice and index.step is None:
        with suppress(ValueError, TypeError, OverflowError):
            start, stop = (e and int(ast.literal_eval(e)) for e in (index.lower, index.upper))
            return slice(start, stop)
    return None


def store(
    interp: Interpreter, owner: Value, index: Value, value: Value | None, node: ast.AST
) -> None:
    """``owner[index] = value``, or with ``None`` ``del owner[index]``."""
    owner = interp.force(owner)
    if type(owner) is Items:
        owner = lists.as_dict_if_used_so(interp, owner, index)
    if value is not None and (place := places.of_entry(interp, owner, index)) is not None:
        interp.fill(place, value)
    if type(owner) is Entries:
        if value is None:
            dicts.remove(interp, owner, index)
        else:
            key_node = getattr(node, "slice", node)
            interp.change(owner, dicts.with_entry(interp, owner, index, value, key_node))
        return
    if (modelled := interp.behaviour(owner).set_item) is not None:
        modelled(interp, owner, index, node)
    else:
        interp.escape(owner)
    interp.escape(value or UNKNOWN)
