"""A value comes back equal and of the same type, or is refused by its key."""

import copy
import enum
import json
import sys
import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path, PureWindowsPath
from typing import Any, Generic, TypeVar

import pytest
from hypothesis import given
from pydantic import BaseModel, Field, HttpUrl, RootModel, SecretStr, field_validator

from state.kit import (
    Box,
    Message,
    doubled,
    everything_said,
    picture,
    quick,
    through_json,
)
from state.values import any_value
from typedburr import State
from typedburr.errors import SerializationError

T = TypeVar("T")


class Colour(enum.StrEnum):
    RED = "red"


class Corner(tuple, enum.Enum):
    ORIGIN = (0, 0)


class Access(enum.Flag):
    READ = 1
    WRITE = 2


@dataclass(frozen=True, slots=True)
class Point:
    x: Any
    hidden: list[int] = field(default_factory=list)


@dataclass
class Derived:
    n: int

    def __post_init__(self):
        self.twice = self.n * 2


class Page(BaseModel, Generic[T]):
    items: list[T]


class Labelled(RootModel[list[int]]):
    _label: str = "none"


class Account(BaseModel):
    name: str = Field(alias="userName")
    password: SecretStr
    home: HttpUrl
    internal: int = Field(0, exclude=True)
    payload: Box = Box()
    _visits: int = 0

    @field_validator("name")
    @classmethod
    def exclaim(cls, name):
        return name + "!"


class SpecialBox(Box):
    more: int = 1


@dataclass
class Problem(Exception):
    detail: str


class Text(str):
    pass


@quick
@given(any_value)
def test_any_value_survives_json_exactly(value):
    assert picture(through_json(State({"k": value})).get_all()["k"]) == picture(value)


@pytest.mark.parametrize(
    "value",
    [
        Colour.RED,
        Corner.ORIGIN,
        Access.READ | Access.WRITE,
        Path("a/b"),
        PureWindowsPath("c:/a"),
        Decimal("1.10"),
        bytearray(b"a"),
        deque([1, (2,)], maxlen=3),
        Point((1, 2), [3]),
        Page[Message](items=[Message()]),
        Page[list[int]](items=[[1]]),
        {"__kind__": "tuple", "value": [1]},
        {"__kind__": "part", "value": 0},
    ],
    ids=lambda value: type(value).__name__,
)
def test_this_value_survives_json_exactly(value):
    back = through_json(State({"k": value})).get_all()["k"]
    assert back == value
    assert picture(back) == picture(value)


def test_json_values_stand_for_themselves_beside_the_position():
    values = {"k": {"a": [1, 1.5, None, True, "x"]}, "__PRIOR_STEP": "a", "__SEQUENCE_ID": 0}
    assert State(values).serialize() == values
    assert through_json(State(values))["__SEQUENCE_ID"] == 0


def test_a_model_keeps_aliases_secrets_subclasses_and_excluded_and_private_fields():
    account = Account(
        userName="a", password="p", home="https://example.com/a", internal=5, payload=SpecialBox()
    )
    account._visits = 2
    back = through_json(State({"k": account}))["k"]
    assert back == account
    assert (back.name, back.password.get_secret_value(), back._visits) == ("a!", "p", 2)


def test_attributes_beside_the_fields_come_back():
    labelled = Labelled([1])
    labelled._label = "mine"
    back = through_json(State({"a": Derived(2), "b": labelled, "c": defaultdict(set)})).get_all()
    assert (back["a"].twice, back["b"]._label, back["c"]["new"]) == (4, "mine", set())


def local_model():
    class Local(BaseModel):
        secret: str = "hunter2"

    return Local()


@pytest.mark.parametrize(
    "value",
    [
        threading.Lock(),
        Text("hunter2"),
        local_model(),
        defaultdict(lambda: 1),
        print,
        Problem("hunter2"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_would_not_come_back_is_refused_by_its_key(value):
    with pytest.raises(SerializationError, match='"k"') as caught:
        State({"fine": 1, "k": [value]}).serialize()
    assert caught.value.key == "k"
    assert "hunter2" not in everything_said(caught.value)


@pytest.mark.parametrize("kind", ["this:Class", "builtins:dict", "threading:Thread"])
def test_loading_imports_nothing_and_builds_only_data_classes(kind):
    with pytest.raises(SerializationError, match=kind):
        State.deserialize({"k": {"__kind__": kind, "value": []}})
    assert "this" not in sys.modules


@pytest.mark.parametrize("kind", ["float", "UUID", "date", "part", "shared", "bytes", None])
def test_damaged_data_is_refused_without_being_shown(kind):
    with pytest.raises(SerializationError, match='"k"') as caught:
        State.deserialize({"k": {"__kind__": kind, "value": "hunter2!"}})
    assert "hunter2" not in everything_said(caught.value)


@pytest.mark.parametrize("combine", [lambda a, b: [a, b], lambda a, b: (a, b)])
def test_shared_parts_are_not_unfolded(combine):
    text = json.dumps(State({"k": doubled(combine)}).serialize(), sort_keys=True)
    assert len(text) < 2_000_000
    value = State.deserialize(json.loads(text))["k"]
    for level in range(40):
        value = value[level % 2]
    assert value == 0


def test_large_shared_parts_come_back_in_their_places():
    first, second = list(range(1200)), list(range(1300))
    both = [second, first, second]
    value = [first, both, {"again": both}, first]
    assert through_json(State({"k": value}))["k"] == value


@dataclass
class Job:
    name: str
    tries: int = field(init=False, default=0)
    outcome: str = field(init=False)


def test_a_dataclass_field_that_was_never_set_stays_unset_until_it_is():
    def finish(state):
        job = copy.deepcopy(state["job"])
        job.outcome = "done"
        return state.update(job=job)

    unset = through_json(State({"job": Job("x" * 500)}))
    assert vars(unset["job"]) == {"name": "x" * 500}
    assert vars(through_json(finish(unset))["job"]) == {"name": "x" * 500, "outcome": "done"}
