"""Takes what a streaming action yields, and hands its items on."""

from collections.abc import AsyncIterator, Mapping
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from types import coroutine
from typing import Any, NamedTuple, cast

from typedburr.actions import Action
from typedburr.actions.streaming import NOTHING, Streaming
from typedburr.application.blocking import ItemsOnThread, WorkerThread
from typedburr.application.calls import refuse_sync
from typedburr.application.step import Step
from typedburr.application.timeouts import Allowance
from typedburr.drivers import Routine, Wait, raised
from typedburr.events import NewItem
from typedburr.lifecycle.context import StreamInfo
from typedburr.lifecycle.dispatch import logger
from typedburr.lifecycle.events import StreamEnded, StreamStarted
from typedburr.state import State


class Opened(NamedTuple):
    """Asks the consumer to run ``items`` to its end before it goes on with the run.

    Sending each item up through the generators of the loop and the step would double its cost.
    """

    action: Action
    items: Routine
    """Yields ``(item,)`` for each item, or a tuple of several events. Otherwise it yields what it
    awaits, as a coroutine does."""


class Relay:
    """One attempt's stream. Unless the call shows it, only the subscribers get the items."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._action = cast(Streaming, step.plan.action)
        self._subscribers = step.cursor.subscribers
        self._is_shown = step.call.shows(step.plan.name, step.application.graph)
        self._last: Any = NOTHING
        self._failure: BaseException | None = None

    def run(
        self, view: State[Any], arguments: Mapping[str, Any]
    ) -> Routine[tuple[Any, State[Any]]]:
        """The action's result, and the State that it gave."""
        step, action = self._step, self._action
        enter = partial(step.plan.enter, view, **arguments)
        if step.plan.blocking and step.call.can_wait:
            with closing(WorkerThread(see_out=step.cursor.session is not None)) as thread:
                outcome = yield Wait(thread.call(enter))
                yield from self._see_through(ItemsOnThread(thread, action._source_(outcome)))
        else:
            outcome = enter()
            yield from self._see_through(action._source_(outcome))
        return action._conclude_(view, outcome, self._last)

    def _see_through(self, source: Any) -> Routine[None]:
        step, subscribers, failure = self._step, self._subscribers, None
        if isinstance(source, AsyncIterator) and not step.call.can_wait:
            raise refuse_sync(step.call.method.value, step.plan.name, None)
        step.stream = stream = StreamInfo(datetime.now(UTC))
        try:
            if started := subscribers.stream_started:
                if pending := started.publish(StreamStarted(), step, step.hook_errors):
                    yield Wait(pending)
            items = self._drain(source, stream)
            if self._is_shown:
                yield Opened(self._action, items)
            elif step.call.can_wait:
                yield Wait(items)
            else:
                yield from items
            if self._failure is not None:
                raise self._failure
            if self._last is NOTHING:
                raise self._action._misshapen_("ended without a state")
        except BaseException as error:
            failure = raised(error)
            yield from self._close(source)
            raise
        finally:
            if ended := subscribers.stream_ended:
                if pending := ended.publish(StreamEnded(failure), step, step.hook_errors):
                    yield Wait(pending)

    @coroutine
    def _drain(self, source: Any, stream: StreamInfo) -> Routine:
        """Run the action's generator to its end, and keep its final yield or its failure."""
        step, action, channel = self._step, self._action, self._subscribers.item
        is_async, is_shown = isinstance(source, AsyncIterator), self._is_shown
        as_events, mailbox = step.call.reports_events, step.call.mailbox
        can_wait = step.call.can_wait
        name, number, path = step.plan.name, step.sequence_id, step.application.path
        holds_back = not action.single_step  # any yield may turn out to be the result
        allowance = Allowance(step.plan) if step.plan.timeout else None
        try:
            while self._failure is None:
                try:
                    if not is_async:
                        item = next(source)
                    elif allowance is None:
                        item = yield from anext(source).__await__()
                    else:
                        item = yield from allowance.spend_on(anext(source)).__await__()
                except (StopIteration, StopAsyncIteration):
                    return
                except Exception as error:
                    if not holds_back and self._last is not NOTHING:
                        logger.exception("Action %r failed after its final yield", name)
                        return
                    self._failure, item = error, NOTHING  # what is held back is an item after all

                if holds_back:
                    item, self._last = self._last, item
                elif self._last is not NOTHING:
                    raise action._misshapen_("went on after it yielded its state")
                if type(item) is tuple and len(item) == 2:
                    if item[1] is None:
                        item = item[0]
                    elif not holds_back and action._is_ending_(item[1]):
                        item, self._last = NOTHING, item
                if item is NOTHING:
                    continue

                stream.items += 1
                if channel or as_events:
                    event = NewItem(name, number, path, item)
                    if channel:
                        stream.first_item_at = stream.first_item_at or datetime.now(UTC)
                        if pending := channel.publish(event, step, step.hook_errors):
                            yield from pending.__await__()
                    item = event if as_events else item
                if is_shown:
                    yield (item,)
                elif mailbox is not None and (pending := mailbox.put(item, can_wait)):
                    yield from pending.__await__()
        except GeneratorExit:
            raise
        except BaseException as error:
            self._failure = error

    def _close(self, source: Any) -> Routine[None]:
        try:
            if hasattr(source, "aclose"):
                yield Wait(source.aclose())
            elif hasattr(source, "close"):
                source.close()
        except Exception:
            logger.exception("Action %r failed as its stream was closed", self._step.plan.name)
