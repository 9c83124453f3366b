"""The executor of one run of a parallel action: when it is made, and whose it is to shut down."""

import copy
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

from typedburr.application.context import thread_pool
from typedburr.errors import InputError
from typedburr.wording import kind_in_words

DEFAULT_CONCURRENCY = 32


class Pool:
    """Calls the factory on first use, so that async children alone never cost an executor."""

    def __init__(self, factory: Callable[[], Executor], concurrency: int | None) -> None:
        self.is_the_users = factory is not thread_pool
        if not self.is_the_users:
            threads = max(concurrency or 0, DEFAULT_CONCURRENCY)
            factory = partial(ThreadPoolExecutor, threads, thread_name_prefix="typedburr")
        self._factory = factory
        self._executor: Executor | None = None
        self._lock = threading.Lock()

    def executor(self) -> Executor:
        with self._lock:
            if self._executor is None:
                self._executor = _checked(self._factory())
            return self._executor

    def release(self, *, wait: bool) -> None:
        """Shut down what a class has made. What a function gave may be shared, so just drop it."""
        executor, self._executor, factory = self._executor, None, self._factory
        if executor is None:
            return
        maker = factory.func if isinstance(factory, partial) else factory
        if isinstance(maker, type) or getattr(executor, "shutdown_on_end", False):
            executor.shutdown(wait=wait)
        elif wait and is_standard(executor):
            # A standard pool that nobody keeps ends its workers. Through a copy we can wait for it.
            twin, still_kept = copy.copy(executor), weakref.ref(executor)
            del executor
            if still_kept() is None:
                twin.shutdown()


def is_process_pool(executor: Executor) -> bool:
    pools = sys.modules.get("concurrent.futures.process")  # to import it loads multiprocessing
    return pools is not None and isinstance(executor, pools.ProcessPoolExecutor)


def is_standard(executor: Executor) -> bool:
    """Whether it has a fixed number of workers, and a future runs only once it has one."""
    return isinstance(executor, ThreadPoolExecutor) or is_process_pool(executor)


def _checked(executor: Executor) -> Executor:
    if not hasattr(executor, "submit"):
        problem = f"The factory of with_parallel_executor() gave {kind_in_words(executor)}"
        raise InputError(problem, remedy="have it return a concurrent.futures.Executor")
    return executor
