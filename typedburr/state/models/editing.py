"""The model that a model-style action edits, and the changes that its edits amount to."""

from collections.abc import Sequence
from typing import Any, Protocol

from typedburr.state.contract import Contract
from typedburr.state.copying import SETTLED, same
from typedburr.state.core import State
from typedburr.state.deltas import SetFields, Values
from typedburr.state.drafts import Settler
from typedburr.state.models.scoped import Scope, field_values, private_values
from typedburr.state.models.validation import revise_nested, validator_for
from typedburr.state.view import View


class Declaration(Protocol):
    reads: Sequence[str]
    writes: Sequence[str]


class Editing:
    """One run of a model-style action."""

    __slots__ = ("_before", "_contract", "_scope", "_state", "model")

    def __init__(self, model: type[Any], state: State[Any], name: str, keys: Declaration) -> None:
        self._state = state
        if type(state) is View:
            self._contract, self._before = state._contract, state._committed
        else:
            self._contract, self._before = Contract(name, keys.reads, keys.writes), state._values
        contract = self._contract
        start = field_values(model, contract.reads + contract.writes, self._before)
        self._scope = Scope(
            start, contract.write_set, {}, contract.beyond, contract.undeclared_write
        )
        self.model = self._scope.instance(model, private_values(model, self._before))

    def apply(self, returned: Any) -> State[Any]:
        """The state, changed as the model that the action returned says."""
        state, fields = self._state, returned.__dict__
        if isinstance(fields, Scope) and fields.start is self._scope.start:
            written = self._edited(fields)
            deleted = [name for name in fields.assigned if name not in fields]
            state = state.wipe(delete=deleted) if deleted else state
        else:
            written = self._set_explicitly(returned)
        if not written:
            return state
        if state.typing_system.field_names() is None:
            written = self._validated(written)
        return state._change(SetFields, written)

    def _edited(self, scope: Scope) -> Values:
        start, writes = scope.start, self._contract.write_set
        fields = self.model.__pydantic_fields__
        edits = {k: v for k, v in scope.edits().items() if k in fields or k in scope.assigned}
        written = {
            name: value
            for name, value in self._settle(edits).items()
            if name not in start or scope.was_written(name) or not same(start[name], value)
        }
        for name in writes:  # a field that was showing its default has to exist after the step
            if name not in self._before and name in scope and name not in written:
                written[name] = start[name]
        return written

    def _set_explicitly(self, fresh: Any) -> Values:
        """A field that is merely carried over to a fresh model is no breach of the contract."""
        before, writes = self._before, self._contract.write_set
        values = {**vars(fresh), **(fresh.__pydantic_extra__ or {})}
        given = {name: values[name] for name in values if name in fresh.__pydantic_fields_set__}
        return {
            name: value
            for name, value in self._settle(given).items()
            if name in writes or name not in before or not same(before[name], value)
        }

    def _settle(self, drafts: Values) -> Values:
        settler = Settler(self._scope.sources, revise_nested)
        for name, value in drafts.items():
            if type(value) not in SETTLED:
                drafts[name] = settler.convert_field(value, name)
        return drafts

    def _validated(self, written: Values) -> Values:
        """In an application without a model, the action's own checks the fields that it wrote."""
        if not self._contract.write_set.issuperset(written):
            return written  # the commit refuses it, with the better message
        validator = validator_for(self.model.__class__)
        before = {k: v for k, v in self._before.items() if k in self.model.__pydantic_fields__}
        values, _ = validator.validate(before, before | written, ((SetFields, written),))
        return {name: values[name] for name in written}
