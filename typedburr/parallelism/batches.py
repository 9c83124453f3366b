"""The children of one run of a parallel action: drawn lazily, and handed on in order.

``Batch`` does no waiting. It says what to do next, and its two subclasses do it.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Generator
from concurrent.futures import Future, wait
from contextlib import closing
from enum import Enum, auto
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import Any

from typedburr.errors import ActionError, add_note
from typedburr.parallelism.flights import Flight
from typedburr.parallelism.launcher import Launcher
from typedburr.parallelism.sources import closing_each, each
from typedburr.parallelism.spawning import Spawner
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.state import State
from typedburr.wording import quoted

_LOOK_AHEAD = 2
"""So many times the concurrency may be started ahead of ``reduce``."""
_OVERTAKE = 8
"""Or so many times, while the oldest child keeps it waiting and the workers would be idle."""
_END = object()


class Move(Enum):
    DRAW = auto()
    WAIT = auto()
    HAND_ON = auto()
    STOP = auto()


class Batch:
    _done: SimpleQueue[Flight] | asyncio.Queue[Flight]

    def __init__(self, spawner: Spawner, launcher: Launcher) -> None:
        self.started = False
        """Whether anything has asked for a result."""
        self._spawner = spawner
        self._launcher = launcher
        self._window: deque[Flight] = deque()
        self._indexes = count()
        self._unfinished = 0
        self._exhausted = self._is_stopping = False
        self._failures: list[Flight] = []

    def _next_move(self) -> Move:
        while not self._done.empty():
            self._land(self._done.get_nowait())
        window, limit = self._window, self._launcher.limit
        if self._failures:
            return Move.STOP
        if not window:
            return Move.STOP if self._exhausted else Move.DRAW
        is_ready = window[0].landed
        if not self._exhausted and self._unfinished < limit:
            if len(window) < (_LOOK_AHEAD if is_ready else _OVERTAKE) * limit:
                return Move.DRAW
        return Move.HAND_ON if is_ready else Move.WAIT

    def _start(self, given: Any) -> None:
        if given is _END:
            self._exhausted = True
            return
        if not isinstance(given, SubGraphTask):
            problem = f"tasks() gave a {type(given).__name__}"
            raise ActionError(problem, remedy="yield a SubGraphTask for each child")
        index = next(self._indexes)
        try:
            flight = self._launcher.launch(index, self._spawner.settle(given, index))
        except Exception as error:
            add_note(error, f"Raised when child {index} was to start")
            raise
        self._window.append(flight)
        self._unfinished += 1
        flight.future.add_done_callback(partial(self._report, flight))

    def _report(self, flight: Flight, future: object) -> None:
        self._done.put_nowait(flight)

    def _land(self, flight: Flight) -> None:
        """How a child ends once we have cancelled it, or its own children, does not count."""
        self._unfinished -= 1
        flight.land()
        if flight.error is not None and not flight.called_off:
            if not (self._is_stopping and isinstance(flight.error, asyncio.CancelledError)):
                self._failures.append(flight)

    def _cancel(self) -> list[Flight]:
        """Returns the children that were unfinished."""
        self._is_stopping = True
        unfinished = [flight for flight in self._window if not flight.landed]
        for flight in unfinished:
            flight.called_off = flight.future.cancel()
        return unfinished

    def _raise_first_failure(self) -> None:
        """The first in the order of the tasks, so that timing has the least say."""
        if self._failures:
            flight = min(self._failures, key=lambda failed: failed.index)
            assert flight.error is not None
            name, app_id = quoted(flight.task.graph.entrypoint), quoted(flight.task.application_id)
            add_note(flight.error, f"Raised in child {flight.index} ({name}, app {app_id})")
            raise flight.error


class SyncBatch(Batch):
    _done: SimpleQueue[Flight]

    def results(self, tasks: object) -> Generator[State[Any], None, None]:
        """The final states. However it ends, nothing is left running."""
        self.started, self._done = True, SimpleQueue()
        try:
            with closing(each(tasks)) as drawn:
                while (move := self._next_move()) is not Move.STOP:
                    if move is Move.DRAW:
                        self._start(next(drawn, _END))
                    elif move is Move.HAND_ON:
                        yield self._window.popleft().state
                    else:
                        self._launcher.lend_a_hand(self._window)
                        self._land(self._done.get())
        finally:
            self._stop()
        self._raise_first_failure()

    def _stop(self) -> None:
        # Not by the count of the unfinished, which a KeyboardInterrupt may have upset.
        with self._launcher.releasing():
            running = [flight for flight in self._cancel() if not flight.future.cancelled()]
            wait([flight.future for flight in running])
            for flight in running:
                self._land(flight)


class AsyncBatch(Batch):
    _done: asyncio.Queue[Flight]

    async def results(self, tasks: object) -> AsyncGenerator[State[Any], None]:
        """The final states. However it ends, nothing is left running."""
        self.started, self._done, self._loop = True, asyncio.Queue(), asyncio.get_running_loop()
        try:
            async with closing_each(tasks) as drawn:
                while (move := self._next_move()) is not Move.STOP:
                    if move is Move.DRAW:
                        self._start(await anext(drawn, _END))
                    elif move is Move.HAND_ON:
                        yield self._window.popleft().state
                    else:
                        self._land(await self._done.get())
        finally:
            await self._stop()
        self._raise_first_failure()

    async def _stop(self) -> None:
        """A cancellation that comes meanwhile is put off, or it would leave children running."""
        home, put_off = self._launcher.home, None
        assert home is not None
        with self._launcher.releasing(), closing(home):
            self._cancel()
            home.cancel_children()
            while self._unfinished:
                try:
                    self._land(await self._done.get())
                except asyncio.CancelledError as cancellation:
                    put_off = cancellation
                    home.cancel_waits()
        if put_off is not None:
            raise put_off

    def _report(self, flight: Flight, future: object) -> None:
        if not isinstance(future, Future):
            self._done.put_nowait(flight)
        elif not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._done.put_nowait, flight)
