"""Makes instances of today's classes from stored objects, and drops no stored value for it."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from enum import Enum
from typing import Any

from typing_extensions import is_typeddict

from typedburr.codec.annotations import ANYTHING, Expected, Placed, placed, slots_of
from typedburr.codec.classes import is_gone, not_imported, short_name
from typedburr.codec.containers import is_named_tuple
from typedburr.codec.members import member_of
from typedburr.codec.paths import Place
from typedburr.codec.records import (
    ModelContent,
    build_dataclass,
    build_model,
    is_dataclass_type,
    with_private_defaults,
)
from typedburr.codec.shapes import misfits_of, problems_of
from typedburr.codec.stored import (
    Origin,
    Placeholder,
    StoredMember,
    StoredObject,
    StoredTuple,
    taken_apart,
)
from typedburr.errors import SerializationError, TypedBurrError
from typedburr.values.comparing import same, same_parts
from typedburr.values.copying import build_frozen, freeze, thaw
from typedburr.values.frozen import frozen_dict
from typedburr.values.kinds import ATOMS, kind_for, ordinary_type
from typedburr.values.measures import is_frozen
from typedburr.values.pydantic_models import (
    allows_extra,
    computed_fields,
    core_schema_of,
    declared_fields,
    is_model_type,
    is_root_model,
)
from typedburr.values.schemas import take_apart
from typedburr.wording import quoted


def is_record_type(cls: type) -> bool:
    return is_model_type(cls) or is_dataclass_type(cls)


class Restorer:
    """Restores the values that ``Opener`` gives, as frozen ones.

    With ``checks_types``, a model's field has to fit its type unless it did not when it was stored.
    """

    may_change_class = False
    """Whether an object takes the class of its field even if its own still exists."""

    def __init__(self, *, checks_types: bool = False, lenient: bool = False) -> None:
        self._checks_types = checks_types
        self._lenient = lenient
        self._done: dict[tuple[int, int], tuple[object, Any]] = {}
        """By the ids of a part and of what was expected: the part, and what became of it."""

    def restore(self, value: Any, expected: Expected, place: Place) -> Any:
        if type(value) in ATOMS:
            return value
        identity = id(value), id(expected)
        if identity not in self._done:
            try:
                self._done[identity] = value, self._restored(value, expected, place)
            except TypedBurrError:
                if not (self._lenient and type(value) in (StoredObject, StoredTuple, StoredMember)):
                    raise
                return self.stand_in(value, place)
        return self._done[identity][1]

    def stand_in(self, value: Any, place: Place) -> Any:
        """What a ``lenient`` restorer gives for a stored object that it cannot restore."""
        return Placeholder(value.origin.name)

    def _restored(self, value: Any, expected: Expected, place: Place) -> Any:
        if not expected.takes(ordinary_type(value)):  # the field's class may be its successor
            value = taken_apart(value)
        if type(value) is StoredObject:
            return self.instance(value, expected, place)
        if type(value) is StoredMember:
            return self._member(value, expected, place)
        if type(value) is StoredTuple:
            return self._named_tuple(value, expected, place)
        kind = kind_for(value)
        if kind is None or kind.shape == "bytes":
            return freeze(value)
        cls, items = ordinary_type(value), kind.items(value)
        if kind.shape == "record" and is_frozen(value):
            return value
        if kind.shape == "dict":
            items = self._entries(items, expected, place)
        elif kind.shape == "record":  # a migration made it, perhaps of stored objects
            items = self.fields(cls, items, place)
        else:
            for at, item in enumerate(items):
                items[at] = self.restore(item, expected.item(at), place.item(at))
        if is_frozen(value) and same_parts(kind.items(value), items):
            return value
        if cls is list or cls is dict:
            return build_frozen(cls, items, {})
        return freeze(kind.build(cls, items, kind.attributes(value)))

    def _entries(self, entries: dict[Any, Any], expected: Expected, place: Place) -> dict[Any, Any]:
        return {
            self.restore(key, expected.key(), place): self.restore(
                item, expected.value(key), place.entry(key, of_many=expected.is_mapping)
            )
            for key, item in entries.items()
        }

    def fields(self, cls: type[Any], stored: Mapping[str, Any], place: Place) -> dict[str, Any]:
        slots, fields = slots_of(cls), {}
        for name, value in stored.items():
            expected = slots[name].expected if name in slots else ANYTHING
            fields[name] = self.restore(value, expected, place.field(name))
        return fields

    def instance(self, stored: StoredObject, expected: Expected, place: Place) -> Any:
        cls = class_for(stored, expected, may_differ=self.may_change_class)
        if cls is dict:
            return frozen_dict(self._entries(stored, expected, place))
        if stored.origin.is_dump:
            return self._from_dump(cls, stored, place)
        return self.record(cls, stored, place)

    def record(self, cls: type[Any], stored: StoredObject, place: Place) -> Any:
        fields, left_over, names = sorted_into(cls, stored, place)
        origin = renamed(stored.origin, names)
        fields = self.fields(cls, fields, place)
        fields = self.fitted(cls, fields, origin, place)
        fields = with_defaults(cls, fields, origin.misfits, place)
        return self.assembled(cls, origin, fields, self.fields(cls, left_over, place), place)

    def fitted(
        self,
        cls: type[Any],
        fields: dict[str, Any],
        origin: Origin,
        place: Place,
        written: Collection[str] = (),
    ) -> dict[str, Any]:
        """``fields``, each of which has to fit its type, unless it is ``written`` and so has yet
        to be validated."""
        if not self._checks_types or not is_model_type(cls):
            return fields
        for name in misfits_of(cls, fields) & fields.keys():
            was_taken = name in origin.misfits or isinstance(origin.instance, cls)
            if name not in written and (was_taken or _is_default(cls, name, fields)):
                continue
            expected = slots_of(cls)[name].expected
            fields[name] = DictSorter().restore(fields[name], expected, place.field(name))
            if name not in written and (message := problems_of(cls, fields).get(name)):
                raise place.error(
                    f"no longer fits in its field {quoted(name)} ({message})",
                    cls=cls,
                    remedy="let the field take its old values too, change them with a Migration, "
                    "or pass the key in override_state_values",
                )
        return fields

    def assembled(
        self,
        cls: type[Any],
        origin: Origin,
        fields: dict[str, Any],
        extra: dict[str, Any],
        place: Place,
    ) -> Any:
        hidden = self.fields(cls, origin.hidden, place)
        if not is_model_type(cls):
            return build_dataclass(cls, hidden | fields | extra)
        given = fields.keys() if origin.given is None else origin.given & {*fields, *extra}
        private = with_private_defaults(cls, fields, hidden or None)
        content = ModelContent(fields, list(given), private, extra if allows_extra(cls) else None)
        return build_model(cls, content)

    def _from_dump(self, cls: type[Any], stored: StoredObject, place: Place) -> Any:
        fields = self.restore(dict(stored), Expected(cls), place)
        fields = thaw(DictSorter().restore(fields, Expected(cls), place))
        try:
            return freeze(cls.model_validate(fields, strict=False, by_name=True))
        except ValueError as error:
            faults = [each["type"] for each in getattr(error, "errors", list)()]
        raise SerializationError(
            f"A {cls.__name__} that Burr serialized{place.at} does not pass its class "
            f"({', '.join(dict.fromkeys(faults))})",
            remedy="let the class take its old values, or change them with a Migration",
        )

    def _member(self, member: StoredMember, expected: Expected, place: Place) -> Any:
        value = self.restore(member.value, ANYTHING, place)
        classes = [*expected.classes, *map(type, expected.literals)]
        enums = [cls for cls in dict.fromkeys(classes) if issubclass(cls, Enum)]
        cls = _successor(member.origin, enums, expected)
        if (
            cls is None
            and not enums
            and not expected.takes_anything
            and is_gone(member.origin.name)
        ):
            return value  # the field is a plain string now, or a Literal
        if cls is None:
            raise not_imported(member.origin.name)
        with suppress(ValueError):
            return member_of(cls, value, member.label)
        raise place.error(
            f"is a member that {cls.__name__} no longer has",
            remedy="restore the member, or replace it with a Migration",
        )

    def _named_tuple(self, stored: StoredTuple, expected: Expected, place: Place) -> Any:
        cls = _successor(stored.origin, filter(is_named_tuple, expected.classes), expected)
        if cls is None or not is_named_tuple(cls):
            raise not_imported(stored.origin.name)
        names = stored.origin.positions
        if all(
            name not in cls._fields or cls._fields.index(name) == at
            for at, name in enumerate(names)
        ):
            names = cls._fields  # none has moved, so any other name is a renaming
        if len(stored) > len(names) or not set(names) <= set(cls._fields):
            raise place.error(
                f"has an item that {cls.__name__} has no field for",
                remedy="restore the field, or make a tuple of today's fields in a Migration",
            )
        fields = self.fields(cls, dict(zip(names, stored, strict=False)), place)
        return cls._make(with_defaults(cls, fields, (), place).values())


def class_for(stored: StoredObject, expected: Expected, *, may_differ: bool) -> type[Any]:
    """The class to make of a stored object; ``dict`` if that is what its place takes now.

    With ``may_differ``, it need not keep its class just because that still exists.
    """
    origin, records = stored.origin, list(filter(is_record_type, expected.classes))
    if may_differ and origin.cls and not expected.takes(origin.cls):
        origin = origin._replace(cls=None, name=f"{__name__}:{short_name(origin.name)}")
    cls = _successor(origin, records, expected)
    if cls is None and is_gone(origin.name):
        tagged = [each for each in records if _has_tag_of(each, stored)]
        if len(tagged) == 1:
            return tagged[0]
        if not records and not expected.takes_anything and expected.takes(dict):
            return dict
    cls = cls or stored.origin.cls
    if is_typeddict(cls):
        return dict
    if cls is None or not is_record_type(cls):
        raise not_imported(stored.origin.name)
    return cls


def _successor(
    origin: Origin, candidates: Iterable[type[Any]], expected: Expected
) -> type[Any] | None:
    """The stored class, or the one of the annotation that it was moved to or renamed as."""
    if origin.cls and expected.takes(origin.cls):
        return origin.cls
    name, candidates = short_name(origin.name), list(candidates)
    level = candidates
    while level:
        named = [cls for cls in level if cls.__name__.partition("[")[0] == name]
        if len(named) == 1:
            return named[0]
        level = [] if named else list({sub for cls in level for sub in type.__subclasses__(cls)})
    # Under another name, a class that merely has not been imported would be misread.
    is_renamed = origin.cls is None and len(candidates) == 1 and is_gone(origin.name)
    return candidates[0] if is_renamed else origin.cls


def _has_tag_of(cls: type[Any], stored: StoredObject) -> bool:
    """Whether the ``Literal`` fields, by which a union tells its members apart, say so."""
    tags = {
        n: slot.expected.literals for n, slot in slots_of(cls).items() if slot.expected.literals
    }
    present = tags.keys() & stored.keys()
    return bool(present) and all(stored[name] in tags[name] for name in present)


def _is_default(model: type[Any], name: str, fields: dict[str, Any]) -> bool:
    """pydantic does not validate a default, so today's model would give this very value."""
    return same(declared_fields(model)[name].default, fields[name])


def renamed(origin: Origin, names: Mapping[str, str]) -> Origin:
    given = origin.given and frozenset(names.get(name, name) for name in origin.given)
    misfits = frozenset(names.get(name, name) for name in origin.misfits)
    return origin._replace(given=given, misfits=misfits)


def sorted_into(cls: type[Any], stored: StoredObject, place: Place) -> Placed:
    """``placed``, which refuses what is left over unless the class takes it."""
    slots = slots_of(cls)
    found = placed(slots, stored)
    if is_model_type(cls):
        has_room = allows_extra(cls)
    else:  # format 1 does not say which attributes were no fields
        has_room = hasattr(cls, "__post_init__") and not stored.origin.lists_others
        has_room = has_room and len(found.fields) == len(slots) and bool(cls.__dictoffset__)
    for name in () if has_room else found.left_over:
        raise place.field(name).homeless(cls, slots.keys() - found.fields.keys())
    return found


def with_defaults(
    cls: type[Any], stored: dict[str, Any], absent: Iterable[str], place: Place
) -> dict[str, Any]:
    """All of a class's fields in their order, but for those that were ``absent`` all along."""
    fields: dict[str, Any] = {}
    for name, slot in slots_of(cls).items():
        if name in stored:
            fields[name] = stored[name]
        elif name not in absent and slot.default is not None:
            fields[name] = freeze(slot.default(fields))
        elif name not in absent:
            remedy = "give the field a default, or a value with a Migration"
            raise place.error(f"lacks {quoted(name)}", cls=cls, remedy=remedy)
    return fields


class DictSorter(Restorer):
    """For a value that does not fit. Validation would make a record of a dict in it, and silently
    leave out what is no field. This refuses such a key, and renames a ``TypedDict``'s alias."""

    def _entries(self, entries: dict[Any, Any], expected: Expected, place: Place) -> dict[Any, Any]:
        records = [cls for cls in expected.classes if is_record_type(cls) or is_typeddict(cls)]
        takes_any_key = expected.is_mapping or any(map(_takes_any_key, records))
        if records and not (takes_any_key or expected.takes_anything):
            cls = min(records, key=lambda each: len(_homeless(each, entries)))
            fields = placed(slots_of(cls), entries).fields
            for key in _homeless(cls, entries):
                raise place.entry(key, of_many=False).homeless(cls, slots_of(cls).keys() - fields)
            entries = fields if is_typeddict(cls) else entries
        return super()._entries(entries, expected, place)


def _homeless(cls: type[Any], entries: dict[Any, Any]) -> list[Any]:
    computed = computed_fields(cls) if is_model_type(cls) else ()
    return [key for key in placed(slots_of(cls), entries).left_over if key not in computed]


def _takes_any_key(cls: type[Any]) -> bool:
    if is_model_type(cls):
        return allows_extra(cls) or _reads_its_input(cls)
    return not slots_of(cls) or allows_extra(cls)


def _reads_its_input(model: type[Any]) -> bool:
    """Whether the model's own code sees the dict before its fields are taken from it."""
    schema = take_apart(core_schema_of(model))
    validators = *schema.outer_validators, *schema.inner_validators
    return is_root_model(model) or any(each["type"] != "function-after" for each in validators)
