"""Times sub-graphs and their events beside LangGraph's ``stream(subgraphs=True)``.

The size is the number of steps, calls or items. Every event is read. The second table (``memory``)
shows the peak that ``tracemalloc`` sees as 100 children stream to a slow consumer.
"""

import asyncio
import operator
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypedDict

from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from timing import OURS, Work, table

from typedburr import (
    ApplicationBuilder,
    GraphBuilder,
    State,
    action,
    streaming_action,
    subgraph,
    when,
)
from typedburr.events import Item
from typedburr.parallelism import map_reduce_action

CHILDREN = 10
PEER = "LangGraph"


class Counter(TypedDict):
    count: int


class Team(TypedDict):
    done: Annotated[list[int], operator.add]


def reading(events: Callable[[], Any], awaits: bool, is_counted: Any, expected: int) -> Work:
    async def read() -> int:
        return sum([is_counted(event) async for event in events()])

    def work() -> None:
        assert (asyncio.run(read()) if awaits else sum(map(is_counted, events()))) == expected

    return work, expected


def awaited(function: Any) -> Any:
    async def twin(state: Any) -> Any:
        return function(state)

    return twin


def our_steps(size: int, *, inside: bool, awaits: bool = False) -> Work:
    """The loop is ``inside`` the sub-graph, or else around a sub-graph of one step."""

    def add(state: Any) -> Any:
        return state.update(count=state["count"] + 1)

    count = action(["count"], ["count"])(awaited(add) if awaits else add)
    inner = GraphBuilder().with_actions(count=count)
    outer = ApplicationBuilder().with_state(count=0).with_entrypoint("sub")
    name = "count" if inside else "sub"
    (inner if inside else outer).with_transitions((name, name, when(count__lt=size)))
    sub = subgraph(inner.build(), "count", reads=["count"], writes=["count"])
    app = outer.with_actions(sub=sub).build()
    is_counted = lambda event: bool(event.path) and hasattr(event, "state")  # noqa: E731
    return reading(app.aevents if awaits else app.events, awaits, is_counted, size)


def their_steps(size: int, *, inside: bool, awaits: bool = False) -> Work:
    def wrap(function: Any) -> Any:
        return awaited(function) if awaits else function

    def graph_of(node: Any, loops: bool) -> Any:
        builder = StateGraph(Counter).add_node("node", node).add_edge(START, "node")
        if loops:
            builder.add_conditional_edges(
                "node", wrap(lambda s: "node" if s["count"] < size else END)
            )
        return builder.compile()

    graph = graph_of(graph_of(wrap(lambda s: {"count": s["count"] + 1}), inside), not inside)
    stream = graph.astream if awaits else graph.stream
    events = partial(stream, {"count": 0}, {"recursion_limit": size + 10}, subgraphs=True)
    return reading(events, awaits, lambda event: bool(event[0]), size)


def our_talkers(each: int, children: int, awaits: bool, pauses: bool = False) -> Any:
    def talk(state: Any) -> Any:
        for _ in range(each):
            yield "token"
        yield {}, state

    async def atalk(state: Any) -> Any:
        for _ in range(each):
            if pauses:
                await asyncio.sleep(0)
            yield "token"
        yield {}, state

    talker = streaming_action([], [])(atalk if awaits else talk)
    parent: Any = subgraph(GraphBuilder().with_actions(talk=talker).build(), "talk")
    if children > 1:
        states = [State()] * children
        parent = map_reduce_action(talker, states, lambda s, _: s, [], [], max_concurrency=children)
    app = ApplicationBuilder().with_actions(parent=parent).with_entrypoint("parent").build()
    return app.aevents if awaits else app.events


def our_items(size: int, *, children: int, awaits: bool = False, pauses: bool = False) -> Work:
    events = our_talkers(size // children, children, awaits, pauses)
    return reading(events, awaits, lambda event: type(event) is Item, size)


def their_items(size: int, *, children: int, awaits: bool = False, pauses: bool = False) -> Work:
    def talk(state: Any) -> Any:
        write = get_stream_writer()
        for _ in range(size // children):
            write("token")
        return {}

    async def atalk(state: Any) -> Any:
        write = get_stream_writer()
        for _ in range(size // children):
            if pauses:
                await asyncio.sleep(0)
            write("token")
        return {}

    talker = StateGraph(Team).add_node("talk", atalk if awaits else talk).add_edge(START, "talk")
    builder = StateGraph(Team).add_node("child", talker.compile())
    builder.add_conditional_edges(START, lambda _: [Send("child", {"done": []})] * children)
    graph = builder.compile()
    stream = graph.astream if awaits else graph.stream
    events = partial(stream, {"done": []}, stream_mode="custom", subgraphs=True)
    return reading(events, awaits, lambda event: bool(event[0]), size)


def steps(**options: Any) -> Any:
    return {OURS: partial(our_steps, **options), PEER: partial(their_steps, **options)}


def items(**options: Any) -> Any:
    return {OURS: partial(our_items, **options), PEER: partial(their_items, **options)}


CASES = {
    "Step inside a sub-graph": (steps(inside=True), 20),
    "Step inside a sub-graph, async": (steps(inside=True, awaits=True), 20),
    "Call of a sub-graph of one step": (steps(inside=False), 20),
    "Item from a sub-graph": (items(children=1), 1_000),
    "Item from a sub-graph, async": (items(children=1, awaits=True), 1_000),
    "Item from one of 10 threads": (items(children=CHILDREN), 1_000),
    "Item from one of 10 tasks": (items(children=CHILDREN, awaits=True), 1_000),
    "Item from one of 10 tasks that await each": (
        items(children=CHILDREN, awaits=True, pauses=True),
        1_000,
    ),
}


def peak_mebibytes(size: int, awaits: bool) -> float:
    """The consumer sleeps for a millisecond after each thousand events."""
    events = our_talkers(size // 100, 100, awaits)

    async def read() -> int:
        count = 0
        async for event in events():
            count += type(event) is Item
            if count % 1000 == 1:
                await asyncio.sleep(0.001)
        return count

    tracemalloc.start()
    count = asyncio.run(read()) if awaits else 0
    for event in () if awaits else events():
        count += type(event) is Item
        if count % 1000 == 1:
            time.sleep(0.001)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == size
    return peak / 2**20


def memory() -> None:
    print("\n| Peak memory, 100 children (MiB) | 100,000 items | 1,000,000 items |\n|---|--:|--:|")
    for title, awaits in ("Threads", False), ("asyncio", True):
        peak_mebibytes(100, awaits)  # for the imports
        peaks = (f"{peak_mebibytes(size, awaits):.2f}" for size in (100_000, 1_000_000))
        print(f"| {title} | {' | '.join(peaks)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] != ["memory"]:
        table(CASES, [OURS, PEER])
    if sys.argv[1:] in ([], ["memory"]):
        memory()
