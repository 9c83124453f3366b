"""The model that ``state.data`` is."""

from typing import Any

from typedburr.errors import StateMutationError
from typedburr.models.scoped import Scope, field_values, private_values
from typedburr.state.core import State
from typedburr.state.view import View
from typedburr.values.copiers import assemble_model, frozen_fields
from typedburr.values.drafts import Sources
from typedburr.values.frozen import frozen_dict, spelling


def read_only_model(model: type[Any], state: State[Any]) -> Any:
    """``state.data``."""
    fields = model.__pydantic_fields__
    if type(state) is not View:
        frozen = frozen_fields(model, field_values(model, fields, state._values))
        extra = frozen_dict({}) if model.model_config.get("extra") == "allow" else None
        return assemble_model(model, frozen, frozen, private_values(model, state._values), extra)

    def hidden(name: str) -> Exception | None:
        return None if state.can_see(name) else state._contract.undeclared_read(name)

    start = field_values(model, [*state._contract.reads, *state._values], state._values)
    scope = Scope(start, (), Sources(), hidden, _read_only)
    return scope.instance(model, private_values(model, state._committed))


def _read_only(name: str) -> Exception:
    return StateMutationError("state.data is read-only", key=name, remedy=spelling(name, None))
