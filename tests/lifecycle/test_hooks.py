"""Adding adapters, and the order and pairing of their hooks."""

import asyncio
import inspect
from collections import Counter

import burr.lifecycle.base
import pytest

from support.recording import AsyncRecorder, Recorder
from typedburr import ApplicationBuilder, action, lifecycle, streaming_action
from typedburr.errors import HookError
from typedburr.lifecycle import (
    PostApplicationCreateHook,
    PostApplicationCreateHookAsync,
    PostRunStepHook,
    PreRunStepHook,
    PreRunStepHookAsync,
)


@action(reads=["count"], writes=["count"])
def count(state, by=1):
    return state.increment(count=10 // (10 * by))


def builder(*hooks):
    return (
        ApplicationBuilder()
        .with_actions(count)
        .with_transitions(("count", "count"))
        .with_entrypoint("count")
        .with_state(count=0)
        .with_identifiers("id", "partition")
        .with_hooks(*hooks)
    )


def adapter(**methods):
    return type("Adapter", (), methods)()


BURRS = [name for name in vars(burr.lifecycle.base) if name.endswith(("Hook", "HookAsync"))]


@pytest.mark.parametrize("name", BURRS)
def test_each_of_burrs_hooks_is_here_with_its_arguments(name):
    theirs, ours = getattr(burr.lifecycle.base, name), getattr(lifecycle, name)
    (method,) = ours.__abstractmethods__
    theirs, ours = getattr(theirs, method), getattr(ours, method)
    assert inspect.iscoroutinefunction(ours) == inspect.iscoroutinefunction(theirs)
    assert set(inspect.signature(theirs).parameters) <= set(inspect.signature(ours).parameters)


def test_a_step_hook_is_told_who_runs_on_what():
    app = builder(recorder := Recorder()).build()
    before = app.state
    ran, result, after = app.step(inputs={"by": 1})
    about = {"app_id": "id", "partition_key": "partition", "sequence_id": 0, "action": ran}
    assert recorder.of("pre_run_step") == [{**about, "state": before, "inputs": {"by": 1}}]
    assert recorder.of("post_run_step") == [
        {**about, "state": after, "previous_state": before, "result": result, "exception": None}
    ]


def test_the_application_is_announced_once_it_is_built():
    class Created(PostApplicationCreateHook):
        def post_application_create(self, **arguments):
            self.arguments = arguments

    class Later(PostApplicationCreateHookAsync):
        async def post_application_create(self, **arguments):
            self.arguments = arguments

    prepared = builder(created := Created(), later := Later()).with_spawning_parent("parent", 3)
    with pytest.raises(HookError, match=r"use abuild\(\)"):
        prepared.build()
    assert not hasattr(created, "arguments")
    app = asyncio.run(prepared.abuild())
    assert created.arguments == later.arguments
    assert created.arguments["application_graph"] is app.graph
    assert created.arguments["spawning_parent_pointer"].app_id == "parent"
    assert app.step()[2]["count"] == 1


def test_call_hooks_bracket_the_iteration_and_a_break_is_no_failure():
    steps = builder(recorder := Recorder()).build().iterate()
    assert recorder.calls == []
    next(steps), next(steps)
    assert "post_run_execute_call" not in recorder.names
    del steps
    (ended,) = recorder.of("post_run_execute_call")
    assert (ended["exception"], ended["state"]["count"]) == (None, 2)


@pytest.mark.parametrize("method", ["aiterate", "astream_iterate"])
def test_async_call_hooks_fire_when_an_async_iteration_is_closed(method):
    async def main():
        steps = getattr(builder(recorder).build(), method)()
        await anext(steps)
        await steps.aclose()

    recorder = AsyncRecorder()
    asyncio.run(main())
    assert [each["exception"] for each in recorder.of("post_run_execute_call")] == [None]


def test_an_update_is_reported_and_async_hooks_hear_only_of_an_awaited_one():
    app = builder(plain := Recorder(), awaited := AsyncRecorder()).build()
    app.update_state(app.state.update(count=5))
    asyncio.run(app.aupdate_state(app.state.update(count=6)))
    changes = [(a["previous_state"]["count"], a["state"]["count"]) for _, a in plain.calls]
    assert (changes, awaited.calls) == ([(0, 5), (5, 6)], plain.calls[1:])


def test_async_hooks_of_one_point_run_concurrently():
    class Meet(PreRunStepHookAsync):
        async def pre_run_step(self, **future_kwargs):
            await barrier.wait()

    barrier = asyncio.Barrier(2)
    app = builder(Meet(), Meet()).build()
    assert asyncio.run(asyncio.wait_for(app.astep(), 10))[2]["count"] == 1


def test_whenever_a_call_is_cancelled_each_before_has_its_after():
    @streaming_action(reads=[], writes=[])
    async def talk(state, *, __tracer):
        async with __tracer("outer"):
            with __tracer("inner"):
                yield await asyncio.sleep(0)
        yield {}, state

    async def cancel_after(turns):
        recorders = [AsyncRecorder(), AsyncRecorder(), Recorder()]
        prepared = ApplicationBuilder().with_actions(talk).with_entrypoint("talk")
        task = asyncio.create_task(prepared.with_hooks(*recorders).build().arun())
        for turn in range(150):
            await asyncio.sleep(0)
            if turn == turns:
                task.cancel()
        for recorder in recorders:
            openings = Counter(name[4:] for name in recorder.names if name.startswith("pre_"))
            closings = (
                name[5:].replace("end", "start")
                for name in recorder.names
                if name.startswith("post_")
            )
            assert openings == Counter(name for name in closings if name != "stream_item")
        return task.cancelled()

    async def sweep():
        return {await cancel_after(turns) for turns in range(70)}

    assert asyncio.run(sweep()) == {True, False}


def test_an_async_hook_under_a_plain_decorator_is_awaited():
    heard = []

    async def note(**future_kwargs):
        heard.append(True)

    class Decorated(PreRunStepHookAsync):
        def pre_run_step(self, **future_kwargs):
            return note(**future_kwargs)

    asyncio.run(builder(Decorated()).build().astep())
    assert heard == [True]


def test_a_sync_call_with_an_async_hook_is_refused_before_anything_runs():
    app = builder(recorder := Recorder(), AsyncRecorder()).build()
    with pytest.raises(HookError, match=r"run\(\) cannot await AsyncRecorder.*use arun"):
        app.run()
    assert (recorder.calls, app.sequence_id) == ([], None)


def fail(self, **future_kwargs):
    raise PermissionError


async def fail_later(self, **future_kwargs):
    raise PermissionError


@pytest.mark.parametrize("failing", [fail, fail_later])
@pytest.mark.parametrize(
    ("hook", "steps"),
    [
        ("pre_run_execute_call", 0),
        ("pre_run_step", 0),
        ("post_run_step", 1),
        ("post_run_execute_call", 1),
    ],
)
def test_a_hook_that_raises_fails_the_call_and_costs_no_other_its_pair(failing, hook, steps):
    recorders = [Recorder(), AsyncRecorder()]
    app = builder(adapter(**{hook: failing}), *recorders).build()
    with pytest.raises(PermissionError):
        asyncio.run(app.astep())
    step = ["pre_run_step", "post_run_step"] * (hook != "pre_run_execute_call")
    for recorder in recorders:
        assert recorder.names == ["pre_run_execute_call", *step, "post_run_execute_call"]
    assert app.state["count"] == steps
    app.reset_to_entrypoint()  # it is not busy


def test_a_hooks_failure_does_not_hide_the_actions(caplog):
    with pytest.raises(ZeroDivisionError):
        builder(adapter(post_run_step=fail)).build().step(inputs={"by": 0})
    assert [each.exc_info[0] for each in caplog.records] == [PermissionError]


def test_hooks_run_in_order_once_each_and_need_no_base_class():
    order = []

    class Both(PreRunStepHook):
        def pre_run_step(self, **future_kwargs):
            order.append(("pre", self))

        def post_run_step(self, **future_kwargs):
            order.append(("post", self))

        def post_message(self): ...
        def pre_process(self): ...
        def log_attributes(self): ...

    a, b = Both(), Both()
    builder(a, b, a).build().step()
    assert order == [("pre", a), ("pre", b), ("post", a), ("post", b)]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (adapter(pre_run_step=fail, post_run_stepp=fail), 'did you mean "post_run_step"'),
        (adapter(post_step=fail), 'did you mean "post_run_step"'),
        (adapter(pots_run_step=fail, pre_run_step=fail), 'did you mean "post_run_step"'),
        (adapter(post_run_step=lambda self, state: None), r"\*\*future_kwargs"),
        (adapter(post_run_step=lambda self, *, sate, **_: None), 'did you mean "state"'),
        (adapter(), "has no hook"),
        (PostRunStepHook, "pass an instance"),
    ],
)
def test_an_adapter_that_could_not_work_is_refused_when_it_is_added(given, message):
    with pytest.raises(HookError, match=message):
        ApplicationBuilder().with_hooks(given)
