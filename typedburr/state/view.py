"""The State that an action gets: the keys it may see, and the changes it has made so far."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, Self

from typedburr.analysis.conditions import POSITION_KEYS
from typedburr.errors import ConditionKeyError, MissingKeyError
from typedburr.state.contract import Contract
from typedburr.state.core import NOWHERE, OtherT, Position, State, new_state
from typedburr.state.deltas import DeleteField, FieldDelta, RawDeltas, SetFields, Values, changes_to
from typedburr.state.provenance import UNCHECKED, Provenance
from typedburr.state.typing_system import TypingSystem
from typedburr.values.copying import freeze
from typedburr.values.kinds import ATOMS
from typedburr.values.seals import check_seals

_new = object.__new__


class View(State[Any]):
    """``_values`` holds the visible keys alone; ``_committed`` is the whole state."""

    __slots__ = ("_committed", "_contract")
    _committed: Values
    _contract: Contract

    @property
    def contract(self) -> Contract:
        return self._contract

    def current_values(self) -> Values:
        """The whole state with the changes so far, for the model style."""
        if not self._changes:
            return self._committed
        values = self._committed.copy()  # another action is calling this one
        for kind, operands in self._changes:
            kind.apply(values, operands)
        return values

    def update(self, /, **updates: Any) -> Self:
        # The commonest call in a step, so prepare() and _derive() are written out here.
        for key in updates:
            if type(updates[key]) not in ATOMS:
                check_seals(self._values.get(key), key)
                updates[key] = freeze(updates[key], key)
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
        """As for any State. From a sibling, a key comes with the changes that led to its value."""
        if not (type(other) is View and other.descends_from(self)):
            return super().merge(other)
        taken = other._values.keys() | other._hidden_changes().keys()
        values = {key: value for key, value in self._values.items() if key not in taken}
        changes = changes_to(self._changes, lambda key: key not in taken)
        changes += changes_to(other._changes, taken.__contains__)
        return self._derive(values | other._values, changes)

    def detached_values(self) -> Values:
        """The values for another purpose, such as a child's initial state.

        A key outside ``writes`` can only have been appended to or incremented for that purpose.
        """
        values = self._values.copy()
        spare = self._hidden_changes().keys() - self._contract.write_set
        for kind, operands in changes_to(self._changes, spare.__contains__):
            kind.apply(values, operands)
        return values

    def _merged_values(self) -> Values:
        for key in self._hidden_changes().keys() & self._contract.write_set:
            raise self._contract.undeclared_read(key)  # or else its change would be lost
        return self.detached_values()

    def _hidden_changes(self) -> Values:
        """The keys that were appended to, extended or incremented unseen, and not deleted since."""
        hidden: Values = {}
        for kind, operands in self._changes:
            unseen = dict.fromkeys(operands.keys() - self._values.keys())
            (DeleteField if kind is DeleteField else SetFields).apply(hidden, unseen)
        return hidden

    def with_typing_system(self, typing_system: TypingSystem[OtherT]) -> State[OtherT]:
        """A State of its own, as for a child: the position stays with this one."""
        return new_state(self.detached_values(), typing_system, NOWHERE, UNCHECKED, ())

    # A copy is still held to the contract, and its appends still reach the real values.
    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._derive(SetFields.prepare(copy.deepcopy(self._values, memo)), self._changes)

    def for_commit(self, changes: RawDeltas) -> Self:
        """With further changes, for ``commit`` alone: it reads no values, so they stay stale."""
        return self._derive(self._values, self._changes + changes)

    def descends_from(self, view: "View") -> bool:
        return self._committed is view._committed and self._contract is view._contract

    def can_see(self, key: object) -> bool:
        if key in self._contract.read_set or key in self._values or key in POSITION_KEYS:
            return True
        for kind, operands in self._changes:
            if key in operands and issubclass(kind, SetFields):
                return True
        return False

    def _origin(self) -> Provenance:
        return Provenance(validated=self._committed)

    def _derive(self, values: Values, changes: RawDeltas) -> Self:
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
        for key in operands:
            if key in values and type(values[key]) not in ATOMS:
                check_seals(values[key], key)
        # A plain subclass test: the ABC's own would be a tenth of the step.
        if SetFields in kind.__mro__:
            values |= operands
        else:
            for key in operands:
                if self.can_see(key):  # a hidden key changes at the commit, and stays hidden
                    kind.apply(values, {key: operands[key]})
        return self._derive(values, (*self._changes, (kind, operands)))

    def _narrow(self, values: Values, keys: Iterable[str]) -> Self:
        return self._derive(values, changes_to(self._changes, set(keys).__contains__))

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
