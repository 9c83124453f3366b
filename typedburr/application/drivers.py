"""The sync and async ways to drive ``Engine.run``."""

from collections.abc import AsyncGenerator
from contextlib import closing
from typing import Any

from typedburr.application.engine import Halt, Run, Step, Wait


def finish(run: Run) -> Halt:
    """Drive a run that neither waits nor reports its steps."""
    try:
        next(run)
    except StopIteration as stop:
        halt: Halt = stop.value
        return halt
    raise AssertionError("a run of sync actions has nothing to yield")


async def advance(run: Run) -> tuple[bool, Any]:
    """Await what the run asks for, up to its next step (``False``) or its halt (``True``)."""
    resume, value = run.send, None
    while True:
        try:
            yielded = resume(value)
        except StopIteration as stop:
            return True, stop.value
        if type(yielded) is not Wait:
            return False, yielded
        try:
            resume, value = run.send, await yielded.awaitable
        except BaseException as error:  # cancellation too: the engine lets go of the step
            resume, value = run.throw, error  # type: ignore[assignment]


async def steps(run: Run) -> AsyncGenerator[Step, None]:
    with closing(run):
        while not (progress := await advance(run))[0]:
            yield progress[1]
