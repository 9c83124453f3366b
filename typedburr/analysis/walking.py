"""Walks of a syntax tree, several times as fast as the generators of ``ast.walk``."""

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
