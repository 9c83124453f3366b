"""Everything in one module that the rules look at."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from typedburr.analysis.extraction import actions, effects, graphs
from typedburr.analysis.facts import ActionFacts, CallFacts, Declaration, Effects, GraphFacts, Site
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.values import ActionValue, Function, FunctionNode
from typedburr.analysis.project import Module


@dataclass
class Survey:
    actions: list[ActionFacts] = field(default_factory=list)
    """Also the module's other functions, as actions that declare nothing."""
    graphs: list[tuple[GraphFacts, Site]] = field(default_factory=list)
    calls: list[CallFacts] = field(default_factory=list)


def runs_in(module: Module, wanted: Callable[[FunctionNode], bool]) -> Iterator[tuple[Run, bool]]:
    """The run of the top level, then of each ``wanted`` function, however deeply it is nested.

    With each comes whether it is the run of an action.
    """
    pending = [(Run.top_level(module), False)]
    seen: set[object] = set()
    while pending:
        run, is_action = pending.pop()
        yield run, is_action
        defined = [(kind, event) for kind, event in run.events if kind in _DEFINITIONS]
        for kind, value in defined:
            if (found := _summary(run, kind, value, wanted)) is not None:
                new = [each for each in found.runs if each not in seen]
                seen.update(new, [each.entered for each in new])
                pending += [(each, True) for each in new if each.root.module is module]
        for kind, function in defined:
            if kind == "function" and function.node not in seen and function.frame.module is module:
                seen.add(function.node)
                if wanted(function.node):
                    pending.append((effects.follow(_as_bound(function), {})[0], False))


_DEFINITIONS = ("action", "class", "made", "function")


def _as_bound(function: Function) -> Function:
    """The function with its builtin decorators, which say what its first parameter is."""
    owner = function.frame.owner
    member = owner and owner.own(function.name)
    return member if type(member) is Function and member.node is function.node else function


def _summary(
    run: Run, kind: str, value: object, wanted: Callable[[FunctionNode], bool]
) -> actions.Summary | None:
    if isinstance(value, ActionValue):
        return actions.summary(run, value) if wanted(value.function.node) else None
    if isinstance(value, Class):
        return actions.class_summary(value) if wanted(value.node) else None  # type: ignore[arg-type]
    return actions.summary(run, value) if kind == "made" else None  # type: ignore[arg-type]


def survey(module: Module) -> Survey:
    found = Survey()
    classes: dict[Class, ActionFacts] = {}
    instantiated = set()
    for run, is_action in runs_in(module, lambda node: True):
        if not is_action:
            plain = Effects()
            effects.add_events(plain, run)
            if plain.uses or plain.discarded or plain.mutations:
                found.actions.append(ActionFacts("", Declaration(), plain))
        for kind, event in run.events:
            if kind == "built":
                found.graphs.append((graphs.graph_facts(run, event), event.site))
            elif kind == "call":
                found.calls.append(graphs.call_facts(run, event))
            elif kind == "binding":
                found.calls.append(graphs.binding_facts(run, event))
            elif kind == "instance":
                instantiated.add(event)
            elif kind in _DEFINITIONS and (
                summary := _summary(run, kind, event, lambda node: True)
            ):
                if kind == "class":
                    classes[event] = summary.facts
                else:
                    found.actions.append(summary.facts)
    # A class that is only ever a base leaves its contract to its subclasses.
    bases = {ancestor for cls in classes for ancestor in cls.own_ancestors[1:]} - instantiated
    found.actions += [facts for cls, facts in classes.items() if cls not in bases]
    return found
