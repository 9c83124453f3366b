"""Freezing drafts again. What was not edited comes back as the very same object."""

from collections.abc import Callable
from itertools import compress, repeat
from operator import is_, is_not
from typing import Any

from typedburr.values.bulk import differing, for_each
from typedburr.values.comparing import same_parts
from typedburr.values.copying import FEW, Freezer
from typedburr.values.drafts import Sources
from typedburr.values.frozen import FrozenDict, FrozenList, frozen_dict, frozen_list
from typedburr.values.kinds import Kind
from typedburr.values.measures import height

Revise = Callable[[Any, Any], Any]
"""Given a frozen record and its edited, frozen copy, gives the record to store."""


class Refreezer(Freezer):
    __slots__ = ("_grown_from", "_revise", "_sources", "_unedited")

    def __init__(self, sources: Sources, revise: Revise | None = None) -> None:
        super().__init__()
        self._sources = sources
        self._unedited = sources.unedited()
        self._revise = revise
        self._grown_from: dict[int, FrozenList] = {}

    def only_grew(self, old: object, frozen: object) -> bool:
        """Whether ``frozen`` was a draft of the list ``old``, with nothing but items added."""
        return old is not None and self._grown_from.get(id(frozen)) is old

    def convert(self, value: Any) -> Any:
        return super().convert(self._unedited.get(id(value), value))

    def convert_items(self, items: list[Any]) -> list[Any]:
        return super().convert_items(self._with_unedited_frozen(items))

    def _with_unedited_frozen(self, items: list[Any]) -> list[Any]:
        if self._unedited:
            items[:] = map(self._unedited.get, map(id, items), items)
        return items

    def copy(self, value: Any, kind: Kind) -> Any:
        source = self._sources.get(id(value))
        if source is None:
            return super().copy(value, kind)
        if self.depth > 1:  # it may have been moved, with parts that are not looked at again
            self.check_room(height(source) - 1)
        if type(source) is FrozenList:
            return self._refreeze_list(list.copy(value), source)
        if type(source) is FrozenDict:
            return self._refreeze_dict(kind.items(value), source)
        frozen = super().copy(value, kind)
        if same_parts(source, frozen):
            return source
        return self._revise(source, frozen) if self._revise and kind.shape == "record" else frozen

    def _refreeze_list(self, items: list[Any], source: FrozenList) -> FrozenList:
        size = len(source)
        changed = differing(self._with_unedited_frozen(items), source)
        places = [*changed, *range(size, len(items))]
        for_each(items.__setitem__, places, self.convert_items([items[at] for at in places]))
        kept = len(items) >= size and all(items[at] is source[at] for at in changed[:FEW])
        if kept and len(changed) > FEW:
            kept = all(map(is_, source, items))
        if kept and len(items) == size:
            return source
        frozen = frozen_list(items)
        if kept:
            self._grown_from[id(frozen)] = source
        return frozen

    def _refreeze_dict(self, entries: dict[Any, Any], source: FrozenDict) -> FrozenDict:
        old = map(source.get, entries, repeat(None))
        keys = list(compress(entries, map(is_not, entries.values(), old)))
        entries.update(zip(keys, self.convert_items([entries[key] for key in keys]), strict=True))
        return source if same_parts(source, entries) else frozen_dict(entries)
