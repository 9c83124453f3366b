"""Everything in one module that the rules look at."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress

from typedburr.analysis.extraction import actions, effects, graphs
from typedburr.analysis.facts import ActionFacts, Declaration, Effects, Survey
from typedburr.analysis.interpreter.assembly import top_level
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import (
    ClassDefined,
    Event,
    FunctionDefined,
    Instantiated,
    LibraryCalled,
)
from typedburr.analysis.interpreter.core.values import Function, FunctionNode
from typedburr.analysis.interpreter.framework.events import (
    ActionDefined,
    Binding,
    GraphBuilt,
    RunningCall,
)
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
        for _, found in _actions_in(interp, wanted):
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


def _actions_in(interp: Interpreter, wanted: Wanted) -> Iterator[tuple[Event, actions.Summary]]:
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


def _everything(node: Definition) -> bool:
    return True


def survey(module: Module) -> Survey:
    found = Survey()
    classes: dict[Class, ActionFacts] = {}
    instantiated: set[Class] = set()
    for interp, is_action in interpreters_in(module, _everything):
        if not is_action:
            plain = Effects()
            effects.add_events(plain, interp)
            if plain.key_uses or plain.discarded or plain.mutations:
                found.actions.append(ActionFacts("", Declaration(), plain))
        instantiated.update(each.cls for each in interp.recorder.of_type(Instantiated))
        for event, summary in _actions_in(interp, _everything):
            if type(event) is ClassDefined:
                classes[event.cls] = summary.facts
            else:
                found.actions.append(summary.facts)
        with suppress(RecursionError):
            _add_graphs(found, interp)
    # A class that is abstract, or only ever a base, leaves its contract to its subclasses.
    bases = {ancestor for cls in classes for ancestor in cls.own_ancestors[1:]} - instantiated
    for cls, facts in classes.items():
        (found.bases if cls in bases or cls.is_abstract else found.actions).append(facts)
    found.subjects.update(("action", each.site) for each in found.actions if each.site)
    found.subjects.update(("graph", site) for _, site in found.graphs)
    return found


def _add_graphs(found: Survey, interp: Interpreter) -> None:
    for event in list(interp.recorder.events):
        if type(event) is GraphBuilt:
            found.graphs.append((graphs.graph_facts(interp, event.graph), event.graph.site))
        elif type(event) is RunningCall:
            found.calls.append(graphs.call_facts(interp, event))
        elif type(event) is Binding:
            found.calls.append(graphs.binding_facts(interp, event))
