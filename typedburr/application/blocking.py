"""Runs an action with ``blocking=True`` on a thread, so that the event loop goes on."""

from collections.abc import Callable, Iterator
from contextlib import closing
from contextvars import copy_context
from typing import Any, Self

from typedburr.drivers import Stopped, uninterrupted

_END = object()


class WorkerThread:
    """One attempt's own thread. The loop's pool would hold all but a few such actions back."""

    def __init__(self, *, see_out: bool) -> None:
        """With ``see_out`` a cancellation waits for the call, so that a claim outlasts it."""
        from concurrent.futures import ThreadPoolExecutor

        self._pool = ThreadPoolExecutor(1, "typedburr-action")
        self._context = copy_context()
        self._see_out = see_out

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """It runs after any earlier call, even one that was cancelled and could not be stopped."""
        import asyncio

        future = self._pool.submit(self._context.run, _carrying_stops, function, *arguments)
        running = asyncio.wrap_future(future)
        return await (uninterrupted(running) if self._see_out else running)

    async def only_call(self, function: Callable[[], Any]) -> Any:
        with closing(self):
            return await self.call(function)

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
        if hasattr(self._source, "close"):
            await uninterrupted(self._thread.call(self._source.close))


def _carrying_stops(function: Callable[..., Any], *arguments: Any) -> Any:
    """An asyncio future cannot hold a ``StopIteration``."""
    try:
        return function(*arguments)
    except StopIteration as error:
        raise Stopped(error) from error
