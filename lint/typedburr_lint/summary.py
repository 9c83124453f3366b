"""The last lines of a run: what was checked, and what was found."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from typedburr_lint.batch import Rewrite
from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.linter import Checked


class Tried(NamedTuple):
    """Which fixes the command has made."""

    safe: bool
    unsafe: bool
    only_shown: bool


def summary(
    files: Sequence[Checked], left: Sequence[Diagnostic], changes: Collection[Rewrite], tried: Tried
) -> str:
    if not files:
        return "No Python files or notebooks were found, so nothing was checked.\n"
    is_any_read = any(file.report or file.diagnostics for file in files)
    return f"{_coverage(files)}\n" + (f"{_outcome(left, changes, tried)}\n" if is_any_read else "")


def _coverage(files: Sequence[Checked]) -> str:
    reports = [file.report for file in files if file.report]
    actions = sum(each.actions.checked for each in reports)
    graphs = sum(each.graphs.checked for each in reports)
    counts = _count(len(reports), "file"), _count(actions, "action"), _count(graphs, "graph")
    text = "Checked {}, {} and {}".format(*counts)
    in_part = {
        "action": sum(each.actions.in_part for each in reports),
        "graph": sum(each.graphs.in_part for each in reports),
    }
    if partial := [_count(number, kind) for kind, number in in_part.items() if number]:
        text += f"; {' and '.join(partial)} only in part"
        if not any("unresolved" in file.job.rules for file in files):
            text += " (--extend-select unresolved says why)"
    unread = [file for file in files if not file.report]
    if failed := sum(bool(file.diagnostics) for file in unread):
        text += f". Could not check {_count(failed, 'file')}"
    if broken := sorted({name for each in reports for name in each.unparsable}):
        text += f". Could not follow imports into {', '.join(broken)}, for a syntax error there"
    if skipped := len(unread) - failed:
        text += f". Skipped {_count(skipped, 'notebook')} in another language"
    return f"{text}."


def _outcome(left: Sequence[Diagnostic], changes: Collection[Rewrite], tried: Tried) -> str:
    done = {
        "fixed": sum(change.fixes for change in changes),
        "suppressed": sum(change.ignores for change in changes),
    }
    if not (count := len(left) + sum(done.values())):
        return "No problems found."
    would = "would be " * tried.only_shown
    parts = [f"{number} {would}{how}" for how, number in done.items() if number]
    split = f" ({', '.join(parts)}, {len(left)} remaining)" if parts else ""
    sentences = [f"Found {_count(count, 'problem')}{split}."]
    for safe, flags in ((True, "--fix"), (False, "--fix --unsafe-fixes")):
        fixable = sum(each.fix is not None and each.fix.safe == safe for each in left)
        if fixable and not (tried.safe if safe else tried.unsafe):
            sentences.append(f"{fixable} fixable with {flags}.")
    return " ".join(sentences)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
