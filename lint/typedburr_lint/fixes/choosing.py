"""Gives each diagnostic its fix, from the plans in the reports.

The fix for an action depends on the graphs that it is in, and on the classes that inherit from it.
Each module with such a graph has a plan of its own for it. Only where they differ are the modules
analysed again, together.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from typedburr.analysis.reports.data import Definition, Json, PlacedFinding, Report
from typedburr_lint import additions
from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.fixes.edits import Fix, finding_key, fix_from
from typedburr_lint.linter import Checked, Job, Linter

_BASES = re.compile(r"class\s+\w+[^:(\n]*+\(([^:]*)")


def with_fixes(linter: Linter, files: Sequence[Checked]) -> Iterator[Diagnostic]:
    if not any(file.diagnostics for file in files):
        return
    plans = _Plans(linter, {file.job: file.report for file in files if file.report})
    for job, diagnostics, report in files:
        of_rules = set(report.findings if report and diagnostics else ())
        findings = [each.finding for each in diagnostics if each.finding in of_rules]
        fixes = plans.fixes(job, filter(None, findings))
        for each in diagnostics:
            yield each._replace(fix=fixes[each.finding]) if each.finding in fixes else each


class _Plans:
    def __init__(self, linter: Linter, reports: Mapping[Job, Report]) -> None:
        self._linter, self._reports = linter, reports
        self._plans: dict[Job, Json] = {}
        self._with_graph: dict[Definition, list[Job]] = defaultdict(list)
        self._inheriting: dict[str, list[Job]] = defaultdict(list)
        for job, report in reports.items():
            for action in report.in_graphs:
                self._with_graph[action].append(job)
            for name in _possible_bases(linter.open(job).file.text) if report.analysed else ():
                self._inheriting[name].append(job)

    def fixes(self, job: Job, findings: Iterable[PlacedFinding]) -> dict[PlacedFinding, Fix | None]:
        keys = {each: finding_key(self._reports[job].path, each) for each in findings}
        concerned = {each: self._concerned(job, each.about) for each in keys}
        choices = {each: self._choices(key, concerned[each]) for each, key in keys.items()}
        if all(len(each) == 1 for each in choices.values()):
            return {finding: each.pop() for finding, each in choices.items()}
        from typedburr_lint.fixes.planning import plans_together

        others = dict.fromkeys(other for each in concerned.values() for other in each)
        module = self._linter.module
        planned = plans_together(module(job), job.rules, map(module, others))
        return {finding: planned[key] for finding, key in keys.items()}

    def _concerned(self, job: Job, action: Definition | None) -> list[Job]:
        """The files that have a say in the fix of a finding of ``job``'s."""
        if action is None:
            return [job]
        heirs = [each for each in self._inheriting.get(action.name, ()) if each != job]
        return [*self._with_graph.get(action, [job]), *heirs]

    def _choices(self, key: str, jobs: Iterable[Job]) -> set[Fix | None]:
        """What each of them would do; nothing if one has not said."""
        choices = set()
        for job in jobs:
            if job not in self._plans:
                addition = additions.fix_plans(job.rules)
                self._plans[job] = self._linter.report(job, addition).additions[addition.name]
            if key not in self._plans[job]:
                return set()
            choices.add(fix_from(self._plans[job][key]))
        return choices


def _possible_bases(text: str) -> set[str]:
    """The names in the brackets of class statements, and those that these may be aliases of."""
    names = {name for bases in _BASES.findall(text) for name in re.findall(r"\w+", bases)}
    renamed = (name for name in names if f" as {name}" in text)
    return names.union(*(re.findall(rf"\b(\w++) +as {name}\b", text) for name in renamed))
