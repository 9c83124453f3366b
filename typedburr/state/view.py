"""The State that an action gets: the keys it may see, and the changes it has made so far."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, Self

from typedburr.analysis.conditions import POSITION_KEYS
from typedburr.errors import ConditionKeyError, MissingKeyError
from typedburr.state.contract import Contract
from typedburr.state.copying import SETTLED
from typedburr.state.core import OtherT, Position, State, make_state
from typedburr.state.deltas import DeleteField, FieldDelta, SetFields, Values
from typedburr.state.typing_system import TypingSystem

_new = object.__new__


class View(State[Any]):
    """``_values`` holds the visible keys alone; ``_committed`` is the whole state."""

    __slots__ = ("_contract",)
    _contract: Contract

    def update(self, /, **updates: Any) -> Self:
        # The commonest call in a step, so prepare() is skipped when idle and _derive() is inline.
        for key in updates:
            if type(updates[key]) not in SETTLED:
                updates = SetFields.prepare(updates)
                break
        view = _new(type(self))
        view._values = self._values | updates
        change = SetFields, updates
        view._changes = (*self._changes, change) if self._changes else (change,)
        view._typing = self._typing
        view._position = self._position
        view._committed = self._committed
        view._contract = self._contract
        return view

    def merge(self, other: Mapping[str, Any]) -> Self:
        """As for any State, but a key that both have from the start is not written again."""
        if not (type(other) is View and other.descends_from(self)):
            return super().merge(other)
        known = set(map(id, self._changes))
        merged = self
        for change in other._changes:
            if id(change) not in known:
                merged = merged._change(*change)
        return merged

    def with_typing_system(self, typing_system: TypingSystem[OtherT]) -> State[OtherT]:
        """A State of its own, as for a child: the position stays with this one."""
        return make_state(self._values, typing_system, (None, None), {}, ())

    # A copy is still held to the contract, and its appends still reach the real values.
    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._derive(SetFields.prepare(copy.deepcopy(self._values, memo)), self._changes)

    def descends_from(self, view: "View") -> bool:
        return self._committed is view._committed and self._contract is view._contract

    def can_see(self, key: object) -> bool:
        if key in self._contract.read_set or key in self._values or key in POSITION_KEYS:
            return True
        return any(issubclass(kind, SetFields) and key in keys for kind, keys in self._changes)

    def _derive(self, values: Values, changes: Any) -> Self:
        view = _new(type(self))
        view._values = values
        view._changes = changes
        view._typing = self._typing
        view._position = self._position
        view._committed = self._committed
        view._contract = self._contract
        return view

    def _change(self, kind: type[FieldDelta], operands: Values) -> Self:
        values = self._values.copy()
        # A plain subclass test: the ABC's own would be a tenth of the step.
        if values.keys() >= operands.keys() or SetFields in kind.__mro__:
            kind.apply(values, operands)
        else:  # a hidden key changes when the step commits, and stays hidden
            kind.apply(values, {k: v for k, v in operands.items() if self.can_see(k)})
        return self._derive(values, (*self._changes, (kind, operands)))

    def _narrow(self, values: Values, keys: Iterable[str]) -> Self:
        kept = set(keys)
        changes = (
            (kind, {key: operand for key, operand in operands.items() if key in kept})
            for kind, operands in self._changes
        )
        return self._derive(values, tuple(changes))

    def _wipeable(self) -> Iterable[str]:
        present = dict.fromkeys(self._committed)
        for kind, operands in self._changes:
            (DeleteField if kind is DeleteField else SetFields).apply(present, operands)
        return present | dict.fromkeys(self._contract.writes)

    def _not_in_values(self, key: Any, default: Any) -> Any:
        if not self.can_see(key):
            raise self._contract.undeclared_read(key)
        return super()._not_in_values(key, default)

    def _missing(self, key: str, error: type[MissingKeyError] = MissingKeyError) -> MissingKeyError:
        others = State({other: None for other in self._committed if other != key})
        missing = others._missing(key, error if self._contract.action else ConditionKeyError)
        missing.action = self._contract.action
        return missing


def open_view(state: State[Any], contract: Contract, position: Position) -> View:
    """``state`` as the holder of ``contract`` sees it."""
    view = _new(View)
    view._committed = committed = state._values
    view._values = visible = {}
    for key in contract.reads:
        if key in committed:
            visible[key] = committed[key]
    view._changes = ()
    view._typing = state._typing
    view._position = position
    view._contract = contract
    return view
