"""A model checks the values that were loaded, and leaves those that fit exactly as they are."""

from typing import Any

from typedburr.codec.shapes import outdated, shape_of
from typedburr.errors import StateTypeError
from typedburr.state.deltas import Values
from typedburr.wording import quoted


def keys_that_fit(model: type[Any], stored: Values, *, decoded: bool) -> set[str]:
    """The others are left for the model to convert or refuse, as it does any initial value."""
    for key, value in stored.items():
        _check_models(key, value, decoded=decoded)
    return set(shape_of(model).standing(stored))


def _check_models(key: str, value: Any, *, decoded: bool) -> None:
    """An instance passes validation as it is, though its class may have changed since."""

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
