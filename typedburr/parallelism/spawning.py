"""Makes tasks ready to run: each gets its id, its adapters, its inputs and a valid state."""

from typing import TYPE_CHECKING, Any, NamedTuple

from typedburr.analysis.wording import quoted
from typedburr.application import ApplicationContext
from typedburr.errors import InputError
from typedburr.parallelism import adapters
from typedburr.parallelism.adapters import CASCADE
from typedburr.parallelism.fingerprints import digest, fingerprint
from typedburr.parallelism.graphs import RunnableGraph
from typedburr.parallelism.states import InitialStates
from typedburr.state import State

if TYPE_CHECKING:
    from typedburr.parallelism.tasks import SubGraphTask


class Settled(NamedTuple):
    """What has been found out about a task."""

    work: str | None
    """A digest of the parent's step and of all that the child is given, if that can be told."""
    in_the_id: bool
    """Whether the id is made of ``work``. One that the user chose says nothing."""
    is_async: bool
    is_recorded: bool


class Spawner:
    def __init__(self, state: State[Any], parent: ApplicationContext) -> None:
        self._parent = parent
        self._states = InitialStates(state)
        # Not the step's own number, which is a new one when a failed step is run again.
        self._invocation = digest(
            parent.partition_key, parent.app_id, parent.action_name, parent.last_completed_id
        )
        self._chosen_ids: set[str] = set()

    def settle(self, given: "SubGraphTask", place: object) -> "SubGraphTask":
        """A copy of the task. ``place`` tells it from its siblings."""
        task = object.__new__(type(given))
        task.__dict__ = given.__dict__.copy()
        graph = task.graph = RunnableGraph.create(task.graph)
        task.state = self._states.of(task.state)
        task.inputs = {name: value for name, value in task.inputs.items() if graph._takes(name)}
        work, is_async = None, graph._is_async
        if recorders := self._give_adapters(task):
            is_async = is_async or any(map(adapters.is_async_adapter, recorders))
            work = fingerprint(graph, task.state._values, task.inputs)
            work = work and digest(self._invocation, work)
        task._settled = Settled(work, task.application_id is None, is_async, bool(recorders))
        if task.application_id is None:
            task.application_id = f"{self._invocation}-{place}" + (f"-{work}" if work else "")
        elif not (isinstance(task.application_id, str) and task.application_id):
            remedy = "pass a string that is not empty, or leave it out"
            raise InputError("application_id is not an id", key="application_id", remedy=remedy)
        elif recorders:
            self._reserve(task.application_id)
        return task

    def _give_adapters(self, task: "SubGraphTask") -> list[Any]:
        """Returns those that it has."""
        parent, is_async = self._parent, task.graph._is_async
        saver = adapters.chosen(task.state_persister, parent.state_persister, is_async)
        if saver is not None and task.state_initializer == CASCADE and adapters.can_load(saver):
            loader = saver  # that is where a failed step has left its children
        else:
            loader = adapters.chosen(task.state_initializer, parent.state_initializer, is_async)
        tracker = adapters.chosen(task.tracker, parent.tracker, is_async)
        task.tracker, task.state_persister, task.state_initializer = tracker, saver, loader
        return [each for each in (tracker, saver, loader) if each is not None]

    def _reserve(self, app_id: str) -> None:
        if app_id in self._chosen_ids or app_id == self._parent.app_id:
            raise InputError(
                f"The application_id {quoted(app_id)} is that of another task, or of the parent",
                key="application_id",
                remedy="give each task its own, or leave it out",
            )
        self._chosen_ids.add(app_id)
