"""Makes tasks ready to run: each gets its id, its adapters, its inputs and a valid state."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from typedburr.application import ApplicationContext
from typedburr.errors import InputError
from typedburr.parallelism import adapters
from typedburr.parallelism.adapters import CASCADE
from typedburr.parallelism.fingerprints import digest, fingerprint, taken_from
from typedburr.parallelism.graphs import RunnableGraph
from typedburr.parallelism.states import InitialStates
from typedburr.state import State
from typedburr.wording import quoted

if TYPE_CHECKING:
    from typedburr.parallelism.tasks import SubGraphTask


class Settled(NamedTuple):
    """What has been found out about a task."""

    needs_a_loop: bool = False
    """Whether it may have something awaited, though its own actions are sync."""
    is_recorded: bool = False
    has_async_adapters: bool = False
    work: str | None = None
    """A digest of the parent's step and of all that the child is given, if that can be told."""
    in_the_id: bool = True
    """Whether the id says all that is known of the work. One that the user chose says nothing."""
    is_first_try: bool = False
    """Whether its parent's step has surely not been run before."""


_PLAIN = Settled()


class Spawner:
    def __init__(
        self,
        state: State[Any],
        parent: ApplicationContext,
        inputs: Mapping[str, Any],
        *,
        has_a_loop: bool = False,
        is_retried: bool = False,
    ) -> None:
        self._parent = parent
        self._states = InitialStates(state)
        self._has_a_loop = has_a_loop
        self._given: dict[int, Mapping[str, Any]] = {id(v): {k: v} for k, v in inputs.items()}
        """What ``tasks`` got, and may hand to a child by way of its actions."""
        self._given |= {id(inputs): inputs, id(state): state._values}
        completed = parent.last_completed_id
        # Not the step's own number, which is a new one when a failed step is run again.
        self._invocation = digest(
            parent.partition_key, parent.app_id, parent.action_name, completed
        )
        follows_a_failure = parent.sequence_id != (0 if completed is None else completed + 1)
        self._may_be_a_rerun = (
            is_retried or follows_a_failure or parent.state_initializer is not None
        )
        self._chosen_ids: set[str] = set()

    def settle(self, given: "SubGraphTask", place: object) -> "SubGraphTask":
        """A copy of the task. ``place`` tells it from its siblings."""
        task = object.__new__(type(given))
        task.__dict__ = given.__dict__.copy()
        graph = task.graph = RunnableGraph.create(task.graph)
        task.state = self._states.of(task.state)
        task.inputs = {name: value for name, value in task.inputs.items() if graph._takes(name)}
        if recorders := self._give_adapters(task):
            settled = self._recorded(task, recorders, given.state_initializer)
        else:
            settled = Settled(needs_a_loop=True) if self._has_a_loop and graph._nests else _PLAIN
        task._settled = settled
        if task.application_id is None:
            suffix = f"-{settled.work}" if settled.work and settled.in_the_id else ""
            task.application_id = f"{self._invocation}-{place}{suffix}"
        elif not (isinstance(task.application_id, str) and task.application_id):
            remedy = "pass a string that is not empty, or leave it out"
            raise InputError("application_id is not an id", key="application_id", remedy=remedy)
        elif recorders:
            self._reserve(task.application_id)
        return task

    def _recorded(self, task: "SubGraphTask", recorders: list[Any], initializer: Any) -> Settled:
        graph = task.graph
        known = self._invocation, graph._digest, taken_from(self._given, graph.graph)
        found = fingerprint(known, task.state._values, task.inputs)
        has_async_adapters = any(map(adapters.is_async_adapter, recorders))
        return Settled(
            needs_a_loop=self._has_a_loop and (has_async_adapters or graph._nests),
            is_recorded=True,
            has_async_adapters=has_async_adapters,
            work=found.digest if found else None,
            in_the_id=task.application_id is None and (found is None or found.lasts),
            is_first_try=initializer == CASCADE and not self._may_be_a_rerun,
        )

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
