"""Actions that take the state as a model, and edit it."""

import copy
import json
import pickle
from typing import Any

import pytest
from pydantic import BaseModel, computed_field, model_validator

from state.chats import Chat, Loud, Tally, chat, contents
from state.kit import (
    Message,
    application,
    edited,
    mapping_step,
    model_step,
    running,
)
from typedburr import action
from typedburr.errors import (
    GraphError,
    MissingWriteError,
    StateMutationError,
    StateTypeError,
    UndeclaredReadError,
    UndeclaredWriteError,
)
from typedburr.state import DeleteField, ExtendFields, SetFields


def test_the_state_is_a_real_model_with_its_methods_and_properties():
    def edit(state):
        assert isinstance(state, Chat)
        state._notes.append(state.last.content)
        state.last = Message(content=state.words[0])
        state.say(state._notes[0])

    state = edited(chat(), edit, ["history"], ["question"])
    assert contents(state) == ["a", "hi"]
    assert (list(state), state.data._notes) == (list(Chat.model_fields), [])


def test_the_two_styles_mix():
    answer = mapping_step(lambda s: s.update(reply=s["question"]), ["question"], ["reply"])
    remember = model_step(lambda state: state.say(state.reply), ["reply"], ["history"])
    assert contents(application(chat(), answer, remember).run(halt_after=["step1"])[2]) == [
        "hi",
        "a b!",
    ]


def test_a_field_in_writes_alone_has_its_current_value():
    assert edited(chat(turns=2), running("state.turns += 1"), ["turns"])["turns"] == 3


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("state.history.append(Message())", StateMutationError),
        ("state.history[0].content = 'x'", StateMutationError),
        ("state.history = []", UndeclaredWriteError),
        ("del state.history", UndeclaredWriteError),
        ("state.turns = 1", UndeclaredWriteError),
        ("state.turnz = 1", UndeclaredWriteError),
        ("state.turns", UndeclaredReadError),
        ("getattr(state, 'turns', 0)", UndeclaredReadError),
        ("state.words", UndeclaredReadError),
        ("state.model_copy(deep=True).turns", UndeclaredReadError),
        ("state.turnz", AttributeError),
    ],
)
def test_reads_are_immutable_and_other_fields_are_out_of_reach(source, error):
    with pytest.raises(error):
        edited(chat(), running(source), reads=["history"])


def test_dumps_and_copies_show_only_what_is_within_reach():
    def look(state):
        state.history[0].tags.append("x")
        expected = {"turns": 0, "history": [{"role": "user", "content": "hi", "tags": ["x"]}]}
        assert state.model_dump() == json.loads(state.model_dump_json()) == expected
        assert pickle.loads(pickle.dumps(state)).model_dump() == expected
        assert type(copy.deepcopy(state).history) is list
        assert "question" not in repr(state)

    assert edited(chat(), look, ["history"], ["turns"])["history"][0].tags == ["x"]


def test_a_required_field_is_absent_until_it_is_assigned():
    assert edited({}, running("state.question = 'q'"), ["question"], model=Chat)["question"] == "q"
    with pytest.raises(AttributeError, match="nothing has written it yet"):
        edited({}, running("state.question"), ["question"], model=Chat)
    with pytest.raises(MissingWriteError):
        edited({}, running("pass"), ["question"], model=Chat)


def test_del_deletes_the_key_and_the_default_shows_again():
    state = edited(chat(turns=5), running("del state.turns"), ["turns"])
    assert state.deltas == (DeleteField(["turns"]),)
    assert edited(state, running("state.turns += 1"), ["turns"])["turns"] == 1


def test_what_was_only_read_is_not_written():
    app = application(
        chat(answer="a"),
        model_step(
            running("state.reply, [m.tags for m in state.history]"), [], ["reply", "history"]
        ),
    )
    before, after = app.state, app.step()[2]
    assert (after.deltas, after["reply"]) == ((), "a!")
    assert after["history"] is before["history"]


@pytest.mark.parametrize(
    "source", ["state.history.append(Message())", "state.history += [Message()]"]
)
def test_an_append_is_stored_as_one_and_shares_the_earlier_items(source):
    app = application(chat(), model_step(running(f"state.last.tags; {source}"), [], ["history"]))
    before, after = app.state, app.step()[2]
    assert after.deltas == (ExtendFields({"history": [Message()]}),)
    assert after["history"][0] is before["history"][0]


def test_a_failed_step_keeps_none_of_its_edits():
    app = application(
        chat(), model_step(running("state.last.tags.append('x'); 1 / 0"), [], ["history"])
    )
    with pytest.raises(ZeroDivisionError):
        app.step()
    assert app.state.data == chat()


@pytest.mark.parametrize("deep", [False, True])
def test_model_copy_works_and_is_validated(deep):
    def edit(state):
        state.say("before")
        twin = state.model_copy(update={"turns": "3"}, deep=deep)
        twin.say("twin")
        assert twin.anything == [Tally()]
        return twin

    state = edited(chat(anything=[Tally()]), edit, ["history", "turns"], ["anything"])
    assert (state["turns"], contents(state)) == (3, ["hi", "before", "twin"])
    with pytest.raises(UndeclaredWriteError):
        edited(chat(), lambda state: state.model_copy(update={"turns": 1}, deep=deep))


@pytest.mark.parametrize(("deep", "expected"), [(False, ["hi", "x"]), (True, ["hi"])])
def test_only_a_shallow_copy_shares_later_edits(deep, expected):
    def edit(state):
        twin = state.model_copy(deep=deep)
        state.say("x")
        return twin

    assert contents(edited(chat(), edit, ["history"])) == expected


def test_from_a_fresh_model_only_what_was_set_counts_and_is_not_transformed_again():
    state = edited(
        chat(turns=2), lambda s: Chat(question=s.question, answer="a"), ["reply"], ["question"]
    )
    assert state.deltas == (SetFields({"reply": "a!"}),)
    with pytest.raises(UndeclaredWriteError, match="question"):
        edited(chat(), lambda state: Chat(question="other"))


def test_what_a_validator_derives_in_a_fresh_model_is_no_breach():
    class Sum(BaseModel):
        a: int = 0
        b: int = 0
        total: int = 0

        @model_validator(mode="after")
        def add(self):
            self.total = self.a + self.b
            return self

    assert edited(Sum(b=5), lambda _: Sum(a=1), ["a"]) == {"a": 1, "b": 5, "total": 6}
    with pytest.raises(UndeclaredWriteError, match='"b"'):
        edited(Sum(b=5), lambda _: Sum(a=1, b=2), ["a"])


def test_a_fresh_model_that_skipped_validation_is_still_validated():
    state = edited(chat(), lambda _: Chat.model_construct(history=[{"content": "x"}]), ["history"])
    assert state["history"] == [Message(content="x")]
    with pytest.raises(StateTypeError):
        edited(chat(), lambda _: Chat.model_construct(turns="many"), ["turns"])


@pytest.mark.parametrize(
    "config", [{"frozen": True}, {"extra": "allow"}, {"validate_assignment": True}]
)
def test_the_models_own_settings_do_not_get_in_the_way(config):
    class Settled(BaseModel, **config):
        text: Loud = ""
        gone: int = 0

        @computed_field
        def size(self) -> int:
            return len(self.text)

    source = (
        "state.text = 'a'; del state.gone; assert state.model_dump() == {'text': 'a', 'size': 1}"
    )
    state = edited(Settled(), running(source), ["text", "gone"])
    assert state == {"text": "a!"}
    assert state.data.model_dump() == {"text": "a!", "gone": 0, "size": 2}


def test_in_an_untyped_application_the_action_still_gets_values_of_its_fields_types():
    @action.pydantic(reads=["reply"], writes=["history"])
    def echo(state: Chat) -> Chat:
        state.history.append(Message(content=state.history[-1].content + state.reply))
        return state

    state = application({"history": [{"content": "x"}], "reply": "a"}, echo).step()[2]
    assert state["history"][-1] == Message(content="xa")
    with pytest.raises(StateTypeError, match="reply"):
        application({"history": [], "reply": 5}, echo).step()


def test_in_an_untyped_application_the_actions_model_validates_its_writes():
    @action.pydantic(reads=[], writes=["reply", "history"])
    def answer(state: Chat, item: Any) -> Chat:
        state.reply = "a"
        state.history.append(item)
        return state

    app = application({"other": 1}, answer.bind(item={"content": "x"}))
    app.step()
    assert app.step()[2] == {"other": 1, "reply": "a!", "history": [Message(content="x")] * 2}
    with pytest.raises(StateTypeError, match="history"):
        application({}, answer.bind(item=5)).step()


@pytest.mark.parametrize("declared", ["reads", "writes"])
def test_in_an_untyped_application_a_misspelt_key_fails_the_build(declared):
    @action.pydantic(**{"reads": [], "writes": [], declared: ["histroy"]})
    def look(state: Chat) -> Chat:
        return state

    with pytest.raises(GraphError, match='"histroy" is not a field of Chat') as raised:
        application({"histroy": [], "history": []}, look)
    assert (raised.value.action, raised.value.suggestion) == ("step0", "history")


def test_a_dump_leaves_out_a_computed_field_that_needs_what_is_out_of_reach():
    class Sized(BaseModel):
        text: str = "ab"
        turns: int = 0

        @computed_field
        def size(self) -> int:
            return len(self.text)

    edited(Sized(), running("assert state.model_dump() == {'turns': 0}"), reads=["turns"])
    with pytest.raises(UndeclaredReadError, match="text"):
        edited(Sized(), running("state.model_dump(include={'size'})"), reads=["turns"])
