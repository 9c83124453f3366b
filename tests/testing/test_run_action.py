import asyncio

import pytest
from pydantic import BaseModel

from support.recording import Recorder
from typedburr import Input, State, action, streaming_action
from typedburr.errors import InputError, StateTypeError, UndeclaredReadError
from typedburr.testing import arun_action, run_action


class Count(BaseModel):
    count: int = 0


@action(reads=[], writes=["count"])
def add(state, by):
    return {"by": by}, state.increment(count=by)


@streaming_action(reads=["count"], writes=[])
async def spell(state):
    for digit in str(state["count"]):
        yield digit
    yield {}, state


@pytest.mark.parametrize(
    "state", [{"count": 1}, Count(count=1), State({"count": 1, "__PRIOR_STEP": "elsewhere"})]
)
def test_an_action_runs_on_any_form_of_state(state):
    outcome = run_action(add, state, inputs={"by": 2}, hooks=[recorder := Recorder()])
    assert (outcome.result, outcome.state["count"], outcome.items) == ({"by": 2}, 3, [])
    assert [delta.writes() for delta in outcome.state.deltas] == [["count"]]
    assert recorder.of("post_run_step")[0]["action"].name == "add"


def test_an_async_stream_gives_its_items_with_or_without_a_loop():
    assert run_action(spell, Count(count=12)).items == ["1", "2"]
    assert asyncio.run(arun_action(spell, {"count": 3})).items == ["3"]


def test_data_without_a_model_says_where_one_comes_from():
    with pytest.raises(AttributeError, match="start from an instance of the model"):
        run_action(action(["count"], [])(lambda state: state.data.count), {"count": 1})


def test_a_class_needs_no_name_and_no_state():
    assert run_action(Input("text"), inputs={"text": "hi"}).state == {"text": "hi"}


def test_the_contract_the_model_and_the_inputs_are_enforced():
    with pytest.raises(UndeclaredReadError):
        run_action(action([], [])(lambda state, key: state[key]), Count(), {"key": "count"})
    with pytest.raises(StateTypeError):
        run_action(add, Count(), {"by": 0.5})
    with pytest.raises(InputError):
        run_action(add, Count())
