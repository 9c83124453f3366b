"""Remembering things about a class without keeping the class alive."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

T = TypeVar("T")

_NOTES = "__typedburr__"


class _Notes(dict[object, Any]):
    """What was worked out about one class, by the function that did it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Notes, ()  # a class that is pickled by value goes without


_of_built_ins: dict[type, _Notes] = {}


def per_class(make: Callable[[type[Any]], T]) -> Callable[[type[Any]], T]:
    """Cache ``make(cls)`` on the class itself. A table, even a weak one, would hold on to a class
    through a result that refers to it."""

    @wraps(make, updated=())
    def cached(cls: type[Any]) -> T:
        notes = cls.__dict__.get(_NOTES) or _notes_of(cls)
        try:
            found: T = notes[make]
        except KeyError:
            pass
        else:
            return found
        found = notes.setdefault(make, make(cls))
        return found

    return cached


def _notes_of(cls: type) -> _Notes:
    if cls in _of_built_ins:
        return _of_built_ins[cls]
    if _NOTES not in vars(cls):
        try:
            type.__setattr__(cls, _NOTES, _Notes())
        except TypeError:  # it is written in C, and lives as long as the process anyway
            return _of_built_ins.setdefault(cls, _Notes())
    notes: _Notes = vars(cls)[_NOTES]
    return notes
