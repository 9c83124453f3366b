"""A graph's facts, indexed for the rules."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from typedburr.analysis.facts import Edge, GraphFacts, Node

TAG = "@tag:"


class Layout:
    def __init__(self, graph: GraphFacts) -> None:
        self.graph = graph
        self.nodes: dict[str, Node] = {node.name.text: node for node in graph.nodes}

    @cached_property
    def groups(self) -> Mapping[str, list[str]]:
        """The actions that each ``@tag:name`` stands for."""
        groups: dict[str, dict[str, None]] = defaultdict(dict)
        for node in self.graph.nodes:
            for tag in node.tags or ():
                groups[TAG + tag][node.name.text] = None
        return {tag: list(members) for tag, members in groups.items()}

    @cached_property
    def all_tags(self) -> bool:
        return self.graph.all_nodes and all(node.tags is not None for node in self.graph.nodes)

    def members(self, names: Iterable[str]) -> list[str]:
        """The actions that ``names`` stand for, each once."""
        found: dict[str, None] = {}
        for name in names:
            if name.startswith(TAG):
                found.update(dict.fromkeys(self.groups.get(name, ())))
            else:
                found[name] = None
        return list(found)

    def lacks(self, name: str, *, may_be_tag: bool) -> bool:
        """Whether it is certain that ``name`` stands for no action."""
        if name in self.nodes:
            return False
        if name.startswith(TAG) and may_be_tag:
            return self.all_tags and name not in self.groups
        return self.graph.all_nodes

    @cached_property
    def exits(self) -> Mapping[str, list[Edge]]:
        """Each action's edges, in the order that they are tried."""
        exits = defaultdict(list)
        for edge in self.graph.edges:
            for source in self.members([name.text for name in edge.sources]):
                exits[source].append(edge)
        return dict(exits)

    @cached_property
    def all_exits(self) -> bool:
        """Whether ``exits`` has every edge: none is unknown, or starts at a wrong name."""
        return self.graph.all_edges and all(
            source.text in self.nodes or (self.all_tags and source.text in self.groups)
            for edge in self.graph.edges
            for source in edge.sources
        )

    @cached_property
    def is_whole(self) -> bool:
        """Whether every action and every way between them is known, and every name is right."""
        graph = self.graph
        if not (graph.all_nodes and graph.all_entrypoints and graph.entrypoints):
            return False
        ends = [*graph.entrypoints, *(edge.target for edge in graph.edges)]
        return self.all_exits and all(name.text in self.nodes for name in ends)
