"""The analysis as its hosts call it: a module in, findings out."""

from collections.abc import Collection

from typedburr.analysis.extraction import class_facts as class_facts
from typedburr.analysis.extraction import constant_text as constant_text
from typedburr.analysis.extraction import facts_of as facts_of
from typedburr.analysis.extraction import function_facts as function_facts
from typedburr.analysis.facts import Finding
from typedburr.analysis.project import Module
from typedburr.analysis.rules import findings_in
from typedburr.analysis.suppression import Suppressions


def check_module(module: Module, rules: Collection[str]) -> list[Finding]:
    """The findings of ``rules`` in ``module``, in the order of its text. Each has a site there."""
    findings = with_suppressed(module, rules)
    if not findings:
        return []
    suppressions = Suppressions(module.source)
    return [finding for finding in findings if not suppressions.cover(finding)]


def with_suppressed(module: Module, rules: Collection[str]) -> list[Finding]:
    """The same, whatever the module's comments say."""
    unique: dict[tuple[int, int, str, str], Finding] = {}
    for finding in findings_in(facts_of(module), rules):
        if finding.site is not None and finding.site.source is module.source:
            node = finding.site.node
            place = node.lineno, node.col_offset, finding.rule, finding.key or finding.problem
            unique.setdefault(place, finding)
    return [unique[place] for place in sorted(unique)]
