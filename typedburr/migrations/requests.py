"""What is stored with a request, which may be older than the code too."""

from collections.abc import Mapping
from typing import Any

from typedburr.codec.annotations import Expected
from typedburr.codec.coding import MALFORMED, deferring, naming
from typedburr.codec.paths import Place
from typedburr.codec.restoring import Restorer
from typedburr.errors import SerializationError, StateTypeError
from typedburr.migrations.upgrading import opened_values
from typedburr.state import State

Json = Mapping[str, Any]


def stored_answer(data: Json, annotations: Json, serde_kwargs: Json) -> State[Any] | None:
    """``None`` if its classes no longer take it, so that the person is asked again."""
    values, restore = _opened(data, serde_kwargs), Restorer(checks_types=True).restore
    try:
        for name, value in values.items():
            expected = Expected(annotations.get(name, Any))
            values[name] = naming(name, MALFORMED, restore, value, expected, Place(name))
    except (StateTypeError, SerializationError):
        return None
    return State(values)


def shown_values(data: Json, serde_kwargs: Json) -> State[Any]:
    """What a child's request shows. Only the child knows its model, so a value whose classes
    cannot be found stays a dict."""
    values = _opened(data, serde_kwargs)
    for key, value in values.items():
        try:
            values[key] = Restorer().restore(value, Expected(), Place(key))
        except (StateTypeError, SerializationError):
            continue
    return State(values)


def _opened(data: Json, serde_kwargs: Json) -> dict[str, Any]:
    with deferring():
        return opened_values(State.deserialize(data, **serde_kwargs))
