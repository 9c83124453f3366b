"""The model that ``state.data`` is."""

from typing import Any

from typedburr.errors import StateMutationError
from typedburr.models.scoped import Scope, field_values, private_values
from typedburr.state.access import values_of, whole_values_of
from typedburr.state.core import State
from typedburr.state.view import View
from typedburr.values.drafts import Sources
from typedburr.values.frozen import frozen_dict
from typedburr.values.guards import frozen_fields
from typedburr.values.pydantic_models import allows_extra, assemble_model, declared_fields
from typedburr.values.refusals import spelling


def read_only_model(model: type[Any], state: State[Any]) -> Any:
    """``state.data``."""
    values, private = values_of(state), private_values(model, whole_values_of(state))
    if type(state) is not View:
        frozen = frozen_fields(model, field_values(model, declared_fields(model), values))
        extra = frozen_dict({}) if allows_extra(model) else None
        return assemble_model(model, frozen, frozen, private, extra)
    contract = state.contract

    def hidden(name: str) -> Exception | None:
        return None if state.can_see(name) else contract.undeclared_read(name)

    start = field_values(model, [*contract.reads, *values], values)
    return Scope(start, (), Sources(), hidden, _read_only).instance(model, private)


def _read_only(name: str) -> Exception:
    return StateMutationError("state.data is read-only", key=name, remedy=spelling(name, None))
