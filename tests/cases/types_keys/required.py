"""A key in ``requires`` has no ``None`` in its type."""

import functools
from collections.abc import Iterator
from typing import Any, assert_type

from models import Chat, Message, Order
from other_models import Basket, Crate

from typedburr import Action, SingleStepAction, State, action, streaming_action

NEEDED = ["latest"]


def counted(state: State[Chat]) -> State[Chat]:
    return state.increment(turns=1)


@action(reads=["notes"], writes=["turns"], requires=["latest"])
def every_spelling(state: State[Chat]) -> State[Chat]:
    assert_type(state["latest"], Message)
    assert_type(state.get("latest"), Message)
    assert_type(state.get("latest", None), Message)
    assert_type(state.data.latest, Message)
    data = state.data
    assert_type(data.latest, Message)
    print(len(state["notes"]))  # T

    def role() -> str:
        return state["latest"].role

    for _ in range(2):
        state = counted(state)
        print(state["latest"].role, sorted("ab", key=lambda _: state["latest"].role), role())
    return state


@action(reads=[], writes=[], requires=["total"])
def a_field_without_a_default(state: State[Order]) -> State[Order]:
    assert_type(state.get("total"), int)
    return state


@action(reads=[], writes=["latest"], requires=NEEDED)
def until_it_is_written(state: State[Chat]) -> State[Chat]:
    print(state["latest"].role)
    state = state.update(latest=None)
    print(state["latest"].role)  # T
    return state


@streaming_action(reads=[], writes=[], requires=["latest"])
def streamed(state: State[Chat]) -> Iterator[tuple[dict[str, str], State[Chat] | None]]:
    yield {"role": state["latest"].role}, state


@action.pydantic(reads=["notes"], writes=["latest"], requires=["latest"])
def model_style(state: Chat) -> Chat:
    assert_type(state.latest, Message)
    assert_type(state.model_copy(update={"latest": None}).latest, None)
    assert_type(Chat().latest, Message | None)
    print(len(state.notes))  # T
    state.latest = None
    print(state.latest.role)  # T
    return state


def no_action(chat: Chat, state: State[Chat]) -> None:
    assert_type(chat.latest, Message | None)
    assert_type(state.data.latest, Message | None)


def made_by_a_factory() -> object:
    @action(reads=[], writes=[], requires=["latest"])
    def inner(state: State[Chat]) -> State[Chat]:
        assert_type(state["latest"], Message)
        return state

    return inner


class Halves(Action):
    reads, writes = ["notes"], ["reply"]
    requires = ["latest"]

    def run(self, state: State[Chat]) -> dict[str, Any]:
        return {"role": state["latest"].role, "notes": len(state["notes"])}  # T

    def update(self, result: dict[str, Any], state: State[Chat]) -> State[Chat]:
        return state.update(reply=state["latest"].role)


class Base(SingleStepAction):
    reads, writes = ["turns"], ["reply"]

    @property
    def requires(self) -> list[str]:
        return ["latest"]

    def run_and_update(self, state: State[Chat]) -> tuple[dict[str, Any], State[Chat]]:
        return {}, state.update(reply=state["latest"].role)


class Heir(Base):
    def run_and_update(self, state: State[Chat]) -> tuple[dict[str, Any], State[Chat]]:
        return {}, state.update(reply=state.data.latest.role)


@action(reads=[], writes=["notes"])
def appends_to_none(state: State[Chat]) -> State[Chat]:
    return state.append(notes="a")  # T


@action(reads=[], writes=["notes"], requires=["notes"])
def appends_to_what_is_required(state: State[Chat]) -> State[Chat]:
    return state.append(notes="a").extend(notes=["b"])


@action(reads=["notes"], writes=["notes"])
def appends_after_a_test(state: State[Chat]) -> State[Chat]:
    if state["notes"] is None:
        state = state.update(notes=[])
    return state.append(notes="a")


@action(reads=["notes"], writes=["notes"])
def appends_after_a_test_of_a_variable(state: State[Chat], verbose: bool) -> State[Chat]:
    notes = state.get("notes") or []
    if verbose:
        return state.append(notes="a")  # T
    count = len(notes)
    return state.append(notes="a") if count else state


@action(reads=[], writes=["notes"])
def writes_a_dict_of_values(state: State[Chat], lost: dict[str, Any | None]) -> State[Chat]:
    values: dict[str, Any] = {}
    assert_type(state.update(notes=[]).update(**values)["notes"], list[str])
    assert_type(state.update(notes=[]).update(**lost)["notes"], list[str] | None)
    return state.update(notes=[])


with_notes_required = functools.partial(action, reads=[], requires=["notes"])


@with_notes_required(writes=[])
def under_a_partial_decorator(state: State[Chat]) -> State[Chat]:
    assert_type(state["notes"], list[str])
    return state.append(notes="a")  # E: undeclared-write


def with_notes(state: State[Chat]) -> State[Chat]:
    return state.update(notes=[])


@action(reads=[], writes=["notes"])
def appends_after_a_helper_or_a_wipe(state: State[Chat], afresh: bool) -> State[Chat]:
    if afresh:
        return state.wipe(delete=["notes"]).append(notes="a")
    return with_notes(state).append(notes="a")


@action(reads=[], writes=[], requires=["coupon"])
def required_item(state: State[Basket]) -> State[Basket]:
    assert_type(state["coupon"], str)
    assert_type(state.data["coupon"], str)
    assert_type(state.data, Basket)
    return state


@action(reads=[], writes=[], requires=["label"])
def required_attribute(state: State[Crate[int]]) -> State[Crate[int]]:
    assert_type(state.data.label, str)
    return state
