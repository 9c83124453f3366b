"""The same agent on LangChain's messages and tools. Any chat model can take the place of `llm`."""

from typing import Any

import offline
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    ToolCall,
    convert_to_messages,
    convert_to_openai_messages,
)
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from openai import OpenAI
from pydantic import BaseModel
from shop import chat, order_status

from typedburr import Graph, GraphBuilder, State, action, expr

TOOL = tool(order_status)


class Agent(BaseModel):
    messages: list[AnyMessage] = []
    calls: list[ToolCall] = []
    answer: str = ""


@action(reads=[], writes=["messages"])
def listen(state: State[Agent], question: str) -> State[Agent]:
    return state.append(messages=HumanMessage(question))


@action(reads=["messages"], writes=["messages", "calls", "answer"])
def ask(state: State[Agent], llm: Runnable[LanguageModelInput, AIMessage]) -> State[Agent]:
    reply = llm.invoke(state["messages"])
    return state.append(messages=reply).update(calls=reply.tool_calls, answer=reply.text)


@action(reads=["calls"], writes=["messages", "calls"])
def run_tools(state: State[Agent]) -> State[Agent]:
    return state.extend(messages=[TOOL.invoke(call) for call in state["calls"]]).update(calls=[])


def complete(messages: Any) -> AIMessage:
    """What `ChatOpenAI(...).bind_tools([TOOL])` does, with langchain-core alone."""
    client = OpenAI(**offline.options("OPENAI_API_KEY"))
    history: Any = convert_to_openai_messages(messages)
    tools: Any = [convert_to_openai_tool(TOOL)]
    done = client.chat.completions.create(model="gpt-4.1", messages=history, tools=tools)
    [reply] = convert_to_messages([done.choices[0].message.to_dict()])
    assert isinstance(reply, AIMessage)
    return reply


def graph() -> Graph:
    llm = RunnableLambda(complete)
    return (
        GraphBuilder()
        .with_actions(listen, ask.bind(llm=llm), run_tools)
        .with_transitions(
            (["listen", "run_tools"], "ask"),
            ("ask", "run_tools", expr("calls")),
            ("ask", "listen"),
        )
        .build()
    )


if __name__ == "__main__":
    chat("langchain", graph, Agent())
