"""``events()`` over children on threads and tasks: liveness, back-pressure and closing."""

import asyncio
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing
from itertools import count

import pytest

from parallelism.agents import Team, around
from parallelism.kit import PATIENCE, Fan, parent
from typedburr import action, streaming_action
from typedburr.events import Item, StepFinished
from typedburr.persistence import InMemoryPersister

pytestmark = pytest.mark.usefixtures("no_thread_is_left")


class AsyncFan(Fan):
    async def reduce(self, state, states):
        return state.update(outs=[each["out"] async for each in states])


class Wrapped(Fan):
    def run_and_update(self, state, **run_kwargs):
        return super().run_and_update(state, **run_kwargs)


SHAPES = {
    "parallel": Fan,
    "async reduce": AsyncFan,
    "wrapped": Wrapped,
    "nested": lambda child, limit=None: Fan(around(Team(around(child))), limit),
}


class Way:
    """How the children run, and how their events are read."""

    def __init__(self, call, children, shape):
        self.is_async, self.children, self.shape = call == "aevents", children, shape
        self.made, self.opened, self.closed = [], [], []

    def app(self, ns, items=None, pause=lambda: 0, limit=None, persister=None):
        def numbers(n):
            self.opened.append(n)
            try:
                for number in count() if items is None else range(items):
                    self.made.append(n)
                    yield number
            finally:
                self.closed.append(n)

        def on_a_thread(state):
            with closing(numbers(state["n"])) as each:
                for number in each:
                    yield number
                    if seconds := pause():
                        time.sleep(seconds)
            yield {}, state.update(out=0)

        async def on_the_loop(state):
            with closing(numbers(state["n"])) as each:
                for number in each:
                    yield number
                    if seconds := pause():
                        await asyncio.sleep(seconds)
            yield {}, state.update(out=0)

        body = on_a_thread if self.children == "threads" else on_the_loop
        child = streaming_action(reads=["n"], writes=["out"])(body)
        builder = parent(SHAPES[self.shape](child, limit), ns)
        return (builder.with_state_persister(persister) if persister else builder).build()

    def read(self, app, take):
        """``take`` gets each event, and returns seconds to sleep, or "stop"."""

        async def main():
            async with aclosing(app.aevents()) as events:
                async for event in events:
                    if (reply := take(event)) == "stop":
                        break
                    if reply:
                        await asyncio.sleep(reply)
            assert sorted(self.opened) == sorted(self.closed)
            assert asyncio.all_tasks() == {asyncio.current_task()}

        if self.is_async:
            return asyncio.run(main())
        with closing(app.events()) as events:
            for event in events:
                if (reply := take(event)) == "stop":
                    break
                if reply:
                    time.sleep(reply)
        assert sorted(self.opened) == sorted(self.closed)


WAYS = [
    ("events", "threads", "parallel"),
    ("events", "threads", "wrapped"),
    ("events", "threads", "nested"),
    ("aevents", "threads", "parallel"),
    ("aevents", "threads", "wrapped"),
    ("aevents", "threads", "nested"),
    ("aevents", "threads", "async reduce"),
    ("aevents", "tasks", "parallel"),
    ("aevents", "tasks", "async reduce"),
    ("aevents", "tasks", "nested"),
]


@pytest.fixture(params=WAYS, ids="-".join)
def way(request):
    return Way(*request.param)


@pytest.mark.parametrize("seed", range(3))
def test_any_timing_loses_no_item_and_keeps_each_childs_order(way, seed):
    chance, heard = random.Random(seed), {}
    pause = lambda: chance.choice([0] * 60 + [0.001])  # noqa: E731

    def take(event):
        if type(event) is Item:
            heard.setdefault(event.path, []).append(event.item)
        return pause()

    way.read(way.app(range(6), 200, pause, chance.randint(1, 6)), take)
    assert list(heard.values()) == [list(range(200))] * len(way.opened)
    assert len(way.opened) in (6, 12)


def test_a_slow_consumer_holds_the_children_back_and_each_gets_its_turn(way):
    paths, ahead, taken = set(), [], count(1)
    children = 6 if way.shape == "nested" else 3

    def take(event):
        if type(event) is Item:
            paths.add(event.path)
            ahead.append(len(way.made) - next(taken))
            if len(ahead) >= (6000 if len(paths) == children else 500_000):
                return "stop"
            return 0.02 * (len(ahead) % 1000 == 1)

    way.read(way.app(range(3)), take)
    assert max(ahead) < 1500
    assert len(paths) == children


@pytest.mark.parametrize("after", [1, 2, 3, 5, 9, 300])
def test_closing_abandons_the_step_and_leaves_nothing_running(way, after):
    app, taken = way.app(range(100), limit=3), count(1)
    way.read(app, lambda event: next(taken) == after and "stop")
    assert len(way.opened) < 20
    assert ("outs" in app.state, app.get_next_action().name) == (False, "fan")
    app.reset_to_entrypoint()  # it is not busy


def test_after_closing_the_finished_children_are_not_repeated(way):
    def take(event):
        return type(event) is StepFinished and event.path == (("fan", 0),) and "stop"

    with InMemoryPersister() as persister:
        app = way.app([0, 10], 200, limit=1, persister=persister)
        way.read(app, take)
        for log in way.made, way.opened, way.closed:
            log.clear()  # the children close over these
        way.read(app, lambda event: None)
    assert 0 not in way.opened
    assert len(app.state["outs"]) == 2


@pytest.mark.parametrize("is_async", [False, True])
def test_an_item_arrives_while_its_child_is_still_running(is_async):
    heard = threading.Event()

    @streaming_action(reads=[], writes=["out"])
    def talk(state):
        yield "hello"
        yield {}, state.update(out=heard.wait(PATIENCE))

    app = parent(Fan(around(Team(talk))), [0]).build()
    way = Way("aevents" if is_async else "events", "threads", "")
    way.read(app, lambda event: type(event) is Item and heard.set())
    assert app.state["outs"] == [[True, True]]


@pytest.mark.parametrize("params", [each for each in WAYS if each[0] == "aevents"], ids="-".join)
@pytest.mark.parametrize("insistent", [False, True])
def test_cancelling_the_consumer_leaves_nothing_running(params, insistent):
    way = Way(*params)
    app = way.app(range(50), pause=lambda: 0.005, limit=2)

    async def read():
        async for _ in app.aevents():
            pass

    async def main():
        reader = asyncio.create_task(read())
        while len(way.made) < 5:
            await asyncio.sleep(0.001)
        reader.cancel()
        while insistent and not reader.done():
            await asyncio.sleep(0)
            reader.cancel()
        await asyncio.wait([reader])
        assert reader.cancelled()
        assert sorted(way.opened) == sorted(way.closed)
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(main())
    assert "outs" not in app.state


def test_ctrl_c_while_waiting_for_an_event_leaves_nothing_running():
    ended = []

    @action(reads=["n"], writes=["out"])
    def interrupt(state):
        time.sleep(0.02)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.05)
        ended.append(state["n"])
        return state.update(out=None)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(parent(Fan(interrupt, 1), range(5)).build().events())
    finally:
        signal.signal(signal.SIGINT, previous)
    assert ended == [0]


@pytest.mark.parametrize("call", ["events", "aevents"])
def test_nested_children_with_events_do_not_deadlock_a_pool_of_one(call):
    way = Way(call, "threads", "nested")
    with ThreadPoolExecutor(1) as pool:
        app = way.app([0, 10], 200).builder.with_parallel_executor(lambda: pool).build()
        way.read(app, lambda event: None)
    assert len(way.made) == 800


def test_a_timeout_covers_children_whose_events_are_read():
    @action(reads=[], writes=["out"])
    async def hang(state):
        await asyncio.Event().wait()

    for timed in AsyncFan(hang), around(hang):
        app = parent(timed.with_timeout(0.02), [0], n=0).build()
        with pytest.raises(TimeoutError, match="its timeout"):
            Way("aevents", "tasks", "").read(app, lambda event: None)
