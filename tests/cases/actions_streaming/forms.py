"""Every form of streaming action, once with breaches and once without."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from pydantic import BaseModel

from typedburr import (
    AsyncStreamingAction,
    SingleStepStreamingAction,
    State,
    StreamingAction,
    streaming_action,
)
from typedburr.tracing import trace


class Chat(BaseModel):
    prompt: str = ""
    reply: str = ""
    turns: int = 0


@streaming_action(reads=["prompt"], writes=["reply"])
def function(state: State[Chat]) -> Iterator[Any]:
    yield from state["prompt"].split()
    yield "!", None
    yield {}, state.update(reply="")


@streaming_action(reads=[], writes=["reply"])
def function_breaches(state: State[Chat]) -> Iterator[Any]:
    yield state["prompt"]  # E: undeclared-read
    yield {}, state.update(reply="", turns=1)  # E: undeclared-write


@streaming_action(["prompt"], ["reply"])
async def coroutine(state: State[Chat]) -> AsyncIterator[Any]:
    yield state.data.prompt, None
    yield {}, state.update(reply="")


@streaming_action([], ["reply"])  # E: missing-write
async def coroutine_breaches(state: State[Chat]) -> AsyncIterator[Any]:
    yield state.data.prompt, None  # E: undeclared-read
    yield {}, state.increment(turns=1)  # E: undeclared-write


@streaming_action.pydantic(reads=["prompt"], writes=["reply"])
def model_style(state: Chat) -> Iterator[Any]:
    for word in state.prompt.split():
        state.reply += word
        yield word
    yield {}, state


@streaming_action.pydantic([], ["reply"], Chat, Chat, str)
async def model_style_breaches(state: Chat) -> AsyncIterator[Any]:
    yield state.prompt  # E: undeclared-read
    state.reply = ""
    state.turns = 1  # E: undeclared-write
    yield {}, state


@streaming_action(reads=[], writes=["reply"])
@trace()
def traced_breaches(state: State[Chat]) -> Iterator[Any]:
    yield state["prompt"]  # E: undeclared-read
    yield {}, state.update(reply="", turns=1)  # E: undeclared-write


class TwoHalves(StreamingAction):
    reads = ("prompt",)
    writes = ("reply",)

    def stream_run(self, state: State[Chat]) -> Iterator[Any]:
        yield {"reply": state["prompt"]}

    def update(self, result: dict[str, Any], state: State[Chat]) -> State[Chat]:
        return state.update(**result)


class TwoHalvesBreaches(StreamingAction):
    reads = ()
    writes = ("reply",)

    def stream_run(self, state: State[Chat]) -> Iterator[Any]:
        yield {"reply": state["prompt"]}  # E: undeclared-read

    def update(self, result: dict[str, Any], state: State[Chat]) -> State[Chat]:
        return state.update(**result).increment(turns=1)  # E: undeclared-write


class AsyncHalvesBreaches(AsyncStreamingAction):
    reads = ()
    writes = ("reply",)

    async def stream_run(self, state: State[Chat]) -> AsyncIterator[Any]:
        yield {"reply": state["prompt"]}  # E: undeclared-read

    def update(self, result: dict[str, Any], state: State[Chat]) -> State[Chat]:
        return state.update(reply=result["reply"], turns=1)  # E: undeclared-write


class OneStep(SingleStepStreamingAction):
    reads = ("prompt",)
    writes = ("reply",)

    def stream_run_and_update(self, state: State[Chat]) -> Iterator[Any]:
        yield state["prompt"]
        yield {}, state.update(reply="")


class OneStepBreaches(SingleStepStreamingAction):
    reads = ()
    writes = ("reply",)

    async def stream_run_and_update(self, state: State[Chat]) -> AsyncIterator[Any]:
        yield state["prompt"]  # E: undeclared-read
        yield {}, state.update(reply="", turns=1)  # E: undeclared-write
