"""Idioms of public Burr projects on which the release loses the trail."""

import os
from enum import StrEnum
from typing import Any, TypedDict

from pydantic import BaseModel, SkipValidation

from typedburr import ApplicationBuilder, State, action, when


class Key(StrEnum):
    price = "price"
    tax = "tax"


@action(reads=["price"], writes=[key.name for key in Key])
def by_enum(state: State) -> State:
    print(state[Key.tax.name])  # E: undeclared-read
    return state.update(price=1, tax=1, tip=2)  # E: undeclared-write


@action(reads=["basket"], writes=["basket"])
def add(state: State, fruit: str) -> State:
    basket = state["basket"]
    if isinstance(basket, list):
        basket = basket.append(fruit)  # type: ignore[func-returns-value]  # E: state-mutation
    return state.update(basket=basket)


def depth(tree: Any) -> int:
    return 1 + max([depth(each) for each in tree], default=0)


@action(reads=["tree"], writes=["depth", "width"])  # E: missing-write
def measure(state: State) -> State:
    return state.update(depth=depth(state["tree"]))


class Quote(BaseModel):
    price: int = 0
    tax: int = 0
    log: SkipValidation[list[str]] = []


class Totals(TypedDict):
    price: int
    tax: int


@action(reads=["log"], writes=["price"])
def spread(state: State[Quote], totals: Totals) -> State[Quote]:
    state["log"].append("x")  # E: state-mutation
    state = state.update(**totals)  # E: undeclared-write
    return state.update(**Quote().model_dump())  # E: undeclared-write


@action(reads=[], writes=["price"])
def typed_by_a_dict(state: State[Totals]) -> State[Totals]:
    return state.update(price="free")  # T


@action(reads=[], writes=[])
def idle(state: State) -> State:
    return state


DELUXE, WAX = os.environ.get("DELUXE") == "1", os.environ.get("WAX") == "1"


def car_wash() -> None:
    steps = {"wash": idle}
    if DELUXE and WAX:
        steps["wax"] = idle
        steps["buff"] = idle
    if DELUXE:
        steps["rinse"] = idle
    steps["dry"] = idle
    ApplicationBuilder().with_actions(**steps).with_entrypoint("wsah").build()  # E: unknown-action


@action(reads=[], writes=["vip"])
def reset(state: State) -> State:
    return state.wipe(keep=["vip"]).update(vip=True)  # E: undeclared-write


@action(reads=[], writes=["gift"])
def wrap(state: State) -> State:
    return state.update(gift="ribbon")


(
    ApplicationBuilder()
    .with_actions(reset, wrap, ship=idle)
    .with_transitions(
        ("reset", "wrap", when(vip=True)), ("reset", "ship"), ("wrap", "ship"), ("ship", "reset")
    )
    .with_entrypoint("reset")
    .build()
)
