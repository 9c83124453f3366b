"""Hands a batch's results to ``reduce``, sync or async."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any

from typedburr.parallelism.batches import AsyncBatch, SyncBatch
from typedburr.parallelism.sources import is_async_method
from typedburr.state import State

Reduce = Callable[[State[Any], Any], Any]


def fold(reduce: Reduce, state: State[Any], batch: SyncBatch, tasks: object) -> Any:
    with closing(batch.results(tasks)) as results:
        outcome = reduce(state, results)
        if not batch.started:  # the children are wanted for their effects alone
            deque(results, maxlen=0)
    return outcome


async def fold_async(reduce: Reduce, state: State[Any], batch: AsyncBatch, tasks: object) -> Any:
    async with aclosing(batch.results(tasks)) as results:
        if is_async_method(reduce):
            outcome = await reduce(state, results)
        else:
            outcome = await _on_a_thread(reduce, state, results)
        if not batch.started:
            async for _ in results:
                pass
    return outcome


async def _on_a_thread(
    reduce: Reduce, state: State[Any], results: AsyncGenerator[State[Any], None]
) -> Any:
    """A sync ``reduce`` blocks for each result, and the loop has to go on to produce it."""
    loop = asyncio.get_running_loop()
    requests: asyncio.Queue[bool] = asyncio.Queue()
    answers: SimpleQueue[State[Any] | BaseException | None] = SimpleQueue()

    def request(another: bool) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(requests.put_nowait, another)

    def states() -> Generator[State[Any], None, None]:
        while True:
            request(True)
            if (answer := answers.get()) is None:
                return
            if isinstance(answer, BaseException):
                raise answer
            yield answer

    thread = ThreadPoolExecutor(1, thread_name_prefix="typedburr")
    folded = thread.submit(copy_context().run, reduce, state, states())
    folded.add_done_callback(lambda _: request(False))
    try:
        while await requests.get():
            try:
                answers.put(await anext(results, None))
            except Exception as error:
                answers.put(error)
    except BaseException:
        answers.put(asyncio.CancelledError())
        while await requests.get():
            pass
        raise
    finally:
        thread.shutdown(wait=folded.done())
    return folded.result()
