"""How a child on a thread gets things awaited: by the event loop that its parent runs on."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from typedburr.drivers import Routine, Wait

T = TypeVar("T")

_home: ContextVar["Home | None"] = ContextVar("typedburr_home", default=None)


class Errand(Future[Any]):
    """As with a task, ``cancel`` only asks: it is done once the work has cleaned up."""

    _task: asyncio.Task[Any]

    def __init__(self, loop: asyncio.AbstractEventLoop, *, is_child: bool) -> None:
        super().__init__()
        self.set_running_or_notify_cancel()
        self.is_child = is_child
        self._loop = loop

    def start(self, work: Awaitable[Any]) -> None:
        self._task = asyncio.ensure_future(work)
        self._task.add_done_callback(self._pass_on)

    def cancel(self) -> bool:
        if self.done():
            return False
        with suppress(RuntimeError):  # the loop has closed meanwhile
            self._loop.call_soon_threadsafe(lambda: self._task.cancel())
        return True

    def _pass_on(self, task: asyncio.Task[Any]) -> None:
        error = asyncio.CancelledError() if task.cancelled() else task.exception()
        with suppress(InvalidStateError):  # its home has closed
            if error is None:
                self.set_result(task.result())
            else:
                self.set_exception(error)


class Home:
    """The running loop, for the threads of one run of a parallel action."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._errands: set[Errand] = set()
        self._takes_children = self._is_open = True

    @staticmethod
    def at_hand() -> "Home | None":
        """The one that the caller may wait for. A loop's own thread must not wait."""
        home = _home.get()
        return None if home is None or _is_on_a_loop() else home

    def enter(self) -> None:
        _home.set(self)

    def submit(self, work: Awaitable[Any], *, is_child: bool = False) -> Errand:
        errand = Errand(self._loop, is_child=is_child)
        with self._lock:
            if self._takes_children if is_child else self._is_open:
                self._errands.add(errand)
                errand.add_done_callback(lambda _: self._errands.discard(errand))
                self._loop.call_soon_threadsafe(errand.start, work)
                return errand
        if isinstance(work, Coroutine):
            work.close()
        raise asyncio.CancelledError

    def finish(self, run: Routine) -> Any:
        """``drivers.advance``, on this thread, with only the waiting left to the loop."""
        resume: Callable[[Any], Any] = run.send
        value = None
        while type(yielded := resume(value)) is Wait:
            try:
                resume, value = run.send, self.submit(yielded.awaitable).result()
            except BaseException as failure:
                resume, value = run.throw, failure
        return yielded

    def cancel_children(self) -> None:
        """Other errands go on, so that a thread can still save the step that it has run."""
        with self._lock:
            self._takes_children = False
        for errand in self._errands.copy():
            if errand.is_child:
                errand.cancel()

    def cancel_waits(self) -> None:
        """Interrupt what threads are having awaited just now."""
        for errand in self._errands.copy():
            if not errand.is_child:
                errand.cancel()

    def close(self) -> None:
        """Free any thread that is still waiting, since the loop may end before its errand."""
        with self._lock:
            self._takes_children = self._is_open = False
        for errand in self._errands.copy():
            if errand.cancel():
                errand.set_exception(asyncio.CancelledError())


def with_a_home(function: Callable[[], T]) -> T:
    """Call ``function``. In a process that the parent's loop is not in, start one beside it."""

    async def host() -> T:
        Home().enter()
        return await asyncio.to_thread(function)

    return function() if _home.get() or _is_on_a_loop() else asyncio.run(host())


def _is_on_a_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False
