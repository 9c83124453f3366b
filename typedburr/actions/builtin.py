"""The actions that come with typedburr."""

from typing import Any

from typedburr.actions.base import Action, ResultDict
from typedburr.state import State


class Result(Action):
    """Gives those of ``fields`` that exist as its result, and changes nothing."""

    def __init__(self, *fields: str) -> None:
        self.reads = list(fields)
        self.writes: list[str] = []

    def run(self, state: State[Any]) -> ResultDict:
        return state.subset(*self.reads).get_all()

    def update(self, result: ResultDict, state: State[Any]) -> State[Any]:
        return state


class Input(Action):
    """Takes ``fields`` as inputs, and writes them to the keys of the same names."""

    def __init__(self, *fields: str) -> None:
        self.reads: list[str] = []
        self.writes = list(fields)
        self.inputs = list(fields)

    def run(self, state: State[Any], /, **inputs: Any) -> ResultDict:
        return {name: inputs[name] for name in self.writes}

    def update(self, result: ResultDict, state: State[Any]) -> State[Any]:
        return state.update(**result)
