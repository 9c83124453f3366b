"""The methods of an application, and what they return."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from typedburr.analysis.api import (
    ANSWERING_METHODS,
    RUNNING_METHODS,
    SYNC_METHODS,
    UPDATING_METHODS,
)
from typedburr.analysis.facts import Name
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.modelling import Behaviour
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Function,
    Instance,
    Items,
    Lazy,
    ModuleRef,
    OneOf,
    Reached,
    is_none,
    strings,
)
from typedburr.analysis.interpreter.framework import builders
from typedburr.analysis.interpreter.framework.events import RunningCall
from typedburr.analysis.interpreter.framework.values import BuiltGraph, StateValue
from typedburr.analysis.interpreter.python import branching
from typedburr.analysis.project import Module
from typedburr.analysis.walking import last_name, walk

METHODS = RUNNING_METHODS | UPDATING_METHODS | ANSWERING_METHODS | {"get_next_action"}

_HALTS = ("halt_after", "halt_before")
_ATTRIBUTES = {
    ("action", "name"): "name",
    ("event", "action"): "name",
    ("event", "result"): "result",
}
ONLY_LOOK = frozenset("has_next_action partition_key uid visualize".split())
_LEAVES_A_LOOP = (ast.Break, ast.Return, ast.Raise, ast.Yield)
_CALLS_ONE = re.compile(rf"\.(?:{'|'.join(sorted(RUNNING_METHODS | ANSWERING_METHODS))})\(")
_SOUNDS_LIKE_ONE = re.compile("agent|app|bot|build|create|flow|graph|machine|make", re.IGNORECASE)


@dataclass(slots=True, eq=False)
class Returned(Value):
    """A part of what a running method returns."""

    call: RunningCall
    part: str
    """"action", its "name", the "result", a stream's "container", or an "event"."""

    def joined(self, other: "Returned", lose: Callable[[Value], None]) -> Value | None:
        """Each pass of a loop makes the call anew, and only the last pass is kept."""
        return other if (self.call.call, self.part) == (other.call.call, other.part) else None

    def from_outside(self) -> Value:
        return UNKNOWN


def method(
    interp: Interpreter, target: Value, name: str, arguments: Arguments, node: ast.Call
) -> Value | None:
    """``target`` may also be unknown yet, or for good."""
    is_surely_ours = any(entry.key in _HALTS for entry in arguments.keywords)
    if name not in METHODS or not (
        isinstance(target, (BuiltGraph, OneOf, Reached)) or is_surely_ours
    ):
        return None
    if isinstance(target, (Instance, Class, ModuleRef)):
        return None  # the user's own method, which may well pass its arguments on
    site, helper_call = builders.method_site(interp, node), interp.stack.helper_call
    if helper_call is not None and helper_call.source is not site.source:
        site = helper_call
    call = RunningCall(target, name, site, interp.frame.site(node), is_surely_ours=is_surely_ours)
    if interp.path.is_fresh(target):
        interp.path.first_uses[target] = node, helper_call
    is_first = interp.path.first_uses.get(target) == (node, helper_call)
    call.is_first = is_first and not _is_shared(interp, node)
    call.may_repeat = bool(interp.path.loops or helper_call)
    call.is_quiet = interp.path.is_quiet
    interp.record(call)
    interp.path.touched.add(target)
    if name in RUNNING_METHODS:
        streams = "stream" in name
        call.halts = tuple(
            builders.argument(interp, arguments, index if streams else None, parameter, site)
            for index, parameter in enumerate(_HALTS)
        )
        position = 2 if streams else 0 if name.endswith("step") else None
        call.inputs = builders.argument(interp, arguments, position, "inputs", site)
        call.runs_on = is_none(arguments.get(None, "max_steps")) and _runs_on(interp, name, node)
    elif name in ANSWERING_METHODS:
        call.inputs = builders.argument(interp, arguments, 1, "values", site)
    is_known = type(target) is BuiltGraph or is_surely_ours
    interp.unknown_call(arguments, intact=is_known and call.inputs is not None)
    return _returned(interp, call)


def _runs_on(interp: Interpreter, method: str, node: ast.Call) -> bool:
    """Whether it goes on until a halt. A generator does only for as long as it is asked."""
    if method.endswith(("run", "stream_result")):
        return True
    loop = interp.statement
    if not (isinstance(loop, (ast.For, ast.AsyncFor)) and loop.iter is node):
        return False
    receiver = last_name(getattr(node.func, "value", None)) or None
    body = [each for statement in loop.body for each in walk(statement)]
    return not any(isinstance(each, _LEAVES_A_LOOP) or last_name(each) == receiver for each in body)


def _is_shared(interp: Interpreter, node: ast.Call) -> bool:
    """Whether the receiver is a global that a function may have run already."""
    receiver = getattr(node.func, "value", None)
    is_global = interp.root.kind == "module" and type(receiver) is ast.Name
    return is_global and interp.root.module.globals.used_in_function(last_name(receiver))


def _returned(interp: Interpreter, call: RunningCall) -> Value:
    action = Returned(call, "action")
    name = call.method if call.method in SYNC_METHODS else call.method.removeprefix("a")
    if name == "get_next_action":
        return action
    if name in ("step", "run", "iterate"):
        step = Items("tuple", (action, Returned(call, "result"), state_of(interp, call.target)))
    elif name in ("stream_result", "stream_iterate"):
        step = Items("tuple", (action, Returned(call, "container")))
    else:
        return Items("list", rest=Returned(call, "event")) if name == "events" else UNKNOWN
    return Items("list", rest=step, depth=2) if name.endswith("iterate") else step


def state_of(interp: Interpreter, app: Value) -> Value:
    state = StateValue("other", sets_unknown=True, writes_unknown=True, taken_from=app)
    if isinstance(app, (OneOf, Reached)):
        return replace(state, origin="parameter")  # it may be no State at all
    if type(app) is not BuiltGraph or not app.builder.is_application:
        return UNKNOWN
    return replace(state, model=builders.model_class(interp, app.builder), application=app.site)


def may_be_one(interp: Interpreter, callee: Value, argument: Value) -> bool:
    """Whether a function or a class that may run an application is handed one.

    Finding out reads other modules, so it takes a sign: the callee's module runs something, or
    the argument comes from a function of a module that builds, or from one with a telling name.
    """
    if not isinstance(argument, (Lazy, OneOf)):
        return False
    is_driver = isinstance(callee, (Function, Class)) and _has(callee.frame.module, _CALLS_ONE)
    if isinstance(argument, OneOf):
        return is_driver
    source = argument.base if argument.arguments is not None else argument
    if type(source) is Function:
        is_likely = "build(" in source.frame.module.source.text
    else:
        is_likely = type(source) is Lazy and bool(_SOUNDS_LIKE_ONE.search(source.attribute or ""))
    return (is_driver or is_likely) and isinstance(interp.force(argument), (BuiltGraph, OneOf))


def _has(module: Module, pattern: re.Pattern[str]) -> bool:
    return bool(module.project.once((module, pattern), lambda: pattern.search(module.source.text)))


def _attribute(interp: Interpreter, app: Value, name: str, node: ast.AST) -> Value | None:
    if name == "state":
        return state_of(interp, app)
    if name == "requests":  # like events, they name actions at any depth
        site = interp.frame.site(node)
        interp.record(call := RunningCall(app, name, site, site))
        return Items("list", rest=Returned(call, "event"))
    return UNKNOWN if name in ONLY_LOOK and type(app) is BuiltGraph else None


def _escape(interp: Interpreter, value: Value, intact: bool) -> None:
    if not intact:
        interp.path.touched.add(value)


def _part_of(interp: Interpreter, value: Returned, name: str, node: ast.AST) -> Value | None:
    part = _ATTRIBUTES.get((value.part, name))
    return Returned(value.call, part) if part else None


def _match(interp: Interpreter, value: Returned, pattern: ast.pattern) -> None:
    """``case StepFinished(action="name")``."""
    if value.part == "event" and isinstance(pattern, ast.MatchClass):
        for name, inner in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
            if name == "action":
                branching.matches(Returned(value.call, "name"), inner, interp)


def _compared(interp: Interpreter, value: Returned, other: Value, node: ast.AST) -> None:
    # A loop's variable, such as `previous`, may start as no action's name.
    may_vary = interp.path.loops and type(node) is ast.Name and not node.id.isupper()
    if value.part != "name" or may_vary:
        return
    other = interp.force(other)
    for each in other.items if type(other) is Items else [other]:
        value.call.compared += _names(interp, each, node)


def _names(interp: Interpreter, value: Value, node: ast.AST) -> list[Name]:
    options = strings(interp.force(value)) or ()
    site = interp.frame.site(node)
    return [Name(str(each.value), each.site.within(site)) for each in options]


def _item(interp: Interpreter, value: Returned, key: Value, node: ast.AST) -> Value:
    if value.part == "result" and value not in interp.path.touched and not interp.path.catching:
        value.call.result_keys += _names(interp, key, node)
    return UNKNOWN


def _contains(interp: Interpreter, value: Returned, key: Value, node: ast.AST) -> None:
    interp.path.touched.add(value)  # the code allows for keys that it may lack


def _method(
    interp: Interpreter, value: Returned, name: str, arguments: Arguments, node: ast.Call
) -> Value | None:
    if (value.part, name) == ("container", "get"):
        result = Returned(value.call, "result")
        return Items("tuple", (result, state_of(interp, value.call.target)))
    if (value.part, name) == ("result", "get"):
        keys = _names(interp, arguments.get(0, "") or UNKNOWN, node)
        value.call.optional_keys.update(key.text for key in keys)
        return interp.unknown_call(arguments)
    return None


BEHAVIOUR = Behaviour(attribute=_attribute, method=method, escape=_escape)
UNKNOWN_FOR_NOW = Behaviour(attribute=_attribute)
RETURNED = Behaviour(
    attribute=_part_of,
    compared=_compared,
    match=_match,
    item=_item,
    contains=_contains,
    method=_method,
    escape=_escape,
)
