"""What a value holds under which names, and a copy of it with some parts replaced."""

import copy
import dataclasses
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

from typedburr.values.copiers import attributes_of
from typedburr.values.copying import freeze, is_model_type
from typedburr.values.frozen import FrozenList, frozen_list

SEQUENCES = (list, tuple, deque, set, frozenset)


def is_secret(value: object) -> bool:
    """Only pydantic's: a vault's client has a method of that name too."""
    method = getattr(type(value), "get_secret_value", None)
    return method is not None and method.__module__.startswith("pydantic")


def is_pair(value: object) -> bool:
    return isinstance(value, (tuple, list)) and len(value) == 2


def fields_of(value: Any) -> dict[str, Any] | None:
    """Those of a model, with its extra and private ones, or of a dataclass or named tuple."""
    cls = type(value)
    if is_model_type(cls):
        private = {name: getattr(value, name, None) for name in cls.__private_attributes__}
        return {**vars(value), **(value.model_extra or {}), **private}
    if isinstance(value, tuple) and hasattr(cls, "_fields"):
        return dict(zip(cls._fields, value, strict=True))
    return attributes_of(value) if dataclasses.is_dataclass(cls) else None


def instance_dict(value: object) -> dict[str, Any]:
    """Past any ``__getattr__``, which may do anything."""
    with suppress(AttributeError):
        return dict(object.__getattribute__(value, "__dict__"))
    return {}


def named_parts(value: Any) -> Iterable[tuple[object, Any]]:
    if isinstance(value, Mapping):
        return value.items()
    if (fields := fields_of(value)) is not None:
        return fields.items()
    if isinstance(value, SEQUENCES):
        return ((item[0], item[1]) if is_pair(item) else ("", item) for item in value)
    return () if isinstance(value, (type, ModuleType)) else instance_dict(value).items()


def with_items(value: Any, items: list[Any]) -> Any:
    if type(value) is FrozenList:
        return frozen_list(items)
    if isinstance(value, (set, frozenset)):
        return frozenset(items)
    return tuple(items) if isinstance(value, tuple) else freeze(items)


def with_fields(value: Any, changes: Mapping[str, Any]) -> Any:
    if isinstance(value, tuple):
        return tuple.__new__(type(value), {**(fields_of(value) or {}), **changes}.values())
    if is_model_type(type(value)):
        private = changes.keys() & type(value).__private_attributes__
        twin = value.model_copy(update={k: v for k, v in changes.items() if k not in private})
        for name in private:
            setattr(twin, name, changes[name])
    else:
        twin = copy.copy(value)
        for name, part in changes.items():
            object.__setattr__(twin, name, part)
    return freeze(twin)
