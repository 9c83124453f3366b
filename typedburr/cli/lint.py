"""Check actions and graphs, and fix them, without importing or running them."""

import argparse
import gc
import os
import sys
from argparse import BooleanOptionalAction
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from typedburr.analysis.reports.workspace import Caching
from typedburr.analysis.settings import OUTPUT_FORMATS, Settings, SettingsError, selection
from typedburr.cli._streams import emit

if TYPE_CHECKING:
    from typedburr_lint import Diagnostic
    from typedburr_lint.batch import Batch

_STDIN = Path("-")
_RULE_LISTS = {
    "--select": "check only these rules; ALL stands for every one",
    "--extend-select": "check these rules too",
    "--ignore": "skip these rules",
}
_OVER_SETTINGS = {
    "--fix": "add missing keys to reads and writes",
    "--unsafe-fixes": "also correct names, remove what is unused and rebind dropped updates",
    "--force-exclude": "apply the exclusions to the paths that are named, too",
    "--respect-gitignore": "skip what git ignores (the default)",
}
_SWITCHES = {
    "--diff": "print the fixes as a patch, and change nothing",
    "--add-ignore": "suppress the findings with # typedburr: ignore comments",
    "--with-importers": "also check the project's files that depend on these",
    "--exit-zero": "exit with 0 even if there are findings",
    "--exit-non-zero-on-fix": "exit with 1 if a file was fixed",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="default: this folder; - is stdin")
    for flag, meaning in _RULE_LISTS.items():
        add(flag, type=_rules, action="extend", metavar="RULE,...", help=meaning)
    add(
        "--exclude",
        "--extend-exclude",
        type=lambda text: text.split(","),
        action="extend",
        metavar="GLOB,...",
        help="skip these files and folders too",
    )
    for flag, meaning in _OVER_SETTINGS.items():
        add(flag, action=BooleanOptionalAction, help=meaning)
    for flag, meaning in _SWITCHES.items():
        add(flag, action="store_true", help=meaning)
    add("--stdin-filename", type=Path, metavar="PATH", help="check stdin as if it were this file")
    add("--output-format", choices=OUTPUT_FORMATS, help="default: concise")
    add("-n", "--no-cache", action="store_true", help="neither read nor write the cache")
    add("--cache-dir", metavar="PATH", help="default: .typedburr_cache in the project's root")
    add("-q", "--quiet", action="store_true", help="print no summary")


def _rules(text: str) -> frozenset[str]:
    try:
        return selection(text.replace(",", " ").split())
    except SettingsError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def run(arguments: argparse.Namespace) -> int:
    gc.disable()  # the trees live to the end, and collections would walk them over and over
    try:
        return _Command(arguments).run()
    finally:
        gc.freeze()
        gc.enable()


class _Command:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.given = arguments
        self.bad_settings = False
        self.settings = Settings(self._note_bad_settings)
        self.stdin_name = _stdin_name(arguments)
        folder = Path(os.path.abspath(self.stdin_name or _STDIN)).parent
        for name in ("fix", "unsafe_fixes", "output_format"):
            if getattr(arguments, name) is None:
                setattr(arguments, name, getattr(self.settings.in_folder(folder), name))

    def _note_bad_settings(self, error: SettingsError) -> None:
        self.bad_settings = True
        _complain(f"{error}\nThe files that it governs get the default settings, and no fixes.")

    def run(self) -> int:
        given = self.given
        source = sys.stdin.buffer.read() if self.stdin_name else None
        batch = self._checked(source)
        is_fixing = given.fix or (given.diff and not given.add_ignore)
        if is_fixing:
            batch.fix(unsafe=given.unsafe_fixes)
        if given.add_ignore:
            batch.add_ignores()
        if is_editing := is_fixing or given.add_ignore:
            self._deliver(batch, source)
        left = batch.diagnostics()
        self._report(left, stdout_is_taken=given.diff or (is_editing and source is not None))
        if not given.quiet:
            from typedburr_lint.summary import Tried, summary

            tried = Tried(is_fixing, is_fixing and given.unsafe_fixes, given.diff)
            emit(summary(batch.checked(), left, batch.changes.values(), tried), sys.stderr)
        failed = left or (batch.changes and (given.diff or given.exit_non_zero_on_fix))
        return 2 if self.bad_settings else 1 if failed and not given.exit_zero else 0

    def _checked(self, source: bytes | None) -> "Batch":
        from typedburr_lint import Linter
        from typedburr_lint.batch import Batch, Selection
        from typedburr_lint.files import Finder

        given = self.given
        finder = Finder(
            self.settings, given.exclude or (), given.force_exclude, given.respect_gitignore
        )
        chosen = Selection(
            None if given.select is None else frozenset(given.select),
            frozenset(given.extend_select or ()),
            frozenset(given.ignore or ()),
        )
        linter = Linter(_caching(given))
        batch = Batch(linter, self.settings, chosen, _complain)
        if self.stdin_name:
            linter.edit(self.stdin_name, source)
            paths = [self.stdin_name] if finder.accepts(self.stdin_name) else []
        else:
            paths = list(finder.files(given.paths or [Path()]))
        for path in paths:
            batch.add(path)
        if given.with_importers:
            from typedburr_lint.importers import possible_importers

            edited = [*paths, *filter(Path.is_file, given.paths)]  # a helper may be excluded
            batch.add_dependants(possible_importers(edited, finder, linter.workspace.files), edited)
        return batch

    def _deliver(self, batch: "Batch", source: bytes | None) -> None:
        changes = sorted(batch.changes.values())
        if self.given.diff:
            for path, old, new, *_ in changes:
                from typedburr_lint.diffs import unified_diff

                emit(unified_diff(path, old, new))
        elif source is not None:
            emit(changes[0].new if changes else source)
        else:
            batch.save()

    def _report(self, left: Sequence["Diagnostic"], *, stdout_is_taken: bool) -> None:
        from typedburr_lint.output import FORMATS

        emit(FORMATS[self.given.output_format](left), sys.stderr if stdout_is_taken else sys.stdout)


def _caching(given: argparse.Namespace) -> Caching:
    usual = Caching.from_environment()
    return Caching(usual.enabled and not given.no_cache, given.cache_dir or usual.folder)


def _stdin_name(given: argparse.Namespace) -> Path | None:
    """``None`` if the paths are files, all of which then exist."""
    if given.stdin_filename is None and _STDIN not in given.paths:
        for path in given.paths:
            if not os.path.lexists(path):
                given.refuse(f"{path} does not exist")
        return None
    name: Path = given.stdin_filename or _STDIN
    if given.with_importers or not {name, _STDIN}.issuperset(given.paths):
        given.refuse("stdin cannot be checked together with files")
    return name


def _complain(problem: str) -> None:
    emit(f"typedburr lint: error: {problem}\n", sys.stderr)
