"""How deep a frozen value is, and whether it holds anything by reference.

A frozen container remembers both, so a long history is measured once and not at every step.
"""

from collections.abc import Collection, Iterator
from itertools import repeat
from typing import Any

from typedburr.values.frozen import Frozen, FrozenDict, FrozenFields, FrozenList, FrozenSet
from typedburr.values.guards import is_frozen_record
from typedburr.values.kinds import ATOMS, Kind, has_fields_dict, is_constant_type, kind_for, kind_of

Measure = int
"""Twice the levels of nesting, plus one if something is held by reference."""

_REMEMBERING = frozenset({FrozenList, FrozenDict, FrozenSet})
_BUILT_IN = ATOMS | _REMEMBERING | {list, dict}


def height(value: object) -> int:
    """The levels of containers in a frozen value."""
    return _measure(value, {}) // 2


def holds_references(value: object) -> bool:
    """Whether a frozen value has a part that is held by reference, and could change unseen."""
    return type(value) not in ATOMS and _measure(value, {}) % 2 == 1


def is_frozen(value: object) -> bool:
    """Whether ``value`` is a container or record that a State can hold as it is."""
    if isinstance(value, Frozen):
        return value.storable
    kind = kind_of(type(value))
    return kind is not None and kind.shape == "record" and is_frozen_record(value)


def known_measures(items: Collection[Any], types: set[type]) -> Iterator[Measure | None]:
    """For each of ``items``, which are of ``types``, its measure if it is frozen and has one.

    No Python code runs for an item, so this is the quick way through a long history.
    """
    if types <= _BUILT_IN:
        return map(getattr, items, repeat("measure"), repeat(None))
    if all(map(has_fields_dict, types)):
        return map(getattr, map(vars, items), repeat("measure"), repeat(None))
    return repeat(None, len(items))


def _measure(value: Any, found: dict[int, Measure]) -> Measure:
    """``found`` has, by id, the measures of the parts that have nowhere to keep their own."""
    cls = type(value)
    if cls in ATOMS:
        return 0
    keeper: Any = value
    if cls not in _REMEMBERING:
        kind = kind_for(value)
        if kind is None:
            return 0 if is_constant_type(cls) else 1
        if (kind.mutators or kind.shape == "record") and not is_frozen(value):
            return 1  # a link back to a parent, or a member that hashes by identity
        keeper = getattr(value, "__dict__", None)
        if type(keeper) is not FrozenFields:
            if id(value) not in found:
                found[id(value)] = _of_parts(value, kind, found)
            return found[id(value)]
    measure: Measure | None = getattr(keeper, "measure", None)
    if measure is None:
        measure = keeper.measure = _of_parts(value, kind_of(cls), found)
    return measure


def _of_parts(value: Any, kind: Kind | None, found: dict[int, Measure]) -> Measure:
    if kind is None or kind.shape == "bytes":
        return 2
    items = value if type(value) in _REMEMBERING else kind.items(value)
    measures = {0}
    if isinstance(items, dict):
        if not ATOMS.issuperset(key_types := set(map(type, items))):
            measures.add(int(not all(kind_of(k) or is_constant_type(k) for k in key_types)))
        items = items.values()
    if type(value) not in _REMEMBERING:
        items = [*items, *kind.named_parts(value).values()]
    if not ATOMS.issuperset(types := set(map(type, items))):
        known = list(known_measures(items, types))
        measures.update(filter(None, known))
        if None in known:
            unknown = (item for item, each in zip(items, known, strict=True) if each is None)
            measures.update(_measure(item, found) for item in unknown)
    return (max(measures) | any(each % 2 for each in measures)) + 2
