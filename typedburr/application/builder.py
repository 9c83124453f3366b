"""``ApplicationBuilder``."""

import uuid
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from secrets import token_hex
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar, cast, overload

from typedburr import drivers
from typedburr.application.children import with_current_requests
from typedburr.application.context import Services
from typedburr.application.core import Application
from typedburr.application.cursor import Cursor
from typedburr.application.engine import Engine
from typedburr.application.starting import Start, checked_graph, fresh_start, started
from typedburr.errors import GraphError, InputError, StateTypeError
from typedburr.graph import Graph, GraphBuilder
from typedburr.graph.builder import ActionLike, TransitionSpec
from typedburr.identity import ParentPointer
from typedburr.lifecycle import LifecycleAdapter
from typedburr.lifecycle.adapters import hooks_of
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.migrations.migration import Migration, Migrations
from typedburr.models.typing_system import as_state
from typedburr.state import State
from typedburr.state.access import provenance_of, values_of
from typedburr.state.admission import combined, described, is_loaded
from typedburr.state.core import ModelT_co
from typedburr.state.typing_system import TypingSystem
from typedburr.storage.session import Loader, Saver, verifying
from typedburr.values.pydantic_models import is_model_type
from typedburr.wording import kind_in_words

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from pydantic import BaseModel

    from typedburr.application.resuming import Resumption

DataT = TypeVar("DataT")
PydanticT = TypeVar("PydanticT", bound="BaseModel")


intercepting = ContextVar("typedburr_intercepting", default=False)


class Intercepted(BaseException):
    """Ends a factory that ``typedburr verify`` has called, at its call of ``build``.

    It is raised while ``intercepting`` is set.
    """

    def __init__(self, builder: "ApplicationBuilder[Any]") -> None:
        self.builder = builder


class ApplicationBuilder(Generic[ModelT_co]):
    """Collects the parts of an application. Each method changes the builder and returns it."""

    def __init__(self) -> None:
        self.graph_builder = GraphBuilder()
        self._entrypoint: str | None = None
        self._typing: TypingSystem[Any] | None = None
        self._states: list[object] = []
        self._app_id: str | None = None
        self.partition_key: str | None = None
        self._sequence_id: int | None = None
        self._spawned_by: ParentPointer | None = None
        self._adapters: list[object] = []
        self._services = Services()
        self._saver: Saver | None = None
        self._resumption: Resumption | None = None
        self._migrations = Migrations()

    @property
    def app_id(self) -> str:
        """If none was given, asking makes one, which every later ``build`` then uses."""
        self._app_id = self._app_id or str(uuid.uuid4())
        return self._app_id

    @app_id.setter
    def app_id(self, app_id: str) -> None:
        self.with_identifiers(app_id=app_id)

    @property
    def state(self) -> State[ModelT_co] | None:
        """All that ``with_state`` has been given, not yet validated."""
        return combined(self._states, self._typing) if self._states else None

    @state.setter
    def state(self, state: State[Any] | None) -> None:
        self._states = [] if state is None else [as_state(state)]

    @property
    def start(self) -> str | None:
        """The name that ``with_entrypoint`` or ``initialize_from`` was given."""
        return self._entrypoint if self._resumption is None else self._resumption.entrypoint

    def with_actions(self, /, *action_list: ActionLike, **action_dict: ActionLike) -> Self:
        """Add actions: under their own names, or under those of the keywords."""
        self.graph_builder.with_actions(*action_list, **action_dict)
        return self

    def with_transitions(self, *transitions: TransitionSpec) -> Self:
        """Add ``(source or sources, target[, condition])``. The first true one is taken."""
        self.graph_builder.with_transitions(*transitions)
        return self

    def with_graph(self, graph: Graph) -> Self:
        """Add the actions and transitions of ``graph``."""
        return self.with_graphs(graph)

    def with_graphs(self, *graphs: Graph) -> Self:
        self.graph_builder.with_graphs(*graphs)
        return self

    def with_entrypoint(self, action: str) -> Self:
        """Name the action that runs first."""
        self._entrypoint = _entrypoint_name(action, "with_entrypoint()")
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
            self._states.append(as_state(state))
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
        self.partition_key = self.partition_key if partition_key is None else partition_key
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
        use_otel_tracing: bool = False,
    ) -> Self:
        """Record each run. ``project`` and ``params`` make a ``LocalTrackingClient``.

        ``use_otel_tracing`` also records the spans of libraries that use OpenTelemetry.
        """
        if isinstance(tracker, str):
            if tracker != "local":
                remedy = 'pass a tracker, or write with_tracker(project="name")'
                raise InputError('The only tracker with a name is "local"', remedy=remedy)
            from typedburr.tracking import LocalTrackingClient

            tracker = LocalTrackingClient(**{"project": project, **(params or {})})
        if use_otel_tracing:
            from typedburr.integrations.opentelemetry import record_library_spans

            self.with_hooks(record_library_spans())
        self._services = self._services._replace(tracker=tracker)
        return self.with_hooks(tracker)

    def with_state_persister(
        self, persister: Saver | LifecycleAdapter, on_every: Literal["step"] = "step"
    ) -> Self:
        """Save each step before it is reported, and each ``update_state``."""
        if on_every != "step":
            raise InputError('on_every can only be "step"', key="on_every", remedy="leave it out")
        if hasattr(persister, "save") and not isinstance(persister, type):
            self._saver = cast(Saver, persister)
        else:
            hooks_of(persister)
            self._adapters.insert(0, persister)
        self._services = self._services._replace(state_persister=persister)
        return self

    @overload
    def initialize_from(
        self,
        initializer: Loader,
        resume_at_next_action: bool,
        default_state: PydanticT,
        default_entrypoint: str,
        fork_from_app_id: str | None = None,
        fork_from_partition_key: str | None = None,
        fork_from_sequence_id: int | None = None,
        override_state_values: Mapping[str, Any] | None = None,
    ) -> "ApplicationBuilder[PydanticT]": ...
    @overload
    def initialize_from(
        self,
        initializer: Loader,
        resume_at_next_action: bool,
        default_state: object,
        default_entrypoint: str,
        fork_from_app_id: str | None = None,
        fork_from_partition_key: str | None = None,
        fork_from_sequence_id: int | None = None,
        override_state_values: Mapping[str, Any] | None = None,
    ) -> "ApplicationBuilder[ModelT_co]": ...
    def initialize_from(
        self,
        initializer: Loader,
        resume_at_next_action: bool,
        default_state: object,
        default_entrypoint: str,
        fork_from_app_id: str | None = None,
        fork_from_partition_key: str | None = None,
        fork_from_sequence_id: int | None = None,
        override_state_values: Mapping[str, Any] | None = None,
    ) -> Any:
        """Resume the application that ``with_identifiers`` names, or fork another.

        This takes the place of ``with_state`` and ``with_entrypoint``. ``override_state_values``
        are written over a loaded state.
        """
        if isinstance(initializer, type) or not hasattr(initializer, "load"):
            problem = f"initialize_from() cannot load from {described(initializer)}"
            raise InputError(problem, key="initializer", remedy="pass a persister or a tracker")
        fork = None
        if fork_from_app_id is not None:
            fork = ParentPointer(fork_from_app_id, fork_from_partition_key, fork_from_sequence_id)
        elif fork_from_partition_key is not None or fork_from_sequence_id is not None:
            problem = "There is a partition or a step to fork from, but no application"
            raise InputError(problem, key="fork_from_app_id", remedy="pass fork_from_app_id too")
        from typedburr.application.resuming import Resumption  # which loads the codec

        self._resumption = Resumption(
            initializer,
            resume_at_next_action,
            as_state({} if default_state is None else default_state),
            _entrypoint_name(default_entrypoint, "default_entrypoint"),
            fork,
            values_of(State(override_state_values)),
        )
        self._services = self._services._replace(state_initializer=initializer)
        return self

    def with_migrations(self, *migrations: Migration) -> Self:
        """Add to the list of changes that stored applications go through, the oldest first.

        An application's version is the length of that list, so only ever add to its end.
        """
        for each in migrations:
            if not isinstance(each, Migration):
                problem = f"with_migrations() takes Migrations, not {described(each)}"
                raise InputError(problem, remedy="pass Migration(state=function), one by one")
        self._migrations = Migrations(self._migrations.steps + migrations)
        return self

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

    def _build(self, *, can_wait: bool) -> drivers.Routine:
        if self._resumption is not None and intercepting.get():
            raise Intercepted(self)
        application: Application[Any] = Application((yield from self._engine(can_wait=can_wait)))
        application.builder = self
        yield application

    def _loader_(self) -> Loader | None:
        return self._resumption and self._resumption.loader

    def _rehearse_(
        self, app_id: str, partition_key: str | None, *, can_wait: bool
    ) -> drivers.Routine[Cursor]:
        """Resume this application for ``typedburr verify``. The builder loses its saver."""
        self._saver = self._sequence_id = None
        self._app_id, self.partition_key = app_id, partition_key
        self._resumption = self._resumption and replace(self._resumption, fork=None)
        return (yield from self._engine(can_wait=can_wait)).cursor

    def _engine(self, *, can_wait: bool) -> drivers.Routine[Engine]:
        parts, entrypoint = self._beginning()
        given = combined(parts, self._typing)
        stored_keys = provenance_of(given).stored  # which may yet be migrated
        keys = [key for key in given if key not in stored_keys]
        graph = checked_graph(self.graph_builder, entrypoint, given.typing_system, keys)
        app_id = str(uuid.uuid4()) if self._app_id is None else self._app_id
        info = ApplicationInfo(
            app_id, self.partition_key, graph, self._spawned_by, migrations=self._migrations
        )

        resumption, saver, stored = self._resumption, self._saver, None
        session = None
        if resumption is not None or saver is not None:
            from typedburr.storage.persister_session import PersisterSession  # slow to import

            loader = resumption and resumption.loader
            session = PersisterSession(loader, saver, (self.partition_key, app_id))
        if resumption is not None and session is not None:
            own = ParentPointer(app_id, self.partition_key, self._sequence_id)
            stored = yield from resumption.load(session, own, can_wait=can_wait)
        if resumption is not None and session is not None and stored is not None:
            info = info._replace(forked_from=stored.forked_from)
            if any(map(is_loaded, parts)):
                given = self._fresh_start(parts, given, info).standing.state
            start = resumption.start(stored, given, info, session)
        else:
            start = self._fresh_start(parts, given, info)
        # Without a claim, a crash in the first step would lose it, and so change the step's key.
        if start.stored_up_to is None and (session is None or session.can_claim):
            start = start._replace(progress=replace(start.progress, incarnation=token_hex(8)))

        adapters = [] if verifying.get() else self._adapters
        followers = [each for each in adapters if getattr(each, "follows_children", False)]
        services = self._services._replace(child_hooks=tuple(followers))
        if start.standing.waits.note:
            standing = yield from with_current_requests(info, services, start.standing, can_wait)
            start = start._replace(standing=standing)
        session = None if saver is None else session
        return (yield from started(info, start, services, adapters, session, can_wait=can_wait))

    def _fresh_start(self, parts: list[object], given: State[Any], info: ApplicationInfo) -> Start:
        keeps_position = self._resumption is None
        return fresh_start(parts, given, info, self._sequence_id, keeps_position=keeps_position)

    def _beginning(self) -> tuple[list[object], str | None]:
        """The parts of the initial state, and the entrypoint."""
        if self._resumption is None:
            return self._states, self._entrypoint
        if self._states or self._entrypoint is not None:
            raise GraphError(
                "initialize_from() cannot be combined with with_state() or with_entrypoint()",
                remedy="give it those as default_state and default_entrypoint",
            )
        return [self._resumption.default_state], self._resumption.entrypoint


def _entrypoint_name(action: object, parameter: str) -> str:
    if not isinstance(action, str):
        problem = f"{parameter} takes a name, not {kind_in_words(action)}"
        raise GraphError(problem, remedy="pass the action's name as a string")
    return str.__str__(action)  # an enum's value
