"""Hands an application's events to its subscribers."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar, get_args

from typedburr.events import Item, StepFailed, StepFinished, StepStarted
from typedburr.lifecycle import events
from typedburr.lifecycle.adapters import hooks_of
from typedburr.lifecycle.base import OnAThread, Subscriber
from typedburr.lifecycle.context import ApplicationInfo, StepInfo
from typedburr.lifecycle.hook_calls import HOOK_CALLS

logger = logging.getLogger("typedburr")

EventT = TypeVar("EventT")
AboutT = TypeVar("AboutT", ApplicationInfo, StepInfo)
Raised = list[BaseException]
"""Collects what handlers raise in the middle of an action, to tell it from the action's own."""

_STEP_EVENTS = frozenset(get_args(events.StepEvent))
_SPAN_EVENTS = frozenset({events.SpanStarted, events.SpanEnded, events.AttributesLogged})
_shielded: set[Awaitable[Any]] = set()
"""The event loop keeps only weak references to its tasks."""


class Channel(Generic[EventT, AboutT]):
    """The handlers of one kind of event. Each is called even if another raises."""

    __slots__ = ("awaited", "plain")

    def __init__(self) -> None:
        self.plain: list[Callable[[EventT, AboutT], object]] = []
        self.awaited: list[Callable[[EventT, AboutT], Any]] = []

    def publish(
        self, event: EventT, about: AboutT, raised: Raised | None = None, can_wait: bool = True
    ) -> Awaitable[None] | None:
        """Call the sync handlers, in order. If there are async ones, return what to await."""
        errors: tuple[BaseException, ...] = ()
        unfinished: tuple[OnAThread, ...] = ()
        for handler in self.plain:
            try:
                if type(outcome := handler(event, about)) is OnAThread:
                    if can_wait:
                        unfinished += (outcome,)
                    else:
                        outcome.work.result()
            except BaseException as error:
                errors += (error,)
        if unfinished or (self.awaited and can_wait):
            return self.finish(event, about, raised, errors, unfinished)
        if errors:
            _report(errors, event, raised)
        return None

    async def finish(
        self,
        event: EventT,
        about: AboutT,
        raised: Raised | None,
        errors: Iterable[BaseException] = (),
        unfinished: Iterable[OnAThread] = (),
    ) -> None:
        """Run the async handlers, concurrently."""
        errors = list(errors)
        awaited = self.awaited.copy()
        awaited += (partial(_end_of, each) for each in unfinished)
        failure = _failure_in(event)
        interrupted = failure is not None and not isinstance(failure, Exception)
        if len(awaited) == 1 and not interrupted:
            try:
                await awaited[0](event, about)
            except Exception as error:
                errors.append(error)
        else:
            import asyncio

            calls = (handler(event, about) for handler in awaited)
            ends = asyncio.gather(*calls, return_exceptions=True)
            # A cancellation would keep them from starting, and anyio repeats it at each await.
            _shielded.add(ends)
            ends.add_done_callback(_shielded.discard)
            errors += [end for end in await asyncio.shield(ends) if isinstance(end, BaseException)]
        _report(errors, event, raised)


async def _end_of(unfinished: OnAThread, *_: object) -> None:
    import asyncio

    await asyncio.shield(asyncio.wrap_future(unfinished.work))


def _failure_in(event: object) -> BaseException | None:
    telling = (
        StepFailed,
        events.AttemptFailed,
        events.StreamEnded,
        events.SpanEnded,
        events.CallEnded,
    )
    return event.error if isinstance(event, telling) else None


def _report(errors: Sequence[BaseException], event: object, raised: Raised | None) -> None:
    """Raise the first error, unless it would hide the one that the event tells of."""
    interrupts = [error for error in errors if not isinstance(error, Exception)]
    first = interrupts[:1] or (errors[:1] if _failure_in(event) is None else [])
    for error in errors:
        if error not in first:
            logger.error("A hook failed while another error was in hand", exc_info=error)
    if first:
        if raised is not None:
            raised += first
        raise first[0]


class Subscribers:
    """One application's channels. That of an event which nobody wants is ``None``."""

    def __init__(self, adapters: Iterable[object], application: ApplicationInfo | None) -> None:
        self.adapters = tuple({id(adapter): adapter for adapter in adapters}.values())
        self._application = application
        self._channels: dict[type, Channel[Any, Any]] = {}
        self.first_async: str | None = None
        """A hook that keeps the sync running methods from being used."""
        for adapter in self.adapters:
            self._add(adapter)

        self.created = self._of_the_application(events.ApplicationCreated)
        self.call_started = self._of_the_application(events.CallStarted)
        self.call_ended = self._of_the_application(events.CallEnded)
        self.recorded = self._of_the_application(events.Recorded)
        self.state_updated = self._of_the_application(events.StateUpdated)

        self.step_started = self.of_a_step(StepStarted)
        self.step_finished = self.of_a_step(StepFinished)
        self.step_failed = self.of_a_step(StepFailed)
        self.step_suspended = self.of_a_step(events.StepSuspended)
        self.attempt_failed = self.of_a_step(events.AttemptFailed)
        self.stream_started = self.of_a_step(events.StreamStarted)
        self.item = self.of_a_step(Item)
        self.stream_ended = self.of_a_step(events.StreamEnded)
        self.span_started = self.of_a_step(events.SpanStarted)
        self.span_ended = self.of_a_step(events.SpanEnded)
        self.attributes_logged = self.of_a_step(events.AttributesLogged)
        self.usage_recorded = self.of_a_step(events.UsageRecorded)

        self.watch_spans = not _SPAN_EVENTS.isdisjoint(self._channels)
        self.watch_steps = not _STEP_EVENTS.isdisjoint(self._channels)

    def __reduce__(self) -> tuple[Any, ...]:
        return Subscribers, (self.adapters, self._application)

    def _add(self, adapter: object) -> None:
        if isinstance(adapter, Subscriber) and self._application is not None:
            for kind, handler in adapter.subscribe(self._application).items():
                self._channels.setdefault(kind, Channel()).plain.append(handler)
        for name, is_async in hooks_of(adapter).items():
            call, kinds = HOOK_CALLS[name]
            for kind in kinds:
                channel = self._channels.setdefault(kind, Channel())
                handlers = channel.awaited if is_async else channel.plain
                handlers.append(partial(call, getattr(adapter, name)))
            if is_async and name not in ("post_application_create", "post_update_state"):
                self.first_async = self.first_async or f"{type(adapter).__name__}.{name}"

    def _of_the_application(self, kind: type[EventT]) -> Channel[EventT, ApplicationInfo] | None:
        return self._channels.get(kind)

    def of_a_step(self, kind: type[EventT]) -> Channel[EventT, StepInfo] | None:
        return self._channels.get(kind)


NO_SUBSCRIBERS = Subscribers((), None)
