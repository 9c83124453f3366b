"""Each value goes through its validators once: when it is written."""

from itertools import count
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, model_validator

from state.kit import application, mapping_step, model_step
from typedburr.errors import StateTypeError, UndeclaredReadError

_clock = count()


class Order(BaseModel):
    cents: int = 0
    tip: int = 0
    items: int = 0
    label: str = ""
    touched: int = 0

    @model_validator(mode="before")
    @classmethod
    def prepare(cls, data):
        amounts = {"cents": data["cents"] * 100, "tip": data.get("tip", 0) * 100}
        return {**data, **amounts, "label": f"{data.get('items')} items", "touched": next(_clock)}


def test_a_before_validator_derives_fields_again_but_transforms_only_those_written():
    add = mapping_step(lambda state: state.increment(items=1), writes=["items"])
    pay = mapping_step(lambda state: state.update(cents=3), writes=["cents"])
    app = application(Order(cents=1, tip=2, items=0), add, add, pay)
    first, second, third = (app.step()[2] for _ in range(3))
    assert (second["cents"], second["tip"], second["label"]) == (100, 200, "2 items")
    assert second["touched"] > first["touched"]
    assert (third["cents"], third["tip"]) == (300, 200)


class Account(BaseModel):
    name: Annotated[str, AfterValidator(str.strip)] = ""
    number: int = Field(default=1, frozen=True)


def test_a_field_assigned_on_a_fresh_model_is_validated():
    step = model_step(lambda _: Account().model_copy(update={"name": " a "}), writes=["name"])
    assert application(Account(), step).step()[2]["name"] == "a"


def test_a_frozen_field_cannot_be_given_another_value():
    def numbered(number):
        step = mapping_step(lambda state: state.update(number=number), writes=["number"])
        return application(Account(), step).step()[2]["number"]

    assert numbered(1) == 1
    with pytest.raises(StateTypeError, match="frozen"):
        numbered(2)


@pytest.mark.parametrize("method", ["model_dump", "model_dump_json"])
def test_dumping_a_hidden_field_by_name_is_a_read(method):
    step = model_step(lambda state: getattr(state, method)(include={"name"}), reads=["number"])
    with pytest.raises(UndeclaredReadError, match="name"):
        application(Account(), step).step()


def test_a_before_validator_may_be_written_for_an_alias():
    class User(BaseModel):
        user_name: str = Field(alias="userName")
        visits: int = 0

        @model_validator(mode="before")
        @classmethod
        def tag(cls, data):
            return {**data, "userName": "@" + data["userName"]}

    visit = mapping_step(lambda state: state.increment(visits=1), writes=["visits"])
    rename = mapping_step(lambda state: state.update(user_name="b"), writes=["user_name"])
    app = application(User(userName="a"), visit, rename)
    assert [app.step()[2]["user_name"] for _ in range(3)] == ["@a", "@b", "@b"]
