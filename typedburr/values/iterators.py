"""Reading out the iterators in a value, where its type promises that they can be read again."""

from collections.abc import Iterator
from typing import Any

from typedburr.values.comparing import contents
from typedburr.values.copying import Walk, freeze
from typedburr.values.kinds import kind_for
from typedburr.values.measures import holds_references


class _Reader(Walk):
    __slots__ = ()
    frozen = True

    def convert(self, value: Any) -> Any:
        return without_iterators(value)


def without_iterators(value: Any) -> Any:
    """A frozen value, with a list for each iterator in it. Those in a record are its own affair."""
    if isinstance(value, Iterator):
        return without_iterators(freeze(list(value)))
    kind = kind_for(value)
    if kind is None or kind.shape == "record" or not holds_references(value):
        return value
    has_one = any(isinstance(part, Iterator) for part in contents(value))
    return _Reader().copy(value, kind) if has_one else value
