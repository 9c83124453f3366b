"""Validation of what a step wrote, and of nothing else."""

from typing import Any

from pydantic import BaseModel, ValidationError

from typedburr.errors import StateTypeError
from typedburr.models.explanation import explain
from typedburr.models.places import NEW
from typedburr.models.schema import EXTRAS, FieldSchemas, ModelSchema, Traits
from typedburr.models.scoped import Scope
from typedburr.models.whole import WholeChecker
from typedburr.models.writes import FieldChecker, Way, Write
from typedburr.state.deltas import (
    AppendFields,
    DeleteField,
    ExtendFields,
    RawDeltas,
    SetFields,
    SetValidated,
    Values,
)
from typedburr.values.classes import per_class
from typedburr.values.comparing import same
from typedburr.values.copying import build_frozen, freeze
from typedburr.values.drafts import Drafts, Sources
from typedburr.values.frozen import FrozenList, frozen_list
from typedburr.values.kinds import ATOMS, DATACLASS, MODEL, kind_of
from typedburr.values.pydantic_models import (
    core_schema_of,
    declared_fields,
    has_post_init,
    is_root_model,
)
from typedburr.values.refreezing import Refreezer
from typedburr.wording import kind_in_words, near_match, not_a_field, quoted


class ModelValidator:
    def __init__(self, model: type[BaseModel], *, requires_all: bool = False) -> None:
        """``requires_all``: treat each field as required, even one that has a default."""
        model.model_rebuild()
        self.model = model
        self.schema = schema = ModelSchema(model)
        declared = declared_fields(model)
        self._required = {n for n, f in declared.items() if requires_all or f.is_required()}
        """Model validators run only once the state has all of these."""
        self._fixed = {name for name, field in declared.items() if field.frozen}
        self._fields = fields = FieldChecker(model, schema)
        self._whole = WholeChecker(model, schema, fields, self._required)
        self._plain = {
            name: fields.places[name]
            for name in fields.order.keys() - self._fixed
            if not schema.model_validators and Traits.CALLS not in schema.traits[name]
        }
        """The fields that no code of the user's has a say in."""
        self.plain_types = {name: place.plain_type for name, place in self._plain.items()}
        """For each of those, the scalar type of which it takes every value as it is, if any."""
        self._dataclasses: dict[type, _DataclassValidator] = {}

    def validate(
        self, before: Values, after: Values, changes: RawDeltas, *, initial: bool = False
    ) -> tuple[Values, RawDeltas]:
        """The validated values, and the changes that lead to them from ``before``."""
        if not initial and (passed := self._passed_as_they_are(before, after, changes)):
            return after, passed
        write = Write(before, after, {}, initial)
        written = write.written
        deleted: Values = {}
        for kind, operands in changes:
            for key in operands:
                if key not in after:
                    deleted[key] = None
                elif kind is AppendFields or kind is ExtendFields:
                    written.setdefault(key, "extended")
                else:
                    written[key] = "validated" if kind is SetValidated else "set"
        self._check_keys(write)
        self._check(write, has_changes=bool(changes))
        added = {
            key: frozen_list(after[key][len(before[key]) :])
            for key, way in written.items()
            if way == "extended"
        }
        replaced = {key: after[key] for key in written if key not in added}
        return after, _as_changes(deleted, replaced, added)

    def _check_keys(self, write: Write) -> None:
        before, after, name = write.before, write.values, self.model.__name__
        for key in after if write.initial else write.written:
            if key not in self._fields.order:
                raise StateTypeError(
                    f"The key {not_a_field(key, name)}",
                    key=key,
                    suggestion=near_match(key, self._fields.order),
                    remedy="add the field to the model; keys are field names, not aliases",
                )
        for key in () if write.initial or not self._fixed else self._fixed & before.keys():
            if key not in after or not same(before[key], after[key]):
                problem = f"The field {quoted(key)} of {name} is frozen"
                raise StateTypeError(problem, key=key, remedy="leave it as it is, or unfreeze it")

    def _passed_as_they_are(self, before: Values, after: Values, changes: RawDeltas) -> RawDeltas:
        """The changes to commit if pydantic returns each value itself, and otherwise none.

        That is the usual step, which sets scalars and adds to lists, and has nothing to keep track
        of. Any other is then validated in full, so nothing that has side effects is tried here.
        """
        replaced, added = {}, {}
        try:
            for kind, operands in changes:
                for key, value in operands.items():
                    place = self._plain.get(key)
                    if place is None or key in added:
                        return ()
                    if kind is SetFields and type(value) in ATOMS:
                        if place.validator.validate_python(value) is not value:
                            return ()
                        replaced[key] = value
                    elif kind is ExtendFields or kind is AppendFields:
                        items = added[key] = value if kind is ExtendFields else frozen_list([value])
                        old, new = before.get(key), after.get(key)
                        if type(old) is not FrozenList or type(new) is not FrozenList:
                            return ()
                        if not (place.takes_list(len(new)) and place.passes_as_they_are(items)):
                            return ()
                    else:
                        return ()
        except ValidationError:
            return ()
        return _as_changes({}, replaced, added)

    def conformed(self, values: Values) -> Values:
        """``values`` with the types of their fields. Those that have them are left as they are."""
        write = Write({}, values.copy(), dict.fromkeys(values, "validated"))
        self._check(write, has_changes=False)
        return write.values

    def derivable(self, before: Values, written: Values) -> set[str]:
        """The fields that the model validators assign when ``written`` is written."""
        ways: dict[str, Way] = dict.fromkeys(written.keys() & self._fields.order, "validated")
        write = Write(before, before | written, ways)
        self._check(write, has_changes=True)
        scope = getattr(write.instance, "__dict__", None)
        assigned = scope.assigned if isinstance(scope, Scope) else set()
        return assigned | (write.written.keys() - written.keys())

    def revised(self, before: Any, after: Any) -> Any:
        """A record in the state, with the fields that were edited in place validated."""
        cls = type(after)
        if kind_of(cls) is MODEL:
            return _validator(cls).revised_instance(before, after)
        checker = _own_validator(cls) if core_schema_of(cls) else self._dataclass_validator(cls)
        return after if checker is None else checker.revised(before, after)

    def _dataclass_validator(self, cls: type) -> "_DataclassValidator | None":
        """A plain dataclass is validated only if the model gives it as a type, as pydantic does."""
        known = self.schema.known_dataclass(cls)
        if known is None:
            return None
        if known not in self._dataclasses:
            schema = FieldSchemas(self.schema.dataclass_schema(known))
            self._dataclasses[known] = _DataclassValidator(known, schema)
        return self._dataclasses[known]

    def revised_instance(self, before: Any, after: Any) -> Any:
        """``revised`` for an instance of this very model."""
        if not self.schema.made_of_fields:
            return after
        write, attributes = _edit_of(before, after, self._fields), MODEL.attributes(after)
        write.private, write.extra = attributes.get("private"), attributes.get("extra")
        self._check(write, has_changes=True, known_extra=MODEL.attributes(before).get("extra"))
        attributes.update(private=write.private, extra=write.extra)
        return freeze(MODEL.build(self.model, write.values, attributes))

    def _check(self, write: Write, *, has_changes: bool, known_extra: Any = NEW) -> None:
        whole = has_changes and bool(self.schema.model_validators)
        if write.from_scratch:
            whole = bool(self.schema.model_validators) or has_post_init(self.model)
        try:
            if write.extra and (extras := self._fields.places.get(EXTRAS)):
                visit = self._fields.visit(EXTRAS, write.values)
                write.extra = extras.validated(known_extra, write.extra, visit)
            if whole and self._required <= write.values.keys():
                self._whole.check(write)
            else:
                self._fields.check(write)
            return
        except ValidationError as error:
            problems = error.errors(include_url=False)
        # Outside the handler, so that pydantic's error, which quotes values, is not linked.
        raise explain(problems, self.model.__name__, self.schema, write.values)


class _DataclassValidator:
    """Checks the edited fields of a dataclass, and then runs its "after" validators."""

    def __init__(self, cls: type, schema: FieldSchemas) -> None:
        self._schema, self._fields = schema, FieldChecker(cls, schema)
        after = [node for node in schema.parts.outer_validators if node["type"] == "function-after"]
        self._after = schema.around(after, lambda instance: instance) if after else None

    def revised(self, before: Any, after: Any) -> Any:
        write = _edit_of(before, after, self._fields)
        try:
            self._fields.check(write)
            valid = build_frozen(type(after), write.values, DATACLASS.attributes(after))
            if self._after is None:
                return valid
            sources = Sources()
            draft = Drafts(sources, lazy=False).convert(valid)
            return Refreezer(sources).convert(self._after.validate_python(draft) or draft)
        except ValidationError as error:
            problems = error.errors(include_url=False)
        raise explain(problems, type(after).__name__, self._schema, write.values)


def _edit_of(before: Any, after: Any, fields: FieldChecker) -> Write:
    """The write that makes one frozen record into another."""
    kind = MODEL if kind_of(type(after)) is MODEL else DATACLASS
    old, new = kind.items(before), kind.items(after)
    for name in old.keys() - new.keys():
        problem = f"The field {quoted(name)} of {kind_in_words(after)} was deleted"
        raise StateTypeError(problem, remedy="assign it a value instead")
    edited = [name for name in fields.order if old.get(name, NEW) is not new.get(name, NEW)]
    return Write(old, new, dict.fromkeys(edited, "set"), nested=True)


def _as_changes(deleted: Values, replaced: Values, added: Values) -> RawDeltas:
    changes: RawDeltas = ((SetFields, replaced),) if replaced else ()
    if deleted:
        changes = ((DeleteField, deleted), *changes)
    if added:
        changes += ((ExtendFields, added),)
    return changes


_validator = per_class(ModelValidator)


@per_class
def _own_validator(cls: type) -> _DataclassValidator:
    return _DataclassValidator(cls, FieldSchemas(core_schema_of(cls)))


@per_class
def validator_for(model: type[BaseModel]) -> ModelValidator:
    """The validator of a model that is to type a State."""
    validator = _validator(model)
    if is_root_model(model) or not validator.schema.made_of_fields:
        raise StateTypeError(
            f"{model.__name__} cannot type a State, as it is not made of named fields",
            remedy="make it a field of a BaseModel",
        )
    return validator
