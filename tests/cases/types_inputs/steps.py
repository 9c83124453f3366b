from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Annotated, Any, Literal, Protocol

from pydantic import BaseModel, BeforeValidator, RootModel, model_validator

from typedburr import Application, ApplicationBuilder, SingleStepAction, State, action


class Item(BaseModel):
    name: str


class Lenient(BaseModel):
    name: str

    @model_validator(mode="before")
    @classmethod
    def named(cls, given: Any) -> Any:
        return {"name": given}


class Size(Enum):
    SMALL = "small"


class Client:
    pass


class Speaks(Protocol):
    def say(self) -> str: ...


@dataclass
class Note:
    text: str


Names = RootModel[list[str]]


@action(reads=[], writes=[])
def order(
    state: State[Any],
    text: str = "",
    count: int = 0,
    item: Item | None = None,
    items: Sequence[Item] = (),
    prices: Mapping[str, float] = {},
    size: Size = Size.SMALL,
    mode: Literal["fast", "slow"] = "fast",
    client: Client | None = None,
    voice: Speaks | None = None,
    callback: Callable[[str], None] = print,
    day: date = date.min,
    words: Annotated[list[str], BeforeValidator(str.split)] = [],
    lenient: Lenient | None = None,
    names: Names | None = None,
    shared: int = 0,
) -> State[Any]:
    return state


@action(reads=[], writes=[], waits=True)
def review(state: State[Any], approved: bool, due: date, note: Note) -> State[Any]:
    return state


class Pack(SingleStepAction):
    reads, writes = list[str](), list[str]()

    def run_and_update(
        self, state: State[Any], label: str = "", shared: list[str] = []
    ) -> tuple[dict[str, Any], State[Any]]:
        return {}, state


def make() -> Application[Any]:
    builder = ApplicationBuilder().with_actions(order, review, pack=Pack())
    edges = ("order", "pack"), ("pack", "review")
    return builder.with_transitions(*edges).with_entrypoint("order").build()
