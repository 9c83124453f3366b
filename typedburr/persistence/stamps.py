"""The number that each write puts on an application, by which writers notice each other.

A record is *idle* if it only says that a step failed. It keeps the high bits of the stamp before
it, so two stamps show whether anything but idle records lies between them.
"""

import os

_LOW_BITS = 24


def fresh() -> int:
    return int.from_bytes(os.urandom(8)) >> 1


def idle_after(stamp: int | None) -> int:
    """For an idle record. The stamps of a history that has no other kind are negative."""
    if stamp is None:
        return ~fresh()
    return stamp ^ (1 + fresh() % ((1 << _LOW_BITS) - 1))


def same_state(one: int, other: int | None) -> bool:
    """Whether only idle records lie between the two."""
    return other is not None and one >> _LOW_BITS == other >> _LOW_BITS


def has_no_state(stamp: int) -> bool:
    """Whether all of the application's records are idle."""
    return stamp < 0
