"""Every style of action, by every running method, to every ending: one contract and one story.

Each action does the same: it yields two items if it streams, calls ``midway``, and adds one to the
count. Its edit comes in as an argument, so ``build()`` cannot read it and the loop is on its own.
"""

import asyncio
import gc
import itertools
from contextlib import aclosing, closing, nullcontext
from typing import NamedTuple

import pytest
from pydantic import BaseModel

from support.recording import AsyncRecorder, Recorder
from typedburr import (
    Action,
    ApplicationBuilder,
    AsyncStreamingAction,
    GraphBuilder,
    PydanticTypingSystem,
    Retry,
    SingleStepAction,
    SingleStepStreamingAction,
    StreamingAction,
    action,
    on_error,
    streaming_action,
    subgraph,
)
from typedburr.errors import (
    ActionError,
    MissingWriteError,
    StateMutationError,
    StateTypeError,
    StreamClosedError,
    UndeclaredReadError,
    UndeclaredWriteError,
)
from typedburr.events import Item, StepFailed, StepFinished, StepStarted
from typedburr.lifecycle import ExecuteMethod

ITEMS = ["a", "b"]
RESULT = {"done": True}


class Tally(BaseModel):
    count: int = 0
    log: list[str] = []
    secret: str = ""
    late: str


class Script:
    """What an action does, in the mapping style and in the model style."""

    def __init__(self, mapping=None, model=None, midway=lambda: None, hangs=False):
        self.mapping = mapping or (lambda state: state.update(count=state["count"] + 1))
        self.model = model or (lambda state: setattr(state, "count", state.count + 1))
        self.midway = midway
        self.hangs = asyncio.Event() if hangs else None
        self.closed = 0

    def edit(self, state):
        if not isinstance(state, Tally):
            return self.mapping(state)
        self.model(state)
        return state

    def call(self, end):
        self.midway()
        return end()

    async def acall(self, end):
        await asyncio.sleep(0)
        if self.hangs:
            self.hangs.set()
            await asyncio.Event().wait()
        return self.call(end)

    def stream(self, end):
        try:
            yield ITEMS[0]
            yield ITEMS[1], None
            yield self.call(end)
        finally:
            self.closed += 1

    async def astream(self, end):
        try:
            yield ITEMS[0]
            yield ITEMS[1], None
            yield await self.acall(end)
        finally:
            await asyncio.sleep(0)
            self.closed += 1


class Kind(NamedTuple):
    style: str
    streams: bool
    is_async: bool

    def __str__(self):
        return self.style + "-stream" * self.streams + "-async" * self.is_async

    def make(self, script, writes, retry):
        body = self._body(script)
        if self.style in ("function", "model"):
            decorator = streaming_action if self.streams else action
            decorator = decorator.pydantic if self.style == "model" else decorator
            return decorator(reads=["count", "log"], writes=writes, retry=retry)(body)
        members = {"reads": ["count", "log"], "writes": writes, "retry": retry}
        if self.style == "one part":
            base = SingleStepStreamingAction if self.streams else SingleStepAction
            entry = "stream_run_and_update" if self.streams else "run_and_update"
        else:
            base = (
                (AsyncStreamingAction if self.is_async else StreamingAction)
                if self.streams
                else Action
            )
            entry = "stream_run" if self.streams else "run"
            members["update"] = lambda _, result, state: script.edit(state)
        return type("Act", (base,), {**members, entry: staticmethod(body)})()

    def _body(self, script):
        def ending(state):
            return lambda: RESULT if self.style == "two parts" else (RESULT, script.edit(state))

        def plain(state):
            return script.call(ending(state))

        async def awaited(state):
            return await script.acall(ending(state))

        def stream(state):
            yield from script.stream(ending(state))

        async def astream(state):
            source = script.astream(ending(state))
            try:
                async for each in source:
                    yield each
            finally:
                await source.aclose()

        return [[plain, awaited], [stream, astream]][self.streams][self.is_async]


KINDS = [
    Kind(*each)
    for each in itertools.product(
        ["function", "model", "one part", "two parts"], [False, True], [False, True]
    )
]


def is_async(method):
    return method.value.startswith("a")


def ways(keep=lambda kind, method: True):
    pairs = [(kind, method) for kind in KINDS for method in ExecuteMethod]
    able = [(k, m) for k, m in pairs if (is_async(m) or not k.is_async) and keep(k, m)]
    return pytest.mark.parametrize(
        ("kind", "method"), able, ids=lambda p: getattr(p, "value", str(p))
    )


@action(reads=[], writes=[])
def rescue(state, *, __context):
    return {"error": __context.error}, state


class Rig:
    """An application around one action, and each way of taking one step of it."""

    def __init__(self, kind, method, script, writes=("count",), retry=None, rescues=False):
        self.kind, self.method, self.script, self.items = kind, method, script, []
        self.recorders = [Recorder(), AsyncRecorder()] if is_async(method) else [Recorder()]
        self.app = (
            ApplicationBuilder()
            .with_typing(PydanticTypingSystem(Tally))
            .with_actions(rescue, act=kind.make(script, list(writes), retry))
            .with_transitions(*[("act", "rescue", on_error())] * rescues)
            .with_entrypoint("act")
            .with_hooks(*self.recorders)
            .build()
        )
        self.before = self.app.state

    def go(self):
        return asyncio.run(self.ago()) if is_async(self.method) else self._go()

    def _go(self):
        returned = getattr(self.app, self.method.value)()
        if self.method is ExecuteMethod.iterate:
            (returned,) = returned
        elif "stream" in self.method.value:
            for _, stream in [returned] if "result" in self.method.value else returned:
                for item in stream:
                    self.items.append(item)
            returned = stream.action, *stream.get()
        return returned

    async def ago(self):
        returned = getattr(self.app, self.method.value)()
        if self.method is ExecuteMethod.aiterate:
            (returned,) = [each async for each in returned]
            return returned
        if self.method is ExecuteMethod.astream_iterate:
            async for _, stream in returned:
                await self._read(stream)
        elif self.method is ExecuteMethod.astream_result:
            _, stream = await returned
            await self._read(stream)
        else:
            return await returned
        return stream.action, *await stream.get()

    async def _read(self, stream):
        async for item in stream:
            self.items.append(item)

    def assert_story(self, exception=None, items=ITEMS):
        """Each recorder has heard of one call with one step, which ended with ``exception``."""
        stream = ["pre_start_stream", *["post_stream_item"] * len(items), "post_end_stream"]
        step = ["pre_run_step", *stream * self.kind.streams, "post_run_step"]
        for recorder in self.recorders:
            assert recorder.names == ["pre_run_execute_call", *step, "post_run_execute_call"]
            (ended,), (called,) = recorder.of("post_run_step"), recorder.of("post_run_execute_call")
            for arguments in (ended, called):
                assert isinstance(arguments["exception"], exception or type(None))
                assert arguments["state"] is self.app.state
            assert ended["result"] == (None if exception else RESULT)
            assert (ended["sequence_id"], ended["previous_state"]) == (0, self.before)
            assert called["method"] is self.method
            heard = [(each["item_index"], each["item"]) for each in recorder.of("post_stream_item")]
            assert heard == list(enumerate(items * self.kind.streams))
        assert self.script.closed == self.kind.streams

    def assert_unmoved(self):
        assert self.app.state is self.before
        assert (self.app.get_next_action().name, self.app.sequence_id) == ("act", 0)
        self.app.reset_to_entrypoint()  # it is not busy


def raising(error):
    def midway():
        raise error

    return midway


@ways()
def test_success_commits_once(kind, method):
    rig = Rig(kind, method, Script())
    ran, result, state = rig.go()
    assert (ran.name, ran.streaming, result, state["count"]) == ("act", kind.streams, RESULT, 1)
    assert state is rig.app.state
    assert rig.items == ITEMS * (kind.streams and "stream" in method.value)
    rig.assert_story()


@ways()
@pytest.mark.parametrize("error", [LookupError, SystemExit])
def test_an_exception_passes_through_and_commits_nothing(kind, method, error):
    rig = Rig(kind, method, Script(midway=raising(mine := error())))
    with pytest.raises(error) as caught:
        rig.go()
    assert caught.value is mine
    # An interrupt leaves no time to hand on the yield that might have been the result.
    cut_short = kind.style == "two parts" and error is SystemExit
    rig.assert_story(error, ITEMS[:1] if cut_short else ITEMS)
    rig.assert_unmoved()


BREACHES = {
    UndeclaredReadError: (lambda s: s.update(count=len(s["secret"])), lambda m: m.secret),
    UndeclaredWriteError: (lambda s: s.update(secret="x"), lambda m: setattr(m, "secret", "x")),
    StateMutationError: (lambda s: s["log"].append("x"), None),
    StateTypeError: (lambda s: s.update(count="many"), lambda m: setattr(m, "count", "many")),
    MissingWriteError: (None, None),
}


@ways()
def test_each_breach_is_refused_and_neither_retried_nor_routed(kind, method):
    for error, (mapping, model) in BREACHES.items():
        if error is StateMutationError and kind.style == "model":
            continue
        writes = ["count", "late"] if error is MissingWriteError else ["count"]
        rig = Rig(kind, method, Script(mapping, model), writes, Retry(backoff=0), rescues=True)
        with pytest.raises(error) as caught:
            rig.go()
        assert caught.value.action == "act"
        rig.assert_story(error)
        rig.assert_unmoved()


@ways()
def test_a_failure_is_retried_unless_it_has_streamed_and_is_then_routed(kind, method):
    script = Script(midway=raising(mine := LookupError()))
    rig = Rig(kind, method, script, retry=Retry(attempts=2, backoff=0), rescues=True)
    ran, result, state = rig.go()
    assert (ran.name, result, state, rig.app.sequence_id) == (
        "rescue",
        {"error": mine},
        rig.before,
        1,
    )
    for recorder in rig.recorders:
        assert len(recorder.of("post_failed_attempt")) == (0 if kind.streams else 1)
        assert [each["exception"] for each in recorder.of("post_run_step")] == [mine, None]
        assert [each["exception"] for each in recorder.of("post_run_execute_call")] == [None]


@ways(lambda kind, method: kind.is_async)
@pytest.mark.parametrize("insistent", [False, True])
def test_cancellation_leaves_the_step_unfinished(kind, method, insistent):
    """An insistent canceller does so at every turn of the loop, as anyio does."""
    rig = Rig(kind, method, Script(hangs=True))

    async def cancel():
        task = asyncio.create_task(rig.ago())
        await rig.script.hangs.wait()
        task.cancel()
        while insistent and not task.done():
            await asyncio.sleep(0)
            task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()
        for _ in range(5):
            await asyncio.sleep(0)

    asyncio.run(cancel())
    if insistent:
        rig.script.closed = kind.streams  # its own cleanup was cancelled too
    rig.assert_story(asyncio.CancelledError, ITEMS[:1] if kind.style == "two parts" else ITEMS)
    rig.assert_unmoved()


def abandon(rig, how):
    opened = getattr(rig.app, rig.method.value)()
    _, stream = opened if "result" in rig.method.value else next(opened)
    del opened
    assert next(stream) == ITEMS[0]
    if how == "close":
        stream.close()
    elif how == "with":
        with stream:
            pass
    elif how == "next call":
        with pytest.raises(RuntimeError, match="max_steps=0"):
            rig.app.run(max_steps=0)
    else:
        cycle = [stream]
        cycle += [cycle] * (how == "drop in a cycle")
        del stream, cycle
        gc.collect(0 if how == "drop" else 1)
        return
    with pytest.raises(StreamClosedError):
        stream.get()


async def abandon_async(rig, how):
    opened = getattr(rig.app, rig.method.value)()
    _, stream = await (opened if "result" in rig.method.value else anext(opened))
    assert await anext(stream) == ITEMS[0]
    if "iterate" in rig.method.value:
        await opened.aclose()
    if how == "close":
        await stream.aclose()
    elif how == "with":
        async with stream:
            pass
    elif how == "next call":
        with pytest.raises(RuntimeError, match="max_steps=0"):
            await rig.app.arun(max_steps=0)
    else:
        cycle = [stream]
        cycle += [cycle] * (how == "drop in a cycle")
        del stream, cycle
        gc.collect(0 if how == "drop" else 1)
        for _ in range(30):
            await asyncio.sleep(0)
        return
    with pytest.raises(StreamClosedError):
        await stream.get()


@ways(lambda kind, method: kind.streams and "stream" in method.value)
@pytest.mark.parametrize("how", ["close", "with", "next call", "drop", "drop in a cycle"])
def test_an_abandoned_stream_is_closed_and_commits_nothing(kind, method, how):
    rig = Rig(kind, method, Script())
    gc.disable()  # so that the cycle is still young, and quick to collect
    try:
        asyncio.run(abandon_async(rig, how)) if is_async(method) else abandon(rig, how)
    finally:
        gc.enable()
    for recorder in rig.recorders * (how == "next call"):
        assert recorder.names[-2:] == ["pre_run_execute_call", "post_run_execute_call"]
        del recorder.calls[-2:]
    rig.assert_story(StreamClosedError, ITEMS[:1])
    rig.assert_unmoved()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.is_async], ids=str)
@pytest.mark.parametrize("method", [method for method in ExecuteMethod if not is_async(method)])
def test_a_sync_call_of_an_async_action_is_refused_before_anything_runs(kind, method):
    rig = Rig(kind, method, Script())
    with pytest.raises(ActionError, match=rf"use a{method.value}\(\)"):
        getattr(rig.app, method.value)()
    assert (rig.recorders[0].calls, rig.app.sequence_id) == ([], None)


class Inside(NamedTuple):
    """A kind of action as the only step of a sub-graph, ``depth`` sub-graphs down."""

    kind: Kind
    depth: int

    def make(self, script, writes, retry):
        made = self.kind.make(script, writes, retry)
        for _ in range(self.depth):
            graph = GraphBuilder().with_actions(act=made).build()
            made = subgraph(graph, "act", model=Tally, reads=["count", "log"], writes=["count"])
        return made

    @property
    def paths(self):
        return [(("act", 0),) * depth for depth in range(self.depth + 1)]


@ways()
def test_a_sub_graph_is_one_step_of_its_parent(kind, method):
    rig = Rig(Inside(kind, 2), method, Script())
    ran, result, state = rig.go()
    assert (ran.name, result, state["count"], rig.app.sequence_id) == ("act", {}, 1, 0)
    for recorder in rig.recorders:
        assert recorder.names[1:-1] == ["pre_run_step", "post_run_step"]
    assert rig.script.closed == kind.streams


@ways()
def test_a_failure_or_a_breach_in_a_sub_graph_commits_nothing(kind, method):
    scripts = {LookupError: Script(midway=raising(LookupError()))}
    scripts[UndeclaredWriteError] = Script(*BREACHES[UndeclaredWriteError])
    for error, script in scripts.items():
        rig = Rig(Inside(kind, 2), method, script)
        with pytest.raises(error):
            rig.go()
        rig.assert_unmoved()


def read_events(rig, heard, stop_at=None):
    """By ``events`` if the rig's method is ``run``, and by ``aevents`` if it is ``arun``."""

    async def read():
        async with aclosing(rig.app.aevents()) as events:
            async for event in events:
                heard.append(event)
                if type(event) is stop_at:
                    break

    if is_async(rig.method):
        return asyncio.run(read())
    with closing(rig.app.events()) as events:
        for event in events:
            heard.append(event)
            if type(event) is stop_at:
                break


def runs(kind, method):
    return method in (ExecuteMethod.run, ExecuteMethod.arun)


@ways(runs)
@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("error", [None, LookupError])
def test_events_tell_the_story_at_any_depth(kind, method, depth, error):
    inside, heard = Inside(kind, depth), []
    rig = Rig(inside, method, Script(midway=raising(error()) if error else lambda: None))
    with pytest.raises(error) if error else nullcontext():
        read_events(rig, heard)
    assert [(type(each), each.path) for each in heard] == [
        *((StepStarted, path) for path in inside.paths),
        *[(Item, inside.paths[-1])] * len(ITEMS * kind.streams),
        *((StepFailed if error else StepFinished, path) for path in reversed(inside.paths)),
    ]
    assert [each.item for each in heard if type(each) is Item] == ITEMS * kind.streams
    assert rig.app.state["count"] == (0 if error else 1)
    if depth == 0:
        rig.kind = kind
        rig.assert_story(error)


@ways(lambda kind, method: kind.streams and runs(kind, method))
@pytest.mark.parametrize("depth", [0, 2])
def test_closing_the_events_abandons_the_stream_at_any_depth(kind, method, depth):
    rig = Rig(Inside(kind, depth), method, Script())
    read_events(rig, [], stop_at=Item)
    assert rig.script.closed == 1
    for recorder in rig.recorders:
        (ended,) = recorder.of("post_run_step")
        assert isinstance(ended["exception"], StreamClosedError)
    rig.assert_unmoved()
