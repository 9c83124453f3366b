"""Tells a field that a "before" model validator derives from one that it transforms.

It gets all the values on every write. What it derives from other fields is stored, but what it
makes of a field's own value was done once, when that value was written.
"""

from contextlib import suppress
from typing import Any, NoReturn

from typedburr.models.schema import ModelSchema
from typedburr.state.deltas import Values
from typedburr.values.copying import freeze, same
from typedburr.values.drafts import Drafts, Sources


class _Reached(BaseException):
    """Ends a trial where the fields would be checked. No validator catches it."""


def _stop(data: object) -> NoReturn:
    raise _Reached(data)


class Trial:
    def __init__(self, schema: ModelSchema) -> None:
        self._schema = schema
        self._validators = schema.model_validators(_stop)

    def transforms(self, values: Values, key: str, outcome: Any) -> bool:
        """Whether ``outcome`` came from the key's own value. The validators are run without it."""
        others = {name: value for name, value in values.items() if name != key}
        first, second = self._prepared(others), self._prepared(others)
        if key not in first or key not in second:
            return True
        # What differs each time, as a timestamp does, does not come from the old value.
        return same(first[key], second[key]) and not same(first[key], outcome)

    def _prepared(self, values: Values) -> Values:
        try:
            with suppress(Exception):  # they cannot do without the key
                if self._validators is not None:
                    given = Drafts(Sources(), lazy=True).convert(self._schema.as_input(values))
                    self._validators.validate_python(given)
        except _Reached as reached:
            if isinstance(data := reached.args[0], dict):
                return self._schema.by_name(freeze(data), values)
        return {}
