"""``GraphBuilder``: collects actions and transitions, and has the graph rules check them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeVar

from typedburr.actions import Action
from typedburr.actions.decorator import named_action
from typedburr.actions.plan import Plan
from typedburr.analysis import facts
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules import AT_BUILD
from typedburr.errors import GraphError
from typedburr.graph.conditions import Condition, default
from typedburr.graph.core import Graph

Sources = str | Sequence[str]
TransitionSpec = tuple[Sources, str] | tuple[Sources, str, Condition]
ActionLike = Action | Callable[..., Any]
GraphT = TypeVar("GraphT", bound=Graph)


class GraphBuilder:
    """Builds a graph that several applications can share. Each method changes the builder."""

    def __init__(self) -> None:
        self._plans: list[Plan] = []
        self._edges: list[tuple[tuple[str, ...], str, Condition]] = []

    def with_actions(self, /, *action_list: ActionLike, **action_dict: ActionLike) -> Self:
        """Add actions: under their own names, or under those of the keywords."""
        given = [*((None, each) for each in action_list), *action_dict.items()]
        self._plans += [Plan(named_action(each, name)) for name, each in given]
        return self

    def with_transitions(self, *transitions: TransitionSpec) -> Self:
        """Add ``(source or sources, target[, condition])``. The first true one is taken."""
        self._edges += [_edge(transition) for transition in transitions]
        return self

    def with_graph(self, graph: Graph) -> Self:
        """Add the actions and transitions of ``graph``."""
        if not isinstance(graph, Graph):
            problem = f"with_graph() takes a Graph, not a {type(graph).__name__}"
            raise GraphError(problem, remedy="call .build() on a GraphBuilder first")
        self._plans += graph._plans.values()
        self._edges += [((source,), target, test) for source, target, test in graph._edges]
        return self

    def with_graphs(self, *graphs: Graph) -> Self:
        for graph in graphs:
            self.with_graph(graph)
        return self

    def build(self) -> Graph:
        """The graph, or a ``GraphError`` that lists all that is wrong with it."""
        return self._build(Graph)

    def _build(
        self,
        kind: type[GraphT],
        entrypoint: str | None = None,
        model: facts.Model | None = None,
        initial_keys: Iterable[str] = (),
        problems: Sequence[GraphError] = (),
    ) -> GraphT:
        layout = Layout(
            facts.GraphFacts(
                nodes=tuple(map(_node_facts, self._plans)),
                edges=tuple(_edge_facts(*edge) for edge in self._edges),
                entrypoints=() if entrypoint is None else (facts.Name(entrypoint),),
                model=model,
                initial_keys=facts.names(initial_keys),
            )
        )
        findings = [finding for rule in AT_BUILD for finding in rule.on_graph(layout)]
        problems = [*problems, *map(graph_error, findings)]
        if not self._plans:
            problems.insert(0, GraphError("The graph has no actions", remedy="call with_actions()"))
        if problems:
            raise GraphError.of(problems)
        edges = [
            (name, target, condition)
            for sources, target, condition in self._edges
            for name in layout.members(sources)
        ]
        return kind(self._plans, edges)


def graph_error(finding: facts.Finding) -> GraphError:
    return GraphError(
        finding.problem,
        action=finding.action,
        key=finding.key,
        edge=finding.edge,
        suggestion=finding.suggestion,
        remedy=finding.remedy,
    )


def _edge(transition: object) -> tuple[tuple[str, ...], str, Condition]:
    if isinstance(transition, (tuple, list)) and len(transition) in (2, 3):
        sources, target, condition = (*transition, default)[:3]
        sources = sources if isinstance(sources, (list, tuple, set, frozenset)) else [sources]
        names = [str.__str__(name) for name in (*sources, target) if isinstance(name, str)]
        if len(names) > len(sources) and isinstance(condition, Condition):
            return tuple(names[:-1]), names[-1], condition
    parts = transition if isinstance(transition, (tuple, list)) else [transition]
    shown = ", ".join(
        repr(part) if isinstance(part, str) else type(part).__name__ for part in parts
    )
    raise GraphError(
        f"({shown}) is not a transition",
        remedy='write ("source", "target") or ("source", "target", when(...)), with names as strings',
    )


def _node_facts(plan: Plan) -> facts.Node:
    contract = plan.contract
    declared = facts.Declaration(facts.names(contract.reads), facts.names(contract.writes))
    return facts.Node(facts.Name(plan.name), frozenset(plan.tags), declared)


def _edge_facts(sources: Sequence[str], target: str, condition: Condition) -> facts.Edge:
    test = facts.DEFAULT if condition is default else facts.Test(facts.names(condition._keys))
    return facts.Edge(facts.names(sources), facts.Name(target), test)
