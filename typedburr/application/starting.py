"""Makes the engine of an application whose graph and first state have been checked."""

from collections.abc import Sequence
from typing import NamedTuple

from typedburr.application.context import Services
from typedburr.application.cursor import Cursor
from typedburr.application.engine import Engine
from typedburr.application.standing import Standing
from typedburr.drivers import Routine, Wait
from typedburr.errors import HookError
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.lifecycle.dispatch import NO_SUBSCRIBERS, Subscribers
from typedburr.lifecycle.events import ApplicationCreated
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
        if pending := channel.publish(event, application):
            yield Wait(pending)
    place = start.progress, start.standing, start.sequence_id
    return Engine(Cursor(application, services, subscribers, session, *place))
