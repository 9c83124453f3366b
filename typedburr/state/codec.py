"""State values as JSON data. A value comes back equal and of the same type, or is refused.

JSON's own values stand for themselves. Anything else is ``{"__kind__": name, "value": data}``.
"""

import base64
import dataclasses
import datetime as dt
import math
import pathlib
import sys
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from typedburr.errors import SerializationError
from typedburr.state.copying import MAX_DEPTH, assemble_model, is_model_type
from typedburr.state.frozen import ordinary_type

_KIND = "__kind__"
_LARGEST_PLAIN_INT = 2**53  # what every JSON reader holds exactly


class _Codec(NamedTuple):
    """Turns a value into simpler ones, which are encoded in their turn, and back."""

    split: Callable[[Any], Any]
    join: Callable[[Any], Any]


def _pairs(mapping: Mapping[Any, Any]) -> list[Any]:
    return [part for entry in mapping.items() for part in entry]


def _paired(flat: list[Any]) -> dict[Any, Any]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


def _moment(cls: Any) -> _Codec:
    def split(value: Any) -> list[Any]:
        zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
        return [value.isoformat(), value.fold, zone]

    def join(data: list[Any]) -> Any:
        text, fold, zone = data
        value = cls.fromisoformat(text).replace(fold=fold)
        return value.replace(tzinfo=ZoneInfo(zone)) if zone else value

    return _Codec(split, join)


_CODECS: dict[type, _Codec] = {
    int: _Codec(hex, lambda text: int(text, 16)),
    float: _Codec(repr, float),
    complex: _Codec(repr, complex),
    bytes: _Codec(lambda data: base64.b64encode(data).decode(), base64.b64decode),
    dict: _Codec(_pairs, _paired),
    OrderedDict: _Codec(_pairs, lambda flat: OrderedDict(_paired(flat))),
    Counter: _Codec(_pairs, lambda flat: Counter(_paired(flat))),
    **{cls: _Codec(list, cls) for cls in (tuple, set, frozenset)},
    **{cls: _Codec(str, cls) for cls in (Decimal, UUID, type(pathlib.Path()))},
    **{cls: _Codec(str, cls) for cls in (pathlib.PurePosixPath, pathlib.PureWindowsPath)},
    **{cls: _moment(cls) for cls in (dt.datetime, dt.time)},
    dt.date: _Codec(dt.date.isoformat, dt.date.fromisoformat),
    dt.timedelta: _Codec(
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda data: dt.timedelta(*data),
    ),
}
_BY_NAME = {cls.__name__: codec for cls, codec in _CODECS.items()}


def _class_codec(cls: type[Any]) -> _Codec | None:
    """The codec of a user's enum, model, dataclass or named tuple."""
    if issubclass(cls, Enum):
        return _Codec(lambda member: member.value, cls)
    if is_model_type(cls):
        return _Codec(_split_model, lambda data: _join_model(cls, *data))
    if dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(cls)]
        return _Codec(
            lambda value: {name: getattr(value, name) for name in names},
            lambda data: _with_attributes(object.__new__(cls), ((n, data[n]) for n in names)),
        )
    if issubclass(cls, tuple) and hasattr(cls, "_make"):
        return _Codec(list, cls._make)
    return None


def _split_model(model: Any) -> list[Any]:
    fields = {k: v for k, v in vars(model).items() if k in type(model).__pydantic_fields__}
    given = sorted(model.__pydantic_fields_set__)
    return [fields, given, model.__pydantic_extra__, model.__pydantic_private__]


def _join_model(cls: type[Any], fields: Any, given: Any, extra: Any, private: Any) -> Any:
    model = assemble_model(cls, dict(fields), given, private)
    return model if extra is None else _with_attributes(model, [("__pydantic_extra__", extra)])


def _with_attributes(instance: object, attributes: Iterable[tuple[str, Any]]) -> Any:
    for name, value in attributes:
        object.__setattr__(instance, name, value)
    return instance


def _imported_class(path: str) -> type[Any] | None:
    module, _, qualified_name = path.partition(":")
    found: object = sys.modules.get(module)
    for name in qualified_name.split("."):
        found = getattr(found, "__dict__", {}).get(name)  # a module's __getattr__ could import
    return found if isinstance(found, type) else None


def _encode(value: Any, depth: int) -> Any:
    cls = ordinary_type(value)
    if value is None or cls is str or cls is bool:
        return value
    if (cls is int and abs(value) <= _LARGEST_PLAIN_INT) or (cls is float and math.isfinite(value)):
        return value
    if depth > 2 * MAX_DEPTH:  # a model takes two levels
        raise SerializationError("A value contains itself or is nested too deeply")
    if cls is list:
        return [_encode(item, depth + 1) for item in value]
    if cls is dict and _KIND not in value and all(type(key) is str for key in value):
        return {key: _encode(item, depth + 1) for key, item in value.items()}
    name, codec = cls.__name__, _CODECS.get(cls)
    if codec is None:
        name, codec = f"{cls.__module__}:{cls.__qualname__}", _class_codec(cls)
        if codec is None:
            raise SerializationError(
                f"A {cls.__name__} cannot be serialized",
                remedy="keep it in .bind() or inputs, or store plain data in its place",
            )
        if _imported_class(name) is not cls:
            raise SerializationError(
                f"The class {name} could not be found again by its name",
                remedy="define it at the top level of a module",
            )
    return {_KIND: name, "value": _encode(codec.split(value), depth)}


def _decode(data: Any) -> Any:
    if isinstance(data, list):
        return [_decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if _KIND not in data:
        return {key: _decode(item) for key, item in data.items()}
    name = data[_KIND]
    cls = _imported_class(name)
    codec = _BY_NAME.get(name) or (cls and _class_codec(cls))
    if not codec:
        raise SerializationError(
            f"{name!r} is not an enum, model, dataclass or named tuple that has been imported",
            remedy="import its module before loading",
        )
    return codec.join(_decode(data["value"]))


def _each(convert: Callable[[Any], Any], values: Mapping[str, Any]) -> dict[str, Any]:
    converted = {}
    for key, value in values.items():
        try:
            converted[key] = convert(value)
        except SerializationError as error:
            error.name_key(key)
            raise
        except Exception as cause:
            # The cause's text may quote the value, so only its type is kept.
            failure = SerializationError(f"The data is malformed: {type(cause).__name__}")
            failure.name_key(key)
            raise failure from None
    return converted


def encode_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return _each(lambda value: _encode(value, 0), values)


def decode_values(data: object) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise SerializationError(f"Expected a dict of keys and values, not a {type(data).__name__}")
    return _each(_decode, data)
