"""Runs an action with ``blocking=True`` on a thread, so that the event loop goes on."""

from collections.abc import Callable, Iterator
from contextvars import copy_context
from typing import Any, Self

from typedburr.drivers import Stopped

_END = object()


class WorkerThread:
    """One attempt's own thread. The loop's pool would hold all but a few such actions back."""

    def __init__(self) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._pool = ThreadPoolExecutor(1, "typedburr-action")
        self._context = copy_context()

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """It runs after any earlier call, even one that was cancelled and could not be stopped."""
        import asyncio

        future = self._pool.submit(self._context.run, _carrying_stops, function, *arguments)
        return await asyncio.wrap_future(future)

    async def only_call(self, function: Callable[[], Any], *, see_out: bool) -> Any:
        """``call``, and then end the thread. With ``see_out``, a cancellation waits for it."""
        import asyncio

        try:
            return await self.call(function)
        except asyncio.CancelledError:
            if see_out:
                await self.call(_nothing)
            raise
        finally:
            self.close()

    def close(self) -> None:
        self._pool.shutdown(wait=False)


class ItemsOnThread:
    """A sync generator as an async one."""

    def __init__(self, thread: WorkerThread, source: Iterator[Any]) -> None:
        self._thread = thread
        self._source = source

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        if (item := await self._thread.call(next, self._source, _END)) is _END:
            raise StopAsyncIteration
        return item

    async def aclose(self) -> None:
        await self._thread.call(getattr(self._source, "close", _nothing))


def _nothing() -> None:
    pass


def _carrying_stops(function: Callable[..., Any], *arguments: Any) -> Any:
    """An asyncio future cannot hold a ``StopIteration``."""
    try:
        return function(*arguments)
    except StopIteration as error:
        raise Stopped(error) from error
