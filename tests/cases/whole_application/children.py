from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from typedburr import ApplicationBuilder, GraphBuilder, State, action, subgraph
from typedburr.parallelism import MapStates


class Desk(BaseModel):
    question: str = ""
    notes: str = ""
    rounds: int = 0


class Research(BaseModel):
    topic: str = ""
    summary: str = ""


@action(reads=["topic"], writes=["summary"])
def search(state: State[Research], depth: int = 1) -> State[Research]:
    return state.update(summary=state["topic"] * depth)


graph = GraphBuilder().with_actions(search).build()
# fmt: off
ASK, TELL = {"question": "topic"}, {"notes": "summary"}
(
    ApplicationBuilder()
    .with_state(Desk())
    .with_actions(
        a=subgraph(graph, entrypoint="search", model=Research, reads=ASK, writes=TELL),
        b=subgraph(graph, entrypoint="serch", model=Research, reads=ASK, writes=TELL),  # E: unknown-action
        c=subgraph(graph, entrypoint="search", model=Research, reads={"question": "topik"}, writes=TELL),  # E: unknown-key
        d=subgraph(graph, entrypoint="search", model=Research, reads=ASK, writes={"ntoes": "summary"}),  # E: unknown-key
        e=subgraph(graph, entrypoint="search", model=Research, reads=ASK, writes={"rounds": "summary"}),  # T
    )
    .with_transitions(("a", "b"), ("b", "c"), ("c", "d"), ("d", "e"))
    .with_entrypoint("a")
    .build()
)


# fmt: on
class FanOut(MapStates):
    reads, writes = ["question"], ["notes"]

    def action(self, state: State[Desk], inputs: dict[str, Any]) -> Any:
        return search

    def states(
        self, state: State[Desk], context: Any, inputs: dict[str, Any]
    ) -> Iterator[Research]:
        for word in state["question"].split():
            yield Research(topic=word)

    def reduce(self, state: State[Desk], states: Iterator[State[Research]]) -> State[Desk]:
        return state.update(notes=" ".join(child["sumary"] for child in states))  # E: unknown-key


app = (
    ApplicationBuilder()
    .with_state(Desk())
    .with_actions(fan=FanOut())
    .with_entrypoint("fan")
    .build()
)
app.run(inputs={"depth": 2})
app.run(inputs={"dpeth": 2})  # E: unknown-input
