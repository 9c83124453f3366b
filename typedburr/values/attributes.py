"""What an instance keeps in its ``__dict__`` and its slots, apart from caches."""

from functools import cached_property
from types import MemberDescriptorType
from typing import Any

from typedburr.values.classes import per_class

Attributes = dict[str, Any]


def attributes_of(value: object) -> Attributes:
    """What an ordinary object has in its ``__dict__`` and its slots."""
    if getattr(value, "__dict__", None) is value:
        return {}
    state: Any = object.__getstate__(value) or {}
    entries = {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state
    return without_caches(type(value), entries)


def without_caches(cls: type, entries: Attributes) -> Attributes:
    """An instance's attributes, less what ``cached_property`` and Python itself put there."""
    caches = cache_names(cls)
    return {k: v for k, v in entries.items() if k not in caches and not k.startswith("__")}


def is_cache(cls: type, name: str) -> bool:
    return name in cache_names(cls)


@per_class
def cache_names(cls: type) -> frozenset[str]:
    """The names under which a ``cached_property`` keeps its result."""
    members = {name: each for base in reversed(cls.__mro__) for name, each in vars(base).items()}
    return frozenset(name for name, each in members.items() if isinstance(each, cached_property))


def slot_names(cls: type) -> list[str]:
    members = (entry for base in cls.__mro__ for entry in vars(base).items())
    return [name for name, member in members if isinstance(member, MemberDescriptorType)]
