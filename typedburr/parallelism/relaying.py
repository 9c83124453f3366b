"""Carries the events of children on other threads and tasks to the caller of ``events()``."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from typedburr.application.relay import Opened
from typedburr.application.step import Step
from typedburr.application.timeouts import Allowance
from typedburr.drivers import Routine, Wait, awaited_result_of, result_of
from typedburr.events import Event
from typedburr.parallelism.loops import as_task, outcome_of
from typedburr.parallelism.mailbox import Mailbox

T = TypeVar("T")
Events = Mailbox[Event | None]
"""``None`` comes after the last."""

_BACKLOG = 256
"""How many events may be unread before the children of one step are held back."""


def forwarded(run: Routine[T], events: Events, can_wait: bool) -> Routine[T]:
    """A child's run, with the events of its steps put into the mailbox, as its items are."""
    resume: Callable[[Any], Any] = run.send
    value: Any = None
    while True:
        try:
            yielded = resume(value)
        except StopIteration as stop:
            result: T = stop.value
            return result
        resume, value = run.send, None
        try:
            if type(yielded) is Wait:
                value = yield yielded
            elif pending := events.put(yielded, can_wait):
                yield Wait(pending)
        except BaseException as error:
            resume, value = run.throw, error


def supervised(step: Step, work: Callable[[Events | None], Routine[T]]) -> Routine[T]:
    """Do the work of ``step`` within its timeout, and yield the events that it puts.

    The outermost work with events gets a thread or task of its own: ``reduce`` blocks for each
    child's state, and the caller has to be given events in the meantime.
    """
    events = step.call.mailbox
    if step.call.reports_events and events is None:
        return (yield from _relayed(step, work))
    if step.plan.timeout is None:
        return (yield from work(events))
    result: T = yield Wait(_timed(step, work(events)))
    return result


async def _timed(step: Step, work: Routine[T]) -> T:
    awaited: Awaitable[T] = awaited_result_of(work)
    return await (awaited if step.plan.timeout is None else Allowance(step.plan).spend_on(awaited))


def _relayed(step: Step, work: Callable[[Events], Routine[T]]) -> Routine[T]:
    events, can_wait = Events(_BACKLOG), step.call.can_wait
    interruptions: list[BaseException] = []
    if can_wait:
        task = as_task(partial(_timed, step, work(events)))
        try:
            task.add_done_callback(lambda _: events.post(None))
            yield Opened(step.plan.action, _each(events, True, interruptions))
        finally:
            events.close()
            task.cancel()
            while not task.done():
                try:
                    yield Wait(asyncio.wait([task]))
                except asyncio.CancelledError as cancellation:  # put off until nothing runs
                    interruptions[:1] = interruptions[:1] or [cancellation]
        future: Any = task
    else:
        with ThreadPoolExecutor(1, "typedburr") as thread:
            try:
                future = thread.submit(copy_context().run, result_of, work(events))
                future.add_done_callback(lambda _: events.post(None))
                yield Opened(step.plan.action, _each(events, False, interruptions))
            finally:
                events.close()
    if interruptions:
        raise interruptions[0]
    result: T = outcome_of(future)
    return result


def _each(events: Events, can_wait: bool, interruptions: list[BaseException]) -> Routine[None]:
    """The items of an ``Opened``. A cancellation ends them, so that the step can clean up."""
    unread = events.items
    try:
        while True:
            taken = [unread.popleft() for _ in range(len(unread))]
            if ready := tuple(filter(None, taken)):
                yield ready
            if len(ready) < len(taken):
                return
            events.admit_a_writer()
            if not unread and (pending := events.wait(can_wait)):
                yield from pending.__await__()
    except GeneratorExit:
        raise
    except BaseException as error:
        interruptions.append(error)
