"""Every kind of action and every running method, so that one test can cover them all.

An action's body comes in as an argument, so ``build()`` cannot read it and the loop is on its own.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from typedburr import Action, Application, ApplicationBuilder, SingleStepAction, State, action

Body = Callable[[Any], Any]
Kind = Callable[[list[str], list[str], Body], Any]
Method = Callable[..., Any]


def function(reads: list[str], writes: list[str], body: Body) -> Any:
    @action(reads=reads, writes=writes)
    def act(state: State) -> Any:
        return body(state)

    return act


def function_with_result(reads: list[str], writes: list[str], body: Body) -> Any:
    return function(reads, writes, lambda state: ({}, body(state)))


def async_function(reads: list[str], writes: list[str], body: Body) -> Any:
    @action(reads=reads, writes=writes)
    async def act(state: State) -> Any:
        await asyncio.sleep(0)
        return body(state)

    return act


class Declared:
    def __init__(self, reads: list[str], writes: list[str], body: Body) -> None:
        self.reads, self.writes, self.body = reads, writes, body


class InRun(Declared, Action):
    def run(self, state: State) -> dict[str, Any]:
        return {"state": self.body(state)}

    def update(self, result: dict[str, Any], state: State) -> Any:
        return result["state"]


class InAsyncRun(Declared, Action):
    async def run(self, state: State) -> dict[str, Any]:
        await asyncio.sleep(0)
        return {"state": self.body(state)}

    def update(self, result: dict[str, Any], state: State) -> Any:
        return result["state"]


class InUpdate(Declared, Action):
    def run(self, state: State) -> dict[str, Any]:
        return {}

    def update(self, result: dict[str, Any], state: State) -> Any:
        return self.body(state)


class InOneStep(Declared, SingleStepAction):
    def run_and_update(self, state: State) -> Any:
        return {}, self.body(state)


class InOneAsyncStep(Declared, SingleStepAction):
    async def run_and_update(self, state: State) -> Any:
        await asyncio.sleep(0)
        return {}, self.body(state)


class Fields(BaseModel):
    count: int = 0
    items: list[int] = []
    secret: str = ""
    late: str = ""


def model_function(reads: list[str], writes: list[str], body: Body) -> Any:
    @action.pydantic(reads=reads, writes=writes)
    def act(state: Fields) -> Any:
        return body(state)

    return act


def async_model_function(reads: list[str], writes: list[str], body: Body) -> Any:
    @action.pydantic(reads=reads, writes=writes)
    async def act(state: Fields) -> Any:
        await asyncio.sleep(0)
        return body(state)

    return act


def step(app: Application, **options: Any) -> Any:
    return app.step(**options)


def iterate(app: Application, **options: Any) -> Any:
    return list(app.iterate(**options))[-1]


def run(app: Application, **options: Any) -> Any:
    return app.run(**options)


def astep(app: Application, **options: Any) -> Any:
    return asyncio.run(app.astep(**options))


def aiterate(app: Application, **options: Any) -> Any:
    async def collect() -> list[Any]:
        return [each async for each in app.aiterate(**options)]

    return asyncio.run(collect())[-1]


def arun(app: Application, **options: Any) -> Any:
    return asyncio.run(app.arun(**options))


SYNC_KINDS: list[Kind] = [function, function_with_result, InRun, InUpdate, InOneStep]
ASYNC_KINDS: list[Kind] = [async_function, InAsyncRun, InOneAsyncStep]
SYNC_METHODS: list[Method] = [step, iterate, run]
ASYNC_METHODS: list[Method] = [astep, aiterate, arun]
METHODS = SYNC_METHODS + ASYNC_METHODS
LOOPING_METHODS: list[Method] = [iterate, run, aiterate, arun]


def ways(sync_kinds: list[Kind], async_kinds: list[Kind]) -> list[tuple[Kind, Method]]:
    """Each kind of action with each method that can run it."""
    return [
        *((kind, method) for kind in sync_kinds for method in METHODS),
        *((kind, method) for kind in async_kinds for method in ASYNC_METHODS),
    ]


def alone(act: Any, state: Any = None, /, **values: Any) -> Application:
    """An application that runs ``act`` once, under the name "act"."""
    builder = ApplicationBuilder().with_actions(act=act).with_entrypoint("act")
    return builder.with_state(state, **values).build()
