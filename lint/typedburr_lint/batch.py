"""The files of one command: checking them together, and fixing them until nothing changes."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from typedburr.analysis.reports.data import Report
from typedburr.analysis.settings import Options, Settings
from typedburr.analysis.suppression import UNUSED_IGNORE
from typedburr_lint import notebooks, workers
from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.files import absolute
from typedburr_lint.fixes.choosing import with_fixes
from typedburr_lint.fixes.edits import Fix
from typedburr_lint.ignoring import with_ignores
from typedburr_lint.linter import Checked, Job, Linter

_MOST_PASSES = 100


class Selection(NamedTuple):
    """The command line's choice of rules. Its ``select`` sets the settings' choice aside."""

    select: frozenset[str] | None = None
    extend_select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()

    def rules(self, options: Options, path: Path) -> frozenset[str]:
        chosen = options.rules if self.select is None else self.select
        return (chosen | self.extend_select) - self.ignore - options.ignored_in(absolute(path))


class Rewrite(NamedTuple):
    path: Path
    old: bytes
    new: bytes
    fixes: int = 0
    ignores: int = 0
    """How many findings its new comments suppress."""


class Batch:
    """Fixes are made as unsaved text of ``linter``. ``warn`` is told of a file that cannot be."""

    def __init__(
        self, linter: Linter, settings: Settings, selection: Selection, warn: Callable[[str], None]
    ) -> None:
        self._linter, self._settings, self._selection = linter, settings, selection
        self._warn = warn
        self._jobs: dict[Path, Job] = {}
        self._checked: list[Checked] | None = None
        self._editable: dict[str, Path] = {}
        """By real path."""
        self.changes: dict[Path, Rewrite] = {}

    def add(self, path: Path) -> None:
        job = self._jobs[path] = self._job(path)
        self._checked = None
        if not job.options.refused:
            self._editable[os.path.realpath(path)] = path

    def add_dependants(self, candidates: Iterable[Path], edited: Iterable[Path]) -> None:
        """Add those of ``candidates`` whose findings depend on an edited file."""
        real_paths = {os.path.realpath(path) for path in edited}
        for job, _, report in self._examine([self._job(path) for path in candidates]):
            if report is not None and not real_paths.isdisjoint(_consulted_paths(report)):
                self.add(job.path)

    def checked(self) -> list[Checked]:
        """In the order of the files' paths."""
        if self._checked is None:
            self._checked = self._examine([self._jobs[path] for path in sorted(self._jobs)])
        return self._checked

    def diagnostics(self) -> list[Diagnostic]:
        """A fix is only ever of a file in the batch."""
        found = with_fixes(self._linter, self.checked())
        return [each if self._target(each.fix) else each._replace(fix=None) for each in found]

    def fix(self, *, unsafe: bool) -> None:
        """One fix can bring out the next: a rebound update is a write to declare."""
        for _ in range(_MOST_PASSES):
            fixes = (each.fix for each in self.diagnostics())
            if not self._apply_all(fix for fix in fixes if fix and (fix.safe or unsafe)):
                return

    def add_ignores(self) -> None:
        """Suppress each of the rules' findings with a comment."""
        for job, diagnostics, _ in self.checked():
            findings = [d.finding for d in diagnostics if d.finding and d.rule != UNUSED_IGNORE]
            if findings and os.path.realpath(job.path) in self._editable:
                change = partial(with_ignores, findings=findings)
                if self._rewrite(job.path, change, ignores=len(findings)):
                    self._edit(job.path, self.changes[job.path].new)

    def save(self) -> None:
        """Write the changes. The findings of a file that cannot be written come back."""
        for path, change in list(self.changes.items()):
            from typedburr_lint.rewriting import write

            try:
                if path.read_bytes() != change.old:
                    raise OSError("it was changed meanwhile")
                write(path, change.new)
            except OSError as error:
                self._give_up(path, error.strerror or str(error))
                del self.changes[path]
                self._edit(path, None)

    def _job(self, path: Path) -> Job:
        options = self._settings.in_folder(absolute(path).parent)
        return Job(path, self._selection.rules(options, path), options)

    def _examine(self, jobs: list[Job]) -> list[Checked]:
        workers.prepare(self._linter, jobs)
        return [self._linter.examine(job) for job in jobs]

    def _target(self, fix: Fix | None) -> Path | None:
        if fix is None:
            return None
        return self._editable.get(fix.path) or self._editable.get(os.path.realpath(fix.path))

    def _apply_all(self, fixes: Iterable[Fix]) -> bool:
        """Says whether anything has changed."""
        planned: dict[Path, list[Fix]] = defaultdict(list)
        for fix in fixes:
            if path := self._target(fix):
                planned[path].append(fix)
        changed = [
            path
            for path, own in planned.items()
            if self._rewrite(path, _fixer(own), fixes=len(own))
        ]
        for path in changed:
            self._edit(path, self.changes[path].new)
        return bool(changed)

    def _rewrite(
        self, path: Path, change: Callable[[bytes], bytes], *, fixes: int = 0, ignores: int = 0
    ) -> bool:
        try:
            old = self._linter.workspace.files.data(str(absolute(path)))
            new = notebooks.rewritten(path, old, change)
        except (OSError, SyntaxError, ValueError) as error:
            self._give_up(path, str(error))
            return False
        if new != old:
            before = self.changes.get(path, Rewrite(path, old, old))
            totals = before.fixes + fixes, before.ignores + ignores
            self.changes[path] = Rewrite(path, before.old, new, *totals)
        return new != old

    def _edit(self, path: Path, data: bytes | None) -> None:
        self._linter.edit(path, data)
        self._checked = None

    def _give_up(self, path: Path, reason: str) -> None:
        self._warn(f"{path} was not fixed: {reason}")
        del self._editable[os.path.realpath(path)]


def _fixer(fixes: Collection[Fix]) -> Callable[[bytes], bytes]:
    from typedburr_lint.fixes.transform import apply  # it loads LibCST

    return partial(apply, edits=[edit for fix in fixes for edit in fix.edits])


def _consulted_paths(report: Report) -> Iterable[str]:
    return (os.path.realpath(each.path) for each in report.consulted if each.path)
