"""Waiting for a persister on threads, so that the event loop does not.

Only async calls come here, and they have loaded asyncio already.
"""

import asyncio
import os
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context

from typedburr.drivers import uninterrupted
from typedburr.storage.database import Gate, T


class Threads:
    """A pool of our own: a locked database must not use up the loop's, which resolves names."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._pools: dict[int, ThreadPoolExecutor] = {}
        """By process: a forked child has none of its parent's threads."""

    async def run(self, work: Callable[[], T]) -> T:
        return await self._start(work)

    async def finish(self, work: Callable[[], T]) -> T:
        """If this is cancelled, ``work`` still ends first, so that no later call overtakes it."""
        return await uninterrupted(self._start(work))

    async def transact(self, send: Callable[[Gate], T], undo: Callable[[], object]) -> T:
        """If this is cancelled, the transaction is called off, or else undone."""
        arrivals: list[str] = []  # the first one wins

        def gate() -> None:
            arrivals.append("commit")
            if arrivals[0] != "commit":
                raise _CalledOff

        sending = self._start(lambda: send(gate))
        try:
            return await asyncio.shield(sending)
        except asyncio.CancelledError:
            arrivals.append("cancellation")
            if arrivals[0] != "commit":
                sending.cancel()
            else:
                with suppress(Exception, asyncio.CancelledError):
                    await uninterrupted(sending)
                await self.finish(undo)
            raise

    def close(self) -> None:
        if (pool := self._pools.pop(os.getpid(), None)) is not None:
            pool.shutdown(wait=False)

    def _start(self, work: Callable[[], T]) -> asyncio.Future[T]:
        process = os.getpid()
        pool = self._pools.get(process) or self._pools.setdefault(
            process, ThreadPoolExecutor(self._width, "typedburr-storage")
        )
        return asyncio.wrap_future(pool.submit(copy_context().run, work))


_shared: weakref.WeakValueDictionary[int, Threads] = weakref.WeakValueDictionary()


def thread_of(owner: object) -> Threads:
    """One thread, the same for all who keep both it and ``owner``, which need not be hashable."""
    return _shared.setdefault(id(owner), Threads(1))


class _CalledOff(Exception):
    """Rolls back a transaction that nobody waits for any longer."""
