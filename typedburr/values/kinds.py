"""Each kind of container that a State looks into: how to take one apart, and put one together.

``kind.build(type, kind.items(value), kind.attributes(value))`` is a shallow copy of ``value``.
Neither direction runs the user's code. An object of no kind is a constant, such as a string or a
date, or else is held by reference.
"""

import dataclasses
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable
from enum import Enum
from inspect import getattr_static
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType
from typing import Any, ClassVar, Literal

from typedburr.values.attributes import Attributes, attributes_of, slot_names, without_caches
from typedburr.values.classes import per_class
from typedburr.values.pydantic_models import (
    assemble_model,
    declared_fields,
    extra_of,
    fields_set_of,
    is_model_type,
    private_of,
)

Shape = Literal["list", "set", "dict", "record", "bytes"]

ATOMS: frozenset[type] = frozenset({str, int, float, bool, type(None), bytes, complex})

_set = object.__setattr__


class StandIn:
    """One of our subclasses of a container. Whatever is made from it is of the ordinary type."""

    __slots__ = ()
    ordinary: ClassVar[type[Any]]

    def __init_subclass__(cls) -> None:
        """Keep a user's own class from hearing of this subclass."""

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        # Libraries rebuild a container with type(value)(items).
        return cls.ordinary(*args, **kwargs)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return shallow_copy, (shallow_copy(self),)

    def __repr__(self) -> str:
        return repr(shallow_copy(self))


def ordinary_type(value: object) -> type:
    """The type that ``value`` has for its user."""
    return value.ordinary if isinstance(value, StandIn) else value.__class__


class Kind:
    """A built-in container and its subclasses, or a family of records."""

    shape: Shape
    """``items`` is a list for "list" and "set", a dict for "dict" and "record", or "bytes"."""
    base: Any = object
    """The built-in class."""
    mutators = ""
    """The names of the methods that change one in place."""
    settings: tuple[str, ...] = ()
    """The attributes that say how it behaves, and are no values inside it."""

    def items(self, value: Any) -> Any:
        """A new, plain list or dict of what ``value`` holds. For a record, its fields."""
        return list(self.base.__iter__(value))

    def attributes(self, value: Any) -> Attributes:
        """A new dict of all else that ``build`` needs: the settings, and a subclass's own."""
        found = {name: getattr(value, name) for name in self.settings}
        if self.base is OrderedDict or ordinary_type(value) is not self.base:
            found |= attributes_of(value)
        return found

    def build(self, cls: type[Any], items: Any, attributes: Attributes) -> Any:
        """An instance of ``cls``. It may keep ``items``, so they are not to be used again."""
        value = self._filled(cls, items, attributes)
        for name, held in attributes.items():
            if name not in self.settings:
                _set(value, name, held)
        return value

    def _filled(self, cls: type[Any], items: Any, attributes: Attributes) -> Any:
        value = self.base.__new__(cls)
        self.base.__init__(value, items, *map(attributes.get, self.settings))
        return value

    def named_parts(self, value: Any) -> Attributes:
        """The values inside ``value`` that are not among its items."""
        attributes = self.attributes(value)
        for name in self.settings:
            del attributes[name]
        return attributes


class _List(Kind):
    shape, base = "list", list
    mutators = (
        "append clear extend insert pop remove reverse sort "
        "__setitem__ __delitem__ __iadd__ __imul__"
    )

    def items(self, value: Any) -> Any:
        return list.copy(value)


class _Deque(Kind):
    shape, base, settings = "list", deque, ("maxlen",)
    mutators = _List.mutators.replace("sort", "appendleft extendleft popleft rotate")


class _Bytearray(Kind):
    shape, base = "bytes", bytearray
    mutators = _List.mutators.replace("sort", "resize take_bytes")

    def items(self, value: Any) -> Any:
        return bytes(memoryview(value))


class _Set(Kind):
    shape, base = "set", set
    mutators = (
        "add clear discard pop remove update difference_update intersection_update "
        "symmetric_difference_update __ior__ __iand__ __isub__ __ixor__"
    )


class _Immutable(Kind):
    """A tuple or a frozenset, which is frozen once its items are."""

    def __init__(self, base: type[Any], shape: Shape) -> None:
        self.base, self.shape = base, shape

    def _filled(self, cls: type[Any], items: Any, attributes: Attributes) -> Any:
        return self.base.__new__(cls, items)


class _Dict(Kind):
    shape = "dict"
    base: Any = dict
    mutators = "clear pop popitem setdefault update __setitem__ __delitem__ __ior__"

    def items(self, value: Any) -> Any:
        return value.copy() if type(value) is dict else dict(self.base.items(value))

    def attributes(self, value: Any) -> Attributes:
        if getattr(value, "__dict__", None) is value:  # the self.__dict__ = self idiom
            return {"__dict__": None}
        return super().attributes(value)

    def build(self, cls: type[Any], items: Any, attributes: Attributes) -> Any:
        if "__dict__" not in attributes:
            return super().build(cls, items, attributes)
        value = self._filled(cls, items, {})
        _set(value, "__dict__", value)
        return value


class _OrderedDict(_Dict):
    base = OrderedDict
    mutators = f"{_Dict.mutators} move_to_end"

    def _filled(self, cls: type[Any], items: Any, attributes: Attributes) -> Any:
        value = OrderedDict.__new__(cls)
        for key, item in items.items():  # its __init__ would call a subclass's __setitem__
            OrderedDict.__setitem__(value, key, item)
        return value


class _DefaultDict(_Dict):
    base, settings = defaultdict, ("default_factory",)

    def _filled(self, cls: type[Any], items: Any, attributes: Attributes) -> Any:
        value = defaultdict.__new__(cls)
        defaultdict.__init__(value, attributes.get("default_factory"), items)
        return value


class _Dataclass(Kind):
    """Its attributes are whatever else is set on the instance, as by ``__post_init__``."""

    shape = "record"

    def items(self, value: Any) -> Any:
        held = attributes_of(value)
        return {name: held[name] for name in value.__dataclass_fields__ if name in held}

    def attributes(self, value: Any) -> Attributes:
        fields = value.__dataclass_fields__
        return {name: held for name, held in attributes_of(value).items() if name not in fields}

    def _filled(self, cls: type[Any], items: Any, attributes: Attributes) -> Any:
        value = object.__new__(cls)
        for name, item in items.items():
            _set(value, name, item)
        return value


class _Model(Kind):
    """Its attributes are "fields_set", and where it has any: "extra", "private", and "loose" for
    what was set on the instance without being declared."""

    shape, settings = "record", ("fields_set",)

    def items(self, value: Any) -> Any:
        held = value.__dict__
        return {name: held[name] for name in declared_fields(value) if name in held}

    def attributes(self, value: Any) -> Attributes:
        found: Attributes = {"fields_set": frozenset(fields_set_of(value))}
        if (extra := extra_of(value)) is not None:
            found["extra"] = extra
        if (private := private_of(value)) is not None:
            found["private"] = private
        if loose := self._loose(value):
            found["loose"] = loose
        return found

    def named_parts(self, value: Any) -> Attributes:
        return {**(extra_of(value) or {}), **(private_of(value) or {}), **self._loose(value)}

    def _loose(self, value: Any) -> Attributes:
        held, declared = value.__dict__, declared_fields(value)
        if held.keys() <= declared.keys():
            return {}
        return without_caches(type(value), {k: v for k, v in held.items() if k not in declared})

    def build(self, cls: type[Any], items: Any, attributes: Attributes) -> Any:
        private, extra = (shallow_copy(attributes.get(name)) for name in ("private", "extra"))
        items.update(attributes.get("loose", ()))
        return assemble_model(cls, items, attributes["fields_set"], private, extra)


LIST, DEQUE, BYTEARRAY, SET = _List(), _Deque(), _Bytearray(), _Set()
TUPLE, FROZENSET = _Immutable(tuple, "list"), _Immutable(frozenset, "set")
DICT, ORDERED_DICT, DEFAULTDICT = _Dict(), _OrderedDict(), _DefaultDict()
DATACLASS, MODEL = _Dataclass(), _Model()
_CONTAINERS = (ORDERED_DICT, DEFAULTDICT, DICT, LIST, TUPLE, SET, FROZENSET, DEQUE, BYTEARRAY)
"""A subclass comes before its base."""

_kinds: dict[int, Kind | None] = {}
"""By the id of each class that is alive. A table by class would keep it so."""


def kind_of(cls: type) -> Kind | None:
    """The kind of a class's instances; ``None`` for constants and what is held by reference."""
    try:
        return _kinds[id(cls)]
    except KeyError:
        kind = _kinds[id(cls)] = _classify(cls)
        weakref.finalize(cls, _kinds.pop, id(cls), None).atexit = False
        return kind


def _classify(cls: type[Any]) -> Kind | None:
    if issubclass(cls, StandIn):
        return kind_of(cls.ordinary)
    if issubclass(cls, Enum):  # a member is itself, whatever it mixes in
        return None
    if is_model_type(cls):
        own_slots = any(not name.startswith("__") for name in slot_names(cls))
        return None if own_slots or _keeps_elsewhere(cls, declared_fields(cls)) else MODEL
    for kind in _CONTAINERS:
        if issubclass(cls, kind.base):
            is_struct_sequence = kind is TUPLE and hasattr(cls, "n_fields")  # made in C
            return None if is_struct_sequence else kind
    if dataclasses.is_dataclass(cls) and _can_be_copied(cls):
        return None if _keeps_elsewhere(cls, cls.__dataclass_fields__) else DATACLASS
    return None


def _keeps_elsewhere(cls: type, fields: Iterable[str]) -> bool:
    """Whether a descriptor stands between a field and the instance, as an ORM's column does."""
    for name in fields:
        descriptor = type(getattr_static(cls, name, None))
        if hasattr(descriptor, "__set__") and descriptor not in (MemberDescriptorType, property):
            if not descriptor.__module__.startswith(("pydantic.", "typedburr.")):
                return True
    return False


def _can_be_copied(cls: type) -> bool:
    """Not an instance that has a part written in C, or one that closes something when it goes."""
    finalizers = (vars(base)["__del__"] for base in cls.__mro__ if "__del__" in vars(base))
    if any(getattr(each, "__module__", "") != "typedburr.values.guards" for each in finalizers):
        return False
    try:
        object.__new__(cls)
    except TypeError:
        return False
    return True


def kind_for(value: object) -> Kind | None:
    """``kind_of`` its class, but ``None`` for a container that keeps helper objects beside its
    items, as a sorted dict keeps an index: a copy would share them, and corrupt them."""
    kind = kind_of(type(value))
    if kind is None or kind.shape == "record" or ordinary_type(value) is kind.base:
        return kind
    helpers = map(type, attributes_of(value).values())
    return kind if all(kind_of(cls) or is_constant_type(cls) for cls in helpers) else None


_CONSTANT_CLASSES = (Enum, type, FunctionType, BuiltinFunctionType, range, type(...))
_CONSTANT_MODULES = frozenset(
    "datetime decimal fractions ipaddress pathlib pathlib._local uuid zoneinfo "
    "pydantic.networks pandas._libs.tslibs.timestamps pandas._libs.tslibs.timedeltas".split()
)
_CONSTANT_NAMES = frozenset(
    "re.Pattern pydantic.types.SecretStr pydantic.types.SecretBytes "
    "pydantic_core._pydantic_core.Url pydantic_core._pydantic_core.MultiHostUrl".split()
)


def is_constant_type(cls: type) -> bool:
    """Whether the instances of a class of no kind are known never to change. Being hashable, or
    comparing by value, shows nothing of the sort."""
    if cls in ATOMS or cls is object or issubclass(cls, _CONSTANT_CLASSES):
        return True
    module = cls.__module__
    if module in _CONSTANT_MODULES or f"{module}.{cls.__name__}" in _CONSTANT_NAMES:
        return True
    if module == "numpy":
        return any(base.__name__ == "generic" for base in cls.__mro__) and cls.__name__ != "void"
    has_attributes = cls.__dictoffset__ != 0 or bool(slot_names(cls))
    return issubclass(cls, (str, bytes, int, float)) and not has_attributes


def may_change(value: object) -> bool:
    """Whether ``value`` itself is held by reference and, for all we know, mutable."""
    return kind_for(value) is None and not is_constant_type(type(value))


def shallow_copy(value: Any) -> Any:
    """An ordinary container or record with the same items. Anything else is returned as it is."""
    kind = kind_for(value)
    if kind is None:
        return value
    return kind.build(ordinary_type(value), kind.items(value), kind.attributes(value))


def parts(value: Any) -> list[Any]:
    """The objects directly inside a container or record, in a fixed order, with their names."""
    kind = kind_of(type(value))
    if kind is None:
        return []
    items, named = kind.items(value), kind.named_parts(value)
    found: list[Any] = [items] if kind.shape == "bytes" else items
    if type(items) is dict:
        found = [*items, *items.values()]
    return [*found, ..., *named, *named.values()] if named else found


def has_fields_dict(cls: type) -> bool:
    """Whether ``cls`` is a record that keeps all its fields in its ``__dict__``."""
    kind = kind_of(cls)
    return kind is MODEL or (kind is DATACLASS and _has_only_dict(cls))


@per_class
def _has_only_dict(cls: type) -> bool:
    return cls.__dictoffset__ != 0 and not slot_names(cls)
