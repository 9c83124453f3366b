"""``unused-ignore``: suppression comments that no host has a use for."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from typedburr.analysis.check import all_findings
from typedburr.analysis.extraction import facts_of
from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import PlacedFinding, Position, Span
from typedburr.analysis.rules import RULES, state_type
from typedburr.analysis.suppression import UNUSED_IGNORE, Comment, Suppressions
from typedburr.analysis.walking import first_line
from typedburr.wording import advice, listed, near_match, quoted
from typedburr_lint.fixes.edits import Fix, Unsuppress
from typedburr_lint.fixes.syntax import Function

_OF_ACTIONS = {name for name, rule in RULES.items() if rule.on_action}
_OF_GRAPHS = {
    name for name, rule in RULES.items() if rule.on_graph or rule.on_graphs or rule.on_call
}


def unused_comments(module: Module) -> Iterator[tuple[PlacedFinding, Fix | None]]:
    """Every rule counts here, as one that is off in this run may be on in another."""
    suppressions = Suppressions(module.source)
    if not suppressions.comments:
        return
    used: dict[Comment, set[str]] = defaultdict(set)
    for finding in (*all_findings(module), *_of_other_hosts(module)):
        if finding.site is not None and finding.site.source is module.source:
            for comment in suppressions.covering(finding):
                used[comment].add(finding.rule)
    for lines, rules in _out_of_sight(module):
        for line in filter(suppressions.comments.__contains__, lines):
            used[suppressions.comments[line]] |= rules
    for comment in suppressions.comments.values():
        named = comment.rules or ()
        idle = [rule for rule in named if rule not in used[comment]]
        if UNUSED_IGNORE not in named and (idle or not used[comment]):
            yield _finding(module, comment, idle)


def _of_other_hosts(module: Module) -> Iterator[Finding]:
    """What mypy may find, as it can compare the types of two models."""
    survey = facts_of(module)
    for graph, _ in survey.graphs:
        for node in graph.nodes:
            if graph.model and node.action and node.action.model not in (None, graph.model):
                yield Finding(state_type.NAME, "", node.name.site)


def _out_of_sight(module: Module) -> Iterator[tuple[range, set[str]]]:
    """Where rules may fire in a host that finds more modules, or makes a function an action."""
    survey = facts_of(module)
    followed = {each.site.node for each in survey.actions if each.site and _is_followed(each)}
    pending: list[ast.AST] = [module.tree]
    while pending:
        node = pending.pop()
        if isinstance(node, Function | ast.Lambda) and node not in followed and node.args.args:
            yield range(node.lineno, (node.end_lineno or 0) + 1), _OF_ACTIONS
        elif node not in followed:
            pending += ast.iter_child_nodes(node)
    for action in survey.actions:
        if action.site and not _is_followed(action):
            node = action.site.node
            yield range(first_line(node), node.end_lineno + 1), _OF_ACTIONS
    graphs = [graph for graph, _ in survey.graphs] + [call.graph for call in survey.calls]
    if not all(g.all_nodes and g.all_edges and all(n.action for n in g.nodes) for g in graphs):
        yield range(1, len(module.lines) + 1), _OF_GRAPHS


def _is_followed(action: ActionFacts) -> bool:
    return None not in (action.effects.may_read, action.effects.may_write, *action.declaration)


def _finding(module: Module, comment: Comment, idle: list[str]) -> tuple[PlacedFinding, Fix | None]:
    left = tuple(rule for rule in comment.rules or () if rule not in idle)
    problem, near = "This comment suppresses nothing", None
    if unknown := [rule for rule in idle if rule not in RULES]:
        problem, near = f"There is no rule {quoted(unknown[0])}", near_match(unknown[0], RULES)
    elif idle:
        problem += f" for {listed(idle)}"
    remedy = "take that out" if left else "remove the comment"
    start, end = Position(comment.line, comment.start + 1), Position(comment.line, comment.end + 1)
    fix = None if near else Fix(remedy, module.source.path, (Unsuppress(start, left),), safe=False)
    return PlacedFinding(Span(start, end), UNUSED_IGNORE, problem, advice(near, remedy)), fix
