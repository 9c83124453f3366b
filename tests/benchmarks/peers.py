"""The counting loop in LangGraph and in pydantic-graph, which edits its state in place."""

import asyncio
import operator
from dataclasses import dataclass, field, make_dataclass
from typing import Annotated, Any, TypedDict

from langgraph.graph import END, START, StateGraph
from loops import Chat, Message
from pydantic_graph import BaseNode, End, GraphBuilder, GraphRunContext
from timing import Case, Work


class _ReducedChat(Chat):
    history: Annotated[list[Message], operator.add] = []


def langgraph(
    steps: int, *, keys: int = 0, appends: bool = False, typed: bool = False, awaits: bool = False
) -> Work:
    others = {f"key_{n}": n for n in range(keys)}
    fields = {"count": int, "history": Annotated[list, operator.add], **dict.fromkeys(others, int)}
    make_typed_dict: Any = TypedDict
    read = operator.attrgetter("count") if typed else operator.itemgetter("count")
    message = Message if typed else dict

    def count(state):
        added = {"history": [message(role="user", content="Hello")]} if appends else {}
        return {"count": read(state) + 1, **added}

    async def acount(state):
        return count(state)

    def route(state):
        return "step" if read(state) < steps else END

    async def aroute(state):
        return route(state)

    builder = StateGraph(_ReducedChat if typed else make_typed_dict("Keys", fields))
    builder.add_node("step", acount if awaits else count).add_edge(START, "step")
    graph = builder.add_conditional_edges("step", aroute if awaits else route).compile()
    arguments = {"count": 0, "history": [], **others}, {"recursion_limit": steps + 10}

    def work() -> None:
        state = asyncio.run(graph.ainvoke(*arguments)) if awaits else graph.invoke(*arguments)
        assert state["count"] == steps

    return work, steps


@dataclass
class Count(BaseNode[Any, None, int]):
    steps: int
    message: Any

    async def run(self, ctx: GraphRunContext[Any]) -> "Count | End[int]":
        ctx.state.count += 1
        if self.message:
            ctx.state.history.append(self.message(role="user", content="Hello"))
        return self if ctx.state.count < self.steps else End(ctx.state.count)


def pydantic_graph(
    steps: int, *, keys: int = 0, appends: bool = False, typed: bool = False, awaits: bool = True
) -> Work:
    fields = [("history", list, field(default_factory=list)), ("count", int, 0)]
    fields += [(f"key_{n}", int, n) for n in range(keys)]
    state = Chat() if typed else make_dataclass("Keys", fields)()
    builder = GraphBuilder(state_type=type(state), input_type=Count, output_type=int)
    builder.add(builder.edge_from(builder.start_node).to(Count), builder.node(Count))
    graph, first = builder.build(), Count(steps, appends and (Message if typed else dict))

    def work() -> None:
        assert asyncio.run(graph.run(state=state, inputs=first, infer_name=False)) == steps

    return work, steps


def others(**options: Any) -> Case:
    peers = {"LangGraph": langgraph, "pydantic-graph": pydantic_graph}
    return {name: lambda steps, peer=peer: peer(steps, **options) for name, peer in peers.items()}
