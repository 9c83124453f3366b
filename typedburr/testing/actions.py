"""Runs one action on a given state, under its contract."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from typedburr.actions import Action
from typedburr.actions.decorator import named_action
from typedburr.application import Application, ApplicationBuilder
from typedburr.application.calls import Inputs
from typedburr.graph.builder import ActionLike
from typedburr.lifecycle import LifecycleAdapter
from typedburr.lifecycle.dispatch import Subscribers
from typedburr.state import State
from typedburr.state.core import ModelT_co

if TYPE_CHECKING:
    from pydantic import BaseModel

ModelT = TypeVar("ModelT", bound="BaseModel")
Adapters = Iterable[LifecycleAdapter]


@dataclass(frozen=True)
class Outcome(Generic[ModelT_co]):
    """What an action did. ``state.deltas`` has its changes."""

    result: Any
    state: State[ModelT_co]
    items: list[Any]
    """What it streamed."""


@overload
def run_action(
    action: ActionLike, state: ModelT | State[ModelT], inputs: Inputs = None, hooks: Adapters = ()
) -> Outcome[ModelT]: ...
@overload
def run_action(
    action: ActionLike,
    state: Mapping[str, Any] | None = None,
    inputs: Inputs = None,
    hooks: Adapters = (),
) -> Outcome[Any]: ...
def run_action(
    action: ActionLike, state: object = None, inputs: Inputs = None, hooks: Adapters = ()
) -> Outcome[Any]:
    """Take one step of ``action``, as an application would, and raise what it would raise.

    A model as the ``state`` also has the writes validated. An async action gets an event loop.
    For an action that waits, ``inputs`` are the answer.
    """
    hooks = list(hooks)
    application = _builder(action, state, hooks).build()
    if application.graph.entrypoint.is_async() or Subscribers(hooks, None).first_async:
        import asyncio

        return asyncio.run(_astep(application, inputs))
    _, stream = application.stream_result(inputs=_unless_an_answer(application, inputs))
    items = list(stream)
    return Outcome(*stream.get(), items)


@overload
async def arun_action(
    action: ActionLike, state: ModelT | State[ModelT], inputs: Inputs = None, hooks: Adapters = ()
) -> Outcome[ModelT]: ...
@overload
async def arun_action(
    action: ActionLike,
    state: Mapping[str, Any] | None = None,
    inputs: Inputs = None,
    hooks: Adapters = (),
) -> Outcome[Any]: ...
async def arun_action(
    action: ActionLike, state: object = None, inputs: Inputs = None, hooks: Adapters = ()
) -> Outcome[Any]:
    """``run_action``, in a test that has an event loop already."""
    return await _astep(await _builder(action, state, hooks).abuild(), inputs)


async def _astep(application: Application[Any], inputs: Inputs) -> Outcome[Any]:
    _, stream = await application.astream_result(inputs=_unless_an_answer(application, inputs))
    items = [item async for item in stream]
    result, state = await stream.get()
    return Outcome(result, state, items)


def _unless_an_answer(application: Application[Any], inputs: Inputs) -> Inputs:
    """For an action that waits, the inputs are given as the answer to its request."""
    if not application.graph.plans[application.entrypoint].waits:
        return inputs
    application.reset_to_entrypoint()  # which opens the request
    for request in application.requests:
        application.answer(request.id, inputs or {})
    return None


def _builder(action: ActionLike, state: object, hooks: Adapters) -> ApplicationBuilder[Any]:
    is_nameless = isinstance(action, Action) and not action.name
    named = named_action(action, type(action).__name__ if is_nameless else None)
    if isinstance(state, Mapping):  # it may come from anywhere in another graph
        state = state if isinstance(state, State) else State(state)
        state = state.wipe(delete=["__PRIOR_STEP"]) if "__PRIOR_STEP" in state else state
    builder = ApplicationBuilder().with_state(state).with_hooks(*hooks)
    return builder.with_actions(named).with_entrypoint(named.name)
