"""The keys, actions and inputs that make sense in each part of a module."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from typedburr.analysis.api import DERIVING
from typedburr.analysis.extraction import facts_of, function_facts
from typedburr.analysis.facts import ActionFacts, GraphFacts, Name
from typedburr.analysis.project import Module
from typedburr.analysis.walking import first_line, walk
from typedburr_lint.symbols import spelling
from typedburr_lint.symbols.classes import definitions_in
from typedburr_lint.symbols.extraction import Fields, declared_keys, fields_of, is_whole
from typedburr_lint.symbols.mentions import Owner, Role, owner_at

Choices = dict[str, str]
"""Names, each with a few words about it, such as a key's type."""


class Body(NamedTuple):
    """An action, or a function that takes a ``State[Model]``."""

    node: spelling.Definition
    fields: Choices
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    owner: Owner | None = None

    @property
    def lines(self) -> range:
        return range(first_line(self.node), (self.node.end_lineno or self.node.lineno) + 1)

    @property
    def states(self) -> set[str]:
        """A function's first parameter, and the variables that get an update of a State."""
        parameters = [] if isinstance(self.node, ast.ClassDef) else self.node.args.args
        found = {each.arg for each in parameters[:1]}
        for node in walk(self.node):
            match node:
                case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(_, method))):
                    found.update([name] if method in DERIVING else [])
        return found


class Graph(NamedTuple):
    line: int
    """Where it is built or run here."""
    keys: Choices
    actions: Choices
    inputs: Choices
    answers: Choices
    """The inputs of the actions that wait."""
    is_whole: bool


class Outline(NamedTuple):
    bodies: list[Body] = []
    graphs: list[Graph] = []

    def body_at(self, line: int) -> Body | None:
        around = (each for each in self.bodies if line in each.lines)
        return min(around, key=lambda each: len(each.lines), default=None)

    def graph_at(self, line: int) -> Graph | None:
        """A chain of calls ends in ``build()``, so it is the next whole one, or else the last."""
        whole = sorted((each for each in self.graphs if each.is_whole), key=lambda each: each.line)
        return next((each for each in whole if each.line >= line), whole[-1] if whole else None)


def outline_of(module: Module) -> Outline:
    outline: Outline = module.project.once((module, "outline"), lambda: _outline(module))
    return outline


def _outline(module: Module) -> Outline:
    survey, source = facts_of(module), module.source
    actions = {
        each.site.node: each
        for each in (*survey.bases, *survey.actions)
        if each.site is not None and each.site.source is source
    }
    of_model = cache(lambda model: _types(fields_of(model)))
    bodies = [
        _action(action, Body(node, of_model(action.model)))
        for node, action in actions.items()
        if isinstance(node, spelling.Definition)
    ]
    placed = [*survey.graphs, *((call.graph, call.site) for call in survey.calls)]
    graphs = [_graph(graph, site.line) for graph, site in placed if site and site.source is source]
    return Outline(bodies, graphs)


def helper_at(module: Module, line: int) -> Body | None:
    """The function at this line, if it takes a State with a model."""
    for node in definitions_in(module.tree):
        if line in Body(node, {}).lines and not isinstance(node, ast.ClassDef):
            facts = function_facts(module, node.name, first_line(node), model_style=False)
            if facts is not None and facts.model is not None:
                return Body(node, _types(fields_of(facts.model)))
    return None


def _types(fields: Fields) -> Choices:
    return {
        key: spelling.text_at(site._replace(node=site.node.annotation))
        for key, site in fields.items()
    }


def _texts(*lists: Iterable[Name] | None) -> tuple[str, ...]:
    return tuple(name.text for names in lists for name in names or ())


def _action(action: ActionFacts, body: Body) -> Body:
    keys = declared_keys(action)
    readable, writable = _texts(keys[Role.READ], keys[Role.REQUIREMENT]), _texts(keys[Role.WRITE])
    owner = action.site and owner_at("action", action.site)
    return body._replace(readable=readable, writable=writable, owner=owner)


def _graph(graph: GraphFacts, line: int) -> Graph:
    actions = [node.action for node in graph.nodes if node.action is not None]
    keys = _types(fields_of(graph.model))
    if not keys:
        declared = (keys for action in actions for keys in declared_keys(action).values())
        keys = dict.fromkeys(_texts(graph.initial_keys, *declared), "")
    names = {node.name.text: "action" for node in graph.nodes}
    names |= {f"@tag:{tag}": "tag" for node in graph.nodes for tag in sorted(node.tags or ())}
    inputs, answers = (dict(_inputs(graph, waits=waits)) for waits in (False, True))
    return Graph(line, keys, names, inputs, answers, is_whole(graph))


def _inputs(graph: GraphFacts, *, waits: bool) -> Iterator[tuple[str, str]]:
    """Those of the actions that wait, or of those that do not, in children too."""
    for node in graph.nodes:
        for child in node.child_graphs:
            yield from _inputs(child, waits=waits)
        if node.action is None or node.action.waits in (waits, None):
            names = (name for name in sorted(node.inputs or ()) if not name.startswith("_"))
            yield from ((name, f"input of {node.name.text}") for name in names)
