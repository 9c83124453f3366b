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
    frames,
    loops,
    methods,
    operators,
)
from typedburr.analysis.interpreter.values import UNKNOWN, Const, Items, StateValue, Value

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_LINKS = (ast.Attribute, ast.Subscript, ast.Await)


def other(run: "Run", node: ast.AST) -> Value:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            run.escape(run.evaluate(child))
    return UNKNOWN


def evaluate_for_effect(run: "Run", node: ast.expr) -> None:
    """An expression whose value is dropped."""
    if isinstance(node, (ast.Call, ast.Await)):
        _chain(run, node, dropped=True)
    else:
        run.evaluate(node)


def _chain(run: "Run", node: Any, dropped: bool = False) -> Value:
    """In a loop, since a builder's chain of calls nests deeper than Python recurses."""
    links = []
    while type(node) is ast.Call or isinstance(node, _LINKS):
        if type(node) is not ast.Await:
            links.append(node)
        node = node.func if type(node) is ast.Call else node.value
    value = run.evaluate(node)
    while links:
        link = links.pop()
        if type(link) is ast.Call:
            arguments = calls.arguments_of(run, link)
            given, value = arguments.values(), run.call(value, arguments, link)
            if dropped and not links and type(value) is StateValue:
                methods.note_dropped_result(run, value, given, link)
        elif type(link) is ast.Subscript:
            value = containers.load(run, value, run.evaluate(link.slice), link)
        elif links and type(links[-1]) is ast.Call:
            call = links.pop()
            value = methods.call(run, value, link.attr, call, dropped=dropped and not links)
        else:
            value = attributes.load(run, value, link.attr, link)
    return value


def _named(run: "Run", node: ast.NamedExpr) -> Value:
    value, inner = run.evaluate(node.value), run.frame
    while run.frame.kind == "comprehension" and run.frame.parent is not None:
        run.frame = run.frame.parent
    run.bind(node.target.id, value)
    run.frame = inner
    return value


def _yield(run: "Run", node: ast.Yield | ast.YieldFrom) -> Value:
    value = run.evaluate(node.value) if node.value else Const(None, run.frame.site(node))
    values = [value]
    if isinstance(node, ast.YieldFrom):
        items = containers.iterate(run, value)
        values = [*items.items, *items.perhaps, *([items.rest] if items.rest else ())]
    run.frame.yields = [*(run.frame.yields or ()), *map(run.snapshot, values)]
    return UNKNOWN


def _slice(run: "Run", node: ast.Slice) -> Value:
    other(run, node)
    return containers.SLICE


def _display(kind: str) -> Callable[["Run", Any], Items]:
    return lambda run, node: containers.display(run, kind, node)


HANDLERS: dict[type, Callable[["Run", Any], Value]] = {
    ast.Constant: lambda run, node: Const(node.value, run.frame.site(node)),
    ast.Name: lambda run, node: frames.look_up(run, node.id),
    ast.Call: _chain,
    **dict.fromkeys(_LINKS, _chain),
    ast.NamedExpr: _named,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
    ast.Slice: _slice,
    ast.List: _display("list"),
    ast.Tuple: _display("tuple"),
    ast.Set: _display("set"),
    ast.Dict: containers.dict_display,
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
