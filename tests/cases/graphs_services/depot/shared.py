from typing import Literal

from pydantic import BaseModel

from typedburr import Application, ApplicationBuilder, Result

Size = Literal["small", "large"]


class Order(BaseModel):
    size: Size = "small"


def make(first="pack", size: Size = "small", edges=(("pack", "send"), ("send", "pack"))):
    builder = ApplicationBuilder().with_actions(pack=Result(), send=Result())
    return (
        builder.with_transitions(*edges).with_state(Order(size=size)).with_entrypoint(first).build()
    )


class Slot:
    def __init__(self):
        self.app: Application | None = None


current: Application | None = None
slot = Slot()
