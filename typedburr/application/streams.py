"""The run of a streaming call, as seen by the consumer of one step."""

import weakref
from collections.abc import Iterator
from contextvars import Context, copy_context
from typing import TYPE_CHECKING, Any

from typedburr.application.calls import Call
from typedburr.application.engine import Engine
from typedburr.application.relay import Opened
from typedburr.drivers import Abandoned, Routine, Wait, advance, give_up, within
from typedburr.errors import ApplicationBusyError, StreamClosedError
from typedburr.events import Event
from typedburr.lifecycle.dispatch import logger
from typedburr.wording import quoted

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Task

_NO_ITEMS: Iterator[Any] = iter(())
_closing: set["Task[None]"] = set()
"""The event loop keeps only weak references to its tasks."""


class StreamingCall:
    """A streaming call, with context variables of its own.

    Those that its actions and hooks set never show in the consumer, who may be a different thread
    or task for each item.
    """

    def __init__(self, engine: Engine, call: Call) -> None:
        self.engine = engine
        self.call = call
        self.run = engine.run(call)
        self.context: Context = copy_context()
        self.loop: AbstractEventLoop | None = None
        if call.can_wait:
            import asyncio

            self.loop = asyncio.get_running_loop()

    def advance(self) -> Any:
        return self.context.run(next, self.run, None)

    async def aadvance(self, error: Abandoned | None = None) -> Any:
        return await within(self.context, advance(self.run, error))

    def give_up(self, reason: Abandoned) -> None:
        self.context.run(give_up, self.run, reason)

    def end_with_this_step(self) -> None:
        """Leave the call to the consumer of its open stream."""
        self.call.reports_steps = False
        self.call.halt_after = frozenset(self.engine.cursor.application.graph.plans)


def begin(streaming: StreamingCall) -> "Stream":
    """Run a sync call up to its first item, event or halt."""
    try:
        return Stream(streaming, streaming.advance())
    except BaseException as error:  # Ctrl-C may come while the run is paused
        streaming.give_up(Abandoned(error))
        raise


class Stream:
    """One step of a ``StreamingCall``, or all of its events.

    It is open until it has an outcome or a failure.
    """

    def __init__(self, streaming: StreamingCall, first: Any) -> None:
        self.streaming = streaming
        self.action: Any = None
        """The ``Action`` that is streaming or that ran last."""
        self.items: Iterator[Any] = _NO_ITEMS
        self.run_in_context = streaming.context.run
        self.outcome: tuple[Any, Any] | None = None
        self.failure: BaseException | None = None
        self.is_open = True
        self.was_abandoned = False
        self.was_displaced = False
        """Whether it was abandoned behind its consumer's back."""
        self.readers: list[object] = []
        """The first is driving the run or awaiting an item. Ctrl-C could leave a lock taken."""
        self.finalizer: weakref.finalize[[], Any] | None = None
        self._closer: Task[None] | None = None
        self.take(first)

    def take(self, yielded: Any) -> None:
        """Note what the run has yielded: a stream, an event, or the step's end."""
        engine = self.streaming.engine
        if isinstance(yielded, Event):
            plan = engine.cursor.standing.plan
            yielded = Opened(plan.action if plan else self.action, _only(yielded))
        if type(yielded) is Opened:
            self.action, self.items = yielded
            engine.stream = self
            return
        # An iteration ends without a step if it halts before the target of an error edge.
        self.action, result, state = yielded or (self.action, None, engine.cursor.standing.state)
        self.outcome = result, state
        self._shut()

    def advance(self) -> bool:
        """Run on to the next items or to the step's end. False if the stream is over."""
        reader = object()
        try:
            self.readers.append(reader)
            if self.readers[0] is reader:
                if not self.is_open:
                    return False
                self.take(self.streaming.advance())
                return True
        except BaseException as error:
            self.fail(error)
            raise
        finally:
            self.readers.remove(reader)
        raise self.busy()

    async def wait_for_more(self, found: object) -> tuple[Any, ...]:
        """The next items, if any. ``found`` is what the stream awaits, or empty at their end."""
        try:
            self.readers.append(self)
            items = await within(self.streaming.context, self.items, found)
            if not items:
                self.take(await self.streaming.aadvance())
            return items or ()
        except BaseException as error:
            self.fail(error)
            raise
        finally:
            self.readers.remove(self)

    def result(self) -> tuple[Any, Any]:
        if self.outcome is None:
            raise self.failure or self.busy()
        return self.outcome

    def check_ending(self) -> None:
        """To run out of items must not look like the end of a stream that another call cut off."""
        if self.was_displaced:
            self.result()

    def busy(self) -> ApplicationBusyError:
        return ApplicationBusyError(
            "Another thread or task is reading this stream",
            action=self.action.name,
            remedy="give a stream one consumer; to stop that one from outside, cancel its task",
        )

    def fail(self, error: BaseException) -> None:
        self.failure = error if isinstance(error, Exception) else self._abandon("was interrupted")
        self._finish(Abandoned(error))  # the run is over, unless an interrupt came between items

    def close(self, why: str = "was closed") -> None:
        """Abandon the stream without waiting for anything."""
        if (reason := self._stop(why)) is not None:
            self._finish(reason)

    async def aclose(self, why: str = "was closed") -> None:
        import asyncio

        if (reason := self._stop(why)) is not None:
            self._finish_soon(reason)
        if self._closer is not None and not self._closer.done():
            await asyncio.wait([self._closer])  # which a cancellation of the caller leaves running

    def drop(self) -> None:
        """Abandon the stream from a finalizer, which may run in any thread."""
        if (reason := self._stop("was dropped")) is None:
            return
        loop = self.streaming.loop
        if loop is None or not loop.is_running():
            self._finish(reason)
        elif _is_current(loop):
            self._finish_soon(reason)
        else:
            loop.call_soon_threadsafe(self._finish_soon, reason)

    def make_way(self, can_wait: bool) -> Routine:
        was_open = self.is_open
        why = "was abandoned for a later call"
        if can_wait:
            yield Wait(self.aclose(why))
        else:
            self.close(why)
        self.was_displaced = was_open and not self.is_open

    def _stop(self, why: str) -> Abandoned | None:
        """The reason to throw into the run, if it is paused in this stream."""

        def stop() -> Abandoned:
            self.is_open, self.items, self.failure = False, _NO_ITEMS, self._abandon(why)
            return Abandoned(self.failure)

        try:
            self.readers.append(stop)
            return self.run_in_context(stop) if self.is_open and self.readers[0] is stop else None
        except RuntimeError:  # the context is in use, to make an item
            return None
        finally:
            self.readers.remove(stop)

    def _finish(self, reason: Abandoned) -> None:
        try:
            self.streaming.give_up(reason)
        finally:
            self._shut()

    def _finish_soon(self, reason: Abandoned) -> None:
        import asyncio

        def done(task: "Task[None]") -> None:
            _closing.discard(task)
            self._finish(reason)  # in case the task was cancelled before it began
            if not task.cancelled() and task.exception():
                logger.error("Could not close a stream", exc_info=task.exception())

        self._closer = asyncio.ensure_future(self.streaming.aadvance(reason))
        self._closer.add_done_callback(done)
        _closing.add(self._closer)

    def _shut(self) -> None:
        self.is_open, self.items = False, _NO_ITEMS
        if self.finalizer is not None:  # it holds the failure, whose traceback holds the container
            self.finalizer.detach()
        if self.streaming.engine.stream is self:
            self.streaming.engine.stream = None

    def _abandon(self, why: str) -> StreamClosedError:
        self.was_abandoned = True
        return StreamClosedError(
            f"The stream of action {quoted(self.action.name)} {why}, so its step did not complete",
            action=self.action.name,
            remedy="call get() first to finish a stream, or run the application again",
        )


def _only(event: Event) -> Routine:
    yield (event,)


def _is_current(loop: "AbstractEventLoop") -> bool:
    import asyncio

    try:
        return asyncio.get_running_loop() is loop
    except RuntimeError:
        return False
