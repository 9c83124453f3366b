"""A ``TypedDict`` or a dataclass types keys as a model does. Defaults decide what ``get`` gives."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Generic, NotRequired, TypedDict, TypeVar, assert_type

from pydantic import BaseModel, Field

from typedburr import State

T = TypeVar("T")


class Basket(TypedDict):
    fruit: list[str]
    coupon: str | None
    total: NotRequired[int]


@dataclass
class Crate(Generic[T]):
    LIMIT: ClassVar[int] = 3
    weight: float = field(repr=False)
    content: list[T] = field(default_factory=list)
    label: str | None = None


class Limits(BaseModel):
    bounded: int = Field(ge=0)
    elided: int = Field(..., ge=0)
    annotated: Annotated[int, Field(default=3)]
    made: list[int] = Field(default_factory=list)


def typed_dict(state: State[Basket], text: str) -> None:
    assert_type(state["fruit"], list[str])
    assert_type(state.get("fruit"), list[str])
    assert_type(state.get("total"), int | None)
    print(state.append(fruit=text).increment(total=1))
    print(state.update(total=text))  # T
    print(state.append(total=1))  # T


def data_class(state: State[Crate[int]], text: str) -> None:
    assert_type(state["content"], list[int])
    assert_type(state.get("content"), list[int])
    assert_type(state.get("weight"), float | None)
    print(state.append(content=text))  # T


def defaults(state: State[Limits]) -> None:
    assert_type(state.get("bounded"), int | None)
    assert_type(state.get("elided"), int | None)
    assert_type(state.get("annotated"), int)
    assert_type(state.get("made"), list[int])
