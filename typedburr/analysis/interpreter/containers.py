"""What any value does as a container: iteration, ``**`` and subscripts."""

import ast
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import dicts, held, lists, states
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Applied,
    Entries,
    External,
    Held,
    Items,
    Lazy,
    Value,
    parts_of,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

SLICE = Value()
"""The index in ``owner[a:b]``, whatever its bounds."""
MAX_DEPTH = 6
_MOST_PARTS = 500
_SELECTIONS = (ast.List, ast.Compare)
"""Subscripts that no builtin container takes: they make a new table or array."""


def fitted(run: "Run", value: Value) -> Value:
    """``value`` as an item, unless that would nest containers beyond what we follow."""
    if not isinstance(value, (Items, Entries)) or (value.depth < MAX_DEPTH and _is_small(value)):
        return value
    run.escape(value)
    return UNKNOWN


def _is_small(container: Value) -> bool:
    """A part counts each time that it occurs, as it does when two containers are compared."""
    parts = [container]
    for part in parts:
        parts += parts_of(part)
        if len(parts) > _MOST_PARTS:
            return False
    return True


def depth_around(*values: Value) -> int:
    """The depth of a container that holds ``values``."""
    nested = [value.depth for value in values if isinstance(value, (Items, Entries, Lazy))]
    return 1 + max(nested, default=0)


def iterate(run: "Run", value: Value) -> Items:
    """What iterating over ``value`` gives."""
    value = run.force(value)
    if type(value) is Items:
        return value
    if type(value) is Entries:
        return dicts.view(value, "keys")
    if type(value) is Held:
        return Items("list", rest=held.item(value, iterating=True))
    if isinstance(value, Class) and value.members is not None:
        return Items("list", tuple(value.members.values()))
    run.escape(value, intact=True)
    return Items("list", rest=UNKNOWN)


def as_entries(run: "Run", value: Value) -> Entries:
    """What ``**value`` gives."""
    value = run.force(value)
    if type(value) is Entries:
        return value
    if type(value) is Held:
        return Entries(rest=held.item(value))
    run.escape(value, intact=True)
    return Entries(rest=UNKNOWN)


def applied(origin: Value, arguments: tuple[Value, ...]) -> Value:
    depth = 1 + max((each.depth for each in (origin, *arguments)), default=0)
    return Applied(origin, arguments, depth) if depth <= 4 * MAX_DEPTH else UNKNOWN


def load(run: "Run", owner: Value, index: Value, node: ast.AST) -> Value:
    """``owner[index]``."""
    is_import = type(owner) is Lazy and owner.arguments is None
    owner = run.force(owner) if is_import else run.current(owner)
    if (state := states.as_mapping(owner)) is not None:
        return states.read(run, state, index, node)
    if type(owner) is Held:
        if isinstance(getattr(node, "slice", None), _SELECTIONS):
            return held.opaque(owner)
        return held.shallow_copy(run, owner) if index is SLICE else held.item(owner)
    if type(owner) is Entries:
        return dicts.look_up(run, owner, index)
    if type(owner) is Items:
        return lists.look_up(run, owner, index)
    if isinstance(owner, (External, Applied)) or (isinstance(owner, Class) and not owner.members):
        if type(index) is Items and index.kind == "tuple":
            return applied(owner, index.items)
        return applied(owner, (index,))
    run.escape(owner)
    return UNKNOWN


def lost(run: "Run", container: Value) -> Value:
    """A part of ``container`` that we lose track of."""
    for part in parts_of(container):
        run.escape(part)
    return UNKNOWN


def store(run: "Run", owner: Value, index: Value, value: Value | None, node: ast.AST) -> None:
    """``owner[index] = value``, or with ``None`` ``del owner[index]``."""
    owner = run.force(owner)
    if type(owner) is Items:
        owner = lists.as_dict_if_used_so(run, owner, index)
    if type(owner) is Entries:
        if value is None:
            dicts.remove(run, owner, index)
        else:
            key_node = getattr(node, "slice", node)
            run.change(owner, dicts.with_entry(run, owner, index, value, key_node))
        return
    if type(owner) is Held:
        held.store(run, owner, node, by_attribute=False)
    elif (state := states.as_mapping(owner)) is not None:
        states.store(run, state, index, node)
    else:
        run.escape(owner)
    run.escape(value or UNKNOWN)
