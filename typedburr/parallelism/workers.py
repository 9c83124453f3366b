"""The executor of one run of a parallel action: whose it is, and who may share it."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial

from typedburr.application.context import thread_pool
from typedburr.errors import InputError

Factory = Callable[[], Executor]

DEFAULT_CONCURRENCY = 32

occupied: ContextVar[tuple[int, ...]] = ContextVar("typedburr_occupied", default=())
"""The ids of the executors in which the running code, or a parent of it, holds a worker."""


class Workers:
    """Calls the factory on first use, so that async children alone never cost a pool.

    Children have it as their factory, so that nested parallel actions can borrow the executor.
    """

    def __init__(self, factory: Factory, concurrency: int | None) -> None:
        if factory is thread_pool:
            threads = max(concurrency or 0, DEFAULT_CONCURRENCY)
            factory = partial(ThreadPoolExecutor, threads, thread_name_prefix="typedburr")
        self._factory = factory
        self._executor: Executor | None = None
        self._lock = threading.Lock()

    def __call__(self) -> Executor:
        """For a child's own code, which may shut down what it gets."""
        return self._factory()

    def executor(self) -> Executor:
        if isinstance(self._factory, Workers):
            return self._factory.executor()
        with self._lock:
            if self._executor is None:
                self._executor = _checked(self._factory())
            return self._executor

    def can_starve(self) -> bool:
        """Whether waiting for the executor may mean waiting for a worker that we hold."""
        executor = self.executor()
        if isinstance(executor, ThreadPoolExecutor):
            with executor._shutdown_lock:  # a new thread starts before the pool has listed it
                if threading.current_thread() in executor._threads:
                    return True
        return id(executor) in occupied.get()

    def release(self, *, wait: bool) -> None:
        """Shut down what a class has made. What a function gave may be shared, so just drop it."""
        executor, self._executor, factory = self._executor, None, self._factory
        if executor is None:
            return
        maker = factory.func if isinstance(factory, partial) else factory
        if isinstance(maker, type) or getattr(executor, "shutdown_on_end", False):
            executor.shutdown(wait=wait)
        elif wait and (threads := _threads_of(executor)):
            still_held = weakref.ref(executor)
            del executor  # a standard pool that is dropped ends its workers by itself
            for thread in () if still_held() else threads:
                thread.join()


def _checked(executor: Executor) -> Executor:
    if not hasattr(executor, "submit"):
        problem = f"The factory of with_parallel_executor() gave a {type(executor).__name__}"
        raise InputError(problem, remedy="have it return a concurrent.futures.Executor")
    return executor


def _threads_of(executor: Executor) -> list[threading.Thread]:
    """Those of a standard pool. A process pool has one, which ends after the processes."""
    if isinstance(executor, ThreadPoolExecutor):
        return list(executor._threads)
    manager = getattr(executor, "_executor_manager_thread", None)
    return [] if manager is None else [manager]
