"""Deep copies into and out of a State: ``freeze``, ``thaw``, and the walk they share."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from operator import is_
from typing import Any, ClassVar

from typedburr.errors import StateTypeError
from typedburr.state.frozen import (
    ATOMS,
    Frozen,
    FrozenDict,
    FrozenFields,
    FrozenList,
    FrozenSet,
    StandIn,
    frozen_subclass,
    guard_model,
    ordinary_type,
)

MAX_DEPTH = 100
SETTLED = ATOMS | {FrozenList, FrozenDict, FrozenSet}
"""Types whose instances go into a State as they are."""

_set = object.__setattr__


class Walk:
    """A way to copy: what becomes of the children, and whether the copy is frozen."""

    __slots__ = ()
    frozen: ClassVar[bool] = False
    kept: ClassVar[frozenset[type]] = ATOMS
    """Types that ``convert`` would return unchanged."""
    fields_type: ClassVar[type[dict[str, Any]]] = dict
    """The type of a copied model's ``__dict__``."""

    def convert(self, value: Any) -> Any:
        return value

    def convert_items(self, items: Iterable[Any]) -> Iterable[Any]:
        return items if self.kept.issuperset(map(type, items)) else map(self.convert, items)

    def convert_values(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        if self.kept.issuperset(map(type, mapping.values())):
            return mapping
        return dict(zip(mapping, map(self.convert, mapping.values()), strict=True))


Copier = Callable[[Any, Walk], Any]


def _copy_list(value: list[Any], walk: Walk) -> list[Any]:
    clone: list[Any] = list.__new__(FrozenList if walk.frozen else list)
    list.extend(clone, walk.convert_items(list.copy(value)))
    return clone


def _copy_dict(value: dict[Any, Any], walk: Walk) -> dict[Any, Any]:
    clone: dict[Any, Any] = dict.__new__(FrozenDict if walk.frozen else dict)
    entries = value if type(value) is dict else dict(dict.items(value))
    dict.update(clone, walk.convert_values(entries))
    return clone


def _copy_set(value: set[Any], walk: Walk) -> set[Any]:
    clone: set[Any] = set.__new__(FrozenSet if walk.frozen else set)
    set.update(clone, value)
    return clone


def _copy_tuple(value: tuple[Any, ...], walk: Walk) -> tuple[Any, ...]:
    items = tuple(walk.convert_items(value))
    return value if all(map(is_, items, value)) else tuple.__new__(type(value), items)


def _copy_model(value: Any, walk: Walk) -> Any:
    model = value.__class__
    fields = walk.fields_type.__new__(walk.fields_type)
    entries = dict.copy(value.__dict__)
    if len(entries) > len(model.__pydantic_fields__):
        entries = {
            name: entry
            for name, entry in entries.items()
            if not isinstance(getattr(model, name, None), cached_property)
        }
    dict.update(fields, walk.convert_values(entries))
    if type(fields) is FrozenFields:
        guard_model(model)
        fields.model = model
    extra = value.__pydantic_extra__
    clone = assemble_model(model, fields, value.__pydantic_fields_set__, value.__pydantic_private__)
    if extra is not None:
        _set(clone, "__pydantic_extra__", _copy_dict(extra, walk))
    return clone


def assemble_model(
    model: type[Any], fields: dict[str, Any], given: Iterable[str], private: dict[str, Any] | None
) -> Any:
    """An instance of ``model`` around ``fields``, with no validation."""
    instance = object.__new__(model)
    _set(instance, "__dict__", fields)
    _set(instance, "__pydantic_fields_set__", set(given))
    if not model.__pydantic_root_model__:
        _set(instance, "__pydantic_extra__", None)
        _set(instance, "__pydantic_private__", private and private.copy())
    return instance


def _copy_subclass(value: Any, walk: Walk) -> Any:
    state: Any = object.__getstate__(value) or {}
    attributes = {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state
    if attributes is value:  # the self.__dict__ = self idiom
        attributes = {}
    if any(type(held) not in ATOMS and not copier_for(type(held)) for held in attributes.values()):
        return value  # it has workings of its own, which a copy would share and corrupt
    cls = frozen_subclass(ordinary_type(value)) if walk.frozen else ordinary_type(value)
    base: Any = next(b for b in (OrderedDict, defaultdict, dict, list, set) if isinstance(value, b))
    clone = base.__new__(cls)
    if base is list:
        list.extend(clone, walk.convert_items(list.copy(value)))
    elif base is set:
        set.update(clone, value)
    else:
        for key, item in base.items(value):
            base.__setitem__(clone, key, walk.convert(item))
    if base is defaultdict:
        _set(clone, "default_factory", value.default_factory)
    if getattr(value, "__dict__", None) is value:
        _set(clone, "__dict__", clone)
    for name, held in attributes.items():
        _set(clone, name, walk.convert(held))
    return clone


_BUILTIN_COPIERS: dict[type, Copier] = {list: _copy_list, dict: _copy_dict, set: _copy_set}


@cache
def copier_for(cls: type[Any]) -> Copier | None:
    """What copies one level of a ``cls``; ``None`` for types that are held by reference."""
    if is_model_type(cls):
        return _copy_model
    if issubclass(cls, tuple):
        return _copy_tuple if cls is tuple or hasattr(cls, "_make") else None
    if issubclass(cls, (list, dict, set)):
        ordinary = cls.ordinary if issubclass(cls, StandIn) else cls
        return _BUILTIN_COPIERS.get(ordinary, _copy_subclass)
    return None


def is_model_type(cls: type) -> bool:
    """Whether ``cls`` is a pydantic model, without importing pydantic."""
    return hasattr(cls, "__pydantic_fields_set__")


def is_frozen(value: object) -> bool:
    """Whether ``value`` is a container or model that came out of a State."""
    if copier_for(value.__class__) is _copy_model:
        return type(value.__dict__) is FrozenFields
    return isinstance(value, Frozen)


def may_change(value: object) -> bool:
    """Whether ``value`` is held by reference and, for all we know, mutable."""
    cls = type(value)
    return copier_for(cls) is None and cls not in ATOMS and cls.__hash__ in (None, object.__hash__)


class DeepWalk(Walk):
    """Copies all the way down, and once only where a value occurs twice."""

    __slots__ = ("_copies", "_depth")

    def __init__(self) -> None:
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._depth = 0

    def convert(self, value: Any) -> Any:
        copier = copier_for(value.__class__)
        if copier is None or (self.frozen and is_frozen(value)):
            return value
        if id(value) not in self._copies:
            if self._depth == MAX_DEPTH and self.frozen:
                raise StateTypeError(
                    f"A value contains itself or is nested more than {MAX_DEPTH} levels deep",
                    remedy="flatten it, or refer to its parts by id",
                )
            self._depth += 1
            # The original is kept too, so that its id is not used again.
            self._copies[id(value)] = self.copy(value, copier), value
            self._depth -= 1
        return self._copies[id(value)][0]

    def copy(self, value: Any, copier: Copier) -> Any:
        return copier(value, self)


class Freezer(DeepWalk):
    __slots__ = ()
    frozen = True
    kept = SETTLED
    fields_type = FrozenFields

    def convert_field(self, value: Any, key: str | None) -> Any:
        """``convert``, with errors naming the state's key."""
        try:
            return self.convert(value)
        except StateTypeError as error:
            error.name_key(key)
            raise


def freeze(value: Any, key: str | None = None) -> Any:
    """``value`` as a State holds it. Parts that are frozen already are shared."""
    return Freezer().convert_field(value, key)


def thaw(value: Any) -> Any:
    """An ordinary, editable copy of ``value``, all the way down."""
    return DeepWalk().convert(value)


def shallow_copy(value: Any) -> Any:
    """An ordinary container with the same items."""
    copier = copier_for(type(value))
    return copier(value, Walk()) if copier else value


def parts(value: Any) -> Iterator[Any]:
    """What a container or model holds directly, in a fixed order; keys are included."""
    if is_model_type(type(value)):
        yield from (value.__dict__.get(name) for name in value.__pydantic_fields__)
        yield from parts(value.__pydantic_extra__ or {})
    elif isinstance(value, dict):
        for entry in value.items():
            yield from entry
    else:
        yield from value


def same(old: Any, new: Any, compare: Callable[[Any, Any], bool] | None = None) -> bool:
    """Whether two values are equal and of the same types, at any depth.

    ``compare`` replaces the test of their parts.
    """
    if old is new:
        return True
    if ordinary_type(old) is not ordinary_type(new) or may_change(old):
        return False
    if copier_for(type(old)) is None or isinstance(old, set):
        return (old == new) is True
    if not is_model_type(type(old)) and len(old) != len(new):
        return False
    old_parts, new_parts = list(parts(old)), list(parts(new))
    return len(old_parts) == len(new_parts) and all(map(compare or same, old_parts, new_parts))


def added_items(old: object, new: object) -> list[Any] | None:
    """The items that make the list ``old`` into ``new``, if it has only grown at its end."""
    if type(old) is FrozenList and type(new) is FrozenList and len(new) > len(old):
        if all(map(is_, old, new)):
            return new[len(old) :]
    return None


def holds(value: object, target: object, seen: set[int]) -> bool:
    """Whether ``target`` is ``value``, or is somewhere inside it."""
    if value is target:
        return True
    if id(value) in seen or not (is_frozen(value) or isinstance(value, tuple)):
        return False
    seen.add(id(value))
    if is_model_type(type(value)):
        if target is value.__dict__ or target is getattr(value, "__pydantic_extra__", None):
            return True
    return any(holds(part, target, seen) for part in parts(value))
