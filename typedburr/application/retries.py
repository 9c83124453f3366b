"""The attempts of one step."""

import time
from typing import Any

from typedburr.application.attempt import attempt
from typedburr.application.step import Step
from typedburr.drivers import Routine, Wait, raised
from typedburr.lifecycle.events import AttemptFailed
from typedburr.state import State
from typedburr.tracing.tracer import TracerFactory, innermost

Attempts = Routine[tuple[Any, State[Any]]]


def attempts(step: Step) -> Attempts:
    """The result and the next state, from the first attempt that succeeds."""
    subscribers = step.cursor.subscribers
    step.hook_errors = []
    if subscribers.watch_spans:
        step.tracer = TracerFactory(step, subscribers, step.hook_errors)
    return _retried(step) if step.plan.retry else _one(step)


def is_the_actions(error: BaseException, step: Step) -> bool:
    """Whether to recover from ``error``. A hook's failure says nothing about the action."""
    return isinstance(error, Exception) and step.hook_errors == []


def _retried(step: Step) -> Attempts:
    made, retry = 0, step.plan.retry
    timed_out = step.plan.waits and not step.standing.waits.answers
    while True:
        made += 1
        try:
            return (yield from _one(step))
        except Exception as error:
            has_streamed = step.stream is not None and step.stream.items > 0
            if retry is None or timed_out or has_streamed or not is_the_actions(error, step):
                raise
            try:
                delay = retry.delay_after(made, raised(error))
            except Exception as mistake:  # in only_if, which an error edge would hide
                step.hook_errors = [mistake]
                raise
            if delay is None:
                raise
            event = AttemptFailed(made, raised(error), delay)
        channel = step.cursor.subscribers.attempt_failed
        if channel and (pending := channel.publish(event, step)):
            yield Wait(pending)
        if step.call.can_wait:
            import asyncio

            yield Wait(asyncio.sleep(delay))
        else:
            time.sleep(delay)


def _one(step: Step) -> Attempts:
    return attempt(step) if step.tracer is None else _traced(step, step.tracer)


def _traced(step: Step, tracer: TracerFactory) -> Attempts:
    outer = innermost.get()
    try:
        innermost.set((tracer, None))
        return (yield from attempt(step))
    finally:
        innermost.set(outer)
        if tracer.is_behind:
            yield Wait(tracer.catch_up())
