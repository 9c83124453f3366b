"""Drafting many values at once, and telling which of them were edited.

An action that reads a long history gets a draft of every message. Values of one class are copied
as a *batch*, then the parts of all of them, and so on down. Each operation is mapped over a whole
batch, so that no Python code runs for a single value.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import accumulate, chain, compress, count, repeat
from operator import attrgetter, is_, is_not, length_hint, ne, not_, setitem
from typing import Any

from typedburr.values.attributes import cache_names
from typedburr.values.frozen import DraftFields, FrozenDict, FrozenList
from typedburr.values.kinds import ATOMS, MODEL, has_fields_dict, kind_of
from typedburr.values.pydantic_models import (
    assemble_models,
    checked_on_assignment,
    extra_of,
    fields_set_of,
    is_root_model,
    model_validator_functions,
    private_of,
)

ConvertItems = Callable[[list[Any]], list[Any]]

dict_of: Callable[[Any], Any] = attrgetter("__dict__")
"""``vars``, at half the cost."""
_flat = chain.from_iterable


def for_each(function: Callable[..., object], *arguments: Iterable[Any]) -> None:
    deque(map(function, *arguments), maxlen=0)


def of_type(cls: type, items: Iterable[Any]) -> Iterator[bool]:
    return map(is_, map(type, items), repeat(cls))


def can_be_batched(cls: type) -> bool:
    if cls is FrozenList or cls is FrozenDict:
        return True
    is_root = kind_of(cls) is MODEL and is_root_model(cls)
    return has_fields_dict(cls) and not is_root and not cache_names(cls)


class Containers:
    """Copies of frozen lists, or of frozen dicts, and what each copy held at first."""

    def __init__(
        self, originals: list[Any], convert: ConvertItems, *, marked: bool = False
    ) -> None:
        """``convert`` drafts the parts that are no atoms. ``marked`` asks for ``DraftFields``."""
        self._originals = originals
        self._are_dicts = isinstance(originals[0], dict)
        self._sizes = sizes = list(map(len, originals))
        self._keys = list(_flat(filter(None, originals))) if self._are_dicts else []
        self._parts = parts = list(self._parts_of(originals))
        self._nested: list[int] = []
        """Where in ``_parts`` there is no atom."""
        self.copies: list[Any]
        if marked:
            self.copies = list(map(dict.__new__, repeat(DraftFields, len(originals))))
            for_each(dict.update, self.copies, originals)
        else:
            self.copies = list(map(dict.copy if self._are_dicts else list.copy, originals))
        if not ATOMS.issuperset(map(type, parts)):
            is_nested = list(map(not_, map(ATOMS.__contains__, map(type, parts))))
            self._nested = list(compress(count(), is_nested))
            drafts = convert(list(compress(parts, is_nested)))
            for_each(parts.__setitem__, self._nested, drafts)
            owners = compress(_flat(map(repeat, self.copies, sizes)), is_nested)
            keys = compress(self._keys or _flat(map(range, sizes)), is_nested)
            for_each(setitem, owners, keys, drafts)

    def _parts_of(self, containers: list[Any]) -> Iterator[Any]:
        filled = filter(None, containers)
        return _flat(map(dict.values, filled) if self._are_dicts else filled)

    def edited(self, copies: list[Any], doubtful: Container[int]) -> list[int]:
        """The indexes of those that have changed, or that hold a draft whose id is ``doubtful``."""
        found = _unequal(list(map(len, copies)), self._sizes)
        if found:  # the originals stand in for them, to keep the others' parts in line
            copies = copies.copy()
            for_each(copies.__setitem__, found, map(self._originals.__getitem__, found))
        ids = map(id, map(self._parts.__getitem__, self._nested))
        places = list(compress(self._nested, map(doubtful.__contains__, ids)))
        places += differing(self._parts_of(copies), self._parts)
        if self._keys:
            places += differing(_flat(filter(None, copies)), self._keys)
        if places:
            found += map(bisect_right, repeat(list(accumulate(self._sizes))), places)
        return found


class DraftBatch:
    """Drafts of frozen values of one class, one that ``can_be_batched``."""

    def __init__(self, originals: list[Any], convert: ConvertItems) -> None:
        self.originals = originals
        self._cls = cls = type(originals[0])
        self._dicts: dict[Callable[[Any], Any], Containers] = {}
        """Those that a record keeps its values in, each by what gets it from the record."""
        if cls is FrozenList or cls is FrozenDict:
            self._containers = Containers(originals, convert)
            self.drafts = self._containers.copies
            return
        marked = bool(model_validator_functions(cls) or checked_on_assignment(cls))
        fields = Containers(list(map(dict_of, originals)), convert, marked=marked)
        self._dicts[dict_of] = fields
        if kind_of(cls) is MODEL:
            self._fields_sets = list(map(fields_set_of, originals))
            private, extra = self._copies(private_of, convert), self._copies(extra_of, convert)
            self.drafts = assemble_models(cls, fields.copies, self._fields_sets, private, extra)
        else:
            self.drafts = list(map(object.__new__, repeat(cls, len(originals))))
            for_each(object.__setattr__, self.drafts, repeat("__dict__"), fields.copies)

    def _copies(self, get: Callable[[Any], Any], convert: ConvertItems) -> list[Any]:
        """Of the models' private attributes or extra values, which may be ``None``."""
        dicts = list(map(get, self.originals))
        if (absent := dicts.count(None)) == len(dicts):
            return dicts
        copied = self._dicts[get] = Containers(_or_empty(dicts), convert)
        if absent:
            return [None if d is None else c for d, c in zip(dicts, copied.copies, strict=True)]
        return copied.copies

    def edited(self, doubtful: Container[int]) -> set[int]:
        """The indexes of the drafts that may differ from their originals."""
        drafts = self.drafts
        if not self._dicts:
            return set(self._containers.edited(drafts, doubtful))
        found = set(differing(map(type, drafts), [self._cls] * len(drafts)))
        for get, copied in self._dicts.items():
            dicts = list(map(get, drafts))
            found.update(copied.edited(dicts if get is dict_of else _or_empty(dicts), doubtful))
        if kind_of(self._cls) is MODEL:
            found.update(_unequal(list(map(fields_set_of, drafts)), self._fields_sets))
        return found


def _or_empty(dicts: list[Any]) -> list[Any]:
    return [each or {} for each in dicts] if None in dicts else dicts


def _unequal(left: list[Any], right: list[Any]) -> list[int]:
    return [] if left == right else list(compress(count(), map(ne, left, right)))


def differing(items: Iterable[Any], originals: list[Any]) -> list[int]:
    """The indexes at which both have an object, but not the same one."""
    rest = iter(originals)
    differences = map(is_not, items, rest)
    if not any(differences):  # twice as quick as to count along
        return []
    passed = len(originals) - length_hint(rest)
    return [passed - 1, *compress(count(passed), differences)]
