"""What stands in for a stored value that is not, or not yet, an instance of its class."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple, NoReturn, Self

from typedburr.codec.classes import class_name, short_name
from typedburr.codec.containers import is_named_tuple
from typedburr.codec.forms import Data
from typedburr.codec.members import Label, label_of
from typedburr.codec.options import Options
from typedburr.values.kinds import DATACLASS, MODEL, kind_of, ordinary_type
from typedburr.values.pydantic_models import declared_fields
from typedburr.wording import quoted


@dataclass(frozen=True)
class Placeholder:
    """What lenient decoding gives for a value that was not stored, or cannot be built here."""

    type_name: str

    def __repr__(self) -> str:
        return f"<{self.type_name}>"


class Undecoded:
    """A key's value whose classes have changed, still as data. Encoding it gives that data."""

    def __init__(self, data: Data, options: Options) -> None:
        self.data = data
        self.options = options


@dataclass(frozen=True)
class BurrValue:
    """A key's value as Burr serialized it. Decoding gives the value that Burr would have."""

    data: Data


class Origin(NamedTuple):
    """What is stored of an instance beside its fields."""

    name: str
    """Its class, as ``module:Class``."""
    cls: type[Any] | None = None
    """The class that has this name today."""
    given: frozenset[str] | None = None
    """The fields that were set explicitly. Only a model has them."""
    hidden: Mapping[str, Any] = {}
    """A model's private attributes, or those of a dataclass that were no fields."""
    misfits: frozenset[str] = frozenset()
    """The fields that did not fit their types even when they were stored."""
    lists_others: bool = False
    """Whether ``hidden`` is sure to have all of a dataclass's attributes that were no fields."""
    is_dump: bool = False
    """Whether the fields are the output of ``model_dump``, and have to be validated."""
    positions: tuple[str, ...] = ()
    """The name of each item of a named tuple."""
    instance: Any = None
    """What the fields were taken from, if they could be decoded as they were."""


class StoredObject(dict[str, Any]):
    """The fields of a stored model or dataclass. Its class need not exist any more."""

    origin: Origin
    as_stored: "StoredObject | None" = None
    """In a copy that a migration may edit: what it was copied from."""

    @classmethod
    def of(cls, origin: Origin, fields: Mapping[str, Any]) -> Self:
        made = cls(fields)
        vars(made)["origin"] = origin
        return made

    def __setattr__(self, name: str, value: object) -> NoReturn:
        """It would be accepted, and change no field."""
        cls = short_name(self.origin.name)
        raise AttributeError(f"In a migration a {cls} is a dict; assign to [{quoted(name)}]")

    @property
    def class_name(self) -> str:
        """``module:Class``, as it was when this was stored."""
        return self.origin.name

    def copy(self) -> Self:
        return self | {}

    def __or__(self, other: Any) -> Self:  # type: ignore[override]
        made = type(self)({**self, **other})
        vars(made).update(vars(self))
        return made

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self | deepcopy(dict(self), memo)

    def __hash__(self) -> int:  # type: ignore[override]
        """A frozen model or dataclass may be a member of a set."""
        return hash(self.origin.name)


class StoredTuple(tuple[Any, ...]):
    """The items of a stored named tuple whose class is gone or has other fields."""

    origin: Origin

    @classmethod
    def of(cls, origin: Origin, items: Iterable[Any]) -> Self:
        made = cls(items)
        made.origin = origin
        return made


class StoredMember:
    """A member of an enum that is gone or has lost it. It is equal to its value."""

    def __init__(self, origin: Origin, value: Any, label: Label = None) -> None:
        self.origin = origin
        self.value = value
        self.label = label

    def __repr__(self) -> str:
        return f"StoredMember({self.value!r})"

    def __eq__(self, other: object) -> bool:
        return bool(self.value == (other.value if isinstance(other, StoredMember) else other))

    def __hash__(self) -> int:
        return hash(self.value)

    def __str__(self) -> str:
        return str(self.value)


def taken_apart(value: Any) -> Any:
    """An instance as it would be given if its class were gone. Its parts stay as they are.

    Anything but a model, a dataclass, a named tuple or an enum's member is returned itself.
    """
    cls = ordinary_type(value)
    kind, origin = kind_of(cls), Origin(class_name(cls), cls, lists_others=True, instance=value)
    if isinstance(value, Enum):
        return StoredMember(origin, value.value, label_of(value))
    if kind is DATACLASS:
        return StoredObject.of(origin._replace(hidden=kind.attributes(value)), kind.items(value))
    if is_named_tuple(cls):
        return StoredTuple.of(origin._replace(positions=value._fields), value)
    if kind is not MODEL:
        return value
    fields, others = kind.items(value), kind.attributes(value)
    origin = origin._replace(
        given=others["fields_set"],
        hidden=others.get("private", {}),
        misfits=frozenset(declared_fields(cls).keys() - fields),
    )
    return StoredObject.of(origin, {**others.get("loose", {}), **others.get("extra", {}), **fields})
