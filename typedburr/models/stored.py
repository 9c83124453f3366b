"""A model checks the values that were loaded, and leaves those that fit exactly as they are."""

from typing import TYPE_CHECKING, Any

from typedburr.codec.shapes import misfits_of, shape_of
from typedburr.state.deltas import Values
from typedburr.values.classes import per_class
from typedburr.values.comparing import same
from typedburr.values.copying import thaw

if TYPE_CHECKING:
    from pydantic_core import SchemaValidator


def keys_that_fit(model: type[Any], stored: Values, *, decoded: bool) -> set[str]:
    """The others are left for the model to convert or refuse, as it does any initial value."""
    from typedburr.models.scoped import default_values  # which imports pydantic

    misfits, (checked, checks), fitting = misfits_of(model, stored), _checks_of(model), set()
    for key in stored.keys() & shape_of(model).names:
        fits = key not in misfits
        if key in checked:
            fits = _passes_again(checks, key, stored, fits=fits)
        if not fits:
            default = default_values(model, [key], stored)
            fits = key in default and same(default[key], stored[key])
        if fits:
            fitting.add(key)
    return fitting


@per_class
def _checks_of(model: type[Any]) -> "tuple[set[str], SchemaValidator]":
    """The fields that have an "after" validator of the user's, and what runs those."""
    shape = shape_of(model)
    types, checks = shape.fields(with_checks=False), shape.fields(with_checks=True)
    fields = {name: {"type": "model-field", "schema": each} for name, each in checks.items()}
    schema = {"type": "model-fields", "fields": fields, "extra_behavior": "ignore"}
    checked = {name for name in checks if checks[name] != types[name]}
    return checked, shape.validator(schema, with_checks=True)


def _passes_again(checks: "SchemaValidator", key: str, values: Values, *, fits: bool) -> bool:
    """Constraints are on what a validator is given, so they bind only if it keeps that."""
    from pydantic_core import ValidationError

    value = values[key]
    try:
        again: Any = checks.validate_assignment({**values}, key, thaw(value), strict=True)
    except ValidationError:
        return False
    except Exception:  # it was not written to be given its own result
        return True
    return fits or not same(value, again[0][key])
