"""Private, editable copies of frozen values, made item by item as they are reached."""

from collections.abc import Iterator
from itertools import chain, compress, count, islice
from operator import length_hint
from typing import Any, Self, SupportsIndex

from typedburr.values.bulk import DraftBatch, can_be_batched, dict_of, for_each, of_type
from typedburr.values.copying import FEW, Walk
from typedburr.values.frozen import DraftFields, FrozenDict, FrozenFields, FrozenList
from typedburr.values.kinds import ATOMS, Kind, StandIn, is_constant_type, kind_for, kind_of
from typedburr.values.measures import is_frozen

_MOST_COPIES = 256
"""How often one deep part is copied in one go. Its further occurrences stay frozen."""
_DEEPEST_IN_BULK = 3
_PARTS_IN_BULK = 48
"""How many parts of a value, on average, are copied with it. What is larger waits to be reached."""
_FIRST = 3
"""So many items of a long list are reached one by one."""
_LONG = 32
"""From this length on, a slice of a lazy list is lazy too, and a loop starts item by item."""


class Sources(dict[int, Any]):
    """By the id of each draft that may have been edited, the frozen value that it was made from.

    A lazy draft refers back to this, so its owner calls ``release`` when done, to leave no cycle.
    """

    __slots__ = ("batches", "drafts", "families")

    def __init__(self) -> None:
        self.drafts: list[Any] = []
        """Kept alive, so that their ids are not used again."""
        self.batches: list[DraftBatch] = []
        """Each comes after those of its parts. Their drafts are listed once found to be edited."""
        self.families: dict[int, list[LazyList]] = {}
        """By id: a lazy list with its slices, which share the items that none has reached yet."""

    def unedited(self) -> dict[int, Any]:
        """By id: the frozen value of each draft of a batch that is still the same as that."""
        found: dict[int, Any] = {}
        for batch in self.batches:
            found.update(zip(map(id, batch.drafts), batch.originals, strict=True))
            for index in batch.edited(self):
                identity = id(batch.drafts[index])
                self[identity] = found.pop(identity)
        return found

    def release(self) -> None:
        self.clear()
        self.batches.clear()
        self.drafts.clear()
        self.families.clear()


class Drafts(Walk):
    """Turns frozen values into drafts, and returns any other value as it is.

    Each place gets its own draft: that two places share a frozen value is not the user's doing.
    """

    __slots__ = ("_copies", "_depth", "_room", "exposed", "lazy", "sources")

    def __init__(self, sources: Sources, *, lazy: bool) -> None:
        self.sources = sources
        self.lazy = lazy
        self.exposed = False
        """Whether an object that is held by reference was handed out, and so may have changed."""
        self._depth = 0
        self._room = 0
        """How many more parts may be copied in batches."""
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
        outer_room, self._room = self._room, _PARTS_IN_BULK * len(items)
        self._convert_by_class(items, FEW)
        self._room = outer_room
        return items

    def _convert_by_class(self, items: list[Any], smallest_batch: int = 1) -> list[Any]:
        types = set(map(type, items))
        for cls in types - _NEVER_DRAFTED:
            if kind_of(cls) is None:
                self.exposed = self.exposed or not is_constant_type(cls)
            elif len(types) == 1:
                items[:] = self._convert_alike(items.copy(), smallest_batch)
            else:
                self._convert_some(items, list(of_type(cls, items)), smallest_batch)
        return items

    def _convert_some(self, items: list[Any], chosen: list[bool], smallest_batch: int) -> None:
        drafts = self._convert_alike(list(compress(items, chosen)), smallest_batch)
        for_each(items.__setitem__, compress(count(), chosen), drafts)

    def _convert_alike(self, values: list[Any], smallest_batch: int) -> list[Any]:
        """``convert`` for values of one class."""
        if len(values) < smallest_batch or not can_be_batched(cls := type(values[0])):
            return list(map(self.convert, values))
        holders = values
        if cls is not FrozenList and cls is not FrozenDict:
            holders = list(map(dict_of, values))
            if not all(of_type(FrozenFields, holders)):  # the others are new, or drafts already
                self._convert_some(values, list(of_type(FrozenFields, holders)), smallest_batch)
                return values
        if (size := sum(map(len, holders))) > self._room:
            self._depth += 1  # all that finds no room is one go, as it may be heavily shared
            drafts = list(map(self.convert, values))
            self._depth -= 1
            return drafts
        self._room -= size
        batch = DraftBatch(values, self._convert_by_class)
        self.sources.batches.append(batch)
        return batch.drafts

    def _copy(self, value: Any, kind: Kind) -> Any:
        if self._depth > 1:  # unfolding heavily shared parts in full would never end
            copies = self._copies[id(value)] = self._copies.get(id(value), 0) + 1
            if copies > _MOST_COPIES:
                return value
        elif self._depth == 0:
            self._copies.clear()
        self._depth += 1
        draft = self.copy(value, kind)
        self._depth -= 1
        return draft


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
        return chain.from_iterable(self._runs())

    def _runs(self) -> Iterator[Iterator[Any]]:
        """A loop that ends early costs little, and one that goes on gets the rest in a batch."""
        live = list.__iter__(self)
        while left := length_hint(live):
            index = len(self) - left
            size = 1 if index < _FIRST and left > _LONG else left
            self._reach(slice(index, index + size))
            yield islice(live, size)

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


_NEVER_DRAFTED = ATOMS | {list, dict, LazyList, LazyDict}
