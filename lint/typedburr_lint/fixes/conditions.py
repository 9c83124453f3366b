"""The fixer of ``condition-operator``."""

import ast

from typedburr.analysis.extraction import facts_of
from typedburr.analysis.facts import Finding
from typedburr.analysis.rules.condition_operator import SYMBOLS
from typedburr_lint.fixes.context import Context
from typedburr_lint.fixes.edits import Fix, UseOperator
from typedburr_lint.fixes.syntax import Syntax


def misused(finding: Finding, syntax: Syntax, context: Context) -> Fix | None:
    """With anything but conditions, the symbol would silence the finding and still fail."""
    assert finding.site is not None
    misuses = [each for each in facts_of(syntax.module).misuses if each.site == finding.site]
    if not all(each.all_conditions for each in misuses) or _is_tested(finding.site.node, syntax):
        return None
    word = misuses[0].word
    edit = UseOperator(syntax.start(finding.site.node), word)
    return Fix(f"write {SYMBOLS[word]} for {word}", syntax.path, (edit,), safe=True)


def _is_tested(node: ast.AST, syntax: Syntax) -> bool:
    """As in ``if not condition``, where a condition will not do, however it is made."""
    for outer in syntax.around(node):
        if not isinstance(outer, (ast.BoolOp, ast.UnaryOp)):
            return node is getattr(outer, "test", None) or node in getattr(outer, "ifs", ())
        node = outer
    return False
