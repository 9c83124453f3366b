"""``Application``: the public face of the engine."""

from collections.abc import AsyncGenerator, Generator, Iterable, Iterator, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, Literal, overload

from typing_extensions import TypeVar

from typedburr import drivers
from typedburr.actions import Action
from typedburr.actions.decorator import Yields
from typedburr.application import updates
from typedburr.application.calls import Calls, Inputs, Names
from typedburr.application.containers import (
    AsyncStreamingResultContainer,
    StreamingResultContainer,
    each_async_event,
    each_async_stream,
    each_event,
    each_stream,
)
from typedburr.application.context import ApplicationContext
from typedburr.application.cursor import Cursor
from typedburr.application.engine import Engine
from typedburr.application.streams import Stream, StreamingCall, begin
from typedburr.drivers import Stopped
from typedburr.errors import GraphError
from typedburr.events import Event, Request
from typedburr.graph import ApplicationGraph
from typedburr.graph.drawing import Picture
from typedburr.identity import ParentPointer
from typedburr.state import State
from typedburr.state.core import ModelT_co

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
    _engine: Engine
    _cursor: Cursor
    _calls: Calls

    def __init__(self, engine: Engine) -> None:
        _refuse_replacement("get_next_action", type(self).get_next_action != _GET_NEXT_ACTION)
        cursor = engine.cursor
        adapter = cursor.subscribers.first_async
        if cursor.session is not None and cursor.session.is_async:
            adapter = f"{type(cursor.services.state_persister).__name__}.save"
        calls = Calls(cursor.application.graph, adapter)
        vars(self).update(_engine=engine, _cursor=cursor, _calls=calls)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        _refuse_replacement("get_next_action", "get_next_action" in vars(cls))

    if not TYPE_CHECKING:  # a type checker would let any attribute be set

        def __setattr__(self, name, value):
            _refuse_replacement(name, name in _INSTEAD)
            super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "builder": None}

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
        stream = begin(StreamingCall(self._engine, call))
        return stream.action, StreamingResultContainer(stream)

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
        streaming = StreamingCall(self._engine, call)
        stream = Stream(streaming, await streaming.aadvance())
        return stream.action, AsyncStreamingResultContainer(stream)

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

    def events(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> Generator[Event, None, None]:
        """``run``, yielding what happens, in children too. Closing it abandons the step."""
        call = self._calls.until_halt("events", halt_before, halt_after, inputs, max_steps)
        return each_event(self._engine, call)

    def aevents(
        self,
        *,
        halt_before: Names = None,
        halt_after: Names = None,
        inputs: Inputs = None,
        max_steps: int | None = None,
    ) -> AsyncGenerator[Event, None]:
        """``events``, for sync and async actions."""
        call = self._calls.until_halt("aevents", halt_before, halt_after, inputs, max_steps)
        return each_async_event(self._engine, call)

    def get_next_action(self) -> Action | None:
        plan = self._cursor.standing.decide(self.graph)
        return plan.action if plan else None

    def has_next_action(self) -> bool:
        return self.get_next_action() is not None

    @property
    def requests(self) -> list[Request]:
        """What the application is waiting for, in its children too."""
        return list(self._cursor.standing.waits.open)

    def answer(self, request_id: str, values: Mapping[str, Any]) -> None:
        """Validate and store the inputs of an action that waits. The next call runs it.

        Only one answer to a request counts: any other raises ``RequestError`` or ``ConflictError``.
        """
        self._change(updates.answer(self._cursor, request_id, values, can_wait=False))

    async def aanswer(self, request_id: str, values: Mapping[str, Any]) -> None:
        """``answer``, which does not block the event loop."""
        await self._achange(updates.answer(self._cursor, request_id, values, can_wait=True))

    def update_state(self, new_state: State[Any]) -> None:
        """Replace the state between steps. What differs is validated like an action's write.

        The application goes on from the action in ``new_state["__PRIOR_STEP"]``, which a State
        derived from ``app.state`` has; without one it starts at the entrypoint.
        """
        self._change(updates.replace_state(self._cursor, new_state, can_wait=False))

    async def aupdate_state(self, new_state: State[Any]) -> None:
        """``update_state``, which also waits for an async persister to save it."""
        await self._achange(updates.replace_state(self._cursor, new_state, can_wait=True))

    def reset_to_entrypoint(self) -> None:
        """Make the entrypoint the next action. The state and the step count stay."""
        self._change(updates.restart(self._cursor))

    def _change(self, change: drivers.Routine[None]) -> None:
        drivers.finish(self._engine.between_steps(change, can_wait=False))

    async def _achange(self, change: drivers.Routine[None]) -> None:
        await drivers.advance(self._engine.between_steps(change, can_wait=True))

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
        return self._cursor.standing.state

    @property
    def sequence_id(self) -> int | None:
        """The number of the last step that was started, from 0; ``None`` before the first."""
        return self._cursor.sequence_id

    @property
    def graph(self) -> ApplicationGraph:
        return self._cursor.application.graph

    @property
    def entrypoint(self) -> str:
        """The name of the action that runs first."""
        return self.graph.entrypoint.name

    @property
    def uid(self) -> str:
        return self._cursor.application.app_id

    @property
    def partition_key(self) -> str | None:
        return self._cursor.application.partition_key

    @property
    def context(self) -> ApplicationContext:
        """The context between steps. It has an ``error`` while an error edge is being followed."""
        return self._cursor.context(self._cursor.standing, self.sequence_id)

    @property
    def parent_pointer(self) -> ParentPointer | None:
        """The step that this application was forked from, if it was."""
        return self._cursor.application.forked_from

    @property
    def spawning_parent_pointer(self) -> ParentPointer | None:
        """What ``with_spawning_parent`` was given."""
        return self._cursor.application.spawned_by


_GET_NEXT_ACTION = Application.get_next_action
_INSTEAD = {
    "get_next_action": "add a transition with a condition, such as lmda(function, keys)",
    "_state": "call update_state()",
}


def _refuse_replacement(name: str, is_replaced: bool) -> None:
    """These steer an application in Burr. Here the loop would go on without them."""
    if is_replaced:
        problem = f"Replacing an application's {name} would not change what it runs"
        raise GraphError(problem, remedy=_INSTEAD[name])
