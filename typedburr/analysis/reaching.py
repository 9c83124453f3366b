"""Which actions a call of an application is sure to run, and which it may end with."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from typedburr.analysis.clauses import ALWAYS, negation
from typedburr.analysis.facts import CallFacts, Edge, GraphFacts, Node
from typedburr.analysis.layout import Layout

_STOP = "<stop>"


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
    takers = {
        each.name.text: _takers(graph, each.name.text) for each in call.inputs if each.certain
    }
    only = {key: nodes[0] for key, nodes in takers.items() if len(nodes) == 1}
    names = list(dict.fromkeys(node.name.text for node in only.values()))
    if len(names) > 1:  # it starts at one of them, and may be meant to stop short of another
        before, after = (layout.members(call.halts(role)) for role in ("halt_before", "halt_after"))
        starts = [node.name.text for key, node in only.items() if _needs(node, key)] or names
        reached = _ways(starts, partial(_successors, layout, before, after))
        names = [name for name in names if name in reached and name not in before]
    return names if graph.all_nodes else []


def _needs(node: Node, name: str) -> bool:
    """An optional input is often passed to every call, and so says less of where one starts."""
    return any(each.required and each.name == name for each in node.parameters)


def _takers(graph: GraphFacts, name: str) -> list[Node]:
    def takes(node: Node) -> bool:
        nodes = GraphFacts((node,)).every_node
        return nodes is None or any(
            not each.waits and (each.inputs is None or name in each.inputs) for each in nodes
        )

    return [node for node in graph.nodes if takes(node)]


def sure_to_run(
    layout: Layout, first: str, before: Collection[str], after: Collection[str]
) -> list[Node]:
    """The actions that lie on every way from ``first`` to where the call stops."""
    successors = partial(_successors, layout, before, after)
    names = _on_every_way(first, successors) if _runs(layout, first) else []
    return [layout.nodes[name] for name in names if layout.nodes[name].certain]


def _runs(layout: Layout, name: str) -> bool:
    return name in layout.nodes and layout.nodes[name].waits is False


def _successors(
    layout: Layout, before: Collection[str], after: Collection[str], name: str
) -> list[str]:
    """With ``_STOP`` among them, if the call may stop after this action."""
    edges = layout.exits.get(name, []) if layout.all_exits and name not in after else []
    targets = [edge.target.text for edge in edges]
    going_on = [each for each in targets if _runs(layout, each) and each not in before]
    stops = len(going_on) < len(targets) or not always_leaves(edges)
    return [*going_on, _STOP] if stops else going_on


def _ways(starts: list[str], successors: Callable[[str], list[str]]) -> dict[str, str]:
    """For all that can be reached, nearest first, what comes just before it."""
    came_from, names = {name: name for name in starts}, list(starts)
    for name in names:  # it grows on the way
        new = [each for each in dict.fromkeys(successors(name)) if each not in came_from]
        came_from.update(dict.fromkeys(new, name))
        names += new
    return came_from


def _on_every_way(first: str, successors: Callable[[str], list[str]]) -> list[str]:
    """Those on one way to ``_STOP`` that no detour from an earlier one gets past."""
    came_from = _ways([first], successors)
    if _STOP not in came_from:  # it goes round for ever, and is sure only up to the first choice
        names = list(came_from)
        choices = (at for at, name in enumerate(names) if len(set(successors(name))) > 1)
        return names[: next(choices, len(names)) + 1]
    way = [_STOP]
    while way[-1] != first:
        way.append(came_from[way[-1]])
    positions = {name: position for position, name in enumerate(reversed(way))}
    found, farthest, seen = [], 0, set(way)
    for name in reversed(way[1:]):
        found += [name] if farthest <= positions[name] else []
        detour = [name]
        for each in (each for step in detour for each in successors(step)):  # it grows on the way
            farthest = max(farthest, positions.get(each, 0))
            detour += [] if each in seen else [each]
            seen.add(each)
    return found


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
