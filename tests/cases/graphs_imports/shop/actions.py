from __future__ import annotations

from typing import TYPE_CHECKING

from typedburr import State, action

from . import names

if TYPE_CHECKING:
    from shop import Order


@action(reads=[], writes=[names.Keys.ITEMS])
def take(state: State[Order], item: str) -> State[Order]:
    return state.append(items=item)


@action(reads=[], writes=["status"])
def ship(state: State) -> State:
    return state.update(status="shipped")


@action(reads=[], writes=["coupon"])
def discount(state: State) -> State:
    return state.update(coupon="")


@action(reads=[names.Keys.TOTAL], writes=[])  # E: unknown-key
def audit(state: State[Order]) -> State[Order]:
    return state
