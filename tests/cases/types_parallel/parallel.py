"""Parallel actions are under the contract, and are typed by ``State[Model]``."""

from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from typing import Any

from pydantic import BaseModel

from typedburr import Action, ApplicationBuilder, ApplicationContext, State, action
from typedburr.parallelism import (
    MapActions,
    MapActionsAndStates,
    MapStates,
    RunnableGraph,
    SubGraphTask,
    SubgraphType,
    TaskBasedParallelAction,
    map_reduce_action,
)

Inputs = dict[str, Any]


class Anthology(BaseModel):
    topics: list[str] = []
    poems: list[str] = []
    copies: int = 1


@action(reads=["topic"], writes=["poem"])
def write_poem(state: State, style: str = "") -> State:
    return state.update(poem=state["topic"] + style)


class Poems(MapStates):
    """Its children have keys of their own."""

    reads = ["topics"]
    writes = ["poems"]
    max_concurrency = 4

    def action(self, state: State[Anthology], inputs: Inputs) -> SubgraphType:
        return write_poem

    def states(
        self, state: State[Anthology], context: ApplicationContext, inputs: Inputs
    ) -> Generator[State, None, None]:
        for topic in state["topics"]:
            yield state.update(topic=topic)
            yield State({"topic": topic})

    def reduce(
        self, state: State[Anthology], results: Generator[State, None, None]
    ) -> State[Anthology]:
        return state.extend(poems=[child["poem"] for child in results])


class Careless(MapStates):
    reads = ["topics"]
    writes = ["poems"]

    def action(self, state: State[Anthology], inputs: Inputs) -> Action | RunnableGraph:
        style = str(state["copies"])  # E: undeclared-read
        return RunnableGraph.create(write_poem.bind(style=style))

    def states(
        self, state: State[Anthology], context: ApplicationContext, inputs: Inputs
    ) -> Iterator[State[Anthology]]:
        state["topics"].append("more")  # E: state-mutation
        yield state.update(copies="two")  # T

    def reduce(self, state: State[Anthology], states: Iterator[State]) -> State[Anthology]:
        state.update(poems=[])  # E: discarded-update
        state = state.update(copies=2)  # E: undeclared-write
        return state.append(poems=len(list(states)))  # T


class Drafts(MapActions):
    @property
    def reads(self) -> list[str]:
        return ["topic"]

    @property
    def writes(self) -> list[str]:
        return ["poems", "best"]  # E: missing-write

    def is_async(self) -> bool:
        return True

    async def actions(
        self, state: State, context: ApplicationContext, inputs: Inputs
    ) -> AsyncGenerator[SubgraphType, None]:
        for _ in range(state["copies"]):  # E: undeclared-read
            yield write_poem

    def state(self, state: State, inputs: Inputs) -> State:
        return state.update(best=None)

    async def reduce(self, state: State, states: AsyncIterator[State]) -> State:
        return state.update(poems=[state["poem"] async for state in states])


class Crossed(MapActionsAndStates):
    reads = ["topic"]  # E: unknown-key
    writes = ["poems"]

    def actions(self, state: State[Anthology], context: object, inputs: Inputs) -> list[str]:  # T
        return ["write_poem"]

    async def states(self, state: State[Anthology], context: object, inputs: Inputs) -> list[State]:
        return [state]

    def reduce(self, state: State[Anthology], states: Iterator[State]) -> State[Anthology]:
        return state.update(poems=[])


class ByHand(TaskBasedParallelAction):
    reads = ["topics"]
    writes = ["poems"]

    def tasks(
        self, state: State[Anthology], context: ApplicationContext, inputs: Inputs
    ) -> Iterator[SubGraphTask]:
        graph = RunnableGraph.create(write_poem)
        for topic in state["topics"] + state["poems"]:  # E: undeclared-read
            yield SubGraphTask(graph, inputs, state.update(topic=topic), application_id=topic)

    def reduce(self, state: State[Anthology], states: Iterator[State]) -> State[Anthology]:
        return state.update(poems=[child["poem"] for child in states])


class AnthologyView(State[Anthology]):
    """As ``typedburr stubs`` writes one."""


class Narrowed(MapStates):
    """An override may take a view, and leave out the arguments that an adapter is not given."""

    reads = ["topics"]
    writes = ["poems"]

    def action(self, state: AnthologyView, inputs: Inputs) -> SubgraphType:
        return write_poem

    def states(self, state: AnthologyView, context: object, inputs: Inputs) -> list[State]:
        return [State({"topic": topic}) for topic in state["topics"]]

    def reduce(self, state: AnthologyView, states: Iterator[State]) -> AnthologyView:
        return state.update(poems=[child["poem"] for child in states])

    def tracker(self) -> None:
        return None


def each_topic(state: State, context: ApplicationContext, inputs: Inputs) -> Iterator[State]:
    for topic in state["topics"]:
        yield state.update(topic=topic, style=state["style"])  # E: undeclared-read


def collect(state: State, states: Iterator[State]) -> State:
    return state.update(poems=list(states), count=0)  # E: undeclared-write


by_functions = map_reduce_action(
    action=[write_poem], state=each_topic, reducer=collect, reads=["topics"], writes=["poems"]
)

app = (
    ApplicationBuilder()
    .with_state(Anthology())
    .with_actions(poems=Poems())
    .with_entrypoint("poems")
    .build()
)
app.run(halt_after=["poems"], inputs={"style": "any input may be a child's"})
app.run(halt_after=["write_poem"])  # E: unknown-action
