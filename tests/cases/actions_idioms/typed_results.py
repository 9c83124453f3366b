"""``**`` of what a function is annotated to return, however it comes by that."""

from typing import Any, TypedDict

from pydantic import BaseModel

from typedburr import Action, State, action


class Changes(TypedDict):
    label: str
    score: int


class Grade(BaseModel):
    label: str
    score: int


def complete() -> Any:
    return eval(input())


def changes() -> Changes:
    return complete()


@action(reads=[], writes=["label"])
def through_another_helper(state: State) -> State:
    return state.update(**changes())  # E: undeclared-write


class Judge(Action):
    reads: list[str] = []
    writes = ["label"]

    def __init__(self, client: Any) -> None:
        self.client = client

    def ask(self) -> Grade:
        return self.client.parse()

    def run(self, state: State) -> dict:
        return {}

    def update(self, result: dict, state: State) -> State:
        return state.update(**self.ask().model_dump())  # E: undeclared-write
