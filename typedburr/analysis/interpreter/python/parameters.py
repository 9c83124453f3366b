"""Matching the arguments of a call to the parameters of a function."""

import ast
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import Arguments, Const, Function
from typedburr.analysis.interpreter.python import dicts, lists


def bind(interp: Interpreter, function: Function, arguments: Arguments) -> dict[str, Value] | None:
    """The function's variables at its start; ``None`` if the arguments do not fit."""
    signature = function.node.args
    positional = [*([function.receiver] if function.receiver else ()), *arguments.positional]
    keywords = {entry.key: entry for entry in arguments.keywords}
    exact = arguments.is_exact
    ordered = [*signature.posonlyargs, *signature.args]
    defaults = [*[None] * (len(ordered) - len(signature.defaults)), *signature.defaults]
    variables = {each.arg: value for each, value in zip(ordered, positional, strict=False)}
    for each, default in zip(
        [*ordered, *signature.kwonlyargs], [*defaults, *signature.kw_defaults], strict=True
    ):
        if each.arg in variables:
            continue
        entry = keywords.pop(each.arg, None)
        if entry is None and exact and default is None:
            return None
        if entry is not None:
            variables[each.arg] = (
                entry.value if entry.certain else interp.join(entry.value, UNKNOWN)
            )
        elif exact and default is not None and not function.wrapped:
            variables[each.arg] = _default(interp, function, default)
        else:
            variables[each.arg] = UNKNOWN
    extra = lists.holding(interp, "tuple", positional[len(ordered) :])
    for value, _ in arguments.perhaps:
        interp.escape(value)
    if signature.vararg:
        variables[signature.vararg.arg] = extra if exact else replace(extra, rest=UNKNOWN)
    if signature.kwarg:
        rest = dicts.from_keywords(interp, keywords.values(), complete=arguments.all_keywords)
        variables[signature.kwarg.arg] = rest
    unused = (extra.items and not signature.vararg) or (keywords and not signature.kwarg)
    return None if unused else variables


def _default(interp: Interpreter, function: Function, node: ast.expr) -> Value:
    """A mutable default is shared by all calls, so only constants and names are followed."""
    if isinstance(node, ast.Constant):
        return Const(node.value, function.frame.site(node))
    if isinstance(node, (ast.Name, ast.Attribute, ast.Tuple)) and not interp.is_closure(function):
        return interp.apart(function.frame).evaluate(node)
    return UNKNOWN
