"""Bounds, laziness, cancellation, nesting, and whose an executor is."""

import asyncio
import pickle
import random
import signal
import threading
import time
import weakref
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import nullcontext
from contextvars import ContextVar
from functools import partial
from itertools import count, islice
from multiprocessing import active_children, get_context

import pytest

from parallelism.kit import (
    PATIENCE,
    Fan,
    Inner,
    aouts,
    async_square,
    die,
    notes,
    outs,
    parent,
    square,
)
from typedburr import ApplicationContext, Retry, State, action, on_error
from typedburr.errors import ActionError
from typedburr.lifecycle import PostRunStepHookAsync
from typedburr.parallelism import map_reduce_action
from typedburr.persistence import AsyncBaseStateSaver

pytestmark = pytest.mark.usefixtures("no_thread_is_left")


def run_async(builder, **inputs):
    async def main():
        try:
            return await asyncio.wait_for(aouts(builder, **inputs), PATIENCE)
        finally:
            assert asyncio.all_tasks() == {asyncio.current_task()}

    return asyncio.run(main())


both_calls = pytest.mark.parametrize("run", [outs, run_async])


class Gauge:
    def __init__(self):
        self.inside, self.peak = set(), 0

    def child(self, *, is_async, pause=lambda: 0.002):
        def enter(state):
            self.inside.add(state["n"])
            self.peak = max(self.peak, len(self.inside))

        def leave(state):
            self.inside.remove(state["n"])
            return state.update(out=state["n"])

        def plain(state):
            enter(state)
            time.sleep(pause())
            return leave(state)

        async def awaited(state):
            enter(state)
            await asyncio.sleep(pause())
            return leave(state)

        return action(reads=["n"], writes=["out"])(awaited if is_async else plain)


@pytest.mark.parametrize("seed", range(12))
def test_any_timing_keeps_the_order_and_the_bound(seed):
    chance, gauge = random.Random(seed), Gauge()
    limit, size = chance.randint(1, 8), chance.randint(0, 60)
    child = gauge.child(is_async=seed % 3 == 2, pause=lambda: chance.choice([0, 0, 0.001, 0.004]))
    run = run_async if seed % 3 else outs
    assert run(parent(Fan(child, limit), range(size))) == list(range(size))
    assert gauge.peak <= limit


@both_calls
@pytest.mark.parametrize(
    ("limit", "workers", "expected"), [(None, None, 32), (50, None, 50), (None, 40, 40)]
)
def test_as_many_run_at_once_as_are_allowed(run, limit, workers, expected):
    together = threading.Barrier(expected)

    @action(reads=[], writes=["out"])
    def meet(state):
        return state.update(out=together.wait(PATIENCE))

    builder = parent(Fan(meet, limit), range(expected))
    if workers:
        builder.with_parallel_executor(lambda: ThreadPoolExecutor(workers))
    assert sorted(run(builder)) == list(range(expected))


def test_async_children_are_bounded_by_default():
    gauge = Gauge()
    run_async(parent(Fan(gauge.child(is_async=True)), range(200)))
    assert gauge.peak == 32


@pytest.mark.parametrize(
    ("run", "child"), [(outs, square), (run_async, square), (run_async, async_square)]
)
def test_tasks_are_drawn_lazily_and_what_is_folded_is_let_go(run, child):
    class Token:
        pass

    alive, closed = weakref.WeakSet(), []

    def without_end(state, context, inputs):
        try:
            for n in count():
                alive.add(token := Token())
                yield State({"n": n, "token": token})
        finally:
            closed.append(True)

    def most_alive(state, states):
        return state.update(outs=max(len(alive) for _ in islice(states, 1000)))

    fan = map_reduce_action(child, without_end, most_alive, [], ["outs"], max_concurrency=4)
    assert run(parent(fan)) <= 40
    assert closed


@both_calls
def test_a_slow_child_does_not_idle_the_other_workers(run):
    overtaken = threading.Event()

    @action(reads=["n"], writes=["out"])
    def race(state):
        if state["n"] == 15:
            overtaken.set()
        return state.update(out=state["n"] > 0 or overtaken.wait(PATIENCE))

    assert all(run(parent(Fan(race, 2), range(20))))


@both_calls
def test_a_failure_in_the_tasks_leaves_nothing_running(run):
    gauge = Gauge()

    class Broken(Fan):
        def states(self, state, context, inputs):
            yield from super().states(state, context, inputs)
            raise LookupError

    with pytest.raises(LookupError):
        run(parent(Broken(gauge.child(is_async=False)), range(5)))
    assert not gauge.inside


@both_calls
def test_of_several_failures_the_first_in_order_is_raised(run):
    together = threading.Barrier(3)

    @action(reads=["n"], writes=[])
    def fail(state):
        together.wait(PATIENCE)
        time.sleep(0.01 * (2 - state["n"]))
        raise KeyError(state["n"])

    with pytest.raises(KeyError, match="0"):
        run(parent(Fan(fail), range(3)))


@both_calls
def test_a_childs_stop_iteration_does_not_pass_for_the_end(run):
    @action(reads=[], writes=[])
    def empty(state):
        return next(iter([]))

    with pytest.raises(StopIteration if run is outs else RuntimeError):
        run(parent(Fan(empty), range(3)))


class AsyncFan(Fan):
    async def reduce(self, state, states):
        return state.update(outs=[each["out"] async for each in states])


class Sleepers:
    """Async children that sleep until they are cancelled, but for the one that fails."""

    def __init__(self, failure=None):
        self.started, self.cleaned = [], []

        @action(reads=["n"], writes=[])
        async def sleep(state):
            if failure and state["n"] == 2:
                raise failure
            self.started.append(state["n"])
            try:
                await asyncio.Event().wait()
            finally:
                await asyncio.sleep(0.001)
                self.cleaned.append(state["n"])

        self.child = sleep


either_reduce = pytest.mark.parametrize("kind", [Fan, AsyncFan])


@either_reduce
@pytest.mark.parametrize("failure", [ValueError, SystemExit, asyncio.CancelledError])
def test_a_failure_cancels_the_async_children_before_it_too(kind, failure):
    sleepers = Sleepers(failure)

    async def main():
        with pytest.raises(failure) as caught:
            await aouts(parent(kind(sleepers.child, 4), range(100)))
        assert sorted(sleepers.cleaned) == sleepers.started == [0, 1, 3]
        assert "child 2 " in notes(caught.value)

    asyncio.run(main())


@either_reduce
def test_cancelling_the_parent_cancels_its_children_and_leaves_the_step_undone(kind):
    sleepers = Sleepers()
    app = parent(kind(sleepers.child, 3), range(100)).build()

    async def main():
        running = asyncio.create_task(app.arun())
        while len(sleepers.started) < 3:
            await asyncio.sleep(0.001)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        assert sorted(sleepers.cleaned) == sleepers.started == [0, 1, 2]

    asyncio.run(main())
    assert app.get_next_action().name == "fan"


@either_reduce
def test_a_cancelled_parent_waits_for_its_threads_with_the_loop_free(kind):
    started, release, ended = threading.Event(), threading.Event(), []

    @action(reads=[], writes=[])
    def block(state):
        started.set()
        ended.append(release.wait(PATIENCE))
        return state

    async def main():
        running = asyncio.create_task(aouts(parent(kind(block, 1), range(5))))
        while not started.is_set():
            await asyncio.sleep(0.001)
        running.cancel()
        assert not (await asyncio.wait([running], timeout=0.02))[0]
        release.set()
        with pytest.raises(asyncio.CancelledError):
            await running

    asyncio.run(main())
    assert ended == [True]


@either_reduce
def test_a_cancellation_just_after_a_failure_leaves_nothing_running(kind):
    started, failed, release, ended = (threading.Event() for _ in range(4))

    @action(reads=["n"], writes=[])
    def fail_or_block(state):
        if state["n"] == 0:
            started.wait(PATIENCE)
            failed.set()
            raise KeyError
        started.set()
        release.wait(PATIENCE)
        ended.set()
        return state

    async def main():
        running = asyncio.create_task(aouts(parent(kind(fail_or_block), [0, 1])))
        await asyncio.to_thread(failed.wait, PATIENCE)
        await asyncio.sleep(0.02)
        running.cancel()
        asyncio.get_running_loop().call_later(0.02, release.set)
        with pytest.raises(asyncio.CancelledError):
            await running
        assert ended.is_set()

    asyncio.run(main())


def test_an_async_reduce_that_stops_early_cancels_the_rest():
    sleepers = Sleepers()

    async def first(state, states):
        return state.update(outs=(await anext(states))["out"])

    actions = [async_square, sleepers.child]
    assert run_async(parent(map_reduce_action(actions, {"n": 3}, first, [], ["outs"]))) == 9
    assert sleepers.cleaned == [3]


def test_a_timeout_covers_the_children():
    sleepers = Sleepers()
    with pytest.raises(TimeoutError, match="its timeout"):
        run_async(parent(AsyncFan(sleepers.child).with_timeout(0.02), [0]))
    assert sleepers.cleaned == sleepers.started


def test_ctrl_c_waits_for_the_running_children_and_starts_no_more():
    ended = []

    @action(reads=["n"], writes=["out"])
    def interrupt(state):
        time.sleep(0.02)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.05)
        ended.append(state["n"])
        return state.update(out=None)

    # A shell starts a background job with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            outs(parent(Fan(interrupt, 1), range(5)))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert ended == [0]


@both_calls
def test_a_childs_failure_is_retried_and_routed_as_the_parents(run):
    tries = []

    @action(reads=[], writes=[])
    def fail(state):
        tries.append(1)
        raise ConnectionError

    @action(reads=[], writes=["outs"])
    def fallback(state):
        return state.update(outs="fallback")

    fan = Fan(fail)
    fan.retry = Retry(attempts=2, on=(ConnectionError,), backoff=0)
    builder = parent(fan, [1]).with_actions(fallback)
    assert (
        run(builder.with_transitions(("fan", "fallback", on_error(ConnectionError)))) == "fallback"
    )
    assert len(tries) == 2


tenant = ContextVar("tenant")


@action(reads=["n"], writes=["out"])
def swap_tenant(state):
    seen = tenant.get()
    tenant.set(state["n"])
    return state.update(out=(seen, ApplicationContext.get().action_name))


@action(reads=["n"], writes=["out"])
async def swap_tenant_async(state):
    return swap_tenant(state)


@pytest.mark.parametrize(
    ("run", "child"),
    [(outs, swap_tenant), (run_async, swap_tenant), (run_async, swap_tenant_async)],
)
def test_each_child_has_its_own_copy_of_the_context_variables(run, child):
    token = tenant.set("acme")
    assert run(parent(Fan(child, 1), range(3))) == [("acme", child.__name__)] * 3
    assert tenant.get() == "acme"
    tenant.reset(token)


@both_calls
@pytest.mark.parametrize("workers", [1, 2, 5])
def test_nested_actions_share_a_bounded_pool_without_deadlock(run, workers):
    threads = set()

    @action(reads=["n"], writes=["out"])
    def where(state):
        threads.add(threading.current_thread())
        return square(state)

    with ThreadPoolExecutor(workers) as pool:
        builder = parent(Fan(Inner(Inner(where))), range(4)).with_parallel_executor(lambda: pool)
        assert run(builder) == [48, 93, 156, 237]
    assert len(threads) <= workers


@both_calls
def test_an_application_may_itself_run_in_the_pool_of_its_children(run):
    with ThreadPoolExecutor(1) as pool:
        builder = parent(Fan(square, 2), range(200)).with_parallel_executor(lambda: pool)
        assert pool.submit(run, builder).result(PATIENCE) == [n**2 for n in range(200)]


def test_nested_children_do_not_pile_up_in_a_busy_pool():
    class Counting(ThreadPoolExecutor):
        submitted = 0

        def submit(self, *arguments):
            self.submitted += 1
            return super().submit(*arguments)

    with Counting(1) as pool:
        builder = parent(Fan(square, 2), range(500)).with_parallel_executor(lambda: pool)
        assert len(pool.submit(outs, builder).result(PATIENCE)) == 500
    assert pool.submitted < 10


def test_async_actions_nest():
    class AsyncInner(Inner):
        async def reduce(self, state, states):
            return state.update(out=sum([each["out"] async for each in states]))

    with ThreadPoolExecutor(1) as pool:
        builder = parent(Fan(AsyncInner(AsyncInner(square), 1), 1), range(4))
        assert run_async(builder.with_parallel_executor(lambda: pool)) == [48, 93, 156, 237]


def test_the_async_children_of_a_nested_action_run_on_the_parents_loop():
    @action(reads=[], writes=["out"])
    async def where(state):
        return state.update(out=threading.current_thread() is threading.main_thread())

    assert run_async(parent(Fan(Inner(Inner(where))), range(2))) == [9, 9]
    with pytest.raises(ActionError, match="arun"):
        outs(parent(Fan(Inner(where)), range(2)))


@pytest.mark.parametrize("failure", [ValueError, SystemExit])
def test_a_failure_cancels_async_grandchildren_and_is_what_is_raised(failure):
    sleepers = Sleepers(failure)
    with pytest.raises(failure) as caught:
        run_async(parent(Fan(Inner(sleepers.child)), [10, 0]))
    assert sorted(sleepers.cleaned) == sorted(sleepers.started) != []
    assert 'child 1 ("Inner"' in notes(caught.value)


def test_a_timeout_covers_async_grandchildren():
    sleepers = Sleepers()
    with pytest.raises(TimeoutError, match="its timeout"):
        run_async(parent(AsyncFan(Inner(sleepers.child)).with_timeout(0.05), [0]))
    assert sorted(sleepers.cleaned) == sorted(sleepers.started)


def test_a_sync_call_on_the_loops_thread_is_refused_async_children():
    @action(reads=[], writes=["out"])
    async def blocking(state):
        return state.update(out=outs(parent(Fan(async_square), [1])))

    with pytest.raises(ActionError, match="A sync call"):
        run_async(parent(Fan(Inner(blocking)), [0]))


def test_cancelling_again_interrupts_a_save_that_a_thread_waits_for():
    saving, threads = threading.Event(), []

    @action(reads=[], writes=[])
    def enlist(state):
        threads.append(threading.current_thread())
        return state

    class Stuck(AsyncBaseStateSaver):
        async def save(self, *record, **kwargs):
            saving.set()
            await asyncio.Event().wait()

    class Saved(AsyncFan):
        def state_persister(self):
            return Stuck()

    async def main():
        running = asyncio.create_task(aouts(parent(Saved(enlist), [0])))
        while not running.done():
            await asyncio.sleep(0.001)
            if saving.is_set():
                running.cancel()

    asyncio.run(main())
    assert not threads[0].is_alive()


@both_calls
def test_an_executor_that_a_function_gives_is_never_shut_down(run):
    with ThreadPoolExecutor(2) as one, ThreadPoolExecutor(2) as other:
        for pool in one, other, one:
            builder = parent(Fan(Inner(square)), [0]).with_parallel_executor(iter([pool]).__next__)
            assert run(builder) == [5]


@both_calls
@pytest.mark.parametrize("n", [3, "fails"])
@pytest.mark.parametrize(
    "make", [lambda: ThreadPoolExecutor(2), lambda: ProcessPoolExecutor(1, get_context("spawn"))]
)
def test_a_standard_pool_that_nobody_keeps_leaves_no_worker(run, make, n):
    before = set(threading.enumerate()), set(active_children())
    with nullcontext() if n == 3 else pytest.raises(TypeError):
        run(parent(Fan(square), [n]).with_parallel_executor(make))
    assert set(threading.enumerate()) <= before[0]
    assert set(active_children()) <= before[1]


@both_calls
@pytest.mark.parametrize("wrap", [lambda kind: kind, lambda kind: partial(kind, 2)])
@pytest.mark.parametrize("n", [3, "fails"])
def test_an_executor_that_a_class_made_is_shut_down(run, wrap, n):
    calls = []

    class Pool(ThreadPoolExecutor):
        def shutdown(self, wait):
            calls.append(wait)
            super().shutdown(wait)

    with nullcontext() if n == 3 else pytest.raises(TypeError):
        run(parent(Fan(square), [n]).with_parallel_executor(wrap(Pool)))
    assert calls == [True]


@both_calls
def test_a_child_that_asks_for_an_executor_does_not_get_its_siblings(run):
    @action(reads=["n"], writes=["out"])
    def negate(state, *, __context):
        with __context.parallel_executor_factory() as executor:
            return state.update(out=executor.submit(int.__neg__, state["n"]).result())

    assert run(parent(Fan(negate, 1), range(3))) == [0, -1, -2]


def test_async_children_cost_no_executor():
    builder = parent(Fan(async_square), [3]).with_parallel_executor(pytest.fail)
    assert run_async(builder) == [9]


@both_calls
def test_an_executor_may_run_each_call_at_once(run):
    class Inline(Executor):
        def submit(self, function, /, *arguments):
            future = Future()
            future.set_result(function(*arguments))
            return future

    assert run(parent(Fan(square), [2, 3]).with_parallel_executor(Inline)) == [4, 9]
    assert run(parent(Fan(Inner(square)), [0]).with_parallel_executor(Inline)) == [5]


@both_calls
def test_an_unknown_executor_may_pickle_its_calls(run):
    class Copying(ThreadPoolExecutor):
        def submit(self, function, /):
            return super().submit(pickle.loads(pickle.dumps(function)))

    assert run(parent(Fan(square), [2, 3]).with_parallel_executor(lambda: Copying(2))) == [4, 9]


def test_a_worker_that_dies_fails_the_step_and_names_a_child():
    builder = parent(Fan(die), [1])
    builder.with_parallel_executor(lambda: ProcessPoolExecutor(1, get_context("spawn")))
    with pytest.raises(BrokenExecutor) as caught:
        run_async(builder)
    assert "child 0 " in notes(caught.value)


def test_an_async_hook_that_follows_children_on_threads_is_awaited_on_the_loop():
    heard = []

    class Follower(PostRunStepHookAsync):
        follows_children = True

        async def post_run_step(self, *, action, **future_kwargs):
            heard.append((action.name, threading.current_thread() is threading.main_thread()))

    assert run_async(parent(Fan(square), [2, 3]).with_hooks(Follower())) == [4, 9]
    assert heard == [("square", True), ("square", True), ("fan", True)]
