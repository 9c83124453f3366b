"""Calls of the form ``value.name(...)``, routed by what the value is."""

import ast

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Const,
    Declared,
    Entries,
    Function,
    Instance,
    Items,
    Lazy,
    OneOf,
    Reached,
    is_none,
    may_be_none,
)
from typedburr.analysis.interpreter.python import (
    attributes,
    branching,
    callbacks,
    calls,
    dicts,
    lists,
    places,
)

_CONTAINER_METHODS = frozenset(
    "add append clear copy discard extend insert items keys pop popitem remove setdefault update "
    "values".split()
)
_LOGGING = frozenset("critical debug error exception info log warning".split())
_SCHEDULERS = {"submit": 0, "run_in_executor": 1}
"""Methods that call a function with the arguments after it, and that function's position."""


def call(interp: Interpreter, receiver: Value, name: str, node: ast.Call) -> Value:
    arguments = calls.arguments_of(interp, node)
    if type(receiver) is Lazy and (name in _CONTAINER_METHODS or interp.models.has_method(name)):
        lazy, receiver = receiver, interp.force(receiver)
        if is_none(receiver) and lazy.attribute and lazy.arguments is None:  # it is set elsewhere
            owner = interp.force(lazy.base)
            receiver = interp.filled(places.to_fill(interp, owner, lazy.attribute, lazy.node))
    receiver = interp.current(receiver)
    modelled = interp.behaviour(receiver).method
    if modelled and (result := modelled(interp, receiver, name, arguments, node)):
        return result
    if type(receiver) is Items:
        receiver = lists.as_dict_if_used_so(interp, receiver, arguments.get(0, ""), name)
    shared = places.method(interp, receiver, name, arguments)
    if type(receiver) is Entries:
        result = dicts.method(interp, receiver, name, arguments, node)
        return shared if result is UNKNOWN and shared else result
    if shared is not None:
        interp.unknown_call(arguments)
        return shared
    if type(receiver) is Items:
        return lists.method(interp, receiver, name, arguments)
    modelled = interp.models.methods.get(name)
    if modelled and (result := modelled(interp, receiver, name, arguments, node)):
        return result
    is_unknown = receiver is UNKNOWN or isinstance(receiver, (Declared, OneOf, Reached))
    if type(receiver) is Const or (is_unknown and name in _LOGGING):
        return interp.unknown_call(arguments, intact=True)
    if name in _SCHEDULERS and type(receiver) is not Instance:
        callbacks.schedule(interp, arguments, _SCHEDULERS[name], node)
    return call_value(interp, attributes.load(interp, receiver, name, node.func), arguments, node)


def call_value(interp: Interpreter, callee: Value, arguments: Arguments, node: ast.Call) -> Value:
    mark = interp.recorder.mark()
    result = interp.call(callee, arguments, node)
    if node in interp.dropped:
        interp.models.result_dropped(interp, result, arguments, mark, node)
        is_own = interp.stack.in_trial and isinstance(callee, (Function, Lazy))
        if is_own and any(map(may_be_none, arguments.values())):
            branching.narrow(interp, node)  # it may be there to refuse None
    return result
