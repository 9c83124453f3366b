"""The kinds of value that a State looks into, and how to copy one level of each."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from operator import is_
from typing import Any, ClassVar

from typedburr.values.frozen import (
    ATOMS,
    Frozen,
    FrozenDict,
    FrozenFields,
    FrozenSet,
    StandIn,
    frozen_dict,
    frozen_list,
    frozen_subclass,
    ordinary_type,
)
from typedburr.values.guards import guard_model

_set = object.__setattr__
_ABSENT = object()
_FEW = 8
"""So few values are looked at sooner one by one than all together."""


class Walk:
    """A way to copy: what becomes of the children, and whether the copy is frozen."""

    __slots__ = ()
    frozen: ClassVar[bool] = False
    kept: ClassVar[frozenset[type]] = ATOMS
    """Types that ``convert`` would return unchanged."""

    def model_fields(self, model: type[Any], entries: dict[str, Any]) -> dict[str, Any]:
        """A new ``__dict__`` for the copy of a ``model``. ``entries`` is not used again."""
        return entries

    def convert(self, value: Any) -> Any:
        return value

    def convert_items(self, items: list[Any]) -> list[Any]:
        """Convert a plain list's items, in place."""
        kept = self.kept
        if not kept.issuperset(map(type, items)):
            for index, item in enumerate(items):
                if type(item) not in kept:
                    items[index] = self.convert(item)
        return items

    def convert_values(self, entries: dict[Any, Any]) -> dict[Any, Any]:
        """Convert a plain dict's values, in place."""
        kept = self.kept
        if len(entries) < _FEW or not kept.issuperset(map(type, entries.values())):
            for key, item in entries.items():
                if type(item) not in kept:
                    entries[key] = self.convert(item)
        return entries


Copier = Callable[[Any, Walk], Any]


def _copy_list(value: list[Any], walk: Walk) -> list[Any]:
    items = walk.convert_items(list.copy(value))
    return frozen_list(items) if walk.frozen else items


def _copy_dict(value: dict[Any, Any], walk: Walk) -> dict[Any, Any]:
    # A draft's copy() would make a draft of each value.
    direct = type(value) is dict or type(value) is FrozenDict
    entries = walk.convert_values(value.copy() if direct else dict(dict.items(value)))
    return frozen_dict(entries) if walk.frozen else entries


def _copy_set(value: set[Any], walk: Walk) -> set[Any]:
    clone: set[Any] = set.__new__(FrozenSet if walk.frozen else set)
    set.update(clone, _members(value, walk))
    return clone


def _members(value: set[Any], walk: Walk) -> Iterable[Any]:
    """A member that hashes by identity has to stay itself, or nobody would find it again."""
    if walk.kept.issuperset(map(type, value)):
        return value
    return [copy if hash(copy := walk.convert(each)) == hash(each) else each for each in value]


def _copy_tuple(value: tuple[Any, ...], walk: Walk) -> tuple[Any, ...]:
    items = walk.convert_items(list(value))
    if all(map(is_, items, value)):
        return value
    clone = tuple.__new__(type(value), items)
    if hasattr(value, "__dict__"):
        vars(clone).update(vars(value))
    return clone


def _copy_model(value: Any, walk: Walk) -> Any:
    model, entries = value.__class__, dict.copy(value.__dict__)
    if len(entries) > len(value.__pydantic_fields__):
        entries = without_caches(model, entries)
    extra, private = value.__pydantic_extra__, value.__pydantic_private__
    if extra is not None:
        extra = _copy_dict(extra, walk)
    if private is not None:
        private = walk.model_fields(model, _copy_private(private, walk))
    fields = walk.model_fields(model, walk.convert_values(entries))
    return assemble_model(model, fields, value.__pydantic_fields_set__, private, extra)


def _copy_private(private: dict[str, Any], walk: Walk) -> dict[str, Any]:
    """A model in a private attribute is as a rule a link back to the parent."""
    return {k: v if is_model_type(type(v)) else walk.convert(v) for k, v in private.items()}


def frozen_fields(model: type[Any], entries: dict[str, Any]) -> FrozenFields:
    """The ``__dict__`` for a frozen ``model``, of values that are frozen already."""
    guard_model(model)
    fields = dict.__new__(FrozenFields)
    fields.model = model
    dict.update(fields, entries)
    return fields


def assemble_model(
    model: type[Any],
    fields: dict[str, Any],
    given: Iterable[str],
    private: dict[str, Any] | None,
    extra: dict[str, Any] | None = None,
) -> Any:
    """An instance of ``model`` around these very dicts, with no validation."""
    instance = object.__new__(model)
    _set(instance, "__dict__", fields)
    _set(instance, "__pydantic_fields_set__", set(given))
    # A RootModel has no slots for these two, and would keep them among its fields.
    if not instance.__pydantic_root_model__:
        _set(instance, "__pydantic_extra__", extra)
    elif private is None:
        return instance
    _set(instance, "__pydantic_private__", private)
    return instance


def without_caches(cls: type, entries: dict[str, Any]) -> dict[str, Any]:
    """An instance's attributes, less what ``cached_property`` and Python itself put there."""
    return {
        name: entry
        for name, entry in entries.items()
        if not name.startswith("__") and not isinstance(getattr(cls, name, None), cached_property)
    }


def attributes_of(value: object) -> dict[str, Any]:
    """What an ordinary object has in its ``__dict__`` and its slots."""
    if getattr(value, "__dict__", None) is value:  # the self.__dict__ = self idiom
        return {}
    state: Any = object.__getstate__(value) or {}
    entries = {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state
    return without_caches(type(value), entries)


def _has_helper_objects(container: object) -> bool:
    """Whether a container has opaque attributes, which a copy would share and corrupt."""
    return any(map(_is_opaque, map(type, attributes_of(container).values())))


def _copy_subclass(value: Any, walk: Walk) -> Any:
    if _has_helper_objects(value):
        return value
    base: Any = next(b for b in (OrderedDict, defaultdict, dict, list, set) if isinstance(value, b))
    cls = ordinary_type(value)
    clone = base.__new__(frozen_subclass(cls, base) if walk.frozen else cls)
    if base is list:
        list.extend(clone, walk.convert_items(list.copy(value)))
    elif base is set:
        set.update(clone, _members(value, walk))
    else:
        for key, item in base.items(value):
            base.__setitem__(clone, key, walk.convert(item))
    if base is defaultdict:
        _set(clone, "default_factory", value.default_factory)
    if getattr(value, "__dict__", None) is value:
        _set(clone, "__dict__", clone)
    for name, held in attributes_of(value).items():
        _set(clone, name, walk.convert(held))
    return clone


class _Copiers(dict[type, Copier | None]):
    def __missing__(self, cls: type) -> Copier | None:
        copier: Copier | None = None
        if is_model_type(cls):
            copier = _copy_model
        elif hasattr(cls, "_member_map_"):  # an enum's member is itself, whatever it mixes in
            copier = None
        elif issubclass(cls, tuple) and not hasattr(cls, "n_fields"):  # not a C struct sequence
            copier = _copy_tuple
        elif issubclass(cls, StandIn):
            copier = self[cls.ordinary]
        elif issubclass(cls, (list, dict, set)):
            copier = _copy_subclass
        self[cls] = copier
        return copier


copier_for = _Copiers({list: _copy_list, dict: _copy_dict, set: _copy_set}).__getitem__
"""What copies one level of a type's instances; ``None`` if they are held by reference."""


def is_model_type(cls: type) -> bool:
    """Whether ``cls`` is a pydantic model, without importing pydantic."""
    return hasattr(cls, "__pydantic_fields_set__")


def is_frozen(value: object) -> bool:
    """Whether ``value`` is a container or model that a State can hold as it is."""
    if copier_for(type(value)) is _copy_model:
        return type(value.__dict__) is FrozenFields
    return isinstance(value, Frozen) and value.storable


def may_change(value: object) -> bool:
    """Whether ``value`` is held by reference and, for all we know, mutable."""
    cls = type(value)
    return _has_helper_objects(value) if copier_for(cls) is _copy_subclass else _is_opaque(cls)


def _is_opaque(cls: type) -> bool:
    """A class that hashes by value is taken to be immutable."""
    hashing: object = cls.__hash__
    return copier_for(cls) is None and cls not in ATOMS and hashing in (None, object.__hash__)


def parts(value: Any) -> list[Any]:
    """What a container or model holds directly, in a fixed order; keys are included."""
    copier = copier_for(type(value))
    if copier is _copy_model:
        fields = value.__dict__
        found = [fields.get(name, _ABSENT) for name in type(value).__pydantic_fields__]
        for more in (value.__pydantic_extra__, value.__pydantic_private__):
            found += _entries(more or {})
        return found
    found = _entries(value) if isinstance(value, dict) else list(value)
    if copier is _copy_subclass:
        found += _entries(attributes_of(value))
    return found


def _entries(mapping: dict[Any, Any]) -> list[Any]:
    return [*mapping, *mapping.values()]
