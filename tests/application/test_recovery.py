"""Retries, timeouts and error edges."""

import asyncio
import pickle
import random
import time

import pytest
from pydantic import BaseModel

from application.harness import METHODS, alone
from support.recording import Recorder
from typedburr import (
    ApplicationBuilder,
    Result,
    Retry,
    SingleStepAction,
    action,
    default,
    on_error,
    streaming_action,
    when,
)
from typedburr.errors import (
    ActionError,
    GraphError,
    InputError,
    StateTypeError,
    StepLimitError,
    UndeclaredReadError,
)
from typedburr.lifecycle import PreRunStepHook


class Count(BaseModel):
    count: int = 0


def flaky(*outcomes, **options):
    """An action that at each attempt raises, or writes, the next of ``outcomes``."""
    remaining = list(outcomes)

    @action(reads=[], writes=["count"], **options)
    def call(state):
        if isinstance(outcome := remaining.pop(0), BaseException):
            raise outcome
        return state.update(count=outcome)

    return call


@action(reads=[], writes=[])
def fallback(state, *, __context):
    return {"error": __context.error}, state


def graph(call, *edges, hooks=()):
    return (
        ApplicationBuilder()
        .with_state(Count())
        .with_actions(fallback, call=call, other=fallback, done=Result("count"))
        .with_transitions(*edges)
        .with_entrypoint("call")
        .with_hooks(*hooks)
        .build()
    )


@pytest.mark.parametrize("method", METHODS)
def test_attempts_are_one_step(method):
    app = alone(flaky(OSError(), TimeoutError(), 5, retry=Retry(3, OSError, backoff=0)))
    assert (method(app)[2]["count"], app.sequence_id) == (5, 0)


def test_the_last_failure_or_one_of_another_kind_passes_through():
    retry = Retry(attempts=2, on=[OSError], backoff=0)
    for outcomes in ([OSError(), OSError()], [KeyError()], [KeyboardInterrupt()]):
        with pytest.raises(type(outcomes[-1])) as caught:
            alone(flaky(*outcomes, 1, retry=retry)).step()
        assert caught.value is outcomes[-1]


def test_waits_double_with_jitter_up_to_a_limit_and_leave_the_seed_alone(monkeypatch):
    monkeypatch.setattr(time, "sleep", (slept := []).append)
    seed, recorder = random.getstate(), Recorder()
    retry = Retry(attempts=7, backoff=0.5, max_backoff=4)
    graph(flaky(*[OSError()] * 6, 1, retry=retry), hooks=[recorder]).step()
    for wait, ceiling in zip(slept, [0.5, 1, 2, 4, 4, 4], strict=True):
        assert ceiling / 2 <= wait <= ceiling
    heard = [(each["attempt"], each["delay"]) for each in recorder.of("post_failed_attempt")]
    assert (heard, len(set(slept)), random.getstate()) == (list(enumerate(slept, 1)), 6, seed)


def test_an_async_call_waits_without_blocking_and_can_be_cancelled_meanwhile():
    app = alone(flaky(OSError(), 1, retry=Retry(backoff=1000)))
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(app.astep(), 0.01))
    assert app.step()[2]["count"] == 1


def test_each_attempt_starts_from_the_same_state():
    class Log(BaseModel):
        lines: list[str] = []

    failures = [OSError()]

    @action.pydantic(reads=[], writes=["lines"], retry=Retry(backoff=0))
    def write(state: Log):
        state.lines.append("line")
        if failures:
            raise failures.pop()
        return state

    assert alone(write, Log()).step()[2]["lines"] == ["line"]


@pytest.mark.parametrize("kind", [Exception, ValueError, StateTypeError])
def test_an_invalid_write_is_retried_or_routed_only_by_name(kind):
    retried = graph(flaky("many", 2, retry=Retry(on=kind, backoff=0)))
    routed = graph(flaky("many"), ("call", "fallback", on_error(kind)))
    if kind is StateTypeError:
        assert (retried.step()[2]["count"], routed.step()[0].name) == (2, "fallback")
    for app in (retried, routed) * (kind is not StateTypeError):
        with pytest.raises(StateTypeError):
            app.step()


def test_a_stream_is_retried_before_its_first_item():
    failures = [OSError()]

    @streaming_action(reads=[], writes=[], retry=Retry(backoff=0))
    def talk(state):
        if failures:
            raise failures.pop()
        yield "item"
        yield {}, state

    assert list(alone(talk).stream_result()[1]) == ["item"]


def test_a_class_has_a_retry_and_a_timeout_and_may_use_the_names_otherwise():
    class Slow(SingleStepAction):
        reads = writes = []
        retry, timeout, calls = Retry(attempts=2, backoff=0), "its own", []

        async def run_and_update(self, state):
            self.calls.append(state)
            await asyncio.sleep(1000)

    with pytest.raises(TimeoutError, match=r'"act" took longer than its timeout of 0\.01 s'):
        asyncio.run(alone(Slow().with_timeout(0.01)).astep())
    assert len(Slow.calls) == 2


def test_a_streams_timeout_counts_the_actions_time_and_not_the_consumers():
    @streaming_action(reads=[], writes=[], timeout=0.2)
    async def talk(state, pause):
        for _ in range(8):
            yield await asyncio.sleep(pause)
        yield {}, state

    async def read(own, theirs):
        _, stream = await alone(talk).astream_result(inputs={"pause": theirs})
        return len([await asyncio.sleep(own) async for _ in stream])

    assert asyncio.run(read(0.04, 0)) == 8
    with pytest.raises(TimeoutError):
        asyncio.run(read(0, 0.04))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Retry(attempts=0), "attempts"),
        (lambda: Retry(backoff=-1), "seconds"),
        (lambda: Retry(on=("TimeoutError",)), "classes of exceptions"),
        (lambda: Retry(on=KeyboardInterrupt), "classes of exceptions"),
        (lambda: Retry(on=UndeclaredReadError), "fault of the program"),
        (lambda: flaky(retry=3), r"Retry\(attempts"),
        (lambda: flaky(timeout=0), "seconds"),
        (lambda: flaky(timeout=1), "not async"),
        (lambda: on_error(OSError()), "classes of exceptions"),
        (lambda: ~on_error(), "cannot be combined"),
        (lambda: when(count=1) | on_error(), "cannot be combined"),
        (lambda: on_error() & on_error(), "cannot be combined"),
    ],
)
def test_what_could_never_work_is_refused_when_it_is_written(make, message):
    with pytest.raises((ActionError, GraphError), match=message):
        make()


EDGES = [
    ("call", "done", default),
    ("call", "other", when(count=1) & on_error()),
    ("call", "other", on_error(KeyError) | on_error(IndexError)),
    ("call", "fallback", on_error(OSError, LookupError)),
    ("fallback", "other"),
]


@pytest.mark.parametrize(
    ("outcome", "target"), [(1, "done"), (IndexError(), "other"), (TimeoutError(), "fallback")]
)
def test_the_first_error_edge_that_fits_is_taken_and_only_on_failure(outcome, target):
    app = graph(flaky(outcome), *EDGES)
    assert app.run(halt_after=["done", "other", "fallback"])[0].name == target


def test_a_failed_step_is_neither_reported_nor_a_halt_and_only_its_target_sees_the_error():
    app = graph(flaky(mine := OSError()), *EDGES)
    steps = [(ran.name, result["error"]) for ran, result, _ in app.iterate(halt_after=["call"])]
    assert (steps, app.sequence_id) == ([("fallback", mine), ("other", None)], 2)


def test_a_failure_that_no_edge_fits_passes_through():
    app = graph(flaky(ZeroDivisionError(), 1), *EDGES)
    with pytest.raises(ZeroDivisionError):
        app.run()
    assert app.run()[0].name == "done"


def test_a_call_can_halt_before_the_target_and_the_state_be_edited_there():
    app = graph(flaky(mine := OSError(), OSError()), *EDGES)
    assert (app.run(halt_before=["fallback"])[1], app.context.error) == (None, mine)
    app.update_state(app.state.update(count=7))
    assert (app.step()[1], app.context.error) == ({"error": mine}, None)
    app.reset_to_entrypoint()
    app.run(halt_before=["fallback"])
    app.reset_to_entrypoint()
    assert app.get_next_action().name == "call"


def test_max_steps_counts_failed_steps():
    app = graph(flaky(*[OSError()] * 3, 1), ("call", "call", on_error()))
    with pytest.raises(StepLimitError):
        app.run(max_steps=3)
    assert app.run()[2]["count"] == 1


def test_a_missing_input_and_a_hooks_failure_are_not_routed():
    class Guard(PreRunStepHook):
        def pre_run_step(self, **future_kwargs):
            raise PermissionError

    edge = "call", "fallback", on_error()
    with pytest.raises(PermissionError):
        graph(flaky(1), edge, hooks=[Guard()]).run()
    with pytest.raises(InputError):
        graph(action([], [])(lambda state, needed: state), edge).run()


@pytest.mark.parametrize("hook", ["pre_start_stream", "post_stream_item", "post_end_span"])
def test_the_failure_of_a_hook_within_the_action_is_neither_retried_nor_routed(hook):
    async def fail(self, **future_kwargs):
        raise ConnectionError

    @streaming_action(reads=[], writes=[], retry=Retry(backoff=0))
    def charge(state, *, __tracer):
        with __tracer("card"):
            yield "charged"
        yield {}, state

    hooks = [type("Failing", (), {hook: fail})(), recorder := Recorder()]
    with pytest.raises(ConnectionError):
        asyncio.run(graph(charge, ("call", "fallback", on_error()), hooks=hooks).arun())
    assert recorder.names.count("pre_start_stream") == 1


def test_a_breach_inside_an_exception_group_is_neither_retried_nor_routed():
    group = ExceptionGroup("tasks", [OSError(), UndeclaredReadError("breach")])
    with pytest.raises(ExceptionGroup):
        graph(flaky(group, 1, retry=Retry(backoff=0)), ("call", "fallback", on_error())).run()


def test_retries_and_error_conditions_survive_pickling():
    retry, condition = pickle.loads(
        pickle.dumps((Retry(2, OSError), on_error(OSError) & when(a=1)))
    )
    assert (retry, condition.name) == (Retry(2, [OSError]), "on_error(OSError) & a=1")
