"""A queue with one reader, whose reader and writers may each be a thread or a task."""

import asyncio
import threading
from collections import deque
from collections.abc import Awaitable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from typedburr.drivers import Abandoned

T = TypeVar("T")


class _SleepingThread:
    is_asleep = True

    def __init__(self) -> None:
        self._signals: SimpleQueue[None] = SimpleQueue()

    def sleep(self, timeout: float | None = None) -> None:
        with suppress(Empty):
            self._signals.get(timeout=timeout)

    def wake(self) -> None:
        self.is_asleep = False
        self._signals.put(None)


class _SleepingTask:
    is_asleep = True

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._thread = threading.get_ident()
        self.woken: asyncio.Future[None] = self._loop.create_future()

    def wake(self) -> None:
        self.is_asleep = False
        if threading.get_ident() != self._thread:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self.wake)
        elif not (self.woken.done() or self._loop.is_closed()):
            self.woken.set_result(None)


class Mailbox(Generic[T]):
    """With ``can_wait`` a method returns what to await, if anything. Without, it blocks.

    There is no lock: whoever is about to sleep first signs up to be woken, and then looks again.
    """

    def __init__(self, limit: float = float("inf")) -> None:
        self.items: deque[T] = deque()
        self._limit = limit
        self._is_closed = False
        self._reader: _SleepingThread | _SleepingTask | None = None
        self._writers: list[_SleepingThread | _SleepingTask] = []

    def post(self, item: T) -> None:
        """Add an item, however many there are."""
        self.items.append(item)
        if (reader := self._reader) is not None and reader.is_asleep:
            reader.wake()

    def put(self, item: T, can_wait: bool) -> Awaitable[None] | None:
        """Add an item once there is room. Raises ``Abandoned`` if the reader has gone."""
        if len(self.items) >= self._limit:
            if can_wait:
                return self._put_later(item)
            self._writers.append(writer := _SleepingThread())
            try:
                if self._is_full():
                    writer.sleep()
            finally:
                self._leave(writer)
        if self._is_closed:
            raise Abandoned
        self.items.append(item)  # as in post, since this runs for each token
        if (reader := self._reader) is not None and reader.is_asleep:
            reader.wake()
        return None

    async def _put_later(self, item: T) -> None:
        self._writers.append(writer := _SleepingTask())
        try:
            if self._is_full():
                await writer.woken
        except BaseException:
            self._leave(writer)
            self.admit_a_writer()  # in the place of this one, which may have been woken
            raise
        self._leave(writer)
        if self._is_closed:
            raise Abandoned
        self.post(item)

    def admit_a_writer(self) -> None:
        """The reader calls this each time that it has taken what was there.

        One is enough, as its item brings the reader back. To wake all would cost a switch each.
        """
        if self._writers:
            with suppress(IndexError):
                self._writers.pop(0).wake()

    def wait(self, can_wait: bool, timeout: float | None = None) -> Awaitable[None] | None:
        """For an item. It may end without one."""
        if not can_wait:
            self._reader = thread = _SleepingThread()
            if not self.items:
                thread.sleep(timeout)
            return None
        self._reader = task = _SleepingTask()
        if self.items:
            return None
        if timeout is not None:
            timer = asyncio.get_running_loop().call_later(timeout, task.wake)
            task.woken.add_done_callback(lambda _: timer.cancel())
        return task.woken

    def close(self) -> None:
        self._is_closed = True
        while self._writers:
            self.admit_a_writer()

    def _is_full(self) -> bool:
        return len(self.items) >= self._limit and not self._is_closed

    def _leave(self, writer: _SleepingThread | _SleepingTask) -> None:
        with suppress(ValueError):
            self._writers.remove(writer)
