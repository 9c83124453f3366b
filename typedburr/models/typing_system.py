"""The typing system that validates every write with a pydantic model."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from typing_extensions import TypeVar

from typedburr.errors import StateTypeError
from typedburr.models.stored import keys_that_fit
from typedburr.state.access import valid_state
from typedburr.state.core import NOWHERE, State
from typedburr.state.deltas import RawDeltas, SetFields, Values
from typedburr.state.typing_system import TypingSystem
from typedburr.values.classes import per_class
from typedburr.values.pydantic_models import declared_fields, extra_of, is_model_type

if TYPE_CHECKING:
    from pydantic import BaseModel

    from typedburr.models.validation import ModelValidator

ModelT = TypeVar("ModelT", bound="BaseModel", default=Any)


class PydanticTypingSystem(TypingSystem[ModelT]):
    """Keys are the fields of ``model_type``, and ``state.data`` is an instance of it."""

    def __init__(self, model_type: type[ModelT]) -> None:
        if not (isinstance(model_type, type) and is_model_type(model_type)):
            raise StateTypeError(
                "PydanticTypingSystem takes a pydantic model class",
                remedy="pass the class itself, as in PydanticTypingSystem(Chat)",
            )
        self._model = model_type
        self._validator, self._read_only = _validator_and_reader(model_type)

    def state_type(self) -> type[ModelT]:
        return self._model

    def field_names(self) -> Collection[str]:
        return declared_fields(self._model).keys()

    def construct_data(self, state: State[Any]) -> ModelT:
        data: ModelT = self._read_only(self._model, state)
        return data

    def construct_state(self, data: ModelT) -> State[ModelT]:
        fields = declared_fields(type(data))
        values = {name: value for name, value in vars(data).items() if name in fields}
        values = SetFields.prepare(values | (extra_of(data) or {}))
        state = valid_state(values, self, NOWHERE)
        return state if isinstance(data, self._model) else state.with_typing_system(self)

    def accept_stored(self, stored: Values, *, decoded: bool) -> Collection[str]:
        return keys_that_fit(self._model, stored, decoded=decoded) if stored else ()

    def validate_changes(
        self, before: Values, after: Values, changes: RawDeltas, *, initial: bool = False
    ) -> tuple[Values, RawDeltas]:
        if len(changes) == 1 and changes[0][0] is SetFields and not initial:
            plain_types = self._validator.plain_types  # the commonest step needs no validator
            for key, value in changes[0][1].items():
                if plain_types.get(key) is not type(value):
                    break
            else:
                return after, changes
        return self._validator.validate(before, after, changes, initial=initial)

    def vouched_for_by(self, other: TypingSystem[Any]) -> bool:
        return issubclass(other.state_type(), self._model)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model,)


def as_state(given: Any) -> object:
    """A model instance or a dict as a State, so that later changes to it reach no application.
    Anything else is returned as it is."""
    if is_model_type(type(given)):
        return PydanticTypingSystem(given.__class__).construct_state(given)
    return State(given) if type(given) is dict else given


@per_class
def _validator_and_reader(model: type[Any]) -> tuple["ModelValidator", Callable[..., Any]]:
    """What validates a model's writes and what makes its ``data``, imported on first use."""
    from typedburr.models.data import read_only_model
    from typedburr.models.validation import validator_for

    return validator_for(model), read_only_model
