"""Conditions on enums and on the items of lists, and inputs that are spelt out as dicts."""

from enum import Enum
from typing import Literal

from pydantic import BaseModel, ConfigDict

from typedburr import ApplicationBuilder, State, action, expr, when


class Mode(Enum):
    CHAT = "chat"


class Tone(str, Enum):
    DRY = "dry"


class Message(BaseModel):
    role: Literal["user", "bot"] = "user"


class Talk(BaseModel):
    mode: Mode = Mode.CHAT
    tone: Tone = Tone.DRY
    messages: list[Message] = []
    by_name: dict[str, Message] = {}


class ByValue(Talk):
    model_config = ConfigDict(use_enum_values=True, validate_default=True)


@action(reads=[], writes=[])
def hear(state: State, message: Message) -> State:
    return state


def on(model):
    return ApplicationBuilder().with_state(model).with_actions(hear).with_entrypoint("hear")


on(Talk()).with_transitions(
    ("hear", "hear", when(mode="chat")),  # E: state-type
    ("hear", "hear", expr("mode == 'chat' and tone == 'dry'")),  # E: state-type
    ("hear", "hear", expr("mode.value == 'code'")),  # E: state-type
    ("hear", "hear", expr("any(each.rol for each in messages)")),  # E: unknown-key
    ("hear", "hear", expr("all(m.role == 'usr' for m in messages[1:])")),  # E: state-type
).build()
on(Talk()).with_transitions(
    ("hear", "hear", when(mode=Mode.CHAT, tone="dry")),
    ("hear", "hear", expr("mode.value == 'chat' and mode.name == 'CHAT'")),
    ("hear", "hear", expr("any(each.role == 'user' for each in messages)")),
    ("hear", "hear", expr("any(name.lower() for name in by_name)")),
    ("hear", "hear", expr("any(m.role for m in messages) or any(m.lower() for m in by_name)")),
).build()
on(ByValue()).with_transitions(("hear", "hear", when(mode="chat"))).build()

on(Talk()).build().step(inputs={"message": {"role": "usr"}})  # E: input-type
on(Talk()).build().step(inputs={"message": {"role": "user", "sent": 1}})
