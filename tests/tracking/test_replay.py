"""A recorded step as a test of today's code."""

import asyncio
import importlib
import pickle
import subprocess
import sys
import threading
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from tracking.kit import Message, count, entries, loop, take, tracked
from typedburr import GraphBuilder, action, subgraph
from typedburr.errors import InputError, SerializationError, StateTypeError, StorageError
from typedburr.testing import ReplayMismatch, areplay_step, replay_step


@action(reads=["history"], writes=["history", "seen"])
def say(state, text):
    message = Message(role="user", content=f"{text} {len(state['history'])}")
    return {"said": text}, state.append(history=message).update(seen={text, len(state["history"])})


def test_each_step_replays_on_its_own_state_and_inputs(tracker):
    app = take(tracked(tracker, say, history=[]), 2, text="long " * 50)
    app.update_state(app.state.update(history=[]))
    app.step(inputs={"text": "short"})
    for code in (app, app.graph, say):
        outcomes = [replay_step(code, tracker, "app", number) for number in range(3)]
        assert [len(each.state["history"]) for each in outcomes] == [1, 2, 1]
        assert outcomes[2].result == {"said": "short"}


@pytest.mark.parametrize(
    ("change", "recorded", "actual"),
    [
        (lambda state: state.update(count=4242), {"count": 1}, {"count": 4242}),
        (lambda state: state, {"count": 1}, {"count": 0}),
        (lambda state: state.update(count=1, other=4242), {"other": 0}, {"other": 4242}),
        (lambda state: state.update(count=1).wipe(delete=["other"]), {"other": 0}, {}),
    ],
)
def test_a_difference_names_its_key_and_keeps_the_values_out_of_the_message(
    tracker, change, recorded, actual
):
    take(tracked(tracker, other=0), 1)
    today = action(reads=["count"], writes=["count", "other"])(change)
    with pytest.raises(AssertionError) as caught:
        replay_step(today, tracker, "app", 0)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.action, [error.key]) == (ReplayMismatch, "work", list(recorded))
    assert (error.recorded, error.actual, "4242" in str(error)) == (recorded, actual, False)
    replay_step(today, tracker, "app", 0, ignore=list(recorded))


def test_the_same_change_in_another_spelling_agrees_and_may_be_async(tracker):
    @action(reads=[], writes=["count"])
    async def today(state, *, __context):
        return {"step": __context.sequence_id}, state.increment(count=1)

    take(tracked(tracker, partition_key="ann"), 3)
    assert replay_step(today, tracker, "app", 2, partition_key="ann").result == {"step": 2}
    assert (
        asyncio.run(areplay_step(today, tracker, "app", 0, partition_key="ann")).state["count"] == 1
    )


class Typed(BaseModel):
    count: int = Field(default=0, le=5)
    name: Annotated[str, AfterValidator(lambda name: f"{name}!")] = ""


def test_an_applications_model_validates_the_replay_and_transforms_nothing_twice(tracker):
    def build(work):
        return loop(work).with_state(Typed(name="ann")).with_entrypoint("work")

    app = take(build(count).with_tracker(tracker).build(), 1)
    assert replay_step(app, tracker, "app", 0).state.data.name == "ann!"
    too_far = action(reads=[], writes=["count"])(lambda state: state.update(count=6))
    with pytest.raises(StateTypeError):
        replay_step(build(too_far).build(), tracker, "app", 0)


def test_what_was_masked_has_to_be_supplied_if_the_step_depends_on_it(tracker):
    @action(reads=["pin"], writes=["count", "copy"])
    def check(state, api_key):
        return state.update(count=len(api_key), copy=state["pin"])

    take(tracked(tracker, check, pin=SecretStr("1"), lock=threading.Lock()), 1, api_key="abc")
    state, inputs = {"pin": SecretStr("2")}, {"api_key": "xyz"}
    with pytest.raises(SerializationError, match=r'pass state=\{"pin"'):
        replay_step(check, tracker, "app", 0, inputs=inputs)
    with pytest.raises(InputError, match=r'pass inputs=\{"api_key"'):
        replay_step(check, tracker, "app", 0, state=state)
    assert replay_step(check, tracker, "app", 0, state=state, inputs=inputs).state["count"] == 3


def test_an_answer_is_replayed_in_the_run_that_asked_for_it(tracker):
    @action(reads=[], writes=["count"], waits=True)
    def ask(state, number: int):
        return state.update(count=number)

    inner = subgraph(GraphBuilder().with_actions(ask).build(), "ask", reads=[], writes=["count"])
    app = tracked(tracker, inner)
    app.run()
    app.answer(app.requests[0].id, {"number": "5"})
    app.step()
    with pytest.raises(InputError, match="a child of it waits"):
        replay_step(app, tracker, "app", 1)
    [child] = entries(tracker)[1]["children"]
    assert replay_step(ask, tracker, child.id, 0).state["count"] == 5


def test_a_failed_step_fails_until_it_is_mended(tracker):
    broken = action(reads=["count"], writes=["count"])(lambda s: s.update(count=1 // s["count"]))
    with pytest.raises(ZeroDivisionError):
        tracked(tracker, broken).step()
    with pytest.raises(ZeroDivisionError):
        replay_step(broken, tracker, "app", 0)
    assert replay_step(count, tracker, "app", 0).state["count"] == 1


def test_a_step_or_an_application_that_was_not_recorded_is_refused(tracker):
    take(tracked(tracker), 2)
    with pytest.raises(StorageError, match=r"no step 7.*0 to 1"):
        replay_step(count, tracker, "app", 7)
    with pytest.raises(StorageError, match='no app "other"'):
        replay_step(count, tracker, "other", 0)


SCRIPT = """
import sys
from pydantic import BaseModel
from typedburr import ApplicationBuilder, action

class Turn(BaseModel):
    text: str

@action(reads=["turns"], writes=["turns"])
def echo(state):
    return state.append(turns=Turn(text=state["turns"][-1].text + "!"))

if __name__ == "__main__":
    builder = ApplicationBuilder().with_actions(echo).with_entrypoint("echo")
    builder.with_tracker(project="demo", params={"storage_dir": sys.argv[1]})
    builder.with_identifiers("app").with_state(turns=[Turn(text="hi")]).build().run()
"""


def test_what_a_script_recorded_is_replayed_by_a_test_that_imports_it(
    tracker, tmp_path, monkeypatch
):
    script = tmp_path / "recorded_script.py"
    script.write_text(SCRIPT)
    subprocess.run([sys.executable, script, tracker.storage_dir], check=True)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module(script.stem)
    assert replay_step(module.echo, tracker, "app", 0).state["turns"][-1] == module.Turn(text="hi!")
