"""Models whose own code, or code out of sight, may accept more than their annotations say."""

from enum import Enum
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from vendor import Audited, partial_model

from typedburr import ApplicationBuilder, PydanticTypingSystem, State, action


class Colour(Enum):
    RED = "red"

    @classmethod
    def _missing_(cls, value):
        return cls.RED


class Address(BaseModel):
    street: str = ""

    @model_validator(mode="before")
    @classmethod
    def from_text(cls, data):
        return {"street": data} if isinstance(data, str) else data


class Parsed(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    total: int = 0
    count: int = 0
    code: str = ""
    colour: Colour = Colour.RED
    address: Address | None = None

    @field_validator("total", mode="before")
    @classmethod
    def from_words(cls, value):
        return 12 if value == "dozen" else value


class Derived(BaseModel):
    total: int
    count: int = 0

    @model_validator(mode="after")
    def fill_in(self):
        return self


class Defaulted(BaseModel):
    total: Annotated[int, Field(default=0)]


class Required(BaseModel):
    total: Annotated[int, Field(ge=0)] = Field(description="In cents")


class Extended(Audited, BaseModel):
    total: int


@partial_model
class Rewritten(BaseModel):
    total: int


@action(reads=["total"], writes=[])
def show(state: State) -> State:
    print(state["total"])
    return state


def typed(model):
    return ApplicationBuilder().with_typing(PydanticTypingSystem(model)).with_entrypoint("show")


def silent():
    typed(Parsed).with_actions(show).with_state(
        total="dozen", code=7, colour="blue", address="High Street"
    ).build()
    typed(Derived).with_actions(show).build()
    typed(Defaulted).with_actions(show).build()
    typed(Extended).with_actions(show).with_state(audited_by="me").build()
    typed(Rewritten).with_actions(show).with_state(added="x").build()


def reported():
    typed(Parsed).with_actions(show).with_state(count="dozen").build()  # E: state-type
    typed(Derived).with_actions(show).with_state(count="many").build()  # E: state-type
    typed(Required).with_actions(show).build()  # E: read-before-write
