"""Running a model's own validators, which see all its fields, around the checking of a write."""

from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NoReturn

from pydantic import BaseModel

from typedburr.models.schema import ModelSchema
from typedburr.models.scoped import Scope, private_values
from typedburr.models.writes import FieldChecker, Write
from typedburr.state.deltas import Values
from typedburr.values.comparing import same
from typedburr.values.copying import SETTLED, freeze, thaw
from typedburr.values.drafts import Drafts, Sources
from typedburr.values.pydantic_models import is_root_model
from typedburr.values.refreezing import Refreezer

# pydantic calls _build, and its one way to pass that an argument is the user's info.context.
_current: ContextVar[Write] = ContextVar("typedburr_write")


class _Prepared(BaseException):
    """Carries the data out from where the fields would be checked. No validator catches it."""


def _stop(data: object) -> NoReturn:
    raise _Prepared(data)


class WholeChecker:
    def __init__(
        self, model: type[BaseModel], schema: ModelSchema, fields: FieldChecker, required: set[str]
    ) -> None:
        self._model, self._schema, self._fields, self._required = model, schema, fields, required
        self._validators = schema.around(schema.model_validators, self._build)
        self._preparers = schema.around(schema.model_validators, _stop)

    def check(self, write: Write) -> None:
        """Check the written fields, and take in those that the validators derive."""
        data = self._as_input(write.values, write.sources) if self._schema.sees_input else None
        token = _current.set(write)
        try:
            outcome = self._validators.validate_python(data)
        finally:
            _current.reset(token)
        if isinstance(outcome, self._model):  # pydantic forgives a validator that returns nothing
            write.instance = outcome
        fields = getattr(write.instance, "__dict__", {})
        if isinstance(fields, Scope):
            shown = {k: v for k, v in fields.start.items() if k not in fields.assigned}
            self._absorb(write, fields.edits(), shown)
        else:
            self._absorb(write, fields, {})
        write.sources.release()

    def _as_input(self, values: Values, sources: Sources) -> Any:
        data = Drafts(sources, lazy=True).convert(self._schema.as_input(values))
        return data["root"] if is_root_model(self._model) else data

    def _by_name(self, data: Any, values: Values) -> Values:
        if is_root_model(self._model):
            return {"root": data}
        return self._schema.by_name(data if isinstance(data, dict) else vars(data), values)

    def _build(self, data: Any) -> Any:
        """What the model validators are wrapped around: check the fields, and make the model."""
        write, model = _current.get(), self._model
        if self._schema.sees_input:
            self._take_input(write, self._by_name(data, write.values))
        self._fields.check(write)
        if write.nested:
            write.private, write.extra = thaw(write.private), thaw(write.extra)
        elif not write.from_scratch:
            write.private = private_values(model, write.values)
        scope = Scope.of_whole(model, write.values, write.sources)
        write.instance = scope.instance(model, write.private, write.extra)
        if write.from_scratch:
            write.instance.model_post_init(None)
        return write.instance

    def _take_input(self, write: Write, given: Values) -> None:
        """Take in what "before" and "wrap" validators made of the values.

        The rule: a field that was not written changes only to a value that does not come from its
        own. What they make of its own value was done once, when that was written.
        """
        earlier, written = write.values.copy(), set(write.written)
        self._absorb(write, given, {})
        write.attempts += 1
        seen_before = not write.from_scratch and self._required <= write.before.keys()
        if seen_before and write.attempts == 1:
            for key in (write.written.keys() & earlier.keys()) - written:
                if not self._is_derived(key, write.values[key], earlier):
                    write.values[key] = earlier[key]
                    del write.written[key]
        for key in [key for key in write.written if key not in given]:
            if key not in self._required:  # dropping a key asks for its default
                del write.values[key], write.written[key]
                self._fields.fill_in(write, key)

    def _is_derived(self, key: str, outcome: Any, values: Values) -> bool:
        """Whether the validators give the field its ``outcome`` without seeing its old value."""
        others = {name: value for name, value in values.items() if name != key}
        if key not in (first := self._prepared(others)):
            return False
        # What differs each time, as a timestamp does, does not come from the old value either.
        return same(first[key], outcome) or not same(first[key], self._prepared(others).get(key))

    def _prepared(self, values: Values) -> Values:
        try:
            with suppress(Exception):  # they cannot do without the missing field
                self._preparers.validate_python(self._as_input(values, Sources()))
        except _Prepared as prepared:
            return self._by_name(freeze(prepared.args[0]), values)
        return {}

    def _absorb(self, write: Write, fields: Values, shown: Values) -> None:
        """Take in the fields that a model validator derived, but not those it was only shown."""
        refreezer = Refreezer(write.sources)
        for key, value in fields.items():
            if key in self._fields.order:
                frozen = value if type(value) in SETTLED else refreezer.convert_field(value, key)
                known = write.values if key in write.values else shown
                if key not in known or not same(known[key], frozen):
                    write.values[key], write.written[key] = frozen, "set"
