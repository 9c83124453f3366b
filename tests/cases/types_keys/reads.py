"""A key has its field's type."""

from typing import Any, Literal, TypeVar, assert_type

from models import SCORE, TURNS, Base, Chat, Key, Message, Order

from typedburr import ApplicationBuilder, State, action

ChatT = TypeVar("ChatT", bound=Chat)


def subscripts(state: State[Chat], key: str, either: Literal["turns", "reply"]) -> None:
    assert_type(state["turns"], int)
    assert_type(state["reply"], str)
    assert_type(state["score"], float)
    assert_type(state["items"], list[Message])
    assert_type(state["latest"], Message | None)
    assert_type(state[TURNS], int)
    assert_type(state[SCORE], float)
    assert_type(state[Key.REPLY], str)
    assert_type(state[either], int | str)
    assert_type(state[key], Any)
    assert_type(state["__SEQUENCE_ID"], Any)
    assert_type(state.update(turns=1)["turns"], int)
    print(state["turns"].upper())  # T


def gets(state: State[Chat], order: State[Order]) -> None:
    assert_type(state.get("turns"), int)
    assert_type(state.get("turns", None), int | None)
    assert_type(order.get("total"), int | None)
    assert_type(state.get("turns", 0), int)
    assert_type(state.get("turns", default=0), int)
    assert_type(state.get("turns", "none"), int | str)
    assert_type(state.get("items", []), list[Message])
    assert_type(state.get("mode", "code"), Literal["chat", "code"])
    print(order.get("total") + 1)  # T


def generic(state: State[Base[int]], bounded: State[ChatT]) -> None:
    assert_type(state["items"], list[int])
    assert_type(bounded["turns"], int)


def untyped(state: State) -> None:
    assert_type(state["turns"], Any)
    assert_type(state.get("turns", 0), Any)


@action(reads=[], writes=["turns"])
def count(state: State[Chat]) -> State[Chat]:
    return state.increment(turns=1)


app = ApplicationBuilder().with_actions(count).with_state(Chat()).with_entrypoint("count").build()
final = app.run(halt_after=["count"])[2]
assert_type(final, State[Chat])
assert_type(final["turns"], int)
assert_type(app.state["items"], list[Message])
