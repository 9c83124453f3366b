"""``Application``: the public face of the engine."""

from collections.abc import AsyncGenerator, Generator, Iterator
from typing import Any, Generic, overload

from typedburr.actions import Action
from typedburr.application import drivers
from typedburr.application.calls import Calls, Inputs, Names
from typedburr.application.context import ApplicationContext, Identity, ParentPointer
from typedburr.application.engine import Engine, Stopped
from typedburr.errors import StateTypeError
from typedburr.graph import ApplicationGraph
from typedburr.state import State
from typedburr.state.commit import replacement
from typedburr.state.core import ModelT_co, make_state

Step = tuple[Action, dict[str, Any], State[ModelT_co]]
"""An action, its result, and the state after it."""
Halt = tuple[Action, dict[str, Any] | None, State[ModelT_co]]
"""Where a call stopped. An action that has yet to run has no result."""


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

    def step(self, inputs: Inputs = None) -> Step[ModelT_co] | None:
        """Run the next action. Returns it, its result and the state; ``None`` if there is none."""
        call = self._calls.plain_step
        if call is None or inputs is not None:
            call = self._calls.one_step(inputs, can_wait=False)
        try:
            (step,) = self._engine.run(call)
        except Stopped as carrier:
            raise carrier.args[0] from None
        return None if step[0] is None else step

    async def astep(self, inputs: Inputs = None) -> Step[ModelT_co] | None:
        """``step``, for sync and async actions."""
        step = await drivers.advance(self._engine.run(self._calls.one_step(inputs, can_wait=True)))
        return None if step[0] is None else step

    def iterate(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> Generator[Step[ModelT_co], None, Halt[ModelT_co]]:
        """Yield each step until a halt. The generator's return value is that of ``run``."""
        call = self._calls.until_halt(
            halt_before, halt_after, inputs, max_steps, can_wait=False, reports_steps=True
        )
        return self._engine.run(call)

    def aiterate(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> AsyncGenerator[Step[ModelT_co], None]:
        """``iterate``, for sync and async actions."""
        call = self._calls.until_halt(
            halt_before, halt_after, inputs, max_steps, can_wait=True, reports_steps=True
        )
        return drivers.steps(self._engine.run(call))

    @overload
    def run(
        self, *, halt_after: Names = None, inputs: Inputs = None, max_steps: int | None = None
    ) -> Step[ModelT_co]: ...
    @overload
    def run(
        self,
        *,
        halt_before: Names,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> Halt[ModelT_co]: ...
    def run(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> Halt[ModelT_co]:
        """Run until a halt, or until no transition is taken.

        Returns the last action, its result and the state. After ``halt_before`` the action is the
        one that has yet to run, and the result is ``None``. If nothing was left to run, both are.
        """
        call = self._calls.until_halt(
            halt_before, halt_after, inputs, max_steps, can_wait=False, reports_steps=False
        )
        run: Iterator[Halt[ModelT_co]] = self._engine.run(call)
        try:
            (halt,) = run
        except Stopped as carrier:
            raise carrier.args[0] from None
        return halt

    @overload
    async def arun(
        self, *, halt_after: Names = None, inputs: Inputs = None, max_steps: int | None = None
    ) -> Step[ModelT_co]: ...
    @overload
    async def arun(
        self,
        *,
        halt_before: Names,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> Halt[ModelT_co]: ...
    async def arun(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> Halt[ModelT_co]:
        """``run``, for sync and async actions."""
        call = self._calls.until_halt(
            halt_before, halt_after, inputs, max_steps, can_wait=True, reports_steps=False
        )
        halt: Halt[ModelT_co] = await drivers.advance(self._engine.run(call))
        return halt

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
        self.graph._check_position(prior)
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
