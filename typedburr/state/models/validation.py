"""Validation of what a step wrote, and of nothing else."""

from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, SchemaValidator

from typedburr.analysis.wording import near_match, not_a_field, quoted
from typedburr.errors import StateTypeError
from typedburr.state.copying import SETTLED, added_items, same
from typedburr.state.deltas import (
    AppendFields,
    Change,
    Changes,
    DeleteField,
    ExtendFields,
    SetFields,
    Values,
)
from typedburr.state.drafts import Drafts, Settler, Sources
from typedburr.state.frozen import FrozenList, frozen_dict, frozen_list
from typedburr.state.models.schema import ModelSchema
from typedburr.state.models.scoped import Scope, default_values, private_values

_MOST_ERRORS_SHOWN = 5


@dataclass(slots=True)
class _Write:
    """One validation under way."""

    before: Values
    values: Values
    initial: bool
    written: dict[str, bool] = field(default_factory=dict)
    """For each key that was written, whether items were only added to it."""
    sources: Sources = field(default_factory=dict)
    """The drafts that model validators were given."""
    added: Values = field(default_factory=dict)
    """The validated new items of the lists that only grew."""

    @property
    def from_scratch(self) -> bool:
        """Whether this is an initial state that no instance of the model has vouched for."""
        return self.initial and not self.before


# Model validators get their arguments from pydantic, so the write in hand travels beside them.
_current: ContextVar[_Write] = ContextVar("typedburr_write")


class ModelValidator:
    def __init__(self, model: type[BaseModel]) -> None:
        model.model_rebuild()
        self.model = model
        self.schema = schema = ModelSchema(model)
        self._order = {name: index for index, name in enumerate(schema.fields)}
        self._required = {n for n, f in model.__pydantic_fields__.items() if f.is_required()}
        self._whole_fields = schema.validator(schema.fields)
        lists = {name: schema.list_schema(each) for name, each in schema.fields.items()}
        self._longest = {name: each.get("max_length") for name, each in lists.items() if each}
        self._new_items = schema.validator(
            {
                name: {"type": "list", "items_schema": each.get("items_schema", {"type": "any"})}
                for name, each in lists.items()
                if each
            }
        )
        self._model_validators = schema.model_validators(self._build)

    def validate(
        self, before: Values, after: Values, changes: Changes, *, initial: bool = False
    ) -> tuple[Values, Changes]:
        """The validated values, and the changes that lead to them from ``before``."""
        write = _Write(before, after, initial)
        deleted: Values = {}
        for kind, operands in changes:
            grows = kind is AppendFields or kind is ExtendFields
            for key in operands:
                if key not in after:
                    deleted[key] = None
                elif key not in self._order:
                    raise self._unknown(key)
                else:
                    write.written[key] = grows and write.written.get(key, True)
        try:
            self._check(write, has_changes=bool(changes))
        except ValidationError as error:
            failure = self._explain(error.errors(include_input=False, include_url=False), write)
        else:
            return after, _as_changes(write, deleted)
        raise failure  # outside the handler: pydantic's error, which quotes values, is not linked

    def _check(self, write: _Write, *, has_changes: bool) -> None:
        whole = self._is_whole(write) and self._required <= write.values.keys()
        if not (whole and (has_changes or write.from_scratch)):
            self._check_fields(write)
            return
        token = _current.set(write)
        try:
            data = Drafts(write.sources, lazy=True).convert(frozen_dict(write.values))
            if self._model_validators is None:
                instance = self._build(data)
            else:
                instance = self._model_validators.validate_python(data)
        finally:
            _current.reset(token)
        fields = getattr(instance, "__dict__", {})
        self._absorb(write, fields.edits() if isinstance(fields, Scope) else fields)

    def _is_whole(self, write: _Write) -> bool:
        """Whether the model has code that looks at all its fields together."""
        post_init = write.from_scratch and self.model.__pydantic_post_init__ is not None
        return self._model_validators is not None or post_init

    def _build(self, data: Any) -> BaseModel:
        """What the model validators are wrapped around: check the fields, and make the model."""
        write = _current.get()
        self._absorb(write, dict(dict.items(data)) if isinstance(data, dict) else vars(data))
        self._check_fields(write)
        private = None if write.from_scratch else private_values(self.model, write.values)
        instance: BaseModel = Scope.of_whole(self.model, write.values, write.sources, private)
        if write.from_scratch:
            instance.model_post_init(None)
        return instance

    def _absorb(self, write: _Write, fields: Values) -> None:
        """Take in the fields that a model validator derived."""
        settler = Settler(write.sources)
        for key, value in fields.items():
            if key in self._order:
                settled = value if type(value) in SETTLED else settler.convert(value)
                if key not in write.values or not same(write.values[key], settled):
                    write.values[key] = settled
                    write.written[key] = False
                    write.added.pop(key, None)

    def _check_fields(self, write: _Write) -> None:
        keys: Iterable[str] = write.written
        if write.initial:
            keys = self._order
        elif self.schema.informed:
            keys = sorted(keys, key=self._order.__getitem__)
        for key in keys:
            if key in write.written:
                self._check_field(write, key)
            elif key not in write.values:
                self._fill_in(write, key)

    def _fill_in(self, write: _Write, key: str) -> None:
        write.values.update(default_values(self.model, [key], write.values))
        if key in write.values:
            write.written[key] = False
            wanted = self.model.__pydantic_fields__[key].validate_default
            if wanted or (wanted is None and self.model.model_config.get("validate_default")):
                self._check_field(write, key)

    def _check_field(self, write: _Write, key: str) -> None:
        values, old = write.values, write.before.get(key)
        if type(old) is FrozenList and key in self._longest and not write.initial:
            items = values[key][len(old) :] if write.written[key] else added_items(old, values[key])
            longest = self._longest[key]
            if items is not None and (longest is None or len(values[key]) <= longest):
                write.added[key] = items
                valid = write.added[key] = self._run(self._new_items, key, items, values)
                if not same(items, valid):
                    values[key] = frozen_list(old + valid)
                return
        values[key] = self._run(self._whole_fields, key, values[key], values)

    def _run(self, validator: SchemaValidator, key: str, value: Any, values: Values) -> Any:
        sources: Sources = {}
        if self.schema.calls_functions:
            drafts = Drafts(sources, lazy=False)
            value = drafts.convert(frozen_list(value) if type(value) is list else value)
        others = values.copy() if self.schema.informed else {}
        outcome: Any = validator.validate_assignment(others, key, value)
        valid = outcome[0][key]
        return valid if type(valid) in SETTLED else Settler(sources).convert(valid)

    def _unknown(self, key: str) -> StateTypeError:
        return StateTypeError(
            f"The key {not_a_field(key, self.model.__name__)}",
            key=key,
            suggestion=near_match(key, self._order),
            remedy="add the field to the model; keys are field names, not aliases",
        )

    def _explain(self, errors: list[ErrorDetails], write: _Write) -> StateTypeError:
        reasons = [self._reason(error, write) for error in errors[:_MOST_ERRORS_SHOWN]]
        if len(errors) > _MOST_ERRORS_SHOWN:
            reasons.append(f"and {len(errors) - _MOST_ERRORS_SHOWN} more")
        key = next((str(e["loc"][0]) for e in errors if e["loc"]), None)
        subject = "The state" if key is None else f"The value of {quoted(key)}"
        return StateTypeError(
            f"{subject} does not fit {self.model.__name__} ({'; '.join(dict.fromkeys(reasons))})",
            key=key,
            remedy="write a value that the model accepts, or change the model",
        )

    def _reason(self, error: ErrorDetails, write: _Write) -> str:
        path = list(error["loc"])
        if len(path) > 1 and path[0] in write.added and isinstance(path[1], int):
            path[1] += len(write.before[str(path[0])])
        # Other strings in a path are the keys of a user's dict, or the members of a union.
        shown = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part}"
            for part in path
            if isinstance(part, int) or part in self.schema.names
        )
        text = error["msg"]
        if error["type"] == "union_tag_invalid":  # its message quotes the value
            text = f"The tag should be one of {error['ctx']['expected_tags']}"
        return f"{shown.removeprefix('.')}: {text}" if shown else text


def _as_changes(write: _Write, deleted: Values) -> Changes:
    assigned = {key: write.values[key] for key in write.written if key not in write.added}
    changes: tuple[Change, ...] = (
        (DeleteField, deleted),
        (SetFields, assigned),
        (ExtendFields, write.added),
    )
    return tuple([change for change in changes if change[1]])


@cache
def validator_for(model: type[BaseModel]) -> ModelValidator:
    validator = ModelValidator(model)
    if not validator.schema.made_of_fields:
        raise StateTypeError(
            f"{model.__name__} cannot type a State, as it is not made of named fields",
            remedy="make it a field of a BaseModel",
        )
    return validator


def revise_nested(before: Any, after: Any) -> Any:
    """Validate the fields that were edited in place in a model that a State holds."""
    try:
        validator = validator_for(type(after))
    except StateTypeError:
        return after
    old, fields = vars(before), type(after).__pydantic_fields__
    new = {name: value for name, value in vars(after).items() if name in fields}
    edits = {
        name: value for name, value in new.items() if name not in old or old[name] is not value
    }
    values, _ = validator.validate(old, new, ((SetFields, edits),))
    dict.update(vars(after), values)
    return after
