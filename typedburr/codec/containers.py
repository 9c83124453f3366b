"""The forms of the built-in containers, which ``values.kinds`` takes apart and puts together."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from itertools import chain
from typing import Any

from typedburr.codec.forms import BURR_KEY, KIND, Codec
from typedburr.codec.scalars import from_base64, to_base64
from typedburr.errors import SerializationError
from typedburr.values.attributes import Attributes
from typedburr.values.kinds import Kind, kind_of

Build = Callable[[type[Any], Any, Attributes], Any]
"""Makes a container, frozen or not, from its class, its items and its attributes."""

CONTAINERS: dict[str, type[Any]] = {
    cls.__name__: cls
    for cls in (tuple, set, frozenset, dict, OrderedDict, Counter, defaultdict, deque, bytearray)
}
_FACTORIES = {cls.__name__: cls for cls in (list, dict, set, tuple, int, float, str, bool, Counter)}
_JUST_STR = frozenset({str})


def is_json_object(mapping: dict[Any, Any]) -> bool:
    """Whether a dict can stand for itself: nobody would take it for a form of ours or Burr's."""
    return (
        KIND not in mapping and BURR_KEY not in mapping and _JUST_STR.issuperset(map(type, mapping))
    )


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_make")


def build_ordinary(cls: type[Any], items: Any, attributes: Attributes) -> Any:
    return _kind(cls).build(cls, items, attributes)


def _kind(cls: type) -> Kind:
    if (kind := kind_of(cls)) is None:
        raise TypeError
    return kind


def container_codec(cls: type[Any], build: Build) -> Codec:
    """The content is the container's settings and then its items; a dict's keys go before each."""
    kind = _kind(cls)
    if kind.shape == "bytes":
        return Codec(to_base64, lambda text: build(cls, from_base64(text), {}))
    head = len(kind.settings)

    def split(value: Any) -> list[Any]:
        settings = [_stored_setting(name, getattr(value, name)) for name in kind.settings]
        items = kind.items(value)
        return [*settings, *(chain.from_iterable(items.items()) if type(items) is dict else items)]

    def join(content: list[Any]) -> Any:
        if not isinstance(content, list):
            raise TypeError
        settings = {name: _setting(name, content[at]) for at, name in enumerate(kind.settings)}
        items: Any = content[head:]
        if kind.shape == "dict":
            items = dict(zip(items[::2], items[1::2], strict=True))
        return build(cls, items, settings)

    def walks(index: int) -> bool:
        is_key = kind.shape == "dict" and (index - head) % 2 == 0
        return index < head or is_key or kind.shape == "set"

    return Codec(split, join, walks)


def _stored_setting(name: str, setting: Any) -> object:
    if name != "default_factory" or setting is None:
        return setting
    if setting not in _FACTORIES.values():
        raise SerializationError(
            "A defaultdict with a factory of its own cannot be serialized",
            remedy="give it a built-in type such as list, or store a dict",
        )
    return setting.__name__


def _setting(name: str, stored: Any) -> object:
    return _FACTORIES[stored] if name == "default_factory" and stored is not None else stored
