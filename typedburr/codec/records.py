"""The forms of pydantic models and dataclasses."""

import dataclasses
import pickle
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

from typedburr.codec.containers import CONTAINERS, is_named_tuple
from typedburr.codec.forms import Data
from typedburr.codec.leaves import class_codec, library_kind
from typedburr.codec.registry import registry
from typedburr.codec.scalars import SCALARS
from typedburr.values.copying import build_frozen, freeze
from typedburr.values.kinds import ATOMS, DATACLASS, MODEL, kind_of, ordinary_type
from typedburr.values.pydantic_models import (
    allows_extra,
    declared_fields,
    declared_private,
    extra_of,
    fields_set_of,
    is_model_type,
    private_defaults,
    private_of,
)

GIVEN, PRIVATE, EXTRA = 1, 2, 3
"""Their places in ``ModelContent``, by which an edit's path leads to them."""
OTHERS = "others"
"""Beside a dataclass's content: the names in it that are no fields."""
UNSET = "unset"
"""Likewise: the fields that the instance does not have, or reads from its class."""
NAMES = "names"
"""Beside a named tuple's items: its fields."""


class ModelContent(NamedTuple):
    """As it is stored, where the names of the fields that do not fit may follow."""

    fields: dict[str, Any]
    given: list[str]
    """The names of the fields that were set explicitly."""
    private: dict[str, Any] | None
    extra: dict[str, Any] | None


def is_dataclass_type(cls: type) -> bool:
    return dataclasses.is_dataclass(cls) and not issubclass(cls, (list, dict, set, tuple))


def field_names(cls: type[Any]) -> Iterable[str]:
    if is_model_type(cls):
        return declared_fields(cls)
    return cls._fields if is_named_tuple(cls) else [each.name for each in dataclasses.fields(cls)]


class StoredClass(NamedTuple):
    """What a stored name means today."""

    cls: type[Any] | None
    fields: Set[str] = frozenset()
    is_plain_model: bool = False
    """Whether it is a model with no private attributes, of which a history has thousands."""
    takes_extra: bool = False


def described(cls: type[Any] | None) -> StoredClass:
    if cls is None or not (is_model_type(cls) or is_dataclass_type(cls) or is_named_tuple(cls)):
        return StoredClass(cls)
    fields = dict.fromkeys(field_names(cls)).keys()
    if not is_model_type(cls):
        return StoredClass(cls, fields)
    is_plain = kind_of(cls) is MODEL and not declared_private(cls)
    return StoredClass(cls, fields, is_plain, allows_extra(cls))


def has_same_positions(cls: type[Any], data: Data) -> bool:
    """Whether a stored named tuple's items are those of its class today. Format 1 has no names."""
    if type(data["value"]) is not list or len(data["value"]) != len(cls._fields):
        return False
    return bool(tuple(data.get(NAMES, cls._fields)) == cls._fields)


def has_codec(cls: type) -> bool:
    if cls in ATOMS or cls is list or cls in SCALARS or CONTAINERS.get(cls.__name__) is cls:
        return True
    if is_model_type(cls) or is_dataclass_type(cls) or is_named_tuple(cls):
        return True
    return bool(registry.covers(cls) or class_codec(cls) or library_kind(cls))


def model_content(model: Any) -> ModelContent:
    cls = type(model)
    if kind_of(cls) is MODEL:
        fields = MODEL.items(model)
    else:  # a database row, whose columns are fetched when they are read
        fields = {n: getattr(model, n) for n in declared_fields(cls) if hasattr(model, n)}
    private = private_of(model)
    if private is not None:
        private = {
            name: held
            for name, held in private.items()
            if has_codec(ordinary_type(held)) or not _is_made_anew(cls, fields, name, held)
        }
    return ModelContent(fields, sorted(fields_set_of(model)), private, extra_of(model))


def _is_made_anew(cls: type[Any], fields: Mapping[str, Any], name: str, held: object) -> bool:
    """Whether a private attribute's default can stand in for it, with no data lost.

    It can for a live object such as a lock or a client, which is what pickle refuses, and for
    an object that is still as the default would be.
    """
    attribute = declared_private(cls).get(name)
    if attribute is None:
        return False
    try:
        pickled = pickle.dumps(held)
    except Exception:
        return attribute.default_factory is not None or name in private_defaults(cls, fields)
    return pickled == pickle.dumps(private_defaults(cls, fields).get(name))


def with_private_defaults(
    cls: type[Any], fields: Mapping[str, Any], private: dict[str, Any] | None
) -> dict[str, Any] | None:
    """``private``, with defaults for the attributes that were left out or that are new."""
    if declared_private(cls).keys() <= (private or {}).keys():
        return private
    defaults = {name: freeze(each) for name, each in private_defaults(cls, fields).items()}
    return defaults | (private or {})


def build_model(cls: type[Any], content: ModelContent) -> Any:
    """Frozen, around parts that are frozen already."""
    attributes = {"fields_set": content.given, "private": content.private, "extra": content.extra}
    return (build_frozen if kind_of(cls) else MODEL.build)(cls, content.fields, attributes)


def dataclass_content(instance: Any) -> tuple[dict[str, Any], list[str]]:
    """Its attributes, and the names of those that are no fields."""
    object.__new__(type(instance))  # refuses one that derives from a built-in, as loading would
    others = DATACLASS.attributes(instance)
    return DATACLASS.items(instance) | others, list(others)


def build_dataclass(cls: type[Any], attributes: dict[str, Any]) -> Any:
    if any(name.startswith("__") for name in attributes):
        raise TypeError
    return (build_frozen if kind_of(cls) else DATACLASS.build)(cls, attributes, {})
