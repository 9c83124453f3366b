"""``unused-ignore``: suppression comments that no host has a use for."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from typedburr.analysis.check import facts_of, with_suppressed
from typedburr.analysis.facts import Declaration, Finding
from typedburr.analysis.project import Module
from typedburr.analysis.rules import RULES, state_type, undeclared_read, undeclared_write
from typedburr.analysis.suppression import UNUSED_IGNORE, Comment, Suppressions
from typedburr.analysis.wording import advice, listed, near_match, quoted
from typedburr_lint.diagnostics import Diagnostic, Position
from typedburr_lint.fixes.edits import Fix, Unsuppress


def unused_comments(path: Path, module: Module) -> Iterator[Diagnostic]:
    """Every rule counts here, as one that is off in this run may be on in another."""
    suppressions = Suppressions(module.source)
    if not suppressions.comments:
        return
    used: dict[Comment, set[str]] = defaultdict(set)
    for finding in (*with_suppressed(module, RULES), *_of_other_hosts(module)):
        if finding.site is not None and finding.site.source is module.source:
            for comment in suppressions.covering(finding):
                used[comment].add(finding.rule)
    for comment in suppressions.comments.values():
        named = comment.rules or ()
        idle = [rule for rule in named if rule not in used[comment]]
        if UNUSED_IGNORE not in named and (idle or not used[comment]):
            yield _diagnostic(path, module, comment, idle)


def _of_other_hosts(module: Module) -> Iterator[Finding]:
    """What may be found with more knowledge: ``build()`` has live keys, and mypy has types."""
    survey = facts_of(module)
    for action in survey.actions:
        if action.name:
            empty = Declaration(*(keys or () for keys in action.declaration))
            for rule in (undeclared_read, undeclared_write):
                yield from rule.on_action(replace(action, declaration=empty))
    for graph, _ in survey.graphs:
        for node in graph.nodes:
            if graph.model and node.action and node.action.model not in (None, graph.model):
                yield Finding(state_type.NAME, "", node.name.site)


def _diagnostic(path: Path, module: Module, comment: Comment, idle: list[str]) -> Diagnostic:
    left = tuple(rule for rule in comment.rules or () if rule not in idle)
    problem, near = "This comment suppresses nothing", None
    if unknown := [rule for rule in idle if rule not in RULES]:
        problem, near = f"There is no rule {quoted(unknown[0])}", near_match(unknown[0], RULES)
    elif idle:
        problem += f" for {listed(idle)}"
    remedy = "take that out" if left else "remove the comment"
    fix = None if near else Fix(remedy, module, (Unsuppress(comment.line, left),), safe=False)
    start, end = Position(comment.line, comment.start + 1), Position(comment.line, comment.end + 1)
    text = module.lines[comment.line - 1]
    return Diagnostic(path, start, end, UNUSED_IGNORE, problem, advice(near, remedy), text, fix=fix)
