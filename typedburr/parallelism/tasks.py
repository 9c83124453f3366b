"""``SubGraphTask``: one child, as a parallel action describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from typedburr.application import ApplicationContext
from typedburr.application.children import ChildrenWaiting
from typedburr.drivers import Routine, awaited_result_of, result_of
from typedburr.parallelism.adapters import CASCADE
from typedburr.parallelism.child import Child
from typedburr.parallelism.graphs import RunnableGraph
from typedburr.parallelism.spawning import Spawner
from typedburr.parallelism.states import InitialStates
from typedburr.state import State


@dataclass
class SubGraphTask:
    """A graph to run from ``state``, given those of ``inputs`` that its actions take.

    By default the id is made for it. Each adapter is the parent's, another, or ``None``.
    """

    graph: RunnableGraph
    inputs: Mapping[str, Any]
    state: State[Any]
    application_id: str | None = None
    tracker: Any = CASCADE
    state_persister: Any = CASCADE
    state_initializer: Any = CASCADE

    _child_: Child | None = field(default=None, init=False, repr=False, compare=False)
    """Set in the copy on which a parallel action calls a subclass's ``run``."""

    def run(self, parent_context: ApplicationContext) -> State[Any]:
        """Run the child in this thread, or go on with it, and give its final state."""
        return result_of(self._run(parent_context, can_wait=False))

    async def arun(self, parent_context: ApplicationContext) -> State[Any]:
        """``run``, for sync and async actions."""
        return await awaited_result_of(self._run(parent_context, can_wait=True))

    def _run(self, context: ApplicationContext, *, can_wait: bool) -> Routine[State[Any]]:
        if self._child_ is not None:
            return (yield from self._child_.run(can_wait=can_wait))
        spawner = Spawner.of_context(context, {})
        child = child_for(self, spawner, InitialStates(self.state))
        return (yield from only_child(child, spawner, can_wait))


def child_for(task: SubGraphTask, spawner: Spawner, states: InitialStates) -> Child:
    runnable = RunnableGraph.create(task.graph)
    adapters = task.tracker, task.state_persister, task.state_initializer
    state = states.of(task.state, runnable.checked)
    return spawner.spawn(runnable, state, task.inputs, task.application_id, adapters)


def only_child(child: Child, spawner: Spawner, can_wait: bool) -> Routine[State[Any]]:
    """Run a child that has no siblings, in the caller's thread or task."""
    try:
        return (yield from child.run(can_wait=can_wait))
    except ChildrenWaiting as waiting:
        spawner.roster.add_requests(waiting)
    finally:
        spawner.roster.remember(child)
    raise spawner.suspension()
