"""What the fixers ask about a module's text."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeGuard

from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import Position
from typedburr.analysis.reports.spans import position

Function = ast.FunctionDef | ast.AsyncFunctionDef

_IMPORT = re.compile(r"^[ \t]*(?:from|import) +(burr|typedburr)\b", re.MULTILINE)


class Syntax:
    def __init__(self, module: Module) -> None:
        self.module, self.path = module, module.source.path

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        nodes = ast.walk(self.module.tree)
        return {child: node for node in nodes for child in ast.iter_child_nodes(node)}

    @cached_property
    def is_for_burr(self) -> bool:
        """A ported file may still import from Burr what has no counterpart."""
        return set(_IMPORT.findall(self.module.source.text)) == {"burr"}

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    def start(self, node: Any) -> Position:
        return position(self.module, node.lineno, node.col_offset)

    def quote(self, *places: ast.AST) -> str:
        """The quotation mark of the first plain string in these places, or else in the module."""
        for place in (*places, self.module.tree):
            for node in filter(is_string, ast.walk(place)):
                line, column = self.start(node)
                opening = self.module.lines[line - 1][column - 1 : column + 2]
                if opening.startswith(("'", '"')) and opening != opening[0] * 3:
                    return opening[0]
        return '"'


def is_string(node: object) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
