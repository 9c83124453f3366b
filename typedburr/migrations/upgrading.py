"""A stored State as today's code takes it: migrated, and with each value in its place."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from typedburr.codec.annotations import ANYTHING, Slot, placed, slots_of
from typedburr.codec.coding import MALFORMED, naming, opened
from typedburr.codec.paths import Place
from typedburr.codec.restoring import DictSorter, Restorer
from typedburr.codec.shapes import misfits_of
from typedburr.codec.stored import Undecoded
from typedburr.errors import StateTypeError, TypedBurrError, add_note
from typedburr.migrations.children import NotConcerned
from typedburr.migrations.editing import Editor
from typedburr.migrations.merged_keys import refuse_merged_keys
from typedburr.migrations.migration import Migrations, name_of
from typedburr.state import State
from typedburr.state.access import (
    deleted_keys_of,
    loaded_state,
    position_of,
    provenance_of,
    values_of,
)
from typedburr.state.deltas import Values
from typedburr.state.typing_system import TypingSystem
from typedburr.values.pydantic_models import is_model_type

_ABSENT = object()


class Upgraded(NamedTuple):
    state: State[Any]
    changed: Collection[str] = ()
    """The stored keys that the migrations have changed or removed."""


def upgraded(
    loaded: State[Any],
    pending: Migrations,
    typing: TypingSystem[Any],
    admit: Callable[[State[Any]], State[Any]],
    replaced: Collection[str] = (),
) -> Upgraded:
    """What ``admit`` makes of ``loaded``, once that is in the terms of today's code.

    ``admit`` validates it, and gives the ``replaced`` keys other values, so these need not load.
    """
    values, fields = values_of(loaded), typing.field_names()
    upgrade = _Upgrade(typing, replaced)
    has_unknown_keys = fields is not None and not all(key in fields for key in values)
    if not (pending.functions() or has_unknown_keys or Undecoded in map(type, values.values())):
        with suppress(StateTypeError):  # the long way may mend it, or else says more
            return Upgraded(upgrade.admitted(loaded, admit))
    old = opened_values(loaded)
    new = migrated(old, pending)
    state = upgrade.admitted(upgrade.restored(loaded, old, new), admit)
    return Upgraded(state, [key for key in old if new.get(key, _ABSENT) is not old[key]])


def migrated(values: Values, pending: Migrations) -> Values:
    """What the migrations make of ``values``. A part that they leave alone is the same object."""
    if not (functions := pending.functions()):
        return values
    editor, data = Editor(), values
    for version, function in functions:
        given = naming(None, MALFORMED, editor.editable, data)
        name = f"migration {version} ({name_of(function)})"
        try:
            outcome = function(given)
        except NotConcerned:
            continue
        except Exception as error:
            add_note(error, f"In {name}; nothing has been stored")
            raise
        if not isinstance(outcome, Mapping):
            problem = f"The {name} returned {type(outcome).__name__}, not the new values"
            raise StateTypeError(problem, remedy="end it with `return old`, or return a new dict")
        data = dict(outcome)
    compare = editor.changes_only
    return {k: naming(k, MALFORMED, compare, v, values.get(k, _ABSENT)) for k, v in data.items()}


def opened_values(state: State[Any]) -> Values:
    """The values, with ordinary data in the place of each whose classes have changed."""
    return {
        key: opened(key, value.data, value.options) if type(value) is Undecoded else value
        for key, value in values_of(state).items()
    }


class _Upgrade:
    def __init__(self, typing: TypingSystem[Any], replaced: Collection[str]) -> None:
        self._model, self._fields = typing.state_type(), typing.field_names()
        self._replaced = replaced

    @property
    def _slots(self) -> Mapping[str, Slot]:
        return slots_of(self._model)

    def restored(self, loaded: State[Any], old: Values, new: Values) -> State[Any]:
        """``new`` as a State. A value counts as stored, unless it or the loader changed that."""
        origin = provenance_of(loaded)
        edited = [k for k, v in values_of(loaded).items() if origin.stored.get(k, _ABSENT) is not v]
        new, names = self._by_field(new)
        before = {names.get(key, key): value for key, value in old.items()}
        plain = Restorer(checks_types=True)
        stored: Values = {}
        written: Values = {}
        for key, value in new.items():
            if key in self._replaced:
                with suppress(TypedBurrError):
                    stored[key] = self._restore(plain, key, value)
            elif before.get(key, _ABSENT) is value:
                is_edited = origin.decoded and key in edited
                (written if is_edited else stored)[key] = self._restore(plain, key, value)
            else:
                from typedburr.migrations.validating import Validating  # which imports pydantic

                restorer = Validating(self._model)
                written[key] = self._restore(restorer, key, value)
                if key in before:  # what the new value shares with it is not validated again
                    with suppress(TypedBurrError):
                        stored[key] = self._restore(restorer, key, before[key])
        deleted = deleted_keys_of(loaded)
        deleted |= placed(self._slots, dict.fromkeys(deleted)).fields.keys()
        return loaded_state(stored, position_of(loaded), deleted).merge(written).subset(*new)

    def admitted(self, loaded: State[Any], admit: Callable[[State[Any]], State[Any]]) -> State[Any]:
        """Validation converts a value that does not fit. Nothing in it may get lost that way."""
        values = {k: v for k, v in values_of(loaded).items() if k not in self._replaced}
        try:
            admitted = admit(loaded)
        except StateTypeError as error:
            failure = error
        else:
            after = values_of(admitted)
            converted = {k: v for k, v in values.items() if after.get(k, v) is not v}
            self._sort(converted)
            for key, value in converted.items():
                refuse_merged_keys(value, after[key], Place(key))
            return admitted
        if failure.key in values:
            self._sort({failure.key: values[failure.key]})
            failure.remedy = "let the model take the stored value, or change it with a Migration"
        raise failure

    def _sort(self, values: Values) -> None:
        if values and is_model_type(self._model):
            for key in misfits_of(self._model, values) & values.keys():
                self._restore(DictSorter(), key, values[key])

    def _by_field(self, values: Values) -> tuple[Values, dict[str, str]]:
        """``values`` under the names of their fields, and the field of each that had an alias."""
        fields, left_over, names = placed(self._slots, values)
        for key in left_over if self._fields is not None else ():
            if key not in (self._fields or ()):
                raise Place(key).homeless(self._model, self._slots.keys() - fields.keys())
        found = fields | left_over
        order = [names.get(key, key) for key in values]
        return {key: found[key] for key in [*order, *found] if key in found}, names

    def _restore(self, restorer: Restorer, key: str, value: Any) -> Any:
        expected = self._slots[key].expected if key in self._slots else ANYTHING
        return naming(key, MALFORMED, restorer.restore, value, expected, Place(key))
