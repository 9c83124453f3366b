"""State values as JSON data. A value comes back equal and of the same type, or is refused.

JSON's own values stand for themselves. Anything else is ``{"__kind__": name, "value": data}``.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from typedburr.analysis.conditions import POSITION_KEYS
from typedburr.codec.kinds import Codec, codec_named, is_secret, named_codec
from typedburr.codec.registry import FIELD, REGISTERED, registry
from typedburr.errors import SerializationError, StateTypeError
from typedburr.values.copying import MAX_DEPTH, freeze
from typedburr.values.frozen import ordinary_type

KIND = "__kind__"
MALFORMED = "The data is malformed"
_PLACEHOLDER = "placeholder"
_LARGEST_PLAIN_INT = 2**53  # what every JSON reader holds exactly
_LARGEST_REPEATED = 1000
"""A part with more values in it than this is referred to by number when it occurs again."""
DEEPEST = 2 * MAX_DEPTH  # a model takes two levels
_MOST_UNFOLDED = 5_000_000
"""How many values of repeated parts the decoder will hash, as set members or dict keys."""


@dataclass(frozen=True)
class Placeholder:
    """What lenient decoding gives for a value that was not stored, or cannot be built here."""

    type_name: str

    def __repr__(self) -> str:
        return f"<{self.type_name}>"


@dataclass(frozen=True)
class Coding:
    """Encodes and decodes the value of one key."""

    lenient: bool = False
    """Put a placeholder for a secret, and for what would be refused. Strict decoding refuses it."""
    serde_kwargs: Mapping[str, Any] = field(default_factory=dict)
    """Passed to the functions that users have registered."""

    def encode(self, key: str | None, value: Any) -> Any:
        if _is_plain(value) and key not in registry.fields:
            return value
        try:
            return naming(key, "A value cannot be taken apart", _Encoder(self).whole, key, value)
        except SerializationError:
            if self.lenient:
                return _placeholder(value)
            raise

    def decode(self, key: str | None, data: Any) -> Any:
        return naming(key, MALFORMED, _Decoder(self).whole, data)


EXACT = Coding()


class _Encoder:
    def __init__(self, coding: Coding) -> None:
        self._coding = coding
        self._count = 0
        self._large: dict[int, tuple[Any, Any]] = {}
        """By id: a large part's data, and the part itself, so that its id is not used again."""
        self._numbers: dict[int, int] = {}
        """By id: the number of each large part that has occurred again."""

    def whole(self, key: str | None, value: Any) -> Any:
        if key in registry.fields:
            parts = registry.field_codec(self._coding.serde_kwargs).split((key, value))
            data = {KIND: FIELD, "value": self._encode(parts, 0)}
        else:
            data = self._encode(value, 0)
        if not self._numbers:
            return data
        repeated = [self._large[identity][0] for identity in self._numbers]
        data = {KIND: "shared", "value": [*repeated, data]}
        _Decoder(self._coding).whole(data)  # only unfolding shows whether it is within the limits
        return data

    def _encode(self, value: Any, depth: int) -> Any:
        self._count += 1
        if _is_plain(value):
            return value
        if id(value) in self._large:
            return {KIND: "part", "value": self._numbers.setdefault(id(value), len(self._numbers))}
        if depth > DEEPEST:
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
        if cls is dict and KIND not in value and all(type(key) is str for key in value):
            return {key: self._encode(item, depth + 1) for key, item in value.items()}
        lenient = self._coding.lenient
        if lenient and is_secret(cls):
            return _placeholder(value)
        try:
            name, codec = self._codec(cls)
            parts = codec.split(value)
        except Exception:
            if lenient:
                return _placeholder(value)
            raise
        return {KIND: name, "value": self._encode(parts, depth)}

    def _codec(self, cls: type) -> tuple[str, Codec]:
        if registry.covers(cls):
            return REGISTERED, registry.type_codec(self._coding.serde_kwargs)
        return named_codec(cls)


def _is_plain(value: Any) -> bool:
    cls = type(value)
    if cls is int:
        return bool(abs(value) <= _LARGEST_PLAIN_INT)
    return cls is str or cls is bool or value is None or (cls is float and math.isfinite(value))


def _placeholder(value: Any) -> dict[str, Any]:
    name = value.type_name if type(value) is Placeholder else ordinary_type(value).__name__
    return {KIND: _PLACEHOLDER, "value": name}


class _Decoder:
    """Counts what repeated parts unfold to, so that a few bytes cannot ask for endless work."""

    def __init__(self, coding: Coding) -> None:
        self._coding = coding
        self._parts: list[tuple[Any, int, int]] = []
        """Each repeated part, with its unfolded size and its height."""
        self._size = self._height = self._unfolded = 0

    def whole(self, data: Any) -> Any:
        if type(data) is dict and data.get(KIND) == "shared" and type(data["value"]) is list:
            # Each part refers only to those before it, and the last is the value.
            *parts, data = data["value"]
            for part in parts:
                value = self._decode(part, 0, False)
                self._parts.append((value, self._size, self._height))
                self._size = self._height = 0
        return self._decode(data, 0, False)

    def for_a_state(self, data: Any) -> Any:
        value = self.whole(data)
        if self._height >= MAX_DEPTH:
            freeze(value)  # what a State could not hold is refused here, as bad data
        return value

    def _decode(self, data: Any, depth: int, walked: bool) -> Any:
        """``walked``: whether what holds this value will hash or print it, part by part."""
        self._size += 1
        if not isinstance(data, (list, dict)):
            return data
        if depth > self._height:
            self._reach(depth)
        if isinstance(data, list):
            return [self._decode(item, depth + 1, walked) for item in data]
        if KIND not in data:
            return {key: self._decode(item, depth + 1, walked) for key, item in data.items()}
        kind, content = data[KIND], data["value"]
        if kind == "part":
            return self._part(content, depth, walked)
        try:
            return self._build(kind, content, depth, walked)
        except SerializationError:
            if self._coding.lenient:
                return Placeholder(str(content if kind == _PLACEHOLDER else kind))
            raise

    def _reach(self, depth: int) -> None:
        if depth > DEEPEST:
            raise RecursionError
        self._height = max(self._height, depth)

    def _part(self, number: int, depth: int, walked: bool) -> Any:
        value, size, height = self._parts[number]
        self._reach(depth + height)
        self._size += size
        self._unfolded += size if walked else 0
        if self._unfolded > _MOST_UNFOLDED:
            raise SerializationError("Set members or dict keys repeat too many large parts")
        return value

    def _build(self, kind: str, content: Any, depth: int, walked: bool) -> Any:
        codec = self._codec(kind)
        if not isinstance(content, list):
            return codec.join(self._decode(content, depth, walked or codec.walks(0)))
        self._reach(depth)
        return codec.join(
            [
                self._decode(item, depth + 1, walked or codec.walks(index))
                for index, item in enumerate(content)
            ]
        )

    def _codec(self, kind: str) -> Codec:
        if kind == _PLACEHOLDER:
            raise SerializationError(
                "The record has a placeholder for a secret, or a value that could not be stored",
                remedy="resume from a persister, which stores values exactly",
            )
        if kind == REGISTERED:
            return registry.type_codec(self._coding.serde_kwargs)
        if kind == FIELD:
            return registry.field_codec(self._coding.serde_kwargs)
        return codec_named(kind)


def naming(key: str | None, fault: str, convert: Callable[..., Any], *arguments: Any) -> Any:
    """``convert(*arguments)``, with any failure as a ``SerializationError`` that names ``key``."""
    try:
        return convert(*arguments)
    except SerializationError as error:
        failure = error
    except (RecursionError, StateTypeError):
        failure = SerializationError("A value contains itself or is nested too deeply")
    except Exception as cause:
        failure = SerializationError(f"{fault} ({type(cause).__name__})")
    failure.name_key(key)
    raise failure  # outside the handlers: the cause may quote the value


def encode_values(values: Mapping[str, Any], coding: Coding = EXACT) -> dict[str, Any]:
    return {key: coding.encode(key, value) for key, value in values.items()}


def decode_values(data: object, coding: Coding = EXACT) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise SerializationError(f"Expected a dict of keys and values, not a {type(data).__name__}")
    for key in data:
        if not isinstance(key, str) or (key.startswith("__") and key not in POSITION_KEYS):
            raise SerializationError("The data has a key that no State can have")
    return {k: naming(k, MALFORMED, _Decoder(coding).for_a_state, each) for k, each in data.items()}
