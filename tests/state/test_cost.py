"""The work of a step, counted in function calls, does not grow with the state."""

import gc
import sys

import pytest
from pydantic import BaseModel, field_validator, model_validator

from state.kit import Message, application, mapping_step, model_step


class Chat(BaseModel):
    turns: int = 0
    history: list[Message] = []
    index: dict[str, Message] = {}


class CheckedChat(Chat):
    _client: object = None

    @field_validator("turns")
    @classmethod
    def field(cls, turns, info):
        return turns

    @model_validator(mode="before")
    @classmethod
    def before(cls, data):
        return {**data}

    @model_validator(mode="after")
    def after(self):
        return self


def count_turn(state):
    state.turns = len(state.history)


STEPS = {
    "update": mapping_step(lambda s: s.update(turns=len(s.data.history)), ["history"], ["turns"]),
    "append": mapping_step(lambda s: s.append(history=Message()), ["history"], ["history"]),
    "assign": model_step(count_turn, ["history", "index"], ["turns"]),
    "edit": model_step(lambda s: s.history.append(s.history[-1].model_copy()), [], ["history"]),
}


def calls_in_a_step(model, step, size):
    messages = [Message() for _ in range(size)]
    index = {str(number): message for number, message in enumerate(messages)}
    app = application(model(history=messages, index=index), step)
    app.step()
    events, outer = [], sys.getprofile()
    gc.disable()  # a collection would add the calls of other tests' finalizers
    sys.setprofile(lambda frame, event, argument: events.append(event))
    try:
        app.step()
    finally:
        sys.setprofile(outer)
        gc.enable()
    return len(events)


@pytest.mark.parametrize("model", [Chat, CheckedChat])
@pytest.mark.parametrize("step", STEPS)
def test_a_step_does_not_walk_what_it_leaves_alone(model, step):
    assert calls_in_a_step(model, STEPS[step], 300) == calls_in_a_step(model, STEPS[step], 3)
