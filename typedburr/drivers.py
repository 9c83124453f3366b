"""The ways to drive a generator that does no waiting of its own.

It yields a ``Wait`` only if its caller is async, so a sync caller just iterates over it.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator
from contextlib import suppress
from contextvars import Context
from types import coroutine
from typing import Any

from typing_extensions import TypeVar

T = TypeVar("T", default=Any)
Routine = Generator[Any, Any, T]
"""Code that sync and async callers share. ``Routine[T]`` returns a ``T``."""

_NONE_YET = object()


class Wait:
    """Asks the driver to await something, and to send back its value or throw in its error."""

    __slots__ = ("awaitable",)

    def __init__(self, awaitable: Awaitable[Any]) -> None:
        self.awaitable = awaitable


class Abandoned(BaseException):
    """Thrown into a run to end it. Unlike ``GeneratorExit``, it lets the run wait on its way out.

    Its argument, if it has one, is what the hooks are told.
    """


class Stopped(RuntimeError):
    """Carries an action's ``StopIteration`` through the generators, which would replace it."""

    def __str__(self) -> str:
        return "An action raised StopIteration"


def raised(error: BaseException) -> BaseException:
    """``error`` as hooks and recovery are to see it."""
    carried = isinstance(error, (Stopped, Abandoned)) and error.args
    return error.args[0] if carried else error


def finish(run: Routine) -> Any:
    """Drive a run that has nothing to wait for, and return the last thing that it yields."""
    last = None
    for last in run:  # noqa: B007
        pass
    return last


def result_of(run: Routine[T]) -> T:
    """Drive a run that yields nothing, and return what it returns."""
    try:
        next(run)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise AssertionError("A run that cannot wait has yielded")


async def awaited_result_of(run: Routine[T]) -> T:
    """``result_of``, for a run that yields only what is to be awaited."""
    if (last := await advance(_yielding_its_result(run))) is None:
        raise Abandoned
    result: T = last[0]
    return result


def _yielding_its_result(run: Routine) -> Routine[None]:
    yield ((yield from run),)


async def advance(run: Routine, error: BaseException | None = None) -> Any:
    """Await what the run asks for, and return what it yields next; ``None`` at its end."""
    resume: Callable[[Any], Any] = run.send if error is None else run.throw
    value: Any = error
    while True:
        try:
            yielded = resume(value)
        except (StopIteration, Abandoned):
            return None
        if type(yielded) is not Wait:
            return yielded
        try:
            resume, value = run.send, await yielded.awaitable
        except GeneratorExit:  # the task is being destroyed
            give_up(run, Abandoned())
            raise
        except BaseException as failure:  # cancellation too: the run lets go of its step
            resume, value = run.throw, failure


async def uninterrupted(work: Awaitable[T]) -> T:
    """Await ``work``. A cancellation is raised only once that has ended.

    It may come any number of times: anyio, and so FastAPI, repeats one at every ``await``.
    """
    import asyncio

    running = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        while not running.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([running])
        if not running.cancelled():
            running.exception()  # or asyncio would log it as lost
        raise


async def steps(run: Routine) -> AsyncGenerator[Any, None]:
    try:
        while (step := await advance(run)) is not None:
            yield step
    finally:
        await advance(run, Abandoned())


def give_up(run: Routine, reason: Abandoned) -> None:
    """End the run at once. Whatever it would still wait for is dropped."""
    try:
        while type(yielded := run.throw(reason)) is Wait:
            if isinstance(yielded.awaitable, Coroutine):
                yielded.awaitable.close()
    except (StopIteration, Abandoned):
        pass


@coroutine
def within(context: Context, work: Any, request: Any = _NONE_YET) -> Generator[Any, Any, Any]:
    """Await the coroutine ``work`` with the variables of ``context``, whichever task is awaiting.

    ``request`` is what it yielded last, if it has begun. A tuple is no request to the event loop
    but a stream's item: it is returned, and ``work`` is left paused.
    """
    while type(request) is not tuple:
        try:
            resume, value = work.send, None if request is _NONE_YET else (yield request)
        except BaseException as error:
            resume, value = work.throw, error
        try:
            request = context.run(resume, value)
        except StopIteration as stop:
            return stop.value
    return request
