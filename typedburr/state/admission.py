"""The first State of an application, from what its builder was given and what was loaded.

``combined`` and ``resumed`` only gather values, and keep track of where each came from.
``admit`` validates those that need it.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from typedburr.errors import StateTypeError
from typedburr.state.access import detached_values, is_view
from typedburr.state.core import NOWHERE, Position, State, new_state
from typedburr.state.deltas import RawDeltas, SetFields, SetValidated, Values, without_empty
from typedburr.state.provenance import Provenance
from typedburr.state.typing_system import UNTYPED, TypingSystem
from typedburr.values.kinds import kind_of


def combined(parts: Iterable[object], declared: TypingSystem[Any] | None) -> State[Any]:
    """One State of ``parts``: States, mappings, or data of the ``declared`` typing system.

    The first typing system counts, and the last position and value of a key.
    """
    states = [_as_state(part, declared) for part in parts]
    typing, position = declared or UNTYPED, NOWHERE
    # An action's own State gives its keys alone: the model and the position are its parent's.
    for state in (each for each in states if not is_view(each)):
        typing = state._typing if typing is UNTYPED else typing
        position = position if state._position == NOWHERE else state._position
    values: Values = {}
    validated: Values = {}
    stored: Values = {}
    deleted: frozenset[str] = frozenset()
    progress = None
    for state in states:
        own, origin = detached_values(state), state._origin()
        vouched = origin.validated if typing.vouched_for_by(state._typing) else {}
        values |= own
        validated = _without(validated, own) | _only(vouched, own)
        stored = _without(stored, own) | _only(origin.stored, own)
        deleted |= origin.deleted
        progress = origin.progress if origin.decoded else progress
    origin = Provenance(validated, stored, True, deleted, progress)
    return new_state(values, typing, position, origin, ())


def is_loaded(part: object) -> bool:
    """Whether this is a State that was stored, or is derived from one."""
    return isinstance(part, State) and bool(part._origin().stored)


def resumed(
    loaded: State[Any], defaults: State[Any], overrides: Mapping[str, Any] | None = None
) -> State[Any]:
    """``loaded`` under the typing system of ``defaults``, which supplies the keys that the
    application never had. What was changed in ``loaded`` since the codec made it counts as written.
    """
    origin, overriding = loaded._origin(), State(overrides)._values
    values = loaded._values | overriding
    added = _without(defaults._values, values.keys() | origin.deleted)
    stored = _without(origin.stored if origin.decoded else loaded._values, overriding)
    given = defaults._origin()
    provenance = Provenance(
        validated=_only(given.validated, added),
        stored=_only(stored, loaded._values) | _only(given.stored, added),
        decoded=origin.decoded,
        deleted=origin.deleted,
    )
    return new_state(values | added, defaults._typing, loaded._position, provenance, ())


def admit(state: State[Any], position: Position) -> State[Any]:
    """``state`` as an application may start from it: validated, and with its model's defaults.

    A value that has been validated is left alone, and so is a stored one that still fits. Of one
    that has changed since, only the new parts are validated.
    """
    values, typing, origin = state._values, state._typing, state._origin()
    stored = _unchanged(origin.stored, values)
    passed = _only(origin.validated, values) | _stored_that_fit(state, stored)
    unchecked = _without(values, _unchanged(passed, values))
    changes = without_empty(
        [(SetValidated, _only(unchecked, stored)), (SetFields, _without(unchecked, stored))]
    )
    if typing is not UNTYPED:
        if stored and not changes:
            values = _with_new_fields(typing, values, stored)
        else:
            values, changes = typing.validate_changes(passed, values.copy(), changes, initial=True)
    if gone := (origin.deleted & values.keys()) - state._values.keys():
        values, changes = _without(values, gone), ()  # the model has given them their defaults
    return new_state(values, typing, position, None, changes)


def _stored_that_fit(state: State[Any], unchanged: Values) -> Values:
    typing, origin = state._typing, state._origin()
    fitting = _only(unchanged, typing.accept_stored(unchanged, decoded=origin.decoded))
    for key, old in _without(_only(origin.stored, state._values), unchanged).items():
        if kind_of(type(old)):
            with suppress(StateTypeError):  # it may have been replaced for that very reason
                if key in typing.accept_stored(unchanged | {key: old}, decoded=origin.decoded):
                    fitting[key] = old
    return fitting


def _with_new_fields(typing: TypingSystem[Any], values: Values, stored: Values) -> Values:
    """Model validators run on a change, and there is none. Yet they may derive a new field."""
    nothing: RawDeltas = ((SetFields, {}),)
    checked, _ = typing.validate_changes(values, values.copy(), nothing, initial=True)
    return values | _without(checked, stored)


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


def _unchanged(earlier: Values, values: Values) -> Values:
    return {key: old for key, old in earlier.items() if key in values and values[key] is old}


def _only(values: Values, keys: Iterable[str]) -> Values:
    wanted = set(keys)
    return {key: value for key, value in values.items() if key in wanted}


def _without(values: Values, keys: Iterable[str]) -> Values:
    return _only(values, values.keys() - keys)
