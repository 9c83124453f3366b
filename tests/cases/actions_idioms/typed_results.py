"""Keys that come from typed objects: from what a function returns, and from settings."""

from dataclasses import dataclass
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


@dataclass
class Settings:
    key: str = "unset"


SETTINGS = Settings()


@action(reads=["label"], writes=[])
def by_a_setting_that_is_loaded_at_start_up(state: State) -> State:
    print(state[SETTINGS.key])
    return state
