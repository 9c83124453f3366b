"""Finding the items of an edited list among those of the list that it was made from."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, count, islice, repeat
from operator import is_, is_not
from typing import Any

from typedburr.values.comparing import same
from typedburr.values.kinds import ATOMS, parts

_MOST_COMPARED = 8
"""How many old items of one digest a new one is compared with."""


def changed_items(old: list[Any], new: list[Any], *, by_value: bool) -> dict[int, int | None]:
    """The indexes at which ``new`` has something else than an item of ``old``.

    Each comes with the index of the old item that it took the place of, or that it is an exact
    copy of (if ``by_value``), or else with ``None``. No old item is used twice.
    """
    start = _run_length(old, new)
    if start == len(new):
        return {}
    # A window skips some items, and then goes on as before.
    later = compress(count(start), map(is_, islice(old, start, None), repeat(new[start])))
    skipped_to = next(later, start)
    run = _run_length(old[skipped_to:], new[start:])
    end = _run_length(old[skipped_to + run :][::-1], new[start + run :][::-1])
    free = {*range(start, skipped_to), *range(skipped_to + run, len(old) - end)}
    rest = range(start + run, len(new) - end)

    found = _pair(old, free, new, rest, id)
    if by_value and free:
        found |= _pair(old, free, new, [at for at in rest if at not in found], _digest)
    changed: dict[int, int | None] = {}
    previous = skipped_to + run - 1
    for index in rest:
        if index in found:
            previous = found[index]
            if new[index] is not old[previous]:
                changed[index] = previous
        elif previous + 1 in free:
            previous = changed[index] = previous + 1
            free.remove(previous)
        else:
            changed[index] = None
    return changed


def _run_length(old: Sequence[Any], new: Sequence[Any]) -> int:
    """How many items both start with."""
    return next(compress(count(), map(is_not, old, new)), min(len(old), len(new)))


def _pair(
    old: list[Any],
    free: set[int],
    new: list[Any],
    indexes: Iterable[int],
    key: Callable[[Any], int],
) -> dict[int, int]:
    """For those ``indexes`` that have one, an old item that is the same. It leaves ``free``."""
    candidates: defaultdict[int, deque[int]] = defaultdict(deque)
    for at in sorted(free):
        candidates[key(old[at])].append(at)
    found = {}
    for index in indexes if free else ():
        alike = candidates.get(key(new[index]), ())
        for at in islice(alike, _MOST_COMPARED):
            if same(old[at], new[index]):
                found[index] = at
                candidates[key(old[at])].remove(at)
                free.remove(at)
                break
    return found


def _digest(value: Any, depth: int = 4) -> int:
    """Equal for values that are the same, and mostly different for others."""
    if type(value) in ATOMS:
        return hash(value)
    if not depth or isinstance(value, (set, frozenset)):
        return 0
    return hash(tuple([_digest(part, depth - 1) for part in parts(value)]))
