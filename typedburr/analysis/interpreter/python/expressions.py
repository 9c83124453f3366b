"""Expressions: the table of their handlers, and chains of calls, attributes and subscripts."""

import ast
from collections.abc import Callable
from typing import Any

from typedburr.analysis.interpreter.core.base_value import MAYBE_NONE, UNKNOWN, Value
from typedburr.analysis.interpreter.core.frames import LAST_YIELD
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import Const, Entries, Items, Place, parts_of
from typedburr.analysis.interpreter.python import (
    attributes,
    branching,
    calls,
    containers,
    definitions,
    dicts,
    lists,
    loops,
    methods,
    operators,
    scopes,
    subscripts,
)
from typedburr.analysis.walking import last_name

_LINKS = (ast.Call, ast.Attribute, ast.Subscript, ast.Await)
_IN_THREAD = ("to_thread", "run_in_threadpool")


def other(interp: Interpreter, node: ast.AST) -> Value:
    """Syntax that we do not know may do anything to the values in it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            interp.escape(interp.evaluate(child))
    return UNKNOWN


def evaluate_for_effect(interp: Interpreter, node: ast.expr) -> None:
    """An expression whose value is dropped."""
    pending = [node]
    while pending:
        match pending.pop():
            case ast.Call() as call:
                interp.dropped.add(call)
            case ast.Await(value=inner) | ast.ListComp(elt=inner) | ast.BoolOp(values=[*_, inner]):
                pending.append(inner)
            case ast.IfExp(body=body, orelse=orelse):
                pending += [body, orelse]
    interp.evaluate(node)


def _chain(interp: Interpreter, node: ast.expr) -> Value:
    """In a loop, since a builder's chain of calls nests deeper than Python recurses."""
    links: list[ast.Call | ast.Attribute | ast.Subscript] = []
    while isinstance(node, _LINKS):
        if type(node) is ast.Call and node.args and type(node.args[0]) is ast.Attribute:
            node = _without_thread(interp, node)
        if not isinstance(node, ast.Await):
            links.append(node)
        node = node.func if isinstance(node, ast.Call) else node.value
    value = interp.evaluate(node)
    if value is MAYBE_NONE and links and type(node) is ast.Name:
        interp.bind(node.id, UNKNOWN)  # a path on which it is None ends here
    while links:
        link = links.pop()
        if isinstance(link, ast.Call):
            value = methods.call_value(interp, value, calls.arguments_of(interp, link), link)
        elif isinstance(link, ast.Subscript):
            value = subscripts.load(interp, value, interp.evaluate(link.slice), link)
        elif links and isinstance(call := links[-1], ast.Call):
            links.pop()
            value = methods.call(interp, value, link.attr, call)
        else:
            value = attributes.load(interp, value, link.attr, link)
    return value


def _without_thread(interp: Interpreter, call: ast.Call) -> ast.Call:
    """``app.run(...)`` for ``to_thread(app.run, ...)``."""
    method, *rest = call.args
    if last_name(call.func) not in _IN_THREAD or not interp.models.has_method(last_name(method)):
        return call
    direct: ast.Call = interp.project.once(  # every visit has to get the same node
        (call, "direct"), lambda: ast.copy_location(ast.Call(method, rest, call.keywords), call)
    )
    return direct


def _named(interp: Interpreter, node: ast.NamedExpr) -> Value:
    value = interp.evaluate(node.value)
    inner = interp.frame
    interp.frame = inner.outside_comprehensions()
    interp.bind(node.target.id, value)
    interp.frame = inner
    return value


def _yield(interp: Interpreter, node: ast.Yield | ast.YieldFrom) -> Value:
    value = interp.evaluate(node.value) if node.value else Const(None, interp.frame.site(node))
    values = [value]
    if type(value) is Entries and any("lifespan" in f.name for f in interp.stack.functions[-1:]):
        for entry in value.entries:  # Starlette gives them to each request's state
            interp.fill(Place("state", entry.key), entry.value)
    if isinstance(node, ast.YieldFrom):
        values = parts_of(containers.iterate(interp, value))
    interp.frame.yields.setdefault(node, []).extend(map(interp.snapshot, values))
    interp.bind(LAST_YIELD, Const(node, interp.frame.site(node)))
    return UNKNOWN


def _slice(interp: Interpreter, node: ast.Slice) -> Value:
    other(interp, node)
    return containers.SLICE


def _display(kind: str) -> Callable[[Interpreter, Any], Items]:
    return lambda interp, node: lists.display(interp, kind, node)


HANDLERS: dict[type, Callable[[Interpreter, Any], Value]] = {
    ast.Constant: lambda interp, node: Const(node.value, interp.frame.site(node)),
    ast.Name: lambda interp, node: scopes.look_up(interp, node.id),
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
