"""The immutable State."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, Self, cast, overload

from typing_extensions import TypeVar

from typedburr.analysis.conditions import POSITION_KEYS
from typedburr.codec.coding import Coding, decode_values, encode_values
from typedburr.errors import MissingKeyError, StateMutationError, StateTypeError
from typedburr.state.deltas import (
    AppendFields,
    DeleteField,
    ExtendFields,
    FieldDelta,
    IncrementFields,
    RawDeltas,
    SetFields,
    StateDelta,
    Values,
)
from typedburr.state.provenance import UNCHECKED, Provenance
from typedburr.state.typing_system import UNTYPED, TypingSystem
from typedburr.values.comparing import same
from typedburr.values.copying import thaw
from typedburr.values.refusals import spelling
from typedburr.wording import kind_in_words, listed, near_match, quoted

ModelT_co = TypeVar("ModelT_co", covariant=True, default=Any)
OtherT = TypeVar("OtherT")

Position = tuple[str | None, int | None]
"""The action that ran last and the step's number, in the order of ``POSITION_KEYS``."""

NOWHERE: Position = None, None

_ABSENT = object()
_DELETED = "__DELETED"
_PROGRESS = "__PROGRESS"


class State(Mapping[str, Any], Generic[ModelT_co]):
    """An immutable mapping of keys to values. Each method that changes it returns a new State.

    ``State[Model]`` tells type checkers which model describes the keys.
    """

    __slots__ = ("_changes", "_position", "_provenance", "_typing", "_values")

    _values: Values
    _typing: TypingSystem[Any]
    _position: Position
    _provenance: Provenance | None
    """``None`` if ``_typing`` has passed the values as they are, as after a step."""
    _changes: RawDeltas

    def __init__(
        self,
        initial_values: Mapping[str, Any] | None = None,
        typing_system: TypingSystem[ModelT_co] | None = None,
    ) -> None:
        values = SetFields.prepare(dict(initial_values or {}))
        self._position = _take_position(values, NOWHERE)
        self._values = values
        self._typing = typing_system or UNTYPED
        self._provenance = UNCHECKED
        self._changes = ()

    @property
    def data(self) -> ModelT_co:
        """The state as a read-only instance of its model, or as a dict if it has none."""
        data: ModelT_co = self._typing.construct_data(self)
        return data

    @property
    def deltas(self) -> tuple[StateDelta, ...]:
        """What the step that made this State changed; inside an action, what it has so far."""
        return tuple(kind(operands) for kind, operands in self._changes)

    @property
    def typing_system(self) -> TypingSystem[ModelT_co]:
        return self._typing

    def with_typing_system(self, typing_system: TypingSystem[OtherT]) -> "State[OtherT]":
        """The same values under another typing system. An application validates them."""
        unchecked = replace(self._origin(), validated={})
        return new_state(self._values, typing_system, self._position, unchecked, ())

    def update(self, /, **updates: Any) -> Self:
        """Set keys."""
        return self._change(SetFields, SetFields.prepare(updates))

    def append(self, /, **updates: Any) -> Self:
        """Add one item to each list. A missing key starts as an empty list."""
        return self._change(AppendFields, AppendFields.prepare(updates))

    def extend(self, /, **updates: Iterable[Any]) -> Self:
        """Add several items to each list. A missing key starts as an empty list."""
        return self._change(ExtendFields, ExtendFields.prepare(updates))

    def increment(self, /, **updates: Any) -> Self:
        """Add to each number. A missing key starts at 0."""
        return self._change(IncrementFields, IncrementFields.prepare(updates))

    def wipe(self, delete: Iterable[str] | None = None, keep: Iterable[str] | None = None) -> Self:
        """Remove the keys in ``delete``, or all but those in ``keep``."""
        keys = keep if delete is None else delete
        if keys is None or isinstance(keys, str) or (delete is not None and keep is not None):
            raise StateTypeError(
                "wipe() takes one list of keys", remedy='write wipe(delete=["k"]) or wipe(keep=[])'
            )
        if delete is None:
            kept = set(keys)
            keys = [key for key in self._wipeable() if key not in kept]
        return self._change(DeleteField, dict.fromkeys(keys))

    def merge(self, other: Mapping[str, Any]) -> Self:
        """Set each key of ``other``."""
        values = other._merged_values() if isinstance(other, State) else other
        return self._change(SetFields, SetFields.prepare(dict(values)))

    def subset(self, /, *keys: str, ignore_missing: bool = True) -> Self:
        """A State with just these keys."""
        present = [key for key in keys if not ignore_missing or key in self]
        values = {key: self[key] for key in present}
        _take_position(values, self._position)
        return self._narrow(values, keys)

    def apply_operation(self, operation: StateDelta) -> Self:
        """Apply a delta."""
        if isinstance(operation, FieldDelta):
            kind, operands = operation.as_raw()
            return self._change(kind, operands.copy())
        before = self.subset(*operation.reads())._values
        after: Values = thaw(before)
        operation.validate(after)
        operation.apply_mutate(after)
        changed = {
            key: value
            for key, value in after.items()
            if key in operation.writes() or not same(before.get(key, _ABSENT), value)
        }
        removed = [key for key in before if key not in after]
        return (self.wipe(delete=removed) if removed else self).merge(changed)

    def get_all(self) -> dict[str, Any]:
        """A copy of the keys and values as ordinary data, all the way down."""
        return {key: thaw(value) for key, value in self._values.items()}

    def serialize(self, **kwargs: Any) -> dict[str, Any]:
        """The values and the position, as JSON data that ``deserialize`` restores exactly."""
        values = {**self._values, **position_values(self._position)}
        data = encode_values(values, Coding(serde_kwargs=kwargs))
        if deleted := self._deleted_keys():
            data[_DELETED] = sorted(deleted)
        if progress := self._origin().progress:
            data[_PROGRESS] = dict(progress)
        return data

    @classmethod
    def deserialize(cls, json_dict: Mapping[str, Any], **kwargs: Any) -> "State[Any]":
        """The State that ``serialize`` gave ``json_dict`` for. Nothing is imported."""
        deleted = json_dict.get(_DELETED) if isinstance(json_dict, Mapping) else None
        if isinstance(deleted, list) and all(isinstance(key, str) for key in deleted):
            json_dict = {key: data for key, data in json_dict.items() if key != _DELETED}
        progress = json_dict.get(_PROGRESS) if isinstance(json_dict, Mapping) else None
        if isinstance(progress, Mapping):
            json_dict = {key: data for key, data in json_dict.items() if key != _PROGRESS}
        state: State[Any] = State(decode_values(json_dict, Coding(serde_kwargs=kwargs)))
        return state._as_stored(deleted or (), progress)

    def __getitem__(self, key: str, /) -> Any:
        try:
            return self._values[key]
        except KeyError:
            pass
        value = self._not_in_values(key, _ABSENT)
        if value is _ABSENT:
            raise self._missing(key)
        return value

    @overload
    def get(self, key: str, /) -> Any: ...
    @overload
    def get(self, key: str, /, default: Any) -> Any: ...
    def get(self, key: str, /, default: Any = None) -> Any:
        values = self._values
        return values[key] if key in values else self._not_in_values(key, default)

    def __contains__(self, key: object, /) -> bool:
        return key in self._values or self._not_in_values(key, _ABSENT) is not _ABSENT

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"State({self._values!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        values, origin = self._values, self._origin()
        unchecked = [k for k, v in values.items() if origin.validated.get(k, _ABSENT) is not v]
        stored = [k for k, v in values.items() if origin.stored.get(k, _ABSENT) is v]
        rest = replace(origin, validated={}, stored={})
        return _restore, (values, self._typing, self._position, unchecked, stored, rest)

    if not TYPE_CHECKING:  # type checkers should refuse these too

        def __setitem__(self, key, value=None):
            problem = f"A State cannot be changed in place (key {quoted(key)})"
            raise StateMutationError(problem, key=key, remedy=spelling(key, None))

        __delitem__ = __setitem__

    def _as_stored(
        self, deleted: Iterable[str], progress: Mapping[str, Any] | None = None
    ) -> "State[Any]":
        """The same State as if loaded, of an application that had the keys in ``deleted``."""
        origin = Provenance({}, self._values, True, frozenset(deleted), progress)
        return new_state(self._values, self._typing, self._position, origin, self._changes)

    def _origin(self) -> Provenance:
        return self._provenance or Provenance(validated=self._values)

    def _deleted_keys(self) -> frozenset[str]:
        return self._origin().deleted.difference(self._values)

    def _change(self, kind: type[FieldDelta], operands: Values) -> Self:
        moves = {key: operands.pop(key) for key in POSITION_KEYS if key in operands}
        place = position_values(self._position)
        kind.apply(place, moves)
        values = self._values.copy()
        _check_keys(operands)
        kind.apply(values, operands)
        position = _take_position(place, NOWHERE)
        origin = self._origin().edited(operands | moves if moves else operands)
        return cast(Self, new_state(values, self._typing, position, origin, ()))

    def _narrow(self, values: Values, keys: Iterable[str]) -> Self:
        origin = self._origin().edited(key for key in self._values if key not in values)
        return cast(Self, new_state(values, self._typing, self._position, origin, ()))

    def _merged_values(self) -> Values:
        return self._values

    def _wipeable(self) -> Iterable[str]:
        return self._values

    def _not_in_values(self, key: Any, default: Any) -> Any:
        return position_values(self._position).get(key, default)

    def _missing(self, key: str, error: type[MissingKeyError] = MissingKeyError) -> MissingKeyError:
        return error(
            f"The state has no key {quoted(key)}; it has {listed(self._values)}",
            key=key,
            suggestion=near_match(key, self._values),
            remedy="no action has written it yet, or one has deleted it: give it a first value "
            "in with_state(), or read it with state.get()",
        )


def new_state(
    values: Values,
    typing: TypingSystem[Any],
    position: Position,
    provenance: Provenance | None,
    changes: RawDeltas,
) -> State[Any]:
    """A State around values that are frozen already."""
    state: State[Any] = object.__new__(State)
    state._values = values
    state._typing = typing
    state._position = position
    state._provenance = provenance
    state._changes = changes
    return state


def position_values(position: Position) -> Values:
    known = zip(POSITION_KEYS, position, strict=True)
    return {key: value for key, value in known if value is not None}


def _take_position(values: Values, default: Position) -> Position:
    """Move the framework's keys out of ``values``."""
    position = values.pop(POSITION_KEYS[0], default[0]), values.pop(POSITION_KEYS[1], default[1])
    _check_keys(values)
    return position


def _check_keys(values: Values) -> None:
    for key in values:
        if not isinstance(key, str):
            raise StateTypeError(f"A State's keys are strings, and one is {kind_in_words(key)}")
        if key.startswith("__"):
            problem = f"The key {quoted(key)} starts with two underscores, as only typedburr's do"
            raise StateTypeError(problem, key=key, remedy="give it another name")


def _restore(
    values: Values,
    typing: TypingSystem[Any],
    position: Position,
    unchecked: Iterable[str],
    stored: Iterable[str] = (),
    rest: Provenance = UNCHECKED,
) -> State[Any]:
    values = SetFields.prepare(dict(values))
    validated = {key: values[key] for key in values.keys() - unchecked}
    origin = replace(rest, validated=validated, stored={key: values[key] for key in stored})
    return new_state(values, typing, position, origin, ())
