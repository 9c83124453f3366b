"""A variable's annotation says whether the value is one that a State freezes."""

from collections import deque
from dataclasses import dataclass

from typedburr import State, action


@dataclass
class Cart:
    items: list[str]


@action(reads=["cart", "seen", "names"], writes=["cart", "seen"])
def shop(state: State) -> State:
    cart: Cart = state["cart"]
    cart.items.append("tea")
    seen: deque[str] = state["seen"]
    seen.append("tea")
    names: list[str] = state["names"]
    names += cart.items  # E: state-mutation
    return state.update(cart=cart, seen=seen)
