"""Private, editable copies of frozen values, made item by item as they are reached."""

from collections.abc import Callable, Iterator
from itertools import compress, count
from operator import is_, is_not
from typing import Any, SupportsIndex

from typedburr.state.copying import (
    Copier,
    Freezer,
    Walk,
    copier_for,
    is_frozen,
    is_model_type,
    may_change,
    same,
)
from typedburr.state.frozen import ATOMS, FrozenDict, FrozenList, StandIn, frozen_list

Sources = dict[int, tuple[Any, Any]]
"""By the id of each draft: the frozen value it was made from, and the draft itself."""


class DraftFields(dict[str, Any]):
    """The ``__dict__`` of a model that was copied out of a State."""

    __slots__ = ()

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return dict, (self.copy(),)


class Drafts(Walk):
    """Turns frozen values into drafts, and returns any other value as it is."""

    __slots__ = ("exposed", "lazy", "sources")
    fields_type = DraftFields

    def __init__(self, sources: Sources, *, lazy: bool) -> None:
        self.sources = sources
        self.lazy = lazy
        self.exposed = False
        """Whether an object that is held by reference was handed out, and so may have changed."""

    def convert(self, value: Any) -> Any:
        cls = type(value)
        if cls in ATOMS:
            return value
        copier = copier_for(cls)
        if copier is None:
            self.exposed = self.exposed or may_change(value)
            return value
        draft: Any
        if self.lazy and cls is FrozenList:
            draft = list.__new__(_LazyList)
            list.extend(draft, list.copy(value))
            draft.drafts = self
        elif self.lazy and cls is FrozenDict:
            draft = dict.__new__(_LazyDict)
            dict.update(draft, value)
            draft.drafts = self
        elif is_frozen(value) or isinstance(value, tuple):
            draft = copier(value, self)
        else:
            return value
        if draft is not value:
            self.sources[id(draft)] = value, draft
        return draft


class Settler(Freezer):
    """Freezes drafts again. What was not edited comes back as the very same object."""

    __slots__ = ("_revise", "_sources")

    def __init__(self, sources: Sources, revise: Callable[[Any, Any], Any] | None = None) -> None:
        """``revise(before, after)`` gives what to store for a model that was edited."""
        super().__init__()
        self._sources = sources
        self._revise = revise

    def copy(self, value: Any, copier: Copier) -> Any:
        if id(value) not in self._sources:
            return copier(value, self)
        source = self._sources[id(value)][0]
        if isinstance(source, FrozenList):
            return self._settle_list(list.copy(value), source)
        settled = copier(value, self)
        if not is_model_type(type(source)):
            return source if same(source, settled, is_) else settled
        if not same(source, settled, is_):
            return self._revise(source, settled) if self._revise else settled
        return (
            source if same(source.__pydantic_private__, settled.__pydantic_private__) else settled
        )

    def _settle_list(self, items: list[Any], source: FrozenList) -> FrozenList:
        touched = list(compress(count(), map(is_not, items, source)))
        for index in (*touched, *range(len(source), len(items))):
            items[index] = self.convert(items[index])
        if len(items) == len(source) and all(items[index] is source[index] for index in touched):
            return source
        return frozen_list(items)


class _LazyList(StandIn, list[Any]):
    """Holds frozen items until they are asked for. C code that reaches past it gets those."""

    __slots__ = ("drafts",)
    ordinary = list
    drafts: Drafts

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        item = self.drafts.convert(list.__getitem__(self, index))
        list.__setitem__(self, index, item)
        return item

    def __iter__(self) -> Iterator[Any]:
        for index, item in enumerate(list.__iter__(self)):
            yield item if type(item) in ATOMS else self[index]

    def __reversed__(self) -> Iterator[Any]:
        return (self[index] for index in reversed(range(len(self))) if index < len(self))

    def __add__(self, other: Any) -> Any:
        return self.copy() + other

    def __radd__(self, other: Any) -> Any:
        return list.__add__(other, self.copy()) if isinstance(other, list) else NotImplemented

    def copy(self) -> list[Any]:
        return list(self)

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
