"""The spans of instrumented libraries, in the tracker's record."""

import asyncio
import gc
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from opentelemetry import context, trace

from integrations.telemetry import Telemetry
from tracking.kit import all_bytes, entries, loop
from typedburr import State, action, streaming_action
from typedburr.errors import HookError
from typedburr.integrations.opentelemetry import record_library_spans
from typedburr.parallelism import MapStates
from typedburr.tracking import LocalTrackingClient

SECRET = "correct-horse-battery"


@pytest.fixture
def otel(monkeypatch):
    otel = Telemetry()
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: otel.provider)
    return otel


@pytest.fixture
def tracker(tmp_path):
    return LocalTrackingClient("demo", tmp_path)


@pytest.fixture
def work(otel):
    @action(reads=[], writes=[])
    def work(state, *, __tracer):
        with __tracer("ours"), otel.within("llm"):
            otel.mark("http")
            with __tracer("parse"):
                otel.mark("schema")
        otel.mark("db")
        return state

    return work


def build(tracker, work, *hooks, app_id="app"):
    builder = loop(work, app_id).with_tracker(tracker).with_hooks(*hooks)
    return builder.with_entrypoint("work").build()


def parents(tracker, name="app"):
    spans = entries(tracker, name)[-1].get("spans", [])
    names = {span["id"]: span["name"] for span in spans}
    assert all(span["end"] >= span["start"] for span in spans)
    return [(span["name"], names.get(span["parent"])) for span in spans]


NESTED = [
    ("ours", None),
    ("llm", "ours"),
    ("http", "llm"),
    ("parse", "ours"),
    ("schema", "parse"),
    ("db", None),
]


def test_they_nest_among_the_actions_own_once_however_often_it_is_asked(otel, tracker, work):
    builder = loop(work, "app").with_tracker(tracker, use_otel_tracing=True)
    builder.with_hooks(record_library_spans()).with_entrypoint("work").build().step()
    assert parents(tracker) == NESTED
    assert otel.tree() == "llm(http schema) db"


def test_beside_a_bridge_neither_side_gets_a_span_twice(otel, tracker, work):
    build(tracker, work, record_library_spans(), otel.bridge).step()
    assert parents(tracker) == NESTED
    assert otel.tree() == "step(work(ours(llm(http parse(schema))) db))"


def test_an_application_that_did_not_ask_records_none(otel, tracker, work):
    record_library_spans()
    build(tracker, work).step()
    assert parents(tracker) == [("ours", None), ("parse", "ours")]


def test_attributes_and_errors_are_kept_and_credentials_are_not(otel, tracker):
    @action(reads=[], writes=[])
    def call(state):
        with suppress(TimeoutError), otel.within("HTTP") as span:
            span.update_name("GET")
            span.set_attribute("url.full", f"https://example.com/?key={SECRET}&q=1")
            span.set_attribute("http.request.header.authorization", [f"Basic {SECRET}"])
            span.set_attribute("llm.headers", str({"api-key": SECRET}))
            span.set_attribute("gen_ai.usage.input_tokens", 12)
            raise TimeoutError(f"no answer from https://ann:{SECRET}@example.com")
        return state

    build(tracker, call, record_library_spans()).step()
    [span] = entries(tracker)[-1]["spans"]
    assert (span["name"], span["attributes"]["gen_ai.usage.input_tokens"]) == ("GET", 12)
    assert span["attributes"]["url.full"] == "https://example.com/?key=<masked>&q=1"
    message = "no answer from https://ann:<masked>@example.com"
    assert span["error"] == {"type": "TimeoutError", "message": message}
    assert SECRET.encode() not in all_bytes(tracker)


def test_concurrent_streams_get_their_own_and_not_their_consumers(otel, tracker):
    @streaming_action(reads=[], writes=[])
    async def talk(state, *, __context):
        for _ in range(2):
            await asyncio.sleep(0)
            otel.mark(__context.app_id)
            yield "word", None
        yield {}, state

    async def consume(name):
        app = build(tracker, talk, record_library_spans(), app_id=name)
        async for _ in (await app.astream_result(halt_after=["work"]))[1]:
            otel.mark("consumer")

    async def both():
        await asyncio.gather(consume("a"), consume("b"))

    asyncio.run(both())
    assert [parents(tracker, name) for name in "ab"] == [[(name, None)] * 2 for name in "ab"]


def test_a_librarys_own_thread_is_followed(otel, tracker):
    @action(reads=[], writes=[])
    def call(state):
        with otel.within("batch"), ThreadPoolExecutor() as pool:
            pool.submit(otel.tracer.start_span, "part", context.get_current()).result().end()
        return state

    build(tracker, call, record_library_spans()).step()
    assert parents(tracker) == [("batch", None), ("part", "batch")]


def test_parallel_children_record_theirs(otel, tracker, work):
    class Fan(MapStates):
        reads, writes = [], []

        def action(self, state, inputs):
            return work

        def states(self, state, context, inputs):
            return [State(), State()]

        def reduce(self, state, states):
            list(states)
            return state

    build(tracker, Fan(), record_library_spans()).step()
    children = entries(tracker)[-1]["children"]
    assert [parents(tracker, each.id) for each in children] == [NESTED] * 2
    assert parents(tracker) == []


def test_a_span_that_is_never_ended_stays_open_and_holds_on_to_nothing(otel, tmp_path):
    @action(reads=[], writes=[])
    def call(state):
        otel.tracer.start_span("forgotten")
        return state

    tracker = LocalTrackingClient("demo", tmp_path)
    build(tracker, call, record_library_spans()).step()
    assert entries(tracker)[-1]["spans"][0]["end"] is None
    watched = weakref.ref(tracker)
    del tracker
    gc.collect()
    assert watched() is None


def test_a_provider_that_cannot_be_listened_to_is_refused(monkeypatch):
    monkeypatch.setattr(trace, "get_tracer_provider", trace.NoOpTracerProvider)
    with pytest.raises(HookError, match="NoOpTracerProvider"):
        record_library_spans()


UNPICKLE = """
import pickle, sys
from opentelemetry import trace
tracer = trace.get_tracer("made before there is a provider")
pickle.load(sys.stdin.buffer)
print(tracer.start_span("a").is_recording())
"""


def test_a_process_without_a_provider_gets_one_even_by_unpickling(otel):
    sent = pickle.dumps(record_library_spans())
    assert subprocess.check_output([sys.executable, "-c", UNPICKLE], input=sent).strip() == b"True"


def test_the_tokens_of_a_real_agent_are_counted_once(otel, tracker):
    from pydantic_ai import Agent
    from pydantic_ai.models.instrumented import InstrumentationSettings
    from pydantic_ai.models.test import TestModel

    agent = Agent(TestModel(), tools=[roll])
    agent.instrument = InstrumentationSettings(tracer_provider=otel.provider)

    @action(reads=[], writes=[])
    async def ask(state):
        usage = (await agent.run("Roll the die")).usage
        return {"tokens": (usage.input_tokens, usage.output_tokens)}, state

    builder = loop(ask).with_entrypoint("work").with_tracker(tracker, use_otel_tracing=True)
    _, result, _ = asyncio.run(builder.build().astep())
    [usage] = entries(tracker)[-1]["usage"]
    assert (usage["calls"], usage["input_tokens"], usage["output_tokens"]) == (2, *result["tokens"])


def roll() -> int:
    return 4


def test_a_key_deep_in_a_client_is_masked_in_a_span_and_in_an_error_that_was_caught(otel, tracker):
    class Client:
        def __init__(self, inner):
            vars(self).update({f"setting_{n}": n for n in range(40)}, inner=inner)

    @action(reads=[], writes=["problem"])
    def work(state, client):
        try:
            with otel.within("llm"):
                raise OSError(f"{SECRET} is not valid")
        except OSError as error:
            return state.update(problem=str(error))

    client = Client(Client(Client({"api_key": SECRET})))
    build(tracker, work.bind(client=client), record_library_spans()).step()
    assert entries(tracker)[-1]["spans"][0]["error"]["message"] == "<masked> is not valid"
    assert SECRET.encode() not in all_bytes(tracker)
