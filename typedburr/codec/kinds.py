"""The types that JSON lacks: how each is split into simpler values, and found again by name."""

import base64
import dataclasses
import datetime as dt
import pathlib
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from typedburr.codec.shapes import shape_of
from typedburr.errors import SerializationError
from typedburr.values.copiers import assemble_model, attributes_of, copier_for, is_model_type
from typedburr.values.copying import contents
from typedburr.values.frozen import ATOMS

_FACTORIES = {cls.__name__: cls for cls in (list, dict, set, tuple, int, float, str, bool, Counter)}


class Codec(NamedTuple):
    """Turns a value into simpler ones, which are encoded in their turn, and back."""

    split: Callable[[Any], Any]
    join: Callable[[Any], Any]
    walks: Callable[[int], bool] = lambda index: True
    """Whether ``join`` may hash or print the simpler value at an index, and not just hold it."""


def _holder(split: Callable[[Any], Any], join: Callable[[Any], Any]) -> Codec:
    return Codec(split, join, lambda index: False)


def _mapping(cls: Callable[[dict[Any, Any]], Any]) -> Codec:
    return Codec(_pairs, lambda flat: cls(_paired(flat)), lambda index: index % 2 == 0)


def _pairs(mapping: Mapping[Any, Any]) -> list[Any]:
    return [part for entry in mapping.items() for part in entry]


def _paired(flat: list[Any]) -> dict[Any, Any]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


def _binary(cls: Callable[[bytes], Any]) -> Codec:
    return Codec(
        lambda data: base64.b64encode(data).decode(),
        lambda text: cls(base64.b64decode(text, validate=True)),
    )


def _moment(cls: Any) -> Codec:
    def split(value: Any) -> list[Any]:
        zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
        return [value.isoformat(), value.fold, zone]

    def join(data: list[Any]) -> Any:
        text, fold, zone = data
        value = cls.fromisoformat(text).replace(fold=fold)
        return value.replace(tzinfo=ZoneInfo(zone)) if zone else value

    return Codec(split, join)


def _split_defaultdict(mapping: defaultdict[Any, Any]) -> list[Any]:
    factory = mapping.default_factory
    if factory is not None and factory not in _FACTORIES.values():
        raise SerializationError(
            "A defaultdict with a factory of its own cannot be serialized",
            remedy="give it a built-in type such as list, or store a dict",
        )
    return [factory and factory.__name__, *_pairs(mapping)]


_CODECS: dict[type, Codec] = {
    int: Codec(hex, lambda text: int(text, 16)),
    float: Codec(repr, float),
    complex: Codec(repr, complex),
    **{cls: _binary(cls) for cls in (bytes, bytearray)},
    **{cls: _mapping(cls) for cls in (dict, OrderedDict, Counter)},
    defaultdict: Codec(
        _split_defaultdict,
        lambda data: defaultdict(data[0] and _FACTORIES[data[0]], _paired(data[1:])),
        lambda index: index == 0 or index % 2 == 1,
    ),
    deque: _holder(lambda queue: [queue.maxlen, *queue], lambda data: deque(data[1:], data[0])),
    tuple: _holder(list, tuple),
    **{cls: Codec(list, cls) for cls in (set, frozenset)},
    Fraction: Codec(str, lambda text: Fraction(*map(int, text.split("/")))),  # no exponents
    **{cls: Codec(str, cls) for cls in (Decimal, UUID, type(pathlib.Path()))},
    **{cls: Codec(str, cls) for cls in (pathlib.PurePosixPath, pathlib.PureWindowsPath)},
    **{cls: _moment(cls) for cls in (dt.datetime, dt.time)},
    dt.date: Codec(dt.date.isoformat, dt.date.fromisoformat),
    dt.timedelta: Codec(
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda data: dt.timedelta(*data),
    ),
}
_BY_NAME = {cls.__name__: codec for cls, codec in _CODECS.items()}


def named_codec(cls: type[Any]) -> tuple[str, Codec]:
    """The codec for ``cls``, and the name under which ``codec_named`` finds it."""
    if cls in _CODECS:
        return cls.__name__, _CODECS[cls]
    codec = _class_codec(cls)
    if codec is None:
        raise SerializationError(
            f"A {cls.__name__} cannot be serialized",
            remedy="keep it in .bind() or inputs, store plain data in its place, or give it a "
            "codec with typedburr.serde.register()",
        )
    name = class_name(cls)
    if _imported_class(name) is not cls:
        raise SerializationError(
            f"The class {name} could not be found again by its name",
            remedy="define it at the top level of a module",
        )
    return name, codec


def codec_named(name: str) -> Codec:
    if name in _BY_NAME:
        return _BY_NAME[name]
    cls = _imported_class(name)
    if cls is None or (codec := _class_codec(cls)) is None:
        raise SerializationError(
            f"{name!r} is not an enum, model, dataclass or named tuple that has been imported",
            remedy=_how_to_provide(name),
        )
    return codec


def _how_to_provide(name: str) -> str:
    path, parametrized, _ = name.partition("[")
    if parametrized and _imported_class(path):
        return "spell it out, with those parameters, at the top level of a module"
    return "import its module before loading; if it has moved, keep an alias under its old name"


def plain_model_named(name: str) -> type[Any] | None:
    """The model of that name, unless it has private attributes."""
    cls = _imported_class(name)
    return cls if cls and is_model_type(cls) and not cls.__private_attributes__ else None


def _class_codec(cls: type[Any]) -> Codec | None:
    """The codec of an enum, model, dataclass or named tuple, or of a secret or URL."""
    if issubclass(cls, Enum):
        return Codec(lambda member: member.value, cls)
    if is_model_type(cls):
        return Codec(
            _split_model, lambda data: _join_model(cls, *data), lambda index: index in (1, 4)
        )
    if dataclasses.is_dataclass(cls) and not issubclass(cls, (list, dict, set, tuple)):
        return _holder(_split_dataclass, lambda data: _join_dataclass(cls, data))
    if issubclass(cls, tuple) and hasattr(cls, "_make"):
        return _holder(list, cls._make)
    if cls.__module__ == "pydantic.types" and hasattr(cls, "get_secret_value"):
        return Codec(cls.get_secret_value, cls)
    if cls.__module__ == "pydantic.networks" and hasattr(cls, "unicode_string"):
        return Codec(str, cls)
    return None


def holds_references(value: Any) -> bool:
    """Whether a frozen value has a part that is held by reference, and could change unseen."""
    kinds = set(map(type, contents(value)))
    return not all(copier_for(cls) or _is_constant(cls) for cls in kinds - ATOMS)


def _is_constant(cls: type) -> bool:
    if cls in _CODECS:
        return cls not in (bytearray, deque, frozenset)  # a frozenset's members are not looked at
    # A bare object stands for a field that a model lacks.
    return cls is object or issubclass(cls, Enum) or cls.__module__.startswith("pydantic.")


def is_secret(cls: type) -> bool:
    return hasattr(cls, "get_secret_value")


def _split_model(model: Any) -> list[Any]:
    declared = type(model).__pydantic_fields__
    fields = {k: v for k, v in vars(model).items() if k in declared}
    given = sorted(model.__pydantic_fields_set__)
    split = [fields, given, model.__pydantic_private__, model.__pydantic_extra__]
    misfits = shape_of(type(model)).misfits(fields)
    return [*split, sorted(misfits)] if misfits else split


def _join_model(
    cls: type[Any], fields: Any, given: Any, private: Any, extra: Any, misfits: Any = ()
) -> Any:
    if type(fields) is not dict or not {type(private), type(extra)} <= {dict, type(None)}:
        raise TypeError
    if not all(isinstance(name, str) for name in (*fields, *(private or ()), *(extra or ()))):
        raise TypeError
    if fields.keys() != cls.__pydantic_fields__.keys():  # the class has changed since
        fields = _with_new_defaults(cls, fields)
    if cls.__private_attributes__.keys() - (private or {}).keys():
        private = _private_defaults(cls) | (private or {})
    if extra is None and cls.model_config.get("extra") == "allow":
        extra = {}
    if misfits:
        shape_of(cls).excused.update(cls.__pydantic_fields__.keys() & set(misfits))
    return assemble_model(cls, fields, given, private, extra)


def _private_defaults(model: type[Any]) -> dict[str, Any]:
    from pydantic_core import PydanticUndefined

    defaults = {
        name: each.default_factory() if each.default_factory else each.get_default()
        for name, each in model.__private_attributes__.items()
    }
    return {name: value for name, value in defaults.items() if value is not PydanticUndefined}


def _with_new_defaults(model: type[Any], stored: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, field in model.__pydantic_fields__.items():
        if name in stored:
            fields[name] = stored[name]
        elif not field.is_required():
            fields[name] = field.get_default(call_default_factory=True, validated_data=fields)
    return fields


def _split_dataclass(instance: Any) -> dict[str, Any]:
    object.__new__(type(instance))  # refuses one that derives from a built-in, as loading would
    return attributes_of(instance)


def _join_dataclass(cls: type[Any], attributes: dict[str, Any]) -> Any:
    instance = object.__new__(cls)
    for name, value in attributes.items():
        if name.startswith("__"):
            raise TypeError
        object.__setattr__(instance, name, value)
    for field in dataclasses.fields(cls):  # one that the class has gained since
        if field.name not in attributes and field.default_factory is not dataclasses.MISSING:
            object.__setattr__(instance, field.name, field.default_factory())
    return instance


def class_name(cls: type) -> str:
    origin = getattr(cls, "__pydantic_generic_metadata__", {}).get("origin")
    if origin is not None:  # Box[int] is a class of its own, which no module need hold
        return f"{class_name(origin)}[{cls.__name__.partition('[')[2]}"
    module = "__main__" if cls.__module__ == "__mp_main__" else cls.__module__  # a spawned process
    return f"{module}:{cls.__qualname__}"


def _imported_class(name: str) -> type[Any] | None:
    path, parametrized, _ = name.partition("[")
    module, _, qualified_name = path.partition(":")
    found: object = sys.modules.get(module)
    for step in qualified_name.split("."):
        found = getattr(found, "__dict__", {}).get(step)  # a module's __getattr__ could import
    if not isinstance(found, type):
        return None
    if parametrized:
        variants: list[type] = type.__subclasses__(found)
        return next((cls for cls in variants if class_name(cls) == name), None)
    return found
