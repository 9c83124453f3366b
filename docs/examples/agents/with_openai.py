"""A tool-calling agent on OpenAI's SDK. Run it twice: the second process resumes the chat."""

import json

import offline
from openai import OpenAI
from openai.types.chat import (
    ChatCompletionAssistantMessageParam,
    ChatCompletionFunctionToolParam,
    ChatCompletionMessageFunctionToolCall,
    ChatCompletionMessageParam,
)
from pydantic import BaseModel, ConfigDict
from shop import DESCRIPTION, PARAMETERS, chat, order_status

from typedburr import Graph, GraphBuilder, State, action, expr

TOOL: ChatCompletionFunctionToolParam = {
    "type": "function",
    "function": {"name": "order_status", "description": DESCRIPTION, "parameters": PARAMETERS},
}


class Agent(BaseModel):
    model_config = ConfigDict(extra="allow")  # keep the message keys that only some providers have
    messages: list[ChatCompletionMessageParam] = []
    calls: list[ChatCompletionMessageFunctionToolCall] = []
    answer: str = ""


@action(reads=[], writes=["messages"])
def listen(state: State[Agent], question: str) -> State[Agent]:
    return state.append(messages={"role": "user", "content": question})


@action(reads=["messages"], writes=["messages", "calls", "answer"])
def ask(state: State[Agent], client: OpenAI) -> State[Agent]:
    done = client.chat.completions.create(model="gpt-4.1", messages=state["messages"], tools=[TOOL])
    reply = done.choices[0].message
    calls = [call for call in reply.tool_calls or () if call.type == "function"]
    said: ChatCompletionAssistantMessageParam = {"role": "assistant", "content": reply.content}
    if calls:
        said["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.function.name, "arguments": call.function.arguments},
            }
            for call in calls
        ]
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
    chat("openai", graph, Agent())
