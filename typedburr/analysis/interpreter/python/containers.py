"""What any value does as a container: iteration and ``**``, and the limits on nesting."""

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Applied,
    Const,
    Entries,
    Instance,
    Items,
    Lazy,
    parts_of,
)

SLICE = Value()
"""The index in ``owner[a:b]``, whatever its bounds."""
MAX_DEPTH = 6
_MOST_PARTS = 500


def fitted(interp: Interpreter, value: Value) -> Value:
    """``value`` as an item, unless that would nest containers beyond what we follow."""
    if not isinstance(value, (Items, Entries)) or (value.depth < MAX_DEPTH and _is_small(value)):
        return value
    interp.escape(value)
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


def iterate(interp: Interpreter, value: Value) -> Items:
    """What iterating over ``value`` gives."""
    value = interp.force(value)
    if type(value) is Items:
        return value
    if type(value) is Entries:
        return view(value, "keys")
    if (modelled := interp.behaviour(value).iterate) is not None:
        return modelled(interp, value)
    if type(value) is Instance and value.cls.is_named_tuple and (fields := value.cls.row_fields):
        return Items(
            "tuple", tuple(interp.attribute(value, name, value.cls.node) for name in fields)
        )
    if isinstance(value, Class) and value.members is not None:
        return Items("list", tuple(value.members.values()))
    interp.escape(value, intact=True)
    return Items("list", rest=UNKNOWN)


def as_entries(interp: Interpreter, value: Value) -> Entries:
    """What ``**value`` gives."""
    value = interp.force(value)
    if type(value) is Entries:
        return value
    if (modelled := interp.behaviour(value).entries) and (entries := modelled(interp, value)):
        return entries
    interp.escape(value, intact=True)
    return Entries(rest=UNKNOWN)


def applied(origin: Value, arguments: tuple[Value, ...]) -> Value:
    depth = 1 + max((each.depth for each in (origin, *arguments)), default=0)
    return Applied(origin, arguments, depth) if depth <= 4 * MAX_DEPTH else UNKNOWN


def lost(interp: Interpreter, container: Value) -> Value:
    """A part of ``container`` that we lose track of."""
    for part in parts_of(container):
        interp.escape(part)
    return UNKNOWN


def view(entries: Entries, which: str) -> Items:
    """A dict's ``keys``, ``values`` or ``items``."""

    def part(key: Value, value: Value) -> Value:
        if which == "items":
            return Items("tuple", (key, value), depth=entries.depth)
        return key if which == "keys" else value

    parts = [(e.certain, part(Const(e.key, e.site), e.value)) for e in entries.entries]
    return Items(
        "list",
        tuple(value for certain, value in parts if certain),
        tuple(value for certain, value in parts if not certain),
        entries.rest and part(UNKNOWN, entries.rest),
        depth=entries.depth + 1,
    )
