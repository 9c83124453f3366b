"""The same agent on LiteLLM."""

import json
from typing import Any

import litellm
import offline
from litellm.types.utils import ChatCompletionMessageToolCall, ModelResponse
from openai import OpenAI
from pydantic import BaseModel
from shop import DESCRIPTION, PARAMETERS, chat, order_status

from typedburr import Graph, GraphBuilder, State, action, expr

TOOL = {
    "type": "function",
    "function": {"name": "order_status", "description": DESCRIPTION, "parameters": PARAMETERS},
}


class Agent(BaseModel):
    messages: list[dict[str, Any]] = []
    calls: list[ChatCompletionMessageToolCall] = []
    answer: str = ""


@action(reads=[], writes=["messages"])
def listen(state: State[Agent], question: str) -> State[Agent]:
    return state.append(messages={"role": "user", "content": question})


@action(reads=["messages"], writes=["messages", "calls", "answer"])
def ask(state: State[Agent], client: OpenAI) -> State[Agent]:
    done = litellm.completion("openai/gpt-4.1", state["messages"], tools=[TOOL], client=client)
    assert isinstance(done, ModelResponse)
    reply = done.choices[0].message
    calls = [c for c in reply.tool_calls or () if isinstance(c, ChatCompletionMessageToolCall)]
    said = reply.model_dump(exclude_none=True)
    return state.append(messages=said).update(calls=calls, answer=reply.content or "")


@action(reads=["calls"], writes=["messages", "calls"])
def run_tools(state: State[Agent]) -> State[Agent]:
    for call in state["calls"]:
        result = order_status(**json.loads(call.function.arguments))
        state = state.append(messages={"role": "tool", "tool_call_id": call.id, "content": result})
    return state.update(calls=[])


def graph() -> Graph:
    client = OpenAI(**offline.options("OPENAI_API_KEY"))
    return (
        GraphBuilder()
        .with_actions(listen, ask.bind(client=client), run_tools)
        .with_transitions(
            (["listen", "run_tools"], "ask"),
            ("ask", "run_tools", expr("calls")),
            ("ask", "listen"),
        )
        .build()
    )


if __name__ == "__main__":
    chat("litellm", graph, Agent())
