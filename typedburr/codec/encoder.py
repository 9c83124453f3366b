"""Turns a value into JSON data."""

import math
from enum import Enum
from typing import Any

from typedburr.codec import secrets
from typedburr.codec.classes import findable_name, parameters_of
from typedburr.codec.containers import (
    CONTAINERS,
    build_ordinary,
    container_codec,
    is_json_object,
    is_named_tuple,
)
from typedburr.codec.forms import (
    BURR,
    BURR_KEY,
    DEEPEST,
    ENCRYPTED,
    FIELD,
    PARAMETERS,
    PART,
    PLACEHOLDER,
    REGISTERED,
    SHARED,
    Codec,
    Data,
    form,
    to_bytes,
)
from typedburr.codec.leaves import class_codec, library_codec, library_kind
from typedburr.codec.members import LABEL, label_of
from typedburr.codec.options import Contents, Options, Reference
from typedburr.codec.records import (
    NAMES,
    OTHERS,
    UNSET,
    dataclass_content,
    field_names,
    is_dataclass_type,
    model_content,
)
from typedburr.codec.registry import registry
from typedburr.codec.scalars import SCALARS
from typedburr.codec.shapes import misfits_of
from typedburr.codec.stored import BurrValue, Placeholder, Undecoded
from typedburr.errors import SerializationError
from typedburr.values.frozen import FrozenDict, FrozenList
from typedburr.values.kinds import kind_of, ordinary_type
from typedburr.values.measures import holds_references, is_frozen
from typedburr.values.pydantic_models import is_model_type, private_of

_LARGEST_PLAIN_INT = 2**53  # what every JSON reader holds exactly
_LARGEST_REPEATED = 1000
"""A part with more values in it than this is referred to by number when it occurs again."""
_ALWAYS_PLAIN = frozenset({str, bool, type(None)})


def is_plain(value: Any) -> bool:
    cls = type(value)
    if cls is int:
        return bool(abs(value) <= _LARGEST_PLAIN_INT)
    return cls in _ALWAYS_PLAIN or (cls is float and math.isfinite(value))


def placeholder(value: Any) -> Data:
    name = value.type_name if type(value) is Placeholder else ordinary_type(value).__name__
    return form(PLACEHOLDER, name)


class Encoder:
    """Encodes one value."""

    def __init__(self, options: Options) -> None:
        self.contents = Contents()
        self.failed_at: list[object] = []
        """After an error: the objects that it came through, the innermost first."""
        self._options = options
        self._count = 0
        self._large: dict[int, tuple[Data, object]] = {}
        """By id: a large part's data, and the part itself, so that its id is not used again."""
        self._numbers: dict[int, int] = {}
        """By id: the number of each large part that has occurred again."""
        self._names: dict[type, str] = {}

    def whole(self, key: str | None, value: Any) -> Data:
        if type(value) is Undecoded:
            self.contents.is_repeatable = False
            return value.data
        if key in registry.fields and type(value) is not BurrValue:
            codec = registry.field_codec(self._options.serde_kwargs)
            data = form(FIELD, self._encode(codec.split((key, value)), 0))
            self.contents.is_repeatable = False
        else:
            data = self._encode(value, 0)
        if not self._numbers:
            return data
        return form(SHARED, [*(self._large[identity][0] for identity in self._numbers), data])

    def _encode(self, value: Any, depth: int) -> Data:
        self._count += 1
        if is_plain(value):
            return value
        if id(value) in self._large:
            return form(PART, self._numbers.setdefault(id(value), len(self._numbers)))
        if depth > DEEPEST:
            raise RecursionError
        start, cls = self._count, type(value)
        data: Data
        if cls is FrozenList or cls is list:
            data = self._items(value, depth + 1)
        elif (cls is FrozenDict or cls is dict) and is_json_object(value):
            data = self._entries(value, depth + 1)
        else:
            try:
                data = self._form(value, ordinary_type(value), depth)
            except Exception as error:
                if not self._options.lenient or isinstance(error, RecursionError):
                    self.failed_at.append(value)
                    raise
                self.contents.is_repeatable = False
                self.contents.unstored.add(type(value))
                data = placeholder(value)
        if self._count - start > _LARGEST_REPEATED:
            self._large[id(value)] = data, value
        return data

    def _items(self, items: list[Any], depth: int) -> list[Data]:
        self._count += len(items)
        data = list(items)
        if not _ALWAYS_PLAIN.issuperset(map(type, data)):
            for at, item in enumerate(data):
                if not is_plain(item):
                    data[at] = self._encode(item, depth)
        return data

    def _entries(self, entries: dict[str, Any], depth: int) -> dict[str, Data]:
        self._count += len(entries)
        data = dict(entries)
        for name, item in data.items():
            if type(item) not in _ALWAYS_PLAIN:
                data[name] = self._encode(item, depth)
        return data

    def _form(self, value: Any, cls: type[Any], depth: int) -> Data:
        if registry.covers(cls):
            self.contents.is_repeatable = False
            codec = registry.type_codec(self._options.serde_kwargs)
            return self._leaf(REGISTERED, codec, value, depth)
        if cls in SCALARS:
            return form(cls.__name__, SCALARS[cls].split(value))
        if cls is list:
            return self._items(value, depth + 1)
        if cls is dict and is_json_object(value):
            return self._entries(value, depth + 1)
        if cls is Placeholder:
            self.contents.is_repeatable = False
            self.contents.unstored.add(cls)
            return placeholder(value)
        if cls is BurrValue:
            self.contents.is_repeatable = False
            return form(BURR, self._entries({"data": value.data}, depth))
        if CONTAINERS.get(cls.__name__) is cls:
            content = container_codec(cls, build_ordinary).split(value)
            return form(cls.__name__, self._encode(content, depth))
        if is_model_type(cls) or is_dataclass_type(cls):
            data = (self._model if is_model_type(cls) else self._dataclass)(value, depth)
            if not (kind_of(cls) and is_frozen(value)):
                self.contents.references.append(Reference(value, data))
            return data
        if is_named_tuple(cls):
            data = form(self._name(cls), self._items(list(value), depth + 1))
            return data | {NAMES: list(cls._fields)}
        if isinstance(value, Enum) and (label := label_of(value)):
            return form(self._name(cls), self._encode(value.value, depth + 1)) | {LABEL: label}
        if secrets.is_secret(cls):
            return self._secret(value, cls)
        if found := class_codec(cls):
            return self._leaf(self._name(cls), found, value, depth)
        if (kind := library_kind(cls)) and (found := library_codec(kind)):
            return self._leaf(kind, found, value, depth)
        raise SerializationError(
            f"A {cls.__name__} cannot be serialized",
            remedy="keep it in .bind() or inputs, store plain data in its place, or give it a "
            "codec with typedburr.serde.register()",
        )

    def _name(self, cls: type) -> str:
        if cls not in self._names:
            self._names[cls] = findable_name(cls)
            self.contents.classes[self._names[cls]] = cls
        return self._names[cls]

    def _leaf(self, kind: str, codec: Codec, value: Any, depth: int) -> Data:
        references = self.contents.references
        outside = len(references)
        content = codec.split(value)
        if kind == REGISTERED and is_json_object(dict.fromkeys(content.keys() - {BURR_KEY})):
            data = form(kind, self._entries(content, depth + 1))
        else:
            data = form(kind, self._encode(content, depth + 1))
        references[outside:] = [Reference(value, data)] if holds_references(value) else []
        return data

    def _model(self, model: Any, depth: int) -> Data:
        cls = type(model)
        name, (fields, given, private, extra) = self._name(cls), model_content(model)
        if private is not None and len(private) < len(private_of(model) or ()):
            self.contents.is_repeatable = False
        content = [self._entries(fields, depth + 1), given]
        content += self._encode(private, depth), self._encode(extra, depth)
        if misfits := misfits_of(cls, fields):
            content.append(sorted(misfits))
        data = form(name, content)
        if "[" in name:
            data[PARAMETERS] = parameters_of(cls)
        return data

    def _dataclass(self, instance: Any, depth: int) -> Data:
        attributes, others = dataclass_content(instance)
        data = form(self._name(type(instance)), self._entries(attributes, depth + 1))
        if unset := [name for name in field_names(type(instance)) if name not in attributes]:
            data[UNSET] = unset
        # Format 1 has no such list, and a reader takes that for what __post_init__ may have set.
        return data | {OTHERS: others} if others or hasattr(instance, "__post_init__") else data

    def _secret(self, secret: Any, cls: type) -> Data:
        self.contents.is_repeatable = False
        if self._options.lenient:
            return placeholder(secret)
        held = secret.get_secret_value()
        token = secrets.encrypt(to_bytes(Encoder(self._options).whole(None, held)))
        data = form(self._name(cls), form(ENCRYPTED, token))
        if type(held) not in (str, bytes):
            self.contents.references.append(Reference(secret, data))
        return data
