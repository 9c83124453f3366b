"""Calls of the form ``value.name(...)``, routed by what the value is."""

import ast
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import (
    attributes,
    builders,
    calls,
    dicts,
    held,
    lists,
    model_style,
    states,
)
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    ActionValue,
    Arguments,
    Builder,
    Built,
    Const,
    Entries,
    FreeInput,
    Held,
    Instance,
    Items,
    Lazy,
    Made,
    ModelValue,
    StateValue,
    Value,
)
from typedburr.analysis.walking import last_name

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_WORTH_LOOKING_UP = builders.RUNNING_METHODS | frozenset(
    "abuild add append bind build clear copy discard extend initialize_from insert items keys pop "
    "popitem remove setdefault update values".split()
)
_LOGGING = frozenset("critical debug error exception info log warning".split())
_SCHEDULERS = {"submit": 0, "run_in_executor": 1}
"""Methods that call a function with the arguments after it, and that function's position."""


def call(run: "Run", receiver: Value, name: str, node: ast.Call) -> Value:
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
        return states.method(run, receiver, name, given, node)
    if type(receiver) is Held:
        if (own := held.own_method(run, receiver, name)) is not None:
            return run.call(own, given, node)
        return held.method(run, receiver, name, given, node)
    if type(receiver) is Items:
        receiver = lists.as_dict_if_used_so(run, receiver, given.get(0, ""), name)
    if type(receiver) is Entries:
        return dicts.method(run, receiver, name, given, node)
    if type(receiver) is Items:
        return lists.method(run, receiver, name, given)
    if type(receiver) is Builder:
        return builders.builder_method(run, receiver, name, given, node)
    if type(receiver) is Built and name in builders.RUNNING_METHODS:
        return builders.running_method(run, receiver, name, given, node)
    if type(receiver) is ActionValue and name == "bind":
        return builders.bind(run, receiver, given)
    is_unknown = receiver is UNKNOWN or type(receiver) is FreeInput
    if name == "with_name" and not is_unknown:
        site = run.frame.site(node)
        return Made("with_name", given._replace(perhaps=((receiver, site),)), site)
    if type(receiver) is Const or (is_unknown and name in _LOGGING):
        return calls.unknown(run, given, intact=True)
    if name in _SCHEDULERS and type(receiver) is not Instance:
        calls.schedule(run, given, _SCHEDULERS[name], node)
    return call_value(run, attributes.load(run, receiver, name, node.func), given, node)


def call_value(run: "Run", callee: Value, given: Arguments, node: ast.Call) -> Value:
    """Call ``callee``, and note it if that drops a State whose changes nothing else has seen."""
    start = len(run.events)
    result = run.call(callee, given, node)
    if node not in run.dropped or type(result) is not StateValue or result.doubtful:
        return result
    before = [each for each in given.values() if type(each) is StateValue]
    if [each.origin for each in (*before, result)] == ["action", "action"]:
        handed_on = ("may read", None) in run.events[start:]
        if result.writes - before[0].writes and not handed_on:
            states.note_discarded(run, last_name(node.func) or "the helper", node)
    return result
