"""Histories that are typed as the SDKs type theirs: by unions of TypedDicts with Iterables."""

from collections.abc import Iterable
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, ConfigDict
from typing_extensions import TypedDict

from state.kit import Message, appended, application, edited, mapping_step
from typedburr.errors import StateTypeError


class Call(TypedDict):
    id: str


class Asked(TypedDict):
    role: Literal["user"]
    content: str


class Said(TypedDict):
    role: Literal["assistant"]
    calls: Iterable[Call]


class Chat(BaseModel):
    messages: list[Asked | Said] = []


class OpenChat(Chat):
    model_config = ConfigDict(extra="allow")


def test_an_iterable_is_stored_as_a_list_that_can_be_read_again():
    state = appended(Chat(), messages={"role": "assistant", "calls": iter([{"id": "a"}])})
    assert [list(state["messages"][0]["calls"]) for _ in range(2)] == [[{"id": "a"}]] * 2


def test_a_misfit_is_explained_by_the_choice_that_has_its_role():
    with pytest.raises(StateTypeError) as raised:
        appended(Chat(), messages={"role": "assistant", "calls": [Message()]})
    assert "(messages[0].calls[0]: Input should be a valid dictionary)" in str(raised.value)
    assert "a Message is no dict: write its model_dump" in raised.value.remedy


def test_an_unknown_role_is_explained_by_every_choice():
    with pytest.raises(StateTypeError, match=r"'user'.*'assistant'"):
        appended(Chat(), messages={"role": "tool", "content": "", "calls": []})


def test_a_model_that_allows_extras_keeps_a_providers_own_keys():
    said = {"role": "assistant", "calls": [{"id": "a", "signature": "s"}], "reasoning": "Hm"}
    assert appended(OpenChat(), messages=said)["messages"] == [said]
    added = edited(OpenChat(), lambda state: state.messages.append(said), ["messages"])
    assert added["messages"] == [said]


class Shouts(BaseModel):
    lines: Iterable[Annotated[str, AfterValidator(lambda text: text + "!")]] = []


def test_the_old_items_that_an_iterator_gives_are_not_validated_again():
    def reverse(state):
        return state.update(lines=reversed([*state["lines"], "b"]))

    step = mapping_step(reverse, reads=["lines"], writes=["lines"])
    assert application(Shouts(lines=["a"]), step).step()[2]["lines"] == ["b!", "a!"]
