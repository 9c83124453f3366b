"""``events()`` and ``aevents()`` of an application that has no children."""

import asyncio
import dataclasses

import pytest

from typedburr import ApplicationBuilder, Retry, action, on_error, streaming_action
from typedburr.errors import ApplicationBusyError, InputError, StepLimitError, StreamClosedError
from typedburr.events import Item, StepFailed, StepFinished, StepStarted
from typedburr.persistence import InMemoryPersister


@streaming_action(reads=[], writes=["reply"])
def speak(state, text: str, closed: list | None = None):
    try:
        yield from text.split()
    finally:
        if closed is not None:
            closed.append(True)
    yield {"length": len(text)}, state.update(reply=text)


@action(reads=[], writes=[], retry=Retry(attempts=2, backoff=0))
def send(state):
    raise ConnectionError


@action(reads=[], writes=["sorry"])
def apologize(state):
    return state.update(sorry=True)


def chat(*edges, persister=None):
    builder = ApplicationBuilder().with_actions(speak, send, apologize).with_entrypoint("speak")
    if persister is not None:
        builder.with_state_persister(persister)
    return builder.with_transitions(("speak", "send"), *edges).build()


def told(event):
    match event:
        case StepStarted(action=name, sequence_id=number, path=()):
            return f"{number} {name}"
        case Item(item=item):
            return item
        case StepFinished(result=result, state=state):
            return result, dict(state)
        case StepFailed(error=error):
            return type(error)


def collect(app, method, into, **options):
    async def awaited():
        async for event in app.aevents(**options):
            into.append(told(event))

    if method == "aevents":
        return asyncio.run(awaited())
    for event in app.events(**options):
        into.append(told(event))


SPOKEN = ["0 speak", "a", "b", ({"length": 3}, {"reply": "a b"})]
both = pytest.mark.parametrize("method", ["events", "aevents"])


@both
def test_each_start_item_and_ending_comes_in_order(method):
    seen = []
    collect(chat(("send", "apologize", on_error())), method, seen, inputs={"text": "a b"})
    last = {}, {"reply": "a b", "sorry": True}
    assert seen == [*SPOKEN, "1 send", ConnectionError, "2 apologize", last]


@both
def test_a_failure_is_told_and_then_raised(method):
    seen = []
    with pytest.raises(ConnectionError):
        collect(chat(), method, seen, inputs={"text": "a b"})
    assert seen == [*SPOKEN, "1 send", ConnectionError]


@both
@pytest.mark.parametrize("halt", [{"halt_after": ["speak"]}, {"halt_before": ["send"]}])
def test_it_halts_as_run_does(method, halt):
    app, seen = chat(), []
    collect(app, method, seen, inputs={"text": "a b"}, **halt)
    assert (seen, app.get_next_action().name) == (SPOKEN, "send")


@both
def test_it_has_a_step_limit_and_checks_its_inputs(method):
    seen = []
    with pytest.raises(StepLimitError):
        collect(chat(), method, seen, inputs={"text": "a b"}, max_steps=1)
    assert seen == SPOKEN
    with pytest.raises(InputError, match="txet"):
        getattr(chat(), method)(inputs={"txet": "a"})


@pytest.mark.parametrize("taken", [1, 2, 3])
def test_closing_it_abandons_the_step_and_gives_up_the_claim(taken):
    persister, closed = InMemoryPersister(), []
    app = chat(persister=persister)
    events = app.events(inputs={"text": "a b", "closed": closed})
    for _ in range(taken):
        next(events)
    assert [found.status for found in persister.find()] == ["running"]
    events.close()
    assert (dict(app.state), app.get_next_action().name) == ({}, "speak")
    assert closed == [True] * (taken > 1)
    assert [found.status for found in persister.find()] != ["running"]
    assert app.step(inputs={"text": "c"})[2]["reply"] == "c"


def test_a_step_is_saved_before_its_end_is_told():
    persister = InMemoryPersister()
    app = chat(persister=persister)
    events = app.events(inputs={"text": "a"})
    finished = next(event for event in events if isinstance(event, StepFinished))
    assert persister.load(None, app.uid)["state"] == finished.state == {"reply": "a"}
    with pytest.raises(ApplicationBusyError):
        app.update_state(app.state)
    events.close()
    assert app.get_next_action().name == "send"


def test_an_event_cannot_be_changed():
    event = next(iter(chat().events(inputs={"text": "a"})))
    with pytest.raises(dataclasses.FrozenInstanceError):
        event.action = "other"


def test_after_a_break_from_the_async_events_the_state_can_be_updated_at_once():
    async def main():
        async for event in app.aevents(inputs={"text": "a b", "closed": closed}):
            if type(event) is Item:
                break
        await app.aupdate_state(app.state.update(reply=event.item))

    app, closed = chat(), []
    asyncio.run(main())
    assert (app.state["reply"], closed, app.get_next_action().name) == ("a", [True], "speak")


def test_events_that_a_later_call_has_cut_off_do_not_end_as_if_complete():
    async def main():
        await anext(events := app.aevents(inputs={"text": "a b"}))
        await app.astep(inputs={"text": "c"})
        await anext(events)

    app = chat()
    with pytest.raises(StreamClosedError):
        asyncio.run(main())
    next(events := (app := chat()).events(inputs={"text": "a b"}))
    app.step(inputs={"text": "c"})
    with pytest.raises(StreamClosedError):
        next(events)
