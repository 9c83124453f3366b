"""``GraphBuilder``: collects actions and transitions, and has the graph rules check them."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Final, Self, TypeAlias

from typedburr.actions import Action
from typedburr.actions.decorator import named_action
from typedburr.actions.plan import Plan
from typedburr.errors import GraphError
from typedburr.graph.checks import Outline, Texts, graph_error, verdict_on
from typedburr.graph.conditions import Condition, default
from typedburr.graph.core import Graph
from typedburr.graph.failures import ErrorCondition
from typedburr.wording import kind_in_words

TransitionSpec = tuple[str | Sequence[str] | Condition, ...]
"""Of any length, since that is all mypy knows of a list that mixes pairs and triples."""

MYPY: Final = False  # mypy alone takes this name to be true
if MYPY:
    # mypy takes a list of unlike actions for a list of objects. Our plugin refuses the rest.
    ActionLike: TypeAlias = object
else:
    ActionLike = Action | Callable[..., Any]


class GraphBuilder:
    """Builds a graph that several applications can share. Each method changes the builder."""

    def __init__(self) -> None:
        self.plans: list[Plan] = []
        self._edges: list[tuple[tuple[str, ...], str, Condition]] = []

    @property
    def actions(self) -> list[Action]:
        """Those that have been added so far."""
        return [plan.action for plan in self.plans]

    @property
    def transitions(self) -> list[tuple[str, str, Condition]]:
        """Those that have been added so far, as ``(source, target, condition)``."""
        return [(a, target, test) for sources, target, test in self._edges for a in sources]

    def with_actions(self, /, *action_list: ActionLike, **action_dict: ActionLike) -> Self:
        """Add actions: under their own names, or under those of the keywords."""
        plans = [Plan(named_action(each, None)) for each in action_list]
        plans += [Plan(named_action(each, name)) for name, each in action_dict.items()]
        self.plans += plans
        return self

    def with_transitions(self, *transitions: TransitionSpec) -> Self:
        """Add ``(source or sources, target[, condition])``. The first true one is taken."""
        self._edges += list(map(_edge, transitions))
        return self

    def with_graph(self, graph: Graph) -> Self:
        """Add the actions and transitions of ``graph``."""
        if not isinstance(graph, Graph):
            problem = f"with_graph() takes a Graph, not {kind_in_words(graph)}"
            raise GraphError(problem, remedy="call .build() on a GraphBuilder first")
        self.plans += graph.plans.values()
        self._edges += [((source,), target, test) for source, target, test in graph.edges]
        return self

    def with_graphs(self, *graphs: Graph) -> Self:
        for graph in graphs:
            self.with_graph(graph)
        return self

    def build(self) -> Graph:
        """The graph, or a ``GraphError`` that lists all that is wrong with it."""
        return Graph(self.plans, self.checked_edges())

    def checked_edges(
        self,
        entrypoint: str | None = None,
        model: tuple[str, Texts] | None = None,
        initial_keys: Texts = (),
        problems: Sequence[GraphError] = (),
    ) -> list[tuple[str, str, Condition]]:
        """An edge for each action of each source, if neither caller nor rule has a problem."""
        nodes = [(p.name, p.tags, p.contract.reads, p.contract.writes) for p in self.plans]
        edges = [
            (a, b, None if test is default else test.keys, type(test) is ErrorCondition)
            for a, b, test in self._edges
        ]
        verdict = verdict_on(Outline(tuple(nodes), tuple(edges), entrypoint, model, initial_keys))
        problems = [*problems, *map(graph_error, verdict.findings)]
        if not self.plans:
            problems.insert(0, GraphError("The graph has no actions", remedy="call with_actions()"))
        if problems:
            raise GraphError.of(problems)
        return [
            (source, target, condition)
            for sources, (_, target, condition) in zip(verdict.sources, self._edges, strict=True)
            for source in sources
        ]


def _edge(transition: object) -> tuple[Texts, str, Condition]:
    parts = transition if isinstance(transition, (tuple, list)) else [transition]
    if len(parts) in (2, 3):
        sources, target, condition = parts if len(parts) == 3 else (*parts, default)
        if isinstance(target, str) and isinstance(condition, Condition):
            if type(sources) is str and type(target) is str:
                return (sources,), target, condition
            if isinstance(sources, str) or not isinstance(sources, Collection):
                sources = [sources]
            if all(isinstance(source, str) for source in sources):
                return tuple(map(str.__str__, sources)), str.__str__(target), condition
    shown = ", ".join(repr(p) if isinstance(p, str) else type(p).__name__ for p in parts)
    raise GraphError(
        f"({shown}) is not a transition",
        remedy='write ("source", "target") or ("source", "target", when(...)), naming by strings',
    )
