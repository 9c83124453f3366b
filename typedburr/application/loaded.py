"""Until the builder calls ``typedburr.state.admission`` itself."""

from typing import Any

from typedburr.state import State
from typedburr.state.core import new_state
from typedburr.state.deltas import Values
from typedburr.state.provenance import Provenance


def with_stored_checked(state: State[Any], stored: Values, *, decoded: bool = True) -> State[Any]:
    origin = Provenance(state._origin().validated, stored, decoded)
    return new_state(state._values, state._typing, state._position, origin, ())
