from pydantic import BaseModel

from typedburr import ApplicationBuilder, GraphBuilder, State, action

from .. import Order, Step, take
from ..conditions import is_packed


class Parcel(BaseModel):
    weight: int = 0


@action(reads=[], writes=["status"])
def pack(state: State[Order]) -> State[Order]:
    return state.update(status="packed")


GRAPH = (
    GraphBuilder()
    .with_actions(take, pack, repack=pack)
    .with_transitions((Step.TAKE, Step.PACK), ("repack", "pack", is_packed))
    .build()
)


def looping_builder():
    looping = builder().with_entrypoint("take")
    return looping.with_transitions(
        ("take", "take"),
        ("take", "repack"),  # E: shadowed-transition
    )


def builder():
    return ApplicationBuilder().with_state(Order()).with_actions(take, repack=pack)
