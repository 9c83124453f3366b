"""Decides where each child runs, and starts it there."""

from collections.abc import Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

from typedburr.application import ApplicationContext
from typedburr.application.context import thread_pool
from typedburr.errors import ActionError
from typedburr.parallelism import transport
from typedburr.parallelism.flights import Flight, InProcess, OnLoop, Remote
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.parallelism.workers import DEFAULT_CONCURRENCY, Workers


class Launcher:
    def __init__(self, parent: ApplicationContext, concurrency: int | None, on_loop: bool) -> None:
        self.limit = concurrency or DEFAULT_CONCURRENCY
        """How many children may be unfinished at once."""
        self.workers = Workers(parent.parallel_executor_factory, concurrency)
        self._concurrency = concurrency
        self._on_loop = on_loop
        self._parent = parent
        self._sharing = replace(parent, parallel_executor_factory=self.workers.executor)
        self._executor: Executor | None = None
        self._can_starve = False
        self._taken_back: Future[Any] | None = None

    def launch(self, index: int, task: SubGraphTask) -> Flight:
        if task._settled and task._settled.is_async:
            if not self._on_loop:
                remedy = "use arun(); in a nested parallel action, make reduce async"
                raise ActionError("A sync call cannot run an async child", remedy=remedy)
            on_loop = OnLoop(index, task, self._sharing)
            on_loop.start()
            return on_loop
        executor = self._executor or self._open()
        if self._dumps is not None:
            remote = Remote(index, task, self._parent)
            remote.start(executor, self._dumps)
            return remote
        in_process = InProcess(index, task, self._parent)
        in_process.start(executor, held_back=self._is_saturated())
        return in_process

    def lend_a_hand(self, flights: Iterable[Flight]) -> None:
        """Run a child that is still queued: the worker that it waits for may be this one."""
        for flight in flights if self._can_starve else ():
            if isinstance(flight, InProcess) and not flight.landed and flight.future.cancel():
                if not flight.held_back:
                    self._taken_back = flight.future
                flight.run_here()
                return

    def _is_saturated(self) -> bool:
        """Whether the pool has yet to reach what we took back. To add more would pile it up."""
        return self._taken_back is not None and not wait([self._taken_back], timeout=0).done

    def _open(self) -> Executor:
        self._can_starve = self.workers.can_starve()
        if self._can_starve and self._on_loop:  # the loop must not block to lend a hand
            self.workers, self._can_starve = Workers(thread_pool, self._concurrency), False
        self._executor = executor = self.workers.executor()
        self._dumps = transport.pickler_of(executor)
        self.limit = self._concurrency or getattr(executor, "_max_workers", DEFAULT_CONCURRENCY)
        # Children pass threads on to their own. Of other workers we cannot take work back.
        shared = self.workers.executor if isinstance(executor, ThreadPoolExecutor) else thread_pool
        self._parent = replace(self._parent, parallel_executor_factory=shared)
        return executor
