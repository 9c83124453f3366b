"""From a file's report to its diagnostics."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import Report
from typedburr.analysis.reports.files import READ_ERRORS
from typedburr.analysis.reports.workspace import NO_CACHE, Addition, Caching, Subject, Workspace
from typedburr.analysis.settings import Options
from typedburr.analysis.suppression import DIRECTIVE, UNUSED_IGNORE
from typedburr_lint import additions, diagnostics, notebooks
from typedburr_lint.diagnostics import Diagnostic


class Job(NamedTuple):
    path: Path
    rules: frozenset[str] = frozenset()
    options: Options = Options()


class Checked(NamedTuple):
    job: Job
    diagnostics: list[Diagnostic]
    """Without the fixes of the rules' findings, which can rest on other files."""
    report: Report | None = None
    """``None`` if the file could not be read or parsed, or is a notebook in another language."""


class Linter:
    """Checks files without importing or running them. A module is read once for all of them."""

    def __init__(self, caching: Caching = NO_CACHE) -> None:
        self.workspace = Workspace(caching, notebooks.code_of)

    def edit(self, path: Path, data: bytes | None) -> None:
        """Take ``data`` for the file from now on, or with ``None`` what is now on disk."""
        self.workspace.files.set_unsaved(str(path), data)
        self.workspace.refresh()

    def check(self, path: Path, rules: Collection[str]) -> list[Diagnostic]:
        return self.examine(Job(path, frozenset(rules))).diagnostics

    def examine(self, job: Job) -> Checked:
        try:
            subject = self.open(job)
        except notebooks.OtherLanguageError:
            return Checked(job, [])
        except READ_ERRORS as error:
            return Checked(job, [diagnostics.of_error(job.path, error)])
        report = None
        try:
            report = self.workspace.report(subject, *self._additions(job, subject))
            found = _diagnostics(job, subject, report)
        except SyntaxError as error:
            found = [diagnostics.of_error(job.path, error)]
        if found and notebooks.is_notebook(job.path):
            cells = notebooks.Notebook(subject.file.data).cells
            found = [diagnostics.in_cell(each, cells, subject.module) for each in found]
        return Checked(job, found, report)

    def open(self, job: Job) -> Subject:
        """Raises one of ``READ_ERRORS``, as do the next two."""
        options = job.options
        return self.workspace.open(str(job.path), options.src, cache_folder=options.cache_dir)

    def module(self, job: Job) -> Module:
        return self.open(job).parsed()

    def report(self, job: Job, *wanted: Addition) -> Report:
        return self.workspace.report(self.open(job), *wanted)

    def _additions(self, job: Job, subject: Subject) -> list[Addition]:
        wanted = []
        if UNUSED_IGNORE in job.rules and DIRECTIVE.search(subject.file.text):
            wanted.append(additions.unused_comments())
        if subject.is_relevant and self.workspace.known_report(subject) is None:
            wanted.append(additions.fix_plans(job.rules))  # later it would take a second analysis
        return wanted


def _diagnostics(job: Job, subject: Subject, report: Report) -> list[Diagnostic]:
    found = [(each, None) for each in report.findings if each.rule in job.rules]
    listed = [*found, *additions.unused_comments_in(report, job.rules)]
    lines = subject.file.text.split("\n") if listed else []
    made = (diagnostics.of_finding(job.path, lines, *each) for each in listed)
    return sorted(made, key=lambda each: each.start)
