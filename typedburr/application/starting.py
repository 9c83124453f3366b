"""What starts any application, a child too: checking its graph, and making its engine."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from typedburr.application.context import Services
from typedburr.application.cursor import Cursor
from typedburr.application.engine import Engine
from typedburr.application.source_check import check_sources
from typedburr.application.standing import Standing
from typedburr.drivers import Routine, Wait
from typedburr.errors import GraphError, HookError
from typedburr.graph import ApplicationGraph, GraphBuilder
from typedburr.graph.checks import unknown_fields
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.lifecycle.dispatch import NO_SUBSCRIBERS, Subscribers
from typedburr.lifecycle.events import ApplicationCreated
from typedburr.state import State
from typedburr.state.access import position_of
from typedburr.state.admission import admit, is_loaded
from typedburr.state.typing_system import TypingSystem
from typedburr.storage.session import Beginning, Progress, Session


class Start(NamedTuple):
    """Where an application starts. The defaults are for one that has no history."""

    standing: Standing
    sequence_id: int | None = None
    """The last number that was used up."""
    progress: Progress = Progress()
    stored_up_to: int | None = None
    """The number of the record that it goes on from, unless that is another application's."""
    deleted: frozenset[str] = frozenset()
    is_new_fork: bool = False


def checked_graph(
    parts: GraphBuilder, entrypoint: str | None, typing: TypingSystem[Any], keys: Iterable[str]
) -> ApplicationGraph:
    """Raise for all that is wrong with a graph, its sources and the first state's ``keys``."""
    fields = typing.field_names()
    model = None if fields is None else (typing.state_type().__name__, tuple(fields))
    problems = [] if model else list(unknown_fields(parts.plans, typing.state_type()))
    if entrypoint is None:
        problems.append(GraphError("There is no entrypoint", remedy="call with_entrypoint()"))
    edges = parts.checked_edges(entrypoint, model, tuple(keys) if model else (), problems)
    graph = ApplicationGraph(parts.plans, edges, entrypoint or "")
    check_sources(parts.plans)
    return graph


def fresh_start(
    parts: Sequence[object],
    given: State[Any],
    application: ApplicationInfo,
    sequence_id: int | None,
    *,
    keeps_position: bool,
) -> Start:
    """For an application that no loader has. ``given`` is the ``parts`` of its state, combined."""

    def admitted(state: State[Any]) -> State[Any]:
        if not keeps_position:
            return admit(state, (None, None))
        prior, number = position_of(state)
        application.graph.check_position(prior)
        return admit(state, (prior, number if sequence_id is None else sequence_id))

    if any(map(is_loaded, parts)):
        from typedburr.application.upgrades import first_state  # which loads the codec

        state = first_state(parts, given.typing_system, application.migrations, admitted)
    else:
        state = admitted(given)
    number, progress = position_of(state)[1], Progress(version=application.migrations.version)
    return Start(Standing(state), number, progress, stored_up_to=number)


def started(
    application: ApplicationInfo,
    start: Start,
    services: Services,
    adapters: Sequence[object],
    session: Session | None,
    *,
    can_wait: bool,
) -> Routine[Engine]:
    """``session`` is the one to save to, if there is any."""
    state = start.standing.state
    if session is not None:
        beginning = Beginning(
            state,
            start.progress,
            start.stored_up_to,
            start.deleted,
            application.forked_from,
            start.is_new_fork,
            application.spawned_by,
        )
        yield from session.begin(beginning, can_wait=can_wait)
    subscribers = Subscribers(adapters, application) if adapters else NO_SUBSCRIBERS
    if channel := subscribers.created:
        if channel.awaited and not can_wait:
            raise HookError("build() cannot await post_application_create", remedy="use abuild()")
        event = ApplicationCreated(state, start.sequence_id, start.progress)
        if pending := channel.publish(event, application, can_wait=can_wait):
            yield Wait(pending)
    place = start.progress, start.standing, start.sequence_id
    return Engine(Cursor(application, services, subscribers, session, *place))
