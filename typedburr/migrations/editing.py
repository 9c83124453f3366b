"""The ordinary copy of stored values that a migration edits, and what it has changed there."""

from operator import is_
from typing import Any

from typedburr.codec.registry import registry
from typedburr.codec.stored import StoredObject, taken_apart
from typedburr.errors import SerializationError
from typedburr.values.comparing import same
from typedburr.values.copying import thaw
from typedburr.values.kinds import ATOMS, DICT, Kind, kind_for, ordinary_type

_MOST_REPEATED = 2_000_000
"""How many values the further copies of repeated parts may hold."""
_NOTHING = object()


class Editor:
    def __init__(self) -> None:
        self._sources: dict[int, tuple[object, object]] = {}
        """By the id of each copied container: the stored one, and the copy, which keeps the id."""
        self._seen: set[int] = set()
        self._repeated = 0

    def editable(self, values: dict[str, Any]) -> dict[str, Any]:
        """A part that occurs twice gets two copies, so that a loop edits each once."""
        self._seen, self._repeated = set(), 0
        return {key: self._copy(value) for key, value in values.items()}

    def _copy(self, value: Any) -> Any:
        if type(value) in ATOMS:
            return value
        if (kind := _kind(value)) is None:
            return thaw(value)
        if type(value) is StoredObject or kind.shape == "record":
            stored = value if type(value) is StoredObject else taken_apart(value)
            made = stored | self._copies(value, dict(stored))
            vars(made)["as_stored"] = stored if stored.as_stored is None else stored.as_stored
            return made
        items = self._copies(value, kind.items(value))
        made = kind.build(ordinary_type(value), items, kind.attributes(value))
        self._sources[id(made)] = self._source(value, value), made
        return made

    def _copies(self, holder: object, items: Any) -> Any:
        self._repeated += len(items) if id(holder) in self._seen else 0
        self._seen.add(id(holder))
        if self._repeated > _MOST_REPEATED:
            raise SerializationError("The stored values repeat too many large parts to migrate")
        if type(items) is dict:
            return {key: self._copy(item) for key, item in items.items()}
        return list(map(self._copy, items))

    def _source(self, value: object, default: object) -> Any:
        return self._sources[id(value)][0] if id(value) in self._sources else default

    def changes_only(self, new: Any, old: Any = _NOTHING) -> Any:
        """``new``, in which each part that is as it was stored is that stored object again.

        ``old`` is what was stored in its place. A part that has been moved knows its own.
        """
        if type(new) is StoredObject:
            return self._object(new)
        old = self._source(new, old)
        kind = None if type(new) in ATOMS else _kind(new)
        if kind is None or kind.shape == "record":
            return old if same(old, new) else new
        cls, attributes = ordinary_type(new), kind.attributes(new)
        is_alike = ordinary_type(old) is cls and kind.attributes(old) == attributes
        before = kind.items(old) if is_alike else None
        items = self._items(kind.items(new), before)
        if _are_the_same(items, before, is_ordered=kind.shape != "set"):
            return old
        return kind.build(cls, items, attributes)

    def _object(self, new: StoredObject) -> Any:
        if (old := new.as_stored) is None:
            return new
        fields = self._items(dict(new), old)
        if fields.keys() == old.keys() and all(fields[name] is old[name] for name in old):
            return old if old.origin.instance is None else old.origin.instance
        return new | fields

    def _items(self, items: Any, before: Any) -> Any:
        if type(items) is dict:
            known = before or {}
            return {k: self.changes_only(v, known.get(k, _NOTHING)) for k, v in items.items()}
        known = iter(before or ())
        return [self.changes_only(item, next(known, _NOTHING)) for item in items]


def _kind(value: object) -> Kind | None:
    """``None`` for a value that is handed over whole, such as one with a codec of its own."""
    if type(value) is StoredObject:
        return DICT
    kind = kind_for(value)
    return None if not kind or kind.shape == "bytes" or registry.covers(type(value)) else kind


def _are_the_same(items: Any, before: Any, *, is_ordered: bool) -> bool:
    if before is None or len(items) != len(before):
        return False
    if type(items) is dict:
        return all(map(same, items, before)) and all(map(is_, items.values(), before.values()))
    return all(map(is_, items, before)) if is_ordered else {*map(id, items)} == {*map(id, before)}
