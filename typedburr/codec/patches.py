"""Small edits to a large value: finding them, and making them again.

An edit is ``[path, kind, *operands]``. The path leads to a list, dict, set or model.
"""

import copy
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from itertools import compress, count
from operator import is_, is_not
from typing import Any
from uuid import UUID

from typedburr.codec.registry import registry
from typedburr.codec.shapes import shape_of
from typedburr.values.copying import _counterparts, is_model_type, same
from typedburr.values.frozen import FrozenDict, FrozenList, FrozenSet

Edit = list[Any]

_FINDABLE = (str, int, bytes, type(None), UUID, Enum)
"""Keys and members that a loaded copy is sure to equal, as a NaN would not."""
_LONGEST_PATH = 4
_MOST_ENTERED = 4
"""With more changed items in a container than this, each is replaced without a look inside."""


def edits(old: Any, new: Any, path: tuple[Any, ...] = ()) -> list[Edit] | None:
    """What makes one frozen value into another; ``None`` if little of it would be left."""
    cls = type(old)
    if cls is not type(new) or len(path) > _LONGEST_PATH:
        return None
    if cls is FrozenList:
        return _of_list(old, new, path)
    if cls is FrozenDict or cls is FrozenSet:
        if not all(issubclass(kind, _FINDABLE) for kind in set(map(type, old))):
            return None
        return _of_dict(old, new, path) if cls is FrozenDict else _of_set(old, new, path)
    return _of_model(old, new, path) if is_model_type(cls) and not registry.covers(cls) else None


def _of_list(old: list[Any], new: list[Any], path: tuple[Any, ...]) -> list[Edit] | None:
    if not (old and new):
        return None
    dropped = next(compress(count(), map(is_, old, [new[0]] * len(old))), 0)
    found: list[Edit] = [[list(path), "splice", 0, dropped, []]] if dropped else []
    kept = old[dropped:]
    shared = min(len(kept), len(new))
    inner, replaced = _of_items(kept, new, range(shared), kept, new, path)
    if 2 * (shared - len(replaced)) < len(old):
        return None
    found += [[list(path), "splice", at, at + 1, [item]] for at, item in replaced.items()]
    if len(kept) != len(new):
        found.append([list(path), "splice", shared, len(kept), new[shared:]])
    return found + inner


def _of_dict(old: dict[Any, Any], new: dict[Any, Any], path: tuple[Any, ...]) -> list[Edit] | None:
    kept, keys = list(filter(new.__contains__, old)), list(new)
    if not same_items(kept, keys):  # the order of the keys is part of the value
        return None
    inner, replaced = _of_items(old, new, kept, map(old.get, kept), new.values(), path)
    if 2 * (len(kept) - len(replaced)) < len(old) and not inner:
        return None
    replaced.update((key, new[key]) for key in keys[len(kept) :])
    removed = [key for key in old if key not in new] if len(kept) < len(old) else []
    return ([[list(path), "update", replaced, removed]] if replaced or removed else []) + inner


def _of_set(old: set[Any], new: set[Any], path: tuple[Any, ...]) -> list[Edit] | None:
    added, removed = new - old, old - new
    if 2 * len(removed) > len(old) or not unchanged(old - removed, new - added):
        return None
    return [[list(path), "members", list(added), list(removed)]]


def _of_model(old: Any, new: Any, path: tuple[Any, ...]) -> list[Edit] | None:
    before, after = vars(old), vars(new)
    names = [name for name in type(old).__pydantic_fields__ if name in before or name in after]
    others = ("__pydantic_extra__", "__pydantic_private__")
    if not all(name in before and name in after for name in names) or not all(
        unchanged(getattr(old, other), getattr(new, other)) for other in others
    ):
        return None
    shape = shape_of(type(old))
    if (misfits := shape.misfits(after)) and not misfits <= shape.misfits(before):
        return None  # only a whole model says which of its fields do not fit
    columns = map(before.get, names), map(after.get, names)
    inner, replaced = _of_items(before, after, names, *columns, path)
    if len(replaced) == len(names):
        return None
    return [[list(path), "fields", replaced, sorted(new.__pydantic_fields_set__)], *inner]


def _of_items(
    old: Any,
    new: Any,
    places: Iterable[Any],
    before: Iterable[Any],
    after: Iterable[Any],
    path: tuple[Any, ...],
) -> tuple[list[Edit], dict[Any, Any]]:
    """The edits inside the items at ``places``, and by place the items that replace others."""
    touched = compress(places, map(is_not, before, after))
    changed = [place for place in touched if not unchanged(old[place], new[place])]
    inner, replaced = [], {}
    for place in changed:
        few = len(changed) <= _MOST_ENTERED
        if few and (found := edits(old[place], new[place], (*path, place))) is not None:
            inner += found
        else:
            replaced[place] = new[place]
    return inner, replaced


def unchanged(old: Any, new: Any) -> bool:
    """``same``, down to what equality overlooks and the codec keeps."""
    if old is new:
        return True
    return same(old, new) and all(_marks(a) == _marks(b) for a, b in _counterparts(old, new))


def _marks(value: Any) -> object:
    if is_model_type(type(value)):
        return value.__pydantic_fields_set__
    return value.default_factory if isinstance(value, defaultdict) else None


def same_items(old: list[Any], new: list[Any]) -> bool:
    """Whether ``new`` starts with the items of ``old``."""
    return len(old) <= len(new) and (all(map(is_, old, new)) or all(map(unchanged, old, new)))


class Patched:
    """A decoded value under edit. A part is copied when first reached, as it may be shared."""

    def __init__(self, value: Any) -> None:
        self._root = [value]
        self._own: dict[int, Any] = {}

    @property
    def value(self) -> Any:
        return self._root[0]

    def extend(self, items: list[Any]) -> None:
        list.extend(self._reach([]), items)

    def edit(self, path: list[Any], kind: str, *operands: Any) -> None:
        target = self._reach(path)
        if target is None:
            return
        if kind == "splice":
            start, stop, items = operands
            list.__setitem__(target, slice(start, stop), items)
        elif kind == "update":
            dict.update(target, dict.items(operands[0]))
            for key in operands[1]:
                del target[key]
        elif kind == "members":
            set.update(target, operands[0])
            set.difference_update(target, operands[1])
        elif kind == "fields":
            known = type(target).__pydantic_fields__
            vars(target).update({k: v for k, v in operands[0].items() if k in known})
            object.__setattr__(target, "__pydantic_fields_set__", set(operands[1]))
        else:
            raise ValueError

    def _reach(self, path: list[Any]) -> Any:
        """``None`` if the path leads through a field that its model no longer has."""
        target: Any = self._root
        for place in (0, *path):
            if is_model_type(type(target)):
                target = vars(target)
                if place not in target:
                    return None
            if id(target[place]) not in self._own:
                target[place] = part = copy.copy(target[place])
                self._own[id(part)] = part
            target = target[place]
        return target
