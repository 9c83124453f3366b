"""What the ``reduce`` of a parallel action reads of its children, and what they can have."""

import ast

from typedburr.analysis.extraction.actions import Summary
from typedburr.analysis.extraction.graphs import child_graphs
from typedburr.analysis.facts import Access, ActionFacts, KeyUse, Lookup, Name
from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import Entries, FunctionNode, Instance
from typedburr.analysis.interpreter.framework import models
from typedburr.analysis.interpreter.framework.values import StateValue
from typedburr.wording import near_match, quoted


def lookups_in_children(interp: Interpreter, found: Summary) -> list[Lookup]:
    """Empty unless the keys are known. Where the States name a model, that is asked instead."""
    facts, fan_out = found.facts, found.fan_out
    uses = [use for use in facts.effects.key_uses if _is_of_a_child(use)]
    graphs = child_graphs(interp, fan_out.actions) if fan_out and uses else None
    if fan_out is None or not graphs or not all(graph.all_nodes for graph in graphs):
        return []
    groups = [_keys_of(interp, state, facts) for state in fan_out.states]
    declared = [node.declaration.writes for graph in graphs for node in graph.nodes]
    if None in groups or None in declared or any(use.key is None for use in uses):
        return []
    keys = {key for group in groups for key in group or ()}
    keys.update(key.text for group in declared for key in group or ())
    keys.update(str(use.key) for use in uses if use.verb != "reads")
    # Code that allows for a key's lack may serve other children too, unless it looks like a typo.
    optional = {use.key for use in uses if type(use.site.node) is not ast.Subscript}
    uses = [use for use in uses if use.key not in optional or near_match(use.key, keys)]
    whose = f"a child of {quoted(facts.name)}"
    return [Lookup(Name(str(use.key), use.site), frozenset(keys), whose) for use in uses]


def _is_of_a_child(use: KeyUse) -> bool:
    is_reduce = use.application is not None and isinstance(use.application.node, FunctionNode)
    return is_reduce and use.model is None


def _keys_of(interp: Interpreter, state: Value, parent: ActionFacts) -> set[str] | None:
    if type(state) is Entries and state.rest is None:
        return {str(entry.key) for entry in state.entries}
    if type(state) is Instance and (model := models.model_of(interp, state.cls)) and model.closed:
        return set(model.fields)
    if type(state) is not StateValue or state.writes_unknown or state.origin == "parameter":
        return None
    keys = {write.key for write in state.writes if type(write) is Access}
    if state.origin == "other":
        return keys
    visible = parent.declaration.readable
    return None if visible is None else keys.union(key.text for key in visible)
