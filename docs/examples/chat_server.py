"""A research assistant behind FastAPI. A supervisor sends out researchers in parallel, their notes
and the reply reach the client as server-sent events, and a researcher asks before it buys a report.

    pip install fastapi uvicorn
    uvicorn chat_server:api --workers 2
    curl -N localhost:8000/chats/first/messages --json '{"text": "tides and wind prices"}'
    curl -N localhost:8000/chats/first/requests/THE_REQUEST_ID --json '{"approved": true}'

A stop button closes the stream, with `AbortController` in a browser or Ctrl-C in curl. The model
then stops, and the chat keeps as much of the reply as was sent.

Each HTTP request resumes its chat from SQLite, so any worker can serve it, also after a restart.
Replace `complete` with your model's client, and add your own authentication.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any, Literal

import anyio
from fastapi import FastAPI, HTTPException
from fastapi import Request as HttpRequest
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel

from typedburr import (
    Application,
    ApplicationBuilder,
    ApplicationContext,
    GraphBuilder,
    Request,
    State,
    action,
    streaming_action,
    when,
)
from typedburr.errors import ConflictError, InputError, RequestError
from typedburr.events import Item, Waiting
from typedburr.parallelism import RunnableGraph, map_reduce_action
from typedburr.persistence import AsyncSQLitePersister


async def complete(prompt: str) -> AsyncIterator[str]:
    """A stand-in for a language model, which says the prompt back."""
    for index, word in enumerate(prompt.split()):
        await asyncio.sleep(0.02)
        yield f" {word}" if index else word


# A researcher: a graph with a state of its own.


class Research(BaseModel):
    topic: str
    notes: str = ""
    price: int = 0
    """Of a report that would help, in dollars."""


@streaming_action(reads=["topic"], writes=["notes", "price"], timeout=120)
async def search(
    state: State[Research],
) -> AsyncIterator[str | tuple[dict[str, str], State[Research]]]:
    notes = ""
    async for token in complete(f"Notes on {state['topic']}."):
        notes += token
        yield token
    yield {}, state.update(notes=notes, price=40 if "prices" in state["topic"] else 0)


@action.pydantic(reads=["topic", "price"], writes=["notes"], waits=True)
def buy_report(state: Research, approved: bool) -> Research:
    if approved:
        state.notes += f" The ${state.price} report agrees."
    return state


researcher = RunnableGraph(
    GraphBuilder()
    .with_actions(search, buy_report)
    .with_transitions(("search", "buy_report", when(price__gt=0)))
    .build(),
    entrypoint="search",
    halt_after=[],
)


# The supervisor: plan, research, reply, and then wait for the next message.


class Message(BaseModel):
    role: Literal["user", "assistant"]
    content: str
    stopped: bool = False


class Chat(BaseModel):
    history: list[Message] = []
    topics: list[str] = []
    findings: list[str] = []


@action(reads=[], writes=["history", "topics"])
def plan(state: State[Chat], text: str) -> State[Chat]:
    message = Message(role="user", content=text)
    return state.append(history=message).update(topics=text.split(" and "))


def assignments(
    state: State[Chat], context: ApplicationContext, inputs: dict[str, Any]
) -> Iterator[Research]:
    for topic in state["topics"]:
        yield Research(topic=topic)


async def collect(state: State[Chat], researchers: AsyncIterator[State[Research]]) -> State[Chat]:
    return state.update(findings=[each["notes"] async for each in researchers])


research = map_reduce_action(researcher, assignments, collect, ["topics"], ["findings"])


@streaming_action(reads=["findings"], writes=["history"], timeout=120)
async def reply(state: State[Chat]) -> AsyncIterator[str | tuple[dict[str, str], State[Chat]]]:
    text = ""
    async for token in complete(" ".join(state["findings"])):
        text += token
        yield token
    yield {}, state.append(history=Message(role="assistant", content=text))


graph = (
    GraphBuilder()
    .with_actions(plan, reply, research=research)
    .with_transitions(("plan", "research"), ("research", "reply"), ("reply", "plan"))
    .build()
)
persister = AsyncSQLitePersister("chats.db")


async def resume(chat_id: str) -> Application[Chat]:
    return await (
        ApplicationBuilder()
        .with_graph(graph)
        .with_identifiers(app_id=chat_id)
        .initialize_from(
            persister, resume_at_next_action=True, default_state=Chat(), default_entrypoint="plan"
        )
        .with_state_persister(persister)
        .abuild()
    )


async def give_up_the_turn(app: Application[Chat], partial_reply: str = "") -> None:
    """Keep what the client has seen, and make `plan` the next action."""
    next_action = app.get_next_action()
    if next_action is not None and next_action.name != "plan":
        message = Message(role="assistant", content=partial_reply, stopped=True)
        app.reset_to_entrypoint()
        await app.aupdate_state(app.state.append(history=message))


# The web server.


def shown(request: Request) -> dict[str, Any]:
    return {"id": request.id, "about": request.state.get_all(), "schema": request.schema}


def sse(event: str, **data: object) -> str:
    return f"event: {event}\ndata: {json.dumps(data)}\n\n"


async def run_the_turn(app: Application[Chat], **inputs: str) -> AsyncIterator[str]:
    events, partial_reply = app.aevents(halt_after=[reply], inputs=inputs), ""
    try:
        async for event in events:
            match event:
                case Item(path=[("research", index)]):
                    yield sse("note", researcher=index, token=event.item)
                case Item():
                    partial_reply += event.item
                    yield sse("reply", token=event.item)
                case Waiting():
                    yield sse("request", **shown(event.request))
    except ConflictError:
        yield sse("error", detail="Another message reached this chat first")
    except (asyncio.CancelledError, GeneratorExit):  # the client has pressed stop
        with anyio.CancelScope(shield=True):
            await events.aclose()
            if not app.requests:
                await give_up_the_turn(app, partial_reply)
        raise
    else:
        yield sse("done")


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with persister:
        yield


api = FastAPI(lifespan=lifespan)


@api.exception_handler(ConflictError)
@api.exception_handler(RequestError)
async def too_late(_: HttpRequest, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": "The chat is busy, or this is decided already"}, 409)


class Question(BaseModel):
    text: str


@api.post("/chats/{chat_id}/messages")
async def send(chat_id: str, question: Question) -> StreamingResponse:
    app = await resume(chat_id)
    if app.requests:
        raise HTTPException(409, "This chat is waiting for an approval")
    await give_up_the_turn(app)  # if a worker died in the last one. A live one keeps its claim
    return StreamingResponse(run_the_turn(app, text=question.text), media_type="text/event-stream")


@api.post("/chats/{chat_id}/requests/{request_id}")
async def answer(chat_id: str, request_id: str, values: dict[str, Any]) -> StreamingResponse:
    app = await resume(chat_id)
    try:
        await app.aanswer(request_id, values)
    except InputError as error:
        raise HTTPException(422, str(error)) from None
    return StreamingResponse(run_the_turn(app), media_type="text/event-stream")


@api.get("/chats/{chat_id}")
async def read(chat_id: str) -> dict[str, Any]:
    app = await resume(chat_id)
    return {"history": app.state["history"], "requests": [shown(each) for each in app.requests]}
