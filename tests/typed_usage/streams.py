"""Streams, hooks and tracing, as a user types them."""

from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from typing import Any, assert_type

from pydantic import BaseModel

from typedburr import (
    Action,
    Application,
    ApplicationBuilder,
    AsyncStreamingAction,
    Retry,
    SingleStepStreamingAction,
    State,
    StreamingAction,
    action,
    streaming_action,
)
from typedburr.lifecycle import PostRunStepHook, PreRunStepHookAsync
from typedburr.testing import run_action
from typedburr.tracing import TracerFactory, trace


class Chat(BaseModel):
    reply: str = ""


class Chunk(BaseModel):
    text: str


@streaming_action(reads=[], writes=["reply"], retry=Retry(on=OSError))
def bare(state: State[Chat]) -> Iterator[str | tuple[dict[str, Any], State]]:
    yield "a"
    yield {}, state.update(reply="a")


@streaming_action(reads=[], writes=["reply"])
def pairs(state: State[Chat]) -> Generator[tuple[Chunk, State[Chat] | None], None, None]:
    yield Chunk(text="a"), None
    yield Chunk(text="a"), state.update(reply="a")


@streaming_action(reads=[], writes=["reply"], timeout=1)
async def exact(state: State[Chat]) -> AsyncIterator[tuple[int, None] | tuple[Any, State[Chat]]]:
    yield 1, None
    yield "a", state.update(reply="a")


@streaming_action.pydantic(reads=[], writes=["reply"])
async def modelled(state: Chat) -> AsyncGenerator[tuple[Chunk, Chat | None], None]:
    state.reply = "a"
    yield Chunk(text="a"), state


@streaming_action.pydantic(reads=[], writes=["reply"])
def bare_models(state: Chat) -> Iterator[Chunk | tuple[Chunk, Chat]]:
    state.reply = "a"
    yield Chunk(text="a"), state


@action(reads=[], writes=[])
def plain(state: State[Chat]) -> State[Chat]:
    return state


class TwoParts(StreamingAction):
    reads = ["reply"]
    writes: list[str] = []

    def stream_run(self, state: State[Chat], size: int) -> Iterator[dict[str, int]]:
        yield {"size": size}

    def update(self, result: dict[str, int], state: State[Chat]) -> State[Chat]:
        return state


class AsyncTwoParts(AsyncStreamingAction):
    reads = ["reply"]
    writes: list[str] = []

    async def stream_run(self, state: State[Chat], **inputs: Any) -> AsyncIterator[str]:
        yield state["reply"]

    def update(self, result: str, state: State[Chat]) -> State[Chat]:
        return state


class OnePart(SingleStepStreamingAction):
    reads = ["reply"]
    writes: list[str] = []

    async def stream_run_and_update(
        self, state: State[Chat], *, __tracer: TracerFactory
    ) -> AsyncIterator[tuple[str, State[Chat] | None]]:
        async with __tracer("span") as span:
            span.log_attributes(size=1)
        yield "a", state


class Adapter(PostRunStepHook, PreRunStepHookAsync):
    def post_run_step(self, *, state: State[Chat], exception: Exception | None, **_: Any) -> None:
        print(state.data.reply, exception)

    async def pre_run_step(self, *, action: Action, **future_kwargs: Any) -> None:
        print(action.name)


@trace(span_name="twice")
def twice(number: int) -> int:
    return 2 * number


async def consume(app: Application[Chat]) -> None:
    assert_type(next(app.stream_result(halt_after=[bare])[1]), str)
    assert_type(next(app.stream_result(halt_after=pairs)[1]), Chunk)
    assert_type(next(app.stream_result([bare_models])[1]), Chunk)
    print(next(app.stream_result([plain, pairs])[1]).text)
    app.run(halt_after=[plain, "other"], halt_before=bare)
    assert_type(next(app.stream_result(["bare"])[1]), Any)
    assert_type(app.stream_result([bare, "other"])[1].get()[1], State[Chat])
    async for number in (await app.astream_result([exact]))[1]:
        assert_type(number, int)
    _, chunks = await app.astream_result([modelled])
    async with chunks as opened:
        assert_type(await anext(opened), Chunk)
    assert_type((await chunks.get())[1], State[Chat])
    assert_type(twice(1), int)
    assert_type(run_action(bare, Chat()).state.data, Chat)
    twice("1")  # wrong
    print(next(app.stream_result([pairs])[1]).txet)  # wrong


builder = ApplicationBuilder().with_hooks(Adapter())
builder.with_actions(bare, modelled, a=TwoParts(), b=AsyncTwoParts(), c=OnePart())
