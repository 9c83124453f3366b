"""``ApplicationBuilder``."""

import uuid
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar, cast, overload

from typedburr.application import drivers
from typedburr.application.context import Identity, ParentPointer, Services
from typedburr.application.core import Application
from typedburr.application.source_check import check_sources
from typedburr.errors import GraphError, HookError, InputError, StateTypeError
from typedburr.graph import ApplicationGraph, Graph, GraphBuilder
from typedburr.graph.builder import ActionLike, TransitionSpec
from typedburr.lifecycle import LifecycleAdapter
from typedburr.lifecycle.adapters import hooks_of
from typedburr.lifecycle.dispatch import NO_HOOKS, Hooks
from typedburr.state import State
from typedburr.state.commit import initial_state
from typedburr.state.copying import is_model_type
from typedburr.state.core import Loaded, ModelT_co, Position, make_state
from typedburr.state.deltas import Values
from typedburr.state.models.typing_system import PydanticTypingSystem
from typedburr.state.typing_system import UNTYPED, TypingSystem
from typedburr.state.view import View

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from pydantic import BaseModel

DataT = TypeVar("DataT")
PydanticT = TypeVar("PydanticT", bound="BaseModel")


class ApplicationBuilder(Generic[ModelT_co]):
    """Collects the parts of an application. Each method changes the builder and returns it."""

    def __init__(self) -> None:
        self._graph = GraphBuilder()
        self._entrypoint: str | None = None
        self._typing: TypingSystem[Any] | None = None
        self._states: list[object] = []
        self._app_id: str | None = None
        self._partition_key: str | None = None
        self._sequence_id: int | None = None
        self._spawned_by: ParentPointer | None = None
        self._adapters: list[object] = []
        self._services = Services()

    def with_actions(self, /, *action_list: ActionLike, **action_dict: ActionLike) -> Self:
        """Add actions: under their own names, or under those of the keywords."""
        self._graph.with_actions(*action_list, **action_dict)
        return self

    def with_transitions(self, *transitions: TransitionSpec) -> Self:
        """Add ``(source or sources, target[, condition])``. The first true one is taken."""
        self._graph.with_transitions(*transitions)
        return self

    def with_graph(self, graph: Graph) -> Self:
        """Add the actions and transitions of ``graph``."""
        return self.with_graphs(graph)

    def with_graphs(self, *graphs: Graph) -> Self:
        self._graph.with_graphs(*graphs)
        return self

    def with_entrypoint(self, action: str) -> Self:
        """Name the action that runs first."""
        if not isinstance(action, str):
            problem = f"with_entrypoint() takes a name, not a {type(action).__name__}"
            raise GraphError(problem, remedy="pass the action's name as a string")
        self._entrypoint = str.__str__(action)  # an enum's value
        return self

    def with_typing(self, typing_system: TypingSystem[DataT]) -> "ApplicationBuilder[DataT]":
        """Have the initial state and every write validated."""
        if not isinstance(typing_system, TypingSystem):
            problem = "with_typing() takes a typing system"
            raise StateTypeError(problem, remedy="pass PydanticTypingSystem(Model)")
        self._typing = typing_system
        return cast("ApplicationBuilder[DataT]", self)

    @overload
    def with_state(self, state: PydanticT, /, **values: Any) -> "ApplicationBuilder[PydanticT]": ...
    @overload
    def with_state(self, /, *, state: PydanticT) -> "ApplicationBuilder[PydanticT]": ...
    @overload  # given Self here, mypy finds the overloads ambiguous and infers Any
    def with_state(
        self, state: object = None, /, **values: Any
    ) -> "ApplicationBuilder[ModelT_co]": ...
    def with_state(self, state: Any = None, /, **values: Any) -> Any:
        """Add to the initial state: a State, keys, or a model, which also types the application."""
        named = values.get("state")
        if state is None and len(values) == 1 and named is not None:
            if isinstance(named, State) or is_model_type(type(named)):
                state, values = named, {}
        if state is not None:
            if is_model_type(type(state)):
                state = PydanticTypingSystem(state.__class__).construct_state(state)
            self._states.append(State(state) if type(state) is dict else state)
        if values:
            self._states.append(State(values))
        return self

    def with_identifiers(
        self,
        app_id: str | None = None,
        partition_key: str | None = None,
        sequence_id: int | None = None,
    ) -> Self:
        """Set the id (by default a new UUID), the partition key, or the last step's number."""
        if app_id is not None and not (isinstance(app_id, str) and app_id):
            remedy = "pass a string that is not empty, or None for a new id"
            raise InputError("app_id is not an id", key="app_id", remedy=remedy)
        if sequence_id is not None and not isinstance(sequence_id, int):
            remedy = "pass the number of the last step, as an int"
            raise InputError("sequence_id is not a number", key="sequence_id", remedy=remedy)
        self._app_id = self._app_id if app_id is None else app_id
        self._partition_key = self._partition_key if partition_key is None else partition_key
        self._sequence_id = self._sequence_id if sequence_id is None else sequence_id
        return self

    def with_spawning_parent(
        self, app_id: str, sequence_id: int, partition_key: str | None = None
    ) -> Self:
        """Record the step of another application that started this one."""
        self._spawned_by = ParentPointer(app_id, partition_key, sequence_id)
        return self

    def with_hooks(self, *adapters: LifecycleAdapter) -> Self:
        """Add adapters. The hooks of one point are called in the order they were added."""
        for adapter in adapters:
            hooks_of(adapter)
        self._adapters += adapters
        return self

    def with_tracker(
        self,
        tracker: Literal["local"] | LifecycleAdapter = "local",
        project: str = "default",
        params: Mapping[str, Any] | None = None,
    ) -> Self:
        """Record each run. ``project`` and ``params`` make a ``LocalTrackingClient``."""
        if isinstance(tracker, str):
            if tracker != "local":
                remedy = 'pass a tracker, or write with_tracker(project="name")'
                raise InputError('The only tracker with a name is "local"', remedy=remedy)
            from typedburr.tracking import LocalTrackingClient

            tracker = LocalTrackingClient(**{"project": project, **(params or {})})
        self._services = self._services._replace(tracker=tracker)
        return self.with_hooks(tracker)

    def with_parallel_executor(self, executor_factory: "Callable[[], Executor]") -> Self:
        """Say where the sub-applications of parallel actions run. By default, on threads."""
        if not callable(executor_factory):
            problem = "with_parallel_executor() takes a function that returns an executor"
            raise InputError(problem, remedy="pass its class, or lambda: executor")
        self._services = self._services._replace(parallel_executor_factory=executor_factory)
        return self

    def build(self) -> Application[ModelT_co]:
        """Check the graph, each action's source and the initial state, and make the application."""
        application: Application[ModelT_co] = drivers.finish(self._build(can_wait=False))
        return application

    async def abuild(self) -> Application[ModelT_co]:
        """``build``, which also waits for async persisters and hooks."""
        application: Application[ModelT_co] = await drivers.advance(self._build(can_wait=True))
        return application

    def _build(self, *, can_wait: bool) -> drivers.Run:
        hooks = Hooks(self._adapters) if self._adapters else NO_HOOKS
        if hooks.created and hooks.created.awaited and not can_wait:
            raise HookError("build() cannot await post_application_create", remedy="use abuild()")
        given, loaded = self._given_state()
        typing = given.typing_system
        fields = typing.field_names()
        model = None if fields is None else (typing.state_type().__name__, tuple(fields))
        entrypoint, problems = self._entrypoint, []
        if entrypoint is None:
            problems.append(GraphError("There is no entrypoint", remedy="call with_entrypoint()"))
        keys = tuple(given) if model else ()
        edges = self._graph._checked_edges(entrypoint, model, keys, problems)
        graph = ApplicationGraph(self._graph._plans, edges, entrypoint or "")
        check_sources(self._graph._plans)

        prior, number = given._position
        graph._check_position(prior)
        position = prior, number if self._sequence_id is None else self._sequence_id
        app_id = str(uuid.uuid4()) if self._app_id is None else self._app_id
        identity = Identity(app_id, self._partition_key, self._spawned_by, None, self._services)
        application = Application(graph, initial_state(given, loaded, position), identity, hooks)
        if hooks.created:
            yield from application._announce(can_wait=can_wait)
        yield application

    def _given_state(self) -> tuple[State[Any], Values]:
        """All that ``with_state`` was given, as one State, and the values that were stored."""
        states = list(map(self._as_state, self._states))
        # An action's own State gives its keys alone: the model and the position are its parent's.
        whole = [state for state in states if type(state) is not View]
        typing = self._typing or UNTYPED
        position: Position = None, None
        for state in whole:
            typing = state._typing if typing is UNTYPED else typing
            position = position if state._position == (None, None) else state._position
        loaded: Values = {}
        merged = make_state({}, typing, position, {}, ())
        for state in states:
            merged._values.update(state.detached_values() if type(state) is View else state._values)
            if type(state._committed) is Loaded:
                loaded.update(state._committed)
            elif typing.vouched_for_by(state._typing):
                merged._committed.update(state._committed)
        return merged, loaded

    def _as_state(self, given: object) -> State[Any]:
        if isinstance(given, State):
            return given
        if self._typing is not None and isinstance(given, self._typing.state_type()):
            return self._typing.construct_state(given)
        if isinstance(given, Mapping):
            return State(given)
        what = f"the class {given.__name__}" if isinstance(given, type) else type(given).__name__
        remedy = "pass a State, an instance of a pydantic model, or keywords"
        raise StateTypeError(f"with_state() cannot make a state of {what}", remedy=remedy)
