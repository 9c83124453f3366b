"""Spans, as the hooks hear of them."""

import asyncio
import contextlib
import contextvars
import inspect
from concurrent.futures import ThreadPoolExecutor

import pytest

from application.harness import alone
from support.recording import AsyncRecorder, Recorder
from typedburr import ApplicationBuilder, SingleStepAction, action, streaming_action
from typedburr.tracing import TracerFactory, trace


def traced(act, method="step"):
    """What the hooks hear of spans in one step. Sync and async hooks hear the same."""
    recorders = [Recorder(), AsyncRecorder()] if method == "astep" else [Recorder()]
    builder = ApplicationBuilder().with_actions(act=act).with_entrypoint("act")
    step = getattr(builder.with_hooks(*recorders).build(), method)()
    if method == "astep":
        asyncio.run(step)
    story, *others = map(told, recorders)
    assert all(sorted(other, key=str) == sorted(story, key=str) for other in others)
    assert all(recorder.names[-2] == "post_run_step" for recorder in recorders)
    return story


def told(recorder):
    story = []
    for name, arguments in recorder.calls:
        span = arguments.get("span")
        if name == "pre_start_span":
            story.append(f"{span.uid} {span.name}")
        elif name == "post_end_span":
            story.append(f"end {span.name}" + (" failed" if arguments["exception"] else ""))
        elif name == "do_log_attributes":
            story.append((span and span.name, arguments["attributes"]))
    return story


@pytest.mark.parametrize("method", ["step", "astep"])
def test_spans_nest_and_take_attributes(method):
    @action(reads=[], writes=[])
    def act(state, *, __tracer: TracerFactory):
        with __tracer("outer") as outer:
            with __tracer("first"):
                outer.log_attribute("a", 1)
                __tracer.log_attributes(b=2)
            with pytest.raises(KeyError), __tracer("second"):
                raise KeyError
        with __tracer("next"):
            pass
        __tracer.log_attributes(self=3)
        return state

    assert traced(act, method) == [
        *("0:0 outer", "0:0.0 first", ("outer", {"a": 1}), ("first", {"b": 2}), "end first"),
        *("0:0.1 second", "end second failed", "end outer", "0:1 next", "end next"),
        (None, {"self": 3}),
    ]


def test_concurrent_tasks_each_nest_under_their_own_span():
    class Act(SingleStepAction):
        reads = writes = []

        async def run_and_update(self, state, *, __tracer):
            async def branch(name):
                async with __tracer(name):
                    await asyncio.sleep(0)
                    async with __tracer(name * 2):
                        pass

            await asyncio.gather(branch("a"), branch("b"))
            return state

    starts = [line for line in traced(Act(), "astep") if line.startswith("0")]
    assert sorted(starts) == ["0:0 a", "0:0.0 aa", "0:1 b", "0:1.0 bb"]


@trace(input_filterlist=["key"])
def ask(prompt, key=None, **options):
    return prompt.upper()


@trace(capture_inputs=False, capture_outputs=False, span_name="quiet")
async def ask_later(prompt):
    return ask(prompt, key="secret", top=1)


@trace
def words():
    yield ask("a"), "pair"


@trace()
async def later_words():
    yield ask("a"), "pair"


ASKED = ["ask", ("ask", {"prompt": "a"}), ("ask", {"return": "A"}), "end ask"]


def asked(uid):
    return [f"{uid} {ASKED[0]}", *ASKED[1:]]


def test_trace_logs_what_it_is_asked_to():
    @action(reads=[], writes=[])
    async def act(state):
        return {"answer": await ask_later("hi")}, state

    assert traced(act, "astep") == [
        *("0:0 quiet", "0:0.0 ask", ("ask", {"prompt": "hi", "top": 1})),
        *(("ask", {"return": "HI"}), "end ask", "end quiet"),
    ]


def test_one_name_may_stand_for_the_filter_list():
    hidden = trace(capture_outputs=False, input_filterlist="key", span_name="f")(lambda key: {})
    assert traced(action([], [])(lambda state: (hidden("secret"), state))) == ["0:0 f", "end f"]


def test_a_span_ends_even_if_a_hook_fails_on_its_arguments():
    class Failing:
        def do_log_attributes(self, **future_kwargs):
            raise PermissionError

    builder = ApplicationBuilder().with_actions(act=action([], [])(lambda state: ask("a")))
    with pytest.raises(PermissionError):
        builder.with_entrypoint("act").with_hooks(Failing(), recorder := Recorder()).build().step()
    assert told(recorder)[-1] == "end ask failed"


def test_a_traced_generator_spans_its_items_but_not_its_consumer():
    @streaming_action(reads=[], writes=[])
    async def act(state):
        for _ in words():
            yield ask("a")
        async for _ in later_words():
            yield ask("a")
        yield {}, state

    assert traced(act, "astep") == [
        *("0:0 words", *asked("0:0.0"), *asked("0:1"), "end words"),
        *("0:2 later_words", *asked("0:2.0"), *asked("0:3"), "end later_words"),
    ]


def test_a_traced_generator_still_serves_as_a_context_manager():
    tenant = contextvars.ContextVar("tenant", default=None)

    @contextlib.contextmanager
    @trace()
    def as_tenant():
        token = tenant.set("shop")
        with contextlib.suppress(KeyError):
            yield
        tenant.reset(token)

    @contextlib.asynccontextmanager
    @trace()
    async def forgiving():
        with contextlib.suppress(IndexError):
            yield

    @action(reads=[], writes=[])
    async def act(state):
        with as_tenant():
            assert tenant.get() == "shop"
            async with forgiving():
                raise IndexError
            raise KeyError
        return state

    assert traced(act, "astep") == [
        "0:0 as_tenant",
        "0:1 forgiving",
        "end forgiving",
        "end as_tenant",
    ]


def test_an_action_may_itself_be_traced_and_may_use_threads():
    @action(reads=[], writes=[])
    @trace(capture_inputs=False, capture_outputs=False)
    def act(state):
        with ThreadPoolExecutor() as pool:
            pool.submit(contextvars.copy_context().run, ask, "a").result()
        return state

    assert traced(act) == ["0:0 act", *asked("0:0.0"), "end act"]


def test_a_nested_application_has_its_own_spans_and_gives_the_outer_ones_back():
    @action(reads=[], writes=[])
    def inner(state):
        return {"": ask("a")}, state

    @action(reads=[], writes=[])
    def outer(state, *, __tracer):
        with __tracer("around"):
            assert traced(inner) == asked("0:0")
            return {"": ask("a")}, state

    assert traced(outer) == ["0:0 around", *asked("0:0.0"), "end around"]


def test_without_hooks_or_outside_a_step_tracing_changes_nothing():
    @action(reads=[], writes=[])
    def act(state, *, __tracer):
        with __tracer("span") as span:
            span.log_attributes(a=1)
            return {"answer": ask("a")}, state

    assert alone(act).step()[1] == {"answer": "A"}
    assert (asyncio.run(ask_later("a")), list(words())) == ("A", [("A", "pair")])
    assert list(inspect.signature(ask).parameters) == ["prompt", "key", "options"]
