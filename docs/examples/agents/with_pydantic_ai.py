"""The same agent on Pydantic AI, which runs the tool itself. Its messages are dataclasses."""

import httpx2
import offline
from openai import AsyncOpenAI
from pydantic import BaseModel
from pydantic_ai import Agent, ModelMessage
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from shop import chat, order_status

from typedburr import Graph, GraphBuilder, State, action


class Chat(BaseModel):
    messages: list[ModelMessage] = []
    answer: str = ""


@action(reads=["messages"], writes=["messages", "answer"])
def listen(state: State[Chat], agent: Agent[None, str], question: str) -> State[Chat]:
    run = agent.run_sync(question, message_history=state["messages"])
    return state.extend(messages=run.new_messages()).update(answer=run.output)


def graph() -> Graph:
    client = AsyncOpenAI(**offline.options("OPENAI_API_KEY", httpx2.AsyncClient))
    model = OpenAIChatModel("gpt-4.1", provider=OpenAIProvider(openai_client=client))
    agent = Agent(model, tools=[order_status])
    builder = GraphBuilder().with_actions(listen.bind(agent=agent))
    return builder.with_transitions(("listen", "listen")).build()


if __name__ == "__main__":
    chat("pydantic-ai", graph, Chat())
