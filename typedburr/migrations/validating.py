"""Restores a value that a migration has changed. A field that it changed counts as written."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from typedburr.codec.annotations import placed, slots_of
from typedburr.codec.paths import Place
from typedburr.codec.restoring import Restorer, renamed, sorted_into, with_defaults
from typedburr.codec.shapes import misfits_of
from typedburr.codec.stored import StoredObject
from typedburr.errors import StateTypeError, TypedBurrError
from typedburr.models.validation import validator_for
from typedburr.values.pydantic_models import is_model_type


class _NoModel(BaseModel):
    """Stands for that of an application which has none."""


class Validating(Restorer):
    may_change_class = True

    def __init__(self, model: type[Any]) -> None:
        """``model`` is the State's, which decides whether a plain dataclass is validated."""
        super().__init__(checks_types=True)
        self._validator = validator_for(model if is_model_type(model) else _NoModel)

    def record(self, cls: type[Any], stored: StoredObject, place: Place) -> Any:
        if (original := stored.as_stored) is None:
            return super().record(cls, stored, place)
        given, left_over, names = sorted_into(cls, stored, place)
        old, old_extra, _ = placed(slots_of(cls), original)
        written = _changed(old, given)
        origin = renamed(stored.origin, names)
        if origin.given is not None:
            origin = origin._replace(given=origin.given | written | _changed(old_extra, left_over))
        fields = self.fitted(cls, self.fields(cls, given, place), origin, place, written)
        fields = with_defaults(cls, fields, origin.misfits, place)
        extra = self.fields(cls, left_over, place)

        valid = {name: fields[name] for name in fields.keys() - written}
        valid |= self._still_valid(cls, {name: old[name] for name in written & old.keys()}, place)
        valid_extra = {name: extra[name] for name in extra.keys() - _changed(old_extra, left_over)}
        before = self.assembled(cls, origin, valid, valid_extra, place)
        after = self.assembled(cls, origin, fields, extra, place)
        try:
            return self._validator.revised(before, after)
        except StateTypeError as error:
            fault = f"is not valid after the migrations: {error.args[0]}"
        raise place.error(fault, cls=cls, remedy="let the migration give a value that it accepts")

    def _still_valid(self, cls: type[Any], old: dict[str, Any], place: Place) -> dict[str, Any]:
        """What the new values share with these, such as a list's items, is not validated again."""
        values: dict[str, Any] = {}
        for name, value in old.items():
            with suppress(TypedBurrError):  # it may have been replaced for that very reason
                values |= self.fields(cls, {name: value}, place)
        misfits = misfits_of(cls, values) if is_model_type(cls) else values.keys()
        return {name: value for name, value in values.items() if name not in misfits}


def _changed(old: dict[str, Any], new: dict[str, Any]) -> set[str]:
    return {name for name in new if name not in old or old[name] is not new[name]}
