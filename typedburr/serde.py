"""Teach typedburr to store a type, or a field, that it would refuse.

A codec serves ``State.serialize``, the persisters and the tracker alike. Register it in each
process, before anything is loaded.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from typedburr.codec.classes import class_name
from typedburr.codec.coding import Coding, decode_either
from typedburr.codec.forms import BURR_KEY as KEY
from typedburr.codec.registry import Convert, registry
from typedburr.errors import SerializationError
from typedburr.values.copying import thaw

__all__ = ["KEY", "deserialize", "deserializer", "register", "register_field_serde", "serialize"]

T = TypeVar("T")
FunctionT = TypeVar("FunctionT", bound=Convert)

_JSON_TYPES = (object, str, int, float, bool, type(None), list, dict)


def register(
    cls: type[T],
    encode: Callable[[T], Any],
    decode: Callable[[Any], T],
    *,
    name: str | None = None,
) -> None:
    """Store each ``cls`` as what ``encode`` returns, which may be any value that can be stored.

    ``name`` is stored with it, and by default is the class's. Give one that outlives a renaming.
    """
    _check_class(cls)
    name = name or class_name(cls)
    serialize.register(cls)(lambda value, **_: {KEY: name, "value": encode(value)})
    deserializer.register(name)(lambda data, **_: decode(data["value"]))


def register_field_serde(field_name: str, serializer: Convert, deserializer: Convert) -> None:
    """Store the whole value of this key, in any state, as what ``serializer`` returns."""
    if not (callable(serializer) and callable(deserializer)):
        remedy = "pass two functions of (value, **kwargs)"
        raise SerializationError("A field's codec is not callable", key=field_name, remedy=remedy)
    registry.fields[field_name] = serializer, deserializer


class _Serialize:
    def __call__(self, value: Any, **kwargs: Any) -> Any:
        """``value`` as JSON data."""
        return Coding(serde_kwargs=kwargs).encode(None, value)

    def register(self, cls: type) -> Callable[[FunctionT], FunctionT]:
        """Decorate ``f(value, **kwargs)``, which returns a dict with a name under ``KEY``."""
        _check_class(cls)
        return _entering(registry.serializers, cls)


class _Deserializer:
    def register(self, key: str) -> Callable[[FunctionT], FunctionT]:
        """Decorate ``f(data, **kwargs)``, which gets the dicts that have this name."""
        return _entering(registry.deserializers, key)


def deserialize(value: Any, **kwargs: Any) -> Any:
    """The value that ``serialize`` gave this data for."""
    return thaw(decode_either(None, value, Coding(serde_kwargs=kwargs)))


def _entering(table: dict[T, Convert], key: T) -> Callable[[FunctionT], FunctionT]:
    def enter(function: FunctionT) -> FunctionT:
        table[key] = function
        return function

    return enter


def _check_class(cls: object) -> None:
    if not isinstance(cls, type) or cls in _JSON_TYPES:
        raise SerializationError(
            "A codec is registered for a class, other than object and JSON's own types",
            remedy="pass your class, or use register_field_serde()",
        )


serialize = _Serialize()
deserializer = _Deserializer()
