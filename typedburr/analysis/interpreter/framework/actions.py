"""Functions that a decorator makes into actions."""

import ast
from dataclasses import replace

from typedburr.analysis.api import ACTION_DECORATORS
from typedburr.analysis.interpreter.core.base_value import NOT_NONE, UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.modelling import Behaviour
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Const,
    Declared,
    Entry,
    Function,
    LibraryCall,
    OneOf,
    Reached,
)
from typedburr.analysis.interpreter.framework.events import ActionDefined, Binding
from typedburr.analysis.interpreter.framework.values import ActionValue
from typedburr.analysis.interpreter.python import definitions


def decorate(interp: Interpreter, decorator: LibraryCall, value: Value) -> Value | None:
    if decorator.name not in ACTION_DECORATORS:
        return None
    function = value.function if type(value) is ActionValue else value
    if type(function) is not Function:
        return UNKNOWN
    if function.frame.owner is not None and not _takes_self(function):
        function = replace(function, kind="staticmethod")
    action = ActionValue(function, decorator)
    interp.record(ActionDefined(action))
    return action


def _takes_self(function: Function) -> bool:
    """An action in a class body may be a method, or a function that is only grouped there."""
    ordered = [*function.node.args.posonlyargs, *function.node.args.args]
    return bool(ordered) and ordered[0].arg in ("self", "cls")


def apply(
    interp: Interpreter, decorator: LibraryCall, arguments: Arguments, node: ast.AST
) -> Value:
    """``action(...)(function)``, or a call of ``partial(action, ...)``."""
    if decorator.name == "partial":
        fixed = decorator.arguments
        keywords = {entry.key: entry for entry in fixed.keywords + arguments.keywords}
        arguments = arguments._replace(
            positional=fixed.positional[1:] + arguments.positional,
            sites=fixed.sites[1:] + arguments.sites,
            keywords=tuple(keywords.values()),
            all_keywords=fixed.all_keywords and arguments.all_keywords,
        )
        return interp.call(fixed.positional[0], arguments, node)
    if len(arguments.positional) != 1:
        return interp.unknown_call(arguments)
    return definitions.decorate(interp, decorator, interp.force(arguments.positional[0]))


def with_name(
    interp: Interpreter, action: Value, name: str, arguments: Arguments, node: ast.Call
) -> Value | None:
    if action is UNKNOWN or isinstance(action, (Declared, OneOf, Reached)):
        return None
    site = interp.frame.site(node)
    return LibraryCall("with_name", arguments._replace(perhaps=((action, site),)), site)


def _call(interp: Interpreter, action: ActionValue, arguments: Arguments, node: ast.AST) -> Value:
    if action.decorator.name != "pydantic_action":
        bound = tuple(Entry(name, UNKNOWN, interp.frame.site(node)) for name, _ in action.bound)
        arguments = arguments._replace(keywords=bound + arguments.keywords)
    return interp.call(action.function, arguments, node, follow=True)


def _method(
    interp: Interpreter, action: ActionValue, name: str, arguments: Arguments, node: ast.Call
) -> Value | None:
    if name != "bind":
        return None
    interp.record(Binding(action, arguments.keywords))
    interp.unknown_call(arguments)
    names = {str(e.key): _as_bound(e.value) for e in arguments.keywords if e.certain}
    all_bound = (
        action.all_bound and arguments.all_keywords and len(names) == len(arguments.keywords)
    )
    return replace(action, bound=tuple((dict(action.bound) | names).items()), all_bound=all_bound)


def _as_bound(value: Value) -> Value:
    return replace(value, settable=False) if type(value) is Const else NOT_NONE


def _attribute(interp: Interpreter, action: ActionValue, name: str, node: ast.AST) -> Value | None:
    function = action.function
    if name == "__name__" and function.frame.kind == "module" and not function.wrapped:
        return Const(function.name, interp.frame.site(node))
    return action if name == "action_function" else None


BEHAVIOUR = Behaviour(attribute=_attribute, call=_call, method=_method)
