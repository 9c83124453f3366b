"""The same agent on Anthropic's SDK, in the model style."""

import offline
from anthropic import Anthropic
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam, ToolUseBlock
from pydantic import BaseModel
from shop import DESCRIPTION, PARAMETERS, chat, order_status

from typedburr import Graph, GraphBuilder, action, expr

TOOL: ToolParam = {"name": "order_status", "description": DESCRIPTION, "input_schema": PARAMETERS}


class Agent(BaseModel):
    messages: list[MessageParam] = []
    calls: list[ToolUseBlock] = []
    answer: str = ""


@action.pydantic(reads=[], writes=["messages"])
def listen(state: Agent, question: str) -> Agent:
    state.messages.append({"role": "user", "content": question})
    return state


@action.pydantic(reads=["messages"], writes=["messages", "calls", "answer"])
def ask(state: Agent, client: Anthropic) -> Agent:
    reply = client.messages.create(
        model="claude-sonnet-5-6", max_tokens=1000, messages=state.messages, tools=[TOOL]
    )
    state.messages.append({"role": "assistant", "content": reply.content})
    state.calls = [block for block in reply.content if block.type == "tool_use"]
    state.answer = "".join(block.text for block in reply.content if block.type == "text")
    return state


@action.pydantic(reads=["calls"], writes=["messages", "calls"])
def run_tools(state: Agent) -> Agent:
    results: list[ToolResultBlockParam] = []
    for call in state.calls:
        result = order_status(int(str(call.input["number"])))
        results.append({"type": "tool_result", "tool_use_id": call.id, "content": result})
    state.messages.append({"role": "user", "content": results})
    state.calls = []
    return state


def graph() -> Graph:
    client = Anthropic(**offline.options("ANTHROPIC_API_KEY"))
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
    chat("anthropic", graph, Agent())
