"""A key's value as a chain of changes: one that sets it, and those that have added to it since."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple
from zlib import crc32

from typedburr.errors import SerializationError
from typedburr.state.codec import Coding, naming
from typedburr.state.codec_kinds import holds_references
from typedburr.state.codec_registry import registry
from typedburr.state.copying import added_items, freeze, same
from typedburr.state.frozen import FrozenList

SET, EXTEND, DELETE = "set", "extend", "delete"
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Change(NamedTuple):
    """What one record did to one key."""

    key: str
    revision: int
    operation: str
    place: int
    """Orders the state's keys."""
    checksum: int
    """Of the chain up to here."""
    data: bytes
    """The value that is set, or the list of the items that are added, as the codec's JSON."""

    def operand(self, coding: Coding) -> Any:
        data = naming(self.key, "The data is not JSON", _from_bytes, self.data)
        return coding.decode(self.key, data)


class Link(NamedTuple):
    """The end of a key's chain."""

    value: Any
    place: int
    checksum: int
    settled: bool = False
    """Whether the value is known to hold nothing that can have changed since it was stored."""


def _from_bytes(data: bytes) -> Any:
    return json.loads(data.decode("utf-8", "surrogatepass"))


def _to_bytes(key: str, value: Any, coding: Coding) -> bytes:
    return _to_json(coding.encode(key, value)).encode("utf-8", "surrogatepass")


def start(key: str, value: Any, place: int, revision: int, coding: Coding) -> tuple[Change, Link]:
    data = _to_bytes(key, value, coding)
    checksum = crc32(data)
    return Change(key, revision, SET, place, checksum, data), Link(value, place, checksum)


def deletion(key: str, revision: int) -> Change:
    return Change(key, revision, DELETE, 0, 0, b"")


def advance(
    key: str, link: Link, value: Any, revision: int, coding: Coding, *, appended: bool
) -> tuple[Change | None, Link]:
    """The change, if one is needed, after which the chain gives ``value``.

    ``appended`` vouches that ``value`` is the link's list with more items.
    """
    old, settled = link.value, link.settled
    added = None
    if key in registry.fields:
        pass  # its codec takes the value whole
    elif appended and type(old) is type(value) is FrozenList:
        added = value[len(old) :]
    elif (added := _added(old, value)) is not None:
        settled = settled or not holds_references(old)
        added = added if settled else None
    if added is None:
        return start(key, value, link.place, revision, coding)
    if not added:
        return None, Link(value, link.place, link.checksum, settled)
    data = _to_bytes(key, added, coding)
    if not data.startswith(b"[") and coding.lenient:  # a placeholder for all the items
        data = b"[%s]" % b",".join(_to_bytes(key, item, coding) for item in added)
    checksum = crc32(data, link.checksum)
    settled = settled and not holds_references(added)
    change = Change(key, revision, EXTEND, link.place, checksum, data)
    return change, Link(value, link.place, checksum, settled)


def _added(old: Any, new: Any) -> list[Any] | None:
    """The items that a list has gained; none for an unchanged value; ``None`` if it is another."""
    if type(old) is type(new) is FrozenList:
        added = added_items(old, new)
        if added is None and len(new) >= len(old) and all(map(same, old, new)):
            return new[len(old) :]
        return added
    return [] if same(old, new) else None


def follow(chain: Sequence[Change], coding: Coding) -> Link:
    """Where a chain that starts by setting a value ends. ``ValueError`` if it is not intact."""
    first, checksum = chain[0], 0
    for change in chain:
        checksum = crc32(change.data, checksum)
        if checksum != change.checksum or change.operation != (SET if change is first else EXTEND):
            raise ValueError
    value = first.operand(coding)
    if len(chain) > 1:
        lists = [value, *(change.operand(coding) for change in chain[1:])]
        if not all(type(items) is list for items in lists):
            raise SerializationError("Items were added to a value that is no list", key=first.key)
        value = [item for items in lists for item in items]
    frozen = naming(first.key, "The data is malformed", freeze, value)
    return Link(frozen, first.place, checksum)
