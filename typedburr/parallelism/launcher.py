"""Decides where each child runs, and starts it there."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import Context, copy_context
from dataclasses import replace
from typing import Any

from typedburr.application import ApplicationContext
from typedburr.application.context import thread_pool
from typedburr.errors import ActionError
from typedburr.parallelism import transport
from typedburr.parallelism.flights import Flight, InProcess, OnLoop, Remote
from typedburr.parallelism.loops import Home
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.parallelism.workers import DEFAULT_CONCURRENCY, Workers, occupied


class Launcher:
    def __init__(self, parent: ApplicationContext, concurrency: int | None, on_loop: bool) -> None:
        self.limit = concurrency or DEFAULT_CONCURRENCY
        """How many children may be unfinished at once."""
        self.home = Home() if on_loop else Home.at_hand()
        """``None`` if this run, and any that it is nested in, is under a sync call."""
        self._workers = Workers(parent.parallel_executor_factory, concurrency)
        self._concurrency = concurrency
        self._on_loop = on_loop
        self._parent = parent
        self._sharing = replace(parent, parallel_executor_factory=self._workers)
        self._occupied: tuple[int, ...] = ()
        """What its children on threads have as ``occupied``; empty until the executor is open."""
        self._dumps: transport.Dumps | None = None
        """What pickles a child, if the executor sends its calls to other processes."""
        self._can_starve = False
        self._taken_back: Future[Any] | None = None

    def launch(self, index: int, task: SubGraphTask) -> Flight:
        assert task._settled is not None
        if self.home is None and (task.graph._is_async or task._settled.has_async_adapters):
            what = "an async child" if task.graph._is_async else "a child with an async adapter"
            raise ActionError(f"A sync call cannot run {what}", remedy="use arun()")
        if task.graph._is_async:
            on_loop = OnLoop(index, task, self._sharing)
            on_loop.start(None if self._on_loop else self.home)
            return on_loop
        if not self._occupied:
            self._open()
        if self._dumps is not None:
            remote = Remote(index, task, self._parent)
            remote.start(self._workers.executor(), self._dumps)
            return remote
        in_process = InProcess(index, task, self._parent)
        executor = None if self._is_saturated() else self._workers.executor()
        in_process.start(executor, self._variables())
        return in_process

    def lend_a_hand(self, flights: Iterable[Flight]) -> None:
        """Run a child that is still queued: the worker that it waits for may be this one."""
        for flight in flights if self._can_starve else ():
            if isinstance(flight, InProcess) and not flight.landed and flight.future.cancel():
                if not flight.held_back:
                    self._taken_back = flight.future
                flight.run_here()
                return

    @contextmanager
    def releasing(self) -> Iterator[None]:
        """Around the wait for the last children. If that is interrupted, nothing more waits."""
        has_waited = False
        try:
            yield
            has_waited = True
        finally:
            self._workers.release(wait=has_waited)

    def _variables(self) -> Context:
        variables = copy_context()
        variables.run(occupied.set, self._occupied)
        if self.home is not None:
            variables.run(self.home.enter)
        return variables

    def _is_saturated(self) -> bool:
        """Whether the pool has yet to reach what we took back. To add more would pile it up."""
        return self._taken_back is not None and not wait([self._taken_back], timeout=0).done

    def _open(self) -> None:
        self._can_starve = self._workers.can_starve()
        if self._can_starve and self._on_loop:  # the loop must not block to lend a hand
            self._workers, self._can_starve = Workers(thread_pool, self._concurrency), False
        executor = self._workers.executor()
        self._occupied = (*occupied.get(), id(executor))
        self._dumps = transport.pickler_of(executor)
        self.limit = self._concurrency or getattr(executor, "_max_workers", DEFAULT_CONCURRENCY)
        # Children pass threads on to their own. Of other workers we cannot take work back.
        shared = self._workers if isinstance(executor, ThreadPoolExecutor) else thread_pool
        self._parent = replace(self._parent, parallel_executor_factory=shared)
