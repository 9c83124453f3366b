"""The value of ``KEY = "name"``, of which mypy keeps only the type unless it is ``Final``."""

from typing import Any

from mypy.nodes import (
    GDEF,
    Expression,
    MemberExpr,
    NameExpr,
    RefExpr,
    Var,
    get_member_expr_fullname,
)
from mypy.plugin import CheckerPluginInterface

from typedburr_mypy import daemon
from typedburr_mypy.sources import Sources


class Constants:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def text(self, api: CheckerPluginInterface, node: Expression) -> str | None:
        if not (isinstance(node, RefExpr) and node.kind == GDEF and isinstance(node.node, Var)):
            return None
        checker: Any = api
        if self._sources.in_daemon:
            daemon.follow_edits(checker.tree, checker.tscope.current_target())
        report = self._sources.report(checker.tree)
        return report.constants.get(_spelling(node)) if report else None


def _spelling(node: RefExpr) -> str:
    if isinstance(node, MemberExpr):
        return get_member_expr_fullname(node) or ""
    return node.name if isinstance(node, NameExpr) else ""
