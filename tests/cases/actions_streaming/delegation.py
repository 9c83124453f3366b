"""A stream that hands its work to another generator."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from forms import Chat

from typedburr import SingleStepStreamingAction, State, streaming_action


def echo(state: State[Chat]) -> Iterator[Any]:
    yield state["prompt"]
    yield {}, state.update(reply="", turns=1)


async def echo_any_value(state: State) -> AsyncIterator[Any]:
    yield state["prompt"]
    yield {}, state.update(reply="", turns=1)


def items_of_every_kind(state: State[Chat]) -> Iterator[Any]:
    yield "text"
    yield {"delta": "text"}
    yield ["several", "words"]
    yield "text", None
    yield {}, state.update(reply="", turns=1)


def copying(chat: Chat) -> Iterator[Any]:
    yield "text"
    yield {}, chat.model_copy(update={"reply": "", "turns": 1})


@streaming_action(reads=["prompt"], writes=["reply"])
def yields_from(state: State[Chat]) -> Iterator[Any]:
    yield from echo(state)  # E: undeclared-write


@streaming_action(reads=["prompt"], writes=["reply"])
async def loops(state: State) -> AsyncIterator[Any]:
    async for each in echo_any_value(state):  # E: undeclared-write
        yield each


@streaming_action(reads=["prompt"], writes=["reply", "turns"])
async def loops_and_declares(state: State) -> AsyncIterator[Any]:
    async for each in echo_any_value(state):
        yield each


@streaming_action(reads=[], writes=["reply"])
def loops_and_logs(state: State[Chat]) -> Iterator[Any]:
    for each in items_of_every_kind(state):  # E: undeclared-write
        print(each)
        yield each


@streaming_action(reads=["prompt"], writes=["reply"])
async def keeps_only_the_items(state: State) -> AsyncIterator[Any]:
    async for each in echo_any_value(state):
        if not isinstance(each, tuple):
            yield each
    yield {}, state.update(reply="")


@streaming_action(reads=["prompt"], writes=["reply"])
def returns_the_generator(state: State[Chat]) -> Iterator[Any]:
    return echo(state)  # E: undeclared-write


@streaming_action(reads=[], writes=["reply", "turns"])
def returns_one_that_reads(state: State[Chat]) -> Iterator[Any]:
    return echo(state)  # E: undeclared-read


@streaming_action(reads=["prompt"], writes=["reply", "turns"])
def returns_and_declares(state: State[Chat]) -> Iterator[Any]:
    return echo(state)


@streaming_action(reads=[], writes=["reply"])
def returns_an_expression(state: State[Chat]) -> Iterator[Any]:
    return (each for each in items_of_every_kind(state))  # E: undeclared-write


@streaming_action.pydantic(reads=[], writes=["reply"])
def returns_in_the_model_style(state: Chat) -> Iterator[Any]:
    return copying(state)  # E: undeclared-write


@streaming_action.pydantic(reads=[], writes=["reply"])
def loops_in_the_model_style(state: Chat) -> Iterator[Any]:
    for each in copying(state):  # E: undeclared-write
        print(each)
        yield each


class Delegates(SingleStepStreamingAction):
    reads = ("prompt",)
    writes = ("reply",)

    def stream_run_and_update(self, state: State[Chat]) -> Iterator[Any]:
        return echo(state)  # E: undeclared-write
