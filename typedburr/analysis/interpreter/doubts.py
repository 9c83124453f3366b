"""Branches of a helper that its caller may have ruled out, in a way that we cannot work out.

A helper serves many actions. Such a branch is followed for what it may do, but nothing in it
is reported.
"""

import ast
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import annotations, frames
from typedburr.analysis.interpreter.values import (
    Choice,
    Const,
    Entries,
    External,
    FreeInput,
    Items,
    StateValue,
)
from typedburr.analysis.walking import names_in

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run


def doubted_outcomes(run: "Run", test: ast.expr) -> set[bool]:
    if run.helper_call is None or not run.stack:
        return set()
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return {not outcome for outcome in doubted_outcomes(run, operand)}
        case ast.BoolOp(op=operator, values=operands):
            needs_all = isinstance(operator, ast.And)
            return {needs_all} & {o for each in operands for o in doubted_outcomes(run, each)}
        case ast.Name(id=name) if _replaces_none(run, name):
            return {False}
        case ast.Compare(ast.Name(id=name), [comparison], [ast.Constant(value=None)]):
            if _replaces_none(run, name):
                return {isinstance(comparison, (ast.Is, ast.Eq))}
    return {True, False} if _is_up_to_the_caller(run, test) else set()


def _replaces_none(run: "Run", name: str) -> bool:
    """Whether ``name`` is an optional parameter that was given, and so is likely not ``None``."""
    signature = run.stack[-1].node.args
    defaults = [
        *zip(reversed(signature.args), reversed(signature.defaults), strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    optional = any(
        parameter.arg == name and type(default) is ast.Constant and default.value is None
        for parameter, default in defaults
    )
    value = run.current(frames.look_up(run, name))
    return optional and not isinstance(value, (Const, Choice, FreeInput, Items, Entries))


def _is_up_to_the_caller(run: "Run", test: ast.expr) -> bool:
    """Whether ``test`` looks at nothing but arguments that are spelt out, or at their types."""
    function = run.stack[-1]
    signature = function.node.args
    parameters = [*annotations.parameters(function), signature.vararg, signature.kwarg]
    names = {each.arg for each in parameters if each is not None}
    of_type = isinstance(test, ast.Call) and getattr(test.func, "id", "") == "isinstance"
    found = False
    for node in names_in(test):
        value = run.current(frames.look_up(run, node.id))
        spelt_out = isinstance(value, (Items, Entries)) or type(value) is Const
        if node.id in names and (spelt_out or (of_type and type(value) is StateValue)):
            found = True
        elif node.id in names or not (of_type or isinstance(value, (Const, External))):
            return False
    return found
