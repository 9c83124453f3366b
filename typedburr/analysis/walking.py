"""Walks of a syntax tree, several times as fast as ``ast.walk``, and questions about a node."""

import ast


def walk(root: ast.AST) -> list[ast.AST]:
    """The nodes in the order of ``ast.walk``, without those for ``Load``, ``Store`` and ``Del``."""
    nodes = [root]
    for node in nodes:  # it grows on the way
        for name in node._fields:
            child = getattr(node, name, None)
            if type(child) is list:
                nodes += [each for each in child if isinstance(each, ast.AST)]
            elif name != "ctx" and isinstance(child, ast.AST):
                nodes.append(child)
    return nodes


def names_in(root: ast.AST) -> list[ast.Name]:
    return [node for node in walk(root) if type(node) is ast.Name]


def last_name(node: ast.AST | None) -> str:
    """``b`` for ``a.b`` and for ``b``; empty for any other node."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def first_line(node: ast.stmt | ast.expr) -> int:
    """As a code object counts it: that of the first decorator, if there is one."""
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
