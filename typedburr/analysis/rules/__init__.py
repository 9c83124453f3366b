"""The rules, one to a file. Each is a function of facts, and knows nothing of its host."""

from collections.abc import Collection, Iterator

from typedburr.analysis.facts import Finding, Survey
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules import (
    discarded_update,
    duplicate_action,
    missing_write,
    non_exhaustive_transitions,
    read_before_write,
    shadowed_transition,
    state_mutation,
    state_type,
    undeclared_read,
    undeclared_write,
    unknown_action,
    unknown_input,
    unknown_key,
    unreachable_action,
    unused_read,
)
from typedburr.analysis.rules.base import Rule

RULES: dict[str, Rule] = {
    module.RULE.name: module.RULE
    for module in (
        undeclared_read,
        undeclared_write,
        missing_write,
        discarded_update,
        state_mutation,
        unknown_key,
        unknown_action,
        duplicate_action,
        unreachable_action,
        shadowed_transition,
        non_exhaustive_transitions,
        read_before_write,
        state_type,
        unknown_input,
        unused_read,
    )
}

AT_BUILD = (duplicate_action, unknown_action, shadowed_transition, unknown_key)
"""The graph rules whose findings make ``build()`` fail."""


def findings_in(found: Survey, names: Collection[str]) -> Iterator[Finding]:
    """One whose own site is in another module is reported at what it is about in this one."""
    layouts = [Layout(graph) for graph, _ in found.graphs]
    for rule in (rule for name, rule in RULES.items() if name in names):
        if rule.on_action is not None:
            for action in found.actions:
                for finding in rule.on_action(action):
                    yield finding._replace(about=action).brought_to(action.site)
        if rule.on_graph is not None:
            for layout in layouts:
                yield from (each.brought_to(layout.graph.site) for each in rule.on_graph(layout))
        if rule.on_graphs is not None:
            yield from rule.on_graphs(layouts)
        if rule.on_call is not None:
            for call in found.calls:
                yield from (each.brought_to(call.site) for each in rule.on_call(call))
