"""The two containers through which a consumer reads a stream, and the calls that give them."""

import weakref
from collections.abc import AsyncGenerator, Generator
from typing import Any, Generic, Self

from typing_extensions import TypeVar

from typedburr.actions import Action
from typedburr.application.calls import Call
from typedburr.application.engine import Engine
from typedburr.application.feed import Course, Feed
from typedburr.drivers import Abandoned, within
from typedburr.errors import ApplicationBusyError
from typedburr.state import State
from typedburr.state.core import ModelT_co

ItemT_co = TypeVar("ItemT_co", covariant=True, default=Any)


class _Container(Generic[ModelT_co, ItemT_co]):
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        if feed.is_open:
            # Unlike __del__, this keeps the run from being finalized first, in a cycle.
            feed.finalizer = weakref.finalize(self, feed.drop)

    @property
    def action(self) -> Action:
        """The action that is streaming or that ran last. An error edge changes it midway."""
        action: Action = self._feed.action
        return action

    def _outcome(self) -> tuple[Any, State[ModelT_co]]:
        if self._feed.outcome is None:
            raise self._feed.failure or self._busy()
        return self._feed.outcome

    def _check_ending(self) -> None:
        """To run out of items must not look like the end of a stream that another call cut off."""
        if self._feed.was_displaced:
            self._outcome()

    def _busy(self) -> ApplicationBusyError:
        return ApplicationBusyError(
            "Another thread or task is reading this stream",
            action=self.action.name,
            remedy="give a stream one consumer; to stop that one from outside, cancel its task",
        )


class StreamingResultContainer(_Container[ModelT_co, ItemT_co]):
    """The items of a step. The step commits when they run out, by iteration or by ``get()``.

    ``break`` only pauses it. Closing it, leaving its ``with`` block, dropping it, or another
    running call abandons the step.
    """

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> ItemT_co:
        feed = self._feed
        while True:
            try:  # only one thread can be in a context, which saves each item a lock
                found = feed.run_in_context(next, feed.items, None)
            except RuntimeError:
                raise self._busy() from None
            if found:
                item: ItemT_co = found[0]
                return item
            if not feed.turn.acquire(False):
                raise self._busy()
            try:
                if not feed.is_open:
                    break
                feed.take(feed.course.advance())
            except BaseException as error:
                feed.fail(error)
                raise
            finally:
                feed.turn.release()
        self._check_ending()
        raise StopIteration

    def get(self) -> tuple[Any, State[ModelT_co]]:
        """Finish the stream, and return its result and the new state. It may be called again."""
        for _ in self:
            pass
        return self._outcome()

    def close(self) -> None:
        """Abandon the step, unless it is over."""
        self._feed.close()
        if self._feed.is_open:
            raise self._busy()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncStreamingResultContainer(_Container[ModelT_co, ItemT_co]):
    """``StreamingResultContainer``, for async code. Cancellation also abandons the step."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> ItemT_co:
        feed = self._feed
        if not feed.turn.acquire(False):
            raise self._busy()
        try:
            while feed.is_open:
                found: Any = feed.run_in_context(next, feed.items, ())
                if type(found) is not tuple:
                    found = await within(feed.course.context, feed.items, found)
                if found:
                    item: ItemT_co = found[0]
                    return item
                feed.take(await feed.course.aadvance())
        except BaseException as error:
            feed.fail(error)
            raise
        finally:
            feed.turn.release()
        self._check_ending()
        raise StopAsyncIteration

    async def get(self) -> tuple[Any, State[ModelT_co]]:
        """Finish the stream, and return its result and the new state. It may be called again."""
        async for _ in self:
            pass
        return self._outcome()

    async def aclose(self) -> None:
        """Abandon the step, unless it is over."""
        await self._feed.aclose()
        if self._feed.is_open:
            raise self._busy()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def each_stream(
    engine: Engine, call: Call
) -> Generator[tuple[Action, StreamingResultContainer], None, None]:
    """A container for each step. One that the consumer leaves unread is finished for them."""
    course, feed = Course(engine, call), None
    try:
        while (first := course.advance()) is not None:
            feed = Feed(course, first)
            container = StreamingResultContainer[Any, Any](feed)
            yield feed.action, container
            if feed.was_abandoned:
                return
            container.get()
    finally:
        if not _left_to(feed):
            course.give_up(Abandoned())


async def each_async_stream(
    engine: Engine, call: Call
) -> AsyncGenerator[tuple[Action, AsyncStreamingResultContainer], None]:
    course, feed = Course(engine, call), None
    try:
        while (first := await course.aadvance()) is not None:
            feed = Feed(course, first)
            container = AsyncStreamingResultContainer[Any, Any](feed)
            yield feed.action, container
            if feed.was_abandoned:
                return
            await container.get()
    finally:
        if not _left_to(feed):
            await course.aadvance(Abandoned())


def _left_to(feed: Feed | None) -> bool:
    """Whether a stream outlives its iteration, as after ``break``. It then ends the call."""
    if feed is None or feed.outcome is not None:
        return False
    feed.course.end_with_this_step()
    return True
