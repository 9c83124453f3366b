"""The actions that ``@action`` and ``@action.pydantic`` make of functions."""

import inspect
import sys
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple, Self, get_args, get_origin
from weakref import WeakSet

from typedburr.actions.annotations import evaluated, signature_of
from typedburr.actions.base import (
    ResultDict,
    SingleStepAction,
    is_async_function,
)
from typedburr.actions.declaration import Declaration, declare
from typedburr.actions.parameters import Parameters
from typedburr.errors import ActionError
from typedburr.state import State
from typedburr.values.pydantic_models import is_model_type
from typedburr.wording import quoted

waiting_functions: WeakSet[Callable[..., Any]] = WeakSet()
"""All that say ``waits=True``. An answer to a child that is not running is validated by these."""


class FunctionAction(SingleStepAction):
    """A function that takes a State, and returns one."""

    reads: Sequence[str]
    writes: Sequence[str]

    def __init__(self, fn: Callable[..., Any], /, **settings: Any) -> None:
        self.fn = fn
        """The function as it was written."""
        self.label: str = getattr(fn, "__name__", type(fn).__name__)
        self._is_async = _is_async(fn)
        self._declared = declared = declare(self.label, self._is_async, **settings)
        self.reads, self.writes = list(declared.reads), list(declared.writes)
        self.tags, self.requires = list(declared.tags), list(declared.requires)
        self.waits, self.blocking, self.retry = declared.waits, declared.blocking, declared.retry
        self.bound: Mapping[str, Any] = {}
        self._unbound = self._accepted = Parameters.of(fn)
        self._call = fn
        if self.waits and inspect.isfunction(fn):
            waiting_functions.add(fn)

    def with_name(self, name: str) -> Self:
        return self._with_(_name=name)

    def with_timeout(self, seconds: float | None) -> Self:
        settings = self._declared._asdict() | {"timeout": seconds}
        return self._with_(_declared=declare(self.label, self._is_async, **settings))

    def with_params(self, /, **params: Any) -> Self:
        """A copy with ``params`` fixed."""
        bound = {**self.bound, **params}
        call = partial(self.fn, **bound) if bound else self.fn
        accepted = self._unbound.without(bound, self.label)
        return self._with_(bound=bound, _accepted=accepted, _call=call)

    def with_function(self, fn: Callable[..., Any]) -> Self:
        """A copy that calls ``fn``: the same function as a method, or under a decorator."""
        return self._with_(fn=fn, _unbound=Parameters.of(fn), _is_async=_is_async(fn)).with_params()

    def _with_(self, **attributes: object) -> Self:
        changed = object.__new__(type(self))  # copy.copy would be a third of a build
        changed.__dict__ = self.__dict__ | attributes
        return changed

    def __getstate__(self) -> dict[str, Any]:
        # Pickle finds a function by its name, which now belongs to what the decorator returned.
        decorated = published_as(self.fn)
        declared = getattr(decorated, "action_function", None)
        stands_for_it = declared is not None and declared.fn is self.fn and not declared.bound
        return {**vars(self), "fn": decorated if stands_for_it else self.fn, "_call": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _call=partial(state["fn"], **state["bound"]))

    def run_and_update(self, state: State[Any], /, **inputs: Any) -> Any:
        outcome = self._entry_()(state, **inputs)
        if inspect.isawaitable(outcome):
            return self._finish_later(state, outcome)
        return self._finish_call(state, outcome)

    async def _finish_later(self, state: State[Any], pending: Any) -> tuple[ResultDict, State[Any]]:
        return self._finish_call(state, await pending)

    def _finish_call(self, state: State[Any], outcome: Any) -> tuple[ResultDict, State[Any]]:
        """``_finish_``, for a caller other than the loop."""
        return self._finish_(state, outcome)

    def is_async(self) -> bool:
        return self._is_async

    def _definition_(self) -> Callable[..., Any]:
        return self.fn

    _annotated_ = _definition_

    def _declaration_(self) -> Declaration:
        return self._declared

    def _entry_(self) -> Callable[..., Any]:
        return self._call

    def _signature_(self) -> Parameters:
        return self._accepted

    _parameters_ = _signature_


def published_as(function: object) -> Any:
    """What the function's module has under the function's name, if anything."""
    found = sys.modules.get(getattr(function, "__module__", ""))
    for name in getattr(function, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found


def _is_async(fn: Callable[..., Any]) -> bool:
    """Only the outermost function counts: a plain wrapper may run an async one to its end."""
    return is_async_function(fn) or is_async_function(type(fn).__call__)


class ModelAction(FunctionAction):
    """A function that takes the state as a pydantic model, and returns one."""

    _may_return_state_ = False
    declared_model: type[Any] | None = None
    _opening: tuple[object, Any] = None, None
    """The typing system of the last step, and what starts an edit under it."""

    @property
    def model(self) -> type[Any] | None:
        """The model that the function asks for, unless it leaves that to the application."""
        if self.declared_model is None:
            first = next(iter(signature_of(self.fn).parameters.values()))
            hint = evaluated(first.annotation, self.fn)
            hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
            if isinstance(hint, type) and is_model_type(hint):
                self.declared_model = hint
        return self.declared_model

    def _entry_(self) -> Callable[..., Any]:
        return self._call_with_model

    def _call_with_model(self, state: State[Any], /, **inputs: Any) -> Any:
        last_typing, begin = self._opening
        if last_typing is not state.typing_system:
            from typedburr.models.editing import Editing  # it imports pydantic

            model, typing = self._model_for(state), state.typing_system
            takes_any_key = typing.field_names() is None and typing.state_type() is not model
            begin = partial(Editing, model, takes_any_key or not is_model_type(typing.state_type()))
            self._opening = state.typing_system, begin
        editing = begin(state, self._name or self.label, self)
        outcome = self._call(editing.model, **inputs)
        if outcome is not editing.model and isinstance(outcome, Awaitable):
            return _Pending(editing, outcome)
        return editing, outcome

    def _model_for(self, state: State[Any]) -> type[Any]:
        own, applications = self.model, state.typing_system.state_type()
        if is_model_type(applications) and issubclass(applications, own or object):
            return applications
        if own is None:
            raise ActionError(
                f"Action {quoted(self.name)} is in the model style, but has no model",
                action=self.name,
                remedy="annotate its first parameter with a model, or type the application",
            )
        return own

    def _finish_(self, state: Any, outcome: Any) -> tuple[ResultDict, State[Any]]:
        editing, returned = outcome  # a sync call leaves a _Pending as it is
        result, model = self._result_and_model(returned)
        return result, state.for_commit(editing.changes(model))

    def _finish_call(self, state: State[Any], outcome: Any) -> tuple[ResultDict, State[Any]]:
        editing, returned = outcome
        result, model = self._result_and_model(returned)
        return result, editing.apply(model)

    def _result_and_model(self, returned: Any) -> tuple[ResultDict, Any]:
        result: ResultDict = {}
        if isinstance(returned, tuple) and len(returned) == 2:
            result, returned = self._as_result_(returned[0]), returned[1]
        if not is_model_type(type(returned)):
            raise self._wrong_return_(returned, "in the place of a model", "end with return state")
        return result, returned


class _Pending(NamedTuple):
    """An edit by an async function. Awaited, it is the same pair with what that returned."""

    editing: object
    awaitable: Awaitable[Any]

    def __await__(self) -> Generator[Any, None, tuple[object, Any]]:
        return self.editing, (yield from self.awaitable.__await__())
