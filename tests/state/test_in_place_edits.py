"""In the model style, fields in writes are private copies, at any depth."""

import copy
import dataclasses
import heapq
from collections import Counter
from functools import reduce
from typing import Annotated

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, RootModel, model_validator

from state.chats import Loud, Tally, chat, contents
from state.kit import (
    Bag,
    Box,
    OpenBox,
    application,
    doubled,
    edited,
    everything_said,
    model_step,
    picture,
    quick,
    running,
    values,
)
from typedburr import State
from typedburr.errors import (
    StateTypeError,
)
from typedburr.state import SetFields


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


def test_operators_edit_a_draft_in_place():
    source = "alias = state.anything; alias += [1]; alias *= 2"
    assert edited(chat(anything=[0]), running(source), ["anything"])["anything"] == [0, 1, 0, 1]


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


def test_the_typed_extras_of_a_nested_model_are_validated():
    class Shouts(BaseModel, extra="allow"):
        __pydantic_extra__: dict[str, Loud]

    box = Box(item=Shouts(old="a"))
    assert dict(edited(box, running("state.item.new = 'b'"), ["item"])["item"]) == {
        "old": "a!",
        "new": "b!",
    }
    with pytest.raises(StateTypeError, match="valid string"):
        edited(box, running("state.item.old = 1"), ["item"])


def test_an_edit_inside_a_root_model_is_validated():
    state = edited(Box(item=Numbers([2])), running("state.item.root.append('1')"), ["item"])
    assert state["item"] == Numbers([1, 2])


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
    Counter: "v.update('ac');v.subtract('b');del v['a']",
    dict: "v['a'] = x;v.pop('a', 0);v.setdefault('b', x);v.update(c=x);v and v.popitem();"
    "v['c'] = [v.pop('a', 0)];v.clear()",
    set: "v.add(1);v.discard(1);v ^= {0, 2}",
    Bag: "v.root = [x];v.root.append(x)",
    OpenBox: "v.more = x;v.new = x;v.item = x",
    Box: "v.item = x;v.item = [v.item];v.item = None",
}
edits = st.tuples(st.lists(st.integers(0, 3), max_size=4), st.integers(0, 20), values)


@quick
@pytest.mark.parametrize("copies", [1, 12])  # many values of a class are drafted together
@given(st.lists(values, min_size=1, max_size=3), st.lists(edits, max_size=5))
def test_random_edits_equal_the_same_edits_on_a_deep_copy(copies, items, script):
    items = items * copies

    def edit(model):
        if copies > 1:
            model.item.copy()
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


def test_a_field_of_a_dataclass_that_validates_assignments_is_validated_once():
    @pydantic.dataclasses.dataclass(config={"validate_assignment": True})
    class Shout:
        text: Annotated[str, pydantic.AfterValidator(lambda text: text + "!")]

    box = Box(item=Shout("a"))
    assert (
        edited(box, lambda state: setattr(state.item, "text", "b"), ["item"])["item"].text == "b!"
    )
    box.item.text = "c"
    assert box.item.text == "c!"


class Turn(BaseModel, extra="allow"):
    text: str = ""
    count: int | float = 1
    calls: list[dict] = []
    labels: set[str] = set()
    _notes: list[str] = []


def turns():
    calls = [{"args": {"a": 1, "b": 1}, "results": []}]
    return [Turn(text=str(number), calls=calls, more=[]) for number in range(30)]


@pytest.mark.parametrize(
    "source",
    [
        "turn.text += '!'",
        "turn.count = 1",
        "turn.count = 1.0",
        "turn.new = 1",
        "del turn.more",
        "turn.more.append(1)",
        "turn._notes.append('x')",
        "turn.labels.add('x')",
        "turn.calls.clear()",
        "turn.calls[0]['results'].append(1)",
        "args['a'] = True",
        "args['a'] = args.pop('a')",
        "args['c'] = args.pop('b')",
    ],
)
def test_one_edit_in_a_history_that_was_read_through_changes_that_message_alone(source):
    def edit(model):
        turn = list(model.item)[20]
        exec(source, {"turn": turn, "args": turn.calls[0]["args"]})

    expected = Box(item=turns())
    edit(expected)
    app = application(Box(item=turns()), model_step(edit, writes=["item"]))
    before, after = app.state["item"], app.step()[2]["item"]
    assert [at for at in range(30) if after[at] is not before[at]] == [20]
    assert repr(after[20]) == repr(expected.item[20])
    assert after[20]._notes == expected.item[20]._notes
    assert before == turns()


def test_a_loop_can_edit_the_items_that_move_or_are_added_meanwhile():
    def work_off(state):
        for number, job in enumerate(state.anything):
            job["done"] = True
            if number == 1:
                del state.anything[0]
            if number == 12:
                state.anything.append(State({"job": {"id": 40}})["job"])

    jobs = edited(chat(anything=[{"id": n} for n in range(40)]), work_off, ["anything"])
    assert [job["id"] for job in jobs["anything"] if "done" not in job] == [2]


def test_a_part_that_every_message_shares_can_be_edited_in_each():
    @dataclasses.dataclass(slots=True)
    class Post:
        author: Box

    def sign(model):
        for number, post in enumerate(model.item):
            post.author.item = number

    author = Box()
    posts = edited(Box(item=[Post(author) for _ in range(300)]), sign, ["item"])["item"]
    assert [post.author.item for post in posts] == list(range(300))


def test_shared_parts_are_not_unfolded_by_a_loop():
    items = [doubled(lambda a, b: OpenBox(item=a, more=b), 20)] * 12
    assert edited(Box(item=items), running("list(state.item)"), ["item"]).deltas == ()


class Scores(BaseModel, extra="allow"):
    __pydantic_extra__: dict[str, int] = pydantic.Field(init=False)


@pytest.mark.parametrize("size", [1, 20])
def test_extras_that_are_declared_with_a_field_can_be_edited_and_stored(size):
    state = edited(Box(item=[Scores(a=1)] * size), running("[*state.item][-1].a += 1"), ["item"])
    expected = [{"a": 1}] * (size - 1) + [{"a": 2}]
    assert [each.model_dump() for each in state["item"]] == expected
    assert [each.model_dump() for each in State.deserialize(state.serialize())["item"]] == expected
