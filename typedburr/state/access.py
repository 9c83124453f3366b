"""What the other packages may see of a State, beyond what its users do."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from typedburr.errors import StateMutationError
from typedburr.state.contract import Contract
from typedburr.state.core import Position, State, new_state
from typedburr.state.deltas import RawDeltas, Values
from typedburr.state.provenance import Provenance
from typedburr.state.typing_system import UNTYPED, TypingSystem
from typedburr.state.view import View
from typedburr.values.comparing import holds
from typedburr.values.refusals import name_mutated_key


def values_of(state: State[Any]) -> Values:
    """The State's own table of frozen values, which must not be changed."""
    return state._values


def position_of(state: State[Any]) -> Position:
    return state._position


def changes_of(state: State[Any]) -> RawDeltas:
    """What the step that made the State changed; inside an action, what it has so far."""
    return state._changes


def provenance_of(state: State[Any]) -> Provenance:
    """Which of the State's values have been validated, and which were loaded."""
    return state._origin()


def deleted_keys_of(state: State[Any]) -> frozenset[str]:
    """The keys that the application of a stored State once had, and deleted."""
    return state._deleted_keys()


def progress_of(state: State[Any]) -> Mapping[str, Any] | None:
    """JSON data on where the application of a stored State stands.

    If the State was derived from the one that was stored, ``"edited"`` lists the keys that differ.
    """
    return state._origin().progress


def note_version(state: State[Any], version: int) -> None:
    """Let a State that an application has just made say how many migrations it has had."""
    state._provenance = replace(state._origin(), progress={"version": version})


def is_view(state: State[Any]) -> bool:
    """Whether ``state`` is what an action or a condition was given, or derived from that."""
    return type(state) is View


def contract_of(state: State[Any]) -> Contract | None:
    """The contract that a view obeys."""
    return state._contract if type(state) is View else None


def whole_values_of(state: State[Any]) -> Values:
    """For a view, all the values from before its step, also those that it may not read."""
    return state._committed if type(state) is View else state._values


def detached_values(state: State[Any]) -> Values:
    """The values for another purpose than a step's outcome, such as a child's initial state."""
    return state.detached_values() if type(state) is View else state._values


def with_changes(state: State[Any], changes: RawDeltas) -> State[Any]:
    """``state`` after ``changes``, whose operands are frozen already."""
    for kind, operands in changes:
        state = state._change(kind, operands)
    return state


def valid_state(values: Values, typing: TypingSystem[Any], position: Position) -> State[Any]:
    """A State of values that are frozen already, and that ``typing`` has passed."""
    return new_state(values, typing, position, None, ())


def moved_to(state: State[Any], position: Position) -> State[Any]:
    """The same values at another position, with no changes of its own."""
    return new_state(state._values, state._typing, position, state._origin(), ())


def loaded_state(
    values: Values,
    position: Position,
    deleted: Iterable[str] = (),
    progress: Mapping[str, Any] | None = None,
    typing: TypingSystem[Any] = UNTYPED,
) -> State[Any]:
    """A State of values that the codec has made, and that are frozen already."""
    return valid_state(values, typing, position)._as_stored(deleted, progress)


def as_stored(
    state: State[Any], deleted: Iterable[str], progress: Mapping[str, Any] | None
) -> State[Any]:
    """A twin for a persister. ``serialize`` and ``deserialize`` keep what it is given here."""
    return state._as_stored(deleted, progress)


def find_mutated_key(error: BaseException, view: View) -> None:
    """If ``error`` is a frozen value's refusal, say on it which of the view's keys holds that."""
    if isinstance(error, StateMutationError) and error.key is None and error.target is not None:
        for key in (*view._contract.reads, *view._contract.writes):
            if key in view._committed and holds(view._committed[key], error.target):
                name_mutated_key(error, key, view._committed[key])
                return
