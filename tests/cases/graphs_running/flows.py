from typing import Any, Literal

from pydantic import BaseModel

from typedburr import Action, ApplicationBuilder, Input, Result, State, action, on_error, when
from typedburr.persistence import InMemoryPersister


class Address(BaseModel):
    town: str


@action(reads=[], writes=["text"])
def listen(state: State, text: str, tone: Literal["warm", "dry"] = "warm") -> State:
    return state.update(text=text)


@action(reads=["text"], writes=["long"])
def think(state: State, depth: int = 1, limit: float | None = None) -> tuple[dict, State]:
    return {"thoughts": depth}, state.update(long=len(state["text"]) > 9)


@action(reads=[], writes=[])
def send(
    state: State, to: Address, copies: list[int] = None, *, __context: Any
) -> tuple[dict, State]:
    return {"sent": True}, state


@action(reads=[], writes=["approved"], waits=True)
def review(state: State, approved: bool, note: str = "") -> State:
    return state.update(approved=approved)


@action(reads=[], writes=[])
def idle(state: State) -> State:
    return state


@action(reads=[], writes=[])
async def fetch(state: State) -> State:
    return state


class Fetch(Action):
    reads, writes = [], []
    inputs = (["url"], ["timeout"])

    async def run(self, state: State, **inputs: Any) -> dict:
        return inputs

    def update(self, result: dict, state: State) -> State:
        return state


def chain(*edges, **actions):
    builder = ApplicationBuilder().with_actions(listen, think, **actions)
    return builder.with_transitions(("listen", "think"), *edges).with_entrypoint("listen").build()


def straight():
    return chain(("think", "send"), send=send)


def rejoining():
    edges = ("think", "idle", when(long=True)), (["think", "idle"], "send")
    return chain(*edges, send=send, idle=idle)


def branching():
    return chain(("think", "send", when(long=True)), ("think", "idle"), send=send, idle=idle)


def recovering():
    return chain(("think", "send"), ("think", "idle", on_error()), send=send, idle=idle)


def reviewed():
    return chain(("think", "review"), ("review", "send"), review=review, send=send)


def fetching(how=fetch):
    return chain(("think", "fetch", when(long=True)), fetch=how)


def asking():
    return chain(("think", "ask"), ("ask", "end"), ask=Input("age"), end=Result("age"))


def stored():
    builder = ApplicationBuilder().with_actions(listen, send).with_transitions(("listen", "send"))
    return builder.initialize_from(InMemoryPersister(), True, {}, "listen").build()
