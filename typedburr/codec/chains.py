"""A key's value as a chain of changes: one that sets it, and those that have altered it since."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from operator import is_, itemgetter
from typing import Any, NamedTuple
from zlib import crc32

from typedburr.codec.classes import imported_class, parameters_of
from typedburr.codec.coding import EXACT, MALFORMED, Coding, naming
from typedburr.codec.diffs import diff
from typedburr.codec.forms import KIND, PARAMETERS, Data, from_bytes, to_bytes
from typedburr.codec.options import NO_CONTENTS, Contents, Reference
from typedburr.codec.patches import Patched
from typedburr.codec.registry import registry
from typedburr.errors import SerializationError
from typedburr.values.attributes import cache_names
from typedburr.values.frozen import FrozenList, frozen_list
from typedburr.values.pydantic_models import declared_fields
from typedburr.values.seals import changed_list

SET, EXTEND, PATCH, DELETE = "set", "extend", "patch", "delete"
_SCALARS = frozenset({int, float, bool, type(None)})
_FIRST_BYTE, _WITHOUT_BRACKETS = itemgetter(slice(1)), itemgetter(slice(1, -1))
_SMALL = 512
"""A value of fewer bytes is set anew, not patched."""
_NO_DATA: Any = object()

Rows = Sequence[tuple[str, bytes]]
"""The operations and data of changes, oldest first."""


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


class Link(NamedTuple):
    """The end of a key's chain."""

    value: Any
    place: int
    checksum: int
    size: int
    """The chain's bytes."""
    waste: int = 0
    """About how many of them the value no longer needs. At half, a new chain loads faster."""
    contents: Contents = NO_CONTENTS

    @property
    def rewrite(self) -> bool:
        """Whether the next record should store the value even if no step has written it."""
        return self.contents.is_stale


Advance = tuple[Change | None, Link]


def start(key: str, value: Any, place: int, revision: int, coding: Coding) -> Advance:
    encoded, contents = coding.encoded(key, value)
    data = to_bytes(encoded)
    checksum = crc32(data)
    change = Change(key, revision, SET, place, checksum, data)
    return change, Link(value, place, checksum, len(data), 0, contents)


def deletion(key: str, revision: int) -> Change:
    return Change(key, revision, DELETE, 0, 0, b"")


def advance(
    key: str, link: Link, value: Any, revision: int, coding: Coding, *, appended: bool
) -> Advance:
    """The change, if one is needed, after which the chain gives ``value``.

    ``appended`` vouches that ``value`` is the link's list with more items.
    """
    operation, operand, waste = _difference(key, link, value, coding, appended=appended)
    if operation != SET and not operand:
        return None, link._replace(value=value)
    if operation != SET:
        with suppress(SerializationError):  # the whole value's refusal has the path in it
            encoded, contents = coding.encoded(None, operand)
            data = to_bytes(encoded)
            size, waste = link.size + len(data), link.waste + waste
            if 2 * waste < size:
                checksum = crc32(data, link.checksum)
                change = Change(key, revision, operation, link.place, checksum, data)
                contents = link.contents | contents
                return change, Link(value, link.place, checksum, size, waste, contents)
    return start(key, value, link.place, revision, coding)


def _difference(
    key: str, link: Link, new: Any, coding: Coding, *, appended: bool
) -> tuple[str, Any, int]:
    """The operation, its operand, which is empty if nothing has changed, and what it discards."""
    old, whole = link.value, (SET, None, 0)
    if key in registry.fields or link.rewrite or (type(new) in _SCALARS and new is not old):
        return whole  # a field's codec takes the whole value
    are_lists = type(old) is type(new) is FrozenList
    if are_lists and appended:
        return EXTEND, new[len(old) :], 0
    if not all(_is_as_stored(each, coding) for each in link.contents.references):
        return whole
    if are_lists and len(old) <= len(new) and all(map(is_, old, new)):
        return EXTEND, new[len(old) :], 0
    if type(old) is type(new) is str and len(old) > _SMALL and new.startswith(old):
        return EXTEND, new[len(old) :], 0
    try:
        patch = diff(old, new, link.contents.unstored)
    except Exception:  # it is nested too deeply or cannot be taken apart, as encoding will say
        return whole
    if patch is None:
        return whole
    match patch.edits:
        case []:
            return EXTEND, None, 0
        case [[[], "splice", at, _, items]] if are_lists and at == len(old):
            return EXTEND, items, 0
    if link.size <= _SMALL:
        return whole
    return PATCH, [*patch.edits, patch.discarded], patch.discarded


def _is_as_stored(reference: Reference, coding: Coding) -> bool:
    try:
        return to_bytes(coding.encode(None, reference.value)) == to_bytes(reference.data)
    except SerializationError:
        return False


def is_reusable(link: Link) -> bool:
    """Whether decoding the chain now would give the link's value, and others may share that."""
    contents = link.contents
    if contents.references or contents.is_stale or not contents.is_repeatable:
        return False
    classes = contents.classes.items()
    if any(cache_names(cls) for _, cls in classes) or changed_list(link.value) is not None:
        return False  # a cached_property's result is not frozen, and heapq edits what is
    return all(imported_class(name, parameters_of(cls)) is cls for name, cls in classes)


def follow(chain: Sequence[Change], coding: Coding) -> Link:
    """The end of a chain. ``ValueError`` if it is not intact."""
    return end_of([(change.operation, change.data) for change in chain], chain[-1], coding)


def end_of(rows: Rows, last: Change, coding: Coding, base: Link | None = None) -> Link:
    """``follow``, for rows. With a reusable ``base``, they are those that came after it."""
    whole = b"".join(map(itemgetter(1), rows))
    checksum = crc32(whole, base.checksum if base else 0)
    if not (rows or base) or checksum != last.checksum:
        raise ValueError
    if base and not rows:
        return base._replace(place=last.place)
    size = len(whole) + (base.size if base else 0)
    if base is None:
        data, waste = naming(last.key, MALFORMED, _replayed, rows, _NO_DATA)
    elif type(base.value) is FrozenList and {row[0] for row in rows} <= {EXTEND}:
        data, _ = naming(last.key, MALFORMED, _replayed, rows, [])
        more, contents = coding.decoded(last.key, data)
        if not contents.is_stale:
            value, contents = frozen_list(base.value, list.copy(more)), base.contents | contents
            return Link(value, last.place, checksum, size, base.waste, contents)
    if base is not None:
        data, waste = naming(last.key, MALFORMED, _replayed, rows, EXACT.encode(None, base.value))
        waste += base.waste
    value, contents = coding.decoded(last.key, data)
    return Link(value, last.place, checksum, size, waste, contents)


def data_of(rows: Rows, start: Data = _NO_DATA) -> Data:
    """The encoded value that a chain gives. No class is needed for that.

    ``start`` is an earlier result to go on from. It stays as it is, and shares its untouched parts.
    """
    return naming(None, MALFORMED, _replayed, rows, start)[0]


def _replayed(rows: Rows, data: Data) -> tuple[Data, int]:
    """The data after ``rows``, and the bytes that their patches have discarded."""
    patched, waste = None if data is _NO_DATA else Patched(data, _default), 0
    for operation, text in _joined(rows):
        operand = from_bytes(text)
        if operation == SET:
            patched, waste = Patched(operand, _default), 0
        elif patched is None or operation not in (EXTEND, PATCH):
            raise ValueError
        elif operation == EXTEND:
            patched.extend(operand)
        else:
            stated = patched.edit(operand)
            waste += len(text) if stated is None else stated
    if patched is None:
        raise ValueError
    return patched.finish(), waste


def _joined(rows: Rows) -> Iterator[tuple[str, bytes]]:
    """A history is thousands of extensions, which are parsed much sooner as one."""
    for operation, run in groupby(rows, itemgetter(0)):
        pieces: Iterable[bytes] = list(map(itemgetter(1), run))
        if operation == EXTEND and set(map(_FIRST_BYTE, pieces)) == {b"["}:
            pieces = [b"[%s]" % b",".join(map(_WITHOUT_BRACKETS, pieces))]
        yield from ((operation, piece) for piece in pieces)


def _default(model: Data, name: str) -> Data:
    """Format 1 did not store the default of a field that a class had gained, yet edited it."""
    cls = imported_class(model[KIND], model.get(PARAMETERS))
    if cls is None or name not in declared_fields(cls):
        return {}
    return EXACT.encode(None, declared_fields(cls)[name].get_default(call_default_factory=True))
