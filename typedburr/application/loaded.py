"""A model checks the values that were loaded, and leaves those that fit exactly as they are."""

from typing import Any

from typedburr.errors import StateTypeError
from typedburr.state import State
from typedburr.state.core import make_state
from typedburr.state.deltas import SetFields, Values
from typedburr.values.copying import is_model_type
from typedburr.wording import quoted


def with_stored_checked(state: State[Any], stored: Values, *, decoded: bool = True) -> State[Any]:
    """``state``, in which those of the ``stored`` values that fit count as validated.

    The others are left for the model to convert or refuse, as it does any initial value.
    """
    typing, values = state._typing, state._values
    stored = {key: value for key, value in stored.items() if key in values and values[key] is value}
    if not (stored and is_model_type(model := typing.state_type())):
        return state
    from typedburr.codec.shapes import shape_of

    for key, value in stored.items():
        _check_models(key, value, decoded=decoded)
    checked = state._committed | {key: stored[key] for key in shape_of(model).standing(stored)}
    if all(key in checked and checked[key] is value for key, value in values.items()):
        # Model validators run on a change, and there will be none. They may derive a new field.
        derived, _ = typing.validate_changes(values, dict(values), ((SetFields, {}),), initial=True)
        checked = values = values | {key: derived[key] for key in derived if key not in stored}
    return make_state(values, typing, state._position, checked, ())


def _check_models(key: str, value: Any, *, decoded: bool) -> None:
    """An instance passes validation as it is, though its class may have changed since."""
    from typedburr.codec.shapes import outdated

    for model, problem in outdated(value):
        name = quoted(str(problem["loc"][1]))
        if problem["type"] == "missing" and len(problem["loc"]) == 2:
            fault, remedy = f"lacks {name}", "give the field a default"
        elif decoded:
            fault = f"no longer fits in its field {name} ({problem['msg']})"
            remedy = "let the field take its old values too"
        else:
            continue
        raise StateTypeError(
            f"A {model.__name__} that is stored under {quoted(key)} {fault}",
            key=key,
            remedy=f"{remedy}, or pass the key in override_state_values",
        )
