"""The linter: finds files, resolves their imports by path, reports the analysis, and fixes."""

from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.linter import Linter

__all__ = ["Diagnostic", "Linter"]
