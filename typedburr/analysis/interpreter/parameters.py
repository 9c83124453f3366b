"""Matching the arguments of a call to the parameters of a function."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import (
    dicts,
    lists,
)
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Arguments,
    Const,
    Function,
    Value,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run


def bind(run: "Run", function: Function, given: Arguments) -> dict[str, Value] | None:
    """The function's variables at its start; ``None`` if the arguments do not fit."""
    signature = function.node.args
    positional = [*([function.receiver] if function.receiver else ()), *given.positional]
    keywords = {entry.key: entry for entry in given.keywords}
    exact = given.all_positional and given.all_keywords and not given.perhaps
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
            variables[each.arg] = entry.value if entry.certain else run.join(entry.value, UNKNOWN)
        elif exact and default is not None and not function.wrapped:
            variables[each.arg] = _default(run, function, default)
        else:
            variables[each.arg] = UNKNOWN
    extra = lists.holding(run, "tuple", positional[len(ordered) :])
    for value, _ in given.perhaps:
        run.escape(value)
    if signature.vararg:
        variables[signature.vararg.arg] = extra if exact else replace(extra, rest=UNKNOWN)
    if signature.kwarg:
        rest = dicts.from_keywords(run, keywords.values(), complete=given.all_keywords)
        variables[signature.kwarg.arg] = rest
    unused = (extra.items and not signature.vararg) or (keywords and not signature.kwarg)
    return None if unused else variables


def _default(run: "Run", function: Function, node: ast.expr) -> Value:
    """A mutable default is shared by all calls, so only constants and names are followed."""
    if isinstance(node, ast.Constant):
        return Const(node.value, function.frame.site(node))
    if isinstance(node, (ast.Name, ast.Attribute, ast.Tuple)) and not run.is_closure(function):
        return run.apart(function.frame).evaluate(node)
    return UNKNOWN
