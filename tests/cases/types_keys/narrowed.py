"""What a test or a write has shown about a key holds for the States derived from that one."""

import sys
from typing import Any, Literal, TypedDict, TypeGuard, assert_never, assert_type

from models import SCORE, Chat, Key, Message, Order
from pydantic import BaseModel

from typedburr import Application, State

LATEST = "latest"


class Question(Message):
    kind: Literal["question"] = "question"


class Answer(Message):
    kind: Literal["answer"] = "answer"


class Desk(BaseModel):
    note: str | None = None
    size: int = 0
    last: Message = Message(role="user")
    event: Question | Answer | None = None
    mode: Literal["chat", "code"] = "chat"


class Sizes(TypedDict):
    size: int


class Notes(TypedDict):
    note: str


def is_text(value: object) -> TypeGuard[str]:
    return isinstance(value, str)


def changed(state: State[Desk]) -> State[Desk]:
    return state.update(note=None)


def any_spelling_of_a_test_narrows_the_others(state: State[Desk]) -> None:
    if state.get("note"):
        assert_type(state["note"], str)
        assert_type(state.data.note, str)
    if state.data.note is not None:
        assert_type(state.get("note"), str)
    if isinstance(state.get("note"), str):
        assert_type(state["note"], str)
    if is_text(state.get("note")):
        assert_type(state["note"], str)
    if state.get("note", "") and state["note"].isupper():
        assert_type(state["note"], str)
    if (note := state.get("note")) is not None:
        print(note, state["note"].upper())
    if state.get("note") in ("a", "b"):
        assert_type(state["note"], str)
    print(not state.get("note") or state["note"].upper())
    print(state["note"].upper() if state.get("note") else "")
    print([state["note"].upper() for _ in "ab" if state.get("note")])
    assert_type(state["note"], str | None)


def tests_that_show_nothing(state: State[Desk], other: State[Desk]) -> None:
    if not state.get("note"):
        print(state["note"].upper())  # T
    if other.get("note") and state.get("size"):
        print(state["note"].upper())  # T
    if state.get("note") or state["size"]:
        print(state["note"].upper())  # T
    if "note" in state:
        print(state["note"].upper())  # T


def keys_may_be_constants(state: State[Chat]) -> None:
    if state.get(LATEST) and state.get(Key.REPLY):
        state = state.update(score=state[SCORE])
        assert_type(state[LATEST], Message)


def derived_states(state: State[Desk], sizes: Sizes) -> None:
    assert state["note"] is not None
    later = state.increment(size=1).update(**sizes).merge({"size": 1}).wipe(delete=["size"])
    assert_type(later["note"], str)
    if state["size"]:
        state = state.increment(size=1)
    first, second = state, state.update(note=None)
    assert_type(first["note"], str)
    assert_type(second["note"], None)
    data = state.data
    assert_type(data.note, str | None)
    assert_type(state.subset("note").data.note, str)


def writes(state: State[Desk], text: str | None, unknown: Any, notes: Notes) -> None:
    assert_type(state.update(note="x")["note"], str)
    assert_type(state.update(note=unknown)["note"], str)
    assert_type(state.update(**notes)["note"], str)
    assert_type(state.merge({"note": "x"})["note"], str)
    assert_type(state.update(last=Answer(role="user"))["last"], Answer)
    state = state.update(note="x")
    assert_type(state.update(note=text)["note"], str | None)
    assert_type(state.update(**unknown)["note"], str | None)
    assert_type(changed(state)["note"], str | None)


def a_default_is_filled_in(state: State[Desk]) -> None:
    if state.get("note") is None:
        state = state.update(note="x")
    assert_type(state["note"], str)


def a_write_on_one_path(state: State[Desk]) -> None:
    if state["size"]:
        state = state.update(note="x")
    print(state["note"].upper())  # T


def paths_that_end(state: State[Desk], states: list[State[Desk]]) -> None:
    for each in states:
        if not each.get("note"):
            continue
        assert_type(each["note"], str)
    if not state.get("note"):
        sys.exit()
    assert_type(state["note"], str)
    for state in states:
        print(state["note"].upper())  # T


def loops(state: State[Desk], texts: list[str | None]) -> None:
    while not state.get("note"):
        state = state.update(note=texts.pop())
    for text in texts:
        print(state["note"].upper())
        if text is not None:
            state = state.update(note=text)
    while True:
        state = state.update(note=texts.pop())
        if state.get("note"):
            break
    for _ in texts:
        print(state["note"].upper())  # T
        state = state.update(note=None)


def advance(state: State[Desk]) -> State[Desk]:
    return state.update(mode="code")


def what_a_loop_writes_later(state: State[Desk]) -> None:
    state = state.update(mode="chat", note=None)
    while state["mode"] != "code":
        if state["note"] is not None:
            print(state["note"] + 1)  # T
        state = state.update(mode="code", note=input())
    state = state.update(mode="chat")
    while state["mode"] != "code":
        state = advance(state)


def exceptions(state: State[Desk]) -> None:
    try:
        state = state.update(note=input())
    except EOFError:
        print(state["note"].upper())  # T
        raise
    finally:
        print(state["note"].upper())  # T
    assert_type(state["note"], str)


def unions_of_models(state: State[Desk]) -> None:
    if state["event"] is not None and state["event"].kind == "answer":
        assert_type(state.increment(size=1)["event"], Answer)
    match state.get("event"):
        case Question():
            assert_type(state["event"], Question)
        case None:
            return
        case _:
            assert_type(state["event"], Answer)


def literals(state: State[Desk]) -> None:
    if state["mode"] == "chat":
        return
    state = state.increment(size=1)
    if state["mode"] != "code":
        assert_never(state["mode"])


def a_key_that_is_there(order: State[Order]) -> None:
    if "total" in order:
        assert_type(order.get("total"), int)
    if order.get("total") is not None:
        assert_type(order.get("total"), int)
    order = order.increment(total=1)
    assert_type(order.get("total"), int)
    assert_type(order.wipe(delete=["total"]).get("total"), int | None)


def an_applications_state_moves_on(app: Application[Desk]) -> None:
    assert app.state.get("mode") == "chat" and app.state.get("note") is None
    app.step()
    assert app.state["mode"] == "code"
    if app.state.get("note"):
        assert_type(app.state["note"], str)
