"""What the matrix leaves out: the forms of a stream, its container, and where a call halts."""

import asyncio
import contextlib
import contextvars
import copy
import gc
import logging
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from application.harness import alone
from support.recording import AsyncRecorder, Recorder
from typedburr import (
    ApplicationBuilder,
    ApplicationContext,
    AsyncStreamingAction,
    State,
    StreamingAction,
    action,
    on_error,
    streaming_action,
    when,
)
from typedburr.errors import (
    ActionError,
    ApplicationBusyError,
    GraphError,
    InputError,
    StepLimitError,
    StreamClosedError,
    UndeclaredWriteError,
)


@action(reads=[], writes=["heard"])
def listen(state, text="one two"):
    return {"length": len(text)}, state.update(heard=text)


@streaming_action(reads=["heard"], writes=["said"])
def talk(state):
    yield from state["heard"].split()
    yield {"words": 2}, state.append(said=state["heard"])


def chat(*hooks, talk=talk):
    return (
        ApplicationBuilder()
        .with_actions(listen, talk=talk)
        .with_transitions(("listen", "talk"), ("talk", "listen"))
        .with_entrypoint("listen")
        .with_hooks(*hooks)
        .build()
    )


def stream_of(*yields):
    """An action that yields these, raises those that are exceptions, and calls the functions."""

    @streaming_action(reads=[], writes=[])
    def act(state):
        for each in yields:
            if isinstance(each, Exception):
                raise each
            yield each(state) if callable(each) else each

    return act


def end(state):
    return "result", state


@pytest.mark.parametrize("nexts", [0, 1, 2])
@pytest.mark.parametrize("loops", [False, True])
def test_any_mix_of_next_iteration_and_get_commits_once(nexts, loops):
    app = chat()
    ran, stream = app.stream_result(halt_after=["talk"])
    assert (ran.name, "said" in app.state) == ("talk", False)
    items = [next(stream) for _ in range(nexts)] + (list(stream) if loops else [])
    assert items == ["one", "two"][: 2 if loops else nexts]
    assert stream.get() == stream.get() == ({"words": 2}, app.state)
    stream.close()
    assert (list(stream), stream.get()[1]["said"], app.sequence_id) == ([], ["one two"], 1)


def test_break_only_pauses_a_stream_and_its_iteration():
    app = chat(recorder := Recorder())
    for _, stream in app.stream_iterate():
        if next(stream, None) == "one":
            break
    assert "post_run_execute_call" not in recorder.names
    assert stream.get()[1]["said"] == ["one two"]
    assert (app.sequence_id, recorder.names.count("post_run_execute_call")) == (1, 1)


def test_stream_iterate_gives_each_step_and_finishes_those_left_unread():
    app = chat()
    names = [ran.name for ran, _ in app.stream_iterate(halt_after=["talk"])]
    assert (names, app.state["said"]) == (["listen", "talk"], ["one two"])
    assert [ran.name for ran, _ in app.stream_iterate(halt_before=["talk"])] == ["listen"]
    with pytest.raises(StepLimitError):
        list(app.stream_iterate(max_steps=3))


def test_stream_iterate_ends_when_a_stream_is_closed_and_raises_when_one_failed():
    app, names = chat(), []
    for ran, stream in app.stream_iterate():
        names.append(ran.name)
        stream.close()
    assert (names, app.get_next_action().name) == (["listen", "talk"], "talk")

    steps = alone(stream_of(KeyError())).stream_iterate()
    with pytest.raises(KeyError):
        list(next(steps)[1])
    with pytest.raises(KeyError):
        next(steps)


def test_a_last_action_that_does_not_stream_passes_through():
    app = chat()
    ran, stream = app.stream_result(halt_after="listen", halt_before="talk", inputs={"text": "hi"})
    assert (ran.name, list(stream), stream.get()) == ("listen", [], ({"length": 2}, app.state))


def test_halt_before_wins_and_has_no_result():
    app = chat()
    ran, stream = app.stream_result(halt_after=["talk"], halt_before=["talk"])
    assert (ran.name, list(stream), stream.get()) == ("talk", [], (None, app.state))
    ran, stream = app.stream_result(halt_after=["talk"], halt_before=["talk", "listen"])
    assert (ran.name, list(stream), stream.get()[0]) == ("talk", ["one", "two"], {"words": 2})


def test_earlier_streams_run_unseen_and_a_finished_application_gives_nothing():
    app = (
        ApplicationBuilder()
        .with_actions(first=stream_of("hidden", end), last=stream_of("shown", end))
        .with_transitions(("first", "last"))
        .with_entrypoint("first")
        .build()
    )
    assert list(app.stream_result()[1]) == ["shown"]
    ran, stream = app.stream_result(halt_after=["last"])
    assert (ran, stream.get()) == (None, (None, app.state))


def test_a_halt_list_may_name_an_action_by_its_function():
    app = ApplicationBuilder().with_actions(hear=listen.bind(text="a"), say=talk)
    app = app.with_transitions(("hear", "say"), ("say", "hear")).with_entrypoint("hear").build()
    assert list(app.stream_result(halt_after=[talk])[1]) == ["a"]
    assert app.stream_result(halt_after=listen)[0].name == "hear"
    with pytest.raises(GraphError, match="not in the graph"):
        app.stream_result(halt_after=[stream_of()])


def test_items_of_any_kind_are_handed_on_as_they_are():
    items = [None, (), (1, 2), (1, 2, 3), 0, {"a": 1}]
    _, stream = alone(stream_of(*items, ((3, None), None), end)).stream_result()
    assert list(stream) == [*items, (3, None)]

    async def collect():
        _, stream = await alone(stream_of(*items, end)).astream_result()
        return [item async for item in stream]

    assert asyncio.run(collect()) == items


@pytest.mark.parametrize(
    ("yields", "problem"),
    [
        ([], "ended without a state"),
        (["item", ("result", None)], "ended without a state"),
        ([lambda state: state], "ended without a state"),
        ([end, "more"], "went on after"),
        ([end, end], "went on after"),
    ],
)
def test_a_stream_of_the_wrong_form_shows_the_right_one(yields, problem):
    app = alone(stream_of(*yields))
    with pytest.raises(ActionError, match=rf'"act" {problem}.*yield result, state\.update'):
        app.step()
    assert app.has_next_action()


def test_each_decorator_on_the_other_kind_of_function_says_so():
    with pytest.raises(ActionError, match="use @action"):
        alone(streaming_action([], [])(lambda state: state)).step()
    with pytest.raises(ActionError, match="@streaming_action"):
        alone(action([], [])(lambda state: (yield state))).step()


def test_an_exception_after_the_final_yield_is_logged_and_the_step_completes(caplog):
    app = alone(stream_of("a", end, KeyError("late")))
    assert (app.step()[1], app.has_next_action()) == ("result", False)
    assert [(each.levelno, each.exc_info[0]) for each in caplog.records] == [
        (logging.ERROR, KeyError)
    ]


def test_a_failed_stream_raises_again_at_each_get():
    _, stream = alone(stream_of("a", mine := KeyError())).stream_result()
    for _ in range(2):
        with pytest.raises(KeyError) as caught:
            stream.get()
        assert caught.value is mine
    assert list(stream) == []


@pytest.mark.parametrize("ending", [end, KeyError(), "no state"])
def test_a_stream_that_is_over_keeps_nothing_alive(ending):
    app = alone(stream_of("a", copy.copy(ending)))
    graph = weakref.ref(app.graph)
    with contextlib.suppress(KeyError, ActionError):
        app.stream_result()[1].get()
    del app
    gc.collect()
    assert graph() is None


def test_a_missing_input_fails_the_call_itself():
    @streaming_action(reads=[], writes=[])
    def act(state, needed):
        yield needed, state

    with pytest.raises(InputError, match="needed"):
        alone(act).stream_result()


def test_build_reads_the_source_of_a_stream():
    @streaming_action(reads=[], writes=[])
    def act(state):
        yield {}, state.update(other=1)

    with pytest.raises(UndeclaredWriteError):
        alone(act)


def test_a_consumer_learns_that_a_later_call_cut_its_stream_off():
    app = chat()
    _, stream = app.stream_result(halt_after=["talk"])
    next(stream)
    assert app.step()[2]["said"] == ["one two"]
    with pytest.raises(StreamClosedError, match="later call"):
        next(stream)


def test_the_state_cannot_be_replaced_under_a_paused_stream():
    app = chat()
    _, stream = app.stream_result(halt_after=["talk"])
    with pytest.raises(ApplicationBusyError, match=r"get\(\)"):
        app.update_state(app.state.update(heard="other"))
    assert stream.get()[1]["said"] == ["one two"]


def test_a_stream_that_is_making_an_item_is_not_taken_over():
    entered, resume = threading.Event(), threading.Event()
    app = alone(stream_of(lambda _: (entered.set(), resume.wait(10))[1], end))
    _, stream = app.stream_result()
    with ThreadPoolExecutor(1) as pool:
        item = pool.submit(next, stream)
        entered.wait(10)
        for intrusion in (app.step, stream.close, stream.get):
            with pytest.raises(ApplicationBusyError):
                intrusion()
        resume.set()
    assert (item.result(), stream.get()[0]) == (True, "result")


def test_an_async_stream_that_is_awaited_is_not_taken_over():
    @streaming_action(reads=[], writes=[])
    async def act(state, gate):
        yield await gate.wait()
        yield "result", state

    async def main():
        app, gate = alone(act), asyncio.Event()
        _, stream = await app.astream_result(inputs={"gate": gate})
        item = asyncio.create_task(anext(stream))
        await asyncio.sleep(0)
        for intrusion in (app.astep, stream.aclose, stream.get):
            with pytest.raises(ApplicationBusyError):
                await intrusion()
        gate.set()
        return await item, (await stream.get())[0]

    assert asyncio.run(main()) == (True, "result")


def test_the_context_stays_with_the_action_whoever_asks_for_an_item():
    mark = contextvars.ContextVar("mark")

    def where(_):
        return [ApplicationContext.get().action_name, mark.get()]

    mark.set("caller's")
    _, stream = alone(stream_of(where, where, end)).stream_result()
    assert (next(stream), ApplicationContext.get()) == (["act", "caller's"], None)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(list, stream).result() == [["act", "caller's"]]


def test_a_call_waits_for_a_dropped_stream_to_finish_closing():
    @streaming_action(reads=[], writes=[])
    async def act(state):
        try:
            yield "item"
        finally:
            await asyncio.sleep(0.01)
        yield "result", state

    async def main():
        app = alone(act)
        await anext((await app.astream_result())[1])
        await asyncio.sleep(0)
        await anext((await app.astream_result())[1])
        await app.aupdate_state(app.state.update(edited=True))
        return await app.astep()

    assert asyncio.run(main())[1] == "result"


@pytest.mark.parametrize("outlives_the_loop", [False, True])
def test_a_stream_that_is_left_at_the_end_of_the_loop_still_ends_its_step(outlives_the_loop):
    app = chat(recorder := Recorder(), AsyncRecorder())

    async def main():
        _, stream = await app.astream_result(halt_after=["talk"])
        await anext(stream)
        return stream if outlives_the_loop else None

    asyncio.run(main())
    assert recorder.names[-3:] == ["post_end_stream", "post_run_step", "post_run_execute_call"]
    assert asyncio.run(app.astep())[0].name == "talk"


def test_a_container_goes_on_along_an_error_edge():
    app = (
        ApplicationBuilder()
        .with_actions(first=stream_of("half", OSError()), second=stream_of("sorry", end))
        .with_transitions(("first", "second", on_error(OSError) & when(mode="kind")))
        .with_state(mode="kind")
        .with_entrypoint("first")
        .build()
    )
    ran, stream = app.stream_result(halt_after=["first", "second"])
    assert ran.name == "first"
    assert [(stream.action.name, item) for item in stream] == [
        ("first", "half"),
        ("second", "sorry"),
    ]
    app.reset_to_entrypoint()
    ((_, stream),) = app.stream_iterate(halt_before=["second"])
    assert (stream.get(), app.get_next_action().name) == ((None, app.state), "second")


def test_item_hooks_get_the_times_of_the_start_and_of_the_first_item():
    chat(recorder := Recorder()).run(halt_after=["talk"])
    times = [
        (each["stream_initialize_time"], each["first_stream_item_start_time"], each["action"])
        for each in recorder.of("post_stream_item")
    ]
    (start, first, name), second = times
    assert (start <= first, start.utcoffset().seconds, name, second) == (True, 0, "talk", times[0])


class Draft(BaseModel):
    words: list[str] = []


@streaming_action.pydantic(["words"], ["words"], Draft, Draft, dict)
def dictate(state):
    state.words.append("word")
    yield {"word": "word"}, None
    yield {}, state


def test_a_model_style_stream_edits_a_copy_until_it_ends():
    app = pickle.loads(pickle.dumps(alone(dictate, Draft())))
    _, stream = app.stream_result()
    assert (next(stream), app.state["words"]) == ({"word": "word"}, [])
    assert stream.get()[1].data == Draft(words=["word"])


def test_a_pair_with_another_model_in_it_is_an_item():
    class Tool(BaseModel):
        name: str = "search"

    @streaming_action.pydantic(reads=[], writes=["words"])
    def act(state: Draft):
        yield "tool", Tool()
        yield {}, Draft(words=["done"])

    assert list(alone(act, Draft()).stream_result()[1]) == [("tool", Tool())]


def test_a_streaming_action_can_be_called_directly():
    class Counting(StreamingAction):
        reads = writes = []

        def stream_run(self, state):
            yield from range(3)

        def update(self, result, state):
            return state

    class Later(AsyncStreamingAction, Counting):
        async def stream_run(self, state):
            yield 7

    assert (Counting().run(State()), asyncio.run(Later().run(State()))) == (2, 7)
    assert next(talk(State({"heard": "a"}))) == "a"
    result, state = dictate.action_function.run_and_update(State({"words": []}))
    assert (result, state["words"]) == ({}, ["word"])
