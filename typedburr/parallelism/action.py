"""``TaskBasedParallelAction``: the base of all parallel actions."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Generator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from typedburr.actions import SingleStepAction
from typedburr.actions.base import AnyState, ResultDict
from typedburr.actions.declaration import Declaration
from typedburr.actions.parameters import INJECTED, Parameters
from typedburr.application import ApplicationContext
from typedburr.errors import ActionError
from typedburr.parallelism.batches import AsyncBatch, SyncBatch
from typedburr.parallelism.folding import fold, fold_async
from typedburr.parallelism.launcher import Launcher
from typedburr.parallelism.sources import Several, is_async_method
from typedburr.parallelism.spawning import Spawner
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.state import State
from typedburr.wording import quoted


class TaskBasedParallelAction(SingleStepAction):
    """Runs each of ``tasks`` as an application of its own, and folds them with ``reduce``.

    Both are held to ``reads`` and ``writes``, and either may be async.
    """

    max_concurrency: int | None = None
    """How many children run at once: by default as many as the executor has workers, or 32."""

    _may_return_state_: ClassVar[bool] = False
    _has_children_: ClassVar[bool] = True
    """Marks a parallel action for ``RunnableGraph``, which cannot import this class."""

    if not TYPE_CHECKING:  # as for any action, type checkers accept each form of an override
        inputs = ["__context"]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if isinstance(
            declared := vars(cls).get("is_async"), property
        ):  # Burr's users may write one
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
        return any(map(is_async_method, self._methods_()))

    def run_and_update(self, state: State[Any], /, **run_kwargs: Any) -> Any:
        run = _Run(self, state, **run_kwargs)
        return run.awaited() if self.is_async() else run.now()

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

    def _entry_(self) -> Callable[..., Any]:
        if type(self).run_and_update is TaskBasedParallelAction.run_and_update:
            return self._prepare_
        return self.run_and_update

    def _prepare_(self, state: State[Any], /, **inputs: Any) -> "_Run":
        return _Run(self, state, **inputs)

    def _finish_(self, state: State[Any], outcome: Any) -> tuple[ResultDict, State[Any]]:
        return super()._finish_(state, outcome.now() if type(outcome) is _Run else outcome)


class _Run:
    """An async call awaits it, which keeps the loop free. A sync call finishes it ``now``."""

    def __init__(self, action: TaskBasedParallelAction, state: State[Any], /, **given: Any) -> None:
        context = given.get("__context") or ApplicationContext.get()
        if context is None:
            problem = f"Action {quoted(action.name or type(action).__name__)} has no parent"
            raise ActionError(problem, remedy="run it as a step of an application")
        self._action = action
        self._state = state
        self._context = context
        self._inputs = {name: value for name, value in given.items() if name not in INJECTED}

    def now(self) -> tuple[ResultDict, State[Any]]:
        return self._finished(fold(*self._parts(SyncBatch)))

    async def awaited(self) -> tuple[ResultDict, State[Any]]:
        return self._finished(await fold_async(*self._parts(AsyncBatch)))

    def __await__(self) -> Generator[Any, None, tuple[ResultDict, State[Any]]]:
        return self.awaited().__await__()

    def _parts(self, kind: Any) -> tuple[Any, State[Any], Any, object]:
        action, state, context, inputs = self._action, self._state, self._context, self._inputs
        launcher = Launcher(context, action.max_concurrency, on_loop=kind is AsyncBatch)
        has_a_loop, is_retried = launcher.home is not None, action._declaration_().retry is not None
        spawner = Spawner(state, context, inputs, has_a_loop=has_a_loop, is_retried=is_retried)
        tasks = action.tasks(state, context, inputs)
        return action._reducer_(), state, kind(spawner, launcher), tasks

    def _finished(self, outcome: Any) -> tuple[ResultDict, State[Any]]:
        return {}, self._action._as_state_(outcome, "from reduce()")
