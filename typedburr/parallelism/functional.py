"""``map_reduce_action``: a parallel action made of functions."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from typedburr.actions import Action
from typedburr.actions.base import AnyState
from typedburr.application import ApplicationContext
from typedburr.parallelism.graphs import SubgraphType
from typedburr.parallelism.maps import Inputs, MapActionsAndStates
from typedburr.parallelism.sources import Several
from typedburr.state import State

if TYPE_CHECKING:
    from typedburr.parallelism.maps import InitialState

States: TypeAlias = "InitialState | Several[InitialState]"
StatesFunction: TypeAlias = Callable[[AnyState, ApplicationContext, Inputs], States]
Reducer = Callable[[AnyState, Any], State[Any] | Awaitable[State[Any]]]


class MapReduce(MapActionsAndStates):
    def __init__(self, action: object, state: object, reducer: Reducer) -> None:
        self._action = _reusable(action)
        self._state = _reusable(state)
        self._reduce = reducer

    def actions(self, state: State[Any], context: ApplicationContext, inputs: Inputs) -> Any:
        return _given(self._action, state, context, inputs)

    def states(self, state: State[Any], context: ApplicationContext, inputs: Inputs) -> Any:
        return _given(self._state, state, context, inputs)

    def reduce(self, state: State[Any], states: Any) -> Any:
        return self._reduce(state, states)

    def _reducer_(self) -> Reducer:
        return self._reduce

    def _methods_(self) -> list[object]:
        return [*filter(_is_source, [self._action, self._state]), self._reduce]

    def _has_one_graph_(self) -> bool:
        return not (_is_source(self._action) or isinstance(self._action, Iterable))


def _reusable(given: object) -> object:
    return list(given) if isinstance(given, Iterator) else given


def _is_source(given: object) -> bool:
    """Whether it is a function that gives actions or states, rather than an action itself."""
    return callable(given) and not (hasattr(given, "action_function") or isinstance(given, Action))


def _given(given: Any, *arguments: object) -> object:
    return given(*arguments) if _is_source(given) else given


def map_reduce_action(
    action: SubgraphType | Collection[SubgraphType],
    state: "StatesFunction | InitialState | Collection[InitialState]",
    reducer: Reducer,
    reads: Collection[str],
    writes: Collection[str],
    inputs: Collection[str] = (),
    *,
    requires: Collection[str] = (),
    max_concurrency: int | None = None,
) -> MapActionsAndStates:
    """``MapActionsAndStates`` without a class.

    ``action`` is an action or ``RunnableGraph``, a list of them, or a function of ``(state,
    context, inputs)`` that returns or yields them. ``state`` is the same for initial states.
    ``inputs`` names those that are required. Any of the functions may be async.
    """
    made = MapReduce(action, state, reducer)
    made.reads, made.writes, made.inputs = reads, writes, inputs
    vars(made).update(requires=requires, max_concurrency=max_concurrency)
    return made
