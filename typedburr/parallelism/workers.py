"""``Workers``: runs each child on the event loop, on a thread or in another process."""

import asyncio
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from typing import Any, cast

from typedburr.application.context import thread_pool
from typedburr.drivers import Routine, Wait
from typedburr.errors import ActionError
from typedburr.parallelism import transport
from typedburr.parallelism.child import Inheritance
from typedburr.parallelism.jobs import Job
from typedburr.parallelism.loops import AnyFuture, LoopBridge, as_task, outcome_of
from typedburr.parallelism.mailbox import Mailbox
from typedburr.parallelism.pools import DEFAULT_CONCURRENCY, Pool, is_standard
from typedburr.parallelism.spawning import Spawner

_POLL = 0.05
"""Seconds between looks at a pool whose size we cannot ask for."""
_STALL = 0.5
"""Seconds after which a caller whose children get no worker may itself be holding the last."""
_POOL_THREAD = re.compile(r".*_\d+")
"""How a ``ThreadPoolExecutor`` names its threads."""


class Running:
    """A job that has been started."""

    def __init__(self, job: Job, future: AnyFuture, dumps: transport.Dumps | None = None) -> None:
        self.job = job
        self.future = future
        self.dumps = dumps
        self.call: _Call | None = None
        """Only on a thread, where it can be taken back from the pool."""
        self.is_queued = self.was_cancelled = False

    def outcome(self) -> transport.Report:
        child = self.job.child
        try:
            result = outcome_of(self.future)
            if isinstance(result, transport.Reply):
                return transport.unpack(result, child, self.dumps)
        except BaseException as error:
            result = error
        return transport.Report(result, child.place, [])


class _Call:
    """It has the parent's context variables, unless an executor that we do not know pickles it."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._variables = copy_context()

    def __call__(self) -> Any:
        return self._variables.run(self._job.run)

    def __reduce__(self) -> tuple[Any, ...]:
        has_a_loop = self._job.child.inheritance.loop is not None
        return partial, (transport.serve, (self._job.portable(), has_a_loop), None)


class Workers:
    def __init__(self, spawner: Spawner, concurrency: int | None, can_wait: bool) -> None:
        inherited = spawner.inheritance
        self.limit = concurrency or DEFAULT_CONCURRENCY
        """How many children may be unfinished at once."""
        self.unfinished: dict[AnyFuture, Running] = {}
        self._done: Mailbox[AnyFuture] = Mailbox()
        self._can_wait = can_wait
        self._has_a_limit = concurrency is not None
        self._loop = LoopBridge() if can_wait else inherited.loop
        self._pool = inherited.pool or Pool(spawner.services.parallel_executor_factory, concurrency)
        self._owns_the_pool = inherited.pool is None
        self._may_starve = inherited.holds_a_worker
        """Whether to wait for the pool may be to wait for a worker that the caller holds."""
        self._is_open = self._watches_the_pool = False
        self._last_progress = time.monotonic()
        self._taken_back: Future[Any] | None = None
        self._stand_in: ThreadPoolExecutor | None = None
        self._at_the_stand_in: Future[Any] | None = None

    def start(self, job: Job) -> None:
        child = job.child
        if child.runnable.checked.is_async:
            is_first_attempt, loop, _, holds_a_worker = child.inheritance
            child.inheritance = Inheritance(is_first_attempt, loop, self._pool, holds_a_worker)
            return self._add(Running(job, self._start_on_the_loop(job)))
        executor = self._pool.executor()
        if not self._is_open:
            self._open()
        if (dumps := transport.pickler_of(executor)) is not None:
            payload = transport.pack(job, self._loop is not None, dumps)
            return self._add(Running(job, executor.submit(transport.serve, payload, dumps), dumps))
        is_first_attempt = child.inheritance.is_first_attempt
        if isinstance(executor, ThreadPoolExecutor):
            child.inheritance = Inheritance(is_first_attempt, self._loop, self._pool, True)
        else:  # we could not take work back from it, so it is not shared
            child.inheritance = Inheritance(is_first_attempt, self._loop)
            child.services = child.services._replace(parallel_executor_factory=thread_pool)
        call = _Call(job)
        # Until the pool has reached what we took back, more would only pile up in its queue.
        is_busy = self._taken_back is not None and not wait([self._taken_back], timeout=0).done
        running = Running(job, Future() if is_busy else executor.submit(call))
        running.call, running.is_queued = call, not is_busy
        return self._add(running)

    def finished(self) -> Iterator[Running]:
        while self._done.items:
            if (running := self.unfinished.pop(self._done.items.popleft(), None)) is not None:
                self._last_progress = time.monotonic()
                yield running

    def wait(self) -> Routine[None]:
        """Until something may have changed."""
        if self._watches_the_pool and self._size_up_the_pool():
            return
        if self._may_starve:
            self._run_a_queued_child()
        if pending := self._done.wait(self._can_wait, _POLL if self._watches_the_pool else None):
            yield Wait(pending)

    def stop(self, stopped: list[Running]) -> Routine[None]:
        """Cancel what can be, and wait for the rest. All of them are added to ``stopped``."""
        put_off, has_waited = None, False
        try:
            for running in list(self.unfinished.values()):
                running.was_cancelled = running.future.cancel()
            if self._can_wait and self._loop:
                self._loop.cancel_children()
            while not all(future.done() for future in self.unfinished):
                try:
                    if pending := self._done.wait(self._can_wait):
                        yield Wait(pending)
                    self._done.items.clear()
                except asyncio.CancelledError as cancellation:  # or children would be left running
                    put_off = cancellation
                    assert self._loop is not None
                    self._loop.cancel_waits()
            has_waited = True
        finally:
            stopped += [each for each in self.unfinished.values() if each.future.done()]
            self.unfinished.clear()
            self._release(has_waited)
        if put_off is not None:
            raise put_off

    def _release(self, wait: bool) -> None:
        if self._can_wait and self._loop:
            self._loop.close()
        if self._stand_in is not None:
            self._stand_in.shutdown(wait)
        if self._owns_the_pool:
            self._pool.release(wait=wait)

    def _add(self, running: Running) -> None:
        self.unfinished[running.future] = running
        running.future.add_done_callback(self._done.post)

    def _start_on_the_loop(self, job: Job) -> AnyFuture:
        if self._can_wait:
            return as_task(job.arun)
        if self._loop is None:
            raise ActionError("A sync call cannot run an async child", remedy="use arun()")
        return self._loop.submit(job.arun, is_child=True)

    def _open(self) -> None:
        executor, self._is_open = self._pool.executor(), True
        self._watches_the_pool = self._pool.is_the_users and is_standard(executor)
        if isinstance(executor, transport.ClusterExecutor) and not self._has_a_limit:
            self.limit = executor.capacity()

    def _size_up_the_pool(self) -> bool:
        """Go by how many of our children it runs. Returns whether there is room for more now."""
        active = sum(isinstance(each, Future) and each.running() for each in self.unfinished)
        if active:
            self._last_progress = time.monotonic()
        elif time.monotonic() - self._last_progress > _STALL:
            self._may_starve |= bool(_POOL_THREAD.fullmatch(threading.current_thread().name))
        if self._has_a_limit or active <= self.limit * 3 / 4:
            return False
        self.limit *= 2
        return True

    def _run_a_queued_child(self) -> None:
        """On this thread, or on a stand-in for it if it runs the event loop."""
        if self._at_the_stand_in is not None and not self._at_the_stand_in.done():
            return
        for running in self.unfinished.values():
            if (call := running.call) is not None and running.future.cancel():
                break
        else:
            return
        del self.unfinished[running.future]
        if running.is_queued:
            self._taken_back = cast(Future[Any], running.future)
        running.call = None
        if self._can_wait:
            self._stand_in = self._stand_in or ThreadPoolExecutor(1, "typedburr")
            running.future = self._at_the_stand_in = self._stand_in.submit(call)
        else:
            running.future = _result_now(call)
        self._add(running)


def _result_now(call: _Call) -> Future[Any]:
    future: Future[Any] = Future()
    try:
        future.set_result(call())
    except BaseException as error:
        future.set_exception(error)
    return future
