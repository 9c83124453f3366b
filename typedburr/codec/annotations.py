"""What today's annotations expect at each place in a value, and where a class puts its fields."""

import dataclasses
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, reduce
from operator import getitem
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Required, TypeVar, Union

from typing_extensions import ReadOnly, get_type_hints, is_typeddict

from typedburr.codec.containers import is_named_tuple
from typedburr.values.classes import per_class
from typedburr.values.pydantic_models import declared_fields, is_model_type

_WRAPPERS = (Annotated, Required, NotRequired, ReadOnly, typing.Final)
_LONGEST_ALIAS_CHAIN = 20


class Expected:
    """An annotation, as the alternatives that it allows."""

    def __init__(self, *annotations: Any) -> None:
        self._options = [each for one in annotations for each in _alternatives(one, 0)]
        self._inside: dict[object, Expected] = {}

    @cached_property
    def classes(self) -> list[type[Any]]:
        origins = (typing.get_origin(each) or each for each in self._options)
        return list(dict.fromkeys(e for e in origins if isinstance(e, type) and e is not Any))

    @cached_property
    def literals(self) -> list[Any]:
        options = (each for each in self._options if typing.get_origin(each) is Literal)
        return [value for each in options for value in typing.get_args(each)]

    @cached_property
    def takes_anything(self) -> bool:
        return not self._options or any(each is Any or each is object for each in self._options)

    def takes(self, cls: type) -> bool:
        return self.takes_anything or any(_is_subclass(cls, each) for each in self.classes)

    @property
    def is_mapping(self) -> bool:
        """Whether a dict here has values of one type, under keys that are data."""
        return any(_is_subclass(cls, Mapping) and not is_typeddict(cls) for cls in self.classes)

    def item(self, index: int) -> "Expected":
        """Of a sequence or a set."""
        return self._part(("item", index if self._has_tuples else 0))

    def key(self) -> "Expected":
        return self._part(("key", None))

    def value(self, key: object) -> "Expected":
        """Of a dict, or of a model or dataclass that is given as one."""
        return self._part(("value", key if type(key) is str and self._has_names else None))

    @cached_property
    def _has_names(self) -> bool:
        return any(map(slots_of, self.classes))

    @cached_property
    def _has_tuples(self) -> bool:
        return any(issubclass(cls, tuple) for cls in self.classes)

    def _part(self, place: tuple[str, Any]) -> "Expected":
        if self.takes_anything:
            return ANYTHING
        if place not in self._inside:
            found = [each for option in self._options for each in _inside(option, *place)]
            self._inside[place] = Expected(*found) if found else ANYTHING
        return self._inside[place]


def _alternatives(annotation: Any, depth: int) -> Iterator[Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if depth > _LONGEST_ALIAS_CHAIN:
        return
    if origin in (Union, types.UnionType):
        inner = arguments
    elif origin in _WRAPPERS:
        inner = arguments[:1]
    elif isinstance(annotation, TypeVar):
        inner = annotation.__constraints__ or (annotation.__bound__ or Any,)
    elif isinstance(annotation, typing.NewType):
        inner = (annotation.__supertype__,)
    elif type(origin or annotation).__name__ == "TypeAliasType":
        inner = ((origin or annotation).__value__,)
    else:
        yield Any if isinstance(annotation, (str, typing.ForwardRef)) else annotation
        return
    for each in inner:
        yield from _alternatives(each, depth + 1)


def _inside(option: Any, role: str, place: Any) -> list[Any]:
    cls, arguments = typing.get_origin(option) or option, typing.get_args(option)
    if not isinstance(cls, type):
        return []
    if slots := slots_of(cls):
        if role == "item":  # of a named tuple
            return [slot.annotation for slot in slots.values()][place : place + 1]
        named = (s for name, s in slots.items() if place == name or (place,) in s.aliases)
        return [slot.annotation for slot in named if role == "value"]
    if issubclass(cls, Mapping):
        return list({"key": arguments[:1], "value": arguments[1:2]}.get(role, ()))
    if role != "item":
        return []
    is_fixed = cls is tuple and ... not in arguments
    return list(arguments[place : place + 1] if is_fixed else arguments[:1])


def _is_subclass(cls: type, base: type) -> bool:
    try:
        return issubclass(cls, dict if is_typeddict(base) else base)
    except TypeError:  # a protocol
        return True


def _hints(cls: type) -> dict[str, Any]:
    with suppress(NameError, TypeError):  # a name that only type checkers import
        return get_type_hints(cls, include_extras=True)
    return {}


class Slot(NamedTuple):
    """A field of a model, a dataclass, a named tuple or a ``TypedDict``."""

    annotation: Any
    expected: Expected
    aliases: list[tuple[str | int, ...]]
    """The paths that pydantic would also look for its value under."""
    default: Callable[[dict[str, Any]], Any] | None
    """Is given the fields that come before it."""


@per_class
def slots_of(cls: type[Any]) -> dict[str, Slot]:
    """Empty for a class that has no fields."""
    if is_model_type(cls):
        cls.model_rebuild(raise_errors=False)  # an SDK leaves that until the first validation
        return {name: _slot(info.annotation, info) for name, info in declared_fields(cls).items()}
    if is_named_tuple(cls):
        hints, defaults = _hints(cls), cls._field_defaults
        return {n: _slot(hints.get(n, Any), None, defaults.get(n, _NONE)) for n in cls._fields}
    if is_typeddict(cls):
        return {name: _slot(hint, _field_info(hint)) for name, hint in _hints(cls).items()}
    if not dataclasses.is_dataclass(cls):
        return {}
    hints, slots = _hints(cls), {}
    for each in dataclasses.fields(cls):
        annotation = hints.get(each.name, each.type)
        info = _field_info(annotation, each.default)
        default = _NONE if info and each.default is info else each.default
        slots[each.name] = _slot(annotation, info, default, each.default_factory)
    return slots


def _field_info(annotation: Any, default: object = None) -> Any:
    """What pydantic's ``Field`` returned, if that was used."""
    while typing.get_origin(annotation) in (Required, NotRequired, ReadOnly):
        [annotation] = typing.get_args(annotation)
    candidates = *getattr(annotation, "__metadata__", ()), default
    return next((each for each in candidates if hasattr(each, "validation_alias")), None)


class Placed(NamedTuple):
    """Stored fields, sorted into the places that a class has for them."""

    fields: dict[str, Any]
    left_over: dict[Any, Any]
    names: dict[str, str]
    """For each stored name that is a field's alias, that field."""


def placed(slots: Mapping[str, Slot], stored: Mapping[Any, Any]) -> Placed:
    fields, names = {}, {}
    left_over = {name: value for name, value in stored.items() if name not in slots}
    for name, slot in slots.items():
        if name in stored:
            fields[name] = stored[name]
            continue
        for path in slot.aliases:
            with suppress(LookupError, TypeError):
                fields[name] = reduce(getitem, path, stored)
                names[str(path[0])] = name
                left_over = _without(left_over, path)
                break
    return Placed(fields, left_over, names)


def _without(holder: Any, path: tuple[str | int, ...]) -> dict[Any, Any]:
    """The entries or items of ``holder``, less the one at ``path`` and what held only that."""
    rest = dict(holder.items() if isinstance(holder, Mapping) else enumerate(holder))
    step, *inner = path
    if step in rest and (part := inner and _without(rest[step], path[1:])):
        return rest | {step: part}
    return {key: value for key, value in rest.items() if key != step}


_NONE: Any = dataclasses.MISSING


def _slot(annotation: Any, info: Any, default: Any = _NONE, factory: Any = _NONE) -> Slot:
    def make(fields: dict[str, Any]) -> Any:
        if default is not _NONE or factory is not _NONE:
            return default if factory is _NONE else factory()
        return info.get_default(call_default_factory=True, validated_data=fields)

    alias = info and info.validation_alias
    choices = getattr(alias, "choices", [alias] if alias else [])
    aliases = [(each,) if isinstance(each, str) else tuple(each.path) for each in choices]
    is_required = default is _NONE and factory is _NONE and (not info or info.is_required())
    return Slot(annotation, Expected(annotation), aliases, None if is_required else make)


ANYTHING = Expected()
