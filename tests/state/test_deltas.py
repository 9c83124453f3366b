"""Each change is a delta that can be stored and replayed."""

import copy
import json
import pickle
from dataclasses import dataclass
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, model_validator

from state.kit import application, mapping_step, picture, quick, values
from typedburr import State
from typedburr.errors import SerializationError, StateMutationError, StateTypeError
from typedburr.state import (
    AppendFields,
    DeleteField,
    ExtendFields,
    IncrementFields,
    SetFields,
    StateDelta,
)

deltas = st.one_of(
    st.builds(lambda value: SetFields({"anything": value}), values),
    st.builds(lambda items: SetFields({"items": items}), st.lists(values, max_size=2)),
    st.builds(lambda item: AppendFields({"items": item}), values),
    st.builds(lambda items: ExtendFields({"items": items}), st.lists(values, max_size=2)),
    st.builds(lambda amount: IncrementFields({"n": amount}), st.integers()),
    st.builds(DeleteField, st.lists(st.sampled_from(["anything", "items", "n"]))),
)


class Counted(BaseModel):
    anything: object = None
    items: list[object] = []
    n: float = 0.0
    size: int = 0

    @model_validator(mode="after")
    def count(self):
        self.size = len(self.items)
        return self


def stored(delta):
    return StateDelta.base_deserialize(json.loads(json.dumps(delta.base_serialize())))


def replayed(state, changes):
    return reduce(State.apply_operation, changes, state)


def exactly(state):
    return {key: picture(value) for key, value in state.get_all().items()}


@quick
@given(deltas)
def test_a_delta_survives_json_exactly(delta):
    assert stored(delta) == delta
    assert type(stored(delta)) is type(delta)
    assert exactly(State().apply_operation(stored(delta))) == exactly(
        State().apply_operation(delta)
    )


@quick
@given(st.lists(deltas, max_size=5), st.sampled_from([None, Counted]), st.booleans())
def test_replaying_the_deltas_of_a_step_gives_its_state(changes, model, readable):
    keys = ["anything", "items", "n"]
    step = mapping_step(
        lambda state: reduce(lambda s, delta: s.apply_operation(delta), changes, state),
        reads=keys if readable else [],
        writes=keys,
    )
    app = application({"anything": 0, "items": [0], "n": 0}, step, model=model)
    before, after = app.state, app.step()[2]
    assert exactly(replayed(before, map(stored, after.deltas))) == exactly(after)
    assert after.subset("anything", "items") == replayed(before, changes).subset(
        "anything", "items"
    )


def test_a_step_records_each_kind_of_change():
    def change(state):
        return state.update(a=1).append(b=2).extend(b=[3]).increment(a=4).wipe(delete=["c"])

    assert application({"c": 0}, mapping_step(change, writes="abc")).step()[2].deltas == (
        SetFields({"a": 1}),
        AppendFields({"b": 2}),
        ExtendFields({"b": [3]}),
        IncrementFields({"a": 4}),
        DeleteField(["c"]),
    )


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda delta: pickle.loads(pickle.dumps(delta))])
def test_a_copied_delta_lets_nothing_mutable_into_a_state(clone):
    with pytest.raises(StateMutationError):
        State().apply_operation(clone(SetFields({"k": [1]})))["k"].append(2)
    assert clone(DeleteField(["k"])) == DeleteField(["k"])


def test_a_delta_can_change_a_plain_dict():
    plain = {"items": [[1]]}
    AppendFields({"items": [2]}).apply_mutate(plain)
    assert picture(plain) == picture({"items": [[1], [2]]})
    with pytest.raises(StateTypeError):
        IncrementFields({"items": 1}).validate(plain)


@dataclass
class Move(StateDelta):
    source: str
    target: str

    @classmethod
    def name(cls):
        return "move"

    def reads(self):
        return [self.source, self.target]

    def writes(self):
        return [self.source, self.target]

    def apply_mutate(self, inputs):
        inputs[self.target].append(inputs.pop(self.source))


def test_a_delta_of_ones_own_can_be_applied_and_stored():
    state = State({"a": 1, "b": [0], "c": 2})
    move = Move.deserialize(json.loads(json.dumps(Move("a", "b").serialize())))
    assert state.apply_operation(move) == {"b": [0, 1], "c": 2}
    assert state["b"] == [0]


@pytest.mark.parametrize(
    "data",
    [
        {},
        {"name": "other", "operation": {}},
        {"name": "set", "operation": {}},
        {"name": "set", "operation": None},
        {"name": "delete", "operation": {"keys": "a"}},
    ],
)
def test_data_that_is_no_delta_is_refused(data):
    with pytest.raises(SerializationError):
        StateDelta.base_deserialize(data)


def test_a_deletion_takes_a_list_of_keys():
    with pytest.raises(StateTypeError, match="list of keys"):
        DeleteField("key")
