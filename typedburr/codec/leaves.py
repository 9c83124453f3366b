"""The types that are stored whole, and that no edit looks into."""

from enum import Enum
from importlib import import_module
from typing import Any, Protocol

from typedburr.codec.forms import Codec
from typedburr.codec.secrets import is_secret
from typedburr.errors import SerializationError

_LIBRARIES = {"numpy": "typedburr.codec.numpy_values", "pandas": "typedburr.codec.pandas_values"}


class _Library(Protocol):
    CODECS: dict[str, Codec]

    def kind_name(self, cls: type) -> str | None: ...


def _library(dotted_name: str) -> _Library | None:
    """Our module for numpy or pandas, which imports that, if the name starts with one of them."""
    package = dotted_name.partition(".")[0]
    if package not in _LIBRARIES:
        return None
    try:
        library: Any = import_module(_LIBRARIES[package])
    except ImportError:
        raise SerializationError(
            f"The data holds a value of {package}, which cannot be imported",
            remedy=f"install {package}",
        ) from None
    return library  # type: ignore[no-any-return]


def library_kind(cls: type) -> str | None:
    """The kind under which a class of numpy or pandas is stored."""
    library = _library(cls.__module__)
    return library.kind_name(cls) if library else None


def library_codec(kind: str) -> Codec | None:
    library = None if ":" in kind else _library(kind)
    return library.CODECS.get(kind) if library else None


def class_codec(cls: type[Any]) -> Codec | None:
    """The codec of an enum, a secret, a URL or the ``.text`` of a LangChain message."""
    if issubclass(cls, Enum):
        return Codec(lambda member: member.value, cls)
    if is_secret(cls):
        return Codec(cls.get_secret_value, cls)
    if cls.__module__ == "pydantic.networks" and hasattr(cls, "unicode_string"):
        return Codec(str, cls)
    if (cls.__module__, cls.__name__) == ("langchain_core.messages.base", "TextAccessor"):
        return Codec(str, cls)
    return None
