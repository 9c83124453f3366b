"""``RunnableGraph``: what a child runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias, runtime_checkable

from typedburr.actions import Action
from typedburr.application.calls import Calls
from typedburr.application.starting import checked_graph
from typedburr.errors import GraphError
from typedburr.graph import ApplicationGraph, Graph, GraphBuilder
from typedburr.state.typing_system import UNTYPED, TypingSystem
from typedburr.wording import kind_in_words


@dataclass(frozen=True)
class RunnableGraph:
    """A graph, with where to start and the actions after which it is done."""

    graph: Graph
    entrypoint: str
    halt_after: Sequence[str]

    def __post_init__(self) -> None:
        if not isinstance(self.graph, Graph):
            problem = f"RunnableGraph takes a Graph, not {kind_in_words(self.graph)}"
            raise GraphError(problem, remedy="call .build() on a GraphBuilder first")

    @cached_property
    def checked(self) -> "CheckedGraph":
        return CheckedGraph(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "checked"}

    @staticmethod
    def create(from_: "SubgraphType") -> "RunnableGraph":
        """The graph of one action. A ``RunnableGraph`` is returned as it is."""
        if isinstance(from_, RunnableGraph):
            return from_
        if isinstance(from_, Graph):
            remedy = "pass RunnableGraph(graph, entrypoint=..., halt_after=[...])"
            raise GraphError("A child's graph needs a start and an end", remedy=remedy)
        if isinstance(from_, Action) and not from_.name:
            from_ = from_.with_name(type(from_).__name__)
        graph = GraphBuilder().with_actions(from_).build()
        (name,) = graph.plans
        return RunnableGraph(graph, name, [name])


SubgraphType: TypeAlias = Action | Callable[..., Any] | RunnableGraph


@runtime_checkable
class _HasOneGraph(Protocol):
    runnable: RunnableGraph


class CheckedGraph:
    """What is found out about a ``RunnableGraph`` once, for all the children that run it."""

    def __init__(self, given: RunnableGraph) -> None:
        self._parts = GraphBuilder().with_graph(given.graph)
        self._models: set[type] = set()
        self.graph: ApplicationGraph = checked_graph(self._parts, given.entrypoint, UNTYPED, ())
        """No transition leaves an action in ``halt_after``, so a child that halts has finished."""
        for name in Calls(self.graph).group(given.halt_after, "halt_after"):
            self.graph.exits[name] = []
        plans = self.graph.plans.values()
        self.parameters = [each.parameters for each in plans if not each.waits]
        self.is_async = any(each.is_async for each in plans)
        parents = [each.action for each in plans if each.runs_children]
        self.may_wait: bool = self.graph.has_waits or any(
            not isinstance(each, _HasOneGraph) or each.runnable.checked.may_wait for each in parents
        )
        """Also if it has a parallel action, whose children are not known yet."""

    def check_against(self, typing: TypingSystem[Any]) -> None:
        """Refuse keys that a model of the child's own does not have."""
        if typing.state_type() not in self._models:
            checked_graph(self._parts, self.graph.entrypoint.name, typing, ())
            self._models.add(typing.state_type())

    def taken_of(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in inputs.items()
            if not name.startswith("__") and any(each.accepts(name) for each in self.parameters)
        }
