"""The facts of a call of an application's method, and of ``.bind()``."""

import ast

from typedburr.analysis.extraction.graphs import graph_facts, names_given, node_of
from typedburr.analysis.facts import CallFacts, GraphFacts, Literal, Name, PassedInput, Site
from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Const,
    Entries,
    Entry,
    Items,
    is_none,
    may_be_none,
    parts_of,
)
from typedburr.analysis.interpreter.framework.events import Binding, RunningCall
from typedburr.analysis.interpreter.framework.states import literal
from typedburr.analysis.interpreter.framework.values import ActionValue, BuilderPart, BuiltGraph
from typedburr.analysis.interpreter.python import containers

_DEEPEST_LITERAL = 4


def call_facts(interp: Interpreter, call: RunningCall, targets: list[BuiltGraph]) -> CallFacts:
    """``targets`` are the applications that it may be a call of."""
    graph, *others = (graph_facts(interp, each) for each in targets)
    interp = interp.apart(interp.root)  # to which the arguments are as they were at the call
    halts: list[tuple[str, Name]] = []
    all_actions = True
    for part in call.halts:
        found, complete = _halts(interp, part, graph)
        halts += [(part.role, name) for name in found]
        all_actions &= complete
    given = Entries()
    if call.inputs is not None and not is_none(call.inputs.value):
        given = containers.as_entries(interp, call.inputs.value)
    home = call.inputs.site if call.inputs else call.site
    return CallFacts(
        graph,
        tuple(halts),
        tuple(_passed(interp, entry, home) for entry in given.entries if type(entry.key) is str),
        call.method,
        call.site,
        all_actions,
        given.rest is None,
        call.is_first,
        call.runs_on,
        call.is_quiet,
        tuple(call.compared),
        tuple(key for key in call.result_keys if key.text not in call.optional_keys),
        tuple(others),
    )


def _halts(interp: Interpreter, part: BuilderPart, graph: GraphFacts) -> tuple[list[Name], bool]:
    """A decorated function stands for the actions that were made of it."""
    value = interp.force(part.value)
    found, complete = names_given(interp, value, part.site)
    if complete or is_none(value):
        return list(found), True
    items = [interp.force(each) for each in parts_of(value) or [value]]
    functions = [each.function.node for each in items if type(each) is ActionValue]
    made = [
        Name(node.name.text, part.site)
        for node in graph.nodes
        if node.action and node.action.site and node.action.site.node in functions
    ]
    return [*found, *made], len(functions) + len(found) == len(items)


def _passed(interp: Interpreter, entry: Entry, home: Site) -> PassedInput:
    node = entry.value_node or getattr(entry.site.node, "value", None)
    site = entry.site._replace(node=node) if isinstance(node, ast.expr) else entry.site
    value = interp.current(entry.value)
    given = literal(value) or Literal(_spelt_out(interp, value, _DEEPEST_LITERAL), site)
    is_placeholder = type(value) is Const and value.value is None and not may_be_none(value)
    # Only what is passed here is judged here: a dict from elsewhere has no place for its values.
    site = site if site.source is home.source else home
    known = None if given.value is ... or is_placeholder else given._replace(site=site)
    return PassedInput(Name(str(entry.key), entry.site), site, known, entry.certain)


def _spelt_out(interp: Interpreter, value: Value, depth: int) -> object:
    """``...`` stands for what is no literal."""
    value = interp.current(value)
    if type(value) is Const and value.enum is None and not value.settable:
        return value.value
    if depth and type(value) is Items and value.kind == "list" and value.is_exact:
        return [_spelt_out(interp, each, depth - 1) for each in value.items]
    if depth and type(value) is Entries and value.rest is None:
        return {each.key: _spelt_out(interp, each.value, depth - 1) for each in value.entries}
    return ...


def binding_facts(interp: Interpreter, binding: Binding) -> CallFacts:
    action = binding.action
    node = node_of(
        interp, Name(action.function.name), ActionValue(action.function, action.decorator)
    )
    inputs = tuple(_passed(interp, entry, entry.site) for entry in binding.keywords)
    return CallFacts(GraphFacts((node,)), inputs=inputs, method="bind")
