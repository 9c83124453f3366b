"""Function actions, untyped and typed, as a user would write them."""

import functools
from collections.abc import Callable
from enum import StrEnum
from typing import Any, ParamSpec, TypeVar, assert_type

from pydantic import BaseModel

from typedburr import ApplicationBuilder, ApplicationContext, State, action

P = ParamSpec("P")
R = TypeVar("R")


class Chat(BaseModel):
    history: list[str] = []
    turns: int = 0


class Key(StrEnum):
    TURNS = "turns"


@action(reads=["turns"], writes=["turns"], tags=["counting"])
def untyped(state: State, by: int = 1) -> State:
    return state.update(turns=state["turns"] + by)


@action(reads=[Key.TURNS], writes=("history",))
def typed(state: State[Chat], text: str) -> tuple[dict[str, int], State[Chat]]:
    assert_type(state.data, Chat)
    return {"turns": state.data.turns}, state.append(history=text)


@action.pydantic(reads=[], writes=["history"])
def model_style(state: Chat, text: str) -> Chat:
    state.history.append(text)
    return state


@action(reads=[], writes=["history"])
async def awaited(state: State[Chat], *, __context: ApplicationContext) -> State[Chat]:
    assert_type(ApplicationContext.get(), ApplicationContext | None)
    return state.append(history=__context.app_id)


@action.pydantic(reads=["turns"], writes=[])
async def awaited_model(state: Chat) -> tuple[dict[str, Any], Chat]:
    return {"turns": state.turns}, state


def logged(fn: Callable[P, R]) -> Callable[P, R]:
    @functools.wraps(fn)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        return fn(*args, **kwargs)

    return wrapper


@logged
@action(reads=[], writes=[])
@logged
def stacked(state: State) -> State:
    return state


class Bot:
    @action(reads=[], writes=["history"])
    def greet(self, state: State[Chat], name: str = "you") -> State[Chat]:
        return state.append(history=name)


app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(untyped, typed.bind(text="a"), awaited, awaited_model, stacked, Bot().greet)
    .with_actions(note=model_style.bind(text="b"), hello=Bot().greet.bind(name="Ada"))
    .with_entrypoint("untyped")
    .build()
)

assert_type(untyped(State({"turns": 1}), by=2), State[Any])
assert_type(typed(app.state, "Hi"), tuple[dict[str, int], State[Chat]])
assert_type(model_style(Chat(), text="Hi"), Chat)
assert_type(model_style.bind(text="Hi")(Chat()), Chat)
assert_type(Bot().greet(app.state, name="Ada"), State[Chat])
assert_type(untyped.__name__, str)


async def call_directly() -> None:
    assert_type(await awaited_model(Chat()), tuple[dict[str, Any], Chat])
