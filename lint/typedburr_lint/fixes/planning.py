"""Gives each finding the fix that its rule has for it."""

from collections.abc import Callable, Iterable, Iterator

from typedburr.analysis.facts import Finding
from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.fixes import keys, names, rebinding
from typedburr_lint.fixes.context import Context
from typedburr_lint.fixes.edits import Fix
from typedburr_lint.fixes.syntax import Syntax
from typedburr_lint.linter import Checked

_FIXERS: dict[str, Callable[[Finding, Syntax, Context], Fix | None]] = {
    "undeclared-read": keys.undeclared,
    "undeclared-write": keys.undeclared,
    "missing-write": keys.unused,
    "unused-read": keys.unused,
    "unknown-key": keys.unknown,
    "unknown-action": names.near_miss,
    "unknown-input": names.near_miss,
    "discarded-update": rebinding.discarded,
}


def with_fixes(files: Iterable[Checked]) -> Iterator[Diagnostic]:
    files = list(files)
    context = Context(file.module for file in files if file.module)
    for diagnostics, module in files:
        syntax = context.syntax(module.source, module) if module else None
        for each in diagnostics:
            if syntax and each.finding and each.rule in _FIXERS:
                each = each._replace(fix=_FIXERS[each.rule](each.finding, syntax, context))
            yield each
