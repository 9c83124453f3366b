from typing import *

from pydantic import *

from typedburr import *


class Lamp(BaseModel):
    switch: Optional[Literal["on", "off"]] = None


@action(reads=["swich"], writes=[])  # E: unknown-key
def look(state: State[Lamp]) -> State[Lamp]:
    return state


app = (
    ApplicationBuilder()
    .with_state(Lamp())
    .with_actions(look)
    .with_transitions(
        ("look", "look", when(switch="on")),
        ("look", "look", when(switch="dim")),  # E: state-type
        ("look", "look", default),
    )
    .with_entrypoint("look")
    .build()
)
