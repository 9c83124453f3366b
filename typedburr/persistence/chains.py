"""A key's value as a chain of changes: one that sets it, and those that have altered it since."""

import json
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple
from zlib import crc32

from typedburr.persistence.patches import Patched, edits, same_items, unchanged
from typedburr.state.codec import KIND, MALFORMED, Coding, naming
from typedburr.state.codec_kinds import holds_references
from typedburr.state.codec_registry import registry
from typedburr.state.copying import freeze
from typedburr.state.frozen import FrozenList

SET, EXTEND, PATCH, DELETE = "set", "extend", "patch", "delete"
_KIND = KIND.encode()
_SCALARS = (int, float, bool, type(None))
_SMALL = 512
"""A value of fewer bytes is set anew, not patched."""
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Change(NamedTuple):
    """What one record did to one key."""

    key: str
    revision: int
    operation: str
    """Under lenient coding never a patch, and only a list is extended."""
    place: int
    """Orders the state's keys."""
    checksum: int
    """Of the chain up to here."""
    data: bytes
    """The value that is set, what it is extended by, or the edits, as the codec's JSON."""

    def operand(self, coding: Coding) -> Any:
        return _from_bytes(self.key, self.data, coding)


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


def _from_bytes(key: str, data: bytes, coding: Coding) -> Any:
    parsed = naming(key, MALFORMED, lambda: json.loads(data.decode("utf-8", "surrogatepass")))
    return coding.decode(key, parsed) if _KIND in data else parsed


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
        operation, operand = _difference(link, value, exact=not coding.lenient)
        if operation != SET and not link.settled and holds_references(old):
            operation = SET
        link = link._replace(settled=True)
    if operation == SET:
        return start(key, value, link.place, revision, coding)
    if not operand:
        return None, link._replace(value=value)
    data = _to_bytes(key, operand, coding)
    if coding.lenient and not data.startswith(b"["):  # one placeholder may stand for all the items
        data = b"[%s]" % b",".join(_to_bytes(key, item, coding) for item in operand)
    if (credit := link.credit + _worth(operation, data)) <= 0:
        return start(key, value, link.place, revision, coding)
    checksum = crc32(data, link.checksum)
    settled = link.settled and not holds_references(operand)
    change = Change(key, revision, operation, link.place, checksum, data)
    return change, Link(value, link.place, checksum, credit, settled)


def _difference(link: Link, new: Any, *, exact: bool) -> tuple[str, Any]:
    """The operation and its operand, which is empty if nothing has changed."""
    old = link.value
    if type(old) is type(new) is FrozenList:
        if same_items(old, new):
            return EXTEND, new[len(old) :]
    elif unchanged(old, new):
        return EXTEND, None
    if exact and type(old) is type(new) is str:
        return (
            (EXTEND, new[len(old) :]) if len(old) > _SMALL and new.startswith(old) else (SET, None)
        )
    found = edits(old, new) if exact and link.credit > _SMALL else None
    return (SET if found is None else PATCH), found


def follow(chain: Sequence[Any], coding: Coding) -> Link:
    """The end of a chain, which starts with a ``Change``. ``ValueError`` if it is not intact.

    A history has a row for each message, so the rest may be bare rows, taken a run at a time.
    """
    key, checksum, credit, operands = chain[0].key, 0, 0, []
    for operation, run in groupby(chain, itemgetter(2)):
        pieces = list(map(itemgetter(5), run))
        whole = b"".join(pieces)
        checksum, credit = crc32(whole, checksum), credit + _worth(operation, whole)
        if operation == EXTEND and all(piece[:1] == b"[" for piece in pieces):
            pieces = [b"[%s]" % b",".join([piece[1:-1] for piece in pieces])]
        operands += [(operation, piece) for piece in pieces]
    last = Change(*chain[-1])
    if checksum != last.checksum:
        raise ValueError
    decoded = [(operation, _from_bytes(key, data, coding)) for operation, data in operands]
    return Link(naming(key, MALFORMED, _rebuild, *decoded), last.place, checksum, credit)


def _rebuild(first: tuple[str, Any], *rest: tuple[str, Any]) -> Any:
    if type(first[1]) is str:
        return "".join(text for _, text in (first, *rest))
    patched = Patched(first[1])
    for operation, operand in rest:
        if operation == EXTEND:
            patched.extend(operand)
        else:
            for edit in operand:
                patched.edit(*edit)
    return freeze(patched.value)
