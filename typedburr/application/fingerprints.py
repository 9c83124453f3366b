"""Notices an edit in place of what a request shows, such as of a DataFrame. Nothing else can, as
a State holds such an object by reference."""

from hashlib import sha256
from typing import Any

from typedburr.codec.coding import Coding
from typedburr.codec.forms import to_bytes
from typedburr.state import State
from typedburr.state.access import values_of
from typedburr.values.measures import holds_references

_LENIENT = Coding(lenient=True)


def fingerprints(shown: State[Any]) -> dict[str, bytes]:
    """Of each value that can change in place, and that is encoded the same way each time."""
    found = {}
    for key, value in values_of(shown).items():
        first = fingerprint(key, value) if holds_references(value) else None
        if first is not None and first == fingerprint(key, value):
            found[key] = first
    return found


def fingerprint(key: str, value: object) -> bytes | None:
    """``None`` if the value has a part that no codec can look into."""
    data, contents = _LENIENT.encoded(key, value)
    return None if contents.unstored else sha256(to_bytes(data)).digest()
