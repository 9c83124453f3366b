"""The changes that can be made to a State."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from typing import Any, ClassVar, Self

from typedburr.codec.coding import decode_values, encode_values
from typedburr.errors import SerializationError, StateTypeError
from typedburr.values.copying import SETTLED, freeze, thaw
from typedburr.values.frozen import FrozenList, frozen_list
from typedburr.values.kinds import ordinary_type
from typedburr.wording import kind_in_words, quoted

Values = dict[str, Any]
RawDelta = tuple[type["FieldDelta"], Values]
"""A delta as the loop carries it: its class and its frozen operands, by key.

Making the object itself would cost a tenth of a step, so that waits until it is asked for.
"""
RawDeltas = tuple[RawDelta, ...]


class StateDelta(ABC):
    """One change to a State. Subclass it to give ``State.apply_operation`` a new kind."""

    __slots__ = ()

    @classmethod
    @abstractmethod
    def name(cls) -> str:
        """The kind of change, as it is stored."""

    @abstractmethod
    def reads(self) -> list[str]:
        """The keys whose values the change depends on."""

    @abstractmethod
    def writes(self) -> list[str]:
        """The keys that it changes."""

    @abstractmethod
    def apply_mutate(self, inputs: Values) -> None:
        """Make the change to a plain dict."""

    def validate(self, input_state: Values) -> None:  # noqa: B027
        """Raise if the change cannot be made to these values."""

    def serialize(self) -> Values:
        """The delta's attributes, as JSON data."""
        return encode_values(vars(self))

    @classmethod
    def deserialize(cls, json_dict: Values) -> Self:
        """The delta that ``serialize`` gave ``json_dict`` for."""
        return cls(**decode_values(json_dict))

    def base_serialize(self) -> Values:
        """``serialize``, with the kind of change beside it."""
        return {"name": self.name(), "operation": self.serialize()}

    @staticmethod
    def base_deserialize(json_dict: Values) -> "StateDelta":
        """The built-in delta that ``base_serialize`` gave ``json_dict`` for."""
        name, operation = json_dict.get("name"), json_dict.get("operation")
        for kind in (SetFields, AppendFields, ExtendFields, IncrementFields, DeleteField):
            if name == kind.name() and isinstance(operation, dict):
                return kind.deserialize(operation)
        raise SerializationError("The data is not a serialized built-in delta")


class FieldDelta(StateDelta):
    """A built-in change: one operation, with an operand for each key."""

    __slots__ = ("_operands",)
    verb: ClassVar[str]
    """What an action does to a key by this change, for messages."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._operands = self.prepare(dict(values))

    @classmethod
    def prepare(cls, operands: Values) -> Values:
        """Check and freeze ``operands``, in place."""
        for key, operand in operands.items():
            if type(operand) not in SETTLED:
                operands[key] = freeze(operand, key)
        return operands

    @staticmethod
    @abstractmethod
    def apply(values: Values, operands: Values, /) -> None:
        """Make the change to a dict of frozen values."""

    @property
    def values(self) -> Mapping[str, Any]:
        """The operand for each key."""
        return self._operands.copy()

    def as_raw(self) -> RawDelta:
        return type(self), self._operands

    def reads(self) -> list[str]:
        return list(self._operands)

    def writes(self) -> list[str]:
        return list(self._operands)

    def apply_mutate(self, inputs: Values) -> None:
        self.apply(inputs, self._operands)
        inputs.update({key: thaw(inputs[key]) for key in self._operands if key in inputs})

    def validate(self, input_state: Values) -> None:
        self.apply(dict(input_state), self._operands)

    def serialize(self) -> Values:
        return {"values": encode_values(self._operands)}

    @classmethod
    def deserialize(cls, json_dict: Values) -> Self:
        return cls(decode_values(json_dict.get("values")))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._operands,)  # so that a copy's operands are frozen again

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FieldDelta) and self.as_raw() == other.as_raw()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._operands!r})"


class SetFields(FieldDelta):
    """Give keys new values."""

    __slots__ = ()
    verb = "writes"

    @classmethod
    def name(cls) -> str:
        return "set"

    apply = staticmethod(dict.update)


class SetValidated(SetFields):
    """Values that a model has validated before. They are checked, but not transformed again."""

    __slots__ = ()


class AppendFields(FieldDelta):
    """Add one item to the end of each list."""

    __slots__ = ()
    verb = "appends to"

    @classmethod
    def name(cls) -> str:
        return "append"

    @staticmethod
    def apply(values: Values, operands: Values, /) -> None:
        for key, item in operands.items():
            values[key] = _grown(values, key, [item], "append to")


class ExtendFields(FieldDelta):
    """Add several items to the end of each list."""

    __slots__ = ()
    verb = "extends"

    @classmethod
    def name(cls) -> str:
        return "extend"

    @classmethod
    def prepare(cls, operands: Values) -> Values:
        for key, items in operands.items():
            if isinstance(items, (str, bytes, Mapping)) or not isinstance(items, Iterable):
                raise _wrong_kind("extend", key, "the operand", items, "use append for one item")
            operands[key] = freeze(list(items), key)
        return operands

    @staticmethod
    def apply(values: Values, operands: Values, /) -> None:
        for key, items in operands.items():
            values[key] = _grown(values, key, items, "extend")


class IncrementFields(FieldDelta):
    """Add to each number."""

    __slots__ = ()
    verb = "increments"

    @classmethod
    def name(cls) -> str:
        return "increment"

    @classmethod
    def prepare(cls, operands: Values) -> Values:
        for key, amount in operands.items():
            if type(amount) is not int and not isinstance(amount, Number):
                raise _wrong_kind("increment", key, "the operand", amount, "pass a number")
        return operands

    @staticmethod
    def apply(values: Values, operands: Values, /) -> None:
        for key, amount in operands.items():
            total = values.get(key, 0)
            if type(total) is not int and (type(total) is bool or not isinstance(total, Number)):
                raise _wrong_kind("increment", key, "its value", total, "start it as a number")
            try:
                values[key] = total + amount
            except TypeError:  # a Decimal and a float
                remedy = f"pass {kind_in_words(total)}"
                raise _wrong_kind("increment", key, "the operand", amount, remedy) from None


class DeleteField(FieldDelta):
    """Remove keys, whether they are there or not."""

    __slots__ = ()
    verb = "deletes"

    def __init__(self, keys: Iterable[str]) -> None:
        if isinstance(keys, str):
            raise StateTypeError("DeleteField takes a list of keys", remedy='pass ["key"]')
        super().__init__(dict.fromkeys(keys))

    @classmethod
    def name(cls) -> str:
        return "delete"

    @property
    def keys(self) -> list[str]:
        return list(self._operands)

    @staticmethod
    def apply(values: Values, operands: Values, /) -> None:
        for key in operands:
            values.pop(key, None)

    def serialize(self) -> Values:
        return {"keys": self.keys}

    @classmethod
    def deserialize(cls, json_dict: Values) -> Self:
        keys = json_dict.get("keys")
        if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
            raise SerializationError("The data is not a serialized deletion")
        return cls(keys)

    def __repr__(self) -> str:
        return f"DeleteField({self.keys!r})"


def changes_to(changes: RawDeltas, wanted: Callable[[str], bool]) -> RawDeltas:
    """The part of ``changes`` that concerns the ``wanted`` keys."""
    parts = [(kind, {k: v for k, v in ops.items() if wanted(k)}) for kind, ops in changes]
    return without_empty(parts)


def without_empty(changes: Iterable[RawDelta]) -> RawDeltas:
    return tuple([change for change in changes if change[1]])


def _grown(values: Values, key: str, items: list[Any], operation: str) -> Any:
    current = values.get(key, [])
    if type(current) is FrozenList or type(current) is list:
        return frozen_list(current, items)
    if not isinstance(current, list):
        raise _wrong_kind(operation, key, "its value", current, "start it as a list")
    grown = thaw(current)  # a subclass of list keeps its type, and has its say
    grown.extend(items)
    return freeze(grown, key)


def _wrong_kind(operation: str, key: str, what: str, value: object, remedy: str) -> StateTypeError:
    kind = ordinary_type(value).__name__
    problem = f"Cannot {operation} {quoted(key)}: {what} is of type {kind}"
    return StateTypeError(problem, key=key, remedy=remedy)
