"""The parallel actions that make their tasks from actions and states."""

from abc import abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Mapping
from functools import partial
from inspect import isasyncgenfunction, isgeneratorfunction
from typing import TYPE_CHECKING, Any

from typedburr.actions.base import AnyState
from typedburr.application import ApplicationContext
from typedburr.parallelism.action import TaskBasedParallelAction
from typedburr.parallelism.adapters import CASCADE
from typedburr.parallelism.graphs import RunnableGraph, SubgraphType
from typedburr.parallelism.roster import Roster
from typedburr.parallelism.sources import Several, closing_each, each
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.state import State

if TYPE_CHECKING:
    from pydantic import BaseModel

    InitialState = Mapping[str, Any] | BaseModel

Inputs = dict[str, Any]


class MapActionsAndStates(TaskBasedParallelAction):
    """Runs each of ``actions`` on each of ``states``, action by action."""

    @abstractmethod
    def actions(
        self, state: AnyState, context: ApplicationContext, inputs: Inputs, /
    ) -> Several[SubgraphType]:
        """Yield each action, or ``RunnableGraph``."""

    @abstractmethod
    def states(
        self, state: AnyState, context: ApplicationContext, inputs: Inputs, /
    ) -> Several["InitialState"]:
        """Yield each initial state. It is called once for each action."""

    def state_persister(self, *args: Any, **kwargs: Any) -> Any:
        """Where the children are saved: ``"cascade"`` for the parent's, another, or ``None``."""
        return CASCADE

    def state_initializer(self, *args: Any, **kwargs: Any) -> Any:
        """Where the children are resumed from. With ``None``, each starts again."""
        return CASCADE

    def tracker(self, *args: Any, **kwargs: Any) -> Any:
        """What tracks the children: ``"cascade"`` for the parent's, another, or ``None``."""
        return CASCADE

    def tasks(self, state: AnyState, context: ApplicationContext, inputs: Inputs) -> Any:
        actions = partial(self.actions, state, context, inputs)
        return self._pairs_(actions, partial(self.states, state, context, inputs), inputs)

    def _tasks_(self, state: State[Any], context: ApplicationContext, roster: Roster) -> object:
        if type(self).tasks is not MapActionsAndStates.tasks:
            return super()._tasks_(state, context, roster)
        inputs = roster.inputs_for_tasks()

        def actions() -> object:
            given = self.actions(state, context, inputs)
            if isinstance(given, (list, tuple)):
                roster.expect(given)
            return given

        def states() -> object:
            """Not asked again after a wait if that can be helped: its sources may have changed."""
            blanks = roster.blank_states() if self._has_one_graph_() else None
            return blanks or self.states(state, context, inputs)

        return self._pairs_(actions, states, inputs)

    def _has_one_graph_(self) -> bool:
        return False

    def _pairs_(self, actions: "Source", states: "Source", inputs: Inputs) -> object:
        pair = _pairs_async if self.is_async() else _pairs
        return pair(actions, states, partial(self._task_, inputs))

    def _task_(self, inputs: Inputs, graph: RunnableGraph, state: State[Any]) -> SubGraphTask:
        """Each child is asked for its adapters, which may serve one application at a time."""
        adapters = self.tracker(), self.state_persister(), self.state_initializer()
        return SubGraphTask(graph, inputs, state, None, *adapters)

    def _methods_(self) -> list[object]:
        return [*super()._methods_(), self.actions, self.states]


class MapStates(MapActionsAndStates):
    """Runs one ``action`` on each of ``states``."""

    @abstractmethod
    def action(self, state: AnyState, inputs: Inputs, /) -> SubgraphType | Awaitable[SubgraphType]:
        """The action, or ``RunnableGraph``."""

    def actions(self, state: AnyState, context: ApplicationContext, inputs: Inputs) -> Any:
        return _alone(self.action(state, inputs))

    def _methods_(self) -> list[object]:
        return [*super()._methods_(), self.action]

    def _has_one_graph_(self) -> bool:
        return not (isgeneratorfunction(self.action) or isasyncgenfunction(self.action))


class MapActions(MapActionsAndStates):
    """Runs each of ``actions`` on one ``state``."""

    def state(self, state: AnyState, inputs: Inputs, /) -> "InitialState | Awaitable[InitialState]":
        """The initial state: by default the keys in ``reads``."""
        initial: State[Any] = state
        return initial

    def states(self, state: AnyState, context: ApplicationContext, inputs: Inputs) -> Any:
        return _alone(self.state(state, inputs))

    def _methods_(self) -> list[object]:
        return [*super()._methods_(), self.state]


def _alone(item: object) -> object:
    return item if isinstance(item, (Awaitable, AsyncGenerator, Generator)) else [item]


Source = Callable[[], object]
MakeTask = Callable[[RunnableGraph, State[Any]], SubGraphTask]


def _pairs(actions: Source, states: Source, task: MakeTask) -> Generator[SubGraphTask, None, None]:
    for graph in map(RunnableGraph.create, each(actions())):
        for state in each(states()):
            yield task(graph, state)


async def _pairs_async(
    actions: Source, states: Source, task: MakeTask
) -> AsyncGenerator[SubGraphTask, None]:
    async with closing_each(actions()) as all_actions:
        async for action in all_actions:
            graph = RunnableGraph.create(action)
            async with closing_each(states()) as all_states:
                async for state in all_states:
                    yield task(graph, state)
