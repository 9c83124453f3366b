"""Which actions a call of an application is sure to run, and which it may end with."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from typedburr.analysis.clauses import ALWAYS, negation
from typedburr.analysis.facts import CallFacts, Edge, GraphFacts, Node
from typedburr.analysis.layout import Layout

_MOST_WANTED = 20
"""Each takes a pass over the graph, so only the nearest ones are looked at."""


def always_leaves(edges: Sequence[Edge]) -> bool:
    """Whether one of an action's edges is taken whenever it succeeds."""
    asked = {edge.test.clause for edge in edges if edge.certain and not edge.test.on_error}
    return ALWAYS in asked or any(each and negation(each) in asked for each in asked)


def first_actions(call: CallFacts, layout: Layout) -> list[str]:
    """The entrypoint of a fresh application, or else the only action to take one of the inputs."""
    graph = call.graph
    if call.is_first and not graph.start.resumes:
        is_known = graph.all_entrypoints and len(graph.entrypoints) == 1
        return [graph.entrypoints[0].text] if is_known else []
    takers = (_takers(graph, each.name.text) for each in call.inputs if each.certain)
    names = list(dict.fromkeys(each[0] for each in takers if len(each) == 1))
    if len(names) > 1:  # it starts at one of them, and may be meant to stop short of another
        names = [name for name in names if name not in layout.members(call.halts("halt_before"))]
    return names if graph.all_nodes else []


def _takers(graph: GraphFacts, name: str) -> list[str]:
    def takes(node: Node) -> bool:
        nodes = GraphFacts((node,)).every_node
        return nodes is None or any(
            not each.waits and (each.inputs is None or name in each.inputs) for each in nodes
        )

    return [node.name.text for node in graph.nodes if takes(node)]


def sure_to_run(
    layout: Layout,
    first: str,
    wanted: Callable[[Node], object],
    before: Collection[str],
    after: Collection[str],
) -> Iterator[Node]:
    """The ``wanted`` actions that lie on every way from ``first`` to where the call stops."""

    def reached(avoiding: str) -> tuple[list[str], bool]:
        """The actions that can run, and whether the call can stop, without running that one."""
        names, seen, stops = [first], {first, avoiding}, False
        for name in names:  # it grows on the way
            edges = layout.exits.get(name, [])
            stops = stops or name in after or not always_leaves(edges)
            for target in (e.target.text for e in edges if name not in after):
                if (
                    target in before
                    or target not in layout.nodes
                    or layout.nodes[target].waits is not False
                ):
                    stops = True
                elif target not in seen:
                    seen.add(target)
                    names.append(target)
        return names, stops

    if first not in layout.nodes or layout.nodes[first].waits is not False:
        return
    nodes = (layout.nodes[name] for name in (reached("")[0] if layout.all_exits else [first]))
    for node in islice(filter(wanted, nodes), _MOST_WANTED):
        if node.certain and (node.name.text == first or not reached(node.name.text)[1]):
            yield node


def last_actions(call: CallFacts, layout: Layout) -> list[Node]:
    """The actions whose results the call may return."""
    if call.method.endswith("events"):
        return call.graph.every_node or []
    is_run = call.method.endswith(("run", "stream_result"))
    if not (is_run and call.all_actions and layout.all_exits and layout.all_tags):
        return list(layout.graph.nodes)
    halts = layout.members(call.halts("halt_after"))
    return [
        node
        for node in layout.graph.nodes
        if node.name.text in halts or not always_leaves(layout.exits.get(node.name.text, ()))
    ]
