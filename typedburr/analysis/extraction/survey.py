"""Everything in one module that the rules look at."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from typedburr.analysis.extraction import actions, effects, graphs
from typedburr.analysis.facts import ActionFacts, Declaration, Effects
from typedburr.analysis.facts import Survey as Survey
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.values import ActionValue, Function, FunctionNode, Value
from typedburr.analysis.project import Module

Definition = FunctionNode | ast.ClassDef
Wanted = Callable[[Definition], bool]

_ACTIONS = ("action", "class", "made")
"""The kinds of event that may define one."""
_GRAPH_EVENTS = ("built", "call", "binding")


def runs_in(module: Module, wanted: Wanted) -> Iterator[tuple[Run, bool]]:
    """The run of the top level, then of each ``wanted`` function, however deeply it is nested.

    With each comes whether it is the run of an action.
    """
    pending = [(Run.top_level(module), False)]
    seen: set[object] = set()
    while pending:
        run, is_action = pending.pop()
        yield run, is_action
        defined = list(run.events)  # following an action may add to them
        for kind, value in defined:
            if kind in _ACTIONS and (found := _summary(run, kind, value, wanted)) is not None:
                # An action may call what defines it, and so define itself anew without end.
                new = [r for r in found.runs if (r.entered if is_action else r) not in seen]
                seen.update(new, [each.entered for each in new])
                pending += [(each, True) for each in new if each.root.module is module]
        for kind, function in defined:
            if kind == "function" and function.node not in seen and function.frame.module is module:
                seen.add(function.node)
                if wanted(function.node):
                    pending.append((effects.follow(_as_bound(function), {})[0], False))


def _as_bound(function: Function) -> Function:
    """The function with its builtin decorators, which say what its first parameter is."""
    owner = function.frame.owner
    member = owner and owner.own(function.name)
    return member if type(member) is Function and member.node is function.node else function


def _summary(run: Run, kind: str, value: Value, wanted: Wanted) -> actions.Summary | None:
    with suppress(RecursionError):  # nested beyond what we follow, and so unknown
        if isinstance(value, ActionValue) and wanted(value.function.node):
            return actions.summary(run, value)
        if isinstance(value, Class) and wanted(value.node):
            return actions.class_summary(value)
        if kind == "made":
            return actions.summary(run, value)
    return None


def _everything(node: Definition) -> bool:
    return True


def survey(module: Module) -> Survey:
    found = Survey()
    classes: dict[Class, ActionFacts] = {}
    instantiated = set()
    for run, is_action in runs_in(module, _everything):
        if not is_action:
            plain = Effects()
            effects.add_events(plain, run)
            if plain.uses or plain.discarded or plain.mutations:
                found.actions.append(ActionFacts("", Declaration(), plain))
        for kind, event in run.events:
            if kind == "instance":
                instantiated.add(event)
            elif kind in _GRAPH_EVENTS:
                with suppress(RecursionError):
                    _add_graph_event(found, run, kind, event)
            elif kind not in _ACTIONS:
                continue
            elif (summary := _summary(run, kind, event, _everything)) is None:
                continue
            elif kind == "class":
                classes[event] = summary.facts
            else:
                found.actions.append(summary.facts)
    # A class that is abstract, or only ever a base, leaves its contract to its subclasses.
    bases = {ancestor for cls in classes for ancestor in cls.own_ancestors[1:]} - instantiated
    found.actions += [
        facts for cls, facts in classes.items() if cls not in bases and not cls.is_abstract
    ]
    found.subjects.update(("action", each.site) for each in found.actions if each.site)
    found.subjects.update(("graph", site) for _, site in found.graphs)
    return found


def _add_graph_event(found: Survey, run: Run, kind: str, event: Any) -> None:
    if kind == "built":
        found.graphs.append((graphs.graph_facts(run, event), event.site))
    elif kind == "call":
        found.calls.append(graphs.call_facts(run, event))
    else:
        found.calls.append(graphs.binding_facts(run, event))
