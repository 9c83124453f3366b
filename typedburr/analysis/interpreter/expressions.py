"""Expressions: the table of their handlers, and chains of calls, attributes and subscripts."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from typedburr.analysis.interpreter import (
    attributes,
    branching,
    calls,
    containers,
    definitions,
    dicts,
    frames,
    lists,
    loops,
    methods,
    operators,
)
from typedburr.analysis.interpreter.values import UNKNOWN, Const, Items, Value, parts_of

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_LINKS = (ast.Call, ast.Attribute, ast.Subscript, ast.Await)


def other(run: "Run", node: ast.AST) -> Value:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            run.escape(run.evaluate(child))
    return UNKNOWN


def evaluate_for_effect(run: "Run", node: ast.expr) -> None:
    """An expression whose value is dropped."""
    pending = [node]
    while pending:
        match pending.pop():
            case ast.Call() as call:
                run.dropped.add(call)
            case ast.Await(value=inner) | ast.ListComp(elt=inner) | ast.BoolOp(values=[*_, inner]):
                pending.append(inner)
            case ast.IfExp(body=body, orelse=orelse):
                pending += [body, orelse]
    run.evaluate(node)


def _chain(run: "Run", node: ast.expr) -> Value:
    """In a loop, since a builder's chain of calls nests deeper than Python recurses."""
    links: list[ast.Call | ast.Attribute | ast.Subscript] = []
    while isinstance(node, _LINKS):
        if not isinstance(node, ast.Await):
            links.append(node)
        node = node.func if isinstance(node, ast.Call) else node.value
    value = run.evaluate(node)
    while links:
        link = links.pop()
        if isinstance(link, ast.Call):
            value = methods.call_value(run, value, calls.arguments_of(run, link), link)
        elif isinstance(link, ast.Subscript):
            value = containers.load(run, value, run.evaluate(link.slice), link)
        elif links and isinstance(call := links[-1], ast.Call):
            links.pop()
            value = methods.call(run, value, link.attr, call)
        else:
            value = attributes.load(run, value, link.attr, link)
    return value


def _named(run: "Run", node: ast.NamedExpr) -> Value:
    value = run.evaluate(node.value)
    inner = run.frame
    run.frame = inner.outside_comprehensions()
    run.bind(node.target.id, value)
    run.frame = inner
    return value


def _yield(run: "Run", node: ast.Yield | ast.YieldFrom) -> Value:
    value = run.evaluate(node.value) if node.value else Const(None, run.frame.site(node))
    values = [value]
    if isinstance(node, ast.YieldFrom):
        values = parts_of(containers.iterate(run, value))
    run.frame.yields.setdefault(node, []).extend(map(run.snapshot, values))
    run.bind(frames.LAST_YIELD, Const(node, run.frame.site(node)))
    return UNKNOWN


def _slice(run: "Run", node: ast.Slice) -> Value:
    other(run, node)
    return containers.SLICE


def _display(kind: str) -> Callable[["Run", Any], Items]:
    return lambda run, node: lists.display(run, kind, node)


HANDLERS: dict[type, Callable[["Run", Any], Value]] = {
    ast.Constant: lambda run, node: Const(node.value, run.frame.site(node)),
    ast.Name: lambda run, node: frames.look_up(run, node.id),
    **dict.fromkeys(_LINKS, _chain),
    ast.NamedExpr: _named,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
    ast.Slice: _slice,
    ast.List: _display("list"),
    ast.Tuple: _display("tuple"),
    ast.Set: _display("set"),
    ast.Dict: dicts.display,
    ast.Lambda: definitions.function_value,
    ast.BinOp: operators.binary_chain,
    ast.UnaryOp: operators.unary,
    ast.JoinedStr: operators.formatted,
    ast.BoolOp: branching.boolean,
    ast.IfExp: branching.conditional,
    ast.Compare: branching.compare,
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), loops.comprehension
    ),
}
