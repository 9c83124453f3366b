"""A State never changes once made, and its values still pass for ordinary ones."""

import copy
import json
import pickle
import threading
from collections import Counter, OrderedDict, defaultdict
from functools import cached_property
from typing import Any
from unittest.mock import Mock

import pytest
from hypothesis import given
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, TypeAdapter, model_validator

from state.kit import (
    Bag,
    Box,
    CheckedBox,
    Message,
    OpenBox,
    Pair,
    application,
    containers,
    doubled,
    mapping_step,
    picture,
    quick,
    values,
)
from typedburr import State
from typedburr.errors import StateMutationError, StateTypeError

EDITS = {
    list: "v.append(9);v.extend([9]);v.insert(0, 9);v.pop();v.remove(9);v.clear();v.sort();"
    "v.reverse();v[:] = [9];del v[:];v += [9];v *= 2;v.__init__([9])",
    dict: "v['z'] = 9;del v['z'];v.pop('z');v.popitem();v.clear();v.update(z=9);"
    "v.setdefault('z');v |= {'z': 9}",
    OrderedDict: "v.move_to_end('a')",
    Counter: "v.subtract('z')",
    defaultdict: "v['z'].append(9);v.default_factory = set",
    set: "v.add(9);v.discard(9);v.remove(9);v.pop();v.clear();v.update([9]);v |= {9};v &= {9};"
    "v -= {9};v ^= {9};v.difference_update([9]);v.intersection_update([9]);"
    "v.symmetric_difference_update([9])",
    Box: "v.item = 9;del v.item",
    OpenBox: "v.more = 9;v.new = 9;del v.more;v.model_extra['new'] = 9",
    Bag: "v.root = [9]",
}
SPOIL = {list: "v.append(9)", dict: "v['z'] = 9", set: "v.add(9)", Box: "v.item = 9"}


def held(value):
    return State({"k": value})["k"]


def spoil(value):
    for part in containers(value):
        for kind, edit in SPOIL.items():
            if isinstance(part, kind):
                exec(edit, {"v": part})


class Stack(list):
    name = "unnamed"

    def push(self, item):
        super().append(item)


class Registry(OrderedDict):
    def register(self, name):
        super().__setitem__(name, True)


class Row(tuple):
    pass


class Document(BaseModel):
    text: str = ""
    _seen: list[str] = PrivateAttr(default_factory=list)
    _owner: Any = None

    @cached_property
    def words(self):
        return self.text.split()


class Fixed(BaseModel):
    model_config = ConfigDict(frozen=True)
    n: int = 0


class PartlyFixed(BaseModel):
    n: int = Field(0, frozen=True)


def outcome(edit, part):
    """``None`` if the edit changed ``part``; else why it did not."""
    before = picture(part), getattr(part, "default_factory", None)
    try:
        exec(edit, {"v": part})
    except StateMutationError:
        return "refused"
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        return type(error)
    return (
        "no change" if (picture(part), getattr(part, "default_factory", None)) == before else None
    )


@quick
@given(values)
def test_no_edit_of_a_value_read_out_changes_the_state(value):
    state = State({"k": value})
    for part in containers(state["k"]):
        for kind, edits in EDITS.items():
            for edit in edits.split(";") if isinstance(part, kind) else ():
                assert outcome(edit, part) == (outcome(edit, copy.deepcopy(part)) or "refused")
    assert picture(state.get_all()["k"]) == picture(value)


@quick
@given(values)
def test_no_edit_of_the_value_put_in_changes_the_state(value):
    before = picture({"a": value, "b": value, "c": [value], "d": [value]})
    state = State({"a": value}).update(b=value).append(c=value).extend(d=[value])
    spoil(value)
    assert picture(state.get_all()) == before


@quick
@given(values)
def test_deep_copies_are_ordinary_and_independent(value):
    state = State({"k": value})
    assert state["k"] == value and value == state["k"] and isinstance(state["k"], type(value))
    for twin in (
        copy.deepcopy(state["k"]),
        pickle.loads(pickle.dumps(state["k"])),
        state.get_all()["k"],
    ):
        assert picture(twin) == picture(value)
        spoil(twin)
    assert picture(state.get_all()["k"]) == picture(value)


@pytest.mark.parametrize(
    ("value", "expression"),
    [
        *(([[1]], each) for each in ("v.copy()", "v[:]", "v + []", "[] + v", "v * 1")),
        *(({"a": [1]}, each) for each in ("v.copy()", "v | {}", "{} | v", "type(v)(v)")),
        *(({1}, each) for each in ("v.copy()", "v | v", "v & v", "copy(v)")),
        (OrderedDict(a=1), "v.copy()"),
        (Counter("a"), "v.copy()"),
        (defaultdict(list, a=[1]), "v.copy()"),
        (Stack([1]), "copy(v)"),
    ],
)
def test_a_shallow_copy_is_an_ordinary_container(value, expression):
    twin = eval(expression, {"v": held(value), "copy": copy.copy})
    assert type(twin) is type(value)
    assert twin == value


def test_values_print_and_dump_as_the_originals():
    value = {"a": [1, {"b": (2, [3])}], "c": OrderedDict(d=Counter("ee"))}
    assert json.dumps(held(value)) == json.dumps(value)
    assert repr(held(value)) == repr(value)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (list[Message], [Message(tags=["a"])]),
        (dict[str, set[int]], {"a": {1}}),
        (list[int] | dict[str, int] | Message, Message()),
        (OrderedDict[str, int], OrderedDict(a=1)),
        (Bag, Bag([[1]])),
        (OpenBox, OpenBox(item=[1], more={"a": 1})),
        (Any, {"a": [Message()]}),
    ],
)
def test_pydantic_takes_frozen_values(annotation, value, strict):
    adapter = TypeAdapter(annotation)
    assert adapter.validate_python(held(value), strict=strict) == value
    assert picture(adapter.dump_python(held(value))) == picture(adapter.dump_python(value))
    assert adapter.dump_json(held(value)) == adapter.dump_json(value)


@pytest.mark.parametrize("kind", [Box, CheckedBox, OpenBox])
@pytest.mark.parametrize("deep", [False, True])
def test_a_frozen_model_keeps_its_type_and_its_copies_can_be_edited(kind, deep):
    box = held(kind(item=1))
    twin = box.model_copy(update={"item": 2}, deep=deep)
    twin.item += 1
    assert (type(box), box.item, twin.item) == (kind, 1, 3)


@pytest.mark.parametrize("kind", [Fixed, PartlyFixed])
def test_a_model_that_is_frozen_by_itself_raises_the_same_error(kind):
    with pytest.raises(StateMutationError):
        held(kind()).n = 1
    with pytest.raises(ValueError, match="frozen"):
        kind().n = 1


def test_the_members_of_a_set_are_frozen():
    class Named(Message):
        def __hash__(self):
            return hash(self.role)

    original = Named()
    members = held({original})
    original.tags.append("later")
    assert members == {Named()}
    with pytest.raises(StateMutationError):
        next(iter(members)).tags.append("x")


def test_a_hashable_model_keeps_its_hash():
    assert held(Fixed(n=1)) in {Fixed(n=1)}


def test_other_instances_of_a_stored_model_behave_as_before():
    class Checked(BaseModel, validate_assignment=True):
        n: int = 0

    held(Checked())
    free = Checked()
    free.n = "5"
    assert free.n == 5


def test_a_cached_property_works_and_is_not_part_of_the_value():
    original = Document(text="a b")
    original.words.append("stale")
    assert held(original).words == ["a", "b"]


def test_private_attributes_are_frozen_too():
    original = Document()
    document = held(original)
    original._seen.append("later")
    with pytest.raises(StateMutationError):
        document._seen.append("x")
    with pytest.raises(StateMutationError):
        document._owner = "me"
    assert document == Document()
    copy.deepcopy(document)._seen.append("x")


def test_a_private_link_to_the_parent_is_no_cycle():
    parent = Box(item=Document())
    parent.item._owner = parent
    assert held(parent).item._owner is parent


def test_a_model_whose_validator_assigns_can_be_nested_in_a_new_one():
    class Sized(BaseModel):
        items: list[int]
        size: float = 0

        @model_validator(mode="after")
        def measure(self):
            self.size = len(self.items) + 0.5
            return self

    class Outer(BaseModel):
        inner: Sized

    assert Outer(inner=held(Sized(items=[1]))).inner.size == 1.5


def test_a_subclass_keeps_its_type_and_attributes_but_its_methods_cannot_edit_it():
    stack = Stack([1])
    stack.name = "mine"
    state = State({"stack": stack, "registry": Registry()}).append(stack=2)
    with pytest.raises(StateMutationError):
        state["stack"].push(3)
    with pytest.raises(StateMutationError):
        state["registry"].register("x")
    thawed = state.get_all()["stack"]
    assert (type(thawed), thawed, thawed.name) == (Stack, [1, 2], "mine")


@pytest.mark.parametrize("value", [Row([[1]]), Pair([1], 2)])
def test_a_subclass_of_tuple_is_frozen_inside(value):
    assert type(held(value)) is type(value)
    with pytest.raises(StateMutationError):
        held(value)[0].append(2)


def test_the_fields_of_a_model_can_be_stored_as_a_dict():
    fields = held(vars(held(Box(item=1))))
    with pytest.raises(StateMutationError):
        fields["other"] = 2


def test_the_error_names_the_key_the_spelling_and_the_place_for_clients():
    step = mapping_step(lambda state: state["history"][0].tags.append("x"), ["other", "history"])
    with pytest.raises(StateMutationError) as caught:
        application({"other": [], "history": [Message()]}, step).step()
    assert pickle.loads(pickle.dumps(caught.value)).key == "history"
    assert "state.append(history=item)" in str(caught.value)
    assert ".bind() or inputs" in str(caught.value)


class Plain:
    n: int = 0


@pytest.mark.parametrize("thing", [threading.Lock(), Plain(), Mock(spec=list), Mock(spec=Box)])
def test_any_other_object_is_held_by_reference(thing):
    state = State({"k": [thing]})
    assert state["k"][0] is thing
    assert state.get_all()["k"][0] is thing


def test_writing_the_same_object_again_is_a_change():
    step = mapping_step(lambda state: state.update(k=state["k"]), ["k"], ["k"])
    (delta,) = application({"k": Plain()}, step).step()[2].deltas
    assert delta.writes() == ["k"]


def test_a_value_that_contains_itself_is_refused_by_its_key():
    loop = []
    loop += [loop, Box(item=loop)]
    with pytest.raises(StateTypeError, match=r'contains itself.*"k"'):
        State().update(k=loop)


@pytest.mark.parametrize("combine", [lambda a, b: [a, b], Pair, lambda a, b: Box(item=(a, b))])
def test_shared_parts_are_not_unfolded(combine):
    app = application({"k": doubled(combine)}, mapping_step(lambda state: state))
    before = app.state["k"]
    app.update_state(State(copy.deepcopy(app.state.get_all())))
    unchanged = app.state["k"] is before
    assert unchanged
