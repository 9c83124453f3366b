"""Validation of what a step wrote, and of nothing else."""

from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache
from itertools import islice
from sys import maxsize
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import SchemaValidator

from typedburr.errors import StateTypeError
from typedburr.models.explanation import explain
from typedburr.models.schema import EXTRAS, ModelSchema
from typedburr.models.scoped import Scope, default_values, private_values
from typedburr.models.trial import Trial
from typedburr.state.deltas import (
    AppendFields,
    Changes,
    DeleteField,
    ExtendFields,
    SetFields,
    SetValidated,
    Values,
)
from typedburr.values.comparing import same_parts, same_types
from typedburr.values.copiers import assemble_model
from typedburr.values.copying import (
    SETTLED,
    added_items,
    freeze,
    same,
    thaw,
)
from typedburr.values.drafts import Drafts, Sources
from typedburr.values.frozen import ATOMS, FrozenDict, FrozenList, frozen_list
from typedburr.values.refreezing import Refreezer
from typedburr.wording import near_match, not_a_field, quoted

_REBUILT = (FrozenList, list), (FrozenDict, dict)
"""pydantic makes a new container even if each part has passed as it is."""


class _Default:
    """In the place of a kind of delta, for a value that is the field's default."""


class _Write:
    """One validation under way."""

    nested = False
    """Whether the values are the fields of a model inside the state, not of the state itself."""
    private: Values | None = None
    extra: Values | None = None
    """A nested model's private attributes and extra values."""
    new_extra: Values | None = None
    """Those of the extra values that have a type and have yet to be validated."""
    attempts = 0
    """How often the values were handed in. A "wrap" validator may try again with others."""
    instance: Any = None
    """The model that model validators were given."""

    def __init__(self, before: Values, values: Values, initial: bool) -> None:
        self.before = before
        self.values = values
        self.initial = initial
        self.written: dict[str, type] = {}
        """For each key that was written, the kind of delta that its changes amount to."""
        self.added: Values = {}
        """The validated new items of the lists that were only extended."""
        self.sources: Sources = Sources()
        """The drafts that model validators were given."""

    @property
    def from_scratch(self) -> bool:
        """Whether this is an initial state that no instance of the model has vouched for."""
        return self.initial and not self.before

    def derive(self, key: str, value: Any) -> None:
        self.values[key] = value
        self.written[key] = SetFields
        self.added.pop(key, None)


# Model validators get their arguments from pydantic, so the write in hand travels beside them.
_current: ContextVar[_Write] = ContextVar("typedburr_write")


class ModelValidator:
    def __init__(self, model: type[BaseModel], *, requires_all: bool = False) -> None:
        """``requires_all``: treat each field as required, even one that has a default."""
        model.model_rebuild()
        self.model = model
        self.schema = schema = ModelSchema(model)
        self._order = {name: index for index, name in enumerate(schema.fields)}
        declared = model.__pydantic_fields__
        self._required = {n for n, f in declared.items() if requires_all or f.is_required()}
        """Model validators run only once the state has all of these."""
        extras = {EXTRAS: schema.extras} if schema.extras else {}
        self._whole_fields = schema.validator(schema.fields | extras)
        lists = {n: each for n, f in schema.fields.items() if (each := schema.list_schema(f))}
        self._lengths = {
            name: range(each.get("min_length", 0), each.get("max_length", maxsize) + 1)
            for name, each in lists.items()
        }
        self._item_types = {name: schema.item_types(each) for name, each in lists.items()}
        self._new_items = schema.validator(
            {
                name: {"type": "list", "items_schema": each.get("items_schema", {"type": "any"})}
                for name, each in lists.items()
            }
        )
        self._model_validators = schema.model_validators(self._build)
        self._trial = Trial(schema)
        self._fixed = {name for name, field in declared.items() if field.frozen}
        self._plain = self._order.keys() - schema.calling - self._fixed
        """The fields that no code of the user's has a say in."""
        if self._model_validators is not None:
            self._plain.clear()
        self._field_validator = cache(schema.field_validator)

    def validate(
        self, before: Values, after: Values, changes: Changes, *, initial: bool = False
    ) -> tuple[Values, Changes]:
        """The validated values, and the changes that lead to them from ``before``."""
        if not initial and (passed := self._passed_as_they_are(before, after, changes)):
            return after, passed
        return after, self._validate_in_full(_Write(before, after, initial), changes)

    def _validate_in_full(self, write: _Write, changes: Changes) -> Changes:
        before, after, initial, written = write.before, write.values, write.initial, write.written
        deleted: Values = {}
        for kind, operands in changes:
            for key in operands:
                if key not in after:
                    deleted[key] = None
                elif kind is AppendFields or kind is ExtendFields:
                    written.setdefault(key, ExtendFields)
                else:
                    written[key] = kind
        for key in after if initial else written:
            if key not in self._order:
                raise self._unknown(key)
        for key in () if initial or not self._fixed else self._fixed & before.keys():
            if key not in after or not same(before[key], after[key]):
                problem = f"The field {quoted(key)} of {self.model.__name__} is frozen"
                raise StateTypeError(problem, key=key, remedy="leave it as it is, or unfreeze it")
        self._check(write, has_changes=bool(changes))
        added = write.added
        replaced = {key: after[key] for key in written if key not in added}
        return _as_changes(deleted, replaced, added)

    def _passed_as_they_are(self, before: Values, after: Values, changes: Changes) -> Changes:
        """The changes to commit if pydantic returns each value itself, and otherwise none.

        That is the usual step, which sets scalars and adds to lists, and has nothing to keep track
        of. Any other is then validated in full, so nothing that has side effects is tried here.
        """
        replaced, added = {}, {}
        try:
            for kind, operands in changes:
                for key, value in operands.items():
                    if key not in self._plain or key in added:
                        return ()
                    if kind is SetFields and type(value) in ATOMS:
                        if self._field_validator(key).validate_python(value) is not value:
                            return ()
                        replaced[key] = value
                    elif kind is ExtendFields or kind is AppendFields:
                        items = added[key] = value if kind is ExtendFields else frozen_list([value])
                        if not self._items_pass(key, before.get(key), after.get(key), items):
                            return ()
                    else:
                        return ()
        except ValidationError:
            return ()
        return _as_changes({}, replaced, added)

    def _items_pass(self, key: str, old: object, new: object, items: FrozenList) -> bool:
        if not self._new_items_suffice(key, old, new):
            return False
        if not self._item_types[key].issuperset(map(type, items)):
            return False
        outcome: Any = self._new_items.validate_assignment({}, key, items)
        return same_parts(items, outcome[0][key])

    def revise(self, before: Any, after: Any) -> Any:
        """``after``, with the fields in which it differs from ``before`` validated."""
        old, new = vars(before), vars(after)
        for name in self._order:
            if name in old and name not in new:
                problem = f"The field {quoted(name)} of a {self.model.__name__} was deleted"
                raise StateTypeError(problem, remedy="assign it a value instead")
        write = _Write(old, {name: new[name] for name in self._order if name in new}, False)
        for name, value in write.values.items():
            if name not in old or old[name] is not value:
                write.written[name] = SetFields
        write.nested = True
        write.private, write.extra = after.__pydantic_private__, after.__pydantic_extra__
        if self.schema.extras and write.extra:
            known = before.__pydantic_extra__
            write.new_extra = {k: v for k, v in write.extra.items() if known.get(k, known) is not v}
        self._check(write, has_changes=True)
        given = after.__pydantic_fields_set__
        return freeze(assemble_model(self.model, write.values, given, write.private, write.extra))

    def conformed(self, values: Values) -> Values:
        """``values`` with the types of their fields. Those that have them are left as they are."""
        write = _Write({}, values.copy(), False)
        write.written = dict.fromkeys(values, SetValidated)
        self._check(write, has_changes=False)
        return write.values

    def derivable(self, before: Values, written: Values) -> set[str]:
        """The fields that the model validators assign when ``written`` is written."""
        write = _Write(before, before | written, False)
        write.written = dict.fromkeys(written.keys() & self._order.keys(), SetValidated)
        self._check(write, has_changes=True)
        scope = getattr(write.instance, "__dict__", None)
        assigned = scope.assigned if isinstance(scope, Scope) else set()
        return assigned | (write.written.keys() - written.keys())

    def _check(self, write: _Write, *, has_changes: bool) -> None:
        if write.from_scratch:
            whole = bool(self._model_validators or self.model.__pydantic_post_init__)
        else:
            whole = has_changes and self._model_validators is not None
        try:
            if write.extra and write.new_extra:
                valid = self._run(self._whole_fields, EXTRAS, write.new_extra, write.values)
                write.extra = write.extra | valid
            if whole and self._required <= write.values.keys():
                self._check_whole(write)
            else:
                self._check_fields(write)
            return
        except ValidationError as error:
            problems = error.errors(include_url=False)
        # Outside the handler, so that pydantic's error, which quotes values, is not linked.
        raise explain(problems, self.model.__name__, self.schema, write.values, write.added)

    def _check_whole(self, write: _Write) -> None:
        """Check the fields from inside the code that looks at them all together."""
        data = None
        if self.schema.sees_input:
            data = Drafts(write.sources, lazy=True).convert(self.schema.as_input(write.values))
            if self.model.__pydantic_root_model__:
                data = data["root"]
        token = _current.set(write)
        try:
            validators = self._model_validators
            outcome = validators.validate_python(data) if validators else self._build(data)
        finally:
            _current.reset(token)
        if isinstance(outcome, self.model):  # pydantic forgives a validator that returns nothing
            write.instance = outcome
        fields = getattr(write.instance, "__dict__", {})
        if isinstance(fields, Scope):
            shown = {k: v for k, v in fields.start.items() if k not in fields.assigned}
            self._absorb(write, fields.edits(), shown)
        else:
            self._absorb(write, fields, {})
        write.sources.release()

    def _build(self, data: Any) -> Any:
        """What the model validators are wrapped around: check the fields, and make the model."""
        write, model = _current.get(), self.model
        if self.schema.sees_input:
            self._take_input(write, data)
        self._check_fields(write)
        if write.nested:
            write.private, write.extra = thaw(write.private), thaw(write.extra)
        elif not write.from_scratch:
            write.private = private_values(model, write.values)
        scope = Scope.of_whole(model, write.values, write.sources)
        write.instance = scope.instance(model, write.private, write.extra)
        if write.from_scratch:
            write.instance.model_post_init(None)
        return write.instance

    def _take_input(self, write: _Write, data: Any) -> None:
        """Take in what "before" and "wrap" validators made of the values."""
        if self.model.__pydantic_root_model__:
            given = {"root": data}
        else:
            given = self.schema.by_name(
                data if isinstance(data, dict) else vars(data), write.values
            )
        earlier, written = write.values.copy(), set(write.written)
        self._absorb(write, given, {})
        write.attempts += 1
        seen_before = not write.from_scratch and self._required <= write.before.keys()
        if seen_before and write.attempts == 1:
            for key in (write.written.keys() & earlier.keys()) - written:
                if self._trial.transforms(earlier, key, write.values[key]):
                    write.values[key] = earlier[key]
                    del write.written[key]
        for key in [key for key in write.written if key not in given]:
            if key not in self._required:  # dropping a key asks for its default
                del write.values[key], write.written[key]
                self._fill_in(write, key)

    def _absorb(self, write: _Write, fields: Values, shown: Values) -> None:
        """Take in the fields that a model validator derived, but not those it was only shown."""
        refreezer = Refreezer(write.sources)
        for key, value in fields.items():
            if key in self._order:
                settled = value if type(value) in SETTLED else refreezer.convert_field(value, key)
                known = write.values if key in write.values else shown
                if key not in known or not same(known[key], settled):
                    write.derive(key, settled)

    def _check_fields(self, write: _Write) -> None:
        keys: Iterable[str] = write.written
        if write.initial:
            keys = self._order
        elif self.schema.informed:
            keys = sorted(keys, key=self._order.__getitem__)
        for key in keys:
            if key not in write.values:
                self._fill_in(write, key)
            elif key in write.written and write.written[key] is not _Default:
                self._check_field(write, key)

    def _fill_in(self, write: _Write, key: str) -> None:
        write.values.update(default_values(self.model, [key], write.values))
        if key in write.values:
            write.written[key] = _Default
            wanted = self.model.__pydantic_fields__[key].validate_default
            if wanted or (wanted is None and self.model.model_config.get("validate_default")):
                self._check_field(write, key)

    def _check_field(self, write: _Write, key: str) -> None:
        values, kind = write.values, write.written[key]
        old: Any = write.before.get(key)
        new = values[key]
        items = None
        if self._new_items_suffice(key, old, new):
            items = new[len(old) :] if kind is ExtendFields else added_items(old, new)
        if items is None:
            valid = self._run(self._whole_fields, key, new, values)
        else:
            # Kept until they have passed, for the indexes in an error.
            items = write.added[key] = frozen_list(items)
            passed = write.added[key] = self._run(self._new_items, key, items, values)
            valid = new if passed is items else frozen_list(old, passed)
            if kind is not ExtendFields:
                del write.added[key]
        if kind is not SetValidated or not same_types(new, valid):
            values[key] = valid
        elif items is None and not same(new, valid):
            # A validator that leaves its own result alone shows that it has not had this value.
            if same(valid, self._run(self._whole_fields, key, valid, values)):
                values[key] = valid

    def _new_items_suffice(self, key: str, old: object, new: Any) -> bool:
        """Whether the list ``new`` is valid if the items that it has beyond ``old`` are."""
        are_lists = type(old) is FrozenList and type(new) is FrozenList
        return are_lists and len(new) in self._lengths.get(key, ())

    def _run(self, validator: SchemaValidator, key: str, value: Any, values: Values) -> Any:
        sources: Sources = Sources()
        given = value
        if key in self.schema.calling and type(value) not in ATOMS:
            given = Drafts(sources, lazy=False).convert(value)
        earlier = {}
        if self.schema.informed:  # info.data, as when the model is constructed
            names = islice(self._order, self._order.get(key))
            earlier = {name: values[name] for name in names if name in values}
        outcome: Any = validator.validate_assignment(earlier, key, given)
        valid = outcome[0][key]
        if type(valid) in SETTLED:
            return valid
        if (type(value), type(valid)) in _REBUILT and same_parts(value, valid):
            return value
        return Refreezer(sources).convert_field(valid, key)

    def _unknown(self, key: str) -> StateTypeError:
        return StateTypeError(
            f"The key {not_a_field(key, self.model.__name__)}",
            key=key,
            suggestion=near_match(key, self._order),
            remedy="add the field to the model; keys are field names, not aliases",
        )


def _as_changes(deleted: Values, replaced: Values, added: Values) -> Changes:
    changes: Changes = ((SetFields, replaced),) if replaced else ()
    if deleted:
        changes = ((DeleteField, deleted), *changes)
    if added:
        changes += ((ExtendFields, added),)
    return changes


_validators: dict[type, ModelValidator] = {}


def _validator(model: type[BaseModel]) -> ModelValidator:
    return _validators.get(model) or _validators.setdefault(model, ModelValidator(model))


def validator_for(model: type[BaseModel]) -> ModelValidator:
    """The validator of a model that is to type a State."""
    validator = _validator(model)
    if model.__pydantic_root_model__ or not validator.schema.made_of_fields:
        raise StateTypeError(
            f"{model.__name__} cannot type a State, as it is not made of named fields",
            remedy="make it a field of a BaseModel",
        )
    return validator


def revise_nested(before: Any, after: Any) -> Any:
    """Validate the fields that were edited in place in a model that a State holds."""
    validator = _validator(type(after))
    return validator.revise(before, after) if validator.schema.made_of_fields else after
