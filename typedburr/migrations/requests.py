"""What is stored with a request, which may be older than the code too."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from typedburr.codec.annotations import Expected
from typedburr.codec.coding import MALFORMED, deferring, naming
from typedburr.codec.paths import Place
from typedburr.codec.restoring import Restorer
from typedburr.codec.stored import StoredMember, StoredObject
from typedburr.errors import SerializationError, StateTypeError
from typedburr.migrations.migration import Migrations
from typedburr.migrations.upgrading import migrated, opened_values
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


def shown_values(data: Json, pending: Migrations, serde_kwargs: Json) -> State[Any]:
    """What a child's request shows. Only the child has all of its keys and knows its model, so
    what cannot be migrated or restored here is shown as it was stored, as plain data."""
    values = _opened(data, serde_kwargs)
    with suppress(Exception):
        values = migrated(values, pending)
    restore = _AsPlainData(lenient=True).restore
    return State({key: restore(value, Expected(), Place(key)) for key, value in values.items()})


class _AsPlainData(Restorer):
    def stand_in(self, value: Any, place: Place) -> Any:
        if type(value) is StoredMember:
            return self.restore(value.value, Expected(), place)
        plain = dict(value) if type(value) is StoredObject else tuple(value)
        return self.restore(plain, Expected(), place)


def _opened(data: Json, serde_kwargs: Json) -> dict[str, Any]:
    with deferring():
        return opened_values(State.deserialize(data, **serde_kwargs))
