"""The async way to drive ``Engine.run``. A sync caller just iterates over it."""

from collections.abc import AsyncGenerator, Callable
from contextlib import closing
from typing import Any

from typedburr.application.engine import Run, Wait


async def advance(run: Run) -> Any:
    """Await what the run asks for, and return what it yields next; ``None`` at its end."""
    resume: Callable[[Any], Any] = run.send
    value = None
    while True:
        try:
            yielded = resume(value)
        except StopIteration:
            return None
        if type(yielded) is not Wait:
            return yielded
        try:
            resume, value = run.send, await yielded.awaitable
        except BaseException as error:  # cancellation too: the engine lets go of the step
            resume, value = run.throw, error


async def steps(run: Run) -> AsyncGenerator[Any, None]:
    with closing(run):
        while (step := await advance(run)) is not None:
            yield step
