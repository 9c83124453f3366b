"""Dataclasses, deques, bytearrays and private attributes are frozen as lists are."""

import copy
import dataclasses
import gc
import heapq
import pickle
import random
import weakref
from collections import deque
from dataclasses import dataclass, field

import pytest
import yaml
from pydantic import BaseModel, PrivateAttr, create_model
from pydantic.dataclasses import dataclass as pydantic_dataclass

from state.kit import application, edited, mapping_step, model_step, through_json, written
from typedburr import State
from typedburr.errors import StateMutationError, StateTypeError


@dataclass
class Plain:
    steps: list[str]


@dataclass(frozen=True)
class Fixed:
    steps: list[str]


@dataclass(slots=True)
class Slotted:
    steps: list[str]


@dataclass(frozen=True, slots=True, weakref_slot=True)
class FixedSlotted:
    steps: list[str]


@pydantic_dataclass
class Checked:
    steps: list[str]


class Noted(BaseModel):
    _notes: list[str] = PrivateAttr(default_factory=list)


each_dataclass = pytest.mark.parametrize("cls", [Plain, Fixed, Slotted, FixedSlotted, Checked])


def held(value):
    return State({"value": value})["value"]


@each_dataclass
def test_a_dataclass_changes_neither_through_the_original_nor_through_the_state(cls):
    original = cls(["a"])
    frozen = held(original)
    original.steps.append("b")
    for edit in ("frozen.steps.append('c')", "frozen.steps = []", "del frozen.steps"):
        with pytest.raises(StateMutationError):
            exec(edit, {"frozen": frozen})
    assert (type(frozen), frozen) == (cls, cls(["a"]))


@each_dataclass
def test_a_frozen_dataclass_works_with_the_standard_library(cls):
    frozen = held(cls(["a"]))
    assert dataclasses.asdict(frozen) == {"steps": ["a"]}
    assert dataclasses.replace(frozen, steps=["b"]) == cls(["b"])
    dataclasses.asdict(frozen)["steps"].append("b")
    for twin in (copy.deepcopy(frozen), pickle.loads(pickle.dumps(frozen))):
        twin.steps.append("b")
        assert twin == cls(["a", "b"])
    assert frozen == cls(["a"])


@each_dataclass
def test_an_edit_inside_a_dataclass_is_private_validated_and_stored(cls):
    before = application(
        create_model("Work", plan=(cls, ...))(plan=cls(["a"])), mapping_step(lambda state: state)
    ).state
    after = edited(before, lambda state: state.plan.steps.append("b"), ["plan"])
    assert (before["plan"], through_json(after)["plan"]) == (cls(["a"]), cls(["a", "b"]))
    with pytest.raises(StateTypeError, match="steps"):
        edited(before, lambda state: state.plan.steps.append(1), ["plan"])


@pytest.mark.parametrize(
    ("value", "edit"),
    [
        (deque("ab", maxlen=2), "value.append('c')"),
        (deque("ab"), "value.rotate()"),
        (deque([[]]), "value[0].append(1)"),
        (bytearray(b"a"), "value += b'b'"),
        (bytearray(b"a"), "value[0] = 0"),
        (Noted(), "value._notes.append('a')"),
        (Noted(), "value._notes = ['a']"),
    ],
)
def test_other_kinds_are_frozen_and_copy_to_ordinary_values(value, edit):
    frozen = held(value)
    with pytest.raises(StateMutationError):
        exec(edit, {"value": frozen})
    twin = copy.deepcopy(frozen)
    assert type(twin) is type(value)
    exec(edit, {"value": twin})
    assert frozen == value != twin


def test_two_applications_that_start_from_one_model_share_no_deque():
    start = create_model("Chat", recent=(deque[str], ...))(recent=deque("a", maxlen=2))
    step = model_step(lambda state: state.recent.extend("bc"), writes=["recent"])
    first, second = application(start, step), application(start, step)
    recent = first.step()[2]["recent"]
    assert (list(recent), recent.maxlen, list(second.state["recent"])) == (["b", "c"], 2, ["a"])


def test_an_edit_that_changes_nothing_is_no_error():
    frozen = held({"calls": [{"id": "a"}], "plan": Plain(["a"])})
    frozen["calls"] = [{"id": "a"}]
    frozen.setdefault("calls", [])
    frozen.pop("absent", None)
    frozen["calls"].extend([])
    frozen["plan"].steps = ["a"]
    assert frozen == {"calls": [{"id": "a"}], "plan": Plain(["a"])}
    with pytest.raises(StateMutationError):
        frozen["calls"][0] = {"id": "b"}


def test_the_error_for_a_librarys_edit_names_the_library_and_the_key_once():
    step = mapping_step(lambda state: random.Random(0).shuffle(state["cards"]), reads=["cards"])
    with pytest.raises(StateMutationError, match=r"as random tried to.*copy\.deepcopy") as raised:
        application({"cards": list(range(9))}, step).step()
    assert str(raised.value).count("under the key") == 1
    assert type(raised.value) is StateMutationError


@pytest.mark.parametrize("dump", [yaml.dump, yaml.safe_dump])
def test_yaml_sees_ordinary_data(dump):
    data = [{"role": "user", "tags": {"a"}, "parts": [[1]]}]
    assert dump(held(data)) == dump(data)


@pytest.mark.parametrize("write", ["update(queue=state['queue'])", "append(queue=7)"])
def test_a_list_that_a_c_function_has_changed_cannot_be_written(write):
    def push(state):
        heapq.heappush(state["queue"], 0)
        return eval(f"state.{write}")

    app = application({"queue": [1]}, mapping_step(push, ["queue"], ["queue"]))
    with pytest.raises(StateMutationError, match="heappush"):
        app.step()
    assert app.state["queue"] == [1]


class Cursor:
    """Hashable and always equal, yet it changes."""

    position = 0

    def __eq__(self, other):
        return isinstance(other, Cursor)

    def __hash__(self):
        return 0


def test_writing_what_holds_an_object_by_reference_always_counts_as_a_change():
    app = application({"deep": {"in": (Plain([Cursor()]),)}}, mapping_step(lambda state: state))
    app.update_state(app.state.update(deep=app.state["deep"]))
    assert [delta.writes() for delta in app.state.deltas] == [["deep"]]
    assert written(app.state, deep=app.state["deep"]).deltas


def test_a_field_that_is_left_out_of_comparisons_is_still_written():
    @dataclass(frozen=True)
    class Page:
        number: int = field(compare=False)

    app = application({"page": Page(1)}, mapping_step(lambda state: state))
    app.update_state(app.state.update(page=Page(2)))
    assert app.state["page"].number == 2


def test_a_database_row_is_held_by_reference_and_keeps_its_values():
    from sqlmodel import Field, Session, SQLModel, create_engine

    class Stock(SQLModel, table=True):
        id: int | None = Field(default=None, primary_key=True)
        name: str

    SQLModel.metadata.create_all(engine := create_engine("sqlite://"))
    with Session(engine) as session:
        session.add(row := Stock(name="tea"))
        session.commit()  # which empties the row's __dict__
        assert held([row])[0] is row
        assert row.name == "tea"
    engine.dispose()


@pytest.mark.parametrize(
    "make",
    [
        lambda: create_model("Answer", steps=(list[str], ...)),
        lambda: dataclasses.make_dataclass("Answer", [("steps", list[str])]),
        lambda: dataclasses.make_dataclass("Answer", [("steps", list[str])], slots=True),
    ],
)
def test_a_class_that_was_made_for_one_request_is_freed(make):
    cls = make()
    model = create_model("Work", answer=(cls, ...))
    edited(model(answer=cls(steps=[])), lambda state: state.answer.steps.append("a"), ["answer"])
    alive = weakref.ref(cls), weakref.ref(model)
    del cls, model
    gc.collect()
    gc.collect()
    assert [each() for each in alive] == [None, None]
