"""The rules, one to a file. Each is a function of facts, and knows nothing of its host."""

from collections.abc import Callable, Collection, Iterable, Iterator

from typedburr.analysis.facts import CallFacts, Finding, Survey
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules import (
    condition_operator,
    discarded_update,
    duplicate_action,
    input_type,
    missing_input,
    missing_write,
    non_exhaustive_transitions,
    read_before_write,
    shadowed_transition,
    state_mutation,
    state_type,
    sync_call,
    undeclared_read,
    undeclared_write,
    unknown_action,
    unknown_input,
    unknown_key,
    unmet_requirement,
    unreachable_action,
    unresolved,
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
        unmet_requirement,
        state_type,
        unknown_input,
        missing_input,
        input_type,
        sync_call,
        condition_operator,
        unused_read,
        unresolved,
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
                    yield _advised(finding, found)._replace(about=action).brought_to(action.site)
        if rule.on_graph is not None:
            for layout in layouts:
                yield from (each.brought_to(layout.graph.site) for each in rule.on_graph(layout))
        if rule.on_graphs is not None:
            yield from rule.on_graphs(layouts)
        if rule.on_call is not None:
            for call in found.calls:
                yield from (each.brought_to(call.site) for each in _of_call(rule.on_call, call))
        if rule.on_module is not None:
            yield from rule.on_module(found)


def _advised(finding: Finding, found: Survey) -> Finding:
    """A key that another action declares is no typo, however like a declared one it looks."""
    is_breach = finding.rule in (undeclared_read.NAME, undeclared_write.NAME)
    if is_breach and finding.suggestion and finding.key in found.declared_keys:
        return finding._replace(suggestion=None)
    return finding


def _of_call(check: Callable[[CallFacts], Iterable[Finding]], call: CallFacts) -> list[Finding]:
    """A call that may be of several applications has to be wrong for each."""
    findings = list(check(call))
    for graph in call.alternatives if findings else ():
        sites = {each.site for each in check(call._replace(graph=graph))}
        findings = [each for each in findings if each.site in sites]
    return findings
