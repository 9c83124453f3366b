"""The codecs that users have registered, for types and for fields."""

from collections.abc import Callable, Mapping
from typing import Any

from typedburr.codec.classes import class_name
from typedburr.codec.forms import BURR_KEY, Codec
from typedburr.errors import SerializationError
from typedburr.values.kinds import ordinary_type
from typedburr.wording import quoted

Convert = Callable[..., Any]
Kwargs = Mapping[str, Any]


class Registry:
    def __init__(self) -> None:
        self.serializers: dict[type, Convert] = {}
        self.deserializers: dict[str, Convert] = {}
        self.fields: dict[str, tuple[Convert, Convert]] = {}
        self._proven: set[tuple[type, Convert, Convert]] = set()
        """Each class, with the two functions that have been seen to bring it back."""

    def covers(self, cls: type) -> bool:
        return bool(self.serializers) and self._serializer(cls) is not None

    def type_codec(self, kwargs: Kwargs) -> Codec:
        return Codec(
            lambda value: self._split(value, kwargs),
            lambda data: self._deserializer(data[BURR_KEY])(data, **kwargs),
        )

    def field_codec(self, kwargs: Kwargs) -> Codec:
        """Splits a key and its value; joins them into the value."""
        return Codec(
            lambda entry: [entry[0], self.fields[entry[0]][0](entry[1], **kwargs)],
            lambda data: self._field_deserializer(data[0])(data[1], **kwargs),
        )

    def _serializer(self, cls: type) -> Convert | None:
        return next((self.serializers[c] for c in cls.__mro__ if c in self.serializers), None)

    def _split(self, value: Any, kwargs: Kwargs) -> dict[str, Any]:
        cls = ordinary_type(value)
        serialize = self._serializer(cls)
        data = serialize and serialize(value, **kwargs)
        if serialize is None or not isinstance(data, dict) or BURR_KEY not in data:
            raise SerializationError(
                f"The serializer of {cls.__name__} did not name its deserializer",
                remedy="return a dict with that name under serde.KEY",
            )
        proof = cls, serialize, self._deserializer(data[BURR_KEY])
        if proof not in self._proven:
            back = ordinary_type(proof[2](dict(data), **kwargs))
            if back is not cls:
                raise SerializationError(
                    f"A {cls.__name__} would come back as a {back.__name__}",
                    remedy=f"register a codec for {class_name(cls)} itself",
                )
            self._proven.add(proof)
        return data

    def _deserializer(self, name: object) -> Convert:
        if not isinstance(name, str):
            raise SerializationError("The name of a deserializer is not a string")
        if name not in self.deserializers:
            raise _unregistered(f"named {quoted(name)}")
        return self.deserializers[name]

    def _field_deserializer(self, key: object) -> Convert:
        if not isinstance(key, str) or key not in self.fields:
            raise _unregistered("for this field")
        return self.fields[key][1]


def _unregistered(which: str) -> SerializationError:
    return SerializationError(
        f"There is no deserializer {which}", remedy="import the module that registers it"
    )


registry = Registry()
