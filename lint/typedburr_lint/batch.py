"""The files of one command: checking them together, and fixing them until nothing changes."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from typedburr.analysis.settings import Options, Settings
from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.files import absolute
from typedburr_lint.fixes.edits import Edit, Fix
from typedburr_lint.linter import Checked, Linter
from typedburr_lint.screening import Job, screened, shares

_MOST_PASSES = 100


class Selection(NamedTuple):
    """The command line's choice of rules. Its ``select`` sets the settings' choice aside."""

    select: frozenset[str] | None = None
    extend_select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()

    def rules(self, options: Options, path: Path) -> frozenset[str]:
        chosen = options.rules if self.select is None else self.select
        return (chosen | self.extend_select) - self.ignore - options.ignored_in(absolute(path))


class Change(NamedTuple):
    path: Path
    old: bytes
    new: bytes
    fixes: int


class Batch:
    """Fixes are made in memory. ``warn`` is told of a file that cannot be fixed."""

    def __init__(
        self, settings: Settings, selection: Selection, warn: Callable[[str], None]
    ) -> None:
        self._settings, self._selection, self._warn = settings, selection, warn
        self._contents: dict[str, bytes] = {}
        self._linter = Linter(self._contents)
        self._files: dict[Path, Checked] = {}
        self._waiting: list[Job] = []
        self._editable: dict[str, Path] = {}
        self.changes: dict[Path, Change] = {}

    def add(self, path: Path, data: bytes | None = None) -> None:
        """Have a file checked, or ``data`` in its name."""
        if data is None:
            self._waiting.append(self._job(path))
        else:
            self._contents[os.path.realpath(path)] = data
            self._files[path] = self._check(path)
        self._allow_fixes(path)

    def add_dependants(self, candidates: Iterable[Path], edited: Iterable[Path]) -> None:
        """Add those of ``candidates`` whose findings depend on an edited file."""
        real_paths = {os.path.realpath(path) for path in edited}
        for path in candidates:
            if (checked := self._check(path)).depends_on(real_paths):
                self._files[path] = checked
                self._allow_fixes(path)

    def diagnostics(self) -> list[Diagnostic]:
        """In the order of the files' paths. A fix is only ever of a file in the batch."""
        self._check_waiting()
        files = [self._files[path] for path in sorted(self._files)]
        if not any(file.diagnostics for file in files):
            return []
        from typedburr_lint.fixes.planning import with_fixes

        return [
            each if self._target(each.fix) else each._replace(fix=None)
            for each in with_fixes(files)
        ]

    def fix(self, *, unsafe: bool) -> None:
        """One fix can bring out the next: a rebound update is a write to declare."""
        for _ in range(_MOST_PASSES):
            planned: dict[Path, list[Fix]] = defaultdict(list)
            for fix in (each.fix for each in self.diagnostics()):
                if fix and (fix.safe or unsafe) and (path := self._target(fix)):
                    planned[path].append(fix)
            changed = [path for path, fixes in planned.items() if self._apply(path, fixes)]
            if not changed:
                return
            self._check_again(changed)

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
                del self.changes[path], self._contents[os.path.realpath(path)]
                self._check_again([path])

    def _options(self, path: Path) -> Options:
        return self._settings.in_folder(absolute(path).parent)

    def _job(self, path: Path) -> Job:
        options = self._options(path)
        return Job(path, self._selection.rules(options, path), options.src)

    def _check(self, path: Path) -> Checked:
        return self._linter.examine(*self._job(path))

    def _check_waiting(self) -> None:
        """If no file at all has a finding, those that other processes checked are left out."""
        jobs, self._waiting = self._waiting, []
        if not any(file.diagnostics for file in self._files.values()):
            own, *others = shares(jobs)
            with screened(others) as verdicts:
                if not any(self._do(job).diagnostics for job in own) and all(verdicts):
                    return
        for job in jobs:
            self._do(job)

    def _do(self, job: Job) -> Checked:
        if job.path not in self._files:
            self._files[job.path] = self._linter.examine(*job)
        return self._files[job.path]

    def _allow_fixes(self, path: Path) -> None:
        if not self._options(path).refused:
            self._editable[os.path.realpath(path)] = path

    def _target(self, fix: Fix | None) -> Path | None:
        return self._editable.get(os.path.realpath(fix.module.source.path)) if fix else None

    def _apply(self, path: Path, fixes: Collection[Fix]) -> bool:
        from typedburr_lint.fixes.transform import apply

        edits: list[Edit] = [edit for fix in fixes for edit in fix.edits]
        try:
            old = self._linter.load(path)
            new = apply(old, edits)
        except (OSError, SyntaxError) as error:
            self._give_up(path, str(error))
            return False
        if new != old:
            before = self.changes.get(path, Change(path, old, old, 0))
            self.changes[path] = before._replace(new=new, fixes=before.fixes + len(fixes))
            self._contents[os.path.realpath(path)] = new
        return new != old

    def _give_up(self, path: Path, reason: str) -> None:
        self._warn(f"{path} was not fixed: {reason}")
        del self._editable[os.path.realpath(path)]

    def _check_again(self, changed: Iterable[Path]) -> None:
        real_paths = {os.path.realpath(path) for path in changed}
        self._linter = Linter(self._contents)
        for path, checked in self._files.items():
            if checked.depends_on(real_paths):
                self._files[path] = self._check(path)
