"""Gets a hook to fire once in each module, which mypy has no interface for.

Hooks on the user's own calls would miss unannotated functions, and ``get_additional_deps`` is
skipped by workers and by a warm recheck. But in every mode mypy starts on a module by analysing
the type of its ``__name__``. There we put a call at the top of the module, and hook on that.
"""

from typing import Any

from mypy.nodes import CallExpr, Context, ExpressionStmt, MemberExpr, MypyFile, NameExpr
from mypy.plugin import AnalyzeTypeContext
from mypy.types import Type

NAME_TYPE = "builtins.str"
CALLEE = "builtins.object"

_IMPLICIT_SPELLING = "__builtins__.str"


def starting_module(ctx: AnalyzeTypeContext) -> MypyFile | None:
    """The module, if this ``str`` is the type of one of its implicit attributes."""
    analyser: Any = ctx.api
    return analyser.api.cur_mod_node if ctx.type.name == _IMPLICIT_SPELLING else None


def plain_str(ctx: AnalyzeTypeContext) -> Type:
    """What mypy would have made of the annotation without our hook."""
    analyser: Any = ctx.api
    node = analyser.lookup_fully_qualified(NAME_TYPE).node
    unbound = ctx.type
    found: Type = analyser.analyze_type_with_type_info(
        node, unbound.args, unbound, unbound.empty_tuple_index
    )
    return found


def install(tree: MypyFile) -> bool:
    """Add the call, and say whether the tree was still without it."""
    if tree.defs and isinstance(first := tree.defs[0], ExpressionStmt) and is_call(first.expr):
        return False
    # mypy defines __builtins__ in every module, and no user rebinds it.
    callee = MemberExpr(NameExpr("__builtins__"), CALLEE.removeprefix("builtins."))
    statement = ExpressionStmt(CallExpr(callee, [], [], []))
    for node in (callee.expr, callee, statement.expr, statement):
        node.set_line(1)
    tree.defs.insert(0, statement)
    return True


def is_call(node: Context) -> bool:
    """A call that is written in the source has a column."""
    return isinstance(node, CallExpr) and node.line == 1 and node.column == -1
