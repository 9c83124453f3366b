"""Reports the analysis of each module through mypy."""

from typing import Any

from mypy.errorcodes import ErrorCode
from mypy.errors import Errors
from mypy.nodes import MypyFile
from mypy.plugin import CheckerPluginInterface

from typedburr.analysis.check import check_module, facts_of
from typedburr.analysis.facts import Finding
from typedburr.analysis.interpreter.imports import is_api
from typedburr.analysis.project import Module, column_in
from typedburr.analysis.rules import RULES, state_type
from typedburr.analysis.settings import SettingsError
from typedburr.analysis.suppression import Suppressions
from typedburr_mypy import agreement, caching, trigger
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

    def prepare(self, tree: MypyFile) -> None:
        """mypy is starting on ``tree``, perhaps not for the first time."""
        # The daemon has to pass edits on through a stub whose code the analysis follows.
        skipped = tree.is_stub and not (
            self._sources.in_daemon and self._sources.own(tree.fullname, tree.path)
        )
        if skipped or is_api(tree.fullname) or not trigger.install(tree):
            return
        if self._sources.in_daemon:
            self._sources.note_parsed(tree.path)
            if (source := self._sources.own(tree.fullname, tree.path, tree.fullname)) is not None:
                caching.expose_edits(tree, source)

    def report(self, api: CheckerPluginInterface) -> None:
        checker: Any = api
        tree, errors = checker.tree, api.msg.errors
        skipped = tree.is_stub or errors.file in errors.ignored_files
        module = None if skipped else self._module(tree, errors)
        if module is None:
            return
        try:
            rules = self._sources.settings.rules_for(tree.path)
        except SettingsError as error:
            errors.report(1, 0, str(error), blocker=True, only_once=True)
            return
        findings = [finding for finding in check_module(module, rules) if not finding.typed]
        if state_type.NAME in rules:
            if disagreements := list(agreement.findings(facts_of(module), self._look_up)):
                suppressions = Suppressions(module.source)
                findings += [each for each in disagreements if not suppressions.cover(each)]
        for finding in findings:
            _emit(errors, module, finding)
        consulted = module.project.consulted(module)
        tree.module_refs.update(name for name, source in consulted.items() if source is not None)

    def _module(self, tree: MypyFile, errors: Errors) -> Module | None:
        source = self._sources.read(tree.fullname, tree.path)
        reason = "its source is not in a file"
        if source is not None:
            try:
                return self._sources.parsed(source)
            except SyntaxError as error:
                reason = f"the Python that runs mypy cannot parse it ({error.msg})"
        if any(map(is_api, caching.imported(tree))):
            note = f"typedburr's rules skip this module, as {reason}"
            errors.report(1, 0, note, UMBRELLA, severity="note")
        return None


def _emit(errors: Errors, module: Module, finding: Finding) -> None:
    site = finding.site
    if site is None or site.source is not module.source:
        return
    is_whole = site.last_line == site.node.end_lineno
    errors.report(
        site.line,
        column_in(module.lines[site.line - 1], site.node.col_offset),
        finding.message,
        CODES[finding.rule],
        origin_span=range(site.line, site.last_line + 1),
        end_line=site.last_line,
        end_column=site.node.end_col_offset if is_whole else None,
    )
