"""The changes that are made between steps: a new state, a restart, an answer."""

from collections.abc import Mapping
from typing import Any, cast

from typedburr.actions.inputs import validated_answer
from typedburr.application.children import ActionWithChildren
from typedburr.application.cursor import Cursor
from typedburr.application.standing import Standing
from typedburr.drivers import Routine, Wait
from typedburr.errors import HookError, InputError, StateTypeError
from typedburr.lifecycle.events import StateUpdated
from typedburr.state import State
from typedburr.state.access import changes_of, moved_to, position_of
from typedburr.state.commit import replacement
from typedburr.wording import kind_in_words


def replace_state(cursor: Cursor, given: State[Any], *, can_wait: bool) -> Routine[None]:
    if not isinstance(given, State):
        problem = f"update_state() takes a State, not {kind_in_words(given)}"
        raise StateTypeError(problem, remedy="pass app.state.update(...)")
    before, graph = cursor.standing, cursor.application.graph
    prior, (own_prior, completed) = position_of(given)[0], position_of(before.state)
    if prior != own_prior:
        graph.check_position(prior)
    state = replacement(before.state, given, (prior, completed))
    changed = [key for _, keys in changes_of(state) for key in keys]
    after = before.after_update(state, changed, graph) if prior == own_prior else Standing(state)
    yield from _move_to(cursor, after, can_wait)


def restart(cursor: Cursor) -> Routine[None]:
    state = cursor.standing.state
    restarted = moved_to(state, (None, position_of(state)[1]))
    yield from _move_to(cursor, Standing(restarted), can_wait=False)


def _move_to(cursor: Cursor, standing: Standing, can_wait: bool) -> Routine[None]:
    previous = cursor.standing.state
    yield from cursor.update(cursor.prepared(standing), can_wait=can_wait)
    if channel := cursor.subscribers.state_updated:
        event = StateUpdated(standing.state, previous, cursor.sequence_id)
        if pending := channel.publish(event, cursor.application, can_wait=can_wait):
            yield Wait(pending)


def answer(
    cursor: Cursor, request_id: str, values: Mapping[str, Any], *, can_wait: bool
) -> Routine[None]:
    standing = cursor.standing
    if not can_wait and cursor.session is not None and cursor.session.is_async:
        raise HookError("answer() cannot wait for an async persister", remedy="use aanswer()")
    request = standing.waits.find(request_id)
    if not isinstance(values, Mapping):
        problem = f"The answer is {kind_in_words(values)}, not a mapping"
        raise InputError(problem, action=request.action, remedy='pass {"name": value}')
    assert standing.plan is not None
    if standing.plan.waits:
        values = validated_answer(standing.plan, values)
    else:
        parent = cast(ActionWithChildren, standing.plan.action)
        values = parent._checked_answer_(request, values, standing.waits.note)
    answered = standing.but(waits=standing.waits.with_answer(request, values))
    yield from cursor.update_waits(answered, can_wait=can_wait)
