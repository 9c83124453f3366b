"""``Application``: the public face of the engine."""

from collections.abc import AsyncGenerator, Generator, Mapping
from typing import Any, Generic, cast, overload

from typedburr.actions import Action
from typedburr.application import drivers
from typedburr.application.calls import Calls, Names
from typedburr.application.context import ApplicationContext, Identity, ParentPointer
from typedburr.application.engine import Engine, Halting, Run
from typedburr.errors import StateTypeError
from typedburr.graph import ApplicationGraph
from typedburr.state import State
from typedburr.state.commit import replacement
from typedburr.state.core import ModelT_co, make_state

Inputs = Mapping[str, Any] | None
Result = dict[str, Any]

_NO_INPUTS: Mapping[str, Any] = {}


class Application(Generic[ModelT_co]):
    """A graph with a state and a position in it. ``ApplicationBuilder`` makes one.

    In the running methods, ``inputs`` are offered to every step of the call. A halt list holds
    action names and ``"@tag:name"``; at least one step runs before it is looked at.
    """

    def __init__(
        self, graph: ApplicationGraph, state: State[ModelT_co], identity: Identity
    ) -> None:
        self._engine = Engine(graph, state, identity)
        self._calls = Calls(graph)

    def step(self, inputs: Inputs = None) -> tuple[Action, Result, State[ModelT_co]] | None:
        """Run the next action. Returns it, its result and the state; ``None`` if there is none."""
        halt = drivers.finish(self._start("step", inputs, self._calls.one_step))
        return None if halt[0] is None else halt

    async def astep(self, inputs: Inputs = None) -> tuple[Action, Result, State[ModelT_co]] | None:
        _, halt = await drivers.advance(self._start(None, inputs, self._calls.one_step))
        return None if halt[0] is None else halt  # type: ignore[no-any-return]

    def iterate(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> Generator[
        tuple[Action, Result, State[ModelT_co]],
        None,
        tuple[Action, Result | None, State[ModelT_co]],
    ]:
        """Yield each step until a halt. The generator's return value is that of ``run``."""
        halting = self._calls.halting(halt_before, halt_after, max_steps)
        return cast(Any, self._start("iterate", inputs, halting, report=True))  # type: ignore[no-any-return]

    def aiterate(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> AsyncGenerator[tuple[Action, Result, State[ModelT_co]], None]:
        halting = self._calls.halting(halt_before, halt_after, max_steps)
        return drivers.steps(self._start(None, inputs, halting, report=True))

    @overload
    def run(
        self, *, halt_after: Names = None, inputs: Inputs = None, max_steps: int | None = None
    ) -> tuple[Action, Result, State[ModelT_co]]: ...
    @overload
    def run(
        self,
        *,
        halt_before: Names,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> tuple[Action, Result | None, State[ModelT_co]]: ...
    def run(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> tuple[Action, Result | None, State[ModelT_co]]:
        """Run until a halt, or until no transition is taken.

        Returns the last action, its result and the state. After ``halt_before`` the action is the
        one that has yet to run, and the result is ``None``. If nothing was left to run, both are.
        """
        halting = self._calls.halting(halt_before, halt_after, max_steps)
        return drivers.finish(self._start("run", inputs, halting))

    @overload
    async def arun(
        self, *, halt_after: Names = None, inputs: Inputs = None, max_steps: int | None = None
    ) -> tuple[Action, Result, State[ModelT_co]]: ...
    @overload
    async def arun(
        self,
        *,
        halt_before: Names,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> tuple[Action, Result | None, State[ModelT_co]]: ...
    async def arun(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> tuple[Action, Result | None, State[ModelT_co]]:
        halting = self._calls.halting(halt_before, halt_after, max_steps)
        _, halt = await drivers.advance(self._start(None, inputs, halting))
        return halt  # type: ignore[no-any-return]

    def _start(
        self, sync_method: str | None, inputs: Inputs, halting: Halting, report: bool = False
    ) -> Run:
        calls = self._calls
        if calls.first_async is not None and sync_method is not None:
            raise calls.refuse_sync(sync_method)
        return self._engine.run(calls.inputs(inputs) if inputs else _NO_INPUTS, halting, report)

    def get_next_action(self) -> Action | None:
        plan = self._engine.upcoming()
        return plan.action if plan else None

    def has_next_action(self) -> bool:
        return self._engine.upcoming() is not None

    def update_state(self, new_state: State[Any]) -> None:
        """Replace the state between steps. What differs is validated like an action's write.

        The application goes on from the action in ``new_state["__PRIOR_STEP"]``, which a State
        derived from ``app.state`` has; without one it starts at the entrypoint.
        """
        if not isinstance(new_state, State):
            problem = f"update_state() takes a State, not a {type(new_state).__name__}"
            raise StateTypeError(problem, remedy="pass app.state.update(...)")
        prior = new_state._position[0]
        if prior is not None:
            self.graph.get_action(prior)
        self._engine.replace_state(
            lambda state: replacement(state, new_state, (prior, state._position[1]))
        )

    def reset_to_entrypoint(self) -> None:
        """Make the entrypoint the next action. The state and the step count stay."""
        self._engine.replace_state(
            lambda state: make_state(
                state._values, state._typing, (None, state._position[1]), state._values, ()
            )
        )

    @property
    def state(self) -> State[ModelT_co]:
        return self._engine.state

    @property
    def sequence_id(self) -> int | None:
        """The number of the last step that was started, from 0; ``None`` before the first."""
        return self._engine.sequence_id

    @property
    def graph(self) -> ApplicationGraph:
        return self._engine.graph

    @property
    def uid(self) -> str:
        return self._engine.identity.app_id

    @property
    def partition_key(self) -> str | None:
        return self._engine.identity.partition_key

    @property
    def context(self) -> ApplicationContext:
        return ApplicationContext(self.uid, self.partition_key, self.sequence_id)

    @property
    def parent_pointer(self) -> ParentPointer | None:
        """The step that this application was forked from, if it was."""
        return self._engine.identity.forked_from

    @property
    def spawning_parent_pointer(self) -> ParentPointer | None:
        """What ``with_spawning_parent`` was given."""
        return self._engine.identity.spawned_by
