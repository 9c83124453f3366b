"""The linter: finds files, resolves their imports by path, and reports the analysis."""

from typedburr_lint.linter import Diagnostic, Linter

__all__ = ["Diagnostic", "Linter"]
