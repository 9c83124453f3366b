"""From the State that an action or a caller hands over to the State that is kept."""

from typing import Any

from typedburr.state.core import Position, State, new_state
from typedburr.state.deltas import (
    DeleteField,
    RawDeltas,
    SetFields,
    without_empty,
)
from typedburr.state.typing_system import UNTYPED
from typedburr.state.view import View
from typedburr.values.comparing import same
from typedburr.values.measures import holds_references
from typedburr.values.seals import check_seals


def commit(view: View, returned: State[Any], position: Position) -> State[Any]:
    """Hold what an action returned to its contract, and apply it to the whole state."""
    before, contract, typing = view._committed, view._contract, view._typing
    if type(returned) is View and returned._committed is before and returned._contract is contract:
        changes = returned._changes
    else:
        changes = _changes_in_foreign(view, returned)
    writes = contract.write_set
    values = before.copy()
    for kind, operands in changes:
        for key in operands:
            if key not in writes:
                raise contract.undeclared_write(key, kind.verb)
        if kind is SetFields:
            values |= operands  # what apply() does, without the call
        else:
            kind.apply(values, operands)
    if typing is not UNTYPED and changes:
        values, changes = typing.validate_changes(before, values, changes)
    for key in contract.writes:
        if key not in values and not _deletes(changes, key):
            raise contract.missing_write(key)
    return new_state(values, typing, position, None, changes)


def _deletes(changes: RawDeltas, key: str) -> bool:
    return any(kind is DeleteField and key in keys for kind, keys in changes)


def _changes_in_foreign(view: View, returned: State[Any]) -> RawDeltas:
    """A State that is not derived from the action's own writes its new and changed keys."""
    before, writes = view._committed, view._contract.write_set
    for key in writes & view._values.keys():
        check_seals(before[key], key)
    written = {
        key: value
        for key, value in returned._values.items()
        if key not in before
        or not same(before[key], value)
        or (key in writes and holds_references(value))
    }
    return ((SetFields, written),) if written else ()


def replacement(current: State[Any], given: State[Any], position: Position) -> State[Any]:
    """``given`` in the place of ``current``, with what differs validated as a write."""
    before, values, typing = current._values, given._values.copy(), current._typing
    for key, value in before.items():
        check_seals(value, key)
    written = {}
    for key, value in given._values.items():
        if key in before and same(before[key], value) and not holds_references(value):
            values[key] = before[key]
        else:
            written[key] = value
    deleted = dict.fromkeys(key for key in before if key not in values)
    changes = without_empty([(DeleteField, deleted), (SetFields, written)])
    if typing is not UNTYPED:
        values, changes = typing.validate_changes(before, values, changes)
    return new_state(values, typing, position, None, changes)
