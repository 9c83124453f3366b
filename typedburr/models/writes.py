"""One validation under way, and the checking of the fields that it writes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from pydantic_core import ValidationError

from typedburr.models.places import NEW, Place, Visit
from typedburr.models.schema import FieldSchemas
from typedburr.models.scoped import default_values
from typedburr.models.stored import keys_that_fit
from typedburr.state.deltas import Values
from typedburr.values.comparing import same, same_types
from typedburr.values.drafts import Sources
from typedburr.values.frozen import FrozenList
from typedburr.values.pydantic_models import declared_fields

Way = Literal["set", "extended", "validated", "default"]
"""How a key got its value: "validated" is by a model before, and "default" is the field's."""


@dataclass(slots=True)
class Write:
    before: Values
    """The values that have been validated."""
    values: Values
    """The values after the write. Validated ones take the place of those that were written."""
    written: dict[str, Way]
    initial: bool = False
    nested: bool = False
    """Whether the values are the fields of a model inside the state, not of the state itself."""
    private: Values | None = None
    extra: Values | None = None
    """A nested model's private attributes and extra values."""
    attempts: int = 0
    """How often the values were handed in. A "wrap" validator may try again with others."""
    instance: Any = None
    """The model that model validators were given."""
    sources: Sources = field(default_factory=Sources)
    """The drafts that they were given."""

    @property
    def from_scratch(self) -> bool:
        """Whether this is an initial state that no instance of the model has vouched for."""
        return self.initial and not self.before


class FieldChecker:
    """Validates the written fields of one model or dataclass, each by itself."""

    def __init__(self, cls: type[Any], schemas: FieldSchemas) -> None:
        self._cls = cls
        self._informed = schemas.informed
        self.order = {name: index for index, name in enumerate(schemas.parts.fields)}
        self.places = {
            name: Place(schemas, name, node, schemas.config)
            for name, node in schemas.fields.items()
        }

    def check(self, write: Write) -> None:
        keys: Iterable[str] = write.written
        if write.initial:
            keys = self.order
        elif self._informed:
            keys = sorted(keys, key=self.order.__getitem__)
        for key in keys:
            if key not in write.values:
                self.fill_in(write, key)
            elif write.written.get(key, "default") != "default":
                self._check(write, key)

    def fill_in(self, write: Write, key: str) -> None:
        """Give a model's field its default, if it has one."""
        write.values.update(default_values(self._cls, [key], write.values))
        if key in write.values:
            write.written[key] = "default"
            wanted = declared_fields(self._cls)[key].validate_default
            if wanted or (wanted is None and self._cls.model_config.get("validate_default")):
                self._check(write, key)

    def visit(self, key: str, values: Values) -> Visit:
        """``info.data`` has the fields before ``key``, as when the model is constructed."""
        names = islice(self.order, self.order.get(key)) if self._informed else ()
        return Visit({name: values[name] for name in names if name in values})

    def _check(self, write: Write, key: str) -> None:
        place, way, visit = self.places[key], write.written[key], self.visit(key, write.values)
        old, new = write.before.get(key, NEW), write.values[key]
        if way == "validated":
            write.values[key] = self._checked_again(write, key, visit)
            return
        grown = way == "extended" and type(old) is FrozenList and type(new) is FrozenList
        write.values[key] = place.validated(old, new, visit, grown=grown)
        if way == "extended" and not (grown and place.takes_list(len(new))):
            write.written[key] = "set"

    def _checked_again(self, write: Write, key: str, visit: Visit) -> Any:
        """A value that should have been through its validators already is left as it is."""
        place, old, new = self.places[key], write.before.get(key, NEW), write.values[key]
        try:
            valid = place.validated(old, new, visit)
        except ValidationError:  # constraints are on what goes in, not on what comes out
            if key in keys_that_fit(self._cls, visit.data | {key: new}, decoded=False):
                return new
            raise
        if not same_types(new, valid):
            return valid
        # A validator that leaves its own result alone shows that it has not had this value.
        untouched = not same(new, valid) and same(valid, place.validated(old, valid, visit))
        return valid if untouched else new
