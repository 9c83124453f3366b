"""Arithmetic, concatenation, unions and f-strings, as far as keys and conditions need them."""

import ast
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import NOT_NONE, UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Applied,
    Arguments,
    Const,
    Entries,
    External,
    Items,
    Lazy,
    LibraryCall,
    is_none,
)
from typedburr.analysis.interpreter.python import branching, containers, dicts, lists

UNION = External("typing.Union")
_LONGEST_STRING = 10_000
_DEEPEST_OPERATION = 50


def binary_chain(interp: Interpreter, node: ast.BinOp) -> Value:
    spine = [node]
    while type(left := spine[-1].left) is ast.BinOp:
        spine.append(left)
    value = interp.evaluate(left)
    for each in reversed(spine):
        value = binary(interp, each.op, value, interp.evaluate(each.right), each)
    return value


def binary(interp: Interpreter, operator: ast.operator, a: Value, b: Value, node: ast.AST) -> Value:
    if interp.stack.in_trial and any(_is_number(each) for each in (a, b)):
        return NOT_NONE  # a counter, which says nothing about any other key
    if not isinstance(operator, (ast.Add, ast.BitOr, ast.BitAnd)):
        interp.escape(a, intact=True)
        interp.escape(b, intact=True)
        return UNKNOWN
    a, b = _operand(interp, a), _operand(interp, b)
    if isinstance(operator, ast.Add):
        return _add(interp, a, b, node)
    if type(a) is LibraryCall or type(b) is LibraryCall:
        return _overloaded("|" if isinstance(operator, ast.BitOr) else "&", (a, b), interp, node)
    if isinstance(operator, ast.BitOr):
        if type(a) is Entries or type(b) is Entries:
            return dicts.merged(interp, containers.as_entries(interp, a), b)
        if any(isinstance(each, (External, Class, Applied)) or is_none(each) for each in (a, b)):
            return containers.applied(UNION, (a, b))
    interp.escape(a)
    interp.escape(b)
    return UNKNOWN


def _is_number(value: Value) -> bool:
    return type(value) is Const and type(value.value) is int


def _operand(interp: Interpreter, value: Value) -> Value:
    """An imported name is looked up, but a call is not followed just to add its result."""
    if type(value) is Lazy and value.arguments is None:
        return interp.force(value)
    return interp.current(value)


def _add(interp: Interpreter, a: Value, b: Value, node: ast.AST) -> Value:
    if type(a) is Const and type(b) is Const:
        return _text(interp, [a, b], node) if type(a.value) is type(b.value) is str else UNKNOWN
    if type(a) is Items or type(b) is Items:
        first = containers.iterate(interp, a)
        kind = a.kind if type(a) is Items else "list"
        return lists.extended(interp, lists.copied(replace(first, kind=kind)), b)
    for each in (a, b):
        if each.is_borrowed:
            interp.escape(each)
    return UNKNOWN


def _overloaded(
    symbol: str, operands: tuple[Value, ...], interp: Interpreter, node: ast.AST
) -> Value:
    """An operator on a library's objects, such as conditions, is kept as a call of it."""
    depth = 1 + max(operand.depth for operand in operands)
    library_call = LibraryCall(symbol, Arguments(operands), interp.frame.site(node), depth)
    return library_call if depth <= _DEEPEST_OPERATION else UNKNOWN


def unary(interp: Interpreter, node: ast.UnaryOp) -> Value:
    value = interp.evaluate(node.operand)
    if isinstance(node.op, ast.Not):
        outcome = branching.truth(value)
        branching.note_truth_test(interp, [value], node.operand, node)
        return UNKNOWN if outcome is None else Const(not outcome, interp.frame.site(node))
    if isinstance(node.op, ast.Invert):
        return (
            _overloaded("~", (value,), interp, node)
            if isinstance(value, (LibraryCall, Lazy))
            else UNKNOWN
        )
    if isinstance(node.op, ast.USub) and type(value) is Const and value.enum is None:
        if isinstance(value.value, (int, float)):
            return Const(-value.value, interp.frame.site(node), settable=value.settable)
    return UNKNOWN


def formatted(interp: Interpreter, node: ast.JoinedStr) -> Value:
    parts = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value = interp.evaluate(part.value)
            interp.escape(value, intact=True)
            if part.format_spec is not None:
                interp.evaluate(part.format_spec)
                value = UNKNOWN
            value = _operand(interp, value) if UNKNOWN not in parts else value
            if part.conversion == ord("r") and type(value) is Const and value.enum is None:
                value = replace(value, value=repr(value.value))
            parts.append(value if part.conversion != ord("a") else UNKNOWN)
        else:
            parts.append(interp.evaluate(part))
    return _text(interp, parts, node)


def _text(interp: Interpreter, parts: list[Value], node: ast.AST) -> Value:
    # How an enum's member is formatted depends on its bases and on the version of Python.
    plain = [part for part in parts if type(part) is Const and part.enum is None]
    if len(plain) < len(parts) or any(type(p.value) is int and abs(p.value) > 2**64 for p in plain):
        return UNKNOWN
    text = "".join(str(part.value) for part in plain)
    if len(text) > _LONGEST_STRING:
        return UNKNOWN
    return Const(text, interp.frame.site(node), settable=any(part.settable for part in plain))
