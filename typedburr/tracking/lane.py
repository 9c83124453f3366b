"""Keeps the tracker's talk with a database server off the event loop."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache

from typedburr.lifecycle.base import OnAThread
from typedburr.storage.shutdown import unless_shutting_down

_unfinished: set[Future[None]] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unfinished.clear)


class Lane:
    """Does one application's work in order, though a cancelled call does not wait for its part."""

    def __init__(self) -> None:
        self._last: Future[None] | None = None

    def do(self, work: Callable[[], object]) -> OnAThread | None:
        """On a thread if this one has an event loop, and else at once."""
        before = self._last

        def in_turn() -> None:
            if before is not None:
                wait([before])
            work()

        if (asyncio := sys.modules.get("asyncio")) is not None:
            with unless_shutting_down():  # which also drops the error for there being no loop
                asyncio.get_running_loop()
                self._last = last = _threads(os.getpid()).submit(in_turn)
                _unfinished.add(last)
                last.add_done_callback(_unfinished.discard)
                return OnAThread(last)
        in_turn()
        return None


def wait_for_lanes() -> None:
    wait(_unfinished.copy())


@lru_cache(maxsize=1)
def _threads(process: int) -> ThreadPoolExecutor:
    """Not the loop's own, which blocking actions may fill. A forked child needs new ones."""
    return ThreadPoolExecutor(10, "typedburr-tracker")
