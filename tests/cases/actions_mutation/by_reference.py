"""A variable's annotation says whether the value is one that a State freezes."""

from collections import deque
from copy import deepcopy
from dataclasses import dataclass, field

from typedburr import State, action


@dataclass
class Cart:
    items: list[str]


@dataclass(eq=False)
class Aisle:
    neighbours: "list[Aisle]" = field(default_factory=list)


class Till:
    items: list[str]


@action(reads=["aisle", "till"], writes=["aisle", "till"])
def held_by_reference(state: State) -> State:
    aisle: Aisle = state["aisle"]
    aisle.neighbours.append(aisle)
    till: Till = state["till"]
    till.items.append("tea")
    return state.update(aisle=aisle, till=till)


@action(reads=["cart", "seen", "photo"], writes=["cart", "seen"])
def edits_copies(state: State) -> State:
    cart: Cart = deepcopy(state["cart"])
    cart.items.append("tea")
    seen: deque[str] = state["seen"].copy()
    seen.appendleft("tea")
    state["photo"].rotate(90)
    return state.update(cart=cart, seen=seen)


@action(reads=["cart", "seen", "names"], writes=["cart", "seen"])
def shop(state: State) -> State:
    cart: Cart = state["cart"]
    cart.items.append("tea")  # E: state-mutation
    cart.items = []  # E: state-mutation
    seen: deque[str] = state["seen"]
    seen.append("tea")  # E: state-mutation
    seen.rotate(1)  # E: state-mutation
    print(state["seen"].popleft())  # E: state-mutation
    names: list[str] = state["names"]
    names += cart.items  # E: state-mutation
    return state.update(cart=cart, seen=seen)
