"""``TaskBasedParallelAction``: the base of all parallel actions."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from inspect import isawaitable
from typing import TYPE_CHECKING, Any

from typedburr.actions.base import AnyState, ResultDict
from typedburr.actions.declaration import Declaration
from typedburr.actions.parameters import INJECTED, Parameters
from typedburr.application import ApplicationContext
from typedburr.application.blocking import WorkerThread
from typedburr.application.step import Step
from typedburr.drivers import Routine, Wait, awaited_result_of, result_of
from typedburr.errors import ActionError
from typedburr.parallelism.fan_out import FanOut
from typedburr.parallelism.folding import fold
from typedburr.parallelism.parents import ParentAction
from typedburr.parallelism.relaying import Events, supervised
from typedburr.parallelism.roster import Roster
from typedburr.parallelism.sources import Several, is_async_method
from typedburr.parallelism.spawning import Spawner
from typedburr.parallelism.states import InitialStates
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.state import State
from typedburr.wording import quoted

Outcome = tuple[ResultDict, State[Any]]


class TaskBasedParallelAction(ParentAction):
    """Runs each of ``tasks`` as an application of its own, and folds them with ``reduce``.

    Both are held to ``reads`` and ``writes``, and either may be async.
    """

    max_concurrency: int | None = None
    """How many children run at once: by default as many as the executor has workers, or 32."""

    if not TYPE_CHECKING:  # as for any action, type checkers accept each form of an override
        inputs = ["__context"]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        declared = vars(cls).get("is_async")
        if isinstance(declared, property):  # Burr's users may write one
            type.__setattr__(cls, "is_async", declared.fget)

    @abstractmethod
    def tasks(
        self, state: AnyState, context: ApplicationContext, inputs: dict[str, Any], /
    ) -> Several[SubGraphTask]:
        """Yield the children. They are drawn as workers become free."""

    @abstractmethod
    def reduce(self, state: AnyState, states: Any, /) -> State[Any] | Awaitable[State[Any]]:
        """The new state, given the children's final ones in the order of their tasks.

        ``states`` is a generator; in an async method, an async one.
        """

    def is_async(self) -> bool:
        return any(map(is_async_method, [self.run_and_update, *self._methods_()]))

    def run_and_update(self, state: State[Any], /, **run_kwargs: Any) -> Any:
        """An override that passes its keywords on keeps the children's events and requests."""
        context = run_kwargs.get("__context") or ApplicationContext.get()
        if context is None:
            problem = f"Action {quoted(self.name or type(self).__name__)} has no parent"
            raise ActionError(problem, remedy="run it as a step of an application")
        inputs = {name: value for name, value in run_kwargs.items() if not name.startswith("__")}
        make = run_kwargs.get("__spawner") or partial(Spawner.of_context, context)
        run = self._fold_(state, context, make(inputs), self.is_async())
        return awaited_result_of(run) if self.is_async() else result_of(run)

    def _methods_(self) -> list[object]:
        """The user's code that a run calls."""
        return [self.tasks, self.reduce]

    def _reducer_(self) -> Callable[[State[Any], Any], Any]:
        return self.reduce

    def _parameters_(self) -> Parameters:
        """It takes any input, since which its children will take is not known yet."""
        declared = super()._parameters_()
        with_context = declared.declared([*declared.required, "__context"], declared.optional)
        return replace(with_context, takes_any=True)

    def _declaration_(self) -> Declaration:
        limit = self.max_concurrency
        if limit is not None and not (type(limit) is int and limit > 0):
            problem = f"The max_concurrency of action {quoted(self.name)} is not a count"
            raise ActionError(problem, action=self.name, remedy="set it to 1 or more, or None")
        return super()._declaration_()

    def _tasks_(self, state: State[Any], context: ApplicationContext, roster: Roster) -> object:
        tasks = self.tasks(state, context, roster.inputs_for_tasks())
        if isinstance(tasks, list):
            roster.expect(each.graph for each in tasks if isinstance(each, SubGraphTask))
        return tasks

    def _run_children_(self, state: State[Any], step: Step) -> Routine[Outcome]:
        return supervised(step, partial(self._attempt_, state, step))

    def _attempt_(self, state: State[Any], step: Step, events: Events | None) -> Routine[Outcome]:
        required = step.plan.parameters.required if step.standing.waits.note else ()
        passed_before = set(required).difference(step.inputs)
        given = step.arguments({**dict.fromkeys(passed_before), **step.inputs})
        arguments = {name: value for name, value in given.items() if name not in passed_before}
        can_wait = step.call.can_wait
        make = partial(Spawner.of_step, step, events=events)
        if type(self).run_and_update is TaskBasedParallelAction.run_and_update:
            inputs = {name: value for name, value in arguments.items() if name not in INJECTED}
            return (yield from self._fold_(state, arguments["__context"], make(inputs), can_wait))
        call = partial(self.run_and_update, state, **arguments | {"__spawner": make})
        if can_wait and not self.is_async():
            outcome = yield Wait(WorkerThread(see_out=True).only_call(call))
        elif isawaitable(outcome := call()) and can_wait:
            outcome = yield Wait(outcome)
        return self._finish_(state, outcome)

    def _fold_(
        self, state: State[Any], context: ApplicationContext, spawner: Spawner, can_wait: bool
    ) -> Routine[Outcome]:
        tasks, states = self._tasks_(state, context, spawner.roster), InitialStates(state)
        fan_out = FanOut(tasks, spawner, states, context, self.max_concurrency, can_wait)
        outcome = yield from fold(self._reducer_(), state, fan_out, can_wait)
        return {}, self._as_state_(outcome, "from reduce()")
