"""Private, editable copies of frozen values, made item by item as they are reached."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress, count
from operator import is_not, length_hint
from typing import Any, Self, SupportsIndex

from typedburr.values.copiers import Copier, Walk, copier_for, is_frozen, is_model_type, may_change
from typedburr.values.copying import Freezer, same_parts
from typedburr.values.frozen import (
    ATOMS,
    DraftFields,
    FrozenDict,
    FrozenList,
    StandIn,
    frozen_dict,
    frozen_list,
)

_ABSENT = object()
_MOST_COPIES = 256
"""How often one deep part is copied in one go. Its further occurrences stay frozen."""

Sources = dict[int, Any]
"""By the id of each draft, the frozen value it was made from; by minus that id, the draft itself.

A lazy draft refers back to this, so its owner clears it when done, to leave no cycle behind.
"""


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

    def model_fields(self, model: type[Any], entries: dict[str, Any]) -> DraftFields:
        return DraftFields(entries)

    def convert(self, value: Any) -> Any:
        cls = type(value)
        if cls in ATOMS:
            return value
        draft: Any
        if cls is FrozenList and self.lazy:
            draft = list.__new__(_LazyList)
            draft.extend(value.copy())
            draft.drafts = self
        elif cls is FrozenDict and self.lazy:
            draft = dict.__new__(_LazyDict)
            draft.update(value)
            draft.drafts = self
        elif (copier := copier_for(cls)) and (is_frozen(value) or isinstance(value, tuple)):
            draft = self._copy(value, copier)
        else:
            self.exposed = self.exposed or may_change(value)
            return value
        if draft is not value:
            identity = id(draft)  # a pair for each draft would keep the collector busy
            self.sources[identity], self.sources[-identity] = value, draft
        return draft

    def _copy(self, value: Any, copier: Copier) -> Any:
        depth = self._depth
        if depth == 0:
            self._copies.clear()
        elif depth > 1:  # unfolding heavily shared parts in full would never end
            copies = self._copies[id(value)] = self._copies.get(id(value), 0) + 1
            if copies > _MOST_COPIES:
                return value
        self._depth = depth + 1
        draft = copier(value, self)
        self._depth = depth
        return draft


class Settler(Freezer):
    """Freezes drafts again. What was not edited comes back as the very same object."""

    __slots__ = ("_grown_from", "_revise", "_sources")

    def __init__(self, sources: Sources, revise: Callable[[Any, Any], Any] | None = None) -> None:
        """``revise(before, after)`` gives what to store for a model that was edited."""
        super().__init__()
        self._sources = sources
        self._revise = revise
        self._grown_from: dict[int, FrozenList] = {}

    def only_grew(self, old: object, settled: object) -> bool:
        """Whether ``settled`` was a draft of the list ``old``, with nothing but items added."""
        return old is not None and self._grown_from.get(id(settled)) is old

    def convert(self, value: Any) -> Any:
        source = self._sources.get(identity := id(value))
        if source is not None and identity not in self._copies:
            # Most drafts were only read, and need no frozen copy to show it.
            if self._is_unedited(value, source):
                self._copies[identity] = source
                return source
        return super().convert(value)

    def copy(self, value: Any, copier: Copier) -> Any:
        source = self._sources.get(id(value))
        if source is None:
            return copier(value, self)
        if type(source) is FrozenList:
            return self._settle_list(list.copy(value), source)
        if type(source) is FrozenDict:
            return self._settle_dict(dict(dict.items(value)), source)
        settled = copier(value, self)
        if not is_model_type(type(source)):
            return source if same_parts(source, settled) else settled
        if not same_parts(source, settled):
            return self._revise(source, settled) if self._revise else settled
        unmarked = source.__pydantic_fields_set__ == settled.__pydantic_fields_set__
        return source if unmarked else settled

    def _is_unedited(self, draft: Any, source: Any) -> bool:
        """A quick test, which a container fails if one of its items was reached."""
        if type(source) is FrozenList or type(source) is FrozenDict:
            return same_parts(source, draft)
        fields = getattr(draft, "__dict__", None)
        if type(fields) is not DraftFields or len(fields) != len(original := source.__dict__):
            return False
        for name, value in fields.items():
            old = original.get(name, _ABSENT)
            if value is not old and not self._settles_as(value, old):
                return False
        return (
            draft.__pydantic_fields_set__ == source.__pydantic_fields_set__
            and not (draft.__pydantic_extra__ or source.__pydantic_extra__)
            and not (draft.__pydantic_private__ or source.__pydantic_private__)
        )

    def _settles_as(self, value: Any, old: Any) -> bool:
        """Whether a field holds an unedited draft of its old value."""
        if self._sources.get(id(value), value) is not old:
            return False
        self._depth += 1
        settled = self.convert(value)
        self._depth -= 1
        return settled is old

    def _settle_list(self, items: list[Any], source: FrozenList) -> FrozenList:
        intact = len(items) >= len(source)
        for index in _differing(items, source):
            item = items[index] = self.convert(items[index])
            intact = intact and item is source[index]
        if intact and len(items) == len(source):
            return source
        for index in range(len(source), len(items)):
            items[index] = self.convert(items[index])
        settled = frozen_list(items)
        if intact:
            self._grown_from[id(settled)] = source
        return settled

    def _settle_dict(self, entries: dict[Any, Any], source: FrozenDict) -> FrozenDict:
        for key in compress(entries, map(is_not, entries.values(), map(source.get, entries))):
            entries[key] = self.convert(entries[key])
        return source if same_parts(source, entries) else frozen_dict(entries)


def _differing(items: list[Any], source: list[Any]) -> Iterable[int]:
    """The indexes at which two lists hold different objects."""
    rest = iter(items)
    differences = map(is_not, rest, source)
    if not any(differences):  # twice as quick as to count along
        return ()
    passed = len(items) - length_hint(rest)
    return [passed - 1, *compress(count(passed), differences)]


class _LazyList(StandIn, list[Any]):
    """Holds frozen items until they are asked for. C code that reaches past it gets those."""

    __slots__ = ("drafts",)
    ordinary = list
    drafts: Drafts

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        item = self[index] = self.drafts.convert(list.__getitem__(self, index))
        return item

    def __iter__(self) -> Iterator[Any]:
        convert = self.drafts.convert
        for index, item in enumerate(list.__iter__(self)):
            draft = convert(item)
            if draft is not item:
                self[index] = draft
            yield draft

    def __reversed__(self) -> Iterator[Any]:
        return (self[index] for index in reversed(range(len(self))) if index < len(self))

    def __add__(self, other: Any) -> Any:
        return self.copy() + other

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
        return list(self)

    __copy__ = copy

    def pop(self, index: SupportsIndex = -1, /) -> Any:
        return self.drafts.convert(list.pop(self, index))


class _LazyDict(StandIn, dict[Any, Any]):
    """The same for a dict's values."""

    __slots__ = ("drafts",)
    ordinary = dict
    drafts: Drafts

    def __getitem__(self, key: Any) -> Any:
        item = self[key] = self.drafts.convert(dict.__getitem__(self, key))
        return item

    def __iter__(self) -> Iterator[Any]:
        # Overriding this makes dict(), ** and copy() go through __getitem__.
        return dict.__iter__(self)

    def __copy__(self) -> dict[Any, Any]:
        return dict(self)

    def _reach_all(self) -> None:
        dict.update(self, self.drafts.convert_values(dict(dict.items(self))))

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
