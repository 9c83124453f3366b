"""Private, editable copies of frozen values, made item by item as they are reached."""

from collections.abc import Iterator
from itertools import compress, count, repeat
from typing import Any, Self, SupportsIndex

from typedburr.values.bulk import are_flat, copied_records, for_each, of_type
from typedburr.values.copying import FEW, Walk
from typedburr.values.frozen import DraftFields, FrozenDict, FrozenList
from typedburr.values.kinds import ATOMS, Kind, StandIn, is_constant_type, kind_for
from typedburr.values.measures import is_frozen

_MOST_COPIES = 256
"""How often one deep part is copied in one go. Its further occurrences stay frozen."""
_DEEPEST_IN_BULK = 3
_LONG = 32
"""From this length on, a slice of a lazy list is lazy too."""


class Sources(dict[int, Any]):
    """By the id of each draft, the frozen value that it was made from.

    A lazy draft refers back to this, so its owner calls ``release`` when done, to leave no cycle.
    """

    __slots__ = ("drafts", "families")

    def __init__(self) -> None:
        self.drafts: list[Any] = []
        """Kept alive, so that their ids are not used again."""
        self.families: dict[int, list[LazyList]] = {}
        """By id: a lazy list with its slices, which share the items that none has reached yet."""

    def release(self) -> None:
        self.clear()
        self.drafts.clear()
        self.families.clear()


class Drafts(Walk):
    """Turns frozen values into drafts, and returns any other value as it is.

    Each place gets its own draft: that two places share a frozen value is not the user's doing.
    """

    __slots__ = ("_copies", "_depth", "exposed", "lazy", "sources")

    def __init__(self, sources: Sources, *, lazy: bool) -> None:
        self.sources = sources
        self.lazy = lazy
        self.exposed = False
        """Whether an object that is held by reference was handed out, and so may have changed."""
        self._depth = 0
        self._copies: dict[int, int] = {}

    def record_fields(self, cls: type[Any], entries: dict[str, Any]) -> DraftFields:
        fields = dict.__new__(DraftFields)
        fields.update(entries)
        return fields

    def convert(self, value: Any) -> Any:
        cls = type(value)
        if cls in ATOMS:
            return value
        draft: Any
        if cls is FrozenList and self.lazy:
            draft = self.lazy_list(value.copy())
        elif cls is FrozenDict and self.lazy:
            draft = dict.__new__(LazyDict)
            draft.update(value)
            draft.drafts = self
        elif (kind := kind_for(value)) is None:
            self.exposed = self.exposed or not is_constant_type(cls)
            return value
        elif is_frozen(value) or isinstance(value, (tuple, frozenset)):
            draft = self._copy(value, kind)
        else:
            return value
        if draft is not value:
            self.sources[id(draft)] = value
            self.sources.drafts.append(draft)
        return draft

    def lazy_list(self, items: list[Any]) -> "LazyList":
        draft = list.__new__(LazyList)
        draft.extend(items)
        draft.drafts = self
        return draft

    def convert_items(self, items: list[Any]) -> list[Any]:
        if len(items) < FEW or self._depth >= _DEEPEST_IN_BULK:
            return super().convert_items(items)
        types = set(map(type, items))
        for cls in types - ATOMS:
            if len(types) == 1:
                items[:] = self._convert_alike(items)
            else:
                places = list(compress(count(), of_type(cls, items)))
                drafts = self._convert_alike(list(map(items.__getitem__, places)))
                for_each(items.__setitem__, places, drafts)
        return items

    def _convert_alike(self, values: list[Any]) -> list[Any]:
        """``convert`` for values of one class."""
        cls = type(values[0])
        drafts: list[Any] | None = None
        if cls is FrozenDict and are_flat(map(dict.values, values)):
            drafts = list(map(dict.copy, values))
        elif cls is FrozenList and are_flat(values):
            drafts = list(map(list.copy, values))
        elif cls is FrozenDict and self.lazy:
            drafts = list(map(dict.__new__, repeat(LazyDict, len(values))))
            for_each(dict.update, drafts, values)
            for_each(setattr, drafts, repeat("drafts"), repeat(self))
        else:
            self._descend()
            drafts = copied_records(values, self.convert_items)
            self._depth -= 1
        if drafts is None:
            return list(map(self.convert, values))
        self.sources.update(zip(map(id, drafts), values, strict=True))
        self.sources.drafts += drafts
        return drafts

    def _copy(self, value: Any, kind: Kind) -> Any:
        if self._depth > 1:  # unfolding heavily shared parts in full would never end
            copies = self._copies[id(value)] = self._copies.get(id(value), 0) + 1
            if copies > _MOST_COPIES:
                return value
        self._descend()
        draft = self.copy(value, kind)
        self._depth -= 1
        return draft

    def _descend(self) -> None:
        if self._depth == 0:
            self._copies.clear()
        self._depth += 1


class LazyList(StandIn, list[Any]):
    """Holds frozen items until they are asked for. C code that reaches past it gets those."""

    __slots__ = ("drafts",)
    ordinary = list
    drafts: Drafts

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._slice(index)
        item = list.__getitem__(self, index)
        if type(item) not in ATOMS:
            if self.drafts.sources.families and (is_frozen(item) or isinstance(item, tuple)):
                self._reach_family()
            item = self[index] = self.drafts.convert(list.__getitem__(self, index))
        return item

    def _reach(self, part: slice) -> list[Any]:
        self._reach_family()
        items = self[part] = self.drafts.convert_items(list.__getitem__(self, part))
        return items

    def _slice(self, part: slice) -> list[Any]:
        """A window over a long history is cut without making a draft of each message."""
        items = list.__getitem__(self, part)
        if len(items) < _LONG or len(set(map(id, list.__iter__(self)))) < len(self):
            return self._reach(part)  # a family could not tell two places of one item apart
        families, cut = self.drafts.sources.families, self.drafts.lazy_list(items)
        family = families[id(cut)] = families.setdefault(id(self), [self])
        family.append(cut)
        if len(family) > FEW:
            self._reach_family()
        return cut

    def _reach_family(self) -> None:
        """An edit of an item has to show in the list and in its slices, so all get one draft."""
        families = self.drafts.sources.families
        if family := families.get(id(self)):
            items = {id(item): item for member in family for item in list.__iter__(member)}
            drafts = dict(zip(items, self.drafts.convert_items([*items.values()]), strict=True))
            for member in family:
                member[:] = [drafts[id(item)] for item in list.__iter__(member)]
                del families[id(member)]

    def __iter__(self) -> Iterator[Any]:
        """Reaches ever longer runs of items, so that a loop that ends early has cost little."""
        reached, size = 0, len(self)
        for index, item in enumerate(list.__iter__(self)):
            if index >= reached or len(self) != size:
                reached = 4 * index + 2 if len(self) == size else index + 1
                item, size = self._reach(slice(index, reached))[0], len(self)
            yield item

    def __reversed__(self) -> Iterator[Any]:
        return (self[index] for index in reversed(range(len(self))) if index < len(self))

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, list):
            return self.copy() + other
        joined = self._slice(slice(None))
        joined += other
        return joined

    def __radd__(self, other: Any) -> Any:
        self.copy()  # reaches each item; the sum is left to list, so that += stays in place
        return NotImplemented

    def __mul__(self, times: SupportsIndex) -> list[Any]:
        return self.copy() * times

    __rmul__ = __mul__

    def __imul__(self, times: SupportsIndex) -> Self:
        self[:] = self * times
        return self

    def copy(self) -> list[Any]:
        return self._reach(slice(None))

    __copy__ = copy

    def pop(self, index: SupportsIndex = -1, /) -> Any:
        self._reach_family()
        return self.drafts.convert(list.pop(self, index))


class LazyDict(StandIn, dict[Any, Any]):
    """The same for a dict's values."""

    __slots__ = ("drafts",)
    ordinary = dict
    drafts: Drafts

    def __getitem__(self, key: Any) -> Any:
        item = dict.__getitem__(self, key)
        if type(item) not in ATOMS:
            item = self[key] = self.drafts.convert(item)
        return item

    def __iter__(self) -> Iterator[Any]:
        # Overriding this makes dict(), ** and copy() go through __getitem__.
        return dict.__iter__(self)

    def __copy__(self) -> dict[Any, Any]:
        return dict(self)

    def _reach_all(self) -> None:
        drafts = self.drafts.convert_items(list(dict.values(self)))
        dict.update(self, zip(list(self), drafts, strict=True))

    def get(self, key: Any, default: Any = None, /) -> Any:
        return self[key] if key in self else default

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        return self[key] if key in self else dict.setdefault(self, key, default)

    def pop(self, key: Any, /, *default: Any) -> Any:
        return self.drafts.convert(dict.pop(self, key, *default))

    def popitem(self) -> tuple[Any, Any]:
        key, item = dict.popitem(self)
        return key, self.drafts.convert(item)

    def values(self) -> Any:
        self._reach_all()
        return dict.values(self)

    def items(self) -> Any:
        self._reach_all()
        return dict.items(self)
