"""Following all the code of a module: its top level, its functions and its actions."""

import ast
from collections.abc import Callable, Iterator

from typedburr.analysis.extraction import actions, effects
from typedburr.analysis.interpreter.assembly import top_level
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import (
    ClassDefined,
    Event,
    FunctionDefined,
    LibraryCalled,
)
from typedburr.analysis.interpreter.core.values import Function, FunctionNode
from typedburr.analysis.interpreter.framework.events import ActionDefined
from typedburr.analysis.project import Module

Definition = FunctionNode | ast.ClassDef
Wanted = Callable[[Definition], bool]


def interpreters_in(module: Module, wanted: Wanted) -> Iterator[tuple[Interpreter, bool]]:
    """The interpreter of the top level, then of each ``wanted`` function, however it is nested.

    With each comes whether it has followed an action.
    """
    pending = [(top_level(module), False)]
    seen: set[object] = set()
    while pending:
        interp, is_action = pending.pop()
        yield interp, is_action
        functions = [each.function for each in interp.recorder.of_type(FunctionDefined)]
        for _, found in actions_in(interp, wanted):
            # An action may call what defines it, and so define itself anew without end.
            new = [
                r for r in found.interpreters if (r.stack.checked if is_action else r) not in seen
            ]
            seen.update(new, [each.stack.checked for each in new])
            pending += [(each, True) for each in new if each.root.module is module]
        for function in functions:
            if function.node not in seen and function.frame.module is module:
                seen.add(function.node)
                if wanted(function.node):
                    pending.append((effects.follow(_as_bound(function), {})[0], False))


def _as_bound(function: Function) -> Function:
    """The function with its builtin decorators, which say what its first parameter is."""
    owner = function.frame.owner
    member = owner and owner.own(function.name)
    return member if type(member) is Function and member.node is function.node else function


def actions_in(interp: Interpreter, wanted: Wanted) -> Iterator[tuple[Event, actions.Summary]]:
    """Each action that the interpreter has seen defined, with the event."""
    for event in list(interp.recorder.events):  # following an action may add to them
        found = None
        try:
            if type(event) is ActionDefined and wanted(event.action.function.node):
                found = actions.summary(interp, event.action)
            elif type(event) is ClassDefined and wanted(event.cls.node):
                found = actions.class_summary(event.cls)
            elif type(event) is LibraryCalled:
                found = actions.summary(interp, event.call)
        except RecursionError:  # nested beyond what we follow, and so unknown
            continue
        if found is not None:
            yield event, found


def everything(node: Definition) -> bool:
    return True


def all_interpreters(module: Module) -> list[tuple[Interpreter, bool]]:
    """Empty while they are being worked out."""
    found: list[tuple[Interpreter, bool]] = module.project.once(
        (module, "interpreters"), lambda: list(interpreters_in(module, everything)), []
    )
    return found
