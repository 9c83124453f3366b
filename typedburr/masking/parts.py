"""What a value holds under which names, and a copy of it with some parts replaced."""

from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from types import ModuleType
from typing import Any

from pydantic import BaseModel

from typedburr.values.classes import per_class
from typedburr.values.copying import freeze
from typedburr.values.frozen import FrozenList, frozen_list
from typedburr.values.kinds import MODEL, kind_of, ordinary_type

SEQUENCES = (list, tuple, deque, set, frozenset)


def is_secret(value: object) -> bool:
    """Only pydantic's: a vault's client has a method of that name too."""
    method = getattr(type(value), "get_secret_value", None)
    return method is not None and method.__module__.startswith("pydantic")


def is_url(value: object) -> bool:
    """Of pydantic, httpx, yarl or SQLAlchemy."""
    return type(value).__name__.endswith(("Url", "URL", "Dsn"))


def other_names(value: Any) -> dict[Any, object]:
    """What else a part is called: a field by its alias, and the ``value`` beside a ``name``."""
    if isinstance(value, Mapping):
        return {"value": value.get("name", value.get("key"))} if "value" in value else {}
    return _aliases(type(value)) if isinstance(value, BaseModel) else {}


@per_class
def _aliases(model: type[BaseModel]) -> dict[Any, object]:
    fields = model.model_fields.items()
    return {name: field.validation_alias for name, field in fields if field.validation_alias}


def is_pair(value: object) -> bool:
    return isinstance(value, (tuple, list)) and len(value) == 2


def fields_of(value: Any) -> dict[str, Any] | None:
    """Those of a model, with its extra and private ones, or of a dataclass or named tuple."""
    cls = type(value)
    if (kind := kind_of(cls)) is not None and kind.shape == "record":
        return {**kind.items(value), **kind.named_parts(value)}
    if isinstance(value, tuple) and hasattr(cls, "_fields"):
        return dict(zip(cls._fields, value, strict=True))
    return None


def instance_dict(value: object) -> dict[str, Any]:
    """Past any ``__getattr__``, which may do anything."""
    with suppress(AttributeError):
        return dict(object.__getattribute__(value, "__dict__"))
    return {}


def named_parts(value: Any) -> Iterable[tuple[object, Any]]:
    if (named := value if isinstance(value, Mapping) else fields_of(value)) is not None:
        others = other_names(value).items()
        return chain(named.items(), [(name, named[key]) for key, name in others if key in named])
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
    kind = kind_of(type(value))
    assert kind is not None

    def changed(named: Mapping[str, Any]) -> dict[str, Any]:
        return {name: changes.get(name, part) for name, part in named.items()}

    attributes = kind.attributes(value)
    if kind is MODEL:  # which has its other fields in groups
        groups = attributes.keys() - kind.settings
        attributes |= {group: changed(attributes[group]) for group in groups}
    else:
        attributes = changed(attributes)
    return freeze(kind.build(ordinary_type(value), changed(kind.items(value)), attributes))
