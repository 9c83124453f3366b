"""Turns ``and``, ``or`` and ``not`` into ``&``, ``|`` and ``~``, which bind more tightly."""

from collections.abc import Container

import libcst as cst

_SYMBOLS = {"and": cst.BitAnd, "or": cst.BitOr}


def with_symbol(
    node: cst.BooleanOperation | cst.UnaryOperation, words: Container[str]
) -> cst.BaseExpression:
    """``node`` stays as it is unless its word is among ``words``."""
    word = type(node.operator).__name__.lower()
    if word not in words:
        return node
    if isinstance(node, cst.UnaryOperation):
        gap = node.operator.whitespace_after  # if it is more than spaces, it may have a comment
        is_plain = isinstance(gap, cst.SimpleWhitespace)
        invert = cst.BitInvert() if is_plain else cst.BitInvert(whitespace_after=gap)
        return node.with_changes(operator=invert, expression=_operand(node.expression, word))
    symbol = _SYMBOLS[word](node.operator.whitespace_before, node.operator.whitespace_after)
    left, right = _operand(node.left, word), _operand(node.right, word)
    return cst.BinaryOperation(left, symbol, right, node.lpar, node.rpar)


def _operand(node: cst.BaseExpression, word: str) -> cst.BaseExpression:
    """In parentheses if the symbol for ``word`` would otherwise take only a part of it."""
    match node:
        case cst.BinaryOperation(operator=operator):
            is_loose = word == "not" or (word == "and" and not isinstance(operator, cst.BitAnd))
        case cst.BooleanOperation() | cst.UnaryOperation(operator=cst.Not()):
            is_loose = True
        case _:
            is_loose = False
    if not is_loose or node.lpar:
        return node
    return node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
