"""A whole step: its events, its attempts, and the record of how it ended."""

from enum import Enum, auto
from typing import Any

from typedburr.application.children import ChildrenWaiting
from typedburr.application.cursor import resume_at, status_at_rest
from typedburr.application.retries import attempts, is_the_actions
from typedburr.application.standing import Standing
from typedburr.application.step import Step
from typedburr.application.waits import Waits
from typedburr.drivers import Routine, Wait, advance, raised, uninterrupted
from typedburr.events import StepFailed, StepFinished, StepStarted
from typedburr.lifecycle.dispatch import logger
from typedburr.lifecycle.events import StepSuspended
from typedburr.state import State
from typedburr.storage.session import Commit


class Outcome(Enum):
    """How a step ended, unless it raised."""

    COMPLETED = auto()
    REROUTED = auto()
    """It failed, and an error edge leads on."""
    WAITING = auto()
    """Some of its children wait for an answer."""


def take(step: Step, *, is_last: bool) -> Routine[tuple[Outcome, Any]]:
    """Move the cursor on, and return the outcome and the result.

    ``is_last`` says that the call may take no further step.
    """
    channel, reports = step.cursor.subscribers.step_started, step.call.reports_events
    try:
        if channel or reports:
            event = StepStarted(step.plan.name, step.sequence_id, step.application.path)
            if channel and (pending := channel.publish(event, step, can_wait=step.call.can_wait)):
                yield Wait(pending)
            if reports:
                yield event
        result, state = yield from attempts(step)
    except ChildrenWaiting as waiting:
        yield from _suspend(step, waiting)
        return Outcome.WAITING, None
    except BaseException as error:
        if (yield from _fail(step, error)):
            return Outcome.REROUTED, None
        raise
    yield from _complete(step, result, state, is_last)
    return Outcome.COMPLETED, result


def _complete(step: Step, result: Any, state: State[Any], is_last: bool) -> Routine[None]:
    cursor, call, name, commit = step.cursor, step.call, step.plan.name, None
    try:
        after = cursor.prepared(Standing(state))
        if cursor.keeps_records:
            status, next_action = status_at_rest(after), resume_at(after)
            stops = is_last or name in call.halt_after or next_action in call.halt_before
            if status == "halted" and not (stops or call.reports_steps):
                status = "running"
            progress = cursor.progress(after, status, next_action)
            commit = Commit(step.sequence_id, name, "completed", state, step.state, False, progress)
        yield from cursor.move(after, commit, can_wait=call.can_wait)
    except BaseException as error:
        yield from _report_failure(step, error)
        raise
    channel = cursor.subscribers.step_finished
    try:
        if commit is not None:
            yield from cursor.announce(commit, can_wait=step.call.can_wait)
    finally:
        if channel or call.reports_events:
            event = StepFinished(name, step.sequence_id, step.application.path, result, state)
            if channel and (pending := channel.publish(event, step, can_wait=step.call.can_wait)):
                yield Wait(pending)
    if call.reports_events:
        yield event


def _suspend(step: Step, waiting: ChildrenWaiting) -> Routine[None]:
    waits = Waits(waiting.requests, note=waiting.note)
    cursor, after = step.cursor, step.standing.but(waits=waits, children=waiting.children)
    try:
        yield from cursor.update(after, can_wait=step.call.can_wait)
    except BaseException as error:
        yield from _report_failure(step, error)
        raise
    channel = cursor.subscribers.step_suspended
    if channel and (pending := channel.publish(StepSuspended(), step, can_wait=step.call.can_wait)):
        yield Wait(pending)


def _fail(step: Step, error: BaseException) -> Routine[bool]:
    """Returns whether an error edge was taken."""
    detour = None
    try:
        try:
            detour = _detour(step, raised(error)) if is_the_actions(error, step) else None
        finally:
            step.cursor.standing = detour or step.standing
            if step.call.can_wait and step.cursor.session is not None:
                yield Wait(_record_though_cancelled(step, detour))
            elif step.cursor.keeps_records:
                yield from _record_failure(step, detour)
    finally:
        yield from _report_failure(step, error)
    return detour is not None


def _detour(step: Step, failure: BaseException) -> Standing | None:
    """Where an error edge leads. The failed step's requests and answers end here."""
    target = step.application.graph.follow_failure(step.plan.name, step.state, failure)
    if target is None:
        return None
    # Running a step again that had requests would ask anew, so then the target itself is stored.
    resume_by = target.name if step.standing.waits.requests else step.plan.name
    return step.standing.going_to(target).but(error=failure, resume_by=resume_by)


async def _record_though_cancelled(step: Step, detour: Standing | None) -> None:
    await uninterrupted(advance(_record_failure(step, detour)))


def _record_failure(step: Step, detour: Standing | None) -> Routine[None]:
    cursor, name, state = step.cursor, step.plan.name, step.state
    after = cursor.standing
    try:
        if detour is None:
            progress = cursor.progress(after, "failed", name)
        else:
            progress = cursor.progress(after, "running", resume_at(after))
        commit = Commit(step.sequence_id, name, "failed", state, state, False, progress)
        yield from cursor.move(after, commit, can_wait=step.call.can_wait)
    except Exception:  # the step's own failure is the one to raise
        logger.exception("The failure of action %r could not be saved", name)
    else:
        yield from cursor.announce(commit, can_wait=step.call.can_wait)


def _report_failure(step: Step, error: BaseException) -> Routine[None]:
    event = StepFailed(step.plan.name, step.sequence_id, step.application.path, raised(error))
    channel = step.cursor.subscribers.step_failed
    if channel and (pending := channel.publish(event, step, can_wait=step.call.can_wait)):
        yield Wait(pending)
    if step.call.reports_events and isinstance(error, Exception):  # or the consumer has gone
        yield event
