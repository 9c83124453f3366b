"""A module's findings, with their places in its syntax tree."""

from collections.abc import Collection

from typedburr.analysis.extraction import facts_of
from typedburr.analysis.facts import Finding
from typedburr.analysis.project import Module
from typedburr.analysis.rules import RULES, findings_in
from typedburr.analysis.suppression import Suppressions
from typedburr.analysis.updates import ANY_KEY


def check_module(module: Module, rules: Collection[str]) -> list[Finding]:
    """The findings of ``rules`` in ``module``, in the order of its text. Each has a site there."""
    findings = [finding for finding in all_findings(module) if finding.rule in rules]
    if not findings:
        return []
    suppressions = Suppressions(module.source)
    return [finding for finding in findings if not suppressions.cover(finding)]


def all_findings(module: Module) -> list[Finding]:
    """Those of every rule, whatever the module's comments say."""
    return [each for each in _findings(module) if not _is_reported_at_its_action(each, module)]


def _is_reported_at_its_action(finding: Finding, module: Module) -> bool:
    """Each application that has an action sees its ``wipe``. The action's module comes first."""
    site = finding.about.site if finding.about and finding.inferred else None
    if site is None or site.source is module.source:
        return False
    home = module.project.module(site.source.module, module)
    return home is not None and any(
        (each.rule, each.key, each.about) == (finding.rule, finding.key, finding.about)
        for each in _findings(home)
    )


def _findings(module: Module) -> list[Finding]:
    found: list[Finding] = module.project.once((module, "findings"), lambda: _sorted(module))
    return found


def _sorted(module: Module) -> list[Finding]:
    unique: dict[tuple[int, int, str, str], Finding] = {}
    for finding in findings_in(facts_of(module), RULES):
        updated = module.project.updated_keys(module) if finding.unless_updated else ()
        if finding.key in updated or ANY_KEY in updated:
            continue
        if finding.site and finding.site.source is not module.source:
            finding = finding._replace(site=finding.site.origin)  # a factory's argument, perhaps
        if finding.site is not None and finding.site.source is module.source:
            node = finding.site.node
            place = node.lineno, node.col_offset, finding.rule, finding.key or finding.problem
            unique.setdefault(place, finding)
    return [unique[place] for place in sorted(unique)]
