"""Comparing values exactly, and searching them. A part that occurs many times is visited once."""

from collections.abc import Iterator
from operator import is_
from typing import Any

from typedburr.values.kinds import (
    ATOMS,
    DICT,
    LIST,
    MODEL,
    Kind,
    is_constant_type,
    kind_for,
    kind_of,
    ordinary_type,
    parts,
)
from typedburr.values.pydantic_models import extra_of, private_of


def same(old: Any, new: Any) -> bool:
    """Whether nothing tells two values apart: 1 is not 1.0, nor one time zone another.

    An object that is held by reference is the same only as itself.
    """
    return old is new or all(_alike(*pair) for pair in counterparts(old, new))


def same_types(old: Any, new: Any) -> bool:
    """Whether the parts that two values both have are of the same types."""
    return all(ordinary_type(a) is ordinary_type(b) for a, b in counterparts(old, new))


def same_parts(old: Any, new: Any) -> bool:
    """Whether a container or record and its copy hold the very same objects."""
    kind = kind_of(type(old))
    # The built-ins' own methods, as a draft's would make drafts of its items.
    if kind is LIST and ordinary_type(old) is list:
        return len(old) == len(new) and all(map(is_, list.__iter__(old), list.__iter__(new)))
    if kind is DICT and ordinary_type(old) is dict:
        if len(old) != len(new) or not all(map(is_, dict.values(old), dict.values(new))):
            return False
        return all(map(is_, dict.__iter__(old), dict.__iter__(new)))
    if kind is None or kind.shape in ("set", "bytes"):
        return same(old, new)
    before, after = parts(old), parts(new)
    alike = len(before) == len(after) and all(map(is_, before, after))
    return alike and _same_settings(kind, old, new)


def counterparts(old: Any, new: Any) -> Iterator[tuple[Any, Any]]:
    """The pairs of distinct objects at the same places. Stop at a pair of different types."""
    pending, seen = [(old, new)], {}
    while pending:
        old, new = pair = pending.pop()
        if old is not new and (id(old), id(new)) not in seen:
            seen[id(old), id(new)] = pair
            yield pair
            if (kind := kind_of(type(old))) and kind.shape != "set":
                pending += zip(parts(old), parts(new), strict=False)


def _alike(old: Any, new: Any) -> bool:
    """``same``, but for the parts."""
    cls = ordinary_type(old)
    if cls is not ordinary_type(new):
        return False
    if cls in ATOMS:
        return repr(old) == repr(new) if cls is float or cls is complex else bool(old == new)
    kind = kind_for(old)
    if kind is None:
        return is_constant_type(cls) and bool(old == new) and repr(old) == repr(new)
    if kind.shape == "set":
        members = {member: member for member in new}
        return bool(old == new) and all(same(member, members[member]) for member in old)
    return len(parts(old)) == len(parts(new)) and _same_settings(kind, old, new)


def _same_settings(kind: Kind, old: Any, new: Any) -> bool:
    if not kind.settings:
        return True
    before, after = kind.attributes(old), kind.attributes(new)
    return all(before.get(name) == after.get(name) for name in kind.settings)


def contents(value: object) -> Iterator[Any]:
    """``value`` and each object inside it, once each."""
    seen: dict[int, object] = {}
    pending = [value]
    while pending:
        value = pending.pop()
        if id(value) not in seen:
            seen[id(value)] = value
            yield value
            pending += parts(value)


def holds(value: object, target: object) -> bool:
    """Whether ``target`` is ``value``, is inside it, or is one of the dicts of a record in it."""
    for part in contents(value):
        places, kind = [part], kind_of(type(part))
        if kind and kind.shape == "record":
            places.append(getattr(part, "__dict__", part))
        if kind is MODEL:
            places += [extra_of(part), private_of(part)]
        if any(place is target for place in places):
            return True
    return False
