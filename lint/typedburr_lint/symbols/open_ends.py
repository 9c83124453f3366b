"""The gaps in a module's graphs and running calls, where a name may be hiding."""

from collections import defaultdict
from collections.abc import Iterator

from typedburr.analysis.api import RUNNING_METHODS
from typedburr.analysis.facts import Survey
from typedburr_lint.symbols import spelling
from typedburr_lint.symbols.mentions import Counts, Obstacle, Owner, owner_at


def open_ends(survey: Survey) -> Iterator[Obstacle]:
    """Of all that the analysis leaves unresolved, what may hide a name.

    A factory is followed by itself, and again with its arguments. One of those will do.
    """
    graphs, calls = defaultdict(list), defaultdict(list)
    for graph, site in survey.graphs:
        graphs[site].append(graph)
    for call in survey.calls:
        if call.site and call.graph.site and call.method in RUNNING_METHODS:
            calls[call.site].append(call)
    for site, versions in graphs.items():
        if ("graph", site) not in survey.subjects:
            continue
        owners: tuple[Owner, ...] = (owner_at("graph", site),)
        gaps = versions[0].gaps
        place = spelling.place_of(gaps[0].site if gaps else site)
        if not any(each.all_edges and each.all_entrypoints for each in versions):
            yield Obstacle("action", place, owners, "a transition or the entrypoint is computed")
        if not any(each.all_nodes for each in versions):
            yield Obstacle(
                "key", place, owners, "its actions are not all known", Counts.WITH_A_TWIN
            )
    for site, runs in calls.items():
        if not any(each.all_actions for each in runs):
            owners = tuple(owner_at("graph", each.graph.site) for each in runs if each.graph.site)
            yield Obstacle("action", spelling.place_of(site), owners, "where it halts is computed")
