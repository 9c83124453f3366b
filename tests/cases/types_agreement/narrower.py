"""A required key is compared without its ``None``, and a sub-graph's maps by what can fit."""

from datetime import date

from pydantic import BaseModel

from typedburr import ApplicationBuilder, GraphBuilder, State, action, subgraph


class Page(BaseModel):
    text: str


class Link(BaseModel):
    address: str


class Job(BaseModel):
    plan: str | None = None
    pages: list[Page] = []
    rows: list[dict[str, str]] = []
    due: str = ""


class Planned(BaseModel):
    plan: str
    pages: list[Link] = []


class Child(BaseModel):
    plan: str = ""
    links: list[Link] = []
    day: date = date.min


@action(reads=["plan"], writes=[], requires=["plan"])
def required(state: State[Planned]) -> State[Planned]:
    return state


@action(reads=["plan"], writes=[])
def only_read(state: State[Planned]) -> State[Planned]:
    return state


@action(reads=[], writes=[], requires=["pages"])
def another_type(state: State[Planned]) -> State[Planned]:
    return state


@action(reads=[], writes=[])
def inner(state: State[Child]) -> State[Child]:
    return state


graph = GraphBuilder().with_actions(inner).build()
FITTING = {"plan": "plan", "rows": "links", "due": "day"}
(
    ApplicationBuilder()
    .with_state(Job(plan="tea"))
    .with_actions(required)
    .with_actions(only_read)  # T
    .with_actions(another_type)  # T
    .with_actions(a=subgraph(graph, "inner", model=Child, reads=FITTING))
    .with_actions(b=subgraph(graph, "inner", model=Child, reads={"pages": "links"}))  # T
    .with_actions(c=subgraph(graph, "inner", model=Child, writes={"pages": "links"}))  # T
    .with_transitions(("required", "only_read"), ("only_read", "another_type"))
    .with_transitions(("another_type", "a"), ("a", "b"), ("b", "c"))
    .with_entrypoint("required")
    .build()
)
