"""Contexts, nested applications, threads, tasks and interruptions."""

import asyncio
import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from application import harness
from application.harness import Fields, alone, function
from typedburr import (
    Action,
    ApplicationBuilder,
    ApplicationContext,
    PydanticTypingSystem,
    Result,
    State,
    action,
)
from typedburr.errors import ApplicationBusyError


@action(reads=[], writes=[])
def where(state: State, *, __context: ApplicationContext) -> tuple[dict, State]:
    return {"given": __context, "got": ApplicationContext.get()}, state


class Where(Action):
    reads = []
    writes = []

    def run(self, state, *, __context):
        return {"given": __context, "got": ApplicationContext.get()}

    def update(self, result, state):
        return state


class ListsContext(Where):
    inputs = ["__context"]

    def run(self, state, **inputs):
        return {"given": inputs["__context"], "got": ApplicationContext.get()}


@action.pydantic(reads=[], writes=[])
async def where_async(state: Fields, __context: ApplicationContext) -> tuple[dict, Fields]:
    await asyncio.sleep(0)
    return {"given": __context, "got": ApplicationContext.get()}, state


@pytest.mark.parametrize("act", [where, Where(), ListsContext(), where_async])
def test_the_context_is_injected_where_it_is_declared(act):
    builder = ApplicationBuilder().with_actions(act=act).with_entrypoint("act")
    app = builder.with_identifiers("id", "partition", sequence_id=4).build()
    expected = ApplicationContext("id", "partition", 5, "act")
    assert harness.astep(app)[1] == {"given": expected, "got": expected}


def test_there_is_no_context_between_steps():
    assert [ApplicationContext.get() for _ in alone(where).iterate()] == [None]


def test_a_nested_application_restores_the_outer_context_also_when_it_fails():
    seen = []
    inner = alone(where)

    def body(state):
        seen.append(inner.step()[1]["got"].app_id)
        with pytest.raises(ZeroDivisionError):
            alone(function([], [], lambda _: 1 / 0)).step()
        seen.append(ApplicationContext.get().app_id)
        return state

    outer = alone(function([], [], body))
    outer.step()
    assert seen == [inner.uid, outer.uid]


@pytest.mark.parametrize("start", [{"count": 3, "secret": "x"}, Fields(count=3, secret="x")])
def test_a_child_starts_at_its_entrypoint_with_the_visible_keys_and_those_set(start):
    children = []

    def body(state):
        children.append(alone(Result("count", "own"), state.update(own=1)))
        return state.update(count=sum(children[0].run()[1].values()))

    parent = (
        ApplicationBuilder()
        .with_actions(first=Result(), spawn=function(["count"], ["count"], body))
        .with_transitions(("first", "spawn"))
        .with_state(start)
        .with_entrypoint("first")
        .build()
    )
    assert parent.run()[2]["count"] == 4
    assert (children[0].state, children[0].sequence_id) == ({"count": 3, "own": 1}, 0)


def test_a_child_can_be_given_a_model_of_its_own():
    def body(state):
        child = alone(Result("count"), state.with_typing_system(PydanticTypingSystem(Fields)))
        return {"data": child.state.data, "last step": child.sequence_id}, state

    result = alone(function(["count"], [], body), count="3", secret="x").step()[1]
    assert result == {"data": Fields(count=3), "last step": None}


def test_a_second_thread_is_refused_and_the_first_finishes():
    entered, release = threading.Event(), threading.Event()

    def body(state):
        entered.set()
        release.wait(30)
        return state.increment(count=1)

    app = alone(function([], ["count"], body))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(app.step)
        try:
            assert entered.wait(30)
            for use in (app.step, app.run, app.reset_to_entrypoint):
                with pytest.raises(ApplicationBusyError, match='"act"'):
                    use()
            with pytest.raises(ApplicationBusyError):
                app.update_state(State())
        finally:
            release.set()
    assert (first.result()[2], app.sequence_id) == ({"count": 1}, 0)


def test_an_action_cannot_step_its_own_application():
    app = alone(function([], [], lambda _: app.step()))
    with pytest.raises(ApplicationBusyError):
        app.step()


def test_applications_from_one_builder_run_side_by_side():
    builder = (
        ApplicationBuilder()
        .with_actions(act=function([], ["ids"], lambda s: s.append(ids=ApplicationContext.get())))
        .with_transitions(("act", "act"))
        .with_entrypoint("act")
    )

    def work(_):
        app = builder.build()
        for _ in range(200):
            app.step()
        return app

    with ThreadPoolExecutor(4) as pool:
        for app in pool.map(work, range(8)):
            assert app.state["ids"] == [
                ApplicationContext(app.uid, None, number, "act") for number in range(200)
            ]


@action(reads=[], writes=["count"])
async def wait(state: State, gate: asyncio.Event) -> State:
    await gate.wait()
    return state.increment(count=1)


def test_a_second_task_is_refused_and_cancelling_leaves_the_step_unfinished():
    app = alone(wait, count=0)

    async def main():
        inputs = {"gate": asyncio.Event()}
        first = asyncio.create_task(app.arun(inputs=inputs))
        await asyncio.sleep(0)
        with pytest.raises(ApplicationBusyError):
            await app.astep(inputs)
        first.cancel()
        with pytest.raises(asyncio.CancelledError):
            await first
        assert app.state == {"count": 0}
        inputs["gate"].set()
        await app.astep(inputs)

    asyncio.run(main())
    assert (app.state, app.sequence_id) == ({"count": 1}, 1)


def test_a_call_that_is_dropped_in_mid_step_frees_the_application():
    app = alone(harness.async_function([], ["count"], lambda state: state.increment(count=1)))
    call = app.astep()
    contextvars.copy_context().run(call.send, None)
    call.close()  # from another context, as the garbage collector would
    assert harness.astep(app)[2] == {"count": 1}


def test_an_async_call_runs_a_sync_action_inline():
    app = alone(function([], ["thread"], lambda state: state.update(thread=threading.get_ident())))
    assert harness.arun(app)[2]["thread"] == threading.get_ident()


@pytest.mark.parametrize("method", harness.METHODS)
@pytest.mark.parametrize("interruption", [KeyboardInterrupt, SystemExit])
def test_an_interruption_leaves_the_step_unfinished(method, interruption):
    pending = [interruption]

    def body(state):
        state = state.increment(count=1)
        if pending:
            raise pending.pop()
        return state

    app = alone(function([], ["count"], body), count=0)
    with pytest.raises(interruption):
        method(app)
    assert (app.state, ApplicationContext.get()) == ({"count": 0}, None)
    assert method(app)[2] == {"count": 1}
