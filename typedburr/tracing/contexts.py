"""Gives a generator or a coroutine context variables of its own, as a task has."""

from collections.abc import Generator
from contextvars import Context
from types import coroutine
from typing import Any

_NONE_YET = object()


@coroutine
def within(
    context: Context, work: Any, yielded: Any = _NONE_YET, pause_at: type | None = None
) -> Generator[Any, Any, Any]:
    """``yield from work`` or ``await work``, in ``context``, whichever thread or task is asking.

    If ``work`` has begun, pass what it ``yielded`` last. When it yields a ``pause_at``, that is
    returned, and ``work`` is left paused.
    """
    while type(yielded) is not pause_at:
        try:
            resume, value = work.send, None if yielded is _NONE_YET else (yield yielded)
        except BaseException as error:
            resume, value = work.throw, error
        try:
            yielded = context.run(resume, value)
        except StopIteration as stop:
            return stop.value
    return yielded
