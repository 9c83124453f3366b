"""The fixer of ``discarded-update``: it puts ``state =`` before the dropped call."""

import ast

from typedburr.analysis.api import DERIVING
from typedburr.analysis.facts import Finding
from typedburr_lint.fixes.context import Context
from typedburr_lint.fixes.edits import Fix, Rebind
from typedburr_lint.fixes.syntax import Function, Syntax

_UPDATES = (DERIVING | {"model_copy", "copy"}) - {"subset"}


def discarded(finding: Finding, syntax: Syntax, context: Context) -> Fix | None:
    assert finding.site is not None
    dropped = finding.about.effects.discarded if finding.about else []
    if not any(access.site == finding.site and access.inner is None for access in dropped):
        return None  # it is in a helper, which others may call
    statement = next(n for n in syntax.around(finding.site.node) if not isinstance(n, ast.Await))
    if not isinstance(statement, ast.Expr):
        return None
    scopes = (n for n in syntax.around(statement) if isinstance(n, Function | ast.Module))
    scope = next(scopes)
    name = _updated(finding.site.node)
    if name is None or not _reaches_a_use(name, statement, scope):
        return None
    edit = Rebind(syntax.start(statement), name)
    return Fix(f"assign the result to {name}", syntax.path, (edit,), safe=False)


def _updated(node: ast.expr) -> str | None:
    """The variable that a chain of updates starts from, or that a helper is given as the state."""
    while isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute) and node.func.attr in _UPDATES:
            node = node.func.value
        else:
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            variables = [each.id for each in given if isinstance(each, ast.Name)]
            alone = len(given) == len(variables) == 1 and isinstance(node.func, ast.Name)
            return variables[0] if alone else "state" if "state" in variables else None
    return node.id if isinstance(node, ast.Name) else None


def _reaches_a_use(name: str, statement: ast.Expr, scope: ast.AST) -> bool:
    """If not, an assignment would silence the finding and still lose the update."""
    nodes = list(ast.walk(scope))
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == name]
    end = statement.end_lineno or 0, statement.end_col_offset or 0
    if not any(type(use.ctx) is ast.Load and (use.lineno, use.col_offset) > end for use in uses):
        return False
    if not isinstance(scope, Function):
        return True
    is_local = any(type(use.ctx) is ast.Store for use in uses) or any(
        isinstance(node, ast.arg) and node.arg == name for node in ast.walk(scope.args)
    )
    return is_local and any(isinstance(n, (ast.Return, ast.Yield)) and n.value for n in nodes)
