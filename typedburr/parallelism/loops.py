"""How a child on a thread gets things awaited: by the event loop that its parent runs on."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

AnyFuture = Future[Any] | asyncio.Future[Any]


class _Raised(NamedTuple):
    error: BaseException


def as_task(work: Callable[[], Awaitable[Any]]) -> asyncio.Future[Any]:
    """A task for ``outcome_of``. An ordinary one would stop the loop with a ``SystemExit``."""
    return asyncio.create_task(_guarded(work))


async def _guarded(work: Callable[[], Awaitable[Any]]) -> Any:
    try:
        return await work()
    except BaseException as error:
        return _Raised(error)


def outcome_of(future: AnyFuture) -> Any:
    outcome = future.result()
    if type(outcome) is _Raised:
        raise outcome.error
    return outcome


class _TaskFuture(Future[Any]):
    """A task, as a thread sees it. ``cancel`` only asks: it is done once the task has ended."""

    _task: asyncio.Future[Any]

    def __init__(self, loop: asyncio.AbstractEventLoop, *, is_child: bool) -> None:
        super().__init__()
        self.set_running_or_notify_cancel()
        self.is_child = is_child
        self._loop = loop

    def start(self, work: Callable[[], Awaitable[Any]]) -> None:
        self._task = as_task(work)
        self._task.add_done_callback(self._pass_on)

    def cancel(self) -> bool:
        if self.done():
            return False
        with suppress(RuntimeError):  # the loop has closed meanwhile
            self._loop.call_soon_threadsafe(lambda: self._task.cancel())
        return True

    def _pass_on(self, task: asyncio.Future[Any]) -> None:
        with suppress(InvalidStateError):  # the bridge has closed
            self.set_result(
                _Raised(asyncio.CancelledError()) if task.cancelled() else task.result()
            )


class LoopBridge:
    """The running loop, for the threads of one run of a parallel action."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._unfinished: set[_TaskFuture] = set()
        self._takes_children = self._is_open = True

    def submit(self, work: Callable[[], Awaitable[Any]], *, is_child: bool) -> Future[Any]:
        future = _TaskFuture(self._loop, is_child=is_child)
        with self._lock:
            if self._takes_children if is_child else self._is_open:
                self._unfinished.add(future)
                future.add_done_callback(lambda _: self._unfinished.discard(future))
                self._loop.call_soon_threadsafe(future.start, work)
                return future
        raise asyncio.CancelledError

    def blocking(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """``function``, which the loop now calls and awaits while the caller waits."""

        async def on_the_loop(*arguments: Any) -> Any:
            outcome = function(*arguments)
            return await outcome if isinstance(outcome, Awaitable) else outcome

        return lambda *given: outcome_of(self.submit(partial(on_the_loop, *given), is_child=False))

    def cancel_children(self) -> None:
        """Other work goes on, so that a thread can still save the step that it has run."""
        with self._lock:
            self._takes_children = False
        for future in self._unfinished.copy():
            if future.is_child:
                future.cancel()

    def cancel_waits(self) -> None:
        """Interrupt what threads are having awaited just now."""
        for future in self._unfinished.copy():
            if not future.is_child:
                future.cancel()

    def close(self) -> None:
        """Free any thread that is still waiting, since the loop may end before its work does."""
        with self._lock:
            self._takes_children = self._is_open = False
        for future in self._unfinished.copy():
            if future.cancel():
                future.set_exception(asyncio.CancelledError())
