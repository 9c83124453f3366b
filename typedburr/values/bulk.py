"""Drafting many values at once, and telling that none of them was edited.

An action that reads a long history gets a draft of every message. Here each operation is mapped
over all of them, so that no Python code runs for a single one.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, compress, repeat
from operator import attrgetter, is_, is_not
from typing import Any

from typedburr.values.attributes import cache_names
from typedburr.values.frozen import DraftFields, FrozenDict, FrozenFields, FrozenList
from typedburr.values.kinds import ATOMS, MODEL, has_fields_dict, kind_of
from typedburr.values.pydantic_models import (
    assemble_models,
    extra_of,
    fields_set_of,
    is_root_model,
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


def are_flat(containers: Iterable[Iterable[Any]]) -> bool:
    """Whether they hold nothing but atoms."""
    return ATOMS.issuperset(map(type, _flat(containers)))


def copied_records(records: list[Any], convert: ConvertItems) -> list[Any] | None:
    """Editable copies of frozen records of one class; ``None`` if they have to go one by one."""
    cls = type(records[0])
    if not has_fields_dict(cls) or cache_names(cls):
        return None
    fields: list[Any] = list(map(dict_of, records))
    if not all(of_type(FrozenFields, fields)):
        return None
    if kind_of(cls) is not MODEL:
        copies = list(map(object.__new__, repeat(cls, len(records))))
        for_each(object.__setattr__, copies, repeat("__dict__"), _copied(fields, convert))
        return copies
    if is_root_model(cls):
        return None
    extras, privates = list(map(extra_of, records)), list(map(private_of, records))
    if any(0 < each.count(None) < len(records) for each in (extras, privates)):
        return None
    return assemble_models(
        cls,
        _copied(fields, convert),
        map(fields_set_of, records),
        privates if privates[0] is None else _copied(privates, convert),
        extras if extras[0] is None else _copied(extras, convert),
    )


def _copied(originals: list[Any], convert: ConvertItems) -> list[Any]:
    copies = list(map(dict.__new__, repeat(DraftFields, len(originals))))
    for_each(dict.update, copies, originals)
    if not are_flat(map(dict.values, originals)):
        owners = _flat(map(repeat, copies, map(len, originals)))
        values = convert(list(_flat(map(dict.values, originals))))
        for_each(dict.__setitem__, owners, _flat(originals), values)
    return copies


def are_unedited(drafts: list[Any], sources: Mapping[int, Any]) -> bool:
    """Whether each draft, at any depth, is still what its source is. ``False`` if in doubt.

    ``sources`` has the frozen value that each draft was made from, by the draft's id.
    """
    while drafts:
        originals = list(map(sources.__getitem__, map(id, drafts)))
        before: list[Any] = []
        after: list[Any] = []
        for cls in set(map(type, originals)):
            chosen = list(of_type(cls, originals))
            old, new = list(compress(originals, chosen)), list(compress(drafts, chosen))
            if not _lay_out(cls, old, new, before, after):
                return False
        if all(map(is_, before, after)):
            return True
        reached = list(map(is_not, before, after))
        drafts = list(compress(after, reached))
        ids = list(map(id, drafts))
        if not all(map(is_, map(sources.get, ids, repeat(...)), compress(before, reached))):
            return False
        drafts = list(dict(zip(ids, drafts, strict=True)).values())
    return True


def are_shallow_copies(records: list[Any], drafts: list[Any]) -> bool:
    """Whether each draft holds the very objects that its record does. ``False`` if in doubt."""
    cls = type(records[0])
    if not has_fields_dict(cls) or {*map(type, records), *map(type, drafts)} != {cls}:
        return False
    old, new = list(map(dict_of, records)), list(map(dict_of, drafts))
    if not all(map(is_, _flat(map(dict.values, old)), _flat(map(dict.values, new)))):
        return False
    if old != new or not all(of_type(FrozenFields, old)):  # == is for the names
        return False
    if kind_of(cls) is not MODEL:
        return True
    if any(any(map(get, each)) for get in (extra_of, private_of) for each in (records, drafts)):
        return False
    return list(map(fields_set_of, records)) == list(map(fields_set_of, drafts))


def _lay_out(
    cls: type, old: list[Any], new: list[Any], before: list[Any], after: list[Any]
) -> bool:
    """Add the parts of ``old`` and ``new`` to ``before`` and ``after``, if they correspond."""
    if cls is not FrozenList and cls is not FrozenDict:
        if not has_fields_dict(cls) or not all(of_type(cls, new)):
            return False
        if kind_of(cls) is MODEL:
            if list(map(fields_set_of, old)) != list(map(fields_set_of, new)):
                return False
            for get in (extra_of, private_of):
                was, now = list(map(get, old)), list(map(get, new))
                if any(was) or any(now):
                    if None in was or None in now:
                        return False
                    if not _lay_out(FrozenDict, was, now, before, after):
                        return False
        old, new = list(map(dict_of, old)), list(map(dict_of, new))
    if list(map(len, old)) != list(map(len, new)):
        return False
    # The built-ins' own methods, as a draft's would make drafts of its items.
    parts: Callable[[Any], Iterable[Any]] = list.__iter__ if cls is FrozenList else dict.values
    before += _flat(map(parts, old))
    after += _flat(map(parts, new))
    return cls is FrozenList or all(map(is_, _flat(old), _flat(map(dict.keys, new))))
