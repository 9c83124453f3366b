"""Class-based actions, declared in each way that Python allows."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, assert_type

from pydantic import BaseModel

from typedburr import (
    Action,
    ApplicationBuilder,
    ApplicationContext,
    Input,
    Result,
    SingleStepAction,
    State,
)


class Counter(BaseModel):
    count: int = 0


class ByAttribute(Action):
    reads = ["count"]
    writes = ["count"]
    tags = ["counting"]

    def run(self, state: State[Counter], amount: int, times: int = 1) -> dict[str, int]:
        return {"count": state.data.count + amount * times}

    def update(self, result: dict[str, int], state: State[Counter]) -> State[Counter]:
        return state.update(**result)


class ByClassVar(Action):
    reads: ClassVar[list[str]] = ["count"]
    writes: ClassVar[tuple[str, ...]] = ()

    async def run(self, state: State, *, __context: ApplicationContext) -> dict[str, Any]:
        return {"step": __context.sequence_id, "by": self.name}

    def update(self, result: dict[str, Any], state: State) -> State:
        return state


class ByProperty(Action):
    @property
    def reads(self) -> list[str]:
        return []

    @property
    def writes(self) -> list[str]:
        return ["count"]

    @property
    def inputs(self) -> list[str]:
        return ["count"]

    def run(self, state: State, **run_kwargs: Any) -> dict[str, Any]:
        return run_kwargs

    def update(self, result: dict[str, Any], state: State) -> State:
        return state.update(**result)


class ByInit(SingleStepAction):
    def __init__(self, key: str) -> None:
        super().__init__()
        self.reads = [key]
        self.writes = [key]

    def run_and_update(self, state: State, amount: int) -> tuple[dict[str, Any], State]:
        return {}, state.increment(**{self.writes[0]: amount})


@dataclass
class ByField(SingleStepAction):
    reads: list[str]
    writes: list[str] = field(default_factory=list[str])

    async def run_and_update(self, state: State[Counter]) -> tuple[dict[str, int], State[Counter]]:
        return {"count": state.data.count}, state


app = (
    ApplicationBuilder()
    .with_actions(a=ByAttribute(), b=ByClassVar(), c=ByProperty(), d=ByInit("count"))
    .with_actions(ByField(["count"]).with_name("e"), ask=Input("count"), done=Result("count"))
    .with_entrypoint("a")
    .build()
)

assert_type(ByAttribute().with_name("a"), ByAttribute)
assert_type(ByProperty().reads, list[str])
declared: list[str] = [key for each in app.graph.actions for key in each.writes]
