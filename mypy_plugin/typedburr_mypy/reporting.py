"""Shows each module's report through mypy, and has mypy's cache follow the report."""

import json
from typing import Any

from mypy.errorcodes import ErrorCode
from mypy.errors import CompileError, Errors
from mypy.nodes import MypyFile
from mypy.plugin import CheckerPluginInterface
from mypy.version import __version__ as mypy_version

from typedburr.analysis.api import is_api
from typedburr.analysis.project import PROGRAM
from typedburr.analysis.reports.data import PlacedFinding, Report
from typedburr.analysis.reports.digests import digest
from typedburr.analysis.rules import RULES, input_type, state_type
from typedburr.analysis.settings import SettingsError
from typedburr_mypy import agreement, daemon, trigger
from typedburr_mypy.roots import is_users
from typedburr_mypy.sources import Sources

UMBRELLA = ErrorCode("typedburr", "Check typedburr actions and graphs", "typedburr")
CODES = {
    name: ErrorCode(name, rule.summary, "typedburr", sub_code_of=UMBRELLA)
    for name, rule in RULES.items()
}


class Reporter:
    def __init__(self, sources: Sources, look_up: agreement.LookUp) -> None:
        self._sources = sources
        self._look_up = look_up
        self._reported: set[str] = set()

    def prepare(self, tree: MypyFile) -> None:
        """mypy is starting on ``tree``, perhaps not for the first time."""
        sources, code = self._sources, tree.path.removesuffix("i")
        # The daemon has to pass edits on through a stub whose code the analysis follows.
        is_followed = sources.in_daemon and is_users(tree.fullname, code)
        if (tree.is_stub and not is_followed) or is_api(tree.fullname):
            return
        if trigger.install(tree) and sources.in_daemon:
            sources.note_parsed(tree)
            if (subject := sources.open(tree.fullname, code)) is not None:
                daemon.expose_edits(tree, subject.file.digest)

    def report(self, api: CheckerPluginInterface) -> None:
        checker: Any = api
        tree, errors = checker.tree, api.msg.errors
        self._reported.add(tree.fullname)
        if tree.is_stub or errors.file in errors.ignored_files:
            return
        subject = self._sources.open(tree.fullname, tree.path)
        if subject is None:
            if any(map(is_api, daemon.imported(tree))):
                note = "typedburr's rules skip this module, as its source is not in a file"
                errors.report(1, 0, note, UMBRELLA, severity="note")
            return
        try:
            if (report := self._sources.report_on(subject)) is not None:
                self._show(self._selected(report), tree, errors)
        except SettingsError as error:
            errors.report(1, 0, str(error), blocker=True, only_once=True)
        except SyntaxError as error:
            problem = f"typedburr cannot check this module: {error.msg}"
            errors.report(error.lineno or 1, 0, problem, UMBRELLA)

    def confirm(self, tree: MypyFile) -> None:
        """mypy is through with the top level of ``tree``, so ``report`` must have been called."""
        if tree.fullname in self._reported or not is_users(tree.fullname, tree.path):
            return
        subject = self._sources.open(tree.fullname, tree.path)
        if subject is not None and subject.is_relevant:
            problem = (
                f"mypy {mypy_version} did not start typedburr's checks on this module. List "
                "typedburr_mypy first in plugins; if it is, upgrade typedburr, and run "
                "`typedburr lint` until then"
            )
            raise CompileError([f"{tree.path}: error: {problem}"], use_stdout=True)

    def outcome(self, module: str, path: str) -> str | None:
        """A digest of all that mypy's result takes from the module's report.

        mypy checks the module again when this differs from the one in its cache. It also counts it
        as part of the module's interface, so it must not change with an edit that changes nothing.
        """
        subject = self._sources.open(module, path) if is_users(module, path) else None
        try:
            report = subject and self._sources.report_on(subject)
            if report is None:
                return None
            shown = self._selected(report)
        except (SettingsError, SyntaxError) as error:  # it is reported when the module is checked
            return str(error)
        findings = [(each.span, each.rule, each.problem, each.advice) for each in shown.findings]
        inputs = [(each.name, each.takers) for each in shown.inputs]
        used = findings, shown.model_pairs, inputs, shown.constants, *shown.declared
        return digest(json.dumps(used)) if any(used) else None

    def _selected(self, report: Report) -> Report:
        """Without what the settings leave out, and what mypy reports by itself."""
        rules = self._sources.settings.rules_for(report.path)
        findings = (each for each in report.findings if each.rule in rules and not each.typed)
        pairs = report.model_pairs if state_type.NAME in rules else ()
        inputs = report.inputs if input_type.NAME in rules else ()
        return report._replace(findings=tuple(findings), model_pairs=pairs, inputs=inputs)

    def _show(self, report: Report, tree: MypyFile, errors: Errors) -> None:
        for finding in (*report.findings, *agreement.findings(report.model_pairs, self._look_up)):
            _emit(errors, finding)
        if report.model_pairs or report.inputs:  # their types may come from any of these
            tree.module_refs.update(each.module for each in report.consulted if each.digest)
        if self._sources.in_daemon and any(PROGRAM in each.module for each in report.consulted):
            daemon.follow_importers(tree)


def _emit(errors: Errors, finding: PlacedFinding) -> None:
    start, end = finding.span
    errors.report(
        start.line,
        start.column - 1,
        finding.problem + finding.advice,
        CODES[finding.rule],
        origin_span=range(start.line, end.line + 1),
        end_line=end.line,
        end_column=end.column - 1,
    )
