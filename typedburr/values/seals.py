"""Catching the C functions that go past a frozen list's methods, as those of ``heapq`` do."""

from typing import Any

from typedburr.errors import StateMutationError
from typedburr.values.frozen import FrozenList
from typedburr.values.kinds import ATOMS, kind_of
from typedburr.values.refusals import spelling

_MOST_CONTAINERS = 24
"""How many containers of one value are looked at: a write must not walk a whole history."""


def check_seals(value: Any, key: str) -> None:
    """Refuse to write ``key`` if a list in its ``value`` was changed. The change is undone.

    Otherwise the list would pass for the one that is stored already.
    """
    if (changed := changed_list(value)) is not None:
        list.__setitem__(changed, slice(None), changed.seal)
        problem = "A list in a State was changed in place by a C function, such as heappush"
        error = StateMutationError(problem, remedy=spelling(key, value))
        error.name_key(key)
        raise error


def changed_list(value: Any) -> FrozenList | None:
    """A list in ``value`` that is no longer as it was frozen."""
    pending = [value]
    for part in pending:
        if type(part) is FrozenList and not _is_intact(part):
            return part
        pending += _values_in(part, _MOST_CONTAINERS - len(pending))
    return None


def _values_in(part: Any, room: int) -> list[Any]:
    """The containers in a small dict, record, or list of lists."""
    if type(part) is FrozenList:
        return part[:room] if part and type(part[0]) is FrozenList else []
    kind = kind_of(type(part))
    if kind is None or not (kind.shape == "record" or (kind.shape == "dict" and len(part) <= room)):
        return []
    return [each for each in kind.items(part).values() if type(each) not in ATOMS][:room]


def _is_intact(frozen: FrozenList) -> bool:
    try:
        return list.__eq__(frozen, frozen.seal) is True  # it compares only items that have moved
    except Exception:
        return False
