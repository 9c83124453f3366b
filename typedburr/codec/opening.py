"""Decodes into ordinary, editable data, in which each model and dataclass is a ``StoredObject``."""

from typing import Any

from typedburr.codec.annotations import ANYTHING
from typedburr.codec.burr import opened_from_burr
from typedburr.codec.containers import build_ordinary, is_named_tuple
from typedburr.codec.decoder import Decoder
from typedburr.codec.forms import (
    BURR,
    BURR_KEY,
    ENCRYPTED,
    FIELD,
    KIND,
    REGISTERED,
    Codec,
    Data,
    kind_in,
)
from typedburr.codec.leaves import class_codec
from typedburr.codec.members import LABEL
from typedburr.codec.paths import Place
from typedburr.codec.records import NAMES, OTHERS, UNSET, StoredClass, has_same_positions
from typedburr.codec.restoring import Restorer
from typedburr.codec.stored import Origin, Placeholder, StoredMember, StoredObject, StoredTuple
from typedburr.values.copying import thaw


class Opener(Decoder):
    """No stored class has to exist for it, or to be as it was."""

    build = staticmethod(build_ordinary)

    def _dict(self, entries: dict[str, Any]) -> Any:
        return entries

    def _list(self, data: list[Data], depth: int, walked: bool) -> Any:
        return self._items(data, depth, walked)

    def _ordinary(self, content: Any) -> Any:
        return thaw(Restorer().restore(content, ANYTHING, Place(self._key)))

    def _leaf(self, codec: Codec, data: Data, depth: int) -> Any:
        return thaw(super()._leaf(codec, data, depth))

    def _opaque(self, data: Data, depth: int) -> Any:
        if data[KIND] != BURR:
            return super()._opaque(data, depth)
        serialized = self._decode(data["value"]["data"], depth, True)
        return opened_from_burr(self._key, serialized, self._options.serde_kwargs)

    def _lost_member(self, cls: type[Any], data: Data, held: Any) -> Any:
        return StoredMember(Origin(data[KIND], cls), held, data.get(LABEL))

    def _instance(self, data: Data, stored: StoredClass, depth: int, walked: bool) -> Any:
        cls, content, origin = stored.cls, data["value"], Origin(data[KIND], stored.cls)
        if cls is not None and class_codec(cls):
            return self._constant(cls, data, depth)
        if type(content) is dict and KIND not in content:
            fields = self._entries(content, depth, walked)
            hidden = {name: fields.pop(name) for name in data.get(OTHERS, ())}
            unset = frozenset(data.get(UNSET, ()))
            origin = origin._replace(hidden=hidden, misfits=unset, lists_others=OTHERS in data)
            return StoredObject.of(origin, fields)
        if type(content) is not list:
            return StoredMember(origin, self._decode(content, depth + 1, True), data.get(LABEL))
        if cls is not None and is_named_tuple(cls) and has_same_positions(cls, data):
            return cls._make(self._items(content, depth, walked))
        if NAMES in data or not _is_of_a_model(content) or (cls and is_named_tuple(cls)):
            origin = origin._replace(positions=tuple(data.get(NAMES, ())))
            return StoredTuple.of(origin, self._items(content, depth, walked))
        fields, given, private, extra, *noted = content
        origin = origin._replace(
            given=frozenset(given),
            hidden=self._named(private, depth, walked) or {},
            misfits=frozenset(*noted),
        )
        extra = self._named(extra, depth, walked) or {}
        return StoredObject.of(origin, extra | self._entries(fields, depth, walked))


def _is_of_a_model(content: list[Data]) -> bool:
    match content:
        case [dict(), list(given), dict() | None, dict() | None, *noted]:
            return len(noted) <= 1 and all(type(name) is str for name in given)
    return False


class Outliner(Opener):
    """For showing a value: it looks up no class, calls no user's codec and decrypts nothing."""

    def _stored_class(self, data: Data) -> StoredClass:
        return StoredClass(None)

    def _instance(self, data: Data, stored: StoredClass, depth: int, walked: bool) -> Any:
        if kind_in(data["value"]) == ENCRYPTED or data[KIND].startswith("pydantic.types:Secret"):
            return Placeholder(data[KIND].rpartition(":")[2])
        return super()._instance(data, stored, depth, walked)

    def _opaque(self, data: Data, depth: int) -> Any:
        kind, content = data[KIND], self._decode(data["value"], depth + 1, False)
        if kind == BURR:
            return content["data"]
        if kind == FIELD or kind == "numpy.scalar":
            return content[1]
        if kind == REGISTERED:
            return StoredObject.of(Origin(str(content.pop(BURR_KEY))), content)
        return StoredMember(Origin(kind), content)
