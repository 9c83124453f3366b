"""The keys, actions and inputs that make sense in each part of a module."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from typedburr.analysis.extraction import facts_of
from typedburr.analysis.facts import ActionFacts, GraphFacts, Name
from typedburr.analysis.project import Module
from typedburr.analysis.walking import first_line
from typedburr_lint.symbols import spelling
from typedburr_lint.symbols.classes import Classes
from typedburr_lint.symbols.extraction import Fields, declared_keys, fields_of, is_whole, owner_at
from typedburr_lint.symbols.mentions import Owner, Role

Choices = dict[str, str]
"""Names, each with a few words about it, such as a key's type."""


class Body(NamedTuple):
    """An action, or a function that takes a ``State[Model]``."""

    lines: range
    fields: Choices
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    owner: Owner | None = None


class Graph(NamedTuple):
    line: int
    """Where it is built or run here."""
    keys: Choices
    actions: Choices
    inputs: Choices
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
    survey, classes, source = facts_of(module), Classes(module), module.source
    actions = {
        each.site.node: each
        for each in (*survey.bases, *survey.actions)
        if each.site is not None and each.site.source is source
    }
    bodies = []
    for node in _definitions(module.tree):
        action = actions.get(node)
        fields = fields_of(action.model) if action else {}
        if not fields and (cls := next(classes.state_models(module, node), None)):
            fields = classes.fields(cls)
        lines = range(first_line(node), (node.end_lineno or node.lineno) + 1)
        if action is not None:
            bodies.append(_action(action, lines, _types(fields)))
        elif fields and not any(lines[0] in each.lines for each in bodies):
            bodies.append(Body(lines, _types(fields)))
    placed = [*survey.graphs, *((call.graph, call.site) for call in survey.calls)]
    graphs = [_graph(graph, site.line) for graph, site in placed if site and site.source is source]
    return Outline(bodies, graphs)


def _definitions(parent: ast.AST) -> Iterator[spelling.Definition]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, spelling.Definition):
            yield node
        if not isinstance(node, (ast.expr, ast.arguments)):
            yield from _definitions(node)


def _types(fields: Fields) -> Choices:
    return {
        key: spelling.text_at(site._replace(node=site.node.annotation))
        for key, site in fields.items()
    }


def _texts(*lists: Iterable[Name] | None) -> tuple[str, ...]:
    return tuple(name.text for names in lists for name in names or ())


def _action(action: ActionFacts, lines: range, fields: Choices) -> Body:
    keys = declared_keys(action)
    readable, writable = _texts(keys[Role.READ], keys[Role.REQUIREMENT]), _texts(keys[Role.WRITE])
    return Body(lines, fields, readable, writable, action.site and owner_at("action", action.site))


def _graph(graph: GraphFacts, line: int) -> Graph:
    actions = [node.action for node in graph.nodes if node.action is not None]
    keys = _types(fields_of(graph.model))
    if not keys:
        declared = (keys for action in actions for keys in declared_keys(action).values())
        keys = dict.fromkeys(_texts(graph.initial_keys, *declared), "")
    names = {node.name.text: "action" for node in graph.nodes}
    names |= {f"@tag:{tag}": "tag" for node in graph.nodes for tag in sorted(node.tags or ())}
    inputs = {
        name: f"input of {node.name.text}"
        for node in graph.nodes
        for name in sorted(node.inputs or ())
        if not name.startswith("_")
    }
    return Graph(line, keys, names, inputs, is_whole(graph))
