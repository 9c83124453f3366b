"""Actions that take the state as a model, and edit it."""

import copy
import heapq
import json
import pickle
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Annotated, Any

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import AfterValidator, BaseModel, Field, RootModel, computed_field, model_validator

from state.kit import (
    Bag,
    Box,
    Message,
    OpenBox,
    application,
    doubled,
    edited,
    everything_said,
    mapping_step,
    model_step,
    picture,
    quick,
    running,
    values,
)
from typedburr import State, action
from typedburr.errors import (
    MissingWriteError,
    StateMutationError,
    StateTypeError,
    UndeclaredReadError,
    UndeclaredWriteError,
)
from typedburr.state import DeleteField, ExtendFields, SetFields

Loud = Annotated[str, AfterValidator(lambda text: text + "!")]


class Chat(BaseModel):
    question: str
    reply: Loud = Field("", alias="answer")
    turns: int = 0
    history: list[Message] = []
    anything: Any = None
    _notes: list[str] = []

    @property
    def last(self):
        return self.history[-1]

    @last.setter
    def last(self, message):
        self.history[-1] = message

    @cached_property
    def words(self):
        return self.question.split()

    def say(self, content):
        self.history.append(Message(content=content))


@dataclass
class Tally:
    n: int = 0


def chat(**values):
    return Chat(**{"question": "a b", "history": [Message(content="hi")], **values})


def contents(state):
    return [message.content for message in state["history"]]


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


def test_a_draft_that_outlives_its_step_cannot_change_the_state():
    kept = []
    state = edited(chat(), lambda state: (state.say("x"), kept.append(state.history)), ["history"])
    kept[0][0].content = kept[0][1].content = "changed"
    kept[0].clear()
    assert contents(state) == ["hi", "x"]


@pytest.mark.parametrize(
    "items",
    [
        "h", "h[:]", "h.copy()", "h + []", "[] + h", "h * 1", "list(h)", "reversed(h)", "[*h]",
        "sorted(h, key=id)", "copy(h)", "dict(enumerate(h)).values()",
    ],
)  # fmt: skip
def test_items_can_be_edited_however_they_are_reached(items):
    def edit(state):
        for message in eval(items, {"h": state.history, "copy": copy.copy}):
            message.content = "changed"

    assert contents(edited(chat(), edit, ["history"])) == ["changed"]


@pytest.mark.parametrize(
    "item",
    [
        "d.get('a')",
        "d.setdefault('a')",
        "{**d}['a']",
        "d.copy()['a']",
        "(d | {})['a']",
        "copy(d)['a']",
    ],
)
def test_the_values_of_a_dict_can_be_edited_however_they_are_reached(item):
    def edit(state):
        eval(item, {"d": state.anything, "copy": copy.copy}).append(1)

    assert edited(chat(anything={"a": []}), edit, ["anything"])["anything"] == {"a": [1]}


def test_adding_a_field_to_a_list_of_ones_own_is_in_place():
    mine = []

    def collect(state):
        alias = mine
        alias += state.history

    edited(chat(), collect, ["history"])
    assert mine == chat().history


def test_c_functions_can_edit_a_draft():
    state = edited(chat(anything=[1, 3]), lambda s: heapq.heappush(s.anything, 0), ["anything"])
    assert state["anything"] == [0, 3, 1]


def test_places_that_share_a_value_are_edited_apart():
    row = [0]
    state = edited(chat(anything=[row, row]), running("state.anything[0][0] = 1"), ["anything"])
    assert state["anything"] == [[1], [0]]


def test_a_field_that_is_read_can_be_copied_into_one_that_is_written():
    source = "state.anything = state.history; state.anything[0].content = 'x'"
    state = edited(chat(), running(source), ["anything"], ["history"])
    assert (state["anything"][0].content, contents(state)) == ("x", ["hi"])


def test_reaching_an_object_held_by_reference_counts_as_writing_it():
    source = "state.anything[0].n += 1; state.anything.append(1)"
    state = edited(chat(anything=[Tally()]), running(source), ["anything"])
    assert state.deltas == (SetFields({"anything": [Tally(1), 1]}),)


def test_shared_parts_are_not_unfolded():
    value = doubled(lambda a, b: OpenBox(item=a, more=b))
    state = edited(chat(anything=value), running("state.anything.item.item = 7"), ["anything"])
    found = state["anything"].item.item, state["anything"].more.item == 7
    assert found == (7, False)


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


@pytest.mark.parametrize("checked", [False, True])
def test_an_edit_inside_a_nested_model_is_validated_once(checked):
    class Inner(BaseModel, validate_assignment=checked, extra="allow"):
        changed: Loud = Field(alias="other")
        kept: Loud
        size: int = 0
        _label: str = ""

        @model_validator(mode="after")
        def measure(self):
            vars(self)["size"] = len(self.changed) + self.bonus
            self._label = self.changed
            return self

    box = Box(item=[Inner(other="a", kept="b", bonus=10)])
    (inner,) = edited(box, running("state.item[0].changed = 'cc'"), ["item"])["item"]
    assert inner.model_dump() == {"changed": "cc!", "kept": "b!", "size": 13, "bonus": 10}
    assert (type(inner), inner._label) == (Inner, "cc!")


class Numbers(RootModel[list[int]]):
    @model_validator(mode="wrap")
    @classmethod
    def ordered(cls, data, handler):
        return handler(sorted(data, key=str))


@pytest.mark.parametrize(
    "source",
    [
        "state.history[0].content = ['hunter2']",
        "state.history[0].tags.append(['hunter2'])",
        "state.history.append('hunter2')",
        "del state.history[0].content",
        "state.anything.root.append('hunter2')",
        "state.anything = [state.history]; state.anything.append(state.anything)",
    ],
)
def test_a_bad_edit_at_any_depth_is_refused_by_the_states_key(source):
    with pytest.raises(StateTypeError) as caught:
        edited(chat(anything=Numbers([1])), running(source), ["history", "anything"])
    assert f"state.{caught.value.key}" in source
    assert "hunter2" not in everything_said(caught.value)


def test_an_edit_inside_a_root_model_is_validated():
    state = edited(Box(item=Numbers([2])), running("state.item.root.append('1')"), ["item"])
    assert state["item"] == Numbers([1, 2])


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


def random_edit(value, route, operation, item):
    """Go down ``route`` as far as there are containers, and edit the last that can be."""
    target = value
    for turn in route:
        if isinstance(value, BaseModel):
            inside = [name for name, _ in value]
        else:
            inside = list(value) if isinstance(value, dict) else range(len(value))
        if not inside or isinstance(value, set):
            break
        place = inside[turn % len(inside)]
        value = getattr(value, place) if isinstance(value, BaseModel) else value[place]
        if not isinstance(value, (list, dict, set, tuple, BaseModel)):
            break
        target = target if isinstance(value, tuple) else value
    edits = next(edits for kind, edits in RANDOM_EDITS.items() if isinstance(target, kind))
    choices = edits.split(";")
    exec(choices[operation % len(choices)], {"v": target, "x": copy.deepcopy(item)})


RANDOM_EDITS = {
    list: "v.append(x);v.insert(0, x);v and v.pop();v.reverse();v[:1] = [x];del v[:1];v += [x];"
    "v and v.append([v.pop(0)]);v.clear();v.sort(key=lambda item: isinstance(item, dict))",
    dict: "v['a'] = x;v.pop('a', 0);v.setdefault('b', x);v.update(c=x);v and v.popitem();"
    "v['c'] = [v.pop('a', 0)];v.clear()",
    set: "v.add(1);v.discard(1);v ^= {0, 2}",
    Bag: "v.root = [x];v.root.append(x)",
    OpenBox: "v.more = x;v.new = x;v.item = x",
    Box: "v.item = x;v.item = [v.item];v.item = None",
}
edits = st.tuples(st.lists(st.integers(0, 3), max_size=4), st.integers(0, 20), values)


@quick
@given(st.lists(values, min_size=1, max_size=3), st.lists(edits, max_size=5))
def test_random_edits_equal_the_same_edits_on_a_deep_copy(items, script):
    def edit(model):
        for step in script:
            random_edit(model.item, *step)

    app = application(Box(item=items), model_step(edit, writes=["item"]))
    # One copy for each item, as the same object may have been drawn twice.
    expected = Box(item=[copy.deepcopy(item) for item in items])
    edit(expected)
    before, after = app.state, app.step()[2]
    assert picture(after.get_all()["item"]) == picture(expected.item)
    assert picture(before.get_all()["item"]) == picture(items)
    assert picture(reduce(State.apply_operation, after.deltas, before).get_all()) == picture(
        after.get_all()
    )
