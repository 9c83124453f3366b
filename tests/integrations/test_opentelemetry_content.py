"""What the spans say, and what they keep quiet about."""

import json
import pickle
import subprocess
import sys
from dataclasses import dataclass, field
from datetime import date
from enum import Enum

import pytest
from opentelemetry.trace import StatusCode, get_current_span
from pydantic import BaseModel, Field, SecretStr

from integrations.telemetry import Telemetry
from typedburr import Retry, action, on_error, streaming_action
from typedburr.errors import HookError, StateTypeError, StepLimitError
from typedburr.integrations.opentelemetry import OpenTelemetryBridge
from typedburr.tracing import trace


@pytest.fixture
def otel():
    return Telemetry()


@trace()
def shout(text, api_key=None):
    return text.upper()


@action(reads=["name"], writes=["history", "reply"])
def greet(state, prompt, api_key=None):
    reply = shout(f"{prompt} {state['name']}", api_key)
    return {"said": reply}, state.append(history=prompt).update(reply=reply)


@action(reads=[], writes=[])
def fail(state, *, __tracer):
    with __tracer("inner"):
        raise TimeoutError("no answer")


@action(reads=[], writes=[])
def rest(state, other=None):
    return state


@streaming_action(reads=["name"], writes=[])
def spell(state):
    yield state["name"], None
    yield "!", None
    yield {}, state


def errors_in(otel):
    return [span.name for span in otel.spans if span.status.status_code is StatusCode.ERROR]


def test_spans_name_the_application_the_step_and_the_contract(otel):
    builder = otel.builder(rest, greet).with_state(name="ada").with_identifiers("chat", "user")
    builder.build().run(inputs={"prompt": "hi"})
    identifiers = {"typedburr.app_id": "chat", "typedburr.partition_key": "user"}
    assert otel["run"].attributes == identifiers
    assert otel["greet"].attributes == identifiers | {
        "typedburr.action": "greet",
        "typedburr.sequence_id": 1,
        "typedburr.reads": ("name",),
        "typedburr.writes": ("history", "reply"),
    }


def test_no_value_is_exported_by_default(otel):
    app = otel.builder(greet, spell).with_state(name="private").build()
    app.run(inputs={"prompt": "private"})
    assert otel.tree() == "run(greet(shout) spell)"
    assert "private" not in otel.text().lower()


def test_a_value_that_the_model_refuses_is_not_exported_with_the_error(otel):
    class Model(BaseModel):
        count: int = 0

    @action(reads=[], writes=["count"])
    def spoil(state, text):
        return state.update(count=text)

    with pytest.raises(StateTypeError):
        otel.builder(spoil).with_state(Model()).build().run(inputs={"text": "private"})
    assert errors_in(otel) == ["spoil", "run"]
    assert "private" not in otel.text()


def test_values_are_exported_on_request_but_credentials_are_not():
    otel = Telemetry(export_values=True)
    app = otel.builder(greet, rest).with_state(name="ada", history=["earlier"]).build()
    app.run(inputs={"prompt": "hi", "api_key": "private", "other": [{"Cookie": "private"}]})
    step = otel["greet"].attributes
    assert step["typedburr.input.prompt"] == "hi"
    assert "typedburr.input.other" not in step
    assert json.loads(step["typedburr.result"]) == {"said": "HI ADA"}
    changes = [{"append": {"history": "hi"}}, {"set": {"reply": "HI ADA"}}]
    assert json.loads(step["typedburr.changes"]) == changes
    assert {"text": "hi ada", "return": "HI ADA"}.items() <= otel["shout"].attributes.items()
    assert "private" not in otel.text()
    assert "earlier" not in otel.text()


def test_an_error_is_recorded_on_each_span_that_it_leaves(otel):
    with pytest.raises(TimeoutError):
        otel.app(rest, fail).run()
    assert errors_in(otel) == ["inner", "fail", "run"]
    for span in map(otel.__getitem__, errors_in(otel)):
        (event,) = span.events
        assert span.status.description == "TimeoutError: no answer"
        assert event.name == "exception"
        assert event.attributes["exception.type"] == span.attributes["error.type"] == "TimeoutError"
        assert event.attributes["exception.message"] == "no answer"
        assert "in fail\n" in event.attributes["exception.stacktrace"]


def test_an_error_that_an_edge_handles_fails_the_step_but_not_the_run(otel):
    otel.builder(fail).with_actions(rest).with_transitions(
        ("fail", "rest", on_error(TimeoutError))
    ).build().run()
    assert otel.tree() == "run(fail(inner) rest)"
    assert errors_in(otel) == ["inner", "fail"]


def test_an_error_between_steps_fails_the_run_alone(otel):
    with pytest.raises(StepLimitError):
        otel.app(rest, fail).run(max_steps=1)
    assert errors_in(otel) == ["run"]


def test_an_exception_that_cannot_be_printed_is_still_recorded(otel):
    class Mute(Exception):
        __str__ = None

    @action(reads=[], writes=[])
    def mute(state):
        raise Mute

    with pytest.raises(Mute):
        otel.app(mute).run()
    assert errors_in(otel) == ["mute", "run"]


def test_a_status_that_the_action_sets_is_kept(otel):
    @action(reads=[], writes=[])
    def doubt(state):
        get_current_span().set_status(StatusCode.ERROR)
        return state

    otel.app(doubt).run()
    assert errors_in(otel) == ["doubt"]


def test_retries_are_events_of_one_step(otel):
    failures = [TimeoutError("second"), TimeoutError("first")]

    @action(reads=[], writes=[], retry=Retry(attempts=3, on=(TimeoutError,), backoff=0))
    def flaky(state):
        otel.mark("http")
        if failures:
            raise failures.pop()
        return state

    otel.app(flaky).run()
    assert (otel.tree(), errors_in(otel)) == ("run(flaky(http http http))", [])
    assert otel["flaky"].attributes["typedburr.retries"] == 2
    assert [
        (each.name, each.attributes["typedburr.attempt"], each.attributes["exception.message"])
        for each in otel["flaky"].events
    ] == [("retry", 1, "first"), ("retry", 2, "second")]


def test_a_stream_notes_its_first_item_and_counts_them_all(otel):
    otel.builder(spell).with_state(name="ada").build().stream_result()[1].get()
    assert [event.name for event in otel["spell"].events] == ["first_item"]
    assert otel["spell"].attributes["typedburr.stream_items"] == 2


def test_logged_attributes_go_to_the_span_that_they_were_logged_on(otel):
    @action(reads=[], writes=[])
    def note(state, *, __tracer):
        __tracer.log_attribute("on", "step")
        with __tracer("outer") as outer, __tracer("inner"), otel.within("theirs"):
            outer.log_attribute("on", "outer")
            __tracer.log_attributes(on="inner")
        return state

    otel.app(note).run()
    logged = {span.name: span.attributes.get("on") for span in otel.spans}
    assert logged == {
        "run": None,
        "note": "step",
        "outer": "outer",
        "inner": "inner",
        "theirs": None,
    }


class Account(BaseModel):
    name: str = "ada"
    key: SecretStr = SecretStr("private")
    notes: str = Field(default="private", exclude=True)


@dataclass
class Visit:
    day: date
    notes: str = field(default="private", repr=False)


class Client:
    def __repr__(self):
        return "Client(key='private')"


CYCLE = []
CYCLE.append(CYCLE)


@pytest.mark.parametrize(
    ("value", "exported"),
    [
        (3, 3),
        (True, True),
        (2**70, str(2**70)),
        (None, "null"),
        (["a", "b"], ("a", "b")),
        ([1, "é"], '[1, "é"]'),
        ({1: {2}}, '{"1": [2]}'),
        (Enum("Mood", {"calm": "calm"}).calm, "calm"),
        (SecretStr("private"), "**********"),
        (Account(), '{"name": "ada", "key": "**********"}'),
        (Visit(date(2020, 1, 2)), '{"day": "2020-01-02"}'),
        ({"routing_key": "eu"}, '{"routing_key": "eu"}'),
        (Client(), "<Client>"),
        (CYCLE, '["<unreadable>"]'),
        ((each for each in "ab"), "<generator>"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_value_can_be_logged(otel, caplog, value, exported):
    @action(reads=[], writes=[])
    def note(state, *, __tracer):
        __tracer.log_attribute("value", value)
        return state

    otel.app(note).run()
    assert otel["note"].attributes["value"] == exported
    assert caplog.records == []


def test_wrong_arguments_are_refused(otel):
    for arguments in [("name", otel.tracer), (otel.tracer,), (None, otel.provider)]:
        with pytest.raises(HookError, match="tracer"):
            OpenTelemetryBridge(*arguments)


def test_a_bridge_on_the_global_provider_survives_pickling():
    bridge = pickle.loads(pickle.dumps(OpenTelemetryBridge("mine")))
    assert Telemetry().builder(rest).with_hooks(bridge).build().run()[0].name == "rest"


def python(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    return done.stdout + done.stderr


def test_the_global_provider_may_be_set_after_the_bridge_is_made():
    program = """if True:
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider, export
        from typedburr import ApplicationBuilder, Result
        from typedburr.integrations.opentelemetry import OpenTelemetryBridge

        builder = ApplicationBuilder().with_actions(a=Result()).with_entrypoint("a")
        builder.with_hooks(OpenTelemetryBridge("mine")).build().step()
        provider = TracerProvider()
        show = lambda span: f"{span.instrumentation_scope.name}:{span.name} "
        provider.add_span_processor(
            export.SimpleSpanProcessor(export.ConsoleSpanExporter(formatter=show))
        )
        trace.set_tracer_provider(provider)
        builder.build().run()
    """
    assert python(program) == "mine:a mine:run "


def test_the_missing_extra_is_named_on_use():
    program = """if True:
        import sys
        sys.modules["opentelemetry"] = None
        from typedburr.integrations.opentelemetry import OpenTelemetryBridge
        print("imported")
        OpenTelemetryBridge()
    """
    output = python(program)
    assert output.startswith("imported")
    assert "MissingExtraError" in output
    assert "typedburr[opentelemetry]" in output
