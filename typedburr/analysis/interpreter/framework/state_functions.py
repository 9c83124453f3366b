"""Functions of the standard library that reach into the state: ``getattr``, ``heapq`` and kin."""

import ast

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.modelling import Handler
from typedburr.analysis.interpreter.core.values import Arguments, strings
from typedburr.analysis.interpreter.framework import state_parts
from typedburr.analysis.interpreter.framework.events import KeyUsed
from typedburr.analysis.interpreter.framework.values import ModelValue, StatePart
from typedburr.analysis.interpreter.python import attributes

_IN_PLACE = (
    *("heapq." + name for name in "heapify heappop heappush heappushpop heapreplace".split()),
    *("bisect." + name for name in ("insort", "insort_left", "insort_right")),
    *("random.shuffle", "operator.setitem", "operator.delitem"),
)


def _in_place(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    if type(target := arguments.get(0, "")) is StatePart:
        state_parts.edit(interp, target, node)
    return interp.unknown_call(arguments)


def _by_name(verb: str) -> Handler:
    def access(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
        names = (
            strings(interp.force(arguments.positional[1]))
            if len(arguments.positional) > 1
            else None
        )
        owner = arguments.get(0, "") or UNKNOWN
        if names is None or len(names) > 1 or not isinstance(owner, (ModelValue, StatePart)):
            return interp.unknown_call(arguments)
        name = str(names[0].value)
        if verb == "store":
            attributes.store(interp, owner, name, arguments.get(2, "") or UNKNOWN, node)
            return UNKNOWN
        guarded = verb == "test" or len(arguments.positional) > 2
        interp.path.catching += guarded
        mark = interp.recorder.mark()
        value = attributes.load(interp, owner, name, node)
        interp.path.catching -= guarded
        if guarded:  # it is fair to ask for what the model may lack
            for event in interp.recorder.of_type(KeyUsed, since=mark):
                event.checked = None
        return UNKNOWN if verb == "test" else value

    return access


FUNCTIONS: dict[str, Handler] = {
    "builtins.getattr": _by_name("load"),
    "builtins.hasattr": _by_name("test"),
    "builtins.setattr": _by_name("store"),
    "builtins.delattr": _by_name("store"),
    **dict.fromkeys(_IN_PLACE, _in_place),
}
