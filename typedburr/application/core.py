"""``Application``: the public face of the engine."""

from collections.abc import AsyncGenerator, Generator, Iterable, Iterator
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, Literal, overload

from typing_extensions import TypeVar

from typedburr import drivers
from typedburr.actions import Action
from typedburr.actions.decorator import Yields
from typedburr.application.attempt import Stopped
from typedburr.application.calls import Calls, Inputs, Names
from typedburr.application.containers import (
    AsyncStreamingResultContainer,
    StreamingResultContainer,
    each_async_stream,
    each_stream,
)
from typedburr.application.context import ApplicationContext, Identity, context_of
from typedburr.application.engine import Engine
from typedburr.application.feed import Course, Feed
from typedburr.errors import StateTypeError
from typedburr.graph import ApplicationGraph
from typedburr.graph.drawing import Picture
from typedburr.identity import ParentPointer
from typedburr.lifecycle.dispatch import NO_HOOKS, Hooks
from typedburr.state import State
from typedburr.state.commit import replacement
from typedburr.state.core import ModelT_co, make_state

if TYPE_CHECKING:
    from typedburr.application.builder import ApplicationBuilder

Step = tuple[Action, dict[str, Any], State[ModelT_co]]
"""An action, its result, and the state after it."""
Halt = tuple[Action, dict[str, Any] | None, State[ModelT_co]]
"""Where a call stopped. An action that has yet to run has no result."""

ItemT = TypeVar("ItemT", default=Any)
Streams = str | Yields[ItemT] | Iterable[str | Yields[ItemT]] | None
Streamed = tuple[Action, StreamingResultContainer[ModelT_co, ItemT]]
AsyncStreamed = tuple[Action, AsyncStreamingResultContainer[ModelT_co, ItemT]]


class Application(Generic[ModelT_co]):
    """A graph with a state and a position in it. ``ApplicationBuilder`` makes one.

    In the running methods, ``inputs`` are offered to every step of the call. A halt list holds
    action names, ``"@tag:name"`` and decorated functions; at least one step runs before it is
    looked at. A step that fails and is left by an error edge is not reported: the call goes on at
    the edge's target.
    """

    builder: "ApplicationBuilder[Any] | None" = None
    """The builder that made it. A copy or a pickle of the application has none."""

    def __init__(
        self,
        graph: ApplicationGraph,
        state: State[ModelT_co],
        identity: Identity,
        hooks: Hooks = NO_HOOKS,
        sequence_id: int | None = None,
    ) -> None:
        last_started = state._position[1] if sequence_id is None else sequence_id
        self._engine = Engine(graph, state, identity, hooks, last_started)
        self._calls = Calls(graph, hooks)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "builder": None}

    def _announce(self, *, can_wait: bool) -> drivers.Routine:
        """Tell the hooks that the application exists."""
        return self._engine.tell(
            self._engine.hooks.created,
            can_wait,
            sequence_id=self.sequence_id,
            application_graph=self.graph,
            parent_pointer=self.parent_pointer,
            spawning_parent_pointer=self.spawning_parent_pointer,
        )

    def step(self, inputs: Inputs = None) -> Step[ModelT_co] | None:
        """Run the next action. Returns it, its result and the state; ``None`` if there is none."""
        call = self._calls.plain_step
        if call is None or inputs is not None:
            call = self._calls.one_step("step", inputs)
        try:
            (step,) = self._engine.run(call)
        except Stopped as carrier:
            raise carrier.args[0] from None
        return None if step[0] is None else step

    async def astep(self, inputs: Inputs = None) -> Step[ModelT_co] | None:
        """``step``, for sync and async actions."""
        step = await drivers.advance(self._engine.run(self._calls.one_step("astep", inputs)))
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
        call = self._calls.until_halt("iterate", halt_before, halt_after, inputs, max_steps)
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
        call = self._calls.until_halt("aiterate", halt_before, halt_after, inputs, max_steps)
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
        call = self._calls.until_halt("run", halt_before, halt_after, inputs, max_steps)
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
        call = self._calls.until_halt("arun", halt_before, halt_after, inputs, max_steps)
        halt: Halt[ModelT_co] = await drivers.advance(self._engine.run(call))
        return halt

    def stream_result(
        self,
        halt_after: Streams[ItemT] = None,
        halt_before: Names = None,
        inputs: Inputs = None,
        *,
        max_steps: int | None = None,
    ) -> Streamed[ModelT_co, ItemT]:
        """Run up to the last step, and return its action and a container of its items.

        A last action that does not stream has run already, and has no items. Naming an action by
        its function in ``halt_after`` gives the items their type.
        """
        call = self._calls.until_halt("stream_result", halt_before, halt_after, inputs, max_steps)
        course = Course(self._engine, call)
        feed = Feed(course, course.advance())
        return feed.action, StreamingResultContainer(feed)

    async def astream_result(
        self,
        halt_after: Streams[ItemT] = None,
        halt_before: Names = None,
        inputs: Inputs = None,
        *,
        max_steps: int | None = None,
    ) -> AsyncStreamed[ModelT_co, ItemT]:
        """``stream_result``, for sync and async actions."""
        call = self._calls.until_halt("astream_result", halt_before, halt_after, inputs, max_steps)
        course = Course(self._engine, call)
        feed = Feed(course, await course.aadvance())
        return feed.action, AsyncStreamingResultContainer(feed)

    def stream_iterate(
        self,
        halt_after: Names = None,
        halt_before: Names = None,
        inputs: Inputs = None,
        *,
        max_steps: int | None = None,
    ) -> Generator[Streamed[ModelT_co, Any], None, None]:
        """Yield each step's action and container. What is left unread is run to its end."""
        call = self._calls.until_halt("stream_iterate", halt_before, halt_after, inputs, max_steps)
        return each_stream(self._engine, call)

    def astream_iterate(
        self,
        halt_after: Names = None,
        halt_before: Names = None,
        inputs: Inputs = None,
        *,
        max_steps: int | None = None,
    ) -> AsyncGenerator[AsyncStreamed[ModelT_co, Any], None]:
        """``stream_iterate``, for sync and async actions."""
        call = self._calls.until_halt("astream_iterate", halt_before, halt_after, inputs, max_steps)
        return each_async_stream(self._engine, call)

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
        drivers.finish(self._replacing(new_state, can_wait=False))

    async def aupdate_state(self, new_state: State[Any]) -> None:
        """``update_state``, which also waits for an async persister to save it."""
        await drivers.advance(self._replacing(new_state, can_wait=True))

    def _replacing(self, new_state: State[Any], *, can_wait: bool) -> drivers.Routine:
        if not isinstance(new_state, State):
            problem = f"update_state() takes a State, not a {type(new_state).__name__}"
            raise StateTypeError(problem, remedy="pass app.state.update(...)")
        prior = new_state._position[0]
        self.graph._check_position(prior)
        return self._engine.replace_state(
            lambda state: replacement(state, new_state, (prior, state._position[1])),
            can_wait=can_wait,
        )

    def reset_to_entrypoint(self) -> None:
        """Make the entrypoint the next action. The state and the step count stay."""

        def restarted(state: State[Any]) -> State[Any]:
            position = None, state._position[1]
            return make_state(state._values, state._typing, position, state._values, ())

        drivers.finish(self._engine.replace_state(restarted, can_wait=False, restarts=True))

    def visualize(
        self,
        output_file_path: str | PathLike[str] | None = None,
        include_conditions: bool = True,
        include_state: bool = True,
        view: bool = False,
        engine: Literal["graphviz", "mermaid"] = "graphviz",
        write_dot: bool = False,
        **engine_kwargs: Any,
    ) -> Picture:
        """Draw the graph, as ``Graph.visualize`` does."""
        return self.graph.visualize(
            output_file_path,
            include_conditions,
            include_state,
            view,
            engine,
            write_dot,
            **engine_kwargs,
        )

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> object:
        return self.graph._repr_mimebundle_(include, exclude)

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
        """The context between steps. It has an ``error`` while an error edge is being followed."""
        engine = self._engine
        state, (decided_for, _, failure) = engine.state, engine.decision
        failure = failure if decided_for is state else None
        return context_of(engine.identity, engine.sequence_id, (state, None, failure))

    @property
    def parent_pointer(self) -> ParentPointer | None:
        """The step that this application was forked from, if it was."""
        return self._engine.identity.forked_from

    @property
    def spawning_parent_pointer(self) -> ParentPointer | None:
        """What ``with_spawning_parent`` was given."""
        return self._engine.identity.spawned_by
