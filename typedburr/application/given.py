"""Makes one State of all that a builder was given for it."""

from collections.abc import Mapping
from typing import Any

from typedburr.errors import StateTypeError
from typedburr.models.typing_system import PydanticTypingSystem
from typedburr.state import State
from typedburr.state.core import Loaded, Position, make_state
from typedburr.state.deltas import Values
from typedburr.state.typing_system import UNTYPED, TypingSystem
from typedburr.state.view import View
from typedburr.values.copying import is_model_type


def merged(parts: list[object], declared: TypingSystem[Any] | None) -> tuple[State[Any], Values]:
    """All that ``with_state`` was given, as one State, and the values that were stored."""
    states = [_as_state(part, declared) for part in parts]
    # An action's own State gives its keys alone: the model and the position are its parent's.
    whole = [state for state in states if type(state) is not View]
    typing = declared or UNTYPED
    position: Position = None, None
    for state in whole:
        typing = state._typing if typing is UNTYPED else typing
        position = position if state._position == (None, None) else state._position
    loaded: Values = {}
    one = make_state({}, typing, position, {}, ())
    for state in states:
        one._values.update(state.detached_values() if type(state) is View else state._values)
        if type(state._committed) is Loaded:
            loaded.update(state._committed)
        elif typing.vouched_for_by(state._typing):
            one._committed.update(state._committed)
    return one, loaded


def _as_state(given: object, declared: TypingSystem[Any] | None) -> State[Any]:
    if isinstance(given, State):
        return given
    if declared is not None and isinstance(given, declared.state_type()):
        return declared.construct_state(given)
    if isinstance(given, Mapping):
        return State(given)
    remedy = "pass a State, an instance of a pydantic model, or keywords"
    raise StateTypeError(f"with_state() cannot make a state of {described(given)}", remedy=remedy)


def described(given: object) -> str:
    return f"the class {given.__name__}" if isinstance(given, type) else type(given).__name__


def as_given_now(state: Any) -> object:
    """Later changes to a dict or a model do not reach the application."""
    if is_model_type(type(state)):
        return PydanticTypingSystem(state.__class__).construct_state(state)
    return State(state) if type(state) is dict else state
