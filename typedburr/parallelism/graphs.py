"""``RunnableGraph``: what a child runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from typedburr.actions import Action
from typedburr.application import ApplicationBuilder
from typedburr.application.calls import Call, Calls
from typedburr.errors import GraphError
from typedburr.graph import ApplicationGraph, Graph, GraphBuilder
from typedburr.parallelism.fingerprints import digest, graph_digest


@dataclass(frozen=True)
class RunnableGraph:
    """A graph, with where to start and the actions after which it is done."""

    graph: Graph
    entrypoint: str
    halt_after: Sequence[str]

    def __post_init__(self) -> None:
        if not isinstance(self.graph, Graph):
            problem = f"RunnableGraph takes a Graph, not a {type(self.graph).__name__}"
            raise GraphError(problem, remedy="call .build() on a GraphBuilder first")

    @cached_property
    def _checked(self) -> ApplicationGraph:
        """What ``build()`` makes of it. Any number of children can share that."""
        return (
            ApplicationBuilder()
            .with_graph(self.graph)
            .with_entrypoint(self.entrypoint)
            .build()
            .graph
        )

    @cached_property
    def _calls(self) -> Calls:
        return Calls(self.graph)

    @cached_property
    def _ends(self) -> frozenset[str]:
        """The actions that ``halt_after`` stands for."""
        return self._calls.group(self.halt_after, "halt_after")

    @cached_property
    def _digest(self) -> str:
        """Taken once, so that an action that counts its calls stays the same work."""
        return digest(self.entrypoint, graph_digest(self.graph))

    @cached_property
    def _nests(self) -> bool:
        """Whether it has a parallel action."""
        return any(hasattr(action, "_has_children_") for action in self.graph.actions)

    @cached_property
    def _is_async(self) -> bool:
        return any(plan.is_async for plan in self.graph._plans.values())

    def _call(self, inputs: Mapping[str, Any], *, can_wait: bool) -> Call:
        """A run to its end without hooks, given inputs that it ``_takes``."""
        manner = self._calls._mode("arun" if can_wait else "run")
        return Call(*manner, inputs, frozenset(), self._ends, None)

    def _ends_with(self, record: Mapping[str, Any]) -> bool:
        return record["status"] == "completed" and record["position"] in self._ends

    def _takes(self, name: str) -> bool:
        plans = self.graph._plans.values()
        return not name.startswith("__") and any(plan.parameters.accepts(name) for plan in plans)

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
        (name,) = graph._plans
        return RunnableGraph(graph, name, [name])


SubgraphType: TypeAlias = Action | Callable[..., Any] | RunnableGraph
