"""The model that a model-style action edits, and the changes that its edits amount to."""

from collections.abc import Sequence
from typing import Any, Protocol

from typedburr.models.scoped import Scope, field_values, private_values
from typedburr.models.validation import validator_for
from typedburr.state.access import values_of, with_changes
from typedburr.state.contract import Contract
from typedburr.state.core import State
from typedburr.state.deltas import (
    DeleteField,
    ExtendFields,
    RawDeltas,
    SetFields,
    SetValidated,
    changes_to,
)
from typedburr.state.view import View
from typedburr.values.comparing import same
from typedburr.values.copying import SETTLED
from typedburr.values.drafts import Sources
from typedburr.values.frozen import frozen_list
from typedburr.values.pydantic_models import declared_fields, extra_of, fields_set_of, is_model_type
from typedburr.values.refreezing import Refreezer


class Declaration(Protocol):
    reads: Sequence[str]
    writes: Sequence[str]


class Editing:
    """One run of a model-style action."""

    __slots__ = ("_before", "_contract", "_on_its_own", "_scope", "_state", "_validator", "model")

    def __init__(
        self, model: type[Any], on_its_own: bool, state: State[Any], name: str, keys: Declaration
    ) -> None:
        """``on_its_own``: no model covers all of its keys, so the action's own has to validate."""
        self._state = state
        self._on_its_own = on_its_own
        self._validator = validator = validator_for(model)
        if type(state) is View:
            contract, before = state.contract, state.current_values()
        else:
            contract, before = Contract(name, keys.reads, keys.writes), values_of(state)
        if on_its_own:
            seen = declared_fields(model).keys() & {*contract.reads, *contract.writes}
            before = before | validator.conformed({k: v for k, v in before.items() if k in seen})
        self._contract, self._before = contract, before
        self._scope = Scope(
            field_values(model, contract.reads + contract.writes, before),
            contract.write_set,
            Sources(),
            contract.beyond,
            contract.undeclared_write,
            validator.revised,
        )
        self.model = self._scope.instance(model, private_values(model, self._before))

    def apply(self, returned: Any) -> State[Any]:
        """The state, changed as the model that the action returned says."""
        return with_changes(self._state, self.changes(returned))

    def changes(self, returned: Any) -> RawDeltas:
        """What the model that the action returned amounts to. This ends the edit."""
        fields = returned.__dict__
        if type(fields) is Scope and fields.start is self._scope.start:
            changes = self._edited(fields)
        else:
            changes = self._set_explicitly(returned)
        self._scope.sources.release()
        return self._validated(changes) if self._on_its_own else changes

    def _edited(self, scope: Scope) -> RawDeltas:
        start, before, writes = scope.start, self._before, self._contract.write_set
        written, added = {}, {}
        refreezer = None
        for name, value in scope.edits().items():
            if name not in scope.assigned and name not in start:
                continue  # the result of a cached_property
            exposed = name in writes and scope.exposed(name)
            if type(value) not in SETTLED:
                refreezer = refreezer or Refreezer(scope.sources, self._validator.revised)
                value = refreezer.convert_field(value, name)
                if not exposed and refreezer.only_grew(before.get(name), value):
                    added[name] = frozen_list(value[len(before[name]) :])
                    continue
            if name in scope.assigned or exposed or value is not start[name]:
                written[name] = value
        for name in writes:  # a field that was showing its default has to exist after the step
            if name not in before and name in scope and name not in written:
                written[name] = start[name]
        changes: RawDeltas = ((SetFields, written),) if written else ()
        if added:
            changes += ((ExtendFields, added),)
        if not scope.assigned <= scope.keys():
            changes += ((DeleteField, dict.fromkeys(sorted(scope.assigned - scope.keys()))),)
        return changes

    def _set_explicitly(self, fresh: Any) -> RawDeltas:
        """A field that is merely carried over to a fresh model is no breach of the contract."""
        before, writes = self._before, self._contract.write_set
        refreezer = Refreezer(self._scope.sources, self._validator.revised)
        written = {}
        for name, value in {**vars(fresh), **(extra_of(fresh) or {})}.items():
            if name in fields_set_of(fresh):
                value = refreezer.convert_field(value, name)
                if name in writes or name not in before or not same(before[name], value):
                    written[name] = value
        model = self.model.__class__
        if not isinstance(fresh, model):
            return ((SetFields, written),) if written else ()
        if not writes.issuperset(written):
            # pydantic marks a field as set also when it was a model validator that assigned it.
            declared = {k: v for k, v in written.items() if k in writes}
            derived = self._validator.derivable(before, declared) - writes
            written = {name: value for name, value in written.items() if name not in derived}
        return ((SetValidated, written),) if written else ()

    def _validated(self, changes: RawDeltas) -> RawDeltas:
        """In an application without a model, the action's own checks the fields that it wrote."""
        model, writes = self.model.__class__, self._contract.write_set
        if not all(writes.issuperset(operands) for _, operands in changes):
            return changes  # the commit refuses them, with the better message
        before = {k: v for k, v in self._before.items() if k in declared_fields(model)}
        after = before.copy()
        for kind, operands in changes:
            kind.apply(after, operands)
        _, checked = self._validator.validate(before, after, changes)
        # In a child, the fields of its parent's model are for that alone to transform.
        outer = self._state.typing_system.state_type()
        inherited = declared_fields(outer) if is_model_type(outer) else {}
        own = writes.difference(inherited)
        return changes_to(checked, own.__contains__) + changes_to(changes, inherited.__contains__)
