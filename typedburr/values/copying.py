"""Whole values, at any depth: freezing, thawing and comparing them.

A part that occurs many times is visited once, so heavy sharing costs no more than it looks.
"""

from collections.abc import Iterator
from operator import is_
from typing import Any

from typedburr.errors import StateTypeError
from typedburr.values.copiers import (
    Copier,
    Walk,
    copier_for,
    frozen_fields,
    is_frozen,
    is_model_type,
    may_change,
    parts,
)
from typedburr.values.frozen import (
    ATOMS,
    FrozenDict,
    FrozenList,
    FrozenSet,
    frozen_dict,
    ordinary_type,
)

__all__ = [
    "MAX_DEPTH",
    "SETTLED",
    "Freezer",
    "added_items",
    "contents",
    "freeze",
    "holds",
    "is_model_type",
    "may_change",
    "same",
    "same_parts",
    "same_types",
    "shallow_copy",
    "thaw",
]

MAX_DEPTH = 100
SETTLED: frozenset[type] = ATOMS.union([FrozenList, FrozenDict, FrozenSet])
"""Types whose instances go into a State as they are."""
_EDITABLE = frozenset({list, dict, set})


class _DeepWalk(Walk):
    __slots__ = ("_copies", "_depth", "_originals")

    def __init__(self) -> None:
        self._copies: dict[int, Any] = {}
        self._originals: list[Any] = []
        """Kept alive, so that their ids are not used again."""
        self._depth = 0

    def convert(self, value: Any) -> Any:
        cls = type(value)
        copier = copier_for(cls)
        if copier is None or (self.frozen and cls not in _EDITABLE and is_frozen(value)):
            return value
        copy = self._copies.get(identity := id(value))
        if copy is None:
            if self._depth >= MAX_DEPTH and self.frozen:
                raise StateTypeError(
                    f"A value contains itself or is nested more than {MAX_DEPTH} levels deep",
                    remedy="flatten it, or refer to its parts by id",
                )
            self._depth += 1
            copy = self._copies[identity] = self.copy(value, copier)
            self._depth -= 1
            self._originals.append(value)
        return copy

    def copy(self, value: Any, copier: Copier) -> Any:
        return copier(value, self)


class Freezer(_DeepWalk):
    __slots__ = ()
    frozen = True
    kept = SETTLED
    model_fields = staticmethod(frozen_fields)

    def convert_field(self, value: Any, key: str | None) -> Any:
        """``convert``, with errors naming the state's key."""
        try:
            return self.convert(value)
        except StateTypeError as error:
            error.name_key(key)
            raise


def freeze(value: Any, key: str | None = None) -> Any:
    """``value`` as a State holds it. Parts that are frozen already are shared."""
    if type(value) is dict and SETTLED.issuperset(map(type, value.values())):
        return frozen_dict(value)  # the usual message, with nothing in it to walk
    return Freezer().convert_field(value, key)


def thaw(value: Any) -> Any:
    """An ordinary, editable copy of ``value``, all the way down."""
    return value if type(value) in ATOMS else _DeepWalk().convert(value)


def shallow_copy(value: Any) -> Any:
    """An ordinary container with the same items."""
    copier = copier_for(type(value))
    return copier(value, Walk()) if copier else value


def same(old: Any, new: Any) -> bool:
    """Whether nothing tells two values apart: 1 is not 1.0, nor one time zone another."""
    return old is new or all(_alike(*pair) for pair in _counterparts(old, new))


def same_types(old: Any, new: Any) -> bool:
    """Whether the parts that two values both have are of the same types."""
    return all(ordinary_type(a) is ordinary_type(b) for a, b in _counterparts(old, new))


def same_parts(old: Any, new: Any) -> bool:
    """Whether a container or model and its copy hold the very same objects."""
    # The built-ins' own methods, as a draft's would make drafts of its items.
    if type(old) is FrozenList:
        return len(old) == len(new) and (not old or all(map(is_, old, list.__iter__(new))))
    if type(old) is FrozenDict:
        if len(old) != len(new) or not all(map(is_, old.values(), dict.values(new))):
            return False
        return all(map(is_, old, dict.__iter__(new)))
    if isinstance(old, set):
        return same(old, new)
    before, after = parts(old), parts(new)
    return len(before) == len(after) and all(map(is_, before, after))


def _counterparts(old: Any, new: Any) -> Iterator[tuple[Any, Any]]:
    """The pairs of distinct objects at the same places. Stop at a pair of different types."""
    pending, seen = [(old, new)], {}
    while pending:
        old, new = pair = pending.pop()
        if old is not new and (id(old), id(new)) not in seen:
            seen[id(old), id(new)] = pair
            yield pair
            if copier_for(type(old)) and not isinstance(old, set):
                pending += zip(parts(old), parts(new), strict=False)


def _alike(old: Any, new: Any) -> bool:
    """``same``, but for the parts."""
    cls = ordinary_type(old)
    if cls is not ordinary_type(new) or may_change(old):
        return False
    if cls is float or cls is complex:
        return repr(old) == repr(new)
    if isinstance(old, (set, frozenset)):
        if old != new:
            return False
        members = {member: member for member in new}
        return all(same(member, members[member]) for member in old)
    if copier_for(cls) is None:
        return (old == new) is True and (cls in ATOMS or repr(old) == repr(new))
    return (is_model_type(cls) or len(old) == len(new)) and len(parts(old)) == len(parts(new))


def added_items(old: object, new: object) -> list[Any] | None:
    """The items that make the list ``old`` into ``new``, if it has changed only by growing."""
    if type(old) is FrozenList and type(new) is FrozenList and len(new) >= len(old):
        if all(map(is_, old, new)):
            return new[len(old) :]
    return None


def contents(value: object) -> Iterator[Any]:
    """``value`` and each object inside it, once each."""
    seen: set[int] = set()
    pending = [value]
    while pending:
        value = pending.pop()
        if id(value) not in seen:
            seen.add(id(value))
            yield value
            if copier_for(type(value)):
                pending += parts(value)


def holds(value: object, target: object) -> bool:
    """Whether ``target`` is ``value``, is inside it, or is one of the dicts of a model in it."""
    for part in contents(value):
        places = [part]
        if is_model_type(type(part)):
            places += [part.__dict__, part.__pydantic_extra__, part.__pydantic_private__]
        if any(place is target for place in places):
            return True
    return False
