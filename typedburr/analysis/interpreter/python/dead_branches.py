"""Branches of a helper that its caller may have ruled out, in a way that we cannot work out.

A helper serves many actions. Such a branch is followed for what it may do, but nothing in it
is reported.
"""

import ast

from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Choice,
    Const,
    Entries,
    External,
    FreeInput,
    Items,
)
from typedburr.analysis.interpreter.python import scopes
from typedburr.analysis.walking import names_in


def outcomes(interp: Interpreter, test: ast.expr) -> set[bool]:
    """The outcomes of ``test`` that may never happen for this caller."""
    if interp.stack.helper_call is None or not interp.stack.functions:
        return set()
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return {not outcome for outcome in outcomes(interp, operand)}
        case ast.BoolOp(op=operator, values=operands):
            needs_all = isinstance(operator, ast.And)
            return {needs_all} & {o for each in operands for o in outcomes(interp, each)}
        case ast.Name(id=name) if _replaces_none(interp, name):
            return {False}
        case ast.Compare(ast.Name(id=name), [comparison], [ast.Constant(value=None)]):
            if _replaces_none(interp, name):
                return {isinstance(comparison, (ast.Is, ast.Eq))}
    return {True, False} if _is_up_to_the_caller(interp, test) else set()


def _replaces_none(interp: Interpreter, name: str) -> bool:
    """Whether ``name`` is an optional parameter that was given, and so is likely not ``None``."""
    default = interp.stack.functions[-1].defaults.get(name)
    optional = type(default) is ast.Constant and default.value is None
    value = interp.current(scopes.look_up(interp, name))
    return optional and not isinstance(value, (Const, Choice, FreeInput, Items, Entries))


def _is_up_to_the_caller(interp: Interpreter, test: ast.expr) -> bool:
    """Whether ``test`` looks at nothing but arguments that are spelt out, or at their types."""
    function = interp.stack.functions[-1]
    signature = function.node.args
    parameters = [*function.parameters, signature.vararg, signature.kwarg]
    names = {each.arg for each in parameters if each is not None}
    of_type = isinstance(test, ast.Call) and getattr(test.func, "id", "") == "isinstance"
    found = False
    for node in names_in(test):
        value = interp.current(scopes.look_up(interp, node.id))
        spelt_out = isinstance(value, (Items, Entries)) or type(value) is Const
        if node.id in names and (spelt_out or (of_type and value.accumulates)):
            found = True
        elif node.id in names or not (of_type or isinstance(value, (Const, External))):
            return False
    return found
