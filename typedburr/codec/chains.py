"""A key's value as a chain of changes: one that sets it, and those that have altered it since."""

import json
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple
from zlib import crc32

from typedburr.codec.coding import MALFORMED, Coding, naming
from typedburr.codec.frozen import FrozenDecoder
from typedburr.codec.kinds import holds_references
from typedburr.codec.patches import Patched, edits, same_items, unchanged
from typedburr.codec.registry import registry
from typedburr.values.copying import freeze
from typedburr.values.frozen import FrozenList, frozen_list

SET, EXTEND, PATCH, DELETE = "set", "extend", "patch", "delete"
_SCALARS = (int, float, bool, type(None))
_FIRST_BYTE, _WITHOUT_BRACKETS = itemgetter(slice(1)), itemgetter(slice(1, -1))
_SMALL = 512
"""A value of fewer bytes is set anew, not patched."""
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
    """The value that is set, what it is extended by, or the edits, as the codec's JSON."""

    def operand(self, coding: Coding) -> Any:
        return coding.decode(self.key, naming(self.key, MALFORMED, _parsed, self.data))


class Link(NamedTuple):
    """The end of a key's chain."""

    value: Any
    place: int
    checksum: int
    credit: int
    """The chain's bytes, less twice those of its patches. At none, a new chain loads faster."""
    settled: bool = False
    """Whether the value is known to hold nothing that can have changed since it was stored."""


Advance = tuple[Change | None, Link]


def _parsed(data: bytes) -> Any:
    return json.loads(data.decode("utf-8", "surrogatepass"))


def _to_bytes(key: str, value: Any, coding: Coding) -> bytes:
    data = coding.encode(key, value)
    return b"%d" % data if type(data) is int else _to_json(data).encode("utf-8", "surrogatepass")


def _worth(operation: str, data: bytes) -> int:
    return -len(data) if operation == PATCH else len(data)


def start(key: str, value: Any, place: int, revision: int, coding: Coding) -> Advance:
    data = _to_bytes(key, value, coding)
    checksum = crc32(data)
    return Change(key, revision, SET, place, checksum, data), Link(
        value, place, checksum, len(data)
    )


def deletion(key: str, revision: int) -> Change:
    return Change(key, revision, DELETE, 0, 0, b"")


def advance(
    key: str, link: Link, value: Any, revision: int, coding: Coding, *, appended: bool
) -> Advance:
    """The change, if one is needed, after which the chain gives ``value``.

    ``appended`` vouches that ``value`` is the link's list with more items.
    """
    old = link.value
    if key in registry.fields or (type(value) in _SCALARS and value is not old):
        return start(key, value, link.place, revision, coding)  # a field's codec takes it whole
    if appended and type(old) is type(value) is FrozenList:
        operation, operand = EXTEND, value[len(old) :]
    else:
        operation, operand = _difference(link, value)
        if operation != SET and not link.settled and holds_references(old):
            operation = SET
        link = link._replace(settled=True)
    if operation == SET:
        return start(key, value, link.place, revision, coding)
    if not operand:
        return None, link._replace(value=value)
    data = _to_bytes(key, operand, coding)
    if (credit := link.credit + _worth(operation, data)) <= 0:
        return start(key, value, link.place, revision, coding)
    checksum = crc32(data, link.checksum)
    settled = link.settled and not holds_references(operand)
    change = Change(key, revision, operation, link.place, checksum, data)
    return change, Link(value, link.place, checksum, credit, settled)


def _difference(link: Link, new: Any) -> tuple[str, Any]:
    """The operation and its operand, which is empty if nothing has changed."""
    old = link.value
    if type(old) is type(new) is FrozenList:
        if same_items(old, new):
            return EXTEND, new[len(old) :]
    elif unchanged(old, new):
        return EXTEND, None
    if type(old) is type(new) is str:
        return (
            (EXTEND, new[len(old) :]) if len(old) > _SMALL and new.startswith(old) else (SET, None)
        )
    found = edits(old, new) if link.credit > _SMALL else None
    return (SET if found is None else PATCH), found


def follow(chain: Sequence[Change], coding: Coding) -> Link:
    """The end of a chain. ``ValueError`` if it is not intact."""
    return end_of([(change.operation, change.data) for change in chain], chain[-1], coding)


def end_of(chain: Sequence[tuple[str, bytes]], last: Change, coding: Coding) -> Link:
    """``follow``, for operations and data. A history has thousands, taken here a run at a time."""
    checksum, credit, operands = 0, 0, []
    for operation, run in groupby(chain, itemgetter(0)):
        pieces = list(map(itemgetter(1), run))
        whole = b"".join(pieces)
        checksum, credit = crc32(whole, checksum), credit + _worth(operation, whole)
        if operation == EXTEND and set(map(_FIRST_BYTE, pieces)) == {b"["}:
            pieces = [b"[%s]" % b",".join(map(_WITHOUT_BRACKETS, pieces))]
        operands += [(operation, piece) for piece in pieces]
    if not operands or checksum != last.checksum:
        raise ValueError
    value = naming(last.key, MALFORMED, _rebuild, operands, FrozenDecoder(last.key, coding))
    return Link(value, last.place, checksum, credit)


def _rebuild(operands: list[tuple[str, bytes]], decoder: FrozenDecoder) -> Any:
    first, *rest = [(operation, decoder.decode(_parsed(data))) for operation, data in operands]
    if type(first[1]) is str:
        return "".join(text for _, text in (first, *rest))
    if [operation for operation, _ in rest] == [EXTEND]:
        return frozen_list(first[1], list.copy(rest[0][1]))
    patched = Patched(first[1])
    for operation, operand in rest:
        if operation == EXTEND:
            patched.extend(operand)
        else:
            for edit in operand:
                patched.edit(*edit)
    return freeze(patched.value)
