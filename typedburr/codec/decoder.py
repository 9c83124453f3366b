"""Turns JSON data into a frozen value, provided that its classes are as they were."""

from collections import defaultdict, deque
from enum import Enum
from itertools import chain, repeat, starmap
from operator import contains, eq
from typing import Any, cast

from typing_extensions import is_typeddict

from typedburr.codec import secrets
from typedburr.codec.classes import class_name, imported_class, not_imported
from typedburr.codec.containers import CONTAINERS, Build, container_codec, is_named_tuple
from typedburr.codec.forms import (
    BURR,
    BURR_KEY,
    DEEPEST,
    ENCRYPTED,
    FIELD,
    KIND,
    PARAMETERS,
    PART,
    PLACEHOLDER,
    REGISTERED,
    SHARED,
    Codec,
    Data,
    from_bytes,
    kind_in,
)
from typedburr.codec.leaves import class_codec, library_codec
from typedburr.codec.members import LABEL, label_of, member_of
from typedburr.codec.options import Contents, Options, Reference
from typedburr.codec.records import (
    NAMES,
    OTHERS,
    UNSET,
    ModelContent,
    StoredClass,
    build_dataclass,
    build_model,
    described,
    has_codec,
    has_same_positions,
    is_dataclass_type,
    with_private_defaults,
)
from typedburr.codec.registry import registry
from typedburr.codec.scalars import SCALARS
from typedburr.codec.shapes import all_fit, misfits_of
from typedburr.codec.stored import Placeholder
from typedburr.errors import SerializationError
from typedburr.values.copying import build_frozen, freeze, thaw
from typedburr.values.frozen import FrozenDict, frozen_dict, frozen_list
from typedburr.values.guards import frozen_fields, many_frozen_fields
from typedburr.values.kinds import kind_of, ordinary_type
from typedburr.values.measures import holds_references
from typedburr.values.pydantic_models import (
    assemble_model,
    assemble_models,
    is_model_type,
    is_root_model,
)

NESTED = frozenset({list, dict})
_SCALARS = {cls.__name__: codec for cls, codec in SCALARS.items()}
_MANY = 8
"""From this many dicts on, it pays to see whether they can be frozen all together."""
_MOST_UNFOLDED = 5_000_000
"""How many values of repeated parts the decoder will hash, as set members or dict keys."""


class ClassesChanged(Exception):
    """The data is not as today's classes would have written it."""


class Decoder:
    """Decodes one value, and leaves the data as it is.

    It counts what repeated parts unfold to, so that a few bytes cannot ask for endless work.
    """

    build: Build = staticmethod(build_frozen)

    def __init__(self, key: str | None, options: Options) -> None:
        self.contents = Contents()
        self.height = 0
        self._has_marks = self._has_forms = False
        self._key = key
        self._options = options
        self._parts: list[tuple[Any, int, int]] = []
        """Each repeated part, with its unfolded size and its height."""
        self._size = self._unfolded = 0
        self._classes: dict[str, StoredClass] = {}
        self._unchecked: defaultdict[type, list[dict[str, Any]]] = defaultdict(list)
        """The fields of each model's instances. They are checked together, which is quicker."""

    @property
    def is_burrs(self) -> bool:
        """Whether the data had the marks of Burr's codecs, and none of our forms."""
        return self._has_marks and not self._has_forms

    def whole(self, data: Data) -> Any:
        if kind_in(data) == SHARED and type(data["value"]) is list:
            *parts, data = data["value"]  # each part refers only to those before it
            for part in parts:
                value = self._decode(part, 0, False)
                self._parts.append((value, self._size, self.height))
                self._size = self.height = 0
        value = self._decode(data, 0, False)
        if not all(starmap(all_fit, self._unchecked.items())):
            raise ClassesChanged
        return value

    def _decode(self, data: Data, depth: int, walked: bool) -> Any:
        """``walked``: whether what holds this value will hash or print it, part by part."""
        cls = type(data)
        if cls not in NESTED:
            return data
        self._size += len(data)
        if depth > self.height:
            self._reach(depth)
        if cls is list:
            return self._list(data, depth, walked)
        if KIND not in data:
            self._has_marks |= BURR_KEY in data
            return self._dict(self._entries(data, depth, walked))
        self._has_forms = True
        try:
            return self._form(data, depth, walked)
        except SerializationError:
            if self._options.lenient:
                return Placeholder(str(data["value" if data[KIND] == PLACEHOLDER else KIND]))
            raise

    def _list(self, data: list[Data], depth: int, walked: bool) -> Any:
        if len(data) >= _MANY and _are_flat_dicts(data):
            self._size += sum(map(len, data))
            self._reach(depth + 1)
            frozen = list(map(dict.__new__, repeat(FrozenDict, len(data))))
            deque(map(dict.update, frozen, data), maxlen=0)
            return frozen_list(frozen)
        if len(data) < _MANY or set(map(type, data)) != {dict} or set(map(len, data)) != {2}:
            return frozen_list(self._items(data, depth, walked))
        kinds = list(map(str, map(dict.get, data, repeat(KIND))))
        by_kind, decoded = defaultdict(list), {}
        for kind, item in zip(kinds, data, strict=True):
            by_kind[kind].append(item)
        for kind, items in by_kind.items():
            models = self._models(items, depth + 1, walked)
            decoded[kind] = iter(models or self._items(items, depth, walked))
        return frozen_list(list(map(next, map(decoded.__getitem__, kinds))))

    def _models(self, items: list[Data], depth: int, walked: bool) -> list[Any] | None:
        """``_model`` for all of a history's items of one class; ``None`` if any needs more."""
        if len(items) < _MANY or type(kind := items[0].get(KIND)) is not str or ":" not in kind:
            return None
        cls, names, is_plain, takes_extra = self._stored_class(items[0])
        if cls is None or not is_plain or is_root_model(cls):
            return None
        contents = list(map(dict.get, items, repeat("value")))
        if set(map(type, contents)) != {list} or set(map(len, cast(Any, contents))) != {4}:
            return None
        fields, given, private, extra = zip(*contents, strict=True)
        if private.count(None) + extra.count({} if takes_extra else None) != 2 * len(items):
            return None
        if not all(map(eq, map(dict.keys, fields), repeat(names))):
            return None
        self._has_forms = True
        self._size += 2 * len(items)
        self._reach(depth)
        if not NESTED.isdisjoint(map(type, chain.from_iterable(map(dict.values, fields)))):
            fields = tuple(self._entries(each, depth, walked) for each in fields)
        self._unchecked[cls] += fields
        frozen = many_frozen_fields(cls, fields)
        extras = map(frozen_dict, extra) if takes_extra else extra
        return assemble_models(cls, frozen, map(set, given), private, extras)

    def _dict(self, entries: dict[str, Any]) -> Any:
        return frozen_dict(entries)

    def _items(self, data: list[Data], depth: int, walked: bool) -> list[Any]:
        items = data.copy()
        for at, item in enumerate(data):
            if type(item) in NESTED:
                items[at] = self._decode(item, depth + 1, walked)
        return items

    def _entries(self, data: dict[str, Data], depth: int, walked: bool) -> dict[str, Any]:
        entries = dict.copy(data)
        for name, item in data.items():
            if type(item) in NESTED:
                entries[name] = self._decode(item, depth + 1, walked)
        return entries

    def _named(self, data: Data, depth: int, walked: bool) -> dict[str, Any] | None:
        """A model's private attributes or extra fields, as an ordinary dict."""
        if data is None:
            return None
        entries = dict(dict.items(self._decode(data, depth, walked)))
        if not all(type(name) is str for name in entries):
            raise TypeError
        return entries

    def _reach(self, depth: int) -> None:
        if depth > DEEPEST:
            raise RecursionError
        self.height = max(self.height, depth)

    def _form(self, data: Data, depth: int, walked: bool) -> Any:
        kind, content = data[KIND], data["value"]
        if ":" in kind:
            return self._instance(data, self._stored_class(data), depth, walked)
        if kind in _SCALARS:
            return _SCALARS[kind].join(content)
        if kind in CONTAINERS:
            codec = container_codec(CONTAINERS[kind], self.build)
            if type(content) is list:
                self._size += len(content)
                content = [
                    self._decode(item, depth + 1, walked or codec.walks(at))
                    for at, item in enumerate(content)
                ]
            return codec.join(content)
        if kind == PART:
            return self._part(content, depth, walked)
        if kind == PLACEHOLDER:
            raise SerializationError(
                "The record has a placeholder for a secret, or a value that could not be stored",
                remedy="resume from a persister, which stores values exactly",
            )
        return self._opaque(data, depth)

    def _part(self, number: int, depth: int, walked: bool) -> Any:
        value, size, height = self._parts[number]
        self._reach(depth + height)
        self._size += size
        self._unfolded += size if walked else 0
        if self._unfolded > _MOST_UNFOLDED:
            raise SerializationError("Set members or dict keys repeat too many large parts")
        return value

    def _opaque(self, data: Data, depth: int) -> Any:
        """What a user's codec, Burr, numpy or pandas has the form for."""
        kind, kwargs = data[KIND], self._options.serde_kwargs
        if kind == BURR:
            raise ClassesChanged
        if kind == ENCRYPTED:
            content, is_current = secrets.decrypt(data["value"])
            self.contents.is_stale |= not is_current
            return type(self)(self._key, self._options).whole(from_bytes(content))
        if kind in (REGISTERED, FIELD):
            self.contents.is_repeatable = False
            codec = (registry.field_codec if kind == FIELD else registry.type_codec)(kwargs)
            value = self._leaf(codec, data, depth)
            self.contents.is_stale |= kind != FIELD and not registry.covers(ordinary_type(value))
            return value
        if found := library_codec(kind):
            return self._leaf(found, data, depth)
        raise not_imported(kind)

    def _leaf(self, codec: Codec, data: Data, depth: int) -> Any:
        references = self.contents.references
        outside = len(references)
        value = freeze(codec.join(self._ordinary(self._decode(data["value"], depth + 1, True))))
        references[outside:] = [Reference(value, data)] if holds_references(value) else []
        return value

    def _ordinary(self, content: Any) -> Any:
        """What a codec's ``join`` is given."""
        return thaw(content)

    def _stored_class(self, data: Data) -> StoredClass:
        name, parameters = data[KIND], data.get(PARAMETERS)
        spelling = name if parameters is None else f"{name}{parameters}"
        if spelling not in self._classes:
            cls = imported_class(name, parameters)
            if cls is None and (module := self._options.main_module) and name[:9] == "__main__:":
                cls = imported_class(module + name.removeprefix("__main__"), parameters)
            self._classes[spelling] = described(cls)
            if cls is not None:
                self.contents.classes[name] = cls
                self.contents.is_stale |= class_name(cls) != name
        return self._classes[spelling]

    def _instance(self, data: Data, stored: StoredClass, depth: int, walked: bool) -> Any:
        cls, content = stored.cls, data["value"]
        if cls is None:
            raise ClassesChanged
        if stored.is_plain_model or is_model_type(cls):
            return self._model(cls, stored, content, depth, walked)
        if is_dataclass_type(cls):
            present = stored.fields - data[UNSET] if UNSET in data else stored.fields
            if type(content) is not dict or content.keys() - data.get(OTHERS, ()) != present:
                raise ClassesChanged
            value = build_dataclass(cls, self._entries(content, depth, walked))
            if not kind_of(cls):
                self.contents.references.append(Reference(value, data))
            return value
        if is_named_tuple(cls):
            if not has_same_positions(cls, data):
                raise ClassesChanged
            self.contents.is_stale |= NAMES not in data
            return cls._make(self._items(content, depth, walked))
        if is_typeddict(cls):
            raise ClassesChanged
        return self._constant(cls, data, depth)

    def _constant(self, cls: type[Any], data: Data, depth: int) -> Any:
        """An enum's member, a secret or a URL."""
        if (codec := class_codec(cls)) is None:
            raise not_imported(data[KIND])
        if secrets.is_secret(cls):
            self.contents.is_repeatable = False
            self.contents.is_stale |= kind_in(data["value"]) != ENCRYPTED and secrets.has_key()
            return self._leaf(codec, data, depth)
        held = self._ordinary(self._decode(data["value"], depth + 1, True))
        try:
            if not issubclass(cls, Enum):
                return codec.join(held)
            member = member_of(cls, held, data.get(LABEL))
        except ValueError:
            return self._lost_member(cls, data, held)
        # An edit names a dict's key by its data, which has to be as it would be written today.
        self.contents.is_stale |= (member.value, label_of(member)) != (held, data.get(LABEL))
        return member

    def _lost_member(self, cls: type[Any], data: Data, held: Any) -> Any:
        raise ClassesChanged

    def _model(
        self, cls: type[Any], stored: StoredClass, content: Data, depth: int, walked: bool
    ) -> Any:
        if type(content) is not list or len(content) < len(ModelContent._fields):
            raise ClassesChanged
        fields, given, private, extra, *noted = content
        fields = self._entries(fields, depth, walked)
        if extra is not None:
            extra = self._named(extra, depth, walked) if extra != {} else {}
        if (extra is not None) != stored.takes_extra or (extra and extra.keys() & stored.fields):
            raise ClassesChanged
        if noted:
            self._check_but(set(*noted), cls, stored, fields)
        elif fields.keys() == stored.fields:
            self._unchecked[cls].append(fields)
        else:
            raise ClassesChanged
        if stored.is_plain_model and private is None:
            extra = None if extra is None else frozen_dict(extra)
            return assemble_model(cls, frozen_fields(cls, fields), given, None, extra)
        private = self._private(cls, fields, self._named(private, depth, walked))
        value = build_model(cls, ModelContent(fields, given, private, extra))
        if not kind_of(cls):
            self.contents.references.append(Reference(value, None))
        return value

    def _check_but(
        self, excused: set[str], cls: type[Any], stored: StoredClass, fields: dict[str, Any]
    ) -> None:
        """For an instance with fields that did not fit, or were absent, when it was stored."""
        if not stored.fields - excused <= fields.keys() <= stored.fields:
            raise ClassesChanged
        if misfits_of(cls, fields) - excused:
            raise ClassesChanged

    def _private(
        self, cls: type[Any], fields: dict[str, Any], stored: dict[str, Any] | None
    ) -> dict[str, Any] | None:
        private = with_private_defaults(cls, fields, stored)
        for name in (private or {}).keys() - (stored or ()):
            self.contents.is_repeatable = False
            self.contents.is_stale |= has_codec(ordinary_type((private or {})[name]))
        return private


def _are_flat_dicts(items: list[Data]) -> bool:
    return (
        type(items[0]) is dict
        and KIND not in items[0]
        and set(map(type, items)) == {dict}
        and not any(map(contains, items, repeat(KIND)))
        and not any(map(contains, items, repeat(BURR_KEY)))
        and NESTED.isdisjoint(map(type, chain.from_iterable(map(dict.values, items))))
    )
