"""The linter, its fixes and ``migrate``.

``files`` finds what a command is about, and a ``linter.Linter`` turns each file's report into
``diagnostics``. A ``batch.Batch`` does so for many files, with the help of ``workers``, and applies
the ``fixes`` until nothing changes. ``output`` prints the result.
"""

from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.linter import Linter

__all__ = ["Diagnostic", "Linter"]
