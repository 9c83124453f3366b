"""Runs the children of parallel actions on a Ray cluster. Needs the ``ray`` extra."""

from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from functools import cache
from typing import Any, ParamSpec, TypeVar

from typedburr.errors import MissingExtraError, RayNotStartedError
from typedburr.parallelism.transport import ClusterExecutor

__all__ = ["RayExecutor", "RayNotStartedError"]

P = ParamSpec("P")
T = TypeVar("T")


class RayExecutor(ClusterExecutor):
    """Runs each call as a Ray task, on the cluster that ``ray.init()`` has connected to.

    ``options`` are those of ``ray.remote``, such as ``num_gpus`` or ``max_retries``. With
    ``shutdown_on_end``, shutting this down also disconnects from Ray.
    """

    def __init__(self, shutdown_on_end: bool = False, **options: Any) -> None:
        ray = _ray()
        from typedburr.integrations._ray_pickler import dumps, in_a_worker

        self.shutdown_on_end = shutdown_on_end
        self.dumps = dumps
        if ray.is_initialized() and in_a_worker():
            options.setdefault("num_cpus", 0)  # their waiting parents may hold every CPU
        self._options = options
        self._task = _remote_call().options(**options)
        self._running: dict[Future[Any], object] = {}
        self._closed = False

    def capacity(self) -> int:
        """How many calls the cluster's CPUs have room for."""
        cpus = _connected().cluster_resources().get("CPU", 0)
        return max(1, int(cpus / (self._options.get("num_cpus") or 1)))

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        if self._closed:
            raise RuntimeError("cannot schedule new futures after shutdown")
        _connected()
        reference = self._task.remote(fn, *args, **kwargs)
        # Ray's own future can be cancelled while its task runs on, so it is not handed out.
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        self._running[future] = reference

        def pass_on(done: Future[T]) -> None:
            if (error := done.exception()) is None:
                future.set_result(done.result())
            else:
                future.set_exception(error)
            del self._running[future]

        reference.future().add_done_callback(pass_on)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """``cancel_futures`` has no effect: a call counts as running once Ray has it."""
        self._closed = True
        if wait:
            futures.wait(self._running.copy())
        if self.shutdown_on_end:
            _ray().shutdown()


def _ray() -> Any:
    try:
        import ray
    except ImportError as error:
        remedy = 'install "typedburr[ray]"'
        raise MissingExtraError("RayExecutor needs Ray", remedy=remedy) from error
    return ray


def _connected() -> Any:
    ray = _ray()
    if not ray.is_initialized():
        raise RayNotStartedError("Ray is not initialized", remedy="call ray.init() first")
    return ray


@cache
def _remote_call() -> Any:
    return _ray().remote(_call)


def _call(function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    return function(*args, **kwargs)
