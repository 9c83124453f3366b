"""The executor of one run of a parallel action: whose it is, and who may share it."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextvars import ContextVar

from typedburr.application.context import thread_pool
from typedburr.errors import InputError

Factory = Callable[[], Executor]

DEFAULT_CONCURRENCY = 32

occupied: ContextVar[tuple[Executor, ...]] = ContextVar("typedburr_occupied", default=())
"""The executors in which the running code, or a parent that waits for it, holds a worker."""


class Workers:
    """Calls the factory on first use, so that async children alone never cost a pool."""

    def __init__(self, factory: Factory, concurrency: int | None) -> None:
        self._factory = self._own_threads if factory is thread_pool else factory
        self._threads = max(concurrency or 0, DEFAULT_CONCURRENCY)
        self._executor: Executor | None = None
        self._owned = False
        self._lock = threading.Lock()

    def executor(self) -> Executor:
        with self._lock:
            if self._executor is None:
                self._executor, self._owned = _call(self._factory)
            return self._executor

    def can_starve(self) -> bool:
        """Whether waiting for the executor may mean waiting for a worker that we hold."""
        executor = self.executor()
        if isinstance(executor, ThreadPoolExecutor):
            with executor._shutdown_lock:  # a new thread starts before the pool has listed it
                if threading.current_thread() in executor._threads:
                    return True
        return executor in occupied.get()

    def __enter__(self) -> None:
        """Around the wait for the last children. If that is interrupted, nothing more waits."""

    def __exit__(self, interruption: object, *_: object) -> None:
        if self._executor is not None and self._owned:
            self._executor.shutdown(wait=interruption is None)

    def _own_threads(self) -> Executor:
        return ThreadPoolExecutor(self._threads, thread_name_prefix="typedburr")


def _call(factory: Factory) -> tuple[Executor, bool]:
    """What the factory gives, and whether it is ours to shut down: nobody else holds it."""
    executor, unshared = factory(), object()
    if not hasattr(executor, "submit"):
        problem = f"The factory of with_parallel_executor() gave a {type(executor).__name__}"
        raise InputError(problem, remedy="have it return a concurrent.futures.Executor")
    alone = sys.getrefcount(executor) == sys.getrefcount(unshared)
    return executor, alone or isinstance(factory, type)
