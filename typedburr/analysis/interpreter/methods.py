"""Calls of the form ``value.name(...)``, routed by what the value is."""

import ast
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import (
    attributes,
    builders,
    calls,
    containers,
    held,
    model_style,
    states,
)
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    ActionValue,
    Builder,
    Built,
    Const,
    Entries,
    Held,
    Items,
    Lazy,
    Made,
    ModelValue,
    StateValue,
    Value,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_WORTH_LOOKING_UP = builders.RUNNING_METHODS | frozenset(
    "abuild add append bind build clear copy discard extend initialize_from insert items keys pop "
    "popitem remove setdefault update values".split()
)
_LOGGING = frozenset("critical debug error exception info log warning".split())


def call(run: "Run", receiver: Value, name: str, node: ast.Call, *, dropped: bool) -> Value:
    """``dropped`` says that the result is not used."""
    given = calls.arguments_of(run, node)
    if type(receiver) is Lazy and (name in _WORTH_LOOKING_UP or name.startswith("with_")):
        receiver = run.force(receiver)
    receiver = run.current(receiver)
    if type(receiver) is ModelValue:
        if (result := model_style.method(run, receiver, name, given, node)) is not None:
            return result
        if name == "get" and states.as_mapping(receiver) is not None:
            receiver = receiver.state
    if type(receiver) is StateValue:
        return states.method(run, receiver, name, given, node, dropped=dropped)
    if type(receiver) is Held:
        return held.method(run, receiver, name, given, node, dropped=dropped)
    if type(receiver) is Entries:
        return containers.dict_method(run, receiver, name, given, node)
    if type(receiver) is Items:
        return containers.list_method(run, receiver, name, given)
    if type(receiver) is Builder:
        return builders.builder_method(run, receiver, name, given, node)
    if type(receiver) is Built and name in builders.RUNNING_METHODS:
        return builders.running_method(run, receiver, name, given, node)
    if type(receiver) is ActionValue and name == "bind":
        return builders.bind(run, receiver, given)
    if name == "with_name" and receiver is not UNKNOWN:
        return Made(
            "with_name",
            given._replace(perhaps=((receiver, run.frame.site(node)),)),
            run.frame.site(node),
        )
    if type(receiver) is Const or (receiver is UNKNOWN and name in _LOGGING):
        return calls.unknown(run, given, intact=True)
    callee = attributes.load(run, receiver, name, node.func)
    result = run.call(callee, given, node)
    if dropped and type(result) is StateValue:
        note_dropped_result(run, result, given.values(), node)
    return result


def note_dropped_result(run: "Run", result: StateValue, given: list[Value], node: ast.Call) -> None:
    """A helper that was called as a statement made changes that only its result has."""
    before = [value for value in given if type(value) is StateValue and value.origin == "action"]
    if result.origin == "action" and not result.doubtful and len(before) == 1:
        if result.writes - before[0].writes:
            callee = node.func
            name = getattr(callee, "attr", None) or getattr(callee, "id", "the helper")
            run.record("discarded", run.access("", name, node))
