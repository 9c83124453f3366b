"""``blocking=True``: a sync action on a thread, under an async call."""

import asyncio
import contextvars
import threading

import pytest

from application.harness import alone
from typedburr import ApplicationBuilder, ApplicationContext, action, streaming_action
from typedburr.errors import ActionError, ConflictError, UndeclaredReadError
from typedburr.persistence import InMemoryPersister

user = contextvars.ContextVar("user")


def blocking(body):
    return action(reads=[], writes=[], blocking=True)(lambda state: ({"it": body(state)}, state))


def test_many_block_at_once_while_the_loop_goes_on():
    together = threading.Barrier(40, timeout=20)

    async def main():
        user.set("a caller")
        act = blocking(lambda _: (together.wait() >= 0, user.get(), ApplicationContext.get()))
        return await asyncio.gather(*(alone(act).arun() for _ in range(40)))

    for _, result, _ in asyncio.run(main()):
        assert (*result["it"][:2], result["it"][2].action_name) == (True, "a caller", "act")


def test_a_sync_call_runs_it_inline():
    app = alone(blocking(lambda _: threading.current_thread()))
    assert app.run()[1]["it"] is threading.current_thread()


@pytest.mark.parametrize(
    ("body", "error"),
    [(lambda state: state["other"], UndeclaredReadError), (lambda _: next(iter(())), RuntimeError)],
)
def test_its_errors_pass_through(body, error):
    with pytest.raises(error):
        asyncio.run(asyncio.wait_for(alone(blocking(body), other=1).arun(), 20))


def test_a_stream_makes_its_items_and_is_closed_on_one_other_thread():
    threads = []

    @streaming_action(reads=[], writes=[], blocking=True)
    def slow(state):
        try:
            for n in range(3):
                threads.append(threading.current_thread())
                yield n
            yield {}, state
        finally:
            threads.append(threading.current_thread())

    async def main():
        _, stream = await alone(slow).astream_result()
        assert [item async for item in stream] == [0, 1, 2]
        threads.clear()
        async with (await alone(slow).astream_result())[1] as stream:
            await anext(stream)

    asyncio.run(main())
    assert threads == [threads[0]] * 2 and threads[0] is not threading.current_thread()


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("cancellations", [1, 5])  # anyio cancels at every await
def test_a_cancelled_step_keeps_its_claim_until_the_thread_is_done(streams, cancellations):
    inside, go_on, store = threading.Event(), threading.Event(), InMemoryPersister()

    @streaming_action(reads=[], writes=[], blocking=True)
    def stream(state):
        yield inside.set(), go_on.wait(20), state

    def build():
        builder = ApplicationBuilder().with_identifiers(app_id="a").with_state_persister(store)
        plain = blocking(lambda _: (inside.set(), go_on.wait(20)))
        builder.with_actions(act=stream if streams else plain)
        return builder.initialize_from(store, True, {}, "act").build()

    async def main():
        running = asyncio.create_task(build().arun())
        await asyncio.to_thread(inside.wait, 20)
        for _ in range(cancellations):
            running.cancel()
            await asyncio.sleep(0.01)
        with pytest.raises(ConflictError):
            await build().arun()
        go_on.set()
        with pytest.raises(asyncio.CancelledError):
            await running

    asyncio.run(main())
    assert build().has_next_action()


def test_an_async_action_cannot_be_blocking():
    async def fetch(state): ...

    with pytest.raises(ActionError, match="leave out blocking"):
        action(reads=[], writes=[], blocking=True)(fetch)
