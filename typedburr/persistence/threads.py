"""Waiting for a database on threads, so that the event loop does not."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from typedburr.persistence.writer import Entry, Writer

T = TypeVar("T")


class Threads:
    """A pool of our own: a locked database must not use up the loop's, which resolves names."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._pools: dict[int, ThreadPoolExecutor] = {}
        """By process: a forked child has none of its parent's threads."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._width,)

    def start(self, function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        process = os.getpid()
        pool = self._pools.get(process) or self._pools.setdefault(
            process, ThreadPoolExecutor(self._width, "typedburr-storage")
        )
        return asyncio.wrap_future(pool.submit(copy_context().run, function, *arguments))

    def close(self) -> None:
        if (pool := self._pools.pop(os.getpid(), None)) is not None:
            pool.shutdown(wait=False)

    async def commit(self, writer: Writer, entry: Entry) -> None:
        """The rest of ``writer.write``. If it is cancelled, the store is left without the entry."""
        gate = _Gate()
        writer.doubt(entry)
        sending = self.start(writer.send, entry, gate.enter)
        try:
            app = await asyncio.shield(sending)
        except asyncio.CancelledError:
            if gate.close():
                sending.cancel()
            else:
                await _to_its_end(sending)
                await _to_its_end(self.start(writer.withdraw))
            raise
        writer.accept(entry, app)


class _Gate:
    """Decides who was first: a transaction that is about to commit, or its cancellation."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entered = self._closed = False

    def enter(self) -> None:
        with self._lock:
            if self._closed:
                raise _CalledOff
            self._entered = True

    def close(self) -> bool:
        """Returns whether that was in time."""
        with self._lock:
            self._closed = True
            return not self._entered


class _CalledOff(Exception):
    """Rolls back a transaction that nobody waits for any longer."""


async def _to_its_end(future: asyncio.Future[Any]) -> None:
    """Wait through any further cancellations, which the first one stands for."""
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError:
            continue
    future.exception()  # on a failure the entry stays in doubt, for the next save to settle
