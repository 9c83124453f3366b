"""The value of ``KEY = "name"``, of which mypy keeps only the type unless it is ``Final``."""

from typing import Any

from mypy.nodes import GDEF, Expression, RefExpr, Var
from mypy.plugin import CheckerPluginInterface

from typedburr.analysis.check import constant_text
from typedburr_mypy import caching
from typedburr_mypy.sources import Sources


class Constants:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def text(self, api: CheckerPluginInterface, node: Expression) -> str | None:
        if not (isinstance(node, RefExpr) and node.kind == GDEF and isinstance(node.node, Var)):
            return None
        home, _, name = node.node.fullname.rpartition(".")
        module = self._sources.imported(home)
        if module is None:
            return None
        checker: Any = api
        if self._sources.in_daemon:
            caching.depend(checker.tree, caching.edited(home), checker.tscope.current_target())
        text = constant_text(module, name)
        checker.tree.module_refs.update(module.project.consulted(module), [home])
        return text
