"""Works out the fix that each finding's rule has for it."""

from collections.abc import Callable, Collection, Iterable

from typedburr.analysis.check import check_module
from typedburr.analysis.extraction import facts_of
from typedburr.analysis.facts import Finding, Survey
from typedburr.analysis.project import Module
from typedburr.analysis.reports.making import definition_of, placed
from typedburr.analysis.rules import findings_in
from typedburr_lint.fixes import conditions, keys, names, rebinding
from typedburr_lint.fixes.context import Context
from typedburr_lint.fixes.edits import Fix, finding_key
from typedburr_lint.fixes.syntax import Syntax

Plans = dict[str, Fix | None]
"""By ``finding_key``."""

_FIXERS: dict[str, Callable[[Finding, Syntax, Context], Fix | None]] = {
    "undeclared-read": keys.undeclared,
    "undeclared-write": keys.undeclared,
    "missing-write": keys.unused,
    "unused-read": keys.unused,
    "unknown-key": keys.unknown,
    "unknown-action": names.near_miss,
    "unknown-input": names.near_miss,
    "discarded-update": rebinding.discarded,
    "condition-operator": conditions.misused,
}


def plans_from(module: Module, rules: Collection[str]) -> Plans:
    """For the module's own findings, and those in the actions that its graphs take from others."""
    plans = plans_together(module, rules, ())
    actions = (node.action for graph, _ in facts_of(module).graphs for node in graph.nodes)
    taken = [each for each in actions if each and each.site and each.site.source != module.source]
    faulty = [each.about for each in findings_in(Survey(actions=taken), rules) if each.about]
    wanted = set(map(definition_of, faulty))
    for name in dict.fromkeys(action.site.source.module for action in faulty if action.site):
        if (home := module.project.module(name, module)) is not None:
            findings = (f for f in check_module(home, rules) if definition_of(f.about) in wanted)
            plans |= _plans(home, findings, Context([home, module]))
    return plans


def plans_together(module: Module, rules: Collection[str], others: Iterable[Module]) -> Plans:
    """For the module's own findings, in view of the graphs and classes in ``others``."""
    return _plans(module, check_module(module, rules), Context(dict.fromkeys([module, *others])))


def _plans(module: Module, findings: Iterable[Finding], context: Context) -> Plans:
    syntax, plans = context.syntax(module.source, module), {}
    for finding in findings:
        fixer = _FIXERS.get(finding.rule)
        key = finding_key(module.source.path, placed(module, finding))
        plans[key] = fixer(finding, syntax, context) if fixer and syntax else None
    return plans
