"""What the other packages may see of a State, beyond what its users do."""

from collections.abc import Iterable, Mapping
from typing import Any

from typedburr.state.core import Position, State
from typedburr.state.deltas import Changes, Values


def values_of(state: State[Any]) -> Values:
    """The State's own table of frozen values, which must not be changed."""
    return state._values


def position_of(state: State[Any]) -> Position:
    return state._position


def changes_of(state: State[Any]) -> Changes:
    """What the step that made the State changed."""
    return state._changes


def as_stored(
    state: State[Any], deleted: Iterable[str], progress: Mapping[str, Any] | None
) -> State[Any]:
    """A twin for a persister. ``serialize`` and ``deserialize`` keep what it is given here."""
    return state._as_stored(deleted, progress)


def deleted_keys_of(state: State[Any]) -> frozenset[str]:
    """The keys that the application of a stored State once had, and deleted."""
    return state._deleted_keys()


def progress_of(state: State[Any]) -> Mapping[str, Any] | None:
    """JSON data on where the application of a stored State stands."""
    return state._progress()
