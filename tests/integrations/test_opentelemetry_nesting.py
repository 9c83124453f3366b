"""Which span is under which, and which is current, in every way of running."""

import asyncio
import gc
import random
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from opentelemetry import baggage, context
from opentelemetry.sdk.trace import SpanProcessor
from opentelemetry.trace import StatusCode

from integrations.telemetry import Telemetry
from typedburr import ApplicationBuilder, action, lmda, streaming_action
from typedburr.parallelism import MapStates
from typedburr.tracing import trace


@pytest.fixture
def otel(caplog):
    before = context.get_current()
    yield Telemetry()
    assert context.get_current() is before
    assert caplog.get_records("call") == []  # as "Failed to detach context" would be


@pytest.fixture
def work(otel):
    @action(reads=[], writes=[])
    def work(state):
        otel.mark("http")
        return state

    return work


@pytest.fixture
def talk(otel):
    @streaming_action(reads=[], writes=[])
    def talk(state, *, __tracer):
        with __tracer("llm"):
            for word in "ab":
                otel.mark(word)
                yield word, None
        yield {}, state

    return talk


@pytest.fixture
def atalk(otel):
    @streaming_action(reads=[], writes=[])
    async def talk(state, *, __tracer):
        async with __tracer("llm"):
            for word in "ab":
                await asyncio.sleep(0)
                otel.mark(word)
                yield word, None
        yield {}, state

    return talk


async def drain(items):
    return [each async for each in items]


async def get(opening):
    return await (await opening)[1].get()


@pytest.mark.parametrize(
    ("method", "finish"),
    [
        ("step", bool),
        ("run", bool),
        ("iterate", list),
        ("stream_result", lambda pair: pair[1].get()),
        ("stream_iterate", list),
        ("astep", asyncio.run),
        ("arun", asyncio.run),
        ("aiterate", lambda items: asyncio.run(drain(items))),
        ("astream_result", lambda opening: asyncio.run(get(opening))),
        ("astream_iterate", lambda items: asyncio.run(drain(items))),
    ],
)
def test_each_running_method_nests_under_the_users_span(otel, talk, method, finish):
    with otel.within("request"):
        finish(getattr(otel.app(talk), method)())
        otel.mark("after")
    assert otel.tree() == f"request({method}(talk(llm(a b))) after)"
    assert len({span.context.trace_id for span in otel.spans}) == 1


def test_our_spans_and_other_libraries_nest_in_any_order(otel, work):
    @trace()
    def helper():
        otel.mark("sql")

    @action(reads=[], writes=[])
    def mixed(state, *, __tracer):
        with __tracer("ours"):
            with otel.within("theirs"):
                helper()
                otel.app(work).run()
            otel.mark("next")
        otel.mark("last")
        return state

    otel.app(mixed, work).run()
    inner = "ours(theirs(helper(sql) run(work(http))) next)"
    assert otel.tree() == f"run(mixed({inner} last) work(http))"


def test_a_conditions_calls_are_under_the_run(otel, work):
    builder = ApplicationBuilder().with_actions(work).with_entrypoint("work")
    builder.with_transitions(("work", "work", lmda(lambda _: otel.mark("flag"), [])))
    builder.with_hooks(otel.bridge).build().run()
    assert otel.tree() == "run(work(http) flag)"


def test_baggage_reaches_the_action(otel):
    @action(reads=[], writes=[])
    def look(state):
        return {"tenant": baggage.get_baggage("tenant")}, state

    token = context.attach(baggage.set_baggage("tenant", "acme"))
    assert otel.app(look).run()[1] == next(otel.app(look).iterate())[1] == {"tenant": "acme"}
    context.detach(token)


def test_the_consumer_of_iterate_keeps_its_own_span(otel, work, talk):
    app = otel.app(work, talk)
    with otel.within("request"):
        steps = app.iterate()
        next(steps)
        otel.mark("between")
        app.update_state(app.state.update(note=1))
        with otel.within("later"):
            list(steps)
    assert otel.tree() == "request(iterate(work(http) talk(llm(a b))) between later)"


def test_each_item_may_be_read_by_another_thread_under_another_span(otel, talk):
    _, stream = otel.app(talk).stream_result()

    def read():
        with otel.within("send"):
            next(stream, None)
            otel.mark("socket")

    for _ in range(3):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(read).result()
    assert otel.tree() == "stream_result(talk(llm(a b)))" + " send(socket)" * 3


def test_each_item_may_be_read_by_another_task(otel, atalk):
    async def main():
        _, stream = await otel.app(atalk).astream_result()
        while await asyncio.ensure_future(anext(stream, None)):
            otel.mark("socket")

    asyncio.run(main())
    assert otel.tree() == "astream_result(talk(llm(a b))) socket socket"


@pytest.mark.parametrize("how", ["close", "drop", "displace", "thread"])
def test_an_abandoned_stream_ends_its_spans_and_is_no_error(otel, talk, how):
    app = otel.app(talk)
    streams = [app.stream_result()[1]]
    next(streams[0])
    if how == "displace":
        app.run()
    elif how == "thread":
        with ThreadPoolExecutor(1) as pool:
            pool.submit(streams[0].close).result()
    else:
        streams[0].close() if how == "close" else streams.clear()
    later = " run(talk(llm(a b)))" * (how == "displace")
    assert otel.tree() == "stream_result(talk(llm(a)))" + later
    interrupted = [x.name for x in otel.spans if "typedburr.interrupted" in x.attributes]
    assert interrupted == ["talk", "stream_result"]
    assert {span.status.status_code for span in otel.spans} == {StatusCode.UNSET}


def test_a_dropped_async_stream_or_iteration_ends_its_spans(otel, atalk, work):
    async def main():
        await anext((await otel.app(atalk).astream_result())[1])
        await anext(otel.app(work, atalk).aiterate())
        for _ in range(10):
            await asyncio.sleep(0)

    asyncio.run(main())
    assert otel.tree() == "astream_result(talk(llm(a))) aiterate(work(http))"


def test_a_cancelled_step_is_marked_as_interrupted(otel):
    @action(reads=[], writes=[])
    async def hang(state, *, __tracer):
        async with __tracer("wait"):
            asyncio.current_task().cancel()
            await asyncio.Event().wait()
        return state

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(otel.app(hang).arun())
    assert otel.tree() == "arun(hang(wait))"
    causes = {span.attributes["typedburr.interrupted"] for span in otel.spans}
    assert causes == {"asyncio.exceptions.CancelledError"}


def test_a_run_that_is_closed_from_elsewhere_leaves_that_places_span_current(otel):
    @action(reads=[], writes=[])
    async def hang(state):
        await asyncio.sleep(0)
        return state

    run = otel.app(hang).arun()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(run.send, None).result()
    with otel.within("elsewhere"):
        run.close()
        otel.mark("still")
    assert otel.tree() == "arun(hang) elsewhere(still)"


def test_a_span_that_the_action_leaves_open_does_not_outstay_its_step(otel, work):
    @trace()
    def numbers():
        yield from range(3)

    kept = numbers()

    @action(reads=[], writes=[])
    def careless(state):
        next(kept)
        return state

    otel.app(careless, work).run()
    otel.mark("after")
    kept.close()
    assert otel.tree() == "run(careless(numbers) work(http)) after"


def test_spans_opened_in_bare_threads_are_under_their_step(otel):
    @action(reads=[], writes=[])
    def fan(state, *, __tracer):
        def job(_):
            with __tracer("job"):
                otel.mark("http")

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(job, range(3)))
            pool.submit(otel.mark, "unrelated").result()
        return state

    otel.app(fan).run()
    assert otel.tree() == "run(fan(job(http) job(http) job(http))) unrelated"


def test_spans_of_concurrent_tasks_are_siblings(otel):
    @trace()
    async def fetch(name):
        await asyncio.sleep(0)
        otel.mark(name)

    @action(reads=[], writes=[])
    async def fan(state):
        await asyncio.gather(fetch("a"), fetch("b"))
        return state

    asyncio.run(otel.app(fan).arun())
    assert otel.tree() == "arun(fan(fetch(a) fetch(b)))"


@pytest.mark.parametrize("app_id", [None, "shared"])
def test_applications_on_threads_and_tasks_keep_to_their_own_traces(otel, atalk, app_id):
    meeting = threading.Barrier(3, timeout=10)

    @action(reads=[], writes=[])
    def meet(state, *, __tracer):
        meeting.wait()
        with __tracer("together"):
            meeting.wait()
        return state

    async def main():
        await asyncio.gather(*(otel.app(atalk, app_id=app_id).arun() for _ in range(3)))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda app: app.run(), [otel.app(meet, app_id=app_id) for _ in range(3)]))
    asyncio.run(main())
    assert otel.tree() == " ".join(["run(meet(together))"] * 3 + ["arun(talk(llm(a b)))"] * 3)


@pytest.mark.parametrize("seed", range(10))
def test_applications_with_one_id_can_be_interleaved_in_any_order(otel, work, talk, seed):
    def streamed(app):
        for _, stream in app.stream_iterate():
            yield from stream

    rng = random.Random(seed)
    apps = [otel.app(work, talk, app_id="shared") for _ in range(4)]
    running = [rng.choice([streamed, type(app).iterate])(app) for app in apps]
    while running:
        chosen = rng.choice(running)
        with rng.choice([nullcontext(), otel.tracer.start_as_current_span("consumer")]):
            if next(chosen, None) is None:
                running.remove(chosen)
    assert otel.tree().count("iterate(work(http) talk(llm(a b)))") == 4


def fan_out(child, **overrides):
    members = {
        "__name__": "fan",
        "reads": [],
        "writes": [],
        "action": lambda self, state, inputs: child,
        "states": lambda self, state, context, inputs: [state, state],
        "reduce": lambda self, state, states: list(states) and state,
    }
    return type("Fan", (MapStates,), members | overrides)().with_name("fan")


def test_the_children_of_children_are_traced_too(otel, work):
    otel.app(fan_out(fan_out(work))).run()
    inner = "run(fan(run(work(http)) run(work(http))))"
    assert otel.tree() == f"run(fan({inner} {inner}))"


def test_parallel_children_nest_under_the_parents_step(otel, work, atalk):
    otel.app(fan_out(work)).run()
    asyncio.run(otel.app(fan_out(atalk)).arun())
    threads, tasks = " ".join(["run(work(http))"] * 2), " ".join(["arun(talk(llm(a b)))"] * 2)
    assert otel.tree() == f"run(fan({threads})) arun(fan({tasks}))"


def test_the_bridge_keeps_no_span_that_has_ended(otel, work, talk):
    started = weakref.WeakSet()

    class Watcher(SpanProcessor):
        def on_start(self, span, parent_context=None):
            started.add(span)

    @action(reads=[], writes=[])
    def fail(state):
        raise KeyError

    otel.provider.add_span_processor(Watcher())
    kept = otel.app(work, talk)
    kept.run()
    paused = [otel.app(work, talk).iterate(), otel.app(talk).stream_result()[1]]
    list(map(next, paused))
    with pytest.raises(KeyError):
        otel.app(fail).run()
    assert started
    del paused
    gc.collect()
    assert not started
