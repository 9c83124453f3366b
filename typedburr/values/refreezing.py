"""Freezing drafts again. What was not edited comes back as the very same object."""

from collections.abc import Callable
from itertools import compress, count, repeat
from operator import is_, is_not, length_hint
from typing import Any

from typedburr.values.bulk import are_shallow_copies, are_unedited, for_each
from typedburr.values.comparing import same_parts
from typedburr.values.copying import FEW, Freezer
from typedburr.values.drafts import Sources
from typedburr.values.frozen import FrozenDict, FrozenList, frozen_dict, frozen_list
from typedburr.values.kinds import Kind
from typedburr.values.measures import height

Revise = Callable[[Any, Any], Any]
"""Given a frozen record and its edited, frozen copy, gives the record to store."""

_TOGETHER = 128
"""So many drafts are looked at together. With one edit among them, each is looked at alone."""


class Refreezer(Freezer):
    __slots__ = ("_grown_from", "_revise", "_sources")

    def __init__(self, sources: Sources, revise: Revise | None = None) -> None:
        super().__init__()
        self._sources = sources
        self._revise = revise
        self._grown_from: dict[int, FrozenList] = {}

    def only_grew(self, old: object, frozen: object) -> bool:
        """Whether ``frozen`` was a draft of the list ``old``, with nothing but items added."""
        return old is not None and self._grown_from.get(id(frozen)) is old

    def convert_items(self, items: list[Any]) -> list[Any]:
        sources = self._sources
        if len(items) >= FEW and sources:
            places = list(compress(count(), map(sources.__contains__, map(id, items))))
            for start in range(0, len(places), _TOGETHER):
                some = places[start : start + _TOGETHER]
                drafts = list(map(items.__getitem__, some))
                if are_unedited(drafts, sources):
                    for_each(items.__setitem__, some, map(sources.__getitem__, map(id, drafts)))
        return super().convert_items(items)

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
        changed = _differing(items, source)
        if len(changed) == size >= FEW and are_shallow_copies(source, items[:size]):
            items[:size], changed = source, []  # a history that was read from end to end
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


def _differing(items: list[Any], source: list[Any]) -> list[int]:
    """The indexes at which two lists hold different objects."""
    rest = iter(items)
    differences = map(is_not, rest, source)
    if not any(differences):  # twice as quick as to count along
        return []
    passed = len(items) - length_hint(rest)
    return [passed - 1, *compress(count(passed), differences)]
