"""A streaming chatbot behind FastAPI, which asks a person before it gives a refund.

    pip install fastapi uvicorn
    uvicorn chat_server:api
    curl -N localhost:8000/chats/first/messages --json '{"text": "I want a refund"}'
    curl localhost:8000/chats/first/approval --json '{"approved": true}'

Each request resumes its chat from SQLite, so the server may restart, or have several workers.
Replace `complete` with your model's client, and add your own authentication.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from fastapi import FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from typedburr import (
    Application,
    ApplicationBuilder,
    GraphBuilder,
    Retry,
    State,
    action,
    streaming_action,
    when,
)
from typedburr.errors import ConflictError
from typedburr.persistence import AsyncSQLitePersister


class Message(BaseModel):
    role: Literal["user", "assistant"]
    content: str


class Chat(BaseModel):
    history: list[Message] = []
    needs_approval: bool = False


async def complete(messages: list[Message]) -> AsyncIterator[str]:
    """A stand-in for a language model."""
    text = messages[-1].content
    reply = "I will ask for a refund." if "refund" in text.lower() else f"You said: {text}"
    for index, word in enumerate(reply.split()):
        await asyncio.sleep(0.02)
        yield f" {word}" if index else word


@streaming_action(
    reads=["history"],
    writes=["history", "needs_approval"],
    retry=Retry(on=(ConnectionError, TimeoutError)),
    timeout=120,
)
async def answer(
    state: State[Chat], text: str
) -> AsyncIterator[str | tuple[dict[str, str], State[Chat]]]:
    question, reply = Message(role="user", content=text), ""
    async for token in complete([*state["history"], question]):
        reply += token
        yield token
    # Both messages are written at once, so a client that goes away leaves no half of an exchange.
    state = state.extend(history=[question, Message(role="assistant", content=reply)])
    yield {"reply": reply}, state.update(needs_approval="ask for a refund" in reply)


@action.pydantic(reads=[], writes=["history", "needs_approval"])
def decide(state: Chat, approved: bool) -> Chat:
    verdict = "Your refund is on its way." if approved else "Your refund was declined."
    state.history.append(Message(role="assistant", content=verdict))
    state.needs_approval = False
    return state


graph = (
    GraphBuilder()
    .with_actions(answer, decide)
    .with_transitions(
        ("answer", "decide", when(needs_approval=True)),
        ("answer", "answer"),
        ("decide", "answer"),
    )
    .build()
)
persister = AsyncSQLitePersister("chats.db")


async def resume(chat_id: str) -> Application[Chat]:
    return await (
        ApplicationBuilder()
        .with_graph(graph)
        .with_identifiers(app_id=chat_id)
        .initialize_from(
            persister, resume_at_next_action=True, default_state=Chat(), default_entrypoint="answer"
        )
        .with_state_persister(persister)
        .abuild()
    )


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with persister:
        yield


api = FastAPI(lifespan=lifespan)


class Question(BaseModel):
    text: str


class Decision(BaseModel):
    approved: bool


def event(**fields: object) -> str:
    return f"data: {json.dumps(fields)}\n\n"


@api.post("/chats/{chat_id}/messages")
async def send(chat_id: str, question: Question) -> StreamingResponse:
    app = await resume(chat_id)
    if app.state["needs_approval"]:
        raise HTTPException(409, "This chat is waiting for an approval")

    async def events() -> AsyncIterator[str]:
        _, tokens = await app.astream_result(halt_after=[answer], inputs={"text": question.text})
        try:
            async with tokens:  # a disconnect closes the model's stream, and commits nothing
                async for token in tokens:
                    yield event(token=token)
        except ConflictError:
            yield event(error="Another message reached this chat first")
        else:
            yield event(needs_approval=app.state["needs_approval"])

    return StreamingResponse(events(), media_type="text/event-stream")


@api.post("/chats/{chat_id}/approval")
async def approve(chat_id: str, decision: Decision) -> Chat:
    app = await resume(chat_id)
    if not app.state["needs_approval"]:
        raise HTTPException(409, "This chat has nothing to approve")
    try:
        await app.astep(inputs={"approved": decision.approved})
    except ConflictError:
        raise HTTPException(409, "Someone else has just decided") from None
    return app.state.data


@api.get("/chats/{chat_id}")
async def read(chat_id: str) -> Chat:
    return (await resume(chat_id)).state.data
