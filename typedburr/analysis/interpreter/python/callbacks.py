"""Functions that unknown code is handed, and may call."""

import ast

from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import NotFollowed
from typedburr.analysis.interpreter.core.values import ANY_ARGUMENTS, Arguments, Function
from typedburr.analysis.walking import walk


def call_back(interp: Interpreter, function: Function) -> None:
    reaches_state = function.receiver is not None and interp.tracks(function.receiver)
    if (reaches_state or interp.is_closure(function)) and function not in interp.stack.functions:
        if interp.stack.in_trial and any(
            type(each) is ast.Nonlocal for each in walk(function.node)
        ):
            interp.record(NotFollowed(interp.reported_site(), "a callback may be sure to run"))
        _call_perhaps(interp, function, ANY_ARGUMENTS, function.node)


def schedule(interp: Interpreter, arguments: Arguments, position: int, node: ast.AST) -> None:
    """The argument at ``position`` may be called with those after it, and with others."""
    passed_on = ANY_ARGUMENTS._replace(
        positional=arguments.positional[position + 1 :], keywords=arguments.keywords
    )
    if position < len(arguments.positional) and any(interp.tracks(v) for v in passed_on.values()):
        if type(function := interp.force(arguments.positional[position])) is Function:
            _call_perhaps(interp, function, passed_on, node)


def _call_perhaps(
    interp: Interpreter, function: Function, arguments: Arguments, node: ast.AST
) -> None:
    interp.path.catching += 1
    interp.escape(interp.perhaps(lambda: interp.call(function, arguments, node, follow=True)))
    interp.path.catching -= 1
