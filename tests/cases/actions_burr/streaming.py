"""Streaming actions, written for Apache Burr."""

import burr.core
from burr.core import State
from burr.core.action import AsyncStreamingAction, StreamingAction, streaming_action
from burr.integrations.pydantic import pydantic_action
from pydantic import BaseModel


class Chat(BaseModel):
    prompt: str = ""
    reply: str = ""
    turns: int = 0


@burr.core.action(reads=["prompt"], writes=["reply"])
def plain(state: State) -> tuple[dict, State]:
    result = {"reply": state["history"]}  # E: undeclared-read
    return result, state.update(**result)


@pydantic_action(reads=["prompt"], writes=["reply"])
def typed(state: Chat) -> Chat:
    state.reply = state.prompt
    state.turns = 1  # E: undeclared-write
    return state


@streaming_action(reads=["prompt"], writes=["reply"])
def stream(state: State, client):
    text = ""
    for delta in client.stream(state["prompt"]):
        text += delta
        yield {"delta": delta}, None
    result = {"reply": text}
    yield result, state.update(**result)


@streaming_action(reads=["prompt"], writes=["reply"])
async def stream_and_log(state: State, client):
    async for delta in client.stream(state["history"]):  # E: undeclared-read
        yield {"delta": delta}, None
    yield {}, state.update(reply="a").append(history="a")  # E: undeclared-write


@streaming_action(reads=["prompt"], writes=["reply", "turns"])  # E: missing-write
def bare_items(state: State, client):
    for delta in client.stream(state["prompt"]):
        print(delta)
        yield delta
    yield {}, state.update(reply="a")


def finish(state):
    yield {"delta": "."}, None
    yield {}, state.update(reply="a", turns=1)


@streaming_action(reads=[], writes=["reply"])
def delegates(state: State):
    yield from finish(state)  # E: undeclared-write


@streaming_action(reads=[], writes=["reply", "turns"])
def passes_on(state: State):
    for result, new_state in finish(state):
        yield result, new_state


@streaming_action(reads=[], writes=["reply"])
def delegates_to_unknown_code(state: State, respond):
    yield {"delta": "."}, None
    yield from respond(state)


@streaming_action.pydantic(
    reads=["prompt"],
    writes=["reply"],
    state_input_type=Chat,
    state_output_type=Chat,
    stream_type=dict,
)
def typed_stream(state):
    yield {"delta": state.prompt * state.turns}, None  # E: undeclared-read
    state.reply = "a"
    yield {}, state


class Reply(StreamingAction):
    reads = ["prompt"]
    writes = ["reply"]

    def stream_run(self, state, **inputs):
        for word in state["prompt"].split():
            yield {"delta": word}
        yield {"reply": "a"}

    def update(self, result, state):
        return state.update(**result)


class CostlyReply(AsyncStreamingAction):
    reads = []
    writes = ["reply"]

    async def stream_run(self, state, **inputs):
        yield {"delta": state["prompt"]}  # E: undeclared-read
        yield {"reply": "a", "cost": 1}

    def update(self, result, state):
        return state.update(**result)  # E: undeclared-write
