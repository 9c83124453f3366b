"""The two containers through which a consumer reads a stream, and the calls that give them."""

import weakref
from collections.abc import AsyncGenerator, Generator
from typing import Any, Generic, Self

from typing_extensions import TypeVar

from typedburr.actions import Action
from typedburr.application.calls import Call
from typedburr.application.engine import Engine
from typedburr.application.streams import Stream, StreamingCall, begin
from typedburr.drivers import Abandoned
from typedburr.events import Event, Waiting
from typedburr.state import State
from typedburr.state.core import ModelT_co

ItemT_co = TypeVar("ItemT_co", covariant=True, default=Any)


class _Container(Generic[ModelT_co, ItemT_co]):
    def __init__(self, stream: Stream, owner: object = None) -> None:
        """The step is abandoned when ``owner`` is dropped, by default the container itself."""
        self._stream = stream
        if stream.is_open:
            # Unlike __del__, this keeps the run from being finalized first, in a cycle.
            stream.finalizer = weakref.finalize(owner or self, stream.drop)

    @property
    def action(self) -> Action:
        """The action that is streaming or that ran last. An error edge changes it midway."""
        action: Action = self._stream.action
        return action


class StreamingResultContainer(_Container[ModelT_co, ItemT_co]):
    """The items of a step. The step commits when they run out, by iteration or by ``get()``.

    ``break`` only pauses it. Closing it, leaving its ``with`` block, dropping it, or another
    running call abandons the step.
    """

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> ItemT_co:
        stream = self._stream
        while True:
            try:  # only one thread can be in a context, which saves each item a lock
                found = stream.run_in_context(next, stream.items, None)
            except RuntimeError:
                raise stream.busy() from None
            if found:
                item: ItemT_co = found[0]
                return item
            if not stream.advance():
                stream.check_ending()
                raise StopIteration

    def get(self) -> tuple[Any, State[ModelT_co]]:
        """Finish the stream, and return its result and the new state. It may be called again."""
        for _ in self:
            pass
        return self._stream.result()

    def close(self) -> None:
        """Abandon the step, unless it is over."""
        self._stream.close()
        if self._stream.is_open:
            raise self._stream.busy()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncStreamingResultContainer(_Container[ModelT_co, ItemT_co]):
    """``StreamingResultContainer``, for async code. Cancellation also abandons the step."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> ItemT_co:
        stream = self._stream
        while stream.is_open:
            if stream.readers:
                raise stream.busy()
            found: Any = stream.run_in_context(next, stream.items, ())
            if type(found) is not tuple or not found:
                found = await stream.wait_for_more(found)
            if found:
                item: ItemT_co = found[0]
                return item
        stream.check_ending()
        raise StopAsyncIteration

    async def get(self) -> tuple[Any, State[ModelT_co]]:
        """Finish the stream, and return its result and the new state. It may be called again."""
        async for _ in self:
            pass
        return self._stream.result()

    async def aclose(self) -> None:
        """Abandon the step, unless it is over."""
        await self._stream.aclose()
        if self._stream.is_open:
            raise self._stream.busy()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def each_stream(
    engine: Engine, call: Call
) -> Generator[tuple[Action, StreamingResultContainer], None, None]:
    """A container for each step. One that the consumer leaves unread is finished for them."""
    streaming, stream = StreamingCall(engine, call), None
    try:
        while (first := streaming.advance()) is not None:
            stream = Stream(streaming, first)
            container = StreamingResultContainer[Any, Any](stream)
            yield stream.action, container
            if stream.was_abandoned:
                return
            container.get()
    finally:
        if not _left_to(stream):
            streaming.give_up(Abandoned())


async def each_async_stream(
    engine: Engine, call: Call
) -> AsyncGenerator[tuple[Action, AsyncStreamingResultContainer], None]:
    streaming, stream = StreamingCall(engine, call), None
    try:
        while (first := await streaming.aadvance()) is not None:
            stream = Stream(streaming, first)
            container = AsyncStreamingResultContainer[Any, Any](stream)
            yield stream.action, container
            if stream.was_abandoned:
                return
            await container.get()
    finally:
        if not _left_to(stream):
            await streaming.aadvance(Abandoned())


def _left_to(stream: Stream | None) -> bool:
    """Whether a stream outlives its iteration, as after ``break``. It then ends the call."""
    if stream is None or stream.outcome is not None:
        return False
    stream.streaming.end_with_this_step()
    return True


def each_event(engine: Engine, call: Call) -> Generator[Event, None, None]:
    stream = begin(StreamingCall(engine, call))
    in_context = stream.run_in_context
    with StreamingResultContainer[Any, Event](stream):
        while stream.is_open:
            while events := in_context(next, stream.items, None):
                yield from events
            stream.advance()
        stream.check_ending()
    yield from _waiting(engine)


def each_async_event(engine: Engine, call: Call) -> AsyncGenerator[Event, None]:
    async def generate() -> AsyncGenerator[Event, None]:
        streaming = StreamingCall(engine, call)
        stream = Stream(streaming, await streaming.aadvance())
        in_context = stream.run_in_context
        # The loop closes a generator some time after ``break``, too late for the next statement.
        async with AsyncStreamingResultContainer[Any, Event](stream, itself()):
            while stream.is_open:
                events: Any = in_context(next, stream.items, ())
                if type(events) is not tuple or not events:
                    events = await stream.wait_for_more(events)
                for event in events:
                    yield event
            stream.check_ending()
        for event in _waiting(engine):
            yield event

    itself = weakref.ref(generator := generate())
    return generator


def _waiting(engine: Engine) -> list[Waiting]:
    """These come once the call is over, when the requests are stored and can be answered."""
    requests = engine.cursor.standing.waits.open
    return [Waiting(each.action, each.sequence_id, each.path, each) for each in requests]
