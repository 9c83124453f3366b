"""Hands the children's final states to ``reduce``, sync or async."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any

from typedburr.drivers import Routine, Stopped, Wait, awaited_result_of, result_of
from typedburr.parallelism.fan_out import FanOut
from typedburr.parallelism.mailbox import Mailbox
from typedburr.parallelism.sources import is_async_method
from typedburr.state import State

Reduce = Callable[[State[Any], Any], Any]


def fold(reduce: Reduce, state: State[Any], fan_out: FanOut, can_wait: bool) -> Routine[Any]:
    """What ``reduce`` returns. However it ends, nothing is left running."""
    try:
        if not can_wait:
            outcome = _call(reduce, state, _states(lambda: result_of(fan_out.next_state())))
        elif is_async_method(reduce):
            outcome = yield Wait(_await(reduce, state, fan_out))
        else:
            outcome = yield from _on_a_thread(reduce, state, fan_out)
        if not fan_out.has_started:  # the children are wanted for their effects alone
            while (yield from fan_out.next_state()) is not None:
                pass
    finally:
        yield from fan_out.stop()
    if fan_out.suspension is not None:  # reduce has caught it
        raise fan_out.suspension
    return outcome


def _call(reduce: Reduce, state: State[Any], states: Generator[State[Any], None, None]) -> Any:
    try:
        return reduce(state, states)
    except StopIteration as error:
        raise Stopped(error) from error
    finally:
        states.close()


def _states(next_state: Callable[[], State[Any] | None]) -> Generator[State[Any], None, None]:
    while (state := next_state()) is not None:
        yield state


async def _await(reduce: Reduce, state: State[Any], fan_out: FanOut) -> Any:
    async def states() -> AsyncGenerator[State[Any], None]:
        while (state := await awaited_result_of(fan_out.next_state())) is not None:
            yield state

    async with aclosing(states()) as given:
        return await reduce(state, given)


def _on_a_thread(reduce: Reduce, state: State[Any], fan_out: FanOut) -> Routine[Any]:
    """A sync ``reduce`` blocks for each state, and the loop has to go on to produce it."""
    wants_more: Mailbox[bool] = Mailbox()
    replies: SimpleQueue[State[Any] | BaseException | None] = SimpleQueue()

    def next_state() -> State[Any] | None:
        wants_more.post(True)
        if isinstance(reply := replies.get(), BaseException):
            raise reply
        return reply

    def is_asked() -> Routine[bool]:
        while not wants_more.items:
            if pending := wants_more.wait(True):
                yield Wait(pending)
        return wants_more.items.popleft()

    thread = ThreadPoolExecutor(1, "typedburr")
    folded = thread.submit(copy_context().run, _call, reduce, state, _states(next_state))
    folded.add_done_callback(lambda _: wants_more.post(False))
    try:
        while (yield from is_asked()):
            try:
                replies.put((yield from fan_out.next_state()))
            except Exception as error:
                replies.put(error)
    except BaseException:
        replies.put(asyncio.CancelledError())
        while (yield from is_asked()):
            pass
        raise
    finally:
        thread.shutdown(wait=folded.done())
    return folded.result()
