"""State values as JSON data. A value comes back equal and of the same type, or is refused.

JSON's own values stand for themselves. Anything else is ``{"__kind__": name, "value": data}``.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from typedburr.errors import SerializationError
from typedburr.state.codec_kinds import codec_named, named_codec
from typedburr.state.copying import MAX_DEPTH
from typedburr.state.frozen import ordinary_type

_KIND = "__kind__"
_LARGEST_PLAIN_INT = 2**53  # what every JSON reader holds exactly
_LARGEST_REPEATED = 1000
"""A part with more values in it than this is referred to by number when it occurs again."""


class _Encoder:
    """Encodes the value of one key."""

    def __init__(self) -> None:
        self._count = 0
        self._large: dict[int, tuple[Any, Any]] = {}
        """By id: a large part's data, and the part itself, so that its id is not used again."""
        self._numbers: dict[int, int] = {}

    def whole(self, value: Any) -> Any:
        data = self._encode(value, 0)
        if not self._numbers:
            return data
        return {_KIND: "shared", "value": [*(self._large[key][0] for key in self._numbers), data]}

    def _encode(self, value: Any, depth: int) -> Any:
        self._count += 1
        if _is_plain(value):
            return value
        if id(value) in self._large:
            return {_KIND: "part", "value": self._numbers.setdefault(id(value), len(self._numbers))}
        if depth > 2 * MAX_DEPTH:  # a model takes two levels
            raise RecursionError
        start = self._count
        data = self._spell_out(value, depth)
        if self._count - start > _LARGEST_REPEATED:
            self._large[id(value)] = data, value
        return data

    def _spell_out(self, value: Any, depth: int) -> Any:
        cls = ordinary_type(value)
        if cls is list:
            return [self._encode(item, depth + 1) for item in value]
        if cls is dict and _KIND not in value and all(type(key) is str for key in value):
            return {key: self._encode(item, depth + 1) for key, item in value.items()}
        name, codec = named_codec(cls)
        return {_KIND: name, "value": self._encode(codec.split(value), depth)}


def _is_plain(value: Any) -> bool:
    cls = type(value)
    if cls is int:
        return bool(abs(value) <= _LARGEST_PLAIN_INT)
    return cls is str or cls is bool or value is None or (cls is float and math.isfinite(value))


def _decode(data: Any, shared: list[Any]) -> Any:
    if isinstance(data, list):
        return [_decode(item, shared) for item in data]
    if not isinstance(data, dict):
        return data
    if _KIND not in data:
        return {key: _decode(item, shared) for key, item in data.items()}
    kind, content = data[_KIND], data["value"]
    if kind == "part":
        return shared[content]
    if kind == "shared" and isinstance(content, list):
        # Each part refers only to those before it, and the last is the value.
        for part in content:
            shared.append(_decode(part, shared))
        return shared[-1]
    return codec_named(kind).join(_decode(content, shared))


def _each(convert: Callable[[Any], Any], values: Mapping[str, Any], fault: str) -> dict[str, Any]:
    converted = {}
    for key, value in values.items():
        try:
            converted[key] = convert(value)
            continue
        except SerializationError as error:
            failure = error
        except RecursionError:
            failure = SerializationError("A value contains itself or is nested too deeply")
        except Exception as cause:
            failure = SerializationError(f"{fault} ({type(cause).__name__})")
        failure.name_key(key)
        raise failure  # outside the handlers: the cause may quote the value
    return converted


def encode_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return _each(lambda value: _Encoder().whole(value), values, "A value cannot be taken apart")


def decode_values(data: object) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise SerializationError(f"Expected a dict of keys and values, not a {type(data).__name__}")
    return _each(lambda each: _decode(each, []), data, "The data is malformed")
