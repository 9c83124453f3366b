"""An action's model agrees with the application's on the keys that it declares."""

from collections.abc import Sequence

from pydantic import BaseModel

from typedburr import ApplicationBuilder, State, action


class Whole(BaseModel):
    notes: list[str] = []
    turns: int = 0
    label: str = ""


class Part(BaseModel):
    notes: Sequence[str] = ()
    turns: int = 0
    label: bytes = b""


@action(reads=["notes"], writes=["turns"])
def agrees(state: State[Part]) -> State[Part]:
    return state.update(turns=len(state["notes"]))


@action(reads=["label"], writes=["turns"])
def reads_another_type(state: State[Part]) -> State[Part]:
    return state.update(turns=len(state["label"]))


@action.pydantic(reads=[], writes=["notes"])
def writes_a_wider_type(state: Part) -> Part:
    state.notes = ("a",)
    return state


app = (
    ApplicationBuilder()
    .with_actions(agrees)
    .with_actions(reads_another_type)  # T
    .with_actions(writes_a_wider_type)  # T
    .with_transitions(("agrees", "reads_another_type"))
    .with_transitions(("reads_another_type", "writes_a_wider_type"))
    .with_state(Whole())
    .with_entrypoint("agrees")
    .build()
)
