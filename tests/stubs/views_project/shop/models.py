from __future__ import annotations

import enum
from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Literal, NewType, Optional, Self, TypeVar

import pydantic

import shop.parts.base

from . import parts

if TYPE_CHECKING:
    from fractions import Fraction

Item = TypeVar("Item")
UserId = NewType("UserId", int)


class Message(pydantic.BaseModel):
    """Has the name of the one that the base class uses."""

    code: int


class Chat(parts.Base):
    class Mood(enum.Enum):
        CALM = "calm"

    reply: str
    note: str = ""
    self: int = 0
    größe: float = 0.0
    mood: Mood = Mood.CALM
    calm: Literal[Mood.CALM] = Mood.CALM
    mode: Literal["ask", 'say "no"'] = "ask"
    alerts: Optional[list["Message"]] = None  # noqa: UP037, UP045
    price: Annotated[Decimal, pydantic.Field(ge=0)] = Decimal(0)
    user: UserId = UserId(0)
    tries: pydantic.PositiveInt = 1
    pair: tuple[int, ...] = ()
    hook: Callable[[int], str] = str
    parent: Self | None = None


class Share(pydantic.BaseModel):
    part: Fraction


class Crate(shop.parts.base.Box[list[Item]]):
    label: str = ""


class Names(Crate[str]):
    pass


class State(pydantic.BaseModel):
    """Has the name of the class that its view derives from."""

    done: bool = False
