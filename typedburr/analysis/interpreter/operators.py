"""Arithmetic, concatenation, unions and f-strings, as far as keys and conditions need them."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import branching, containers, dicts, lists
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Applied,
    Arguments,
    Const,
    Entries,
    External,
    Held,
    Items,
    Lazy,
    Made,
    Value,
    is_none,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

UNION = External("typing.Union")
_LONGEST_STRING = 10_000
_DEEPEST_CONDITION = 50


def binary_chain(run: "Run", node: ast.BinOp) -> Value:
    spine = [node]
    while type(left := spine[-1].left) is ast.BinOp:
        spine.append(left)
    value = run.evaluate(left)
    for each in reversed(spine):
        value = binary(run, each.op, value, run.evaluate(each.right), each)
    return value


def binary(run: "Run", operator: ast.operator, a: Value, b: Value, node: ast.AST) -> Value:
    if not isinstance(operator, (ast.Add, ast.BitOr, ast.BitAnd)):
        run.escape(a, intact=True)
        run.escape(b, intact=True)
        return UNKNOWN
    a, b = _operand(run, a), _operand(run, b)
    if isinstance(operator, ast.Add):
        return _add(run, a, b, node)
    if type(a) is Made or type(b) is Made:
        return _condition("|" if isinstance(operator, ast.BitOr) else "&", (a, b), run, node)
    if isinstance(operator, ast.BitOr):
        if type(a) is Entries or type(b) is Entries:
            return dicts.merged(run, containers.as_entries(run, a), b)
        if any(isinstance(each, (External, Class, Applied)) or is_none(each) for each in (a, b)):
            return containers.applied(UNION, (a, b))
    run.escape(a)
    run.escape(b)
    return UNKNOWN


def _operand(run: "Run", value: Value) -> Value:
    """An imported name is looked up, but a call is not followed just to add its result."""
    if type(value) is Lazy and value.arguments is None:
        return run.force(value)
    return run.current(value)


def _add(run: "Run", a: Value, b: Value, node: ast.AST) -> Value:
    if type(a) is Const and type(b) is Const:
        return _text(run, [a, b], node) if type(a.value) is type(b.value) is str else UNKNOWN
    if type(a) is Items or type(b) is Items:
        first = containers.iterate(run, a)
        kind = a.kind if type(a) is Items else "list"
        return lists.extended(run, lists.copied(replace(first, kind=kind)), b)
    for each in (a, b):
        if type(each) is Held:
            run.escape(each)
    return UNKNOWN


def _condition(symbol: str, operands: tuple[Value, ...], run: "Run", node: ast.AST) -> Value:
    depth = 1 + max(operand.depth for operand in operands)
    made = Made(symbol, Arguments(operands), run.frame.site(node), depth)
    return made if depth <= _DEEPEST_CONDITION else UNKNOWN


def unary(run: "Run", node: ast.UnaryOp) -> Value:
    value = run.evaluate(node.operand)
    if isinstance(node.op, ast.Not):
        outcome = branching.truth(value)
        return UNKNOWN if outcome is None else Const(not outcome, run.frame.site(node))
    if isinstance(node.op, ast.Invert):
        return _condition("~", (value,), run, node) if isinstance(value, (Made, Lazy)) else UNKNOWN
    if isinstance(node.op, ast.USub) and type(value) is Const and value.enum is None:
        if isinstance(value.value, (int, float)):
            return Const(-value.value, run.frame.site(node), settable=value.settable)
    return UNKNOWN


def formatted(run: "Run", node: ast.JoinedStr) -> Value:
    parts = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value = run.evaluate(part.value)
            run.escape(value, intact=True)
            if part.format_spec is not None:
                run.evaluate(part.format_spec)
                value = UNKNOWN
            value = _operand(run, value) if UNKNOWN not in parts else value
            if part.conversion == ord("r") and type(value) is Const and value.enum is None:
                value = replace(value, value=repr(value.value))
            parts.append(value if part.conversion != ord("a") else UNKNOWN)
        else:
            parts.append(run.evaluate(part))
    return _text(run, parts, node)


def _text(run: "Run", parts: list[Value], node: ast.AST) -> Value:
    # How an enum's member is formatted depends on its bases and on the version of Python.
    plain = [part for part in parts if type(part) is Const and part.enum is None]
    if len(plain) < len(parts) or any(type(p.value) is int and abs(p.value) > 2**64 for p in plain):
        return UNKNOWN
    text = "".join(str(part.value) for part in plain)
    if len(text) > _LONGEST_STRING:
        return UNKNOWN
    return Const(text, run.frame.site(node), settable=any(part.settable for part in plain))
