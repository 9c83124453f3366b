"""What is written is checked against the field, and inferred from it."""

from decimal import Decimal
from typing import Any

from burr.core import State as BurrState
from models import Chat, Message

from typedburr import State, action


def right(state: State[Chat], extra: dict[str, Any], message: Message) -> list[State[Chat]]:
    return [
        state.update(items=[], limits={"a": 1}, mode="code", latest=None, score=1),
        state.update(turns=1, **extra),
        state.update(**{"turns": 1, "reply": "a dict of mixed values"}),
        state.update(anything=object()),
        state.append(items=message, notes="a", tags="b", anything=1),
        state.extend(items=[], notes=(text for text in "ab"), tags={"a"}),
        state.increment(turns=1, score=0.5, cost=Decimal(1), anything=1),
        state.increment(cost=1),
    ]


def wrong(state: State[Chat], text: str, message: Message) -> list[State[Chat]]:
    return [
        state.update(turns=text),  # T
        state.update(mode=text),  # T
        state.update(items=[text]),  # T
        state.update(
            turns=1,
            reply=message,  # T
        ),
        state.append(items=text),  # T
        state.append(items=[message]),  # T
        state.append(reply=text),  # T
        state.extend(items=message),  # T
        state.extend(notes=[message]),  # T
        state.extend(notes="one"),  # T
        state.increment(turns=0.5),  # T
        state.increment(reply=1),  # T
    ]


@action(reads=[], writes=["turns"])
def only_mypys_own_error_is_shown(state: State[Chat]) -> State[Chat]:
    return state.update(turns="many")  # T


@action(reads=[], writes=["score"])
def what_types_cannot_see_is_still_shown(state: State[Chat]) -> State[Chat]:
    return state.update(score=-1)  # E: state-type


def written_for_burr(state: BurrState[Chat], text: str) -> None:
    print(state.update(turns=text))  # T
    print(state["turns"].upper())  # T
    print(state.update(turns=state.get("turns", 0)))
