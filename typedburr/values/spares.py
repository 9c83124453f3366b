"""Handing out the same drafts of a long history at every step.

To make a draft of each message, and collect it again, costs more than all else in a step. So a
record that holds only atoms keeps its last draft. That is used again if nobody has edited it and
nobody else refers to it, so no program can tell it from a new one.
"""

import sys
from collections.abc import Iterable
from itertools import compress, repeat
from operator import is_
from typing import Any

from typedburr.values.bulk import (
    are_flat,
    are_shallow_copies,
    copied_records,
    dict_of,
    for_each,
    of_type,
)
from typedburr.values.frozen import FrozenFields
from typedburr.values.kinds import MODEL, has_fields_dict, kind_of
from typedburr.values.pydantic_models import allows_extra, declared_private, fields_set_of


def reused_drafts(records: list[Any]) -> list[Any] | None:
    """Drafts of frozen records of one class; ``None`` unless they hold only atoms."""
    cls = type(records[0])
    is_model = kind_of(cls) is MODEL
    if not has_fields_dict(cls) or (is_model and (allows_extra(cls) or declared_private(cls))):
        return None
    fields = list(map(dict_of, records))
    drafts = list(map(getattr, fields, repeat("spare"), repeat(None)))
    if new := list(compress(records, map(is_, drafts, repeat(None)))):
        if len(new) == len(records):
            return _new_spares(records)
        if _new_spares(new) is None:
            return None
        drafts = list(map(getattr, fields, repeat("spare")))
    # From here on this list counts, so another thread that has the same spares will make its own.
    is_free = (
        _most_references(drafts) == _ONE_OWNER + 1
        and _most_references(map(dict_of, drafts)) == _ONE_OWNER
        and (not is_model or _most_references(map(fields_set_of, drafts)) == _ONE_OWNER)
    )
    return drafts if is_free and are_shallow_copies(records, drafts) else _new_spares(records)


def _new_spares(records: list[Any]) -> list[Any] | None:
    fields = list(map(dict_of, records))
    if not all(of_type(FrozenFields, fields)) or not are_flat(map(dict.values, fields)):
        return None
    drafts = copied_records(records, list)
    if drafts is not None:
        for_each(setattr, fields, repeat("spare"), drafts)
    return drafts


def _most_references(objects: Iterable[object]) -> int:
    return max(map(sys.getrefcount, objects))


_ONE_OWNER = _most_references([object()])
"""What ``_most_references`` gives for objects that are held in just one place."""
